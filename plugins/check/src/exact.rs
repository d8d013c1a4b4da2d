//! A value, a file or a digest equals the expected one.

use std::borrow::Cow;

use fumehood_sdk::text::{decode, decode_lines};
use fumehood_sdk::{Result, Value, Verdict, anyhow, ensure, input, verifier};
use sha2::{Digest, Sha256};

use crate::data::{self, Json, Place, Raw, Side, file, present, strict};
use crate::fault::{Fault, Report, Stop, judge, quoted};

const MAX_MIB: u64 = 128;

type Hash = fn(&[u8]) -> [u8; 32];

/// What is wanted, and what was produced.
#[input]
pub struct Exact {
    /// The expected value.
    #[serde(default, deserialize_with = "present")]
    #[schemars(with = "Value", skip_serializing_if = "Option::is_none")]
    expected: Raw,
    /// The expected file.
    expected_file: Option<String>,
    /// The expected SHA-256 digest, in hex.
    sha256: Option<String>,
    /// The expected BLAKE3 digest, in hex.
    blake3: Option<String>,
    /// The value to judge.
    #[serde(default, deserialize_with = "present")]
    #[schemars(with = "Value", skip_serializing_if = "Option::is_none")]
    #[submission]
    actual: Raw,
    /// The file to judge.
    #[submission]
    actual_file: Option<String>,
    /// A JSON Pointer to the part to judge.
    pointer: Option<String>,
    /// `bytes`; `text`, which ignores line ends and final newlines; or `json`, which ignores layout.
    compare: Option<Compare>,
    /// Ignore white space at both ends of text.
    #[serde(default)]
    trim: bool,
    /// Ignore letter case.
    #[serde(default)]
    ignore_case: bool,
    /// Let the expected string or file be empty.
    #[serde(default)]
    allow_empty: bool,
}

/// A way to compare.
#[input]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "doc comments would turn the schema's plain `enum` into a `oneOf`")]
pub enum Compare {
    Bytes,
    Text,
    Json,
}

/// Checks that a value or a file equals the expected one, or has the expected digest.
#[verifier]
pub fn exact(input: Exact) -> Result<Verdict> {
    let actual = Side::new("actual", &input.actual, &input.actual_file)?;
    judge(input.actual_file.as_deref(), |report| {
        if input.sha256.is_some() || input.blake3.is_some() {
            return input.digest(actual);
        }
        let expected = Side::new("expected", &input.expected, &input.expected_file)?;
        expected.distinct_from(actual)?;
        let is_data = |side| matches!(side, Side::Value { json, .. } if !json.starts_with('"'));
        let by_value = input.expected.is_some() && input.actual.is_some();
        let structured =
            by_value || input.pointer.is_some() || is_data(expected) || is_data(actual);
        match input.compare {
            Some(Compare::Json) => input.values(expected, actual, report)?,
            None if structured => input.values(expected, actual, report)?,
            _ => input.contents(expected, actual)?,
        }
        Ok("equal".to_owned())
    })
}

/// A file's bytes, a string's UTF-8, or any other value's JSON.
fn bytes(side: Side<'_>) -> Result<Vec<u8>, Fault> {
    match side {
        Side::File(path) => file::unpacked(file::stored(path, MAX_MIB)?, MAX_MIB),
        Side::Value { json, .. } => Ok(Json::parse(json, 0)?.text().unwrap_or(json).into()),
    }
}

