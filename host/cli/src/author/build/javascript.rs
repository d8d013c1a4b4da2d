//! Building a JavaScript project with esbuild and componentize-js.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result};
use fumehood_record::BlobRef;
use serde::Deserialize;

use super::{Built, Script, failed_to_load, process};
use crate::author::project::PackageJson;
use crate::author::{Project, embedded, files};
use crate::context::{Context, Refusal, tools_folder};
use crate::wit;

pub(super) const SCRIPT: Script = Script { builder: "javascript", sources, build };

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

fn build(context: &Context, project: &Project) -> Result<Built> {
    if !has_dependencies(project)? {
        npm(context, &project.root, &["install", "--no-save", "--install-links=false"])?;
    }
    let builder = builder(context)?;
    let work = tempfile::tempdir().context("cannot make a temporary folder")?;
    let work = work.path().canonicalize()?;
    wit::write(&work.join("wit"))?;
    fs::copy(builder.join("script.wit"), work.join("wit/script.wit"))?;

    let mut node = Command::new("node");
    node.arg(builder.join("build.js")).args([&project.root, &work]).env("NO_COLOR", "1");
    context.console.doing("building");
    let ended = process::run(context, &mut node, INSTALL)?;
    let loaded = ended.stdout.lines().rev().find_map(|line| line.strip_prefix("fumehood-built "));
    match loaded.and_then(|loaded| serde_json::from_str(loaded).ok()) {
        Some(Loaded::Error(why)) => Err(failed_to_load(project, &why).into()),
        Some(Loaded::Description(description)) if ended.success => {
            files::replace(&project.work().join(SOURCES), &fs::read(work.join(SOURCES))?)?;
            Ok(Built { component: fs::read(work.join("plugin.wasm"))?, description })
        }
        _ => {
            let hint = match ended.stderr.contains("Could not resolve") {
                true => {
                    "add a package with `npm install NAME`. Node's own modules are not there; for files, use `fs` from fumehood-sdk"
                }
                false => "the messages above say why; the builder needs Node.js 20.19 or later",
            };
            Err(Refusal::new(format!("cannot build {}", project.name), hint).into())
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
fn builder(context: &Context) -> Result<PathBuf> {
    let pins = embedded::under(SCRIPT.builder).filter(|(path, _)| MANIFESTS.contains(path));
    let pins = BlobRef::of(pins.map(|(_, text)| text).collect::<String>().as_bytes()).digest;
    let folder = tools_folder()?.join(format!("componentize-js-{pins:.12}"));
    let _lock = files::lock(&folder)?;
    embedded::unpack(SCRIPT.builder, &folder)?;
    if !folder.join("whole").exists() {
        context.console.note(&format!("installing componentize-js in {}", folder.display()));
        npm(context, &folder, &["ci", "--include=optional"])?;
        files::replace(&folder.join("whole"), b"")?;
    }
    Ok(folder)
}

/// Runs npm on this folder alone, and runs no package's scripts.
fn npm(context: &Context, folder: &Path, args: &[&str]) -> Result<()> {
    let mut npm = Command::new("npm");
    npm.args(args).args(["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]);
    npm.args(["--loglevel=error", "--prefix"]).arg(folder).current_dir(folder);
    context.console.doing("installing packages");
    if !process::run(context, &mut npm, INSTALL)?.success {
        let message = format!("npm cannot install the packages of {}", folder.display());
        Err(Refusal::new(message, "its own messages, above, say why; it needs its registry"))?;
    }
    Ok(())
}
