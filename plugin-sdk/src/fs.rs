//! The files that the caller mounted, and the writable `/out` and `/tmp`. Every error names its path.
//!
//! A relative path starts from the variable `PWD`, which a workspace sets, or else from `/`.
//!
//! ```
//! use fumehood_sdk::fs;
//!
//! # let folder = tempfile::tempdir()?;
//! # let out = folder.path().display();
//! fs::create_dir_all(format!("{out}/tables"))?;
//! fs::write(format!("{out}/tables/a.csv"), "x,y\n")?;
//! assert_eq!(fs::read_dir(format!("{out}/tables"))?[0].name, "a.csv");
//!
//! let error = fs::read_to_string("/in/missing.txt").unwrap_err();
//! assert!(error.to_string().starts_with("/in/missing.txt: "));
//! # Ok::<(), std::io::Error>(())
//! ```

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Write};
use std::time::Duration;

use flate2::bufread::MultiGzDecoder;

pub use crate::types::{Entry, Kind, Metadata};
use crate::{sys, text};

const GZIP: &[u8] = &[0x1f, 0x8b];
const BUFFER: usize = 256 << 10;

/// An open file, for data too large to hold in memory. Each read or write is a call to the host, so
/// wrap it in a `BufReader` or a `BufWriter`.
pub struct File {
    pub(crate) inner: sys::File,
    path: String,
}

impl File {
    /// Opens a file for writing, and empties it if it exists.
    pub fn create(path: impl AsRef<str>) -> io::Result<Self> {
        let path = path.as_ref();
        Ok(Self { inner: sys::create(path).map_err(at(path))?, path: path.to_owned() })
    }

    /// Opens a file so that every write goes to its end, and makes it if it is missing.
    pub fn append(path: impl AsRef<str>) -> io::Result<Self> {
        let path = path.as_ref();
        Ok(Self { inner: sys::append(path).map_err(at(path))?, path: path.to_owned() })
    }

    /// Opens a file for reading.
    pub fn open(path: impl AsRef<str>) -> io::Result<Self> {
        let path = path.as_ref();
        Ok(Self { inner: sys::open(path).map_err(at(path))?, path: path.to_owned() })
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).map_err(at(&self.path))
    }
}

impl Write for File {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.inner.write(buffer).map_err(at(&self.path))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads a file piece by piece: unpacked if it is gzip, and decoded by [`text::decoder`].
///
/// ```
/// use std::io::BufRead;
/// # let folder = tempfile::tempdir()?;
/// # let path = format!("{}/numbers.txt", folder.path().display());
/// fumehood_sdk::fs::write(&path, "\u{feff}1\n2\n")?;
/// let lines: Result<Vec<_>, _> = fumehood_sdk::fs::stream(&path)?.lines().collect();
/// assert_eq!(lines?, ["1", "2"]);
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn stream(path: impl AsRef<str>) -> io::Result<BufReader<Box<dyn Read>>> {
    let path = path.as_ref();
    let mut file = BufReader::with_capacity(BUFFER, File::open(path)?);
    let unpacked: Box<dyn Read> = match file.fill_buf()?.starts_with(GZIP) {
        true => Box::new(Unpacking { decoder: MultiGzDecoder::new(file), path: path.to_owned() }),
        false => Box::new(file),
    };
    let mut content = text::decoder(unpacked);
    // One read gives the start and what follows it, so that a caller can sniff the format.
    let mut start = Vec::new();
    content.by_ref().take(4096).read_to_end(&mut start)?;
    Ok(BufReader::with_capacity(BUFFER, Box::new(Cursor::new(start).chain(content))))
}

struct Unpacking {
    decoder: MultiGzDecoder<BufReader<File>>,
    path: String,
}

impl Read for Unpacking {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let unpacked = self.decoder.read(buffer);
        unpacked.map_err(|error| at(&format!("{}: cannot unpack the gzip data", self.path))(error))
    }
}

