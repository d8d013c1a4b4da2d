//! Files, over `wasi:filesystem`.

use std::io::{self, ErrorKind};
use std::sync::LazyLock;
use std::time::Duration;

use super::READ_CHUNK;
use super::bindings::fumehood::system::modes;
use super::bindings::wasi::cli::environment;
use super::bindings::wasi::filesystem::preopens;
use super::bindings::wasi::filesystem::types::{
    Datetime, Descriptor, DescriptorFlags, DescriptorType, ErrorCode, NewTimestamp, OpenFlags,
    PathFlags,
};
use super::streams::{Reader, Writer};
use crate::types::{Entry, Kind, Metadata};

static PREOPENS: LazyLock<Vec<(Descriptor, String)>> = LazyLock::new(preopens::get_directories);
static WORKING_FOLDER: LazyLock<String> = LazyLock::new(|| {
    let mut variables = environment::get_environment().into_iter();
    variables.find(|(name, _)| name == "PWD").map(|(_, folder)| folder).unwrap_or_default()
});

pub(crate) struct File {
    descriptor: Descriptor,
    offset: u64,
    appends: bool,
}

impl File {
    fn next(&mut self, most: usize) -> io::Result<Vec<u8>> {
        let length = most.min(READ_CHUNK) as u64;
        let (bytes, _) = self.descriptor.read(length, self.offset).map_err(error)?;
        self.offset += bytes.len() as u64;
        Ok(bytes)
    }
}

impl io::Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.next(buffer.len())?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

impl io::Write for File {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        if self.appends {
            self.offset = self.descriptor.stat().map_err(error)?.size;
        }
        let piece = &buffer[..buffer.len().min(READ_CHUNK)];
        let written = self.descriptor.write(piece, self.offset).map_err(error)?;
        self.offset += written;
        Ok(written as usize)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The preopened folder nearest to a path, and the path from there.
fn locate(path: &str) -> io::Result<(&'static Descriptor, String)> {
    let whole = match path.starts_with('/') {
        true => path.to_owned(),
        false => format!("{}/{path}", *WORKING_FOLDER),
    };
    let path = whole.trim_start_matches('/');
    PREOPENS
        .iter()
        .filter_map(|(dir, name)| match name.trim_matches('/') {
            "" => Some((dir, path)),
            name => Some((dir, path.strip_prefix(name)?.strip_prefix('/')?)),
        })
        .min_by_key(|(_, rest)| rest.len())
        .map(|(dir, rest)| (dir, format!("./{rest}")))
        .ok_or_else(|| error(ErrorCode::NoEntry))
}

fn open_with(path: &str, flags: OpenFlags) -> io::Result<Descriptor> {
    let (dir, rest) = locate(path)?;
    let access = match flags.contains(OpenFlags::CREATE) {
        true => DescriptorFlags::WRITE,
        false => DescriptorFlags::READ,
    };
    dir.open_at(PathFlags::SYMLINK_FOLLOW, &rest, flags, access).map_err(error)
}

pub(crate) fn create(path: &str) -> io::Result<File> {
    let descriptor = open_with(path, OpenFlags::CREATE | OpenFlags::TRUNCATE)?;
    Ok(File { descriptor, offset: 0, appends: false })
}

pub(crate) fn append(path: &str) -> io::Result<File> {
    let descriptor = open_with(path, OpenFlags::CREATE)?;
    // The first write fixes a mounted file's size, even if it writes nothing.
    descriptor.write(&[], 0).map_err(error)?;
    Ok(File { descriptor, offset: 0, appends: true })
}

/// The rest of a file, as a stream.
pub(crate) fn file_reader(file: &File) -> io::Result<Reader> {
    let stream = file.descriptor.read_via_stream(file.offset);
    stream.map(Reader).map_err(|_| not_open_for("reading"))
}

/// The end of a file, as a stream.
pub(crate) fn file_writer(file: &File) -> io::Result<Writer> {
    file.descriptor.append_via_stream().map(Writer).map_err(|_| not_open_for("writing"))
}

fn not_open_for(purpose: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, format!("it is not a file that is open for {purpose}"))
}

pub(crate) fn symlink(target: &str, link: &str) -> io::Result<()> {
    let (dir, rest) = locate(link)?;
    dir.symlink_at(target, &rest).map_err(error)
}

pub(crate) fn hard_link(original: &str, link: &str) -> io::Result<()> {
    let (original_dir, original) = locate(original)?;
    let (link_dir, link) = locate(link)?;
    original_dir.link_at(PathFlags::empty(), &original, link_dir, &link).map_err(error)
}

pub(crate) fn read_link(path: &str) -> io::Result<String> {
    let (dir, rest) = locate(path)?;
    dir.readlink_at(&rest).map_err(|code| match code {
        ErrorCode::Invalid => io::Error::new(ErrorKind::InvalidInput, "not a symbolic link"),
        other => error(other),
    })
}

pub(crate) fn set_modified(path: &str, time: Duration) -> io::Result<()> {
    let (dir, rest) = locate(path)?;
    let time = Datetime { seconds: time.as_secs(), nanoseconds: time.subsec_nanos() };
    let modified = NewTimestamp::Timestamp(time);
    dir.set_times_at(PathFlags::SYMLINK_FOLLOW, &rest, NewTimestamp::NoChange, modified)
        .map_err(error)
}

