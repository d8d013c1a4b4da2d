//! A folder that is hashed whole.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_machine::path::{ancestors, below, is_plain, link_stays_inside};
use fumehood_record::{Answer, BlobRef, Kind, Lookup, Record};
use serde::{Deserialize, Serialize};

use super::{Content, Files, Listing, Place, Viewer};
use crate::{Error, Result};

/// All that a folder holds, by path from it, with each file as its digest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot(BTreeMap<String, Item>);

/// What is at a path in a [`Snapshot`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Item {
    /// A file.
    File(BlobRef),
    /// A file that a guest has made executable.
    Executable(BlobRef),
    /// A folder.
    Dir,
    /// A symbolic link to this path.
    Symlink(String),
}

impl Snapshot {
    /// The most paths that one may have.
    pub const MAX_PATHS: usize = 100_000;

    /// Every path and what is there. A folder comes before what it holds.
    pub fn items(&self) -> impl Iterator<Item = (&str, &Item)> {
        self.0.iter().map(|(path, item)| (path.as_str(), item))
    }

    /// Its files.
    pub fn files(&self) -> impl Iterator<Item = (&str, BlobRef)> {
        self.0.keys().filter_map(|path| Some((path.as_str(), self.file(path)?)))
    }

    /// The file at a path.
    pub fn file(&self, path: &str) -> Option<BlobRef> {
        match self.0.get(path)? {
            Item::File(content) | Item::Executable(content) => Some(*content),
            _ => None,
        }
    }

    /// Whether it has an executable file at a path.
    pub fn has_executable(&self, path: &str) -> bool {
        matches!(self.0.get(path), Some(Item::Executable(_)))
    }

    /// How many paths it has.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Puts something at a path, in place of whatever is in its way, and makes the folders above it.
    pub fn insert(&mut self, path: &str, item: Item) -> Result<()> {
        if !is_plain(path) {
            let hint = "use a relative path with no `.` or `..`, such as data/a.txt";
            return Err(Error::call(format!("{path:.200} cannot be a file's path"), hint));
        }
        if self.0.len() >= Self::MAX_PATHS {
            let message = format!("a folder has more than {} paths", Self::MAX_PATHS);
            return Err(Error::call(message, "give the task fewer files"));
        }
        self.set(path, Some(item));
        Ok(())
    }

    /// As [`Self::insert`] for a path that is known to be plain. With no item, it removes the path.
    pub fn set(&mut self, path: &str, item: Option<Item>) {
        if item != Some(Item::Dir) {
            let inside: Vec<String> = self.inside(path).map(|(_, path, _)| path.clone()).collect();
            inside.iter().for_each(|path| _ = self.0.remove(path));
        }
        let Some(item) = item else { return drop(self.0.remove(path)) };
        self.0.extend(ancestors(path).map(|folder| (folder.to_owned(), Item::Dir)));
        self.0.insert(path.to_owned(), item);
    }

    /// What lies anywhere below a folder: the path from it, the whole path, and the item.
    fn inside(&self, folder: &str) -> impl Iterator<Item = (&str, &String, &Item)> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        (self.0.range(prefix.clone()..))
            .map_while(move |(path, item)| Some((path.strip_prefix(&prefix)?, path, item)))
    }

    /// The paths at which it is unlike another, in order.
    pub fn differences<'t>(&'t self, other: &'t Self) -> BTreeSet<&'t str> {
        let paths = self.0.keys().chain(other.0.keys());
        paths.filter(|path| self.0.get(*path) != other.0.get(*path)).map(String::as_str).collect()
    }

    /// A guest path at which a run was told something else than this snapshot, mounted there, would
    /// have told it. With none, the run would have been the same on this snapshot.
    pub fn contradicted_by<'r>(&self, record: &'r Record, mount: &str) -> Option<&'r str> {
        let observed = &record.observed;
        let lookups = observed.lookups.iter().filter(|(path, told)| {
            below(mount, path).is_some_and(|rest| self.look(rest) != **told)
        });
        let listings = observed.listings.iter().filter(|(path, told)| {
            below(mount, path).is_some_and(|rest| match told {
                Answer::TooLarge => false,
                told => told.found() != Some(&self.entries(rest)),
            })
        });
        let files = observed.files.iter().filter(|(path, told)| {
            below(mount, path).is_some_and(|rest| match told {
                Answer::TooLarge => false,
                told => told.found().copied() != self.file(rest),
            })
        });
        let modes = observed.executable.iter().filter(|(path, told)| {
            below(mount, path).is_some_and(|rest| self.has_executable(rest) != **told)
        });
        let paths = lookups.map(|(path, _)| path).chain(listings.map(|(path, _)| path));
        let paths = paths.chain(modes.map(|(path, _)| path));
        paths.chain(files.map(|(path, _)| path)).next().map(String::as_str)
    }

    fn look(&self, path: &str) -> Lookup {
        match self.0.get(path) {
            None if path.is_empty() => Lookup::Dir,
            None => Lookup::Absent,
            Some(Item::File(content) | Item::Executable(content)) => Lookup::File(content.size),
            Some(Item::Dir) => Lookup::Dir,
            Some(Item::Symlink(to)) if link_stays_inside(path, to) => Lookup::Symlink(to.clone()),
            Some(Item::Symlink(_)) => Lookup::Escape,
        }
    }

    fn entries(&self, folder: &str) -> Listing {
        let kind = |item: &Item| match item {
            Item::File(_) | Item::Executable(_) => Kind::File,
            Item::Dir => Kind::Dir,
            Item::Symlink(_) => Kind::Symlink,
        };
        let own = self.inside(folder).filter(|(name, ..)| !name.contains('/'));
        own.map(|(name, _, item)| (name.to_owned(), kind(item))).collect()
    }
}

impl Files for Snapshot {
    fn lookup(&self, place: Place<'_>, _: &mut Viewer) -> Result<Lookup> {
        Ok(self.look(place.path))
    }

    fn list(&self, place: Place<'_>, _: u64, _: &mut Viewer) -> Result<Answer<Listing>> {
        Ok(Answer::Found(self.entries(place.path)))
    }

    fn is_executable(&self, place: Place<'_>, _: &mut Viewer) -> Result<bool> {
        Ok(self.has_executable(place.path))
    }

    fn read(&self, place: Place<'_>, _: &mut Viewer) -> Result<Option<Content>> {
        Ok(self.file(place.path).map(Content::Stored))
    }
}
