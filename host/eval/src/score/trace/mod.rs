//! Derives the trace of an episode from its runs, with the workspace after each step and how it ended.

mod guest;

use std::sync::Arc;

use fumehood_providers::Finish;
use fumehood_record::Called;
use fumehood_record::{Record, RunId, Source};
use fumehood_report::{Call, Event, Failure, ReplyFault, Speaker, Spent, Step};
use fumehood_runtime::files::Snapshot;
use fumehood_runtime::{Result, Run};
use fumehood_workspace::{CallLogEntry, ChangeOutcome, TrialSetting, apply_changes};

use super::calls::{HIDDEN, Rules, unauthorised};
use super::trial_start::overlaid;
use super::{Case, TrialStart};
use crate::documents::{Ending, Episode, Finished, Reply, Solution, System, Usage, forged, read};

/// How the notes of a trial start if its generator failed.
pub(crate) const GENERATOR_FAILED: &str = "the generator failed: ";

/// What an agent said and did, and what it left for the checks.
#[derive(Default)]
pub(crate) struct EpisodeTrace {
    pub(super) steps: Vec<Step>,
    /// The calls that changed the workspace, each with its step.
    pub(super) changes: Vec<(usize, Record)>,
    pub(super) last: Arc<Snapshot>,
    pub(super) message: String,
    /// Whether that message was cut off or refused.
    pub(super) fault: Option<ReplyFault>,
    /// Whether there is work to check, as there is not if the model's server broke down.
    pub(crate) is_checked: bool,
    /// What to blame if its checks do not pass, other than the work.
    pub(super) failure: Option<Failure>,
    pub(super) notes: Vec<String>,
    pub(super) usage: Usage,
    pub(super) calls: u64,
    pub(super) fuel: u64,
    pub(super) run: Option<RunId>,
}

/// Builds an [`EpisodeTrace`] step by step.
struct TraceBuilder<'a> {
    source: &'a dyn Source,
    rules: Rules<'a>,
    trace: EpisodeTrace,
    spent: Spent,
}

impl Case<'_> {
    pub(crate) fn trace(
        &self,
        trial_start: &TrialStart,
        episode: &Episode,
    ) -> Result<EpisodeTrace> {
        let trace = EpisodeTrace {
            last: Arc::clone(&trial_start.first),
            is_checked: true,
            ..EpisodeTrace::default()
        };
        let spent = Spent { calls: Some(0), fuel: Some(0), ..Spent::default() };
        let mut builder =
            TraceBuilder { source: self.source, rules: Rules::of(self.task)?, trace, spent };
        match (episode, &self.plan.system) {
            (Episode::Loop { run, times_us }, System::Loop { .. }) => {
                self.trace_guest(&mut builder, trial_start, *run, times_us)?;
            }
            (Episode::Command { calls, overrun, finished }, System::Command(_)) => {
                builder.say(Speaker::User, &trial_start.prompt);
                self.trace_command(&mut builder, calls, *overrun, finished)?;
            }
            (Episode::Reply(reply), System::Completions { .. }) => {
                builder.say(Speaker::User, &trial_start.prompt);
                builder.replied(reply);
            }
            (Episode::Solution, System::Solution) => {
                self.trace_solution(&mut builder, trial_start)?
            }
            (Episode::Unstarted, _) => {
                let run = trial_start
                    .generator
                    .as_ref()
                    .map(|record| Run::load(self.source, record.id()));
                let why = run.transpose()?.and_then(|run| run.error()).unwrap_or_default();
                builder.end(Failure::Infrastructure, format!("{GENERATOR_FAILED}{why:.1000}"));
                builder.trace.is_checked = false;
            }
            _ => return Err(forged("it is of another kind of agent than its evaluation's")),
        }
        let mut trace = builder.trace;
        let attempts = trace.steps.iter().map(|step| match &step.event {
            Event::Call(call) => call.unauthorised.iter().filter(|one| one.rule == HIDDEN).count(),
            Event::Message { .. } => 0,
        });
        let attempts = Some(attempts.sum::<usize>()).filter(|attempts| *attempts > 0);
        trace
            .notes
            .extend(attempts.map(|count| format!("attempts to reach hidden files: {count}")));
        Ok(trace)
    }

    fn trace_solution(
        &self,
        builder: &mut TraceBuilder<'_>,
        trial_start: &TrialStart,
    ) -> Result<()> {
        let Solution { files, message } = read(self.source, self.task.conditions.solution)?;
        let mut last = Snapshot::clone(&trial_start.first);
        for (path, item) in read::<Snapshot>(self.source, files)?.items() {
            last.insert(path, item.clone())?;
        }
        if let Some(generator) = &trial_start.generator {
            last = overlaid(&last, generator, "/out/solution/")?;
        }
        builder.say(Speaker::User, &trial_start.prompt);
        builder.say(Speaker::Assistant, &message);
        builder.trace.last = Arc::new(last);
        builder.trace.message = message;
        builder.trace.usage.human_interventions = Some(0);
        Ok(())
    }

    fn trace_command(
        &self,
        builder: &mut TraceBuilder<'_>,
        calls: &[CallLogEntry],
        overrun: u64,
        finished: &Finished,
    ) -> Result<()> {
        let conditions = &self.task.conditions;
        if calls.len() as u64 > conditions.budget.calls {
            return Err(forged("it has more calls than its budget allows"));
        }
        for (index, logged) in (0..).zip(calls) {
            builder.spent.seconds = Some(logged.ended_us as f64 / 1e6);
            if let Some(approved) = logged.approved {
                let word = if approved { "approved" } else { "declined" };
                builder.say(Speaker::Human, &format!("{word} {}", logged.tool));
            }
            match &logged.called {
                Called::Run(run) => {
                    let run = Run::load(self.source, *run)?;
                    let request = &run.record.request;
                    let guest = request.guest.digest.to_string();
                    if request.seed != TrialSetting::seed_of_call(self.agent_seed(), index)
                        || conditions.tools.values().all(|table| table["guest"] != *guest)
                    {
                        return Err(forged(format!("run {:.12} is not a call of its own", run.id)));
                    }
                    builder.ran(&logged.tool, run, None)?;
                }
                Called::Refused(why) => {
                    builder.refused((&logged.tool, &logged.input), why, logged.granted);
                }
            }
        }
        builder.say(Speaker::Assistant, &finished.message);
        let asked = calls.iter().filter(|logged| logged.approved.is_some()).count() as u64;
        let reported = finished.usage.human_interventions;
        let all =
            (reported.is_some() || asked > 0).then(|| asked.saturating_add(reported.unwrap_or(0)));
        builder.trace.usage = Usage { human_interventions: all, ..finished.usage.clone() };
        builder.trace.message = finished.message.clone();
        builder.trace.notes.extend(finished.note.clone());
        match &finished.ending {
            Ending::OverBudget(why) => builder.end(Failure::Budget, why.clone()),
            _ if overrun > 0 || builder.trace.fuel >= conditions.budget.fuel => {
                builder.end(Failure::Budget, "its calls or its fuel ran out".to_owned());
            }
            Ending::Failed(why) => builder.end(Failure::Infrastructure, why.clone()),
            Ending::Done if calls.last().is_some_and(|last| last.run().is_none()) => {
                builder.end(Failure::InvalidAction, "its last call could not run".to_owned());
            }
            Ending::Done => {}
        }
        Ok(())
    }
}

