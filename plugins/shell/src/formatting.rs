//! The fields of a format, as C's `printf` has them.

use std::fmt::{self, Display};

/// Past this many decimals, those of every `f64` are 0.
const MOST_DECIMALS: usize = 1100;

pub(crate) enum Piece<'a> {
    Text(&'a [u8]),
    Field(Field),
}

#[derive(Default)]
pub(crate) struct Field {
    flags: Vec<u8>,
    pub(crate) width: usize,
    pub(crate) precision: Option<usize>,
    has_star_width: bool,
    has_star_precision: bool,
    pub(crate) letter: u8,
}

/// Splits a format. `%%`, and a field that is cut short, are text.
pub(crate) fn pieces(mut format: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let length = match format {
            [] => return None,
            [b'%', b'%', rest @ ..] => {
                format = rest;
                return Some(Piece::Text(b"%"));
            }
            [b'%', rest @ ..] => match Field::parse(rest) {
                Some((field, rest)) => {
                    format = rest;
                    return Some(Piece::Field(field));
                }
                None => format.len(),
            },
            _ => memchr::memchr(b'%', format).unwrap_or(format.len()),
        };
        format.split_off(..length).map(Piece::Text)
    })
}

fn take_while<'a>(text: &mut &'a [u8], set: &[u8]) -> &'a [u8] {
    let length = text.iter().take_while(|byte| set.contains(byte)).count();
    text.split_off(..length).unwrap_or_default()
}

fn take_number(text: &mut &[u8]) -> usize {
    let add = |sum: usize, digit: &u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
    take_while(text, b"0123456789").iter().fold(0, add)
}

impl Field {
    fn parse(mut text: &[u8]) -> Option<(Self, &[u8])> {
        let mut field =
            Self { flags: take_while(&mut text, b"-+ #0'").to_vec(), ..Self::default() };
        field.has_star_width = !take_while(&mut text, b"*").is_empty();
        field.width = take_number(&mut text);
        if !take_while(&mut text, b".").is_empty() {
            field.has_star_precision = !take_while(&mut text, b"*").is_empty();
            field.precision = Some(take_number(&mut text));
        }
        take_while(&mut text, b"hlL");
        field.letter = *text.split_off_first()?;
        Some((field, text))
    }

    /// Takes the width and the precision from the values, where the format has `*`.
    pub(crate) fn fill_stars(&mut self, mut next: impl FnMut() -> Option<i64>) -> Option<()> {
        if self.has_star_width {
            let width = next()?;
            self.flags.extend((width < 0).then_some(b'-'));
            self.width = width.unsigned_abs().try_into().ok()?;
        }
        if self.has_star_precision {
            self.precision = next()?.try_into().ok();
        }
        Some(())
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    /// Text, cut and padded by its characters or else by its bytes.
    pub(crate) fn text(&self, text: &[u8], counts_characters: bool) -> Vec<u8> {
        let most = self.precision.unwrap_or(usize::MAX);
        let (text, length) = match str::from_utf8(text) {
            Ok(whole) if counts_characters && !text.is_ascii() => {
                let end = whole.char_indices().nth(most).map_or(text.len(), |(index, _)| index);
                (&text[..end], whole[..end].chars().count())
            }
            _ => (&text[..most.min(text.len())], most.min(text.len())),
        };
        let padding = vec![b' '; self.width.saturating_sub(length)];
        if self.has(b'-') { [text, &padding].concat() } else { [&padding, text].concat() }
    }

    pub(crate) fn integer(&self, value: i128) -> Vec<u8> {
        let bits = value as u64;
        let (prefix, digits) = match self.letter {
            b'x' => (if self.has(b'#') { "0x" } else { "" }, format!("{bits:x}")),
            b'X' => (if self.has(b'#') { "0X" } else { "" }, format!("{bits:X}")),
            b'o' => (if self.has(b'#') { "0" } else { "" }, format!("{bits:o}")),
            b'u' => ("", bits.to_string()),
            _ => (self.sign(value < 0), value.unsigned_abs().to_string()),
        };
        let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
        self.number(prefix, &(zeros + &digits), self.precision.is_none())
    }

    pub(crate) fn float(&self, value: f64) -> Vec<u8> {
        let size = value.abs();
        let precision = self.precision.unwrap_or(6);
        let mut digits = match self.letter.to_ascii_lowercase() {
            _ if !size.is_finite() => size.to_string().to_lowercase(),
            b'e' => scientific(size, precision),
            b'g' => general(size, precision.max(1), self.has(b'#')),
            _ => fixed(size, precision),
        };
        if self.letter.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
        }
        self.number(
            self.sign(value.is_sign_negative() && !value.is_nan()),
            &digits,
            size.is_finite(),
        )
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match is_negative {
            true => "-",
            false if self.has(b'+') => "+",
            false if self.has(b' ') => " ",
            false => "",
        }
    }

    fn number(&self, prefix: &str, digits: &str, may_have_zeros: bool) -> Vec<u8> {
        let room = self.width.saturating_sub(prefix.len() + digits.len());
        let text = match may_have_zeros && self.has(b'0') {
            _ if self.has(b'-') => [prefix, digits, &" ".repeat(room)].concat(),
            true => [prefix, &"0".repeat(room), digits].concat(),
            false => [&" ".repeat(room), prefix, digits].concat(),
        };
        text.into_bytes()
    }
}

impl Display for Field {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "%{}", String::from_utf8_lossy(&self.flags))?;
        if self.width > 0 {
            write!(out, "{}", self.width)?;
        }
        if let Some(precision) = self.precision {
            write!(out, ".{precision}")?;
        }
        write!(out, "{}", char::from(self.letter))
    }
}

fn fixed(size: f64, decimals: usize) -> String {
    let known = decimals.min(MOST_DECIMALS);
    format!("{size:.known$}") + &"0".repeat(decimals - known)
}

/// A number's digits with this many decimals, and its power of ten.
fn mantissa(size: f64, decimals: usize) -> (String, i64) {
    let known = decimals.min(MOST_DECIMALS);
    let text = format!("{size:.known$e}");
    let (digits, power) = text.split_once('e').unwrap_or_default();
    (digits.to_owned() + &"0".repeat(decimals - known), power.parse().unwrap_or(0))
}

fn scientific(size: f64, decimals: usize) -> String {
    let (digits, power) = mantissa(size, decimals);
    format!("{digits}e{power:+03}")
}

fn general(size: f64, significant: usize, keeps_zeros: bool) -> String {
    let trimmed = |digits: String| match digits.contains('.') && !keeps_zeros {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits,
    };
    let (digits, power) = mantissa(size, significant - 1);
    if (-4..significant as i64).contains(&power) {
        trimmed(fixed(size, (significant as i64 - 1 - power) as usize))
    } else {
        format!("{}e{power:+03}", trimmed(digits))
    }
}
