//! Builds a trial from named values, whichever kind of file they came from.

use std::collections::HashSet;

use fumehood_table::Numbers;
use serde::de::DeserializeOwned;

use super::Fault;
use super::numbers::{amount, count};
use super::room::Room;
use crate::figures::checks::MOST_JUDGES;
use crate::measures::COUNTERS;
use crate::render::sheet::{DERIVED, unguarded};
use crate::{Check, Failure, Role, Trial, Verdict};

pub(super) const REQUIRED: &str = "each trial needs a task_id and a verifier_passed";

/// Where a value goes.
#[derive(Clone)]
pub(super) enum Field {
    TaskId,
    Passed,
    Failure,
    Text(fn(&mut Trial) -> &mut Option<String>),
    Count(fn(&mut Trial) -> &mut Option<u64>),
    Amount(fn(&mut Trial) -> &mut Option<f64>),
    Checks,
    Milestones,
    Trace,
    /// A column of one check's verdicts.
    Check(Role, String),
    /// A column that a report wrote, and that is computed again.
    Derived,
}

/// A name without its case, spaces and punctuation: `Task ID` and `taskId` are `task_id`.
pub(super) fn folded(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Field {
    /// The field of a name, and what two names for one field have in common.
    pub(super) fn named(name: &str) -> Option<(Self, String)> {
        if let Some((role, check)) = name.split_once(':') {
            let role = match folded(role).as_str() {
                "check" | "reward" => Some(Role::Reward),
                "validation" => Some(Role::Validation),
                "audit" => Some(Role::Audit),
                _ => None,
            };
            if let (Some(role), check) = (role, check.trim()) {
                return Some((Self::Check(role, check.into()), format!("{role:?}:{check}")));
            }
        }
        let key = folded(name);
        let mut derived = DERIVED.iter().copied().chain(COUNTERS.iter().map(|counter| counter.key));
        let field = match key.as_str() {
            "taskid" => Self::TaskId,
            "verifierpassed" => Self::Passed,
            "failure" => Self::Failure,
            "group" => Self::Text(|t| &mut t.group),
            "family" => Self::Text(|t| &mut t.family),
            "notes" => Self::Text(|t| &mut t.notes),
            "run" => Self::Text(|t| &mut t.run),
            "firstworkspace" => Self::Text(|t| &mut t.first_workspace),
            "lastworkspace" => Self::Text(|t| &mut t.last_workspace),
            "trial" => Self::Count(|t| &mut t.trial),
            "seed" => Self::Count(|t| &mut t.seed),
            "milestonestotal" => Self::Count(|t| &mut t.milestones_total),
            "milestonespassed" => Self::Count(|t| &mut t.milestones_passed),
            "inputtokens" => Self::Count(|t| &mut t.input_tokens),
            "outputtokens" => Self::Count(|t| &mut t.output_tokens),
            "calls" => Self::Count(|t| &mut t.calls),
            "turns" => Self::Count(|t| &mut t.turns),
            "fuel" => Self::Count(|t| &mut t.fuel),
            "humaninterventions" => Self::Count(|t| &mut t.human_interventions),
            "cost" => Self::Amount(|t| &mut t.cost),
            "wallclockhours" => Self::Amount(|t| &mut t.wall_clock_hours),
            "checks" => Self::Checks,
            "milestones" => Self::Milestones,
            "trace" => Self::Trace,
            _ if derived.any(|name| folded(name) == key) => Self::Derived,
            _ => return None,
        };
        Some((field, key))
    }
}

/// A trial that is being read.
#[derive(Default)]
pub(super) struct Draft {
    trial: Trial,
    passed: Option<bool>,
}

impl Draft {
    /// Takes the text of a table's cell, which may have a guard against formulas.
    pub(super) fn set_cell(
        &mut self,
        (name, field): (&str, &Field),
        cell: &str,
        numbers: Numbers,
        room: &mut Room,
    ) -> Result<(), Fault> {
        self.set((name, field), &unguarded(cell), numbers, room)
    }

    pub(super) fn set(
        &mut self,
        (name, field): (&str, &Field),
        value: &str,
        numbers: Numbers,
        room: &mut Room,
    ) -> Result<(), Fault> {
        let (trial, value) = (&mut self.trial, value.trim());
        match field {
            Field::Check(_, name) if !value.is_empty() => room.take_check(name)?,
            Field::Checks | Field::Milestones | Field::Trace => room.take_json(value)?,
            _ => {}
        }
        let wrong = |Fault { cause, hint, .. }| {
            let shown: String = value.chars().take(60).collect();
            Fault::new(format!("{name:.60} is {shown:?}, which {cause}"), hint)
        };
        match field {
            _ if value.is_empty() => {}
            Field::TaskId => trial.task_id = value.into(),
            Field::Text(place) => *place(trial) = Some(value.into()),
            _ if is_unknown(value) => {}
            Field::Passed => self.passed = Some(truth(value).map_err(wrong)?),
            Field::Failure => trial.failure = Some(failure(value).map_err(wrong)?),
            Field::Count(place) => *place(trial) = Some(count(value, numbers).map_err(wrong)?),
            Field::Amount(place) => *place(trial) = Some(amount(value, numbers).map_err(wrong)?),
            Field::Checks => trial.checks.extend(nested::<Vec<Check>>(name, value)?),
            Field::Milestones => trial.milestones = nested(name, value)?,
            Field::Trace => trial.trace = nested(name, value)?,
            Field::Check(role, name) => {
                let verdict = match value.eq_ignore_ascii_case("undecided") {
                    true => Verdict::Undecided,
                    false if truth(value).map_err(wrong)? => Verdict::Pass,
                    false => Verdict::Fail,
                };
                trial.checks.push(Check {
                    name: name.clone(),
                    role: *role,
                    verdict,
                    ..Check::default()
                });
            }
            Field::Derived => {}
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Trial, Fault> {
        let Self { mut trial, passed } = self;
        if trial.task_id.is_empty() {
            return Err(Fault::new("task_id is missing", REQUIRED));
        }
        trial.verifier_passed = match (passed, trial.failure) {
            (None, None) => {
                let hint = "give true or false; for a trial that broke down, false, with failure \
                            set to infrastructure";
                return Err(Fault::new("verifier_passed is missing", hint));
            }
            (Some(true), Some(_)) => {
                let hint = "leave failure empty where verifier_passed is true";
                return Err(Fault::new("the trial passed, and yet has a failure", hint));
            }
            (passed, _) => passed == Some(true),
        };
        if !trial.milestones.is_empty() {
            let passed = trial.milestones.iter().filter(|milestone| milestone.passed).count();
            trial.milestones_total.get_or_insert(trial.milestones.len() as u64);
            trial.milestones_passed.get_or_insert(passed as u64);
        }
        if let (Some(passed), Some(total)) = (trial.milestones_passed, trial.milestones_total)
            && passed > total
        {
            let cause = format!("milestones_passed is {passed}, and milestones_total only {total}");
            return Err(Fault::new(cause, "see whether the two are swapped"));
        }
        let mut names = HashSet::new();
        for Check { name, role, labels, .. } in &trial.checks {
            if !names.insert((name, *role as u8)) {
                return Err(Fault::new(format!("check {name:.60} is given twice"), "remove one"));
            }
            if labels.len() > MOST_JUDGES {
                let cause = format!("check {name:.60} has more than {MOST_JUDGES} labels");
                return Err(Fault::new(cause, "keep the judges that you want compared"));
            }
        }
        trial.checks.shrink_to_fit();
        trial.milestones.shrink_to_fit();
        Ok(trial)
    }
}

fn is_unknown(value: &str) -> bool {
    let words = ["na", "n/a", "#n/a", "<na>", "null", "none", "unknown", "-", "–", "—"];
    words.iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// Spreadsheets write these in their user's language.
fn truth(value: &str) -> Result<bool, Fault> {
    match value.to_lowercase().as_str() {
        "true" | "t" | "1" | "1.0" | "1,0" | "1.00" | "1,00" | "yes" | "y" | "pass" | "passed"
        | "wahr" | "vrai" | "verdadero" | "verdadeiro" | "vero" | "waar" | "sant" | "prawda"
        | "истина" => Ok(true),
        "false" | "f" | "0" | "0.0" | "0,0" | "0.00" | "0,00" | "no" | "n" | "fail" | "failed"
        | "falsch" | "faux" | "falso" | "onwaar" | "falskt" | "fałsz" | "ложь" => Ok(false),
        _ => Err(Fault::new(
            "is neither true nor false",
            "write true or false, and remove any row of totals; a trial that broke down is false, \
             with failure set to infrastructure",
        )),
    }
}

fn failure(value: &str) -> Result<Failure, Fault> {
    let found = Failure::ALL.into_iter().find(|failure| folded(failure.code()) == folded(value));
    let hint =
        "write task, budget, invalid-action, infrastructure or verifier, and put the rest in notes";
    found.ok_or_else(|| Fault::new("is not a category", hint))
}

fn nested<T: DeserializeOwned>(name: &str, value: &str) -> Result<T, Fault> {
    serde_json::from_str(value).map_err(|error| {
        let cause = format!("in {name:.60}: {:.300}", without_position(&error));
        Fault::new(
            cause,
            "`fumehood help report` gives its form; rename the field if it is another thing",
        )
    })
}

/// An error without its line and column, which count from the start of a value and not of the file.
pub(super) fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message).to_owned()
}
