//! Outgoing HTTP. A request is buffered whole, and sent when its response is
//! first wanted.

use std::collections::BTreeMap;

use fumehood_format::{Action, Blob, BlobId, Cause, Denial, HttpAnswer, Request};

use super::Machine;
use crate::halt::Halt;
use crate::profile::{CHUNK, MAX_EXCHANGES, MAX_HTTP_BODY, MAX_NAME, MAX_PATH, price};
use crate::transcript::Step;
use crate::world::Outgoing;

/// How long, on the virtual clock, an unfinished body is waited for after its last write.
const BODY_WAIT: u64 = 1_000_000_000;

pub struct Http {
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

    pub fn due(&self, request: usize) -> u64 {
        let progress = &self.requests[request];
        if progress.granted { progress.due } else { 0 }
    }

    pub fn is_granted(&self, request: usize) -> bool {
        self.requests[request].granted
    }

    pub fn finish_body(&mut self, request: usize) {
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

impl Machine {
    /// Notes an attempt to use a socket, which is never granted.
    pub fn refuse_socket(&mut self, target: &str) {
        let target = &target[..target.floor_char_boundary(MAX_NAME)];
        self.recorder.note(Step::Socket { target });
        self.recorder.deny(Action::Connect, Denial::Socket, target.to_owned());
    }

    /// Begins a request, and returns its number.
    pub fn begin_request(&mut self) -> Result<usize, Halt> {
        self.http.requests.push(Progress::default());
        self.http.spend(0).map(|()| self.http.requests.len() - 1)
    }

    /// Adds to a request's body, which is then unfinished.
    pub fn write_request(&mut self, request: usize, bytes: &[u8]) -> Result<(), Halt> {
        self.charge(price::BYTE * bytes.len() as u64);
        self.http.spend(bytes.len())?;
        let progress = &mut self.http.requests[request];
        progress.outgoing.body.extend_from_slice(bytes);
        progress.due = self.clock.after(BODY_WAIT);
        Ok(())
    }

    /// Says where a request goes. A denial reaches the guest in place of the response, since some
    /// runtimes crash on an earlier one.
    pub fn address_request(&mut self, request: usize, head: Outgoing) -> Result<(), Halt> {
        let size = head.url.len()
            + head.headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>();
        self.charge(price::BYTE * size as u64);
        self.http.spend(size)?;
        let granted = self
            .http
            .granted
            .get(&head.origin)
            .is_some_and(|methods| methods.contains(&head.method) && !self.process.is_confined);
        self.recorder.note(Step::Request {
            number: request,
            method: &head.method,
            url: &head.url,
            headers: &head.headers,
            granted,
        });
        self.recorder.event(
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
    pub fn send_request(&mut self, request: usize) -> Result<HttpAnswer, Halt> {
        let outgoing = std::mem::take(&mut self.http.requests[request].outgoing);
        self.recorder.note(Step::Send { number: request, body: BlobId::of(&outgoing.body) });
        let (exchange, body) = self.world.exchange(outgoing)?;
        self.charge(price::EXCHANGE);
        let (denial, headers) = match &exchange.answer {
            HttpAnswer::Private => (Some(Denial::Private), &[][..]),
            HttpAnswer::NoFixture => (Some(Denial::NoFixture), &[][..]),
            HttpAnswer::Response(response) => (None, &response.headers[..]),
            _ => (None, &[][..]),
        };
        if let Some(denial) = denial {
            self.recorder.deny(Action::Connect, denial, target(&exchange.method, &exchange.url));
        }
        self.recorder.weigh(exchange.url.len());
        exchange
            .headers
            .iter()
            .chain(headers)
            .for_each(|(name, value)| self.recorder.weigh(name.len() + value.len()));
        self.recorder.note(Step::Answer(&exchange.answer));
        self.recorder.captured += exchange.answer.body().map_or(0, |body| body.size);
        self.http.requests[request].response = body;
        let answer = exchange.answer.clone();
        self.recorder.observed.exchanges.push(exchange);
        self.within(Cause::Read, self.recorder.captured).map(|()| answer)
    }

    pub fn read_response(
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
        self.recorder.note(Step::Response { number: request, offset, length });
        Ok(bytes)
    }
}

fn target(method: &str, url: &str) -> String {
    format!("{method:.32} {}", &url[..url.floor_char_boundary(MAX_PATH)])
}
