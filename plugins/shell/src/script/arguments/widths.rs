//! Fills in the fields of `printf` that are wider than bashkit allows.

use crate::formatting::{Field, Piece, pieces};

/// bashkit's most for a width or a precision.
const MOST: usize = 10_000;

/// A format and its values that print the same, if some field is too wide.
pub(super) fn without_wide_fields(format: &str, values: &[String]) -> Option<Vec<String>> {
    let has_long_number =
        format.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > 4);
    if !has_long_number && !format.contains('*') {
        return None;
    }
    let mut unrolled = String::new();
    let mut kept = Vec::new();
    let mut left = values.iter().map(String::as_str);
    let mut has_wide = false;
    // The format is used again while values are left.
    loop {
        let count = left.len();
        for piece in pieces(format.as_bytes()) {
            match piece {
                Piece::Text(text) => unrolled += &str::from_utf8(text).ok()?.replace('%', "%%"),
                Piece::Field(mut field) => {
                    field.fill_stars(|| left.next().unwrap_or("0").parse().ok())?;
                    let value = left.next().unwrap_or_default();
                    if field.width.max(field.precision.unwrap_or(0)) > MOST {
                        has_wide = true;
                        unrolled += "%s";
                        kept.push(String::from_utf8(filled(&field, value)?).ok()?);
                    } else {
                        unrolled += &field.to_string();
                        kept.push(value.to_owned());
                    }
                }
            }
        }
        if left.len() == 0 || left.len() == count {
            return has_wide.then(|| [vec![unrolled], kept].concat());
        }
    }
}

/// What a field prints, unless it is one that only bashkit knows.
fn filled(field: &Field, value: &str) -> Option<Vec<u8>> {
    let number = if value.is_empty() { "0" } else { value };
    Some(match field.letter {
        b's' => field.text(value.as_bytes(), false),
        b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => field.integer(number.parse().ok()?),
        b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => field.float(number.parse().ok()?),
        _ => return None,
    })
}
