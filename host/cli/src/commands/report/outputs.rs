//! Where a report or a comparison goes.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fumehood_record::sys::MetadataExt;
use fumehood_report::{Format, Render};
use serde::Serialize;

use crate::context::{Context, Refusal};
use crate::text;

pub(super) const HEADING: &str = "Other formats (a FILE of - is stdout)";
/// The extensions of the files that an evaluation is made from.
const DATA: [&str; 6] = ["csv", "gz", "jsonl", "parquet", "toml", "tsv"];
/// A column that a report's rows have, and one that a comparison's have.
const OWN_COLUMNS: [&str; 2] = ["verifier_passed", "a_passed"];
/// How many bytes of a file are searched for those.
const LOOKED_AT: u64 = 64 << 10;

#[derive(clap::Args)]
pub(crate) struct Outputs {
    /// Write one self-contained page, with plots and traces
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    html: Option<PathBuf>,
    /// Write Markdown
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    markdown: Option<PathBuf>,
    /// Write CSV, with a row for each trial or pair
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    csv: Option<PathBuf>,
}

fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    match [a, b].map(Path::metadata) {
        [Ok(a), Ok(b)] => a.is_file() && (a.dev(), a.ino()) == (b.dev(), b.ino()),
        _ => std::path::absolute(a).ok() == std::path::absolute(b).ok(),
    }
}

/// Whether a file holds tasks, replies or other data, and not an earlier report's rows.
fn holds_other_data(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    if !path.is_file() || !DATA.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return false;
    }
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(LOOKED_AT).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    read.is_ok_and(|length| length > 0) && !OWN_COLUMNS.iter().any(|name| start.contains(name))
}

/// Refuses, before any work, outputs that would overwrite a source, other data or each other.
pub(crate) fn check_paths(
    mut paths: Vec<&Path>,
    sources: &[&Path],
    context: &Context,
) -> Result<()> {
    paths.extend(context.json.then_some(Path::new("-")));
    for (index, path) in paths.iter().enumerate() {
        let name = if is_stdout(path) { "stdout".into() } else { path.display().to_string() };
        if paths[..index].iter().any(|earlier| is_same_file(earlier, path)) {
            Err(Refusal::new(format!("two formats would go to {name}"), "give each its own file"))?;
        }
        if path.is_file() && sources.iter().any(|source| is_same_file(source, path)) {
            Err(Refusal::new(format!("{name} is a source, and would be lost"), "name a new file"))?;
        }
        if holds_other_data(path) {
            let message = format!("{name} holds data that is no report, and would be lost");
            Err(Refusal::new(message, "name a new file"))?;
        }
    }
    Ok(())
}

impl Outputs {
    fn wanted(&self) -> impl Iterator<Item = (&Path, Format)> {
        [(&self.html, Format::Html), (&self.markdown, Format::Markdown), (&self.csv, Format::Csv)]
            .into_iter()
            .filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }

    /// Checks its own paths together with those of a command's other outputs.
    pub(crate) fn check(
        &self,
        others: &[&Path],
        sources: &[&Path],
        context: &Context,
    ) -> Result<()> {
        let own = self.wanted().map(|(path, _)| path);
        check_paths(own.chain(others.iter().copied()).collect(), sources, context)
    }

    /// Writes each format that was asked for. Unless one takes stdout, that gets text or JSON.
    pub(crate) fn write(
        &self,
        subject: &(impl Render + Serialize),
        other: Option<(&Path, String)>,
        context: &Context,
    ) -> Result<()> {
        let (console, mut printed) = (&context.console, None);
        console.doing("writing");
        let rendered =
            self.wanted().map(|(path, format)| (path, subject.render(format, text::line)));
        let mut written = Vec::new();
        for (path, contents) in rendered.chain(other) {
            if is_stdout(path) {
                printed = Some(contents);
            } else {
                fumehood_authoring::replace(path, contents.as_bytes())?;
                written.push(path);
            }
        }
        if context.json {
            console.json(subject);
            return Ok(());
        }
        let printed = printed.unwrap_or_else(|| subject.render(Format::Text, text::line));
        console.out(printed.trim_end_matches('\n'));
        written.iter().for_each(|path| console.note(&format!("wrote {}", path.display())));
        Ok(())
    }
}