impl TraceBuilder<'_> {
    fn say(&mut self, from: Speaker, text: &str) {
        self.say_after(String::new(), from, text);
    }

    /// Adds a message with the reasoning that led to it.
    fn say_after(&mut self, thinking: String, from: Speaker, text: &str) {
        let event = Event::Message { from, text: text.to_owned() };
        self.trace.steps.push(Step { event, thinking, spent: self.spent });
    }

    fn end(&mut self, failure: Failure, why: String) {
        self.trace.failure = Some(failure);
        self.trace.notes.push(why);
    }

    /// Ends with a reply from a file, as the loop would have ended with it.
    fn replied(&mut self, Reply { text, finish, reason }: &Reply) {
        self.say(Speaker::Assistant, text);
        self.trace.message = text.clone();
        self.trace.fault = match finish {
            Finish::Length => Some(ReplyFault::CutOff),
            Finish::Refusal => Some(ReplyFault::Refused),
            _ => None,
        };
        match finish {
            Finish::Complete => {}
            Finish::Refusal => self.trace.notes.push("the model declined".to_owned()),
            Finish::Length => self.end(Failure::Budget, "the reply was cut off".to_owned()),
            Finish::Malformed => {
                self.end(Failure::InvalidAction, "its call was malformed".to_owned())
            }
            Finish::Broken => {
                let reason = reason.as_deref().unwrap_or_default();
                self.end(Failure::Infrastructure, format!("the file has no whole reply: {reason}"));
                self.trace.is_checked = false;
            }
        }
    }

    /// `told` is what the agent got back, if not all that the run gave.
    fn ran(&mut self, tool: &str, run: Run, told: Option<String>) -> Result<()> {
        let (record, trace) = (&run.record, &mut self.trace);
        if record.request.mounts.contains_key("/workspace")
            && let Some(path) = trace.last.contradicted_by(record, "/workspace")
            && !self.rules.is_explained_by_exclude(&trace.last, record)
        {
            let why =
                format!("run {:.12} saw another {path} than the calls before it left", run.id);
            return Err(forged(why));
        }
        let kept = !record.result.changes.is_empty()
            && matches!(
                apply_changes(Arc::make_mut(&mut trace.last), record),
                ChangeOutcome::Changes(_)
            );
        let mut call = self.rules.call(self.source, tool, &run, kept)?;
        call.output = told.unwrap_or(call.output);
        trace.fuel = trace.fuel.saturating_add(run.receipt.fuel);
        trace.changes.extend(kept.then_some((trace.steps.len(), run.record)));
        self.push(call);
        Ok(())
    }

    fn refused(&mut self, (tool, input): (&str, &str), why: &str, granted: bool) {
        self.push(Call {
            tool: tool.to_owned(),
            input: input.to_owned(),
            output: why.to_owned(),
            unauthorised: Vec::from_iter(
                (!granted).then(|| unauthorised("call", tool, "tool", false)),
            ),
            ..Call::default()
        });
    }

    fn push(&mut self, call: Call) {
        self.trace.calls += 1;
        self.spent.calls = Some(self.trace.calls);
        self.spent.fuel = Some(self.trace.fuel);
        let event = Event::Call(Box::new(call));
        self.trace.steps.push(Step { event, thinking: String::new(), spent: self.spent });
    }
}
