//! Taking in a large file: hashed as it is read, and copied unless the store has it already.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{channel, sync_channel};

use super::{Staging, hints};
use crate::blob::{Body, CHUNK};
use crate::error::Doing;
use crate::{Blob, BlobId, BlobRef, Result};

/// From this size on, hashing is worth a thread of its own.
const THREADED: u64 = 4 << 20;

/// Where the bytes are, as far as they have been read.
enum Sink {
    /// In a link to a blob of the store's, which has been the same so far. The link outlasts a gc.
    Twin(PathBuf, File, BlobId),
    Copy(PathBuf, File),
}

impl Staging {
    /// The inner error is the reader's.
    pub(super) fn keep_large(
        &mut self,
        reader: impl Read,
        hint: Option<String>,
    ) -> Result<io::Result<Blob>> {
        let twin = hint.as_deref().and_then(|hint| self.twin(hints::find(&self.layout, hint)?));
        let mut sink =
            twin.map_or_else(|| self.new_file().map(|(path, file)| Sink::Copy(path, file)), Ok)?;
        let mut theirs = vec![0; CHUNK];
        let hashed = hash(reader, |chunk, done| {
            let theirs = &mut theirs[..chunk.len()];
            if let Sink::Twin(_, file, _) = &sink
                && !(file.read_exact_at(theirs, done).is_ok() && chunk == theirs)
            {
                sink = self.part_from(file, done)?;
            }
            match &mut sink {
                Sink::Copy(path, file) => file.write_all(chunk).doing("write", path),
                Sink::Twin(..) => Ok(()),
            }
        })?;
        let reference = match hashed {
            Ok(reference) => reference,
            Err(error) => return Ok(Err(error)),
        };
        if let Sink::Twin(_, file, name) = &sink
            && !(*name == reference.digest
                && file.metadata().is_ok_and(|own| own.len() == reference.size))
        {
            sink = self.part_from(file, reference.size)?;
        }
        let path = match sink {
            Sink::Twin(path, ..) => self.compared.entry(reference).or_insert(path).clone(),
            Sink::Copy(path, _) => {
                self.hints.extend(hint.map(|hint| (hint, reference.digest)));
                path
            }
        };
        Ok(Ok(Blob { reference, body: Body::File(Arc::new(path)) }))
    }

    fn twin(&mut self, blob: BlobId) -> Option<Sink> {
        let path = self.new_path().ok()?;
        fs::hard_link(self.layout.blob(blob), &path).ok()?;
        File::open(&path).ok().map(|file| Sink::Twin(path, file, blob))
    }

    /// Starts a copy with as much of the twin as was the same.
    fn part_from(&mut self, twin: &File, same: u64) -> Result<Sink> {
        let (path, mut copy) = self.new_file()?;
        io::copy(&mut twin.take(same), &mut copy).doing("write", &path)?;
        Ok(Sink::Copy(path, copy))
    }
}

/// Hashes all that a reader gives, and shows `visit` each piece with its offset.
fn hash(
    mut reader: impl Read,
    mut visit: impl FnMut(&[u8], u64) -> Result<()>,
) -> Result<io::Result<BlobRef>> {
    std::thread::scope(|scope| {
        let (mut hasher, mut size, mut helper) = (BlobId::hasher(), 0, None);
        let mut chunk = Vec::new();
        loop {
            match fill(&mut reader, &mut chunk) {
                Ok(0) => break,
                Ok(_) => visit(&chunk, size)?,
                Err(error) => return Ok(Err(error)),
            }
            if size == THREADED {
                let ((send, full), (give_back, spare)) = (sync_channel::<Vec<u8>>(4), channel());
                let mut own = hasher.clone();
                let work = move || {
                    for chunk in full {
                        own.update(&chunk);
                        let _ = give_back.send(chunk);
                    }
                    own
                };
                let thread = std::thread::Builder::new().name("hash".into());
                helper = thread.spawn_scoped(scope, work).ok().map(|thread| (send, spare, thread));
            }
            size += chunk.len() as u64;
            match &helper {
                None => _ = hasher.update(&chunk),
                Some((send, spare, _)) => {
                    let next = spare.try_recv().unwrap_or_default();
                    let _ = send.send(std::mem::replace(&mut chunk, next));
                }
            }
        }
        if let Some((send, _, thread)) = helper {
            drop(send);
            hasher = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        Ok(Ok(BlobRef { digest: hasher.finalize().into(), size }))
    })
}

/// Reads a whole chunk, or what is left, into a buffer that need not be cleared first.
fn fill(reader: &mut impl Read, chunk: &mut Vec<u8>) -> io::Result<usize> {
    chunk.resize(CHUNK, 0);
    let mut length = 0;
    while length < CHUNK {
        match reader.read(&mut chunk[length..]) {
            Ok(0) => break,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            read => length += read?,
        }
    }
    chunk.truncate(length);
    Ok(length)
}
