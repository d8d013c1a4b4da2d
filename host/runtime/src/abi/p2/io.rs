//! `wasi:io`. Every stream is always ready, so the blocking calls are the plain ones.

use wasmtime::component::{ComponentType, Linker, Lower, Resource};

use super::{Give, Interface};
use crate::host::Host;
use fumehood_machine::HttpHandle;
use fumehood_machine::file::{Errno, Fault};
use fumehood_machine::profile::CHUNK;
use fumehood_machine::{Halt, Handle, Machine, Sink, Stream};

pub(super) enum IoError {}
pub(super) enum Pollable {}
pub(super) enum InputStream {}
pub(super) enum OutputStream {}

type Input = Resource<InputStream>;
type Output = Resource<OutputStream>;

#[derive(ComponentType, Lower)]
#[component(variant)]
enum StreamError {
    #[component(name = "last-operation-failed")]
    Failed(Resource<IoError>),
    #[component(name = "closed")]
    Closed,
}

type Streamed<T> = Result<Result<T, StreamError>, Halt>;

pub(super) fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    let mut error = Interface::new(linker, "io/error")?;
    error.resource::<IoError>("error")?;
    error.func("[method]error.to-debug-string", |machine, (error,)| {
        Ok(errno(machine, &error)?.debug_string())
    })?;

    let mut poll = Interface::new(linker, "io/poll")?;
    poll.resource::<Pollable>("pollable")?;
    poll.func("[method]pollable.ready", |machine, (pollable,)| {
        Ok(time(machine, &pollable)? <= machine.monotonic_now())
    })?;
    poll.procedure("[method]pollable.block", |machine, (pollable,)| {
        wait(machine, &[pollable]).map(drop)
    })?;
    poll.func("poll", |machine, (pollables,): (Vec<_>,)| wait(machine, &pollables))?;

    let mut streams = Interface::new(linker, "io/streams")?;
    streams.resource::<InputStream>("input-stream")?;
    streams.resource::<OutputStream>("output-stream")?;
    streams.func("[method]input-stream.subscribe", |machine, _: (Input,)| ready(machine))?;
    streams.func("[method]output-stream.subscribe", |machine, _: (Output,)| ready(machine))?;
    streams.func("[method]output-stream.check-write", |_, _: (Output,)| {
        Ok(Ok::<_, StreamError>(CHUNK as u64))
    })?;
    for (blocking, and_flush) in [("", ""), ("blocking-", "-and-flush")] {
        let input = |name| format!("[method]input-stream.{blocking}{name}");
        let output = |name: &str| format!("[method]output-stream.{blocking}{name}");
        streams.func(&input("read"), |machine, (from, most)| read(machine, &from, most))?;
        streams.func(&input("skip"), |machine, (from, most)| {
            Ok(read(machine, &from, most)?.map(|bytes| bytes.len() as u64))
        })?;
        streams.func(&output("flush"), |_, _: (Output,)| Ok(Ok::<_, StreamError>(())))?;
        streams
            .func(&output(&format!("write{and_flush}")), |machine, (to, bytes): (_, Vec<u8>)| {
                write(machine, &to, &bytes)
            })?;
        streams.func(
            &output(&format!("write-zeroes{and_flush}")),
            |machine, (to, length): (_, u64)| {
                write(machine, &to, &vec![0; length.min(CHUNK as u64 + 1) as usize])
            },
        )?;
        streams.func(&output("splice"), |machine, (to, from, most)| {
            match read(machine, &from, most)? {
                Ok(bytes) => Ok(write(machine, &to, &bytes)?.map(|()| bytes.len() as u64)),
                Err(error) => Ok(Err(error)),
            }
        })?;
    }
    Ok(())
}

pub(super) fn errno(machine: &mut Machine, error: &Resource<IoError>) -> Result<Errno, Halt> {
    match machine.process.handles.get(error.rep()) {
        Some(Handle::Error(errno)) => Ok(*errno),
        _ => Err(Halt::Abi),
    }
}

pub(super) fn ready(machine: &mut Machine) -> Result<Resource<Pollable>, Halt> {
    machine.give(Handle::Pollable(0))
}

fn time(machine: &mut Machine, pollable: &Resource<Pollable>) -> Result<u64, Halt> {
    match machine.process.handles.get(pollable.rep()) {
        Some(Handle::Pollable(time)) => Ok(*time),
        Some(&mut Handle::Http(HttpHandle::Future { request, .. })) => {
            Ok(machine.http.due(request))
        }
        _ => Err(Halt::Abi),
    }
}

fn wait(machine: &mut Machine, pollables: &[Resource<Pollable>]) -> Result<Vec<u32>, Halt> {
    if pollables.is_empty() {
        return Err(Halt::Abi);
    }
    let times: Result<Vec<u64>, Halt> = pollables.iter().map(|p| time(machine, p)).collect();
    Ok(machine.wait(&times?))
}

fn failed<T>(machine: &mut Machine, fault: Fault) -> Streamed<T> {
    let error = machine.give(Handle::Error(fault.errno()?))?;
    Ok(Err(StreamError::Failed(error)))
}

fn read(machine: &mut Machine, from: &Input, most: u64) -> Streamed<Vec<u8>> {
    let Some(&mut Handle::Input(mut stream)) = machine.process.handles.get(from.rep()) else {
        return Err(Halt::Abi);
    };
    let bytes = match &mut stream {
        Stream::Stdin => machine.read_stdin(most.min(CHUNK as u64) as usize)?,
        Stream::Response { request, offset } => {
            let bytes = machine.read_response(*request, *offset, most)?;
            *offset += bytes.len() as u64;
            bytes
        }
        Stream::File { node, offset } => {
            match super::filesystem::read(machine, *node, *offset, most) {
                Ok(bytes) => {
                    *offset += bytes.len() as u64;
                    bytes
                }
                Err(fault) => return failed(machine, fault),
            }
        }
    };
    *machine.process.handles.get(from.rep()).ok_or(Halt::Abi)? = Handle::Input(stream);
    Ok(if bytes.is_empty() && most > 0 { Err(StreamError::Closed) } else { Ok(bytes) })
}

fn write(machine: &mut Machine, to: &Output, bytes: &[u8]) -> Streamed<()> {
    match machine.process.handles.get(to.rep()) {
        _ if bytes.len() > CHUNK => return Err(Halt::Abi),
        Some(&mut Handle::Output(Sink::Stdio(channel))) => machine.write_stdio(channel, bytes)?,
        Some(&mut Handle::Output(Sink::Request(request))) => {
            machine.write_request(request, bytes)?
        }
        Some(&mut Handle::Output(Sink::File { node, offset })) => {
            let offset = match machine.write(node, offset, bytes) {
                Ok(end) => offset.and(Some(end)),
                Err(fault) => return failed(machine, fault),
            };
            *machine.process.handles.get(to.rep()).ok_or(Halt::Abi)? =
                Handle::Output(Sink::File { node, offset });
        }
        _ => return Err(Halt::Abi),
    }
    Ok(Ok(()))
}
