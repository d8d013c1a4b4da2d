//! The clock and the random bytes that bashkit links to where there is no operating system.

#![expect(unsafe_code, reason = "all are found by their symbols")]

use fumehood_sdk::{clock, random};

#[unsafe(no_mangle)]
extern "Rust" fn __bashkit_host_now_micros() -> u64 {
    clock::now().as_micros() as u64
}

#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    start: *mut u8,
    length: usize,
) -> Result<(), getrandom::Error> {
    // SAFETY: getrandom passes a writable buffer of this length, which is zeroed before it is borrowed.
    let buffer = unsafe {
        start.write_bytes(0, length);
        std::slice::from_raw_parts_mut(start, length)
    };
    random::fill(buffer);
    Ok(())
}

getrandom_02::register_custom_getrandom!(fill);

fn fill(buffer: &mut [u8]) -> Result<(), getrandom_02::Error> {
    random::fill(buffer);
    Ok(())
}
