//! Starting a process. It gets no right that its starter lacks.

use std::collections::BTreeMap;

use fumehood_format::{Action, Blob, BlobId, Cause, Denial, Kind};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::handles::{Handle, Handles, Sink, Stream};
use super::process::Share;
use super::tools::canonical_object;
use super::{Machine, Process, ProcessId, Stdio, ToolCall, Trigger};
use crate::file::{Errno, NodeId, Opened, Result};
use crate::halt::Halt;
use crate::path::join;
use crate::profile::{MAX_PROCESSES, MAX_PROGRAM, MAX_START, MAX_STARTED, PROCESS_STACK, price};
use crate::transcript::Step;

/// A request to start a process, as `wit/deps/system.wit` has it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Start {
    program: String,
    name: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    input: Option<Box<RawValue>>,
    env: Option<BTreeMap<String, String>>,
    folder: Option<String>,
    files: Option<Vec<Shown>>,
    #[serde(default)]
    confined: bool,
    fuel: Option<u64>,
    memory: Option<u64>,
    stack: Option<u64>,
}

/// A file or a folder that a process is to see.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Shown {
    path: String,
    #[serde(default)]
    writable: bool,
}

impl Machine {
    /// Starts a process, which runs once the starter waits. Each of `stdio` is one of the starter's
    /// handles, or with none, is empty or takes anything.
    pub fn start(&mut self, request: &str, stdio: [Option<u32>; 3]) -> Result<ProcessId> {
        self.charge(price::START + price::BYTE * request.len() as u64);
        let start = parse(request).ok_or(Errno::Invalid)?;
        let name = format!("{:.200}", start.program);
        if self.process.is_confined {
            self.recorder.deny(Action::Call, Denial::Tool, name);
            return Err(Errno::NotPermitted.into());
        }
        let id = ProcessId(self.processes.shares.len());
        if self.processes.waiting.len() + 1 == MAX_PROCESSES || id.0 == MAX_STARTED {
            return Err(Halt::Quota(Cause::Processes).into());
        }
        let mut env = start.env.unwrap_or_else(|| self.process.env.iter().cloned().collect());
        let folder = start.folder.map(|folder| self.path_of_folder(&self.absolute(&folder)));
        if let Some(folder) = folder.transpose()?.or(self.working_folder().map(String::from)) {
            env.insert("PWD".to_owned(), folder);
        }
        let mut view = self.process.view.clone();
        if let Some(files) = start.files {
            let shown = files.iter().map(|shown| (self.absolute(&shown.path), shown.writable));
            view = Some(self.narrowed_view(shown.collect())?);
        }
        let stack = start.stack.unwrap_or(PROCESS_STACK.min(self.memory_limit() / 32));
        if stack > self.memory_room() {
            return Err(Errno::NoMemory.into());
        }
        let (stdout, stderr) = (self.sink_for(stdio[1])?, self.sink_for(stdio[2])?);
        let stdin = self.stream_for(stdio[0])?;
        let call = self.tool_call(&start.program, start.input.as_deref())?;
        let program = self.program(&start.program)?;

        // Nothing from here on can be stopped from outside.
        let stdin = match stdin {
            Stream::File { node, offset } => self.pipe_from_file(node, offset)?,
            other => other,
        };
        let stdio = Stdio { stdin, stdout, stderr };
        stdio.handles().iter().for_each(|handle| self.retain(handle));
        self.take_memory(stack)?;
        self.charge(program.reference().size / 8);
        self.recorder.event(Action::Call, None, false, name);
        self.recorder.note(Step::Start {
            request: BlobId::of(request.as_bytes()),
            program: program.reference().digest,
        });
        let (fuel, memory) = (start.fuel.unwrap_or(u64::MAX), start.memory.unwrap_or(u64::MAX));
        self.processes.shares.push(Share::new(Some(self.process.id), fuel, memory, stack));
        let process = Process {
            id,
            args: std::iter::once(start.name.unwrap_or(start.program)).chain(start.args).collect(),
            env: env.into_iter().collect(),
            handles: Handles::default(),
            stdio,
            program: Some((program, stack)),
            call,
            result: None,
            is_command: true,
            was_refused_memory: false,
            view,
            is_confined: start.confined,
            waiting_since: None,
        };
        self.processes.waiting.insert(id, (process, vec![Trigger::Now]));
        Ok(id)
    }

    /// A path of the running process's, from the root.
    fn absolute(&self, path: &str) -> String {
        if path.starts_with('/') {
            path.to_owned()
        } else {
            join(self.working_folder().unwrap_or("/"), path)
        }
    }

