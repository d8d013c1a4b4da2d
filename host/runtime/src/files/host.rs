//! A host file or folder. [`HostFiles::top`] alone turns a host path into a capability; all else
//! walks down from there a name at a time, and never follows a link.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, FileType, Metadata, OpenOptions};
use fumehood_machine::path::{join, link_stays_inside};
use fumehood_machine::profile::ENTRY_WEIGHT;
use fumehood_record::sys::{self, Stamp};
use fumehood_record::{Answer, Kind, Lookup};

use super::hiding::{HiddenAs, Hider, holds_credential};
use super::{Content, Files, Listing, Place, Viewer, identity};
use crate::{Error, Result};

/// A mounted folder, or the folder and name of a mounted file.
pub struct HostFiles {
    folder: PathBuf,
    file: Option<OsString>,
    /// What is hidden in a folder, if anything may be.
    hider: Option<Hider>,
}

impl fmt::Debug for HostFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().fmt(f)
    }
}

impl HostFiles {
    /// A file, or a folder without what `hider` hides. The caller named it, so it may be a link or a
    /// credential itself, but not one of the `private` folders.
    pub fn open(host: &Path, hider: Option<Hider>, private: &[PathBuf]) -> Result<Self> {
        let refuse = |why: &dyn fmt::Display, hint: &str| {
            Error::call(format!("cannot mount {}: {why}", host.display()), hint)
        };
        let missing =
            |error| refuse(&error, "check the path; it is relative to the current folder");
        let metadata = host.metadata().map_err(missing)?;
        if !metadata.is_dir() && !metadata.is_file() {
            let why = "it is a pipe, a device or a socket";
            return Err(refuse(&why, "save its contents to a file, and mount that"));
        }
        let path = host.canonicalize().map_err(missing)?;
        if metadata.is_file() {
            let folder = path.parent().unwrap_or(&path).to_owned();
            return Ok(Self { folder, file: path.file_name().map(OsString::from), hider: None });
        }
        if identity(&path).is_some_and(|own| private.iter().any(|one| identity(one) == Some(own))) {
            let why = "it is fumehood's store or cache";
            return Err(refuse(&why, "give the store and the cache folders of their own"));
        }
        Ok(Self { folder: path, file: None, hider })
    }

    /// Its host path, with no link in it.
    pub fn path(&self) -> PathBuf {
        self.file.as_ref().map_or_else(|| self.folder.clone(), |name| self.folder.join(name))
    }

    fn top(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(&self.folder, cap_std::ambient_authority())
    }

    /// Opens the folder at a place.
    fn folder(&self, place: Place<'_>, viewer: &mut Viewer) -> io::Result<Arc<Dir>> {
        if let Some((_, dir)) = viewer.recent.as_ref().filter(|(recent, _)| recent == place.guest) {
            return Ok(Arc::clone(dir));
        }
        let mut dir = self.top()?;
        let mut end = place.guest.len() - place.path.len();
        for name in place.path.split_terminator('/') {
            end += name.len() + 1;
            dir = dir.open_dir_nofollow(name)?;
            let here = place.beside(&place.guest[..end - 1]);
            if is_private(&dir.dir_metadata()?, viewer)
                || viewer.excludes(here)
                || self.hidden_by_name(here, true)?.is_some()
            {
                return Err(io::ErrorKind::NotFound.into());
            }
        }
        let dir = Arc::new(dir);
        viewer.recent = Some((place.guest.to_owned(), Arc::clone(&dir)));
        Ok(dir)
    }

    /// The folder that holds a place, and its name there.
    fn entry(&self, place: Place<'_>, viewer: &mut Viewer) -> io::Result<(Arc<Dir>, OsString)> {
        if let Some(name) = &self.file {
            return Ok((Arc::new(self.top()?), name.clone()));
        }
        if viewer.excludes(place) || place.path.is_empty() {
            return Err(io::ErrorKind::NotFound.into());
        }
        let (folder, name) = place.split();
        Ok((self.folder(folder, viewer)?, name.into()))
    }

    /// Why an entry of the folder `dir` is hidden, by its name or by what it holds.
    fn hidden_as(
        &self,
        place: Place<'_>,
        kind: Kind,
        dir: &Dir,
        viewer: &mut Viewer,
    ) -> io::Result<Option<HiddenAs>> {
        let by_name = self.hidden_by_name(place, kind == Kind::Dir)?;
        if by_name.is_some() || kind != Kind::File || self.hider.is_none() {
            return Ok(by_name);
        }
        let (_, name) = place.split();
        let Ok(stamp) = Stamp::of_entry(dir, name) else { return Ok(None) };
        // A file that cannot be read now is looked into again if the guest does open it.
        if self.hidden_by_content(place, stamp, || open_in(dir, name)).unwrap_or(false) {
            return Ok(Some(HiddenAs::Credential));
        }
        viewer.shown.insert(place.guest.to_owned(), stamp.size());
        Ok(None)
    }

    fn hidden_by_name(&self, place: Place<'_>, is_dir: bool) -> io::Result<Option<HiddenAs>> {
        self.hider.as_ref().map_or(Ok(None), |hider| hider.hidden_as(place.path, is_dir))
    }

    fn hidden_by_content(
        &self,
        place: Place<'_>,
        stamp: Stamp,
        open: impl FnOnce() -> io::Result<File>,
    ) -> io::Result<bool> {
        let Some(hider) = &self.hider else { return Ok(false) };
        let holds_one = holds_credential(place.path, stamp, || open().map(File::into_std))?;
        Ok(holds_one && !hider.unlocks(place.path)?)
    }

