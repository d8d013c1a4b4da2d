//! What a runtime's `manifest.toml` says.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

/// The manifests that come with fumehood.
const BUILT_IN: [&str; 3] = [
    include_str!("python/manifest.toml"),
    include_str!("python-scientific/manifest.toml"),
    include_str!("cc/manifest.toml"),
];

/// One build of a language runtime: where it comes from, and how it is put together.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The name that it is installed and run by.
    pub name: String,
    /// The flag that chooses this build, unless it is the default one.
    pub variant: Option<String>,
    /// What it is, in a few words.
    pub summary: String,
    /// Whose build it is.
    pub built_by: String,
    /// The commands that it gives a shell.
    #[serde(default)]
    pub commands: Vec<String>,
    /// The other guests that are installed and removed with it.
    #[serde(default)]
    pub companions: Vec<String>,
    /// Whether `--with` can add packages to it.
    #[serde(default)]
    pub takes_packages: bool,
    /// How its packages become guests.
    pub assembly: Assembly,
    /// What it is made from.
    pub packages: Vec<Package>,
}

/// The step that makes guests of a runtime's packages.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Assembly {
    /// Builds CPython and the `python` tool into a component.
    Python,
    /// Adapts a static CPython with the scientific packages.
    Scientific,
    /// Pairs clang with its driver and its headers.
    Clang,
    /// Takes a finished guest and its folders as they are.
    Copy {
        /// The guest's path in the packages.
        guest: String,
        /// For each guest path, a folder's path in the packages.
        #[serde(default)]
        folders: BTreeMap<String, String>,
    },
}

/// One file of a registry, pinned by its hash.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Package {
    /// The kind of registry that has it.
    pub registry: Registry,
    /// Its name there.
    pub name: String,
    /// Its version.
    pub version: String,
    /// The file's name there.
    pub file: String,
    /// The file's SHA-256, in hex.
    pub sha256: String,
    /// The file's size, in bytes.
    pub size: u64,
    /// The only kind of machine that needs it, such as `linux-x86_64`.
    pub platform: Option<String>,
    /// The files and folders in it that are unpacked.
    #[serde(default)]
    pub unpack: Vec<String>,
}

/// A kind of registry, which also says how its files are packed.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Registry {
    /// An index of wheels, which are zip files.
    Pypi,
    /// A registry of gzipped tar files.
    Npm,
}

impl Manifest {
    /// The runtimes that `fumehood install` knows by name.
    pub fn built_in() -> &'static [Self] {
        static ALL: LazyLock<[Manifest; BUILT_IN.len()]> = LazyLock::new(|| {
            BUILT_IN.map(|text| toml::from_str(text).expect("the built-in manifests are valid"))
        });
        &*ALL
    }

    /// The names of those runtimes, each once.
    pub fn names() -> impl Iterator<Item = &'static str> {
        let defaults = Self::built_in().iter().filter(|own| own.variant.is_none());
        defaults.map(|own| own.name.as_str())
    }

    /// The built-in runtime with this name, in its default build or in a variant.
    pub fn find(name: &str, variant: Option<&str>) -> Option<&'static Self> {
        Self::built_in().iter().find(|own| own.name == name && own.variant.as_deref() == variant)
    }

    /// The command that installs a built-in runtime.
    pub fn command(&self) -> String {
        match &self.variant {
            Some(variant) => format!("fumehood install {} --{variant}", self.name),
            None => format!("fumehood install {}", self.name),
        }
    }
}