    /// What a program is asked, if it is a granted tool. Nothing else takes an input.
    fn tool_call(&self, name: &str, input: Option<&RawValue>) -> Result<Option<ToolCall>> {
        let Some(tool) = self.callee(name).and_then(|callee| callee.tool.clone()) else {
            return input.map_or(Ok(None), |_| Err(Errno::Invalid.into()));
        };
        let input = canonical_object(input.map_or("{}", RawValue::get));
        Ok(Some(ToolCall { tool, input: input.map_err(|()| Errno::Invalid)? }))
    }

    /// The bytes of a program: a file if its name has a slash, and else one that is granted.
    fn program(&mut self, name: &str) -> Result<Blob> {
        if name.contains('/') {
            return self.program_in_file(name);
        }
        let Some(callee) = self.callee(name) else {
            self.recorder.deny(Action::Call, Denial::Tool, format!("{name:.200}"));
            return Err(Errno::NoEntry.into());
        };
        let digest = callee.guest;
        if let Some(known) = self.processes.granted.get(&digest) {
            return Ok(known.clone());
        }
        let program = self.world.program(name, digest)?;
        self.recorder.observed.programs.push(program.reference());
        self.processes.granted.insert(digest, program.clone());
        Ok(program)
    }

    /// The bytes of a program that the run can read. It pays for compiling them, cached or not.
    fn program_in_file(&mut self, path: &str) -> Result<Blob> {
        let program =
            self.read_whole(&self.absolute(path), MAX_PROGRAM)?.ok_or(Errno::NotAProgram)?;
        let mut magic = [0; 4];
        program.read_at(0, &mut magic).map_err(Halt::from)?;
        let digest = program.reference().digest;
        if magic != *b"\0asm" || self.recorder.observed.unloadable.contains(&digest) {
            return Err(Errno::NotAProgram.into());
        }
        if !self.processes.compiled.contains(&digest) {
            self.charge(price::COMPILE + price::COMPILE_BYTE * program.reference().size);
            // The operation must complete, so that the record keeps the file. Its price then ends the
            // starter, which never sees this error.
            if self.cost >= self.fuel {
                return Err(Errno::NotAProgram.into());
            }
            if !self.world.can_load(&program)? {
                self.recorder.observed.unloadable.push(digest);
                self.recorder.weigh(0);
                return Err(Errno::NotAProgram.into());
            }
            self.processes.compiled.insert(digest);
        }
        Ok(program)
    }

    fn stream_for(&mut self, handle: Option<u32>) -> Result<Stream> {
        let Some(handle) = handle else { return Ok(Stream::Empty) };
        match self.process.handles.get(handle) {
            Some(Handle::Input(Stream::Response { .. })) => Err(Errno::BadDescriptor.into()),
            Some(Handle::Input(stream)) => Ok(*stream),
            Some(Handle::Descriptor(Opened { node, read: true, cursor, .. })) => {
                let (node, offset) = (*node, cursor.position);
                Ok(Stream::File { node: self.regular_file(node)?, offset })
            }
            _ => Err(Errno::BadDescriptor.into()),
        }
    }

    /// A file is always appended to, so that stdout and stderr can share one.
    fn sink_for(&mut self, handle: Option<u32>) -> Result<Sink> {
        let Some(handle) = handle else { return Ok(Sink::Null) };
        match self.process.handles.get(handle) {
            Some(&mut Handle::Output(Sink::Pipe { pipe, .. })) => {
                Ok(Sink::Pipe { pipe, is_stdio: true })
            }
            Some(&mut Handle::Output(sink @ (Sink::Stdio(_) | Sink::Null))) => Ok(sink),
            Some(
                &mut Handle::Output(Sink::File { node, .. })
                | &mut Handle::Descriptor(Opened { node, write: true, .. }),
            ) => Ok(Sink::File { node: self.regular_file(node)?, offset: None }),
            _ => Err(Errno::BadDescriptor.into()),
        }
    }

    fn regular_file(&self, node: NodeId) -> Result<NodeId> {
        if self.tree.kind(node) == Kind::File { Ok(node) } else { Err(Errno::BadDescriptor.into()) }
    }
}

/// A request that is well formed, with nothing in it that WASI cannot pass.
fn parse(request: &str) -> Option<Start> {
    let is_object = request.len() <= MAX_START && request.trim_start().starts_with('{');
    let start: Start = is_object.then(|| serde_json::from_str(request).ok())??;
    let env = start.env.iter().flatten();
    let own = [&start.program].into_iter().chain(&start.name).chain(&start.args);
    let mut texts = own.chain(env.clone().flat_map(|(name, value)| [name, value]));
    let has_bad_name = env.clone().any(|(name, _)| name.is_empty() || name.contains('='));
    let is_passable = !has_bad_name && !texts.any(|text| text.contains('\0'));
    drop(texts);
    is_passable.then_some(start)
}
