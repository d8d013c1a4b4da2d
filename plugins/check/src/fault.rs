//! What can be wrong, and on whose side.

use fumehood_sdk::{Error, Finding, Result, Value, Verdict, anyhow, json};

const MAX_FINDINGS: usize = 20;

/// Something wrong with a value or a file, before it is known whose that is.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) message: String,
    /// Counted from 1, or 0 if there is none.
    pub(crate) line: u32,
}

impl Fault {
    pub(crate) fn new(line: u32, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }

    /// As an error of the task's, in this file or field.
    pub(crate) fn of_task(self, name: &str) -> Error {
        match self.line {
            0 => anyhow!("{name}: {}", self.message),
            line => anyhow!("{name}:{line}: {}", self.message),
        }
    }
}

/// Why a check ended early.
pub(crate) enum Stop {
    Task(Error),
    Artifact(Fault),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Task(error)
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Artifact(fault)
    }
}

/// The faults of an artifact: the first few, and a count of all.
#[derive(Default)]
pub(crate) struct Report {
    faults: Vec<Fault>,
    count: usize,
    details: Vec<(&'static str, Value)>,
}

impl Report {
    pub(crate) fn add(&mut self, line: u32, message: impl FnOnce() -> String) {
        self.count += 1;
        if self.faults.len() < MAX_FINDINGS {
            self.faults.push(Fault::new(line, message()));
        }
    }

    pub(crate) fn detail(&mut self, name: &'static str, value: impl Into<Value>) {
        self.details.push((name, value.into()));
    }
}

/// Runs a check of the artifact in `file`. The check returns the summary to give if it passes.
pub(crate) fn judge(
    file: Option<&str>,
    check: impl FnOnce(&mut Report) -> Result<String, Stop>,
) -> Result<Verdict> {
    let mut report = Report::default();
    let passed = match check(&mut report) {
        Ok(summary) => summary,
        Err(Stop::Task(error)) => return Err(error),
        Err(Stop::Artifact(fault)) => {
            report.add(fault.line, || fault.message);
            String::new()
        }
    };
    let mut verdict = match (report.faults.first(), report.count) {
        (None, _) => Verdict::pass(passed),
        (Some(first), 1) => Verdict::fail(&first.message),
        (Some(first), count) => {
            Verdict::fail(format!("{} (and {} more)", first.message, count - 1))
        }
    };
    for fault in report.faults {
        let mut finding = Finding::new(fault.message);
        finding.file = file.map(str::to_owned);
        finding.line = (file.is_some() && fault.line > 0).then_some(fault.line as usize);
        verdict.findings.push(finding);
    }
    verdict.details["faults"] = json!(report.count);
    for (name, value) in report.details {
        verdict.details[name] = value;
    }
    Ok(verdict)
}

/// Someone else's text, made fit for a message.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", clipped(text))
}

/// The same without quotes: short, on one line, and with nothing that a terminal would act on.
pub(crate) fn clipped(text: &str) -> String {
    let mut shown = String::new();
    for (index, character) in text.chars().enumerate() {
        match character {
            _ if index == 100 => return shown + "...",
            '\\' | '\'' | '"' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}
