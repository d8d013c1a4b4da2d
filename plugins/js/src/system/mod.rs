//! The system calls of the JavaScript in `lib/`. Each is a request in JSON, with bytes beside it.

mod code;
mod handle;
mod paths;
mod wasi;

use std::ffi::CStr;

use fumehood_sdk::{Value, json, process, random};
use serde::Deserialize;

use crate::urls;
use code::{Code, Result};
use handle::Handle;
use paths::{Opening, Operation, Place};
use wasi::streams::{InputStream, OutputStream};
use wasi::{cli, monotonic_clock, poll, processes};

/// The number of a handle.
type Fd = usize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    /// What to run, the variables and the mounted folders.
    Task(),
    Exit(Exit),
    Path {
        path: String,
        operation: Operation,
    },
    Open {
        path: String,
        how: Opening,
    },
    Close {
        fd: Fd,
    },
    Read {
        fd: Fd,
        most: usize,
        at: Option<u64>,
    },
    /// Writes all of the payload.
    Write {
        fd: Fd,
        at: Option<u64>,
    },
    /// Writes what fits of the payload, without waiting.
    Offer {
        fd: Fd,
    },
    Stat {
        fd: Fd,
    },
    Truncate {
        fd: Fd,
        size: u64,
    },
    Pipe(),
    /// `request` is as in `fumehood:system/processes`.
    Start {
        request: String,
        stdio: [Option<Fd>; 3],
    },
    Wait {
        fd: Fd,
    },
    Kill {
        fd: Fd,
    },
    /// Waits until a handle is ready or the time is up, and lists the handles that are ready.
    Poll {
        fds: Vec<Fd>,
        milliseconds: Option<f64>,
    },
    /// The monotonic clock, in nanoseconds.
    Now(),
    Random {
        length: usize,
    },
    Hash {
        algorithm: String,
    },
    CopyHash {
        fd: Fd,
    },
    /// The payload as text. What is not UTF-8 is replaced or, if `strict`, fails.
    Decode {
        strict: bool,
    },
    ParseUrl {
        text: String,
        base: Option<String>,
    },
    UpdateUrl {
        href: String,
        part: String,
        value: String,
    },
}

pub(crate) enum Reply {
    Json(Value),
    Bytes(Vec<u8>),
    Text(String),
    /// The program has ended, so the engine must stop.
    Exited,
}

/// How the program ended.
#[derive(Deserialize)]
pub(crate) struct Exit {
    pub(crate) status: u8,
    /// The exception that ended it.
    pub(crate) error: Option<String>,
}

/// The state of the one program that an instance runs.
pub(crate) struct System {
    task: Value,
    handles: Vec<Option<Handle>>,
    pub(crate) exit: Option<Exit>,
}

impl System {
    /// `stdin` takes the place of the process's own.
    pub(crate) fn new(task: Value, stdin: Option<String>) -> Self {
        let stdin = match stdin {
            Some(text) => Handle::Text(text.into_bytes().into()),
            None => Handle::Input(cli::stdin::get_stdin()),
        };
        let stdout = Handle::Output(cli::stdout::get_stdout());
        let stderr = Handle::Output(cli::stderr::get_stderr());
        Self { task, handles: vec![Some(stdin), Some(stdout), Some(stderr)], exit: None }
    }

    /// Reports that the engine itself could not go on.
    pub(crate) fn fail(&mut self, why: &CStr) -> Exit {
        let error = why.to_string_lossy().into_owned();
        // With no stderr, the status still says that it failed.
        let _ = self.get(2).and_then(|to| to.write(format!("node: {error}\n").as_bytes(), None));
        Exit { status: 1, error: Some(error) }
    }

