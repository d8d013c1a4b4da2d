//! The first line, which says what wrote the file.

use fumehood_sdk::text::Cause;

use crate::fault::{Result, invalid, require, shorten, undecided};

/// A release of Lean, without its patch number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Release {
    pub(crate) major: u32,
    pub(crate) minor: u32,
}

/// What an export says of itself. It may lie, so it only chooses among rules that are all sound.
#[derive(Clone, Copy, Default)]
pub(crate) struct Header {
    /// Whether each inductive type lists its features, as it does from format 3.2.0 on.
    pub(crate) has_flags: bool,
    pub(crate) lean: Option<Release>,
}

impl Release {
    /// Reads the start of `4.33.0` or `4.38.0-nightly-2026-12-03`.
    fn parse(version: &str) -> Option<Self> {
        let mut numbers = version.trim_start_matches('v').split('.').map(str::parse);
        Some(Self { major: numbers.next()?.ok()?, minor: numbers.next()?.ok()? })
    }
}

impl Header {
    /// Reads the first line, which must announce a format that we know.
    pub(super) fn parse(text: &[u8]) -> Result<Self> {
        const FIX: &str = "export it with a lean4export that writes format 3.1.0 or 3.2.0";
        let Ok(line) = serde_json::from_slice::<serde_json::Value>(text) else {
            require!(!text.trim_ascii().contains(&b'\r'), "{}", Cause::CarriageReturn);
            return match text.first().is_some_and(u8::is_ascii_digit) {
                true => undecided(format!("the old text format is not supported; {FIX}")),
                false => invalid(format!("not an export; compile Lean source first, and {FIX}")),
            };
        };
        let has_flags = match line["meta"]["format"]["version"].as_str() {
            Some("3.1.0") => false,
            Some("3.2.0") => true,
            Some(other) => {
                let other = shorten(other, 40);
                return undecided(format!("format {other:?} is not supported; {FIX}"));
            }
            None => return undecided(format!("the first line gives no format version; {FIX}")),
        };
        let lean = line["meta"]["lean"]["version"].as_str().and_then(Release::parse);
        Ok(Self { has_flags, lean })
    }

    /// Whether the file may rely on the rules that Lean has gained since 4.36.
    pub(crate) fn is_renovated(self) -> bool {
        self.has_flags || self.lean >= Some(Release { major: 4, minor: 37 })
    }
}
