//! Git's ignore rules for one folder and all that it holds, each file read when it is first needed.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use fumehood_record::BlobId;
use fumehood_record::sys::OsStrExt;
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use quick_cache::sync::Cache;

use super::git::{Repository, read};

/// How many files' rules are kept compiled.
const COMPILED: usize = 256;

/// Says what git makes of the paths in a folder.
pub(super) struct Ignored {
    folder: PathBuf,
    /// The nearest rules that apply in each folder, if any do.
    rules: Mutex<HashMap<OsString, Option<Arc<Rules>>>>,
}

/// The rules that start in one folder.
struct Rules {
    folder: PathBuf,
    /// The one that decides first.
    files: Vec<Arc<Gitignore>>,
    /// The repository whose top the folder is.
    repository: Option<Repository>,
    /// The nearest rules above that apply too.
    above: Option<Arc<Rules>>,
}

impl Ignored {
    /// `folder` is absolute, with no link in it.
    pub(super) fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), rules: Mutex::default() }
    }

    /// Whether a rule ignores a path for its own sake, whatever is true of the folders above it.
    pub(super) fn matches(&self, path: &str, is_dir: bool) -> io::Result<bool> {
        self.nearest(path, |rules, rest| {
            let mut matches = rules.files.iter().map(|file| file.matched(rest, is_dir));
            matches.find(|matched| !matched.is_none()).map(|decided| decided.is_ignore())
        })
    }

    /// Whether the repository that a path is in tracks it, or something in it.
    pub(super) fn is_tracked(&self, path: &str, is_dir: bool) -> io::Result<bool> {
        self.nearest(path, |rules, rest| {
            Some(rules.repository.as_ref()?.tracks(rest.as_os_str().as_bytes(), is_dir))
        })
    }

    /// The answer of the nearest folder above a path that has one. Each gets the path from itself.
    fn nearest(&self, path: &str, ask: impl Fn(&Rules, &Path) -> Option<bool>) -> io::Result<bool> {
        let whole = self.folder.join(path);
        let nearest = self.rules(whole.parent().unwrap_or(&whole))?;
        let mut applying =
            std::iter::successors(nearest.as_deref(), |rules| rules.above.as_deref());
        let answer =
            |rules: &Rules| ask(rules, whole.strip_prefix(&rules.folder).unwrap_or(&whole));
        Ok(applying.find_map(answer).unwrap_or(false))
    }

    /// The nearest rules that apply in a folder. Folders are asked for from the top down.
    fn rules(&self, folder: &Path) -> io::Result<Option<Arc<Rules>>> {
        let known = || self.rules.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(rules) = known().get(folder.as_os_str()) {
            return Ok(rules.clone());
        }
        let is_repository = |folder: &Path| folder.join(".git").exists();
        let inherits = !self.folder.starts_with(folder)
            || (!is_repository(folder) && folder.ancestors().any(is_repository));
        let repository = Repository::at(folder)?;
        let configured = repository.as_ref().and_then(|own| own.excludes_file.clone());
        let paths = [
            Some(folder.join(".gitignore")),
            repository.as_ref().map(|own| own.common.join("info/exclude")),
            configured.or_else(|| (!inherits).then(gitconfig_excludes_path).flatten()),
        ];
        let mut files = Vec::new();
        for path in paths.iter().flatten() {
            files.extend(read(path)?.map(|text| compile(&text)).transpose()?);
        }
        let above = match folder.parent() {
            Some(parent) if inherits => self.rules(parent)?,
            _ => None,
        };
        let rules = if files.is_empty() && repository.is_none() {
            above
        } else {
            Some(Arc::new(Rules { folder: folder.to_owned(), files, repository, above }))
        };
        known().insert(folder.into(), rules.clone());
        Ok(rules)
    }
}

/// Compiling takes far longer than reading, so it is done once for each text.
fn compile(text: &str) -> io::Result<Arc<Gitignore>> {
    static KNOWN: LazyLock<Cache<BlobId, Arc<Gitignore>>> = LazyLock::new(|| Cache::new(COMPILED));
    KNOWN.get_or_insert_with(&BlobId::of(text.as_bytes()), || {
        let mut builder = GitignoreBuilder::new(".");
        // Where names are not told apart by case, `.ENV` opens `.env`.
        builder.case_insensitive(cfg!(target_os = "macos")).map_err(io::Error::other)?;
        for line in text.split(['\n', '\r']) {
            // To git a brace is a plain character, and a malformed pattern matches nothing.
            let plain = line.replace("\\{", "{").replace("\\}", "}");
            let _ = builder.add_line(None, &plain.replace('{', "\\{").replace('}', "\\}"));
        }
        builder.build().map(Arc::new).map_err(io::Error::other)
    })
}
