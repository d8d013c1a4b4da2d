//! `diff`, of files and of trees.

mod columns;
mod lines;

use std::collections::BTreeSet;

use fumehood_sdk::fs::{self, Kind};
use regex::bytes::Regex;

use crate::call::{Call, Result};
use crate::files::{FULL_TIME, base_name, format_time, join};
use crate::options::Options;
use crate::pattern;
use crate::quoting::quote_all;
use columns::Columns;
pub(super) use lines::{Comparison, Rules, is_binary};

const OPTIONS: &str = "u unified? U= q|brief r|recursive N|new-file s|report-identical-files a|text \
    i|ignore-case w|ignore-all-space b|ignore-space-change Z|ignore-trailing-space strip-trailing-cr \
    x|exclude= label= color? d|minimal y|side-by-side W|width= suppress-common-lines";

struct Differ {
    options: Options,
    excluded: Vec<Regex>,
    /// The lines of context, if the format is the unified one.
    context: Option<usize>,
    /// The two paths of each comparison that is left. The last is next.
    pending: Vec<[String; 2]>,
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, OPTIONS)?;
    let [old, new] = options.operands.as_slice() else {
        return Err("give two files or folders".into());
    };
    let first = match [old, new].map(|operand| kind(call, operand)) {
        [Some(Kind::Dir), Some(Kind::File)] => [join(old, base_name(new)), new.clone()],
        [Some(Kind::File), Some(Kind::Dir)] => [old.clone(), join(new, base_name(old))],
        _ => [old.clone(), new.clone()],
    };
    let context = match options.last_of(&["U", "unified"]) {
        Some(key) if options.value(key) != Some("") => options.number(key)?,
        key => (key.is_some() || options.has("u")).then_some(3),
    };
    let excluded =
        options.values("x").map(|glob| pattern::glob(glob, false)).collect::<Result<_>>()?;
    let mut differ = Differ { options, excluded, context, pending: Vec::new() };
    let mut differs = differ.compare(call, &first, true).await?;
    while let Some(pair) = differ.pending.pop() {
        differs |= differ.compare(call, &pair, false).await?;
        call.flush_if_full().await?;
    }
    Ok(differs.into())
}

fn kind(call: &Call<'_>, operand: &str) -> Option<Kind> {
    let is_stream = operand == "-" || operand.starts_with("/dev/");
    if is_stream {
        Some(Kind::File)
    } else {
        fs::metadata(call.path(operand)).ok().map(|found| found.kind)
    }
}

impl Differ {
    /// Compares two paths, and says whether they differ. `is_named` says that the user gave them.
    async fn compare(
        &mut self,
        call: &mut Call<'_>,
        pair: &[String; 2],
        is_named: bool,
    ) -> Result<bool> {
        let [old, new] = pair;
        let kinds = [kind(call, old), kind(call, new)];
        let has_folder = kinds.contains(&Some(Kind::Dir));
        if !is_named && !self.options.has("N") && kinds.contains(&None) {
            let path = if kinds[0].is_some() { old } else { new };
            let (folder, name) = path.rsplit_once('/').unwrap_or_default();
            call.print(format!("Only in {folder}: {name}\n"));
            Ok(true)
        } else if let Some(side) =
            kinds.iter().position(Option::is_none).filter(|_| !self.options.has("N"))
        {
            Err(format!("{}: No such file or directory", pair[side]).into())
        } else if !has_folder {
            self.compare_files(call, pair, kinds, is_named).await
        } else if kinds.contains(&Some(Kind::File)) {
            let [first, second] = kinds
                .map(|kind| if kind == Some(Kind::Dir) { "directory" } else { "regular file" });
            call.print(format!("File {old} is a {first} while file {new} is a {second}\n"));
            Ok(true)
        } else if is_named || self.options.has("r") {
            let entries =
                pair.iter().flat_map(|folder| fs::read_dir(call.path(folder)).unwrap_or_default());
            let mut names: BTreeSet<String> = entries.map(|entry| entry.name).collect();
            names.retain(|name| !self.excluded.iter().any(|glob| glob.is_match(name.as_bytes())));
            self.pending.extend(names.iter().rev().map(|name| [join(old, name), join(new, name)]));
            Ok(false)
        } else {
            call.print(format!("Common subdirectories: {old} and {new}\n"));
            Ok(false)
        }
    }

    async fn compare_files(
        &self,
        call: &mut Call<'_>,
        pair: &[String; 2],
        kinds: [Option<Kind>; 2],
        is_named: bool,
    ) -> Result<bool> {
        let options = &self.options;
        let [old, new] = pair;
        let mut contents = [Vec::new(), Vec::new()];
        for side in 0..2 {
            if kinds[side].is_some() {
                contents[side] = call.read(&pair[side]).await?;
            }
        }
        let is_binary = !options.has("a") && contents.iter().any(|content| is_binary(content));
        let comparison = Comparison::new(&contents[0], &contents[1], &Rules::of(options));
        if options.has("y") && !options.has("q") && !is_binary {
            let columns = Columns::new(
                options.number("W")?.unwrap_or(130),
                !options.has("suppress-common-lines"),
            );
            comparison.write_side_by_side(&columns, &mut call.out);
            return Ok(!comparison.is_empty());
        }
        if comparison.is_empty() {
            if options.has("s") {
                call.print(format!("Files {old} and {new} are identical\n"));
            }
            return Ok(false);
        }
        if options.has("q") || is_binary {
            let what = if options.has("q") { "Files" } else { "Binary files" };
            call.print(format!("{what} {old} and {new} differ\n"));
            return Ok(true);
        }
        if !is_named {
            let flags = call.args.iter().filter(|arg| !options.operands.contains(arg));
            let words: Vec<String> = flags.chain(pair).cloned().collect();
            call.print(format!("diff {}\n", quote_all(&words)));
        }
        let Some(context) = self.context else {
            comparison.write_normal(&mut call.out);
            return Ok(true);
        };
        let mut labels = options.values("label").map(str::to_owned);
        for (mark, operand) in ["---", "+++"].into_iter().zip(pair) {
            let label = labels.next().unwrap_or_else(|| dated(call, operand));
            call.print(format!("{mark} {label}\n"));
        }
        comparison.write_unified(context, false, &mut call.out);
        Ok(true)
    }
}

/// A file's name with its time. That of a missing file is 1970, by which `patch` knows it.
fn dated(call: &Call<'_>, operand: &str) -> String {
    let modified = match fs::metadata(call.path(operand)) {
        Ok(found) => found.modified,
        Err(_) if kind(call, operand).is_some() => fumehood_sdk::clock::now(),
        Err(_) => std::time::Duration::ZERO,
    };
    format!("{operand}\t{}", format_time(modified, FULL_TIME).unwrap_or_default())
}
