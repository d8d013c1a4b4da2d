//! A toolbox at work in a workspace, for a caller outside the sandbox, such as an agent.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::Arc;

use fumehood_record::{Blob, Budget, Change, Execution, Limits, RunId, Source};
use serde::Deserialize;
use serde_json::{Value, json};

use super::budget::{Meter, Metered};
use super::{Entry, Reach, Toolbox};
use crate::workspace::{KIND, MOUNT};
use crate::{Call, Description, Error, Kept, Result, Run, Runtime, Tool, Watch, Workspace};

/// Tools whose grants are fixed, one workspace and one budget. Calls may be made from many threads.
pub struct Session {
    runtime: Runtime,
    toolbox: Toolbox,
    workspace: Workspace,
    offers: BTreeMap<String, Offer>,
    /// For whatever a tool's own table leaves out.
    defaults: (Limits, Budget),
    meter: Arc<Meter>,
}

/// One tool of a session, and what it can reach.
pub struct Offer {
    name: String,
    pub(super) entry: Arc<Entry>,
    description: Arc<Description>,
    /// Which of the description's tools. A command has none.
    index: Option<usize>,
    pub(super) reach: Reach,
    /// Whether it or a tool that it may call has the network, and whether for more than reading.
    network: Option<bool>,
}

/// What came of a call.
#[non_exhaustive]
pub struct Reply {
    /// The run.
    pub run: Run,
    /// What became of its changes to the workspace.
    pub kept: Kept,
    /// The files that it read as the workspace has them, and that the user has since changed too.
    pub contested: Vec<String>,
    /// What is used up, if the budget is, and when it is renewed.
    pub exhausted: Option<String>,
}

/// A command's input.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Invocation {
    args: Vec<String>,
    stdin: String,
}

impl Session {
    /// Describes the toolbox's guests, which compiles only those with no embedded description.
    pub fn new(
        runtime: Runtime,
        toolbox: Toolbox,
        workspace: Workspace,
        defaults: (Limits, Budget),
        watch: &Arc<dyn Watch>,
    ) -> Result<Self> {
        let offers = Offer::all(&toolbox, &runtime, watch)?;
        workspace.hide(&toolbox.hiding)?;
        let meter = Meter::new(toolbox.allowance);
        Ok(Self { runtime, toolbox, workspace, offers, defaults, meter })
    }

    /// Its tools, in order of name.
    pub fn offers(&self) -> impl Iterator<Item = &Offer> {
        self.offers.values()
    }

    /// The tool with this name.
    pub fn offer(&self, name: &str) -> Option<&Offer> {
        self.offers.get(name)
    }

    /// Its workspace.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Runs a tool on a JSON object, which for a command has `args` and `stdin`, and returns once its
    /// record and its changes would survive a crash. If the tool needs approval, get that first.
    pub fn call(&self, offer: &Offer, input: &str, watch: Arc<dyn Watch>) -> Result<Reply> {
        let mut call = offer.call(&self.toolbox, self.defaults, input)?;
        let mut view = self.workspace.begin(&mut call, &self.toolbox.hiding, |spent, call| {
            self.meter.admit(spent, &mut call.budget)
        })?;
        if offer.reach != Reach::None {
            view.writable = offer.reach == Reach::Write;
            call.workspace = Some(view.clone());
            call.env.entry("PWD".to_owned()).or_insert(MOUNT.to_owned());
        }

        let metered = Metered::new(&self.meter, watch);
        call.toolbox.metered = Some(Arc::clone(&metered));
        let store = &self.workspace.store;
        let (run, staging) = self.runtime.run_staged(store, call, Arc::clone(&metered) as _)?;
        let (children, mut exhausted) = (staging.children() as u64, None);
        let kept = self.workspace.finish((&run, staging), &view, |spent| {
            metered.settle();
            exhausted = self.meter.charge(spent, &run.receipt, children);
        })?;
        let shared = || "this call and those beside it used up the budget".to_owned();
        let exhausted = exhausted.or_else(|| metered.stopped().then(shared));
        Ok(Reply { contested: view.contested(&run), run, kept, exhausted })
    }

