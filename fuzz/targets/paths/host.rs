//! As much of the virtual host as the file tree uses, over a world that is held in memory.

use std::collections::BTreeMap;

use fumehood_record::internal::Lookup;
use fumehood_record::{Action, Answer, Blob, Cause, Denial, Grant, Kind, Limits, Observed};
use serde::Serialize;

use crate::fs::{Tree, below, is_plain_path};

/// What the host has at each guest path. A file holds that many of one letter.
pub(crate) type World = BTreeMap<String, Lookup>;

#[derive(Debug)]
#[expect(dead_code, reason = "the tree builds these, and only a failure prints them")]
pub(crate) enum Halt {
    Quota(Cause),
    Host(crate::Error),
}

impl From<fumehood_record::Error> for Halt {
    fn from(error: fumehood_record::Error) -> Self {
        panic!("a blob in memory failed: {error}")
    }
}

#[derive(Default)]
pub(crate) struct Journal {
    pub(crate) observed: Observed,
    pub(crate) captured: u64,
}

impl Journal {
    pub(crate) fn note(&mut self, _: impl Serialize) {}

    pub(crate) fn event(&mut self, _: Action, denial: Option<Denial>, failed: bool, _: String) {
        assert!(failed || denial.is_none());
    }
}

pub(crate) struct Host {
    pub(crate) tree: Tree,
    pub(crate) journal: Journal,
    pub(crate) limits: Limits,
    world: World,
}

impl Host {
    pub(crate) fn new(mounts: &BTreeMap<String, Grant>, world: World) -> Self {
        let mut limits = Limits::default();
        limits.scratch = 1 << 14;
        Self { tree: Tree::new(mounts), journal: Journal::default(), limits, world }
    }

    pub(crate) fn charge(&mut self, _: u64) {}

    pub(crate) fn wall_now(&mut self) -> u64 {
        1
    }

    pub(crate) fn within(&self, cause: Cause, bytes: u64) -> Result<(), Halt> {
        if bytes > self.limits.scratch { Err(Halt::Quota(cause)) } else { Ok(()) }
    }

    /// The tree may ask only about plain paths, with no link or file on the way.
    fn ask(&self, path: &str) -> Lookup {
        assert!(is_plain_path(path) || path.len() > crate::profile::MAX_PATH, "{path:?}");
        let parent = self.world.get(&path[..path.rfind('/').expect("it is absolute")]);
        assert!(matches!(parent, None | Some(Lookup::Dir)), "{path:?} is under {parent:?}");
        self.world.get(path).cloned().unwrap_or(Lookup::Absent)
    }

    pub(crate) fn look_up(&mut self, path: &str) -> Result<Lookup, Halt> {
        let lookup = self.ask(path);
        once(&mut self.journal.observed.lookups, path, lookup.clone());
        Ok(lookup)
    }

    pub(crate) fn list(&mut self, path: &str) -> Result<Option<BTreeMap<String, Kind>>, Halt> {
        let entry = |(other, lookup): (&String, &Lookup)| {
            let name = below(path, other).filter(|name| !name.is_empty() && !name.contains('/'))?;
            let kind = match lookup {
                Lookup::File(_) => Kind::File,
                Lookup::Dir => Kind::Dir,
                Lookup::Symlink(_) | Lookup::Escape => Kind::Symlink,
                _ => Kind::Other,
            };
            Some((name.to_owned(), kind))
        };
        let is_folder = self.ask(path) == Lookup::Dir;
        let entries = is_folder.then(|| self.world.iter().filter_map(entry).collect());
        let answer = entries.clone().map_or(Answer::Unreadable, Answer::Found);
        once(&mut self.journal.observed.listings, path, answer);
        Ok(entries)
    }

    pub(crate) fn capture(&mut self, path: &str) -> Result<Option<Blob>, Halt> {
        let Lookup::File(size) = self.ask(path) else { panic!("{path:?} is not a file") };
        let blob = Blob::new(vec![b'h'; size as usize]);
        self.journal.captured += size;
        once(&mut self.journal.observed.files, path, Answer::Found(blob.reference()));
        Ok(Some(blob))
    }
}

/// A record has one answer to each question, so a replay could not answer it twice.
fn once<T>(answers: &mut BTreeMap<String, T>, path: &str, answer: T) {
    assert!(answers.insert(path.to_owned(), answer).is_none(), "{path:?} was asked twice");
}
