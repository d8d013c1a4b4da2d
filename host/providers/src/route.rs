//! From a model's name to the URL, the protocol and the key that reach it.

use std::fmt;

use crate::Protocol;

const OPENAI: &str = "api.openai.com";
const ANTHROPIC: &str = "api.anthropic.com";
/// The domains from which OpenAI's models are served under names of the customer's choosing.
const OPENAI_DOMAINS: [&str; 4] =
    [".openai.com", ".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com"];
const BEARER: &str = "Authorization: Bearer";
const API_KEY: &str = "x-api-key:";

/// The way to one model.
#[derive(Clone, Debug)]
pub struct Route {
    /// The provider's name, in lower case.
    pub provider: String,
    /// The model's id, as its server knows it.
    pub id: String,
    /// The API that it is asked by.
    pub protocol: Protocol,
    /// Where requests go.
    pub url: String,
    /// The URL's host, in lower case.
    host: String,
}

/// Why there is no way to a model. Its text never repeats the URL, which may hold a key.
#[derive(Debug, PartialEq, Eq)]
pub enum Misroute {
    /// This name is not `PROVIDER/ID`.
    Name(String),
    /// This provider has no address of its own, and none was given.
    NoAddress(String),
    /// The base URL is not one of the web.
    Scheme,
    /// The base URL has a user or a password.
    Password,
}

impl fmt::Display for Misroute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(model) => write!(
                f,
                "the model {model:?} is not PROVIDER/ID, such as openai/NAME or anthropic/NAME"
            ),
            Self::NoAddress(provider) => write!(f, "the address of {provider} is not known"),
            Self::Scheme => f.write_str("the base URL must start with https:// or http://"),
            Self::Password => {
                f.write_str("the base URL may not hold a password, since it is recorded")
            }
        }
    }
}

impl Route {
    /// Finds the way to `PROVIDER/ID`. Without a protocol, it is the one whose path ends the base
    /// URL, or else the one that the server is known to prefer.
    pub fn new(
        model: &str,
        base_url: Option<&str>,
        protocol: Option<Protocol>,
    ) -> Result<Self, Misroute> {
        let parts = model.trim().split_once('/').filter(|(a, b)| !a.is_empty() && !b.is_empty());
        let (provider, id) = parts.ok_or_else(|| Misroute::Name(model.to_owned()))?;
        let provider = provider.to_ascii_lowercase();
        let base = match (base_url, provider.as_str()) {
            (Some(base), _) => base.trim().to_owned(),
            (None, "openai") => format!("https://{OPENAI}"),
            (None, "anthropic") => format!("https://{ANTHROPIC}"),
            (None, _) => return Err(Misroute::NoAddress(provider)),
        };
        let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let (scheme, rest) = base.split_once("://").ok_or(Misroute::Scheme)?;
        let scheme = scheme.to_ascii_lowercase();
        if scheme != "https" && scheme != "http" {
            return Err(Misroute::Scheme);
        }
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err(Misroute::Password);
        }
        let host = authority.split(':').next().unwrap_or_default().to_ascii_lowercase();
        let path = path.trim_end_matches('/');

        let in_url = Protocol::of_url(path);
        let protocol = protocol.or(in_url).unwrap_or_else(|| usual_protocol(&provider, &host));
        let prefix = match in_url {
            Some(named) => path[..path.len() - named.path().len()].to_owned(),
            // By custom OpenAI's base URLs hold the version, and Anthropic's do not.
            None if path.is_empty() || protocol == Protocol::Messages && !path.ends_with("/v1") => {
                format!("{path}/v1")
            }
            None => path.to_owned(),
        };
        let url = format!("{scheme}://{authority}{prefix}{}{query}", protocol.path());
        Ok(Self { provider, id: id.to_owned(), protocol, url, host })
    }

    /// The start of each header that carries the key.
    pub fn key_headers(&self) -> &'static [&'static str] {
        match self.protocol {
            Protocol::Messages if self.is_claude() => &[API_KEY],
            // Some of the servers that imitate Anthropic's read one, and some the other.
            Protocol::Messages => &[API_KEY, BEARER],
            Protocol::Chat | Protocol::Responses => &[BEARER],
        }
    }

    /// Whether the model is Anthropic's, which caches a prompt only on request.
    pub fn is_claude(&self) -> bool {
        self.provider == "anthropic" || self.host == ANTHROPIC
    }

    /// Whether the model is one that OpenAI serves, as far as its host or its id shows.
    pub fn is_gpt(&self) -> bool {
        let numbered = |family| {
            let rest = self.id.strip_prefix(family);
            rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        OPENAI_DOMAINS.iter().any(|domain| self.host.ends_with(domain))
            || numbered("gpt-") && !self.id.starts_with("gpt-3") && !self.id.starts_with("gpt-4")
            || numbered("o")
    }
}

/// Other servers are called `openai` too, and chat is the protocol that all of them speak.
fn usual_protocol(provider: &str, host: &str) -> Protocol {
    if host == OPENAI || host.ends_with(&format!(".{OPENAI}")) {
        Protocol::Responses
    } else if provider == "anthropic" || host == ANTHROPIC {
        Protocol::Messages
    } else {
        Protocol::Chat
    }
}

/// The variable that holds the key of `PROVIDER/ID`, unless the user names another.
pub fn key_variable(model: &str) -> String {
    let provider = model.trim().split('/').next().unwrap_or_default();
    format!("{}_API_KEY", provider.to_ascii_uppercase().replace('-', "_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_server_gets_the_protocol_that_it_prefers_unless_one_is_chosen() {
        let (chat, messages) = (Some(Protocol::Chat), Some(Protocol::Messages));
        for (model, base, chosen, url) in [
            ("openai/m", None, None, "https://api.openai.com/v1/responses"),
            ("OpenAI/m", None, chat, "https://api.openai.com/v1/chat/completions"),
            (
                "x/m",
                Some("https://eu.api.openai.com/v1"),
                None,
                "https://eu.api.openai.com/v1/responses",
            ),
            ("anthropic/m", None, None, "https://api.anthropic.com/v1/messages"),
            ("openai/m", Some("http://a:1"), None, "http://a:1/v1/chat/completions"),
            ("openai/m", Some("http://a/v1/responses/"), None, "http://a/v1/responses"),
            (
                "openai/m",
                Some("http://a/v2/responses?v=1"),
                chat,
                "http://a/v2/chat/completions?v=1",
            ),
            ("x/m", Some("HTTP://a/anthropic"), messages, "http://a/anthropic/v1/messages"),
        ] {
            assert_eq!(Route::new(model, base, chosen).unwrap().url, url);
        }
    }

    #[test]
    fn openais_models_are_known_by_their_host_or_their_id() {
        for (model, host, expected) in [
            ("x/mine", "a.cognitiveservices.azure.com", true),
            ("x/mine", "a.services.ai.azure.com:443", true),
            ("x/gpt-5.6", "proxy.example", true),
            ("x/o3", "proxy.example", true),
            ("x/gpt-oss-20b", "proxy.example", false),
            ("x/olmo", "openai.com.example", false),
        ] {
            let route = Route::new(model, Some(&format!("https://{host}")), None).unwrap();
            assert_eq!(route.is_gpt(), expected, "{model} at {host}");
        }
    }
}
