//! The differential test, on seeded modules from wasm-smith.

use arbitrary::Unstructured;

use crate::differential::{Coverage, compare, generate};

/// The bytes that a seed stands for.
pub(crate) fn noise(seed: u32) -> Vec<u8> {
    let mut bytes = vec![0; 8 << 10];
    blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}

#[test]
fn generated_modules_compute_the_same_with_the_meter() {
    let seeds = std::env::var("METER_SEEDS").map_or(150, |count| count.parse().unwrap());
    let mut coverage = Coverage::default();
    for seed in 0..seeds {
        println!("seed {seed}");
        let bytes = noise(seed);
        let wasm = generate(&mut Unstructured::new(&bytes)).unwrap();
        compare(&wasm, &mut Unstructured::new(&bytes), &mut coverage);
    }
    println!("{coverage:?}");
    assert!(coverage.returns > 150 && coverage.fuels > 100, "{coverage:?}");
    assert!(coverage.traps > 10 && coverage.exceptions > 5, "{coverage:?}");
}
