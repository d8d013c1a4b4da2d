//! What the installer hands to a runtime's assembling step, and what it gets back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fumehood_languages::Manifest;
use fumehood_runtime::{Call, Guest, Mount};

/// The materials of a runtime. Its packages have passed their checks.
pub(crate) struct Parts<'a> {
    pub(crate) manifest: &'a Manifest,
    /// What the manifest says to unpack, at the paths that it has in the packages.
    pub(crate) unpacked: &'a Path,
    /// An empty folder, which lasts until the runtime is installed.
    pub(crate) work: &'a Path,
    pub(crate) change: &'a PackageChange,
}

/// What the user wants done to the packages that are added to a runtime.
#[derive(Clone, Default, PartialEq)]
pub struct PackageChange {
    /// The requirements to add.
    pub with: Vec<String>,
    /// Files that list more of them.
    pub requirements: Vec<PathBuf>,
    /// The names of the packages to remove.
    pub without: Vec<String>,
    /// Whether to start from no packages.
    pub fresh: bool,
}

/// A runtime that has been seen to work, and is not installed yet.
#[derive(Default)]
pub(crate) struct Assembled {
    /// Its guests, each installed under its own name. The one that has the runtime's name is last.
    pub(crate) members: Vec<Member>,
    /// All of its added packages, each as `NAME==VERSION`.
    pub(crate) packages: Vec<String>,
    /// The added packages that the earlier one had, and this one lacks.
    pub(crate) removed: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

/// A guest of a runtime, with its files.
pub(crate) struct Member {
    pub(crate) guest: Guest,
    /// For each guest path under /usr, the host folder to keep a copy of.
    pub(crate) folders: BTreeMap<String, PathBuf>,
    /// What is added to the descriptions of its tools.
    pub(crate) note: String,
}

impl Member {
    /// A guest with no files yet.
    pub(crate) fn new(guest: Guest) -> Self {
        Self { guest, folders: BTreeMap::new(), note: String::new() }
    }

    /// A call that has the files which the guest will have once it is installed.
    pub(crate) fn call(&self) -> Call {
        let mut call = Call::new(self.guest.clone());
        for (guest, host) in &self.folders {
            call.mounts.push(Mount::read_only(host, guest).planted());
        }
        call
    }
}
