//! The compiled-code cache. Its files are run as native code, so it holds only what this user's own
//! fumehood compiled, and never anything from a record.

use fumehood_record::sys::{self, DirBuilderExt, MetadataExt};
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use wasmtime::component::Component;
use wasmtime::{Engine, Module};

use super::{Compiled, Form, POLL_INTERVAL};
use crate::{Error, Result, Watch};

/// Each file is the code, then a hash of it keyed by the file's name.
const CHECKSUM: u64 = 32;
/// The most that the cache keeps, in bytes. The code that has been unused longest goes first.
const MAX_SIZE: u64 = 4 << 30;
/// A file's time says when it was last used, to within this much.
const USE_PRECISION: Duration = Duration::from_secs(3600);

/// The right to compile one guest, which other processes wait for.
pub(super) struct CompileLock {
    file: File,
    path: PathBuf,
}

impl Drop for CompileLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        // Closing is not enough if the process has forked meanwhile.
        let _ = self.file.unlock();
    }
}

pub(crate) struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    /// A cache that cannot be used safely is done without.
    pub(crate) fn new(root: Option<&Path>) -> Self {
        let folder = root.map(|root| root.join("code")).filter(|folder| {
            let usable = claim(folder);
            (usable.inspect_err(|error| tracing::warn!(?folder, %error, "no code cache"))).is_ok()
        });
        Self { folder }
    }

    fn path(&self, key: blake3::Hash) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{key}.cwasm")))
    }

    /// Waits until no other process is compiling this code. Where files cannot be locked, each
    /// process compiles its own.
    pub(super) fn lock(&self, key: blake3::Hash, watch: &dyn Watch) -> Result<Option<CompileLock>> {
        let Some(path) = self.path(key).map(|path| path.with_extension("lock")) else {
            return Ok(None);
        };
        let Ok(file) = File::create(&path) else { return Ok(None) };
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(CompileLock { file, path })),
                Err(TryLockError::Error(_)) => return Ok(None),
                Err(TryLockError::WouldBlock) if watch.cancelled() => return Err(Error::Cancelled),
                Err(TryLockError::WouldBlock) => std::thread::sleep(POLL_INTERVAL),
            }
        }
    }

    /// Maps cached code, if it is there and whole.
    #[expect(unsafe_code, reason = "loads compiled code")]
    pub(super) fn load(&self, engine: &Engine, form: Form, key: blake3::Hash) -> Option<Compiled> {
        let path = self.path(key)?;
        let file = File::open(&path).ok()?;
        note_use(&file);
        if !is_whole(file, key).ok()? {
            tracing::warn!(?path, "the cached code is damaged, and is compiled again");
            return None;
        }
        // SAFETY: only this user can write to the folder, the checksum shows that these are the bytes
        // that `keep` wrote for this key, and files here are replaced by renaming, never changed.
        let compiled = unsafe {
            match form {
                Form::Component => {
                    Component::deserialize_file(engine, &path).map(Compiled::Component)
                }
                Form::Module => Module::deserialize_file(engine, &path).map(Compiled::Module),
            }
        };
        (compiled.inspect_err(|error| tracing::warn!(?path, %error, "cannot map the cached code")))
            .ok()
    }

    /// Loads code that has just been compiled, and caches it if it can.
    #[expect(unsafe_code, reason = "loads compiled code")]
    pub(super) fn keep(
        &self,
        engine: &Engine,
        form: Form,
        key: blake3::Hash,
        code: &[u8],
    ) -> wasmtime::Result<Compiled> {
        if let (Some(folder), Some(path)) = (&self.folder, self.path(key)) {
            // No sync: what a crash leaves half written fails its checksum.
            let written = tempfile::NamedTempFile::new_in(folder).and_then(|mut file| {
                file.write_all(code)?;
                file.write_all(blake3::keyed_hash(key.as_bytes(), code).as_bytes())?;
                Ok(file.persist(path)?)
            });
            if let Err(error) = written.and_then(|_| prune(folder, MAX_SIZE)) {
                tracing::warn!(%error, "cannot cache the compiled code");
            }
        }
        // SAFETY: these bytes came through a pipe from this program's own compiler.
        unsafe {
            match form {
                Form::Component => Component::deserialize(engine, code).map(Compiled::Component),
                Form::Module => Module::deserialize(engine, code).map(Compiled::Module),
            }
        }
    }
}

/// Makes the folder, and checks that nobody else can write to it.
fn claim(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let metadata = fs::metadata(folder)?;
    if metadata.uid() != sys::user_id() || metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write to it"));
    }
    Ok(())
}

/// Sets a file's time to now, unless it is recent already.
fn note_use(file: &File) {
    let age = file.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
    if age.is_some_and(|age| age > USE_PRECISION) {
        let _ = file.set_modified(SystemTime::now());
    }
}

/// Removes the files that have been unused longest, until the rest take at most `limit` bytes. A
/// process that has one mapped keeps it.
fn prune(folder: &Path, limit: u64) -> io::Result<()> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        if let Ok(metadata) = entry.metadata() {
            files.push((metadata.modified()?, metadata.len(), entry.path()));
        }
    }
    files.sort();
    let mut kept = 0;
    for (_, size, path) in files.iter().rev() {
        kept += size;
        if kept > limit {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

fn is_whole(mut file: File, key: blake3::Hash) -> io::Result<bool> {
    let Some(length) = file.metadata()?.len().checked_sub(CHECKSUM) else {
        return Ok(false);
    };
    let mut hasher = blake3::Hasher::new_keyed(key.as_bytes());
    hasher.update_reader((&file).take(length))?;
    let mut checksum = [0; CHECKSUM as usize];
    file.read_exact(&mut checksum)?;
    Ok(hasher.finalize() == checksum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_code_that_was_unused_longest_goes_first() {
        let folder = tempfile::tempdir().unwrap();
        for (name, days) in [("used-again", 9), ("old", 5), ("new", 1)] {
            let mut file = File::create(folder.path().join(name)).unwrap();
            file.write_all(&[0; 100]).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
        }
        note_use(&File::open(folder.path().join("used-again")).unwrap());
        prune(folder.path(), 250).unwrap();
        let is_kept = |name| folder.path().join(name).exists();
        assert_eq!(["used-again", "old", "new"].map(is_kept), [true, false, true]);
    }
}