/// Reads a whole file.
pub fn read(path: impl AsRef<str>) -> io::Result<Vec<u8>> {
    let path = path.as_ref();
    sys::read(path).map_err(at(path))
}

/// Reads a whole file, unpacked if it is gzip.
///
/// Fails with [`ErrorKind::FileTooLarge`] if it has more than `limit` bytes, packed or unpacked.
pub fn read_unpacked(path: impl AsRef<str>, limit: u64) -> io::Result<Vec<u8>> {
    let path = path.as_ref();
    // The size comes first, because the first read puts the whole file on record.
    if metadata(path)?.size > limit {
        return Err(at(path)(too_large("the file is over", limit)));
    }
    decompress(read(path)?, limit).map_err(at(path))
}

/// Reads a whole file in UTF-8, or in UTF-16 with a byte order mark. Its line ends are kept.
pub fn read_to_string(path: impl AsRef<str>) -> io::Result<String> {
    let path = path.as_ref();
    Ok(text::decode(&read(path)?).map_err(unreadable(path))?.into_owned())
}

/// Reads a text file of at most `limit` bytes however it was saved: gzipped or not, in UTF-8 or
/// in UTF-16 with a byte order mark, and with LF or CRLF line ends, which all become LF.
///
/// ```
/// use fumehood_sdk::fs;
/// # let folder = tempfile::tempdir()?;
/// # let path = format!("{}/numbers.txt", folder.path().display());
/// fs::write(&path, b"\xff\xfe1\0\r\0\n\0")?;
/// assert_eq!(fs::read_text(&path, 1 << 20)?, "1\n");
/// assert_eq!(fs::read_text(&path, 4).unwrap_err().kind(), std::io::ErrorKind::FileTooLarge);
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn read_text(path: impl AsRef<str>, limit: u64) -> io::Result<String> {
    let path = path.as_ref();
    text::decode_lines(&read_unpacked(path, limit)?).map_err(unreadable(path))
}

/// Unpacks gzip data, and returns anything else as it is.
///
/// Fails with [`ErrorKind::FileTooLarge`] if it unpacks to more than `limit` bytes.
pub fn decompress(bytes: Vec<u8>, limit: u64) -> io::Result<Vec<u8>> {
    if !bytes.starts_with(GZIP) {
        return Ok(bytes);
    }
    let mut unpacked = Vec::new();
    MultiGzDecoder::new(bytes.as_slice())
        .take(limit.saturating_add(1))
        .read_to_end(&mut unpacked)
        .map_err(at("cannot unpack the gzip data"))?;
    if unpacked.len() as u64 > limit {
        return Err(too_large("the gzip data unpacks to more than", limit));
    }
    Ok(unpacked)
}

/// A path's kind, size and time. The file itself is not read, and so does not enter the record.
pub fn metadata(path: impl AsRef<str>) -> io::Result<Metadata> {
    let path = path.as_ref();
    sys::metadata(path).map_err(at(path))
}

/// As [`metadata`], but of a symbolic link itself.
pub fn symlink_metadata(path: impl AsRef<str>) -> io::Result<Metadata> {
    let path = path.as_ref();
    sys::symlink_metadata(path).map_err(at(path))
}

