//! The guests that the user has installed, so that they can be named as built-in ones are.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use fumehood_record::BlobId;
use serde::{Deserialize, Serialize};

use crate::description::is_identifier;
use crate::signing::Signatures;
use crate::{Error, Guest, Pin, Result, small_file};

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

/// A folder with a `NAME.wasm` for each installed guest. Installing one grants it nothing.
#[derive(Clone, Debug)]
pub struct Installed {
    folder: PathBuf,
}

impl Installed {
    /// This user's: `FUMEHOOD_PLUGINS`, or else `fumehood/plugins` in their data folder.
    pub fn here() -> Result<Self> {
        let named = std::env::var_os("FUMEHOOD_PLUGINS").filter(|folder| !folder.is_empty());
        let usual = || Some(etcetera::choose_base_strategy().ok()?.data_dir());
        let folder = named.map(PathBuf::from).or_else(|| Some(usual()?.join("fumehood/plugins")));
        folder.map(|folder| Self { folder }).ok_or_else(|| {
            let message = "there is no home folder to install plugins in";
            Error::call(message, "name a folder with FUMEHOOD_PLUGINS")
        })
    }

    /// The folder, which may not exist yet.
    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// The names of the installed guests, in order.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let files = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let names = files.filter_map(|file| Some(file.strip_suffix(".wasm")?.to_owned()));
        let mut names: Vec<String> = names.filter(|name| Self::check_name(name).is_ok()).collect();
        names.sort();
        names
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

    pub(crate) fn find_pinned(&self, digest: BlobId) -> Option<PathBuf> {
        Some(self.pinned(digest)).filter(|path| path.exists())
    }

    fn pinned(&self, digest: BlobId) -> PathBuf {
        self.folder.join(format!("pinned/{digest}.wasm"))
    }

    /// The file of the guest with this name, if one is installed.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        Self::check_name(name).ok().map(|()| self.file(name)).filter(|path| path.exists())
    }

    /// Refuses a name that no installed guest can have.
    pub fn check_name(name: &str) -> Result<()> {
        let why = match name {
            _ if !is_identifier(name) => "is not 1 to 64 letters, digits, `_` or `-`",
            _ if Guest::is_built_in(name) => "is the name of a built-in plugin",
            _ => return Ok(()),
        };
        Err(Error::call(format!("{name:?} {why}"), "choose another name with --name"))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.wasm"))
    }
}

/// Replaces a file whole or not at all. With no bytes, it removes it.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_data()?;
        draft.persist(path)?;
        io::Result::Ok(())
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
