//! `fumehood report --replay`

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use fumehood_record::{Decision, RunId, Source};
use fumehood_report::{Event, Report, Trial, Verdict};
use fumehood_runtime::{Ceiling, Error, Replayed};

use crate::console::Echo;
use crate::context::{BundleLimit, Context};

/// Replays a sample of the trials, from their bundle or else the store. Returns whether all of them
/// were borne out.
pub(super) fn replay(
    report: &mut Report,
    from: &Path,
    size: usize,
    context: &Context,
) -> Result<bool> {
    let store = (!super::is_bundle(from)).then(|| context.store()).transpose()?;
    let source: Arc<dyn Source> = match &store {
        Some(store) => Arc::clone(store) as _,
        None => Arc::new(context.bundle(from, &BundleLimit::default())?),
    };
    let runtime = context.runtime(true);
    let watch = context.console.watch(Echo::Nothing);
    let replay = |id: RunId| -> Result<_, Error> {
        // A stranger's run gets the local limits.
        let executions = store.as_ref().map(|store| store.executions(id)).transpose()?;
        let ceiling = match executions.iter().flatten().any(|run| run.imported_us.is_none()) {
            true => Ceiling::fitting(&*source, id)?,
            false => Ceiling::default(),
        };
        runtime.replay(Arc::clone(&source), id, ceiling, watch.clone())
    };
    // Trials often share runs. Each has a verdict, if it is a verifier's, or a problem.
    let mut done = HashMap::<String, Result<Option<Decision>, String>>::new();
    let mut audit = |trial: &Trial| -> Result<Option<String>, Error> {
        let runs = runs(trial);
        for &(run, passed) in &runs {
            if !done.contains_key(run) {
                let found = match run.parse().map(replay) {
                    Err(_) => Err("it is not a whole run id".to_owned()),
                    Ok(Err(Error::Cancelled)) => return Err(Error::Cancelled),
                    Ok(Err(error)) => Err(error.to_string()),
                    Ok(Ok(replay)) if replay.status == Replayed::Diverged => {
                        Err(format!("it diverged: {}", replay.difference.unwrap_or_default()))
                    }
                    Ok(Ok(replay)) => Ok(replay.run.record.result.verdict),
                };
                done.insert(run.to_owned(), found);
            }
            let problem = match (&done[run], passed) {
                (Err(problem), _) => problem,
                (Ok(verdict), Some(passed)) if passed != (*verdict == Some(Decision::Pass)) => {
                    "its verdict is not the one in the trial's record"
                }
                _ => continue,
            };
            return Ok(Some(format!("run {run:.12}: {problem}")));
        }
        let is_backed = runs.iter().any(|(_, passed)| *passed == Some(true));
        Ok(match trial.verifier_passed {
            true if !is_backed => Some("no verifier's run backs its pass".into()),
            false if runs.is_empty() && trial.failure.is_none() => Some("it names no run".into()),
            _ => None,
        })
    };
    Ok(report.audit(size, &mut audit)?.iter().all(|replayed| replayed.problem.is_none()))
}

/// A trial's runs. A check's comes with whether the trial's record says that it passed.
fn runs(trial: &Trial) -> Vec<(&str, Option<bool>)> {
    let steps = trial.trace.iter().flat_map(|trace| &trace.steps);
    let calls = steps.filter_map(|step| match &step.event {
        // An episode's replay includes its calls.
        Event::Call(call) if trial.run.is_none() => call.run.as_deref(),
        _ => None,
    });
    let checks = (trial.checks.iter())
        .filter_map(|check| Some((check.run.as_deref()?, Some(check.verdict == Verdict::Pass))));
    trial.run.as_deref().into_iter().chain(calls).map(|run| (run, None)).chain(checks).collect()
}
