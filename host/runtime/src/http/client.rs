//! One buffered exchange with a real server. It follows no redirect.

use std::io::{Cursor, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use fumehood_record::BlobRef;
use fumehood_record::{HttpAnswer, Response};
use ureq::SendBody;
use ureq::http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, RANGE};
use ureq::http::{HeaderValue, Request};

use super::dialer::{Dialer, PrivateAddress};
use super::echo::Echoes;
use super::{Answered, Outgoing, Secret};
use crate::watch::StopSignal;
use fumehood_machine::Halt;
use fumehood_machine::profile::MAX_HTTP_BODY;

/// Headers that describe one hop, and not the response.
const HOP_BY_HOP: [&str; 3] = ["connection", "keep-alive", "transfer-encoding"];

pub(super) struct Client {
    dialer: Arc<Dialer>,
}

impl Client {
    pub(super) fn new(dialer: Dialer) -> Self {
        Self { dialer: Arc::new(dialer) }
    }

    /// Sends on a thread of its own, so that no server and no resolver can outlast the deadline.
    pub(super) fn send(
        &self,
        request: Outgoing,
        secrets: &[Secret],
        stop: &StopSignal,
    ) -> Result<Answered, Halt> {
        let dialer = Arc::clone(&self.dialer);
        let secrets = secrets.to_vec();
        // The thread gives up a little after the run has.
        let left = stop
            .deadline
            .map(|at| at.saturating_duration_since(Instant::now()) + Duration::from_secs(1));
        let answered = stop.detach("HTTP", move || exchange(&dialer, &request, &secrets, left))?;
        Ok(answered.unwrap_or_else(|failure| (failure, None)))
    }
}

fn exchange(
    dialer: &Dialer,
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
    let has_secret = secrets.iter().any(|secret| secret.origin == outgoing.origin);
    let agent = dialer.prepare(&mut request, has_secret).map_err(failure)?;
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
    let echoes = Echoes::of(secrets);
    let body = echoes.redact(body);
    if body.len() != sent && parts.headers.contains_key(CONTENT_LENGTH) {
        parts.headers.insert(CONTENT_LENGTH, body.len().into());
    }
    let text = |bytes: &[u8]| String::from_utf8_lossy(&echoes.redact(bytes.to_vec())).into_owned();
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
        ureq::Error::ConnectProxyFailed(why) => {
            tracing::warn!("the proxy opened no tunnel: {why}");
            HttpAnswer::Connect
        }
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
        let stop = StopSignal {
            deadline: Some(Instant::now() + Duration::from_secs(60)),
            watch: Arc::new(()),
        };
        let send = |private: &str| {
            Client::new(Dialer::new([private.to_owned()].into(), stub, Default::default()))
                .send(request.clone(), &[], &stop)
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
