//! Visits a tree of files in order of name, and asks the host only for listings.

use std::io;

use fumehood_sdk::fs::{self, Kind};

use super::join;

/// Linux follows no more links than this in one path.
pub(crate) const MOST_LINKS: usize = 40;

#[derive(Clone)]
pub(crate) struct Found {
    /// The path from where the user started.
    pub(crate) shown: String,
    pub(crate) path: String,
    pub(crate) kind: Kind,
    pub(crate) depth: usize,
    /// How many symbolic links were followed to get here.
    links: usize,
}

/// What is left of a walk. It goes into a folder only when it is told to.
pub(crate) struct Walk {
    /// The last is next.
    pending: Vec<Found>,
    follows_links: bool,
}

impl Walk {
    /// A walk that starts at `path`. It goes through a link there if `follows_start`.
    pub(crate) fn new(shown: &str, path: String, follows_start: bool) -> io::Result<Self> {
        let found = if follows_start { fs::metadata(&path) } else { fs::symlink_metadata(&path) };
        let start = Found { shown: shown.to_owned(), kind: found?.kind, path, depth: 0, links: 0 };
        Ok(Self { pending: vec![start], follows_links: false })
    }

    pub(crate) fn following_links(self, follows_links: bool) -> Self {
        Self { follows_links, ..self }
    }

    /// Makes a folder's entries come next.
    pub(crate) fn enter(&mut self, folder: &Found) -> io::Result<()> {
        if folder.links >= MOST_LINKS {
            return Err(io::Error::other("Too many levels of symbolic links"));
        }
        for entry in fs::read_dir(&folder.path)?.into_iter().rev() {
            let mut found = Found {
                shown: join(&folder.shown, &entry.name),
                path: join(&folder.path, &entry.name),
                kind: entry.kind,
                depth: folder.depth + 1,
                links: folder.links,
            };
            if self.follows_links && found.kind == Kind::Symlink {
                found.kind = fs::metadata(&found.path).map_or(Kind::Symlink, |target| target.kind);
                found.links += 1;
            }
            self.pending.push(found);
        }
        Ok(())
    }

    /// The depth of what comes next.
    pub(crate) fn next_depth(&self) -> Option<usize> {
        self.pending.last().map(|found| found.depth)
    }
}

impl Iterator for Walk {
    type Item = Found;

    fn next(&mut self) -> Option<Found> {
        self.pending.pop()
    }
}
