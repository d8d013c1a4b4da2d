//! Files and folders.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::{Access, AtFlags, FileType, Mode, OFlags, RenameFlags, Stat};
use rustix::io::Errno;

/// What changes when a file is written to or replaced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    /// When it last changed, since 1970.
    changed: Duration,
}

impl Stamp {
    /// The stamp of the file that a path leads to.
    pub fn of(path: &Path) -> io::Result<Self> {
        Ok(Self::new(rustix::fs::stat(path)?))
    }

    /// The stamp of an entry of an open folder. A link is not followed.
    pub fn of_entry(folder: impl AsFd, name: &str) -> io::Result<Self> {
        Ok(Self::new(rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?))
    }

    /// An open file's stamp, unless it is no regular file.
    pub fn of_regular(file: impl AsFd) -> io::Result<Option<Self>> {
        let stat = rustix::fs::fstat(file)?;
        Ok(FileType::from_raw_mode(stat.st_mode).is_file().then(|| Self::new(stat)))
    }

    fn new(stat: Stat) -> Self {
        // A time before 1970 counts as one that never settles.
        let seconds = stat.st_ctime.try_into().unwrap_or(u32::MAX.into());
        let changed = Duration::new(seconds, stat.st_ctime_nsec as _);
        Self { device: stat.st_dev as _, inode: stat.st_ino, size: stat.st_size as _, changed }
    }

    /// The file's size, in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether the next change will show. A file's times are coarse, so a recent one may not move.
    pub fn is_settled(&self) -> bool {
        let settled_at = self.changed + Duration::from_secs(2);
        SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| settled_at < now)
    }
}

/// Writes a file whole or not at all, by way of a draft beside it. `mode` is subject to the umask.
pub fn replace_file<T, E>(
    path: &Path,
    mode: u32,
    failed: impl Fn(io::Error) -> E,
    write: impl FnOnce(&mut File) -> Result<T, E>,
) -> Result<T, E> {
    let folder = path.parent().filter(|parent| *parent != Path::new(""));
    let mut draft = tempfile::Builder::new()
        .prefix(".fumehood-")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder.unwrap_or(Path::new(".")))
        // The draft's name would only confuse.
        .map_err(|error| failed(error.kind().into()))?;
    let written = write(draft.as_file_mut())?;
    draft.as_file().sync_all().map_err(&failed)?;
    draft.persist(path).map_err(|refused| failed(refused.error))?;
    Ok(written)
}

/// Makes a part of a file read as zeros and frees its blocks. Says whether the system could.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables, reason = "only Linux can"))]
pub fn punch_hole(file: &File, part: Range<u64>) -> bool {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{FallocateFlags, fallocate};
        let punch = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        fallocate(file, punch, part.start, part.end - part.start).is_ok()
    }
    #[cfg(not(target_os = "linux"))]
    false
}

/// Whether an open failed because it met a link that it was not to follow, or a socket.
pub fn met_link_or_socket(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::LOOP | Errno::MLINK | Errno::NXIO))
}

/// Opens a file to read, without following a link or waiting for a pipe.
pub fn open_in_place(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

/// Opens a folder as a file, which can be synced and given a mode.
pub fn open_folder(parent: impl AsFd, name: &OsStr) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::openat(parent, name, flags, Mode::empty())?.into())
}

/// Fails unless this user can add names to the folder at a path.
pub fn check_writable(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(folder, Access::WRITE_OK | Access::EXEC_OK)?)
}

/// Fails unless this user can add names to an open folder.
pub fn check_open_writable(folder: impl AsFd) -> io::Result<()> {
    Ok(rustix::fs::accessat(folder, ".", Access::WRITE_OK, AtFlags::empty())?)
}

/// Makes a folder with this mode, less the umask.
pub fn make_folder(parent: impl AsFd, name: &OsStr, mode: u32) -> io::Result<()> {
    Ok(rustix::fs::mkdirat(parent, name, Mode::from_raw_mode(mode as _))?)
}

/// Makes a symbolic link, whatever it leads to.
pub fn make_link(target: &str, parent: impl AsFd, name: &OsStr) -> io::Result<()> {
    Ok(rustix::fs::symlinkat(target, parent, name)?)
}

/// Renames an entry, unless the new name is taken.
pub fn rename_to_free_name(
    from_folder: impl AsFd,
    from: &OsStr,
    folder: impl AsFd,
    to: &OsStr,
) -> io::Result<()> {
    match rustix::fs::renameat_with(&from_folder, from, &folder, to, RenameFlags::NOREPLACE) {
        // The filesystem cannot check and rename in one step.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            match rustix::fs::statat(&folder, to, AtFlags::SYMLINK_NOFOLLOW) {
                Ok(_) => Err(ErrorKind::AlreadyExists.into()),
                Err(_) => Ok(rustix::fs::renameat(from_folder, from, folder, to)?),
            }
        }
        renamed => Ok(renamed?),
    }
}
