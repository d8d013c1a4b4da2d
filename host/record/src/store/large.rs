//! Taking in a large file: hashed as it is read, and copied unless the store has it already.

use crate::sys::FileExt;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use super::hashing::hash;
use super::{Staging, hints};
use crate::storage::blob_in;
use crate::{Blob, BlobId, Result};
use fumehood_format::CHUNK;
use fumehood_format::Doing;

/// From this size on, a copy's sync is worth a thread of its own.
const SYNCED_AHEAD: u64 = 1 << 20;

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
            Sink::Copy(path, file) => {
                if reference.size >= SYNCED_AHEAD {
                    self.sync_ahead(file)?;
                }
                self.hints.extend(hint.map(|hint| (hint, reference.digest)));
                path
            }
        };
        Ok(Ok(blob_in(path, reference)))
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
