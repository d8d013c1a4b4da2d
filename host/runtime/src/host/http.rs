//! Outgoing HTTP in the virtual host. A request is buffered whole, and sent when its response is
//! first wanted.

use std::collections::BTreeMap;

use fumehood_record::internal::HttpAnswer;
use fumehood_record::{Action, Blob, BlobId, Cause, Denial, Request};

use super::{Halt, Host};
use crate::http::Outgoing;
use crate::profile::{CHUNK, MAX_EXCHANGES, MAX_HTTP_BODY, MAX_PATH, price};

/// How long, on the virtual clock, an unfinished body is waited for after its last write.
const PATIENCE: u64 = 1_000_000_000;

pub(crate) struct Http {
    granted: BTreeMap<String, Vec<String>>,
    /// Every request that the guest has begun, by number.
    requests: Vec<Progress>,
    /// The bytes of all their bodies and headers.
    written: u64,
}

#[derive(Default)]
struct Progress {
    outgoing: Outgoing,
    /// The monotonic time from which it can be sent.
    due: u64,
    granted: bool,
    response: Option<Blob>,
}

impl Http {
    pub(super) fn new(request: &Request) -> Self {
        Self { granted: request.http.clone(), requests: Vec::new(), written: 0 }
    }

    pub(crate) fn due(&self, request: usize) -> u64 {
        let progress = &self.requests[request];
        if progress.granted { progress.due } else { 0 }
    }

    pub(crate) fn is_granted(&self, request: usize) -> bool {
        self.requests[request].granted
    }

    pub(crate) fn finish_body(&mut self, request: usize) {
        self.requests[request].due = 0;
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Halt> {
        self.written += bytes as u64;
        if self.written > MAX_HTTP_BODY || self.requests.len() > MAX_EXCHANGES {
            return Err(Halt::Quota(Cause::Http));
        }
        Ok(())
    }
}

impl Host {
    /// Begins a request, and returns its number.
    pub(crate) fn begin_request(&mut self) -> Result<usize, Halt> {
        self.http.requests.push(Progress::default());
        self.http.spend(0).map(|()| self.http.requests.len() - 1)
    }

    /// Adds to a request's body, which is then unfinished.
    pub(crate) fn write_request(&mut self, request: usize, bytes: &[u8]) -> Result<(), Halt> {
        self.charge(price::BYTE * bytes.len() as u64);
        self.http.spend(bytes.len())?;
        let progress = &mut self.http.requests[request];
        progress.outgoing.body.extend_from_slice(bytes);
        progress.due = self.clock.after(PATIENCE);
        Ok(())
    }

    /// Says where a request goes. A denial reaches the guest in place of the response, since some
    /// runtimes crash on an earlier one.
    pub(crate) fn address_request(&mut self, request: usize, head: Outgoing) -> Result<(), Halt> {
        let size = head.url.len()
            + head.headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>();
        self.charge(price::BYTE * size as u64);
        self.http.spend(size)?;
        let granted = self
            .http
            .granted
            .get(&head.origin)
            .is_some_and(|methods| methods.contains(&head.method));
        self.journal.note(("request", request, &head.method, &head.url, &head.headers, granted));
        self.journal.event(
            Action::Connect,
            (!granted).then_some(Denial::Http),
            !granted,
            target(&head.method, &head.url),
        );
        let outgoing = &mut self.http.requests[request].outgoing;
        *outgoing = Outgoing { body: std::mem::take(&mut outgoing.body), ..head };
        self.http.requests[request].granted = granted;
        Ok(())
    }

    /// Sends a request that was addressed and granted.
    pub(crate) fn send_request(&mut self, request: usize) -> Result<HttpAnswer, Halt> {
        let outgoing = std::mem::take(&mut self.http.requests[request].outgoing);
        self.journal.note(("send", request, BlobId::of(&outgoing.body)));
        let (exchange, body) = self.world.exchange(outgoing, &self.leash)?;
        self.charge(price::EXCHANGE);
        let (denial, headers) = match &exchange.answer {
            HttpAnswer::Private => (Some(Denial::Private), &[][..]),
            HttpAnswer::NoFixture => (Some(Denial::NoFixture), &[][..]),
            HttpAnswer::Response(response) => (None, &response.headers[..]),
            _ => (None, &[][..]),
        };
        if let Some(denial) = denial {
            self.journal.deny(Action::Connect, denial, target(&exchange.method, &exchange.url));
        }
        self.journal.weigh(exchange.url.len());
        exchange
            .headers
            .iter()
            .chain(headers)
            .for_each(|(name, value)| self.journal.weigh(name.len() + value.len()));
        self.journal.note(&exchange.answer);
        self.journal.captured += exchange.answer.body().map_or(0, |body| body.size);
        self.http.requests[request].response = body;
        let answer = exchange.answer.clone();
        self.journal.observed.exchanges.push(exchange);
        self.within(Cause::Read, self.journal.captured).map(|()| answer)
    }

    pub(crate) fn read_response(
        &mut self,
        request: usize,
        offset: u64,
        most: u64,
    ) -> Result<Vec<u8>, Halt> {
        let body = self.http.requests[request].response.as_ref().ok_or(Halt::Abi)?;
        let length = body.reference().size.saturating_sub(offset).min(most).min(CHUNK as u64);
        let mut bytes = vec![0; length as usize];
        body.read_at(offset, &mut bytes)?;
        self.charge(price::BYTE * length);
        self.journal.note(("response", request, offset, length));
        Ok(bytes)
    }
}

fn target(method: &str, url: &str) -> String {
    format!("{method:.32} {}", &url[..url.floor_char_boundary(MAX_PATH)])
}
