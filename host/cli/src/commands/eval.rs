//! `fumehood eval`

mod model;
mod progress;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use fumehood_eval::{Agent, Job, Resume, Start, Suite};
use fumehood_mcp::Shell;
use fumehood_runtime::Watch;

use crate::console::Echo;
use crate::context::{Context, Refusal};
use crate::options;
use crate::text::shell_word;
use progress::Follower;

/// With more trials at once, a pool of instances could run out.
const POOLED: u16 = 24;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("who").required(true).args(["model", "agent_command", "solution"])))]
pub(crate) struct Args {
    /// A task's folder, a folder of tasks, or a task file
    tasks: PathBuf,
    /// Evaluate this model in the built-in loop
    #[arg(long, value_name = "PROVIDER/ID")]
    model: Option<String>,
    /// Evaluate a shell command, which gets the instruction on stdin and the tools at $FUMEHOOD_MCP_URL
    #[arg(long, value_name = "CMD")]
    agent_command: Option<String>,
    /// Evaluate each task's reference solution
    #[arg(long)]
    solution: bool,
    /// The evaluation's name [default: from the tasks and the agent]
    #[arg(long)]
    name: Option<String>,
    /// How many trials each task gets
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    trials: u64,
    #[command(flatten)]
    jobs: Jobs,
    /// Only the tasks with this id, in this folder, or that match this glob
    #[arg(long, value_name = "ID")]
    task: Vec<String>,
    /// Only the first tasks
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Run only one part of the trials, such as 2/4, for `merge` to join
    #[arg(long, value_name = "I/N", default_value = "1/1", hide_default_value = true, value_parser = shard)]
    shard: (u64, u64),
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
    options: model::Options,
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
        let runtime = context.runtime(self.jobs <= POOLED);
        Ok(Job { runtime, store: context.store()?, watch, jobs: self.jobs.into() })
    }
}

/// Passes on only whether to stop, since many runs share the one progress line.
struct Interrupt(Arc<dyn Watch>);

impl Watch for Interrupt {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let model = args.model.as_deref().map(|model| args.options.model(model)).transpose()?;
    let command = args.agent_command.clone();
    if command.as_ref().is_some_and(|command| command.trim().is_empty()) {
        Err(Refusal::new(
            "the agent's command is empty",
            "for an agent that does nothing, give `true`",
        ))?;
    }
    let (job, console) = (args.jobs.job(context)?, &context.console);
    console.doing("reading the tasks");
    let mut suite = Suite::read(&args.tasks, &job.runtime, &job.store, &job.watch)?;
    suite.select(&args.task)?;
    args.limit.iter().for_each(|most| suite.limit(*most as usize));
    args.budget.iter().try_for_each(|(key, value)| suite.set_budget(key, value))?;

    let shell = command.map(|command| Shell { command, signals: Arc::clone(&job.watch) });
    let agent = match (model, &shell) {
        (Some(model), _) => Agent::Model(model),
        (_, Some(shell)) => Agent::Command(shell.command.clone(), shell),
        _ => Agent::Solution,
    };
    let resume = match (args.retry_infrastructure, args.resume) {
        (true, _) => Resume::Failed,
        (_, true) => Resume::Missing,
        _ => Resume::No,
    };
    let (name, claim, command) =
        (args.name.clone(), args.claim.clone(), command_line(&context.words, &args.tasks));
    let start = Start {
        name,
        resume,
        seed: args.seed,
        trials: args.trials,
        shard: args.shard,
        claim,
        command,
    };
    let follower = Follower::new(console, args.solution);
    let evaluation =
        job.evaluate(suite, &agent, &start, &follower).inspect_err(|_| follower.stopped())?;

    let summary = evaluation.summary();
    if context.json {
        console.json(&summary);
    } else {
        let shard = match args.shard {
            (_, 1) => String::new(),
            (one, all) => format!(", as shard {one}/{all}"),
        };
        let is_part = (summary.trials as u64) < summary.planned;
        console.out(&(super::evals::in_words(&summary) + if is_part { &shard } else { "" }));
        console.hint(&format!(
            "`fumehood report {}` gives intervals, checks and traces",
            summary.name
        ));
    }
    if evaluation.ignored_its_tools()? {
        console.note(&format!("warning: {}", fumehood_report::NO_CALLS));
    }
    if summary.verifier_errors > 0 {
        console.hint(&format!(
            "correct the checks that gave no verdict, and `fumehood rescore {}` judges the same work again",
            summary.name
        ));
    }
    if summary.infrastructure > 0 {
        console.hint(
            "to run the infrastructure failures again, repeat this with --retry-infrastructure",
        );
    }
    Ok(0)
}

fn shard(text: &str) -> Result<(u64, u64), &'static str> {
    let numbers =
        || Some((text.split_once('/')?.0.parse().ok()?, text.split_once('/')?.1.parse().ok()?));
    let shard = numbers().filter(|(one, all)| (1..=*all).contains(one));
    shard.ok_or("expected I/N with I from 1 to N, such as 2/4")
}

/// This command as it was typed, less this machine's paths and what only says where to go on. A path
/// outside the current folder keeps only its last name, and a comment says so.
fn command_line(typed: &[OsString], tasks: &Path) -> String {
    const PLACES: [&str; 2] = ["--agent", "--system-file"];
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
            "--resume" | "--retry-infrastructure" | "--json" => {}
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
