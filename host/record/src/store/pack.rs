//! Packs: append-only files of small objects. They, and not the index, are the truth.
//!
//! ```text
//! entry = magic[4] kind:u8 length:u32 digest[32] check[8] bytes[length]
//! ```
//!
//! `check` covers the header and the entry's own place, so bytes inside a stored file are never
//! taken for an entry. A pack is named `NUMBER-GENERATION.pack`: gc writes the next generation beside
//! the old one, and the rename that gives it its name is the moment that it takes over. On a
//! full disk gc [leaves gaps](super::compact) in the old one instead.

use crate::sys::FileExt;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::{BlobId, Result, RunId};
use fumehood_format::Doing;
use fumehood_format::ReceiptId;

const MAGIC: [u8; 4] = *b"\xf5ume";
pub(super) const HEADER: u64 = 49;
/// A pack that has reached this size is not appended to, which bounds the work of rewriting one.
pub(super) const FULL: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Blob = 1,
    Record = 2,
    Execution = 3,
    /// Bytes that gc has removed without moving those after them. They are never read.
    Gap = 4,
    /// A large record's [list of pieces](super::outline), under the record's digest.
    Outline = 5,
}

impl Kind {
    pub(super) fn digest(self, bytes: &[u8]) -> [u8; 32] {
        match self {
            Self::Blob => BlobId::of(bytes).0,
            Self::Record => RunId::of(bytes).0,
            Self::Execution => ReceiptId::of(bytes).0,
            Self::Gap | Self::Outline => [0; 32],
        }
    }

    /// The kind of the object that an entry of this kind stands for.
    pub(super) fn of_object(self) -> Self {
        if self == Self::Outline { Self::Record } else { self }
    }
}

/// What an outline ends with, which ties its other bytes to its entry's digest.
pub(super) fn outline_check(digest: &[u8; 32], body: &[u8]) -> [u8; 32] {
    blake3::keyed_hash(digest, body).into()
}

/// The bytes that every entry of a kind starts with.
pub(super) fn start_of_entry(kind: Kind) -> Vec<u8> {
    [&MAGIC[..], &[kind as u8]].concat()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pack {
    pub(super) number: u32,
    pub(super) generation: u32,
}

/// Where an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) pack: Pack,
    /// Of its header.
    pub(super) offset: u64,
    /// Of its bytes.
    pub(super) length: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub(super) kind: Kind,
    pub(super) digest: [u8; 32],
    pub(super) place: Place,
}

/// What a scan found besides whole entries.
#[derive(Debug, Default)]
pub(super) struct Scanned {
    /// Where the next entry goes. Anything after it is a write that was cut off.
    pub(super) end: u64,
    /// The offsets at which bytes do not match their check or their digest.
    pub(super) damage: Vec<u64>,
}

impl Pack {
    pub(super) fn new(number: u32) -> Self {
        Self { number, generation: 0 }
    }

    /// The pack that takes this one's place.
    pub(super) fn next_generation(self) -> Self {
        Self { generation: self.generation + 1, ..self }
    }

    pub(super) fn path(self, folder: &Path) -> PathBuf {
        folder.join(format!("{:08}-{}.pack", self.number, self.generation))
    }

    fn parse(name: &str) -> Option<Self> {
        let (number, generation) = name.strip_suffix(".pack")?.split_once('-')?;
        Some(Self { number: number.parse().ok()?, generation: generation.parse().ok()? })
    }

