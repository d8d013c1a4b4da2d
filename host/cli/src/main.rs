//! The `fumehood` command.

use std::io::Write;

/// A batch frees on one thread what it allocated on another, which is slow in glibc.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[expect(unsafe_code, reason = "leaves without the allocator's tidying, a tenth of a short run")]
fn main() {
    let status = fumehood::main(std::env::args_os().collect());
    let _ = std::io::stdout().flush();
    // SAFETY: it takes no pointers, and nothing is left to write.
    unsafe { libc::_exit(status.into()) }
}
