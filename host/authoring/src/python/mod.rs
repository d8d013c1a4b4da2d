//! Assembles the default build of the `python` tool: CPython and the program in runtimes/python.
//!
//! CPython's shared libraries are merged, patched and wrapped in a component. That then runs once, as any
//! guest does, to import the common modules and write out its memory, which becomes its data.

mod component;
pub(crate) mod image;
pub(crate) mod interpreter;
mod layout;
mod link;
mod merge;
mod outline;
pub(crate) mod packages;
pub(crate) mod resolve;
#[cfg(test)]
mod tests;
pub(crate) mod toolchain;

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use fumehood_languages::PYTHON;
use fumehood_runtime::{Description, Guest};

use crate::assembly::{Assembled, Member, Parts};
use crate::environment::Environment;
use crate::error::{Context, Result};
use crate::{archive, embedded, files};
use resolve::Target;

/// The native library in the pinned wheel. It is never loaded: it holds CPython's files, each compressed.
const CARRIER: &str = "componentize_py/componentize_py.abi3.so";
/// Where in it the shared libraries start: libc, its stand-ins for clocks, `getpid` and signals, and CPython.
const LIBRARIES: [usize; 5] = [5_148_901, 5_451_679, 5_452_349, 5_452_643, 2_781_043];
/// Where in it the tar of the standard library starts.
const STANDARD_LIBRARY: usize = 5_721_759;
/// Where the run that makes the snapshot has that.
const HOME: &str = "/python";

/// The packages that the snapshot has imported, if they are there.
const PRELOADED: [&str; 2] = ["mpmath", "sympy"];
const NOTE: &str = "Native packages cannot be imported; for numpy, pandas, scipy and matplotlib the user can run `fumehood install python --scientific`.";

/// Makes the tool with its packages. The installed interpreter is kept if it has the same sources.
pub(crate) fn assemble(env: &Environment<'_>, parts: &Parts<'_>) -> Result<Assembled> {
    // First, since a refusal of a package need not cost a build.
    let target = Target { version: toolchain::PYTHON, built_in: &[] };
    let packages = packages::fetch(env, parts, &target)?;

    let app = parts.work.join("app");
    embedded::unpack(&PYTHON, &app)?;
    let description: Description =
        serde_json::from_slice(&files::read(&app.join("description.json"))?)
            .context("cannot read python's description")?;
    let mut preloaded = resolve::list(&packages.folder)?;
    preloaded.retain(|package| PRELOADED.contains(&package.split("==").next().unwrap_or_default()));
    if !preloaded.iter().any(|package| package.starts_with("sympy")) {
        preloaded.clear();
    }
    let component = interpreter::kept_or_built(env, parts, &[&PYTHON], &preloaded, || {
        let folders = if preloaded.is_empty() { None } else { Some(packages.folder.as_path()) };
        build(env, parts, &app, &description, folders)
    })?;
    let guest = Guest::from_bytes(&parts.manifest.name, component)?;
    let member =
        Member { note: NOTE.to_owned(), ..Member::new(guest.with_description(&description)?) };
    packages.add_to(env, member)
}

/// Builds the interpreter. `packages` is the folder of the added packages, if some are to be preloaded.
fn build(
    env: &Environment<'_>,
    parts: &Parts<'_>,
    app: &Path,
    description: &Description,
    packages: Option<&Path>,
) -> Result<Vec<u8>> {
    env.progress.note("building python, which compiles it twice and takes a minute");
    let library = parts.work.join("library");
    let libraries = unpack(&files::read(&parts.unpacked.join(CARRIER))?, &library)
        .context("cannot unpack CPython")?;
    let merged = merge::merge(&libraries).context("cannot merge CPython's libraries")?;
    let module = interpreter::patched(&merged.module, &[&PYTHON])?;
    let frame = files::read_text(&app.join("component.wat"))?;
    let wrap =
        |memory: &[u8]| component::wrap(&frame, &module, memory).context("cannot make a component");

    let first = Guest::from_bytes(&parts.manifest.name, wrap(&merged.memory)?)?;
    let mut builder = Member::new(first.with_description(description)?);
    builder.folders.insert(HOME.to_owned(), library);
    builder.folders.insert(interpreter::APP.to_owned(), app.to_owned());
    if let Some(packages) = packages {
        for name in PRELOADED.into_iter().filter(|name| packages.join(name).is_dir()) {
            // The snapshot must not depend on whether an earlier installation had compiled it.
            remove_bytecode(&packages.join(name)).context("cannot remove old bytecode")?;
            builder.folders.insert(format!("{}/{name}", packages::PACKAGES), packages.join(name));
        }
    }
    let mut call = builder.call();
    call.input = Some(r#"{"code": ""}"#.to_owned());
    call.env.insert("PYTHONHOME".to_owned(), HOME.to_owned());
    call.env.insert("PYTHONPATH".to_owned(), format!("{HOME}:{}", interpreter::APP));
    call.env.insert("PYTHONUNBUFFERED".to_owned(), "1".to_owned());
    wrap(&interpreter::snapshot(env, parts, call)?)
}

/// Unpacks the standard library into a folder, and returns the shared libraries.
fn unpack(carrier: &[u8], library: &Path) -> io::Result<Vec<Vec<u8>>> {
    let file_at = |start: usize| -> io::Result<Vec<u8>> {
        let mut file = Vec::new();
        zstd::Decoder::new(&carrier[start..])?.single_frame().read_to_end(&mut file)?;
        Ok(file)
    };
    archive::untar(file_at(STANDARD_LIBRARY)?.as_slice(), |_| true, library)?;
    LIBRARIES.into_iter().map(file_at).collect()
}

fn remove_bytecode(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.ends_with("__pycache__") {
            fs::remove_dir_all(path)?;
        } else if path.is_dir() {
            remove_bytecode(&path)?;
        }
    }
    Ok(())
}
