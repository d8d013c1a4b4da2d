//! The SDK's services inside the sandbox, over WASI 0.2, and the component's exports.

use std::time::Duration;

use crate::registry;
use bindings::wasi::clocks::{monotonic_clock, wall_clock};
use bindings::wasi::random::random;

/// The most that one read asks for: each reply is a temporary copy in the guest's memory.
const READ_CHUNK: usize = 1 << 20;
/// The most that WASI lets one blocking write carry.
const WRITE_CHUNK: usize = 4096;

#[expect(unsafe_code, reason = "generated canonical ABI glue")]
mod bindings {
    wit_bindgen::generate!({ path: "wit", world: "plugin", generate_all });

    use super::Plugin;
    export!(Plugin with_types_in self);
}

#[path = "wasm/fs.rs"]
mod fs;
#[path = "wasm/http.rs"]
mod http;
#[path = "wasm/process.rs"]
mod process;
#[path = "wasm/streams.rs"]
mod streams;

pub(crate) use bindings::fumehood::plugin::toolbox::{call as call_tool, list as list_tools};
pub(crate) use bindings::wasi::cli::environment::{
    get_arguments as arguments, get_environment as variables,
};
pub(crate) use fs::*;
pub(crate) use http::send;
pub(crate) use process::*;
pub(crate) use streams::*;

struct Plugin;

impl bindings::exports::fumehood::plugin::tools::Guest for Plugin {
    fn describe() -> String {
        report_to_stderr();
        registry::describe()
    }

    fn call(tool: String, input: String) -> Result<String, String> {
        report_to_stderr();
        registry::dispatch(&tool, &input)
    }
}

/// Without this a panic is a bare `unreachable`, and log lines are dropped.
fn report_to_stderr() {
    std::panic::set_hook(Box::new(|panic| write_stderr(&format!("{panic}\n"))));
    if log::set_logger(&Plugin).is_ok() {
        log::set_max_level(log::LevelFilter::Info);
    }
}

impl log::Log for Plugin {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        let level = match record.level() {
            log::Level::Error => "error: ",
            log::Level::Warn => "warning: ",
            _ => "",
        };
        write_stderr(&format!("{level}{}\n", record.args()));
    }

    fn flush(&self) {}
}

fn write_stderr(text: &str) {
    let stream = bindings::wasi::cli::stderr::get_stderr();
    for chunk in text.as_bytes().chunks(WRITE_CHUNK) {
        if stream.blocking_write_and_flush(chunk).is_err() {
            return;
        }
    }
}

pub(crate) fn exit(status: u8) -> ! {
    bindings::wasi::cli::exit::exit_with_code(status);
    unreachable!("the host has ended this process")
}

pub(crate) fn now() -> Duration {
    let now = wall_clock::now();
    Duration::new(now.seconds, now.nanoseconds)
}

pub(crate) fn sleep(duration: Duration) {
    let nanoseconds = u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX);
    monotonic_clock::subscribe_duration(nanoseconds).block();
}

pub(crate) fn fill_random(buffer: &mut [u8]) {
    for chunk in buffer.chunks_mut(READ_CHUNK) {
        chunk.copy_from_slice(&random::get_random_bytes(chunk.len() as u64));
    }
}
