//! Finds lockfiles, and gathers what they pin.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fumehood_sdk::{Result, bail, output};

use super::versions::Ecosystem;
use super::{npm, requirements, toml_lock};
use crate::files::{File, Tree, normalise, split};
use crate::problem::Problem;
use crate::text;

const MOST_MIB: u64 = 64;
const LONGEST_NAME: usize = 256;
const READ: &str = "Cargo.lock, package-lock.json, requirements.txt, poetry.lock or uv.lock";
const UNREAD: &[&str] = &[
    "bun.lock",
    "bun.lockb",
    "composer.lock",
    "conan.lock",
    "conda-lock.yml",
    "deno.lock",
    "gemfile.lock",
    "go.mod",
    "gradle.lockfile",
    "mix.lock",
    "packages.lock.json",
    "pdm.lock",
    "pipfile.lock",
    "pixi.lock",
    "pnpm-lock.yaml",
    "pom.xml",
    "pubspec.lock",
    "pylock.toml",
    "yarn.lock",
];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Package {
    pub(super) ecosystem: Ecosystem,
    pub(super) name: String,
    pub(super) version: String,
}

#[output]
#[derive(Clone)]
pub(super) struct Place {
    pub(super) file: String,
    pub(super) line: usize,
}

#[output]
pub(super) struct Lockfile {
    pub(super) file: String,
    pub(super) ecosystem: Ecosystem,
    /// How many distinct packages and versions it pins.
    packages: usize,
}

/// What a parser makes of one lockfile. Each entry starts with its line.
#[derive(Default)]
pub(super) struct Contents {
    pins: Vec<(usize, String, String)>,
    doubts: Vec<(usize, String)>,
    pub(super) includes: Vec<(usize, String)>,
}

impl Contents {
    pub(super) fn pin(&mut self, line: usize, name: &str, version: Option<&str>) {
        match version {
            None => self.doubt(line, format!("{name} has no version")),
            Some(version) if name.len().max(version.len()) > LONGEST_NAME => {
                self.doubt(line, format!("a name or version is over {LONGEST_NAME} bytes long"));
            }
            Some(version) => self.pins.push((line, name.to_owned(), version.to_owned())),
        }
    }

    /// Notes a package whose version may not say what code it holds.
    pub(super) fn unreleased(&mut self, line: usize, name: &str) {
        let reason = "comes from Git or a URL, so it may differ from the release of its version";
        self.doubt(line, format!("{name} {reason}"));
    }

    pub(super) fn doubt(&mut self, line: usize, reason: String) {
        self.doubts.push((line, reason));
    }
}

#[derive(Clone, Copy)]
enum Format {
    Npm,
    Requirements,
    Toml(Ecosystem),
}

impl Format {
    fn by_name(file: &File) -> Option<Self> {
        let in_folder = split(&file.path).0.to_lowercase().ends_with("/requirements/");
        match file.kind().as_str() {
            "cargo.lock" => Some(Self::Toml(Ecosystem::Cargo)),
            "poetry.lock" | "uv.lock" => Some(Self::Toml(Ecosystem::PyPi)),
            "package-lock.json" | "npm-shrinkwrap.json" => Some(Self::Npm),
            name if name.ends_with(".txt") => {
                let named = name.contains("requirements") || name.contains("constraints");
                (named || in_folder).then_some(Self::Requirements)
            }
            _ => None,
        }
    }

    fn by_content(file: &File, text: &str) -> Option<Self> {
        let has = |starts: &[&str]| text.lines().any(|l| starts.iter().any(|s| l.starts_with(s)));
        if UNREAD.contains(&file.kind().as_str()) {
            None
        } else if text.trim_start().starts_with('{') {
            Some(Self::Npm)
        } else if has(&["[[package]]"]) {
            let python = has(&["requires-python", "python-versions", "content-hash", "source = {"]);
            Some(Self::Toml(if python { Ecosystem::PyPi } else { Ecosystem::Cargo }))
        } else {
            (file.has_extension(&["txt", "in"]) || text.contains("=="))
                .then_some(Self::Requirements)
        }
    }
}

