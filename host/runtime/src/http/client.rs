//! One buffered exchange with a real server. It follows no redirect and uses no proxy, so it reaches
//! only the address that was checked.

use std::collections::BTreeSet;
use std::io::{Cursor, Read};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use fumehood_record::BlobRef;
use fumehood_record::internal::{HttpAnswer, Response};
use ureq::config::Config;
use ureq::http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, RANGE};
use ureq::http::{HeaderValue, Request, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, SendBody};

use super::address::{Resolve, is_public};
use super::secret::redact;
use super::{Answered, Outgoing, Secret, origin_of};
use crate::host::{Halt, Leash};
use crate::profile::{MAX_HEADERS, MAX_HTTP_BODY};

/// Headers that describe one hop, and not the response.
const HOP_BY_HOP: [&str; 3] = ["connection", "keep-alive", "transfer-encoding"];

pub(super) struct Client {
    resolver: Checked,
    agent: OnceLock<Agent>,
}

/// A resolver that refuses private addresses, except for these origins.
#[derive(Clone, Debug)]
struct Checked {
    private: BTreeSet<String>,
    resolve: Resolve,
}

#[derive(Debug, thiserror::Error)]
#[error("the name leads to a private address")]
struct PrivateAddress;

impl Resolver for Checked {
    fn resolve(
        &self,
        uri: &Uri,
        _: &Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let (scheme, authority) =
            uri.scheme().zip(uri.authority()).ok_or(ureq::Error::HostNotFound)?;
        let name =
            DefaultResolver::host_and_port(scheme, authority).ok_or(ureq::Error::HostNotFound)?;
        let found = (self.resolve)(&name).ok().filter(|found| !found.is_empty());
        let found = found.ok_or(ureq::Error::HostNotFound)?;
        let origin = origin_of(scheme.as_str(), authority.as_str()).unwrap_or_default();
        if !self.private.contains(&origin) && !found.iter().all(|address| is_public(address.ip())) {
            return Err(ureq::Error::Other(Box::new(PrivateAddress)));
        }
        let mut addresses = self.empty();
        found.into_iter().take(16).for_each(|address| addresses.push(address));
        Ok(addresses)
    }
}

impl Client {
    pub(super) fn new(private: BTreeSet<String>, resolve: Resolve) -> Self {
        Self { resolver: Checked { private, resolve }, agent: OnceLock::new() }
    }

    #[expect(
        deprecated,
        reason = "the provider with post-quantum key exchange takes minutes to build"
    )]
    fn agent(&self) -> Agent {
        let agent = self.agent.get_or_init(|| {
            let tls = TlsConfig::builder()
                .root_certs(RootCerts::PlatformVerifier)
                .unversioned_rustls_crypto_provider(Arc::new(
                    rustls::crypto::ring::default_provider(),
                ));
            let config = Agent::config_builder()
                .http_status_as_error(false)
                .max_redirects(0)
                .proxy(None)
                .max_response_header_size(MAX_HEADERS)
                .user_agent("fumehood")
                .tls_config(tls.build());
            Agent::with_parts(config.build(), DefaultConnector::new(), self.resolver.clone())
        });
        agent.clone()
    }

    /// Sends on a thread of its own, so that no server and no resolver can outlast the deadline.
    pub(super) fn send(
        &self,
        request: Outgoing,
        secrets: &[Secret],
        leash: &Leash,
    ) -> Result<Answered, Halt> {
        let (agent, secrets) = (self.agent(), secrets.to_vec());
        // The thread gives up a little after the run has.
        let left = leash
            .deadline
            .map(|at| at.saturating_duration_since(Instant::now()) + Duration::from_secs(1));
        let answered = leash.detach("HTTP", move || exchange(&agent, &request, &secrets, left))?;
        Ok(answered.unwrap_or_else(|failure| (failure, None)))
    }
}

