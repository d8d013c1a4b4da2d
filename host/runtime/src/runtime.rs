//! The runtime: from a call to a stored run.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Instant, SystemTime};

use fumehood_record::internal::Staging;
use fumehood_record::{BlobId, Budget, Outcome, Receipt, Request, Store};
use quick_cache::{Weighter, sync};
use tracing::field::{Empty, display};

use crate::call::Resolved;
use crate::description::MAX_DESCRIPTION;
use crate::desk::Holdings;
use crate::engine::{self, Cache, Engine, Entry, Ready, WhenFull};
use crate::execute::{Plan, Task, execute};
use crate::guest::Opened;
use crate::host::Leash;
use crate::http::Proxies;
use crate::toolbox::Family;
use crate::watch::Quiet;
use crate::world::{Live, World};
use crate::{
    Call, Description, Error, Fixtures, Guest, Installed, Phase, Result, Run, Watch, profile,
};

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
    opened: Arc<Opened>,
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
            opened: Arc::default(),
        }
    }

    /// The engine and its exact version, as a receipt names it.
    pub fn engine() -> String {
        engine::version()
    }

    /// As [`Guest::open`], but a file is read again only once it has changed.
    pub fn guest(&self, name: &str) -> Result<Guest> {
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
            Entry::Plugin { .. } => ask(&ready, guest, watch)?,
            Entry::Functions { functions, .. } => Description::component(
                functions.iter().map(|(name, f)| (name.clone(), f.schema.clone())),
            ),
            Entry::Command { .. } | Entry::Module(_) => Description::command(),
        })
    }

    /// Runs a call in a fresh instance, and returns once its record would survive a crash. However
    /// the guest ends, that is a run; an error means that there is none.
    pub fn run(&self, store: &Store, call: Call, watch: Arc<dyn Watch>) -> Result<Run> {
        let (run, staging) = self.run_alone(store, call, Arc::clone(&watch))?;
        watch.phase(Phase::Storing);
        store.commit(&run.record, &run.receipt, staging)?;
        Ok(run)
    }

    /// All of [`Runtime::run`] but the commit.
    pub(crate) fn run_alone(
        &self,
        store: &Store,
        mut call: Call,
        watch: Arc<dyn Watch>,
    ) -> Result<(Run, Staging)> {
        if call.toolbox.has_workspace() {
            let message = "the toolbox has a workspace, which a guest's tools cannot be given";
            return Err(Error::call(
                message,
                "serve it with `fumehood serve`, or give its tools mounts",
            ));
        }
        call.toolbox.cap(&mut call.budget);
        match call.reuse.then(|| self.reuse(store, &call, &watch)).transpose()?.flatten() {
            Some(reused) => Ok(reused),
            None => self.run_staged(store, call, watch),
        }
    }

    /// Runs a call, and returns it with all that its commit needs.
    pub(crate) fn run_staged(
        &self,
        store: &Store,
        mut call: Call,
        watch: Arc<dyn Watch>,
    ) -> Result<(Run, Staging)> {
        call.toolbox.cap(&mut call.budget);
        call.fixtures = call.fixtures.map(Fixtures::rewound);
        let staging = Arc::new(Mutex::new(store.stage()));
        let family = Family::new(self.clone(), staging, self.private(store), &call, None);
        let run = self.run_in(&family, call, watch)?;
        let staging = std::mem::replace(&mut *family.staging(), store.stage());
        Ok((run, staging))
    }

    /// The folders that are fumehood's own, which no guest may see or supply.
    pub(crate) fn private(&self, store: &Store) -> Vec<PathBuf> {
        let installed = Installed::here().ok().map(|installed| installed.path().to_owned());
        self.options.cache.iter().cloned().chain(installed).chain([store.path().into()]).collect()
    }

    /// Runs a call, and leaves its blobs in its family's staging.
    pub(crate) fn run_in(&self, family: &Family, call: Call, watch: Arc<dyn Watch>) -> Result<Run> {
        let span = tracing::info_span!("run", guest = ?call.guest.name(), tool = Empty, id = Empty, outcome = Empty, fuel = Empty);
        let _entered = span.enter();
        call.check_receipt()?;
        let description = self.describe(&call.guest, Arc::clone(&watch))?;
        let private = family.private();
        let Resolved { mut request, input: input_blob, files, network } =
            call.resolve(&description, &private, &self.options.proxies)?;
        let family = family.granting(&call, &mut request, &watch)?;
        let input = input_blob.as_ref().map(|input| input.to_text()).transpose()?;
        let plan = Plan {
            request: &request,
            task: task(&description, &request, input.as_deref()).map_err(Error::Host)?,
            fuel: call.budget.fuel,
            ceiling: request.limits,
            until: None,
        };
        span.record("tool", request.tool.as_deref());
        let when_full = if family.is_child() { WhenFull::Overflow } else { WhenFull::Wait };
        let ready = self.ready(&call.guest, call.budget.stack, when_full, &*watch)?;

        watch.phase(Phase::Running);
        let (started_at, started) =
            (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now());
        let held = Holdings::of(&call);
        let stdin = call.stdin.filter(|_| request.tool.is_none());
        let origin = crate::apply::origin(&request, &files, &call.exclude, &private);
        // A workspace's changes are applied together, and never call by call.
        let origin = origin.filter(|_| call.workspace.is_none());
        let live = Live::new((files, call.workspace, held), network, family.clone(), stdin);
        let world = World::Live(Box::new(live));
        let leash = Leash { deadline: started.checked_add(call.budget.timeout()), watch };
        let executed = execute(&ready, &plan, world, leash)?;
        drop(ready);
        let wall_us = started.elapsed().as_micros() as u64;

        let mut record = executed.record;
        let hidden = executed.world.hidden(&record);
        if let World::Live(mut live) = executed.world {
            record.observed.stdin = live.consumed_stdin()?;
        }
        let mut receipt = Receipt::new(record.id());
        (receipt.engine, receipt.budget) = (engine::version(), call.budget);
        (receipt.guest, receipt.labels) = (call.guest.name, call.labels);
        (receipt.fuel, receipt.fuel_exact) = (executed.fuel, executed.fuel_exact);
        (receipt.peak_memory, receipt.backtrace) = (executed.peak_memory, executed.backtrace);
        (receipt.started_us, receipt.wall_us) = (started_at.as_micros() as u64, wall_us);
        let mut run = Run::executed(record, receipt, input, &executed.blobs)?;
        run.setup_fuel = executed.setup_fuel;
        run.hidden = hidden;
        let blobs = executed.blobs.into_iter().chain(input_blob);
        family.finish(&run, call.guest.blob, blobs, origin)?;
        span.record("id", display(run.id))
            .record("outcome", run.record.result.outcome.code())
            .record("fuel", run.receipt.fuel);
        Ok(run)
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
fn ask(ready: &Ready, guest: &Guest, watch: Arc<dyn Watch>) -> Result<Description> {
    let mut request = Request::new(guest.reference(), profile::NUMBER, profile::CLOCK_START);
    request.limits.output = 2 * MAX_DESCRIPTION;
    let plan = Plan {
        request: &request,
        task: Task::Describe,
        fuel: profile::SETUP_FUEL,
        ceiling: request.limits,
        until: None,
    };
    let leash = Leash {
        deadline: Instant::now().checked_add(Budget::default().timeout()),
        watch: Arc::new(Quiet(watch)),
    };
    let executed = execute(ready, &plan, World::Empty, leash)?;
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
