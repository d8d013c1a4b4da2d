//! What a guest offers, and the check of an input against a tool's schema.

pub(crate) mod fields;
mod misfit;
mod schema;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use fumehood_record::json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::own::OwnFolder;
use crate::{Error, InstalledFiles, Result};
use misfit::Misfit;
use schema::Schema;

/// The largest description, in bytes.
pub(crate) const MAX_DESCRIPTION: u64 = 1 << 20;
/// The most commands that a guest may have, and the most guests that it may start.
const MAX_COMMANDS: usize = 64;

/// How a guest is called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum GuestKind {
    /// It has tools, which take and return JSON.
    #[default]
    Plugin,
    /// It takes arguments and stdin, and exits with a status.
    Command,
    /// Its exported functions are its tools, with JSON mapped to their WIT types.
    Component,
}

/// What a guest says of itself. All of its text is the guest's own.
#[derive(Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Description {
    /// How it is called.
    #[serde(skip_deserializing)]
    pub kind: GuestKind,
    /// Its own name.
    #[serde(default)]
    pub name: String,
    /// Its version.
    #[serde(default)]
    pub version: String,
    /// What it is for.
    #[serde(default)]
    pub description: String,
    /// What it would like to be granted, for a person to read. It grants nothing.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub needs: Value,
    /// The names under which it can be started as a program.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    /// The guests whose commands it needs: built-in plugins, or the commands of an installed runtime.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub starts: Vec<String>,
    /// Its tools. A command has none.
    pub tools: Vec<Tool>,
    /// The folders that come with it, by guest path.
    #[serde(skip)]
    pub(crate) folders: BTreeMap<String, Arc<OwnFolder>>,
}

/// One tool of a guest.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it does.
    #[serde(default)]
    pub description: String,
    /// Whether its output is a verdict.
    #[serde(default)]
    pub verifier: bool,
    /// Whether it gives up the right to change a workspace. The host holds it to that.
    #[serde(default)]
    pub read_only: bool,
    /// The JSON Schema of its input.
    pub input_schema: Value,
    /// The JSON Schema of its output, if it gives one.
    #[serde(default)]
    pub output_schema: Option<Value>,
    #[serde(skip)]
    validator: OnceLock<Result<Arc<Schema>, String>>,
    #[serde(skip)]
    output_validator: OnceLock<Result<Arc<Schema>, String>>,
}

/// Whether a tool, a plugin or a workspace can have this name.
pub fn is_identifier(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    (1..=64).contains(&name.len()) && name.bytes().all(allowed)
}

/// Refuses a JSON text that would take many times its size in memory once it is parsed.
pub(crate) fn check_weight(what: &str, text: &str) -> Result<()> {
    if json::is_too_heavy(text) {
        let message = format!("{what} {}", json::TOO_HEAVY);
        return Err(Error::call(message, "pass bulk data as a file"));
    }
    Ok(())
}

impl Description {
    pub(crate) fn command() -> Self {
        Self { kind: GuestKind::Command, ..Self::default() }
    }

    /// Describes a component's exported functions, each by its name and its input's schema.
    pub(crate) fn component(functions: impl Iterator<Item = (String, Value)>) -> Self {
        let tool = |(name, input_schema)| Tool {
            name,
            description: String::new(),
            verifier: false,
            read_only: false,
            input_schema,
            output_schema: None,
            validator: OnceLock::new(),
            output_validator: OnceLock::new(),
        };
        Self { kind: GuestKind::Component, tools: functions.map(tool).collect(), ..Self::default() }
    }

