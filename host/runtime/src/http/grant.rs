//! What may be asked of an origin.

use std::collections::BTreeSet;
use std::str::FromStr;

use url::{Host, Url};

use super::retry::Retry;
use crate::{Error, Result};

const ALWAYS: [&str; 2] = ["GET", "HEAD"];
/// `TRACE` echoes secrets by design, and `CONNECT` is a socket.
const ON_REQUEST: [&str; 5] = ["POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

/// Leave to send requests to one origin, written `[METHOD,...] [private] [retry] ORIGIN`.
///
/// GET and HEAD are always included. `private` lets the origin's name resolve to a private address,
/// which an IP address or `localhost` implies. With `retry` the host sends a request again, whatever its method, after a 429,
/// a 5xx, a broken connection or a stall. In full that is `retry=5 backoff=1s stall=10m`.
#[derive(Clone, Debug)]
pub struct HttpGrant {
    pub(super) origin: String,
    pub(super) methods: BTreeSet<String>,
    pub(super) private: bool,
    pub(super) retry: Option<Retry>,
}

impl HttpGrant {
    /// Whether it allows more than GET and HEAD.
    pub(crate) fn writes(&self) -> bool {
        self.methods.len() > ALWAYS.len()
    }
}

impl FromStr for HttpGrant {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut methods = BTreeSet::from(ALWAYS.map(String::from));
        let (mut private, mut origins, mut settings) = (false, Vec::new(), Vec::new());
        for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
            match word.to_ascii_uppercase() {
                upper if upper == "PRIVATE" => private = true,
                upper if ALWAYS.contains(&&*upper) || ON_REQUEST.contains(&&*upper) => {
                    methods.insert(upper);
                }
                upper if upper == "RETRY" || word.contains('=') && !word.contains('/') => {
                    settings.push(word.to_ascii_lowercase());
                }
                _ => origins.push(word),
            }
        }
        let refusal = |hint| Error::call(format!("{text:?} is not an HTTP grant"), hint);
        let [origin] = origins[..] else {
            let methods = ON_REQUEST.join(", ");
            return Err(refusal(format!(
                "write one origin, after any of {methods}, `private` and `retry`"
            )));
        };
        let retry = Retry::parse(&settings).map_err(refusal)?;
        let url = parse_origin(origin)?;
        private |= !matches!(url.host(), Some(Host::Domain(name)) if name != "localhost");
        Ok(Self { origin: url.origin().ascii_serialization(), methods, private, retry })
    }
}

pub(super) fn parse_origin(text: &str) -> Result<Url> {
    let bare = |url: &Url| url.path() == "/" && url.query().is_none() && !text.contains(['*', '#']);
    web_url(text).filter(bare).ok_or_else(|| {
        let hint = "an origin is a scheme, a host and perhaps a port, with no path, user or wildcard: https://example.org";
        Error::call(format!("{text:?} is not an origin"), hint)
    })
}

/// The origin of a guest's scheme and authority, in the spelling that grants have.
pub(crate) fn origin_of(scheme: &str, authority: &str) -> Option<String> {
    let plain = !authority.is_empty() && !authority.contains(['/', '\\', '?', '#', '@']);
    let url = web_url(&format!("{scheme}://{authority}")).filter(|_| plain)?;
    Some(url.origin().ascii_serialization())
}

fn web_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok().filter(|_| !text.contains('@'))?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_has_one_spelling() {
        let grant: HttpGrant = "post, put HTTPS://Example.ORG:443/".parse().unwrap();
        assert_eq!((grant.origin.as_str(), grant.private), ("https://example.org", false));
        assert_eq!(Vec::from_iter(grant.methods), ["GET", "HEAD", "POST", "PUT"]);
        assert_eq!(origin_of("https", "EXAMPLE.org:443"), Some(grant.origin));
        for authority in [
            "example.org@other.example",
            "other.example#example.org",
            "example.org\\.other.example",
            "",
        ] {
            assert_eq!(origin_of("https", authority), None, "{authority}");
        }
    }

    #[test]
    fn only_an_address_or_a_word_grants_a_private_one() {
        for text in [
            "http://127.0.0.1:8000",
            "http://[::1]",
            "http://localhost:1",
            "private https://wiki.example",
        ] {
            assert!(text.parse::<HttpGrant>().unwrap().private, "{text}");
        }
        for text in [
            "example.org",
            "https://*.example.org",
            "https://example.org/api",
            "TRACE https://example.org",
            "ftp://example.org",
            "",
        ] {
            assert!(text.parse::<HttpGrant>().is_err(), "{text}");
        }
    }
}
