//! The three kinds of agent, and how each makes an episode.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use fumehood_record::internal::HttpAnswer;
use fumehood_record::{Outcome, Record};
use fumehood_runtime::internal::{Desk, Sitting};
use fumehood_runtime::{Call, Channel, Error, Guest, HttpGrant, Phase, Result, Secret, Watch};
use serde_json::{Map, Value};
use url::Url;

use super::Job;
use crate::documents::{Budget, Episode, Finished, System};
use crate::package::Kit;
use crate::score::{Case, Stage};
use crate::{key_variable, refuse};

/// What is evaluated.
#[expect(clippy::large_enum_variant, reason = "there is one for an evaluation")]
pub enum Agent<'a> {
    /// A loop that is a guest, and the model that it talks to.
    Model(Model),
    /// A command outside the sandbox, and what starts it.
    Command(String, &'a dyn Launcher),
    /// Each task's reference solution.
    Solution,
}

/// An agent loop and its way to a model.
pub struct Model {
    guest: Guest,
    input: Map<String, Value>,
    seeded: bool,
    grant: HttpGrant,
    secret: Option<Secret>,
    /// The variable that holds the key, or that would.
    variable: String,
}

/// Starts an external agent.
pub trait Launcher: Sync {
    /// Serves the sitting's tools to a new process, and returns once no call is in progress. If the
    /// user interrupts it, that is [`Error::Cancelled`].
    fn launch(&self, brief: &Brief<'_>, sitting: Arc<Sitting>) -> Result<Finished>;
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

impl Model {
    /// `input` is the loop's, less the prompt and the budget. `seeded` also sends the model a seed.
    /// `key` names the variable that holds the API key, by default `PROVIDER_API_KEY` if that is set,
    /// and `retry` is an HTTP grant's words for retries.
    pub fn new(
        guest: Guest,
        input: Map<String, Value>,
        seeded: bool,
        key: Option<&str>,
        retry: &str,
    ) -> Result<Self> {
        let text = |name: &str| input.get(name).and_then(Value::as_str);
        let model = text("model").unwrap_or_default();
        let Some((provider, _)) =
            model.split_once('/').filter(|(a, b)| !a.is_empty() && !b.is_empty())
        else {
            let hint =
                "write openai/ID or anthropic/ID; any other provider is spoken to as OpenAI is";
            return Err(refuse(format!("the model {model:?} is not PROVIDER/ID"), hint));
        };
        let (address, hosted) = match (text("base_url"), provider) {
            (Some(url), _) => (url, false),
            (None, "openai") => ("https://api.openai.com", true),
            (None, "anthropic") => ("https://api.anthropic.com", true),
            _ => {
                let hint = "give --base-url, such as http://127.0.0.1:8080/v1";
                return Err(refuse(format!("the address of {provider} is not known"), hint));
            }
        };
        // The URL is stored, so a key may not be in it, and no message repeats it.
        let plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && (url.username(), url.password(), url.query()) == ("", None, None)
        };
        let origin = Url::parse(address).ok().filter(plain).ok_or_else(|| {
            let hint = "write it as http://127.0.0.1:8080/v1, and give a key by --api-key-env";
            refuse("the base URL is not an http or https URL without a user or a query", hint)
        })?;
        let origin = origin.origin().ascii_serialization();
        let usual = key_variable(provider);
        let is_set = |name: &str| std::env::var(name).is_ok_and(|value| !value.trim().is_empty());
        let variable = key.or(Some(usual.as_str()).filter(|usual| hosted || is_set(usual)));
        if let Some(variable) = variable.filter(|variable| !is_set(variable)) {
            // A key that was pasted in place of its variable's name is not repeated.
            let variable =
                if key.is_some() { "the variable that --api-key-env names" } else { variable };
            let hint = "export the API key in it, or give --base-url for a server that needs none";
            return Err(refuse(format!("{variable} is not set"), hint));
        }
        let header = if provider == "anthropic" { "x-api-key:" } else { "Authorization: Bearer" };
        let secret =
            variable.map(|name| Secret::from_env(&format!("{origin} {header} {{{name}}}")));
        let grant =
            format!("POST {retry} {} {origin}", if hosted { "" } else { "private" }).parse()?;
        let variable = variable.unwrap_or(&usual).to_owned();
        Ok(Self { guest, input, seeded, grant, secret: secret.transpose()?, variable })
    }

    /// Stops the evaluation if an episode ended for want of a good key, as every other would. With a
    /// key, a 403 may be about the one request.
    fn check_key(&self, episode: &Record) -> Result<()> {
        let last = episode.observed.exchanges.last().map(|exchange| &exchange.answer);
        let Some(HttpAnswer::Response(response)) = last else { return Ok(()) };
        let (status, variable) = (response.status, &self.variable);
        let why = match (status, &self.secret) {
            (401, Some(_)) => format!("it refuses the key in {variable}"),
            (401 | 403, None) => format!("it wants a key, and {variable} is not set"),
            _ => return Ok(()),
        };
        let hint = format!(
            "export the API key in {variable}, or name another variable with --api-key-env; \
             then repeat this with --resume"
        );
        Err(refuse(format!("the model's server answered {status}: {why}"), hint))
    }
}

impl Agent<'_> {
    pub(super) fn system(&self) -> System {
        match self {
            Self::Model(Model { guest, input, seeded, .. }) => System::Loop {
                guest: guest.reference().digest,
                input: input.clone(),
                seeded: *seeded,
            },
            Self::Command(command, _) => System::Command(command.clone()),
            Self::Solution => System::Solution,
        }
    }

