//! Where a pattern divides a text.

use std::ops::Range;

use super::Result;
use crate::awk::value::first_length;
use crate::pattern::Pattern;

/// The places of the matches that are not empty.
pub(super) fn matches(pattern: &Pattern, text: &[u8]) -> Result<Vec<Range<usize>>> {
    let mut all = Vec::new();
    let mut start = 0;
    while start < text.len()
        && let Some(found) = pattern.find(text, start)?
    {
        start = found.end + if found.is_empty() { first_length(&text[found.end..]) } else { 0 };
        all.extend(Some(found).filter(|found| !found.is_empty()));
    }
    Ok(all)
}

/// The places between these, in a text of this length.
pub(super) fn between(
    places: impl IntoIterator<Item = Range<usize>>,
    length: usize,
) -> Vec<Range<usize>> {
    let mut start = 0;
    let gap = |place: Range<usize>| std::mem::replace(&mut start, place.end)..place.start;
    places.into_iter().chain(std::iter::once(length..length)).map(gap).collect()
}
