//! The receiver's own run of its verifier on a submission.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fumehood_record::{Access, Action, Decision, Denial, Store, json};
use tempfile::TempDir;

use super::submission::{Submission, absolute, senders_root, stated_keys};
use super::{Expectation, Stop, problem};
use crate::call::canonical_object;
use crate::{
    Call, Description, Error, Guest, Mount, Result, Run, Runtime, Tool, Toolbox, Transaction, Watch,
};
use fumehood_machine::path::below;

/// The guest that the receiver runs.
pub(super) struct Verifier {
    pub(super) guest: Guest,
    /// Whether it came with the record, so that it must learn nothing of the receiver's.
    pub(super) is_senders: bool,
}

/// A file or a folder that the receiver states as an input field.
pub(super) struct StatedPath {
    pub(super) key: String,
    /// Which of the field's values it is.
    pub(super) index: usize,
    pub(super) host: PathBuf,
    pub(super) guest: String,
}

/// A run of the receiver's.
pub(super) struct Own {
    pub(super) run: Run,
    /// The fields that the receiver states, each as JSON.
    pub(super) stated: BTreeMap<String, String>,
    pub(super) paths: Vec<StatedPath>,
    /// Its summary or its error, unless that could tell of files that the sender never had.
    pub(super) words: Option<String>,
}

/// What a verifier is given only once it has looked for it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Extras {
    /// The receiver's other files, of which a stated one may include some.
    neighbours: bool,
    /// The receiver's built-in and installed tools.
    tools: bool,
}

/// Runs the receiver's verifier on one submission, and stores nothing.
pub(super) struct OwnRun<'a> {
    runtime: &'a Runtime,
    verifier: &'a Verifier,
    submission: &'a Submission,
    expected: &'a Expectation,
    watch: &'a Arc<dyn Watch>,
    /// The guest path that stands for the root of the receiver's files.
    root: String,
    transaction: Transaction,
    _store_folder: TempDir,
}

impl<'a> OwnRun<'a> {
    pub(super) fn new(
        runtime: &'a Runtime,
        verifier: &'a Verifier,
        submission: &'a Submission,
        expected: &'a Expectation,
        watch: &'a Arc<dyn Watch>,
    ) -> Result<Self> {
        let folder = TempDir::new()
            .map_err(|error| Error::Host(format!("cannot make a temporary folder: {error}")))?;
        let store = Store::open(&folder.path().join("store"))?;
        let transaction = Transaction::new(runtime, &store);
        for blob in &submission.blobs {
            transaction.hold(blob.clone());
        }
        let root = format!("/yours-{:.32}", submission.run);
        Ok(Self {
            runtime,
            verifier,
            submission,
            expected,
            watch,
            root,
            transaction,
            _store_folder: folder,
        })
    }

    /// Runs one of the verifier's tools. The inner error says why the submission cannot be judged.
    pub(super) fn of(&self, tool: &Tool) -> Result<Result<Own, String>> {
        let mut paths = Vec::new();
        let stated = self.stated_fields(tool, &mut paths);
        let stated = match stated {
            Err(error @ Error::Call { .. }) if paths.iter().all(|path| path.host.exists()) => {
                return Ok(Err(error.to_string()));
            }
            stated => stated?,
        };
        let input = json::object(stated.iter().chain(&self.submission.fields));
        if let Err(error) = tool.validate(&input) {
            return Ok(Err(self.tidy(&error.to_string())));
        }
        let mut extras = Extras::default();
        let run = loop {
            let call = self.call(tool, &input, &paths, extras)?;
            let run = self.execute(call)?;
            let wanted = Extras {
                neighbours: extras.neighbours || self.missed_a_neighbour(&run),
                tools: extras.tools || missed_a_tool(&run),
            };
            if wanted == extras {
                break run;
            }
            extras = wanted;
        };
        if let Some(path) = self.opened_by_name(&run) {
            return Ok(Err(format!("the submission names {path:.200}, and does not hold it")));
        }
        let words = run.summary().or_else(|| run.error()).map(|words| self.tidy(&words));
        let words = words.filter(|_| self.may_be_quoted(&run, &paths));
        Ok(Ok(Own { run, stated, paths, words }))
    }

    /// Refuses a verdict that depends on which tool the sender chose, of several that take the
    /// same fields.
    pub(super) fn check_rivals(
        &self,
        description: &Description,
        tool: &Tool,
        verdict: Option<Decision>,
    ) -> Result<(), Stop> {
        let (verdict, opposite) = match verdict {
            Some(Decision::Pass) => (Decision::Pass, Decision::Fail),
            Some(Decision::Fail) => (Decision::Fail, Decision::Pass),
            _ => return Ok(()),
        };
        let mut keys = stated_keys(self.expected);
        keys.extend(self.submission.keys().cloned());
        for rival in description.tools.iter().filter(|one| one.verifier && one.name != tool.name) {
            let fields = rival.fields();
            if !keys.iter().all(|key| fields.iter().any(|field| field.name == *key)) {
                continue;
            }
            if self.of(rival)?.is_ok_and(|own| own.run.record.result.verdict == Some(opposite)) {
                return Err(problem(format!(
                    "the sender chose the tool {}, which gives {verdict}, and {} gives {opposite}; name yours with --tool",
                    tool.name, rival.name
                )));
            }
        }
        Ok(())
    }

