//! Something that could not be read or checked, and where it is.

use std::fmt;

use fumehood_sdk::output;

/// Something that could not be read or checked.
#[output]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Problem {
    /// The file that it is in.
    pub(crate) file: String,
    /// Its line, counted from 1, unless it concerns the whole file.
    pub(crate) line: Option<usize>,
    /// What is wrong.
    pub(crate) reason: String,
}

impl Problem {
    pub(crate) fn new(file: &str, reason: impl fmt::Display) -> Self {
        Self { file: file.to_owned(), line: None, reason: clip(&reason.to_string(), 500) }
    }

    pub(crate) fn at(file: &str, line: usize, reason: impl fmt::Display) -> Self {
        Self { line: Some(line.max(1)), ..Self::new(file, reason) }
    }

    /// A JSON file is not the `expected` kind of document.
    pub(crate) fn json(file: &str, expected: &str, error: &serde_json::Error) -> Self {
        Self::syntax(file, error.line(), expected, error)
    }

    /// A file is not the `expected` kind of document. A parser's own account of the place is dropped.
    pub(crate) fn syntax(
        file: &str,
        line: usize,
        expected: &str,
        error: &dyn fmt::Display,
    ) -> Self {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        Self::at(file, line, format!("not {expected}: {cause}"))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.reason),
            None => write!(f, "{}: {}", self.file, self.reason),
        }
    }
}

impl std::error::Error for Problem {}

/// At most `limit` characters of someone else's text.
pub(crate) fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
