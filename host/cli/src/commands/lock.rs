//! `fumehood lock`

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fumehood_runtime::Lock;
use fumehood_runtime::internal::Installed;
use serde_json::json;
use toml::{Table, Value};

use crate::author::{self, Text};
use crate::context::{Context, Refusal};
use crate::sharing::{Network, Source};
use crate::text;

const MANIFESTS: [&str; 2] = ["fumehood.toml", "task.toml"];
const HINT: &str = "name a toolbox's or a task's TOML file";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A toolbox's or a task's file, or a folder with a fumehood.toml or a task.toml
    #[arg(value_name = "FILE", default_value = ".")]
    files: Vec<PathBuf>,
    /// Accept guests that have changed, and tags that have moved
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    network: Network,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    for path in &args.files {
        let within = MANIFESTS.iter().map(|name| path.join(name)).filter(|file| file.exists());
        let manifests = if path.is_dir() { within.collect() } else { vec![path.clone()] };
        if manifests.is_empty() {
            let message = format!("{} has no {}", path.display(), MANIFESTS.join(" or "));
            Err(Refusal::new(message, HINT))?;
        }
        manifests.iter().try_for_each(|manifest| lock(manifest, args, context))?;
    }
    Ok(0)
}

/// The lock is written only if every guest is accepted.
fn lock(manifest: &Path, args: &Args, context: &Context) -> Result<()> {
    let mut names = BTreeSet::new();
    guests(&Text::read(manifest.to_owned(), HINT)?.toml()?, &mut names);
    if names.is_empty() {
        Err(Refusal::new(format!("{} names no guest", manifest.display()), HINT))?;
    }
    let lock = Lock::beside(manifest)?;
    let (mut pins, mut rows, mut reports) = (BTreeMap::new(), Vec::new(), Vec::new());
    for name in names {
        let source = match lock.local(&name) {
            Some(place) => Source::Local(place),
            None => Source::parse(Path::new(&name))?,
        };
        let fetched = source.fetch(context, args.network)?;
        let status = match lock.pin(&name) {
            None => "added",
            Some(old) if old.matches(&fetched.pin) => "unchanged",
            Some(_) if args.update => "updated",
            Some(old) => Err(source.moved("locked", old, &fetched.pin))?,
        };
        let signers = source.check(&fetched, &[])?;
        if !matches!(source, Source::Local(_)) {
            Installed::here()?.put_pinned(&fetched.guest, fetched.signatures)?;
        }
        let digest = fetched.pin.blake3;
        reports
            .push(json!({"guest": name, "status": status, "digest": digest, "signers": signers}));
        rows.push([format!("  {status}"), format!("{digest:.12}"), name.clone()]);
        pins.insert(name, fetched.pin);
    }
    let (path, text) = (lock.path(), Lock::to_text(pins));
    // Left alone if it is right, so that a read-only checkout can fetch its guests.
    if !std::fs::read_to_string(&path).is_ok_and(|old| old.lines().eq(text.lines())) {
        author::replace(&path, text.as_bytes())?;
    }
    if context.json {
        reports.iter().for_each(|report| context.console.json(report));
    } else {
        let title = format!("{} pins {}", path.display(), text::count(rows.len(), "guest"));
        context.console.out(&format!("{}\n{}", text::line(&title), text::table(&rows)));
    }
    Ok(())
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
