//! A dataset's rows, from JSON Lines, a JSON array, CSV or Parquet.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use fumehood_record::{bounded, json};
use fumehood_runtime::{Error, Result};
use fumehood_table::Fault;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::file::{read_bytes, to_text};
use super::template::Row;
use super::{MAX_DATASET, MAX_TASKS, parquet, spreadsheet};
use crate::refuse;

const MAX_ROW: usize = 32 << 20;
const LFS_POINTER: &[u8] = b"version https://git-lfs";

const FORMS: &str =
    "a dataset is JSON Lines with an object on each line, a .csv file with a header, or Parquet";

/// A row, and the line that it starts on.
pub(super) type Numbered = (usize, Row);
/// Rows that are made one at a time, since each takes more memory than its text.
type Rows<'t> = Box<dyn Iterator<Item = Result<Numbered, Fault>> + 't>;

/// A dataset's file.
pub(super) struct Data {
    path: PathBuf,
    text: String,
    is_table: bool,
}

impl Data {
    /// Its rows must have the `required` fields, and may be asked for the `optional` ones.
    pub(super) fn read(path: &Path, required: &[&str], optional: &[&str]) -> Result<Self> {
        let start = start_of(path);
        if start == LFS_POINTER {
            let message = format!("{} is a Git LFS pointer, and not the data", path.display());
            return Err(refuse(message, "fetch the file with `git lfs pull`"));
        }
        let name = path.to_string_lossy().to_ascii_lowercase();
        if (name.ends_with(".parquet") && path.is_file()) || start.starts_with(parquet::START) {
            let text = parquet::to_lines(path, required, optional)?;
            return Ok(Self { path: path.to_owned(), text, is_table: false });
        }
        let text = to_text(path, unpacked(path)?)?;
        let is_table = [".csv", ".tsv"].iter().any(|it| name.trim_end_matches(".gz").ends_with(it));
        Ok(Self { path: path.to_owned(), text, is_table })
    }

    pub(super) fn size(&self) -> u64 {
        self.text.len() as u64
    }

    /// Its rows, of which there is at least one. `wanted` are the fields that the task names, by
    /// which a table's header is found.
    pub(super) fn rows(
        &self,
        wanted: &[&str],
    ) -> Result<impl Iterator<Item = Result<Numbered>> + use<'_>> {
        let (path, text) = (self.path.display(), self.text.as_str());
        let rows = match text.trim_start().as_bytes().first() {
            _ if self.is_table => table(text, wanted),
            Some(b'[') => array(text),
            _ => Ok(lines(text)),
        };
        let mut rows = rows.map_err(|fault| self.wrong(fault))?.peekable();
        if rows.peek().is_none() {
            return Err(refuse(format!("{path}: it has no rows"), FORMS));
        }
        Ok(rows.enumerate().map(move |(index, row)| {
            if index == MAX_TASKS {
                let message = format!("{path} has more than {MAX_TASKS} rows");
                return Err(refuse(message, "split it, and evaluate each part"));
            }
            row.map_err(|fault| self.wrong(fault))
        }))
    }

    fn wrong(&self, Fault { line, cause, hint }: Fault) -> Error {
        refuse(format!("{}:{line}: {cause}", self.path.display()), hint)
    }
}

/// A regular file's first bytes. Any fault is left for the reading of the whole to explain.
fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    let read = |file: File| file.take(LFS_POINTER.len() as u64).read_to_end(&mut start);
    let is_read = path.is_file() && File::open(path).and_then(read).is_ok();
    if is_read { start } else { Vec::new() }
}

/// A file's bytes, unpacked if it is gzip.
fn unpacked(path: &Path) -> Result<Vec<u8>> {
    let bytes = read_bytes(path, MAX_DATASET)?;
    if !bytes.starts_with(b"\x1f\x8b") {
        return Ok(bytes);
    }
    let path = path.display();
    match bounded::bytes_within(MultiGzDecoder::new(bytes.as_slice()), MAX_DATASET) {
        Ok(None) => Err(refuse(
            format!("{path}: it unpacks to more than the limit of 256MiB"),
            "split it, and evaluate each part",
        )),
        Ok(Some(unpacked)) if unpacked.starts_with(parquet::START) => {
            Err(refuse(format!("{path} is Parquet inside gzip"), "unpack it with gunzip"))
        }
        Ok(Some(unpacked)) => Ok(unpacked),
        Err(error) => Err(refuse(
            format!("{path}: its gzip data is damaged: {error}"),
            "download or compress it again",
        )),
    }
}

/// The row is respelled, so that its layout changes no digest.
fn object(line: usize, text: &str) -> Result<Numbered, Fault> {
    let fault = |cause: &str, hint| Fault { line, cause: cause.to_owned(), hint };
    if text.len() > MAX_ROW {
        return Err(fault("the row is larger than the limit of 32MiB", "shorten or remove it"));
    }
    if text.starts_with('\u{feff}') {
        let cause = "the row starts with a byte order mark, as where files were joined";
        return Err(fault(cause, "remove the mark"));
    }
    let bad = |why: String| fault(&format!("the row is not a JSON object: {why}"), FORMS);
    let canonical = json::canonical(text).map_err(&bad)?;
    let row = serde_json::from_str(&canonical).map_err(|_| bad(format!("{canonical:.40}")))?;
    Ok((line, row))
}

