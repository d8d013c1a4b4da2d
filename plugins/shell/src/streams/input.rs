//! What a utility reads: a file, which comes whole, or a stream.

use bashkit::Result;

use super::stdin::Stdin;

pub(crate) struct Input {
    /// What has been read and not taken.
    rest: Vec<u8>,
    stream: Option<Stdin>,
    has_stream_ended: bool,
}

impl Input {
    pub(crate) fn of(bytes: Vec<u8>) -> Self {
        Self { rest: bytes, stream: None, has_stream_ended: true }
    }

    pub(crate) fn from_stream(stream: Stdin) -> Self {
        Self { rest: Vec::new(), stream: Some(stream), has_stream_ended: false }
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.rest.is_empty() && self.has_stream_ended
    }

    pub(crate) fn is_endless(&self) -> bool {
        self.stream.as_ref().is_some_and(Stdin::is_endless)
    }

    /// The next bytes.
    pub(crate) async fn chunk(&mut self) -> Result<Option<Vec<u8>>> {
        let chunk = match &self.stream {
            _ if !self.rest.is_empty() => return Ok(Some(std::mem::take(&mut self.rest))),
            Some(stream) if !self.has_stream_ended => stream.chunk().await?,
            _ => None,
        };
        self.has_stream_ended = chunk.is_none();
        Ok(chunk)
    }

    /// Leaves the last bytes that were taken for the next command that reads this stream.
    pub(crate) fn put_back(&mut self, mut bytes: Vec<u8>) {
        if let Some(stream) = &self.stream {
            bytes.append(&mut self.rest);
            stream.put_back(bytes);
            self.has_stream_ended = false;
        }
    }

    /// Does so only if the stream is a file. What a utility has read ahead in a pipe is lost.
    pub(crate) fn seek_back(&mut self, bytes: &[u8]) {
        if self.stream.as_ref().is_some_and(Stdin::is_file) {
            self.put_back(bytes.to_vec());
        }
    }

    /// The next lines. Only the last of all can lack its `end`.
    pub(crate) async fn lines(&mut self, end: u8) -> Result<Option<Vec<u8>>> {
        let Some(mut lines) = self.chunk().await? else { return Ok(None) };
        let mut searched = 0;
        while !self.has_stream_ended {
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
