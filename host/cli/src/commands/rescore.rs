//! `fumehood rescore`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_eval::{Suite, named_evaluation};

use super::eval::Jobs;
use crate::context::{Context, Refusal};
use crate::text;

/// How many trials whose result changed are named, of each kind.
const SHOWN: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An evaluation's name
    evaluation: String,
    /// Where its tasks are [default: where they were]
    #[arg(long, value_name = "TASKS")]
    tasks: Option<PathBuf>,
    /// Keep the old scores, and give the new ones this name
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    jobs: Jobs,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let (job, console, name) = (args.jobs.job(context)?, &context.console, &args.evaluation);
    let own = named_evaluation(&job.store, name, "no evaluation")?.suite_path(&job.store)?;
    let path = args.tasks.clone().or(own.filter(|path| path.exists())).ok_or_else(|| {
        Refusal::new(
            format!("the tasks of {name} are not where they were"),
            "name them with --tasks",
        )
    })?;
    console.doing("scoring");
    let suite = Suite::read(&path, &job.runtime, &job.store, &job.watch)?;
    let done = job.rescore(name, suite, args.name.as_deref())?;
    if context.json {
        console.json(&done);
        return Ok(0);
    }
    console.out(&format!(
        "{}: ran {}; {} of {} passed, where {} did before",
        done.name,
        text::count(done.checks_run, "check"),
        done.passed,
        text::count(done.trials, "trial"),
        done.passed_before,
    ));
    for (words, trials) in [("now passes", &done.gained), ("now fails", &done.lost)] {
        for (task, trial) in trials.iter().take(SHOWN) {
            console.out(&text::line(&format!("  {words}: {task}, trial {trial}")));
        }
        if trials.len() > SHOWN {
            console.out(&format!("  ... and {} more", trials.len() - SHOWN));
        }
    }
    Ok(0)
}
