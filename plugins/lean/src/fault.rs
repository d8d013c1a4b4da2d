//! Why a line or a declaration was not accepted.

use fumehood_sdk::Finding;

/// The most findings that a verdict lists.
pub(crate) const MAX_FINDINGS: usize = 20;

/// The fault is boxed so that the kernel's results stay small.
pub(crate) type Result<T> = std::result::Result<T, Box<Fault>>;

pub(crate) enum Fault {
    /// It is definitely wrong.
    Invalid(String),
    /// It reached a limit or needs a feature that we lack, so it may yet be right.
    Undecided(String),
}

pub(crate) fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Box::new(Fault::Invalid(message.into())))
}

pub(crate) fn undecided<T>(message: impl Into<String>) -> Result<T> {
    Err(Box::new(Fault::Undecided(message.into())))
}

/// Returns `Fault::Invalid` with a formatted message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return $crate::fault::invalid(format!($($message)+));
        }
    };
}
pub(crate) use require;

/// Something that stands between a file and a pass.
#[derive(Clone)]
pub(crate) struct Objection {
    pub(crate) undecided: bool,
    pub(crate) line: Option<usize>,
    pub(crate) message: String,
}

impl Objection {
    pub(crate) fn definite(line: usize, message: String) -> Self {
        Self { undecided: false, line: Some(line), message }
    }

    pub(crate) fn finding(&self, path: &str) -> Finding {
        let mut finding = Finding::new(&self.message);
        finding.file = Some(path.to_owned());
        finding.line = self.line;
        finding
    }

    /// The message, after its line if it has one.
    pub(crate) fn located(&self) -> String {
        match self.line {
            Some(line) => format!("line {line}: {}", self.message),
            None => self.message.clone(),
        }
    }
}

/// Cuts text to a number of characters, and says if it did.
pub(crate) fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// "1 goal", "2 goals".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
