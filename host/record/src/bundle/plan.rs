//! What a bundle would give away, and the guards that it must pass before it is written.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use serde::Serialize;

use super::{Bundle, Exported};
use crate::{BlobRef, Collection, Error, Omission, Record, Result, RunId, Source};

/// What may leave in a bundle. By default nothing hidden and no credential may.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Globs of files that may not leave. Each is tried on every stretch of a path, in any case.
    pub deny: Vec<String>,
    /// Whether tasks' hidden files and answers may leave.
    pub include_hidden: bool,
    /// Whether what looks like a private key or a token may leave.
    pub allow_secrets: bool,
    /// The runtimes to leave out, with all of their blobs. With any, the bundle is thin.
    #[doc(hidden)]
    pub leave_out: Vec<Omission>,
}

/// An export that has passed its guards, with what leaves besides guests, inputs and results.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ExportPlan {
    /// The runs, each once, less those that they called.
    pub runs: Vec<RunId>,
    /// The files that were read or written.
    pub files: BTreeSet<ExportedFile>,
    /// The folders whose entries' names are in a record.
    pub listings: BTreeSet<String>,
    /// The names of the variables.
    pub variables: BTreeSet<String>,
    /// Each HTTP request, with the size of its body and its response's.
    pub http: BTreeSet<(String, u64)>,
    /// How many runs may hold a task's hidden files or answers, and leave without their evaluation.
    pub hidden_runs: usize,
    /// The runtimes that stay behind: the command that installs each, and the bytes that it saves.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub left_out: BTreeMap<String, u64>,
    #[serde(skip)]
    collections: Vec<Collection>,
    #[serde(skip)]
    omissions: Vec<Omission>,
}

/// A file that leaves in a bundle.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ExportedFile {
    /// Where a guest saw it.
    pub path: String,
    /// Its bytes.
    #[serde(flatten)]
    pub content: BlobRef,
}

impl Bundle {
    /// Writes runs and collections to a bundle, by an [`ExportPlan`] with the default options.
    pub fn export(
        source: &dyn Source,
        runs: &[RunId],
        collections: &[Collection],
        path: &Path,
    ) -> Result<Exported> {
        ExportPlan::new(source, runs, collections, [], &ExportOptions::default())?
            .write(source, path)
    }

    /// As [`Bundle::export`], although the bundle would hold a private key or a token.
    pub fn export_with_secrets(
        source: &dyn Source,
        runs: &[RunId],
        collections: &[Collection],
        path: &Path,
    ) -> Result<Exported> {
        let options = ExportOptions { allow_secrets: true, ..ExportOptions::default() };
        ExportPlan::new(source, runs, collections, [], &options)?.write(source, path)
    }
}

impl ExportPlan {
    /// The label of a receipt, and the kind of a document, that may hold what a task hides.
    #[doc(hidden)]
    pub const HIDDEN: &str = "hidden";

