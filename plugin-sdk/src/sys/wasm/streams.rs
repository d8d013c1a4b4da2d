//! Pipes and the process's own stdio, over `wasi:io`.

use std::io::{self, ErrorKind};

use super::READ_CHUNK;
use super::bindings::wasi::cli;
use super::bindings::wasi::io::streams::{InputStream, OutputStream, StreamError};

pub(crate) struct Reader(pub(super) InputStream);
pub(crate) struct Writer(pub(super) OutputStream);

impl io::Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.blocking_read(buffer.len().min(READ_CHUNK) as u64) {
            Ok(bytes) => {
                buffer[..bytes.len()].copy_from_slice(&bytes);
                Ok(bytes.len())
            }
            Err(StreamError::Closed) => Ok(0),
            Err(failed) => Err(error(failed)),
        }
    }
}

impl io::Write for Writer {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        loop {
            let room = self.0.check_write().map_err(error)?;
            let piece = &buffer[..room.min(buffer.len() as u64) as usize];
            if room > 0 {
                return self.0.write(piece).map(|()| piece.len()).map_err(error);
            }
            self.0.subscribe().block();
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn stdin() -> io::Result<Reader> {
    Ok(Reader(cli::stdin::get_stdin()))
}

pub(crate) fn stdout() -> io::Result<Writer> {
    Ok(Writer(cli::stdout::get_stdout()))
}

pub(crate) fn stderr() -> io::Result<Writer> {
    Ok(Writer(cli::stderr::get_stderr()))
}

fn error(error: StreamError) -> io::Error {
    match error {
        StreamError::Closed => io::Error::new(ErrorKind::BrokenPipe, "nobody reads the pipe"),
        StreamError::LastOperationFailed(why) => io::Error::other(why.to_debug_string()),
    }
}
