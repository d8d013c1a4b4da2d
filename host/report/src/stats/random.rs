//! The stream of `numpy.random.default_rng(seed).integers`, so that anyone can check a bootstrap
//! with scipy, digit for digit: PCG64, seeded through a seed sequence, and Lemire's bounded draw.

const MULTIPLIER: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;

pub(crate) struct Random {
    state: u128,
    increment: u128,
    /// The half of the last output that has not been used.
    spare: Option<u32>,
}

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        let hasher = |mut key: u32, step: u32| {
            move |word: u32| {
                let word = word ^ key;
                key = key.wrapping_mul(step);
                fold(word.wrapping_mul(key))
            }
        };
        let mut hash = hasher(0x43b0_d7e5, 0x931e_8875);
        let mut pool = [seed as u32, (seed >> 32) as u32, 0, 0].map(&mut hash);
        for from in 0..4 {
            for to in (0..4).filter(|to| *to != from) {
                let taken = hash(pool[from]).wrapping_mul(0x4973_f715);
                pool[to] = fold(pool[to].wrapping_mul(0xca01_f9dd).wrapping_sub(taken));
            }
        }
        let mut hash = hasher(0x8b51_f9dd, 0x58f3_8ded);
        let mut wide = || {
            let [a, b, c, d] = pool.map(&mut hash).map(u128::from);
            b << 96 | a << 64 | d << 32 | c
        };
        let (start, increment) = (wide(), wide() << 1 | 1);
        let state = increment.wrapping_add(start).wrapping_mul(MULTIPLIER).wrapping_add(increment);
        Self { state, increment, spare: None }
    }

    #[inline]
    fn next(&mut self) -> u32 {
        if let Some(spare) = self.spare.take() {
            return spare;
        }
        self.state = self.state.wrapping_mul(MULTIPLIER).wrapping_add(self.increment);
        let folded = (self.state >> 64) as u64 ^ self.state as u64;
        let output = folded.rotate_right((self.state >> 122) as u32);
        self.spare = Some((output >> 32) as u32);
        output as u32
    }

    /// A number below `bound`, which is from 1 to `u32::MAX`.
    #[inline]
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        let bound = bound as u32;
        loop {
            let product = u64::from(self.next()) * u64::from(bound);
            let rest = product as u32;
            if rest >= bound || rest >= bound.wrapping_neg() % bound {
                return (product >> 32) as usize;
            }
        }
    }
}

fn fold(word: u32) -> u32 {
    word ^ word >> 16
}
