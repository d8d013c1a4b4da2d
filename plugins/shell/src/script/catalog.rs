//! Which commands there are, and what is said of one that there is not.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::sync::{Arc, LazyLock};

use bashkit::{Builtin, CommandResolver};

use super::buffered::Buffered;
use crate::call::{Call, Handler, Result, handler};
use crate::files::{Commands, command_at, reason};
use crate::{programs, utilities};

/// bash's own builtins.
const BUILTINS: &str = ". : [ alias bg break builtin caller cd command compgen complete continue declare \
    dirs disown echo eval exec exit export false fg getopts hash help history jobs kill let local mapfile \
    popd printf pushd pwd read readarray readonly return set shift shopt source test times trap true type \
    typeset ulimit umask unalias unset wait";
/// The builtins that are also programs.
const BUILTIN_PROGRAMS: &str = "[ bash echo false kill printf pwd sh test true";
/// bashkit's utilities that never read a file's content.
const UTILITIES: &str = "arch basename chgrp chown clear date dirname du env expr groups hostname id \
    mktemp nice nohup nproc pgrep pkill printenv ps rmdir sync touch tree tty uname unlink uuidgen which \
    whoami";
/// bashkit's utilities that do, and that run in the script's own shell. Those in neither list are its
/// own inventions, or are among our `utilities`.
const READERS: &str = "install make";

/// What to do in place of a program that is not there, after the names that it goes by.
const ADVICE: [(&str, &str); 7] = [
    ("python python3 pytest", "Python is not granted. The user can run `fumehood install python`."),
    (
        "pip pip3 uv poetry pipx conda",
        "Nothing can be installed from in here. The user can run `fumehood install python --with NAME`.",
    ),
    ("node", "JavaScript is not granted. The user can add `--allow-tool js`."),
    (
        "npm npx yarn pnpm bun tsc",
        "Nothing can be installed from in here. Where js is granted, `node FILE` runs JavaScript and \
         TypeScript, and `node --test` runs tests.",
    ),
    (
        "cc c++ gcc g++ clang clang++",
        "C and C++ are not granted. The user can run `fumehood install cc`.",
    ),
    ("apt apt-get apk brew dnf yum sudo", "There is no operating system here to install into."),
    ("wget", "Use curl."),
];

/// The handler of every command that is not the shell's own.
pub(super) const EXTERNAL: Handler = handler!(run_external, trouble = 126);

fn has(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

/// Whether one of bashkit's commands is left in.
pub(super) fn is_kept(name: &str) -> bool {
    static KEPT: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
        [BUILTINS, UTILITIES, READERS].iter().flat_map(|list| list.split(' ')).collect()
    });
    KEPT.contains(name)
}

pub(super) fn reads_files(name: &str) -> bool {
    has(READERS, name)
}

/// Whether the shell runs this command itself.
pub(super) fn is_own(name: &str) -> bool {
    is_kept(name) || matches!(name, "bash" | "sh") || utilities::has(name)
}

/// Whether a command's name is a path or something that was granted.
pub(super) fn is_external(name: &str) -> bool {
    match name.contains('/') {
        true => command_at(name).is_none(),
        false => !is_own(name) && programs::is_granted(name),
    }
}

fn utility_names() -> Vec<String> {
    let lists = [BUILTIN_PROGRAMS, UTILITIES, READERS].into_iter().flat_map(|list| list.split(' '));
    let mut names: Vec<String> = lists.chain(utilities::names()).map(str::to_owned).collect();
    names.sort();
    names.dedup();
    names
}

pub(super) struct Catalog;

impl Commands for Catalog {
    fn names(&self) -> Vec<String> {
        [utility_names(), programs::granted_names()].concat()
    }

    fn script(&self, name: &str) -> Option<String> {
        if has(BUILTINS, name) && !has(BUILTIN_PROGRAMS, name) {
            None
        } else if is_own(name) && !matches!(name, "bash" | "sh") {
            // bashkit knows a file that starts so, and runs its own command in its place.
            Some(format!("#!/bin/sh\n# bashkit builtin: {name}\nexec {name} \"$@\"\n"))
        } else {
            (is_own(name) || programs::is_granted(name))
                .then(|| format!("#!/{}\n", programs::START))
        }
    }
}

/// The last resort for a name.
pub(super) struct LastResort {
    /// Whether another guest started the shell. The host then knows that one's commands too.
    pub(super) asks_host: bool,
}

impl CommandResolver for LastResort {
    fn resolve(&self, name: &str) -> Option<Arc<dyn Builtin>> {
        let handler = if self.asks_host { EXTERNAL } else { handler!(run_missing, trouble = 127) };
        Some(Arc::new(Buffered::always(name, handler)))
    }
}

async fn run_missing(call: &mut Call<'_>) -> Result<u8> {
    if programs::console_script(call.shell.cwd, call.name, &[]).is_some() {
        return run_external(call).await;
    }
    call.report(format!("bash: {}: {}\n", call.name, not_found(call.name))).await?;
    Ok(127)
}

async fn run_external(call: &mut Call<'_>) -> Result<u8> {
    let (name, args) = match call.args {
        [path, args @ ..] if call.name == programs::START => {
            (command_at(path).unwrap_or(path), args)
        }
        args => (call.name, args),
    };
    let unstarted = match programs::run(call, name, args).await? {
        Ok(status) => return Ok(status),
        Err(unstarted) => unstarted,
    };
    let is_missing = unstarted.error.kind() == ErrorKind::NotFound;
    let why = match is_missing && !unstarted.name.contains('/') {
        true => not_found(&unstarted.name),
        false => reason(&unstarted.error),
    };
    call.report(format!("bash: {}: {why}\n", unstarted.name)).await?;
    Ok(if is_missing { 127 } else { 126 })
}

fn not_found(name: &str) -> String {
    if let Some((_, advice)) = ADVICE.iter().find(|(names, _)| has(names, name)) {
        return format!("command not found. {advice}");
    }
    let granted = programs::granted_names().join(" ");
    format!("command not found\nPrograms: {granted}\nUtilities: {}", utility_names().join(" "))
}
