//! Rewrites the arguments of bashkit's own commands, where it would take them wrongly.

use crate::programs::START;

pub(super) fn adapt(name: &str, mut args: Vec<String>) -> Vec<String> {
    match name {
        // A script file gets a process, and so a shell that is set up for it.
        "bash" | "sh" if args.first().is_some_and(|first| !first.starts_with(['-', '+'])) => {
            args.splice(..0, ["-c".to_owned(), format!(r#"{START} bash "$0" "$@""#)]);
        }
        // It drops the byte `\x00`, and keeps `\000`.
        "printf" => {
            if let Some(format) = args.iter_mut().find(|arg| *arg != "--") {
                let parts: Vec<String> =
                    format.split(r"\\").map(|part| part.replace(r"\x00", r"\000")).collect();
                *format = parts.join(r"\\");
            }
        }
        // They lack `-q`, and say little without it.
        "zip" | "unzip" => {
            let flags = args.iter_mut().filter(|arg| arg.starts_with('-') && arg.contains('q'));
            flags.for_each(|flag| *flag = flag.replace('q', "").replace("--uiet", "-"));
            args.retain(|arg| arg != "-");
        }
        _ => {}
    }
    args
}
