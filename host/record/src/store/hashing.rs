//! Hashing a stream, on a second thread once it is long.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc::{channel, sync_channel};

use crate::storage::blob_in;
use crate::{Blob, BlobId, BlobRef, Result};
use fumehood_format::CHUNK;
use fumehood_format::Doing;

/// From this size on, hashing is worth a thread of its own.
const THREADED: u64 = 4 << 20;

/// The blob in a file that should hold it, if it does.
pub(super) fn checked(path: &Path, reference: BlobRef) -> Result<Option<Blob>> {
    let file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file.doing("read", path)?,
    };
    let is_whole = hash(file, |_, _| Ok(()))?.doing("read", path)? == reference;
    Ok(is_whole.then(|| blob_in(path.to_owned(), reference)))
}

/// Hashes all that a reader gives, and shows `visit` each piece with its offset.
pub(super) fn hash(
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
