//! The Python that runs inside the judge's processes, and what it reports.

use flate2::Crc;
use fumehood_sdk::process::Command;
use fumehood_sdk::{Result, fs};
use serde::Deserialize;

use crate::attempt::Attempt;
use crate::limits::Limits;
use crate::process;
use crate::scratch::Scratch;

/// Each module's name and source.
macro_rules! sources {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../driver/", $name, ".py")))),*] };
}

/// What a process compiles in order to run the driver's bytecode. Each word of it costs every start.
const START_BYTECODE: &str =
    "import marshal,sys;exec(marshal.loads(open(sys.argv[1],'rb',0).read()))";
/// The same for its sources, each of which follows its name and a space, and ends at a NUL.
const START_SOURCES: &str = "import sys
modules = dict(one.split(' ', 1) for one in open(sys.argv[1]).read().split('\\0'))
exec(modules['boot'])
main(modules, str)";
const SOURCES: &[(&str, &str)] = &sources![
    "boot",
    "judge_blame",
    "judge_cases",
    "judge_errors",
    "judge_graph",
    "judge_guard",
    "judge_job",
    "judge_links",
    "judge_mocks",
    "judge_names",
    "judge_operations",
    "judge_peer",
    "judge_program",
    "judge_remote",
    "judge_results",
    "judge_runners",
    "judge_shadows",
    "judge_solution",
    "judge_tests",
    "judge_twins",
    "judge_values",
    "judge_widen"
];
/// The modules as `scripts/judge-bytecode` compiled them for each interpreter, since compiling takes
/// longer than most tests do. Each file starts with the checksum of the sources that it came from.
const BYTECODE: [(&str, &[u8]); 2] = [
    ("CPython 3.14", include_bytes!("../driver/bytecode/cpython-314")),
    ("CPython 3.15", include_bytes!("../driver/bytecode/cpython-315")),
];

/// What a process is for.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Program,
    Solution,
    Tests,
}

impl Role {
    fn module(self) -> &'static str {
        match self {
            Self::Program => "judge_program",
            Self::Solution => "judge_solution",
            Self::Tests => "judge_tests",
        }
    }
}

/// The bytecode for the interpreter that a tool's description names, if it is of today's sources.
fn fresh_bytecode(description: &str) -> Option<&'static [u8]> {
    let (_, file) = BYTECODE.into_iter().find(|(name, _)| description.contains(name))?;
    let mut checksum = Crc::new();
    SOURCES.iter().for_each(|(_, source)| checksum.update(source.as_bytes()));
    file.strip_prefix(&checksum.sum().to_be_bytes())
}

/// A line that the driver writes to its stderr.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub(crate) enum Report {
    /// The solution is loaded.
    Ready,
    /// The tests are found.
    Plan { total: usize },
    /// The next test has ended.
    Result(Attempt),
    /// All tests that are left have this result.
    Fatal(Attempt),
    /// The solution broke the conversation.
    Broken { reason: String },
    /// The task is wrong.
    Fault { reason: String },
    /// No test asked anything of the solution.
    Unused,
    /// No more tests will run.
    Finished,
}

/// The reports among what a process wrote to its stderr. Each starts with its job's tag.
pub(crate) fn reports(stderr: &[u8], tag: &str) -> impl Iterator<Item = Report> {
    let lines = stderr.split(|byte| *byte == b'\n');
    lines.filter_map(|line| serde_json::from_slice(line.strip_prefix(tag.as_bytes())?).ok())
}

/// The driver's file, ready for processes to load.
#[derive(Clone)]
pub(crate) struct Driver {
    path: String,
    start: &'static str,
}

impl Driver {
    pub(crate) fn install(scratch: &Scratch) -> Result<Self> {
        let python = process::require("python3", "python")?;
        let path = format!("{}/driver", scratch.folder("driver")?);
        if let Some(bytecode) = fresh_bytecode(&python.description) {
            fs::write(&path, bytecode)?;
            return Ok(Self { path, start: START_BYTECODE });
        }
        let sources: Vec<String> =
            SOURCES.iter().map(|(name, text)| format!("{name} {text}")).collect();
        fs::write(&path, sources.join("\0"))?;
        Ok(Self { path, start: START_SOURCES })
    }

    /// A confined interpreter that works in a folder. `job` is the path of its instructions.
    pub(crate) fn command(&self, role: Role, job: &str, work: &str, limits: &Limits) -> Command {
        let command = process::confined("python3", work, limits).readable(&self.path);
        command.args(["-I", "-c", self.start, &self.path, role.module(), job])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_pythons_bytecode_is_fresh() {
        let description = include_str!("../../../runtimes/python/description.json");
        assert!(fresh_bytecode(description).is_some(), "run scripts/judge-bytecode");
    }
}
