//! Which arguments of bashkit's utilities are files, and whether they read stdin.

use crate::call::Call;
use crate::files;

/// The utilities that work on bytes, each with the letters of its options that take a value.
const OF_BYTES: [(&str, &str); 17] = [
    ("b2sum", "l"),
    ("base32", "w"),
    ("base64", "w"),
    ("basenc", "w"),
    ("cksum", "a"),
    ("hexdump", "efns"),
    ("md5sum", ""),
    ("od", "AjNSt"),
    ("sha1sum", ""),
    ("sha224sum", ""),
    ("sha256sum", ""),
    ("sha384sum", ""),
    ("sha512sum", ""),
    ("shasum", "a"),
    ("strings", "ent"),
    ("tail", "cns"),
    ("truncate", "rs"),
];
/// Those that work on text.
const OF_TEXT: [(&str, &str); 14] = [
    ("column", "cNoRs"),
    ("comm", ""),
    ("envsubst", ""),
    ("factor", ""),
    ("join", "12aejotv"),
    ("less", ""),
    ("nl", "bdfhilnsvw"),
    ("paste", "d"),
    ("pr", "DhlNoWw"),
    ("rev", ""),
    ("rg", "ABCEMTdefgjmrt"),
    ("shuf", "ino"),
    ("tsort", ""),
    ("unexpand", "t"),
];
/// The long options whose value may be the next word.
const WITH_VALUES: &str = "after-context algorithm before-context bytes context delimiter delimiters \
    file format glob head-count input-range lines max-count max-depth output output-separator \
    regexp replace separator size sort type type-not width wrap";
/// The utilities that go on to the next file after one that they cannot read.
const GO_ON: [&str; 7] = ["hexdump", "nl", "od", "rev", "shasum", "strings", "tail"];

pub(super) struct Usage {
    /// The letters of the options that take a value.
    letters: &'static str,
    pub(super) is_text: bool,
    pub(super) skips_missing: bool,
}

pub(in crate::utilities) fn names() -> impl Iterator<Item = &'static str> {
    OF_BYTES.into_iter().chain(OF_TEXT).map(|(name, _)| name)
}

impl Usage {
    pub(super) fn of(name: &str) -> Option<Self> {
        let letters_in = |list: &[(&str, &'static str)]| {
            list.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
        };
        Some(Self {
            letters: letters_in(&OF_TEXT).or(letters_in(&OF_BYTES))?,
            is_text: letters_in(&OF_TEXT).is_some(),
            skips_missing: name.ends_with("sum") || GO_ON.contains(&name),
        })
    }

    /// The places of the operands among a call's arguments.
    pub(super) fn files_in(&self, call: &Call<'_>) -> Vec<usize> {
        let mut places = Vec::new();
        let mut args = call.args.iter().enumerate();
        while let Some((place, arg)) = args.next() {
            if arg == "--" {
                places.extend(args.by_ref().map(|(place, _)| place));
            } else if arg.len() < 2 || !arg.starts_with(['-', '+']) {
                places.push(place);
            } else if self.takes_next(arg) {
                args.next();
            }
        }
        places
    }

    fn takes_next(&self, option: &str) -> bool {
        match option.strip_prefix("--") {
            Some(long) => WITH_VALUES.split(' ').any(|name| name == long),
            None => option.find(|c| self.letters.contains(c)) == Some(option.len() - 1),
        }
    }

    pub(super) fn reads_stdin(&self, call: &Call<'_>, places: &[usize]) -> bool {
        let has = |options: &[&str]| {
            call.args.iter().any(|arg| options.iter().any(|one| arg.starts_with(one)))
        };
        let mut operands = places.iter().map(|place| call.args[*place].as_str());
        match call.name {
            _ if operands.clone().any(|operand| matches!(operand, "-" | "/dev/stdin")) => true,
            "envsubst" => true,
            "shuf" if has(&["-e", "-i", "--echo", "--input-range"]) => false,
            "rg" if has(&["--files-with"]) || !has(&["--files"]) => {
                let patterns = usize::from(!has(&["-e", "-f", "--regexp", "--file="]));
                !operands
                    .by_ref()
                    .skip(patterns)
                    .any(|path| path.starts_with("/dev/") || files::is_mounted(&call.path(path)))
            }
            "rg" => false,
            _ => places.is_empty(),
        }
    }
}
