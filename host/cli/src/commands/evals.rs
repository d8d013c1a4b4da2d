//! `fumehood evals`, and what `show` says of an evaluation.

use anyhow::Result;
use fumehood_eval::{Evaluation, Reading, Summary};
use fumehood_report::{Failure, Role, Trial};

use crate::context::Context;
use crate::text;

/// How many trials `show` lists without `--all`.
const SHOWN: usize = 50;

pub(crate) fn run(context: &Context) -> Result<u8> {
    let (store, console) = (context.store()?, &context.console);
    let mut all = Vec::new();
    for name in store.collections()? {
        match Evaluation::find(&store, &name) {
            Ok(found) => all.extend(found.map(|evaluation| evaluation.summary())),
            Err(error) => console.error(&format!("{name} cannot be read: {error}")),
        }
    }
    all.sort_by(|a, b| b.started.cmp(&a.started));
    if context.json {
        all.iter().for_each(|summary| console.json(summary));
        return Ok(0);
    }
    let heading = ["NAME", "STARTED", "TASKS", "TRIALS", "PASSED", "INFRASTRUCTURE", "AGENT"];
    let row = |one: &Summary| {
        let trials = match one.trials as u64 == one.planned {
            true => one.trials.to_string(),
            false => format!("{} of {}", one.trials, one.planned),
        };
        let [tasks, passed, broken] =
            [one.tasks, one.passed, one.infrastructure].map(|n| n.to_string());
        [
            one.name.clone(),
            one.started.clone(),
            tasks,
            trials,
            passed,
            broken,
            format!("{:.60}", one.agent),
        ]
    };
    let rows: Vec<_> = [heading.map(String::from)].into_iter().chain(all.iter().map(row)).collect();
    console.out(&text::table(&rows));
    Ok(0)
}

pub(super) fn in_words(summary: &Summary) -> String {
    let Summary { name, passed, trials, planned, infrastructure, .. } = summary;
    let mut words = format!("{name}: {passed} of {} passed", text::count(*trials, "trial"));
    if *infrastructure > 0 {
        words += &format!(", with {}", text::count(*infrastructure, "infrastructure failure"));
    }
    if summary.verifier_errors > 0 {
        words += &format!(", with {}", text::count(summary.verifier_errors, "verifier error"));
    }
    if (*trials as u64) < *planned {
        words += &format!("; it has {trials} of the {planned} planned");
    }
    words
}

/// Lists an evaluation's trials. With `--json` they are the lines of a trial file.
pub(super) fn show(evaluation: &Evaluation, all: bool, context: &Context) -> Result<()> {
    let console = &context.console;
    console.doing("scoring");
    let mut trials =
        evaluation.to_report(&Reading { include_hidden: true, ..Reading::default() })?.trials;
    trials
        .iter_mut()
        .for_each(|trial| trial.checks.retain(|check| all || check.role != Role::Audit));
    if context.json {
        trials.iter().for_each(|trial| console.json(trial));
        return Ok(());
    }
    let (mut summary, most) = (evaluation.summary(), if all { usize::MAX } else { SHOWN });
    // The runs show these even where the stored counts do not.
    let errors = trials.iter().filter(|trial| trial.failure == Some(Failure::Verifier));
    summary.verifier_errors = errors.count();
    let heading = ["TASK", "TRIAL", "RESULT", "CALLS", "TOKENS", "RUN", "NOTES"].map(String::from);
    let rows: Vec<_> = [heading].into_iter().chain(trials.iter().take(most).map(row)).collect();
    console.out(&in_words(&summary));
    console.out(&text::line(&format!("agent {}, started {}", summary.agent, summary.started)));
    console.out(&text::table(&rows));
    if trials.len() > most {
        console.out(&format!("... and {} more, with --all", trials.len() - most));
    }
    Ok(())
}

fn row(trial: &Trial) -> [String; 7] {
    let known = |number: Option<u64>| number.map_or("?".to_owned(), |number| number.to_string());
    let result = match trial.failure {
        None => "pass",
        Some(Failure::Task) => "fail",
        Some(Failure::Budget) => "fail: budget",
        Some(Failure::InvalidAction) => "fail: invalid action",
        Some(Failure::Infrastructure) => "infrastructure",
        Some(Failure::Verifier) => "verifier error",
    };
    let tokens = trial.input_tokens.zip(trial.output_tokens).map(|(a, b)| a.saturating_add(b));
    let run = trial.run.as_ref().or_else(|| trial.checks.first()?.run.as_ref());
    let failed =
        || trial.checks.iter().find(|check| check.verdict != fumehood_report::Verdict::Pass);
    let notes = trial
        .notes
        .clone()
        .or_else(|| failed().map(|one| format!("{}: {}", one.name, one.summary)));
    [
        trial.task_id.clone(),
        known(trial.trial),
        result.to_owned(),
        known(trial.calls),
        known(tokens),
        run.map_or(String::new(), |run| format!("{run:.12}")),
        format!("{:.120}", notes.unwrap_or_default()),
    ]
}
