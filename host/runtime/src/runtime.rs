//! The runtime: the guests that are opened, described and compiled, for any number of calls.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use fumehood_machine::{Profile, World, profile};
use fumehood_record::{Blob, BlobId, Budget, Outcome, Request, Store};
use quick_cache::{Weighter, sync};

use crate::description::MAX_DESCRIPTION;
use crate::engine::{self, Cache, Engine, Entry, Ready, WhenFull};
use crate::execute::{Executed, Failure, Output, Plan, Task, Watchdog, execute};
use crate::guest::OpenedGuests;
use crate::http::Proxies;
use crate::watch::{Quiet, StopSignal};
use crate::{Description, Error, Guest, Installed, Result, Tool, Variables, Watch};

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

type Engines = HashMap<(Profile, u64), Arc<Engine>>;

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
    /// The variables that hold secrets and say where the installed guests are.
    pub variables: Variables,
}

/// Runs and replays guests. It keeps what it has compiled, and its clones share that.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) options: Arc<Options>,
    cache: Arc<Cache>,
    /// By profile and by the size of the stack, which wasmtime fixes for each engine.
    pub(crate) engines: Arc<Mutex<Engines>>,
    watchdog: Watchdog,
    descriptions: Arc<sync::Cache<BlobId, Described, BySize>>,
    opened: Arc<OpenedGuests>,
}