/// A folder's entries, sorted by name.
pub fn read_dir(path: impl AsRef<str>) -> io::Result<Vec<Entry>> {
    let path = path.as_ref();
    let mut entries = sys::read_dir(path).map_err(at(path))?;
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

/// Writes a whole file. Its folder must exist.
pub fn write(path: impl AsRef<str>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    File::create(path)?.write_all(contents.as_ref())
}

/// Adds to the end of a file, and makes it if it is missing.
///
/// ```
/// use fumehood_sdk::fs;
/// # let folder = tempfile::tempdir()?;
/// # let log = format!("{}/log", folder.path().display());
/// fs::append(&log, "one\n")?;
/// fs::append(&log, "two\n")?;
/// assert_eq!(fs::read_to_string(&log)?, "one\ntwo\n");
///
/// let time = std::time::Duration::from_secs(1_700_000_000);
/// fs::set_modified(&log, time)?;
/// assert_eq!(fs::metadata(&log)?.modified, time);
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn append(path: impl AsRef<str>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    File::append(path)?.write_all(contents.as_ref())
}

/// Sets when a file or a folder was last changed, since 1970. It holds for this run only.
pub fn set_modified(path: impl AsRef<str>, time: Duration) -> io::Result<()> {
    let path = path.as_ref();
    sys::set_modified(path, time).map_err(at(path))
}

/// Whether a file is executable. A folder always is.
pub fn is_executable(path: impl AsRef<str>) -> io::Result<bool> {
    let path = path.as_ref();
    sys::is_executable(path).map_err(at(path))
}

/// Makes a file executable, or not. A folder stays as it is.
pub fn set_executable(path: impl AsRef<str>, executable: bool) -> io::Result<()> {
    let path = path.as_ref();
    sys::set_executable(path, executable).map_err(at(path))
}

/// Makes a symbolic link at `link`. A relative `target` starts from the link's folder.
pub fn symlink(target: impl AsRef<str>, link: impl AsRef<str>) -> io::Result<()> {
    let (target, link) = (target.as_ref(), link.as_ref());
    sys::symlink(target, link).map_err(at(&format!("{link} to {target}")))
}

/// Gives a file a second name, within one mount.
pub fn hard_link(original: impl AsRef<str>, link: impl AsRef<str>) -> io::Result<()> {
    let (original, link) = (original.as_ref(), link.as_ref());
    sys::hard_link(original, link).map_err(at(&format!("{link} to {original}")))
}

/// A symbolic link's target.
pub fn read_link(path: impl AsRef<str>) -> io::Result<String> {
    let path = path.as_ref();
    sys::read_link(path).map_err(at(path))
}

/// Makes a folder, and any above it that are missing.
pub fn create_dir_all(path: impl AsRef<str>) -> io::Result<()> {
    let path = path.as_ref().trim_end_matches('/');
    if path.is_empty() || sys::metadata(path).is_ok_and(|found| found.kind == Kind::Dir) {
        return Ok(());
    }
    if let Some((parent, _)) = path.rsplit_once('/') {
        create_dir_all(parent)?;
    }
    sys::create_dir(path).map_err(at(path))
}

/// Removes a file, or a symbolic link itself.
pub fn remove_file(path: impl AsRef<str>) -> io::Result<()> {
    let path = path.as_ref();
    sys::remove_file(path).map_err(at(path))
}

/// Removes an empty folder.
pub fn remove_dir(path: impl AsRef<str>) -> io::Result<()> {
    let path = path.as_ref();
    sys::remove_dir(path).map_err(at(path))
}

/// Moves a file or a folder within one mount. A file that is already at `to` is replaced.
pub fn rename(from: impl AsRef<str>, to: impl AsRef<str>) -> io::Result<()> {
    let (from, to) = (from.as_ref(), to.as_ref());
    sys::rename(from, to).map_err(at(&format!("{from} to {to}")))
}

fn too_large(what: &str, limit: u64) -> io::Error {
    let message = match limit % (1 << 20) {
        0 => format!("{what} the limit of {} MiB", limit >> 20),
        _ => format!("{what} the limit of {limit} bytes"),
    };
    io::Error::new(ErrorKind::FileTooLarge, message)
}

fn unreadable(path: &str) -> impl FnOnce(text::Unreadable) -> io::Error {
    move |text::Unreadable { line, cause }| {
        io::Error::new(ErrorKind::InvalidData, format!("{path}:{line}: {cause}"))
    }
}

pub(crate) fn at(path: &str) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{path}: {error}"))
}
