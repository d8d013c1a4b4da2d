//! Writes a scan as a SARIF log with one run.

use std::collections::BTreeMap;

use fumehood_sdk::{Result, Value, json};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{Level, check_count};
use crate::files::write_json;
use crate::problem::Problem;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(crate) struct Rule<'a> {
    pub(crate) id: &'a str,
    pub(crate) description: &'a str,
    pub(crate) help: &'a str,
    pub(crate) cwe: &'a [String],
    pub(crate) aliases: &'a [String],
    pub(crate) cvss: Option<f64>,
}

pub(crate) struct Entry<'a> {
    pub(crate) rule: Rule<'a>,
    pub(crate) level: Level,
    pub(crate) message: &'a str,
    pub(crate) file: &'a str,
    pub(crate) line: usize,
    pub(crate) end_line: usize,
    pub(crate) snippet: Option<&'a str>,
    pub(crate) properties: Value,
}

#[derive(Default)]
pub(crate) struct Log {
    indices: BTreeMap<String, usize>,
    rules: Vec<Value>,
    /// Kept as text, which takes a tenth of the memory of a `Value`.
    results: Vec<Box<RawValue>>,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(rename = "$schema")]
    schema: &'a str,
    version: &'a str,
    runs: [Run; 1],
}

#[derive(Serialize)]
struct Run {
    tool: Value,
    invocations: [Value; 1],
    results: Vec<Box<RawValue>>,
}

impl Log {
    pub(crate) fn add(&mut self, entry: Entry) -> Result<()> {
        let index = *self.indices.entry(entry.rule.id.to_owned()).or_insert_with(|| {
            self.rules.push(descriptor(&entry.rule));
            self.rules.len() - 1
        });
        let mut region = json!({"startLine": entry.line, "endLine": entry.end_line});
        if let Some(snippet) = entry.snippet {
            region["snippet"] = json!({"text": snippet});
        }
        self.results.push(to_raw_value(&json!({
            "ruleId": entry.rule.id,
            "ruleIndex": index,
            "level": entry.level,
            "message": message(entry.message),
            "locations": [location(entry.file, Some(region))],
            "properties": entry.properties,
        }))?);
        check_count(self.results.len())
    }

    /// Writes the log, with what was not checked as the run's notifications.
    pub(crate) fn write(self, path: &str, tool: &str, unchecked: &[Problem]) -> Result<()> {
        let notifications = unchecked.iter().map(|problem| {
            let region = problem.line.map(|line| json!({"startLine": line}));
            json!({
                "level": "warning",
                "message": message(&problem.reason),
                "locations": [location(&problem.file, region)],
            })
        });
        let run = Run {
            tool: json!({"driver": {
                "name": format!("fumehood scan {tool}"),
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": self.rules,
            }}),
            invocations: [json!({
                "executionSuccessful": true,
                "toolExecutionNotifications": notifications.collect::<Value>(),
            })],
            results: self.results,
        };
        write_json(path, &Document { schema: SCHEMA, version: "2.1.0", runs: [run] })
    }
}

fn descriptor(rule: &Rule) -> Value {
    let weaknesses = rule.cwe.iter().map(|cwe| format!("external/cwe/{}", cwe.to_lowercase()));
    let tags: Value = std::iter::once("security".to_owned()).chain(weaknesses).collect();
    let mut properties = json!({"tags": tags});
    if !rule.aliases.is_empty() {
        properties["aliases"] = json!(rule.aliases);
    }
    if let Some(cvss) = rule.cvss {
        properties["security-severity"] = json!(format!("{cvss:.1}"));
    }
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.description},
        "help": {"text": rule.help},
        "properties": properties,
    })
}

/// Viewers read `[text](target)` in a message as a link, unless its brackets are escaped.
fn message(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}

fn location(file: &str, region: Option<Value>) -> Value {
    let uri = utf8_percent_encode(file, ESCAPED).to_string();
    let mut physical = json!({"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}});
    if let Some(region) = region {
        physical["region"] = region;
    }
    json!({"physicalLocation": physical})
}
