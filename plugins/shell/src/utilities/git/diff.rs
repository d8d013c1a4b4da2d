//! `git diff`.

use std::path::Path;

use fumehood_sdk::fs;

use super::changes::{self, Change, Version};
use super::{ONLY, ORIGINAL, WORKSPACE};
use crate::call::{Call, Result};
use crate::files;
use crate::options::Options;
use crate::utilities::diff::{Comparison, Rules, is_binary};

const OPTIONS: &str = "stat? numstat shortstat name-only name-status U|unified= p|u|patch exit-code quiet \
    cached|staged w|ignore-all-space b|ignore-space-change check color? no-color no-ext-diff";
/// The width of `--stat`.
const WIDTH: usize = 80;

/// A change, with its lines compared.
struct Compared<'a> {
    change: &'a Change,
    /// There is none for a binary file.
    lines: Option<Comparison<'a>>,
}

pub(super) fn run(call: &mut Call<'_>, args: &[String], folder: &Path) -> Result<u8> {
    let mut options = Options::parse(args, OPTIONS)?;
    options.operands.retain(|operand| operand != "HEAD");
    let paths = args.iter().skip_while(|arg| *arg != "--").collect::<Vec<_>>();
    if let Some(revision) =
        options.operands.iter().find(|word| !paths.contains(word) && !is_path(word, folder))
    {
        return Err(format!("{revision} is no path, and cannot be a revision: {ONLY}").into());
    }
    // Nothing is ever staged.
    let changes =
        if options.has("cached") { Vec::new() } else { changes::below(folder, &options.operands)? };
    let rules = Rules::of(&options).like_git();
    let mut compared: Vec<Compared<'_>> =
        changes.iter().map(|change| Compared::new(change, &rules)).collect();
    compared.retain(Compared::differs);
    let context = options.number("U")?.unwrap_or(3);
    let format = options.last_of(&[
        "quiet",
        "check",
        "stat",
        "numstat",
        "shortstat",
        "name-only",
        "name-status",
    ]);
    match format {
        _ if compared.is_empty() => {}
        None | Some("quiet") => {}
        Some("check") => return Ok(check(&compared, &mut call.out)),
        Some("stat") => call.print(graph(&compared) + &totals(&compared)),
        Some("shortstat") => call.print(totals(&compared)),
        Some(list) => compared.iter().for_each(|one| call.print(one.entry(list))),
    }
    if format.is_none() || options.has("p") {
        compared.iter().for_each(|one| one.write_patch(context, &mut call.out));
    }
    Ok(((options.has("exit-code") || options.has("quiet")) && !compared.is_empty()).into())
}

fn is_path(word: &str, folder: &Path) -> bool {
    let path = files::resolve(folder, word);
    let exists = |path: &str| fs::symlink_metadata(path).is_ok();
    word.contains(['*', '?']) || exists(&path) || exists(&path.replacen(WORKSPACE, ORIGINAL, 1))
}

fn content(version: &Option<Version>) -> &[u8] {
    version.as_ref().map_or(&[], |version| &version.content)
}

impl<'a> Compared<'a> {
    fn new(change: &'a Change, rules: &Rules) -> Self {
        let [old, new] = [content(&change.old), content(&change.new)];
        let is_text = old == new || !(is_binary(old) || is_binary(new));
        Self { change, lines: is_text.then(|| Comparison::new(old, new, rules)) }
    }

    fn modes(&self) -> [Option<&str>; 2] {
        [&self.change.old, &self.change.new].map(|version| version.as_ref().map(|one| one.mode))
    }

    fn has_same_lines(&self) -> bool {
        self.lines.as_ref().is_some_and(Comparison::is_empty)
    }

    fn differs(&self) -> bool {
        let [old, new] = self.modes();
        old != new || !self.has_same_lines()
    }

    fn added(&self) -> usize {
        self.lines.as_ref().map_or(0, Comparison::added)
    }

    fn removed(&self) -> usize {
        self.lines.as_ref().map_or(0, Comparison::removed)
    }

