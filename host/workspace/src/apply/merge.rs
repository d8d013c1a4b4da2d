//! Merging a change into a text file that has been edited on the host since.

use fumehood_record::{Blob, BlobRef, Source};
use similar::TextMerge;

use super::Conflict;

/// The largest file that is merged, in bytes.
pub(super) const MAX_MERGED: u64 = 4 << 20;
/// The most lines in a file that is merged. Comparing unlike texts takes more than linear time.
const MAX_LINES: usize = 100_000;

/// The host's text with the change from `before` to `after` made to it. As in git, edits to the same
/// or to neighbouring lines conflict, unless they are equal.
pub(super) fn three_ways(
    before: BlobRef,
    after: BlobRef,
    host: &[u8],
    source: &dyn Source,
) -> Result<Blob, Conflict> {
    if before.size.max(after.size) > MAX_MERGED {
        return Err(Conflict::Changed);
    }
    let before = source.blob(before)?.to_vec()?;
    let after = source.blob(after)?.to_vec()?;
    if ![&before[..], &after[..], host].into_iter().all(is_mergeable) {
        return Err(Conflict::Changed);
    }
    let merge = TextMerge::from_lines(&before[..], host, &after[..]);
    if let Some(region) = merge.conflicts().next() {
        return Err(Conflict::Overlap { line: region.ours_range().start + 1 });
    }
    let mut merged = Vec::new();
    merge.to_writer(&mut merged)?;
    Ok(Blob::new(merged))
}

/// Whether bytes are a text with few enough lines. A carriage return by itself ends a line too.
fn is_mergeable(bytes: &[u8]) -> bool {
    let count = |wanted: u8| bytes.iter().filter(|byte| **byte == wanted).count();
    count(0) == 0 && count(b'\n').max(count(b'\r')) <= MAX_LINES
}
