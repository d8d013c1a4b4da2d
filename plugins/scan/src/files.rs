//! Finding the files under a path that a caller gave, and writing results.

use std::fmt::Display;
use std::io::{BufWriter, Write};

use fumehood_sdk::fs::{self, Kind};
use fumehood_sdk::{Result, ensure};
use serde::Serialize;

use crate::problem::Problem;

const MOST_ENTRIES: usize = 1_000_000;
const UNREAD_FOLDERS: &[&str] = &[".git", ".hg", ".svn", "__pycache__", "node_modules"];
/// These mark a virtual environment, and a cache such as Cargo's `target`.
const UNREAD_MARKERS: &[&str] = &["pyvenv.cfg", "CACHEDIR.TAG"];

#[derive(Clone)]
pub(crate) struct File {
    /// The guest path.
    pub(crate) path: String,
    /// What reports call it: its path from the folder that was given, or else its base name.
    pub(crate) name: String,
}

impl File {
    pub(crate) fn named(path: &str) -> Self {
        Self { path: path.to_owned(), name: split(path).1.to_owned() }
    }

    /// The base name in lower case and without `.gz`, which tells what kind of file it is.
    pub(crate) fn kind(&self) -> String {
        let base = split(&self.name).1.to_lowercase();
        base.strip_suffix(".gz").unwrap_or(&base).to_owned()
    }

    pub(crate) fn has_extension(&self, extensions: &[&str]) -> bool {
        self.kind().rsplit_once('.').is_some_and(|(_, found)| extensions.contains(&found))
    }

    pub(crate) fn problem(&self, reason: impl Display) -> Problem {
        Problem::new(&self.name, reason)
    }

    /// Refuses a file of more than `limit` MiB without reading it.
    pub(crate) fn check_size(&self, limit: u64) -> Result<(), Problem> {
        let size = fs::metadata(&self.path).map_err(|error| self.problem(error))?.size;
        if size > limit << 20 { Err(self.too_large(limit)) } else { Ok(()) }
    }

    pub(crate) fn too_large(&self, limit: u64) -> Problem {
        self.problem(format!("holds more than the limit of {limit} MiB; split it or leave it out"))
    }
}

/// One file, or all that are under a folder.
#[derive(Default)]
pub(crate) struct Tree {
    pub(crate) files: Vec<File>,
    /// Whether the caller named one file, which is then read whatever it is called.
    pub(crate) single: bool,
    /// Folders of installed packages, caches and version control.
    pub(crate) skipped: Vec<String>,
    pub(crate) unchecked: Vec<Problem>,
}

impl Tree {
    pub(crate) fn at(path: &str) -> Result<Self> {
        if fs::metadata(path)?.kind != Kind::Dir {
            return Ok(Self { files: vec![File::named(path)], single: true, ..Self::default() });
        }
        let root = path.trim_end_matches('/');
        let (mut tree, mut folders, mut count) = (Self::default(), vec![String::new()], 0);
        while let Some(folder) = folders.pop() {
            let entries = match fs::read_dir(format!("{root}/{folder}")) {
                Ok(entries) => entries,
                Err(error) if folder.is_empty() => return Err(error.into()),
                Err(error) => {
                    tree.unchecked.push(Problem::new(&folder, error));
                    continue;
                }
            };
            count += entries.len();
            ensure!(
                count <= MOST_ENTRIES,
                "{path} has more than {MOST_ENTRIES} files and folders; scan a part at a time"
            );
            if !folder.is_empty() && entries.iter().any(|e| UNREAD_MARKERS.contains(&&*e.name)) {
                tree.skipped.push(folder);
                continue;
            }
            for entry in entries {
                let name = format!("{folder}{}", entry.name);
                let path = format!("{root}/{name}");
                match entry.kind {
                    Kind::Dir if UNREAD_FOLDERS.contains(&&*entry.name) => {
                        tree.skipped.push(name + "/");
                    }
                    Kind::Dir => folders.push(name + "/"),
                    Kind::Symlink if !fs::metadata(&path).is_ok_and(|to| to.kind == Kind::File) => {
                        let reason = "a link to a folder, or out of the mount, is not followed";
                        tree.unchecked.push(Problem::new(&name, reason));
                    }
                    _ => tree.files.push(File { path, name }),
                }
            }
        }
        tree.files.sort_by(|a, b| a.name.cmp(&b.name));
        tree.skipped.sort();
        Ok(tree)
    }

    /// The file that was named, or a folder's files with one of these extensions.
    pub(crate) fn matching(&self, extensions: &[&str]) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| self.single || file.has_extension(extensions))
    }
}

/// A path's folder, with its last slash, and its base name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// A path with forward slashes, and without `.`, `..` or empty parts where it can do without.
pub(crate) fn normalise(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = if path.starts_with(['/', '\\']) { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

pub(crate) fn write_json(path: &str, value: &impl Serialize) -> Result<()> {
    fs::create_dir_all(split(path).0)?;
    let mut file = BufWriter::with_capacity(64 << 10, fs::File::create(path)?);
    serde_json::to_writer_pretty(&mut file, value)?;
    writeln!(file)?;
    Ok(file.flush()?)
}
