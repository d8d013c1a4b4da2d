//! The recorded world: it answers from a record, and opens no mount.

use std::sync::Arc;

use fumehood_format::{Answer, Blob, BlobId, BlobRef, Called, Exchange, Lookup, Observed, Source};

use super::{Child, ChildCall, Lines, Listing, Outgoing, World};
use crate::halt::Halt;
use crate::path::is_name;

pub struct Recorded {
    observed: Observed,
    source: Arc<dyn Source>,
    /// The recorded stdin, once it is needed, and how much of it has been fetched.
    stdin: Option<(Blob, u64)>,
    lines: Lines,
    consumed: blake3::Hasher,
}

impl Recorded {
    pub fn new(mut observed: Observed, source: Arc<dyn Source>) -> Self {
        // So that the next of each is taken from the end.
        observed.calls.reverse();
        observed.exchanges.reverse();
        observed.paid.reverse();
        Self { observed, source, stdin: None, lines: Lines::default(), consumed: BlobId::hasher() }
    }
}

impl World for Recorded {
    fn lookup(&mut self, path: &str) -> Result<Lookup, Halt> {
        (self.observed.lookups.remove(path)).ok_or_else(|| unanswered("looked up", path))
    }

    fn list(&mut self, path: &str, _room: u64) -> Result<Answer<Listing>, Halt> {
        // No folder holds a name such as `..` or `a/b`, whatever a record says.
        let possible = |answer: &Answer<Listing>| {
            (answer.found()).is_none_or(|entries| entries.keys().all(|name| is_name(name)))
        };
        let answer = self.observed.listings.remove(path).filter(possible);
        answer.ok_or_else(|| unanswered("listed", path))
    }

    fn read(&mut self, path: &str, _room: u64) -> Result<Answer<Blob>, Halt> {
        Ok(match self.observed.files.remove(path) {
            Some(Answer::Found(blob)) => Answer::Found(self.source.blob(blob)?),
            Some(Answer::Unreadable) => Answer::Unreadable,
            Some(Answer::TooLarge) => Answer::TooLarge,
            None => return Err(unanswered("read", path)),
        })
    }

    fn is_executable(&mut self, path: &str) -> Result<bool, Halt> {
        self.observed
            .executable
            .remove(path)
            .ok_or_else(|| unanswered("asked for the mode of", path))
    }

    fn program(&mut self, name: &str, digest: BlobId) -> Result<Blob, Halt> {
        let found = self.observed.programs.iter().find(|program| program.digest == digest);
        Ok(self.source.blob(*found.ok_or_else(|| unanswered("started", name))?)?)
    }

    fn can_load(&mut self, program: &Blob) -> Result<bool, Halt> {
        Ok(!self.observed.unloadable.contains(&program.reference().digest))
    }

    fn stdin(&mut self, most: usize) -> Result<(Vec<u8>, bool), Halt> {
        if let Some(blob) = self.observed.stdin.take() {
            self.stdin = Some((self.source.blob(blob)?, 0));
        }
        let (bytes, ended) = self.lines.take(most, || {
            let mut chunk = Vec::new();
            if let Some((blob, fetched)) = &mut self.stdin {
                chunk.resize((blob.reference().size - *fetched).min(64 << 10) as usize, 0);
                *fetched += blob.read_at(*fetched, &mut chunk)? as u64;
            }
            if chunk.is_empty() && !self.observed.stdin_ended {
                return Err(unanswered("read more of", "stdin"));
            }
            Ok(chunk)
        })?;
        self.consumed.update(&bytes);
        Ok((bytes, ended))
    }

    fn exchange(&mut self, request: Outgoing) -> Result<(Exchange, Option<Blob>), Halt> {
        let exchange = self.observed.exchanges.pop().filter(|exchange| request.is(exchange));
        let exchange = exchange
            .ok_or_else(|| unanswered("sent", &format!("{} {}", request.method, request.url)))?;
        let body = exchange.answer.body().map(|body| self.source.blob(body)).transpose()?;
        Ok((exchange, body))
    }

    fn tools(&mut self) -> Result<Blob, Halt> {
        Ok(self
            .source
            .blob(self.observed.tools.ok_or_else(|| unanswered("listed", "its tools"))?)?)
    }

    /// The child is taken at its word here, and replayed after its parent.
    fn call(&mut self, call: &ChildCall) -> Result<Result<Child, String>, Halt> {
        let run = match self.observed.calls.pop() {
            Some(Called::Refused(why)) => return Ok(Err(why)),
            Some(Called::Run(run)) => run,
            None => return Err(unanswered("called", &call.name)),
        };
        let record = self.source.record(run)?;
        if !call.is(&record) {
            return Err(unanswered("called", &call.name));
        }
        let result = record.result;
        Ok(Ok(Child {
            run,
            outcome: result.outcome,
            cause: result.cause,
            exit_code: result.exit_code,
            message: self.source.text(result.message)?,
            output: result.output.map(|output| self.source.text(Some(output))).transpose()?,
            stdout: self.source.text(result.stdout)?,
            stderr: self.source.text(result.stderr)?,
            paid: self.observed.paid.pop().unwrap_or_default(),
        }))
    }

    fn consumed_stdin(&mut self) -> Result<Option<BlobRef>, Halt> {
        let size = self.consumed.count();
        Ok((size > 0).then(|| BlobRef { digest: self.consumed.finalize().into(), size }))
    }
}

fn unanswered(verb: &str, path: &str) -> Halt {
    Halt::Unanswered(format!("the guest {verb} {path}, and the record has no answer to that"))
}
