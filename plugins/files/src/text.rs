//! Files as text. It keeps the byte order mark and the encoding, which `edit` and `diff` need.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use fumehood_sdk::fs::{self, Kind};
use fumehood_sdk::{Context, Result, bail, ensure};

/// The largest file that a tool opens.
pub(crate) const MAX_FILE: u64 = 128 << 20;
/// As in git, a NUL among this many first bytes makes a file binary.
const SNIFFED: usize = 8000;

/// A file's bytes. The size is checked first, because the first read puts a whole file on record.
pub(crate) fn load(path: &str, limit: u64) -> Result<Vec<u8>> {
    let found = fs::metadata(path)?;
    match found.kind {
        Kind::File => {}
        Kind::Dir => bail!("{path}: it is a folder, not a file"),
        _ => bail!("{path}: not a regular file"),
    }
    let (size, mib) = (found.size, limit >> 20);
    ensure!(size <= limit, "{path}: its {size} bytes are over the limit of {mib} MiB");
    Ok(fs::read(path)?)
}

/// A file's bytes, unpacked if it is gzip.
pub(crate) fn load_unpacked(path: &str) -> Result<Vec<u8>> {
    fs::decompress(load(path, MAX_FILE)?, MAX_FILE).with_context(|| path.to_owned())
}

pub(crate) struct Text<'a> {
    /// With its byte order mark, if it has one.
    pub(crate) whole: Cow<'a, str>,
    pub(crate) encoding: &'static Encoding,
    /// Whether some bytes were invalid, and are shown as U+FFFD.
    pub(crate) lossy: bool,
}

impl<'a> Text<'a> {
    /// Gives `None` for binary data.
    pub(crate) fn decode(bytes: &'a [u8]) -> Option<Self> {
        let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
        let has_nul = |bytes: &[u8]| bytes[..bytes.len().min(SNIFFED)].contains(&0);
        if !is_utf16(encoding) && has_nul(bytes) {
            return None;
        }
        let (whole, lossy) = encoding.decode_without_bom_handling(bytes);
        (!has_nul(whole.as_bytes())).then_some(Self { whole, encoding, lossy })
    }

    /// The text without its byte order mark.
    pub(crate) fn body(&self) -> &str {
        self.whole.strip_prefix('\u{feff}').unwrap_or(&self.whole)
    }
}

pub(crate) fn is_utf16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// The number of the line that a byte is on.
pub(crate) fn line_at(bytes: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &bytes[..offset]).count() + 1
}