impl Exact {
    fn folded<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = if self.trim { text.trim() } else { text };
        if self.ignore_case { text.to_lowercase().into() } else { text.into() }
    }

    fn not_vacuous(&self, expected: Side<'_>, empty: bool) -> Result<()> {
        ensure!(
            !empty || self.allow_empty,
            "{} is empty, so doing nothing would pass; set `allow_empty` if that is meant",
            expected.name()
        );
        Ok(())
    }

    fn values(
        &self,
        expected: Side<'_>,
        actual: Side<'_>,
        report: &mut Report,
    ) -> Result<(), Stop> {
        // The host spells inputs canonically, so most equal values need no parsing.
        if let (Side::Value { json: a, .. }, Side::Value { json: b, .. }) = (expected, actual)
            && self.pointer.is_none()
            && !self.trim
            && a != "\"\""
            && a == b
        {
            return Ok(());
        }
        let wanted = expected.trusted(strict)?;
        self.not_vacuous(expected, wanted.text().is_some_and(|text| self.folded(text).is_empty()))?;
        let found = actual.artifact(self.pointer.as_deref(), strict)?;
        data::compare(
            &wanted,
            &found,
            &Place::Root,
            report,
            &mut |a, b| match (a.text(), b.text()) {
                (Some(a), Some(b)) => self.folded(a) == self.folded(b),
                _ => a.order(b).is_eq(),
            },
        );
        Ok(())
    }

    fn contents(&self, expected: Side<'_>, actual: Side<'_>) -> Result<(), Stop> {
        if self.pointer.is_some() {
            return Err(anyhow!("`pointer` needs `compare` to be `json`").into());
        }
        let wanted = bytes(expected).map_err(|fault| fault.of_task(expected.name()))?;
        let needs_text = self.trim || self.ignore_case || self.compare == Some(Compare::Text);
        let text = match self.compare {
            Some(Compare::Bytes) if needs_text => {
                return Err(anyhow!("`trim` and `ignore_case` do not apply to `bytes`").into());
            }
            Some(Compare::Bytes) => None,
            _ if !needs_text && decode(&wanted).map_or(true, |text| text.contains('\0')) => None,
            _ => Some(
                decode_lines(&wanted)
                    .map_err(|error| Fault::from(error).of_task(expected.name()))?,
            ),
        };
        let Some(text) = text else {
            self.not_vacuous(expected, wanted.is_empty())?;
            return Ok(same_bytes(&wanted, &bytes(actual)?)?);
        };
        drop(wanted);
        let wanted = self.folded(text.trim_end_matches('\n'));
        self.not_vacuous(expected, wanted.is_empty())?;
        let found = decode_lines(&bytes(actual)?).map_err(Fault::from)?;
        Ok(same_text(&wanted, &self.folded(found.trim_end_matches('\n')))?)
    }

    fn digest(&self, actual: Side<'_>) -> Result<String, Stop> {
        let others = self.expected.is_some() || self.expected_file.is_some();
        let options =
            self.pointer.is_some() || self.compare.is_some() || self.trim || self.ignore_case;
        let (name, wanted, hash): (_, _, Hash) = match (&self.sha256, &self.blake3) {
            _ if options => {
                return Err(anyhow!("a digest is of the exact bytes, and takes no options").into());
            }
            (Some(hex), None) if !others => ("sha256", hex, |bytes| Sha256::digest(bytes).into()),
            (None, Some(hex)) if !others => ("blake3", hex, |bytes| blake3::hash(bytes).into()),
            _ => {
                return Err(anyhow!(
                    "give one of `expected`, `expected_file`, `sha256` and `blake3`"
                )
                .into());
            }
        };
        let wanted = blake3::Hash::from_hex(wanted.trim())
            .map_err(|_| anyhow!("`{name}` must be 64 hex digits, and is {}", quoted(wanted)))?;
        self.not_vacuous(Side::File("what has that digest"), wanted == hash(b""))?;
        let stored = match actual {
            Side::File(path) => file::stored(path, MAX_MIB)?,
            value => bytes(value)?,
        };
        let (found, size) = (blake3::Hash::from(hash(&stored)), stored.len());
        let unpacks_to_it = |bytes: Vec<u8>| bytes.len() != size && wanted == hash(&bytes);
        if found != wanted && !file::unpacked(stored, MAX_MIB).is_ok_and(unpacks_to_it) {
            let message = format!("expected {name} {wanted}, found {found} for {size} bytes");
            return Err(Fault::new(0, message).into());
        }
        Ok(format!("the {name} digest matches"))
    }
}

fn same_bytes(wanted: &[u8], found: &[u8]) -> Result<(), Fault> {
    if wanted == found {
        return Ok(());
    }
    let offset = wanted.iter().zip(found).take_while(|(a, b)| a == b).count();
    let (wanted, found) = (wanted.len(), found.len());
    Err(Fault::new(
        0,
        format!("differs at offset {offset}; expected {wanted} bytes, found {found}"),
    ))
}

fn same_text(wanted: &str, found: &str) -> Result<(), Fault> {
    if wanted == found {
        return Ok(());
    }
    if found.is_empty() {
        return Err(Fault::new(0, "the text is empty"));
    }
    let (mut wanted, mut found, mut line) = (wanted.split('\n'), found.split('\n'), 1);
    loop {
        let (a, b) = (wanted.next(), found.next());
        if a != b {
            // In a long line, start a little before the difference.
            let pairs = a.unwrap_or_default().chars().zip(b.unwrap_or_default().chars());
            let skip = pairs.take_while(|(a, b)| a == b).count().saturating_sub(60);
            let show = |text: Option<&str>| match text {
                Some(text) => quoted(&text.chars().skip(skip).take(101).collect::<String>()),
                None => "the end".to_owned(),
            };
            let message = format!("line {line}: expected {}, found {}", show(a), show(b));
            return Err(Fault::new(line, message));
        }
        line += 1;
    }
}
