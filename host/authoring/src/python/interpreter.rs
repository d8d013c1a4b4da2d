//! The steps that both builds take to make an interpreter: the patch, the snapshot, and the mark by
//! which one that is installed already is known.

use std::fs;

use fumehood_record::{BlobId, Change, Outcome, Source, Store};
use fumehood_runtime::{Call, Mount};
use include_dir::Dir;
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{Parser, Payload};

use super::link::link;
use crate::assembly::Parts;
use crate::environment::Environment;
use crate::error::{Context, Error, Result};
use crate::{embedded, files};

/// Where the run that makes the snapshot has the program, and the file in which it leaves its memory.
pub(crate) const APP: &str = "/build";
const SNAPSHOT: &str = "/out/memory";
/// The custom section that ends the interpreter proper, and holds a digest of what it was built from.
const SOURCES: &str = "fumehood:sources";

/// The interpreter that is installed, if it was built from the same folders and preloaded packages.
/// Otherwise, the one that `build` makes. Neither has a description or files.
pub(crate) fn kept_or_built(
    env: &Environment<'_>,
    parts: &Parts<'_>,
    folders: &[&Dir<'static>],
    preloaded: &[String],
    build: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let own = Vec::from_iter(folders.iter().map(|folder| embedded::list(folder, "")));
    let sources = (env!("CARGO_PKG_VERSION"), own, preloaded);
    let digest = BlobId::of(&files::to_json(&sources)).to_string();
    let file = env.installed()?.find(&parts.manifest.name);
    if let Some(mut installed) = file.and_then(|file| fs::read(file).ok())
        && let Some(end) = end_of_mark(&installed, &digest)
    {
        installed.truncate(end);
        return Ok(installed);
    }
    let mut built = build()?;
    let mark = CustomSection { name: SOURCES.into(), data: digest.as_bytes().into() };
    mark.append_to_component(&mut built);
    Ok(built)
}

fn end_of_mark(guest: &[u8], digest: &str) -> Option<usize> {
    Parser::new(0).parse_all(guest).map_while(Result::ok).find_map(|part| match part {
        Payload::CustomSection(own) if own.name() == SOURCES && own.data() == digest.as_bytes() => {
            Some(own.range().end)
        }
        _ => None,
    })
}

/// A module with the patch of these folders linked into it.
pub(crate) fn patched(module: &[u8], folders: &[&Dir<'static>]) -> Result<Vec<u8>> {
    link(module, &patch(folders)?).context("cannot edit the interpreter")
}

/// The module whose text is the files in each folder's `patch`. A later folder's take an earlier's place.
pub(super) fn patch(folders: &[&Dir<'static>]) -> Result<Vec<u8>> {
    let mut sources = embedded::Files::new();
    sources.extend(folders.iter().flat_map(|folder| embedded::list(folder, "")));
    sources.retain(|path, _| path.starts_with("patch"));
    wat::parse_str(sources.into_values().collect::<String>()).context("cannot read the patch")
}

/// Makes the first call of a patched interpreter, and returns its memory. The run sees nothing of this
/// machine, so that is the same on all.
pub(crate) fn snapshot(
    env: &Environment<'_>,
    parts: &Parts<'_>,
    mut call: Call,
) -> Result<Vec<u8>> {
    env.progress.doing("importing the common modules");
    let store = Store::open(&parts.work.join("snapshot-store"))?;
    call.mounts.extend(["/out", "/tmp"].map(Mount::scratch));
    let run = env.runtime.run(&store, call, env.progress.watch())?;
    let result = &run.record.result;
    match (result.outcome, result.changes.get(SNAPSHOT).and_then(Change::content)) {
        (Outcome::Ok, Some(memory)) => Ok(store.blob(memory)?.to_vec()?),
        (Outcome::Cancelled, _) => Err(Error::Cancelled),
        _ => {
            let why = run.error().unwrap_or_default();
            Err(Error::Host(format!("cannot make python's snapshot: {why}\n{}", run.stderr)))
        }
    }
}
