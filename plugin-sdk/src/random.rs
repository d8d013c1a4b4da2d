//! The run's random stream. It follows from the seed, which the record holds, so it is not secret.
//!
//! ```
//! let mut seed = [0; 32];
//! fumehood_sdk::random::fill(&mut seed);
//! assert_ne!(seed, [0; 32]);
//! ```
//!
//! A verdict should not depend on it: whoever runs a verifier chooses the seed.

use crate::sys;

/// Fills a buffer with the next random bytes.
pub fn fill(buffer: &mut [u8]) {
    sys::fill_random(buffer);
}
