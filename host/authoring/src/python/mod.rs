//! Builds and installs the `python` tool: CPython, the program in runtimes/python, and any packages.

pub(crate) mod packages;
mod stack;
pub(crate) mod toolchain;

use std::path::Path;

use fumehood_languages::PYTHON;
use fumehood_record::{Outcome, Store};
use fumehood_runtime::Installed;
use fumehood_runtime::{Call, Description, Guest};
use serde_json::json;
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{Parser, Payload};

use crate::assembly::{Assembled, Member, Parts};
use crate::environment::Environment;
use crate::error::{Context, Error, Result, refuse};
use crate::{embedded, files};
use packages::Wanted;
use toolchain::App;

const NAME: &str = "python";
/// The custom section that lists the added packages, as a JSON array.
const PACKAGES: &str = "fumehood:packages";

/// Builds the tool with exactly the pip requirements that are asked for, and runs it once.
pub(crate) fn assemble(env: &Environment<'_>, parts: &Parts<'_>) -> Result<Assembled> {
    let app = parts.work.join("app");
    let site = parts.work.join("packages");
    let wanted = Wanted::Requirements(&parts.change.with);
    let packages = packages::fetch(env, &wanted, Path::new("."), &site)?;
    env.progress.note("building python, which takes a minute or two");
    let guest = build(env, &app, &site, &packages)?;
    try_out(env, &guest, &parts.work.join("store"))?;

    let name = |package: &str| package.split("==").next().map(str::to_owned);
    let mut removed = earlier_packages(&Installed::here()?).unwrap_or_default();
    removed.retain(|old| packages.iter().all(|new| name(new) != name(old)));
    let warnings = files::read_text(&app.join("warnings.txt"))?.lines().map(String::from).collect();
    Ok(Assembled { members: vec![Member::new(guest)], packages, removed, warnings })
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
