//! All that a user can say of an evaluation, whether by flags or from Python.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use fumehood_providers::Protocol;
use fumehood_record::units::{Size, Time};
use fumehood_runtime::Result;
use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value};

use crate::refuse;

const JOBS: usize = 4;
const MAX_JOBS: usize = 256;
/// With more trials at once, a pool of instances could run out.
const POOLED: usize = 24;

/// What to evaluate, on what, and how. Each field is the flag of `fumehood eval` that has its name.
///
/// Exactly one of `model`, `agent_command`, `completions` and `solution` names the agent. In JSON a
/// size is bytes or text such as `"50KB"`, a time is seconds or text such as `"5m"`, and a shard is `"2/4"`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// A task's folder, a folder of tasks, or a task file.
    pub tasks: PathBuf,
    /// The model to evaluate in the built-in loop, as `PROVIDER/ID`.
    pub model: Option<String>,
    /// The shell command to evaluate, which needs a [`Launcher`](crate::Launcher).
    pub agent_command: Option<String>,
    /// A file of replies that exist already.
    pub completions: Option<PathBuf>,
    /// The field of that file that holds each reply, where that is not plain.
    pub reply_field: Option<String>,
    /// Whether to evaluate each task's reference solution.
    pub solution: bool,

    /// The evaluation's name. Without one it is named after its tasks and its agent.
    pub name: Option<String>,
    /// How many trials each task gets: by default one, or one for each of its `completions`.
    pub trials: Option<u64>,
    /// How many trials run at once.
    pub jobs: Option<usize>,
    /// Ids, folders or globs that choose some of the tasks.
    pub task: Vec<String>,
    /// How many of the first tasks to keep.
    pub limit: Option<usize>,
    /// The part of the trials to run.
    #[serde(deserialize_with = "parsed")]
    pub shard: Option<Shard>,
    /// What the trials' seeds derive from.
    pub seed: u64,
    /// Limits for every task's budget, as numbers or as text such as `20k`.
    pub budget: BTreeMap<String, Value>,
    /// What it is meant to show, for its report.
    pub claim: Option<String>,
    /// Whether to run only the trials that the evaluation lacks.
    pub resume: bool,
    /// Whether to resume, and also run its infrastructure failures again.
    pub retry_infrastructure: bool,

    /// Where the model's API is.
    pub base_url: Option<String>,
    /// Which API that is.
    pub protocol: Option<Protocol>,
    /// The variable that holds the model's key.
    pub api_key_env: Option<String>,
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// The share of probability that tokens are drawn from.
    pub top_p: Option<f64>,
    /// The most tokens in one reply.
    pub max_tokens: Option<u64>,
    /// Whether the server gets a seed for each trial.
    pub send_seed: bool,
    /// More members for each request.
    pub extra: Map<String, Value>,
    /// The system prompt.
    pub system: Option<String>,
    /// A file that holds it.
    pub system_file: Option<PathBuf>,
    /// What a million tokens cost: of input, of output, and perhaps of cache reads and cache writes.
    pub prices: Vec<f64>,
    /// The size past which a tool's result loses its middle.
    #[serde(deserialize_with = "parsed")]
    pub max_result: Option<Size>,
    /// What to do when the context is full: `elide` or `stop`.
    pub overflow: Option<String>,
    /// How often a request is sent again.
    pub retries: Option<u32>,
    /// The first wait before that.
    #[serde(deserialize_with = "parsed")]
    pub backoff: Option<Time>,
    /// How long one request may take.
    #[serde(deserialize_with = "parsed")]
    pub stall: Option<Time>,
    /// Whether to go on although trial after trial meets the same error.
    pub keep_going: bool,
    /// A guest to take the place of the built-in loop.
    pub agent: Option<PathBuf>,
}

/// One part of an evaluation's trials.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Which part, counted from 1.
    pub(crate) number: u64,
    /// How many parts there are.
    pub(crate) count: u64,
}

