//! Changes a folder of Python packages, with pip's help. The scripts beside this file do the work,
//! and nothing that is downloaded runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, absolute};

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::toolchain;
use crate::assembly::PackageChange;
use crate::environment::Environment;
use crate::error::{Context, Result, refuse};
use crate::{embedded, files};

static SCRIPTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/python/on_host");

/// The interpreter that packages are for.
pub(crate) struct Target<'a> {
    /// Its version, such as `3.14`.
    pub(crate) version: &'a str,
    /// The packages that it has itself, each as `NAME==VERSION`.
    pub(crate) built_in: &'a [String],
}

/// What an update did.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Updated {
    pub(super) added: Vec<Added>,
    pub(super) warnings: Vec<String>,
    refusal: Option<Refusal>,
}

/// A package that has been unpacked, and has yet to be tried.
#[derive(Deserialize, Serialize)]
pub(super) struct Added {
    name: String,
    /// Its public modules, at the top.
    modules: Vec<String>,
    /// The extension modules that were left out.
    native: Vec<String>,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
    hint: String,
}

/// Makes a change to the packages in `folder`, and writes all of their `scripts` into another.
/// The change's relative paths start `from` a third.
pub(crate) fn update(
    env: &Environment<'_>,
    change: &PackageChange,
    target: &Target<'_>,
    from: &Path,
    folder: &Path,
    scripts: Option<&Path>,
) -> Result<Updated> {
    fs::create_dir_all(folder).context(format!("cannot make {}", folder.display()))?;
    let is_asked = !change.with.is_empty() || !change.requirements.is_empty();
    if !is_asked && change.without.is_empty() && list(folder)?.is_empty() {
        return Ok(Updated::default());
    }
    let work = files::temporary_folder()?;
    embedded::unpack(&SCRIPTS, work.path())?;
    let built_in: BTreeMap<&str, &str> =
        target.built_in.iter().filter_map(|package| package.split_once("==")).collect();
    let job = json!({
        "folder": absolute(folder).context("cannot find the packages' folder")?.to_string_lossy(),
        "scripts": scripts.map(Path::to_string_lossy),
        "version": target.version,
        "built_in": built_in,
        "with": change.with,
        "requirements": Vec::from_iter(change.requirements.iter().map(|path| path.to_string_lossy())),
        "without": change.without,
    });
    let job_file = work.path().join("job.json");
    let report = work.path().join("report.json");
    files::replace(&job_file, &files::to_json(&job))?;

    let mut python = toolchain::environment(env, "pip", None)?;
    python.arg(work.path().join("update.py")).arg(job_file).arg(&report).current_dir(from);
    env.progress.doing("fetching packages");
    crate::program::run(env, &mut python)?.map_err(|said| {
        refuse(format!("pip cannot install the packages:\n{said}"), "it needs pip 22 or later")
    })?;
    let updated: Updated =
        serde_json::from_slice(&files::read(&report)?).context("cannot read pip's report")?;
    match updated.refusal {
        Some(Refusal { message, hint }) => Err(refuse(message, hint)),
        None => Ok(updated),
    }
}

/// The packages in a folder, each as `NAME==VERSION`.
pub(super) fn list(folder: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let package = |entry: &fs::DirEntry| {
        let file_name = entry.file_name();
        let (name, version) = file_name.to_str()?.strip_suffix(".dist-info")?.rsplit_once('-')?;
        Some(format!("{}=={version}", name.to_lowercase().replace(['_', '.'], "-")))
    };
    let mut packages =
        Vec::from_iter(entries.context("cannot list the packages")?.iter().filter_map(package));
    packages.sort();
    Ok(packages)
}
