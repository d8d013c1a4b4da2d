//! A command's stdin, which may block for ever, and is kept as it is consumed.

use std::io::{self, Read, Seek, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};

use fumehood_machine::Halt;
use fumehood_machine::world::Lines;
use fumehood_record::BlobRef;
use tempfile::SpooledTempFile;

use super::Staged;
use crate::Error;
use crate::watch::{POLL_INTERVAL, StopSignal};

pub(crate) struct Stdin {
    /// Not touched until the guest reads, and then moved to a thread.
    reader: Option<Box<dyn Read + Send>>,
    arrivals: Option<Receiver<io::Result<Vec<u8>>>>,
    lines: Lines,
    consumed: SpooledTempFile,
}

impl Stdin {
    /// With no reader, it is empty.
    pub(crate) fn new(reader: Option<Box<dyn Read + Send>>) -> Self {
        let consumed = SpooledTempFile::new(16 << 20);
        Self { reader, arrivals: None, lines: Lines::default(), consumed }
    }

    pub(super) fn read(&mut self, most: usize, stop: &StopSignal) -> Result<(Vec<u8>, bool), Halt> {
        if let Some(reader) = self.reader.take() {
            self.arrivals = Some(pump(reader).map_err(fault)?);
        }
        let (bytes, ended) = self.lines.take(most, || {
            while let Some(arrivals) = &self.arrivals {
                match arrivals.recv_timeout(POLL_INTERVAL) {
                    Ok(bytes) => return stop.check().and(bytes.map_err(fault)),
                    Err(RecvTimeoutError::Timeout) => stop.check()?,
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
            Ok(Vec::new())
        })?;
        self.consumed.write_all(&bytes).map_err(fault)?;
        Ok((bytes, ended))
    }

    /// Stages what the guest consumed, if anything.
    pub(super) fn stage(&mut self, staged: &Staged) -> Result<Option<BlobRef>, Halt> {
        if self.consumed.stream_position().map_err(fault)? == 0 {
            return Ok(None);
        }
        self.consumed.rewind().map_err(fault)?;
        Ok(Some(staged.staging().capture(&mut self.consumed)?.map_err(fault)?.reference()))
    }
}

fn fault(error: io::Error) -> Halt {
    Error::unreadable("stdin", &error).into()
}

/// Reads on a thread of its own, one chunk ahead at most, until the end or until nobody listens.
fn pump(mut reader: Box<dyn Read + Send>) -> io::Result<Receiver<io::Result<Vec<u8>>>> {
    let (sender, receiver) = sync_channel(0);
    std::thread::Builder::new().name("stdin".into()).spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            let read = match reader.read(&mut buffer) {
                Ok(0) => return,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    std::thread::sleep(POLL_INTERVAL);
                    continue;
                }
                read => read.map(|length| buffer[..length].to_vec()),
            };
            if sender.send(read).is_err() {
                return;
            }
        }
    })?;
    Ok(receiver)
}
