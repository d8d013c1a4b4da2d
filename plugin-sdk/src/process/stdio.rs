//! Pipes, and the choice of a process's stdin, stdout and stderr.

use std::io::{self, ErrorKind, Read, Write};

use crate::fs::{File, at};
use crate::sys;

/// The reading end of a pipe. It meets the end once no process holds a writing end.
pub struct PipeReader(pub(super) sys::Reader);

/// The writing end of a pipe. A write fails with [`ErrorKind::BrokenPipe`] once no process holds a
/// reading end.
pub struct PipeWriter(pub(super) sys::Writer);

/// Makes a pipe. A write waits while it holds 64 KiB.
///
/// ```
/// use std::io::{Write, read_to_string};
///
/// let (reader, mut writer) = fumehood_sdk::process::pipe()?;
/// writer.write_all(b"hello")?;
/// drop(writer);
/// assert_eq!(read_to_string(reader)?, "hello");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = sys::pipe()?;
    Ok((PipeReader(reader), PipeWriter(writer)))
}

impl Read for PipeReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for PipeWriter {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.0.write(buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What a process has as its stdin, stdout or stderr. A [`File`] converts to one, and so does either
/// end of a pipe, such as another child's stdout.
pub struct Stdio(Choice);

enum Choice {
    Inherit,
    Null,
    Piped,
    File(File),
    Reader(PipeReader),
    Writer(PipeWriter),
}

/// The stream that a process is given, and the end of its pipe that the starter keeps.
pub(super) struct Ends<Given, Kept> {
    pub(super) given: Option<Given>,
    pub(super) kept: Option<Kept>,
}

impl Stdio {
    /// The starter's own.
    pub fn inherit() -> Self {
        Self(Choice::Inherit)
    }

    /// Nothing to read, and room for anything.
    pub fn null() -> Self {
        Self(Choice::Null)
    }

    /// A new pipe, whose other end the child's handle holds.
    pub fn piped() -> Self {
        Self(Choice::Piped)
    }

    pub(super) fn for_input(self) -> io::Result<Ends<sys::Reader, PipeWriter>> {
        let given = match self.0 {
            Choice::Inherit => Some(sys::stdin()?),
            Choice::Null => None,
            Choice::File(file) => Some(sys::file_reader(&file.inner).map_err(at("its stdin"))?),
            Choice::Reader(reader) => Some(reader.0),
            Choice::Writer(_) => return Err(wrong_end("its stdin is a pipe's writing end")),
            Choice::Piped => {
                let (reader, writer) = pipe()?;
                return Ok(Ends { given: Some(reader.0), kept: Some(writer) });
            }
        };
        Ok(Ends { given, kept: None })
    }

    /// `own` opens the starter's stream of the same name.
    pub(super) fn for_output(
        self,
        own: fn() -> io::Result<sys::Writer>,
    ) -> io::Result<Ends<sys::Writer, PipeReader>> {
        let given = match self.0 {
            Choice::Inherit => Some(own()?),
            Choice::Null => None,
            Choice::File(file) => Some(sys::file_writer(&file.inner).map_err(at("its output"))?),
            Choice::Reader(_) => return Err(wrong_end("its output is a pipe's reading end")),
            Choice::Writer(writer) => Some(writer.0),
            Choice::Piped => {
                let (reader, writer) = pipe()?;
                return Ok(Ends { given: Some(writer.0), kept: Some(reader) });
            }
        };
        Ok(Ends { given, kept: None })
    }
}

impl From<File> for Stdio {
    fn from(file: File) -> Self {
        Self(Choice::File(file))
    }
}

impl From<PipeReader> for Stdio {
    fn from(reader: PipeReader) -> Self {
        Self(Choice::Reader(reader))
    }
}

impl From<PipeWriter> for Stdio {
    fn from(writer: PipeWriter) -> Self {
        Self(Choice::Writer(writer))
    }
}

fn wrong_end(message: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, message)
}
