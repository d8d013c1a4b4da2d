//! The `fumehood` command.

fn main() -> std::process::ExitCode {
    fumehood::main(std::env::args_os().collect()).into()
}
