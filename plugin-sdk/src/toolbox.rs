//! The other tools that the caller granted. Each call is a run of its own, with that tool's grants,
//! and is paid for from this run's fuel and time.
//!
//! Run this with `--allow-tool python`:
//!
//! ```
//! use fumehood_sdk::{Result, Verdict, json, toolbox};
//!
//! fn prints_42(code: &str) -> Result<Verdict> {
//!     let mut call = toolbox::Call::new("python_run");
//!     call.input = Some(json!({"code": code}));
//!     call.fuel = Some(1_000_000_000);
//!     let run = call.run()?;
//!     Ok(match (run.outcome.as_str(), run.stdout.trim()) {
//!         ("ok", "42") => Verdict::pass("it printed 42"),
//!         ("ok", other) => Verdict::fail(format!("it printed {other:?}")),
//!         (outcome, _) => Verdict::fail(format!("it ended as {outcome}")),
//!     })
//! }
//! ```

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Value, sys};

/// A tool that may be called.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Tool {
    /// The name to call it by.
    pub name: String,
    /// What it does.
    pub description: String,
    /// Whether its output is a verdict.
    pub verifier: bool,
    /// The JSON Schema of its input. A command has none.
    pub input_schema: Option<Value>,
    /// The names under which its plugin can be started as a program.
    #[serde(default)]
    pub commands: Vec<String>,
    /// Whether it has files, variables or origins of its own, which it would lack as a process.
    #[serde(default)]
    pub has_grants: bool,
}

/// A call to a tool.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// A plugin tool's input.
    pub input: Option<Value>,
    /// A command's arguments.
    pub args: Vec<String>,
    /// A command's stdin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<String>,
    /// Less fuel than the tool would get.
    pub fuel: Option<u64>,
    /// Less memory than it would get, in bytes.
    pub memory: Option<u64>,
}

/// How a call ended.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The child run's id.
    pub run: String,
    /// `ok`, `error`, `out-of-fuel`, `trap` and so on.
    pub outcome: String,
    /// The status that it exited with, if it exited.
    pub exit_code: Option<u32>,
    /// A plugin tool's result, or null.
    pub output: Value,
    /// A plugin tool's error, or nothing.
    pub error: String,
    /// What it wrote to stdout.
    pub stdout: String,
    /// What it wrote to stderr.
    pub stderr: String,
}

/// The tools that were granted, sorted by name.
pub fn list() -> Vec<Tool> {
    serde_json::from_str(&sys::list_tools()).unwrap_or_default()
}

impl Call {
    /// A call with no input.
    pub fn new(tool: impl Into<String>) -> Self {
        Self { tool: tool.into(), ..Self::default() }
    }

    /// Runs it. However the tool ends, that is a [`Run`]; an error says why there was none.
    pub fn run(&self) -> Result<Run> {
        let reply = sys::call_tool(&serde_json::to_string(self)?).map_err(Error::msg)?;
        Ok(serde_json::from_str(&reply)?)
    }
}
