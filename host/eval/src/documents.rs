//! What an evaluation stores besides its runs. Each document is JSON, and names others by digest.
//!
//! Documents are only ever added. The last plan is in force, and a trial counts if that plan lists
//! its task and no later trial has its task and number.

use std::collections::BTreeMap;

use fumehood_providers::Finish;
use fumehood_record::{BlobId, BlobRef, RunId, Source};
use fumehood_record::{Callee, Document};
use fumehood_report::{Exclusion, Failure, Role, Verdict};
use fumehood_runtime::{Error, Result};
use fumehood_workspace::CallLogEntry;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The kind of collection, and the label that names one on its runs' receipts.
pub(crate) const EVALUATION: &str = "evaluation";
pub(crate) const PLAN: &str = "plan";
pub(crate) const TRIAL: &str = "trial";
/// Whatever the plan and the trials name, and an agent may see.
pub(crate) const OPEN: &str = "open";
/// Whatever else they name.
pub(crate) const HIDDEN: &str = fumehood_record::ExportPlan::HIDDEN;

const MAX_DOCUMENT: u64 = 256 << 20;

/// What is run, and on what.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Plan {
    pub(crate) system: System,
    pub(crate) seed: u64,
    /// Of each task.
    pub(crate) trials: u64,
    /// The tasks that have fewer, for want of replies in a file, each with its count.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) fewer: BTreeMap<String, u64>,
    pub(crate) tasks: Vec<BlobRef>,
    pub(crate) exclusions: Vec<Exclusion>,
    pub(crate) claim: Option<String>,
    /// The command that runs it again.
    pub(crate) command: String,
    pub(crate) started: String,
    pub(crate) fumehood: String,
    pub(crate) engine: String,
    /// How many systems had been tried on its tasks when it started.
    pub(crate) systems_tried: u64,
    /// How often its checks have been changed since.
    pub(crate) rescored: u64,
}

impl Plan {
    /// How many trials a task is to have.
    pub(crate) fn trials_of(&self, task: &Task) -> u64 {
        self.fewer.get(&task.id).map_or(self.trials, |count| self.trials.min(*count))
    }
}

/// The agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum System {
    Loop {
        guest: BlobId,
        /// Its input, less the prompt and the budget.
        input: Map<String, Value>,
        /// Whether the model is given a seed.
        seeded: bool,
    },
    Command(String),
    Completions {
        /// The name of the file of replies, without its folder.
        file: String,
        digest: BlobId,
        /// The field that the user said has them.
        field: Option<String>,
    },
    Solution,
}

/// All of a task that may be shown to anyone. Its digest is the task's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Task {
    pub(crate) id: String,
    pub(crate) about: About,
    pub(crate) group: Option<String>,
    pub(crate) family: Option<String>,
    pub(crate) instruction: String,
    /// A tree.
    pub(crate) inputs: BlobRef,
    pub(crate) conditions: Conditions,
    pub(crate) canaries: Vec<String>,
    pub(crate) forbidden: Forbidden,
    pub(crate) checks: Vec<Check>,
    /// Each name, and the index of its check.
    pub(crate) milestones: Vec<(String, usize)>,
    /// Its [`Key`].
    pub(crate) key: BlobRef,
    /// Whether that and the runs of its checks would give something away.
    pub(crate) secret: bool,
}

/// What the agent works under, which rescoring leaves as it was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Conditions {
    /// What follows the instruction: the schemas of the outputs.
    pub(crate) formats: String,
    /// Each table of its toolbox, with its guest's digest.
    pub(crate) tools: BTreeMap<String, Value>,
    pub(crate) callees: BTreeMap<String, Callee>,
    /// The digest of each of the tools' mounts, by its path in the package.
    pub(crate) mounts: BTreeMap<String, BlobId>,
    /// The bundle's digest, and when its newest run started.
    pub(crate) fixtures: Option<(BlobId, String)>,
    pub(crate) budget: Budget,
    /// Its [`Solution`], which is stored only if that is the agent.
    pub(crate) solution: BlobRef,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct About {
    pub(crate) version: Option<String>,
    pub(crate) objective: Option<String>,
    pub(crate) not_tested: Option<String>,
    pub(crate) date: Option<String>,
    pub(crate) overlap: Option<String>,
}

/// What one trial may use.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    /// Input and output tokens.
    pub tokens: Option<u64>,
    /// Replies of the model.
    pub turns: u64,
    /// Tool calls, valid or not.
    pub calls: u64,
    /// Fuel.
    pub fuel: u64,
    /// Wall time, in microseconds.
    pub time_us: u64,
    /// Money.
    pub cost: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Forbidden {
    pub(crate) read: Vec<String>,
    pub(crate) write: Vec<String>,
    pub(crate) tools: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Check {
    pub(crate) name: String,
    pub(crate) role: Role,
    /// `GUEST TOOL@DIGEST`.
    pub(crate) verifier: String,
    /// Whether it checks an output's schema.
    pub(crate) output: bool,
}

/// The rest of a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Key {
    /// A tree.
    pub(crate) hidden: BlobRef,
    /// In the order of the task's.
    pub(crate) checks: Vec<Pinned>,
    pub(crate) generator: Option<Pinned>,
    pub(crate) row: Option<BlobId>,
}

/// A call that is fixed but for the trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pinned {
    pub(crate) guest: BlobId,
    pub(crate) tool: String,
    /// Its JSON text, in pieces between which the final message goes.
    pub(crate) input: Vec<String>,
    pub(crate) callees: BTreeMap<String, Callee>,
    pub(crate) http: Vec<String>,
    pub(crate) fuel: u64,
    pub(crate) memory: u64,
    pub(crate) timeout_us: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Solution {
    /// A tree.
    pub(crate) files: BlobRef,
    pub(crate) message: String,
}