    /// Its line in one of the formats that are lists.
    fn entry(&self, format: &str) -> String {
        let before = match (format, self.modes()) {
            ("name-only", _) => String::new(),
            ("name-status", [None, _]) => "A\t".to_owned(),
            ("name-status", [_, None]) => "D\t".to_owned(),
            ("name-status", _) => "M\t".to_owned(),
            _ if self.lines.is_none() => "-\t-\t".to_owned(),
            _ => format!("{}\t{}\t", self.added(), self.removed()),
        };
        format!("{before}{}\n", self.change.path)
    }

    fn write_patch(&self, context: usize, out: &mut Vec<u8>) {
        let Change { path, old, new } = self.change;
        let mut header = format!("diff --git a/{path} b/{path}\n");
        header += &match self.modes() {
            [None, Some(mode)] => format!("new file mode {mode}\n"),
            [Some(mode), None] => format!("deleted file mode {mode}\n"),
            [Some(old), Some(new)] if old != new => format!("old mode {old}\nnew mode {new}\n"),
            _ => String::new(),
        };
        let name = |side: &str, version: &Option<Version>| match version {
            Some(_) => format!("{side}/{path}"),
            None => "/dev/null".to_owned(),
        };
        let [old, new] = [name("a", old), name("b", new)];
        // A tab tells `patch` where a name with spaces ends.
        let end = if path.contains(' ') { "\t" } else { "" };
        out.extend(header.bytes());
        match &self.lines {
            None => out.extend(format!("Binary files {old} and {new} differ\n").bytes()),
            Some(lines) if lines.is_empty() => {}
            Some(lines) => {
                out.extend(format!("--- {old}{end}\n+++ {new}{end}\n").bytes());
                lines.write_unified(context, true, out);
            }
        }
    }
}

/// Reports the added lines that end in white space, and returns the status.
fn check(compared: &[Compared<'_>], out: &mut Vec<u8>) -> u8 {
    let mut status = 0;
    for one in compared {
        for (number, line) in one.lines.iter().flat_map(Comparison::added_lines) {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            if line.trim_ascii_end() != line {
                out.extend(
                    format!("{}:{number}: trailing whitespace.\n+", one.change.path).bytes(),
                );
                out.extend([line, b"\n"].concat());
                status = 2;
            }
        }
    }
    status
}

fn graph(compared: &[Compared<'_>]) -> String {
    let total = |one: &Compared<'_>| one.added() + one.removed();
    let names = compared.iter().map(|one| one.change.path.chars().count()).max().unwrap_or(0);
    let most = compared.iter().map(total).max().unwrap_or(0);
    let digits = most.to_string().len();
    let room = WIDTH.saturating_sub(names + digits + 6).max(6);
    let scaled = |count: usize| {
        if most <= room || count == 0 { count } else { 1 + count * (room - 1) / most }
    };
    let line = |one: &Compared<'_>| {
        let bar = "+".repeat(scaled(one.added())) + &"-".repeat(scaled(one.removed()));
        let sizes = [&one.change.old, &one.change.new].map(|version| content(version).len());
        let amount = match one.lines {
            Some(_) => format!("{:digits$} {bar}", total(one)),
            None => format!("Bin {} -> {} bytes", sizes[0], sizes[1]),
        };
        format!(" {:names$} | {}\n", one.change.path, amount.trim_end())
    };
    compared.iter().map(line).collect()
}

fn totals(compared: &[Compared<'_>]) -> String {
    let counted =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let added: usize = compared.iter().map(Compared::added).sum();
    let removed: usize = compared.iter().map(Compared::removed).sum();
    let mut parts = vec![counted(compared.len(), "file") + " changed"];
    parts.extend((added > 0 || removed == 0).then(|| counted(added, "insertion") + "(+)"));
    parts.extend((removed > 0 || added == 0).then(|| counted(removed, "deletion") + "(-)"));
    format!(" {}\n", parts.join(", "))
}
