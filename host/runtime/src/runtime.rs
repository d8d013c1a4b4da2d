//! The runtime: the guests that are opened, described and compiled, for any number of calls.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use fumehood_machine::{Profile, profile};
use fumehood_record::{BlobId, Budget, Outcome, Request, Store};
use quick_cache::{Weighter, sync};

use crate::description::MAX_DESCRIPTION;
use crate::engine::{self, Cache, Engine, Entry, Ready, WhenFull};
use crate::execute::{Plan, Task, execute};
use crate::guest::OpenedGuests;
use crate::http::Proxies;
use crate::watch::{Quiet, StopSignal};
use crate::{Description, Error, Guest, Installed, Result, Watch};

/// The most bytes of descriptions that are kept, as text. In memory they may take a hundred times that.
const DESCRIPTIONS: u64 = 4 << 20;
/// How many descriptions a runtime is likely to meet.
const USUAL_DESCRIPTIONS: usize = 32;

/// A description, and the size of its text.
#[derive(Clone)]
struct Described {
    description: Arc<Description>,
    size: u64,
}

#[derive(Clone)]
struct BySize;

impl Weighter<BlobId, Described> for BySize {
    fn weight(&self, _: &BlobId, described: &Described) -> u64 {
        described.size
    }
}

/// How a runtime is set up. Nothing here changes what a guest computes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The folder for compiled code. With none, each process compiles afresh.
    pub cache: Option<PathBuf>,
    /// Keep a pool of instance slots, which pays off over many calls. It holds 128 at once, and
    /// any more calls wait.
    pub long_lived: bool,
    /// The proxies that granted HTTP requests go through.
    pub proxies: Proxies,
}

/// Runs and replays guests. It keeps what it has compiled, and its clones share that.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) options: Options,
    cache: Arc<Cache>,
    /// By the size of the native stack, which wasmtime fixes for each engine.
    pub(crate) engines: Arc<Mutex<HashMap<u64, Arc<Engine>>>>,
    descriptions: Arc<sync::Cache<BlobId, Described, BySize>>,
    opened: Arc<OpenedGuests>,
}

impl Runtime {
    /// A runtime. It does no work until it is used.
    pub fn new(options: Options) -> Self {
        Self {
            cache: Arc::new(Cache::new(options.cache.as_deref())),
            options,
            engines: Arc::default(),
            descriptions: Arc::new(sync::Cache::with_weighter(
                USUAL_DESCRIPTIONS,
                DESCRIPTIONS,
                BySize,
            )),
            opened: Arc::new(OpenedGuests::new()),
        }
    }

    /// The engine and its exact version, as a receipt names it.
    pub fn engine() -> String {
        engine::version()
    }

    /// As [`Guest::open`], but a file is read again only once it has changed.
    pub fn guest(&self, name: &str) -> Result<Guest> {
        self.guest_at(Path::new(name))
    }

    pub(crate) fn guest_at(&self, name: &Path) -> Result<Guest> {
        self.opened.get(name)
    }

    /// What a guest offers. Nothing is compiled if its description is embedded in it.
    pub fn describe(&self, guest: &Guest, watch: Arc<dyn Watch>) -> Result<Arc<Description>> {
        let digest = guest.reference().digest;
        if let Some(known) = self.descriptions.get(&digest) {
            return Ok(known.description);
        }
        let description = Arc::new(match guest.embedded_description()? {
            Some(embedded) => embedded,
            None => self.describe_compiled(guest, watch)?,
        });
        let size = description.to_text().len() as u64;
        self.descriptions.insert(digest, Described { description: Arc::clone(&description), size });
        Ok(description)
    }

    /// Compiles and links a guest ahead of its first call, and so finds out whether it can run.
    pub fn prepare(&self, guest: &Guest, watch: &dyn Watch) -> Result<()> {
        self.ready(guest, Budget::default().stack, WhenFull::Overflow, watch).map(drop)
    }

