//! The rule for reading stdin, which makes the reads the same however the bytes arrive.

use crate::halt::Halt;

/// Bytes that have arrived and are not consumed yet.
#[derive(Default)]
pub struct Lines {
    buffer: Vec<u8>,
    start: usize,
}

impl Lines {
    /// Takes bytes through the next newline, or `most` of them, or those before the end, and says
    /// whether it met the end. `more` gives the next bytes, or none at the end. If it fails, nothing
    /// is consumed.
    pub fn take(
        &mut self,
        most: usize,
        mut more: impl FnMut() -> Result<Vec<u8>, Halt>,
    ) -> Result<(Vec<u8>, bool), Halt> {
        let mut searched = 0;
        let (length, ended) = loop {
            let waiting = &self.buffer[self.start..];
            let window = &waiting[..waiting.len().min(most)];
            match window[searched..].iter().position(|&byte| byte == b'\n') {
                Some(newline) => break (searched + newline + 1, false),
                None if window.len() == most => break (most, false),
                None => searched = window.len(),
            }
            let bytes = more()?;
            if bytes.is_empty() {
                break (searched, true);
            }
            self.buffer.drain(..std::mem::take(&mut self.start));
            self.buffer.extend(bytes);
        };
        self.start += length;
        Ok((self.buffer[self.start - length..self.start].to_vec(), ended))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_do_not_depend_on_how_bytes_arrive() {
        let text = b"one\n\nthree four\nend";
        for size in 1..=text.len() {
            let (mut lines, mut chunks) = (Lines::default(), text.chunks(size));
            let mut next = || Ok(chunks.next().unwrap_or_default().to_vec());
            let reads: Vec<_> = (0..5).map(|_| lines.take(8, &mut next).unwrap()).collect();
            let expected = ["one\n", "\n", "three fo", "ur\n", "end"];
            assert_eq!(reads, expected.map(|read| (read.into(), read == "end")));
        }
    }
}
