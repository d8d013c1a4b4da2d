//! An evaluation as a log of Inspect's: a zip archive of JSON, with a member for each trial.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use serde_json::{Map, Value, json};

use super::{Turn, arguments, call_facts, numbered, turns, without_nulls};
use crate::text::clip;
use crate::{
    Check, Evaluation, Failure, Layer, ReplyFault, Report, Speaker, Trial, Verdict, words,
};

/// The scorer that says whether a trial passed. Checks are scorers too, named `ROLE:NAME`.
const PASSED: &str = "passed";
/// How many checks have their rates in the header. Each sample has all of its own.
const MOST_SCORERS: usize = 20;
/// The time of an evaluation that does not say when it started. A log needs one.
const NO_TIME: &str = "1970-01-01T00:00:00Z";

/// The bytes of an `.eval` file. A task is a sample, and a trial is an epoch of it.
pub fn inspect_log(report: &Report) -> io::Result<Vec<u8>> {
    let evaluation = &report.evaluation;
    let model = evaluation.model().unwrap_or_else(|| "none/none".into());
    let mut archive = ZipArchiveWriter::new(Vec::new());
    let mut summaries = Vec::new();
    for (epoch, trial) in evaluation.by_task().flat_map(numbered) {
        let sample = sample(trial, epoch, &model);
        add(
            &mut archive,
            &format!("samples/{}_epoch_{epoch}.json", sample_id(&trial.task_id)),
            &sample,
        )?;
        summaries.push(summary(trial, sample));
    }
    add(&mut archive, "summaries.json", &summaries.into())?;
    add(&mut archive, "header.json", &header(report, &model))?;
    archive.finish().map_err(io::Error::other)
}

fn add(archive: &mut ZipArchiveWriter<Vec<u8>>, name: &str, value: &Value) -> io::Result<()> {
    let file = archive.new_file(name).compression_method(CompressionMethod::DEFLATE);
    let (mut entry, config) = file.start().map_err(io::Error::other)?;
    let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::fast()));
    writer.write_all(value.to_string().as_bytes())?;
    let (encoder, descriptor) = writer.finish().map_err(io::Error::other)?;
    encoder.finish()?;
    entry.finish(descriptor).map_err(io::Error::other)?;
    Ok(())
}

/// A task's id, with whatever a path in an archive cannot hold percent-encoded. Inspect finds a
/// sample by the path that its id makes.
fn sample_id(task: &str) -> String {
    let is_path = task.split('/').all(|name| !["", ".", ".."].contains(&name));
    let spelling =
        |c: char| match c.is_ascii_control() || "%:\\".contains(c) || (c == '/' && !is_path) {
            true => format!("%{:02X}", u32::from(c)),
            false => c.to_string(),
        };
    task.chars().map(spelling).collect()
}

fn header(report: &Report, model: &str) -> Value {
    let evaluation = &report.evaluation;
    let trials = &evaluation.trials;
    let started = evaluation.started.as_deref().unwrap_or(NO_TIME);
    let finished = evaluation.finished.as_deref().unwrap_or(started).max(started);
    let id = evaluation.digest.as_deref().unwrap_or(&evaluation.name);
    let ids = Vec::from_iter(report.success.by_task.iter().map(|task| sample_id(&task.task_id)));
    let epochs = evaluation.by_task().flat_map(numbered).map(|(epoch, _)| epoch).max();
    let total =
        |of: fn(&Trial) -> Option<u64>| trials.iter().filter_map(of).reduce(u64::saturating_add);
    let cost = trials.iter().filter_map(|trial| trial.cost).reduce(|sum, cost| sum + cost);
    let usage = usage(total(|trial| trial.input_tokens), total(|trial| trial.output_tokens), cost);
    json!({
        "version": 2,
        "status": "success",
        "eval": {
            "eval_id": id,
            "run_id": id,
            "task_id": id,
            "created": started,
            "task": evaluation.name,
            "dataset": {"name": evaluation.name, "samples": ids.len(), "sample_ids": ids},
            "model": model,
            "config": {"epochs": epochs},
            "metadata": metadata(evaluation, &report.warnings),
        },
        "plan": {"name": "fumehood", "steps": [], "config": {}},
        "results": {
            "total_samples": evaluation.planned.unwrap_or(0).max(trials.len() as u64),
            "completed_samples": trials.len(),
            "scores": scores(report),
        },
        "stats": {"started_at": started, "completed_at": finished, "model_usage": by_model(model, usage)},
    })
}

