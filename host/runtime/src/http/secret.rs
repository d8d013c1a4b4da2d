//! Credentials that the host adds to requests, and that no guest or record may see.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::http::{HeaderName, HeaderValue};

use super::grant::parse_origin;
use crate::{Error, Result};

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

    /// The texts that no response may repeat. A server decodes Basic credentials, so it can echo
    /// them whole or give only the password.
    pub(super) fn texts(&self) -> Vec<String> {
        let mut texts = vec![self.hidden.clone()];
        if let Some(credentials) = self.basic_credentials() {
            let (user, password) = credentials.split_once(':').unwrap_or_default();
            // Some services take a key as the user's name, with no real password.
            texts.push(if is_secret(password) { password } else { user }.to_owned());
            texts.push(credentials);
        }
        texts.retain(|text| is_secret(text));
        texts
    }

    /// The `USER:PASSWORD` of a header in the Basic scheme.
    fn basic_credentials(&self) -> Option<String> {
        let (scheme, encoded) = self.value.to_str().ok()?.split_once(' ')?;
        let decoded = BASE64_STANDARD.decode(encoded.trim()).ok()?;
        String::from_utf8(decoded).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))
    }
}

fn is_secret(text: &str) -> bool {
    text.len() >= SHORTEST && !PLACEHOLDERS.iter().any(|known| known.eq_ignore_ascii_case(text))
}
