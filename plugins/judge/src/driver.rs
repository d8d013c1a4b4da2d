//! The Python that runs inside the judge's processes, and what it reports.

use fumehood_sdk::process::Command;
use fumehood_sdk::{Result, fs};
use serde::Deserialize;

use crate::attempt::Attempt;
use crate::limits::Limits;
use crate::process;
use crate::scratch::Scratch;

/// Each module as its name, a new line and its source, with NULs between them.
macro_rules! sources {
    ($first:literal $(, $name:literal)*) => {
        concat!(sources!(@ $first) $(, "\0", sources!(@ $name))*)
    };
    (@ $name:literal) => {
        concat!($name, "\n", include_str!(concat!("../driver/", $name, ".py")))
    };
}

const BOOT: &str = include_str!("../driver/boot.py");
const SOURCES: &str = sources!(
    "judge_cases",
    "judge_errors",
    "judge_graph",
    "judge_guard",
    "judge_job",
    "judge_names",
    "judge_peer",
    "judge_program",
    "judge_results",
    "judge_runners",
    "judge_solution",
    "judge_tests",
    "judge_values"
);
/// The modules as `scripts/judge-bytecode` compiled them for each interpreter, since compiling takes
/// longer than most tests do. They are kept by their source's hash, so a stale one is never used.
const BYTECODE: [(&str, &[u8]); 2] = [
    ("cpython-314", include_bytes!("../driver/bytecode/cpython-314")),
    ("cpython-315", include_bytes!("../driver/bytecode/cpython-315")),
];

/// What a process is for.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Program,
    Solution,
    Tests,
}

impl Role {
    /// The modules that it loads, each after those that it imports.
    fn modules(self) -> &'static str {
        match self {
            Self::Program => "job program",
            Self::Solution => "job values graph errors peer solution",
            Self::Tests => "job values graph errors peer guard names results runners cases tests",
        }
    }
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

/// The reports among what a process wrote to its stderr.
pub(crate) fn reports(stderr: &[u8]) -> impl Iterator<Item = Report> {
    stderr.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

/// The driver's files, ready for processes to load.
#[derive(Clone)]
pub(crate) struct Driver {
    folder: String,
}

impl Driver {
    pub(crate) fn install(scratch: &Scratch) -> Result<Self> {
        process::require("python3", "python")?;
        let folder = scratch.folder("driver")?;
        fs::write(format!("{folder}/sources"), SOURCES)?;
        for (interpreter, bytecode) in BYTECODE {
            fs::write(format!("{folder}/{interpreter}"), bytecode)?;
        }
        Ok(Self { folder })
    }

    /// A confined interpreter that works in a folder. `job` is the path of its instructions.
    pub(crate) fn command(&self, role: Role, job: &str, work: &str, limits: &Limits) -> Command {
        let modules = role.modules().split(' ').map(|name| format!("judge_{name}"));
        let command = process::confined("python3", work, limits).readable(&self.folder);
        command.args(["-I", "-c", BOOT, &self.folder, job]).args(modules)
    }
}
