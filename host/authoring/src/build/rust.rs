//! Building a Rust project with the user's cargo, with no trace of the machine in the result.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use crate::environment::Environment;
use crate::error::{Context, Error, Result, refuse};
use crate::files;
use crate::program::{self, Ended};
use crate::project::Project;

const WASI: &str = "wasm32-wasip2";
const BARE: &str = "wasm32-unknown-unknown";
const INSTALL: &str = "install Rust with rustup, and run `rustup target add wasm32-wasip2`; or from conda-forge, \
                       `micromamba install -c conda-forge rust rust-std-wasm32-unknown-unknown`";

/// What `cargo metadata` says.
#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    target_directory: PathBuf,
    workspace_root: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    source: Option<String>,
    manifest_path: PathBuf,
}

/// One of the messages of `cargo build`.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

struct Toolchain<'a> {
    env: &'a Environment<'a>,
    project: &'a Project,
}

pub(super) fn build(env: &Environment<'_>, project: &Project) -> Result<Vec<u8>> {
    let toolchain = Toolchain { env, project };
    let sysroot = PathBuf::from(toolchain.rustc(&["--print", "sysroot"])?.trim_end());
    let version = toolchain.rustc(&["-vV"])?;
    let target = installed_target(&sysroot).ok_or_else(|| {
        let version = version.lines().next().unwrap_or_default();
        refuse(
            format!("{version} has no WebAssembly target: neither {WASI} nor {BARE} is installed"),
            format!(
                "run `rustup target add {WASI}`; or with Rust from conda-forge, \
                 `micromamba install -c conda-forge rust rust-std-{BARE}`"
            ),
        )
    })?;

    let metadata =
        toolchain.cargo(&["metadata", "--format-version=1", "--filter-platform", target])?;
    let metadata = serde_json::from_str(&metadata).context("cannot read cargo's metadata")?;
    let mut flags = vec![
        "-Ctarget-feature=+simd128".to_owned(),
        // Without this every call is padded, which adds a tenth. The host reads no debug information.
        "-Clink-args=--compress-relocations --strip-debug".to_owned(),
    ];
    if target == BARE {
        // This linker comes with the compiler, and wraps the module as a component.
        flags.extend(["-Clinker=wasm-component-ld", "-Clinker-flavor=wasm-ld"].map(String::from));
    }
    let remap = |(from, to): (PathBuf, _)| format!("--remap-path-prefix={}={to}", from.display());
    flags.extend(machine_paths(&metadata, &sysroot, &version).into_iter().map(remap));
    // As configuration, they add to any flags that the project's own gives this target.
    let flags = format!("target.{target}.rustflags={}", toml::Value::from(flags));
    let format = "--message-format=json-render-diagnostics";
    let messages =
        toolchain.cargo(&["build", "--release", "--target", target, format, "--config", &flags])?;

    let manifest = project.root.join("Cargo.toml");
    let built = (messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok()))
        .filter(|artifact| artifact.manifest_path == manifest)
        .flat_map(|artifact| artifact.filenames)
        .find(|file| file.extension().is_some_and(|extension| extension == "wasm"))
        .ok_or_else(|| {
            let hint = "in Cargo.toml, put `crate-type = [\"cdylib\"]` under `[lib]`";
            refuse(format!("{} builds no WebAssembly library", project.name), hint)
        })?;
    files::read(&built)
}

/// The best target whose standard library is there.
fn installed_target(sysroot: &Path) -> Option<&'static str> {
    [WASI, BARE].into_iter().find(|target| {
        let files = fs::read_dir(sysroot.join("lib/rustlib").join(target).join("lib"));
        let mut files = files.into_iter().flatten().flatten();
        files.any(|file| file.file_name().as_encoded_bytes().starts_with(b"libstd-"))
    })
}

