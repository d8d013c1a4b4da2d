//! `wasi:io`. Only a pipe is ever not ready, so for all else the blocking calls are the plain ones.

use fumehood_machine::file::{self, Errno, Fault};
use fumehood_machine::profile::CHUNK;
use fumehood_machine::{Halt, Handle, HttpHandle, Machine, Sink, Stream, Trigger};
use wasmtime::component::{ComponentType, Linker, Lower, Resource};

use super::{Give, Interface};
use crate::host::Host;

pub(super) enum IoError {}
pub(super) enum Pollable {}
pub(super) enum InputStream {}
pub(super) enum OutputStream {}

pub(super) type Input = Resource<InputStream>;
pub(super) type Output = Resource<OutputStream>;

#[derive(ComponentType, Lower)]
#[component(variant)]
enum StreamError {
    #[component(name = "last-operation-failed")]
    Failed(Resource<IoError>),
    #[component(name = "closed")]
    Closed,
}

/// The one result of a stream's method.
type Streamed<T> = Result<(Result<T, StreamError>,), Halt>;

pub(super) fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    let mut error = Interface::new(linker, "io/error")?;
    error.resource::<IoError>("error")?;
    error.func("[method]error.to-debug-string", |machine, (error,)| {
        Ok(errno(machine, &error)?.debug_string())
    })?;

    let mut poll = Interface::new(linker, "io/poll")?;
    poll.resource::<Pollable>("pollable")?;
    poll.waiting("[method]pollable.ready", |machine, (pollable,)| {
        let trigger = trigger(machine, pollable)?;
        Ok((machine.is_ready(trigger)?,))
    })?;
    poll.waiting("[method]pollable.block", |machine, (pollable,)| {
        wait(machine, std::slice::from_ref(pollable)).map(drop)
    })?;
    poll.waiting("poll", |machine, (pollables,): &(Vec<_>,)| Ok((wait(machine, pollables)?,)))?;

    let mut streams = Interface::new(linker, "io/streams")?;
    streams.resource::<InputStream>("input-stream")?;
    streams.resource::<OutputStream>("output-stream")?;
    streams.func("[method]input-stream.subscribe", |machine, (from,)| {
        let trigger = stream(machine, &from)?.trigger();
        machine.give::<Pollable>(Handle::Pollable(trigger))
    })?;
    streams.func("[method]output-stream.subscribe", |machine, (to,)| {
        let trigger = sink(machine, &to)?.trigger();
        machine.give::<Pollable>(Handle::Pollable(trigger))
    })?;
    streams.waiting("[method]output-stream.check-write", |machine, (to,)| {
        let sink = *sink(machine, to)?;
        goes_on_at_once(machine, sink.trigger())?;
        Ok((Ok::<_, StreamError>(machine.room_in(sink) as u64),))
    })?;
    link_reads::<false>(&mut streams, "")?;
    link_reads::<true>(&mut streams, "blocking-")?;
    for (blocking, and_flush) in [("", ""), ("blocking-", "-and-flush")] {
        let output = |name: &str| format!("[method]output-stream.{blocking}{name}");
        streams.func(&output("flush"), |_, _: (Output,)| Ok(Ok::<_, StreamError>(())))?;
        streams.waiting(
            &output(&format!("write{and_flush}")),
            |machine, (to, bytes): &(_, Vec<u8>)| write(machine, to, bytes),
        )?;
        streams.waiting(
            &output(&format!("write-zeroes{and_flush}")),
            |machine, (to, length): &(_, u64)| {
                write(machine, to, &vec![0; (*length).min(CHUNK as u64 + 1) as usize])
            },
        )?;
    }
    Ok(())
}

