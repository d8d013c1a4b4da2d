//! POSIX's regular expressions and globs, on the regex crates.

use std::iter::Peekable;
use std::ops::Range;
use std::str::Chars;

use fancy_regex::BytesMode;
use regex::bytes::{Regex, RegexBuilder};

use crate::call::Result;

/// The size of a compiled expression is limited only by the run's memory.
const ANY_SIZE: usize = usize::MAX / 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Syntax {
    Basic,
    Extended,
    Fixed,
    Perl,
}

/// The places of a match and of its groups.
pub(crate) type Groups = Vec<Option<Range<usize>>>;

pub(crate) struct Pattern {
    /// The fast engine, unless the expression has back-references or looks around.
    automaton: Option<Regex>,
    /// The backtracking one, for those, and to find the longest of several alternatives.
    backtracker: Option<fancy_regex::Regex>,
}

impl Pattern {
    /// Compiles what [`translate`] gave. With `finds_longest`, a match is the longest, as in POSIX.
    pub(crate) fn new(source: &str, finds_longest: bool) -> Result<Self> {
        let automaton = RegexBuilder::new(source).size_limit(ANY_SIZE).build().ok();
        let finds_longest = finds_longest && source.replace(r"\|", "").contains('|');
        if automaton.is_some() && !finds_longest {
            return Ok(Self { automaton, backtracker: None });
        }
        let mut builder = fancy_regex::RegexBuilder::new(source);
        builder.bytes_mode(BytesMode::UnicodeBytes).leftmost_longest(finds_longest);
        builder.backtrack_limit(ANY_SIZE).delegate_size_limit(ANY_SIZE);
        let backtracker =
            builder.build().map_err(|error| format!("invalid expression: {error}"))?;
        Ok(Self { automaton, backtracker: Some(backtracker) })
    }

    pub(crate) fn is_match(&self, text: &[u8]) -> Result<bool> {
        match &self.automaton {
            Some(automaton) => Ok(automaton.is_match(text)),
            None => Ok(self.groups(text, 0)?.is_some()),
        }
    }

    /// Whether a quick search shows that nothing in the text matches.
    pub(crate) fn is_absent(&self, text: &[u8]) -> bool {
        self.automaton.as_ref().is_some_and(|automaton| !automaton.is_match(text))
    }

    pub(crate) fn group_count(&self) -> usize {
        let automaton = self.automaton.as_ref().map(Regex::captures_len);
        automaton.or(self.backtracker.as_ref().map(fancy_regex::Regex::captures_len)).unwrap_or(1)
    }

    /// The first match at or after `start`.
    pub(crate) fn find(&self, text: &[u8], start: usize) -> Result<Option<Range<usize>>> {
        match (&self.automaton, &self.backtracker) {
            (Some(automaton), None) => {
                Ok(automaton.find_at(text, start).map(|found| found.range()))
            }
            _ => Ok(self.groups(text, start)?.and_then(|mut groups| groups.swap_remove(0))),
        }
    }

    /// The same, with its groups.
    pub(crate) fn groups(&self, text: &[u8], mut start: usize) -> Result<Option<Groups>> {
        if let Some(automaton) = &self.automaton {
            let Some(found) = automaton.captures_at(text, start) else { return Ok(None) };
            if self.backtracker.is_none() {
                return Ok(Some(found.iter().map(|group| group.map(|one| one.range())).collect()));
            }
            start = found.get_match().start();
        }
        let Some(backtracker) = &self.backtracker else { return Ok(None) };
        let found =
            backtracker.captures_from_pos(text, start).map_err(|error| error.to_string())?;
        Ok(found.map(|all| (0..all.len()).map(|n| all.get(n).map(|one| one.range())).collect()))
    }
}

/// An expression in the regex crates' syntax. With `has_escapes`, as in sed, `\n` and `\t` are characters.
pub(crate) fn translate(text: &str, syntax: Syntax, has_escapes: bool) -> Result<String> {
    match syntax {
        Syntax::Fixed => return Ok(regex::escape(text)),
        Syntax::Perl => return Ok(text.replace(r"\<", "<").replace(r"\>", ">")),
        Syntax::Basic | Syntax::Extended => {}
    }
    let is_basic = syntax == Syntax::Basic;
    let mut out = String::new();
    let mut chars = text.chars().peekable();
    // Whether nothing precedes in this branch, so that `*` has nothing to repeat.
    let mut is_start = true;
    let mut open_groups = 0;
    while let Some(next) = chars.next() {
        let is_escaped = next == '\\';
        let c = if is_escaped { chars.next().ok_or("Trailing backslash")? } else { next };
        let is_operator = is_escaped == (is_basic && "(){|+?".contains(c));
        let was_start = std::mem::replace(&mut is_start, false);
        match c {
            '(' | '|' if is_operator => {
                open_groups += usize::from(c == '(');
                is_start = true;
                out.push(c);
            }
            ')' if is_operator && (open_groups > 0 || is_basic) => {
                open_groups = open_groups.checked_sub(1).ok_or(r"Unmatched ) or \)")?;
                out.push(c);
            }
            '^' if is_operator && (was_start || !is_basic) => {
                is_start = true;
                out.push(c);
            }
            '$' if is_operator && (!is_basic || ends_branch(&chars)) => out.push(c),
            '*' | '+' | '?' if is_operator && was_start && !is_basic => is_start = true,
            // In POSIX, `a*?` repeats twice, and is not lazy.
            '?' if is_operator && out.ends_with('*') && !out.ends_with(r"\*") => {}
            '?' if is_operator && out.ends_with('+') && !out.ends_with(r"\+") => out += "{0,1}",
            '*' | '+' | '?' if is_operator && !was_start => out.push(c),
            '{' if is_operator && let Some(bounds) = interval(&mut chars, is_basic) => {
                out += &bounds
            }
            '{' if is_operator && is_basic => return Err(r"Unmatched \{".into()),
            '.' if is_operator => out.push(c),
            '[' if is_operator => {
                out += &bracket(&mut chars, "^", has_escapes).ok_or("Unmatched [")?
            }
            '1'..='9' | 'w' | 'W' | 's' | 'S' | 'b' | 'B' | '<' | '>' if is_escaped => {
                out.extend(['\\', c]);
            }
            '`' if is_escaped => out += r"\A",
            '\'' if is_escaped => out += r"\z",
            'x' if is_escaped && has_escapes => out += &byte(&mut chars),
            _ if is_escaped && has_escapes => out += &literal(control(c).unwrap_or(c)),
            _ => out += &literal(c),
        }
    }
    if open_groups > 0 { Err(r"Unmatched ( or \(".into()) } else { Ok(out) }
}