/// Each folder whose path could reach the binary, and what stands for it. A folder comes after those
/// that hold it, since the compiler takes the last match.
fn machine_paths(metadata: &Metadata, sysroot: &Path, version: &str) -> BTreeMap<PathBuf, String> {
    let commit = version.lines().find_map(|line| line.strip_prefix("commit-hash: "));
    let mut paths = BTreeMap::from([
        (metadata.workspace_root.clone(), "/src".to_owned()),
        (metadata.target_directory.clone(), "/target".to_owned()),
        // With rust-src installed, generic code from std would name that copy.
        (sysroot.join("lib/rustlib/src/rust"), format!("/rustc/{}", commit.unwrap_or_default())),
    ]);
    for Package { name, source, manifest_path } in &metadata.packages {
        let up = |levels| manifest_path.ancestors().nth(levels).unwrap_or(manifest_path).to_owned();
        match source {
            // One flag for a whole registry, so that a new dependency does not rebuild the rest.
            Some(source) if !source.starts_with("git+") => paths.insert(up(2), "/deps".to_owned()),
            None if manifest_path.starts_with(&metadata.workspace_root) => None,
            _ => paths.insert(up(1), format!("/deps/{name}")),
        };
    }
    paths
}

impl Toolchain<'_> {
    /// In the project's folder, where rustup and cargo look for their settings.
    fn run(&self, mut command: Command, args: &[&str]) -> Result<Ended> {
        command.args(args).current_dir(&self.project.root).env("CARGO_TERM_COLOR", "never");
        // Either would replace the flags that make a component, and make it reproducible.
        command.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
        program::run_aloud(self.env, &mut command, INSTALL)
    }

    fn rustc(&self, args: &[&str]) -> Result<String> {
        let rustc = self.env.runtime.variables().get("RUSTC").unwrap_or("rustc".into());
        match self.run(Command::new(rustc), args)? {
            Ended { status, stdout, .. } if status.success() => Ok(stdout),
            _ => Err(refuse("rustc does not run", INSTALL)),
        }
    }

    fn cargo(&self, args: &[&str]) -> Result<String> {
        let Ended { status, stdout, stderr } = self.run(Command::new("cargo"), args)?;
        if !status.success() {
            let errors = &stderr[stderr.find("error").unwrap_or(0)..];
            Err(unprovided(errors).unwrap_or_else(|| {
                let message = format!("cargo cannot build {}", self.project.name);
                refuse(message, "its own messages, above, say why")
            }))?;
        }
        Ok(stdout)
    }
}

/// The refusal for a compiler's or a linker's complaint about something that no host provides.
pub(super) fn unprovided(complaint: &str) -> Option<Error> {
    let says = |words: &[&str]| words.iter().any(|word| complaint.contains(word));
    let (message, hint) = if says(&["__wbindgen", "__wbg_"]) {
        (
            "the plugin imports wasm-bindgen's functions, which only a JavaScript host has",
            format!(
                "`cargo tree --target {BARE} -i wasm-bindgen` shows which dependency asks for it; turn off its \
                 `js`, `wasm_js` or `wasmbind` feature, or build for WASI after `rustup target add {WASI}`"
            ),
        )
    } else if says(&["could not compile `getrandom`"]) {
        (
            "getrandom has no source of random bytes on this target",
            format!(
                "build for WASI after `rustup target add {WASI}`; or turn off the feature that needs it, and \
                 seed from `fumehood_sdk::random`. Its `js` and `wasm_js` features cannot work here"
            ),
        )
    } else if says(&["failed to resolve import", "undefined symbol"]) {
        (
            "the plugin imports a function that no host provides",
            "a plugin may import only WASI and fumehood:plugin; leave out the code that needs the import named above"
                .to_owned(),
        )
    } else {
        return None;
    };
    Some(refuse(message, hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wasi_is_preferred_where_its_library_is_installed() {
        let sysroot = tempfile::tempdir().unwrap();
        let install = |target: &str, file: &str| {
            let path = sysroot.path().join(format!("lib/rustlib/{target}/lib/{file}"));
            files::replace(&path, b"").unwrap();
            installed_target(sysroot.path())
        };
        assert_eq!(install(WASI, "self-contained/libc.a"), None);
        assert_eq!(install(BARE, "libstd-1.rlib"), Some(BARE));
        assert_eq!(install(WASI, "libstd-2.rlib"), Some(WASI));
    }
}
