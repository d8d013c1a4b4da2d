//! awk's functions on text. They count characters.

use super::places::between;
use super::variables::Address;
use super::{Machine, Result};
use crate::awk::tree::Expression;
use crate::awk::tree::special::{FPAT, FS, RLENGTH, RSTART, SUBSEP};
use crate::awk::value::{Value, characters, first_length, length};
use crate::formatting::{Field, Piece, pieces};
use crate::pattern::{Groups, Pattern};

/// How a text's matches are replaced.
struct Replacing<'a> {
    pattern: &'a Pattern,
    replacement: &'a [u8],
    /// The number of the only match that is replaced, unless all are.
    only: Option<usize>,
    /// Whether `\1` stands for a group.
    has_groups: bool,
}

impl Replacing<'_> {
    /// The new text, and how many matches were replaced.
    fn apply(&self, text: &[u8]) -> Result<(Vec<u8>, usize)> {
        let mut out = Vec::new();
        let mut copied = 0;
        let mut start = 0;
        let mut last_end = None;
        let mut seen = 0;
        let mut replaced = 0;
        while start <= text.len() && self.only != Some(seen) {
            let groups = match self.has_groups {
                true => self.pattern.groups(text, start)?,
                false => self.pattern.find(text, start)?.map(|found| vec![Some(found)]),
            };
            let groups = groups.unwrap_or_default();
            let Some(found) = groups.first().cloned().flatten() else { break };
            start = found.end + if found.is_empty() { first_length(&text[found.end..]) } else { 0 };
            // An empty match does not count right after another match.
            if last_end.replace(found.end) == Some(found.end) {
                continue;
            }
            seen += 1;
            if self.only.is_none_or(|only| only == seen) {
                out.extend_from_slice(&text[copied..found.start]);
                self.write(text, &groups, &mut out);
                copied = found.end;
                replaced += 1;
            }
        }
        out.extend_from_slice(&text[copied..]);
        Ok((out, replaced))
    }

    fn write(&self, text: &[u8], groups: &Groups, out: &mut Vec<u8>) {
        let group = |number: u8| {
            groups.get(usize::from(number)).cloned().flatten().map_or(&[][..], |place| &text[place])
        };
        let mut rest = self.replacement;
        loop {
            let (bytes, after) = match rest {
                [] => return,
                [b'&', after @ ..] => (group(0), after),
                [b'\\', digit @ b'0'..=b'9', after @ ..] if self.has_groups => {
                    (group(digit - b'0'), after)
                }
                [b'\\', b'&' | b'\\', after @ ..] => (&rest[1..2], after),
                _ => rest.split_at(1),
            };
            out.extend_from_slice(bytes);
            rest = after;
        }
    }
}

