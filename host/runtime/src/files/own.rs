//! The files that come with a guest, such as an interpreter's library.
//!
//! The guest's binary lists them by digest, so its own digest covers them. Their bytes are kept once,
//! beside the installed guests.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use fumehood_machine::path::{below, is_plain, is_plain_path};
use fumehood_record::{Answer, Blob, BlobRef, Lookup};
use serde::{Deserialize, Serialize};

use super::{Content, Files, Listing, Place, Snapshot, Viewer};
use crate::{Error, Result};

/// The folder that a guest's own folders lie in.
const ROOT: &str = "/usr";

/// The files that a guest lists.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InstalledFiles {
    /// What each folder holds, by its guest path.
    pub folders: BTreeMap<String, Snapshot>,
    /// What is added to the descriptions of its tools.
    pub note: String,
    /// The command that installs it. In a stranger's guest, this is the stranger's text.
    pub command: String,
    /// Whether that command gives the same bytes everywhere, so that a thin bundle can leave them out.
    #[serde(default)]
    pub reproducible: bool,
}

impl InstalledFiles {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, String> {
        let files: Self = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
        check_folders(files.folders.keys())?;
        for (path, _) in files.folders.values().flat_map(Snapshot::items) {
            if !is_plain(path) {
                return Err(format!("{path:.200?} cannot be a file's path"));
            }
        }
        Ok(files)
    }

    /// The bytes that it names, perhaps more than once.
    pub fn blobs(&self) -> impl Iterator<Item = BlobRef> {
        self.folders.values().flat_map(Snapshot::files).map(|(_, blob)| blob)
    }
}

/// Refuses guest paths that cannot be those of guests' own folders in one run.
pub(crate) fn check_folders<'a>(folders: impl Iterator<Item = &'a String>) -> Result<(), String> {
    const MOST: usize = 64;
    let folders: Vec<&String> = folders.collect();
    if folders.len() > MOST {
        return Err(format!("there are more than {MOST} folders of guests' own"));
    }
    for folder in &folders {
        if !is_plain_path(folder) || below(ROOT, folder).is_none_or(str::is_empty) {
            return Err(format!("{folder:.200?} is not a plain path in {ROOT}"));
        }
        if folders.iter().any(|other| other != folder && below(other, folder).is_some()) {
            return Err(format!("{folder:.200?} is inside another guest's folder"));
        }
    }
    Ok(())
}

/// One of a guest's own folders, as a run meets it.
#[derive(Debug)]
pub(crate) struct OwnFolder {
    pub(crate) snapshot: Snapshot,
    /// The command that installs its guest.
    command: String,
    /// The host folder that has the bytes of its files, if there is one.
    contents: Option<PathBuf>,
    /// The files that have been read and checked, so that no call hashes one again.
    checked: Mutex<HashMap<BlobRef, Blob>>,
}

impl OwnFolder {
    /// A guest's folders, by guest path.
    pub(crate) fn all(
        files: InstalledFiles,
        contents: Option<&Path>,
    ) -> BTreeMap<String, Arc<Self>> {
        let InstalledFiles { folders, command, .. } = files;
        let own = |snapshot| Self {
            snapshot,
            command: command.clone(),
            contents: contents.map(Path::to_owned),
            checked: Mutex::default(),
        };
        folders.into_iter().map(|(path, snapshot)| (path, Arc::new(own(snapshot)))).collect()
    }
}

impl Files for OwnFolder {
    fn lookup(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<Lookup> {
        self.snapshot.lookup(place, viewer)
    }

    fn list(&self, place: Place<'_>, room: u64, viewer: &mut Viewer) -> Result<Answer<Listing>> {
        self.snapshot.list(place, room, viewer)
    }

    fn is_executable(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<bool> {
        self.snapshot.is_executable(place, viewer)
    }

    fn read(&self, place: Place<'_>, _: &mut Viewer) -> Result<Option<Content>> {
        let Some(wanted) = self.snapshot.file(place.path) else { return Ok(None) };
        let mut checked = self.checked.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = checked.get(&wanted) {
            return Ok(Some(Content::Blob(known.clone())));
        }
        let blob = self.contents.as_ref().and_then(|contents| read_content(contents, wanted));
        let blob = blob.ok_or_else(|| {
            let message = format!("the installed file {:.200?} is missing or damaged", place.guest);
            Error::guest(message, format!("install it again: {:.200?}", self.command))
        })?;
        checked.insert(wanted, blob.clone());
        Ok(Some(Content::Blob(blob)))
    }
}

/// The bytes of a file in a folder that names them by digest, if they are there and whole.
pub(crate) fn read_content(contents: &Path, wanted: BlobRef) -> Option<Blob> {
    let blob = Blob::new(fs::read(contents.join(wanted.digest.to_string())).ok()?);
    (blob.reference() == wanted).then_some(blob)
}
