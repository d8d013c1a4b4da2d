//! Replaying an evaluation: its scores are derived from its runs, and those are run again.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use fumehood_eval::{Audited, Evaluation, Suite};
use fumehood_record::{Decision, RunId, Store};
use fumehood_runtime::{Replayed, Watch};
use serde::Serialize;

use super::{Replayer, print_status};
use crate::console::{Echo, Tone};
use crate::context::Refusal;
use crate::text::count;

/// How many differences from the receiver's tasks are put in words.
const SHOWN: usize = 10;

#[derive(clap::Args)]
#[group(id = "audit")]
#[command(next_help_heading = "An evaluation")]
pub(super) struct Options {
    /// Your own copy of the tasks, which must be exactly those that it ran
    #[arg(long, value_name = "TASKS")]
    tasks: Option<PathBuf>,
}

#[derive(Serialize)]
struct Line<'a> {
    /// None for a trial that its runs do not bear out.
    run: Option<RunId>,
    replay: Replayed,
    #[serde(skip_serializing_if = "Option::is_none")]
    difference: Option<&'a str>,
    verdict: Option<Decision>,
    task_id: &'a str,
    trial: u64,
    /// None if its checks were withheld.
    verifier_passed: Option<bool>,
}

impl Options {
    /// Refuses options that would be passed over.
    pub(super) fn suits(&self, is_evaluation: bool, has_expectation: bool) -> Result<(), Refusal> {
        match is_evaluation {
            true if has_expectation => Err(Refusal::new(
                "an evaluation has runs of many guests, so no one expectation fits them",
                "give --tasks your own copy of its tasks",
            )),
            false if self.tasks.is_some() => {
                Err(Refusal::new("--tasks is for an evaluation", "`fumehood evals` lists them"))
            }
            _ => Ok(()),
        }
    }
}

/// Says whether all is well.
pub(super) fn replay(
    evaluation: &Evaluation,
    replayer: &Replayer<'_>,
    options: &Options,
    strict: bool,
) -> Result<bool> {
    let console = &replayer.context.console;
    let mut unexpected = Vec::new();
    if let Some(path) = &options.tasks {
        // Reading a bundle never touches the store.
        let (folder, watch): (_, Arc<dyn Watch>) =
            (tempfile::tempdir()?, console.watch(Echo::Nothing));
        let suite = Suite::read(path, replayer.runtime, &Store::open(folder.path())?, &watch)?;
        unexpected = evaluation.differences(&suite);
    }
    console.doing("scoring");
    let trials = evaluation.audit()?;
    let mut statuses = Vec::new();
    for trial in &trials {
        statuses.push(replay_trial(trial, replayer)?);
    }

    let with = |status| statuses.iter().filter(|own| **own == status).count();
    let (diverged, stopped) = (with(Replayed::Diverged), with(Replayed::IdenticalUntilStop));
    let withheld = trials.iter().filter(|trial| trial.withheld).count();
    let (summary, all) = (evaluation.summary(), count(trials.len(), "trial"));
    if (summary.trials as u64) < summary.planned {
        console.note(&format!(
            "it has only {} of its {} planned trials",
            summary.trials, summary.planned
        ));
    }
    if stopped > 0 {
        console.note(&format!(
            "{stopped} of them replay only up to where a run was stopped from outside"
        ));
    }
    for problem in unexpected.iter().take(SHOWN) {
        console.headline(Tone::Bad, "not as expected", &format!(": {problem}"));
    }
    if unexpected.len() > SHOWN {
        console.note(&format!("... and {} more", unexpected.len() - SHOWN));
    }
    let (name, passed) = (evaluation.name(), trials.iter().filter(|trial| trial.passed).count());
    let (tone, word, rest) = match () {
        () if diverged > 0 => (Tone::Bad, "diverged", format!("{diverged} of {all} did not hold")),
        () if !unexpected.is_empty() => (
            Tone::Bad,
            "not as expected",
            format!(
                "{all} replayed, but with {} from your tasks",
                count(unexpected.len(), "difference")
            ),
        ),
        () if withheld > 0 => (
            Tone::Doubtful,
            "unconfirmed",
            format!(
                "the agent replays in {all}, but the checks of {withheld} were withheld; \
                 ask for an export with --include-hidden"
            ),
        ),
        () if strict && stopped > 0 => (
            Tone::Doubtful,
            "identical-until-stop",
            format!("{stopped} of {all} replay only in part, which --strict does not accept"),
        ),
        () => (
            Tone::Good,
            "identical",
            format!("{all} replayed to the same scores, and {passed} passed"),
        ),
    };
    console.headline(tone, word, &format!(": {name}: {rest}"));
    // A receiver who states the tasks takes nothing on trust.
    let doubtful = (strict && stopped > 0) || (withheld > 0 && (strict || options.tasks.is_some()));
    Ok(diverged == 0 && unexpected.is_empty() && !doubtful)
}

/// The weakest status among its runs.
fn replay_trial(trial: &Audited, replayer: &Replayer<'_>) -> Result<Replayed> {
    let console = &replayer.context.console;
    let mut replays = Vec::new();
    for run in &trial.runs {
        let replay = replayer.replay(*run)?;
        if replay.status == Replayed::Diverged {
            print_status(console, &replay);
        }
        replays.push((*run, replay.status, replay.difference, replay.run.record.result.verdict));
    }
    let statuses = replays.iter().map(|(_, status, ..)| *status);
    let weakest = statuses.chain(trial.problem.is_some().then_some(Replayed::Diverged)).max();
    let holds = weakest != Some(Replayed::Diverged);
    let print = |run, replay, difference: Option<&str>, verdict| {
        console.json(&Line {
            run,
            replay,
            difference,
            verdict,
            task_id: &trial.task_id,
            trial: trial.trial,
            verifier_passed: Some(trial.passed).filter(|_| holds && !trial.withheld),
        });
    };
    if let Some(problem) = &trial.problem {
        let rest = format!(": trial {} of {}: {problem}", trial.trial, trial.task_id);
        console.headline(Tone::Bad, "diverged", &rest);
        print(None, Replayed::Diverged, Some(problem), None);
    }
    for (run, status, difference, verdict) in replays {
        print(Some(run), status, difference.as_deref(), verdict.filter(|_| holds));
    }
    Ok(weakest.unwrap_or(Replayed::Identical))
}
