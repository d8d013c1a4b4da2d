//! Where a guest is got from.

use std::fmt;
use std::path::{Path, PathBuf};

use fumehood_runtime::signing::{PublicKey, Signatures, Subject};
use fumehood_runtime::{Guest, Installed, Pin};
use url::Url;

use crate::environment::Environment;
use crate::error::{Error, Result, refuse, untrusted};
use crate::registry::{self, Access, Reference, Registry};
use crate::web::{Network, Request, Web, shown};

pub enum Source {
    /// Whatever `Guest::open` finds.
    Local(PathBuf),
    Url(Url),
    Registry(Reference),
}

/// A guest with what came with it. Its signatures are not checked yet.
pub struct Fetched {
    pub guest: Guest,
    pub(crate) signatures: Signatures,
    pub pin: Pin,
}

impl Source {
    /// Text with no scheme is a reference only if it starts with a host and can be no file.
    pub fn parse(name: &Path) -> Result<Self> {
        let text = name.to_str().unwrap_or_default();
        let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        let is_file = || {
            name.iter().next().is_some_and(|first| Path::new(first).exists())
                || [".wasm", ".wat", ".fume"].iter().any(|extension| text.ends_with(extension))
        };
        let malformed = |why: &str| {
            let hint = "name a file, an https:// URL, or oci://HOST/REPOSITORY:TAG";
            refuse(format!("the source {why}"), hint)
        };
        Ok(match scheme.as_deref() {
            Some("oci") => Self::Registry(Reference::parse(text)?),
            Some("https" | "http") => {
                let mut url =
                    Url::parse(text).map_err(|why| malformed(&format!("is no URL: {why}")))?;
                if !url.username().is_empty() || url.password().is_some() {
                    Err(malformed("has a user or a password in its URL, which would be kept"))?;
                }
                url.set_fragment(None);
                Self::Url(url)
            }
            Some(other) => Err(malformed(&format!("has the unknown scheme {other:.20}")))?,
            None if Reference::looks_like(text) && !is_file() => {
                Self::Registry(Reference::parse(text)?)
            }
            None => Self::Local(name.to_owned()),
        })
    }

    /// The name that it is installed under. It is never the guest's own word, which could be any.
    pub(crate) fn name(&self) -> String {
        let path = match self {
            Self::Local(path) => path.as_path(),
            Self::Url(url) => Path::new(url.path()),
            Self::Registry(reference) => Path::new(&reference.repository),
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.trim_end_matches(".wasm").trim_end_matches(".wat").replace('.', "-")
    }

    /// Whether the two could be versions of one plugin: both files, or from one repository or server.
    pub(crate) fn is_akin(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Local(_), Self::Local(_)) => true,
            (Self::Url(a), Self::Url(b)) => a.origin() == b.origin(),
            (Self::Registry(a), Self::Registry(b)) => {
                (&a.host, &a.repository) == (&b.host, &b.repository)
            }
            _ => false,
        }
    }

    pub fn fetch(&self, env: &Environment<'_>, network: Network) -> Result<Fetched> {
        let (bytes, signatures, manifest) = match self {
            Self::Local(path) => {
                let variables = env.runtime.variables();
                let guest = Guest::open_with(path, variables)?;
                let signatures = Signatures::of_guest(Installed::file_of(path, variables))?;
                let pin = Pin::of(&guest)?;
                return Ok(Fetched { guest, signatures, pin });
            }
            Self::Url(url) => {
                env.progress.doing("downloading");
                let web = Web::new(network, url);
                let url = url.clone();
                env.wait_for(move || {
                    Ok((download(&web, &url)?, download_signatures(&web, &url)?, None))
                })?
            }
            Self::Registry(reference) => {
                env.progress.doing("downloading");
                let reference = reference.clone();
                let open = move || Registry::open(&reference, Access::Pull, network);
                let pulled = env.wait_for(move || registry::pull(&mut open()?))?;
                if let Some(why) = pulled.unlisted {
                    env.progress
                        .note(&format!("warning: its signatures could not be listed: {why}"));
                }
                (pulled.bytes, pulled.signatures, Some(pulled.manifest))
            }
        };
        let guest = Guest::from_bytes(&format!("{}.wasm", self.name()), bytes);
        let guest = guest.map_err(|_| {
            let hint = "name the .wasm file itself, and not a page about it";
            refuse(format!("{self} is not WebAssembly"), hint)
        })?;
        let mut pin = Pin::of(&guest)?;
        pin.manifest = manifest;
        Ok(Fetched { pin, guest, signatures })
    }

    /// The keys that signed what was fetched from it, by the rules of [`Signatures::check`].
    pub fn check(&self, got: &Fetched, trusted: &[PublicKey]) -> Result<Vec<PublicKey>> {
        let subject = Subject::guest(&got.guest)?.named(self.to_string());
        got.signatures.check(&subject, trusted)
    }

    /// The refusal for other bytes than it had when it was installed or locked.
    pub(crate) fn moved(&self, since: &str, old: &Pin, new: &Pin) -> Error {
        let hint = "if you expected that, add --update";
        match (self, &old.manifest, &new.manifest) {
            (Self::Registry(reference), Some(old), Some(new)) => untrusted(
                format!("the tag {self} has moved since it was {since}: from {old} to {new}"),
                &format!("{hint}; the old one is {}", reference.at(old)),
            ),
            _ => untrusted(
                format!(
                    "{self} has changed since it was {since}: from {} to {}",
                    old.blake3, new.blake3
                ),
                hint,
            ),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(path) => path.display().fmt(f),
            Self::Url(url) => shown(url).fmt(f),
            Self::Registry(reference) => reference.fmt(f),
        }
    }
}

fn download(web: &Web, url: &Url) -> Result<Vec<u8>> {
    let reply = web.send(&Request::get(url.clone(), "*/*"), None)?;
    match reply.status() {
        200 => web.read(reply, Guest::MAX_SIZE),
        status => Err(refuse(
            format!("cannot download {}: the server answered {status}", shown(url)),
            "check the URL; if it needs a login, download the file and name that",
        ))?,
    }
}

fn download_signatures(web: &Web, url: &Url) -> Result<Signatures> {
    let mut url = url.clone();
    url.set_path(&format!("{}.sig", url.path()));
    let name = shown(&url);
    let reply = web.send(&Request::get(url, "*/*"), None)?;
    // Servers say that a file is missing in many ways, among them a page with status 200.
    let text = match reply.status() {
        200 => {
            web.read_within(reply, Signatures::MAX_SIZE)?.and_then(fumehood_record::text::decode)
        }
        status @ (429 | 500..) => Err(refuse(
            format!("cannot download {name}: the server answered {status}"),
            "try again",
        ))?,
        _ => None,
    };
    let text = text.filter(|text| text.trim_start().starts_with('{'));
    Signatures::parse(&name, text.unwrap_or_default().as_bytes())
}
