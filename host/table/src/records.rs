//! Splits text with `csv`, which forgives any use of quotation marks, and checks what it forgave.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord};

use crate::row::{Fault, Row};

pub(crate) const TAB: u8 = b'\t';
/// About how long a row may be. A row is split before its cells can be counted, so this bounds memory.
const MAX_ROW: u64 = 32 << 20;
const BUFFER: usize = 8 << 10;
const MEND: &str = "put the cell between quotation marks, and double each one inside it";

/// A table's text from some line on, and how to split it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source<'t> {
    pub(crate) text: &'t str,
    pub(crate) line: usize,
    pub(crate) separator: u8,
    /// Without it, a quotation mark is like any other character.
    pub(crate) quoting: bool,
}

/// A row as `csv` split it.
pub(crate) struct Record<'t> {
    /// The table from this row on.
    pub(crate) rest: Source<'t>,
    /// The row's own text, without its line end.
    written: &'t str,
    /// Whether it was cut off at the limit.
    is_cut: bool,
    pub(crate) row: Row,
}

impl<'t> Source<'t> {
    /// The rows that are not empty.
    pub(crate) fn records(self) -> impl Iterator<Item = Record<'t>> {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).buffer_capacity(BUFFER);
        builder.delimiter(self.separator).quoting(self.quoting);
        let mut reader = builder.from_reader(self.text.as_bytes().take(0));
        let mut rest = self;
        std::iter::from_fn(move || {
            let mut cells = StringRecord::with_capacity(256, 16);
            loop {
                let from = reader.position().byte() as usize;
                reader.get_mut().set_limit(MAX_ROW + BUFFER as u64);
                // Text in memory can fail only by being cut inside a character, at the limit.
                let is_read = reader.read_record(&mut cells).unwrap_or(true);
                let is_cut = reader.get_ref().limit() == 0;
                if !is_read && !is_cut {
                    return None;
                }
                // The parser's position is before any empty lines that it passed over.
                let to = self.text.floor_char_boundary(reader.position().byte() as usize);
                let passed = self.text.get(from..to).unwrap_or_default();
                // A quotation mark that is not closed also gives an empty cell.
                let is_closed = || passed.matches('"').count().is_multiple_of(2);
                if cells.as_slice().trim().is_empty() && !is_cut && is_closed() {
                    continue;
                }
                let with_end = passed.trim_start_matches(['\n', '\r']);
                let written = with_end.trim_end_matches(['\n', '\r']);
                rest = rest.skip(to - with_end.len() - (self.text.len() - rest.text.len()));
                if self.separator == b' ' {
                    cells = cells.iter().filter(|cell| !cell.is_empty()).collect();
                }
                let row = Row { line: rest.line, is_ended: written.len() < with_end.len(), cells };
                return Some(Record { rest, written, is_cut, row });
            }
        })
    }

    /// The same table, some bytes further on.
    pub(crate) fn skip(self, bytes: usize) -> Self {
        let (passed, text) = self.text.split_at(bytes);
        let line = self.line + passed.bytes().filter(|byte| *byte == b'\n').count();
        Self { text, line, ..self }
    }
}

impl Record<'_> {
    /// The row, if there is no doubt about its cells. `width` is the first row's, or 0 for that one.
    pub(crate) fn checked(mut self, width: usize, most_columns: usize) -> Result<Row, Fault> {
        if self.is_cut || self.row.count() > most_columns {
            let cause = format!("a row may have {most_columns} cells and 32MiB");
            return Err(self.fault(cause, "give each row a line, and close each quotation mark"));
        }
        let after = &self.rest.text[self.written.len()..];
        if after.starts_with('\r') && !after.starts_with("\r\n") {
            let cause = "a carriage return (CR) has no line feed after it";
            return Err(self.fault(cause, "end lines with LF or CRLF"));
        }
        if self.written.starts_with('\u{feff}') {
            let cause = "the row starts with a byte order mark, as where files were joined";
            return Err(self.fault(cause, "remove the mark"));
        }
        if self.written.contains('"') {
            match self.rest.quoting {
                true => self.check_quoted(width)?,
                false => self.check_literal(width)?,
            }
        }
        Ok(self.row)
    }

    /// Whether each cell that starts with a quotation mark ends with one, and doubles those between.
    pub(crate) fn is_well_quoted(&self) -> bool {
        let mut rest = self.written;
        for cell in &self.row.cells {
            if self.rest.separator == b' ' {
                rest = rest.trim_start_matches(' ');
            }
            let after = match rest.starts_with('"') {
                true => [cell, cell.trim_end_matches(' ')]
                    .into_iter()
                    .find_map(|cell| rest.strip_prefix(&quote(cell))),
                false => rest.strip_prefix(cell),
            };
            let Some(after) = after.map(|after| after.trim_start_matches(' ')) else {
                return false;
            };
            rest = after.strip_prefix(self.separator()).unwrap_or(after);
        }
        true
    }

    /// Checks a row of a table that quotes its cells.
    fn check_quoted(&mut self, width: usize) -> Result<(), Fault> {
        let spans_lines = self.written.contains(['\n', '\r']);
        if self.is_well_quoted() {
            if spans_lines && self.rest.separator == TAB && self.is_rows_of(width) {
                let cause = "a quotation mark joins lines that each look like a row";
                let hint = "if they are rows, put the cell between quotation marks, and double each \
                            one inside it; if they are one, separate the cells with commas";
                return Err(self.fault(cause, hint));
            }
            return Ok(());
        }
        // A cell such as `"Halve it" she said` is meant as it stands.
        let split = self.written.split(self.separator());
        let is_closed = |cell: &str| !cell.starts_with('"') || cell[1..].contains('"');
        if spans_lines || split.clone().count() != self.row.count() || !split.clone().all(is_closed)
        {
            let hint = "unless the file was cut short, put the cell between quotation marks, and \
                        double each one inside it";
            return Err(self.fault("a quotation mark opens a cell and does not close it", hint));
        }
        self.row.cells = split.map(unquote).collect();
        Ok(())
    }

    /// Checks a row of a table in which a quotation mark cannot hold a cell together.
    fn check_literal(&mut self, width: usize) -> Result<(), Fault> {
        if self.row.count() < width {
            let cause =
                "the row has fewer cells than the header, and the file has a stray quotation mark";
            return Err(self.fault(cause, MEND));
        }
        self.row.cells = self.row.cells().map(unquote).collect();
        Ok(())
    }

    /// Whether each of its lines would be a whole row by itself.
    fn is_rows_of(&self, width: usize) -> bool {
        let mut lines = self.written.lines().filter(|line| !line.trim().is_empty());
        width > 1
            && lines.all(|line| {
                !line.starts_with(self.separator()) && line.split(self.separator()).count() == width
            })
    }

    fn separator(&self) -> char {
        char::from(self.rest.separator)
    }

    fn fault(&self, cause: impl Into<String>, hint: &'static str) -> Fault {
        Fault::new(self.row.line, cause, hint)
    }
}

fn quote(cell: &str) -> String {
    format!("\"{}\"", cell.replace('"', "\"\""))
}

/// A cell's text, without its quotation marks if they are as a spreadsheet writes them.
fn unquote(cell: &str) -> String {
    let cell = cell.trim();
    let inner = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let inner = inner.map(|inner| inner.replace("\"\"", "\""));
    inner.filter(|inner| quote(inner) == cell).unwrap_or_else(|| cell.to_owned())
}
