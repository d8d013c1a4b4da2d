//! Running the solution on one case.

use fumehood_sdk::toolbox::{self, Call, Run};
use fumehood_sdk::{Result, ensure, json};
use serde::Serialize;

use crate::case::Trial;
use crate::plain::{Plain, same_output};

const TOOL: &str = "python_run";
/// Calls the function and prints what it returns. It shares an interpreter with the solution, so it
/// is not trusted: a solution that prints the same has only found another way to return.
const CALLER: &str = include_str!("caller.py");
const MARK: &str = "\n\u{1e}returned ";

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Pass,
    Wrong,
    Error,
    OutOfFuel,
    OutOfMemory,
    Skipped,
}

#[derive(Serialize)]
pub(crate) struct Attempt {
    pub(crate) status: Status,
    /// Never the expected value.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) reason: String,
    run: Option<String>,
}

impl Attempt {
    pub(crate) fn skipped(why: &str) -> Self {
        Self { status: Status::Skipped, reason: format!("skipped: {why}"), run: None }
    }
}

pub(crate) fn require_python() -> Result<()> {
    let granted = toolbox::list().iter().any(|tool| tool.name == TOOL);
    ensure!(granted, "the judge needs the python tool; grant it with `--allow-tool python`");
    Ok(())
}

impl Trial<'_> {
    pub(crate) fn attempt(&self, source: &str, fuel: u64, tolerance: f64) -> Result<Attempt> {
        let mut call = Call::new(TOOL);
        call.fuel = Some(fuel);
        call.input = Some(match self {
            Self::Function { entry, args, kwargs, .. } => {
                json!({"code": CALLER, "args": [source, entry, args, kwargs]})
            }
            Self::Program { stdin, .. } => json!({"code": source, "stdin": stdin}),
        });
        let run = call.run()?;
        let (status, reason) = match run.outcome.as_str() {
            "ok" => self.compare(&run, tolerance),
            // `os._exit(0)` is a program's quick way out.
            "error" if run.exit_code == Some(0) => self.compare(&run, tolerance),
            "error" => (Status::Error, format!("{:.300}", run.error)),
            "out-of-fuel" => (Status::OutOfFuel, "it ran out of fuel".to_owned()),
            "out-of-memory" => (Status::OutOfMemory, "it ran out of memory".to_owned()),
            other => (Status::Error, format!("it ended as {other}")),
        };
        Ok(Attempt { status, reason, run: Some(run.run) })
    }

    fn compare(&self, run: &Run, tolerance: f64) -> (Status, String) {
        let (right, reason) = match self {
            Self::Program { stdout, .. } => (
                same_output(&run.stdout, stdout, tolerance),
                format!("it printed {:?}", format!("{:.200}", run.stdout)),
            ),
            Self::Function { expected, .. } => {
                let last = run.stdout.rsplit_once(MARK).filter(|_| run.outcome == "ok");
                let Some(text) = last.and_then(|(_, rest)| rest.lines().next()) else {
                    return (Status::Error, "it exited before the function returned".to_owned());
                };
                let right =
                    Plain::parse(text).is_some_and(|value| value.matches(expected, tolerance));
                (right, format!("it returned {text:.200}"))
            }
        };
        if right { (Status::Pass, String::new()) } else { (Status::Wrong, reason) }
    }
}
