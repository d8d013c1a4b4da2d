//! The packages that `--with` or a project asks for, as pure-Python wheels for the guest's interpreter.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::toolchain::{self, run};
use crate::environment::Environment;
use crate::error::{Context, Error, Result, refuse};
use crate::files;

/// Has pip choose only wheels that need nothing but CPython 3.14.
const PURE: [&str; 5] = [
    "--python-version=3.14",
    "--implementation=cp",
    "--abi=none",
    "--platform=any",
    "--only-binary=:all:",
];

/// Runs pip with the guest's environment markers. Even with the options above it would take the
/// host's, and so miss a dependency such as `audioop-lts; python_version >= "3.13"`.
const AS_THE_GUEST: &str = r#"import runpy
from pip._vendor.packaging import markers
guest = dict(markers.default_environment(), python_version="3.14", python_full_version="3.14.0",
    implementation_name="cpython", implementation_version="3.14.0", sys_platform="wasi",
    platform_python_implementation="CPython", platform_system="wasi", platform_machine="wasm32")
markers.default_environment = guest.copy
runpy.run_module("pip", run_name="__main__")"#;

/// How many of the packages that pip could not find are looked into.
const MAX_SUSPECTS: usize = 8;

/// What pip is asked for.
pub(crate) enum Wanted<'a> {
    Requirements(&'a [String]),
    /// Those in a requirements file.
    File(&'a str),
}

impl Wanted<'_> {
    /// Refuses what pip would not take as a requirement.
    fn arguments(&self) -> Result<Vec<String>> {
        let requirements = match self {
            Self::File(path) => return Ok(vec![format!("--requirement={path}")]),
            Self::Requirements(requirements) => requirements,
        };
        let is_odd = |text: &&String| text.trim().is_empty() || text.trim().starts_with('-');
        match requirements.iter().find(is_odd) {
            Some(text) => Err(refuse(
                format!("{text:?} is not a package"),
                "give a pip requirement, such as sympy or 'sympy==1.14.0'",
            ))?,
            None => Ok(requirements.to_vec()),
        }
    }
}

/// Unpacks the packages and their dependencies `into` a folder, and returns each as `NAME==VERSION`.
/// Relative paths start `from` another.
pub(crate) fn fetch(
    env: &Environment<'_>,
    wanted: &Wanted<'_>,
    from: &Path,
    into: &Path,
) -> Result<Vec<String>> {
    let arguments = wanted.arguments()?;
    fs::create_dir_all(into).context(format!("cannot make {}", into.display()))?;
    if arguments.is_empty() {
        return Ok(Vec::new());
    }
    let tool = toolchain::componentize_py(env)?;
    let pip = || toolchain::pip(&tool, &["-c", AS_THE_GUEST]);
    env.progress.doing("fetching packages");
    let mut install = pip();
    install.args(["install", "--no-compile", "--no-warn-conflicts", "--progress-bar=off"]);
    install.args(PURE).arg("--target").arg(into).args(arguments).current_dir(from);
    if let Err(said) = run(env, &mut install)? {
        let mut native = Vec::new();
        for name in suspects(&said).into_iter().take(MAX_SUSPECTS) {
            if !is_listed(env, pip(), &name, &PURE)? && is_listed(env, pip(), &name, &[])? {
                native.push(name);
            }
        }
        Err(refusal(&native, &said))?;
    }
    unpacked(into)
}

/// The packages that pip found no version of, or that it names as the cause of a conflict.
fn suspects(said: &str) -> BTreeSet<String> {
    let name = |line: &str| {
        let before = ["No matching distribution found for ", " depends on ", "The user requested "];
        let (_, rest) = before.iter().find_map(|words| line.split_once(words))?;
        let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)).next()?;
        name.starts_with(|c: char| c.is_ascii_alphanumeric()).then(|| name.to_owned())
    };
    said.lines().filter_map(name).collect()
}

/// Whether the index has any version of a package that these options allow.
fn is_listed(
    env: &Environment<'_>,
    mut pip: Command,
    name: &str,
    options: &[&str],
) -> Result<bool> {
    Ok(run(env, pip.args(["index", "versions", "--retries=0", name]).args(options))?.is_ok())
}

fn refusal(native: &[String], said: &str) -> Error {
    if native.is_empty() {
        let errors = said.find("ERROR:").map_or(said, |start| &said[start..]);
        let message = format!("pip cannot install the packages:\n{errors}");
        let hint = "check their names and versions, and that PyPI or PIP_INDEX_URL can be reached";
        return refuse(message, hint);
    }
    let message = format!(
        "there is no pure-Python wheel of {}, and native extensions are unsupported in the sandbox",
        native.join(" or ")
    );
    let hint = "add only pure-Python packages; for one that is published only as source, name the file that `pip wheel` makes";
    refuse(message, hint)
}

/// Lists what pip unpacked. A wheel that it built from a local folder may be native after all.
fn unpacked(folder: &Path) -> Result<Vec<String>> {
    let mut packages = Vec::new();
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    for entry in entries.context("cannot list the packages")? {
        let file_name = entry.file_name();
        let stem = file_name.to_str().and_then(|name| name.strip_suffix(".dist-info"));
        let Some((name, version)) = stem.and_then(|stem| stem.split_once('-')) else { continue };
        let wheel = files::read_text(&entry.path().join("WHEEL"))?;
        if !wheel.lines().any(|line| line.starts_with("Tag:") && line.trim().ends_with("-any")) {
            Err(refusal(&[name.to_owned()], ""))?;
        }
        packages.push(format!("{name}=={version}"));
    }
    packages.sort();
    Ok(packages)
}
