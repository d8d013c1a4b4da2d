//! Builds and installs the `python` tool: CPython, the program in runtimes/python, and any packages.

pub(crate) mod packages;
mod stack;
pub(crate) mod toolchain;

use std::path::Path;

use fumehood_languages::PYTHON;
use fumehood_record::{BlobId, Outcome, Store};
use fumehood_runtime::Installed;
use fumehood_runtime::{Call, Description, Guest};
use serde::Serialize;
use serde_json::json;
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{Parser, Payload};

use crate::environment::Environment;
use crate::error::{Context, Error, Result, refuse};
use crate::{embedded, files};
use packages::Wanted;
use toolchain::App;

pub(crate) const NAME: &str = "python";
/// The custom section that lists the added packages, as a JSON array.
const PACKAGES: &str = "fumehood:packages";

/// What installing `python` did.
#[derive(Serialize)]
pub struct InstalledPython {
    name: &'static str,
    digest: BlobId,
    /// Each as `NAME==VERSION`.
    pub packages: Vec<String>,
    /// The packages that the earlier one had, and this one lacks.
    pub removed: Vec<String>,
    pub warnings: Vec<String>,
}

/// Installs the tool with exactly these pip requirements, in place of any earlier one. Nothing is
/// replaced until the new one has run.
pub(crate) fn install(env: &Environment<'_>, with: &[String]) -> Result<InstalledPython> {
    let installed = Installed::here()?;
    let work = files::temporary_folder()?;
    let app = work.path().join("app");
    let site = work.path().join("packages");
    let packages = packages::fetch(env, &Wanted::Requirements(with), Path::new("."), &site)?;
    env.progress.note("building python, which takes a minute or two");
    let guest = build(env, &app, &site, &packages)?;
    try_out(env, &guest, &work.path().join("store"))?;

    let name = |package: &str| package.split("==").next().map(str::to_owned);
    let mut removed = earlier_packages(&installed).unwrap_or_default();
    removed.retain(|old| packages.iter().all(|new| name(new) != name(old)));
    installed.put(NAME, &guest)?;
    let warnings = files::read_text(&app.join("warnings.txt"))?.lines().map(String::from).collect();
    Ok(InstalledPython {
        name: NAME,
        digest: guest.reference().digest,
        packages,
        removed,
        warnings,
    })
}

/// The packages of the tool that is installed now.
fn earlier_packages(installed: &Installed) -> Option<Vec<String>> {
    let bytes = files::read(&installed.find(NAME)?).ok()?;
    Parser::new(0).parse_all(&bytes).map_while(Result::ok).find_map(|payload| match payload {
        Payload::CustomSection(list) if list.name() == PACKAGES => {
            serde_json::from_slice(list.data()).ok()
        }
        _ => None,
    })
}

fn build(env: &Environment<'_>, app: &Path, site: &Path, packages: &[String]) -> Result<Guest> {
    embedded::unpack(&PYTHON, app)?;
    let file = app.join("description.json");
    let mut description: Description =
        serde_json::from_slice(&files::read(&file)?).context("cannot read python's description")?;
    // An agent learns from the description what it can import.
    for tool in description.tools.iter_mut().filter(|_| !packages.is_empty()) {
        tool.description += &format!(" Also installed: {}", packages.join(", "));
    }
    files::replace(&file, &files::to_json(&description))?;

    let app = App { module: "app", folders: &[app, site] };
    let component = toolchain::componentize(env, &app)?.map_err(|said| {
        let hint = "a package may have crashed as it was imported; try with fewer of them";
        refuse(format!("cannot build python:\n{said}"), hint)
    })?;
    let mut component =
        stack::deepen(&component).context("cannot enlarge the stack of the build")?;
    let list = CustomSection { name: PACKAGES.into(), data: files::to_json(&packages).into() };
    list.append_to_component(&mut component);
    Guest::from_bytes(NAME, component)?.with_description(&description)
}

/// Runs the tool once, which also leaves it compiled in the cache.
fn try_out(env: &Environment<'_>, guest: &Guest, store: &Path) -> Result<()> {
    let mut call = Call::new(guest.clone());
    call.input = Some(json!({"code": "print(6 * 7)"}).to_string());
    let run = env.runtime.run(&Store::open(store)?, call, env.progress.watch())?;
    match run.record.result.outcome {
        Outcome::Ok if run.stdout == "42\n" => Ok(()),
        Outcome::Cancelled => Err(Error::Cancelled),
        _ => Err(refuse(
            format!(
                "the python that was built does not work: {}",
                run.error().unwrap_or(run.stdout)
            ),
            "a package may have changed the interpreter as it was imported; try with fewer of them",
        )),
    }
}
