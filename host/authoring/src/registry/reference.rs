//! Names of things in registries.

use std::fmt;

use url::Url;

use crate::error::{Result, refuse};

/// `HOST/REPOSITORY`, with a tag, a digest or both. The digest wins.
#[derive(Clone, Debug)]
pub struct Reference {
    pub(crate) host: String,
    pub(crate) repository: String,
    pub(crate) tag: Option<String>,
    pub(crate) digest: Option<String>,
}

impl Reference {
    /// Whether some text starts as one does. There is no default registry, so a host is needed.
    pub(crate) fn looks_like(text: &str) -> bool {
        let is_host = |first: &str| {
            first == "localhost" || (first.contains(['.', ':']) && !first.starts_with('.'))
        };
        text.starts_with("oci://") || text.split_once('/').is_some_and(|(first, _)| is_host(first))
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        let malformed = |why: &str| {
            refuse(
                format!("{text:.300} is not a registry's reference: {why}"),
                "write HOST/REPOSITORY:TAG or HOST/REPOSITORY@sha256:DIGEST",
            )
        };
        let rest = text.strip_prefix("oci://").unwrap_or(text);
        let parts = rest.split_once('/').filter(|_| Self::looks_like(text));
        let (host, rest) = parts.ok_or_else(|| malformed("it does not start with a host"))?;
        let (rest, digest) = rest.split_once('@').map_or((rest, None), |(a, b)| (a, Some(b)));
        let (repository, tag) = rest.split_once(':').map_or((rest, None), |(a, b)| (a, Some(b)));

        let word = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        let is_host = host.chars().all(|c| word(c) || ":[]".contains(c))
            && Url::parse(&format!("https://{host}")).is_ok();
        let is_part = |part: &str| {
            let edge = |c: char| c.is_ascii_alphanumeric();
            part.starts_with(edge) && part.ends_with(edge) && part.chars().all(word)
        };
        let is_tag = |tag: &str| {
            (1..=128).contains(&tag.len()) && tag.chars().all(word) && !tag.starts_with(['.', '-'])
        };
        let is_repository = repository.len() <= 255
            && repository.split('/').all(is_part)
            && !repository.contains(char::is_uppercase);
        let digest = digest.map(str::to_ascii_lowercase);
        match () {
            () if !is_host => Err(malformed("its host is malformed")),
            () if !is_repository => {
                Err(malformed("a repository is lower-case letters and digits, parted by `/._-`"))
            }
            () if !tag.is_none_or(is_tag) => {
                Err(malformed("a tag is 1 to 128 letters, digits, `_`, `.` or `-`"))
            }
            () if !digest.as_deref().is_none_or(is_digest) => {
                Err(malformed("a digest is `sha256:` and 64 hex digits"))
            }
            () => Ok(Self {
                host: host.to_ascii_lowercase(),
                repository: repository.to_owned(),
                tag: tag.or(digest.is_none().then_some("latest")).map(String::from),
                digest,
            }),
        }
    }

    /// What the registry is asked for.
    pub(crate) fn version(&self) -> &str {
        self.digest.as_deref().or(self.tag.as_deref()).unwrap_or_default()
    }

    /// The same repository at a digest, which cannot move.
    pub(crate) fn at(&self, digest: &str) -> Self {
        Self { tag: None, digest: Some(digest.to_owned()), ..self.clone() }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "oci://{}/{}", self.host, self.repository)?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(f, "@{digest}"))
    }
}

pub(crate) fn is_digest(text: &str) -> bool {
    let is_hex = |hex: &str| hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    text.strip_prefix("sha256:").is_some_and(|hex| hex.len() == 64 && is_hex(hex))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_normalised_or_refused() {
        let digest = format!("sha256:{}", "a".repeat(64));
        for (text, whole) in [
            ("localhost/a", "oci://localhost/a:latest"),
            ("R.example:5000/a/b-c:V1.0", "oci://r.example:5000/a/b-c:V1.0"),
            ("oci://registry/a:1", "oci://registry/a:1"),
            ("[::1]:5000/a:1", "oci://[::1]:5000/a:1"),
            (&format!("r.example/a@{digest}"), &format!("oci://r.example/a@{digest}")),
        ] {
            assert_eq!(Reference::parse(text).unwrap().to_string(), whole);
        }
        let bad = "a:1 acme/a r.example/A r.example/../a r.example/a?b r.example/a:1/2 r.example/a: \
                   r.example/a@sha256:1 u:p@r.example/a r.example:port/a oci:///a r.example/";
        for text in bad.split(' ') {
            assert!(Reference::parse(text).is_err(), "{text}");
        }
    }
}
