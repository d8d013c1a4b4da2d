//! A world that is held in memory, and checks each question that the machine asks of it.

use std::collections::{BTreeMap, HashSet};

use fumehood_machine::path::{below, is_plain_path};
use fumehood_machine::profile::MAX_PATH;
use fumehood_machine::world::Listing;
use fumehood_machine::{Channel, Halt, Supervisor, World};
use fumehood_record::{Answer, Blob, Kind, Lookup};

/// What the host has at each guest path. A file holds that many of one letter.
pub(crate) type Paths = BTreeMap<String, Lookup>;

pub(crate) struct InMemory {
    pub(crate) paths: Paths,
    pub(crate) asked: HashSet<(&'static str, String)>,
}

impl InMemory {
    /// The machine may ask only about plain paths, with no link or file on the way. It asks each
    /// question once, since a record has one answer to it.
    fn ask(&mut self, question: &'static str, path: &str) -> Lookup {
        assert!(is_plain_path(path) || path.len() > MAX_PATH, "{path:?}");
        assert!(self.asked.insert((question, path.to_owned())), "{path:?} was asked twice");
        let parent = self.paths.get(&path[..path.rfind('/').expect("it is absolute")]);
        assert!(matches!(parent, None | Some(Lookup::Dir)), "{path:?} is under {parent:?}");
        self.paths.get(path).cloned().unwrap_or(Lookup::Absent)
    }
}

impl World for InMemory {
    fn lookup(&mut self, path: &str) -> Result<Lookup, Halt> {
        Ok(self.ask("lookup", path))
    }

    fn list(&mut self, path: &str, _: u64) -> Result<Answer<Listing>, Halt> {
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
        Ok(match self.ask("list", path) {
            Lookup::Dir => Answer::Found(self.paths.iter().filter_map(entry).collect()),
            _ => Answer::Unreadable,
        })
    }

    fn read(&mut self, path: &str, _: u64) -> Result<Answer<Blob>, Halt> {
        let Lookup::File(size) = self.ask("read", path) else { panic!("{path:?} is not a file") };
        Ok(Answer::Found(Blob::new(vec![b'h'; size as usize])))
    }
}

pub(crate) struct Unsupervised;

impl Supervisor for Unsupervised {
    fn check(&self) -> Result<(), Halt> {
        Ok(())
    }

    fn output(&self, _: Channel, _: &[u8]) {}
}
