//! The paths that this run may have changed, which the workspace does not list yet.

use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use fumehood_sdk::fs::{self, Entry, Kind};

use super::ignore::Rules;
use super::{ORIGINAL, WORKSPACE};
use crate::files::{self, join};

struct Scan {
    /// The time of every mounted file, until it is written.
    unwritten: Duration,
    /// The rules of the folders that the scan is in. The innermost is last.
    rules: Vec<Rules>,
    paths: BTreeSet<String>,
}

/// The files that are new, gone or written to. Only listings and times are read, and so recorded.
pub(super) fn paths() -> io::Result<BTreeSet<String>> {
    let unwritten = fs::metadata(ORIGINAL)?.modified;
    let mut scan = Scan { unwritten, rules: Vec::new(), paths: BTreeSet::new() };
    if files::may_have_changed() {
        scan.folder("")?;
    }
    Ok(scan.paths)
}

impl Scan {
    fn folder(&mut self, folder: &str) -> io::Result<()> {
        // Either side may lack the folder.
        let [old, new] =
            [ORIGINAL, WORKSPACE].map(|root| fs::read_dir(join(root, folder)).unwrap_or_default());
        let has_rules = kind_of(&new, ".gitignore") == Some(Kind::File);
        self.rules.push(if has_rules {
            rules_of(&join(WORKSPACE, folder))?
        } else {
            Rules::default()
        });
        for name in old.iter().chain(&new).map(|entry| &entry.name).collect::<BTreeSet<_>>() {
            let path = join(folder, name);
            let whole = join(WORKSPACE, &path);
            let kinds = [kind_of(&old, name), kind_of(&new, name)];
            let has_folder = kinds.contains(&Some(Kind::Dir));
            if kinds[0].is_none() && self.ignores(&whole, has_folder) {
                continue;
            }
            if has_folder {
                self.folder(&path)?;
            }
            if kinds[0] != kinds[1] || (!has_folder && self.was_touched(&whole)?) {
                self.paths.insert(path);
            }
        }
        self.rules.pop();
        Ok(())
    }

    fn ignores(&self, path: &str, is_folder: bool) -> bool {
        self.rules.iter().rev().find_map(|rules| rules.ignores(path, is_folder)).unwrap_or(false)
    }

    fn was_touched(&self, path: &str) -> io::Result<bool> {
        Ok(files::was_altered(path) || fs::symlink_metadata(path)?.modified != self.unwritten)
    }
}

fn kind_of(entries: &[Entry], name: &str) -> Option<Kind> {
    let index = entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok()?;
    Some(entries[index].kind)
}

fn rules_of(folder: &str) -> io::Result<Rules> {
    Ok(Rules::parse(folder, &String::from_utf8_lossy(&fs::read(join(folder, ".gitignore"))?)))
}
