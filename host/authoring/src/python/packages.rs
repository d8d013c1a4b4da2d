//! The packages of the `python` tool, in either build. They are files of the installed guest, so a
//! change to them builds no interpreter.

use std::fs;
use std::path::{Path, PathBuf};

use fumehood_record::sys::PermissionsExt;
use fumehood_record::{Outcome, Source, Store};
use fumehood_runtime::{Call, Installed, Mount, Run};
use serde::Deserialize;
use serde_json::json;

use super::resolve::{self, Target, Updated};
use crate::assembly::{Assembled, Member, Parts};
use crate::environment::Environment;
use crate::error::{Context, Error, Result, refuse};
use crate::files;

/// Where the guest has the packages, and their scripts.
pub(super) const PACKAGES: &str = "/usr/local/packages";
const SCRIPTS: &str = "/usr/local/bin";
/// The file that `sys.executable` names.
const LAUNCHER: &str = "#!/bin/sh\nexec python3 \"$@\"\n";
const COMPILE: &str = include_str!("in_guest/compile.py");
const CHECK: &str = include_str!("in_guest/check.py");
/// How many times a call's usual fuel, time and space compiling or importing the packages may take.
const ALLOWANCE: u64 = 16;

/// Packages that are on the host, and that the guest has yet to compile and try.
pub(crate) struct Fetched {
    work: PathBuf,
    pub(super) folder: PathBuf,
    scripts: PathBuf,
    /// Those of the earlier installation, each as `NAME==VERSION`.
    earlier: Vec<String>,
    updated: Updated,
}

/// What `check.py` reports.
#[derive(Deserialize)]
struct Checked {
    /// The packages that do not work without their native files.
    native: Vec<String>,
    warnings: Vec<String>,
}

/// Takes the packages of the tool that is installed, and makes the change that is asked for.
pub(crate) fn fetch(
    env: &Environment<'_>,
    parts: &Parts<'_>,
    target: &Target<'_>,
) -> Result<Fetched> {
    let folder = parts.work.join("packages");
    let scripts = parts.work.join("scripts");
    fs::create_dir_all(&folder).context("cannot make a temporary folder")?;
    copy_installed(&env.installed()?, &parts.manifest.name, &folder, parts.change.fresh)?;
    let earlier = resolve::list(&folder)?;
    if parts.change.fresh {
        fs::remove_dir_all(&folder).context("cannot remove a temporary folder")?;
    }
    for name in ["python", "python3"] {
        files::replace(&scripts.join(name), LAUNCHER.as_bytes())?;
    }
    let updated =
        resolve::update(env, parts.change, target, Path::new("."), &folder, Some(&scripts))?;
    make_executable(&scripts).context("cannot make the packages' scripts executable")?;
    Ok(Fetched { work: parts.work.to_owned(), folder, scripts, earlier, updated })
}

/// Copies the installed guest's packages into a folder, or with `only_names`, makes their folders.
fn copy_installed(
    installed: &Installed,
    name: &str,
    folder: &Path,
    only_names: bool,
) -> Result<()> {
    let Some(own) = installed.files(name).and_then(|mut own| own.folders.remove(PACKAGES)) else {
        return Ok(());
    };
    for (path, blob) in own.files() {
        let copy = folder.join(path);
        fs::create_dir_all(copy.parent().unwrap_or(folder)).context("cannot copy the packages")?;
        if !only_names {
            let content = installed.read_content(blob).ok_or_else(|| {
                let message = format!("the installed file {PACKAGES}/{path} is missing or damaged");
                refuse(message, "start again with --fresh, and name the packages with --with")
            })?;
            fs::write(copy, content.to_vec()?).context("cannot copy the packages")?;
        }
    }
    Ok(())
}

fn make_executable(folder: &Path) -> std::io::Result<()> {
    fs::read_dir(folder)?
        .try_for_each(|entry| fs::set_permissions(entry?.path(), PermissionsExt::from_mode(0o755)))
}

impl Fetched {
    /// Gives the packages to an interpreter, which makes their bytecode and imports the new ones.
    /// That also shows that it works, and leaves it compiled in the cache.
    pub(crate) fn add_to(self, env: &Environment<'_>, mut member: Member) -> Result<Assembled> {
        let store = Store::open(&self.work.join("packages-store"))?;
        let packages = resolve::list(&self.folder)?;
        member.folders.insert(SCRIPTS.to_owned(), self.scripts.clone());
        if !packages.is_empty() {
            self.compile(env, &store, &member)?;
            // An agent learns from the description what it can import.
            member.note += &format!(" Also installed: {}", packages.join(", "));
        }
        member.folders.insert(PACKAGES.to_owned(), self.folder.clone());
        let mut warnings = self.check(env, &store, &member)?;
        warnings.extend(self.updated.warnings);

        let name = |package: &str| package.split("==").next().map(str::to_owned);
        let mut removed = self.earlier;
        removed.retain(|old| packages.iter().all(|new| name(new) != name(old)));
        Ok(Assembled { members: vec![member], packages, removed, warnings })
    }

    fn compile(&self, env: &Environment<'_>, store: &Store, member: &Member) -> Result<()> {
        env.progress.doing("compiling packages");
        let mut call = member.call();
        call.mounts.push(Mount::overlay(&self.folder, PACKAGES).planted());
        call.input = Some(json!({"code": COMPILE, "args": [PACKAGES]}).to_string());
        for (path, change) in &run(env, store, call)?.record.result.changes {
            let inside = path.strip_prefix(PACKAGES).and_then(|rest| rest.strip_prefix('/'));
            if let (Some(inside), Some(content)) = (inside, change.content()) {
                files::replace(&self.folder.join(inside), &store.blob(content)?.to_vec()?)?;
            }
        }
        Ok(())
    }

    /// Returns the warnings about packages that fail to import.
    fn check(&self, env: &Environment<'_>, store: &Store, member: &Member) -> Result<Vec<String>> {
        env.progress.doing("trying it out");
        let mut call = member.call();
        let added = json!(self.updated.added).to_string();
        call.input = Some(json!({"code": CHECK, "stdin": added}).to_string());
        let stdout = run(env, store, call)?.stdout;
        let report = stdout.lines().rev().find_map(|line| serde_json::from_str(line).ok());
        let Checked { native, warnings } = report.ok_or_else(|| failure("it printed no report"))?;
        if native.is_empty() {
            return Ok(warnings);
        }
        let message = format!(
            "{} cannot work without native code, and native extensions are unsupported in the sandbox",
            native.join(" and ")
        );
        let lines = Vec::from_iter([message].into_iter().chain(warnings));
        Err(refuse(
            lines.join("\n"),
            "leave out what needs it; to skip a line of a file, add --without NAME",
        ))
    }
}

fn run(env: &Environment<'_>, store: &Store, mut call: Call) -> Result<Run> {
    call.budget.fuel *= ALLOWANCE;
    call.budget.timeout_us *= ALLOWANCE;
    call.limits.read *= ALLOWANCE;
    call.limits.scratch *= ALLOWANCE;
    let run = env.runtime.run(store, call, env.progress.watch())?;
    match run.record.result.outcome {
        Outcome::Ok => Ok(run),
        Outcome::Cancelled => Err(Error::Cancelled),
        _ => Err(failure(&run.error().unwrap_or(run.stderr))),
    }
}

fn failure(why: &str) -> Error {
    refuse(
        format!("python does not work with these packages: {why}"),
        "a package may have ended the interpreter as it was imported; try with fewer of them",
    )
}
