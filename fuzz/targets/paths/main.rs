//! Path resolution and every operation of the guest's file tree.
//!
//! Two trees get the same operations. One is filled as it is touched, as in a run. The other is
//! walked whole after each operation, which shows what the operation reached and changed.

#![no_main]

mod guest;
mod input;
mod world;

use std::collections::BTreeMap;

use fumehood_record::{Access, Change};

use fumehood_machine::file::{self, Fault};
use fumehood_machine::path::below;
use guest::{Guest, Snapshot};
use input::{Input, MOUNTS, Op};

libfuzzer_sys::fuzz_target!(|input: Input| check(&input));

fn check(input: &Input) {
    let (mut lazy, mut walked) = (Guest::new(input.world()), Guest::new(input.world()));
    let original = walked.snapshot().unwrap();
    let mut before = original.clone();
    for op in input.ops.iter().take(64) {
        let bases: Vec<u64> = bases(op).map(|index| walked.opened(index).node.inode()).collect();
        let (done, lazily) = (walked.perform(op), lazy.perform(op));
        let words = |done: &file::Result<guest::Done>| format!("{:?}", done.as_ref().map(|d| &d.0));
        assert_eq!(words(&lazily), words(&done), "what is touched first must not show");

        let after = walked.snapshot().unwrap();
        match done {
            Ok((_, reached)) => stays_inside(&bases, reached, &before, &after),
            Err(Fault::Halt(_)) => break,
            Err(_) => assert_eq!(after, before, "a failure must change nothing"),
        }
        let read_only = |(path, _): &(&String, _)| is_read_only(path);
        assert!(after.iter().filter(read_only).eq(original.iter().filter(read_only)));
        before = after;
    }

    // Many hard links to one file can pass the quota, and then there are no changes at all.
    let Ok(changes) = lazy.machine.take_changes() else { return };
    let mut applied = items(original);
    for (path, change) in changes.paths {
        assert!(!is_read_only(&path), "{path} is read-only");
        match change {
            Change::Removed => assert!(applied.remove(&path).is_some(), "{path} was not there"),
            Change::File { content, .. } => {
                assert!(changes.blobs.iter().any(|blob| blob.reference() == content));
                applied.insert(path, Some(Change::File { content, from: None }));
            }
            change => drop(applied.insert(path, Some(change))),
        }
    }
    assert_eq!(applied, items(walked.snapshot().unwrap()), "the changes must give the final tree");
}

/// The descriptors that an operation's paths start from.
fn bases(op: &Op) -> impl Iterator<Item = u8> {
    let bases = match op {
        Op::Link(from, to) | Op::Rename(from, to) => [Some(from), Some(to)],
        Op::Open(at, _) | Op::Stat(at, _) | Op::SetTimes(at, _) | Op::Symlink(_, at) => {
            [Some(at), None]
        }
        Op::ReadLink(at) | Op::MakeDir(at) | Op::RemoveDir(at) | Op::Unlink(at) => [Some(at), None],
        _ => [None, None],
    };
    bases.into_iter().flatten().map(|(index, _)| *index)
}

/// An operation reaches, adds and removes only what is below the folders that it starts from.
fn stays_inside(bases: &[u64], reached: Option<u64>, before: &Snapshot, after: &Snapshot) {
    let folders = before.iter().chain(after).filter(|(_, seen)| bases.contains(&seen.inode));
    let folders: Vec<&String> = folders.map(|(path, _)| path).collect();
    let inside = |path: &str| folders.iter().any(|folder| below(folder, path).is_some());
    if let Some(inode) = reached.filter(|inode| !bases.contains(inode)) {
        assert!(after.iter().any(|(path, seen)| seen.inode == inode && inside(path)));
    }
    for path in before.keys().chain(after.keys()).filter(|path| !inside(path)) {
        let inode = |snapshot: &Snapshot| snapshot.get(path).map(|seen| seen.inode);
        assert_eq!(inode(before), inode(after), "{path} is outside");
    }
}

/// Whether the innermost mount that holds a path is read-only, or there is none.
fn is_read_only(path: &str) -> bool {
    let mount = MOUNTS.iter().rfind(|(mount, ..)| below(mount, path).is_some());
    mount.is_none_or(|(_, access, _)| *access == Access::ReadOnly)
}

fn items(snapshot: Snapshot) -> BTreeMap<String, Option<Change>> {
    snapshot.into_iter().map(|(path, seen)| (path, seen.item)).collect()
}
