//! What a utility reads: a file, which comes whole, or a stream.

use bashkit::{CommandInput, Result};
use fumehood_sdk::random;

/// How many bytes an endless device gives at a time.
const CHUNK: usize = 4096;

pub(crate) enum Stream {
    Stdin(CommandInput),
    Zeros,
    Random,
}

pub(crate) struct Input {
    /// What has been read and not taken.
    rest: Vec<u8>,
    stream: Option<Stream>,
}

impl Input {
    pub(crate) fn of(bytes: Vec<u8>) -> Self {
        Self { rest: bytes, stream: None }
    }

    pub(crate) fn from_stream(stream: Stream) -> Self {
        Self { rest: Vec::new(), stream: Some(stream) }
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.rest.is_empty() && self.stream.is_none()
    }

    /// The next bytes.
    pub(crate) async fn chunk(&mut self) -> Result<Option<Vec<u8>>> {
        let chunk = match &self.stream {
            _ if !self.rest.is_empty() => return Ok(Some(std::mem::take(&mut self.rest))),
            None => None,
            Some(Stream::Stdin(stdin)) => stdin.read_chunk().await?,
            Some(Stream::Zeros) => Some(vec![0; CHUNK]),
            Some(Stream::Random) => {
                let mut bytes = vec![0; CHUNK];
                random::fill(&mut bytes);
                Some(bytes)
            }
        };
        self.stream.take_if(|_| chunk.is_none());
        Ok(chunk)
    }

    /// The next lines. Only the last of all can lack its `end`.
    pub(crate) async fn lines(&mut self, end: u8) -> Result<Option<Vec<u8>>> {
        let Some(mut lines) = self.chunk().await? else { return Ok(None) };
        let mut searched = 0;
        while self.stream.is_some() {
            if let Some(last) = memchr::memrchr(end, &lines[searched..]) {
                self.rest = lines.split_off(searched + last + 1);
                break;
            }
            searched = lines.len();
            lines.extend(self.chunk().await?.unwrap_or_default());
        }
        Ok(Some(lines))
    }

    pub(crate) async fn all(mut self) -> Result<Vec<u8>> {
        let mut all = self.chunk().await?.unwrap_or_default();
        while let Some(chunk) = self.chunk().await? {
            all.extend(chunk);
        }
        Ok(all)
    }
}
