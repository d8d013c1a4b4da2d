//! Mounts that are in no host folder.

use std::collections::BTreeMap;
use std::sync::Arc;

use fumehood_record::internal::{Lookup, Staging};
use fumehood_record::{Access, Answer, Blob, Grant, Kind, Source, Store};

use super::Tree;
use crate::fs::below;
use crate::profile::ENTRY_WEIGHT;
use crate::world::Listing;
use crate::{Call, Error, Result};

/// Something to mount that is in no host folder.
#[derive(Clone, Debug)]
pub enum Held {
    /// A folder, whose files are in the store or on the desk.
    Folder(Arc<Tree>),
    /// A file.
    File(Blob),
}

/// One call's.
#[derive(Clone, Default)]
pub(crate) struct Holdings {
    /// Where a folder's files are.
    pub(super) store: Option<Arc<Store>>,
    /// By guest path.
    pub(super) mounts: Vec<(String, Held, Access)>,
}

impl Holdings {
    /// A call's, with the files that it gives as bytes.
    pub(crate) fn of(call: &Call) -> Option<Self> {
        let mut held = call.held.clone();
        for mount in &call.mounts {
            if let Some(content) = &mount.content {
                let file = (mount.guest.clone(), Held::File(content.clone()), Access::ReadOnly);
                held.get_or_insert_default().mounts.insert(0, file);
            }
        }
        held
    }

    /// Adds them to a call's other mounts.
    pub(crate) fn mount(&self, grants: &mut BTreeMap<String, Grant>) -> Result<()> {
        for (guest, held, access) in &self.mounts {
            if grants.keys().any(|other| below(guest, other).is_some()) {
                let message = format!("{guest} is the trial's, and a tool has a mount there");
                return Err(Error::call(message, "give that mount another guest path"));
            }
            let kind = if matches!(held, Held::File(_)) { Kind::File } else { Kind::Dir };
            grants.insert(guest.clone(), Grant { access: *access, kind });
        }
        Ok(())
    }

    /// What holds a guest path, and the path from there.
    fn place<'p>(&self, path: &'p str) -> Option<(&Held, &'p str)> {
        self.mounts.iter().find_map(|(guest, held, _)| Some((held, below(guest, path)?)))
    }

    pub(crate) fn lookup(&self, path: &str) -> Option<Lookup> {
        Some(match self.place(path)? {
            (Held::Folder(tree), rest) => tree.lookup(rest),
            (Held::File(blob), "") => Lookup::File(blob.reference().size),
            (Held::File(_), _) => Lookup::Absent,
        })
    }

    pub(crate) fn list(&self, path: &str, room: u64) -> Option<Answer<Listing>> {
        let (Held::Folder(tree), rest) = self.place(path)? else {
            return Some(Answer::Unreadable);
        };
        let listing = tree.list(rest);
        let weight: u64 = listing.keys().map(|name| ENTRY_WEIGHT + name.len() as u64).sum();
        Some(if weight > room { Answer::TooLarge } else { Answer::Found(listing) })
    }

    /// A file's bytes, unless they are the host's to give.
    pub(crate) fn read(&self, path: &str, staging: &Staging) -> Result<Option<Blob>> {
        let content = match self.place(path) {
            Some((Held::File(blob), "")) => return Ok(Some(blob.clone())),
            Some((Held::Folder(tree), rest)) => tree.file(rest),
            _ => None,
        };
        let stored = |content| Some(self.store.as_ref()?.blob(content));
        let find = |content| staging.blob(content).map(Ok).or_else(|| stored(content));
        Ok(content.and_then(find).transpose()?)
    }
}