impl Options {
    /// Whether so many trials at once suit a runtime that is `long_lived`.
    pub fn fits_a_pool(jobs: usize) -> bool {
        jobs <= POOLED
    }

    /// How many trials run at once.
    pub fn jobs(&self) -> usize {
        self.jobs.unwrap_or(JOBS)
    }

    /// Refuses options that contradict each other, or that would do nothing.
    pub(crate) fn check(&self) -> Result<()> {
        let agents = [
            self.model.is_some(),
            self.agent_command.is_some(),
            self.completions.is_some(),
            self.solution,
        ];
        if agents.into_iter().filter(|given| *given).count() != 1 {
            let hint = "give one of --model, --agent-command, --completions and --solution";
            return Err(refuse("an evaluation has exactly one agent", hint));
        }
        if self.agent_command.as_ref().is_some_and(|command| command.trim().is_empty()) {
            let hint = "for an agent that does nothing, give `true`";
            return Err(refuse("the agent's command is empty", hint));
        }
        if let Some(flag) = self.first_for_a_model().filter(|_| self.model.is_none()) {
            return Err(refuse(
                format!("{flag} is only for a model"),
                "leave it out, or give --model",
            ));
        }
        let amounts = self.prices.iter().chain(&self.temperature).chain(&self.top_p);
        let rules = [
            (
                self.reply_field.is_none() || self.completions.is_some(),
                "--reply-field needs --completions",
            ),
            ((1..=MAX_JOBS).contains(&self.jobs()), "--jobs is from 1 to 256"),
            (self.trials != Some(0), "--trials is at least 1"),
            (self.limit != Some(0), "--limit is at least 1"),
            (
                self.system.is_none() || self.system_file.is_none(),
                "--system and --system-file are both given",
            ),
            (
                amounts.into_iter().all(|amount| amount.is_finite() && *amount >= 0.0),
                "--temperature, --top-p and --prices take numbers that are not negative",
            ),
        ];
        match rules.into_iter().find(|(kept, _)| !kept) {
            Some((_, rule)) => Err(refuse(rule, "`fumehood eval --help` describes each option")),
            None => Ok(()),
        }
    }

    /// The first option given that means nothing without a model.
    fn first_for_a_model(&self) -> Option<&'static str> {
        let all = [
            ("--base-url", self.base_url.is_some()),
            ("--protocol", self.protocol.is_some()),
            ("--api-key-env", self.api_key_env.is_some()),
            ("--temperature", self.temperature.is_some()),
            ("--top-p", self.top_p.is_some()),
            ("--max-tokens", self.max_tokens.is_some()),
            ("--send-seed", self.send_seed),
            ("--extra", !self.extra.is_empty()),
            ("--system", self.system.is_some()),
            ("--system-file", self.system_file.is_some()),
            ("--prices", !self.prices.is_empty()),
            ("--max-result", self.max_result.is_some()),
            ("--overflow", self.overflow.is_some()),
            ("--retries", self.retries.is_some()),
            ("--backoff", self.backoff.is_some()),
            ("--stall", self.stall.is_some()),
            ("--keep-going", self.keep_going),
            ("--agent", self.agent.is_some()),
        ];
        all.into_iter().find(|(_, given)| *given).map(|(flag, _)| flag)
    }
}

impl Shard {
    pub(crate) const WHOLE: Self = Self { number: 1, count: 1 };
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (number, count) = text.split_once('/')?;
            Some(Self { number: number.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = read().filter(|shard| (1..=shard.count).contains(&shard.number));
        shard.ok_or("expected I/N with I from 1 to N, such as 2/4")
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

/// A string's own text, or any other value's JSON.
pub(crate) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Reads a number or a string as the command line would read it.
fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    let value = Option::<Value>::deserialize(deserializer)?;
    value.map(|value| as_text(&value).parse().map_err(de::Error::custom)).transpose()
}
