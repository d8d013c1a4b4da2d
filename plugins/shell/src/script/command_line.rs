//! The command line of `bash`, as a program.

use std::io::{self, Read};

use fumehood_sdk::{fs, process};

use super::{Origin, Script};
use crate::files::{base_name, reason};
use crate::programs::RUN_ARGUMENTS;
use crate::quoting::quote_all;
use crate::streams::escape;

/// The options that change nothing where there are no startup files and no terminal.
const IDLE: [&str; 4] = ["--login", "--noprofile", "--norc", "--noediting"];
/// The letters that `set` takes too.
const SET_LETTERS: &str = "abefhkmnptuvxBCEHPT";
const VERSION: &str = "echo \"GNU bash, version $BASH_VERSION, as fumehood's shell has it\"";

/// What the options ask for.
#[derive(Default)]
struct Wishes {
    /// The commands that set the shell's options.
    settings: String,
    has_command: bool,
    reads_stdin: bool,
    only_parses: bool,
}

impl Script {
    /// The script that these words name, the first of which is the shell's own name.
    pub(crate) fn of_command_line(words: &[String]) -> io::Result<Self> {
        let (shell, mut operands) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        if operands.first().is_some_and(|first| first == "--version") {
            return Ok(Self::new(VERSION.to_owned(), Origin::Other));
        }
        let wishes = Wishes::take(&mut operands)?;
        let mut script = match operands {
            [text, command @ ..] if wishes.has_command && text == RUN_ARGUMENTS => {
                return Ok(Self::new(quote_all(command), Origin::Other));
            }
            [text, rest @ ..] if wishes.has_command => {
                let (name, args) = rest.split_first().unwrap_or((shell, &[]));
                Self::new(text.clone(), Origin::Argument).called(name, args)
            }
            [] if wishes.has_command => {
                return Err(io::Error::other("-c: option requires an argument"));
            }
            [path, args @ ..] if !wishes.reads_stdin => {
                let with_path = |error: io::Error| {
                    io::Error::new(error.kind(), format!("{path}: {}", reason(&error)))
                };
                let is_stdin = path == "/dev/stdin";
                let text =
                    if is_stdin { read_stdin()? } else { fs::read(path).map_err(with_path)? };
                let origin =
                    if wishes.only_parses || is_stdin { Origin::Other } else { Origin::File };
                Self::new(escape::encode(&text).into_owned(), origin).called(path, args)
            }
            args => {
                let text = escape::encode(&read_stdin()?).into_owned();
                Self::new(text, Origin::Other).called(base_name(shell), args)
            }
        };
        script.text.insert_str(0, &wishes.settings);
        Ok(script)
    }

    fn called(self, name: &str, args: &[String]) -> Self {
        Self { name: name.to_owned(), args: args.to_vec(), ..self }
    }
}

fn read_stdin() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    process::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Wishes {
    /// Takes the options from the start of the words.
    fn take(words: &mut &[String]) -> io::Result<Self> {
        let mut wishes = Self::default();
        while let Some(word) = words.first().filter(|word| word.starts_with(['-', '+'])) {
            words.split_off_first();
            match word.as_str() {
                "-" | "--" => break,
                "--posix" => wishes.settings += "set -o posix; ",
                word if IDLE.contains(&word) => {}
                word => wishes.take_letters(word, words)?,
            }
        }
        Ok(wishes)
    }

    fn take_letters(&mut self, word: &str, rest: &mut &[String]) -> io::Result<()> {
        let (sign, letters) = word.split_at(1);
        let invalid = || io::Error::other(format!("{word}: invalid option"));
        for letter in letters.chars() {
            match letter {
                'c' => self.has_command = true,
                's' => self.reads_stdin = true,
                'i' | 'l' => {}
                'o' | 'O' => {
                    let name = quote_all(rest.split_off(..1).ok_or_else(invalid)?);
                    self.settings += &match letter {
                        'o' => format!("set {sign}o {name}; "),
                        _ => format!("shopt -{} {name}; ", if sign == "-" { 's' } else { 'u' }),
                    };
                }
                _ if SET_LETTERS.contains(letter) => {
                    self.only_parses |= letter == 'n';
                    self.settings += &format!("set {sign}{letter}; ");
                }
                _ => return Err(invalid()),
            }
        }
        Ok(())
    }
}
