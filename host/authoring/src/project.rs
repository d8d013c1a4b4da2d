//! A plugin's folder: its language, and what its manifest says.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fumehood_sdk::sources;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::embedded::{self, Files};
use crate::error::{Result, refuse};
use crate::files::{self, Text};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Rust,
    Python,
    Js,
}

impl Language {
    /// The files that a project starts with, its copy of the SDK among them.
    pub(crate) fn template(self) -> Files {
        let (name, sdk) = match self {
            Self::Rust => ("rust", embedded::list(&sources::RUST, "fumehood-sdk/src")),
            Self::Python => ("python", embedded::list(&sources::PYTHON, self.sdk())),
            Self::Js => ("js", embedded::list(&sources::JAVASCRIPT, self.sdk())),
        };
        let folders =
            ["shared", name].into_iter().flat_map(|name| sources::TEMPLATES.get_dir(name));
        let mut files: Files = folders.flat_map(|folder| embedded::list(folder, "")).collect();
        files.extend(sdk);
        if self == Self::Rust {
            files.extend(embedded::list(&sources::WIT, "fumehood-sdk/wit"));
            files.insert("fumehood-sdk/macros/src/lib.rs".into(), sources::RUST_MACROS);
        }
        files
    }

    pub(crate) fn manifest(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.toml",
            Self::Python => "pyproject.toml",
            Self::Js => "package.json",
        }
    }

    /// The file that holds the author's function.
    pub fn source(self) -> &'static str {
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

pub struct Project {
    /// As the user named it.
    pub(crate) folder: PathBuf,
    /// The same, absolute and with no links.
    pub(crate) root: PathBuf,
    pub(crate) language: Language,
    pub(crate) name: String,
    pub(crate) manifest: Text,
}

/// What a manifest says of a Python or a JavaScript plugin.
#[derive(Deserialize, Serialize)]
pub(crate) struct Package<Dependencies> {
    name: String,
    #[serde(default)]
    version: String,
    #[serde(default)]
    description: String,
    #[serde(default, skip_serializing)]
    pub(crate) dependencies: Dependencies,
}

#[derive(Deserialize)]
pub(crate) struct PyProject {
    pub(crate) project: Package<Vec<String>>,
}

pub(crate) type PackageJson = Package<BTreeMap<String, IgnoredAny>>;

#[derive(Deserialize)]
struct CargoToml {
    package: Named,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

impl Project {
    pub fn open(folder: &Path) -> Result<Self> {
        let no_project = |why: &dyn std::fmt::Display| {
            refuse(
                format!("{} is not a plugin's project: {why}", folder.display()),
                "name a project's folder, or start one with `fumehood new DIR --lang rust|python|js`",
            )
        };
        let root = folder.canonicalize().map_err(|error| no_project(&error))?;
        let has = |name| root.join(name).exists();
        // A project may have other languages' manifests too, for its tools.
        let languages = [Language::Rust, Language::Python, Language::Js].into_iter();
        let language = (languages.filter(|language| has(language.manifest())))
            .max_by_key(|language| (has(language.source()), has(language.sdk())))
            .ok_or_else(|| no_project(&"it has no Cargo.toml, pyproject.toml or package.json"))?;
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
    pub fn output(&self) -> PathBuf {
        self.folder.join(format!("{}.wasm", self.name))
    }

    /// Where a build keeps what it may use again.
    pub(crate) fn work(&self) -> PathBuf {
        self.root.join("target/fumehood")
    }

    /// Writes the SDK again if the project uses a copy and that is gone, which is how to upgrade it.
    pub(crate) fn restore_sdk(&self) -> Result<()> {
        let sdk = self.language.sdk();
        let wanted = match self.language {
            Language::Python => true,
            _ => self.manifest.text.contains(&format!("{sdk}\"")),
        };
        if wanted && self.root.join(sdk).symlink_metadata().is_err() {
            for (path, text) in
                self.language.template().iter().filter(|file| file.0.starts_with(sdk))
            {
                files::replace(&self.root.join(path), text.as_bytes())?;
            }
        }
        Ok(())
    }
}
