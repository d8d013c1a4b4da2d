//! The folders that the judge's processes work in. Nothing in them outlasts the call.

use fumehood_sdk::fs::{self, Kind};
use fumehood_sdk::{Context, Result};

/// Where each process's own files are. Every plugin can write to `/out` and to `/tmp`.
const PRIVATE: &str = "/out/.judge";
const TEMPORARY: &str = "/tmp";

pub(crate) struct Scratch {
    /// The solution's working folder, which its tests share.
    pub(crate) work: String,
}

impl Scratch {
    pub(crate) fn new() -> Result<Self> {
        fs::create_dir_all(PRIVATE).context("the judge needs to write in /out")?;
        // Tests name paths in /tmp, but what the caller has mounted there is not for the solution.
        let is_free = fs::read_dir(TEMPORARY)?.is_empty();
        let work = if is_free { TEMPORARY.to_owned() } else { format!("{PRIVATE}/work") };
        fs::create_dir_all(&work)?;
        Ok(Self { work })
    }

    /// Makes a folder that only the processes that are shown it can see.
    pub(crate) fn folder(&self, name: &str) -> Result<String> {
        let folder = format!("{PRIVATE}/{name}");
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// Empties the working folder, so that one process leaves nothing for the next.
    pub(crate) fn clear(&self) -> Result<()> {
        empty(&self.work).context("the solution left files that cannot be removed")
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Whatever stays is only listed among the run's files.
        self.clear().ok();
        empty(PRIVATE).ok();
        fs::remove_dir(PRIVATE).ok();
    }
}

fn empty(top: &str) -> Result<()> {
    let mut folders = vec![top.to_owned()];
    let mut next = 0;
    while let Some(folder) = folders.get(next).cloned() {
        for entry in fs::read_dir(&folder)? {
            let path = format!("{folder}/{}", entry.name);
            match entry.kind {
                Kind::Dir => folders.push(path),
                _ => fs::remove_file(path)?,
            }
        }
        next += 1;
    }
    Ok(folders[1..].iter().rev().try_for_each(fs::remove_dir)?)
}
