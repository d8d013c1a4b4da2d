//! Traces in Harbor's Agent Trajectory Interchange Format, a file for each trial.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Turn, arguments, call_facts, numbered, turns, without_nulls};
use crate::{Evaluation, Layer, Report, Speaker, Trial};

/// The first version in which a call and its result have a place for a run id.
const VERSION: &str = "ATIF-v1.7";
/// What is escaped in a file's name.
const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// How much of a task's id a file's name holds, in bytes.
const LONGEST_NAME: usize = 160;

/// The name and the contents of a file for each trial that has a trace.
pub fn atif_files(report: &Report) -> impl Iterator<Item = (String, Value)> {
    let evaluation = &report.evaluation;
    evaluation.by_task().flat_map(numbered).filter_map(move |(number, trial)| {
        let name = format!("{}.{number}", file_stem(&trial.task_id));
        Some((format!("{name}.json"), trajectory(evaluation, trial, &name)?))
    })
}

/// A task's id as a part of a file's name, which no other id gives.
fn file_stem(task: &str) -> String {
    let escaped = utf8_percent_encode(task, UNSAFE).to_string();
    if escaped.len() <= LONGEST_NAME {
        return escaped;
    }
    let digest: String =
        Sha256::digest(task)[..16].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{}~{digest}", &escaped[..LONGEST_NAME])
}

fn trajectory(evaluation: &Evaluation, trial: &Trial, name: &str) -> Option<Value> {
    let turns = Some(turns(trial.trace.as_ref()?)).filter(|turns| !turns.is_empty())?;
    let steps: Vec<Value> =
        turns.iter().zip(1..).map(|(turn, number)| step(turn, number)).collect();
    let agent = evaluation.setting(Layer::Scaffold, "agent").unwrap_or("unknown");
    let (agent, version) = match agent.strip_prefix("loop@") {
        Some(digest) => ("fumehood", digest),
        None => (agent, "unknown"),
    };
    let id = format!("{}/{name}", evaluation.name);
    Some(without_nulls(json!({
        "schema_version": VERSION,
        "session_id": trial.run.as_ref().unwrap_or(&id),
        "trajectory_id": id,
        "agent": without_nulls(json!({"name": agent, "version": version, "model_name": evaluation.model()})),
        "final_metrics": without_nulls(json!({
            "total_prompt_tokens": trial.input_tokens,
            "total_completion_tokens": trial.output_tokens,
            "total_steps": steps.len(),
            // The format's own field is in dollars, and prices may be in any currency.
            "extra": trial.cost.map(|cost| json!({"cost": cost})),
        })),
        "steps": steps,
        "notes": trial.notes,
        "extra": without_nulls(json!({
            "evaluation": evaluation.name,
            "task_id": trial.task_id,
            "trial": trial.trial,
            "run": trial.run,
            "verifier_passed": trial.verifier_passed,
            "score": trial.score(),
            "failure": trial.failure,
            "reply_fault": trial.reply_fault(),
            "checks": trial.checks,
        })),
    })))
}

fn step(turn: &Turn<'_>, number: usize) -> Value {
    let source = match turn.from {
        Speaker::System => "system",
        Speaker::User | Speaker::Human => "user",
        Speaker::Assistant => "agent",
    };
    let mut step = json!({"step_id": number, "source": source, "message": turn.text});
    if turn.from == Speaker::Assistant && !turn.thinking.is_empty() {
        step["reasoning_content"] = turn.thinking.into();
    }
    if !turn.calls.is_empty() {
        let calls = turn.calls.iter().map(|(id, call)| {
            let arguments = arguments(call).unwrap_or_default();
            json!({"tool_call_id": id, "function_name": call.tool, "arguments": arguments})
        });
        let results = turn.calls.iter().map(|(id, call)| {
            json!({"source_call_id": id, "content": call.output, "extra": call_facts(call)})
        });
        step["tool_calls"] = calls.collect();
        step["observation"] = json!({"results": results.collect::<Value>()});
    }
    step
}
