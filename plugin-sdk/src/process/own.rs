//! What the running process has of its own: its arguments, variables, streams and exit.

use std::io::{self, Read, Write};

use crate::sys;

/// Makes a plugin a program too, which a shell or another guest can start under these commands.
///
/// `main` returns the exit status. `starts` names the built-in plugins whose commands it needs.
///
/// ```
/// use std::io::Write;
///
/// use fumehood_sdk::process;
///
/// fn echo() -> u8 {
///     let words = process::args()[1..].join(" ");
///     writeln!(process::stdout(), "{words}").is_err().into()
/// }
///
/// fumehood_sdk::program!(echo, commands = ["echo"]);
/// ```
#[macro_export]
macro_rules! program {
    ($main:expr, commands = $commands:expr $(,)?) => {
        $crate::program!($main, commands = $commands, starts = []);
    };
    ($main:expr, commands = $commands:expr, starts = $starts:expr $(,)?) => {
        $crate::__private::inventory::submit! {
            $crate::__private::Program {
                main: $main,
                commands: &$commands,
                starts: &$starts,
                package: $crate::__private::Package {
                    name: env!("CARGO_PKG_NAME"),
                    version: env!("CARGO_PKG_VERSION"),
                    description: env!("CARGO_PKG_DESCRIPTION"),
                },
            }
        }
    };
}

/// The arguments of this process. The first is the name that it was started by.
pub fn args() -> Vec<String> {
    sys::arguments()
}

/// The variables of this process.
pub fn vars() -> Vec<(String, String)> {
    sys::variables()
}

/// The stdin of this process. It has no buffer, so a program that it starts can read the rest.
pub fn stdin() -> impl Read {
    Stream(sys::stdin())
}

/// The stdout of this process, with no buffer.
pub fn stdout() -> impl Write {
    Stream(sys::stdout())
}

/// The stderr of this process, with no buffer.
pub fn stderr() -> impl Write {
    Stream(sys::stderr())
}

/// Ends this process with a status, which becomes the run's `exit_code` if it is the first.
///
/// A tool whose output is `()` has succeeded if the status is 0. Any other tool has failed.
pub fn exit(status: u8) -> ! {
    sys::exit(status)
}

/// A stream, or why there is none: outside the sandbox, each use of it fails.
struct Stream<S>(io::Result<S>);

impl<S> Stream<S> {
    fn get(&mut self) -> io::Result<&mut S> {
        self.0.as_mut().map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }
}

impl<S: Read> Read for Stream<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.get()?.read(buffer)
    }
}

impl<S: Write> Write for Stream<S> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.get()?.write(buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
