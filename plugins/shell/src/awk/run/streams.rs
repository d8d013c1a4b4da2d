//! The files and the commands that awk reads and writes.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::rc::Rc;

use fumehood_sdk::fs::{self, File};
use fumehood_sdk::process::{self, Child, Command, Stdio};

use super::Result;
use super::places::matches;
use crate::awk::value::Text;
use crate::call::at;
use crate::files;
use crate::pattern::Pattern;
use crate::streams::escape;

/// How much is read at a time, and how much output is gathered.
const BUFFER: usize = 64 << 10;

/// What ends a record.
pub(super) enum Ending {
    Byte(u8),
    Match(Rc<Pattern>),
    /// The same, after any empty lines have been skipped.
    Paragraph(Rc<Pattern>),
}

/// A record, and what ended it.
pub(super) struct Line {
    pub(super) text: Text,
    pub(super) end: Text,
}

struct Reader {
    /// There is none once it has ended.
    source: Option<Box<dyn Read>>,
    buffer: Vec<u8>,
    /// Where the next record starts in the buffer.
    start: usize,
    child: Option<Child>,
}

/// A file, or the stdin of a command.
struct Writer {
    pending: Vec<u8>,
    child: Option<Child>,
}

#[derive(Default)]
pub(super) struct Streams {
    stdout: Vec<u8>,
    stdin: Option<Reader>,
    operand: Option<Reader>,
    readers: BTreeMap<Text, Reader>,
    writers: BTreeMap<Text, Writer>,
}

fn path(name: &[u8]) -> String {
    escape::encode(name).into_owned()
}

fn is_stdin(name: &[u8]) -> bool {
    matches!(name, b"-" | b"/dev/stdin")
}

fn shell(command: &[u8]) -> Command {
    Command::new("bash").arg0("sh").args(["-c", &*path(command)])
}

impl Reader {
    fn new(source: impl Read + 'static, child: Option<Child>) -> Self {
        Self { source: Some(Box::new(source)), buffer: Vec::new(), start: 0, child }
    }

    fn open(name: &[u8]) -> io::Result<Self> {
        files::check_file(&path(name))?;
        Ok(Self::new(File::open(path(name))?, None))
    }

    /// Reads more, after it has passed on the output that the writer of its input may be waiting for.
    fn fill(&mut self, stdout: &mut Vec<u8>) -> io::Result<()> {
        write_out(stdout)?;
        self.buffer.drain(..std::mem::take(&mut self.start));
        let length = self.buffer.len();
        self.buffer.resize(length + BUFFER, 0);
        let count =
            self.source.as_mut().map_or(Ok(0), |source| source.read(&mut self.buffer[length..]))?;
        self.buffer.truncate(length + count);
        self.source.take_if(|_| count == 0);
        Ok(())
    }

    fn next(&mut self, ending: &Ending, stdout: &mut Vec<u8>) -> Result<Option<Line>> {
        let mut searched = 0;
        loop {
            if matches!(ending, Ending::Paragraph(_)) {
                self.start +=
                    self.buffer[self.start..].iter().take_while(|byte| **byte == b'\n').count();
            }
            let rest = &self.buffer[self.start..];
            let has_ended = self.source.is_none();
            let found = match ending {
                Ending::Byte(byte) => memchr::memchr(*byte, &rest[searched..])
                    .map(|at| searched + at..searched + at + 1),
                // More input could make a match longer.
                _ if !has_ended => None,
                Ending::Match(pattern) | Ending::Paragraph(pattern) => match pattern
                    .find(rest, 0)?
                {
                    Some(found) if found.is_empty() => matches(pattern, rest)?.into_iter().next(),
                    found => found,
                },
            };
            if let Some(end) =
                found.or((has_ended && !rest.is_empty()).then_some(rest.len()..rest.len()))
            {
                self.start += end.end;
                return Ok(Some(Line { text: rest[..end.start].into(), end: rest[end].into() }));
            }
            if has_ended {
                return Ok(None);
            }
            searched = rest.len();
            self.fill(stdout).map_err(at("cannot read"))?;
        }
    }
}

fn write_out(stdout: &mut Vec<u8>) -> io::Result<()> {
    if !stdout.is_empty() {
        process::stdout().write_all(stdout)?;
        stdout.clear();
    }
    Ok(())
}

impl Writer {
    fn flush(&mut self, name: &[u8]) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        match self.child.as_mut().and_then(|child| child.stdin.as_mut()) {
            _ if pending.is_empty() => {}
            // A command need not read all of its input.
            Some(pipe) => _ = pipe.write_all(&pending),
            None => fs::append(path(name), pending).map_err(at(&path(name)))?,
        }
        Ok(())
    }
}

