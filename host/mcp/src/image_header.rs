//! The kind and the size of an image, in the four formats that models take.
//!
//! A model's provider refuses a whole conversation for one bad image, so a file that lacks its end is
//! told apart too. Nothing is decoded.

/// What an image's header says.
#[derive(Debug, PartialEq)]
pub(crate) struct Header {
    pub(crate) width: u32,
    pub(crate) height: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Png,
    Jpeg,
    Gif,
    WebP,
}

impl Format {
    /// The format of a file that starts with these bytes.
    pub(crate) fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => Some(Self::Png),
            [0xff, 0xd8, 0xff, ..] => Some(Self::Jpeg),
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some(Self::Gif),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(Self::WebP),
            _ => None,
        }
    }

    pub(crate) fn media_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Gif => "image/gif",
            Self::WebP => "image/webp",
        }
    }

    /// The header of a whole file, unless the file is damaged or cut short.
    pub(crate) fn header(self, bytes: &[u8]) -> Option<Header> {
        let header = match self {
            Self::Png => png(bytes),
            Self::Jpeg => jpeg(bytes),
            Self::Gif => gif(bytes),
            Self::WebP => webp(bytes),
        };
        header.filter(|header| header.width > 0 && header.height > 0)
    }
}

fn big_endian(bytes: &[u8], at: usize, length: usize) -> Option<u32> {
    Some(bytes.get(at..at + length)?.iter().fold(0, |sum, byte| sum << 8 | u32::from(*byte)))
}

fn little_endian(bytes: &[u8], at: usize, length: usize) -> Option<u32> {
    Some(bytes.get(at..at + length)?.iter().rfold(0, |sum, byte| sum << 8 | u32::from(*byte)))
}

fn png(bytes: &[u8]) -> Option<Header> {
    let mut chunk = 8;
    let mut has_pixels = false;
    loop {
        match bytes.get(chunk + 4..chunk + 12)?.split_at(4).0 {
            b"IEND" if has_pixels => break,
            name => has_pixels |= name == b"IDAT",
        }
        chunk += 12 + big_endian(bytes, chunk, 4)? as usize;
    }
    Some(Header { width: big_endian(bytes, 16, 4)?, height: big_endian(bytes, 20, 4)? })
}

fn jpeg(bytes: &[u8]) -> Option<Header> {
    const END: [u8; 2] = [0xff, 0xd9];
    let mut segment = 2;
    loop {
        match bytes.get(segment..segment + 2)? {
            [0xff, 0xff] => segment += 1,
            // The baseline, extended and progressive frames. Few decoders take the others.
            [0xff, 0xc0..=0xc2] => break,
            [0xff, _] => segment += 2 + big_endian(bytes, segment + 2, 2)? as usize,
            _ => return None,
        }
    }
    bytes[segment..].array_windows().rfind(|pair| **pair == END)?;
    let height = big_endian(bytes, segment + 5, 2)?;
    Some(Header { width: big_endian(bytes, segment + 7, 2)?, height })
}

fn gif(bytes: &[u8]) -> Option<Header> {
    let header = Header { width: little_endian(bytes, 6, 2)?, height: little_endian(bytes, 8, 2)? };
    bytes.ends_with(b"\0;").then_some(header)
}

fn webp(bytes: &[u8]) -> Option<Header> {
    const FOURTEEN_BITS: u32 = 0x3fff;
    bytes.get(7 + little_endian(bytes, 4, 4)? as usize)?;
    match bytes.get(12..16)? {
        b"VP8 " => Some(Header {
            width: little_endian(bytes, 26, 2)? & FOURTEEN_BITS,
            height: little_endian(bytes, 28, 2)? & FOURTEEN_BITS,
        }),
        b"VP8L" => {
            let both = little_endian(bytes, 21, 4)?;
            let width = (both & FOURTEEN_BITS) + 1;
            Some(Header { width, height: (both >> 14 & FOURTEEN_BITS) + 1 })
        }
        b"VP8X" => Some(Header {
            width: little_endian(bytes, 24, 3)? + 1,
            height: little_endian(bytes, 27, 3)? + 1,
        }),
        _ => None,
    }
}
