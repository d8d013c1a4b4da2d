//! Installing a plugin from a file, a URL or a registry, or a language runtime.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fumehood_languages::Manifest;
use fumehood_record::BlobId;
use fumehood_runtime::signing::PublicKey;
use fumehood_runtime::{Installed, Pin, Provenance};
use serde::Serialize;
use serde_json::Value;

pub use crate::assembly::PackageChange;
use crate::environment::Environment;
use crate::error::{Context, Result, refuse, untrusted};
use crate::interfaces::Interfaces;
use crate::runtimes::{self, Recipe};
pub use crate::runtimes::{Indexes, InstalledRuntime, Origins};
use crate::source::Source;
use crate::web::Network;

pub struct Options {
    /// The name to run it by, if not the file's or the repository's.
    pub name: Option<String>,
    /// The BLAKE3 or the SHA-256 that it must have.
    pub digest: Option<String>,
    /// If there are any, one of these must have signed it.
    pub keys: Vec<PublicKey>,
    /// Whether to accept a tag or a URL that has changed, or replace a plugin from elsewhere.
    pub update: bool,
    pub network: Network,
    /// Which build of a runtime, if not its default one.
    pub variant: Option<&'static str>,
    /// Where a runtime's pinned packages come from.
    pub origins: Origins,
    pub packages: PackageChange,
}

/// What an install did.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Report {
    Plugin(Box<InstalledPlugin>),
    Runtime(Box<InstalledRuntime>),
}

#[derive(Serialize)]
pub struct InstalledPlugin {
    pub name: String,
    pub version: String,
    pub source: String,
    pub digest: BlobId,
    sha256: String,
    manifest: Option<String>,
    pub replaced: Option<BlobId>,
    pub signers: Vec<PublicKey>,
    pub tools: Vec<String>,
    /// What its imports could reach.
    pub asks: Vec<&'static str>,
    imports: BTreeSet<String>,
    pub needs: Value,
    #[serde(skip)]
    pub size: u64,
}

/// Installs a runtime or a plugin, which is granted nothing.
pub fn install(env: &Environment<'_>, source: &Path, options: Options) -> Result<Report> {
    let recipe = Recipe::find(source, options.variant)?;
    if options.packages != PackageChange::default() {
        runtimes::check_takes_packages(recipe.as_ref())?;
    }
    match recipe {
        Some(recipe) => install_runtime(env, &recipe, &options),
        None => install_plugin(env, source, options),
    }
}

/// Removes a plugin, or a runtime with its companions and its files.
pub fn uninstall(installed: &Installed, name: &str) -> Result<()> {
    let is_own = |name: &&String| installed.provenance(name).is_none();
    let runtime = Manifest::find(name, None).filter(|runtime| is_own(&&runtime.name));
    installed.remove(name)?;
    for companion in runtime.iter().flat_map(|runtime| &runtime.companions).filter(is_own) {
        installed.remove(companion)?;
    }
    installed.remove_unused_files()
}

fn install_runtime(env: &Environment<'_>, recipe: &Recipe, options: &Options) -> Result<Report> {
    if options.name.is_some() || options.digest.is_some() || !options.keys.is_empty() {
        return Err(refuse(
            "a runtime is built here, so a name, a digest and a key do not apply",
            "leave out --name, --digest and --key, or name a .wasm file that someone shared",
        ));
    }
    if !options.update {
        runtimes::check_names_are_free(&env.installed()?, recipe)?;
    }
    let Options { packages, origins, network, .. } = options;
    Ok(Report::Runtime(Box::new(runtimes::install(env, recipe, packages, origins, *network)?)))
}

