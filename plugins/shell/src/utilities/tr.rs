//! `tr`, which works on bytes, as GNU's does.

use crate::call::{Call, Result};
use crate::options::Options;
use crate::pattern;
use crate::streams::escape;

const OPTIONS: &str = "c|C|complement d|delete s|squeeze-repeats t|truncate-set1";

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::parse_until(call.args, OPTIONS, 1)?;
    let deletes = options.has("d");
    let squeezes = options.has("s");
    let count = options.operands.len();
    let takes_two = deletes == squeezes;
    if count == 0 || (count == 1 && takes_two) {
        return Err("missing operand".into());
    }
    if count > 2 || (count == 2 && deletes && !squeezes) {
        return Err(format!("extra operand '{}'", options.operands[count - 1]).into());
    }
    let mut first = set(&options.operands[0], 0)?;
    if options.has("c") {
        first = (0..=u8::MAX).filter(|byte| !first.contains(byte)).collect();
    }
    let second = options.operands.get(1).map(|text| set(text, first.len())).transpose()?;
    // What each byte becomes, unless it is deleted.
    let mut table: Vec<Option<u8>> = (0..=u8::MAX).map(Some).collect();
    for (index, &byte) in first.iter().enumerate() {
        table[usize::from(byte)] = match &second {
            _ if deletes => None,
            Some(second) if index < second.len() => Some(second[index]),
            Some(second) if !options.has("t") => {
                Some(*second.last().ok_or("the second set must not be empty")?)
            }
            _ => continue,
        };
    }
    let mut is_squeezed = [false; 256];
    for &byte in second.as_ref().unwrap_or(&first) {
        is_squeezed[usize::from(byte)] = squeezes;
    }
    let mut last = None;
    while let Some(chunk) = call.stdin.chunk().await? {
        for byte in chunk.into_iter().filter_map(|byte| table[usize::from(byte)]) {
            if last.replace(byte) != Some(byte) || !is_squeezed[usize::from(byte)] {
                call.out.push(byte);
            }
        }
        call.flush().await?;
    }
    Ok(0)
}

/// The bytes of a set. `[c*]` fills it up to the length of the other.
fn set(text: &str, other_length: usize) -> Result<Vec<u8>> {
    let text = escape::decode(text.as_bytes());
    let mut rest = &*text;
    let mut bytes = Vec::new();
    let mut filler = None;
    while !rest.is_empty() {
        if let Some(inside) = rest.strip_prefix(b"[:")
            && let Some(length) = memchr::memmem::find(inside, b":]")
        {
            bytes.extend(class(&inside[..length])?);
            rest = &inside[length + 2..];
        } else if let [b'[', b'=', byte, b'=', b']', after @ ..] = rest {
            bytes.push(*byte);
            rest = after;
        } else if let Some((byte, count)) = take_repeat(&mut rest) {
            filler = filler.or((count == 0).then_some((bytes.len(), byte)));
            bytes.extend(std::iter::repeat_n(byte, count));
        } else {
            let low = take_byte(&mut rest);
            let mut high = low;
            if let [b'-', _, ..] = rest {
                rest = &rest[1..];
                high = take_byte(&mut rest);
            }
            if high < low {
                return Err(format!(
                    "the range '{}-{}' is in reverse order",
                    char::from(low),
                    char::from(high)
                )
                .into());
            }
            bytes.extend(low..=high);
        }
    }
    if let Some((place, byte)) = filler {
        let missing = other_length.saturating_sub(bytes.len());
        bytes.splice(place..place, std::iter::repeat_n(byte, missing));
    }
    Ok(bytes)
}

/// Takes `[c*N]`, and returns the byte and the count.
fn take_repeat(text: &mut &[u8]) -> Option<(u8, usize)> {
    let mut rest = text.strip_prefix(b"[")?;
    let byte = take_byte(&mut rest);
    let rest = rest.strip_prefix(b"*")?;
    let length = memchr::memchr(b']', rest)?;
    let count = if length == 0 { 0 } else { str::from_utf8(&rest[..length]).ok()?.parse().ok()? };
    *text = &rest[length + 1..];
    Some((byte, count))
}

fn take_byte(text: &mut &[u8]) -> u8 {
    let first = text.split_off_first().copied().unwrap_or_default();
    if first != b'\\' {
        return first;
    }
    let digits = text.iter().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
    if digits > 0 {
        let digits = text.split_off(..digits).unwrap_or_default();
        return digits.iter().fold(0, |sum, digit| sum << 3 | (digit - b'0'));
    }
    match text.split_off_first().copied() {
        Some(b'b') => 8,
        Some(letter) => pattern::control(letter.into()).map_or(letter, |control| control as u8),
        None => first,
    }
}

fn class(name: &[u8]) -> Result<Vec<u8>> {
    let is_member: fn(&u8) -> bool = match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| b" \t".contains(byte),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| byte.is_ascii_graphic() || *byte == b' ',
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| byte.is_ascii_whitespace() || *byte == 0x0b,
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => {
            return Err(
                format!("invalid character class '{}'", String::from_utf8_lossy(name)).into()
            );
        }
    };
    Ok((0..=u8::MAX).filter(is_member).collect())
}
