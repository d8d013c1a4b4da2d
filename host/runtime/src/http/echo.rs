//! Finding a secret in a response, in the forms in which a server may repeat it.

use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};

use super::Secret;

/// What stands in a response where a secret was echoed.
const REPLACEMENT: &[u8] = b"[secret]";
/// The length below which base64 or hex is in other such data by chance.
const SHORTEST_ENCODED: usize = 8;
/// The bytes that can start an escape or a line break.
const ESCAPES: &[u8] = b"%\\+&\r\n";
/// What may divide long base64 or hex into lines, in plain text and in JSON.
const BREAKS: [&[u8]; 4] = [b"\r\n", b"\n", br"\r\n", br"\n"];

/// Every form of some secrets.
pub(super) struct Echoes {
    forms: Vec<Form>,
    /// Whether each byte can start one.
    starts: [bool; 256],
}

/// A secret's text, or an encoding of it.
#[derive(Default)]
struct Form {
    text: String,
    is_encoded: bool,
    /// Whether the base64 digit before it has bits of the secret too.
    shares_start: bool,
    /// The same of the digit after it.
    shares_end: bool,
}

impl Echoes {
    pub(super) fn of(secrets: &[Secret]) -> Self {
        Self::new(secrets.iter().flat_map(Secret::texts).flat_map(forms).collect())
    }

    fn new(forms: Vec<Form>) -> Self {
        let mut starts = [false; 256];
        for first in forms.iter().map(|form| &form.text.as_bytes()[0]).chain(ESCAPES) {
            starts[usize::from(first.to_ascii_lowercase())] = true;
            starts[usize::from(first.to_ascii_uppercase())] = true;
        }
        Self { forms, starts }
    }

    /// Replaces each echo, in which any character may be escaped as in JSON, a URL or HTML.
    /// Letter case is ignored, since header names arrive in lower case.
    pub(super) fn redact(&self, bytes: Vec<u8>) -> Vec<u8> {
        if self.forms.is_empty() {
            return bytes;
        }
        let mut clean = Vec::with_capacity(bytes.len());
        let mut rest = bytes.as_slice();
        while let Some((&first, after_first)) = rest.split_first() {
            let Some((form, length)) = self.longest(rest) else {
                clean.push(first);
                rest = after_first;
                continue;
            };
            clean.pop_if(|last| form.shares_start && last.is_ascii_alphanumeric());
            clean.extend_from_slice(REPLACEMENT);
            let takes_next =
                form.shares_end && rest.get(length).is_some_and(u8::is_ascii_alphanumeric);
            rest = &rest[length + usize::from(takes_next)..];
        }
        clean
    }

    /// The longest echo that some bytes start with, so that a secret which starts with another leaves no tail.
    fn longest(&self, bytes: &[u8]) -> Option<(&Form, usize)> {
        if !self.starts[usize::from(bytes[0])] {
            return None;
        }
        let echoes = self.forms.iter().filter_map(|form| Some((form, form.echo_length(bytes)?)));
        echoes.max_by_key(|(_, length)| *length)
    }
}

/// A text as it is, in hex, and in both alphabets of base64 at each place that it can have in a group of three bytes.
fn forms(text: String) -> Vec<Form> {
    let hex = text.bytes().map(|byte| format!("{byte:02x}")).collect();
    let mut forms = vec![Form { text: hex, is_encoded: true, ..Form::default() }];
    for engine in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
        for offset in 0..3_usize {
            let encoded = engine.encode(" ".repeat(offset) + &text);
            let end_bit = (offset + text.len()) * 8;
            forms.push(Form {
                text: encoded[(offset * 8).div_ceil(6)..end_bit / 6].to_owned(),
                is_encoded: true,
                shares_start: offset > 0,
                shares_end: !end_bit.is_multiple_of(6),
            });
        }
    }
    forms.retain(|form| form.text.len() >= SHORTEST_ENCODED);
    forms.push(Form { text, ..Form::default() });
    forms
}

impl Form {
    /// The length of the longest spelling of it that some bytes start with.
    fn echo_length(&self, bytes: &[u8]) -> Option<usize> {
        // Most bytes differ from it before any escape could begin.
        let mut plain =
            bytes.iter().take_while(|byte| !ESCAPES.contains(byte)).zip(self.text.bytes());
        if plain.any(|(found, wanted)| !found.eq_ignore_ascii_case(&wanted)) {
            return None;
        }
        let mut characters = self.text.chars();
        // A `%` or a backslash may be the secret's own or start an escape, so every reading is followed.
        let mut ends: Vec<usize> = spellings(bytes, characters.next()?).collect();
        for character in characters {
            ends.first()?;
            let after = |end: usize| {
                let start = end + self.break_length(&bytes[end..]);
                spellings(&bytes[start..], character).map(move |more| start + more)
            };
            ends = ends.into_iter().flat_map(after).collect();
            ends.sort_unstable();
            ends.dedup();
        }
        ends.into_iter().max()
    }

    /// The length of the line break that some bytes start with, if it may have one.
    fn break_length(&self, bytes: &[u8]) -> usize {
        let found = BREAKS.iter().find(|one| self.is_encoded && bytes.starts_with(one));
        found.map_or(0, |one| one.len())
    }
}

