//! The `fumehood` command.

use std::io::Write;

/// A batch frees on one thread what it allocated on another, which is slow in glibc.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    fumehood_eval::become_reader_if_asked();
    let status = fumehood::main(std::env::args_os().collect());
    let _ = std::io::stdout().flush();
    // Without the allocator's tidying, which takes a tenth of a short run.
    fumehood_record::sys::exit_now(status.into())
}
