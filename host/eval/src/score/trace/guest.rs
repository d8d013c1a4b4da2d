//! The episode of an agent that is a guest: its input, and the trace that its one run holds.

use std::collections::{HashMap, VecDeque};

use fumehood_record::{Outcome, RunId, json};
use fumehood_report::{Failure, ReplyFault, Speaker};
use fumehood_runtime::{Result, Run};
use serde::Deserialize;
use serde_json::{Value, json};

use super::TraceBuilder;
use crate::documents::{System, Usage, forged};
use crate::score::{Case, TrialStart};

/// What is needed of the loop's output.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Output {
    failure: Option<Failure>,
    stop: String,
    reason: String,
    answer: String,
    warnings: Vec<String>,
    messages: Vec<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    role: String,
    text: String,
    /// Text, from the built-in loop. A loop of the user's own may have anything here.
    thinking: Value,
    calls: Vec<Asked>,
    usage: Option<Tokens>,
    cost: Option<f64>,
    revision: Option<String>,
    id: String,
    tool: String,
    outcome: String,
    run: Option<RunId>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Asked {
    id: String,
    arguments: String,
}

#[derive(Clone, Copy, Deserialize)]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
}

impl Case<'_> {
    /// The loop's input, if the agent is one.
    pub(crate) fn loop_input(&self, trial_start: &TrialStart) -> Option<String> {
        let System::Loop { input, seeded, .. } = &self.plan.system else { return None };
        let (mut input, budget) = (input.clone(), self.task.conditions.budget);
        input.insert("prompt".into(), trial_start.prompt.as_str().into());
        let (calls, turns) = (budget.calls, budget.turns);
        let budget =
            json!({"calls": calls, "turns": turns, "tokens": budget.tokens, "cost": budget.cost});
        input.insert("budget".into(), budget);
        if *seeded
            && let Some(sampling) = input.entry("sampling").or_insert(json!({})).as_object_mut()
        {
            // Some servers take only 32 bits, and a sign.
            sampling.insert("seed".into(), (self.agent_seed() & 0x7fff_ffff).into());
        }
        json::canonical(&Value::from(input).to_string()).ok()
    }

    pub(super) fn trace_guest(
        &self,
        builder: &mut TraceBuilder<'_>,
        trial_start: &TrialStart,
        run: RunId,
        times_us: &[u64],
    ) -> Result<()> {
        let run = Run::load(self.source, run)?;
        let request = &run.record.request;
        if !matches!(self.plan.system, System::Loop { guest, .. } if guest == request.guest.digest)
            || (request.seed, &request.toolbox)
                != (self.agent_seed(), &self.task.conditions.callees)
            || run.input != self.loop_input(trial_start)
        {
            return Err(forged("its episode has another agent, prompt, budget, toolbox or seed"));
        }
        let output = run.output.as_deref().and_then(|text| serde_json::from_str(text).ok());
        let mut output: Output = output.unwrap_or_else(|| stopped(&run));
        let mut children: VecDeque<RunId> = run.record.children().collect();
        let mut arguments = HashMap::new();
        let mut usage = Usage { turns: Some(0), human_interventions: Some(0), ..Usage::default() };
        usage.input_tokens = Some(0);
        usage.output_tokens = Some(0);
        usage.cost =
            run.input.as_deref().and_then(|input| json::members(input).get("prices").map(|_| 0.0));
        let messages = std::mem::take(&mut output.messages);
        let waiting = messages.last().is_some_and(|last| last.role != "assistant");
        for (index, message) in messages.into_iter().enumerate() {
            if message.role == "assistant" {
                count(&mut usage, &message);
                arguments.extend(message.calls.into_iter().map(|call| (call.id, call.arguments)));
            }
            let spent = &mut builder.spent;
            spent.tokens =
                usage.input_tokens.zip(usage.output_tokens).map(|(a, b)| a.saturating_add(b));
            spent.turns = usage.turns;
            spent.cost = usage.cost;
            spent.seconds = times_us.get(index).map(|us| *us as f64 / 1e6);
            let made = message.run.and_then(|run| children.iter().position(|child| *child == run));
            match (message.role.as_str(), made) {
                ("system", _) => builder.say(Speaker::System, &message.text),
                ("user", _) => builder.say(Speaker::User, &message.text),
                ("assistant", _) => {
                    let thinking = message.thinking.as_str().unwrap_or_default().to_owned();
                    builder.say_after(thinking, Speaker::Assistant, &message.text);
                }
                (_, Some(place)) => {
                    let mut due: Vec<RunId> = children.drain(..=place).collect();
                    let own = Run::load(self.source, due.remove(place))?;
                    self.add_unlisted_calls(builder, due)?;
                    builder.ran(&message.tool, own, Some(message.text))?;
                }
                _ if message.outcome == "skipped" => {}
                _ => {
                    let input = arguments.remove(&message.id).unwrap_or_default();
                    builder.refused(
                        (&message.tool, &input),
                        &message.text,
                        message.outcome != "denied",
                    );
                }
            }
        }
        self.add_unlisted_calls(builder, children)?;

        // A server that has sent nothing at all by the deadline has stalled.
        let stalled = run.record.result.outcome == Outcome::Timeout
            && waiting
            && run.record.observed.exchanges.is_empty();
        match output.failure {
            _ if stalled => {
                builder.end(Failure::Infrastructure, "the model never answered".to_owned())
            }
            Some(failure) => builder.end(failure, self.for_eval(&output.reason)),
            None if output.stop == "done" => {}
            None => builder.trace.notes.push(output.reason),
        }
        let trace = &mut builder.trace;
        trace.notes.extend(output.warnings);
        trace.fault = match output.stop.as_str() {
            "length" => Some(ReplyFault::CutOff),
            "refusal" => Some(ReplyFault::Refused),
            _ => None,
        };
        trace.is_checked = trace.failure != Some(Failure::Infrastructure);
        trace.usage = usage;
        trace.message = output.answer;
        trace.fuel = run.receipt.fuel;
        trace.run = Some(run.id);
        Ok(())
    }

    /// The loop gives its advice on keys for `run`, whose `--secret` is no option of `eval`.
    fn for_eval(&self, reason: &str) -> String {
        let variable = fumehood_providers::key_variable(self.plan.system.label());
        let place = format!("in {variable} or where --api-key-env says");
        reason.replacen("which the host adds with --secret", &place, 1)
    }

    /// Calls that the record has and the history lacks, as when the loop was stopped just after one.
    fn add_unlisted_calls(
        &self,
        builder: &mut TraceBuilder<'_>,
        runs: impl IntoIterator<Item = RunId>,
    ) -> Result<()> {
        for run in runs {
            let run = Run::load(self.source, run)?;
            let own = (run.record.request.guest.digest, &run.record.request.tool);
            let mut callees = self.task.conditions.callees.iter();
            let name = callees.find(|(_, callee)| (callee.guest, &callee.tool) == own);
            builder.ran(name.map_or("", |(name, _)| name), run, None)?;
        }
        Ok(())
    }
}