    /// Plans a bundle of runs, collections and all that they called, or refuses it. `files` gives
    /// paths to the collections' documents.
    pub fn new(
        source: &dyn Source,
        runs: &[RunId],
        collections: &[Collection],
        files: impl IntoIterator<Item = ExportedFile>,
        options: &ExportOptions,
    ) -> Result<Self> {
        let deny: Vec<_> =
            options.deny.iter().map(|pattern| glob(pattern)).collect::<Result<_>>()?;
        let mut plan = Self { collections: collections.to_vec(), ..Self::default() };
        plan.files.extend(files);
        let mut seen = HashSet::new();
        let collected = collections.iter().flat_map(|collection| &collection.runs);
        plan.runs.extend(runs.iter().chain(collected).filter(|run| seen.insert(**run)));

        let allow_hidden = |what: String| match options.include_hidden {
            true => Ok(()),
            false => Err(Error::Refused {
                message: format!("{what} may hold a task's hidden files or answers"),
                hint: "if they may leave, add --include-hidden",
            }),
        };
        let mut with_their_tasks = HashSet::<RunId>::new();
        for collection in collections {
            if collection.documents.iter().any(|document| document.kind == Self::HIDDEN) {
                allow_hidden(collection.name.clone())?;
                with_their_tasks.extend(&collection.runs);
            }
        }
        let mut of_guests = HashSet::new();
        for run in source.with_descendants(&plan.runs)? {
            if !with_their_tasks.contains(&run)
                && source.receipts(run)?.iter().any(|one| one.labels.contains_key(Self::HIDDEN))
            {
                allow_hidden(format!("run {run:.12}"))?;
                plan.hidden_runs += 1;
            }
            let record = source.record(run)?;
            of_guests.extend(record.blobs_of_guests());
            plan.add(&record);
        }
        plan.leave_out(&options.leave_out, of_guests);
        if let Some(file) = plan.files.iter().find(|file| is_denied(&file.path, &deny)) {
            return Err(Error::Refused {
                message: format!(
                    "{} would leave in the bundle, and is denied; nothing was written",
                    file.path
                ),
                hint: "--deny forbids it, and replay needs every file that the run read; run it again with --exclude to hide the file",
            });
        }
        if !options.allow_secrets {
            let files = plan.files.iter().map(|file| (file.path.as_str(), file.content));
            Bundle::refuse_secrets(source, &plan.runs, collections, files, &plan.omissions)?;
        }
        Ok(plan)
    }

    /// Writes the bundle, whole or not at all. It may replace an older bundle, and nothing else.
    pub fn write(&self, source: &dyn Source, path: &Path) -> Result<Exported> {
        if path
            .metadata()
            .is_ok_and(|old| !old.is_file() || (old.len() > 0 && !Bundle::is_at(path)))
        {
            let message = format!("{} exists, and is not a bundle", path.display());
            return Err(Error::Refused { message, hint: "name a new file, such as run.fume" });
        }
        Bundle::write_unguarded(source, &self.runs, &self.collections, &self.omissions, path)
    }

    /// Leaves out those of the runtimes' blobs that the runs have from their guests.
    fn leave_out(&mut self, runtimes: &[Omission], mut of_guests: HashSet<BlobRef>) {
        for mut omission in runtimes.iter().cloned() {
            omission.blobs.retain(|blob| of_guests.remove(blob));
            if !omission.blobs.is_empty() {
                let size: u64 = omission.blobs.iter().map(|blob| blob.size).sum();
                *self.left_out.entry(omission.command.clone()).or_default() += size;
                self.omissions.push(omission);
            }
        }
    }

    fn add(&mut self, record: &Record) {
        let observed = &record.observed;
        let is_callers = |path: &&String| {
            !record.request.folders.keys().any(|own| Path::new(path).starts_with(own))
        };
        let read = observed.files.iter().filter(|(path, _)| is_callers(path));
        let read = read.map(|(path, file)| (path.as_str(), file.found().copied()));
        let written =
            record.result.changes.iter().map(|(path, change)| (path.as_str(), change.content()));
        for (path, content) in read.chain(written).chain([("stdin", observed.stdin)]) {
            self.files
                .extend(content.map(|content| ExportedFile { path: path.to_owned(), content }));
        }
        for exchange in &observed.exchanges {
            let size = exchange.blobs().map(|body| body.size).sum();
            self.http.insert((format!("{} {}", exchange.method, exchange.url), size));
        }
        self.listings.extend(observed.listings.keys().filter(is_callers).cloned());
        self.variables.extend(record.request.env.keys().cloned());
    }
}

fn glob(pattern: &str) -> Result<GlobMatcher> {
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    match GlobBuilder::new(pattern).case_insensitive(true).build() {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(Error::Refused {
            message: error.to_string(),
            hint: "give --deny a glob, such as *.key",
        }),
    }
}

/// Whether a glob matches any stretch of names in a path. A guard errs on the side of refusing.
fn is_denied(path: &str, globs: &[GlobMatcher]) -> bool {
    let names: Vec<&str> = path.split('/').filter(|name| !name.is_empty()).collect();
    globs.iter().any(|glob| {
        (1..=names.len())
            .flat_map(|length| names.windows(length))
            .any(|stretch| glob.is_match(stretch.join("/")))
    })
}
