//! What a verifier returns.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

/// A verifier's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// The submission is right.
    Pass,
    /// The submission is wrong.
    Fail,
    /// The verifier cannot tell.
    Undecided,
}

/// A verifier's answer, with its reasons.
///
/// ```
/// use fumehood_sdk::{Decision, Finding, Verdict, json};
///
/// let verdict = Verdict::fail("2 of 8 rows are wrong")
///     .finding(Finding::new("the total is 41").at("/in/table.csv", 3))
///     .finding(Finding::new("the last row is missing"))
///     .score(0.75)
///     .details(json!({"rows": 8}));
/// assert_eq!(verdict.verdict, Decision::Fail);
/// assert_eq!(verdict.findings[0].line, Some(3));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Verdict {
    /// Pass, fail or undecided.
    pub verdict: Decision,
    /// One line for a person.
    pub summary: String,
    /// Partial credit, where the verifier gives any.
    pub score: Option<f64>,
    /// What is wrong, and where.
    pub findings: Vec<Finding>,
    /// Whatever else the verifier reports.
    pub details: Value,
}

/// One thing that a verifier found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// What was found.
    pub message: String,
    /// The guest path of the file that it is in.
    pub file: Option<String>,
    /// Its line, counted from 1.
    pub line: Option<usize>,
}

impl Verdict {
    fn new(verdict: Decision, summary: String) -> Self {
        Self {
            verdict,
            summary,
            score: None,
            findings: Vec::new(),
            details: Value::Object(Map::new()),
        }
    }

    /// The submission is right.
    pub fn pass(summary: impl Into<String>) -> Self {
        Self::new(Decision::Pass, summary.into())
    }

    /// The submission is wrong.
    pub fn fail(summary: impl Into<String>) -> Self {
        Self::new(Decision::Fail, summary.into())
    }

    /// The verifier cannot tell. Doubt is never a pass.
    pub fn undecided(summary: impl Into<String>) -> Self {
        Self::new(Decision::Undecided, summary.into())
    }

    /// Adds the summary as a finding at a line of a file.
    #[must_use]
    pub fn at(self, file: impl Into<String>, line: usize) -> Self {
        let finding = Finding::new(self.summary.clone()).at(file, line);
        self.finding(finding)
    }

    /// Adds a finding.
    #[must_use]
    pub fn finding(mut self, finding: Finding) -> Self {
        self.findings.push(finding);
        self
    }

    /// Sets the score.
    ///
    /// # Panics
    /// If it is NaN or infinite, which JSON would turn into no score at all.
    #[must_use]
    pub fn score(mut self, score: f64) -> Self {
        assert!(score.is_finite(), "a score must be finite, not {score}");
        self.score = Some(score);
        self
    }

    /// Sets the details, from an `#[output]` struct or a `json!({..})` object.
    ///
    /// # Panics
    /// If they are not a JSON object.
    #[must_use]
    pub fn details(mut self, details: impl Serialize) -> Self {
        self.details = match serde_json::to_value(details) {
            Ok(object @ Value::Object(_)) => object,
            Ok(other) => panic!("a verdict's details must be a JSON object, not {other}"),
            Err(error) => panic!("a verdict's details must be a JSON object: {error}"),
        };
        self
    }
}

impl Finding {
    /// A finding with no place.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), file: None, line: None }
    }

    /// Places it at a line of a file, counted from 1.
    #[must_use]
    pub fn at(mut self, file: impl Into<String>, line: usize) -> Self {
        self.file = Some(file.into());
        self.line = Some(line);
        self
    }
}