    fn look(&self, place: Place<'_>, viewer: &mut Viewer) -> io::Result<Lookup> {
        if let Some(size) = viewer.shown.get(place.guest) {
            return Ok(Lookup::File(*size));
        }
        let (dir, name) = self.entry(place, viewer)?;
        let metadata = dir.symlink_metadata(&name)?;
        if is_private(&metadata, viewer) {
            return Ok(Lookup::Absent);
        }
        let kind = kind(metadata.file_type());
        if let Some(reason) = self.hidden_as(place, kind, &dir, viewer)? {
            viewer.met.asked_for(place.guest, reason);
            return Ok(Lookup::Absent);
        }
        Ok(match kind {
            Kind::File => Lookup::File(metadata.len()),
            Kind::Dir => Lookup::Dir,
            Kind::Other => Lookup::Other,
            Kind::Symlink => match dir.read_link_contents(&name)?.to_str() {
                Some(to) if link_stays_inside(place.path, to) => Lookup::Symlink(to.to_owned()),
                _ => Lookup::Escape,
            },
        })
    }

    fn entries(
        &self,
        place: Place<'_>,
        mut room: u64,
        viewer: &mut Viewer,
    ) -> io::Result<Answer<Listing>> {
        let dir = self.folder(place, viewer)?;
        let mut listing = Listing::new();
        for entry in dir.entries()? {
            if (viewer.is_stopped)() {
                return Err(io::Error::other("the run was stopped"));
            }
            let entry = entry?;
            // A name that is not UTF-8 has no spelling for a guest, and a lossy one could collide.
            let Ok(name) = entry.file_name().into_string() else { continue };
            let kind = match entry.file_type().map(kind) {
                Ok(kind @ (Kind::File | Kind::Symlink)) => kind,
                // A folder may be private, and some filesystems list every kind as unknown.
                listed => match entry.metadata() {
                    Ok(metadata) if is_private(&metadata, viewer) => continue,
                    Ok(metadata) => kind(metadata.file_type()),
                    Err(_) => listed.unwrap_or(Kind::Other),
                },
            };
            let guest = join(place.guest, &name);
            if viewer.excludes(place.beside(&guest)) {
                continue;
            }
            if let Some(reason) = self.hidden_as(place.beside(&guest), kind, &dir, viewer)? {
                viewer.met.left_out(&guest, reason);
                continue;
            }
            let Some(left) = room.checked_sub(ENTRY_WEIGHT + name.len() as u64) else {
                return Ok(Answer::TooLarge);
            };
            room = left;
            listing.insert(name, kind);
        }
        Ok(Answer::Found(listing))
    }

    fn open_file(&self, place: Place<'_>, viewer: &mut Viewer) -> io::Result<Option<Content>> {
        let (dir, name) = self.entry(place, viewer)?;
        let is_judged = viewer.shown.remove(place.guest).is_some();
        if !is_judged && self.hidden_by_name(place, false)?.is_some() {
            return Ok(None);
        }
        let file = open_in(&dir, &name)?;
        let Some(stamp) = Stamp::of_regular(&file)? else { return Ok(None) };
        // A key may have taken the file's place since it was looked up.
        let is_hidden = self.hidden_by_content(place, stamp, || file.try_clone())?;
        Ok((!is_hidden).then_some(Content::Host(file, stamp.size())))
    }
}

impl Files for HostFiles {
    fn kind(&self) -> Kind {
        if self.file.is_some() { Kind::File } else { Kind::Dir }
    }

    fn lookup(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<Lookup> {
        self.look(place, viewer).or_else(|error| no_answer(place.guest, &error))
    }

    fn list(&self, place: Place<'_>, room: u64, viewer: &mut Viewer) -> Result<Answer<Listing>> {
        let unreadable = |error| no_answer(place.guest, &error).map(|_| Answer::Unreadable);
        self.entries(place, room, viewer).or_else(unreadable)
    }

    fn is_executable(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<bool> {
        let metadata = self.entry(place, viewer).and_then(|(dir, name)| dir.symlink_metadata(name));
        let mode = metadata.map(|metadata| cap_std::fs::MetadataExt::mode(&metadata));
        mode.map(|mode| mode & 0o100 != 0)
            .or_else(|error| no_answer(place.guest, &error).map(|_| false))
    }

    fn read(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<Option<Content>> {
        self.open_file(place, viewer).or_else(|error| no_answer(place.guest, &error).map(|_| None))
    }
}

fn is_private(metadata: &Metadata, viewer: &Viewer) -> bool {
    viewer.private.contains(&(metadata.dev(), metadata.ino()))
}

/// Opens a file to read. A pipe put in its place cannot make this wait.
fn open_in(dir: &Dir, name: impl AsRef<Path>) -> io::Result<File> {
    dir.open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))
}

/// Sorts an error into what the guest is told, and faults of the host.
fn no_answer(path: &str, error: &io::Error) -> Result<Lookup> {
    use io::ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound, PermissionDenied};
    match error.kind() {
        NotFound | NotADirectory | InvalidFilename | InvalidInput => Ok(Lookup::Absent),
        _ if sys::met_link_or_socket(error) => Ok(Lookup::Absent),
        PermissionDenied => Ok(Lookup::Unreadable),
        _ => Err(Error::unreadable(path, error)),
    }
}

fn kind(kind: FileType) -> Kind {
    match kind {
        _ if kind.is_file() => Kind::File,
        _ if kind.is_dir() => Kind::Dir,
        _ if kind.is_symlink() => Kind::Symlink,
        _ => Kind::Other,
    }
}
