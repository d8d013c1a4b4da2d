//! Sending a request, and saying why no reply came.

use std::fmt;

use fumehood_providers::{Complaint, Protocol, Route};
use fumehood_sdk::Value;
use fumehood_sdk::http::Request;

/// How many characters of a server's complaint are passed on.
const QUOTED: usize = 500;

/// Why there was no reply, in one line.
#[derive(Debug)]
pub enum Fault {
    /// The conversation does not fit the model's context.
    Overflow(String),
    /// The provider's filter would not pass the request.
    Filtered(String),
    /// A setting leaves no room for any prompt.
    Setting(String),
    /// The server could not be reached, failed, or did not speak the protocol.
    Server(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Overflow(why) | Self::Filtered(why) | Self::Setting(why) | Self::Server(why)) =
            self;
        f.write_str(why)
    }
}

/// Sends a request, and gives the response's status and its body, as a string if it is not JSON.
pub(crate) fn post(route: &Route, body: Vec<u8>) -> Result<(u16, Value), Fault> {
    let mut request = Request::new("POST", &route.url).header("content-type", "application/json");
    for (name, value) in route.protocol.headers() {
        request = request.header(*name, *value);
    }
    let response = request.body(body).send().map_err(|error| {
        let code = error.root_cause().to_string();
        Fault::Server(format!("{}: {}", route.url, explain(&code).unwrap_or(&code)))
    })?;
    Ok((response.status, fumehood_providers::read_body(&response.body)))
}

/// A server's complaint in one line, with what to do about it. `status` is the response's own.
pub(crate) fn describe(route: &Route, status: u16, complaint: &Complaint) -> String {
    let wants_responses =
        route.protocol == Protocol::Chat && complaint.message.contains("v1/responses");
    let hint = match status {
        200..=299 => " with no message",
        300..=399 => " (a redirect is not followed; correct base_url)",
        400..=499 if wants_responses => " (choose the protocol `responses`)",
        401 | 403 => " (check the key, which the host adds with --secret)",
        404 | 405 => " (check base_url, the protocol and the model's id)",
        _ => "",
    };
    format!("{} answered {status}{hint}: {}", route.url, quote(&complaint.message))
}

/// The start of a server's words, on one line.
pub(crate) fn quote(words: &str) -> String {
    format!("{words:.QUOTED$}").replace(char::is_control, " ").trim().to_owned()
}

/// The SDK passes on the names of `wasi:http`'s error codes.
fn explain(code: &str) -> Option<&'static str> {
    let causes = [
        ("HttpRequestDenied", "not granted; add --allow-http 'POST retry ORIGIN'"),
        (
            "DestinationIpProhibited",
            "the name leads to a private address; add `private` to its grant",
        ),
        (
            "ConnectionRefused",
            "the connection failed or broke; is the server running, and does any proxy let it through?",
        ),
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
