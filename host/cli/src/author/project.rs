//! A plugin's folder: its language, and what its manifest says.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::embedded;
use super::files::Text;
use crate::context::Refusal;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Language {
    #[value(alias = "rs")]
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
}

impl Language {
    /// The embedded folder that a project starts as.
    pub(super) fn template(self) -> &'static str {
        match self {
            Self::Rust => "templates/rust",
            Self::Python => "templates/python",
            Self::Js => "templates/js",
        }
    }

    pub(super) fn manifest(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.toml",
            Self::Python => "pyproject.toml",
            Self::Js => "package.json",
        }
    }

    /// The file that holds the author's function.
    pub(crate) fn source(self) -> &'static str {
        match self {
            Self::Rust => "src/lib.rs",
            Self::Python => "plugin.py",
            Self::Js => "plugin.js",
        }
    }

    /// The folder that holds a project's copy of the SDK.
    fn sdk(self) -> &'static str {
        if self == Self::Python { "fumehood_sdk" } else { "fumehood-sdk" }
    }
}

pub(crate) struct Project {
    /// As the user named it.
    pub(super) folder: PathBuf,
    /// The same, absolute and with no links.
    pub(super) root: PathBuf,
    pub(super) language: Language,
    pub(super) name: String,
    pub(super) manifest: Text,
}

/// What a manifest says of a Python or a JavaScript plugin.
#[derive(Deserialize, Serialize)]
pub(super) struct Package<Dependencies> {
    name: String,
    #[serde(default)]
    version: String,
    #[serde(default)]
    description: String,
    #[serde(default, skip_serializing)]
    pub(super) dependencies: Dependencies,
}

#[derive(Deserialize)]
pub(super) struct PyProject {
    pub(super) project: Package<Vec<String>>,
}

pub(super) type PackageJson = Package<BTreeMap<String, IgnoredAny>>;

#[derive(Deserialize)]
struct CargoToml {
    package: Named,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

impl Project {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let refuse = |why: &dyn std::fmt::Display| {
            Refusal::new(
                format!("{} is not a plugin's project: {why}", folder.display()),
                "name a project's folder, or start one with `fumehood new DIR --lang rust|python|js`",
            )
        };
        let root = folder.canonicalize().map_err(|error| refuse(&error))?;
        let has = |name| root.join(name).exists();
        // A project may have other languages' manifests too, for its tools.
        let languages = [Language::Rust, Language::Python, Language::Js].into_iter();
        let language = (languages.filter(|language| has(language.manifest())))
            .max_by_key(|language| (has(language.source()), has(language.sdk())))
            .ok_or_else(|| refuse(&"it has no Cargo.toml, pyproject.toml or package.json"))?;
        let hint = "mend the manifest, which must give the plugin's name";
        let manifest = Text::read(folder.join(language.manifest()), hint)?;
        let name = match language {
            Language::Rust => manifest.toml::<CargoToml>()?.package.name,
            Language::Python => manifest.toml::<PyProject>()?.project.name,
            Language::Js => manifest.json::<PackageJson>()?.name,
        };
        // Without npm's scope.
        let name = name.rsplit('/').next().unwrap_or_default().to_owned();
        Ok(Self { folder: folder.to_owned(), root, language, name, manifest })
    }

    /// Where its component goes unless the user says.
    pub(crate) fn output(&self) -> PathBuf {
        self.folder.join(format!("{}.wasm", self.name))
    }

    /// Where a build keeps what it may use again.
    pub(super) fn work(&self) -> PathBuf {
        self.root.join("target/fumehood")
    }

    /// Writes the SDK again if the project uses a copy and that is gone, which is how to upgrade it.
    pub(super) fn restore_sdk(&self) -> Result<()> {
        let sdk = self.language.sdk();
        let wanted = match self.language {
            Language::Python => true,
            _ => self.manifest.text.contains(&format!("{sdk}\"")),
        };
        if wanted && self.root.join(sdk).symlink_metadata().is_err() {
            embedded::unpack(&format!("{}/{sdk}", self.language.template()), &self.root.join(sdk))?;
        }
        Ok(())
    }
}
