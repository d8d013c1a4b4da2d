//! Assembles the default build of the `python` tool: CPython and the program in runtimes/python.

pub(crate) mod packages;
pub(crate) mod resolve;
mod stack;
pub(crate) mod toolchain;

use std::fs;
use std::path::Path;

use fumehood_languages::PYTHON;
use fumehood_record::BlobId;
use fumehood_runtime::{Description, Guest};
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{Parser, Payload};

use crate::assembly::{Assembled, Member, Parts};
use crate::environment::Environment;
use crate::error::{Context, Result, refuse};
use crate::{archive, embedded, files};
use resolve::Target;
use toolchain::{App, Tool};

/// The custom section that ends the interpreter proper, and holds a digest of what it was built from.
const SOURCES: &str = "fumehood:sources";
/// The packages that a build imports ahead of time, if they are there. Adding one later builds nothing.
const PRELOADED: [&str; 2] = ["mpmath==", "sympy=="];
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
    preloaded.retain(|package| PRELOADED.iter().any(|name| package.starts_with(name)));
    let sources = digest_of_sources(&preloaded);
    let name = &parts.manifest.name;
    let component = match installed_interpreter(env, name, &[&sources, &digest_of_sources(&[])])? {
        Some(component) => component,
        None if preloaded.is_empty() => build(env, parts, &[&app], &sources)?,
        None => build(env, parts, &[&app, &packages.folder], &sources)?,
    };
    let guest = Guest::from_bytes(name, component)?;
    let member =
        Member { note: NOTE.to_owned(), ..Member::new(guest.with_description(&description)?) };
    packages.add_to(env, member)
}

fn digest_of_sources(preloaded: &[String]) -> String {
    let sources = (env!("CARGO_PKG_VERSION"), embedded::list(&PYTHON, ""), preloaded);
    BlobId::of(&files::to_json(&sources)).to_string()
}

/// The interpreter that is installed, without its description and files, if it has one of these digests.
pub(crate) fn installed_interpreter(
    env: &Environment<'_>,
    name: &str,
    digests: &[&str],
) -> Result<Option<Vec<u8>>> {
    let file = env.installed()?.find(name);
    let Some(mut bytes) = file.and_then(|file| fs::read(file).ok()) else { return Ok(None) };
    let end = Parser::new(0).parse_all(&bytes).map_while(Result::ok).find_map(|part| match part {
        Payload::CustomSection(own)
            if own.name() == SOURCES && digests.iter().any(|one| one.as_bytes() == own.data()) =>
        {
            Some(own.range().end)
        }
        _ => None,
    });
    Ok(end.map(|end| {
        bytes.truncate(end);
        bytes
    }))
}

/// Builds the interpreter from the program, which is in the first of some folders.
fn build(
    env: &Environment<'_>,
    parts: &Parts<'_>,
    folders: &[&Path],
    sources: &str,
) -> Result<Vec<u8>> {
    env.progress.note("building python, which takes a minute or two");
    let unpacked = parts.work.join("componentize-py");
    for wheel in parts.archives {
        archive::unzip(&files::read(wheel)?, |_| true, &unpacked)
            .context("cannot unpack componentize-py")?;
    }
    let world = files::read_text(&folders[0].join("app.wit"))?;
    let app = App { module: "app", folders, world: &world };
    let component = toolchain::componentize(env, &Tool::Unpacked(&unpacked), &app)?;
    let component = component.map_err(|said| {
        refuse(
            format!("cannot build python:\n{said}"),
            "it needs python3, 3.9 or later, on the PATH",
        )
    })?;
    let component = stack::deepen(&component).context("cannot enlarge the stack of the build")?;
    Ok(marked(component, sources))
}

/// An interpreter, with the mark by which [`installed_interpreter`] knows it.
pub(crate) fn marked(mut interpreter: Vec<u8>, sources: &str) -> Vec<u8> {
    let mark = CustomSection { name: SOURCES.into(), data: sources.as_bytes().into() };
    mark.append_to_component(&mut interpreter);
    interpreter
}
