//! From a project to a component with its description in it.

mod javascript;
mod python;
mod rust;
mod script;
mod stamp;

use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use fumehood_runtime::{Description, Guest, GuestKind};

use crate::environment::Environment;
use crate::error::{Context, Result, refuse};
use crate::files;
use crate::interfaces::Interfaces;
use crate::project::{Language, Project};
use script::Built;
use stamp::Stamp;

const MAGIC: &[u8] = b"\0asm";

/// Builds a project, unless nothing has changed since it was last built.
pub fn project(env: &Environment<'_>, project: &Project) -> Result<Guest> {
    project.restore_sdk()?;
    let name = format!("{}.wasm", project.name);
    let script = match project.language {
        // Cargo knows best what has changed.
        Language::Rust => {
            return described(env, &Guest::from_bytes(&name, rust::build(env, project)?)?);
        }
        Language::Python => python::SCRIPT,
        Language::Js => javascript::SCRIPT,
    };
    let _lock = files::lock(&project.work())?;
    if let Some(bytes) = Stamp::unchanged(project, &script)? {
        return Guest::from_bytes(&name, bytes);
    }
    env.progress.note(&format!("building {}", project.name));
    let started = SystemTime::now();
    let Built { component, description } = (script.build)(env, project)?;
    let description: Description =
        serde_json::from_str(&description).context("the SDK's description cannot be read")?;
    let guest = Guest::from_bytes(&name, component)?.with_description(&description)?;
    let guest = described(env, &guest)?;
    Stamp::keep(project, &script, started, &guest.to_bytes()?)?;
    Ok(guest)
}

/// A plugin with its description embedded. The same bytes always give the same bytes.
pub fn described(env: &Environment<'_>, guest: &Guest) -> Result<Guest> {
    // Such an import would link, and the plugin would trap only once it was called.
    if let Some(refusal) =
        Interfaces::of(guest)?.imports.iter().find_map(|name| rust::unprovided(name))
    {
        Err(refusal)?;
    }
    let description = env.runtime.describe(guest, env.progress.watch())?;
    if description.kind != GuestKind::Plugin {
        Err(refuse(
            format!("{} is not a plugin: it does not export fumehood:plugin/tools", guest.name()),
            "a command or another component needs no build; give it to `fumehood run` as it is",
        ))?;
    }
    if description.tools.is_empty() {
        Err(refuse(
            format!("{} has no tools", guest.name()),
            "mark a function as a `verifier` or a `tool`, and in JavaScript export it",
        ))?;
    }
    guest.with_description(&description)
}

/// Refuses a place for a component if something other than WebAssembly is there.
pub fn check_output(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    if path.is_file() {
        let read = std::fs::File::open(path).and_then(|file| file.take(4).read_to_end(&mut start));
        read.context(format!("cannot write {}", path.display()))?;
    }
    if path.is_dir() || !(start.is_empty() || start == MAGIC) {
        Err(refuse(
            format!("{} is already there, and is not WebAssembly", path.display()),
            "name another file with -o",
        ))?;
    }
    Ok(())
}
