//! Finds where a table starts and what separates its cells, and gives its rows.

use crate::numbers::Notation;
use crate::records::{Source, TAB};
use crate::row::{Fault, Row};

/// What spreadsheets and databases put between cells.
pub const SEPARATORS: &[u8] = b",;\t|";
/// How many cells a row may have, as in a spreadsheet.
pub const MAX_COLUMNS: usize = 16_384;
/// How many lines of titles may come before a header.
const MAX_TITLES: usize = 100;
/// How much of a line is looked at to see whether it is the header.
const HEADER_BYTES: usize = 256 << 10;
/// How many rows are looked at where no name is known.
const SAMPLE: usize = 20;

/// A text from a table's first row on, and the separator of its cells.
#[derive(Clone, Copy, Debug)]
pub struct Table<'t> {
    source: Source<'t>,
    most_columns: usize,
}

impl<'t> Table<'t> {
    /// The table that is a whole text. As a separator, a space stands for any run of them.
    pub fn new(text: &'t str, separator: u8) -> Self {
        Self::of(Source { text, line: 1, separator, quoting: true })
    }

    /// The table whose header is the first row that `lacks` the fewest names, split at any of some
    /// separators or at the one that a `sep=` line gives.
    pub fn find(text: &'t str, separators: &[u8], lacks: impl Fn(&Row) -> usize) -> Self {
        let (mut start, separators) = declared(text, separators);
        let mut best = (usize::MAX, start);
        // Each line is tried afresh, so that a title's stray quotation mark hides no header.
        for _ in 0..=MAX_TITLES {
            start =
                start.skip(start.text.len() - start.text.trim_start_matches(['\n', '\r']).len());
            let text = &start.text[..start.text.floor_char_boundary(HEADER_BYTES)];
            let ranked = separators.iter().filter_map(|&separator| {
                let row = Source { text, separator, ..start }.records().next()?.row;
                (row.line == start.line).then(|| ((lacks(&row), row.count() < 2), separator))
            });
            if let Some(((lacking, _), separator)) = ranked.min_by_key(|(rank, _)| *rank)
                && lacking < best.0
            {
                best = (lacking, Source { separator, ..start });
            }
            match start.text.find('\n') {
                Some(end) if best.0 > 0 => start = start.skip(end + 1),
                _ => break,
            }
        }
        Self::of(best.1)
    }

    /// The table in a text whose names are not known, and which may have none. A title is a row
    /// with one cell, which is no number.
    pub fn guess(text: &'t str, separators: &[u8]) -> Self {
        let (start, separators) = declared(text, separators);
        // Decimal commas split rows but not the header, so take what splits the most rows.
        let splits = |&separator: &u8| {
            let sample = Source { separator, ..start }.records().take(SAMPLE);
            sample.filter(|record| record.row.count() > 1).count()
        };
        let separator = separators.into_iter().max_by_key(splits).filter(|best| splits(best) > 0);
        let start = Source { separator: separator.unwrap_or(start.separator), ..start };
        let is_title = |row: &Row| row.width() == 1 && row.cell(0).parse::<f64>().is_err();
        let first = start.records().take(SAMPLE).find(|record| !is_title(&record.row));
        // A table of one column has no titles.
        Self::of(first.filter(|record| record.row.width() > 1).map_or(start, |record| record.rest))
    }

    fn of(mut source: Source<'t>) -> Self {
        // Some programs quote a cell between tabs, and others, like people, never do.
        source.quoting = source.separator != TAB
            || !source.text.contains('"')
            || source.records().all(|record| record.is_well_quoted());
        Self { source, most_columns: MAX_COLUMNS }
    }

    /// Sets how many cells a row may have, in place of [`MAX_COLUMNS`].
    #[must_use]
    pub fn with_most_columns(self, most_columns: usize) -> Self {
        Self { most_columns, ..self }
    }

    /// What separates its cells.
    pub fn separator(self) -> u8 {
        self.source.separator
    }

    /// All its rows that are not empty, the header included. Those after a fault mean nothing.
    pub fn rows(self) -> impl Iterator<Item = Result<Row, Fault>> {
        let mut width = None;
        self.source.records().map(move |record| {
            let row = record.checked(width.unwrap_or(0), self.most_columns)?;
            width.get_or_insert(row.count());
            Ok(row)
        })
    }

    /// Its first row, which has no cells if the text is blank.
    pub fn header(self) -> Result<Row, Fault> {
        self.rows().next().unwrap_or_else(|| Ok(Row { line: 1, ..Row::default() }))
    }

    /// The rows below its header, of which none is wider. Where files were joined, the header comes
    /// again, and is passed over.
    pub fn body(self) -> Result<impl Iterator<Item = Result<Row, Fault>>, Fault> {
        let header = self.header()?;
        let columns = header.count();
        let is_header = move |row: &Row| columns > 1 && row.cells().eq(header.cells());
        let rows = self.rows().skip(1).filter(move |row| !row.as_ref().is_ok_and(&is_header));
        Ok(rows.map(move |row| row.and_then(|row| row.fit(columns).map(|()| row))))
    }

    /// What all its cells say about its decimal marks.
    pub fn notation(self) -> Notation {
        let Source { text, separator, .. } = self.source;
        let mut notation = Notation::new(separator);
        // If no cell can hold a comma, a point is decimal without any looking.
        if separator == b';' || text.contains(if separator == b',' { '"' } else { ',' }) {
            for row in self.rows().map_while(Result::ok) {
                for (column, cell) in row.cells().enumerate() {
                    notation.learn(column, cell);
                }
            }
        }
        notation
    }
}

/// A text after any first line such as `sep=;`, and the separators that it may then have.
fn declared<'t>(text: &'t str, separators: &[u8]) -> (Source<'t>, Vec<u8>) {
    let whole = Source { text, line: 1, separator: b',', quoting: true };
    let first = text.lines().next().unwrap_or_default();
    match *first.trim_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator] => {
            (Source { separator, ..whole.skip(first.len()) }, vec![separator])
        }
        _ => (whole, separators.to_vec()),
    }
}
