//! Installing guests, with their signatures and a note of where they came from.

use std::fs;
use std::io::Write;
use std::path::Path;

use fumehood_record::sys;
use serde::{Deserialize, Serialize};

use crate::signing::Signatures;
use crate::{Error, Guest, Installed, Pin, Result, small_file};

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
    done.map_err(|error| {
        let message = format!("cannot write {}: {error}", path.display());
        Error::call(message, "name another folder with FUMEHOOD_PLUGINS")
    })
}