/// Installs a plugin. None of it is compiled until it has passed its checks.
fn install_plugin(env: &Environment<'_>, source: &Path, options: Options) -> Result<Report> {
    if !options.origins.local.is_empty() {
        let message = "--from is only for a language runtime";
        return Err(refuse(
            message,
            "name the plugin's file itself, and choose a name with --name",
        ));
    }
    let wanted = options.digest.as_deref().map(hex_digest).transpose()?;
    let source = match Source::parse(source)? {
        // As a path, so that it is never taken for the plugin of the same name.
        Source::Local(path) => Source::Local(file(&path)?),
        remote => remote,
    };
    let installed = env.installed()?;
    let name = options.name.unwrap_or_else(|| source.name());
    Installed::check_name(&name)?;

    let fetched = source.fetch(env, options.network)?;
    let (guest, pin) = (&fetched.guest, &fetched.pin);
    if let Some(wanted) = &wanted {
        require(&source, pin, wanted)?;
    }
    let signers = source.check(&fetched, &options.keys)?;
    let replaced = replaced(&installed, &name, &source, pin, options.update)?;

    let interfaces = Interfaces::of(guest)?;
    let watch = env.progress.watch();
    env.runtime.prepare(guest, &*watch)?;
    let description = env.runtime.describe(guest, watch)?;
    let provenance = Provenance { source: source.to_string(), pin: pin.clone() };
    installed.put_from(&name, guest, &fetched.signatures, Some(&provenance))?;
    Ok(Report::Plugin(Box::new(InstalledPlugin {
        name,
        version: description.version.clone(),
        source: provenance.source,
        digest: pin.blake3,
        sha256: provenance.pin.sha256,
        manifest: provenance.pin.manifest,
        replaced: replaced.map(|old| old.blake3),
        signers,
        tools: description.tools.iter().map(|tool| tool.name.clone()).collect(),
        asks: interfaces.powers(),
        imports: interfaces.imports,
        needs: description.needs.clone(),
        size: guest.reference().size,
    })))
}

fn file(path: &Path) -> Result<PathBuf> {
    if !path.exists() {
        let runtimes = Vec::from_iter(Manifest::names());
        Err(refuse(
            format!("there is no file {}", path.display()),
            format!(
                "name a .wasm file, an https:// URL, a registry's HOST/REPOSITORY:TAG, or a runtime: {}",
                runtimes.join(", ")
            ),
        ))?;
    }
    std::path::absolute(path).context("cannot find the current folder")
}

fn hex_digest(text: &str) -> Result<String> {
    let text = text.trim().to_ascii_lowercase();
    let hex = text.strip_prefix("sha256:").or(text.strip_prefix("blake3:")).unwrap_or(&text);
    let is_digest = hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
    let malformed =
        || refuse(format!("{text:.80?} is not a digest"), "give --digest 64 hex digits");
    is_digest.then(|| hex.to_owned()).ok_or_else(malformed)
}

fn require(source: &Source, Pin { blake3, sha256, .. }: &Pin, wanted: &str) -> Result<()> {
    if wanted != sha256 && wanted != blake3.to_string() {
        Err(untrusted(
            format!(
                "{source} does not match the digest {wanted}: its BLAKE3 is {blake3}, and its SHA-256 {sha256}"
            ),
            "check the digest with its author; a registry's own goes in the reference, after an @",
        ))?;
    }
    Ok(())
}

/// The other plugin that has the name now, if the new one may take its place.
fn replaced(
    installed: &Installed,
    name: &str,
    source: &Source,
    new: &Pin,
    update: bool,
) -> Result<Option<Pin>> {
    if installed.find(name).is_none() {
        return Ok(None);
    }
    let noted = installed.provenance(name);
    // The note and not the file, so that a damaged copy can be mended by installing it again.
    let old = (noted.as_ref().map(|noted| noted.pin.clone()))
        .or_else(|| Pin::of(&installed.guest(name)?).ok());
    let Some(old) = old.filter(|old| !old.matches(new)) else { return Ok(None) };
    let was = noted.and_then(|noted| Source::parse(Path::new(&noted.source)).ok());
    match (was, source) {
        _ if update => {}
        (Some(Source::Local(_)), Source::Local(_)) => {}
        (Some(was), _) if was.to_string() == source.to_string() => {
            Err(source.moved("installed", &old, new))?;
        }
        (Some(was), _) if was.is_akin(source) => {}
        (was, _) => Err(refuse(
            format!(
                "another {name} is installed{}",
                was.map(|was| format!(", from {was}")).unwrap_or_default()
            ),
            "replace it with --update, or choose another name with --name",
        ))?,
    }
    Ok(Some(old))
}
