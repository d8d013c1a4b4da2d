//! Building a Python project with componentize-py.

use std::fs;
use std::path::PathBuf;

use fumehood_sdk::sources::PYTHON_BUILDER;

use super::script::{Built, Script, failed_to_load};
use crate::assembly::PackageChange;
use crate::environment::Environment;
use crate::error::{Context, Result, refuse};
use crate::project::{Project, PyProject};
use crate::python::resolve::{self, Target};
use crate::python::toolchain::{self, App, PYTHON};
use crate::{embedded, files};

pub(super) const SCRIPT: Script = Script { builder: &PYTHON_BUILDER, sources, build };

/// Without HTTP and the toolbox, which Python does not use and every call would pay to link.
const WORLD: &str = "world app { export tools; }";
const REQUIREMENTS: &str = "requirements.txt";
const MAX_ENTRIES: usize = 100_000;

/// The `.py` files, and all that is in a package or in `data`. A build sees no others, so one that
/// has been left out is never stale.
fn sources(project: &Project) -> Result<Vec<String>> {
    let mut found = vec![project.language.manifest().to_owned(), REQUIREMENTS.to_owned()];
    let (mut folders, mut seen) = (vec![(String::new(), false)], 0);
    while let Some((folder, whole)) = folders.pop() {
        let entries = fs::read_dir(project.root.join(&folder));
        let entries = entries.and_then(Iterator::collect::<Result<Vec<_>, _>>);
        for entry in entries.context(format!("cannot list {folder}"))? {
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
                Err(refuse(message, "move data for tests into `cases`, which a build skips"))?;
            }
        }
    }
    Ok(found)
}

fn build(env: &Environment<'_>, project: &Project) -> Result<Built> {
    let package = project.manifest.toml::<PyProject>()?.project;
    let site = install(env, project, &package.dependencies)?;
    // From a copy, since componentize-py writes beside its sources.
    let work = files::temporary_folder()?;
    let (copy, builder) = (work.path().join("project"), work.path().join("builder"));
    for path in sources(project)?.iter().filter(|path| project.root.join(path).exists()) {
        files::replace(&copy.join(path), &files::read(&project.root.join(path))?)?;
    }
    if !copy.join("plugin.py").exists() && !copy.join("plugin/__init__.py").exists() {
        let hint = "put the tools in plugin.py, or import them there";
        Err(refuse(format!("{} has no plugin.py", project.name), hint))?;
    }
    embedded::unpack(SCRIPT.builder, &builder)?;
    files::replace(&builder.join("package.json"), &files::to_json(&package))?;

    let folders = [copy.as_path(), &site, &builder];
    let app = App { module: "_fumehood_app", folders: &folders, world: WORLD };
    let component = toolchain::componentize(env, &app)?.map_err(|printed| {
        failed_to_load(project, &fs::read_to_string(builder.join("error.txt")).unwrap_or(printed))
    })?;
    Ok(Built { component, description: files::read_text(&builder.join("description.json"))? })
}

/// Installs the project's dependencies, unless they are as last time. Returns their folder.
fn install(env: &Environment<'_>, project: &Project, dependencies: &[String]) -> Result<PathBuf> {
    let (site, record) = (project.work().join("site"), project.work().join("site.json"));
    let locked = fs::read(project.root.join(REQUIREMENTS)).ok();
    let wanted = files::to_json(&(PYTHON, dependencies, &locked));
    if site.is_dir() && fs::read(&record).is_ok_and(|last| last == wanted) {
        return Ok(site);
    }
    files::replace(&record, b"")?;
    if site.exists() {
        fs::remove_dir_all(&site).context(format!("cannot remove {}", site.display()))?;
    }
    let change = match locked {
        Some(_) => PackageChange { requirements: vec![REQUIREMENTS.into()], ..Default::default() },
        None => PackageChange { with: dependencies.to_vec(), ..Default::default() },
    };
    let target = Target { version: PYTHON, built_in: &[] };
    resolve::update(env, &change, &target, &project.root, &site, None)?;
    files::replace(&record, &wanted)?;
    Ok(site)
}