    /// Every pack file and its size, in order, superseded generations included.
    pub(super) fn all(folder: &Path) -> Result<Vec<(Self, u64)>> {
        let mut packs = Vec::new();
        for entry in fs::read_dir(folder).doing("list", folder)? {
            let entry = entry.doing("list", folder)?;
            let pack = entry.file_name().to_str().and_then(Self::parse);
            match (pack, entry.metadata()) {
                (Some(pack), Ok(metadata)) => packs.push((pack, metadata.len())),
                (Some(_), Err(error)) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(error).doing("list", folder);
                }
                _ => {}
            }
        }
        packs.sort();
        Ok(packs)
    }

    /// The newest generation of each pack and its size, in order.
    pub(super) fn current(folder: &Path) -> Result<Vec<(Self, u64)>> {
        let mut packs = Self::all(folder)?;
        packs.reverse();
        packs.dedup_by_key(|(pack, _)| pack.number);
        packs.reverse();
        Ok(packs)
    }

    /// Visits each whole entry between two offsets.
    pub(super) fn scan(
        self,
        folder: &Path,
        range: std::ops::Range<u64>,
        mut visit: impl FnMut(Entry, &[u8]) -> Result<()>,
    ) -> Result<Scanned> {
        let path = self.path(folder);
        let mut file = BufReader::with_capacity(1 << 16, File::open(&path).doing("read", &path)?);
        let mut offset = file.seek(SeekFrom::Start(range.start)).doing("read", &path)?;
        let mut scanned = Scanned::default();
        let mut bytes = Vec::new();
        // While stepping through bytes that hold no header: where they began, and whether all were zero.
        let mut lost: Option<(u64, bool)> = None;
        while range.end.saturating_sub(offset) >= HEADER {
            let mut header = [0; HEADER as usize];
            file.read_exact(&mut header).doing("read", &path)?;
            let Some(entry) = Entry::parse(&header, self, offset) else {
                let (_, zeros) = lost.get_or_insert((offset, true));
                *zeros &= header == [0; HEADER as usize];
                file.seek_relative(1 - HEADER as i64).doing("read", &path)?;
                offset += 1;
                continue;
            };
            scanned.damage.extend(lost.take().map(|(start, _)| start));
            if entry.place.end() > range.end {
                break;
            }
            if entry.kind == Kind::Gap {
                file.seek_relative(entry.place.length.into()).doing("read", &path)?;
                offset = entry.place.end();
                continue;
            }
            bytes.resize(entry.place.length as usize, 0);
            file.read_exact(&mut bytes).doing("read", &path)?;
            if entry.matches(&bytes) {
                visit(entry, &bytes)?;
            } else {
                scanned.damage.push(offset);
            }
            offset = entry.place.end();
        }
        scanned.end = match lost {
            None => offset,
            // After a power cut, a file may have grown before its bytes were written.
            Some((start, true)) => start,
            Some((start, false)) => {
                scanned.damage.push(start);
                range.end
            }
        };
        Ok(scanned)
    }
}

impl Place {
    pub(super) fn end(self) -> u64 {
        self.offset + HEADER + u64::from(self.length)
    }

    /// The entry there and its bytes, if the pack still holds them whole.
    pub(super) fn read(self, folder: &Path) -> Result<Option<(Entry, Vec<u8>)>> {
        Reader::new(folder).read(self)
    }
}

/// Reads entries, and keeps the last pack open, since the next entry is usually in it too.
pub(super) struct Reader<'a> {
    folder: &'a Path,
    open: Option<(Pack, File)>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(folder: &'a Path) -> Self {
        Self { folder, open: None }
    }

    /// The entry at a place and its bytes, if the pack still holds them whole.
    pub(super) fn read(&mut self, place: Place) -> Result<Option<(Entry, Vec<u8>)>> {
        use io::ErrorKind::{NotFound, UnexpectedEof};
        match self.try_to_read(place) {
            Ok(found) => Ok(found),
            Err(error) if matches!(error.kind(), NotFound | UnexpectedEof) => Ok(None),
            Err(error) => Err(error).doing("read", &place.pack.path(self.folder)),
        }
    }

    fn try_to_read(&mut self, place: Place) -> io::Result<Option<(Entry, Vec<u8>)>> {
        let file = match &mut self.open {
            Some((pack, file)) if *pack == place.pack => file,
            other => &mut other.insert((place.pack, File::open(place.pack.path(self.folder))?)).1,
        };
        let mut header = [0; HEADER as usize];
        file.read_exact_at(&mut header, place.offset)?;
        let entry = Entry::parse(&header, place.pack, place.offset);
        let Some(entry) = entry.filter(|entry| entry.kind != Kind::Gap) else {
            return Ok(None);
        };
        let mut bytes = vec![0; entry.place.length as usize];
        file.read_exact_at(&mut bytes, place.offset + HEADER)?;
        Ok(entry.matches(&bytes).then_some((entry, bytes)))
    }
}

