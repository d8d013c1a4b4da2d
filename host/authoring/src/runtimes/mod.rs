//! The installer of language runtimes. It fetches what a manifest pins, has the manifest's step
//! assemble it, and only then replaces what is installed.

mod clang;
mod copy;
mod download;
mod index;
mod recipe;

use std::fs::{self, File};
use std::path::Path;

use flate2::read::GzDecoder;
use fumehood_languages::{Assembly, Manifest, Package, Registry};
use fumehood_record::BlobId;
use fumehood_runtime::{Installed, InstalledFiles};
use serde::Serialize;

use crate::assembly::{Assembled, Member, PackageChange, Parts};
use crate::environment::Environment;
use crate::error::{Context, Error, Result, refuse};
use crate::web::Network;
use crate::{archive, files, python, scientific};
pub use download::Origins;
pub use index::Indexes;
pub(crate) use recipe::Recipe;

/// What installing a runtime did.
#[derive(Serialize)]
pub struct InstalledRuntime {
    pub name: String,
    pub summary: String,
    pub built_by: String,
    /// The pinned packages that it was made from, each as `NAME VERSION`.
    pub made_from: Vec<String>,
    pub commands: Vec<String>,
    pub digest: BlobId,
    /// The command that installs the same again.
    pub command: String,
    /// The packages that were added, each as `NAME==VERSION`.
    pub packages: Vec<String>,
    /// The packages that the earlier one had, and this one lacks.
    pub removed: Vec<String>,
    pub warnings: Vec<String>,
}

/// Installs a runtime, in place of any earlier one.
pub(crate) fn install(
    env: &Environment<'_>,
    recipe: &Recipe,
    change: &PackageChange,
    origins: &Origins,
    network: Network,
) -> Result<InstalledRuntime> {
    let manifest = &recipe.manifest;
    let installed = env.installed()?;
    let pinned = recipe.packages()?;
    let scratch = files::temporary_folder()?;
    let unpacked = scratch.path().join("unpacked");
    let work = scratch.path().join("work");
    fs::create_dir(&work).context("cannot make a temporary folder")?;

    for package in &pinned {
        let file = download::fetch(env, package, origins, network)?;
        env.progress.doing("unpacking");
        unpack(package, &file, &unpacked)?;
    }
    let parts = Parts { manifest, unpacked: &unpacked, work: &work, change };
    let Assembled { members, packages, removed, warnings } = assemble(env, &parts)?;
    if env.progress.cancelled() {
        return Err(Error::Cancelled);
    }

    env.progress.doing("installing");
    let command =
        packages.iter().fold(recipe.command.clone(), |line, name| line + " --with " + name);
    let mut digest = None;
    for Member { guest, folders, note } in members {
        let files = InstalledFiles {
            note,
            command: command.clone(),
            reproducible: true,
            ..InstalledFiles::default()
        };
        let guest = installed.install_with_files(guest.name(), &guest, &folders, files)?;
        digest = Some(guest.reference().digest);
    }
    Ok(InstalledRuntime {
        name: manifest.name.clone(),
        summary: manifest.summary.clone(),
        built_by: manifest.built_by.clone(),
        made_from: pinned.iter().map(|own| format!("{} {}", own.name, own.version)).collect(),
        commands: manifest.commands.clone(),
        digest: digest.expect("a runtime has a guest"),
        command,
        packages,
        removed,
        warnings,
    })
}

/// Refuses to replace a plugin that has one of a runtime's names and came from somewhere else.
pub(crate) fn check_names_are_free(installed: &Installed, recipe: &Recipe) -> Result<()> {
    for name in recipe.manifest.companions.iter().chain([&recipe.manifest.name]) {
        if let Some(other) = installed.provenance(name) {
            let message = format!("another {name} is installed, from {}", other.source);
            return Err(refuse(message, "replace it with --update"));
        }
    }
    Ok(())
}

/// Refuses added packages for what takes none.
pub(crate) fn check_takes_packages(recipe: Option<&Recipe>) -> Result<()> {
    if recipe.is_some_and(|recipe| recipe.manifest.takes_packages) {
        return Ok(());
    }
    let all = Manifest::built_in().iter();
    let takers = all.filter(|own| own.takes_packages && own.variant.is_none());
    let commands: Vec<String> = takers.map(|own| format!("`{}`", own.command())).collect();
    Err(refuse(format!("packages are only for {}", commands.join(" and ")), "leave out --with"))
}

fn assemble(env: &Environment<'_>, parts: &Parts<'_>) -> Result<Assembled> {
    match &parts.manifest.assembly {
        Assembly::Python => python::assemble(env, parts),
        Assembly::Scientific => scientific::assemble(env, parts),
        Assembly::Clang => clang::assemble(env, parts),
        Assembly::Copy { guest, folders } => copy::assemble(env, parts, guest, folders),
    }
}

fn unpack(package: &Package, file: &Path, to: &Path) -> Result<()> {
    if package.unpack.is_empty() {
        return Ok(());
    }
    let wanted = |path: &Path| package.unpack.iter().any(|own| path.starts_with(own));
    let unpacked = match package.registry {
        Registry::Pypi => fs::read(file).and_then(|bytes| archive::unzip(&bytes, wanted, to)),
        Registry::Npm => {
            File::open(file).and_then(|file| archive::untar(GzDecoder::new(file), wanted, to))
        }
    };
    unpacked.context(format!("cannot unpack {}", package.file))
}
