//! Building a JavaScript project with esbuild and componentize-js.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use fumehood_record::BlobRef;
use fumehood_sdk::sources::{JAVASCRIPT_BUILDER, WIT};
use serde::Deserialize;

use super::script::{Built, Script, failed_to_load};
use crate::environment::Environment;
use crate::error::{Context, Result, refuse};
use crate::project::{PackageJson, Project};
use crate::{embedded, files, program};

pub(super) const SCRIPT: Script = Script { builder: &JAVASCRIPT_BUILDER, sources, build };

const INSTALL: &str = "install Node.js 20.19 or later, with npm";
const MANIFESTS: [&str; 2] = ["package.json", "package-lock.json"];
/// What npm writes when it has installed a tree.
const INSTALLED: &str = "node_modules/.package-lock.json";
const SOURCES: &str = "sources.json";

/// What the builder prints once it has run the author's module.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Loaded {
    Description(String),
    Error(String),
}

/// The manifests, and the files that the last bundle was made of.
fn sources(project: &Project) -> Result<Vec<String>> {
    let bundled = fs::read(project.work().join(SOURCES)).unwrap_or_default();
    let bundled: Vec<String> = serde_json::from_slice(&bundled).unwrap_or_default();
    Ok(MANIFESTS.map(String::from).into_iter().chain(bundled).collect())
}

fn build(env: &Environment<'_>, project: &Project) -> Result<Built> {
    if !has_dependencies(project)? {
        npm(env, &project.root, &["install", "--no-save", "--install-links=false"])?;
    }
    let builder = builder(env)?;
    let work = files::temporary_folder()?;
    let work = work.path().canonicalize().context("cannot find the temporary folder")?;
    embedded::unpack(&WIT, &work.join("wit"))?;
    files::replace(&work.join("wit/script.wit"), &files::read(&builder.join("script.wit"))?)?;

    let mut node = Command::new("node");
    node.arg(builder.join("build.js")).args([&project.root, &work]).env("NO_COLOR", "1");
    env.progress.doing("building");
    let ended = program::run_aloud(env, &mut node, INSTALL)?;
    let loaded = ended.stdout.lines().rev().find_map(|line| line.strip_prefix("fumehood-built "));
    match loaded.and_then(|loaded| serde_json::from_str(loaded).ok()) {
        Some(Loaded::Error(why)) => Err(failed_to_load(project, &why)),
        Some(Loaded::Description(description)) if ended.status.success() => {
            files::replace(&project.work().join(SOURCES), &files::read(&work.join(SOURCES))?)?;
            Ok(Built { component: files::read(&work.join("plugin.wasm"))?, description })
        }
        _ => {
            let hint = match ended.stderr.contains("Could not resolve") {
                true => {
                    "add a package with `npm install NAME`. Node's own modules are not there; for files, use `fs` from fumehood-sdk"
                }
                false => "the messages above say why; the builder needs Node.js 20.19 or later",
            };
            Err(refuse(format!("cannot build {}", project.name), hint))
        }
    }
}

/// Whether each dependency is there and, if npm put it there, no manifest has changed since.
fn has_dependencies(project: &Project) -> Result<bool> {
    let names = project.manifest.json::<PackageJson>()?.dependencies;
    let modified = |name| project.root.join(name).metadata().and_then(|file| file.modified()).ok();
    let installed = modified(INSTALLED);
    Ok(names.keys().all(|name| project.root.join("node_modules").join(name).exists())
        && (installed.is_none() || MANIFESTS.into_iter().all(|name| modified(name) <= installed)))
}

/// The folder of the pinned build tools, which are installed on first use.
fn builder(env: &Environment<'_>) -> Result<PathBuf> {
    let pins =
        MANIFESTS.iter().rev().flat_map(|name| SCRIPT.builder.get_file(name)?.contents_utf8());
    let pins = BlobRef::of(pins.collect::<String>().as_bytes()).digest;
    let folder = env.tools_folder()?.join(format!("componentize-js-{pins:.12}"));
    let _lock = files::lock(&folder)?;
    embedded::unpack(SCRIPT.builder, &folder)?;
    if !folder.join("whole").exists() {
        env.progress.note(&format!("installing componentize-js in {}", folder.display()));
        npm(env, &folder, &["ci", "--include=optional"])?;
        files::replace(&folder.join("whole"), b"")?;
    }
    Ok(folder)
}

/// Runs npm on this folder alone, and runs no package's scripts.
fn npm(env: &Environment<'_>, folder: &Path, args: &[&str]) -> Result<()> {
    let mut npm = Command::new("npm");
    npm.args(args).args(["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]);
    npm.args(["--loglevel=error", "--prefix"]).arg(folder).current_dir(folder);
    env.progress.doing("installing packages");
    if !program::run_aloud(env, &mut npm, INSTALL)?.status.success() {
        let message = format!("npm cannot install the packages of {}", folder.display());
        Err(refuse(message, "its own messages, above, say why; it needs its registry"))?;
    }
    Ok(())
}
