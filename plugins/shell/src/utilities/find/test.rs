//! What `find` can ask of an entry.

use std::cmp::Ordering;
use std::time::Duration;

use chrono::{NaiveDate, NaiveDateTime};
use fumehood_sdk::clock;
use fumehood_sdk::fs::{self, Kind, Metadata};
use regex::bytes::Regex;

use crate::call::{Call, Result, at};
use crate::files::{self, Found, base_name};
use crate::pattern::{self, Pattern, Syntax};
use crate::utilities::entries::changed_mode;

/// The tests that take an argument.
pub(super) const NAMES: [&str; 14] = [
    "-name",
    "-iname",
    "-path",
    "-ipath",
    "-wholename",
    "-regex",
    "-iregex",
    "-type",
    "-size",
    "-mtime",
    "-mmin",
    "-newer",
    "-newermt",
    "-perm",
];

pub(super) enum Test {
    Name(Regex),
    Path(Regex),
    Expression(Pattern),
    /// The letters of the kinds that pass.
    Type(String),
    Empty,
    Size {
        bound: Bound,
        unit: u64,
    },
    Age {
        bound: Bound,
        unit: u64,
        now: Duration,
    },
    Newer(Duration),
    /// `rule` is `-` for all of the bits, `/` for any, and `=` for exactly those.
    Mode {
        rule: char,
        bits: u32,
    },
}

/// `+N`, `-N` or `N`.
pub(super) struct Bound {
    side: Ordering,
    number: u64,
}

impl Bound {
    fn parse(text: &str) -> Option<Self> {
        let side = match text.chars().next()? {
            '+' => Ordering::Greater,
            '-' => Ordering::Less,
            _ => Ordering::Equal,
        };
        Some(Self { side, number: text.trim_start_matches(['+', '-']).parse().ok()? })
    }

    fn holds(&self, number: u64) -> bool {
        number.cmp(&self.number) == self.side
    }
}

impl Test {
    pub(super) const EXECUTABLE: Self = Self::Mode { rule: '/', bits: 0o100 };

    pub(super) fn parse(
        call: &Call<'_>,
        name: &str,
        text: &str,
        syntax: Option<Syntax>,
    ) -> Result<Self> {
        let ignores_case = name.starts_with("-i");
        let age = |unit| Some(Self::Age { bound: Bound::parse(text)?, unit, now: clock::now() });
        let test = match name {
            "-name" | "-iname" => Some(Self::Name(pattern::glob(text, ignores_case)?)),
            "-path" | "-ipath" | "-wholename" => {
                Some(Self::Path(pattern::glob(text, ignores_case)?))
            }
            "-regex" | "-iregex" => Some(Self::Expression(expression(text, syntax, ignores_case)?)),
            "-type" => {
                let is_kind = |letter: &str| letter.len() == 1 && "fdlpsbc".contains(letter);
                text.split(',').all(is_kind).then(|| Self::Type(text.to_owned()))
            }
            "-size" => size(text),
            "-mtime" => age(86_400),
            "-mmin" => age(60),
            "-newer" => {
                Some(Self::Newer(fs::metadata(call.path(text)).map_err(at(text))?.modified))
            }
            "-newermt" => date(text).map(Self::Newer),
            _ => mode(text),
        };
        Ok(test.ok_or_else(|| format!("invalid argument `{text}' to `{name}'"))?)
    }

    pub(super) fn holds(&self, found: &Found) -> Result<bool> {
        Ok(match self {
            Self::Name(glob) => glob.is_match(base_name(&found.shown).as_bytes()),
            Self::Path(glob) => glob.is_match(found.shown.as_bytes()),
            Self::Expression(pattern) => pattern.is_match(found.shown.as_bytes())?,
            Self::Type(letters) => letters.contains(letter(found.kind)),
            Self::Empty if found.kind == Kind::Dir => {
                fs::read_dir(&found.path).map_err(at(&found.shown))?.is_empty()
            }
            Self::Empty => found.kind == Kind::File && metadata(found)?.size == 0,
            Self::Size { bound, unit } => bound.holds(metadata(found)?.size.div_ceil(*unit)),
            Self::Age { bound, unit, now } => {
                bound.holds(now.saturating_sub(metadata(found)?.modified).as_secs() / unit)
            }
            Self::Newer(time) => metadata(found)?.modified > *time,
            Self::Mode { rule, bits } => match (rule, files::mode(&found.path, found.kind)) {
                ('-', mode) => mode & bits == *bits,
                ('/', mode) => mode & bits != 0,
                (_, mode) => mode == *bits,
            },
        })
    }
}

pub(super) fn letter(kind: Kind) -> char {
    match kind {
        Kind::File => 'f',
        Kind::Dir => 'd',
        Kind::Symlink => 'l',
        _ => 'p',
    }
}

pub(super) fn metadata(found: &Found) -> Result<Metadata> {
    let path = &found.path;
    let read =
        if found.kind == Kind::Symlink { fs::symlink_metadata(path) } else { fs::metadata(path) };
    Ok(read.map_err(at(&found.shown))?)
}

fn expression(text: &str, syntax: Option<Syntax>, ignores_case: bool) -> Result<Pattern> {
    // Emacs's syntax is the basic one, but for `+` and `?`.
    let basic =
        text.replace('+', r"\+").replace('?', r"\?").replace(r"\\+", "+").replace(r"\\?", "?");
    let source = match syntax {
        Some(syntax) => pattern::translate(text, syntax, false)?,
        None => pattern::translate(&basic, Syntax::Basic, false)?,
    };
    Pattern::new(&format!(r"(?s{})\A(?:{source})\z", if ignores_case { "i" } else { "" }), false)
}

fn size(text: &str) -> Option<Test> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match &text[number.len()..] {
        "c" => 1,
        "" | "b" => 512,
        "k" => 1 << 10,
        "M" => 1 << 20,
        "G" => 1 << 30,
        _ => return None,
    };
    Some(Test::Size { bound: Bound::parse(number)?, unit })
}

fn date(text: &str) -> Option<Duration> {
    let day = text.parse::<NaiveDate>().ok().map(NaiveDateTime::from);
    let time = day.or_else(|| text.replace(' ', "T").parse().ok())?;
    Some(Duration::from_secs(time.and_utc().timestamp().try_into().ok()?))
}

fn mode(text: &str) -> Option<Test> {
    let rule = text.chars().next().filter(|c| matches!(c, '-' | '/')).unwrap_or('=');
    let text = text.trim_start_matches(rule);
    Some(Test::Mode { rule, bits: changed_mode(text, 0, false).ok()? })
}