    /// Lets it work on a trial, and says how many microseconds that took.
    pub(super) fn act(
        &self,
        job: &Job,
        desk: &Desk,
        (case, stage): (&Case<'_>, &Stage),
        kit: &Kit,
    ) -> Result<(Episode, u64)> {
        let (budget, first) = (case.task.conditions.budget, Arc::clone(&stage.first));
        match self {
            Self::Model(model) => {
                let mut call = Call::new(model.guest.clone());
                (call.input, call.seed) = (case.loop_input(stage), case.agent_seed());
                (call.http, call.secrets) =
                    (vec![model.grant.clone()], Vec::from_iter(model.secret.clone()));
                (call.budget.fuel, call.budget.timeout_us) = (budget.fuel, budget.time_us);
                call.toolbox = kit.toolbox.clone();
                let (started, times) = Default::default();
                let clock = Arc::new(Stopwatch { caller: Arc::clone(&job.watch), started, times });
                let run =
                    desk.run_agent(call, first, kit.fixtures.clone(), Arc::clone(&clock) as _)?;
                match run.record.result.outcome {
                    Outcome::Cancelled => return Err(Error::Cancelled),
                    Outcome::Error => {
                        let message =
                            format!("the agent cannot start: {}", run.error().unwrap_or_default());
                        return Err(refuse(
                            message,
                            "mend the option that it names; see docs/agent.md",
                        ));
                    }
                    _ => model.check_key(&run.record)?,
                }
                let times_us = clock.times.lock().unwrap_or_else(PoisonError::into_inner).clone();
                Ok((Episode::Loop { run: run.id, times_us }, run.receipt.wall_us))
            }
            Self::Command(_, launcher) => {
                let tools = (kit.toolbox.clone(), kit.fixtures.clone());
                let (seed, most) = (case.agent_seed(), (budget.calls, budget.fuel));
                let sitting =
                    Arc::new(Sitting::new(desk.clone(), tools, first, seed, most, &job.watch)?);
                let (task, instruction) = (case.task.id.as_str(), stage.prompt.as_str());
                let (brief, started) =
                    (Brief { task, trial: case.trial, instruction, budget }, Instant::now());
                let finished = launcher.launch(&brief, Arc::clone(&sitting))?;
                let (calls, overrun) = (sitting.calls()?, sitting.overrun());
                Ok((
                    Episode::Command { calls, overrun, finished },
                    started.elapsed().as_micros() as u64,
                ))
            }
            Self::Solution => Ok((Episode::Solution, 0)),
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
