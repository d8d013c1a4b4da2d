//! The random stream: BLAKE3's extendable output, keyed by the seed.

use fumehood_format::Cause;

use super::Machine;
use crate::halt::Halt;
use crate::profile::{MAX_DRAW, MAX_RANDOM, price};
use crate::transcript::Step;

pub(super) struct Random {
    seed: u64,
    /// Made on first use, since most runs draw nothing.
    stream: Option<blake3::OutputReader>,
    drawn: u64,
}

impl Random {
    pub(super) fn new(seed: u64) -> Self {
        Self { seed, stream: None, drawn: 0 }
    }
}

impl Machine {
    /// Checks that this many more bytes may be drawn, before room is made for them.
    pub fn may_draw(&self, length: u64) -> Result<usize, Halt> {
        if length > MAX_DRAW || self.random.drawn + length > MAX_RANDOM {
            return Err(Halt::Quota(Cause::Random));
        }
        Ok(length as usize)
    }

    pub fn fill_random(&mut self, buffer: &mut [u8]) -> Result<(), Halt> {
        let length = buffer.len() as u64;
        self.may_draw(length)?;
        self.charge(price::BYTE * length);
        let random = &mut self.random;
        let stream = random.stream.get_or_insert_with(|| {
            let key = blake3::derive_key("fumehood 1 random", &random.seed.to_le_bytes());
            blake3::Hasher::new_keyed(&key).finalize_xof()
        });
        stream.fill(buffer);
        random.drawn += length;
        self.recorder.note(Step::Random { seed: random.seed, length });
        Ok(())
    }
}
