//! Defensive, offline scanning: of lockfiles against OSV advisories, and of Python source.
//!
//! `dependencies` and `python` write their findings through `sarif`. `review` reads any tool's SARIF
//! back, merges it into a queue, and scores it. `docs/plugins/scan.md` states the rules and the limits.

mod dependencies;
mod files;
mod problem;
mod python;
mod review;
mod sarif;
mod text;

use fumehood_sdk::{Result, Verdict, input, tool, verifier};

/// Lockfiles, and the advisories to check them against.
#[input]
pub struct Dependencies {
    /// A lockfile of Rust, JavaScript, Python, Go, Ruby, PHP, Gradle or NuGet, a CycloneDX or SPDX
    /// list, or a folder to search for them.
    pub path: String,
    /// OSV advisories: a JSON, JSON Lines or YAML file, a zip, or a folder of these.
    pub advisories: String,
    /// Where to write the findings as SARIF. The default is `/out/dependencies.sarif`.
    #[serde(default)]
    pub write: Option<String>,
    /// The scanned folder's path in its repository, such as `src`. It goes before each path in the
    /// SARIF, since GitHub reads those from the top of the repository.
    #[serde(default)]
    pub prefix: Option<String>,
}

/// Finds the locked packages that an OSV advisory affects, and lists what it could not check.
#[tool]
pub fn dependencies(input: Dependencies) -> Result<dependencies::Report> {
    dependencies::run(&input)
}

/// Python source to scan.
#[input]
pub struct Python {
    /// A Python file, or a folder to search for `.py` files.
    pub path: String,
    /// Where to write the findings as SARIF. The default is `/out/python.sarif`.
    #[serde(default)]
    pub write: Option<String>,
    /// The scanned folder's path in its repository, such as `src`. It goes before each path in the
    /// SARIF, since GitHub reads those from the top of the repository.
    #[serde(default)]
    pub prefix: Option<String>,
}

/// Scans Python source, without running it, for injection, unsafe deserialisation, path traversal,
/// weak TLS and hashes, and hard-coded credentials. A finding is a lead for a person to confirm.
#[tool]
pub fn python(input: Python) -> Result<python::Report> {
    python::run(&input)
}

/// A tool's findings, and the answers to judge them by.
#[input]
pub struct Score {
    /// The SARIF 2.1.0 file to judge, or a folder of them.
    #[submission]
    pub sarif: String,
    /// The known vulnerabilities and the places known to be safe, as JSON, JSON Lines or CSV. Each has
    /// `file` and `line`, or `advisory`; and optionally `id`, `end_line`, `cwe`, `package` and `safe`.
    pub known: String,
    /// A queue from `triage`, with a person's decisions on findings that are not among the known.
    #[serde(default)]
    pub queue: Option<String>,
    /// The folder that was scanned. It resolves the findings' paths, and gives their lines' text.
    #[serde(default)]
    pub source: Option<String>,
    /// Folders to take off the front of the findings' paths.
    #[serde(default)]
    pub roots: Vec<String>,
    /// How many lines a finding may lie from a known place. At most 100.
    #[serde(default)]
    pub tolerance: usize,
    /// Whether a finding that states no CWE, or more than three unrelated ones, misses a known
    /// vulnerability that has one.
    #[serde(default)]
    pub require_cwe: bool,
    /// Whether `known` lists every vulnerability, so that any other finding is a false positive.
    #[serde(default)]
    pub exhaustive: bool,
    /// The least recall that passes, from 0 to 1. The default is 1.
    #[serde(default)]
    pub min_recall: Option<f64>,
    /// The most false positives that pass.
    #[serde(default)]
    pub max_false_positives: usize,
    /// The most unconfirmed findings that pass. With more, the verdict is undecided.
    #[serde(default)]
    pub max_unconfirmed: usize,
}

/// Scores any tool's SARIF against known vulnerabilities: recall, false positives, and new findings,
/// which stay unconfirmed until a person decides on them.
#[verifier]
pub fn score(input: Score) -> Result<Verdict> {
    review::score::run(&input)
}

/// Several tools' findings, and what has been decided about them.
#[input]
pub struct Triage {
    /// SARIF 2.1.0 files, or folders of them. Leave out to record decisions in `queue` alone.
    #[serde(default)]
    pub sarif: Vec<String>,
    /// The queue from an earlier run, whose fingerprints and decisions are kept.
    #[serde(default)]
    pub queue: Option<String>,
    /// The folder that was scanned. It resolves the findings' paths, and gives their lines' text.
    #[serde(default)]
    pub source: Option<String>,
    /// Folders to take off the front of the findings' paths.
    #[serde(default)]
    pub roots: Vec<String>,
    /// The fingerprints of findings that a person confirms.
    #[serde(default)]
    pub confirm: Vec<String>,
    /// The fingerprints of findings that a person dismisses as false positives.
    #[serde(default)]
    pub dismiss: Vec<String>,
    /// Who decided. Required with `confirm` or `dismiss`.
    #[serde(default)]
    pub by: Option<String>,
    /// Why they decided so.
    #[serde(default)]
    pub note: Option<String>,
    /// Where to write the queue. The default is `/out/queue.json`.
    #[serde(default)]
    pub write: Option<String>,
}

/// Merges several tools' SARIF into one queue with stable fingerprints, and keeps earlier decisions.
#[tool]
pub fn triage(input: Triage) -> Result<review::triage::Report> {
    review::triage::run(&input)
}
