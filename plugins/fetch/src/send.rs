//! URLs, requests and redirects.

use fumehood_sdk::http::{Request, Response};
use fumehood_sdk::{Context, Result, anyhow, bail, ensure};
use url::{ParseError, Url};

const MAX_URL: usize = 8000;
const MAX_REDIRECTS: usize = 10;
const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
const ACCEPT: &str = "text/markdown, text/html;q=0.9, */*;q=0.8";

/// Reads a URL as a browser does, so that it may have spaces and accents.
pub(crate) fn parse(text: &str) -> Result<Url> {
    checked(Url::parse(text).map_err(|error| match error {
        ParseError::RelativeUrlWithoutBase => {
            anyhow!("the URL must start with https:// or http://")
        }
        _ => anyhow!("the URL is not valid: {error}"),
    })?)
}

fn checked(mut url: Url) -> Result<Url> {
    url.set_fragment(None);
    ensure!(url.as_str().len() <= MAX_URL, "the URL is over the limit of {MAX_URL} bytes");
    ensure!(
        matches!(url.scheme(), "http" | "https"),
        "the URL must start with https:// or http://"
    );
    ensure!(
        url.username().is_empty() && url.password().is_none(),
        "the URL may not hold a user name or password; send an authorization header with request"
    );
    Ok(url)
}

pub(crate) fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
}

pub(crate) fn once(request: &Request) -> Result<Response> {
    let Request { method, url, .. } = request;
    ensure!(METHODS.contains(&method.as_str()), "method must be one of {}", METHODS.join(", "));
    request.send().map_err(|error| match explain(&error.root_cause().to_string()) {
        Some(cause) => anyhow!("{method} {url}: {cause}"),
        None => error,
    })
}

/// The SDK passes on the names of `wasi:http`'s error codes. These are the ones that a model meets.
fn explain(code: &str) -> Option<&'static str> {
    let causes = [
        (
            "HttpRequestDenied",
            "this origin or method is not allowed, and only the user can allow it",
        ),
        ("DestinationIpProhibited", "the name leads to a private address, which is not allowed"),
        ("ConnectionRefused", "the connection failed"),
        ("Dns", "the host name was not found"),
        ("Tls", "the secure connection failed, or the certificate is not trusted"),
        ("HttpResponseBodySize", "the response is over the limit of 64 MiB"),
        ("HttpProtocolError", "the response is not valid HTTP, or has an unknown compression"),
        ("Forbidden", "a header is one that the client sets itself, such as host or connection"),
        ("InvalidSyntax", "a header's name or value has a character that is not allowed"),
    ];
    causes.into_iter().find(|(name, _)| code.contains(name)).map(|(_, cause)| cause)
}

/// Gets a URL through its redirects, and returns the last URL with its response.
pub(crate) fn follow(mut url: Url) -> Result<(Url, Response)> {
    for hop in 0..=MAX_REDIRECTS {
        let sent = once(&Request::new("GET", url.as_str()).header("accept", ACCEPT));
        let response = if hop == 0 { sent? } else { sent.context("after a redirect")? };
        let redirects = matches!(response.status, 301 | 302 | 303 | 307 | 308);
        let Some(location) = header(&response, "location").filter(|_| redirects) else {
            return Ok((url, response));
        };
        let target = url.join(location).map_err(Into::into).and_then(checked);
        url =
            target.with_context(|| format!("{url} redirects to {}", page::clip(location, 200)))?;
    }
    bail!("gave up after {MAX_REDIRECTS} redirects; the next was to {url}")
}