impl Entry {
    /// What it stands for, as the index and a survey name it.
    pub(super) fn object(&self) -> (Kind, [u8; 32]) {
        (self.kind.of_object(), self.digest)
    }

    /// Whether these are the bytes that it was written with.
    fn matches(&self, bytes: &[u8]) -> bool {
        match bytes.split_last_chunk() {
            Some((body, check)) if self.kind == Kind::Outline => {
                outline_check(&self.digest, body) == *check
            }
            _ => self.kind.digest(bytes) == self.digest,
        }
    }

    pub(super) fn header(&self) -> [u8; HEADER as usize] {
        let mut header = [0; HEADER as usize];
        header[..4].copy_from_slice(&MAGIC);
        header[4] = self.kind as u8;
        header[5..9].copy_from_slice(&self.place.length.to_be_bytes());
        header[9..41].copy_from_slice(&self.digest);
        let check = blake3::Hasher::new()
            .update(&header[..41])
            .update(&self.place.pack.number.to_be_bytes())
            .update(&self.place.offset.to_be_bytes())
            .finalize();
        header[41..].copy_from_slice(&check.as_bytes()[..8]);
        header
    }

    fn parse(header: &[u8; HEADER as usize], pack: Pack, offset: u64) -> Option<Self> {
        let fields = header.strip_prefix(&MAGIC)?;
        let kinds = [Kind::Blob, Kind::Record, Kind::Execution, Kind::Gap, Kind::Outline];
        let entry = Self {
            kind: kinds.into_iter().find(|kind| *kind as u8 == fields[0])?,
            digest: fields[5..37].try_into().ok()?,
            place: Place {
                pack,
                offset,
                length: u32::from_be_bytes(fields[1..5].try_into().ok()?),
            },
        };
        (entry.header() == *header).then_some(entry)
    }
}

/// Writes entries one after another.
pub(super) struct Appender {
    out: io::BufWriter<File>,
    path: PathBuf,
    pack: Pack,
    pub(super) end: u64,
}

impl Appender {
    /// Opens a file as `pack`, and drops whatever it holds after `end`.
    pub(super) fn open(path: PathBuf, pack: Pack, end: u64) -> Result<Self> {
        let mut options = File::options();
        let file = options.append(true).create(true).open(&path);
        let file = file.doing("write", &path)?;
        if file.metadata().doing("write", &path)?.len() != end {
            file.set_len(end).doing("write", &path)?;
        }
        Ok(Self { out: io::BufWriter::with_capacity(1 << 16, file), path, pack, end })
    }

    pub(super) fn push(&mut self, kind: Kind, digest: [u8; 32], bytes: &[u8]) -> Result<Entry> {
        use io::Write;
        let length = u32::try_from(bytes.len()).map_err(io::Error::other);
        let place =
            Place { pack: self.pack, offset: self.end, length: length.doing("write", &self.path)? };
        let entry = Entry { kind, digest, place };
        (self.out.write_all(&entry.header()))
            .and_then(|()| self.out.write_all(bytes))
            .doing("write", &self.path)?;
        self.end = place.end();
        Ok(entry)
    }

    /// Returns once all that was pushed would survive a crash.
    pub(super) fn sync(&mut self) -> Result<()> {
        io::Write::flush(&mut self.out)
            .and_then(|()| self.out.get_ref().sync_data())
            .doing("write", &self.path)
    }

    /// Takes back all that was pushed after `end`. If even that fails, the next scan passes over it.
    pub(super) fn roll_back(self, end: u64) {
        let (file, _unwritten) = self.out.into_parts();
        let _ = file.set_len(end);
    }
}
