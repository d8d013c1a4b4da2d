//! A table's row, and what can be wrong with one.

use csv::StringRecord;

/// Why a table cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}; {hint}")]
pub struct Fault {
    /// The line, from 1.
    pub line: usize,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub hint: &'static str,
}

impl Fault {
    pub(crate) fn new(line: usize, cause: impl Into<String>, hint: &'static str) -> Self {
        Self { line, cause: cause.into(), hint }
    }
}

/// A row's cells, without quotation marks and without white space at their ends.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The line that it starts on, from 1.
    pub line: usize,
    /// Whether a line end follows it. If none does, the file may have been cut short.
    pub is_ended: bool,
    pub(crate) cells: StringRecord,
}

impl Row {
    /// Its cells, in order.
    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.cells.iter().map(str::trim)
    }

    /// Its cells with the white space at their ends, for text in which that matters.
    pub fn untrimmed_cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter()
    }

    /// One of its cells, which is empty if the row is too short.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    /// How many cells it has, empty ones included.
    pub fn count(&self) -> usize {
        self.cells.len()
    }

    /// How many cells it has, up to the last that is not empty.
    pub fn width(&self) -> usize {
        self.count() - self.cells().rev().take_while(|cell| cell.is_empty()).count()
    }

    /// Whether a quoted cell of it holds a line end.
    pub fn spans_lines(&self) -> bool {
        self.cells.as_slice().contains('\n')
    }

    /// Refuses a row that has a value beyond a header of so many columns.
    pub fn fit(&self, columns: usize) -> Result<(), Fault> {
        if self.width() > columns { Err(self.misfit(columns)) } else { Ok(()) }
    }

    /// The fault of having more or fewer cells than a header of so many columns.
    pub fn misfit(&self, columns: usize) -> Fault {
        let hint = if self.count() > columns {
            "put quotation marks around a cell that holds the separator, such as a decimal comma"
        } else {
            "the file may have been cut short; complete or remove the row"
        };
        let cause = format!("the row has {} cells, and the header {columns}", self.count());
        Fault::new(self.line, cause, hint)
    }
}
