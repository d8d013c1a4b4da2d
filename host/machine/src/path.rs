//! Guest paths, as text.

use crate::profile::{MAX_NAME, MAX_PATH};

/// The most names in a relative path that is kept or written.
const MAX_NAMES: usize = 128;

/// Whether a folder could hold an entry of this name.
pub fn is_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && name.len() <= MAX_NAME && !name.contains(['/', '\0'])
}

/// Whether this is an absolute path with nothing to simplify.
pub fn is_plain_path(path: &str) -> bool {
    let names = path.strip_prefix('/').filter(|_| path.len() <= MAX_PATH);
    names.is_some_and(|names| names.is_empty() || names.split('/').all(is_name))
}

/// The path of an entry in a folder.
pub fn join(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.strip_suffix('/').unwrap_or(folder))
}

/// The part of `path` below `folder`, which is empty if they are the same.
pub fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    match path.strip_prefix(folder.strip_suffix('/').unwrap_or(folder))? {
        "" => Some(""),
        rest => rest.strip_prefix('/'),
    }
}

/// Whether a relative path stays below its folder by its spelling, and is within the limits.
pub fn is_plain(path: &str) -> bool {
    path.len() <= MAX_PATH && path.split('/').count() <= MAX_NAMES && path.split('/').all(is_name)
}

/// A relative path's folder, which is empty at the top, and its last name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The folders above a relative path, outermost first.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').take(MAX_NAMES).map(|(at, _)| &path[..at])
}

/// Whether a link at `path`, relative to a root, stays under that root by its spelling.
pub fn link_stays_inside(path: &str, target: &str) -> bool {
    let depth = |depth: usize, name| match name {
        "" | "." => Some(depth),
        ".." => depth.checked_sub(1),
        _ => Some(depth + 1),
    };
    let start = path.matches('/').count();
    !target.starts_with('/') && target.split('/').try_fold(start, depth).is_some()
}

/// The way from a folder to a path, both of which are absolute and plain.
pub fn relative(folder: &str, path: &str) -> String {
    let [from, to] = [folder, path].map(|path| path.split('/').filter(|name| !name.is_empty()));
    let shared = from.clone().zip(to.clone()).take_while(|(a, b)| a == b).count();
    let way: Vec<&str> = from.skip(shared).map(|_| "..").chain(to.skip(shared)).collect();
    if way.is_empty() { ".".to_owned() } else { way.join("/") }
}
