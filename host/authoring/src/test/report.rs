//! What a test found, in words and as JUnit XML.

use std::fmt::{self, Write};
use std::time::Instant;

use fumehood_record::terminal;
use fumehood_record::units::Count;
use serde::Serialize;

use super::case::Probe;

/// How much of the end of a run's log is kept.
const SHOWN_LOG: usize = 4000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Failed,
    /// A probe found something, and the cases say that it is legitimate.
    Allowed,
    /// There was nothing to probe.
    Skipped,
}

/// A case, or one probe of a case.
#[derive(Serialize)]
pub struct Check {
    pub(super) case: String,
    pub(super) probe: Option<Probe>,
    pub status: Status,
    pub(super) message: String,
    /// The end of what the guest printed.
    pub(super) log: String,
    pub(super) fuel: Option<u64>,
    pub(super) wall_ms: f64,
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "empty",
            Self::Truncated => "truncated",
            Self::Missing => "missing",
            Self::Seed => "seed",
        })
    }
}

impl Check {
    pub(super) fn new(case: &str, status: Status, message: String, started: Instant) -> Self {
        let wall_ms = started.elapsed().as_micros() as f64 / 1000.0;
        Self {
            case: case.to_owned(),
            probe: None,
            status,
            message,
            log: String::new(),
            fuel: None,
            wall_ms,
        }
    }

    pub(super) fn with_log(self, log: &str) -> Self {
        let start = log.ceil_char_boundary(log.len().saturating_sub(SHOWN_LOG));
        Self { log: log[start..].to_owned(), ..self }
    }

    pub fn is_probe(&self) -> bool {
        self.probe.is_some()
    }

    fn title(&self) -> String {
        self.probe.map_or(self.case.clone(), |probe| format!("{} [probe: {probe}]", self.case))
    }

    /// A line, and under it whatever went wrong. The indent keeps a guest's text from posing as ours.
    pub fn in_words(&self) -> String {
        let status = match self.status {
            Status::Ok => "ok",
            Status::Failed => "FAILED",
            Status::Allowed => "allowed",
            Status::Skipped => "skipped",
        };
        let fuel = self.fuel.map(|fuel| format!(" ({} fuel)", Count(fuel))).unwrap_or_default();
        let mut lines = vec![format!("{status:8}{}{fuel}", terminal::line(&self.title()))];
        lines.extend(self.message.lines().map(String::from));
        if self.status == Status::Failed {
            lines.extend(self.log.lines().map(|line| format!("log: {line}")));
        }
        lines.join("\n          ")
    }
}

/// The checks as one test suite.
pub fn junit(suite: &str, checks: &[Check]) -> String {
    let count =
        |wanted: &[Status]| checks.iter().filter(|check| wanted.contains(&check.status)).count();
    let (failures, skipped) =
        (count(&[Status::Failed]), count(&[Status::Allowed, Status::Skipped]));
    let seconds = checks.iter().map(|check| check.wall_ms).sum::<f64>() / 1000.0;
    let (suite, tests) = (escape(suite), checks.len());
    let totals = format!(r#"tests="{tests}" failures="{failures}" errors="0" time="{seconds:.3}""#);
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  \
         <testsuite name=\"{suite}\" {totals} skipped=\"{skipped}\">\n"
    );
    for check in checks {
        let (name, seconds) = (escape(&check.title()), check.wall_ms / 1000.0);
        let (headline, whole) =
            (escape(check.message.lines().next().unwrap_or_default()), escape(&check.message));
        let mut inside = match check.status {
            Status::Ok => String::new(),
            Status::Failed => format!(r#"<failure message="{headline}">{whole}</failure>"#),
            Status::Allowed | Status::Skipped => format!(r#"<skipped message="{headline}"/>"#),
        };
        if !check.log.is_empty() {
            let _ = write!(inside, "<system-err>{}</system-err>", escape(&check.log));
        }
        let _ = writeln!(
            xml,
            r#"    <testcase classname="{suite}" name="{name}" time="{seconds:.3}">{inside}</testcase>"#
        );
    }
    xml + "  </testsuite>\n</testsuites>\n"
}

/// Text for an attribute or an element. What XML cannot hold at all is written out, as in a terminal.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in terminal::plain(text).chars() {
        match c {
            '<' | '>' | '&' | '"' | '\n' | '\t' => escaped += &format!("&#{};", u32::from(c)),
            '\u{fffe}' | '\u{ffff}' => escaped.extend(c.escape_default()),
            _ => escaped.push(c),
        }
    }
    escaped
}