fn link_reads<const WAITS: bool>(
    streams: &mut Interface<'_>,
    prefix: &str,
) -> wasmtime::Result<()> {
    streams.waiting(&format!("[method]input-stream.{prefix}read"), |machine, (from, most)| {
        read::<WAITS>(machine, from, *most)
    })?;
    streams.waiting(&format!("[method]input-stream.{prefix}skip"), |machine, (from, most)| {
        Ok((read::<WAITS>(machine, from, *most)?.0.map(|bytes| bytes.len() as u64),))
    })?;
    streams.waiting(
        &format!("[method]output-stream.{prefix}splice"),
        |machine, (to, from, most): &(_, _, u64)| {
            // What has been read cannot be put back, so the wait for room comes first.
            let sink = *sink(machine, to)?;
            if WAITS {
                machine.wait_until(sink.trigger())?;
            } else if !goes_on_at_once(machine, sink.trigger())? {
                return Ok((Ok(0),));
            }
            let most = (*most).min(sink.largest_write() as u64);
            Ok(match read::<WAITS>(machine, from, most)?.0 {
                Ok(bytes) => (write(machine, to, &bytes)?.0.map(|()| bytes.len() as u64),),
                Err(error) => (Err(error),),
            })
        },
    )
}

pub(super) fn errno(machine: &mut Machine, error: &Resource<IoError>) -> Result<Errno, Halt> {
    match machine.process.handles.get(error.rep()) {
        Some(Handle::Error(errno)) => Ok(*errno),
        _ => Err(Halt::Abi),
    }
}

pub(super) fn ready(machine: &mut Machine) -> Result<Resource<Pollable>, Halt> {
    machine.give(Handle::Pollable(Trigger::Now))
}

fn trigger(machine: &mut Machine, pollable: &Resource<Pollable>) -> Result<Trigger, Halt> {
    match machine.process.handles.get(pollable.rep()) {
        Some(Handle::Pollable(trigger)) => Ok(*trigger),
        Some(&mut Handle::Http(HttpHandle::Future { request, .. })) => {
            Ok(match machine.http.due(request) {
                0 => Trigger::Now,
                time => Trigger::Time(time),
            })
        }
        _ => Err(Halt::Abi),
    }
}

fn wait(machine: &mut Machine, pollables: &[Resource<Pollable>]) -> Result<Vec<u32>, Halt> {
    if pollables.is_empty() {
        return Err(Halt::Abi);
    }
    let triggers: Result<Vec<_>, Halt> =
        pollables.iter().map(|one| trigger(machine, one)).collect();
    machine.wait(&triggers?)
}

fn stream<'m>(machine: &'m mut Machine, from: &Input) -> Result<&'m mut Stream, Halt> {
    match machine.process.handles.get(from.rep()) {
        Some(Handle::Input(stream)) => Ok(stream),
        _ => Err(Halt::Abi),
    }
}

fn sink<'m>(machine: &'m mut Machine, to: &Output) -> Result<&'m mut Sink, Halt> {
    match machine.process.handles.get(to.rep()) {
        Some(Handle::Output(sink)) => Ok(sink),
        _ => Err(Halt::Abi),
    }
}

/// Whether a call that does not wait has anything to do. If not, the others get a turn first, so that
/// a guest which tries again and again gets somewhere.
fn goes_on_at_once(machine: &mut Machine, trigger: Trigger) -> Result<bool, Halt> {
    let can_go_on = machine.can_go_on(trigger);
    if !can_go_on {
        machine.give_way()?;
    }
    Ok(can_go_on)
}

fn streamed<T>(machine: &mut Machine, result: file::Result<T>) -> Streamed<T> {
    Ok((match result {
        Ok(value) => Ok(value),
        Err(Fault::Errno(Errno::Pipe)) => Err(StreamError::Closed),
        Err(fault) => Err(StreamError::Failed(machine.give(Handle::Error(fault.errno()?))?)),
    },))
}

fn read<const WAITS: bool>(machine: &mut Machine, from: &Input, most: u64) -> Streamed<Vec<u8>> {
    let mut own = *stream(machine, from)?;
    if !WAITS && !goes_on_at_once(machine, own.trigger())? {
        return Ok((Ok(Vec::new()),));
    }
    let bytes = machine.read_stream(&mut own, most);
    *stream(machine, from)? = own;
    match bytes {
        Ok(bytes) if bytes.is_empty() && most > 0 => Ok((Err(StreamError::Closed),)),
        bytes => streamed(machine, bytes),
    }
}

fn write(machine: &mut Machine, to: &Output, bytes: &[u8]) -> Streamed<()> {
    let mut own = *sink(machine, to)?;
    if bytes.len() > own.largest_write() {
        return Err(Halt::Abi);
    }
    let written = machine.write_sink(&mut own, bytes);
    *sink(machine, to)? = own;
    streamed(machine, written)
}
