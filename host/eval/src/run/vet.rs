//! Finding a dataset's faulty rows before any trial, so that none is counted against an agent.
//!
//! Only a verifier knows which expected answers it can use. So each row's checks are tried on a
//! stand-in for the agent's work: a wrong answer gets a verdict, and a faulty row an error.

use std::collections::HashSet;

use fumehood_record::Staging;
use fumehood_record::{BlobId, Outcome};
use fumehood_runtime::{Result, Run};

use super::trial::Attempt;
use super::{Job, cores, in_parallel};
use crate::documents::{Plan, encode};
use crate::journal::Journal;
use crate::package::Loaded;
use crate::refuse;

/// The final message that checks are tried on. It is a number, JSON, and a program in many languages.
const STAND_IN: &str = "0";
/// How many faulty rows are named.
const SHOWN: usize = 10;

/// One check of one row.
struct Probe<'t> {
    task: &'t Loaded,
    check: usize,
}

/// What came of trying it.
enum Tried {
    Verdict,
    /// It ended in a way that says nothing of the row.
    Unknown,
    /// It gave this error, for which the stand-in is not to blame.
    Faulty(String),
    /// It gave this error, which is the row's fault if another row gets a verdict.
    Suspect(String),
}

/// Refuses rows whose faults show in their cells.
pub(super) fn refuse_faulty_cells(tasks: &[Loaded]) -> Result<()> {
    let rows = tasks.iter().filter_map(|task| task.row.as_ref());
    let faults = rows.filter_map(|row| Some(format!("{}: {}", row.place, row.fault.as_ref()?)));
    let hint = "correct or remove each such row; if a value is meant, list it in [dataset], as in \
                allow = [\"#N/A\", \"\"]";
    refuse_rows(&faults.collect::<Vec<_>>(), hint)
}

fn refuse_rows(faults: &[String], hint: &str) -> Result<()> {
    if faults.is_empty() {
        return Ok(());
    }
    let mut message = faults[..faults.len().min(SHOWN)].join("; ");
    if faults.len() > SHOWN {
        message += &format!("; and {} more", faults.len() - SHOWN);
    }
    Err(refuse(message, hint))
}

impl Job {
    /// Adds tasks to an evaluation, unless their checks show one of their rows to be faulty.
    pub(super) fn add_tasks(
        &self,
        journal: &Journal,
        plan: &Plan,
        tasks: &[Loaded],
        staging: Staging,
    ) -> Result<()> {
        let documents = Vec::from_iter(tasks.iter().map(|one| &one.task));
        journal.add_tasks(plan, &documents, staging, || self.try_checks(journal, plan, tasks))
    }

    /// Refuses rows that one of their checks cannot use. Their files must be in the store. None of
    /// the runs is kept, and a check that has the network is not tried, since that may cost money.
    fn try_checks(&self, journal: &Journal, plan: &Plan, tasks: &[Loaded]) -> Result<()> {
        let (mut probes, mut seen) = (Vec::new(), HashSet::new());
        for task in tasks {
            let generated = task.key.generator.as_ref().map(|_| &task.task.id);
            for &check in &task.grants.checks_of_rows {
                let pinned = &task.key.checks[check];
                let given = (pinned, task.key.hidden, task.task.inputs, generated);
                if pinned.http.is_empty() && seen.insert(BlobId::of(&encode(&given))) {
                    probes.push(Probe { task, check });
                }
            }
        }
        let results = in_parallel(&probes, self.jobs.min(cores()), |probe| {
            probe.run(&Attempt::new(self, journal, plan, (probe.task, 1))?)
        })?;
        let results = || probes.iter().zip(&results);
        let decided = results().filter(|(_, tried)| matches!(tried, Tried::Verdict));
        let decided: HashSet<_> = decided.map(|(probe, _)| probe.identity()).collect();
        let faults = results().filter_map(|(probe, tried)| match tried {
            Tried::Faulty(why) => probe.describe(why),
            Tried::Suspect(why) if decided.contains(&probe.identity()) => probe.describe(why),
            _ => None,
        });
        let hint =
            "correct or remove each such row, or the check's `input` if every row has the fault";
        refuse_rows(&faults.collect::<Vec<_>>(), hint)
    }
}

impl Probe<'_> {
    /// What is the same for one check on all the rows of its task file.
    fn identity(&self) -> *const crate::package::Grants {
        &self.task.grants.checks[self.check]
    }

    fn run(&self, attempt: &Attempt<'_>) -> Result<Tried> {
        let tried = self.judge(attempt.try_check(self.check, STAND_IN)?);
        // A verifier that takes only some messages is tried on one that it should take.
        let solution = self.task.row.as_ref().and_then(|row| row.solution.as_ref());
        match (&tried, solution) {
            (Tried::Faulty(_) | Tried::Suspect(_), Some(message)) => {
                Ok(self.judge(attempt.try_check(self.check, message)?))
            }
            _ => Ok(tried),
        }
    }

    fn judge(&self, run: Option<Run>) -> Tried {
        let Some(run) = run else { return Tried::Unknown };
        let (observed, outcome) = (&run.record.observed, run.record.result.outcome);
        let paths = || observed.lookups.keys().chain(observed.files.keys());
        let saw_workspace = paths().any(|path| path.starts_with("/workspace/"))
            || observed.listings.contains_key("/workspace");
        let saw_message = self.task.key.checks[self.check].input.len() > 1
            || paths().any(|path| path == "/message");
        // One that marks its submission keeps errors for faults in the rest of its input.
        let is_trusted = self.task.grants.checks[self.check].marks_submission;
        let why = run.error().unwrap_or_default();
        match outcome {
            Outcome::Ok => Tried::Verdict,
            Outcome::Timeout => Tried::Unknown,
            _ if saw_workspace => Tried::Unknown,
            Outcome::Error if is_trusted || !saw_message => Tried::Faulty(why),
            _ => Tried::Suspect(why),
        }
    }

    fn describe(&self, why: &str) -> Option<String> {
        let (place, name) =
            (&self.task.row.as_ref()?.place, &self.task.task.checks[self.check].name);
        Some(format!("{place}: the check {name:.60} cannot use this row: {why:.300}"))
    }
}
