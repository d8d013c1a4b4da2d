//! How the compiler's process is started.

#![expect(unsafe_code, reason = "runs code before `main`")]

use std::ffi::OsString;
use std::process::Command;
use std::sync::OnceLock;

use super::JOB;
use crate::{Error, Result};

/// The program and the arguments that [`start_with`] was given.
static COMMAND: OnceLock<(OsString, Vec<OsString>)> = OnceLock::new();

/// Names a command that calls [`serve`](super::serve). Only a shared library needs to, and only its
/// first call counts.
pub fn start_with(program: OsString, args: Vec<OsString>) {
    let _ = COMMAND.set((program, args));
}

/// The command that starts this program again, for a job that needs a process of its own.
pub fn command() -> Result<Command> {
    if let Some((program, args)) = COMMAND.get() {
        let mut command = Command::new(program);
        command.args(args);
        return Ok(command);
    }
    if !is_in_executable() {
        let message = "a shared library must call fumehood_runtime::compiler::start_with";
        return Err(Error::Host(message.to_owned()));
    }
    // This path still leads to the running program after an upgrade has replaced its file.
    if cfg!(target_os = "linux") {
        return Ok(Command::new("/proc/self/exe"));
    }
    let program = std::env::current_exe();
    program.map(Command::new).map_err(|error| Error::Host(format!("cannot find fumehood: {error}")))
}

/// The loader calls each function in this section before `main`.
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = serve_if_asked;

extern "C" fn serve_if_asked() {
    // While a shared library loads, the loader holds a lock that new threads need.
    if std::env::var_os(JOB).is_some() && is_in_executable() {
        super::serve();
    }
}

/// Whether this crate is part of the program that was started, and not of a library that it loaded.
fn is_in_executable() -> bool {
    // Naming the static also keeps the linker from dropping it.
    fumehood_record::sys::is_in_executable(std::hint::black_box(&BEFORE_MAIN))
}
