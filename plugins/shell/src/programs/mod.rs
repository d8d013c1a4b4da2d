//! Commands that are processes or child runs: granted programs and tools, and executable files.

mod executable;
mod granted;
mod launch;
mod project;
mod relay;
mod spawn;
mod tool_input;
mod tools;

use std::io::{self, ErrorKind, Read};

use fumehood_sdk::fs::{File, Kind};

use crate::call::{Call, Result};
use crate::files;
use executable::Executable;
pub(crate) use granted::{granted_names, is_granted};
pub(crate) use launch::Launch;
pub(crate) use project::console_script;
pub(crate) use relay::{RELAY, relay};

/// The command that starts its first argument. A file whose `#!` line names it is thereby run by us.
pub(crate) const START: &str = "fumehood-start";
/// A script that runs its arguments as a command.
pub(crate) const RUN_ARGUMENTS: &str = r#""$0" "$@""#;
/// The most bytes of arguments that `xargs` and `find` give one command, as in GNU's.
pub(crate) const MOST_ARGUMENT_BYTES: usize = 128 << 10;
/// How much of a file is read to see what it is.
const HEAD: u64 = 512;

/// A command that could not be started.
pub(crate) struct Unstarted {
    pub(crate) name: String,
    pub(crate) error: io::Error,
}

/// Runs a granted program or tool, or a file, and returns its status.
pub(crate) async fn run(
    call: &mut Call<'_>,
    name: &str,
    args: &[String],
) -> Result<std::result::Result<u8, Unstarted>> {
    // Python installs a script for each of its commands, which would only find itself on PATH again.
    let name = name
        .strip_prefix("/usr/local/bin/")
        .filter(|name| granted::is_program(name))
        .unwrap_or(name);
    let launch = if name.contains('/') {
        of_file(name, &call.path(name), args)
    } else if matches!(name, "bash" | "sh") {
        Ok(Launch::new("bash", args).named(name))
    } else if granted::is_program(name) {
        Ok(Launch::new(name, args))
    } else if !granted::tools_of(name).is_empty() {
        return tools::run(call, name, args).await.map(Ok);
    } else {
        Ok(console_script(call.shell.cwd, name, args).unwrap_or_else(|| Launch::new(name, args)))
    };
    let unstarted = |error| Unstarted { name: name.to_owned(), error };
    Ok(match launch {
        Ok(launch) => launch.run(call).await?.map_err(unstarted),
        Err(error) => Err(unstarted(error)),
    })
}

/// A process that runs any command of the shell's.
pub(crate) fn of_command(words: &[String]) -> Launch {
    match words {
        [shell, args @ ..] if shell == "bash" || shell == "sh" => {
            Launch::new("bash", args).named(shell)
        }
        _ => Launch::new("bash", &[&["-c", RUN_ARGUMENTS].map(str::to_owned), words].concat()),
    }
}

fn of_file(name: &str, path: &str, args: &[String]) -> io::Result<Launch> {
    files::check_file(path)?;
    let mut head = Vec::new();
    File::open(path)?.take(HEAD).read_to_end(&mut head)?;
    let executable = Executable::of(&head);
    let is_wasm_by_name = matches!(executable, Executable::Wasm) && path.ends_with(".wasm");
    if files::mode(path, Kind::File) & 0o100 == 0 && !is_wasm_by_name {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let interpreter = match executable {
        Executable::Wasm => return Ok(Launch::new(path, args).named(name)),
        Executable::Native => {
            let why = "it is a native program, and only WebAssembly and scripts can run here";
            return Err(io::Error::other(why));
        }
        Executable::Script(words) => words,
    };
    let words = [&interpreter, &[name.to_owned()][..], args].concat();
    Ok(match words[0].as_str() {
        program if granted::is_program(program) => Launch::new(program, &words[1..]),
        _ => of_command(&words),
    })
}
