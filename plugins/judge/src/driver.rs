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

/// What every start compiles: it loads `boot` and the other modules, as bytecode if there is any.
const START: &str = r#"import marshal, sys
try: modules, load = marshal.loads(open(sys.argv[1] + sys.implementation.cache_tag, "rb").read()), marshal.loads
except OSError: modules, load = dict(one.split(b" ", 1) for one in open(sys.argv[1] + "sources", "rb").read().split(b"\0")), bytes
exec(load(modules[b"boot"])); main(modules, load)"#;
const SOURCES: &[(&str, &str)] = &sources![
    "boot",
    "judge_bisect",
    "judge_cases",
    "judge_errors",
    "judge_graph",
    "judge_guard",
    "judge_job",
    "judge_names",
    "judge_operations",
    "judge_peer",
    "judge_program",
    "judge_remote",
    "judge_results",
    "judge_runners",
    "judge_solution",
    "judge_tests",
    "judge_values"
];
/// The modules as `scripts/judge-bytecode` compiled them for each interpreter, since compiling takes
/// longer than most tests do. Each file starts with the checksum of the sources that it came from.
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
    fn module(self) -> &'static str {
        match self {
            Self::Program => "judge_program",
            Self::Solution => "judge_solution",
            Self::Tests => "judge_tests",
        }
    }
}

/// The bytecode that is made from the sources as they are now.
fn fresh_bytecode() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    let mut checksum = Crc::new();
    SOURCES.iter().for_each(|(_, source)| checksum.update(source.as_bytes()));
    let checksum = checksum.sum().to_be_bytes();
    BYTECODE.into_iter().filter_map(move |(name, file)| Some((name, file.strip_prefix(&checksum)?)))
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
        let sources: Vec<String> =
            SOURCES.iter().map(|(name, text)| format!("{name} {text}")).collect();
        fs::write(format!("{folder}/sources"), sources.join("\0"))?;
        for (interpreter, bytecode) in fresh_bytecode() {
            fs::write(format!("{folder}/{interpreter}"), bytecode)?;
        }
        Ok(Self { folder })
    }

    /// A confined interpreter that works in a folder. `job` is the path of its instructions.
    pub(crate) fn command(&self, role: Role, job: &str, work: &str, limits: &Limits) -> Command {
        let command = process::confined("python3", work, limits).readable(&self.folder);
        command.args(["-I", "-c", START, &format!("{}/", self.folder), role.module(), job])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_pythons_bytecode_is_fresh() {
        let is_fresh = fresh_bytecode().any(|(interpreter, _)| interpreter == "cpython-314");
        assert!(is_fresh, "run scripts/judge-bytecode");
    }
}
