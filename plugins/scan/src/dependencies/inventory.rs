//! Finds lockfiles, and gathers what they pin.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fumehood_sdk::{Result, bail, fs, output};

use super::ecosystem::{Ecosystem, Key};
use super::formats::{Format, Pin, Source};
use super::lockfile::{Lockfile, MOST_MIB};
use super::unread::{self, Hint};
use crate::files::{File, Tree, normalise, split};
use crate::problem::Problem;
use crate::text::{self, Lines};

const READ: &str = "Cargo.lock, package-lock.json, yarn.lock, pnpm-lock.yaml, bun.lock, \
                    requirements.txt, poetry.lock, uv.lock, pdm.lock, Pipfile.lock, pylock.toml, \
                    go.mod, Gemfile.lock, composer.lock, gradle.lockfile, packages.lock.json, or \
                    CycloneDX or SPDX list";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Package {
    pub(super) ecosystem: Ecosystem,
    pub(super) name: String,
    pub(super) version: String,
    /// Whether it is what the project itself makes.
    pub(super) is_product: bool,
}

impl Package {
    pub(super) fn key(&self) -> Key {
        self.ecosystem.key(&self.name)
    }
}

#[output]
#[derive(Clone)]
pub(super) struct Place {
    pub(super) file: String,
    pub(super) line: usize,
    #[serde(skip)]
    pub(super) end_column: usize,
}

/// A package that is a folder of the project.
#[output]
pub(super) struct Local {
    package: String,
    version: Option<String>,
    ecosystem: Ecosystem,
    file: String,
    line: usize,
}

#[derive(Default)]
pub(super) struct Inventory {
    /// Each package to check, with its first place in each lockfile.
    pub(super) packages: BTreeMap<Package, Vec<Place>>,
    pub(super) local: Vec<Local>,
    pub(super) lockfiles: Vec<Lockfile>,
    pub(super) unchecked: Vec<Problem>,
    pub(super) skipped: Vec<String>,
    /// Every distinct package and version, local ones included.
    pub(super) distinct: BTreeSet<(Key, String)>,
}

/// How a file's format is to be told.
#[derive(Clone, Copy)]
enum Clue {
    Name(Format),
    Hint(Hint),
    /// The caller named the file, so it is read whatever it is called.
    Chosen,
}

impl Clue {
    fn of(file: &File, single: bool) -> Option<Self> {
        match (Format::by_name(file), Hint::of(file)) {
            (Some(format), _) => Some(Self::Name(format)),
            (None, hint) if single && hint != Some(Hint::Foreign) => Some(Self::Chosen),
            (None, hint) => hint.map(Self::Hint),
        }
    }

    /// Reads a file and tells its format, unless it turns out to list no dependencies.
    fn follow(self, file: &File) -> Result<Option<(Format, String)>, Problem> {
        let unread = || {
            let advice = match file.kind().as_str() {
                "bun.lockb" => "run `bun install --save-text-lockfile`, and remove it",
                _ => "give a CycloneDX or SPDX list of its packages",
            };
            file.problem(format!("this kind of lockfile is not read; {advice}"))
        };
        if matches!(self, Self::Hint(Hint::Foreign)) || file.kind() == "bun.lockb" {
            return Err(unread());
        }
        let text = text::read(file, MOST_MIB)?;
        let format = match self {
            Self::Name(format) => Some(format),
            Self::Hint(Hint::Components) => Format::of_components(&text),
            // A program that guards a folder with a `.lock` leaves it empty, or puts its id there.
            Self::Hint(_) if text.trim().bytes().all(|byte| byte.is_ascii_digit()) => None,
            Self::Hint(_) => Some(Format::by_content(&text).ok_or_else(unread)?),
            Self::Chosen => {
                let format = Format::by_content(&text).or_else(|| Format::by_shape(file, &text));
                Some(format.ok_or_else(|| Problem::at(&file.name, 1, format!("not a {READ}")))?)
            }
        };
        Ok(format.map(|format| (format, text)))
    }
}

