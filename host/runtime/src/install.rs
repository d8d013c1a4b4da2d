//! Installing guests, with their signatures and a note of where they came from.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fumehood_record::{BlobRef, sys};
use serde::{Deserialize, Serialize};

use crate::files::{Item, Snapshot};
use crate::signing::Signatures;
use crate::{Error, Guest, Installed, InstalledFiles, Pin, Result, small_file};

/// The extension of the file that holds a guest's provenance.
const PROVENANCE: &str = "json";

/// Where an installed guest came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provenance {
    /// A path, a URL or a registry's reference.
    pub source: String,
    /// What was there.
    pub pin: Pin,
}

impl Installed {
    /// Installs a guest with files of its own, and returns it as it was installed: with their list in it.
    /// `folders` are the host folders by their guest paths, and `listed` has the rest of that list.
    #[doc(hidden)]
    pub fn install_with_files(
        &self,
        name: &str,
        guest: &Guest,
        folders: &BTreeMap<String, PathBuf>,
        mut listed: InstalledFiles,
    ) -> Result<Guest> {
        Self::check_name(name)?;
        let _lock = self.lock_files()?;

        for (path, folder) in folders {
            let mut snapshot = Snapshot::default();
            self.keep_folder(folder, "", &mut snapshot)?;
            listed.folders.insert(path.clone(), snapshot);
        }
        let guest = guest.with_files(&listed)?;
        guest.files()?;
        // A server that is running may still read the files of the guest that this one replaces.
        let mut used = self.files_in_use();
        used.extend(listed.blobs().map(|blob| self.content(blob)));
        self.put(name, &guest)?;
        self.remove_files_but(&used)?;
        Ok(guest)
    }

    /// Removes the files that no installed guest lists.
    #[doc(hidden)]
    pub fn remove_unused_files(&self) -> Result<()> {
        if !self.contents().exists() {
            return Ok(());
        }
        let _lock = self.lock_files()?;
        self.remove_files_but(&self.files_in_use())
    }

    /// Keeps other installs out, which would take this one's new files for unused ones.
    fn lock_files(&self) -> Result<File> {
        let folder = self.contents();
        let opened = fs::create_dir_all(&folder).and_then(|()| File::open(&folder));
        let locked = opened.and_then(|lock| lock.lock().map(|()| lock));
        locked.map_err(|error| unwritable(&folder, &error))
    }

    fn remove_files_but(&self, used: &HashSet<PathBuf>) -> Result<()> {
        let folder = self.contents();
        let kept = fs::read_dir(&folder).map_err(|error| unwritable(&folder, &error))?;
        let kept = kept.flatten().map(|entry| entry.path());
        kept.filter(|path| !used.contains(path)).try_for_each(|unused| write(&unused, &[]))
    }

    fn files_in_use(&self) -> HashSet<PathBuf> {
        let listed = self.names().into_iter().filter_map(|name| self.files(&name));
        listed
            .flat_map(|files| Vec::from_iter(files.blobs()))
            .map(|blob| self.content(blob))
            .collect()
    }

    /// Keeps each file of a host folder by its digest, and lists it in a snapshot below `prefix`.
    fn keep_folder(&self, folder: &Path, prefix: &str, snapshot: &mut Snapshot) -> Result<()> {
        let unreadable = |error| Error::unreadable(&folder.to_string_lossy(), &error);
        for entry in fs::read_dir(folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
            let kind = entry.file_type().map_err(unreadable)?;
            if kind.is_dir() {
                snapshot.insert(&path, Item::Dir)?;
                self.keep_folder(&entry.path(), &format!("{path}/"), snapshot)?;
            } else if kind.is_file() {
                let bytes = fs::read(entry.path()).map_err(unreadable)?;
                snapshot.insert(&path, Item::File(self.keep_content(&bytes)?))?;
            }
        }
        Ok(())
    }

    /// No file is synced, since each is checked against its digest when it is first read.
    fn keep_content(&self, bytes: &[u8]) -> Result<BlobRef> {
        let blob = BlobRef::of(bytes);
        if self.read_content(blob).is_none() {
            let path = self.content(blob);
            fs::write(&path, bytes).map_err(|error| unwritable(&path, &error))?;
        }
        Ok(blob)
    }

    /// Installs a guest under a name, in place of any that has it. It appears whole or not at all.
    pub fn put(&self, name: &str, guest: &Guest) -> Result<()> {
        self.put_from(name, guest, &Signatures::default(), None)
    }

    /// The same, with its signatures and a note of where it came from.
    pub fn put_from(
        &self,
        name: &str,
        guest: &Guest,
        signatures: &Signatures,
        provenance: Option<&Provenance>,
    ) -> Result<()> {
        Self::check_name(name)?;
        let file = self.file(name);
        write(&file, &guest.to_bytes()?)?;
        write(&Signatures::beside(&file), signatures.lines().collect::<String>().as_bytes())?;
        let note = provenance.map(|note| serde_json::to_vec(note).expect("it is plain data"));
        write(&file.with_extension(PROVENANCE), &note.unwrap_or_default())
    }

    /// Where an installed guest came from, if that was noted.
    pub fn provenance(&self, name: &str) -> Option<Provenance> {
        let text = small_file::read_if_there(&self.find(name)?.with_extension(PROVENANCE));
        serde_json::from_str(&text.ok()??).ok()
    }

    /// Removes a guest, and all that was kept with it.
    pub fn remove(&self, name: &str) -> Result<()> {
        Self::check_name(name)?;
        let file = self.file(name);
        let others = [Signatures::beside(&file), file.with_extension(PROVENANCE)];
        [file].iter().chain(&others).try_for_each(|path| write(path, &[]))
    }

    /// Keeps a guest with no name, for a [`Lock`](crate::Lock) to find by its digest.
    pub fn put_pinned(&self, guest: &Guest, mut signatures: Signatures) -> Result<()> {
        let file = self.pinned(guest.reference().digest);
        // Another lock may have had the same bytes from a place with other signers.
        signatures.merge(Signatures::of_guest(&file).unwrap_or_default())?;
        write(&file, &guest.to_bytes()?)?;
        write(&Signatures::beside(&file), signatures.lines().collect::<String>().as_bytes())
    }
}

/// Replaces a file whole or not at all. With no bytes, it removes it.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        sys::replace_file(path, 0o600, std::convert::identity, |draft| draft.write_all(bytes))
    };
    let done = match bytes {
        [] if !path.exists() => Ok(()),
        [] => fs::remove_file(path),
        _ => replace(),
    };
    done.map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    let message = format!("cannot write {}: {error}", path.display());
    Error::call(message, "name another folder with FUMEHOOD_PLUGINS")
}
