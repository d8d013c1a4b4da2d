//! Short ways to call a tool and to state what it should say.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use fumehood_sdk::{Decision, Result, Value, Verdict};
use tempfile::TempDir;

/// Calls a tool with JSON text, as the host does.
pub(crate) fn call(tool: &str, input: impl ToString) -> Result<Verdict> {
    let input = &input.to_string();
    match tool {
        "answer" => check::answer(serde_json::from_str(input)?),
        "conservation" => check::conservation(serde_json::from_str(input)?),
        "controls" => check::controls(serde_json::from_str(input)?),
        "exact" => check::exact(serde_json::from_str(input)?),
        "graph" => check::graph(serde_json::from_str(input)?),
        "numeric" => check::numeric(serde_json::from_str(input)?),
        "schema" => check::schema(serde_json::from_str(input)?),
        "units" => check::units(serde_json::from_str(input)?),
        _ => panic!("there is no tool named {tool}"),
    }
}

#[track_caller]
pub(crate) fn passes(tool: &str, input: impl ToString) -> Value {
    let verdict = call(tool, input.to_string()).unwrap();
    assert_eq!(verdict.verdict, Decision::Pass, "{}: {}", input.to_string(), verdict.summary);
    verdict.details
}

/// Asserts a failure, one of whose findings has this text.
#[track_caller]
pub(crate) fn fails(tool: &str, input: impl ToString, text: &str) -> Verdict {
    let verdict = call(tool, input.to_string()).unwrap();
    assert_eq!(verdict.verdict, Decision::Fail, "{:.500}", input.to_string());
    assert!(
        verdict.findings.iter().any(|finding| finding.message.contains(text)),
        "{text:?} is not in {verdict:?}"
    );
    verdict
}

#[track_caller]
pub(crate) fn errs(tool: &str, input: impl ToString, text: &str) {
    let error = format!("{:#}", call(tool, input).unwrap_err());
    assert!(error.contains(text), "{text:?} is not in {error:?}");
}

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub(crate) fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }
}

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}
