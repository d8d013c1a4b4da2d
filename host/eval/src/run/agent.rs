//! The kinds of agent, and how each makes an episode.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use fumehood_record::Outcome;
use fumehood_runtime::Transaction;
use fumehood_runtime::budget::Allowance;
use fumehood_runtime::{Call, Channel, Error, Guest, Phase, Result, Watch};
use fumehood_workspace::{Session, SnapshotWorkspace, TrialSetting};

use super::Job;
use super::model::Model;
use super::streak::Obstacle;
use crate::completions::Completions;
use crate::documents::{Budget, Episode, Finished, System};
use crate::package::TaskGrants;
use crate::refuse;
use crate::score::{Case, TrialStart};

/// What is evaluated.
pub(crate) enum Agent<'a> {
    /// A loop that is a guest, and the model that it talks to.
    Model(Model),
    /// A command outside the sandbox, and what starts it.
    Command(String, &'a dyn Launcher),
    /// Replies that exist already.
    Completions(Completions),
    /// Each task's reference solution.
    Solution,
}

/// What an agent did in one trial.
pub(super) struct Acted {
    pub(super) episode: Episode,
    /// How long it took, in microseconds.
    pub(super) wall_us: u64,
    /// The error of its model's server that ended it, if no retry mends that.
    pub(super) obstacle: Option<Obstacle>,
}

impl From<Episode> for Acted {
    fn from(episode: Episode) -> Self {
        Self { episode, wall_us: 0, obstacle: None }
    }
}

/// Starts an external agent.
pub trait Launcher: Sync {
    /// Serves the session's tools to a new process, and returns once no call is in progress. If the
    /// user interrupts it, that is [`Error::Cancelled`].
    fn launch(&self, brief: &Brief<'_>, session: Arc<Session>) -> Result<Finished>;
}

/// What an external agent is told.
#[non_exhaustive]
pub struct Brief<'a> {
    /// The task's id.
    pub task: &'a str,
    /// The trial's number.
    pub trial: u64,
    /// What it is asked.
    pub instruction: &'a str,
    /// What it may use.
    pub budget: Budget,
}

impl Agent<'_> {
    pub(super) fn system(&self) -> System {
        self.system_with(&[])
    }

    /// What it would be if `plugins` took the place of the built-in ones of their names.
    pub(super) fn system_with(&self, plugins: &[Guest]) -> System {
        match self {
            Self::Model(model @ Model { input, seeded, .. }) => System::Loop {
                guest: model.guest_among(plugins).reference().digest,
                input: input.clone(),
                seeded: *seeded,
            },
            Self::Command(command, _) => System::Command(command.clone()),
            Self::Completions(completions) => completions.system.clone(),
            Self::Solution => System::Solution,
        }
    }

    /// Lets `plugins` take the place of the built-in ones of their names.
    pub(crate) fn use_plugins(&mut self, plugins: &[Guest]) {
        if let Self::Model(model) = self {
            model.guest = model.guest_among(plugins).clone();
        }
    }

    /// How many trials a task gets, unless the user says.
    pub(crate) fn usual_trials(&self) -> u64 {
        if let Self::Completions(completions) = self { completions.most() } else { 1 }
    }

    /// The tasks that cannot have so many, each with how many it can.
    pub(super) fn fewer_trials(&self) -> BTreeMap<String, u64> {
        if let Self::Completions(completions) = self {
            completions.fewer()
        } else {
            BTreeMap::new()
        }
    }

    /// Reasons to doubt the scores that it has had so far.
    pub(crate) fn warnings(&self) -> Vec<String> {
        match self {
            Self::Model(model) => model.warnings(),
            Self::Completions(completions) => completions.warnings.clone(),
            Self::Command(..) | Self::Solution => Vec::new(),
        }
    }

    /// Lets it work on a trial.
    pub(super) fn act(
        &self,
        job: &Job,
        transaction: &Transaction,
        (case, trial_start): (&Case<'_>, &TrialStart),
        grants: &TaskGrants,
    ) -> Result<Acted> {
        let (budget, first) = (case.task.conditions.budget, Arc::clone(&trial_start.first));
        match self {
            Self::Model(model) => {
                let mut call = Call::new(model.guest.clone());
                call.input = case.loop_input(trial_start);
                call.seed = case.agent_seed();
                call.http = vec![model.grant.clone()];
                call.secrets = model.secrets.clone();
                call.budget.fuel = budget.fuel;
                call.budget.timeout_us = budget.time_us;
                call.toolbox = grants.toolbox.clone();
                let (started, times) = Default::default();
                let clock = Arc::new(Stopwatch { caller: Arc::clone(&job.watch), started, times });
                let run = SnapshotWorkspace::new(first).run_agent(
                    transaction,
                    call,
                    grants.fixtures.clone(),
                    Arc::clone(&clock) as _,
                )?;
                let obstacle = match run.record.result.outcome {
                    Outcome::Cancelled => return Err(Error::Cancelled),
                    Outcome::Error => {
                        let message =
                            format!("the agent cannot run: {}", run.error().unwrap_or_default());
                        return Err(refuse(
                            message,
                            "mend the option that it names; `fumehood describe agent` lists its fields",
                        ));
                    }
                    _ => model.review(&run, case.source)?,
                };
                let times_us = clock.times.lock().unwrap_or_else(PoisonError::into_inner).clone();
                let episode = Episode::Loop { run: run.id, times_us };
                Ok(Acted { episode, wall_us: run.receipt.wall_us, obstacle })
            }
            Self::Command(_, launcher) => {
                let setting = TrialSetting {
                    transaction: transaction.clone(),
                    first,
                    fixtures: grants.fixtures.clone(),
                    seed: case.agent_seed(),
                    allowance: Allowance::once(budget.calls, budget.fuel),
                };
                let session =
                    Arc::new(Session::of_trial(grants.toolbox.clone(), setting, &job.watch)?);
                let (task, instruction) = (case.task.id.as_str(), trial_start.prompt.as_str());
                let (brief, started) =
                    (Brief { task, trial: case.trial, instruction, budget }, Instant::now());
                let finished = launcher.launch(&brief, Arc::clone(&session))?;
                let (calls, overrun) = (session.call_log()?, session.overrun());
                let episode = Episode::Command { calls, overrun, finished };
                Ok(Acted { episode, wall_us: started.elapsed().as_micros() as u64, obstacle: None })
            }
            Self::Completions(completions) => {
                Ok(Episode::Reply(completions.reply(&case.task.id, case.trial)?).into())
            }
            Self::Solution => Ok(Episode::Solution.into()),
        }
    }
}

/// Notes when the loop logs each message, which is a line of its stderr.
struct Stopwatch {
    caller: Arc<dyn Watch>,
    started: OnceLock<Instant>,
    times: Mutex<Vec<u64>>,
}

impl Watch for Stopwatch {
    fn cancelled(&self) -> bool {
        self.caller.cancelled()
    }

    fn phase(&self, phase: Phase) {
        if phase == Phase::Running {
            self.started.get_or_init(Instant::now);
        }
    }

    fn output(&self, channel: Channel, bytes: &[u8]) {
        const MOST: usize = 1_000_000;
        let now = self.started.get().map_or(0, |started| started.elapsed().as_micros() as u64);
        let lines = bytes.iter().filter(|byte| channel == Channel::Stderr && **byte == b'\n');
        let mut times = self.times.lock().unwrap_or_else(PoisonError::into_inner);
        let room = MOST - times.len();
        times.extend(lines.map(|_| now).take(room));
    }

    fn used_fuel(&self, fuel: u64) {
        self.caller.used_fuel(fuel);
    }
}