impl Machine<'_> {
    pub(super) fn substring(&mut self, arguments: &[Expression]) -> Result<Value> {
        let text = self.text_of(&arguments[0])?;
        let first = self.number_of(&arguments[1])?.trunc();
        let count =
            arguments.get(2).map_or(Ok(f64::INFINITY), |count| self.number_of(count))?.trunc();
        let skipped = (first - 1.0) as usize;
        let end = ((first.max(1.0) + count - 1.0) as usize).min(text.len());
        // Only the part that is asked for needs a look.
        Ok(match &text[..end] {
            ascii if ascii.is_ascii() => Value::of(ascii.get(skipped..).unwrap_or_default()),
            _ => {
                Value::Text(characters(&text).take(end).skip(skipped).flatten().copied().collect())
            }
        })
    }

    pub(super) fn index(&self, text: &[u8], part: &[u8]) -> usize {
        let found = match self.regexes.ignores_case {
            true => memchr::memmem::find(&text.to_ascii_lowercase(), &part.to_ascii_lowercase()),
            false => memchr::memmem::find(text, part),
        };
        found.map_or(0, |start| length(&text[..start]) + 1)
    }

    pub(super) fn substitute(
        &mut self,
        arguments: &[Expression],
        is_global: bool,
    ) -> Result<Value> {
        let pattern = self.pattern_of(&arguments[0])?;
        let replacement = self.text_of(&arguments[1])?;
        let address = match arguments.get(2) {
            None => Address::Field(0),
            Some(Expression::Place(place)) => self.address(place)?,
            Some(_) => {
                return Err(
                    "the third argument of sub and gsub must be a variable or a field".into()
                );
            }
        };
        let old = self.load(&address)?;
        let replacing = Replacing {
            pattern: &pattern,
            replacement: &replacement,
            only: (!is_global).then_some(1),
            has_groups: false,
        };
        let (text, count) = replacing.apply(&self.text(&old))?;
        if count > 0 {
            self.store(address, Value::of(text))?;
        }
        Ok(Value::count(count))
    }

    /// `gensub`.
    pub(super) fn substituted(&mut self, arguments: &[Expression]) -> Result<Value> {
        let pattern = self.pattern_of(&arguments[0])?;
        let replacement = self.text_of(&arguments[1])?;
        let which = self.evaluate(&arguments[2])?;
        let is_global = matches!(self.text(&which).first(), Some(b'g' | b'G'));
        let only = (!is_global).then(|| (which.number() as usize).max(1));
        let text = match arguments.get(3) {
            Some(text) => self.text_of(text)?,
            None => self.record_text(),
        };
        let replacing =
            Replacing { pattern: &pattern, replacement: &replacement, only, has_groups: true };
        Ok(Value::of(replacing.apply(&text)?.0))
    }

    pub(super) fn find_match(&mut self, arguments: &[Expression]) -> Result<Value> {
        let text = self.text_of(&arguments[0])?;
        let groups = self.pattern_of(&arguments[1])?.groups(&text, 0)?.unwrap_or_default();
        if let Some(array) = arguments.get(2) {
            let array = self.array_of(array)?;
            let separator = self.text(self.special(SUBSEP));
            let mut array = array.borrow_mut();
            array.fill(0, []);
            for (number, place) in groups.iter().enumerate() {
                let Some(place) = place.clone() else { continue };
                let key =
                    |part: &[u8]| [number.to_string().as_bytes(), &separator, part].concat().into();
                *array.at(key(b"start")) = Value::count(length(&text[..place.start]) + 1);
                *array.at(key(b"length")) = Value::count(length(&text[place.clone()]));
                *array.at(number.to_string().as_bytes().into()) = Value::input(&text[place]);
            }
        }
        let found = groups.into_iter().next().flatten();
        let start =
            Value::count(found.as_ref().map_or(0, |found| length(&text[..found.start]) + 1));
        self.set_special(RSTART, start.clone());
        self.set_special(
            RLENGTH,
            found.map_or(Value::Number(-1.0), |found| Value::count(length(&text[found]))),
        );
        Ok(start)
    }

    /// `split`, or with `by_content`, `patsplit`.
    pub(super) fn split_into(
        &mut self,
        arguments: &[Expression],
        by_content: bool,
    ) -> Result<Value> {
        let text = self.text_of(&arguments[0])?;
        let rule = match arguments.get(2) {
            Some(rule) => self.source_of(rule)?,
            None => self.text(self.special(if by_content { FPAT } else { FS })),
        };
        let places = match by_content {
            true => self.fields_by_content(&text, &rule)?,
            false => {
                self.split(&text, &rule, matches!(arguments.get(2), Some(Expression::Regex(_))))?
            }
        };
        let count = places.len();
        if let Some(separators) = arguments.get(3) {
            let gaps = between(places.iter().cloned(), text.len()).into_iter().take(count).skip(1);
            self.array_of(separators)?
                .borrow_mut()
                .fill(1, gaps.map(|gap| Value::input(&text[gap])));
        }
        self.array_of(&arguments[1])?
            .borrow_mut()
            .fill(1, places.into_iter().map(|place| Value::input(&text[place])));
        Ok(Value::count(count))
    }

    /// What `printf` writes.
    #[inline(never)]
    pub(super) fn format(&mut self, arguments: &[Expression]) -> Result<Vec<u8>> {
        let format = self.text_of(&arguments[0])?;
        let values =
            arguments[1..].iter().map(|one| self.evaluate(one)).collect::<Result<Vec<_>>>()?;
        let lack = || {
            format!(
                "not enough arguments for the format '{}'",
                String::from_utf8_lossy(&format).escape_debug()
            )
        };
        let mut values = values.iter();
        let mut out = Vec::new();
        for piece in pieces(&format) {
            match piece {
                Piece::Text(text) => out.extend_from_slice(text),
                Piece::Field(field) if !b"cdiouxXeEfFgGs".contains(&field.letter) => {
                    out.extend(field.to_string().bytes())
                }
                Piece::Field(mut field) => {
                    field
                        .fill_stars(|| values.next().map(|value| value.number() as i64))
                        .ok_or_else(lack)?;
                    out.extend(self.filled(&field, values.next().ok_or_else(lack)?));
                }
            }
        }
        Ok(out)
    }

    fn filled(&self, field: &Field, value: &Value) -> Vec<u8> {
        match field.letter {
            b's' => field.text(&self.text(value), true),
            b'c' => match value.numeric() {
                Some(code) => field.text(
                    char::from_u32(code as u32).unwrap_or_default().to_string().as_bytes(),
                    true,
                ),
                None => field.text(characters(&self.text(value)).next().unwrap_or_default(), true),
            },
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => field.float(value.number()),
            _ if !value.number().is_finite() => field.float(value.number()),
            _ => field.integer(value.number() as i128),
        }
    }
}
