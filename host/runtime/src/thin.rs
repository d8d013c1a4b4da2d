//! Thin bundles: which installed runtimes they may leave out, and putting those back.

use std::collections::HashSet;

use fumehood_record::{Bundle, Omission};

use crate::Installed;

impl Installed {
    /// The blobs of each installed runtime that anyone can install again byte for byte.
    #[doc(hidden)]
    pub fn reproducible_runtimes(&self) -> Vec<Omission> {
        // A guest with a provenance is a plugin that someone shared, whatever it says of itself.
        let built_here = self.names().into_iter().filter(|name| self.provenance(name).is_none());
        let omission = |name: String| {
            let guest = self.guest(&name)?;
            let files = guest.files().ok()?.filter(|files| files.reproducible)?;
            let blobs = files.blobs().chain([guest.reference()]).collect();
            let release = env!("CARGO_PKG_VERSION").to_owned();
            Some(Omission { blobs, command: files.command, release })
        };
        built_here.filter_map(omission).collect()
    }

    /// Gives a thin bundle all that it leaves out and that is installed here.
    pub(crate) fn supply(&self, bundle: &mut Bundle) {
        for wanted in bundle.lacking() {
            if let Some(file) = self.read_content(wanted) {
                bundle.supply(file);
            }
        }
        let sizes: HashSet<u64> = bundle.lacking().iter().map(|blob| blob.size).collect();
        for guest in self.guests_sized(|size| sizes.contains(&size)) {
            bundle.supply(guest.blob);
        }
    }
}
