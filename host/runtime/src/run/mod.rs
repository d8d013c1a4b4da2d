//! A finished run, and the report that every front end gives of it.

mod diff;
mod explain;

use std::collections::BTreeMap;

use fumehood_record::{
    Blob, BlobRef, Cause, Decision, Outcome, Receipt, Record, RunId, Source, json,
};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{HiddenPath, Result};

pub use diff::{Difference, Part, differences};
pub use explain::{Denied, describe_event};

/// A run: its record, one execution's receipt, and the texts that a person wants to see.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// Its id.
    pub id: RunId,
    /// Its record.
    pub record: Record,
    /// The receipt of this execution, or of the newest.
    pub receipt: Receipt,
    /// The tool's input, as canonical JSON.
    pub input: Option<String>,
    /// The tool's result, as canonical JSON.
    pub output: Option<String>,
    /// What it wrote to stdout, with U+FFFD for bytes that are not UTF-8.
    pub stdout: String,
    /// The same of stderr.
    pub stderr: String,
    /// Whether it was taken from the store, and not executed.
    pub reused: bool,
    /// The hidden paths that it met, if it has just been executed: at most 100 that it asked for,
    /// and 100 that listings left out.
    pub hidden: Vec<HiddenPath>,
    pub(crate) message: String,
    /// What its instantiation used, if it has just been executed. Only a parent pays for that.
    pub(crate) setup_fuel: u64,
}

/// What `--json` prints of a run.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Report<'a> {
    /// The run's id.
    pub run: RunId,
    /// How it ended.
    pub outcome: Outcome,
    /// Which trap or quota ended it. It is left out for other outcomes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// A command's own exit code if it exited, and else the run's [exit status](Run::exit_status).
    pub exit_code: u32,
    /// The tool's result.
    pub output: Option<&'a RawValue>,
    /// A verifier's verdict. It is left out for any other tool, whatever that returns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Decision>,
    /// What went wrong, and how to put it right.
    pub error: Option<String>,
    /// What it wrote to stdout.
    pub stdout: &'a str,
    /// What it wrote to stderr.
    pub stderr: &'a str,
    /// The files that it made or changed, by guest path.
    pub files: BTreeMap<&'a str, BlobRef>,
    /// What it was refused.
    pub denied: Vec<Denied>,
    /// The hidden paths that it met. It is left out if there are none.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub hidden: &'a [HiddenPath],
    /// The fuel that it used.
    pub fuel: u64,
    /// The most that its memories and tables held, in bytes.
    pub peak_memory: u64,
    /// How long it ran, in milliseconds.
    pub wall_ms: f64,
    /// Whether it was taken from the store. It is left out if not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reused: bool,
}

/// The text of whichever of these blobs is wanted. No blob is the empty text.
pub(crate) fn text_of(blobs: &[Blob], wanted: Option<BlobRef>) -> Result<String> {
    let found = blobs.iter().find(|blob| Some(blob.reference()) == wanted);
    Ok(found.map(Blob::to_text).transpose()?.unwrap_or_default())
}

impl Run {
    /// Reads a run from a store or a bundle.
    pub fn load(source: &dyn Source, id: RunId) -> Result<Self> {
        let (record, receipt) = (source.record(id)?, source.receipt(id)?);
        let input = record.request.input.map(|input| source.text(Some(input))).transpose()?;
        Self::new(record, receipt, input, |blob| Ok(source.text(blob)?))
    }

    /// A run that has just been executed, with the blobs that its result names.
    pub(crate) fn executed(
        record: Record,
        receipt: Receipt,
        input: Option<String>,
        blobs: &[Blob],
    ) -> Result<Self> {
        Self::new(record, receipt, input, |blob| text_of(blobs, blob))
    }

    fn new(
        record: Record,
        receipt: Receipt,
        input: Option<String>,
        text: impl Fn(Option<BlobRef>) -> Result<String>,
    ) -> Result<Self> {
        let result = &record.result;
        Ok(Self {
            id: receipt.run,
            input,
            output: result.output.map(|output| text(Some(output))).transpose()?,
            stdout: text(result.stdout)?,
            stderr: text(result.stderr)?,
            message: text(result.message)?,
            reused: false,
            hidden: Vec::new(),
            setup_fuel: 0,
            record,
            receipt,
        })
    }

    /// The status that `fumehood run` exits with.
    pub fn exit_status(&self) -> u8 {
        let result = &self.record.result;
        match (result.outcome, result.verdict) {
            (Outcome::Ok, None | Some(Decision::Pass)) => 0,
            (Outcome::Ok, Some(Decision::Fail)) => 1,
            (Outcome::Ok, Some(Decision::Undecided)) => 2,
            // A status has only 8 bits, and a failure must not look like a success.
            (Outcome::Error, _) => self.own_exit_code().map_or(2, |code| (code as u8).max(1)),
            (Outcome::Trap, _) => 134,
            (Outcome::Cancelled, _) => 130,
            _ => 124,
        }
    }

    /// The status of a command that failed, or of a tool that only prints and so has a result even then.
    fn own_exit_code(&self) -> Option<u32> {
        let result = &self.record.result;
        let is_its_own = self.record.request.tool.is_none() || result.output.is_some();
        result.exit_code.filter(|_| is_its_own && result.outcome == Outcome::Error)
    }

    /// A verifier's own line about its verdict.
    #[doc(hidden)]
    pub fn summary(&self) -> Option<String> {
        let output = self.output.as_deref().filter(|_| self.record.result.verdict.is_some())?;
        serde_json::from_str(json::members(output).get("summary")?).ok()
    }

    /// The report.
    pub fn report(&self) -> Report<'_> {
        let changes = self.record.result.changes.iter();
        // A stranger's record may hold anything here, and a report is always one line of JSON.
        let output = self.output.as_deref().filter(|output| !output.contains(['\n', '\r']));
        Report {
            run: self.id,
            outcome: self.record.result.outcome,
            cause: self.record.result.cause,
            exit_code: self.own_exit_code().unwrap_or(self.exit_status().into()),
            output: output.and_then(|output| serde_json::from_str(output).ok()),
            verdict: self.record.result.verdict,
            error: self.error(),
            stdout: &self.stdout,
            stderr: &self.stderr,
            files: changes
                .filter_map(|(path, change)| Some((path.as_str(), change.content()?)))
                .collect(),
            denied: self.denied(),
            hidden: &self.hidden,
            fuel: self.receipt.fuel,
            peak_memory: self.receipt.peak_memory,
            wall_ms: self.receipt.wall_us as f64 / 1000.0,
            reused: self.reused,
        }
    }
}
