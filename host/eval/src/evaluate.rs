//! From options to a finished evaluation. The command and the Python package both come through here.

use std::sync::Arc;

use fumehood_record::{Store, find_secret};
use fumehood_runtime::{Guest, Result, Runtime, Watch};

use crate::completions::{Completions, Posed};
use crate::options::{Options, Shard, as_text};
use crate::run::{Agent, Model, Resume, Start};
use crate::{Evaluation, Job, Launcher, Progress, Suite, refuse};

/// What a front end hands to an evaluation, besides the user's options.
pub struct Caller<'a> {
    /// The runtime, whose variables hold the model's key. See [`Options::fits_a_pool`].
    pub runtime: Runtime,
    /// Where the trials are kept.
    pub store: Arc<Store>,
    /// Says when to stop. The trials that were stored by then stay.
    pub watch: Arc<dyn Watch>,
    /// What starts `agent_command`, if this front end can.
    pub launcher: Option<&'a dyn Launcher>,
    /// Is told of each trial. `&()` says nothing.
    pub progress: &'a dyn Progress,
    /// The command or the code that runs it again, for its report.
    pub command: String,
}

/// An evaluation whose trials have all run.
#[non_exhaustive]
pub struct Evaluated {
    /// The evaluation.
    pub evaluation: Evaluation,
    /// Reasons to doubt its scores, each in a sentence for the user.
    pub warnings: Vec<String>,
}

/// Runs an evaluation, or takes one up where it stopped. After an error, the stored trials stay.
pub fn evaluate(options: &Options, caller: Caller<'_>) -> Result<Evaluated> {
    options.check()?;
    if let Some(kind) = options.agent_command.as_ref().and_then(|line| find_secret(line.as_bytes()))
    {
        let message =
            format!("the agent's command holds {kind}, and is stored and shown in reports");
        return Err(refuse(message, "export the key as a variable, which the command inherits"));
    }
    let Caller { runtime, store, watch, launcher, progress, command } = caller;
    // A missing key should not be found only after a large suite has been read.
    let model = options.model.as_deref().map(|name| Model::new(name, options, runtime.variables()));
    let model = model.transpose()?;
    let job = Job { runtime, store, watch, jobs: options.jobs() };

    let read = |plugins: &[Guest]| {
        Suite::read_with(&options.tasks, &job.runtime, &job.store, &job.watch, plugins)
    };
    let whole = read(&[])?;
    let replies = options.completions.as_deref().map(|file| (file, Posed::all(&whole)));
    let mut suite = narrowed(whole, options)?;

    let mut agent = match (model, &options.agent_command, replies) {
        (Some(model), ..) => Agent::Model(model),
        (_, Some(command), _) => {
            let unable =
                || refuse("a command cannot be evaluated from here", "use `fumehood eval`");
            Agent::Command(command.clone(), launcher.ok_or_else(unable)?)
        }
        (.., Some((file, all))) => {
            Agent::Completions(Completions::read(file, options, &suite, &all)?)
        }
        _ => Agent::Solution,
    };
    let mut start = Start {
        name: options.name.clone(),
        resume: match (options.retry_infrastructure, options.resume) {
            (true, _) => Resume::Failed,
            (_, true) => Resume::Missing,
            _ => Resume::No,
        },
        seed: options.seed,
        trials: options.trials.unwrap_or_else(|| agent.usual_trials()),
        shard: options.shard.unwrap_or(Shard::WHOLE),
        claim: options.claim.clone(),
        command,
    };
    if let Some(resumed) = job.resumed(&suite, &agent, &start)? {
        start.name = Some(resumed.name().to_owned());
        let plugins = job.plugins_of_earlier_release(&resumed)?;
        if !plugins.is_empty() {
            agent.use_plugins(&plugins);
            suite = narrowed(read(&plugins)?, options)?;
        }
    }
    let evaluation = job.evaluate(suite, &agent, &start, progress)?;
    let mut warnings = agent.warnings();
    if evaluation.ignored_its_tools()? {
        warnings.push(fumehood_report::NO_CALLS.to_owned());
    }
    Ok(Evaluated { evaluation, warnings })
}

/// The tasks that the options choose, with the budget that they give.
fn narrowed(mut suite: Suite, options: &Options) -> Result<Suite> {
    suite.select(&options.task)?;
    if let Some(most) = options.limit {
        suite.limit(most);
    }
    for (key, value) in &options.budget {
        suite.set_budget(key, &as_text(value))?;
    }
    Ok(suite)
}