impl Runtime {
    /// A runtime. It does no work until it is used.
    pub fn new(options: Options) -> Self {
        Self {
            cache: Arc::new(Cache::new(options.cache.as_deref())),
            options: Arc::new(options),
            engines: Arc::default(),
            watchdog: Watchdog::default(),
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

    /// The variables that it was handed.
    pub fn variables(&self) -> &Variables {
        &self.options.variables
    }

    /// As [`Guest::open`], but a file is read again only once it has changed.
    pub fn guest(&self, name: &str) -> Result<Guest> {
        self.guest_at(Path::new(name))
    }

    pub(crate) fn guest_at(&self, name: &Path) -> Result<Guest> {
        self.opened.get(name, self.variables())
    }

    /// What a guest offers. Nothing is compiled if its description is embedded in it.
    pub fn describe(&self, guest: &Guest, watch: Arc<dyn Watch>) -> Result<Arc<Description>> {
        self.describe_under(guest, Profile::NEWEST, watch)
    }

    /// The same, where a guest that must be asked is compiled for this profile, as its replay will be.
    pub(crate) fn describe_under(
        &self,
        guest: &Guest,
        profile: Profile,
        watch: Arc<dyn Watch>,
    ) -> Result<Arc<Description>> {
        let digest = guest.reference().digest;
        if let Some(known) = self.descriptions.get(&digest) {
            return Ok(known.description);
        }
        let mut description = match guest.embedded_description()? {
            Some(embedded) => embedded,
            None => self.describe_compiled(guest, profile, watch)?,
        };
        if let Some(files) = guest.files()? {
            let contents =
                Installed::of(self.variables()).ok().map(|installed| installed.contents());
            description.add_files(files, contents.as_deref());
        }
        let description = Arc::new(description);
        let size = description.to_text().len() as u64;
        self.descriptions.insert(digest, Described { description: Arc::clone(&description), size });
        Ok(description)
    }

    /// Compiles and links a guest ahead of its first call, and so finds out whether it can run.
    pub fn prepare(&self, guest: &Guest, watch: &dyn Watch) -> Result<()> {
        self.ready(guest, Profile::NEWEST, Budget::default().stack, WhenFull::Overflow, watch)
            .map(drop)
    }

    fn describe_compiled(
        &self,
        guest: &Guest,
        profile: Profile,
        watch: Arc<dyn Watch>,
    ) -> Result<Description> {
        // A running guest may be waiting for this description, with slots of its own.
        let ready =
            self.ready(guest, profile, Budget::default().stack, WhenFull::Overflow, &*watch)?;
        Ok(match &Arc::clone(&ready.program).entry {
            Entry::Plugin { .. } => call_describe(self, ready, guest, profile, watch)?,
            Entry::Functions { functions, .. } => Description::component(
                functions.iter().map(|(name, f)| (name.clone(), f.schema.clone())),
            ),
            Entry::Command { .. } | Entry::Module { .. } => Description::command(),
        })
    }

    /// The folders that are fumehood's own, which no guest may see or supply.
    pub fn private(&self, store: &Store) -> Vec<PathBuf> {
        let installed =
            Installed::of(self.variables()).ok().map(|installed| installed.path().to_owned());
        self.options.cache.iter().cloned().chain(installed).chain([store.path().into()]).collect()
    }

    /// A guest in the engine for a profile and a size of stack, with room for an instance of it.
    pub(crate) fn ready(
        &self,
        guest: &Guest,
        profile: Profile,
        stack: u64,
        when_full: WhenFull,
        watch: &dyn Watch,
    ) -> Result<Ready> {
        let usual = Budget::default().stack;
        // With its own meter, an engine serves any smaller stack too.
        let stack = if profile.has_own_meter { stack.max(usual) } else { stack };
        let engine = {
            let mut engines = self.engines.lock().unwrap_or_else(PoisonError::into_inner);
            if !engines.contains_key(&(profile, stack)) {
                // Any number of sizes may be asked for, so only the usual one and the latest are kept.
                engines.retain(|(_, size), _| *size == usual);
                let engine = Engine::new(profile, stack, self.options.long_lived)?;
                engines.insert((profile, stack), Arc::new(engine));
            }
            Arc::clone(&engines[&(profile, stack)])
        };
        engine.ready(guest, &self.cache, when_full, watch)
    }

    /// A program that a running guest has started. Its starter holds slots, so it never waits for any.
    pub(crate) fn ready_process(
        &self,
        program: Blob,
        profile: Profile,
        stack: u64,
        stop: &StopSignal,
    ) -> Result<Ready> {
        let guest = Guest { name: "a started program".to_owned(), blob: program };
        self.ready(&guest, profile, stack, WhenFull::Overflow, stop)
    }

    /// Executes a plan in a guest that is ready for it.
    pub(crate) fn execute(
        &self,
        guest: Ready,
        plan: &Plan<'_>,
        world: Box<dyn World>,
        stop: StopSignal,
    ) -> Result<Executed, Failure> {
        let load = |program| self.ready_process(program, plan.profile, plan.stack, &stop);
        execute(guest, plan, world, stop.clone(), &self.watchdog, &load)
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
            Some(tool) => Ok(Task::Tool { name, input, output: output_of(tool) }),
            None => Err(format!("the guest has no tool named {name:?}")),
        },
        _ => Err("the request lacks its tool or its input".to_owned()),
    }
}

fn output_of(tool: &Tool) -> Output {
    match &tool.output_schema {
        _ if tool.verifier => Output::Verdict,
        Some(schema) if schema["type"] == "null" => Output::Nothing,
        _ => Output::Other,
    }
}

/// Calls a plugin's `describe`, with nothing granted and under limits of its own.
fn call_describe(
    runtime: &Runtime,
    ready: Ready,
    guest: &Guest,
    profile: Profile,
    watch: Arc<dyn Watch>,
) -> Result<Description> {
    let mut request = Request::new(guest.reference(), profile.number, profile::CLOCK_START);
    request.limits.output = 2 * MAX_DESCRIPTION;
    let plan = Plan {
        request: &request,
        profile,
        task: Task::Describe,
        fuel: profile::SETUP_FUEL,
        stack: Budget::default().stack,
        ceiling: request.limits,
        until: None,
    };
    let stop = StopSignal::after(Budget::default().timeout(), Arc::new(Quiet(watch)));
    let executed = runtime.execute(ready, &plan, Box::new(()), stop)?;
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