fn exchange(
    agent: &Agent,
    outgoing: &Outgoing,
    secrets: &[Secret],
    left: Option<Duration>,
) -> Result<Answered, HttpAnswer> {
    let mut builder = Request::builder().method(outgoing.method.as_str()).uri(&outgoing.url);
    for (name, value) in &outgoing.headers {
        builder = builder.header(name, value.as_slice());
    }
    let has_body =
        !outgoing.body.is_empty() || matches!(&*outgoing.method, "POST" | "PUT" | "PATCH");
    let body = if has_body {
        SendBody::from_owned_reader(Cursor::new(outgoing.body.clone()))
    } else {
        SendBody::none()
    };
    let mut request = builder.body(body).map_err(|_| HttpAnswer::Protocol)?;
    let headers = request.headers_mut();
    headers.remove(CONTENT_LENGTH);
    headers.extend(has_body.then(|| (CONTENT_LENGTH, outgoing.body.len().into())));
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
    for secret in secrets.iter().filter(|secret| secret.origin == outgoing.origin) {
        // With a range, an echo could be fetched in pieces that match nothing.
        headers.remove(RANGE);
        headers.insert(&secret.name, secret.value.clone());
    }
    let request = agent.configure_request(request).timeout_global(left).build();
    let (mut parts, body) = agent.run(request).map_err(failure)?.into_parts();

    let mut body = read_all(body.into_reader(), HttpAnswer::Connect)?;
    let sent = body.len();
    if !body.is_empty() {
        let codings = parts
            .headers
            .get_all(CONTENT_ENCODING)
            .iter()
            .map(|value| value.as_bytes().to_ascii_lowercase());
        body = match codings.collect::<Vec<_>>().join(&b',').as_slice() {
            b"" | b"identity" => body,
            b"gzip" | b"x-gzip" => {
                read_all(MultiGzDecoder::new(body.as_slice()), HttpAnswer::Protocol)?
            }
            b"deflate" => read_all(ZlibDecoder::new(body.as_slice()), HttpAnswer::Protocol)?,
            // It was not asked for, and an echo could hide in it.
            _ => return Err(HttpAnswer::Protocol),
        };
        parts.headers.remove(CONTENT_ENCODING);
    }
    let body = redact(body, secrets);
    if body.len() != sent && parts.headers.contains_key(CONTENT_LENGTH) {
        parts.headers.insert(CONTENT_LENGTH, body.len().into());
    }
    let text =
        |bytes: &[u8]| String::from_utf8_lossy(&redact(bytes.to_vec(), secrets)).into_owned();
    let kept = parts.headers.iter().filter(|(name, _)| !HOP_BY_HOP.contains(&name.as_str()));
    let mut headers: Vec<_> =
        kept.map(|(name, value)| (text(name.as_ref()), text(value.as_bytes()))).collect();
    headers.sort_by(|a, b| a.0.cmp(&b.0));
    let response = Response { body: BlobRef::of(&body), headers, status: parts.status.as_u16() };
    Ok((HttpAnswer::Response(response), Some(body)))
}

fn read_all(reader: impl Read, broken: HttpAnswer) -> Result<Vec<u8>, HttpAnswer> {
    let mut bytes = Vec::new();
    match reader.take(MAX_HTTP_BODY + 1).read_to_end(&mut bytes) {
        Ok(length) if length as u64 > MAX_HTTP_BODY => Err(HttpAnswer::TooLarge),
        Ok(_) => Ok(bytes),
        Err(_) => Err(broken),
    }
}

fn failure(error: ureq::Error) -> HttpAnswer {
    match error {
        ureq::Error::Other(error) if error.is::<PrivateAddress>() => HttpAnswer::Private,
        ureq::Error::HostNotFound => HttpAnswer::Dns,
        ureq::Error::Tls(_) | ureq::Error::Rustls(_) => HttpAnswer::Tls,
        ureq::Error::Io(error)
            if error.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) =>
        {
            HttpAnswer::Tls
        }
        ureq::Error::Io(_) | ureq::Error::ConnectionFailed | ureq::Error::Timeout(_) => {
            HttpAnswer::Connect
        }
        _ => HttpAnswer::Protocol,
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::net::{SocketAddr, TcpListener};

    use super::*;

    /// Every name leads to loopback, at the port that was asked for.
    fn stub(host_and_port: &str) -> std::io::Result<Vec<SocketAddr>> {
        let port = host_and_port.rsplit(':').next().unwrap().parse().unwrap();
        Ok(vec![SocketAddr::from(([127, 0, 0, 1], port))])
    }

    #[test]
    fn a_name_reaches_a_private_address_only_if_granted_as_such() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://inward.example:{}", listener.local_addr().unwrap().port());
        let request =
            Outgoing { method: "GET".into(), url: format!("{origin}/"), ..Outgoing::default() };
        let leash =
            Leash { deadline: Some(Instant::now() + Duration::from_secs(60)), watch: Arc::new(()) };
        let send = |private: &str| {
            Client::new([private.to_owned()].into(), stub)
                .send(request.clone(), &[], &leash)
                .unwrap()
        };

        assert_eq!(send("http://other.example").0, HttpAnswer::Private);
        listener.set_nonblocking(true).unwrap();
        assert!(listener.accept().is_err());

        listener.set_nonblocking(false).unwrap();
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nhi").unwrap();
        });
        assert_eq!(send(&origin).1.unwrap(), b"hi");
    }
}
