//! Builds and installs the `python` tool: CPython, the program in guest/, and any added packages.

mod binary;
pub(crate) mod packages;
mod stack;
pub(crate) mod toolchain;

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};
use fumehood_record::{BlobId, Outcome, Store};
use fumehood_runtime::internal::Installed;
use fumehood_runtime::{Call, Description, Guest};
use serde_json::json;

use crate::console::{Echo, Tone};
use crate::context::{Context, Refusal};
use packages::Wanted;
use toolchain::App;

const NAME: &str = "python";
/// Without HTTP and the toolbox, which the program does not use and every call would pay to link.
const WORLD: &str = "export tools;";
const DESCRIPTION: &str = include_str!("guest/description.json");
/// The tool's description ends with this and a list, if packages were added.
const ADDED: &str = " Also installed: ";

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("guest/", $path)))),*]
    };
}

const SOURCES: &[(&str, &str)] = embed![
    "app.py",
    "sandbox/__init__.py",
    "sandbox/adapt.py",
    "sandbox/files.py",
    "sandbox/frames.py",
    "sandbox/library.py",
    "sandbox/report.py",
    "sandbox/runner.py",
    "sandbox/snapshot.py",
    "sandbox/unsupported.py",
];

/// Installs the tool with exactly these pip requirements, in place of any earlier one, and reports
/// that. Nothing is replaced until the new one has run.
pub(crate) fn install(with: &[String], context: &Context) -> Result<u8> {
    let installed = Installed::here()?;
    let work = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (app, site) = (work.path().join("app"), work.path().join("packages"));
    let packages = packages::fetch(context, &Wanted::Requirements(with), Path::new("."), &site)?;
    context.console.note("building python, which takes a minute or two");
    let guest = build(context, &app, &site, &describe(&packages)?)?;
    try_out(context, &guest, &work.path().join("store"))?;

    let name = |package: &str| package.split("==").next().map(str::to_owned);
    let mut removed = earlier_packages(context, &installed).unwrap_or_default();
    removed.retain(|old| packages.iter().all(|new| name(new) != name(old)));
    installed.put(NAME, &guest)?;
    let warnings = fs::read_to_string(app.join("warnings.txt"))?;
    report(context, guest.reference().digest, &packages, &removed, warnings.lines().collect());
    Ok(0)
}

/// The plugin's description, which tells an agent what it can import.
fn describe(packages: &[String]) -> Result<Description> {
    let mut description: Description = serde_json::from_str(DESCRIPTION)?;
    for tool in description.tools.iter_mut().filter(|_| !packages.is_empty()) {
        tool.description += &format!("{ADDED}{}", packages.join(", "));
    }
    Ok(description)
}

/// The packages of the tool that is installed now.
fn earlier_packages(context: &Context, installed: &Installed) -> Option<Vec<String>> {
    let guest = Guest::open(installed.find(NAME)?).ok()?;
    let watch = context.console.watch(Echo::Nothing);
    let description = context.runtime(false).describe(&guest, watch).ok()?;
    let (_, list) = description.tools.first()?.description.split_once(ADDED)?;
    Some(list.split(", ").map(str::to_owned).collect())
}

fn build(context: &Context, app: &Path, site: &Path, description: &Description) -> Result<Guest> {
    fs::create_dir_all(app.join("sandbox"))?;
    SOURCES.iter().try_for_each(|(path, text)| fs::write(app.join(path), text))?;
    fs::write(app.join("description.json"), serde_json::to_string(description)?)?;
    let app = App { module: "app", folders: &[app, site], world: Some(WORLD) };
    let component = toolchain::componentize(context, &app)?.map_err(|said| {
        let hint = "a package may have crashed as it was imported; try with fewer of them";
        Refusal::new(format!("cannot build python:\n{said}"), hint)
    })?;
    let component = stack::deepen(&component).context("cannot enlarge the stack of the build")?;
    Ok(Guest::from_bytes(NAME, component)?.with_description(description)?)
}

/// Runs the tool once, which also leaves it compiled in the cache.
fn try_out(context: &Context, guest: &Guest, store: &Path) -> Result<()> {
    let mut call = Call::new(guest.clone());
    call.input = Some(json!({"code": "print(6 * 7)"}).to_string());
    let watch = context.console.watch(Echo::Nothing);
    let run = context.runtime(false).run(&Store::open(store)?, call, watch)?;
    match run.record.result.outcome {
        Outcome::Ok if run.stdout == "42\n" => Ok(()),
        Outcome::Cancelled => Err(fumehood_runtime::Error::Cancelled)?,
        _ => Err(Refusal::new(
            format!(
                "the python that was built does not work: {}",
                run.error().unwrap_or(run.stdout)
            ),
            "a package may have changed the interpreter as it was imported; try with fewer of them",
        ))?,
    }
}

fn report(
    context: &Context,
    digest: BlobId,
    packages: &[String],
    removed: &[String],
    warnings: Vec<&str>,
) {
    let console = &context.console;
    if context.json {
        return console.json(&json!({
            "name": NAME, "digest": digest, "packages": packages, "removed": removed, "warnings": warnings,
        }));
    }
    for warning in warnings {
        console.headline(Tone::Doubtful, "warning", &format!(": {warning}"));
    }
    if !removed.is_empty() {
        let removed = removed.join(", ");
        console.note(&format!(
            "no longer installed: {removed}; to keep a package, name it with --with"
        ));
    }
    let with = if packages.is_empty() { "" } else { " with " };
    console.headline(Tone::Good, "installed", &format!(" python{with}{}", packages.join(", ")));
}
