//! What a project has besides the lockfiles that are read, so that nothing is passed over in silence.

use std::collections::BTreeSet;

use super::ecosystem::Ecosystem;
use super::lockfile::{Lockfile, MOST_MIB};
use crate::files::{File, split};
use crate::problem::Problem;
use crate::text;

/// Lists of dependencies, in formats that are not read, whose names have no word such as `lock`.
const OTHER_LISTS: &[&str] = &[
    "cabal.project.freeze",
    "cartfile.resolved",
    "cpanfile.snapshot",
    "godeps.json",
    "manifest.toml",
    "maven_install.json",
    "package.resolved",
    "packages.config",
    "pom.xml",
    "shrinkwrap.yaml",
    "verification-metadata.xml",
];
/// Lockfiles of other managers, whose content could be taken for a format that is read.
const OTHER_LOCKS: &[&str] =
    &["conan.lock", "conda-lock.yml", "deno.lock", "mix.lock", "pixi.lock"];
const LOCK_ENDINGS: &[&str] = &["lock", "lockb", "locked", "lockfile"];
const DATA_ENDINGS: &[&str] = &["hcl", "json", "rdf", "toml", "xml", "yaml", "yml"];
const COMPONENT_WORDS: &[&str] = &["bom", "cdx", "cyclonedx", "sbom", "spdx"];

/// What a file's name suggests, when it is not the name of a format that is read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hint {
    /// Another manager's list of dependencies.
    Foreign,
    /// Some lockfile, such as `Gemfile.next.lock`.
    Lockfile,
    /// Perhaps a list of components, such as `sbom.json`.
    Components,
}

impl Hint {
    pub(super) fn of(file: &File) -> Option<Self> {
        let name = file.kind();
        let words: Vec<_> = name.split(['.', '-', '_']).collect();
        let is_data = file.has_extension(DATA_ENDINGS);
        // Workflows such as `.github/workflows/close-and-lock.yml` lock discussions.
        let ends_in_lock =
            matches!(words[..], [_, .., "lock", _]) && !file.name.contains(".github/");
        if OTHER_LISTS.contains(&name.as_str()) || OTHER_LOCKS.contains(&name.as_str()) {
            Some(Self::Foreign)
        } else if name == "symfony.lock" {
            // It lists recipes for the packages that composer.lock pins.
            None
        } else if file.has_extension(LOCK_ENDINGS) || is_data && ends_in_lock {
            Some(Self::Lockfile)
        } else {
            let is_named = words.iter().any(|word| COMPONENT_WORDS.contains(word));
            (is_data && is_named).then_some(Self::Components)
        }
    }
}

/// The manifests whose dependencies no lockfile that was read accounts for.
pub(super) fn manifests(files: &[File], lockfiles: &[Lockfile]) -> Vec<Problem> {
    let locked: BTreeSet<_> =
        lockfiles.iter().map(|lock| (lock.ecosystem, project(lock))).collect();
    let mut problems = Vec::new();
    for file in files {
        let mentions = |word| text::read(file, MOST_MIB).map_or(true, |text| text.contains(word));
        let beside = |ecosystem| locked.contains(&(ecosystem, split(&file.name).0));
        // One lockfile at the top of a workspace serves all its members.
        let above = |ecosystem| {
            let folders = file.name.match_indices('/').map(|(slash, _)| &file.name[..=slash]);
            folders.chain([""]).any(|folder| locked.contains(&(ecosystem, folder)))
        };
        let is_covered = match file.kind().as_str() {
            "cargo.toml" => above(Ecosystem::Cargo) || !mentions("dependencies"),
            "package.json" => {
                above(Ecosystem::Npm) || !(mentions("dependencies") || mentions("Dependencies"))
            }
            "pyproject.toml" => {
                above(Ecosystem::PyPi) || !(mentions("dependenc") || mentions("requires"))
            }
            "setup.py" | "pipfile" => above(Ecosystem::PyPi),
            "gemfile" | "gems.rb" => above(Ecosystem::RubyGems),
            "composer.json" => above(Ecosystem::Packagist) || !mentions("require"),
            "go.sum" => beside(Ecosystem::Go),
            "build.gradle" | "build.gradle.kts" => {
                beside(Ecosystem::Maven) || !mentions("dependencies")
            }
            _ if file.has_extension(&["csproj", "fsproj", "vbproj"]) => {
                beside(Ecosystem::NuGet) || !mentions("PackageReference")
            }
            "go.work" if mentions("=>") => {
                problems.push(file.problem("the replacements of a Go workspace are not applied"));
                continue;
            }
            _ => continue,
        };
        if !is_covered {
            problems.push(file.problem("no lockfile was read for this manifest"));
        }
    }
    problems
}

/// The folder of the project that a lockfile is for.
fn project(lockfile: &Lockfile) -> &str {
    let folder = split(&lockfile.file).0;
    folder.strip_suffix("gradle/dependency-locks/").unwrap_or(folder)
}