/// The lengths of the spellings of a character that some bytes start with.
fn spellings(bytes: &[u8], character: char) -> impl Iterator<Item = usize> + use<> {
    let mut utf8 = [0; 4];
    let utf8 = character.encode_utf8(&mut utf8).as_bytes();
    let mut utf16 = [0; 2];
    let utf16 = character.encode_utf16(&mut utf16);

    let literal = bytes.get(..utf8.len()).filter(|start| start.eq_ignore_ascii_case(utf8));
    let percent = |mark: &[u8]| escaped(bytes, mark, 2, utf8.iter().copied().map(u16::from));
    let unicode = |mark: &[u8]| escaped(bytes, mark, 4, utf16.iter().copied());
    let short = |mark: &[u8]| {
        let letter = if character == '\t' { b't' } else { utf8[0] };
        let is_next = bytes.strip_prefix(mark)?.first() == Some(&letter);
        ("\"/\\\t".contains(character) && is_next).then_some(mark.len() + 1)
    };
    let plus = (character == ' ' && bytes.starts_with(b"+")).then_some(1);
    // A URL within a URL, and JSON within JSON, are escaped twice.
    [
        literal.map(<[u8]>::len),
        plus,
        percent(b"%"),
        percent(b"%25"),
        unicode(br"\u"),
        unicode(br"\\u"),
        short(br"\"),
        short(br"\\"),
        short(br"\\\"),
        entity(bytes, character),
    ]
    .into_iter()
    .flatten()
}

/// The length of some units, each as a mark and so many hex digits, if the bytes start with them.
fn escaped(
    bytes: &[u8],
    mark: &[u8],
    digits: usize,
    mut units: impl Iterator<Item = u16>,
) -> Option<usize> {
    units.try_fold(0, |length, unit| {
        let hex = str::from_utf8(bytes[length..].strip_prefix(mark)?.get(..digits)?).ok()?;
        (u16::from_str_radix(hex, 16) == Ok(unit)).then_some(length + mark.len() + digits)
    })
}

/// The length of HTML's reference to a character, if the bytes start with one.
fn entity(bytes: &[u8], character: char) -> Option<usize> {
    let rest = bytes.strip_prefix(b"&")?;
    let length = rest.iter().take(10).position(|byte| *byte == b';')?;
    let code = match str::from_utf8(&rest[..length]).ok()? {
        "amp" => '&'.into(),
        "lt" => '<'.into(),
        "gt" => '>'.into(),
        "quot" => '"'.into(),
        "apos" => '\''.into(),
        name => {
            let number = name.strip_prefix('#')?;
            let hex = number.strip_prefix(['x', 'X']);
            hex.map_or_else(|| number.parse(), |hex| u32::from_str_radix(hex, 16)).ok()?
        }
    };
    (code == u32::from(character)).then_some(length + 2)
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;

    use super::*;

    fn secret(scheme: &str, hidden: &str) -> Secret {
        let text = format!("https://example.org Authorization: {scheme} {{TOKEN}}");
        Secret::from_variables(&text, &|_| Some(hidden.to_owned())).unwrap()
    }

    fn redacted(hidden: &str, text: &str) -> String {
        String::from_utf8(Echoes::of(&[secret("Bearer", hidden)]).redact(text.into())).unwrap()
    }

    #[test]
    fn a_placeholder_for_a_key_changes_no_reply() {
        for placeholder in ["EMPTY", "x", "ollama"] {
            let reply = r#"{"text": "the empty set", "model": "ollama"}"#;
            assert_eq!(redacted(placeholder, reply), reply);
        }
    }

    #[test]
    fn an_echo_is_replaced_however_it_is_escaped() {
        for (hidden, echo) in [
            ("a/b+c=", "A/b+C="),
            ("a/b+c=", r"a\/b+c="),
            ("a/b+c=", r"a\\\/b\\u002bc="),
            ("a/b+c=", r"\u0061/b\u002Bc\u003d"),
            ("a/b+c=", "a%2Fb%2bc%3D"),
            ("a/b+c=", "%61/b%252Bc%253D"),
            ("a b\"c\\d", r#"a b\"c\\d"#),
            ("a b\"c\\d", "a+b%22c%5Cd"),
            ("%25/x", r"%25\/x"),
            ("%25/x", "%2525%2Fx"),
            ("é😀", r"\u00e9\ud83d\ude00"),
            ("é😀", "%C3%A9%F0%9F%98%80"),
            ("a/b&c=", "a&#x2F;b&amp;c&#61;"),
            ("a/b+c=", "612F622b633d"),
        ] {
            assert_eq!(
                Echoes::new(forms(hidden.to_owned())).redact(format!("%<{echo}>{echo}").into()),
                b"%<[secret]>[secret]",
                "{echo}"
            );
        }
    }

    #[test]
    fn an_echo_in_base64_is_replaced_wherever_it_starts() {
        let hidden = "s3cret?~?~>>token";
        for engine in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
            for before in ["", "a", "ab", "abc"] {
                let echo = engine.encode(format!("{before}{hidden}"));
                let wrapped = format!("{}\r\n{}\\n{}", &echo[..8], &echo[8..12], &echo[12..]);
                let kept = &echo[..before.len() * 8 / 6];
                for echo in [&echo, &wrapped, &echo.replace('/', "%2F")] {
                    assert_eq!(redacted(hidden, &format!("<{echo}>")), format!("<{kept}[secret]>"));
                }
            }
        }
    }

    #[test]
    fn basic_credentials_are_replaced_once_decoded() {
        for (credentials, echo, left) in [
            ("alice:sesame", "alice:sesame alice sesame", "[secret] alice [secret]"),
            ("key-12345:X", "key-12345 X", "[secret] X"),
        ] {
            let secret = secret("Basic", &BASE64_STANDARD.encode(credentials));
            assert_eq!(Echoes::of(&[secret]).redact(echo.into()), left.as_bytes());
        }
    }

    #[test]
    fn what_is_no_echo_stays() {
        for text in ["a%2Eb+c=", r"a\u002", "a/b c=", "a/b+c", "%", "\\"] {
            assert_eq!(redacted("a/b+c=", text), text);
        }
    }
}