    /// Reads what a plugin's `describe` returned.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        if text.len() as u64 > MAX_DESCRIPTION {
            return Err("it is larger than the limit of 1MiB".to_owned());
        }
        let description: Self = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let mut names = HashSet::new();
        for Tool { name, .. } in &description.tools {
            if !is_identifier(name) {
                return Err(format!("{name:?} is not 1 to 64 letters, digits, `_` or `-`"));
            }
            if !names.insert(name) {
                return Err(format!("two tools are named {name}"));
            }
        }
        if description.commands.len().max(description.starts.len()) > MAX_COMMANDS {
            return Err(format!("`commands` or `starts` has more than {MAX_COMMANDS} names"));
        }
        let is_command = |name: &String| is_identifier(&name.replace(['+', '.'], "_"));
        let misnamed = description.commands.iter().find(|name| !is_command(name));
        if let Some(name) = misnamed.or(description.starts.iter().find(|name| !is_identifier(name)))
        {
            return Err(format!("{name:.80?} cannot be the name of a command"));
        }
        Ok(description)
    }

    /// Takes in the files that come with the guest, and what they say of themselves.
    pub(crate) fn add_files(&mut self, files: InstalledFiles, contents: Option<&Path>) {
        for tool in self.tools.iter_mut().filter(|_| !files.note.is_empty()) {
            tool.description = format!("{} {}", tool.description, files.note.trim());
        }
        self.folders = OwnFolder::all(files, contents);
    }

    /// The JSON that [`parse`](Self::parse) reads.
    pub(crate) fn to_text(&self) -> String {
        serde_json::to_string(self).expect("a description is plain data")
    }

    /// The tool with this name, or with no name, the only one.
    pub fn tool(&self, guest: &str, name: Option<&str>) -> Result<&Tool> {
        let found = match (name, self.tools.as_slice()) {
            (None, [only]) => Some(only),
            (name, tools) => tools.iter().find(|tool| Some(tool.name.as_str()) == name),
        };
        found.ok_or_else(|| {
            let names: Vec<&str> = self.tools.iter().map(|tool| tool.name.as_str()).collect();
            let message = match name {
                Some(name) => format!("{guest} has no tool named {name:?}"),
                None => format!("{guest} has {} tools, and none was named", names.len()),
            };
            let hint = match self.tools.as_slice() {
                [only] => format!("it has one tool, and {}", only.usage()),
                _ => format!("name one after the guest: {}", names.join(", ")),
            };
            Error::call(message, hint)
        })
    }
}

impl Tool {
    /// Says which fields the tool takes, as a hint.
    pub(crate) fn usage(&self) -> String {
        let fields: Vec<String> = (self.fields().iter())
            .map(|field| {
                format!("{}{}", field.name, if field.required { "" } else { " (optional)" })
            })
            .collect();
        match fields.as_slice() {
            [] => format!("`fumehood describe` shows what {} takes", self.name),
            _ => {
                format!("{} takes {}, each as KEY=VALUE or KEY=@FILE", self.name, fields.join(", "))
            }
        }
    }

    /// Checks a JSON text against the input's schema.
    pub fn validate(&self, input: &str) -> Result<()> {
        let unusable = |why: &str| {
            let message = format!("the input schema of {} cannot be used: {why}", self.name);
            Error::guest(message, "tell the plugin's author")
        };
        let schema = self.validator.get_or_init(|| Schema::new(&self.input_schema));
        let schema = schema.as_ref().map_err(|why| unusable(why))?;
        let refuse =
            |why| Error::call(format!("the input does not fit {}: {why}", self.name), self.usage());
        check_weight("the input", input)?;
        let input: Value =
            serde_json::from_str(input).map_err(|_| refuse("it is not JSON".to_owned()))?;
        let Some(misfit) = schema.misfit(&input).map_err(|why| unusable(&why))? else {
            return Ok(());
        };
        Err(refuse(match (&misfit, self.unknown_field(&input)) {
            // A field that is missing is often one that is misspelt.
            (Misfit { lacks_field: true, .. }, Some(name)) => {
                format!("{misfit}, and there is no field {}", json::quote(&format!("{name:.80}")))
            }
            _ => misfit.to_string(),
        }))
    }

    /// A field of an input that the schema forbids.
    fn unknown_field<'a>(&self, input: &'a Value) -> Option<&'a String> {
        let is_closed = self.input_schema["additionalProperties"] == false;
        let known = self.input_schema["properties"].as_object().filter(|_| is_closed)?;
        input.as_object()?.keys().find(|name| !known.contains_key(*name))
    }

    /// Checks a result against the output's schema, if there is one, and says where it does not fit.
    #[doc(hidden)]
    pub fn validate_output(&self, output: &Value) -> Result<(), String> {
        let Some(schema) = &self.output_schema else { return Ok(()) };
        let schema = self.output_validator.get_or_init(|| Schema::new(schema)).clone();
        let misfit = schema.and_then(|schema| schema.misfit(output));
        let misfit = misfit.map_err(|why| format!("the output schema cannot be used: {why}"))?;
        misfit.map_or(Ok(()), |misfit| Err(misfit.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn tool_names_are_plain_and_unique() {
        let with = |names: &[&str]| {
            let tools: Value =
                names.iter().map(|name| json!({"name": name, "input_schema": {}})).collect();
            Description::parse(&json!({"tools": tools, "later": 1}).to_string())
        };
        assert_eq!(with(&["a", "B-2_"]).unwrap().tools.len(), 2);
        for names in [&["a", "a"][..], &[""], &["a b"], &["\x1b[0m"]] {
            assert!(with(names).is_err(), "{names:?}");
        }
    }
}