impl Inventory {
    pub(super) fn at(path: &str) -> Result<Self> {
        let Tree { files, single, skipped, unchecked } = Tree::at(path)?;
        let mut inventory = Self { skipped, unchecked, ..Self::default() };
        let mut queue: VecDeque<_> =
            files.iter().filter_map(|file| Some((file.clone(), Clue::of(file, single)?))).collect();
        let mut seen = BTreeSet::new();
        let mut first_failure = None;
        let mut any_read = false;
        while let Some((file, clue)) = queue.pop_front() {
            if !seen.insert(normalise(&file.path)) {
                continue;
            }
            let Some(found) = clue.follow(&file).transpose() else { continue };
            match found.and_then(|(format, text)| inventory.add(&file, format, &text)) {
                Ok(included) => {
                    any_read = true;
                    let requirements = Clue::Name(Format::Requirements);
                    queue.extend(included.into_iter().map(|file| (file, requirements)));
                }
                Err(problem) => {
                    first_failure.get_or_insert_with(|| problem.clone());
                    inventory.unchecked.push(problem);
                }
            }
        }
        if !any_read {
            match first_failure {
                Some(problem) => bail!(problem),
                None => bail!("{path} holds no {READ}"),
            }
        }
        inventory.unchecked.extend(unread::manifests(&files, &inventory.lockfiles));
        Ok(inventory)
    }

    /// Reads one lockfile, and returns those that it includes.
    fn add(&mut self, file: &File, format: Format, text: &str) -> Result<Vec<File>, Problem> {
        let mut contents = format.parse(&file.name, text)?;
        contents.pins.sort_by_key(|pin| pin.line);
        self.count(file, format, &contents.pins);
        let lines = Lines::new(text);
        for on_line in contents.pins.chunk_by(|a, b| a.line == b.line) {
            let line = on_line[0].line.max(1);
            let place = Place { file: file.name.clone(), line, end_column: lines.end_column(line) };
            for pin in on_line {
                self.add_pin(pin, &place);
            }
        }

        let mut included = Vec::new();
        for include in std::mem::take(&mut contents.includes) {
            let target = include.text;
            let beside = |path: &str| normalise(&format!("{}{target}", split(path).0));
            let other = File { path: beside(&file.path), name: beside(&file.name) };
            if fs::metadata(&other.path).is_ok() {
                included.push(other);
            } else {
                let reason = format!("includes {target}, which is not there; scan its folder");
                contents.doubt(include.line, reason);
            }
        }
        let doubts = contents.doubts.into_iter();
        self.unchecked.extend(doubts.map(|doubt| Problem::at(&file.name, doubt.line, doubt.text)));
        Ok(included)
    }

    /// Lists the file once for each ecosystem that it has.
    fn count(&mut self, file: &File, format: Format, pins: &[Pin]) {
        let ecosystems = pins.iter().map(|pin| pin.ecosystem).chain(format.ecosystem());
        for ecosystem in ecosystems.collect::<BTreeSet<_>>() {
            let own = || pins.iter().filter(|pin| pin.ecosystem == ecosystem);
            let versioned = |pin: &Pin| Some((ecosystem.key(&pin.name), pin.version.clone()?));
            let distinct: BTreeSet<_> = own().filter_map(versioned).collect();
            self.lockfiles.push(Lockfile {
                file: file.name.clone(),
                ecosystem,
                packages: distinct.len(),
                needs_advisories: own().any(|pin| !pin.source.is_local()),
            });
            self.distinct.extend(distinct);
        }
    }

    fn add_pin(&mut self, pin: &Pin, place: &Place) {
        // A requirement such as `-e .` does not say what its package is called.
        if pin.source.is_local() && !pin.name.is_empty() {
            self.local.push(Local {
                package: pin.name.clone(),
                version: pin.version.clone(),
                ecosystem: pin.ecosystem,
                file: place.file.clone(),
                line: place.line,
            });
        }
        let Some(version) = pin.version.clone().filter(|_| pin.source != Source::Local) else {
            return;
        };
        let is_product = pin.source == Source::Product;
        let package =
            Package { ecosystem: pin.ecosystem, name: pin.name.clone(), version, is_product };
        let places = self.packages.entry(package).or_default();
        if places.last().is_none_or(|last| last.file != place.file) {
            places.push(place.clone());
        }
    }
}
