//! The globs of `--exclude` and `--include`.

use globset::{Glob, GlobBuilder, GlobSet};

use super::credentials::is_credential_extension;
use crate::{Error, Result};

/// The most bytes in a glob of `--include`, each of whose folders becomes a glob too.
const MAX_INCLUDE: usize = 1024;

/// Reads the patterns of `--exclude` much as .gitignore does: one with no slash matches a name at
/// any depth.
pub fn globs(patterns: &[String]) -> Result<GlobSet> {
    let spellings = patterns.iter().flat_map(|pattern| spellings(pattern));
    let globs: Result<Vec<Glob>, _> = spellings.map(|spelling| glob(&spelling)).collect();
    globs.and_then(GlobSet::new).map_err(|error| malformed("--exclude", &error))
}

/// The globs of `--include`, read as those of `--exclude` are.
#[derive(Default)]
pub(crate) struct Includes {
    pub(super) all: GlobSet,
    /// Those that may show a credential, since they name it and do not just sweep it up.
    pub(super) named: GlobSet,
    /// The folders that the globs spell out on the way to what they show.
    pub(super) ways: GlobSet,
    /// Those of the folders that are named.
    pub(super) named_ways: GlobSet,
}

impl Includes {
    pub(crate) fn new(patterns: &[String]) -> Result<Self> {
        if patterns.is_empty() {
            return Ok(Self::default());
        }
        if patterns.iter().any(|pattern| pattern.len() > MAX_INCLUDE) {
            let message = format!("--include: a glob is longer than {MAX_INCLUDE} bytes");
            return Err(Error::call(message, "give each path an --include of its own"));
        }
        Self::compile(patterns).map_err(|error| malformed("--include", &error))
    }

    fn compile(patterns: &[String]) -> Result<Self, globset::Error> {
        let (mut all, mut named, mut ways) = (Vec::new(), Vec::new(), Vec::new());
        for spelling in patterns.iter().flat_map(|pattern| spellings(pattern)) {
            all.push(glob(&spelling)?);
            // To ask for all that a folder holds is to name the folder.
            named.extend(glob(spelling.trim_end_matches("/**").trim_end_matches("/*")).ok());
            let folders = spelling.match_indices('/').map(|(at, _)| &spelling[..at]);
            // A name alone is looked for only in the folders that are shown anyway. A slash between
            // braces leaves a start that is no glob.
            ways.extend(folders.filter(|way| *way != "**").filter_map(|way| glob(way).ok()));
        }
        Ok(Self {
            all: GlobSet::new(all)?,
            named: GlobSet::new(named.iter().filter(|glob| is_naming(glob)))?,
            named_ways: GlobSet::new(ways.iter().filter(|glob| is_naming(glob)))?,
            ways: GlobSet::new(ways)?,
        })
    }
}

/// Whether a glob ends in a name, as `.env*` and `*.key` do, and `**`, `.*` and `*.json` do not.
fn is_naming(glob: &Glob) -> bool {
    let name = glob.glob().rsplit('/').next().unwrap_or_default();
    match name.strip_prefix("*.") {
        Some(extensions) => extensions.split(['{', ',', '}']).any(is_credential_extension),
        None => name.contains(char::is_alphanumeric),
    }
}

/// The globs over a path from a mount's root, or over a guest path, that a pattern stands for.
fn spellings(pattern: &str) -> Vec<String> {
    let pattern = pattern.trim_end_matches('/');
    match (pattern.strip_prefix("./"), pattern.strip_prefix('/')) {
        (Some(from_root), _) => vec![from_root.to_owned()],
        (_, Some(from_root)) => vec![from_root.to_owned(), pattern.to_owned()],
        _ if pattern.contains('/') => vec![pattern.to_owned()],
        _ => vec![format!("**/{pattern}")],
    }
}

fn glob(spelling: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(spelling).literal_separator(true).build()
}

fn malformed(option: &str, error: &globset::Error) -> Error {
    Error::call(format!("{option}: {error}"), "write a glob such as '*.key' or 'build/**'")
}