pub(crate) fn is_executable(path: &str) -> io::Result<bool> {
    let (dir, rest) = locate(path)?;
    modes::is_executable(dir, &rest).map_err(error)
}

pub(crate) fn set_executable(path: &str, executable: bool) -> io::Result<()> {
    let (dir, rest) = locate(path)?;
    modes::set_executable(dir, &rest, executable).map_err(error)
}

pub(crate) fn create_dir(path: &str) -> io::Result<()> {
    let (dir, rest) = locate(path)?;
    dir.create_directory_at(&rest).map_err(error)
}

pub(crate) fn remove_dir(path: &str) -> io::Result<()> {
    let (dir, rest) = locate(path)?;
    dir.remove_directory_at(&rest).map_err(error)
}

pub(crate) fn remove_file(path: &str) -> io::Result<()> {
    let (dir, rest) = locate(path)?;
    dir.unlink_file_at(&rest).map_err(error)
}

pub(crate) fn rename(from: &str, to: &str) -> io::Result<()> {
    let ((from_dir, from), (to_dir, to)) = (locate(from)?, locate(to)?);
    from_dir.rename_at(&from, to_dir, &to).map_err(error)
}

pub(crate) fn open(path: &str) -> io::Result<File> {
    let descriptor = open_with(path, OpenFlags::empty())?;
    Ok(File { descriptor, offset: 0, appends: false })
}

pub(crate) fn read(path: &str) -> io::Result<Vec<u8>> {
    let mut file = open(path)?;
    // The first read fixes the size, so ask for the size after it.
    let mut bytes = file.next(READ_CHUNK)?;
    if bytes.is_empty() {
        return Ok(bytes);
    }
    let size = file.descriptor.stat().map_err(error)?.size;
    let rest = isize::try_from(size.saturating_sub(file.offset))
        .map_err(|_| error(ErrorCode::FileTooLarge))?;
    bytes.reserve_exact(rest.unsigned_abs());
    while file.offset < size {
        match file.next(READ_CHUNK)? {
            chunk if chunk.is_empty() => break,
            chunk => bytes.extend_from_slice(&chunk),
        }
    }
    Ok(bytes)
}

pub(crate) fn metadata(path: &str) -> io::Result<Metadata> {
    stat(path, PathFlags::SYMLINK_FOLLOW)
}

pub(crate) fn symlink_metadata(path: &str) -> io::Result<Metadata> {
    stat(path, PathFlags::empty())
}

fn stat(path: &str, flags: PathFlags) -> io::Result<Metadata> {
    let (dir, rest) = locate(path)?;
    let stat = dir.stat_at(flags, &rest).map_err(error)?;
    let since_1970 = |time: Datetime| Duration::new(time.seconds, time.nanoseconds);
    let modified = stat.data_modification_timestamp.map(since_1970).unwrap_or_default();
    Ok(Metadata { kind: kind(stat.type_), size: stat.size, modified })
}

pub(crate) fn read_dir(path: &str) -> io::Result<Vec<Entry>> {
    let dir = open_with(path, OpenFlags::DIRECTORY)?;
    let stream = dir.read_directory().map_err(error)?;
    let mut entries = Vec::new();
    while let Some(entry) = stream.read_directory_entry().map_err(error)? {
        entries.push(Entry { name: entry.name, kind: kind(entry.type_) });
    }
    Ok(entries)
}

fn kind(kind: DescriptorType) -> Kind {
    match kind {
        DescriptorType::RegularFile => Kind::File,
        DescriptorType::Directory => Kind::Dir,
        DescriptorType::SymbolicLink => Kind::Symlink,
        _ => Kind::Other,
    }
}

fn error(code: ErrorCode) -> io::Error {
    let (kind, text) = match code {
        ErrorCode::NoEntry => (ErrorKind::NotFound, "no such file or folder"),
        ErrorCode::Access => (ErrorKind::PermissionDenied, "permission denied"),
        ErrorCode::NotPermitted => (ErrorKind::PermissionDenied, "it leads out of its mount"),
        ErrorCode::IsDirectory => (ErrorKind::IsADirectory, "it is a folder, not a file"),
        ErrorCode::NotDirectory => (ErrorKind::NotADirectory, "not a folder"),
        ErrorCode::ReadOnly => (ErrorKind::ReadOnlyFilesystem, "it is read-only"),
        ErrorCode::FileTooLarge => (ErrorKind::FileTooLarge, "too large to hold in memory"),
        ErrorCode::NameTooLong => (ErrorKind::InvalidFilename, "the name is too long"),
        ErrorCode::Exist => (ErrorKind::AlreadyExists, "it already exists"),
        ErrorCode::NotEmpty => (ErrorKind::DirectoryNotEmpty, "the folder is not empty"),
        ErrorCode::CrossDevice => (ErrorKind::CrossesDevices, "they are in different mounts"),
        ErrorCode::Invalid => (ErrorKind::InvalidInput, "not a valid operation"),
        ErrorCode::Loop => (ErrorKind::Other, "too many symbolic links"),
        other => (ErrorKind::Other, other.name()),
    };
    io::Error::new(kind, text)
}
