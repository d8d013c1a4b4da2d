//! Where a model is, and what it means when it sends no message.

use std::fmt;

use fumehood_sdk::http::Request;
use fumehood_sdk::{Context, Result, Value, bail, ensure};

use crate::{anthropic, stated};

/// How many characters of a server's complaint are passed on.
const QUOTED: usize = 500;
/// How servers say that a request is too long. They share no code for it.
const OVERFLOW: [&str; 9] = [
    "context length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "input is too long",
    "maximum prompt length",
    "maximum model length",
    "exceeds the maximum number of tokens",
];
/// How they say that a filter stopped it.
const FILTERED: [&str; 3] = ["content filter", "content policy", "usage policy"];

/// Why there was no reply, in one line.
#[derive(Debug)]
pub enum Fault {
    /// The conversation does not fit the model's context.
    Overflow(String),
    /// The provider's filter would not pass the request.
    Filtered(String),
    /// The server could not be reached, failed, or did not speak the protocol.
    Server(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Overflow(why) | Self::Filtered(why) | Self::Server(why)) = self;
        f.write_str(why)
    }
}

pub(crate) struct Endpoint {
    pub(crate) anthropic: bool,
    pub(crate) id: String,
    pub(crate) url: String,
}

impl Endpoint {
    pub(crate) fn new(model: &str, base_url: Option<&str>) -> Result<Self> {
        let parts = model.trim().split_once('/').filter(|(a, b)| !a.is_empty() && !b.is_empty());
        let (provider, id) = parts.with_context(|| {
            format!("the model {model:?} is not PROVIDER/ID, such as openai/NAME or anthropic/NAME")
        })?;
        let provider = provider.to_ascii_lowercase();
        let base = match (base_url, provider.as_str()) {
            (Some(base), _) => base.trim(),
            (None, "openai") => "https://api.openai.com",
            (None, "anthropic") => "https://api.anthropic.com",
            (None, _) => bail!("give a base_url: only openai and anthropic have a default"),
        };
        let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let base = base.trim_end_matches('/');
        let rest = base.strip_prefix("https://").or(base.strip_prefix("http://"));
        let rest = rest.context("base_url must start with https:// or http://")?;
        ensure!(
            !rest.split('/').next().unwrap_or_default().contains('@'),
            "base_url may not hold a password, since it is recorded; use --secret"
        );
        let anthropic = provider == "anthropic";
        let path = if anthropic { "/messages" } else { "/chat/completions" };
        // By custom OpenAI's base URLs hold the version, and Anthropic's do not.
        let unversioned = !rest.contains('/') || anthropic && !base.ends_with("/v1");
        let url = match base.ends_with(path) {
            true => format!("{base}{query}"),
            false => format!("{base}{}{path}{query}", if unversioned { "/v1" } else { "" }),
        };
        Ok(Self { anthropic, id: id.to_owned(), url })
    }

    pub(crate) fn post(&self, body: Vec<u8>) -> Result<Value, Fault> {
        let mut request =
            Request::new("POST", &self.url).header("content-type", "application/json");
        if self.anthropic {
            request = request.header("anthropic-version", anthropic::VERSION);
        }
        let response = request.body(body).send().map_err(|error| {
            let code = error.root_cause().to_string();
            Fault::Server(format!("{}: {}", self.url, explain(&code).unwrap_or(&code)))
        })?;
        let text = String::from_utf8_lossy(&response.body);
        let parsed = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        match (response.status, parsed) {
            (200..=299, Ok(body)) => Ok(body),
            (status, parsed) => Err(self.fault(status, &parsed.unwrap_or_else(|_| text.into()))),
        }
    }

    /// Gateways report errors with a 200.
    pub(crate) fn no_message(&self, body: &Value) -> Fault {
        self.fault(200, body)
    }

    fn fault(&self, status: u16, body: &Value) -> Fault {
        // Gemini wraps an error in an array.
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").or(body.pointer("/choices/0/error"));
        let places = [error.map(|error| &error["message"]), error, body.get("message"), Some(body)];
        let said = places.into_iter().flatten().find_map(stated).map(String::from);
        let said = said.unwrap_or_else(|| body.to_string());
        let line: String = said.chars().take(QUOTED).collect();
        let line = line.replace(char::is_control, " ");
        let hint = match status {
            200..=299 => " with no message",
            300..=399 => " (a redirect is not followed; correct base_url)",
            401 | 403 => " (check the key, which the host adds with --secret)",
            404 | 405 => " (check base_url and the model's id)",
            _ => "",
        };
        let why = format!("{} answered {status}{hint}: {}", self.url, line.trim());
        // A rate limit may speak of tokens and lengths too.
        let about_request = matches!(status, 400 | 422 | 500) || status == 200 && error.is_some();
        let words = error.unwrap_or(body).to_string().to_lowercase().replace('_', " ");
        let says = |phrases: &[&str]| about_request && phrases.iter().any(|p| words.contains(p));
        if status == 413 || says(&OVERFLOW) {
            Fault::Overflow(why)
        } else if says(&FILTERED) {
            Fault::Filtered(why)
        } else {
            Fault::Server(why)
        }
    }
}

/// The SDK passes on the names of `wasi:http`'s error codes.
fn explain(code: &str) -> Option<&'static str> {
    let causes = [
        ("HttpRequestDenied", "not granted; add --allow-http 'POST retry ORIGIN'"),
        (
            "DestinationIpProhibited",
            "the name leads to a private address; add `private` to its grant",
        ),
        ("ConnectionRefused", "the connection failed or broke; is the server running?"),
        (
            "HttpResponseTimeout",
            "the server stalled; if it is only slow, raise `stall` in its grant",
        ),
        ("Dns", "the host name was not found"),
        ("Tls", "the secure connection failed, or the certificate is not trusted"),
        ("HttpResponseBodySize", "the response is over the limit of 64 MiB"),
        ("HttpProtocolError", "the response is not valid HTTP"),
    ];
    causes.into_iter().find(|(name, _)| code.contains(name)).map(|(_, cause)| cause)
}
