//! Which blob a large file probably is, by its size and its first bytes. A hint only chooses what the
//! file is compared with, so a wrong or a lost one costs a copy and nothing else.

use std::fs;

use super::layout::Layout;
use crate::BlobId;

pub(super) fn name(size: u64, head: &[u8]) -> String {
    blake3::Hasher::new().update(&size.to_be_bytes()).update(head).finalize().to_string()
}

pub(super) fn find(layout: &Layout, name: &str) -> Option<BlobId> {
    fs::read_to_string(layout.hints().join(name)).ok()?.parse().ok()
}

pub(super) fn save(layout: &Layout, hints: &[(String, BlobId)]) {
    for (name, blob) in hints {
        let _ = fs::create_dir_all(layout.hints());
        let _ = fs::write(layout.hints().join(name), blob.to_string());
    }
}

/// Removes those whose blobs are gone.
pub(super) fn prune(layout: &Layout) {
    for entry in fs::read_dir(layout.hints()).into_iter().flatten().flatten() {
        let name = entry.file_name().into_string().unwrap_or_default();
        let is_ours = name.parse::<BlobId>().is_ok();
        if is_ours && !find(layout, &name).is_some_and(|blob| layout.blob(blob).exists()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
