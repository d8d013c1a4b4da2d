//! A set of trials, and all that was held still while they ran.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Trial;

/// What a report is made from. Whatever is left empty is reported as not stated.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evaluation {
    /// What the user calls it: its name in the store, or its file.
    pub name: String,
    /// The digest of its collection, or of its file.
    pub digest: Option<String>,
    /// One digest of the versions of fumehood and the engine, and of every guest.
    pub environment: Option<String>,
    /// When it was started, in RFC 3339.
    pub started: Option<String>,
    /// When its last run ended, in RFC 3339.
    pub finished: Option<String>,
    /// What it is meant to show.
    pub claim: Option<String>,
    /// What was pinned.
    pub settings: Settings,
    /// Its tasks, by id. A trial's task need not be here.
    pub tasks: BTreeMap<String, Task>,
    /// Tasks that were left out, as by `--limit` or `--task`.
    pub exclusions: Vec<Exclusion>,
    /// How many trials were planned in all. A report warns if it has fewer.
    pub planned: Option<u64>,
    /// How many different systems have been tried on these tasks, this one included.
    pub systems_tried: Option<u64>,
    /// Limitations that the trials do not show, such as an agent outside the sandbox.
    pub limitations: Vec<String>,
    /// Command lines that run, export and replay it.
    pub commands: Vec<String>,
    /// The same for the store or the bundle that it was read from, if it was.
    pub commands_here: Option<Vec<String>>,
    /// How a command that names one of its runs starts, if not with `fumehood` alone.
    pub program: Option<String>,
    /// Its trials, in any order.
    pub trials: Vec<Trial>,
}

/// Pinned settings by layer and name, such as `temperature` under [`Layer::Model`]. Comparisons
/// list every one that differs, so leave out what differs each time, such as dates.
pub type Settings = BTreeMap<Layer, BTreeMap<String, Value>>;

/// A part of the system that a score belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layer {
    /// Provider, id, revision and sampling settings.
    Model,
    /// The agent loop or command, its system prompt and its truncation policy.
    Scaffold,
    /// The toolbox, and its guests' digests.
    Tools,
    /// Versions of fumehood and the engine, fixtures and the seed.
    Environment,
    /// Limits on tokens, calls, turns, fuel, time and money.
    Budget,
    /// The checks, and their verifiers' digests.
    Evaluator,
}

/// What a task says of itself. Its group and family are on each of its trials.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    /// The version that its author gave it.
    pub version: Option<String>,
    /// The digest of its package or row.
    pub digest: Option<String>,
    /// What it tests.
    pub objective: Option<String>,
    /// What it does not test.
    pub not_tested: Option<String>,
    /// When it was written.
    pub date: Option<String>,
    /// Its known overlap with training data.
    pub overlap: Option<String>,
    /// What it pins for itself, such as its toolbox, fixtures, budgets and checks.
    pub settings: Settings,
}

/// Tasks that were not run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exclusion {
    /// Why not.
    pub reason: String,
    /// Their ids.
    pub tasks: Vec<String>,
}

impl Evaluation {
    /// The commands to show to a person.
    pub(crate) fn shown_commands(&self) -> &[String] {
        self.commands_here.as_ref().unwrap_or(&self.commands)
    }

    /// One of its own settings, if that is text.
    pub(crate) fn setting(&self, layer: Layer, name: &str) -> Option<&str> {
        self.settings.get(&layer)?.get(name)?.as_str()
    }

    /// Its model as `PROVIDER/ID`, or as an external agent named it.
    pub(crate) fn model(&self) -> Option<String> {
        let setting = |name| self.setting(Layer::Model, name);
        match setting("provider").zip(setting("id")) {
            Some((provider, id)) => Some(format!("{provider}/{id}")),
            None => setting("revision").map(String::from),
        }
    }

    /// The trials of each task, once they are in order.
    pub(crate) fn by_task(&self) -> impl Iterator<Item = &[Trial]> {
        self.trials.chunk_by(|a, b| a.task_id == b.task_id)
    }
}

impl Task {
    pub(crate) fn has_tools(&self) -> bool {
        self.settings.get(&Layer::Tools).is_some_and(|tools| !tools.is_empty())
    }
}

impl Layer {
    /// Its name in a report.
    pub fn code(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Scaffold => "scaffold",
            Self::Tools => "tools",
            Self::Environment => "environment",
            Self::Budget => "budget",
            Self::Evaluator => "evaluator",
        }
    }
}

/// Each setting, with its layer and name.
pub(crate) fn flat(settings: &Settings) -> impl Iterator<Item = ((Layer, &str), &Value)> {
    settings.iter().flat_map(|(layer, values)| {
        values.iter().map(move |(name, value)| ((*layer, name.as_str()), value))
    })
}
