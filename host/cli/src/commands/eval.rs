//! `fumehood eval`

mod model;
mod progress;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use fumehood_eval::{Caller, Evaluated, Job, Options, Shard, evaluate};
use fumehood_mcp::Shell;
use fumehood_runtime::Watch;

use crate::console::Echo;
use crate::context::Context;
use crate::options;
use crate::text::shell_word;
use progress::Follower;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("who").required(true).args(["model", "agent_command", "completions", "solution"])))]
pub(crate) struct Args {
    /// A task's folder, a folder of tasks, or a task file
    tasks: PathBuf,
    /// Evaluate this model in the built-in loop
    #[arg(long, value_name = "PROVIDER/ID")]
    model: Option<String>,
    /// Evaluate a shell command, which gets the instruction on stdin and the tools at $FUMEHOOD_MCP_URL
    #[arg(long, value_name = "CMD")]
    agent_command: Option<String>,
    /// Score the replies in this file of JSON Lines, JSON or CSV
    #[arg(long, value_name = "FILE")]
    completions: Option<PathBuf>,
    /// The field of that file that holds each reply [default: one such as completion or response]
    #[arg(long, value_name = "NAME", requires = "completions")]
    reply_field: Option<String>,
    /// Evaluate each task's reference solution
    #[arg(long)]
    solution: bool,
    /// The evaluation's name [default: from the tasks and the agent]
    #[arg(long)]
    name: Option<String>,
    /// How many trials each task gets [default: 1, or one for each of its completions]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    trials: Option<u64>,
    #[command(flatten)]
    jobs: Jobs,
    /// Only the tasks with this id, in this folder, or that match this glob
    #[arg(long, value_name = "ID")]
    task: Vec<String>,
    /// Only the first tasks
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Run only one part of the trials, such as 2/4, for `merge` to join
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// What the trials' seeds derive from
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Set every task's tokens, turns, calls, fuel, time or cost
    #[arg(long, value_name = "KEY=VALUE", value_parser = options::key_value)]
    budget: Vec<(String, String)>,
    /// What it is meant to show, for its report
    #[arg(long, value_name = "TEXT")]
    claim: Option<String>,
    /// Run only the trials that the evaluation lacks
    #[arg(long)]
    resume: bool,
    /// Resume, and also run its infrastructure failures again
    #[arg(long)]
    retry_infrastructure: bool,
    #[command(flatten)]
    for_model: model::Flags,
}

#[derive(clap::Args)]
pub(super) struct Jobs {
    /// How many trials run at once
    #[arg(long, short, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,
}

impl Jobs {
    pub(super) fn job(&self, context: &Context) -> Result<Job> {
        let watch: Arc<dyn Watch> = Arc::new(Interrupt(context.console.watch(Echo::Nothing)));
        let jobs = self.jobs.into();
        let runtime = context.runtime(Options::fits_a_pool(jobs));
        Ok(Job { runtime, store: context.store()?, watch, jobs })
    }
}

/// Passes on only whether to stop, since many runs share the one progress line.
struct Interrupt(Arc<dyn Watch>);

impl Watch for Interrupt {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}

impl Args {
    fn options(&self) -> Options {
        Options {
            tasks: self.tasks.clone(),
            model: self.model.clone(),
            agent_command: self.agent_command.clone(),
            completions: self.completions.clone(),
            reply_field: self.reply_field.clone(),
            solution: self.solution,
            name: self.name.clone(),
            trials: self.trials,
            jobs: Some(self.jobs.jobs.into()),
            task: self.task.clone(),
            limit: self.limit.map(|most| most as usize),
            shard: self.shard,
            seed: self.seed,
            budget: self
                .budget
                .iter()
                .map(|(key, value)| (key.clone(), value.as_str().into()))
                .collect(),
            claim: self.claim.clone(),
            resume: self.resume,
            retry_infrastructure: self.retry_infrastructure,
            ..self.for_model.options()
        }
    }
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let Job { runtime, store, watch, .. } = args.jobs.job(context)?;
    let console = &context.console;
    let shell =
        args.agent_command.clone().map(|command| Shell { command, signals: Arc::clone(&watch) });
    let follower = Follower::new(console, args.solution);
    let caller = Caller {
        runtime,
        store,
        watch,
        launcher: shell.as_ref().map(|shell| shell as _),
        progress: &follower,
        command: command_line(&context.words, &args.tasks),
    };
    console.doing("reading the tasks");
    let Evaluated { evaluation, warnings, .. } =
        evaluate(&args.options(), caller).inspect_err(|_| follower.stopped())?;

    let summary = evaluation.summary();
    if context.json {
        console.json(&summary);
    } else {
        let shard = args.shard.filter(|_| (summary.trials as u64) < summary.planned);
        let shard = shard.map(|shard| format!(", as shard {shard}")).unwrap_or_default();
        console.out(&(super::evals::in_words(&summary) + &shard));
        console.hint(&format!(
            "`fumehood report {}` gives intervals, checks and traces",
            summary.name
        ));
    }
    for warning in warnings {
        console.note(&format!("warning: {warning}"));
    }
    if summary.verifier_errors > 0 {
        console.hint(&format!(
            "correct the checks that gave no verdict, and `fumehood rescore {}` judges the same work again",
            summary.name
        ));
    }
    if summary.infrastructure > 0 && args.completions.is_none() {
        console.hint(
            "to run the infrastructure failures again, repeat this with --retry-infrastructure",
        );
    }
    Ok(0)
}

/// This command as it was typed, less this machine's paths and what only says where to go on. A path
/// outside the current folder keeps only its last name, and a comment says so.
pub fn command_line(typed: &[OsString], tasks: &Path) -> String {
    const PLACES: [&str; 3] = ["--agent", "--completions", "--system-file"];
    let (mut words, mut shortened) = (vec!["fumehood".to_owned()], Vec::new());
    let here = std::env::current_dir().ok().filter(|here| here.parent().is_some());
    let mut place = |path: &Path| {
        if path.is_relative() {
            return shell_word(&path.to_string_lossy());
        }
        if let Some(inside) = here.as_ref().and_then(|here| path.strip_prefix(here).ok()) {
            return shell_word(&Path::new(".").join(inside).to_string_lossy());
        }
        let name = shell_word(&path.file_name().unwrap_or_default().to_string_lossy());
        shortened.push(crate::text::line(&name));
        name
    };
    let mut typed = typed.iter().skip(1).map(|word| word.to_string_lossy().into_owned());
    while let Some(word) = typed.next() {
        let path = Path::new(&word);
        let is_place =
            path == tasks || words.last().is_some_and(|last| PLACES.contains(&last.as_str()));
        if let Some((flag, path)) = word.split_once('=').filter(|(flag, _)| PLACES.contains(flag)) {
            words.push(format!("{flag}={}", place(Path::new(path))));
            continue;
        }
        match word.as_str() {
            "--store" | "--shard" => drop(typed.next()),
            "--resume" | "--retry-infrastructure" | "--keep-going" | "--json" => {}
            _ if word.starts_with("--store=") || word.starts_with("--shard=") => {}
            _ if is_place => words.push(place(path)),
            _ => words.push(shell_word(&word)),
        }
    }
    if !shortened.is_empty() {
        words.push(format!(" # give your own path to {}", shortened.join(" and ")));
    }
    words.join(" ")
}
