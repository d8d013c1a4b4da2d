//! The `fumehood` command.

/// A batch frees on one thread what it allocated on another, which is slow in glibc.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    fumehood::main(std::env::args_os().collect()).into()
}
