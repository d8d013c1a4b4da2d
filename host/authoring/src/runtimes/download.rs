//! Getting a pinned package into the cache, from a local file or from its index.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use fumehood_languages::Package;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::index::{Index, Indexes};
use crate::environment::Environment;
use crate::error::{Context, Error, Result, refuse, untrusted};
use crate::web::Network;

/// Where packages may come from.
pub struct Origins {
    /// Files, or folders of them, to take packages from. If there are any, no index is asked.
    pub local: Vec<PathBuf>,
    pub indexes: Indexes,
}

/// The path of a package's file in the cache, once it is there and has its pinned hash.
pub(super) fn fetch(
    env: &Environment<'_>,
    package: &Package,
    origins: &Origins,
    network: Network,
) -> Result<PathBuf> {
    let folder = env.tools_folder()?.join("packages").join(&package.sha256);
    let kept = folder.join(&package.file);
    if origins.local.is_empty() && is_package(&kept, package) {
        return Ok(kept);
    }
    let draft = fs::create_dir_all(&folder).and_then(|()| NamedTempFile::new_in(&folder));
    let unwritable = |error: io::Error| {
        let message = format!("cannot write to {}: {error}", folder.display());
        refuse(message, "name another folder with FUMEHOOD_CACHE")
    };
    let mut draft = draft.map_err(unwritable)?;
    if origins.local.is_empty() {
        let file = draft.reopen().map_err(unwritable)?;
        download(env, package, Index::of(env, package.registry, &origins.indexes, network)?, file)?;
    } else {
        let local = File::open(find_local(package, &origins.local)?);
        local.and_then(|mut local| io::copy(&mut local, &mut draft)).map_err(unwritable)?;
    }
    if !is_package(draft.path(), package) {
        return Err(untrusted(
            format!(
                "the {} that arrived does not have the SHA-256 {}",
                package.file, package.sha256
            ),
            "nothing was installed; try again, and if it fails again, do not trust that index",
        ));
    }
    draft.persist(&kept).map_err(|error| unwritable(error.error))?;
    Ok(kept)
}

fn download(env: &Environment<'_>, package: &Package, index: Index, file: File) -> Result<()> {
    env.progress.doing("downloading");
    let written = Arc::new(AtomicU64::new(0));
    let mut counted = Counted { file, written: Arc::clone(&written) };
    let wanted = package.clone();
    // One byte too many is enough to fail the check.
    let work = move || index.web.copy(index.request(&wanted)?, wanted.size + 1, &mut counted);
    env.wait_showing(work, || env.progress.advanced(written.load(Ordering::Relaxed), package.size))
}

/// The package among the files and folders that the user named. Its name does not matter.
fn find_local(package: &Package, places: &[PathBuf]) -> Result<PathBuf> {
    let mut files = Vec::new();
    for place in places {
        let unreadable = |error| -> Error {
            let message = format!("cannot read {}: {error}", place.display());
            refuse(message, format!("give --from {}, or a folder that holds it", package.file))
        };
        if place.metadata().map_err(unreadable)?.is_dir() {
            let entries = fs::read_dir(place).map_err(unreadable)?;
            files.extend(entries.flatten().map(|entry| entry.path()));
        } else {
            files.push(place.clone());
        }
    }
    files.into_iter().find(|file| is_package(file, package)).ok_or_else(|| {
        let Package { name, version, file, sha256, .. } = package;
        untrusted(
            format!("--from names no file with the SHA-256 {sha256}"),
            &format!("give it {file}, of {name} {version}, unchanged and not unpacked"),
        )
    })
}

fn is_package(path: &Path, package: &Package) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() == package.size)
        && sha256(path).is_ok_and(|found| found.eq_ignore_ascii_case(&package.sha256))
}

fn sha256(path: &Path) -> Result<String> {
    let mut file = File::open(path).context(path.display())?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 20];
    loop {
        match file.read(&mut buffer).context(path.display())? {
            0 => return Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()),
            length => hasher.update(&buffer[..length]),
        }
    }
}

/// A file that tells another thread how much has been written to it.
struct Counted {
    file: File,
    written: Arc<AtomicU64>,
}

impl Write for Counted {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.file.write(bytes)?;
        self.written.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
