//! A session's calls in one trial of an evaluation. They run one at a time, so each sees what the one
//! before it left, and their log is the trial's evidence.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use fumehood_machine::profile::CALL_SPACING;
use fumehood_record::{Budget, Called, RunId};
use fumehood_runtime::budget::{Allowance, Ledger, Spent};
use fumehood_runtime::files::Snapshot;
use fumehood_runtime::{Error, Fixtures, Result, Shared, ToolWorkspace, Transaction};
use serde::{Deserialize, Serialize};

use super::{Approval, Pending, Reply, Session, Setting};
use crate::mounts::ChangeOutcome;
use crate::snapshot::SnapshotWorkspace;

/// How much is kept of a call that did not run, in characters.
const MAX_REFUSED: usize = 4096;

/// What a trial's session starts from.
pub struct TrialSetting {
    /// Where its runs wait until the trial is stored.
    pub transaction: Transaction,
    /// The workspace at the start.
    pub first: Arc<Snapshot>,
    /// What answers its tools' requests, in place of the network.
    pub fixtures: Option<Fixtures>,
    /// The seed that those of its calls follow from.
    pub seed: u64,
    /// Its budget.
    pub allowance: Allowance,
}

impl TrialSetting {
    /// The seed of the call with this index, in a trial with this seed.
    pub fn seed_of_call(seed: u64, index: u64) -> u64 {
        let material = [seed, index].map(u64::to_le_bytes);
        let key = blake3::derive_key("fumehood 1 call seed", material.as_flattened());
        u64::from_le_bytes(key.as_chunks().0[0])
    }
}

/// A call that an agent made, or tried to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CallLogEntry {
    /// The name that it used.
    pub tool: String,
    /// Its run, or what the agent was told instead.
    pub called: Called,
    /// The start of its input, if there is no run to hold that.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub input: String,
    /// Whether a person approved it, if one was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approved: Option<bool>,
    /// Whether the tool exists.
    pub granted: bool,
    /// When it ended, in microseconds from the start.
    pub ended_us: u64,
}

impl CallLogEntry {
    /// Its run, if it had one.
    pub fn run(&self) -> Option<RunId> {
        match self.called {
            Called::Run(run) => Some(run),
            Called::Refused(_) => None,
        }
    }
}

pub(super) struct Trial {
    pub(super) transaction: Transaction,
    workspace: SnapshotWorkspace,
    fixtures: Option<Fixtures>,
    seed: u64,
    started: Instant,
    progress: Mutex<Progress>,
    overrun: AtomicU64,
}

#[derive(Default)]
struct Progress {
    log: Vec<CallLogEntry>,
    spent: Spent,
    /// How the host failed in a call, if it did.
    fault: Option<String>,
}

/// A call as the agent made it, whether or not it can run.
pub(super) struct Attempt<'a> {
    name: &'a str,
    input: &'a str,
    approval: Approval,
    is_granted: bool,
    ledger: &'a Ledger,
}

impl Session {
    pub(super) fn attempt<'a>(
        &'a self,
        name: &'a str,
        input: &'a str,
        approval: Approval,
    ) -> Attempt<'a> {
        Attempt {
            name,
            input,
            approval,
            is_granted: self.tools.contains_key(name),
            ledger: &self.ledger,
        }
    }

    /// How many calls a trial has tried since its budget was used up.
    #[doc(hidden)]
    pub fn overrun(&self) -> u64 {
        let Setting::Trial(trial) = &self.setting else { return 0 };
        trial.overrun.load(Ordering::Relaxed)
    }

    /// Every call of a trial within its budget, in order. An error if the host failed in one, since
    /// that is never the agent's fault.
    #[doc(hidden)]
    pub fn call_log(&self) -> Result<Vec<CallLogEntry>> {
        let Setting::Trial(trial) = &self.setting else { return Ok(Vec::new()) };
        let Progress { log, fault, .. } = &*trial.progress();
        fault.clone().map_or_else(|| Ok(log.clone()), |why| Err(Error::Host(why)))
    }
}

impl Trial {
    pub(super) fn new(setting: TrialSetting) -> Self {
        Self {
            transaction: setting.transaction,
            workspace: SnapshotWorkspace::new(setting.first),
            fixtures: setting.fixtures.map(Fixtures::rewound),
            seed: setting.seed,
            started: Instant::now(),
            progress: Mutex::default(),
            overrun: AtomicU64::new(0),
        }
    }

    /// Counts and logs an attempt, and runs it if it was built.
    pub(super) fn run(
        &self,
        attempt: Attempt<'_>,
        mut pending: Result<Pending<'_>>,
    ) -> Result<Reply> {
        let progress = &mut *self.progress();
        let unused = &mut Budget::default();
        let budget = pending.as_mut().map_or(unused, |pending| &mut pending.call.budget);
        attempt
            .ledger
            .admit(&mut progress.spent, budget)
            .inspect_err(|_| _ = self.overrun.fetch_add(1, Ordering::Relaxed))?;

        let reply = pending.and_then(|pending| self.execute(pending, progress));
        let called = match &reply {
            Ok(reply) => Called::Run(reply.run.id),
            Err(error @ (Error::Call { .. } | Error::Cancelled)) => {
                Called::Refused(error.to_string())
            }
            Err(error) => Called::Refused(progress.fault.insert(error.to_string()).clone()),
        };
        progress.log.push(CallLogEntry {
            tool: format!("{:.200}", attempt.name),
            called,
            input: if reply.is_ok() {
                String::new()
            } else {
                format!("{:.MAX_REFUSED$}", attempt.input)
            },
            approved: (attempt.approval != Approval::NotAsked)
                .then_some(attempt.approval == Approval::Approved),
            granted: attempt.is_granted,
            ended_us: self.started.elapsed().as_micros() as u64,
        });
        reply
    }

    fn execute(
        &self,
        Pending { tool, mut call, account, .. }: Pending<'_>,
        progress: &mut Progress,
    ) -> Result<Reply> {
        call.seed = TrialSetting::seed_of_call(self.seed, progress.log.len() as u64);
        call.clock += CALL_SPACING * progress.log.len() as u64;
        call.fixtures = self.fixtures.clone().filter(|_| !call.http.is_empty());
        self.workspace.mount_into(&mut call, tool.workspace());
        let shared = Shared {
            account: Arc::clone(&account),
            workspace: None,
            fixtures: self.fixtures.clone(),
        };
        let run = self.transaction.run_sharing(call, shared, Arc::clone(&account) as _)?;
        let exhausted = account.charge(&mut progress.spent, &run.receipt);
        let kept = self.workspace.apply_changes(&run.record);
        Ok(Reply {
            run,
            kept,
            kept_in_tmp: ChangeOutcome::Nothing,
            contested: Vec::new(),
            exhausted,
        })
    }

    /// Its own call with this id, or with an id that starts so.
    pub(super) fn find(&self, run: &str) -> Option<RunId> {
        let is_meant = |id: &RunId| run.len() >= 8 && id.to_string().starts_with(run);
        self.progress().log.iter().rev().filter_map(CallLogEntry::run).find(is_meant)
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
