//! Replaying an evaluation, and saying what its audit found.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use fumehood_eval::{Audit, AuditedRun, Evaluation, Suite};
use fumehood_record::Store;
use fumehood_runtime::{Replayed, Watch};

use super::Replayer;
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
    let read = |path: &PathBuf| -> Result<Suite> {
        // Reading a bundle never touches the store.
        let folder = tempfile::tempdir()?;
        let watch: Arc<dyn Watch> = console.watch(Echo::Nothing);
        Ok(Suite::read(path, replayer.runtime, &Store::open(folder.path())?, &watch)?)
    };
    let own = options.tasks.as_ref().map(read).transpose()?;
    console.doing("scoring");
    let print = |line: AuditedRun<'_>| {
        if line.replay == Replayed::Diverged {
            let trial = || format!("trial {} of {}", line.trial, line.task_id);
            let what = line.run.map_or_else(trial, |run| format!("run {run:.12}"));
            let why = line.difference.as_deref().unwrap_or_default();
            console.headline(Tone::Bad, "diverged", &format!(": {what}: {why}"));
        }
        console.json(&line);
    };
    let audit = evaluation.audit(own.as_ref(), |run| replayer.replay(run), print)?;

    let Audit { trials, passed, diverged, stopped, withheld, .. } = audit;
    let unexpected = audit.differences.as_deref().unwrap_or_default();
    let summary = evaluation.summary();
    let all = count(trials, "trial");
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
    console.headline(tone, word, &format!(": {}: {rest}", evaluation.name()));
    Ok(audit.is_accepted(strict))
}
