//! What differs from one execution of a run to the next. None of it is in the run id.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::RunId;
use crate::encoding::is_default;

/// One execution of a run. In a bundle it is its sender's word, and nothing more.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Receipt {
    /// The guest's frames at a trap, innermost first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub backtrace: Vec<String>,
    /// What it was allowed.
    pub budget: Budget,
    /// The engine and its exact version.
    pub engine: String,
    /// The fuel that it used.
    pub fuel: u64,
    /// Whether `fuel` is exact. It always is, except in profile 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fuel_exact: bool,
    /// The name that the guest was called by, without any folder.
    pub guest: String,
    /// The caller's notes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub labels: BTreeMap<String, String>,
    /// The most that its memories and tables held, in bytes.
    pub peak_memory: u64,
    /// The run.
    pub run: RunId,
    /// When it started, in microseconds since 1970.
    pub started_us: u64,
    /// How long it took, in microseconds.
    pub wall_us: u64,
}

impl Receipt {
    /// A receipt that claims nothing yet.
    #[doc(hidden)]
    pub fn new(run: RunId) -> Self {
        Self {
            backtrace: Vec::new(),
            budget: Budget::default(),
            engine: String::new(),
            fuel: 0,
            fuel_exact: false,
            guest: String::new(),
            labels: BTreeMap::new(),
            peak_memory: 0,
            run,
            started_us: 0,
            wall_us: 0,
        }
    }
}

/// The limits that a guest cannot observe, and that are therefore not in the run id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Budget {
    /// Fuel: about one unit for each instruction.
    pub fuel: u64,
    /// Stack, in bytes.
    pub stack: u64,
    /// The deadline, in microseconds from the start.
    pub timeout_us: u64,
}

impl Budget {
    /// The deadline, from the start.
    pub fn timeout(&self) -> Duration {
        Duration::from_micros(self.timeout_us)
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self { fuel: 200_000_000_000, stack: 64 << 20, timeout_us: 1_200_000_000 }
    }
}
