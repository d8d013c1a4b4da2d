//! The guests that the user has installed, so that they can be named as built-in ones are.

use std::fs;
use std::path::{Path, PathBuf};

use fumehood_record::{Blob, BlobId, BlobRef, bounded};

use super::Guest;
use crate::description::is_identifier;
use crate::files::own::read_content;
use crate::{Error, InstalledFiles, Result, Variables};

/// A folder with a `NAME.wasm` for each installed guest. Installing one grants it nothing.
#[derive(Clone, Debug)]
pub struct Installed {
    folder: PathBuf,
}

impl Installed {
    /// The folder that `FUMEHOOD_PLUGINS` names, or else `fumehood/plugins` in the user's data folder.
    pub fn of(variables: &Variables) -> Result<Self> {
        let named = variables.get("FUMEHOOD_PLUGINS").map(PathBuf::from);
        let folder = named.or_else(|| Some(variables.data_folder()?.join("plugins")));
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

    /// The file of the guest that is installed under a name, if one is.
    pub fn lookup(name: impl AsRef<Path>, variables: &Variables) -> Option<PathBuf> {
        Self::of(variables).ok()?.find(name.as_ref().to_str()?)
    }

    /// The file that a guest's name stands for: an installed guest's, or else the name itself.
    #[doc(hidden)]
    pub fn file_of(name: &Path, variables: &Variables) -> PathBuf {
        Self::lookup(name, variables).unwrap_or_else(|| name.to_owned())
    }

    /// The guest that is installed under a name, if one is and can be read.
    pub fn guest(&self, name: &str) -> Option<Guest> {
        Guest::from_bytes(name, bounded::file(&self.find(name)?, Guest::MAX_SIZE).ok()?).ok()
    }

    /// Where a guest with no name is kept, for a lock to find by its digest.
    pub(crate) fn pinned(&self, digest: BlobId) -> PathBuf {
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

    /// Where the bytes of an installed guest's file are kept.
    #[doc(hidden)]
    pub fn content(&self, blob: BlobRef) -> PathBuf {
        self.contents().join(blob.digest.to_string())
    }

    /// The bytes of an installed guest's file, if they are there and whole.
    #[doc(hidden)]
    pub fn read_content(&self, wanted: BlobRef) -> Option<Blob> {
        read_content(&self.contents(), wanted)
    }

    /// The files of the installed guest with this name, if it has any that can be read.
    #[doc(hidden)]
    pub fn files(&self, name: &str) -> Option<InstalledFiles> {
        self.guest(name)?.files().ok()?
    }

    /// The installed guests that have one of some sizes, which is quick to see, and so may have a digest.
    pub(crate) fn guests_sized(
        &self,
        is_wanted: impl Fn(u64) -> bool,
    ) -> impl Iterator<Item = Guest> {
        let fits =
            move |name: &String| self.file(name).metadata().is_ok_and(|it| is_wanted(it.len()));
        self.names().into_iter().filter(fits).filter_map(|name| self.guest(&name))
    }

    /// The folder that has the bytes of all the installed guests' files, each named by its digest.
    pub(crate) fn contents(&self) -> PathBuf {
        self.folder.join("files")
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.wasm"))
    }
}
