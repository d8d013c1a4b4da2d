//! The members of a zip archive.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use rawzip::time::{UtcDateTime, ZipDateTimeKind};
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveWriter};

use crate::call::Result;

const LINK: u32 = 0o120_000;
const KIND: u32 = 0o170_000;

pub(super) struct Member {
    pub(super) name: String,
    pub(super) mode: u32,
    /// In seconds since 1970.
    pub(super) modified: i64,
    pub(super) size: u64,
    method: CompressionMethod,
    checksum: u32,
    packed: Vec<u8>,
}

fn damaged(error: impl std::fmt::Display) -> String {
    format!("the archive is damaged, or is no zip file: {error}")
}

fn checksum(content: &[u8]) -> u32 {
    let mut sum = flate2::Crc::new();
    sum.update(content);
    sum.sum()
}

impl Member {
    pub(super) fn new(
        name: String,
        content: &[u8],
        mode: u32,
        modified: i64,
        level: u32,
    ) -> Result<Self> {
        let mut packed = Vec::new();
        let mut encoder = DeflateEncoder::new(content, Compression::new(level.min(9)));
        encoder.read_to_end(&mut packed).map_err(|error| error.to_string())?;
        let mut method = CompressionMethod::DEFLATE;
        if packed.len() >= content.len() {
            method = CompressionMethod::STORE;
            packed = content.to_vec();
        }
        Ok(Self {
            name,
            mode,
            modified,
            size: content.len() as u64,
            method,
            checksum: checksum(content),
            packed,
        })
    }

    pub(super) fn is_folder(&self) -> bool {
        self.name.ends_with('/')
    }

    pub(super) fn is_link(&self) -> bool {
        self.mode & KIND == LINK
    }

    pub(super) fn is_stored(&self) -> bool {
        self.method == CompressionMethod::STORE
    }

    /// How it is packed, as `zip` says it.
    pub(super) fn saving(&self) -> String {
        if self.is_stored() {
            return "stored 0%".to_owned();
        }
        format!("deflated {:.0}%", 100.0 - 100.0 * self.packed.len() as f64 / self.size as f64)
    }

    pub(super) fn content(&self) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        if self.is_stored() {
            content.clone_from(&self.packed);
        } else if self.method == CompressionMethod::DEFLATE {
            DeflateDecoder::new(&*self.packed)
                .take(self.size)
                .read_to_end(&mut content)
                .map_err(damaged)?;
        } else {
            return Err(format!(
                "{}: only stored and deflated members can be read here",
                self.name
            )
            .into());
        }
        if checksum(&content) != self.checksum {
            return Err(format!("{}: bad CRC; it is damaged or encrypted", self.name).into());
        }
        Ok(content)
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Member>> {
    let archive = ZipArchive::from_slice(bytes).map_err(damaged)?;
    let mut entries = archive.entries();
    let mut members = Vec::new();
    while let Some(entry) = entries.next_entry().map_err(damaged)? {
        let modified = match entry.last_modified() {
            ZipDateTimeKind::Utc(time) => time.to_unix(),
            ZipDateTimeKind::Local(time) => {
                let day = chrono::NaiveDate::from_ymd_opt(
                    time.year().into(),
                    time.month().into(),
                    time.day().into(),
                );
                let time = day.and_then(|day| {
                    day.and_hms_opt(time.hour().into(), time.minute().into(), time.second().into())
                });
                time.map_or(0, |time| time.and_utc().timestamp())
            }
        };
        members.push(Member {
            name: String::from_utf8_lossy(entry.file_path().as_bytes()).into_owned(),
            mode: entry.mode().value(),
            modified,
            size: entry.uncompressed_size_hint(),
            method: entry.compression_method(),
            checksum: entry.crc32(),
            packed: archive.get_entry(entry.wayfinder()).map_err(damaged)?.data().to_vec(),
        });
    }
    Ok(members)
}

pub(super) fn write(members: &[Member]) -> Result<Vec<u8>> {
    let write_all = || -> std::result::Result<Vec<u8>, rawzip::Error> {
        let mut archive = ZipArchiveWriter::new(Vec::new());
        for member in members {
            let name = member.name.as_str();
            let time = UtcDateTime::from_unix(member.modified);
            if member.is_folder() {
                archive
                    .new_dir(name)
                    .last_modified(time)
                    .unix_permissions(member.mode | 0o040_000)
                    .create()?;
                continue;
            }
            let file = archive.new_file(name).compression_method(member.method).last_modified(time);
            let (mut entry, _) = file.unix_permissions(member.mode | 0o100_000).start()?;
            entry.write_all(&member.packed)?;
            entry.finish(rawzip::DataDescriptorOutput::new(member.checksum, member.size))?;
        }
        archive.finish()
    };
    Ok(write_all().map_err(|error| error.to_string())?)
}
