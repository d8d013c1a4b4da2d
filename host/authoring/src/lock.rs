//! Pinning the guests of a toolbox or a task by digest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fumehood_record::BlobId;
use fumehood_runtime::Lock;
use fumehood_runtime::signing::PublicKey;
use serde::Serialize;
use toml::{Table, Value};

use crate::environment::Environment;
use crate::error::{Result, refuse};
use crate::files::{self, Text};
use crate::source::Source;
use crate::web::Network;

const MANIFESTS: [&str; 2] = ["fumehood.toml", "task.toml"];
const HINT: &str = "name a toolbox's or a task's TOML file";

/// What became of one guest's pin.
#[derive(Serialize)]
pub struct Pinned {
    pub guest: String,
    pub status: &'static str,
    pub digest: BlobId,
    signers: Vec<PublicKey>,
}

/// The file at a path, or the toolbox's and the task's files in a folder.
pub fn manifests(path: &Path) -> Result<Vec<PathBuf>> {
    let within = MANIFESTS.iter().map(|name| path.join(name)).filter(|file| file.exists());
    let manifests = if path.is_dir() { within.collect() } else { vec![path.to_owned()] };
    if manifests.is_empty() {
        return Err(refuse(format!("{} has no {}", path.display(), MANIFESTS.join(" or ")), HINT));
    }
    Ok(manifests)
}

/// Writes a manifest's lock if every guest is accepted, and returns its path and its pins.
pub fn lock(
    env: &Environment<'_>,
    manifest: &Path,
    update: bool,
    network: Network,
) -> Result<(PathBuf, Vec<Pinned>)> {
    let mut names = BTreeSet::new();
    guests(&Text::read(manifest.to_owned(), HINT)?.toml()?, &mut names);
    if names.is_empty() {
        Err(refuse(format!("{} names no guest", manifest.display()), HINT))?;
    }
    let lock = Lock::beside(manifest)?;
    let mut pins = BTreeMap::new();
    let mut reports = Vec::new();
    for name in names {
        let source = match lock.local(&name) {
            Some(place) => Source::Local(place),
            None => Source::parse(Path::new(&name))?,
        };
        let fetched = source.fetch(env, network)?;
        let status = match lock.pin(&name) {
            None => "added",
            Some(old) if old.matches(&fetched.pin) => "unchanged",
            Some(_) if update => "updated",
            Some(old) => Err(source.moved("locked", old, &fetched.pin))?,
        };
        let signers = source.check(&fetched, &[])?;
        if !matches!(source, Source::Local(_)) {
            env.installed()?.put_pinned(&fetched.guest, fetched.signatures)?;
        }
        reports.push(Pinned { guest: name.clone(), status, digest: fetched.pin.blake3, signers });
        pins.insert(name, fetched.pin);
    }
    let (path, text) = (lock.path(), Lock::to_text(pins));
    // Left alone if it is right, so that a read-only checkout can fetch its guests.
    if !std::fs::read_to_string(&path).is_ok_and(|old| old.lines().eq(text.lines())) {
        files::replace(&path, text.as_bytes())?;
    }
    Ok((path, reports))
}

/// Each `guest`, and the name of each `[tools.NAME]` that has none, at any depth.
fn guests(table: &Table, found: &mut BTreeSet<String>) {
    for (key, value) in table {
        match (key.as_str(), value) {
            // The keys in these are the user's own.
            ("input" | "env", _) => {}
            ("guest", Value::String(name)) => drop(found.insert(name.clone())),
            // A check names guests here, and a tool names other tables, which are not searched.
            ("allow-tool", Value::Array(names)) => {
                found.extend(names.iter().filter_map(Value::as_str).map(str::to_owned));
            }
            ("tools", Value::Table(tools)) => found.extend(tools.iter().map(|(name, tool)| {
                tool.get("guest").and_then(Value::as_str).unwrap_or(name).to_owned()
            })),
            (_, Value::Table(inner)) => guests(inner, found),
            (_, Value::Array(items)) => {
                items.iter().filter_map(Value::as_table).for_each(|inner| guests(inner, found));
            }
            _ => {}
        }
    }
}
