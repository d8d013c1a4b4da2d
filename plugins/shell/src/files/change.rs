//! Making, copying, moving and removing files and folders.

use std::io::{self, ErrorKind};

use fumehood_sdk::fs::{self, Kind};

use super::notes::{mode, note_altered, replace_mode};
use super::{is_folder, join, parent, read};

/// How files are copied.
pub(crate) struct Copying<'a> {
    pub(crate) follows_links: bool,
    pub(crate) keeps_metadata: bool,
    /// Whether a file is not to be copied to a path.
    pub(crate) spares: &'a (dyn Fn(&str, &str) -> bool + Sync),
}

impl Copying<'_> {
    pub(super) const EXACT: Copying<'static> =
        Copying { follows_links: false, keeps_metadata: true, spares: &|_, _| false };

    /// Copies a file or a tree. A folder that is there already is added to.
    pub(crate) fn copy(&self, from: &str, to: &str) -> io::Result<()> {
        let found =
            if self.follows_links { fs::metadata(from) } else { fs::symlink_metadata(from) }?;
        let is_new = fs::symlink_metadata(to).is_err();
        match found.kind {
            Kind::Dir => {
                if !is_folder(to) {
                    create_folder(to)?;
                }
                let copy =
                    |entry: fs::Entry| self.copy(&join(from, &entry.name), &join(to, &entry.name));
                fs::read_dir(from)?.into_iter().try_for_each(copy)
            }
            _ if (self.spares)(from, to) => Ok(()),
            Kind::Symlink => {
                if !is_new {
                    fs::remove_file(to)?;
                }
                fs::symlink(fs::read_link(from)?, to)
            }
            _ => {
                fs::write(to, read(from)?)?;
                if is_new || self.keeps_metadata {
                    set_mode(to, mode(from, Kind::File))?;
                }
                if self.keeps_metadata { fs::set_modified(to, found.modified) } else { Ok(()) }
            }
        }
    }
}

/// Makes one folder, whose parent must exist.
pub(crate) fn create_folder(path: &str) -> io::Result<()> {
    if fs::symlink_metadata(path).is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    fs::metadata(parent(path))?;
    fs::create_dir_all(path)
}

pub(crate) fn remove(path: &str, is_recursive: bool) -> io::Result<()> {
    replace_mode(path, None);
    if fs::symlink_metadata(path)?.kind != Kind::Dir {
        return fs::remove_file(path);
    }
    if is_recursive {
        for entry in fs::read_dir(path)? {
            remove(&join(path, &entry.name), true)?;
        }
    }
    fs::remove_dir(path)
}

/// Moves a file or a folder, to another mount too.
pub(crate) fn rename(from: &str, to: &str) -> io::Result<()> {
    match fs::rename(from, to) {
        Ok(()) => {
            replace_mode(to, replace_mode(from, None));
            note_altered(to);
            Ok(())
        }
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            if fs::symlink_metadata(to).is_ok() {
                remove(to, false)?;
            }
            Copying::EXACT.copy(from, to)?;
            remove(from, true)
        }
        Err(error) => Err(error),
    }
}

pub(crate) fn set_mode(path: &str, mode: u32) -> io::Result<()> {
    fs::set_executable(path, mode & 0o100 != 0)?;
    replace_mode(path, Some(mode));
    note_altered(path);
    Ok(())
}
