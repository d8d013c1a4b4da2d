//! The receiver's check: does my verifier, on my inputs, give this submission the verdict that I need?
//!
//! Replay cannot say, since anyone can record an honest run of an easier task. So the receiver takes
//! the submission from the record, and nothing else, and runs its own verifier on it.

mod differences;
mod own_run;
mod submission;

use std::fmt;
use std::sync::Arc;

use fumehood_record::{Decision, Source, json};
use serde::Serialize;

use crate::replay::recorded_guest;
use crate::{Call, Ceiling, Error, Field, Guest, Replay, Replayed, Result, Run, Runtime, Watch};
use own_run::{OwnRun, Verifier};
use submission::Submission;

/// What the receiver of a record expects of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Expectation {
    /// The receiver's copy of the guest. If a verdict is required and this is left out, the run must
    /// be of a built-in plugin.
    pub guest: Option<Guest>,
    /// The tool.
    pub tool: Option<String>,
    /// The receiver's input fields, as a JSON object.
    pub input: Option<String>,
    /// More of the receiver's input fields. A `KEY=@PATH` is a file or a folder of the receiver's.
    pub fields: Vec<Field>,
    /// The input fields that are the sender's to choose, besides the submission.
    pub any: Vec<String>,
    /// The verdict.
    pub verdict: Option<Decision>,
    /// The limits of the replay, and of the receiver's own run.
    pub ceiling: Ceiling,
    grants: Option<Grants>,
}

type Grant = dyn Fn(&mut Call) -> Result<()> + Send + Sync;

#[derive(Clone)]
struct Grants(Arc<Grant>);

impl fmt::Debug for Grants {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Grants")
    }
}

impl Expectation {
    /// Has a function add to the receiver's own call: variables, a seed, origins or a toolbox.
    pub fn grant(&mut self, add: impl Fn(&mut Call) -> Result<()> + Send + Sync + 'static) {
        self.grants = Some(Grants(Arc::new(add)));
    }

    /// Whether it asks only which guest and tool a run is of.
    fn is_of_identity(&self) -> bool {
        self.verdict.is_none() && self.input.is_none() && self.fields.is_empty()
    }
}

/// How a record compares with an expectation.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// Whether it is accepted, which is when it has no problems.
    pub passed: bool,
    /// Each way in which it falls short.
    pub problems: Vec<String>,
    /// The input fields that were taken from the sender.
    pub unstated: Vec<String>,
    /// How the sender's run disagrees with the receiver's own, in its input or in its result.
    pub differences: Vec<String>,
    /// The verdict of the receiver's own run, if there was one.
    pub verdict: Option<Decision>,
    /// The replay of the sender's record. Only the default value has none.
    #[serde(skip)]
    pub replay: Option<Replay>,
}

impl Runtime {
    /// Replays a run, takes its submission, and runs the receiver's own verifier on that. The
    /// receiver's run decides, and is not stored.
    pub fn check(
        &self,
        source: Arc<dyn Source>,
        run: &Run,
        expected: &Expectation,
        watch: Arc<dyn Watch>,
    ) -> Result<Checked> {
        let replay =
            self.replay(Arc::clone(&source), run.id, expected.ceiling, Arc::clone(&watch))?;
        let mut checked = Checked::default();
        let judged = match replay.status {
            Replayed::Identical => {
                self.judge(&*source, &replay.run, expected, &watch, &mut checked)
            }
            Replayed::IdenticalUntilStop => Err(problem("the run was stopped from outside")),
            Replayed::Diverged => Err(problem("the run does not replay")),
        };
        match judged {
            Ok(()) => {}
            Err(Stop::Problem(problem)) => checked.problems.push(problem),
            Err(Stop::Error(error)) => return Err(error),
        }
        checked.passed = checked.problems.is_empty();
        checked.replay = Some(replay);
        Ok(checked)
    }

    fn judge(
        &self,
        source: &dyn Source,
        sent: &Run,
        expected: &Expectation,
        watch: &Arc<dyn Watch>,
        checked: &mut Checked,
    ) -> Result<(), Stop> {
        let request = &sent.record.request;
        let tool_name = request.tool.as_deref();
        if let Some(wanted) = expected.tool.as_deref().filter(|wanted| tool_name != Some(wanted)) {
            let actual = tool_name.unwrap_or("none");
            return Err(problem(format!("the tool is {actual}, not {wanted}")));
        }
        if json::is_too_heavy(sent.input.as_deref().unwrap_or_default()) {
            return Err(problem(format!("its input {}", json::TOO_HEAVY)));
        }
        let is_same_guest = |own: &Guest| own.reference() == request.guest;
        if expected.is_of_identity() && expected.guest.as_ref().is_none_or(is_same_guest) {
            checked.unstated = submission::input_of(sent).into_keys().collect();
            return Ok(());
        }

        let verifier = self.own_verifier(source, sent, expected, watch)?;
        let description = self.describe(&verifier.guest, Arc::clone(watch))?;
        let tool = description.tools.iter().find(|tool| Some(tool.name.as_str()) == tool_name);
        let tool = tool.ok_or_else(|| problem("the run is of no tool that your guest has"))?;
        let submission = Submission::take(source, sent, tool, expected)?;
        checked.unstated = submission.keys().cloned().collect();

        let own_run = OwnRun::new(self, &verifier, &submission, expected, watch)?;
        let own = own_run.of(tool)?.map_err(problem)?;
        checked.verdict = own.run.record.result.verdict;
        differences::report(sent, &own, tool, expected, checked);
        if checked.problems.is_empty() && expected.tool.is_none() {
            own_run.check_rivals(&description, tool, checked.verdict)?;
        }
        Ok(())
    }

    /// The receiver's copy of the guest that the sender ran, which may be of another release.
    fn own_verifier(
        &self,
        source: &dyn Source,
        sent: &Run,
        expected: &Expectation,
        watch: &Arc<dyn Watch>,
    ) -> Result<Verifier, Stop> {
        let theirs = recorded_guest(source, sent)?;
        let digest = theirs.reference().digest;
        // Its name is only the sender's word. That is enough, since its code decides nothing.
        let name = self.describe(&theirs, Arc::clone(watch))?.name.clone();
        let guest = match &expected.guest {
            Some(own) if own.reference() == theirs.reference() => own.clone(),
            Some(own)
                if !name.is_empty() && self.describe(own, Arc::clone(watch))?.name == name =>
            {
                own.clone()
            }
            Some(own) => {
                let (name, own_digest) = (own.name(), own.reference().digest);
                return Err(problem(format!(
                    "the guest is {digest:.12}, not your {name} ({own_digest:.12})"
                )));
            }
            None if Guest::is_built_in(&name) => self.guest(&name)?,
            None if expected.verdict.is_none() => {
                return Ok(Verifier { guest: theirs, is_senders: true });
            }
            None => {
                return Err(problem(format!(
                    "the guest {digest:.12} is not known here, so its verdict shows nothing; name your verifier with --guest"
                )));
            }
        };
        Ok(Verifier { guest, is_senders: false })
    }
}

/// Why a check ends early.
enum Stop {
    /// The record falls short.
    Problem(String),
    /// The check cannot be made.
    Error(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

fn problem(text: impl Into<String>) -> Stop {
    Stop::Problem(text.into())
}
