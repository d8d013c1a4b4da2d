//! A toolbox at work in a workspace, for a caller outside the sandbox, such as an agent.
//!
//! A served agent and an evaluated one meet the same session. They differ only in their [`Setting`].

mod served;
mod temporary;
#[cfg(test)]
mod tests;
mod trial;

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::Arc;

use fumehood_record::{Blob, BlobRef, Budget, Change, Limits, RunId, Source};
use fumehood_runtime::budget::{Account, Ledger};
use fumehood_runtime::{Call, Error, GrantedTool, Overrides, Result, Run, Runtime, Toolbox, Watch};
use serde::Deserialize;

use crate::mounts::ChangeOutcome;
use crate::workspace::Workspace;
use served::Served;
use trial::Trial;

pub use trial::{CallLogEntry, TrialSetting};

/// Tools whose grants are fixed, one workspace and one budget. Calls may be made from many threads.
pub struct Session {
    toolbox: Toolbox,
    tools: BTreeMap<String, GrantedTool>,
    /// The limits for whatever a tool's own table leaves out.
    defaults: Overrides,
    ledger: Arc<Ledger>,
    setting: Setting,
}

/// Where a session's files and spending are kept, and where its seeds and its clock come from.
enum Setting {
    Served(Box<Served>),
    Trial(Box<Trial>),
}

/// What a person has said of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approval {
    /// Nobody was asked. That is enough unless the tool needs approval.
    NotAsked,
    /// They approved this tool with this input.
    Approved,
    /// They were asked, and did not approve.
    Declined,
}

/// What came of a call.
#[non_exhaustive]
pub struct Reply {
    /// The run.
    pub run: Run,
    /// What became of its changes to the workspace.
    pub kept: ChangeOutcome,
    /// What became of its changes to `/tmp`, which only a served session keeps.
    pub kept_in_tmp: ChangeOutcome,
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

/// A call that has been built, and is yet to be admitted.
struct Pending<'a> {
    tool: &'a GrantedTool,
    call: Call,
    ledger: &'a Ledger,
    account: Arc<Account>,
}

impl Session {
    /// A session in a workspace. Each call gets a fresh seed and the real time, and the budget is the
    /// toolbox's. Only guests with no embedded description are compiled now.
    pub fn new(
        runtime: &Runtime,
        toolbox: Toolbox,
        workspace: &Workspace,
        defaults: Overrides,
        watch: &Arc<dyn Watch>,
    ) -> Result<Self> {
        let tools = toolbox.tools(runtime, watch)?;
        let served = Served::new(runtime, workspace, toolbox.hiding())?;
        let ledger = Ledger::new(toolbox.allowance());
        Ok(Self { toolbox, tools, defaults, ledger, setting: Setting::Served(Box::new(served)) })
    }

    /// A session for one trial of an evaluation, whose calls are made one at a time and are logged.
    #[doc(hidden)]
    pub fn of_trial(
        toolbox: Toolbox,
        setting: TrialSetting,
        watch: &Arc<dyn Watch>,
    ) -> Result<Self> {
        Ok(Self {
            tools: toolbox.tools(setting.transaction.runtime(), watch)?,
            toolbox,
            defaults: Overrides::default(),
            ledger: Ledger::new(setting.allowance),
            setting: Setting::Trial(Box::new(Trial::new(setting))),
        })
    }

    /// Its tools, in order of name.
    pub fn tools(&self) -> impl Iterator<Item = &GrantedTool> {
        self.tools.values()
    }

    /// Its workspace, unless it is a trial's.
    pub fn workspace(&self) -> Option<&Workspace> {
        match &self.setting {
            Setting::Served(served) => Some(&served.workspace),
            Setting::Trial(_) => None,
        }
    }

    /// Checks an input without running anything, as before a person is asked to approve it.
    pub fn check(tool: &GrantedTool, input: &str) -> Result<()> {
        tool.tool().map_or_else(|| invocation(input).map(drop), |tool| tool.validate(input))
    }

    /// Runs a tool on a JSON object, which for a command has `args` and `stdin`. In a workspace, it
    /// returns once the record and the changes would survive a crash.
    pub fn call(
        &self,
        name: &str,
        input: &str,
        approval: Approval,
        watch: Arc<dyn Watch>,
    ) -> Result<Reply> {
        let pending = self.build(name, input, approval, watch);
        match &self.setting {
            Setting::Served(served) => served.run(pending?),
            Setting::Trial(trial) => trial.run(self.attempt(name, input, approval), pending),
        }
    }

    /// Notes a call that its caller has refused. A trial counts it against its budget.
    pub fn refuse(&self, name: &str, input: &str, approval: Approval, why: &str) {
        if let Setting::Trial(trial) = &self.setting {
            let _ = trial.run(self.attempt(name, input, approval), Err(Error::call(why, "")));
        }
    }

    /// A part of the result of one of its own calls: `output`, `stdout`, `stderr`, `error` or a file
    /// under `/out`. To a session, no other run in the store exists.
    pub fn recall(&self, run: &str, part: &str) -> Result<Blob> {
        let found = match &self.setting {
            Setting::Served(served) => served.find(run),
            Setting::Trial(trial) => trial.find(run),
        };
        let unknown = || {
            Error::call(format!("this workspace has no run {run}"), "copy its id from the result")
        };
        part_of(self.source(), found.ok_or_else(unknown)?, part)
    }

    /// The bytes of a file that one of its calls wrote.
    #[doc(hidden)]
    pub fn content(&self, file: BlobRef) -> Result<Vec<u8>> {
        Ok(self.source().blob(file)?.to_vec()?)
    }

    fn source(&self) -> &dyn Source {
        match &self.setting {
            Setting::Served(served) => &served.workspace.store,
            Setting::Trial(trial) => &trial.transaction,
        }
    }

    fn build(
        &self,
        name: &str,
        input: &str,
        approval: Approval,
        watch: Arc<dyn Watch>,
    ) -> Result<Pending<'_>> {
        let unknown = || {
            Error::call(format!("there is no tool named {name:.200}"), "list the session's tools")
        };
        let tool = self.tools.get(name).ok_or_else(unknown)?;
        if approval == Approval::Declined
            || (tool.needs_approval() && approval != Approval::Approved)
        {
            return Err(Error::call(
                format!("{name} needs approval"),
                "ask the user, and call it again as approved",
            ));
        }
        let (mut limits, mut budget) = (Limits::default(), Budget::default());
        self.defaults.apply(&mut limits, &mut budget);
        let mut call = Call::of_tool(&self.toolbox, tool, limits, budget);
        if tool.tool().is_some() {
            call.input = Some(input.to_owned());
        } else {
            let Invocation { args, stdin } = invocation(input)?;
            call.args = args;
            call.stdin = Some(Box::new(Cursor::new(stdin)));
        }
        let account = Account::new(&self.ledger, self.toolbox.allowance().most_children(), watch);
        Ok(Pending { tool, call, ledger: &self.ledger, account })
    }
}

fn part_of(store: &dyn Source, run: RunId, part: &str) -> Result<Blob> {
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
