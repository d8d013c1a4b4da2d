//! The files that scripts expect of a system: devices, and a program in `/bin` for each command.

use fumehood_sdk::random;

const COMMAND_FOLDERS: [&str; 2] = ["/bin", "/usr/bin"];
/// The folders that are there although no mount has them.
const FOLDERS: [&str; 4] = ["/bin", "/dev", "/usr", "/usr/bin"];
/// How many bytes one read of an endless device gives, since bashkit reads a file whole.
const DEVICE_BYTES: usize = 1 << 20;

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

pub(super) fn is_folder(path: &str) -> bool {
    FOLDERS.contains(&path)
}

pub(super) fn is_device(path: &str) -> bool {
    matches!(path, "/dev/null" | "/dev/zero" | "/dev/random" | "/dev/urandom")
}

pub(super) fn read(path: &str, commands: &dyn Commands) -> Option<Vec<u8>> {
    match path {
        "/dev/null" => Some(Vec::new()),
        "/dev/zero" => Some(vec![0; DEVICE_BYTES]),
        "/dev/random" | "/dev/urandom" => {
            let mut bytes = vec![0; DEVICE_BYTES];
            random::fill(&mut bytes);
            Some(bytes)
        }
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
