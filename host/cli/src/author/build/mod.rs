//! From a project to a component with its description in it.

mod javascript;
mod process;
mod python;
mod rust;
mod stamp;

use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context as _, Result};
use fumehood_runtime::{Description, Guest, GuestKind};

use super::{Language, Project, files};
use crate::console::Echo;
use crate::context::{Context, Refusal};
use stamp::Stamp;

const MAGIC: &[u8] = b"\0asm";

/// Builds a project, unless nothing has changed since it was last built.
pub(crate) fn project(context: &Context, project: &Project) -> Result<Guest> {
    project.restore_sdk()?;
    let name = format!("{}.wasm", project.name);
    let script = match project.language {
        // Cargo knows best what has changed.
        Language::Rust => {
            return described(context, &Guest::from_bytes(&name, rust::build(context, project)?)?);
        }
        Language::Python => python::SCRIPT,
        Language::Js => javascript::SCRIPT,
    };
    let _lock = files::lock(&project.work())?;
    if let Some(bytes) = Stamp::unchanged(project, &script)? {
        return Ok(Guest::from_bytes(&name, bytes)?);
    }
    context.console.note(&format!("building {}", project.name));
    let started = SystemTime::now();
    let Built { component, description } = (script.build)(context, project)?;
    let description: Description =
        serde_json::from_str(&description).context("the SDK's description cannot be read")?;
    let guest = Guest::from_bytes(&name, component)?.with_description(&description)?;
    let guest = described(context, &guest)?;
    Stamp::keep(project, &script, started, &guest.to_bytes()?)?;
    Ok(guest)
}

/// How a language is built whose component is a snapshot of its interpreter.
struct Script {
    /// The embedded folder of the code that goes in beside the author's.
    builder: &'static str,
    /// The files that a build depends on, from the project's folder.
    sources: fn(&Project) -> Result<Vec<String>>,
    build: fn(&Context, &Project) -> Result<Built>,
}

/// Such a build runs the author's module, so it learns the description with nothing compiled.
struct Built {
    component: Vec<u8>,
    description: String,
}

/// The same plugin with its description embedded. The same bytes always give the same bytes.
pub(crate) fn described(context: &Context, guest: &Guest) -> Result<Guest> {
    let description = context.runtime(false).describe(guest, context.console.watch(Echo::Nothing));
    let description = description.map_err(|error| {
        let unprovided = rust::unprovided(&error.to_string());
        unprovided.map_or(error.into(), anyhow::Error::from)
    })?;
    if description.kind != GuestKind::Plugin {
        Err(Refusal::new(
            format!("{} is not a plugin: it does not export fumehood:plugin/tools", guest.name()),
            "a command or another component needs no build; give it to `fumehood run` as it is",
        ))?;
    }
    if description.tools.is_empty() {
        Err(Refusal::new(
            format!("{} has no tools", guest.name()),
            "mark a function as a `verifier` or a `tool`, and in JavaScript export it",
        ))?;
    }
    Ok(guest.with_description(&description)?)
}

/// Refuses a place for a component if something other than WebAssembly is there.
pub(crate) fn check_output(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    if path.is_file() {
        let read = std::fs::File::open(path).and_then(|file| file.take(4).read_to_end(&mut start));
        read.with_context(|| format!("cannot write {}", path.display()))?;
    }
    if path.is_dir() || !(start.is_empty() || start == MAGIC) {
        Err(Refusal::new(
            format!("{} is already there, and is not WebAssembly", path.display()),
            "name another file with -o",
        ))?;
    }
    Ok(())
}

/// The refusal for an exception in the author's module as it was loaded.
fn failed_to_load(project: &Project, why: &str) -> Refusal {
    Refusal::new(
        format!("{} cannot be loaded:\n{why}", project.name),
        "a module's top level runs once, during the build, with no mounts; do the rest in a tool",
    )
}
