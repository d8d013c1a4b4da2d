//! A dataset's rows, from JSON Lines, a JSON array or CSV.

use std::fmt::Display;
use std::path::Path;

use fumehood_record::json;
use fumehood_runtime::Result;
use serde_json::value::{RawValue, to_raw_value};

use super::MAX_TASKS;
use super::file::read_text;
use super::spreadsheet::{self, Cells};
use super::template::{Row, overlaps};
use crate::refuse;

const MAX_DATASET: u64 = 256 << 20;
/// How far down the header may be, below any titles.
const TITLES: usize = 10;

/// A row, and the line that it starts on.
pub(super) type Numbered = (usize, Row);
/// A line, and what is wrong there.
pub(super) type Fault = (usize, String);

/// `wanted` are the fields that the task names, by which a table's header is found.
pub(super) fn read(path: &Path, wanted: &[&str]) -> Result<Vec<Numbered>> {
    let text = read_text(path, MAX_DATASET)?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let rows = match text.trim_start().as_bytes().first() {
        _ if extension == "csv" || extension == "tsv" => table(&text, wanted),
        Some(b'[') => array(&text),
        _ => lines(&text),
    };
    let hint = "a dataset is JSON Lines with an object on each line, or a .csv file with a header";
    let bad = |place: &dyn Display, why| refuse(format!("{}{place}: {why}", path.display()), hint);
    match rows.map_err(|(line, why)| bad(&format!(":{line}"), why))? {
        rows if rows.is_empty() => Err(bad(&"", "it has no rows".to_owned())),
        rows if rows.len() > MAX_TASKS => {
            let message = format!("{} has more than {MAX_TASKS} rows", path.display());
            Err(refuse(message, "split it, and evaluate each part"))
        }
        rows => Ok(rows),
    }
}

/// The row is respelled, so that its layout changes no digest.
fn object(line: usize, text: &str) -> Result<Numbered, Fault> {
    let bad = |why: String| (line, format!("the row is not a JSON object: {why}"));
    let canonical = json::canonical(text).map_err(&bad)?;
    let row = serde_json::from_str(&canonical).map_err(|_| bad(format!("{canonical:.40}")))?;
    Ok((line, row))
}

fn lines(text: &str) -> Result<Vec<Numbered>, Fault> {
    // Files that were joined may have a byte order mark on any line.
    let lines = (1..).zip(text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()));
    let filled = lines.filter(|(_, line)| !line.is_empty()).take(MAX_TASKS + 1);
    filled.map(|(number, line)| object(number, line)).collect()
}

fn array(text: &str) -> Result<Vec<Numbered>, Fault> {
    let items: Vec<&RawValue> =
        serde_json::from_str(text).map_err(|error| (error.line(), error.to_string()))?;
    let (mut line, mut counted) = (1, 0);
    let row = |item: &&RawValue| {
        let start = item.get().as_ptr().addr() - text.as_ptr().addr();
        (line, counted) = (line + text[counted..start].matches('\n').count(), start);
        object(line, item.get())
    };
    items.iter().take(MAX_TASKS + 1).map(row).collect()
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = Result<Cells, Fault>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator);
    let read = |record: csv::Result<csv::StringRecord>| {
        let line = |at: Option<&csv::Position>| at.map_or(0, |at| at.line() as usize);
        let record = record.map_err(|error| (line(error.position()), error.to_string()))?;
        Ok((line(record.position()), record.iter().map(|cell| cell.trim().to_owned()).collect()))
    };
    let blank = |(_, cells): &Cells| cells.iter().all(String::is_empty);
    let records = builder.from_reader(text.as_bytes()).into_records().map(read);
    records.filter(move |record| !record.as_ref().is_ok_and(blank))
}

