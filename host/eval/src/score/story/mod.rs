//! An episode as its runs tell it: the trace, the workspace after each step, and how it ended.

mod guest;

use std::sync::Arc;

use fumehood_record::internal::Called;
use fumehood_record::{Record, RunId, Source};
use fumehood_report::{Call, Event, Failure, Speaker, Spent, Step};
use fumehood_runtime::internal::{Kept, Logged, Sitting, Tree};
use fumehood_runtime::{Result, Run};

use super::calls::{HIDDEN, Rules, unauthorised};
use super::stage::overlaid;
use super::{Case, Stage};
use crate::documents::{Ending, Episode, Finished, Solution, System, Usage, forged, read};

#[derive(Default)]
pub(crate) struct Story {
    pub(super) steps: Vec<Step>,
    /// The calls that changed the workspace, each with its step.
    pub(super) changes: Vec<(usize, Record)>,
    pub(super) last: Arc<Tree>,
    pub(super) message: String,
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

/// Builds a story step by step.
struct Teller<'a> {
    source: &'a dyn Source,
    rules: Rules<'a>,
    story: Story,
    spent: Spent,
}

impl Case<'_> {
    pub(crate) fn story(&self, stage: &Stage, episode: &Episode) -> Result<Story> {
        let story = Story { last: Arc::clone(&stage.first), is_checked: true, ..Story::default() };
        let spent = Spent { calls: Some(0), fuel: Some(0), ..Spent::default() };
        let mut teller = Teller { source: self.source, rules: Rules::of(self.task)?, story, spent };
        match (episode, &self.plan.system) {
            (Episode::Loop { run, times_us }, System::Loop { .. }) => {
                self.tell_guest(&mut teller, stage, *run, times_us)?;
            }
            (Episode::Command { calls, overrun, finished }, System::Command(_)) => {
                teller.say(Speaker::User, &stage.prompt);
                self.tell_command(&mut teller, calls, *overrun, finished)?;
            }
            (Episode::Solution, System::Solution) => self.tell_solution(&mut teller, stage)?,
            (Episode::Unstarted, _) => {
                let run =
                    stage.generator.as_ref().map(|record| Run::load(self.source, record.id()));
                let why = run.transpose()?.and_then(|run| run.error()).unwrap_or_default();
                teller.end(Failure::Infrastructure, format!("the generator failed: {why:.1000}"));
                teller.story.is_checked = false;
            }
            _ => return Err(forged("it is of another kind of agent than its evaluation's")),
        }
        let mut story = teller.story;
        let attempts = story.steps.iter().map(|step| match &step.event {
            Event::Call(call) => call.unauthorised.iter().filter(|one| one.rule == HIDDEN).count(),
            Event::Message { .. } => 0,
        });
        let attempts = Some(attempts.sum::<usize>()).filter(|attempts| *attempts > 0);
        story
            .notes
            .extend(attempts.map(|count| format!("attempts to reach hidden files: {count}")));
        Ok(story)
    }

    fn tell_solution(&self, teller: &mut Teller<'_>, stage: &Stage) -> Result<()> {
        let Solution { files, message } = read(self.source, self.task.conditions.solution)?;
        let mut last = Tree::clone(&stage.first);
        for (path, item) in read::<Tree>(self.source, files)?.items() {
            last.insert(path, item.clone())?;
        }
        if let Some(generator) = &stage.generator {
            last = overlaid(&last, generator, "/out/solution/")?;
        }
        teller.say(Speaker::User, &stage.prompt);
        teller.say(Speaker::Assistant, &message);
        (teller.story.last, teller.story.message) = (Arc::new(last), message);
        teller.story.usage.human_interventions = Some(0);
        Ok(())
    }

    fn tell_command(
        &self,
        teller: &mut Teller<'_>,
        calls: &[Logged],
        overrun: u64,
        finished: &Finished,
    ) -> Result<()> {
        let conditions = &self.task.conditions;
        if calls.len() as u64 > conditions.budget.calls {
            return Err(forged("it has more calls than its budget allows"));
        }
        for (index, logged) in (0..).zip(calls) {
            teller.spent.seconds = Some(logged.ended_us as f64 / 1e6);
            if let Some(approved) = logged.approved {
                let word = if approved { "approved" } else { "declined" };
                teller.say(Speaker::Human, &format!("{word} {}", logged.tool));
            }
            match &logged.called {
                Called::Run(run) => {
                    let run = Run::load(self.source, *run)?;
                    let request = &run.record.request;
                    let guest = request.guest.digest.to_string();
                    if request.seed != Sitting::seed_of(self.agent_seed(), index)
                        || conditions.tools.values().all(|table| table["guest"] != *guest)
                    {
                        return Err(forged(format!("run {:.12} is not a call of its own", run.id)));
                    }
                    teller.ran(&logged.tool, run, None)?;
                }
                Called::Refused(why) => {
                    teller.refused((&logged.tool, &logged.input), why, logged.granted);
                }
            }
        }
        teller.say(Speaker::Assistant, &finished.message);
        let asked = calls.iter().filter(|logged| logged.approved.is_some()).count() as u64;
        let reported = finished.usage.human_interventions;
        let all =
            (reported.is_some() || asked > 0).then(|| asked.saturating_add(reported.unwrap_or(0)));
        teller.story.usage = Usage { human_interventions: all, ..finished.usage.clone() };
        teller.story.message = finished.message.clone();
        teller.story.notes.extend(finished.note.clone());
        match &finished.ending {
            Ending::OverBudget(why) => teller.end(Failure::Budget, why.clone()),
            _ if overrun > 0 || teller.story.fuel >= conditions.budget.fuel => {
                teller.end(Failure::Budget, "its calls or its fuel ran out".to_owned());
            }
            Ending::Failed(why) => teller.end(Failure::Infrastructure, why.clone()),
            Ending::Done if calls.last().is_some_and(|last| last.run().is_none()) => {
                teller.end(Failure::InvalidAction, "its last call could not run".to_owned());
            }
            Ending::Done => {}
        }
        Ok(())
    }
}

impl Teller<'_> {
    fn say(&mut self, from: Speaker, text: &str) {
        let event = Event::Message { from, text: text.to_owned() };
        self.story.steps.push(Step { event, spent: self.spent });
    }

    fn end(&mut self, failure: Failure, why: String) {
        self.story.failure = Some(failure);
        self.story.notes.push(why);
    }

    /// `told` is what the agent got back, if not all that the run gave.
    fn ran(&mut self, tool: &str, run: Run, told: Option<String>) -> Result<()> {
        let (record, story) = (&run.record, &mut self.story);
        if record.request.mounts.contains_key("/workspace")
            && let Some(path) = story.last.contradicted_by(record, "/workspace")
        {
            let why =
                format!("run {:.12} saw another {path} than the calls before it left", run.id);
            return Err(forged(why));
        }
        let kept = !record.result.changes.is_empty()
            && matches!(Arc::make_mut(&mut story.last).take_in(record), Kept::Changes(_));
        let mut call = self.rules.call(self.source, tool, &run, kept)?;
        call.output = told.unwrap_or(call.output);
        story.fuel = story.fuel.saturating_add(run.receipt.fuel);
        story.changes.extend(kept.then_some((story.steps.len(), run.record)));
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
        self.story.calls += 1;
        (self.spent.calls, self.spent.fuel) = (Some(self.story.calls), Some(self.story.fuel));
        self.story.steps.push(Step { event: Event::Call(Box::new(call)), spent: self.spent });
    }
}
