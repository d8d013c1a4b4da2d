//! Building a Python project with componentize-py.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::{Built, Script, failed_to_load};
use crate::author::project::PyProject;
use crate::author::{Project, embedded, files};
use crate::context::{Context, Refusal};
use crate::python::toolchain::{self, App};

pub(super) const SCRIPT: Script = Script { builder: "python", sources, build };

/// The version of the interpreter in componentize-py.
const PYTHON: &str = "3.14";
const REQUIREMENTS: &str = "requirements.txt";
const MAX_ENTRIES: usize = 100_000;

/// The `.py` files, and all that is in a package or in `data`. A build sees no others, so one that
/// has been left out is never stale.
fn sources(project: &Project) -> Result<Vec<String>> {
    let mut found = vec![project.language.manifest().to_owned(), REQUIREMENTS.to_owned()];
    let (mut folders, mut seen) = (vec![(String::new(), false)], 0);
    while let Some((folder, whole)) = folders.pop() {
        let entries = fs::read_dir(project.root.join(&folder));
        for entry in entries.with_context(|| format!("cannot list {folder}"))? {
            let entry = entry?;
            let Ok(name) = entry.file_name().into_string() else { continue };
            let (path, real) = (format!("{folder}{name}"), entry.path());
            let is_source = !name.starts_with('.')
                && name != "__pycache__"
                && !matches!(path.as_str(), "cases" | "node_modules" | "target" | "tests")
                && !path.starts_with("test_");
            if is_source && real.is_dir() && !real.join("pyvenv.cfg").exists() {
                let whole = whole || path == "data" || real.join("__init__.py").exists();
                folders.push((format!("{path}/"), whole));
            } else if is_source && real.is_file() && (whole || name.ends_with(".py")) {
                found.push(path);
            }
            seen += 1;
            if seen > MAX_ENTRIES {
                let message = format!("the project has more files than the limit of {MAX_ENTRIES}");
                Err(Refusal::new(
                    message,
                    "move data for tests into `cases`, which a build skips",
                ))?;
            }
        }
    }
    Ok(found)
}

fn build(context: &Context, project: &Project) -> Result<Built> {
    let package = project.manifest.toml::<PyProject>()?.project;
    let site = install(context, project, &package.dependencies)?;
    // From a copy, since componentize-py writes beside its sources.
    let work = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (copy, builder) = (work.path().join("project"), work.path().join("builder"));
    for path in sources(project)?.iter().filter(|path| project.root.join(path).exists()) {
        let bytes = fs::read(project.root.join(path));
        files::replace(&copy.join(path), &bytes.with_context(|| format!("cannot read {path}"))?)?;
    }
    if !copy.join("plugin.py").exists() && !copy.join("plugin/__init__.py").exists() {
        let hint = "put the tools in plugin.py, or import them there";
        Err(Refusal::new(format!("{} has no plugin.py", project.name), hint))?;
    }
    embedded::unpack(SCRIPT.builder, &builder)?;
    files::replace(&builder.join("package.json"), &serde_json::to_vec(&package)?)?;

    let folders = [copy.as_path(), &site, &builder];
    let app = App { module: "_fumehood_app", folders: &folders, world: Some("export tools;") };
    let component = toolchain::componentize(context, &app)?.map_err(|printed| {
        failed_to_load(project, &fs::read_to_string(builder.join("error.txt")).unwrap_or(printed))
    })?;
    Ok(Built { component, description: fs::read_to_string(builder.join("description.json"))? })
}

/// Installs the project's dependencies, unless they are as last time. Returns their folder.
fn install(context: &Context, project: &Project, dependencies: &[String]) -> Result<PathBuf> {
    let (site, record) = (project.work().join("site"), project.work().join("site.json"));
    let locked = fs::read(project.root.join(REQUIREMENTS)).ok();
    let wanted = serde_json::to_vec(&(PYTHON, dependencies, &locked))?;
    if site.is_dir() && fs::read(&record).is_ok_and(|last| last == wanted) {
        return Ok(site);
    }
    files::replace(&record, b"")?;
    if site.exists() {
        fs::remove_dir_all(&site).with_context(|| format!("cannot remove {}", site.display()))?;
    }
    fs::create_dir(&site).with_context(|| format!("cannot make {}", site.display()))?;
    match locked {
        Some(_) => pip(context, project, &site, &["--requirement".into(), REQUIREMENTS.into()])?,
        None if dependencies.is_empty() => {}
        None => pip(context, project, &site, &[&["--".to_owned()], dependencies].concat())?,
    }
    files::replace(&record, &wanted)?;
    Ok(site)
}

fn pip(context: &Context, project: &Project, site: &Path, wanted: &[String]) -> Result<()> {
    let mut pip = toolchain::pip(&toolchain::componentize_py(context)?, &["-m", "pip", "--quiet"]);
    context.console.doing("installing dependencies");
    pip.current_dir(&project.root).args(["install", "--no-compile", "--target"]).arg(site);
    // Only wheels that hold no native code.
    pip.args(["--only-binary=:all:", "--platform=any", "--implementation=py", "--abi=none"]);
    pip.args(["--python-version", PYTHON]).args(wanted);
    Ok(toolchain::run(&mut pip)?.map_err(|why| {
        Refusal::new(
            format!("pip cannot install the dependencies of {}:\n{why}", project.name),
            "check each name and version; only pure-Python wheels work, so NumPy and others with native code do not",
        )
    })?)
}
