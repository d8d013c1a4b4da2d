//! A call as people write it. Options, batch lines, toolbox tables and test cases all fill one
//! [`CallSpec`], so a grant or a limit means the same in each.

mod forms;
mod limits;
mod toml_file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::files::Mount;
use crate::files::hiding::{Includes, globs};
use crate::{Error, HttpGrant, Result, Secret, Variables};

pub use forms::{Amount, Bytes, HostPaths, Several, split_mount};
pub use limits::{Instant, Overrides};
#[doc(hidden)]
pub use toml_file::TomlFile;
pub(crate) use toml_file::Value;

/// The keys of a call, as `docs/reference/batch.md` has them. A [`CallReader`](crate::CallReader) turns one into
/// a [`Call`](crate::Call).
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named as the option of `fumehood run` that describes it")]
pub struct CallSpec {
    pub guest: Option<PathBuf>,
    pub tool: Option<String>,
    pub input: Option<Box<RawValue>>,
    pub args: Option<Vec<String>>,
    pub stdin: Option<Bytes>,
    #[serde(alias = "mount")]
    pub mounts: HostPaths,
    #[serde(alias = "overlay")]
    pub overlays: HostPaths,
    pub files: Option<BTreeMap<String, Bytes>>,
    pub scratch: Several,
    pub exclude: Several,
    pub include: Several,
    pub env: Option<BTreeMap<String, String>>,
    #[serde(alias = "allow-http")]
    pub allow_http: Several,
    pub secret: Several,
    pub fixtures: Option<PathBuf>,
    #[serde(alias = "allow-tool")]
    pub allow_tool: Several,
    pub toolbox: Option<PathBuf>,
    pub seed: Option<u64>,
    pub clock: Option<Amount>,
    pub fuel: Option<Amount>,
    pub memory: Option<Amount>,
    pub timeout: Option<Amount>,
    pub stack: Option<Amount>,
    #[serde(alias = "max-output")]
    pub max_output: Option<Amount>,
    #[serde(alias = "max-scratch")]
    pub max_scratch: Option<Amount>,
    #[serde(alias = "max-read")]
    pub max_read: Option<Amount>,
    pub labels: Option<BTreeMap<String, String>>,
    pub reuse: Option<bool>,
}

/// What a spec lets a guest see, reach and use.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Grants {
    pub(crate) mounts: Vec<Mount>,
    pub(crate) exclude: Vec<String>,
    pub(crate) include: Vec<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) http: Vec<HttpGrant>,
    pub(crate) secrets: Vec<Secret>,
    pub limits: Overrides,
}

impl Grants {
    /// The same, where the mounts show the credentials that a task or a test has planted in them.
    pub fn planted(self) -> Self {
        Self { mounts: self.mounts.into_iter().map(Mount::planted).collect(), ..self }
    }
}

/// An error in one value of a spec, which a file's reader can point at.
pub(crate) struct BadValue {
    pub(crate) key: &'static str,
    /// Which of the key's values.
    pub(crate) index: usize,
    pub(crate) error: Error,
}

impl From<BadValue> for Error {
    fn from(bad: BadValue) -> Self {
        bad.error
    }
}

impl CallSpec {
    /// Reads its grants and limits. With a `folder`, host paths start there, and must exist now.
    pub(crate) fn grants(
        &self,
        folder: Option<&Path>,
        variables: &Variables,
    ) -> Result<Grants, BadValue> {
        let on_host = |make: fn(PathBuf, String) -> Mount| {
            move |pair: Result<(PathBuf, String)>| {
                let (host, guest) = pair?;
                let Some(folder) = folder else { return Ok(make(host, guest)) };
                let host = path_from(folder, &host);
                host.metadata().map_err(|error| {
                    let message = format!("cannot mount {}: {error}", host.display());
                    Error::call(message, "paths are relative to the file that names them")
                })?;
                Ok(make(host, guest))
            }
        };
        let mut mounts = each("mount", self.mounts.pairs(), on_host(Mount::read_only))?;
        mounts.extend(each("overlay", self.overlays.pairs(), on_host(Mount::overlay))?);
        mounts.extend(self.scratch.0.iter().map(Mount::scratch));
        mounts.extend(each("files", self.files.iter().flatten(), |(guest, content)| {
            Ok(Mount::file(guest, content.decode(guest)?))
        })?);
        each("exclude", self.exclude.0.chunks(1), globs)?;
        each("include", self.include.0.chunks(1), Includes::new)?;
        Ok(Grants {
            mounts,
            exclude: self.exclude.0.clone(),
            include: self.include.0.clone(),
            env: self.env.clone().unwrap_or_default(),
            http: each("allow-http", &self.allow_http.0, |grant| grant.parse())?,
            secrets: each("secret", &self.secret.0, |secret| {
                Secret::from_variables(secret, &|name| variables.text(name))
            })?,
            limits: Overrides {
                fuel: amount("fuel", &self.fuel)?,
                memory: amount("memory", &self.memory)?,
                timeout: amount("timeout", &self.timeout)?,
                stack: amount("stack", &self.stack)?,
                max_output: amount("max-output", &self.max_output)?,
                max_scratch: amount("max-scratch", &self.max_scratch)?,
                max_read: amount("max-read", &self.max_read)?,
            },
        })
    }
}

/// A path as a file in `folder` writes it, which may be with Windows' separator.
#[doc(hidden)]
pub fn path_from(folder: &Path, path: &Path) -> PathBuf {
    let literal = folder.join(path);
    match path.to_str() {
        Some(text) if !literal.exists() => folder.join(text.replace('\\', "/")),
        _ => literal,
    }
}

/// Reads each value of a key.
pub(crate) fn each<I, T>(
    key: &'static str,
    values: impl IntoIterator<Item = I>,
    read: impl Fn(I) -> Result<T>,
) -> Result<Vec<T>, BadValue> {
    let one = |(index, value)| read(value).map_err(|error| BadValue { key, index, error });
    values.into_iter().enumerate().map(one).collect()
}

/// Reads a key's number or text, as its option is read.
pub(crate) fn amount<T>(key: &'static str, given: &Option<Amount>) -> Result<Option<T>, BadValue>
where
    T: std::str::FromStr<Err = String>,
{
    let hint = "write it as its option of `fumehood run` takes it";
    let read =
        |given: &Amount| given.0.parse().map_err(|why| Error::call(format!("{key}: {why}"), hint));
    Ok(each(key, given, read)?.pop())
}
