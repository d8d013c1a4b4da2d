//! The `list` and `glob` tools.

use std::io::ErrorKind;

use fumehood_sdk::fs::{self, Kind};
use fumehood_sdk::{Result, ensure, input, output, tool};
use page::Next;

use crate::walk::{Pattern, Walk};
use crate::window::Window;
use crate::{lookalike, path};

const DEFAULT_LIMIT: usize = 500;

#[input]
struct List {
    /// Default: the working folder.
    path: Option<String>,
    /// Levels to list. Default: 1.
    depth: Option<usize>,
    /// Default: 500.
    limit: Option<usize>,
    /// From `next`.
    offset: Option<usize>,
}

#[output]
struct Listing {
    #[schemars(extend("x-text" = "{kind} {path} {size}"))]
    entries: Vec<Entry>,
    /// What could not be read, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<Next>,
}

#[output]
struct Entry {
    path: String,
    /// file, folder, link or other.
    kind: &'static str,
    /// A file's size in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
}

/// Lists a folder's entries, with their kinds and sizes in bytes.
#[tool(read_only)]
fn list(input: List) -> Result<Listing> {
    const OVERHEAD: usize = r#"{"path":"","kind":"file","size":123456789012},"#.len();
    let root = lookalike::find(input.path.as_deref().unwrap_or("."))?;
    let depth = input.depth.unwrap_or(1);
    ensure!(depth > 0, "depth must be at least 1");
    let mut window = Window::new(input.offset, input.limit.unwrap_or(DEFAULT_LIMIT))?;
    let mut walk = Walk::new(&root, depth)?;
    let mut entries = Vec::new();
    for found in walk.by_ref() {
        if window.skips() {
            continue;
        }
        if !window.takes(page::cost(&found.path) + OVERHEAD) {
            break;
        }
        let (kind, size) = match found.kind {
            Kind::File => ("file", fs::metadata(&found.path).ok().map(|file| file.size)),
            Kind::Dir => ("folder", None),
            Kind::Symlink => ("link", None),
            _ => ("other", None),
        };
        entries.push(Entry { path: found.path, kind, size });
    }
    Ok(Listing { entries, skipped: walk.skipped.into_list(), next: window.next() })
}

#[input]
struct Glob {
    /// Such as `*.py` or `src/**/*.{c,h}`. With no `/` it matches a name at any depth.
    pattern: String,
    /// The folder to start from.
    path: Option<String>,
    /// Default: 500.
    limit: Option<usize>,
    /// From `next`.
    offset: Option<usize>,
}

#[output]
#[derive(Default)]
struct Paths {
    /// Folders end with `/`.
    #[schemars(extend("x-text" = true))]
    paths: Vec<String>,
    /// What could not be read, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<Next>,
}

/// Finds files and folders by a glob pattern.
#[tool(read_only)]
fn glob(input: Glob) -> Result<Paths> {
    let base = lookalike::find(input.path.as_deref().unwrap_or("."))?;
    ensure!(fs::metadata(&base)?.kind == Kind::Dir, "{base}: not a folder");
    let mut window = Window::new(input.offset, input.limit.unwrap_or(DEFAULT_LIMIT))?;
    let (root, pattern, depth) = match split_fixed(&input.pattern) {
        None => (base, Pattern::new(&input.pattern)?, usize::MAX),
        Some((fixed, rest)) => {
            let root = if fixed.starts_with('/') { fixed } else { &path::join(&base, fixed) };
            let depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
            (lookalike::find(root)?, Pattern::new(&format!("./{rest}"))?, depth)
        }
    };
    let absent = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory);
    if fs::read_dir(&root).is_err_and(|error| absent(error.kind())) {
        return Ok(Paths::default());
    }
    let mut walk = Walk::new(&root, depth)?;
    let mut paths = Vec::new();
    for found in walk.by_ref().filter(|found| pattern.matches(found, &root)) {
        if window.skips() {
            continue;
        }
        if !window.takes(page::cost(&found.path) + r#""/","#.len()) {
            break;
        }
        paths.push(found.path + if found.kind == Kind::Dir { "/" } else { "" });
    }
    Ok(Paths { paths, skipped: walk.skipped.into_list(), next: window.next() })
}

/// Splits off a pattern's leading folders that have no wildcard, so that only they are walked.
fn split_fixed(pattern: &str) -> Option<(&str, &str)> {
    let trimmed = pattern.trim_end_matches('/');
    let wildcard = trimmed.find(['*', '?', '[', '{', '\\']).unwrap_or(trimmed.len());
    Some(pattern.split_at(trimmed[..wildcard].rfind('/')? + 1))
}
