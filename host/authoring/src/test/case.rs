//! A case: a call, and what is expected of it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fumehood_record::units::Count;
use fumehood_record::{Budget, Decision, Outcome};
use fumehood_runtime::Toolbox;
use fumehood_runtime::spec::Grants;
use serde::{Deserialize, Serialize};

use super::json::Json;

#[derive(Clone)]
pub(super) struct Case {
    pub(super) name: String,
    pub(super) tool: Option<String>,
    pub(super) input: BTreeMap<String, Json>,
    /// The input's fields that name files, which are not in `input`.
    pub(super) files: BTreeMap<String, Files>,
    pub(super) grants: Grants,
    pub(super) toolbox: Toolbox,
    pub(super) seed: u64,
    pub(super) expected: Expected,
    pub(super) probing: Probing,
}

#[derive(Clone)]
pub(super) struct Files {
    /// Whether the field is an array of paths, and not one.
    pub(super) listed: bool,
    pub(super) each: Vec<File>,
}

#[derive(Clone)]
pub(super) struct File {
    /// The last part of its guest path.
    pub(super) name: String,
    pub(super) content: Content,
}

#[derive(Clone)]
pub(super) enum Content {
    /// A file or a folder.
    Host(PathBuf),
    Text(String),
    /// The path is passed, and nothing is there.
    Absent,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Expected {
    pub(super) outcome: Option<Outcome>,
    pub(super) verdict: Option<Decision>,
    pub(super) output: Option<Json>,
    /// A part of the error's text.
    pub(super) error: Option<String>,
    /// The text of files, by guest path.
    pub(super) written: BTreeMap<String, String>,
}

/// A classic hole in a verifier.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Probe {
    Empty,
    Truncated,
    Missing,
    Seed,
}

#[derive(Clone)]
pub(super) struct Probing {
    /// The field that holds the submission, if it was named.
    pub(super) submission: Option<String>,
    /// The probes whose findings are legitimate.
    pub(super) allow: Vec<Probe>,
    /// How many other seeds to try.
    pub(super) seeds: u32,
}

impl Case {
    /// The fuel that it may use.
    pub(super) fn fuel(&self) -> u64 {
        self.grants.limits.fuel.map_or(Budget::default().fuel, |Count(fuel)| fuel)
    }

    /// The same with at least the usual fuel, so that its budget hides nothing.
    pub(super) fn unhurried(&self) -> Self {
        let mut own = self.clone();
        own.grants.limits.fuel = Some(Count(self.fuel().max(Budget::default().fuel)));
        own
    }
}

impl Expected {
    pub(super) fn is_nothing(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn outcome(&self) -> Outcome {
        self.outcome.unwrap_or(if self.error.is_some() { Outcome::Error } else { Outcome::Ok })
    }
}
