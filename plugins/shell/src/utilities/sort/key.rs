//! The keys of `sort`, as in the C locale.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::call::Result;
use crate::options::Options;

const FLAGS: &str = "nghVMrfbd";
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

pub(super) struct Key {
    start: Position,
    end: Option<Position>,
    separator: Option<u8>,
    /// The letters of its options.
    flags: String,
    is_reversed: bool,
}

#[derive(Default)]
struct Position {
    /// How many fields come before it.
    field: usize,
    /// The number of its character in the field, or 0 for the field's own edge.
    character: usize,
}

/// What is compared of a line. All the values of one key are of one kind.
#[derive(PartialEq, PartialOrd)]
pub(super) enum Value<'a> {
    Text(Cow<'a, [u8]>),
    /// The nearest float, and then the whole part, which tells long numbers apart.
    Number(f64, i128),
    /// A version's runs of other characters, each with the number after it.
    Version(Vec<(Vec<u16>, u128)>),
}

/// Where a line goes on after so many fields. Without a separator, a field starts with its blanks.
pub(super) fn after_fields(line: &[u8], count: usize, separator: Option<u8>) -> usize {
    let mut position = 0;
    for _ in 0..count.min(line.len()) {
        position = (field_end(line, position, separator) + usize::from(separator.is_some()))
            .min(line.len());
    }
    position
}

fn field_end(line: &[u8], start: usize, separator: Option<u8>) -> usize {
    match separator {
        Some(separator) => skip(line, start, |byte| byte != separator),
        None => skip(line, skip(line, start, is_blank), |byte| !is_blank(byte)),
    }
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn skip(line: &[u8], start: usize, test: impl Fn(u8) -> bool) -> usize {
    start + line[start..].iter().take_while(|byte| test(**byte)).count()
}

impl Position {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim_end_matches(|c| FLAGS.contains(c));
        let (field, character) = text.split_once('.').unwrap_or((text, "0"));
        Some(Self {
            field: field.parse::<usize>().ok()?.checked_sub(1)?,
            character: character.parse().ok()?,
        })
    }
}

impl Key {
    pub(super) fn all(options: &Options) -> Result<Vec<Self>> {
        let separator = match options.value("t").map(str::as_bytes) {
            None => None,
            Some([byte]) => Some(*byte),
            Some(_) => {
                return Err(r"the separator must be one character; write a tab as $'\t'".into());
            }
        };
        let global: String = FLAGS.chars().filter(|flag| options.has(&flag.to_string())).collect();
        let parse = |text: &str| {
            let (start, end) = text.split_once(',').unwrap_or((text, ""));
            let own: String = text.chars().filter(|c| FLAGS.contains(*c)).collect();
            let flags = if own.is_empty() { global.clone() } else { own };
            let end = if end.is_empty() { None } else { Some(Position::parse(end)?) };
            Some(Self {
                start: Position::parse(start)?,
                end,
                separator,
                is_reversed: flags.contains('r'),
                flags,
            })
        };
        let texts = options.values("k").chain((!options.has("k")).then_some("1"));
        texts.map(|text| Ok(parse(text).ok_or_else(|| format!("invalid key '{text}'"))?)).collect()
    }

    /// Where a position's characters are counted from.
    fn field_start(&self, line: &[u8], position: &Position) -> usize {
        let start = after_fields(line, position.field, self.separator);
        if self.flags.contains('b') { skip(line, start, is_blank) } else { start }
    }

    pub(super) fn value<'a>(&self, line: &'a [u8]) -> Value<'a> {
        let start = self
            .field_start(line, &self.start)
            .saturating_add(self.start.character.saturating_sub(1));
        let end = match &self.end {
            None => line.len(),
            Some(end) if end.character == 0 => {
                field_end(line, self.field_start(line, end), self.separator)
            }
            Some(end) => self.field_start(line, end).saturating_add(end.character).min(line.len()),
        };
        let mut text = Cow::from(line.get(start..end).unwrap_or_default());
        for flag in self.flags.chars() {
            match flag {
                'n' | 'g' | 'h' => return number(text.trim_ascii_start(), flag),
                'V' => return version(&text),
                'M' => {
                    let start = text.trim_ascii_start().get(..3).unwrap_or_default();
                    let month =
                        MONTHS.iter().position(|name| name.as_bytes().eq_ignore_ascii_case(start));
                    return Value::Number(month.map_or(-1.0, |month| month as f64), 0);
                }
                'f' => text.to_mut().make_ascii_uppercase(),
                'd' => text.to_mut().retain(|byte| byte.is_ascii_alphanumeric() || is_blank(*byte)),
                _ => {}
            }
        }
        Value::Text(text)
    }

    pub(super) fn compare(&self, a: &Value<'_>, b: &Value<'_>) -> Ordering {
        let order = a.partial_cmp(b).unwrap_or(Ordering::Equal);
        if self.is_reversed { order.reverse() } else { order }
    }
}

/// The number that a text starts with, as `-n`, `-g` or `-h` reads it.
fn number(text: &[u8], flag: char) -> Value<'static> {
    let digits = |start| skip(text, start, |byte| byte.is_ascii_digit());
    let is_at =
        |index: usize, bytes: &[u8]| text.get(index).is_some_and(|byte| bytes.contains(byte));
    let whole = digits(is_at(0, if flag == 'g' { b"+-" } else { b"-" }).into());
    let mut end = if is_at(whole, b".") { digits(whole + 1) } else { whole };
    let exponent = end + 1 + usize::from(is_at(end + 1, b"+-"));
    if flag == 'g' && is_at(end, b"eE") && is_at(exponent, b"0123456789") {
        end = digits(exponent);
    }
    let part = |end: usize| str::from_utf8(&text[..end]).unwrap_or_default();
    let value = part(end).parse().unwrap_or(if flag == 'g' { f64::NEG_INFINITY } else { 0.0 });
    let power = b"KMGTPE".iter().position(|unit| is_at(end, &[*unit, unit.to_ascii_lowercase()]));
    match flag {
        'n' => Value::Number(value, part(whole).parse().unwrap_or(0)),
        'h' => Value::Number(value * 1024_f64.powi(power.map_or(0, |power| power as i32 + 1)), 0),
        _ => Value::Number(value, 0),
    }
}

fn version(text: &[u8]) -> Value<'static> {
    // `~` comes before the end of a run, then come letters, and then all else.
    const END: u16 = 1;
    let rank = |&byte: &u8| match byte {
        b'~' => 0,
        _ if byte.is_ascii_alphabetic() => u16::from(byte),
        _ => u16::from(byte) + 256,
    };
    let mut parts = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let middle = skip(text, start, |byte| !byte.is_ascii_digit());
        let end = skip(text, middle, |byte| byte.is_ascii_digit());
        let number = str::from_utf8(&text[middle..end]).unwrap_or_default().parse().unwrap_or(0);
        parts.push((text[start..middle].iter().map(rank).chain([END]).collect(), number));
        start = end;
    }
    parts.push((vec![END], 0));
    Value::Version(parts)
}