    pub(crate) fn call(&mut self, request: &[u8], payload: &[u8]) -> Result<Reply> {
        if self.exit.is_some() {
            return Ok(Reply::Exited);
        }
        let value = match serde_json::from_slice(request).map_err(|_| Code("EINVAL"))? {
            Request::Task() => json!([self.task.take(), process::vars(), paths::mounts()]),
            Request::Exit(exit) => {
                self.exit = Some(exit);
                return Ok(Reply::Exited);
            }
            Request::Path { path, operation } => Place::of(&path)?.apply(operation)?,
            Request::Open { path, how } => {
                let file = Place::of(&path)?.open(&how)?;
                self.add(Handle::File { file, position: 0, appends: how.append })
            }
            Request::Close { fd } => {
                self.get(fd)?;
                self.handles[fd] = None;
                Value::Null
            }
            Request::Read { fd, most, at } => {
                return self.get(fd)?.read(most, at).map(Reply::Bytes);
            }
            Request::Write { fd, at } => self.get(fd)?.write(payload, at)?.into(),
            Request::Offer { fd } => self.get(fd)?.offer(payload, None)?.into(),
            Request::Stat { fd } => self.get(fd)?.stat()?,
            Request::Truncate { fd, size } => self.get(fd)?.file()?.set_size(size)?.into(),
            Request::Pipe() => {
                let (input, output) = processes::pipe();
                json!([self.add(Handle::Input(input)), self.add(Handle::Output(output))])
            }
            Request::Start { request, stdio } => self.start(&request, stdio)?,
            Request::Wait { fd } => {
                let ending = self.get(fd)?.process()?.wait();
                json!({"outcome": ending.outcome, "status": ending.exit_code})
            }
            Request::Kill { fd } => {
                self.get(fd)?.process()?.kill();
                Value::Null
            }
            Request::Poll { fds, milliseconds } => self.poll(&fds, milliseconds)?.into(),
            Request::Now() => monotonic_clock::now().into(),
            Request::Random { length } => {
                let mut bytes = vec![0; length];
                random::fill(&mut bytes);
                return Ok(Reply::Bytes(bytes));
            }
            Request::Hash { algorithm } => self.add(Handle::hash(&algorithm)?),
            Request::CopyHash { fd } => {
                let Handle::Hash(hash) = self.get(fd)? else { return Err(Code("EBADF")) };
                let copy = Handle::Hash(hash.box_clone());
                self.add(copy)
            }
            Request::Decode { strict } => {
                return match str::from_utf8(payload) {
                    Ok(text) => Ok(Reply::Text(text.to_owned())),
                    Err(_) if strict => Err(Code("EILSEQ")),
                    Err(_) => Ok(Reply::Text(String::from_utf8_lossy(payload).into_owned())),
                };
            }
            Request::ParseUrl { text, base } => urls::parse(&text, base.as_deref()),
            Request::UpdateUrl { href, part, value } => urls::update(&href, &part, &value),
        };
        Ok(Reply::Json(value))
    }

    fn get(&mut self, fd: Fd) -> Result<&mut Handle> {
        self.handles.get_mut(fd).and_then(Option::as_mut).ok_or(Code("EBADF"))
    }

    /// Gives a handle the least number that is free.
    fn add(&mut self, handle: Handle) -> Value {
        let fd = self.handles.iter().position(Option::is_none).unwrap_or(self.handles.len());
        if fd == self.handles.len() {
            self.handles.push(None);
        }
        self.handles[fd] = Some(handle);
        fd.into()
    }

    fn poll(&mut self, fds: &[Fd], milliseconds: Option<f64>) -> Result<Vec<Fd>> {
        let after =
            |milliseconds: f64| monotonic_clock::subscribe_duration((milliseconds * 1e6) as u64);
        let mut waits = Vec::new();
        for &fd in fds {
            waits.push(self.get(fd)?.subscribe().unwrap_or_else(|| after(0.0)));
        }
        waits.extend(milliseconds.map(after));
        let ready = poll::poll(&Vec::from_iter(&waits));
        Ok(ready.into_iter().filter_map(|index| fds.get(index as usize).copied()).collect())
    }

    fn start(&mut self, request: &str, stdio: [Option<Fd>; 3]) -> Result<Value> {
        // A process is given streams, so each file among its stdio needs one for the moment.
        let mut made = Vec::new();
        for (index, fd) in stdio.into_iter().enumerate() {
            let handle = fd.map(|fd| self.get(fd)).transpose()?;
            made.push(handle.map(|handle| as_stream(handle, index == 0)).transpose()?.flatten());
        }
        let given = |index: usize| made[index].as_ref().or(self.handles[stdio[index]?].as_ref());
        let input = given(0).map(input_of).transpose()?;
        let output = given(1).map(output_of).transpose()?;
        let errors = given(2).map(output_of).transpose()?;
        let process = processes::start(request, input, output, errors)?;
        Ok(self.add(Handle::Process(process)))
    }
}

/// A stream that stands for a handle, unless that is one already.
fn as_stream(handle: &mut Handle, is_input: bool) -> Result<Option<Handle>> {
    Ok(Some(match handle {
        Handle::File { file, position, .. } if is_input => {
            Handle::Input(file.read_via_stream(*position)?)
        }
        Handle::File { file, .. } => Handle::Output(file.append_via_stream()?),
        Handle::Text(rest) => {
            let (input, output) = processes::pipe();
            let text = rest.make_contiguous();
            if Handle::Output(output).offer(text, None)? < text.len() {
                return Err(Code("E2BIG"));
            }
            Handle::Input(input)
        }
        _ => return Ok(None),
    }))
}

fn input_of(handle: &Handle) -> Result<&InputStream> {
    match handle {
        Handle::Input(stream) => Ok(stream),
        _ => Err(Code("EBADF")),
    }
}

fn output_of(handle: &Handle) -> Result<&OutputStream> {
    match handle {
        Handle::Output(stream) => Ok(stream),
        _ => Err(Code("EBADF")),
    }
}
