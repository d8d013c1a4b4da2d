//! HTTP for downloads and registries. Every body has a limit, and one deadline covers all requests.

use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use fumehood_record::bounded;
use fumehood_record::units::{Size, Time};
use ureq::http::{self, Response};
use ureq::{Agent, AsSendBody, Body};
use url::{Host, Url};

use crate::error::{Error, Result, refuse};

const MAX_REDIRECTS: usize = 10;
/// How often a request that is answered with 429 is sent again.
const MAX_RETRIES: u32 = 4;
/// The first wait before that, unless the server names one. It doubles each time.
const BACKOFF: Duration = Duration::from_millis(250);
/// A server that asks for a longer wait is not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const CONNECT: Duration = Duration::from_secs(30);
const LONGEST: Duration = Duration::from_secs(365 * 86_400);

/// How the network may be used.
#[derive(Clone, Copy)]
pub struct Network {
    /// Whether HTTP without TLS may go to a host that is not this machine.
    pub plain_http: bool,
    /// The most that a download or an upload may take.
    pub timeout: Time,
}

pub(crate) struct Web {
    agent: Agent,
    network: Network,
    started: Instant,
    /// Whether the user named this machine. Another one cannot send us there without TLS.
    local: bool,
}

pub(crate) struct Request<'a> {
    pub(crate) method: &'static str,
    pub(crate) url: Url,
    /// The type of the body if there is one, and otherwise the types that are accepted.
    pub(crate) media_type: &'a str,
    pub(crate) body: Option<&'a [u8]>,
}

impl<'a> Request<'a> {
    pub(crate) fn get(url: Url, accept: &'a str) -> Self {
        Self { method: "GET", url, media_type: accept, body: None }
    }
}

pub(crate) struct Reply {
    /// Where it came from, after any redirects.
    pub(crate) url: Url,
    response: Response<Body>,
}

impl Reply {
    pub(crate) fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    pub(crate) fn headers(&self, name: &str) -> impl Iterator<Item = &str> {
        self.response.headers().get_all(name).into_iter().filter_map(|value| value.to_str().ok())
    }

    /// The next page of a list, from a header such as `Link: </list?last=a>; rel="next"`.
    pub(crate) fn next_page(&self) -> Option<Url> {
        let links = self.headers("link").flat_map(|header| header.split('<').skip(1));
        let is_next = |parameter: &str| {
            parameter.split_once('=').is_some_and(|(name, value)| {
                let mut relations = value.split([' ', '"', ',']);
                name.trim().eq_ignore_ascii_case("rel")
                    && relations.any(|relation| relation.eq_ignore_ascii_case("next"))
            })
        };
        let mut links = links.filter_map(|link| link.split_once('>'));
        let (target, _) = links.find(|(_, parameters)| parameters.split(';').any(is_next))?;
        self.url.join(target).ok()
    }