/// One turn that is not counted leaves the total unknown.
fn count(usage: &mut Usage, turn: &Message) {
    let add = |total: Option<u64>, more: Option<u64>| Some(total?.saturating_add(more?));
    usage.turns = add(usage.turns, Some(1));
    usage.input_tokens = add(usage.input_tokens, turn.usage.map(|used| used.input_tokens));
    usage.output_tokens = add(usage.output_tokens, turn.usage.map(|used| used.output_tokens));
    usage.cost = usage.cost.zip(turn.cost).map(|(total, more)| total + more);
    usage.model = turn.revision.clone().or(usage.model.take());
}

/// The output of a loop that gave none, from the history that it logged.
fn stopped(run: &Run) -> Output {
    let lines = run.stderr.lines().filter_map(|line| serde_json::from_str(line).ok());
    let messages: Vec<Message> = lines.collect();
    let last = messages.iter().rfind(|message| message.role == "assistant");
    let (failure, reason) = match run.record.result.outcome {
        Outcome::Timeout => (Failure::Budget, "its time ran out".to_owned()),
        Outcome::OutOfFuel => (Failure::Budget, "its fuel ran out".to_owned()),
        Outcome::Quota => (Failure::Budget, run.error().unwrap_or_default()),
        _ => {
            let why = run.error().unwrap_or("its output is not an episode".to_owned());
            (Failure::Infrastructure, format!("the agent loop failed: {why:.1000}"))
        }
    };
    let answer = last.map(|last| last.text.clone()).unwrap_or_default();
    Output { failure: Some(failure), reason, answer, messages, ..Output::default() }
}