    /// A part of the result of one of the workspace's own calls: `output`, `stdout`, `stderr`, `error`
    /// or a file under `/out`. To a session, no other run in the store exists.
    pub fn recall(&self, run: &str, part: &str) -> Result<Blob> {
        let (store, name) = (&self.workspace.store, self.workspace.name());
        let is_own = |execution: &Execution| {
            execution.imported_us.is_none()
                && execution.receipt.labels.get(KIND).is_some_and(|label| label == name)
        };
        let id =
            Some(run).filter(|run| !run.contains("last")).and_then(|run| store.resolve(run).ok());
        let id = id.filter(|id| store.executions(*id).is_ok_and(|all| all.iter().any(is_own)));
        let unknown =
            Error::call(format!("this workspace has no run {run}"), "copy its id from the result");
        part_of(&**store, id.ok_or(unknown)?, part)
    }
}

pub(super) fn part_of(store: &dyn Source, run: RunId, part: &str) -> Result<Blob> {
    let result = store.record(run)?.result;
    let blob = match (part, result.changes.get(part).and_then(Change::content)) {
        ("output", _) => result.output,
        ("stdout", _) => result.stdout,
        ("stderr", _) => result.stderr,
        ("error", _) => result.message,
        (_, Some(file)) if part.starts_with("/out/") => Some(file),
        _ => {
            let message = format!(
                "{part:?} is not output, stdout, stderr, error or a file that it left in /out"
            );
            return Err(Error::call(message, "name one of those"));
        }
    };
    Ok(blob.map_or(Ok(Blob::new("")), |blob| store.blob(blob))?)
}

fn invocation(input: &str) -> Result<Invocation> {
    serde_json::from_str(input).map_err(|error| {
        let hint = "a command takes `args`, a list of strings, and `stdin`, a string";
        Error::call(format!("the input does not fit: {error}"), hint)
    })
}

impl Offer {
    pub(super) fn all(
        toolbox: &Toolbox,
        runtime: &Runtime,
        watch: &Arc<dyn Watch>,
    ) -> Result<BTreeMap<String, Self>> {
        let mut offers = BTreeMap::new();
        for (name, entry, description, index) in toolbox.tools(runtime, watch)? {
            let reach = toolbox.reach(&entry, index.map(|index| &description.tools[index]));
            let network = toolbox.network(&entry);
            offers.insert(name.clone(), Self { name, entry, description, index, reach, network });
        }
        Ok(offers)
    }

    pub(super) fn call(
        &self,
        toolbox: &Toolbox,
        defaults: (Limits, Budget),
        input: &str,
    ) -> Result<Call> {
        let mut call = self.entry.call(toolbox, defaults);
        match self.tool() {
            Some(tool) => {
                (call.tool, call.input) = (Some(tool.name.clone()), Some(input.to_owned()))
            }
            None => {
                let Invocation { args, stdin } = invocation(input)?;
                call.args = args;
                call.stdin = Some(Box::new(Cursor::new(stdin)));
            }
        }
        Ok(call)
    }

    /// `NAME_TOOL`, or for a command, `NAME`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the guest says of it. A command says nothing.
    pub fn tool(&self) -> Option<&Tool> {
        self.index.map(|index| &self.description.tools[index])
    }

    /// The JSON Schema of its input.
    pub fn input_schema(&self) -> Value {
        let command = || {
            json!({"type": "object", "additionalProperties": false, "properties": {
                "args": {"type": "array", "items": {"type": "string"}, "description": "Its arguments."},
                "stdin": {"type": "string", "description": "Its standard input."},
            }})
        };
        self.tool().map_or_else(command, |tool| tool.input_schema.clone())
    }

    /// Checks an input without running anything.
    pub fn check(&self, input: &str) -> Result<()> {
        self.tool().map_or_else(|| invocation(input).map(drop), |tool| tool.validate(input))
    }

    /// Whether a person must approve each call.
    pub fn needs_approval(&self) -> bool {
        self.entry.needs_approval(self.tool().map(|tool| tool.name.as_str()))
    }

    /// Whether it can change the workspace.
    pub fn writes_workspace(&self) -> bool {
        self.reach == Reach::Write
    }

    /// Whether it, or a tool that it may call, can send HTTP requests.
    pub fn has_network(&self) -> bool {
        self.network.is_some()
    }

    /// Whether those may be other than GET and HEAD.
    pub fn writes_network(&self) -> bool {
        self.network == Some(true)
    }
}
