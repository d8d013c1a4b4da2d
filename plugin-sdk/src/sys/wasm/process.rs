//! Processes, over `fumehood:system`.

use std::io::{self, ErrorKind};
use std::time::Duration;

use super::bindings::fumehood::system::processes::{self, StartError};
use super::bindings::wasi::clocks::monotonic_clock;
use super::bindings::wasi::io::poll;
use super::streams::{Reader, Writer};
use crate::types::Ending;

pub(crate) struct Process(processes::Process);

impl Process {
    pub(crate) fn has_ended(&self) -> bool {
        self.0.subscribe().ready()
    }

    pub(crate) fn wait(&self) -> Ending {
        let processes::Ending { outcome, cause, exit_code, fuel, peak_memory } = self.0.wait();
        Ending { outcome, cause, exit_code, fuel, peak_memory }
    }

    pub(crate) fn kill(&self) {
        self.0.kill();
    }
}

pub(crate) struct Event(poll::Pollable);

impl Event {
    pub(crate) fn readable(reader: &Reader) -> Self {
        Self(reader.0.subscribe())
    }

    pub(crate) fn writable(writer: &Writer) -> Self {
        Self(writer.0.subscribe())
    }

    pub(crate) fn ended(process: &Process) -> Self {
        Self(process.0.subscribe())
    }

    pub(crate) fn after(duration: Duration) -> Self {
        let nanoseconds = u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX);
        Self(monotonic_clock::subscribe_duration(nanoseconds))
    }
}

pub(crate) fn wait_for_any(events: &[&Event]) -> Vec<usize> {
    let ready = poll::poll(&Vec::from_iter(events.iter().map(|event| &event.0)));
    ready.into_iter().map(|index| index as usize).collect()
}

pub(crate) fn pipe() -> io::Result<(Reader, Writer)> {
    let (reader, writer) = processes::pipe();
    Ok((Reader(reader), Writer(writer)))
}

pub(crate) fn start(
    request: &str,
    stdin: Option<&Reader>,
    stdout: Option<&Writer>,
    stderr: Option<&Writer>,
) -> io::Result<Process> {
    let [stdout, stderr] = [stdout, stderr].map(|writer| writer.map(|writer| &writer.0));
    let started = processes::start(request, stdin.map(|reader| &reader.0), stdout, stderr);
    started.map(Process).map_err(error)
}

fn error(error: StartError) -> io::Error {
    let (kind, text) = match error {
        StartError::NotFound => (
            ErrorKind::NotFound,
            "it is no granted command and no file, or its folder or one of its files is missing",
        ),
        StartError::Denied => {
            (ErrorKind::PermissionDenied, "it, its folder or one of its files is out of reach")
        }
        StartError::NotAProgram => {
            (ErrorKind::InvalidData, "it is not a WASI command of at most 32 MiB")
        }
        StartError::NoMemory => {
            (ErrorKind::OutOfMemory, "the memory limit leaves no room for its stack")
        }
        StartError::Invalid => (
            ErrorKind::InvalidInput,
            "an argument, a variable or a path is malformed, or together they pass 1 MiB",
        ),
    };
    io::Error::new(kind, text)
}
