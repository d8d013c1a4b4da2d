//! Linking objects into a program.

use fumehood_sdk::{Result, fs};

use crate::arguments::Job;
use crate::llvm::{self, OWN};

const LIBRARIES: &str = "/usr/cc/lib/wasm32-wasip1";

/// The C library, with printing of `long double`, setjmp, and its imitations of POSIX.
const C_LIBRARY: [&str; 8] = [
    "-lc-printscan-long-double",
    "-lsetjmp",
    "-lwasi-emulated-process-clocks",
    "-lwasi-emulated-signal",
    "-lwasi-emulated-mman",
    "-lwasi-emulated-getpid",
    "-lc",
    "/usr/cc/lib/wasm32-unknown-wasip1/libclang_rt.builtins.a",
];

/// The stack for local arrays. It lies first in memory, so that an overflow traps and spoils nothing.
const STACK: [&str; 3] = ["--stack-first", "-z", "stack-size=67108864"];

/// Links the user's objects, libraries and linker options, and makes the program executable.
pub(crate) fn link(job: &Job, linked: &[String]) -> Result<bool> {
    let output = job.output.as_deref().unwrap_or("a.out");
    let strip = if job.keeps_names { "--strip-debug" } else { "--strip-all" };
    let mut linker = llvm::command("wasm-ld").args(STACK).args([strip, "-o", output]);
    linker = linker.arg(format!("{LIBRARIES}/crt1-command.o")).args(linked);
    linker = linker.arg(format!("-L{LIBRARIES}"));
    linker = linker.arg(format!("{OWN}/folder.o")).arg(format!("{OWN}/overflow.o"));
    if job.is_cxx {
        linker = linker.arg(format!("{OWN}/exceptions.o"));
        linker = linker.args(["--wrap=__main_void", "-lc++", "-lc++abi"]);
    }
    let succeeded = llvm::succeeded(&linker.args(C_LIBRARY).status().map_err(llvm::missing)?)?;
    if succeeded && output != "/dev/null" {
        fs::set_executable(output, true)?;
    }
    Ok(succeeded)
}