fn metadata(evaluation: &Evaluation, warnings: &[String]) -> Value {
    without_nulls(json!({
        "fumehood": evaluation.setting(Layer::Environment, "fumehood"),
        "claim": evaluation.claim,
        "digest": evaluation.digest,
        "settings": evaluation.settings,
        "commands": evaluation.commands,
        "warnings": warnings,
    }))
}

/// The report's own figures, in which a trial that broke down counts as not passed.
fn scores(report: &Report) -> Vec<Value> {
    let score = |name: &str, trials: usize, metrics: &[(&str, Option<f64>)]| {
        let metrics = metrics.iter().filter_map(|(name, value)| {
            Some(((*name).to_owned(), json!({"name": name, "value": (*value)?})))
        });
        json!({"name": name, "scorer": name, "scored_samples": trials, "metrics": Map::from_iter(metrics)})
    };
    let [low, high] = report.success.headline.interval;
    let metrics = [
        ("accuracy", report.success.overall.rate),
        ("ci95_low", Some(low)),
        ("ci95_high", Some(high)),
        ("mean_score", report.answers.mean_score),
        ("majority_vote", report.answers.majority_vote.as_ref().map(|vote| vote.rate)),
    ];
    let checks = report.checks.checks.iter().take(MOST_SCORERS).map(|check| {
        let name = format!("{}:{}", check.role.code(), check.name);
        score(&name, check.rate.trials, &[("accuracy", check.rate.rate)])
    });
    [score(PASSED, report.success.overall.trials, &metrics)].into_iter().chain(checks).collect()
}

fn usage(input: Option<u64>, output: Option<u64>, cost: Option<f64>) -> Option<Value> {
    let total = input?.saturating_add(output?);
    Some(
        json!({"input_tokens": input, "output_tokens": output, "total_tokens": total, "total_cost": cost}),
    )
}

fn by_model(model: &str, usage: Option<Value>) -> Map<String, Value> {
    usage.map(|usage| (model.to_owned(), usage)).into_iter().collect()
}

fn sample(trial: &Trial, epoch: u64, model: &str) -> Value {
    let turns = trial.trace.as_ref().map(turns).unwrap_or_default();
    let mut messages: Vec<Value> = turns.iter().flat_map(messages).collect();
    for (message, number) in messages.iter_mut().zip(1..) {
        message["id"] = format!("message_{number}").into();
    }
    let reply = trial.trace.as_ref().and_then(|trace| trace.answer.as_deref());
    let stop_reason = match trial.reply_fault() {
        Some(ReplyFault::CutOff) => "max_tokens",
        Some(ReplyFault::Refused) => "content_filter",
        _ if matches!(trial.failure, None | Some(Failure::Task | Failure::Verifier)) => "stop",
        _ => "unknown",
    };
    let choice = reply.map(|reply| {
        json!({"message": {"role": "assistant", "content": reply}, "stop_reason": stop_reason})
    });
    let mut scores = Map::from_iter([(PASSED.to_owned(), trial_score(trial))]);
    scores.extend(trial.checks.iter().map(check_score));
    let error = error(trial).map(
        |message| json!({"message": message, "traceback": message, "traceback_ansi": message}),
    );
    without_nulls(json!({
        "id": sample_id(&trial.task_id),
        "epoch": epoch,
        "input": trial.prompt().unwrap_or_default(),
        // A task's answer is in its checks, and may be hidden.
        "target": "",
        "messages": messages,
        "output": {"model": model, "choices": Vec::from_iter(choice), "completion": reply.unwrap_or_default()},
        "scores": scores,
        "metadata": without_nulls(json!({
            "run": trial.run,
            "group": trial.group,
            "family": trial.family,
            "failure": trial.failure,
            "reply_fault": trial.reply_fault(),
        })),
        "store": {},
        "events": [],
        "attachments": {},
        "model_usage": by_model(model, usage(trial.input_tokens, trial.output_tokens, trial.cost)),
        "total_time": trial.wall_clock_hours.map(|hours| hours * 3600.0),
        "error": error,
    }))
}

