//! Choosing a runtime's manifest: a built-in one by its name, or the user's own by its file.

use std::env::consts::{ARCH, OS};
use std::path::Path;

use fumehood_languages::{Assembly, Manifest, Package};
use fumehood_record::units::Size;
use fumehood_runtime::Installed;

use crate::archive::stays_inside;
use crate::error::{Result, refuse};
use crate::files::Text;

/// The largest package, in bytes.
const MAX_PACKAGE: u64 = 1 << 30;

/// A manifest, and the command that installs what it describes.
pub(crate) struct Recipe {
    pub(super) manifest: Manifest,
    pub(super) command: String,
}

impl Recipe {
    /// The runtime that `source` names, if it names one.
    pub(crate) fn find(source: &Path, variant: Option<&str>) -> Result<Option<Self>> {
        let name = source.to_string_lossy();
        if let Some(manifest) = Manifest::find(&name, variant) {
            return Ok(Some(Self { manifest: manifest.clone(), command: manifest.command() }));
        }
        if let Some(variant) = variant {
            let all = Manifest::built_in().iter();
            let takers = all.filter(|own| own.variant.as_deref() == Some(variant));
            let commands: Vec<String> = takers.map(|own| format!("`{}`", own.command())).collect();
            let message = format!("{name} has no {variant} build");
            return Err(refuse(message, format!("did you mean {}?", commands.join(" or "))));
        }
        let is_manifest = source.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("toml"));
        is_manifest.then(|| Self::read(source)).transpose()
    }

    fn read(path: &Path) -> Result<Self> {
        let hint = "a runtime's manifest has a name, a summary, built_by, an assembly and packages";
        let manifest: Manifest = Text::read(path.to_owned(), hint)?.toml()?;
        Installed::check_name(&manifest.name)?;
        if let Some(why) = mistake(&manifest) {
            return Err(refuse(format!("{}: {why}", path.display()), "correct the manifest"));
        }
        // Without its folder, so that the command is the same on every machine.
        let file = path.file_name().unwrap_or_default().display();
        Ok(Self { manifest, command: format!("fumehood install {file}") })
    }

    /// The packages that this machine needs.
    pub(super) fn packages(&self) -> Result<Vec<&Package>> {
        let here = format!("{OS}-{ARCH}");
        let all = &self.manifest.packages;
        let fits = |package: &&Package| package.platform.as_ref().is_none_or(|own| *own == here);
        let needed: Vec<&Package> = all.iter().filter(fits).collect();
        match all.iter().find(|package| needed.iter().all(|own| own.name != package.name)) {
            None => Ok(needed),
            Some(lacking) => Err(refuse(
                format!("{} has no build for {here}", lacking.name),
                "install it on another machine, and copy that machine's plugins folder",
            )),
        }
    }
}

/// What is wrong with a manifest that a user wrote.
fn mistake(manifest: &Manifest) -> Option<String> {
    let Assembly::Copy { guest, folders } = &manifest.assembly else {
        return Some("its assembly must be `copy`".into());
    };
    if manifest.variant.is_some() || manifest.takes_packages || !manifest.companions.is_empty() {
        return Some("variant, takes_packages and companions do not go with `copy`".into());
    }
    let mut paths = folders.values().chain([guest]);
    if let Some(path) = paths.find(|path| !stays_inside(Path::new(path))) {
        return Some(format!("{path} leads out of its packages"));
    }
    manifest.packages.iter().find_map(|Package { file, sha256, size, .. }| {
        if Path::new(file).file_name() != Some(file.as_ref()) {
            Some(format!("{file:?} is not a file's name"))
        } else if sha256.len() != 64 || !sha256.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            Some(format!("the sha256 of {file} is not 64 hex digits"))
        } else {
            let limit = Size(MAX_PACKAGE);
            (*size > MAX_PACKAGE).then(|| format!("{file} is larger than the limit of {limit}"))
        }
    })
}
