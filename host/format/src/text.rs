//! Text files as editors and shells save them.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Decodes UTF-8, or UTF-16 with a byte order mark, which is dropped. None if it is neither.
pub fn decode(bytes: Vec<u8>) -> Option<String> {
    let (text, is_malformed) = decode_lossy(&bytes);
    (!is_malformed).then(|| text.into_owned())
}

/// The same, with U+FFFD for whatever is malformed, and whether anything was.
pub fn decode_lossy(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (text, is_malformed)
}

/// The same for a stream. Bytes that are neither pass through, for the reader to refuse.
pub fn text_reader<R: Read>(bytes: R) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// The line and the column, each from 1, of a byte in a text.
pub fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let column = before.chars().rev().take_while(|c| *c != '\n').count();
    (before.matches('\n').count() + 1, column + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_order_mark_reads_the_same() {
        for bytes in
            [&b"\xc3\xa9"[..], b"\xef\xbb\xbf\xc3\xa9", b"\xff\xfe\xe9\0", b"\xfe\xff\0\xe9"]
        {
            assert_eq!(decode(bytes.into()).as_deref(), Some("é"));
        }
        assert_eq!(decode(b"\xe9".into()), None);
        assert_eq!(decode(b"\xff\xfe\xe9".into()), None);
    }
}
