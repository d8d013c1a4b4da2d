//! package-lock.json and npm-shrinkwrap.json, versions 1 to 3.

use std::borrow::Cow;
use std::collections::BTreeMap;

use fumehood_sdk::Value;
use serde::Deserialize;

use super::lockfiles::Contents;
use crate::problem::Problem;
use crate::text::Lines;

#[derive(Deserialize)]
struct Lock<'a> {
    #[serde(rename = "lockfileVersion")]
    version: Option<u32>,
    /// Versions 2 and 3: each package by its folder.
    #[serde(borrow)]
    packages: Option<BTreeMap<Key<'a>, Installed>>,
    /// Versions 1 and 2: a tree of packages by name.
    #[serde(borrow)]
    dependencies: Option<BTreeMap<Key<'a>, Nested<'a>>>,
}

/// Borrowed from the text unless it has escapes, and so tells its line.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Installed {
    name: Option<String>,
    version: Option<String>,
    /// A URL, or `false` from some releases of npm.
    #[serde(default)]
    resolved: Value,
    #[serde(default)]
    link: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "a locked package (a package.json pins nothing)")]
struct Nested<'a> {
    version: Option<String>,
    #[serde(borrow, default)]
    dependencies: BTreeMap<Key<'a>, Nested<'a>>,
}

impl Key<'_> {
    fn line(&self, lines: &Lines) -> usize {
        if let Cow::Borrowed(slice) = self.0 { lines.of(slice) } else { 1 }
    }
}

pub(super) fn parse(file: &str, text: &str) -> Result<Contents, Problem> {
    let lock: Lock = serde_json::from_str(text)
        .map_err(|error| Problem::json(file, "a package-lock.json", &error))?;
    let (lines, mut contents) = (Lines::new(text), Contents::default());
    match (lock.packages, lock.dependencies, lock.version) {
        (Some(packages), ..) => add_installed(&packages, &lines, &mut contents),
        (None, Some(tree), _) => add_nested(&tree, &lines, &mut contents),
        (None, None, Some(1)) => {}
        _ => return Err(Problem::at(file, 1, "not a package-lock.json: it has no `packages`")),
    }
    Ok(contents)
}

fn add_installed(packages: &BTreeMap<Key, Installed>, lines: &Lines, contents: &mut Contents) {
    for (key, package) in packages {
        let resolved = package.resolved.as_str().unwrap_or_default();
        // The empty key is the project itself. A link's target has an entry of its own.
        if key.0.is_empty() || package.link && packages.contains_key(&Key(resolved.into())) {
            continue;
        }
        let folder = key.0.rsplit_once("node_modules/").or(key.0.rsplit_once('/'));
        let name = package.name.as_deref().unwrap_or(folder.map_or(&key.0, |(_, name)| name));
        contents.pin(key.line(lines), name, package.version.as_deref());
        if resolved.starts_with("git") || resolved.contains("://codeload.github.com/") {
            contents.unreleased(key.line(lines), name);
        }
    }
}

fn add_nested(tree: &BTreeMap<Key, Nested>, lines: &Lines, contents: &mut Contents) {
    for (key, package) in tree {
        let (line, version) = (key.line(lines), package.version.as_deref());
        match version.and_then(|version| version.strip_prefix("npm:")?.rsplit_once('@')) {
            Some((real_name, version)) => contents.pin(line, real_name, Some(version)),
            // The version is then a URL or a path, which may hold a password.
            None => contents.pin(line, &key.0, version.filter(|text| !text.contains([':', '/']))),
        }
        add_nested(&package.dependencies, lines, contents);
    }
}
