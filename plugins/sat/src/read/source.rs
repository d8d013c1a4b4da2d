//! A file's bytes, unpacked, with a view of those that come next.

use std::io::{self, BufRead, ErrorKind, Read};

use bzip2::bufread::MultiBzDecoder;
use fumehood_sdk::{fs, text};
use lzma_rust2::XzReader;

/// The furthest that a reader can look ahead.
pub(super) const WINDOW: usize = 256 << 10;

/// The memory that unpacking xz may take. `xz -9` needs 65 MiB.
const MAX_XZ_KIB: u32 = 256 << 10;

pub(super) struct Source {
    path: String,
    reader: Box<dyn Read>,
    buffer: Vec<u8>,
    /// The bytes of `buffer` that have been read but not consumed.
    at: usize,
    end: usize,
    /// The offset in the file of `buffer[0]`.
    start: u64,
    ended: bool,
}

impl Source {
    /// Undoes gzip, bzip2, xz, a byte order mark and UTF-16.
    pub(super) fn open(path: &str) -> io::Result<Self> {
        let mut file = fs::stream(path)?;
        let reader: Box<dyn Read> = match file.fill_buf()? {
            [b'B', b'Z', b'h', ..] => Box::new(text::decoder(MultiBzDecoder::new(file))),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
                Box::new(text::decoder(XzReader::new_mem_limit(file, true, MAX_XZ_KIB)))
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..] => return Err(still_packed(path, "zstd")),
            [b'P', b'K', 3, 4, ..] => return Err(still_packed(path, "zip")),
            _ => Box::new(file),
        };
        Ok(Self {
            path: path.to_owned(),
            reader,
            buffer: vec![0; WINDOW],
            at: 0,
            end: 0,
            start: 0,
            ended: false,
        })
    }

    /// The bytes that come next, as far as they have been read.
    #[inline]
    pub(super) fn buffered(&self) -> &[u8] {
        &self.buffer[self.at..self.end]
    }

    /// At least `least` of the bytes that come next, or all that are left.
    #[inline]
    pub(super) fn ahead(&mut self, least: usize) -> io::Result<&[u8]> {
        if self.end - self.at < least && !self.ended {
            self.refill()?;
        }
        Ok(self.buffered())
    }

    #[inline]
    pub(super) fn consume(&mut self, count: usize) {
        self.at += count;
    }

    /// How many bytes have been consumed.
    pub(super) fn offset(&self) -> u64 {
        self.start + self.at as u64
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        self.buffer.copy_within(self.at..self.end, 0);
        self.start += self.at as u64;
        (self.at, self.end) = (0, self.end - self.at);
        while self.end < WINDOW && !self.ended {
            let read = self.reader.read(&mut self.buffer[self.end..]);
            let count = read.map_err(|error| self.named(error))?;
            self.end += count;
            self.ended = count == 0;
        }
        Ok(())
    }

    /// The SDK's errors name the file already, and the other decoders' do not.
    fn named(&self, error: io::Error) -> io::Error {
        if error.to_string().starts_with(&self.path) {
            return error;
        }
        io::Error::new(error.kind(), format!("{}: cannot unpack the data: {error}", self.path))
    }
}

fn still_packed(path: &str, format: &str) -> io::Error {
    let message = format!("{path}: this is a {format} file; unpack it, or use gzip, bzip2 or xz");
    io::Error::new(ErrorKind::InvalidData, message)
}
