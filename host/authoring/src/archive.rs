//! Unpacking zip and tar files. Only regular files are written, and only below the given folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path};

use flate2::bufread::DeflateDecoder;
use fumehood_record::units::Size;
use rawzip::{CompressionMethod, ZipArchive};

/// The most that one archive may unpack to, in bytes.
const MAX_SIZE: u64 = 2 << 30;
/// The most files that are taken from one archive.
const MAX_FILES: u32 = 100_000;

/// Unpacks the files of a zip whose paths are `wanted`.
pub(crate) fn unzip(bytes: &[u8], wanted: impl Fn(&Path) -> bool, to: &Path) -> io::Result<()> {
    let mut folder = Destination::new(to);
    let archive = ZipArchive::from_slice(bytes).map_err(io::Error::other)?;
    for header in archive.entries() {
        let header = header.map_err(io::Error::other)?;
        let name = String::from_utf8_lossy(header.file_path().as_ref()).into_owned();
        if header.is_dir() || !wanted(Path::new(&name)) {
            continue;
        }
        let entry = archive.get_entry(header.wayfinder()).map_err(io::Error::other)?;
        let content: Box<dyn Read> = match header.compression_method() {
            CompressionMethod::STORE => Box::new(entry.data()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
            other => return Err(io::Error::other(format!("{name} is packed with {other}"))),
        };
        folder.write(Path::new(&name), entry.verifying_reader(content))?;
    }
    Ok(())
}

/// Unpacks the files of a tar whose paths are `wanted`.
pub(crate) fn untar(tar: impl Read, wanted: impl Fn(&Path) -> bool, to: &Path) -> io::Result<()> {
    let mut folder = Destination::new(to);
    for entry in tar::Archive::new(tar).entries()? {
        let entry = entry?;
        let path = entry.path()?.into_owned();
        if entry.header().entry_type().is_file() && wanted(&path) {
            folder.write(&path, entry)?;
        }
    }
    Ok(())
}

/// Whether a path stays below the folder that it is joined to.
pub(crate) fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// A folder that is being filled, and how much more it takes.
struct Destination<'a> {
    path: &'a Path,
    bytes_left: u64,
    files_left: u32,
}

impl<'a> Destination<'a> {
    fn new(path: &'a Path) -> Self {
        Self { path, bytes_left: MAX_SIZE, files_left: MAX_FILES }
    }

    fn write(&mut self, name: &Path, content: impl Read) -> io::Result<()> {
        if !stays_inside(name) {
            return Err(io::Error::other(format!("{} leads out of it", name.display())));
        }
        let too_many = || io::Error::other(format!("it has more than {MAX_FILES} files"));
        self.files_left = self.files_left.checked_sub(1).ok_or_else(too_many)?;
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap_or(self.path))?;
        let written = io::copy(&mut content.take(self.bytes_left + 1), &mut File::create(path)?)?;
        let too_large = || io::Error::other(format!("it holds more than {}", Size(MAX_SIZE)));
        self.bytes_left = self.bytes_left.checked_sub(written).ok_or_else(too_large)?;
        Ok(())
    }
}
