//! A git repository's own files: its settings and its index. No program is ever run.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use fumehood_record::sys::Stamp;
use gix_config::Source;
use gix_config::file::{Metadata, includes, init};
use gix_config::path::interpolate;
use quick_cache::sync::Cache;

/// The largest file of rules or settings, in bytes.
const MAX_TEXT: u64 = 4 << 20;
/// The largest index, in bytes, which is some two million files.
const MAX_INDEX: u64 = 256 << 20;
/// How many repositories' indexes are kept from one call to the next.
const INDEXES: usize = 16;

/// A repository, a worktree or a submodule.
pub(super) struct Repository {
    /// Where the index is.
    own: PathBuf,
    /// Where the settings are, which worktrees share.
    pub(super) common: PathBuf,
    /// What `core.excludesFile` names.
    pub(super) excludes_file: Option<PathBuf>,
    hash: gix_hash::Kind,
    index: OnceLock<Option<Arc<gix_index::File>>>,
}

impl Repository {
    /// The repository whose top is this folder, if there is one.
    pub(super) fn at(folder: &Path) -> io::Result<Option<Self>> {
        let git = folder.join(".git");
        let own = match read(&git)? {
            Some(pointer) => folder.join(pointer.trim().trim_start_matches("gitdir:").trim()),
            None if git.is_dir() => git,
            None => return Ok(None),
        };
        let common = own.join(read(&own.join("commondir"))?.unwrap_or_default().trim());

        let home = std::env::home_dir();
        let paths = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
        let settings = settings(&own, &common, paths)?;
        let excludes_file = settings.path("core.excludesFile");
        let excludes_file = excludes_file.and_then(|path| path.interpolate(paths).ok());
        let hash = match settings.string("extensions.objectFormat") {
            Some(format) if format.eq_ignore_ascii_case(b"sha256") => gix_hash::Kind::Sha256,
            _ => gix_hash::Kind::Sha1,
        };
        let excludes_file = excludes_file.map(|path| folder.join(path));
        Ok(Some(Self { own, common, excludes_file, hash, index: OnceLock::new() }))
    }

    /// Whether a path from its top is a tracked file, or a folder that holds one. With an index that
    /// cannot be read nothing is tracked, which only hides more.
    pub(super) fn tracks(&self, path: &[u8], is_dir: bool) -> bool {
        let index = self.index.get_or_init(|| read_index(&self.own.join("index"), self.hash));
        index.as_ref().is_some_and(|index| match is_dir {
            true => index.path_is_directory(path.into()),
            false => index.entry_index_by_path(path.into()).is_ok(),
        })
    }
}

/// The user's settings and the repository's, with the files that they include.
fn settings(
    own: &Path,
    common: &Path,
    paths: interpolate::Context<'_>,
) -> io::Result<gix_config::File> {
    let of_user = |source: Source| source.storage_location(&mut |name| std::env::var_os(name));
    let files = [
        (Source::Git, of_user(Source::Git)),
        (Source::User, of_user(Source::User)),
        (Source::Local, Some(common.join("config"))),
        (Source::Worktree, Some(own.join("config.worktree"))),
    ];
    let conditions = includes::conditional::Context { git_dir: Some(own), branch_name: None };
    let options = init::Options {
        includes: includes::Options::follow(paths, conditions),
        ..Default::default()
    };
    let mut settings = gix_config::File::new(Metadata::api());
    for (source, path) in files {
        let Some(path) = path else { continue };
        let Some(text) = read(&path)? else { continue };
        let metadata = Metadata::from(source).at(&path);
        let file = gix_config::File::from_bytes_owned(&mut text.into_bytes(), metadata, options);
        file.and_then(|file| settings.append(file).map(drop)).map_err(|error| {
            io::Error::other(format!("git's settings in {} are malformed: {error}", path.display()))
        })?;
    }
    Ok(settings)
}

/// Reads an index, unless it has not changed since it was last read.
fn read_index(path: &Path, hash: gix_hash::Kind) -> Option<Arc<gix_index::File>> {
    static KNOWN: LazyLock<Cache<Stamp, Arc<gix_index::File>>> =
        LazyLock::new(|| Cache::new(INDEXES));

    let stamp = Stamp::of(path).ok().filter(|stamp| stamp.size() <= MAX_INDEX && path.is_file())?;
    if let Some(index) = KNOWN.get(&stamp) {
        return Some(index);
    }
    let options = gix_index::decode::Options {
        thread_limit: Some(1),
        alloc_limit_bytes: Some(MAX_INDEX as usize),
        ..Default::default()
    };
    let index = gix_index::File::at(path, hash, false, options);
    let index =
        index.inspect_err(|error| tracing::warn!(%error, ?path, "git's index is unreadable"));
    let index = Arc::new(index.ok()?);
    KNOWN.insert(stamp, Arc::clone(&index));
    Some(index)
}

/// A regular file's text, if there is such a file.
pub(super) fn read(path: &Path) -> io::Result<Option<String>> {
    use ErrorKind::{InvalidFilename, NotADirectory, NotFound};
    match path.metadata() {
        Ok(found) if found.is_file() => {}
        Err(error) if !matches!(error.kind(), NotFound | NotADirectory | InvalidFilename) => {
            return Err(error);
        }
        _ => return Ok(None),
    }
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_TEXT + 1).read_to_end(&mut bytes)? as u64 > MAX_TEXT {
        return Err(io::Error::other(format!("{} is larger than 4MiB", path.display())));
    }
    Ok(Some(fumehood_record::text::decode_lossy(&bytes).0.into_owned()))
}