fn lines(text: &str) -> Rows<'_> {
    let lines = (1..).zip(text.lines().map(str::trim));
    let filled = lines.filter(|(_, line)| !line.is_empty());
    Box::new(filled.map(|(number, line)| object(number, line)))
}

/// Takes an array's items, up to one more than there may be tasks.
struct FirstItems;

impl<'de> Visitor<'de> for FirstItems {
    type Value = Vec<&'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut all: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while items.len() <= MAX_TASKS
            && let Some(item) = all.next_element()?
        {
            items.push(item);
        }
        while all.next_element::<IgnoredAny>()?.is_some() {}
        Ok(items)
    }
}

fn array(text: &str) -> Result<Rows<'_>, Fault> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let items = parser.deserialize_seq(FirstItems).and_then(|items| parser.end().map(|()| items));
    let items = items.map_err(|error| Fault {
        line: error.line(),
        cause: error.to_string(),
        hint: FORMS,
    })?;
    let (mut line, mut counted) = (1, 0);
    Ok(Box::new(items.into_iter().map(move |item| {
        let start = item.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..start].matches('\n').count();
        counted = start;
        object(line, item.get())
    })))
}

fn table(text: &str, wanted: &[&str]) -> Result<Rows<'static>, Fault> {
    Ok(Box::new(spreadsheet::rows(text, wanted)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(text: &str, wanted: &[&str]) -> Result<Vec<Numbered>, Fault> {
        super::table(text, wanted)?.collect()
    }

    fn array(text: &str) -> Result<Vec<Numbered>, Fault> {
        super::array(text)?.collect()
    }

    fn lines(text: &str) -> Result<Vec<Numbered>, Fault> {
        super::lines(text).collect()
    }

    fn spelled(rows: Result<Vec<Numbered>, Fault>) -> String {
        let rows: Vec<Row> = rows.unwrap().into_iter().map(|(_, row)| row).collect();
        serde_json::to_string(&rows).unwrap()
    }

    #[test]
    fn every_layout_gives_the_same_rows() {
        let clean = r#"[{"a":"1, 2","q":"x"},{"a":"3","q":"y"}]"#;
        for text in [
            "q,a\nx,\"1, 2\"\ny,3",
            "Problems, by topic;\n\nq;a;\nx;1, 2;\n;;\ny; 3;\n",
            " a\tq \n1, 2\tx\n3\ty\n",
        ] {
            assert_eq!(spelled(table(text, &["q", "a"])), clean, "{text}");
        }
        assert_eq!(spelled(array(clean)), clean);
        let text = "{\"q\": \"x\", \"a\": \"1, 2\"}\n\n{\"a\":\"3\",\"q\":\"y\"}";
        assert_eq!(spelled(lines(text)), clean);
    }

    #[test]
    fn only_a_semicolon_file_has_decimal_commas_and_only_a_used_cell_is_in_doubt() {
        assert_eq!(spelled(table("q;a\nx;1 500,5", &["q", "a"])), r#"[{"a":"1500.5","q":"x"}]"#);
        assert_eq!(spelled(table("q,a\nx,\"1,5\"", &["q", "a"])), r#"[{"a":"1,5","q":"x"}]"#);
        assert_eq!(spelled(table("q;a\nx;1,234", &["q"])), r#"[{"a":"1,234","q":"x"}]"#);
        assert_eq!(table("q;a\nx;1,234", &["q", "a"]).unwrap_err().line, 2);
    }

    #[test]
    fn a_row_of_totals_is_no_task() {
        let read = |rows: &str| {
            let rows = table(&format!("id,q,a\nb,x,1\n{rows}"), &["q", "a"]);
            rows.map(|rows| rows.len()).map_err(|fault| fault.line)
        };
        for totals in ["Total,,1", ",TOTAL:,1", "Grand Total,1,1", "Summe,,1\nc,y,2"] {
            assert_eq!(read(totals), Err(3), "{totals}");
        }
        assert_eq!(read("total,y,2\nsum,z,3"), Ok(3));
    }

    #[test]
    fn a_bad_row_is_named_by_its_line() {
        assert_eq!(table("q,a\nx,1\ny,2,3\n", &["q"]).unwrap_err().line, 3);
        assert_eq!(table("Title\n\nq,a\n\"x\n\",1\n\n,\n\ny,2,3\n", &["q"]).unwrap_err().line, 9);
        assert_eq!(table("q,q\nx,1\n", &["q"]).unwrap_err().line, 1);
        assert_eq!(lines("{}\n\n{\"a\": 1, \"a\": 2}").unwrap_err().line, 3);
        assert_eq!(array("[\n{},\n7]").unwrap_err().line, 3);
    }
}
