//! What a guest does not see in a host folder: credentials, and in a workspace also what the user
//! excludes and what git ignores.
//!
//! The rules are read from the user's folder and never from the workspace's changes, so that no tool
//! can uncover a file by editing a `.gitignore`.

mod credentials;
mod git;
mod globs;
mod ignored;
mod met;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use globset::GlobSet;
use serde::{Deserialize, Serialize};

use crate::Result;
use fumehood_machine::path::join;
use ignored::Ignored;

pub(crate) use credentials::holds_credential;
pub use credentials::{is_credential, is_credential_path};
pub(crate) use globs::Includes;
pub use globs::globs;
pub(crate) use met::Met;
pub use met::{HiddenAs, HiddenPath};

/// What the user has said of which of a workspace's files are hidden.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hiding {
    /// Globs for paths to hide.
    pub exclude: Vec<String>,
    /// Globs for paths to show.
    pub include: Vec<String>,
    /// A toolbox file's `include`, which is not remembered: to delete the line hides the paths again.
    pub toolbox_include: Vec<String>,
    /// Whether what git ignores is shown.
    pub show_ignored: bool,
}

impl Hiding {
    /// These settings, after the globs that a workspace remembers. A remembered glob is dropped when
    /// it is now given to the other option.
    pub fn after(&self, remembered: &Self) -> Self {
        let merged = |old: &[String], new: &[String]| {
            let is_given =
                |glob: &&String| self.exclude.contains(glob) || self.include.contains(glob);
            old.iter().filter(|glob| !is_given(glob)).chain(new).cloned().collect()
        };
        Self {
            exclude: merged(&remembered.exclude, &self.exclude),
            include: merged(&remembered.include, &self.include),
            ..self.clone()
        }
    }
}

/// Judges the paths of one host folder, each of which is given from that folder.
pub struct Hider {
    /// Where the folder is mounted, since a glob may spell a guest path.
    guest: String,
    excluded: GlobSet,
    included: Arc<Includes>,
    /// Git's rules, if they apply.
    ignored: Option<Ignored>,
    /// The folders that have been judged.
    folders: Mutex<HashMap<String, Standing>>,
}

/// How a path stands, and what it passes on to all that it holds.
#[derive(Clone, Copy, Default)]
struct Standing {
    /// It is excluded or a credential, or is in a folder that is.
    withheld: Option<HiddenAs>,
    /// It is hidden by git's rules, or is in a folder that is.
    hidden_by_git: bool,
    /// A rule of git's matches it or a folder above, though it may be shown all the same.
    matches_rule: bool,
    /// An `--include` matches it or a folder above.
    included: bool,
    /// It is a credential, and is at most shown as the way to something that is included.
    credential: bool,
    /// It is a credential that the user has included by name, or is in one.
    unlocked: bool,
}

impl Hider {
    /// The rules of a workspace that is mounted at `guest`. `folder` is absolute, with no link in it.
    pub fn new(folder: &Path, guest: &str, hiding: &Hiding) -> Result<Self> {
        let included = Includes::new(&[&hiding.include[..], &hiding.toolbox_include].concat())?;
        Ok(Self {
            excluded: globs(&hiding.exclude)?,
            ignored: (!hiding.show_ignored).then(|| Ignored::new(folder)),
            ..Self::of_mount(guest, Arc::new(included))
        })
    }

    /// The rules of any other mounted folder, which hide only credentials.
    pub(crate) fn of_mount(guest: &str, included: Arc<Includes>) -> Self {
        Self {
            guest: guest.to_owned(),
            excluded: GlobSet::empty(),
            included,
            ignored: None,
            folders: Mutex::default(),
        }
    }

    /// Why a path is hidden, by its name or by that of a folder above it. Rules that cannot be read
    /// are an error, and never an absence of rules.
    pub fn hidden_as(&self, path: &str, is_dir: bool) -> io::Result<Option<HiddenAs>> {
        let standing = self.standing(path, is_dir)?;
        Ok(standing.withheld.or(standing.hidden_by_git.then_some(HiddenAs::Ignored)))
    }

    /// Whether git's rules hide a path, which may be excluded or a credential as well.
    pub fn ignores(&self, path: &str, is_dir: bool) -> io::Result<bool> {
        Ok(self.standing(path, is_dir)?.hidden_by_git)
    }

    /// Whether a file is shown even if it holds a credential.
    pub(crate) fn unlocks(&self, path: &str) -> io::Result<bool> {
        Ok(self.matches(&self.included.named, path) || self.standing(path, false)?.unlocked)
    }

    fn standing(&self, path: &str, is_dir: bool) -> io::Result<Standing> {
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        let mut above = Standing::default();
        let mut unjudged = Vec::new();
        for folder in path.rmatch_indices('/').map(|(at, _)| &path[..at]) {
            if let Some(known) = folders.get(folder) {
                above = *known;
                break;
            }
            unjudged.push(folder);
        }
        for folder in unjudged.into_iter().rev() {
            above = self.judge(folder, true, above)?;
            folders.insert(folder.to_owned(), above);
        }
        self.judge(path, is_dir, above)
    }

    /// How a path stands in a folder that stands as `above`.
    fn judge(&self, path: &str, is_dir: bool, above: Standing) -> io::Result<Standing> {
        let mut standing = above;
        let is_way = is_dir && self.matches(&self.included.ways, path);
        standing.included |= self.matches(&self.included.all, path);

        let named_as_credential = is_credential_path(path, is_dir);
        if !above.unlocked && (named_as_credential || above.credential) {
            standing.unlocked = self.matches(&self.included.named, path);
            standing.credential = !standing.unlocked;
            let is_named_way = is_dir && self.matches(&self.included.named_ways, path);
            let is_open = is_named_way || (is_way && !named_as_credential);
            if standing.credential && !is_open {
                standing.withheld = above.withheld.or(Some(HiddenAs::Credential));
            }
        }
        if self.matches(&self.excluded, path) {
            standing.withheld = Some(HiddenAs::Excluded);
        }

        if let Some(ignored) = self.ignored.as_ref().filter(|_| !above.hidden_by_git) {
            standing.matches_rule = above.matches_rule || ignored.matches(path, is_dir)?;
            let is_asked_for = standing.included || is_way;
            standing.hidden_by_git =
                standing.matches_rule && !is_asked_for && !ignored.is_tracked(path, is_dir)?;
        }
        Ok(standing)
    }

    fn matches(&self, globs: &GlobSet, path: &str) -> bool {
        !globs.is_empty() && (globs.is_match(path) || globs.is_match(join(&self.guest, path)))
    }
}
