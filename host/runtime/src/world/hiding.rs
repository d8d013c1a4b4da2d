//! What a workspace keeps from its tools: `.git`, whatever git ignores, and the user's own globs.
//!
//! The rules are read from the user's folder and never from the workspace's changes, so that no tool
//! can uncover a file by editing a `.gitignore`.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use fumehood_record::BlobId;
use globset::GlobSet;
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use serde::{Deserialize, Serialize};

use super::globs;
use crate::Result;

/// The largest file of rules, in bytes.
const MAX_RULES: u64 = 4 << 20;
/// How many files' rules are kept compiled.
const COMPILED: usize = 256;

/// Which of a folder's files are hidden. `.git` always is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Hiding {
    pub(crate) exclude: Vec<String>,
    pub(crate) show_ignored: bool,
}

/// The rules of one folder, each file read when it is first needed.
pub(crate) struct Hider {
    folder: PathBuf,
    excluded: GlobSet,
    show_ignored: bool,
    /// By the folder that they are for, the one that decides first.
    rules: Mutex<HashMap<PathBuf, Arc<Rules>>>,
}

struct Rules {
    files: Vec<Arc<Gitignore>>,
    /// Whether the rules of the folder above apply too.
    inherits: bool,
}

impl Hider {
    /// `folder` is absolute, with no link in it.
    pub(crate) fn new(folder: &Path, hiding: &Hiding) -> Result<Self> {
        Ok(Self {
            folder: folder.to_owned(),
            excluded: globs(&hiding.exclude)?,
            show_ignored: hiding.show_ignored,
            rules: Mutex::default(),
        })
    }

    /// Whether a path from the folder is hidden for its own sake, whatever is true of those above it.
    /// Rules that cannot be read are an error, and never an absence of rules.
    pub(crate) fn hides(&self, path: &str, is_dir: bool) -> io::Result<bool> {
        let name = path.rsplit('/').next().unwrap_or(path);
        if name.eq_ignore_ascii_case(".git") || self.excluded.is_match(path) {
            return Ok(true);
        }
        if self.show_ignored {
            return Ok(false);
        }
        let whole = self.folder.join(path);
        for folder in whole.ancestors().skip(1) {
            let (rules, rest) = (self.rules(folder)?, whole.strip_prefix(folder).unwrap_or(&whole));
            let mut matches = rules.files.iter().map(|file| file.matched(rest, is_dir));
            if let Some(decided) = matches.find(|matched| !matched.is_none()) {
                return Ok(decided.is_ignore());
            }
            if !rules.inherits {
                break;
            }
        }
        Ok(false)
    }

    fn rules(&self, folder: &Path) -> io::Result<Arc<Rules>> {
        let mut known = self.rules.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(rules) = known.get(folder) {
            return Ok(Arc::clone(rules));
        }
        let is_repository = |folder: &Path| folder.join(".git").exists();
        let inherits = !self.folder.starts_with(folder)
            || (!is_repository(folder) && folder.ancestors().any(is_repository));
        let paths = [
            Some(folder.join(".gitignore")),
            repository(folder)?.map(|git| git.join("info/exclude")),
            (!inherits).then(gitconfig_excludes_path).flatten(),
        ];
        let mut files = Vec::new();
        for path in paths.iter().flatten() {
            files.extend(read(path)?.map(|text| compile(&text)).transpose()?);
        }
        Ok(Arc::clone(
            known.entry(folder.to_owned()).or_insert(Arc::new(Rules { files, inherits })),
        ))
    }
}

/// Where git keeps a folder's settings, if the folder is a repository, a worktree or a submodule.
fn repository(folder: &Path) -> io::Result<Option<PathBuf>> {
    let git = folder.join(".git");
    let Some(pointer) = read(&git)? else {
        return Ok(Some(git).filter(|git| git.is_dir()));
    };
    let own = folder.join(pointer.trim().trim_start_matches("gitdir:").trim());
    Ok(Some(own.join(read(&own.join("commondir"))?.unwrap_or_default().trim())))
}

/// A regular file's text, if there is such a file.
fn read(path: &Path) -> io::Result<Option<String>> {
    use ErrorKind::{InvalidFilename, NotADirectory, NotFound};
    match path.metadata() {
        Ok(found) if found.is_file() => {}
        Err(error) if !matches!(error.kind(), NotFound | NotADirectory | InvalidFilename) => {
            return Err(error);
        }
        _ => return Ok(None),
    }
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_RULES + 1).read_to_end(&mut bytes)? as u64 > MAX_RULES {
        return Err(io::Error::other(format!("{} is larger than 4MiB", path.display())));
    }
    let lossy = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
    Ok(Some(fumehood_record::text::decode(bytes).unwrap_or(lossy)))
}

/// Compiling takes far longer than reading, so it is done once for each text.
fn compile(text: &str) -> io::Result<Arc<Gitignore>> {
    static KNOWN: LazyLock<Mutex<HashMap<BlobId, Arc<Gitignore>>>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let digest = BlobId::of(text.as_bytes());
    if let Some(rules) = known.get(&digest) {
        return Ok(Arc::clone(rules));
    }
    let mut builder = GitignoreBuilder::new(".");
    // Where names are not told apart by case, `.ENV` opens `.env`.
    builder.case_insensitive(cfg!(target_os = "macos")).map_err(io::Error::other)?;
    for line in text.split(['\n', '\r']) {
        // To git a brace is a plain character, and a malformed pattern matches nothing.
        let plain = line.replace("\\{", "{").replace("\\}", "}");
        let _ = builder.add_line(None, &plain.replace('{', "\\{").replace('}', "\\}"));
    }
    let rules = Arc::new(builder.build().map_err(io::Error::other)?);
    if known.len() >= COMPILED {
        known.clear();
    }
    known.insert(digest, Arc::clone(&rules));
    Ok(rules)
}
