//! What the fuzzer chooses: the host's files, and the guest's operations on them.

use std::collections::BTreeMap;

use arbitrary::{Arbitrary, Result, Unstructured};
use fumehood_record::Lookup;
use fumehood_record::{Access, Grant, Kind};

use crate::world::Paths;
use fumehood_machine::path::is_plain_path;

/// Every kind of mount, some inside others.
pub(crate) const MOUNTS: [(&str, Access, Kind); 6] = [
    ("/a", Access::Overlay, Kind::Dir),
    ("/a/b/c", Access::ReadOnly, Kind::Dir),
    ("/a/d", Access::Scratch, Kind::Dir),
    ("/b", Access::ReadOnly, Kind::Dir),
    ("/b/a", Access::Overlay, Kind::File),
    ("/c/c", Access::Scratch, Kind::Dir),
];

pub(crate) fn mounts() -> BTreeMap<String, Grant> {
    MOUNTS.map(|(path, access, kind)| (path.to_owned(), Grant { access, kind })).into()
}

/// Mostly a few short names, so that paths keep meeting, and sometimes any text.
#[derive(Debug)]
pub(crate) struct Path(pub(crate) String);

impl<'a> Arbitrary<'a> for Path {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> Result<Self> {
        let mut names = Vec::new();
        for _ in 0..bytes.int_in_range(1..=4)? {
            names.push(match bytes.int_in_range(0..=15)? {
                n @ ..14 => ["a", "b", "c", "d", ".", "..", ""][n % 7].to_owned(),
                14 => bytes.arbitrary()?,
                _ => ["n", "é", "./"][bytes.choose_index(3)?].repeat(bytes.int_in_range(0..=4200)?),
            });
        }
        Ok(Self(names.join("/")))
    }
}

/// An index into the open descriptors, and a path from there.
pub(crate) type At = (u8, Path);

#[derive(Arbitrary, Debug)]
pub(crate) enum Op {
    Open(At, u8),
    Close(u8),
    Read(u8, u64),
    Write(u8, Option<u8>, u8),
    SetSize(u8, u8),
    List(u8),
    Stat(At, bool),
    SetTimes(At, bool),
    ReadLink(At),
    MakeDir(At),
    RemoveDir(At),
    Unlink(At),
    Symlink(Path, At),
    Link(At, At),
    Rename(At, At),
}

#[derive(Arbitrary, Debug)]
enum Item {
    File(u8),
    Dir,
    Symlink(Path),
    Escape,
    Special,
}

#[derive(Arbitrary, Debug)]
pub(crate) struct Input {
    items: Vec<(Path, Item)>,
    pub(crate) ops: Vec<Op>,
}

impl Input {
    /// The mounted folders, and each item that has a folder to be in.
    pub(crate) fn world(&self) -> Paths {
        let folders = ["/a", "/a/a", "/a/b", "/a/b/c", "/b"].map(|path| (path, Lookup::Dir));
        let files = ["/a/a/a", "/a/b/c/a", "/b/a", "/b/b"].map(|path| (path, Lookup::File(3)));
        let fixed = folders.into_iter().chain(files);
        let mut world: Paths = fixed.map(|(path, lookup)| (path.to_owned(), lookup)).collect();
        for (Path(path), item) in self.items.iter().take(16) {
            let path = format!("/{path}");
            let parent = &path[..path.rfind('/').unwrap_or_default()];
            if is_plain_path(&path) && world.get(parent) == Some(&Lookup::Dir) {
                world.entry(path).or_insert(match item {
                    Item::File(size) => Lookup::File((*size).into()),
                    Item::Dir => Lookup::Dir,
                    Item::Symlink(Path(target)) => Lookup::Symlink(target.clone()),
                    Item::Escape => Lookup::Escape,
                    Item::Special => Lookup::Other,
                });
            }
        }
        world
    }
}
