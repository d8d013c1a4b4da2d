//! How drafts are named, so that those which a killed apply left can be found.

use std::path::Path;

/// How the drafts of one run, workspace or copy are named.
#[derive(Clone, Default)]
pub(crate) struct DraftNames(String);

/// Where a draft is.
#[derive(Clone)]
pub(super) struct Draft {
    /// By its path from the target.
    pub(super) folder: String,
    pub(super) name: String,
}

impl DraftNames {
    /// The names for an owner, which is given by some hexadecimal digits.
    pub(super) fn of(owner: impl std::fmt::Display) -> Self {
        Self(format!(".fumehood-{owner:.24}"))
    }

    pub(super) fn numbered(&self, number: usize) -> String {
        format!("{}-{number}.tmp", self.0)
    }

    pub(super) fn include(&self, name: &str) -> bool {
        !self.0.is_empty() && name.starts_with(&self.0) && name.ends_with(".tmp")
    }

    /// Removes every draft of this owner from some host folders.
    pub(super) fn sweep(&self, folders: impl IntoIterator<Item = impl AsRef<Path>>) {
        for folder in folders {
            for entry in folder.as_ref().read_dir().into_iter().flatten().flatten() {
                if entry.file_name().to_str().is_some_and(|name| self.include(name)) {
                    let _ = std::fs::remove_file(entry.path());
                }
            }
        }
    }
}
