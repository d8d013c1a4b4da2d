//! `ls`, as it is when its output is no terminal.

mod format;

use std::cmp::Reverse;

use fumehood_sdk::fs::{self, Kind};
use regex::bytes::Regex;

use crate::call::{Call, Result, at};
use crate::files::{self, join};
use crate::options::Options;
use crate::pattern;
use format::human;
pub(super) use format::{Entry, OWNER, rights};

const OPTIONS: &str = "l a|all A|almost-all d|directory R|recursive r|reverse t S X U 1 m F|classify p \
    h|human-readable L|dereference g o G|no-group n I|ignore= full-time time-style= color? \
    group-directories-first";

struct Lister {
    options: Options,
    ignored: Vec<Regex>,
    has_printed: bool,
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, OPTIONS)?;
    let ignored =
        options.values("I").map(|glob| pattern::glob(glob, false)).collect::<Result<_>>()?;
    let operands =
        if options.operands.is_empty() { vec![".".to_owned()] } else { options.operands.clone() };
    let mut lister = Lister { options, ignored, has_printed: false };
    let keeps_links =
        lister.options.last_of(&["l", "d", "F"]).is_some() && !lister.options.has("L");
    let mut status = 0;
    let mut entries = Vec::new();
    for operand in &operands {
        let path = call.path(operand);
        let follows = (!keeps_links || operand.ends_with('/')) && fs::metadata(&path).is_ok();
        match Entry::of(call, operand, path, follows).await {
            Ok(entry) => entries.push(entry),
            Err(error) => {
                call.warn(at(&format!("cannot access '{operand}'"))(error)).await?;
                status = 2;
            }
        }
    }
    lister.sort(&mut entries);
    let is_opened = |entry: &Entry| entry.kind == Kind::Dir && !lister.options.has("d");
    let (mut folders, plain): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_opened);
    call.print(format::lines(&plain, &lister.options)?);
    lister.has_printed = !plain.is_empty();
    folders.reverse();
    while let Some(folder) = folders.pop() {
        let entries = lister.list(call, &folder, operands.len() > 1).await?;
        let is_entered =
            |entry: &Entry| entry.kind == Kind::Dir && entry.name != "." && entry.name != "..";
        let below =
            entries.into_iter().rev().filter(is_entered).filter(|_| lister.options.has("R"));
        folders.extend(below.map(|entry| Entry { name: join(&folder.name, &entry.name), ..entry }));
        call.flush_if_full().await?;
    }
    Ok(status)
}

impl Lister {
    fn sort(&self, entries: &mut [Entry]) {
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        match self.options.last_of(&["t", "S", "X"]) {
            Some("t") => entries.sort_by_key(|entry| Reverse(entry.modified)),
            Some("S") => entries.sort_by_key(|entry| Reverse(entry.size)),
            Some(_) => entries
                .sort_by_key(|entry| entry.name.rsplit_once('.').map(|(_, end)| end.to_owned())),
            None => {}
        }
        if self.options.has("r") {
            entries.reverse();
        }
        if self.options.has("group-directories-first") {
            entries.sort_by_key(|entry| entry.kind != Kind::Dir);
        }
    }

    /// Prints a folder's entries, and returns them.
    async fn list(
        &mut self,
        call: &mut Call<'_>,
        folder: &Entry,
        has_heading: bool,
    ) -> Result<Vec<Entry>> {
        let options = &self.options;
        let hidden = options.last_of(&["a", "A"]);
        let mut found: Vec<(String, Kind)> = match fs::read_dir(&folder.path) {
            Ok(entries) => entries.into_iter().map(|entry| (entry.name, entry.kind)).collect(),
            // Only bashkit's view has /bin.
            Err(_) => {
                let entries = call.shell.fs.read_dir(folder.path.as_ref()).await?;
                entries.into_iter().map(|entry| (entry.name, Kind::File)).collect()
            }
        };
        if let Some("a") = hidden {
            found.extend([".", ".."].map(|name| (name.to_owned(), Kind::Dir)));
        }
        found.retain(|(name, _)| hidden.is_some() || !name.starts_with('.'));
        found.retain(|(name, _)| !self.ignored.iter().any(|glob| glob.is_match(name.as_bytes())));
        // Metadata is asked for only if it is shown, since each answer is recorded.
        let needs_metadata =
            format::is_long(options) || options.last_of(&["t", "S", "F", "L"]).is_some();
        let mut entries = Vec::new();
        for (name, kind) in found {
            let path = files::resolve(folder.path.as_ref(), &name);
            entries.push(match needs_metadata {
                true => Entry::of(call, &name, path, options.has("L")).await.map_err(at(&name))?,
                false => Entry { name, path, kind, size: 0, modified: Default::default() },
            });
        }
        self.sort(&mut entries);
        if std::mem::replace(&mut self.has_printed, true) {
            call.print("\n");
        }
        if has_heading || self.options.has("R") {
            call.print(format!("{}:\n", folder.name));
        }
        if format::is_long(&self.options) {
            let bytes: u64 = entries.iter().map(|entry| entry.size.next_multiple_of(4096)).sum();
            let total =
                if self.options.has("h") { human(bytes) } else { (bytes / 1024).to_string() };
            call.print(format!("total {total}\n"));
        }
        call.print(format::lines(&entries, &self.options)?);
        Ok(entries)
    }
}
