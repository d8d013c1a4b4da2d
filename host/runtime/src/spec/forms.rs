//! The forms that the values of a [`CallSpec`](super::CallSpec) can be written in.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fumehood_record::sys::OsStrExt;
use serde::{Deserialize, Deserializer};

use crate::{Error, Result};

/// One string or a list of them.
#[derive(Clone, Debug, Default)]
pub struct Several(pub Vec<String>);

impl<'de> Deserialize<'de> for Several {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a string, or a list of strings")]
        enum Form {
            One(String),
            Many(Option<Vec<String>>),
        }
        Ok(Self(match Form::deserialize(deserializer)? {
            Form::One(one) => vec![one],
            Form::Many(many) => many.unwrap_or_default(),
        }))
    }
}

/// A number, or a text with a unit.
#[derive(Clone, Debug)]
pub struct Amount(pub String);

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a number, or a string with a unit")]
        enum Form {
            Whole(u64),
            Float(f64),
            Text(String),
        }
        Ok(Self(match Form::deserialize(deserializer)? {
            Form::Whole(number) => number.to_string(),
            Form::Float(number) => number.to_string(),
            Form::Text(text) => text,
        }))
    }
}

/// The bytes of a file or of stdin.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = r#"expected text, or {"base64": "..."}"#)]
pub enum Bytes {
    /// As text.
    Text(String),
    /// As any bytes.
    Binary {
        /// In the standard alphabet, with padding.
        base64: String,
    },
}

impl Bytes {
    /// The bytes. An error calls them `name`.
    pub(crate) fn decode(&self, name: &str) -> Result<Vec<u8>> {
        match self {
            Self::Text(text) => Ok(text.clone().into_bytes()),
            Self::Binary { base64 } => STANDARD.decode(base64).map_err(|error| {
                let message = format!("{name} is not base64: {error}");
                Error::call(message, "use the standard alphabet, with padding")
            }),
        }
    }
}

/// Host paths, each with the guest path that it is mounted at.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = r#"expected "HOST:GUEST", a list of those, or {GUEST: HOST}"#)]
pub enum HostPaths {
    /// Each as `HOST:GUEST`.
    Joined(Several),
    /// By guest path.
    ByGuest(BTreeMap<String, PathBuf>),
    /// Each as [`split_mount`] gives it.
    #[serde(skip)]
    Split(Vec<(PathBuf, String)>),
}

impl Default for HostPaths {
    fn default() -> Self {
        Self::Split(Vec::new())
    }
}

impl HostPaths {
    /// Each host path and guest path.
    pub(super) fn pairs(&self) -> Vec<Result<(PathBuf, String)>> {
        match self {
            Self::Joined(all) => all.0.iter().map(|one| split_mount(one.as_ref())).collect(),
            Self::ByGuest(all) => {
                all.iter().map(|(guest, host)| Ok((host.clone(), guest.clone()))).collect()
            }
            Self::Split(all) => all.iter().cloned().map(Ok).collect(),
        }
    }
}

/// Takes `HOST:GUEST` apart. The guest path is absolute, so the host's may hold colons.
pub fn split_mount(text: &OsStr) -> Result<(PathBuf, String)> {
    let bytes = text.as_bytes();
    if bytes.ends_with(b":ro") || bytes.ends_with(b":rw") {
        let message = "HOST:GUEST takes no `:ro` or `:rw`: a mount is read-only, and an overlay is a writable copy";
        return Err(Error::call(message, "leave that ending out"));
    }
    let at = bytes.windows(2).rposition(|pair| pair == b":/").filter(|at| *at > 0);
    let split = at.and_then(|at| {
        let guest = str::from_utf8(&bytes[at + 1..]).ok()?;
        Some((PathBuf::from(OsStr::from_bytes(&bytes[..at])), guest.to_owned()))
    });
    split.ok_or_else(|| {
        let message = "expected HOST:GUEST with an absolute guest path, such as ./data:/data";
        Error::call(message, "name the host's file or folder, a colon, and the guest path")
    })
}
