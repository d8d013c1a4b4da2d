//! A lockfile that was read, as the report lists it.

use fumehood_sdk::output;

use super::ecosystem::Ecosystem;

/// The largest lockfile or manifest that is read, in MiB.
pub(super) const MOST_MIB: u64 = 64;

#[output]
pub(super) struct Lockfile {
    pub(super) file: String,
    pub(super) ecosystem: Ecosystem,
    /// How many distinct packages and versions it pins.
    pub(super) packages: usize,
    /// Whether any of them is someone else's.
    #[serde(skip)]
    pub(super) needs_advisories: bool,
}