    fn describe_compiled(&self, guest: &Guest, watch: Arc<dyn Watch>) -> Result<Description> {
        // A running guest may be waiting for this description, with slots of its own.
        let ready = self.ready(guest, Budget::default().stack, WhenFull::Overflow, &*watch)?;
        Ok(match &ready.program.entry {
            Entry::Plugin { .. } => call_describe(&ready, guest, watch)?,
            Entry::Functions { functions, .. } => Description::component(
                functions.iter().map(|(name, f)| (name.clone(), f.schema.clone())),
            ),
            Entry::Command { .. } | Entry::Module(_) => Description::command(),
        })
    }

    /// The folders that are fumehood's own, which no guest may see or supply.
    pub fn private(&self, store: &Store) -> Vec<PathBuf> {
        let installed = Installed::here().ok().map(|installed| installed.path().to_owned());
        self.options.cache.iter().cloned().chain(installed).chain([store.path().into()]).collect()
    }

    /// A guest in the engine for this size of stack, with room for an instance of it.
    pub(crate) fn ready(
        &self,
        guest: &Guest,
        stack: u64,
        when_full: WhenFull,
        watch: &dyn Watch,
    ) -> Result<Ready> {
        let engine = {
            let mut engines = self.engines.lock().unwrap_or_else(PoisonError::into_inner);
            if !engines.contains_key(&stack) {
                // Any number of sizes may be asked for, so only the usual one and the latest are kept.
                engines.retain(|size, _| *size == Budget::default().stack);
                engines.insert(stack, Arc::new(Engine::new(stack, self.options.long_lived)?));
            }
            Arc::clone(&engines[&stack])
        };
        engine.ready(guest, &self.cache, when_full, watch)
    }
}

/// What a request calls in its guest, or why it cannot be a request to that guest.
pub(crate) fn task<'a>(
    description: &Description,
    request: &'a Request,
    input: Option<&'a str>,
) -> Result<Task<'a>, String> {
    let tool = |name: &str| description.tools.iter().find(|tool| tool.name == name);
    match (request.tool.as_deref(), input) {
        (None, None) if description.kind == crate::GuestKind::Command => Ok(Task::Command),
        (Some(name), Some(input)) => match tool(name) {
            Some(tool) => Ok(Task::Tool { name, input, verifier: tool.verifier }),
            None => Err(format!("the guest has no tool named {name:?}")),
        },
        _ => Err("the request lacks its tool or its input".to_owned()),
    }
}

/// Calls a plugin's `describe`, with nothing granted and under limits of its own.
fn call_describe(ready: &Ready, guest: &Guest, watch: Arc<dyn Watch>) -> Result<Description> {
    let mut request = Request::new(guest.reference(), Profile::NEWEST.number, profile::CLOCK_START);
    request.limits.output = 2 * MAX_DESCRIPTION;
    let plan = Plan {
        request: &request,
        profile: Profile::NEWEST,
        task: Task::Describe,
        fuel: profile::SETUP_FUEL,
        ceiling: request.limits,
        until: None,
    };
    let stop = StopSignal::after(Budget::default().timeout(), Arc::new(Quiet(watch)));
    let executed = execute(ready, &plan, Box::new(()), stop)?;
    let result = &executed.record.result;
    let text = |wanted| crate::run::text_of(&executed.blobs, wanted);
    let described = match result.outcome {
        Outcome::Ok => Description::parse(&text(result.output)?),
        Outcome::Cancelled => return Err(Error::Cancelled),
        outcome => {
            let cause = result.cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
            Err(format!("it ended as {outcome}{cause} {:.2000}", text(result.stderr)?))
        }
    };
    described.map_err(|why| {
        let message = format!("{} cannot describe its tools: {}", guest.name(), why.trim_end());
        Error::guest(
            message,
            "tell the plugin's author; wit/plugin.wit says what `describe` returns",
        )
    })
}
