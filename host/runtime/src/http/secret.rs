//! Credentials that the host adds to requests, and that no guest or record may see.

use std::fmt;

use ureq::http::{HeaderName, HeaderValue};

use super::grant::parse_origin;
use crate::{Error, Result};

/// What stands in a response where a secret was echoed.
const REPLACEMENT: &[u8] = b"[secret]";

/// The keys that local model servers tell their users to set. They are public, and to replace them
/// would change replies such as "the empty set".
const PLACEHOLDERS: [&str; 10] = [
    "dummy",
    "empty",
    "fake",
    "lm-studio",
    "none",
    "not-needed",
    "ollama",
    "placeholder",
    "sk-no-key-required",
    "unused",
];
/// The length below which a value is in any text by chance, and so is no secret.
const SHORTEST: usize = 4;

/// A header that the host adds to each request for one origin.
#[derive(Clone)]
pub struct Secret {
    pub(super) origin: String,
    pub(super) name: HeaderName,
    pub(super) value: HeaderValue,
    /// The part of the value that is secret.
    hidden: String,
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secret({} {})", self.origin, self.name)
    }
}

impl Secret {
    /// Reads `ORIGIN HEADER: TEXT`, where `{NAME}` in the text stands for that environment variable
    /// of this process. So the secret itself is in no command line and no file.
    pub fn from_env(text: &str) -> Result<Self> {
        Self::from_variables(text, &|name| std::env::var(name).ok())
    }

    /// The same, with the variable's value taken from a function.
    pub fn from_variables(text: &str, variables: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        // No message repeats the text, in case the secret was pasted into it.
        let parts = text.trim().split_once(' ').and_then(|(origin, header)| {
            let (name, value) = header.split_once(':')?;
            let (before, rest) = value.split_once('{')?;
            Some((
                origin,
                name.trim(),
                before,
                rest.split_once('}').filter(|(_, after)| !after.contains('{'))?,
            ))
        });
        let Some((origin, name, before, (variable, after))) = parts else {
            let hint = "write 'https://example.org Authorization: Bearer {TOKEN}', with one environment variable in braces";
            return Err(Error::call(
                "a secret is not of the form ORIGIN HEADER: TEXT{VARIABLE}",
                hint,
            ));
        };
        let hidden = variables(variable).unwrap_or_default().trim().to_owned();
        if hidden.is_empty() {
            let message =
                format!("the variable that holds the secret for {origin} is unset or empty");
            return Err(Error::call(message, "export the variable that is named in braces"));
        }
        let value = HeaderValue::from_str(format!("{before}{hidden}{after}").trim());
        let (Ok(name), Ok(mut value)) = (name.parse(), value) else {
            let message = format!("the secret for {origin} is not a valid HTTP header");
            return Err(Error::call(message, "check its name, and that its value is one line"));
        };
        value.set_sensitive(true);
        Ok(Self {
            origin: parse_origin(origin)?.origin().ascii_serialization(),
            name,
            value,
            hidden,
        })
    }
}

/// Replaces each echo of a secret, in which any character may be escaped as in JSON or in a URL.
/// Letter case is ignored, since header names arrive in lower case.
pub(super) fn redact(bytes: Vec<u8>, secrets: &[Secret]) -> Vec<u8> {
    let is_secret = |hidden: &&str| {
        hidden.len() >= SHORTEST
            && !PLACEHOLDERS.iter().any(|known| known.eq_ignore_ascii_case(hidden))
    };
    let secrets: Vec<&str> =
        secrets.iter().map(|secret| &*secret.hidden).filter(is_secret).collect();
    if secrets.is_empty() {
        return bytes;
    }
    let mut clean = Vec::with_capacity(bytes.len());
    let mut rest = bytes.as_slice();
    while let Some((&first, after_first)) = rest.split_first() {
        // The longest, so that a secret which starts with another leaves no tail.
        match secrets.iter().filter_map(|hidden| echo_length(rest, hidden)).max() {
            Some(length) => {
                clean.extend_from_slice(REPLACEMENT);
                rest = &rest[length..];
            }
            None => {
                clean.push(first);
                rest = after_first;
            }
        }
    }
    clean
}

/// The length of the longest spelling of a secret that some bytes start with.
fn echo_length(bytes: &[u8], secret: &str) -> Option<usize> {
    let first = bytes.first()?;
    if !b"%\\+".contains(first) && !first.eq_ignore_ascii_case(secret.as_bytes().first()?) {
        return None;
    }
    let mut characters = secret.chars();
    // A `%` or a backslash may be the secret's own or start an escape, so every reading is followed.
    let mut ends: Vec<usize> = spellings(bytes, characters.next()?).collect();
    for character in characters {
        let after = |end: usize| spellings(&bytes[end..], character).map(move |more| end + more);
        ends = ends.into_iter().flat_map(after).collect();
        ends.sort_unstable();
        ends.dedup();
        ends.first()?;
    }
    ends.into_iter().max()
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

#[cfg(test)]
mod tests {
    use super::*;

    fn redacted(hidden: &str, text: &str) -> String {
        let secret = Secret {
            origin: String::new(),
            name: HeaderName::from_static("key"),
            value: HeaderValue::from_static(""),
            hidden: hidden.to_owned(),
        };
        String::from_utf8(redact(text.into(), &[secret])).unwrap()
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
        ] {
            assert_eq!(
                redacted(hidden, &format!("%<{echo}>{echo}")),
                "%<[secret]>[secret]",
                "{echo}"
            );
        }
    }

    #[test]
    fn what_is_no_echo_stays() {
        for text in ["a%2Eb+c=", r"a\u002", "a/b c=", "a/b+c", "%", "\\"] {
            assert_eq!(redacted("a/b+c=", text), text);
        }
    }
}
