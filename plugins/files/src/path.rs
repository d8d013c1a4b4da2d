//! Paths in the one form that results show and the SDK accepts.

use std::io::{self, ErrorKind};

use fumehood_sdk::fs::{self, Kind};
use fumehood_sdk::{Result, ensure};

const WORKSPACE: &str = "/workspace";
const MAX_PATH: usize = 4095;

/// Resolves `.` and `..` by name, and makes a path in the workspace relative to it.
pub(crate) fn clean(path: &str) -> Result<String> {
    ensure!(path.len() <= MAX_PATH, "the path is longer than the limit of {MAX_PATH} bytes");
    ensure!(!path.contains('\0'), "the path has a NUL character");
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let mut path = format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"));
    if let Some(rest) = below(&path, WORKSPACE).filter(|_| works_in_workspace()) {
        path = rest.to_owned();
    }
    Ok(if path.is_empty() { ".".to_owned() } else { path })
}

/// The SDK resolves paths from the working folder but does not name it, so compare their entries.
fn works_in_workspace() -> bool {
    fs::read_dir(WORKSPACE).is_ok_and(|there| fs::read_dir(".").is_ok_and(|here| here == there))
}

/// What follows `folder` in a path that is that folder or lies in it.
pub(crate) fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    match folder {
        "." => Some(path),
        "/" => path.strip_prefix('/'),
        _ if path == folder => Some(""),
        _ => path.strip_prefix(folder)?.strip_prefix('/'),
    }
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    match folder {
        "." => name.to_owned(),
        "/" => format!("/{name}"),
        _ => format!("{folder}/{name}"),
    }
}

/// A path's folder and name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some(parts) => parts,
        None => (".", path),
    }
}

/// What is at a path, if anything. Unlike `fs::metadata`, it sees a link as a link.
pub(crate) fn kind(path: &str) -> io::Result<Option<Kind>> {
    let (folder, name) = split(path);
    if matches!(name, "" | "." | "..") {
        return fs::metadata(path).map(|found| Some(found.kind));
    }
    match fs::read_dir(folder) {
        Ok(entries) => Ok(entries.iter().find(|entry| entry.name == name).map(|entry| entry.kind)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}
