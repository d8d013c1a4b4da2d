//! A bundle's seal: room for a signature of all the bytes before it. It is a skippable frame at the
//! end of the Zstandard stream, so a reader that knows nothing of it reads the bundle as ever.
//!
//! ```text
//! seal = 0x184d2a5f:u32le (length + 4):u32le bytes[length] length:u32le
//! ```

use crate::sys::{self, FileExt, MetadataExt};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use super::Bundle;
use super::write::Hashing;
use crate::Result;
use fumehood_format::Doing;
use fumehood_format::bundle::{HEADER, TRAILER};

const SKIPPABLE: u32 = 0x184d_2a5f;
const MAX_SEAL: u32 = 1 << 20;

impl Bundle {
    /// Seals a bundle, in place of any seal that it has, and returns its new size. `sign` is given the
    /// bytes that the seal covers, and reads them all. The file changes whole or not at all.
    #[doc(hidden)]
    pub fn seal(
        path: &Path,
        sign: impl FnOnce(&mut dyn Read) -> io::Result<Vec<u8>>,
    ) -> Result<u64> {
        let mut file = File::open(path).doing("read", path)?;
        let old = Self::read_seal(&file, path)?;
        let write = || {
            let metadata = file.metadata()?;
            let covered =
                old.map_or(metadata.len().saturating_sub(TRAILER), |(_, covered)| covered);
            let seal = sign(&mut (&file).take(covered))?;
            let length = u32::try_from(seal.len()).ok().filter(|length| *length <= MAX_SEAL);
            let length = length.ok_or_else(|| io::Error::other("the seal is larger than 1MiB"))?;

            sys::replace_file(path, metadata.mode(), std::convert::identity, |draft| {
                let mut out = Hashing(draft, blake3::Hasher::new());
                file.rewind()?;
                io::copy(&mut file.take(covered), &mut out)?;
                out.write_all(&[&frame_header(length)[..], &seal, &length.to_le_bytes()].concat())?;
                let Hashing(draft, hasher) = out;
                draft.write_all(hasher.finalize().as_bytes())?;
                Ok(hasher.count() + TRAILER)
            })
        };
        write().doing("write", path)
    }

    /// A bundle's seal, if it has one, and how many bytes from the start of the file it covers.
    #[doc(hidden)]
    pub fn read_seal(file: &File, name: &Path) -> Result<Option<(Vec<u8>, u64)>> {
        let read = || {
            let Some(end) = file.metadata()?.len().checked_sub(TRAILER + 4) else {
                return Ok(None);
            };
            let mut length = [0; 4];
            file.read_exact_at(&mut length, end)?;
            let length = u32::from_le_bytes(length);
            let start = end.checked_sub(u64::from(length) + 8);
            let Some(start) = start.filter(|start| *start >= HEADER && length <= MAX_SEAL) else {
                return Ok(None);
            };
            let mut frame = vec![0; length as usize + 8];
            file.read_exact_at(&mut frame, start)?;
            Ok(frame.strip_prefix(&frame_header(length)[..]).map(|seal| (seal.to_vec(), start)))
        };
        read().doing("read", name)
    }
}

fn frame_header(length: u32) -> Vec<u8> {
    [SKIPPABLE.to_le_bytes(), (length + 4).to_le_bytes()].concat()
}
