//! What every command starts from: the store, the runtime and the console.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use fumehood_authoring::{Environment, Progress};
use fumehood_eval::{Evaluation, Place, named_runs};
use fumehood_record::units::Size;
use fumehood_record::{Bundle, Collection, RunId, Source, Store};
use fumehood_runtime::signing::{self, PublicKey};
use fumehood_runtime::{Run, Runtime, Watch};

use crate::console::{Console, Echo};
use crate::environment::{self, cache_folder, store_folder};

/// An error of the command line's own, with what to do about it.
#[derive(Debug)]
pub(crate) struct Refusal {
    message: String,
    hint: String,
}

impl Refusal {
    pub(crate) fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: hint.into() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

/// What the user can do about an error.
pub(crate) fn hint(error: &anyhow::Error) -> Option<String> {
    let own = error.downcast_ref::<Refusal>().map(|refusal| refusal.hint.clone());
    own.or_else(|| error.downcast_ref::<fumehood_runtime::Error>()?.hint())
        .or_else(|| Some(error.downcast_ref::<fumehood_record::Error>()?.hint()?.to_owned()))
}

pub(crate) struct Context {
    pub(crate) console: Arc<Console>,
    pub(crate) json: bool,
    /// The command line.
    pub(crate) words: Vec<OsString>,
    store: Option<PathBuf>,
}

/// The runs that a `RUN|BUNDLE` argument names.
pub(crate) struct Target {
    pub(crate) source: Arc<dyn Source>,
    pub(crate) runs: Vec<RunId>,
    pub(crate) collections: Vec<Collection>,
    /// The store that has them, unless they are in a bundle.
    pub(crate) store: Option<Arc<Store>>,
}

/// The option of every command that reads a bundle.
#[derive(clap::Args)]
pub(crate) struct BundleLimit {
    /// The most that a bundle may inflate to
    #[arg(long, value_name = "SIZE", default_value_t = Size(Bundle::DEFAULT_LIMIT))]
    max_bundle: Size,
}

impl Default for BundleLimit {
    fn default() -> Self {
        Self { max_bundle: Size(Bundle::DEFAULT_LIMIT) }
    }
}

impl Context {
    pub(crate) fn new(store: Option<PathBuf>, json: bool, words: Vec<OsString>) -> Self {
        Self { console: Console::start(), json, words, store }
    }

    pub(crate) fn store(&self) -> Result<Arc<Store>> {
        let folder = self.store.clone().or_else(store_folder).ok_or_else(|| {
            Refusal::new(
                "there is no home folder to keep runs in",
                "name a folder with --store or FUMEHOOD_STORE",
            )
        })?;
        Ok(Arc::new(Store::open(&folder)?))
    }

    /// Where runs are, for commands that the user may paste: in this bundle, or else in the store.
    pub(crate) fn place(&self, bundle: Option<&Path>) -> Place {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Place { store: self.store.as_deref().map(text), bundle: bundle.map(text) }
    }

    pub(crate) fn runtime(&self, long_lived: bool) -> Runtime {
        environment::runtime(cache_folder(), long_lived)
    }

    /// What building, testing and installing a plugin need.
    pub(crate) fn authoring(&self) -> Environment<'_> {
        Environment { runtime: self.runtime(false), cache: cache_folder(), progress: self }
    }

    pub(crate) fn bundle(&self, path: &Path, limit: &BundleLimit) -> Result<Bundle> {
        Ok(self.signed_bundle(path, limit, &[])?.0)
    }

    /// A bundle with the keys that signed it. If any is trusted, one of those must have.
    pub(crate) fn signed_bundle(
        &self,
        path: &Path,
        limit: &BundleLimit,
        trusted: &[PublicKey],
    ) -> Result<(Bundle, Vec<PublicKey>)> {
        self.console.doing("reading the bundle");
        Ok(signing::open_bundle(path, limit.max_bundle.0, trusted)?)
    }

    /// A bundle is read without touching the store.
    pub(crate) fn target(&self, name: &Path, limit: &BundleLimit) -> Result<Target> {
        self.signed_target(name, limit, &[])
    }

    /// A target that one of these keys must have signed, if any is given.
    pub(crate) fn signed_target(
        &self,
        name: &Path,
        limit: &BundleLimit,
        trusted: &[PublicKey],
    ) -> Result<Target> {
        let text = name.to_string_lossy();
        let is_last = text == "last" || text.starts_with("last~");
        if !is_last && (name.is_file() || text.contains(['/', '.'])) {
            let (bundle, _) = self.signed_bundle(name, limit, trusted)?;
            return Ok(Target {
                runs: bundle.runs().to_vec(),
                collections: bundle.collections().to_vec(),
                source: Arc::new(bundle),
                store: None,
            });
        }
        if !trusted.is_empty() {
            Err(Refusal::new(
                "the store keeps no signatures, so --key needs a bundle",
                "name the bundle's file",
            ))?;
        }
        let store = self.store()?;
        let (runs, collection) = named_runs(&store, &text)?;
        let collections = Vec::from_iter(collection);
        Ok(Target { source: Arc::clone(&store) as _, runs, collections, store: Some(store) })
    }
}

impl Progress for Context {
    fn doing(&self, work: &'static str) {
        self.console.doing(work);
    }

    fn advanced(&self, done: u64, total: u64) {
        self.console.advanced(done, total);
    }

    fn note(&self, line: &str) {
        self.console.note(line);
    }

    /// Until a guest is watched, Ctrl-C ends the process and its children.
    fn cancelled(&self) -> bool {
        self.console.is_interrupted()
    }

    fn watch(&self) -> Arc<dyn Watch> {
        self.console.watch(Echo::Nothing)
    }
}

impl Target {
    /// Its evaluations, and its runs that belong to none of them.
    pub(crate) fn evaluations(&self) -> Result<(Vec<Evaluation>, Vec<RunId>)> {
        Ok(Evaluation::among(&self.source, &self.runs, &self.collections)?)
    }

    /// Its one run, or the one whose id starts with `prefix`.
    pub(crate) fn only(&self, prefix: Option<&str>) -> Result<Run> {
        let prefix = prefix.unwrap_or_default().to_ascii_lowercase();
        let matching: Vec<_> =
            self.runs.iter().filter(|run| run.to_string().starts_with(&prefix)).collect();
        match matching[..] {
            [&run] => Ok(Run::load(&*self.source, run)?),
            _ => Err(Refusal::new(
                format!("one run is needed, and {} match", matching.len()),
                "`fumehood show` lists them; name one by its id, after `fumehood import` if it is a bundle's",
            ))?,
        }
    }
}