    /// How long the server asks to be left alone, in seconds or until a date.
    fn retry_after(&self) -> Option<Duration> {
        let text = self.headers("retry-after").next()?.trim();
        text.parse().ok().map(Duration::from_secs).or_else(|| {
            let until = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
            Some(until.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
        })
    }

    pub(crate) fn location(&self) -> Option<Url> {
        self.url.join(self.headers("location").next()?).ok()
    }
}

impl Web {
    /// For the work of one source, which starts at this URL.
    pub(crate) fn new(network: Network, start: &Url) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(CONNECT))
            .user_agent(concat!("fumehood/", env!("CARGO_PKG_VERSION")))
            .tls_config(fumehood_runtime::tls_config());
        let agent = Agent::new_with_config(config.build());
        Self { agent, network, started: Instant::now(), local: is_loopback(start) }
    }

    /// The same client for requests that can be done without. They get at most this long, and
    /// half of the time that is left.
    pub(crate) fn for_a_while(&self, most: Duration) -> Self {
        let network = Network { timeout: Time(most.min(self.left() / 2)), ..self.network };
        Self { agent: self.agent.clone(), network, started: Instant::now(), local: self.local }
    }

    pub(crate) fn allows_plain(&self, url: &Url) -> bool {
        self.network.plain_http || (self.local && is_loopback(url))
    }

    /// Sends a request, and again after a wait while the answer is 429 and there is time.
    pub(crate) fn send(&self, request: &Request<'_>, authorization: Option<&str>) -> Result<Reply> {
        for retry in 0..MAX_RETRIES {
            let reply = self.follow(request, authorization)?;
            let wait = reply.retry_after().unwrap_or(BACKOFF * 2u32.pow(retry));
            if reply.status() != 429 || wait > LONGEST_WAIT || wait >= self.left() {
                return Ok(reply);
            }
            drop(reply);
            std::thread::sleep(wait);
        }
        self.follow(request, authorization)
    }

    /// Sends a request, and follows redirects. The authorization goes only to the request's origin.
    fn follow(&self, request: &Request<'_>, authorization: Option<&str>) -> Result<Reply> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            if url.scheme() != "https" && !(url.scheme() == "http" && self.allows_plain(&url)) {
                Err(refuse(
                    format!("{} is not HTTPS", shown(&url)),
                    "use https://, or add --plain-http if you trust the network",
                ))?;
            }
            let mut builder = http::Request::builder().method(request.method).uri(url.as_str());
            if let Some(value) = authorization.filter(|_| url.origin() == request.url.origin()) {
                builder = builder.header("authorization", value);
            }
            let response = match request.body {
                Some(body) => {
                    self.run(&url, builder.header("content-type", request.media_type), body)
                }
                None => self.run(&url, builder.header("accept", request.media_type), ()),
            };
            let response = response.map_err(|error| self.failed(&url, &error))?;
            let reply = Reply { url, response };
            url = match (reply.status(), request.body, reply.location()) {
                (307 | 308, _, Some(next)) | (301..=303, None, Some(next)) => next,
                _ => return Ok(reply),
            };
        }
        let message = format!("{} redirects more than {MAX_REDIRECTS} times", shown(&request.url));
        Err(refuse(message, "tell whoever runs the server"))?
    }

    fn run(
        &self,
        url: &Url,
        builder: http::request::Builder,
        body: impl AsSendBody,
    ) -> Result<Response<Body>, ureq::Error> {
        let request = self.agent.configure_request(builder.body(body)?);
        let request = request.timeout_global(Some(self.left()));
        self.agent.run(if is_loopback(url) { request.proxy(None) } else { request }.build())
    }

    /// A reply's body, or None if it is larger than the limit.
    pub(crate) fn read_within(&self, reply: Reply, limit: u64) -> Result<Option<Vec<u8>>> {
        let body = reply.response.into_body();
        if body.content_length() > Some(limit) {
            return Ok(None);
        }
        bounded::bytes_within(body.into_reader(), limit)
            .map_err(|error| self.failed(&reply.url, &error))
    }

    pub(crate) fn read(&self, reply: Reply, limit: u64) -> Result<Vec<u8>> {
        let message = format!("{} is larger than the limit of {}", shown(&reply.url), Size(limit));
        let bytes = self.read_within(reply, limit)?;
        bytes.ok_or_else(|| refuse(message, "check that it names a plugin"))
    }

    /// Writes out a reply's body, up to a limit.
    pub(crate) fn copy(&self, reply: Reply, limit: u64, to: &mut impl Write) -> Result<()> {
        let mut body = reply.response.into_body().into_reader().take(limit);
        io::copy(&mut body, to).map(drop).map_err(|error| self.failed(&reply.url, &error))
    }

    fn left(&self) -> Duration {
        self.network.timeout.0.min(LONGEST).saturating_sub(self.started.elapsed())
    }

    fn failed(&self, url: &Url, error: &dyn std::error::Error) -> Error {
        let url = shown(url);
        // A socket's timer may go off a little early.
        if self.left() < Duration::from_millis(20) {
            let message = format!("{url} took longer than the limit of {}", self.network.timeout);
            return refuse(message, "try again, or raise --timeout");
        }
        let hint = match error.to_string().contains("certificate") {
            true => "if it has a certificate authority of its own, name that in SSL_CERT_FILE",
            false => "check the address and the network, and try again",
        };
        refuse(format!("the request to {url} failed: {error}"), hint)
    }
}

/// By how it is written: a name that merely resolves to this machine may not do so next time.
fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// A URL without its password and its query, which may hold a token.
pub(crate) fn shown(url: &Url) -> String {
    let host = &url[url::Position::BeforeHost..url::Position::AfterPath];
    format!("{}://{host:.300}", url.scheme())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_this_machine_or_on_request() {
        let allows = |plain_http, start: &str, next: &str| {
            let network = Network { plain_http, timeout: Time(Duration::ZERO) };
            Web::new(network, &start.parse().unwrap()).allows_plain(&next.parse().unwrap())
        };
        for here in ["http://localhost:1", "http://127.0.0.2", "http://[::1]:1"] {
            assert!(allows(false, here, here));
            assert!(!allows(false, "https://a.invalid", here));
        }
        for there in ["http://localhost.invalid", "http://127.0.0.1.invalid", "http://192.0.2.1"] {
            assert!(!allows(false, there, there) && !allows(false, "http://localhost", there));
            assert!(allows(true, there, there));
        }
    }
}
