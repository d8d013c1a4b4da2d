//! The toolbox as a model sees it: names that providers take, and results as text.

use std::collections::BTreeMap;

use chat::{ToolCall, plain_name};
use fumehood_sdk::toolbox::{self, Call, Run};
use fumehood_sdk::{Value, input, json};

use crate::End;
use crate::api::{Stop, ToolResult};

/// The host's words when the toolbox's own budget is used up. They are fixed by the profile.
const EXHAUSTED: &str = "no more calls are allowed";

pub(crate) struct Tools {
    /// By the names that the model uses.
    granted: BTreeMap<String, toolbox::Tool>,
    result_bytes: usize,
    show_runs: bool,
}

/// A command's input.
#[input]
#[derive(Default)]
#[serde(default)]
struct Invocation {
    args: Vec<String>,
    stdin: Option<String>,
}

impl Tools {
    /// The granted tools, and what the model is told of them.
    pub(crate) fn list(result_bytes: usize, show_runs: bool) -> (Self, Vec<chat::Tool>) {
        let mut tools = toolbox::list();
        // A name that needs no change is never the one that has to give way.
        tools.sort_by_key(|tool| plain_name(&tool.name) != tool.name);
        let mut granted = BTreeMap::new();
        for tool in tools {
            let plain = plain_name(&tool.name);
            let numbered = (2..).map(|number| format!("{plain:.56}_{number}"));
            let mut names = [plain.clone()].into_iter().chain(numbered);
            granted
                .insert(names.find(|name| !granted.contains_key(name)).unwrap_or_default(), tool);
        }
        let offered = granted.iter().map(|(name, tool)| offer(name, tool)).collect();
        (Self { granted, result_bytes, show_runs }, offered)
    }

    /// A tool goes by its name in the toolbox too, since a task's text may use that.
    fn find(&self, name: &str) -> Option<&toolbox::Tool> {
        self.granted.get(name).or_else(|| self.granted.values().find(|tool| tool.name == name))
    }

    /// Makes a call. An error means that the toolbox allows no more.
    pub(crate) fn call(&self, asked: &ToolCall, cut_off: bool) -> Result<ToolResult, End> {
        let Some(tool) = self.find(&asked.name) else {
            // The host refuses it too, and so the attempt is among the record's denials.
            drop(Call::new(&asked.name).run());
            let names = Vec::from_iter(self.granted.keys().map(String::as_str)).join(", ");
            let names = if names.is_empty() { "none" } else { &names };
            let why = format!("there is no tool named {:?}. The tools are: {names}", asked.name);
            return Ok(self.result(asked, "denied", &why, None));
        };
        let call = match cut_off {
            true => Err("the reply was cut off at its limit of tokens; write less".to_owned()),
            false => prepare(tool, asked),
        };
        Ok(match call.and_then(|call| call.run().map_err(|error| error.to_string())) {
            Ok(run) => self.result(asked, &run.outcome, &render(&run), Some(&run.run)),
            Err(why) if why == EXHAUSTED => {
                return Err((Stop::Calls, "the toolbox allows no more calls".to_owned()));
            }
            Err(why) => self.result(asked, "invalid", &why, None),
        })
    }

    pub(crate) fn skip(&self, asked: &ToolCall, why: &str) -> ToolResult {
        self.result(asked, "skipped", why, None)
    }

    fn result(&self, asked: &ToolCall, outcome: &str, text: &str, run: Option<&str>) -> ToolResult {
        let (text, cut) = shorten(text, self.result_bytes);
        ToolResult {
            id: asked.id.clone(),
            tool: self.find(&asked.name).map_or(&asked.name, |tool| &tool.name).clone(),
            input: asked.input().unwrap_or_default(),
            outcome: outcome.to_owned(),
            text: match run {
                Some(run) if self.show_runs => format!("{text}\n[run {run:.16}]"),
                Some(_) => text,
                None => format!("{outcome}: {text}"),
            },
            run: run.map(String::from),
            cut,
        }
    }
}

fn offer(name: &str, tool: &toolbox::Tool) -> chat::Tool {
    let (description, schema) = match &tool.input_schema {
        Some(schema) => (tool.description.clone(), schema.clone()),
        None => (
            "Runs a command-line program.".to_owned(),
            json!({"additionalProperties": false, "properties": {
                "args": {"type": "array", "items": {"type": "string"}},
                "stdin": {"type": "string"},
            }}),
        ),
    };
    chat::Tool { name: name.to_owned(), description, schema }
}

fn prepare(tool: &toolbox::Tool, asked: &ToolCall) -> Result<Call, String> {
    let (mut call, input) = (Call::new(&tool.name), asked.input()?);
    if tool.input_schema.is_some() {
        call.input = Some(input);
    } else {
        let Invocation { args, stdin } = serde_json::from_value(input).map_err(|error| {
            format!("{error}. A command takes `args`, a list of strings, and `stdin`, a string")
        })?;
        (call.args, call.stdin) = (args, stdin);
    }
    Ok(call)
}

/// What a run returned and printed, and last of all how it failed, since the end is never cut.
fn render(run: &Run) -> String {
    let output = match &run.output {
        Value::Null => String::new(),
        Value::Object(members) if members.is_empty() => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let stderr = (!run.stderr.is_empty()).then(|| format!("stderr:\n{}", run.stderr));
    let failure = (run.outcome != "ok").then(|| match (run.error.as_str(), run.exit_code) {
        ("", Some(status)) => format!("{}: exit status {status}", run.outcome),
        ("", None) => format!("{}: the tool was stopped", run.outcome),
        (error, _) => format!("{}: {error}", run.outcome),
    });
    let parts = [output, run.stdout.clone()].into_iter().chain(stderr).chain(failure);
    let parts: Vec<String> = parts.filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { "(no output)".to_owned() } else { parts.join("\n") }
}

/// The start and the end of a text, and how many bytes were cut between them.
fn shorten(whole: &str, limit: usize) -> (String, usize) {
    if whole.len() <= limit {
        return (whole.to_owned(), 0);
    }
    let head = whole.floor_char_boundary(limit - limit / 4);
    let tail = whole.ceil_char_boundary(whole.len() - limit / 4);
    let cut = tail - head;
    (format!("{}\n[{cut} bytes cut]\n{}", &whole[..head], &whole[tail..]), cut)
}