#[derive(Default)]
pub(super) struct Inventory {
    /// Each package, with its first place in each lockfile.
    pub(super) packages: BTreeMap<Package, Vec<Place>>,
    pub(super) lockfiles: Vec<Lockfile>,
    pub(super) unchecked: Vec<Problem>,
    pub(super) skipped: Vec<String>,
}

impl Inventory {
    pub(super) fn at(path: &str) -> Result<Self> {
        let Tree { files, single, skipped, unchecked } = Tree::at(path)?;
        let mut inventory = Self { skipped, unchecked, ..Self::default() };
        let mut queue: VecDeque<_> = (files.iter())
            .map(|file| (file.clone(), Format::by_name(file)))
            .filter(|(_, format)| single || format.is_some())
            .collect();
        let (mut seen, mut first_failure) = (BTreeSet::new(), None);
        while let Some((file, format)) = queue.pop_front() {
            if !seen.insert(normalise(&file.path)) {
                continue;
            }
            match inventory.add(&file, format) {
                Ok(more) => queue.extend(more.into_iter().map(|f| (f, Some(Format::Requirements)))),
                Err(problem) => {
                    first_failure.get_or_insert_with(|| problem.clone());
                    inventory.unchecked.push(problem);
                }
            }
        }
        if inventory.lockfiles.is_empty() {
            match first_failure {
                Some(problem) => bail!(problem),
                None => bail!("{path} holds no {READ}"),
            }
        }
        inventory.note_unread(&files);
        Ok(inventory)
    }

    /// Reads one lockfile, and returns those that it includes.
    fn add(&mut self, file: &File, format: Option<Format>) -> Result<Vec<File>, Problem> {
        let text = text::read(file, MOST_MIB)?;
        let (ecosystem, mut contents) = match format.or_else(|| Format::by_content(file, &text)) {
            Some(Format::Npm) => (Ecosystem::Npm, npm::parse(&file.name, &text)?),
            Some(Format::Requirements) => {
                (Ecosystem::PyPi, requirements::parse(&file.name, &text)?)
            }
            Some(Format::Toml(ecosystem)) => (ecosystem, toml_lock::parse(&file.name, &text)?),
            None => return Err(Problem::at(&file.name, 1, format!("not a {READ}"))),
        };
        let mut packages = 0;
        contents.pins.sort();
        for (line, name, version) in contents.pins {
            let package = Package { ecosystem, name: ecosystem.package(&name), version };
            let places = self.packages.entry(package).or_default();
            if places.last().is_none_or(|place| place.file != file.name) {
                places.push(Place { file: file.name.clone(), line });
                packages += 1;
            }
        }
        self.lockfiles.push(Lockfile { file: file.name.clone(), ecosystem, packages });

        let mut included = Vec::new();
        for (line, target) in contents.includes {
            let beside = |path: &str| normalise(&format!("{}{target}", split(path).0));
            let other = File { path: beside(&file.path), name: beside(&file.name) };
            if fumehood_sdk::fs::metadata(&other.path).is_ok() {
                included.push(other);
            } else {
                let reason = format!("includes {target}, which is not there; scan its folder");
                contents.doubts.push((line, reason));
            }
        }
        let doubts = contents.doubts.into_iter();
        self.unchecked.extend(doubts.map(|(line, reason)| Problem::at(&file.name, line, reason)));
        Ok(included)
    }

    /// Lists lockfiles of other kinds, and manifests with no lockfile beside or above them.
    fn note_unread(&mut self, files: &[File]) {
        let locked: BTreeSet<_> =
            self.lockfiles.iter().map(|lock| (lock.ecosystem, split(&lock.file).0)).collect();
        for file in files {
            let ecosystem = match file.kind().as_str() {
                "cargo.toml" => Ecosystem::Cargo,
                "package.json" => Ecosystem::Npm,
                "pyproject.toml" | "setup.py" | "pipfile" => Ecosystem::PyPi,
                name if UNREAD.contains(&name) => {
                    self.unchecked.push(file.problem("this kind of lockfile is not read"));
                    continue;
                }
                _ => continue,
            };
            let folders = file.name.match_indices('/').map(|(slash, _)| &file.name[..=slash]);
            if !folders.chain([""]).any(|folder| locked.contains(&(ecosystem, folder))) {
                self.unchecked.push(file.problem("no lockfile was read for this manifest"));
            }
        }
    }
}
