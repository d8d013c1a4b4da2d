//! The tokens of an awk program.

use crate::awk::value::leading_number;
use crate::pattern;

/// Each comes before those that it starts with.
const SYMBOLS: &str = "**= ** ++ -- += -= *= /= %= ^= == != <= >= >> && || !~ \
    { } ( ) [ ] ; , + - * / % ^ ! < > = ~ ? : | $ \n";
const KEYWORDS: &str = "BEGIN BEGINFILE END ENDFILE break case continue default delete do else exit for func \
    function getline if in next nextfile print printf return switch while";
/// Each function, with the least and the most arguments that it takes. 9 stands for any number.
const BUILTINS: &str = "and:29 asort:13 asorti:13 atan2:22 close:12 compl:11 cos:11 exp:11 fflush:01 gensub:34 \
    gsub:23 index:22 int:11 isarray:11 length:01 log:11 lshift:22 match:23 mktime:12 or:29 patsplit:23 rand:00 \
    rshift:22 sin:11 split:24 sprintf:19 sqrt:11 srand:01 strftime:03 strtonum:11 sub:23 substr:23 system:11 \
    systime:00 tolower:11 toupper:11 typeof:11 xor:29";

#[derive(Clone, PartialEq)]
pub(super) enum Token {
    Number(f64),
    String(Vec<u8>),
    Regex(Vec<u8>),
    Name(String),
    /// A name with a parenthesis right after it.
    Called(String),
    /// An operator, a keyword or a line break.
    Symbol(&'static str),
    End,
}

/// A token, and where it starts.
pub(super) struct Lexeme {
    pub(super) token: Token,
    pub(super) start: usize,
}

pub(super) struct Builtin {
    pub(super) name: &'static str,
    pub(super) arguments: std::ops::RangeInclusive<usize>,
}

pub(super) fn builtin(name: &str) -> Option<Builtin> {
    let (name, counts) = BUILTINS
        .split(' ')
        .filter_map(|entry| entry.split_once(':'))
        .find(|entry| entry.0 == name)?;
    let [least, most] = [0, 1].map(|place| usize::from(counts.as_bytes()[place] - b'0'));
    Some(Builtin { name, arguments: least..=if most == 9 { usize::MAX } else { most } })
}

/// The tokens of a program, or the place of a mistake.
pub(super) fn split(source: &[u8]) -> Result<Vec<Lexeme>, usize> {
    let mut lexemes: Vec<Lexeme> = Vec::new();
    let mut rest = source;
    loop {
        let start = source.len() - rest.len();
        let follows_value = lexemes.last().is_some_and(|last| {
            !matches!(last.token, Token::Symbol(symbol) if !matches!(symbol, ")" | "]" | "++" | "--"))
        });
        match rest {
            [] => {
                lexemes.push(Lexeme { token: Token::End, start });
                return Ok(lexemes);
            }
            [b' ' | b'\t' | b'\r', after @ ..] | [b'\\', b'\n', after @ ..] => rest = after,
            [b'#', ..] => rest = &rest[memchr::memchr(b'\n', rest).unwrap_or(rest.len())..],
            _ => {
                lexemes.push(Lexeme { token: take(&mut rest, follows_value).ok_or(start)?, start })
            }
        }
    }
}

fn take(rest: &mut &[u8], follows_value: bool) -> Option<Token> {
    Some(match **rest {
        [b'"', ..] => Token::String(unescape(take_quoted(rest)?)),
        [b'/', ..] if !follows_value => Token::Regex(take_quoted(rest)?.to_vec()),
        [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => {
            *rest = &rest[2..];
            Token::Number(take_digits(rest, 16, 16)? as f64)
        }
        [b'0'..=b'9' | b'.', ..] => {
            let (number, length) = leading_number(rest)?;
            *rest = &rest[length..];
            Token::Number(number)
        }
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
            let length = rest
                .iter()
                .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
                .count();
            let name = str::from_utf8(rest.split_off(..length)?).ok()?;
            match KEYWORDS.split(' ').find(|keyword| *keyword == name) {
                Some(keyword) => Token::Symbol(keyword),
                None if rest.starts_with(b"(") => Token::Called(name.to_owned()),
                None => Token::Name(name.to_owned()),
            }
        }
        _ => {
            let symbol = SYMBOLS.split(' ').find(|symbol| rest.starts_with(symbol.as_bytes()))?;
            *rest = &rest[symbol.len()..];
            Token::Symbol(match symbol {
                "**" => "^",
                "**=" => "^=",
                _ => symbol,
            })
        }
    })
}

/// Takes a string or a regular expression, and returns what is between its marks.
fn take_quoted<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let text = *rest;
    let mut end = 1;
    while text.get(end).filter(|byte| **byte != b'\n')? != &text[0] {
        end += match text[end] {
            b'\\' => 2,
            b'[' if text[0] == b'/' => bracket_length(&text[end..]).unwrap_or(1),
            _ => 1,
        };
    }
    *rest = &text[end + 1..];
    Some(&text[1..end])
}

/// The length of the bracket expression that starts a text.
pub(in crate::awk) fn bracket_length(text: &[u8]) -> Option<usize> {
    let first = if text.get(1) == Some(&b'^') { 2 } else { 1 };
    let mut end = first;
    loop {
        end += match text.get(end..)? {
            [] => return None,
            [b']', ..] if end > first => return Some(end + 1),
            [b'[', b':', rest @ ..] => {
                memchr::memmem::find(rest, b":]").map_or(1, |length| length + 4)
            }
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
}

/// Takes up to this many digits, and returns their number if there are any.
pub(in crate::awk) fn take_digits(rest: &mut &[u8], radix: u32, most: usize) -> Option<u64> {
    let length =
        rest.iter().take(most).take_while(|byte| char::from(**byte).is_digit(radix)).count();
    u64::from_str_radix(str::from_utf8(rest.split_off(..length)?).ok()?, radix).ok()
}

/// The bytes of a string, or of a value on the command line.
pub(in crate::awk) fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some(&byte) = text.split_off_first() {
        if byte != b'\\' {
            bytes.push(byte);
        } else if let Some(code) = take_digits(&mut text, 8, 3) {
            bytes.push(code as u8);
        } else {
            match text.split_off_first().copied() {
                Some(b'\n') => {}
                Some(b'b') => bytes.push(8),
                Some(b'x') if let Some(code) = take_digits(&mut text, 16, 2) => {
                    bytes.push(code as u8)
                }
                Some(plain @ (b'"' | b'\\' | b'/')) => bytes.push(plain),
                Some(letter) if let Some(control) = pattern::control(letter.into()) => {
                    bytes.push(control as u8)
                }
                // It stays, so that a string such as "\." serves as a regular expression.
                other => bytes.extend([byte].into_iter().chain(other)),
            }
        }
    }
    bytes
}
