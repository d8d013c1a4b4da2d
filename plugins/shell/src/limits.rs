//! bashkit's own limits, set so that only the run's fuel and memory stop a script.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bashkit::{Bash, BashBuilder, ExecutionLimits, FileSystem, MemoryLimits, SessionLimits};
use fumehood_sdk::clock;

/// A count that no script reaches, and that bashkit can still add to.
const ANY: usize = usize::MAX / 4;
/// How deep subshells and substitutions may nest on the stack that `build.rs` sets.
const DEPTH: usize = 100;

/// The start of a shell with no limits of its own, and with these files and variables.
pub(crate) fn builder(
    files: Arc<dyn FileSystem>,
    variables: &BTreeMap<String, String>,
) -> BashBuilder {
    let mut builder = Bash::builder()
        .fs(files)
        .rootfs(false)
        .follow_symlinks(false)
        .hostname("fumehood")
        .limits(widest())
        .session_limits(SessionLimits::unlimited())
        .memory_limits(MemoryLimits::unlimited())
        .concurrent_jobs(true);
    for (name, value) in variables {
        if name == "PWD" {
            builder = builder.cwd(value);
        }
        builder = builder.env(name, value);
    }
    builder
}

fn widest() -> ExecutionLimits {
    ExecutionLimits {
        max_work_units: u64::MAX,
        max_aggregate_input_bytes: u64::MAX,
        max_live_intermediate_bytes: u64::MAX,
        timeout: no_deadline(),
        parser_timeout: Duration::MAX / 2,
        max_input_bytes: ANY,
        max_parser_operations: ANY,
        max_stdout_bytes: ANY,
        max_stderr_bytes: ANY,
        max_subst_depth: DEPTH,
        max_subshell_depth: DEPTH,
        max_word_split_fields: ANY,
        max_word_split_bytes: ANY,
        max_background_jobs: ANY,
        ..ExecutionLimits::cli()
    }
}

/// A timeout that saves bashkit from reading the clock, a call to the host, at each step.
///
/// It keeps no deadline if the time, this and a grace of 100 ms overflow. Without the grace they must not.
fn no_deadline() -> Duration {
    Duration::MAX - clock::now() - Duration::from_millis(99)
}
