//! bashkit's own limits, set so that only the run's fuel, memory and stack stop a script.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use bashkit::{Bash, BashBuilder, ExecutionLimits, FileSystem, MemoryLimits, SessionLimits};
use fumehood_sdk::{clock, process};

/// A count that no script reaches, and that bashkit can still add to.
const ANY: usize = usize::MAX / 4;
/// The bytes of stack that a command must have left.
const SPARE_STACK: usize = 256 << 10;

/// The start of a shell with no limits of its own, and with these files and variables.
pub(crate) fn builder(
    files: Arc<dyn FileSystem>,
    variables: &BTreeMap<String, String>,
) -> BashBuilder {
    nest_to_end_of_stack();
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

/// Lets functions nest as deep as the stack allows. bashkit's own limit of 16 has no setting.
fn nest_to_end_of_stack() {
    let check_stack = || {
        // The stack grows down, and ends at the address 0.
        let local = 0_u8;
        if (&raw const local).addr() < SPARE_STACK {
            let _ = writeln!(process::stderr(), "bash: functions or subshells are nested too deep");
            process::exit(2);
        }
    };
    fail::cfg("limits::push_function", "return(skip_check)")
        .and_then(|()| fail::cfg_callback("limits::tick_command", check_stack))
        .expect("the action is well formed");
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
        // In arithmetic, a substitution that is too deep would give 0 in silence.
        max_subst_depth: ANY,
        max_subshell_depth: ANY,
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
