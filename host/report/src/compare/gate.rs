//! Turns a comparison into a pass or a fail, for CI.

use serde::Serialize;

use super::{Comparison, Ranking};
use crate::words::{count, number};

/// What B must do to pass.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Gate {
    /// How far its success may fall below A's over the pairs, as a fraction.
    pub max_drop: f64,
    /// Whether a larger drop is forgiven while it is within the noise.
    pub allow_noise: bool,
    /// Whether it may lack trials that A has.
    pub allow_unpaired: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Gated {
    #[serde(flatten)]
    pub(crate) gate: Gate,
    pub(crate) passed: bool,
    pub(crate) reason: String,
}

impl Comparison<'_> {
    /// Applies a gate, and returns whether B passes it, and why.
    pub fn apply(&mut self, gate: Gate) -> (bool, &str) {
        let drop = -self.paired.difference.unwrap_or(0.0);
        let [fell, allowed] = [drop, gate.max_drop].map(|share| number(share.abs() * 100.0));
        let fell = format!("success fell by {fell} points, and {allowed} are allowed");
        let (passed, reason) = match (self.verdict, self.a.unpaired_trials.len()) {
            (Ranking::NothingPaired, _) => (false, "A and B have no trial in common".into()),
            (_, lacking @ 1..) if !gate.allow_unpaired => {
                (false, format!("B lacks {} that A has", count(lacking, "trial")))
            }
            _ if drop <= 0.0 => (true, "success did not fall".into()),
            // A drop of exactly the limit passes, however the two were rounded.
            _ if drop <= gate.max_drop + 1e-12 => (true, fell),
            (Ranking::WithinNoise, _) if gate.allow_noise => {
                (true, format!("{fell}, but the drop is within the noise"))
            }
            _ => (false, fell),
        };
        (passed, &self.gate.insert(Gated { gate, passed, reason }).reason)
    }
}