    /// The receiver's fields, each as JSON. Those that name files are added to `paths`.
    fn stated_fields(
        &self,
        tool: &Tool,
        paths: &mut Vec<StatedPath>,
    ) -> Result<BTreeMap<String, String>> {
        let whole = canonical_object(self.expected.input.as_deref().unwrap_or("{}"))?;
        let mut fields: BTreeMap<String, String> =
            json::members(&whole).into_iter().map(|(key, value)| (key, value.into())).collect();
        fields.extend(tool.type_fields(&self.expected.fields, |key, index, host| {
            let place = real_place(host);
            let guest = place.as_deref().unwrap_or(host).to_string_lossy();
            let guest = absolute("/", &format!("{}/{guest}", self.root));
            paths.push(StatedPath {
                key: key.into(),
                index,
                host: host.into(),
                guest: guest.clone(),
            });
            place.map(|_| guest).ok_or_else(|| {
                let message = format!("cannot read {}, which is expected as {key}", host.display());
                Error::call(message, "name a regular file or a folder of your own")
            })
        })?);
        Ok(fields)
    }

    fn call(&self, tool: &Tool, input: &str, paths: &[StatedPath], extras: Extras) -> Result<Call> {
        let mut call = Call::new(self.verifier.guest.clone());
        call.limits = self.expected.ceiling.limits;
        call.budget = self.expected.ceiling.budget;
        if let Some(grants) = &self.expected.grants {
            grants.0(&mut call)?;
        }
        call.tool = Some(tool.name.clone());
        call.input = Some(input.to_owned());

        let has_own_tools = call.toolbox.guests().next().is_some();
        let mut mounts: BTreeMap<&str, &Path> =
            paths.iter().map(|path| (path.guest.as_str(), path.host.as_path())).collect();
        // A verifier that could send files away sees only those that it is given by name.
        if extras.neighbours && call.http.is_empty() && !has_own_tools && !self.verifier.is_senders
        {
            mounts.insert(&self.root, Path::new("/"));
        }
        call.mounts.extend(mounts.into_iter().map(|(guest, host)| Mount::read_only(host, guest)));
        if extras.tools && !has_own_tools {
            call.toolbox = self.every_tool()?;
        }
        Ok(call)
    }

    fn execute(&self, mut call: Call) -> Result<Run> {
        let root = senders_root(self.submission.run);
        let files =
            self.submission.files.clone().map(|files| Mount::of(files, root, Access::ReadOnly));
        call.mounts.extend(files);
        let run = self.transaction.run(call, Arc::clone(self.watch))?;
        match self.watch.cancelled() {
            true => Err(Error::Cancelled),
            false => Ok(run),
        }
    }

    /// The built-in and installed guests, with no grants, so that the sender chooses none of them.
    fn every_tool(&self) -> Result<Toolbox> {
        let names = Guest::names(self.runtime.variables());
        let mut toolbox = Toolbox::default();
        for guest in names.iter().filter_map(|name| self.runtime.guest(name).ok()) {
            if self.runtime.describe(&guest, Arc::clone(self.watch)).is_ok() {
                toolbox.add(guest)?;
            }
        }
        Ok(toolbox)
    }

    fn missed_a_neighbour(&self, run: &Run) -> bool {
        run.record.result.events.iter().any(|event| {
            event.denial == Some(Denial::NotMounted) && below(&self.root, &event.target).is_some()
        })
    }

    /// A string of the submission's that named none of the sender's files, and opened something here.
    fn opened_by_name(&self, run: &Run) -> Option<String> {
        let events = run.record.result.events.iter();
        let opened = events
            .filter(|event| matches!(event.action, Action::Open | Action::List) && !event.failed);
        let mut paths = opened.map(|event| absolute("/", &event.target));
        paths.find(|path| self.submission.other_strings.contains(path))
    }

    /// Whether a run learnt nothing of the receiver's but what is stated, or is in the record too.
    fn may_be_quoted(&self, run: &Run, paths: &[StatedPath]) -> bool {
        let is_neighbour = |path: &str| {
            below(&self.root, path).is_some()
                && paths.iter().all(|stated| below(&stated.guest, path).is_none())
        };
        let sent: HashSet<_> = self.submission.blobs.iter().map(|blob| blob.reference()).collect();
        let observed = &run.record.observed;
        let mut read = observed.files.iter().filter(|(path, _)| is_neighbour(path));
        !self.verifier.is_senders
            && !observed.listings.keys().any(|path| is_neighbour(path))
            && read.all(|(_, file)| file.found().is_none_or(|content| sent.contains(content)))
    }

    /// A text with each path as its owner knows it.
    fn tidy(&self, text: &str) -> String {
        let text = text.replace(&self.root, "").replace(&senders_root(self.submission.run), "");
        format!("{text:.500}")
    }
}

fn missed_a_tool(run: &Run) -> bool {
    let mut events = run.record.result.events.iter();
    run.record.observed.tools.is_some() || events.any(|event| event.denial == Some(Denial::Tool))
}

/// The absolute path of something that exists, with no link among its folders. A file that is a
/// link keeps its own place, since that is where its neighbours are.
fn real_place(path: &Path) -> Option<PathBuf> {
    if path.metadata().ok()?.is_dir() {
        return path.canonicalize().ok();
    }
    let path = std::path::absolute(path).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
