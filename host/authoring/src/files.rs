//! Reading and writing a project's own files.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fumehood_record::bounded;
use fumehood_record::sys::PermissionsExt;
use fumehood_runtime::spec::TomlFile;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::error::{Context, Error, Result, refuse};

const MAX_TEXT: u64 = 16 << 20;

/// A manifest or a file of cases, with `\n` line ends.
pub(crate) struct Text {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    /// Whether its lines ended in CRLF.
    crlf: bool,
    /// What to do about a mistake in it.
    hint: &'static str,
}

impl Text {
    pub(crate) fn read(path: PathBuf, hint: &'static str) -> Result<Self> {
        let text = bounded::file(&path, MAX_TEXT).and_then(bounded::decode);
        let text =
            text.map_err(|why| refuse(format!("cannot read {}: {why}", path.display()), hint))?;
        let crlf = text.contains("\r\n");
        Ok(Self { path, text: text.replace("\r\n", "\n"), crlf, hint })
    }

    pub(crate) fn as_toml(&self) -> TomlFile<'_> {
        TomlFile { path: &self.path, text: &self.text, hint: self.hint }
    }

    pub(crate) fn toml<T: DeserializeOwned>(&self) -> Result<T> {
        self.as_toml().parse()
    }

    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.text)
            .map_err(|error| refuse(format!("{}: {error}", self.path.display()), self.hint))
    }

    /// A mistake at a byte of the text.
    pub(crate) fn at(&self, offset: usize, why: impl Display) -> Error {
        self.as_toml().at(offset, why, None)
    }

    /// Saves another text in its place, with the same line ends.
    pub(crate) fn rewrite(&self, text: &str) -> Result<()> {
        replace(&self.path, text.replace('\n', if self.crlf { "\r\n" } else { "\n" }).as_bytes())
    }
}

/// Writes a file whole or not at all, and makes its folder if need be. A link is written through.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let old = path.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fs::write(path, bytes);
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let mode = old.map_or(PermissionsExt::from_mode(0o666), |old| old.permissions());
        let mut file = tempfile::Builder::new().permissions(mode).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.persist(&path)?;
        Ok(())
    };
    write().context(format!("cannot write {}", path.display()))
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).context(format!("cannot read {}", path.display()))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read(path)?).into_owned())
}

pub(crate) fn temporary_folder() -> Result<TempDir> {
    tempfile::tempdir().context("cannot make a temporary folder")
}

pub(crate) fn to_json(value: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("it is plain data")
}

/// Waits until no other process works in a folder, and keeps them out while the result lives.
pub(crate) fn lock(folder: &Path) -> Result<File> {
    let file = fs::create_dir_all(folder).and_then(|()| File::create(folder.join("lock")));
    let locked = file.and_then(|file| file.lock().map(|()| file));
    locked.context(format!("cannot write to {}", folder.display()))
}