/// Why a trial says nothing about its agent, if it broke down.
fn error(trial: &Trial) -> Option<&str> {
    trial.broke_down().then(|| trial.notes.as_deref().unwrap_or("an infrastructure failure"))
}

/// What the viewer lists of a sample before it is opened.
fn summary(trial: &Trial, mut sample: Value) -> Value {
    let mut summary = json!({
        "input": clip(trial.prompt().unwrap_or_default(), 1000),
        "error": error(trial),
        "completed": true,
        "message_count": sample["messages"].as_array().map(Vec::len),
    });
    for key in ["id", "epoch", "target", "scores", "metadata", "model_usage", "total_time"] {
        summary[key] = sample[key].take();
    }
    without_nulls(summary)
}

/// Inspect's letters for correct and incorrect.
fn letter(passed: bool) -> &'static str {
    if passed { "C" } else { "I" }
}

fn trial_score(trial: &Trial) -> Value {
    without_nulls(json!({
        "value": letter(trial.verifier_passed),
        "answer": trial.answer_check().and_then(|check| check.answer.as_ref()),
        "explanation": words::why(trial),
        "metadata": without_nulls(json!({"run": trial.run, "score": trial.score()})),
    }))
}

fn check_score(check: &Check) -> (String, Value) {
    let score = without_nulls(json!({
        "value": letter(check.verdict == Verdict::Pass),
        "answer": check.answer,
        "explanation": words::finding(check),
        "metadata": without_nulls(json!({
            "run": check.run,
            "verdict": check.verdict,
            "score": check.score,
            "failed_cases": Some(&check.failed_cases).filter(|all| !all.is_empty()),
        })),
    }));
    (format!("{}:{}", check.role.code(), check.name), score)
}

/// A turn's own message, and then one for the result of each of its calls.
fn messages(turn: &Turn<'_>) -> Vec<Value> {
    let role = match turn.from {
        Speaker::System => "system",
        Speaker::User | Speaker::Human => "user",
        Speaker::Assistant => "assistant",
    };
    let mut own = json!({"role": role, "content": turn.text});
    if !turn.thinking.is_empty() {
        own["content"] = json!([{"type": "reasoning", "reasoning": turn.thinking}, {"type": "text", "text": turn.text}]);
    }
    if !turn.calls.is_empty() {
        let calls = turn.calls.iter().map(|(id, call)| {
            let arguments = arguments(call).unwrap_or_default();
            json!({"id": id, "function": call.tool, "arguments": arguments, "type": "function"})
        });
        own["tool_calls"] = calls.collect();
    }
    let results = turn.calls.iter().map(|(id, call)| {
        let error = match call.outcome.as_deref() {
            Some("ok") => None,
            Some("timeout") => Some("timeout"),
            Some(_) => Some("unknown"),
            None => Some("parsing"),
        };
        without_nulls(json!({
            "role": "tool",
            "tool_call_id": id,
            "function": call.tool,
            "content": call.output,
            "error": error.map(|kind| json!({"type": kind, "message": call.output})),
            "metadata": call_facts(call),
        }))
    });
    [own].into_iter().chain(results).collect()
}