/// What is stored of a trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Evidence {
    pub(crate) task: BlobId,
    pub(crate) trial: u64,
    /// How many infrastructure failures it took the place of.
    pub(crate) retried: u64,
    pub(crate) generated: Option<Generated>,
    pub(crate) episode: Episode,
    /// How long the agent took, in microseconds.
    pub(crate) wall_us: u64,
    /// One for each of the task's, unless the episode broke down.
    pub(crate) checks: Vec<Judged>,
    /// What the runs are claimed to show.
    pub(crate) passed: bool,
    pub(crate) failure: Option<Failure>,
}

/// What a generator gave the agent, so that its own run can be withheld.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Generated {
    /// None if it is withheld.
    pub(crate) run: Option<RunId>,
    /// The whole of the first workspace, as a tree.
    pub(crate) inputs: BlobRef,
    pub(crate) instruction: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum Episode {
    Loop {
        run: RunId,
        /// When each message came, in microseconds from the start.
        times_us: Vec<u64>,
    },
    Command {
        calls: Vec<CallLogEntry>,
        /// How many more were tried once the budget was used up.
        overrun: u64,
        finished: Finished,
    },
    Reply(Reply),
    Solution,
    /// The generator failed.
    Unstarted,
}

/// A reply that was read from a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reply {
    /// Its text, without its reasoning.
    pub(crate) text: String,
    pub(crate) finish: Finish,
    /// The file's own word for that, or its error, unless it is complete.
    pub(crate) reason: Option<String>,
}

/// What came of an external agent's process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Finished {
    /// Its final message.
    pub message: String,
    /// How it ended.
    pub ending: Ending,
    /// What it reported.
    pub usage: Usage,
    /// Anything else that its trial's notes should say.
    pub note: Option<String>,
}

/// How an external agent's process ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// With status 0.
    Done,
    /// It was stopped, for this reason.
    OverBudget(String),
    /// It failed, in this way.
    Failed(String),
}

/// What an external agent says that it used. What it leaves out is unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Usage {
    /// Tokens sent to its model.
    pub input_tokens: Option<u64>,
    /// Tokens that its model produced.
    pub output_tokens: Option<u64>,
    /// Replies of its model.
    pub turns: Option<u64>,
    /// Money.
    pub cost: Option<f64>,
    /// Corrections by a person, besides the approvals that fumehood asked for.
    pub human_interventions: Option<u64>,
    /// Its model, and that model's revision.
    pub model: Option<String>,
}

/// A check of one trial.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Judged {
    /// None if the final message does not fit the verifier's schema, or if it is withheld.
    pub(crate) run: Option<RunId>,
    /// Its runs on earlier states of the workspace.
    pub(crate) earlier: Vec<RunId>,
    pub(crate) claim: Claim,
}

/// What a check's runs show, which stands in for them only if they are withheld.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Claim {
    pub(crate) verdict: Verdict,
    pub(crate) score: Option<f64>,
    /// Whether it is undecided for want of a run, or of an answer from the network.
    pub(crate) broken: bool,
    /// Whether it is undecided because the verifier itself failed. Early documents never say so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) errored: bool,
    /// For a milestone or an output, the step after which it first passed.
    pub(crate) reached: Option<usize>,
}

impl Evidence {
    /// The runs that the agent made.
    pub(crate) fn agent_runs(&self) -> Vec<RunId> {
        match &self.episode {
            Episode::Loop { run, .. } => vec![*run],
            Episode::Command { calls, .. } => calls.iter().filter_map(CallLogEntry::run).collect(),
            Episode::Reply(_) | Episode::Solution | Episode::Unstarted => Vec::new(),
        }
    }

    /// All of its runs.
    pub(crate) fn runs(&self) -> Vec<RunId> {
        let checks = self.checks.iter().flat_map(|check| check.earlier.iter().chain(&check.run));
        let generator = self.generated.iter().filter_map(|generated| generated.run);
        generator.chain(self.agent_runs()).chain(checks.copied()).collect()
    }
}

pub(crate) fn encode(document: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(document).expect("a document is plain data")
}

pub(crate) fn read<T: DeserializeOwned>(source: &dyn Source, document: BlobRef) -> Result<T> {
    let bad = |why: &dyn std::fmt::Display| {
        forged(format!("document {:.12} is malformed: {why:.300}", document.digest))
    };
    if document.size > MAX_DOCUMENT {
        return Err(bad(&"it is larger than 256MiB"));
    }
    serde_json::from_slice(&source.blob(document)?.to_vec()?).map_err(|why| bad(&why.to_string()))
}

pub(crate) fn document(kind: &str, content: BlobRef) -> Document {
    Document { content, kind: kind.to_owned() }
}

/// An error for documents that their runs, or each other, contradict.
pub(crate) fn forged(why: impl Into<String>) -> Error {
    Error::Record(fumehood_record::Error::BadBundle(why.into()))
}

/// A seed that JSON and every model's server take whole.
pub(crate) fn seed_of(seed: u64, task: &str, trial: u64) -> u64 {
    let material = [&seed.to_le_bytes()[..], &trial.to_le_bytes(), task.as_bytes()].concat();
    u64::from_le_bytes(blake3::derive_key("fumehood 1 trial seed", &material).as_chunks().0[0])
        >> 11
}
