//! The files that scripts expect of a system: devices, and a program in `/bin` for each command.

use std::io::{self, ErrorKind};
use std::sync::LazyLock;

use fumehood_sdk::fs;

use super::join;

const COMMAND_FOLDERS: [&str; 2] = ["/bin", "/usr/bin"];
/// The folders that are there although no mount has them.
const FOLDERS: [&str; 4] = ["/bin", "/dev", "/usr", "/usr/bin"];
/// The folders that may be there only to lead to mounts, from the outside in.
const ABOVE_MOUNTS: [&str; 3] = ["/", "/usr", "/usr/local"];

/// The commands that there are.
pub(crate) trait Commands: Send + Sync {
    fn names(&self) -> Vec<String>;
    /// A script that runs this command, if there is one of this name.
    fn script(&self, name: &str) -> Option<String>;
}

/// The command that a path such as `/usr/bin/grep` would name.
pub(crate) fn command_at(path: &str) -> Option<&str> {
    let (folder, name) = path.rsplit_once('/')?;
    COMMAND_FOLDERS.contains(&folder).then_some(name)
}

/// Fails if no mount leads to a path, without asking the host about it.
///
/// The host would report each miss as a denial, and a search of `PATH` is no request for access.
pub(super) fn check_mounted(path: &str) -> io::Result<()> {
    static MOUNTED: LazyLock<Vec<String>> = LazyLock::new(|| {
        let mut paths = vec!["/".to_owned()];
        for folder in ABOVE_MOUNTS {
            let entries = paths.iter().any(|path| path == folder).then(|| fs::read_dir(folder));
            paths.extend(
                entries.into_iter().flatten().flatten().map(|entry| join(folder, &entry.name)),
            );
        }
        paths
    });
    let mut ancestors = std::path::Path::new(path).ancestors().filter_map(|one| one.to_str());
    let decisive = ancestors.find(|one| ABOVE_MOUNTS.contains(&super::parent(one)));
    match decisive.is_some_and(|one| MOUNTED.iter().any(|mounted| mounted == one))
        || is_root_mounted()
    {
        true => Ok(()),
        false => Err(ErrorKind::NotFound.into()),
    }
}

/// Whether the run can make names in `/` itself. Only then does the host give it no /dev/null.
fn is_root_mounted() -> bool {
    fs::metadata("/dev/null").is_err()
}

pub(super) fn is_folder(path: &str) -> bool {
    FOLDERS.contains(&path)
}

pub(super) fn is_device(path: &str) -> bool {
    matches!(path, "/dev/null" | "/dev/zero" | "/dev/random" | "/dev/urandom")
}

pub(super) fn read(path: &str, commands: &dyn Commands) -> Option<Vec<u8>> {
    match path {
        "/dev/null" => Some(Vec::new()),
        _ => commands.script(command_at(path)?).map(String::into_bytes),
    }
}

pub(super) fn list(path: &str, commands: &dyn Commands) -> Vec<String> {
    match path {
        "/usr" => vec!["bin".to_owned()],
        _ if COMMAND_FOLDERS.contains(&path) => commands.names(),
        _ => Vec::new(),
    }
}