/// The character that a backslash and this letter stand for.
pub(crate) fn control(letter: char) -> Option<char> {
    "ntrfva".find(letter).map(|index| char::from(b"\n\t\r\x0c\x0b\x07"[index]))
}

/// The number that up to two hexadecimal digits give, if there are any.
pub(crate) fn hexadecimal(chars: &mut Peekable<Chars<'_>>) -> Option<u8> {
    let digits: String = (0..2).map_while(|_| chars.next_if(char::is_ascii_hexdigit)).collect();
    u8::from_str_radix(&digits, 16).ok()
}

fn byte(chars: &mut Peekable<Chars<'_>>) -> String {
    match hexadecimal(chars) {
        Some(byte) if byte.is_ascii() => literal(byte.into()),
        Some(byte) => format!(r"(?-u:\x{byte:02x})"),
        None => "x".to_owned(),
    }
}

fn literal(c: char) -> String {
    regex::escape(c.encode_utf8(&mut [0; 4]))
}

fn ends_branch(chars: &Peekable<Chars<'_>>) -> bool {
    let next: String = chars.clone().take(2).collect();
    matches!(next.as_str(), "" | r"\)" | r"\|")
}

/// Reads the rest of `{1,3}`, if that is what follows.
fn interval(chars: &mut Peekable<Chars<'_>>, is_basic: bool) -> Option<String> {
    let mut ahead = chars.clone();
    let bounds: String =
        std::iter::from_fn(|| ahead.next_if(|c| c.is_ascii_digit() || *c == ',')).collect();
    let end = if is_basic { r"\}" } else { "}" };
    if bounds.is_empty() || !end.chars().all(|c| ahead.next() == Some(c)) {
        return None;
    }
    *chars = ahead;
    Some(format!("{{{}{bounds}}}", if bounds.starts_with(',') { "0" } else { "" }))
}

/// Reads the rest of a bracket expression, which one of `negations` may start.
fn bracket(chars: &mut Peekable<Chars<'_>>, negations: &str, has_escapes: bool) -> Option<String> {
    let is_negated = chars.next_if(|c| negations.contains(*c)).is_some();
    let mut members = String::new();
    loop {
        match chars.next()? {
            ']' if !members.is_empty() => break,
            '[' if chars.next_if_eq(&':').is_some() => {
                let name: String = chars.by_ref().take_while(|c| *c != ']').collect();
                members += &class(name.strip_suffix(':')?);
            }
            '-' if !members.is_empty() && chars.peek() != Some(&']') => members.push('-'),
            '\\' if has_escapes && chars.next_if_eq(&'x').is_some() => {
                members += &format!(r"\x{:02x}", hexadecimal(chars)?);
            }
            '\\' if has_escapes && let Some(c) = chars.peek().copied().and_then(control) => {
                chars.next();
                members.push(c);
            }
            c => members += &literal(c),
        }
    }
    Some(format!("[{}{members}]", if is_negated { "^" } else { "" }))
}

/// A class such as `[:alpha:]`, as a UTF-8 locale has it.
fn class(name: &str) -> String {
    match name {
        "alpha" => r"\p{Alphabetic}".to_owned(),
        "alnum" => r"\p{Alphabetic}0-9".to_owned(),
        "upper" => r"\p{Uppercase}".to_owned(),
        "lower" => r"\p{Lowercase}".to_owned(),
        "print" => r"\P{Cc}".to_owned(),
        _ => format!("[:{name}:]"),
    }
}

/// An expression that matches a whole text as `fnmatch` would, with `*` matching `/` too.
pub(crate) fn glob(text: &str, ignores_case: bool) -> Result<Regex> {
    let source = format!(r"(?s)\A{}\z", glob_source(text, "."));
    let built = RegexBuilder::new(&source).case_insensitive(ignores_case).build();
    Ok(built.map_err(|_| format!("invalid pattern '{text}'"))?)
}

/// A glob as an expression, in which `any` stands for each character that `*` and `?` match.
pub(crate) fn glob_source(text: &str, any: &str) -> String {
    let mut source = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let mut ahead = chars.clone();
        match c {
            '*' => source += &format!("{any}*"),
            '?' => source += any,
            '[' if let Some(set) = bracket(&mut ahead, "!^", false) => {
                chars = ahead;
                source += &set;
            }
            '\\' => source += &literal(chars.next().unwrap_or(c)),
            _ => source += &literal(c),
        }
    }
    source
}