impl Streams {
    pub(super) fn read_operand(&mut self, name: &[u8], ending: &Ending) -> Result<Option<Line>> {
        let reader = match &mut self.operand {
            _ if is_stdin(name) => {
                self.stdin.get_or_insert_with(|| Reader::new(process::stdin(), None))
            }
            Some(reader) => reader,
            none => none.insert(
                Reader::open(name)
                    .map_err(|error| format!("cannot open {}", at(&path(name))(error)))?,
            ),
        };
        reader.next(ending, &mut self.stdout)
    }

    pub(super) fn close_operand(&mut self) {
        self.operand = None;
    }

    /// Opens a file or starts a command for `getline`, unless that has been done. Says whether it could.
    pub(super) fn open(&mut self, name: &Text, is_command: bool) -> Result<bool> {
        if is_stdin(name) || self.readers.contains_key(name) {
            return Ok(true);
        }
        let reader = if is_command {
            self.flush()?;
            let child = shell(name).stdout(Stdio::piped()).spawn().ok();
            child.and_then(|mut child| Some(Reader::new(child.stdout.take()?, Some(child))))
        } else {
            Reader::open(name).ok()
        };
        Ok(reader.map(|reader| self.readers.insert(Rc::clone(name), reader)).is_some())
    }

    pub(super) fn read(&mut self, name: &[u8], ending: &Ending) -> Result<Option<Line>> {
        match self.readers.get_mut(name) {
            Some(reader) => reader.next(ending, &mut self.stdout),
            None => self.read_operand(name, ending),
        }
    }

    pub(super) fn print(&mut self, bytes: &[u8]) -> Result<()> {
        self.stdout.extend_from_slice(bytes);
        if self.stdout.len() >= BUFFER { self.flush_stdout() } else { Ok(()) }
    }

    /// Writes after `>`, `>>` or `|`.
    pub(super) fn write(&mut self, operator: &str, name: &Text, bytes: &[u8]) -> Result<()> {
        match &**name {
            _ if operator == "|" => {}
            b"-" | b"/dev/stdout" | b"/dev/fd/1" => return self.print(bytes),
            b"/dev/null" => return Ok(()),
            b"/dev/stderr" | b"/dev/fd/2" => {
                return Ok(process::stderr().write_all(bytes).map_err(at("stderr"))?);
            }
            _ => {}
        }
        if !self.writers.contains_key(name) {
            let opened = match operator {
                ">" => fs::write(path(name), "").map(|()| None),
                ">>" => fs::append(path(name), "").map(|()| None),
                _ => {
                    self.flush()?;
                    shell(name).stdin(Stdio::piped()).spawn().map(Some)
                }
            };
            let child = opened.map_err(at(&path(name)))?;
            self.writers.insert(Rc::clone(name), Writer { pending: Vec::new(), child });
        }
        let Some(writer) = self.writers.get_mut(name) else { return Ok(()) };
        writer.pending.extend_from_slice(bytes);
        if writer.pending.len() >= BUFFER { writer.flush(name) } else { Ok(()) }
    }

    fn flush_stdout(&mut self) -> Result<()> {
        Ok(write_out(&mut self.stdout).map_err(at("cannot write"))?)
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.flush_stdout()?;
        self.writers.iter_mut().try_for_each(|(name, writer)| writer.flush(name))
    }

    /// Closes a file or a command, and returns what `close` does.
    pub(super) fn close(&mut self, name: &[u8]) -> Result<f64> {
        let child = if let Some(mut writer) = self.writers.remove(name) {
            if writer.child.is_some() {
                self.flush_stdout()?;
            }
            writer.flush(name)?;
            writer.child
        } else if let Some(reader) = self.readers.remove(name) {
            drop(reader.source);
            reader.child
        } else {
            return Ok(-1.0);
        };
        Ok(child.map_or(0.0, |mut child| child.wait().exit_code as f64))
    }

    pub(super) fn close_all(&mut self) -> Result<()> {
        self.flush()?;
        for child in self.writers.values_mut().filter_map(|writer| writer.child.as_mut()) {
            child.wait();
        }
        Ok(())
    }

    pub(super) fn system(&mut self, command: &[u8]) -> Result<f64> {
        self.flush()?;
        Ok(shell(command).status().map_err(at("sh"))?.exit_code as f64)
    }
}
