//! Text files as editors and shells save them.

/// Decodes UTF-8, or UTF-16 with a byte order mark, which is dropped. None if it is neither.
pub fn decode(bytes: Vec<u8>) -> Option<String> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| match rest.as_chunks() {
        (pairs, []) => {
            char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
        }
        _ => None,
    };
    match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => str::from_utf8(rest).ok().map(String::from),
        _ => String::from_utf8(bytes).ok(),
    }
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