fn table(text: &str, wanted: &[&str]) -> Result<Vec<Numbered>, Fault> {
    // The header is the first row that, split at some separator, names the most wanted fields.
    let candidates = [b',', b';', b'\t'].into_iter().flat_map(|separator| {
        let start = records(text, separator).take(TITLES).map_while(Result::ok).enumerate();
        start.map(move |(index, (line, cells))| (separator, index, line, cells))
    });
    let best = candidates.min_by_key(|(_, index, _, cells)| {
        let named = |name: &&&str| cells.iter().any(|cell| overlaps(cell, name));
        (wanted.len() - wanted.iter().filter(named).count(), *index, usize::MAX - cells.len())
    });
    let Some((separator, index, line, header)) = best else { return Ok(Vec::new()) };
    let header: Vec<&str> = header.iter().map(String::as_str).collect();
    let repeated = |(at, name): &(usize, &&str)| !name.is_empty() && header[..*at].contains(name);
    if let Some((_, name)) = header.iter().enumerate().take(10_000).find(repeated) {
        return Err((line, format!("two columns are named {name:?}")));
    }
    let rows = records(text, separator).skip(index + 1).take(MAX_TASKS + 1);
    let mut rows: Vec<Cells> = rows.collect::<Result<_, _>>()?;
    let too_wide =
        |(_, cells): &&Cells| cells.iter().skip(header.len()).any(|cell| !cell.is_empty());
    if let Some((line, _)) = rows.iter().find(too_wide) {
        let why = "the row has more cells than the header; quote a cell that holds a separator";
        return Err((*line, why.to_owned()));
    }
    let used = |name: &str| wanted.iter().any(|field| overlaps(name, field));
    spreadsheet::refuse_totals(&header, &rows, used)?;
    if separator == b';' {
        spreadsheet::decimal_points(&header, &mut rows, used)?;
    }
    let row = |(line, cells): Cells| {
        let named = header.iter().zip(cells).filter(|(name, _)| !name.is_empty());
        let cell = |(name, cell): (&&str, String)| {
            ((*name).to_owned(), to_raw_value(&cell).expect("a string is JSON"))
        };
        (line, named.map(cell).collect())
    };
    Ok(rows.into_iter().map(row).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let text = "{\"q\": \"x\", \"a\": \"1, 2\"}\n\n\u{feff}{\"a\":\"3\",\"q\":\"y\"}";
        assert_eq!(spelled(lines(text)), clean);
    }

    /// The column `a` of a semicolon file that has these cells, or the line that is refused.
    fn column(cells: &[&str]) -> Result<Vec<String>, usize> {
        let text = cells.iter().fold("q;a\n".to_owned(), |text, cell| text + "x;" + cell + "\n");
        let rows = table(&text, &["q", "a"]).map_err(|(line, _)| line)?;
        Ok(rows.iter().map(|(_, row)| serde_json::from_str(row["a"].get()).unwrap()).collect())
    }

    #[test]
    fn a_semicolon_file_has_decimal_commas() {
        let numbers = ["1,5", "-0,125", "1.234,50", "1 234,5", "2,5E-03", "12,5 %", "1,234", "7"];
        let read = ["1.5", "-0.125", "1234.50", "1234.5", "2.5E-03", "12.5 %", "1.234", "7"];
        assert_eq!(column(&numbers).unwrap(), read);
        for kept in [&["1, 5", "1,2,3", "(1,5)", "x=1,5", "1,5e"][..], &["1.5", "1.234"]] {
            assert_eq!(column(kept).unwrap(), kept);
        }
        for ambiguous in [["7", "1,234"], ["2.5", "1,5"], ["1,5", "1.234"]] {
            assert_eq!(column(&ambiguous), Err(3));
        }
        assert_eq!(spelled(table("q;a\nx;1,234", &["q"])), r#"[{"a":"1,234","q":"x"}]"#);
        assert_eq!(spelled(table("q,a\nx,\"1,5\"", &["q", "a"])), r#"[{"a":"1,5","q":"x"}]"#);
    }

    #[test]
    fn a_row_of_totals_is_no_task() {
        let read = |rows: &str| {
            let rows = table(&format!("id,q,a\nb,x,1\n{rows}"), &["q", "a"]);
            rows.map(|rows| rows.len()).map_err(|(line, _)| line)
        };
        for totals in ["Total,,1", ",TOTAL:,1", "Grand Total,1,1", "Summe,,1\nc,y,2"] {
            assert_eq!(read(totals), Err(3), "{totals}");
        }
        assert_eq!(read("total,y,2\nsum,z,3"), Ok(3));
    }

    #[test]
    fn a_bad_row_is_named_by_its_line() {
        assert_eq!(table("q,a\nx,1\ny,2,3\n", &["q"]).unwrap_err().0, 3);
        assert_eq!(table("q,q\nx,1\n", &["q"]).unwrap_err().0, 1);
        assert_eq!(lines("{}\n\n{\"a\": 1, \"a\": 2}").unwrap_err().0, 3);
        assert_eq!(array("[\n{},\n7]").unwrap_err().0, 3);
    }
}
