//! Finding a package's file in the index that the user has set up for pip or npm.

use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fumehood_languages::{Package, Registry};
use url::Url;

use crate::environment::Environment;
use crate::error::{Error, Result, refuse};
use crate::program;
use crate::web::{Network, Reply, Request, Web, shown};

const PYPI: &str = "https://pypi.org/simple/";
const NPM: &str = "https://registry.npmjs.org/";
/// The largest list of a project's files, in bytes.
const MAX_PAGE: u64 = 16 << 20;

/// The indexes that the user's variables name. Where they name none, pip or npm is asked.
#[derive(Clone, Default)]
pub struct Indexes {
    pub pypi: Option<String>,
    pub npm: Option<String>,
}

/// An index, and the client that talks to it.
pub(super) struct Index {
    /// Its address, which ends in a slash and holds no password.
    url: Url,
    authorization: Option<String>,
    pub(super) web: Web,
}

impl Index {
    pub(super) fn of(
        env: &Environment<'_>,
        registry: Registry,
        named: &Indexes,
        network: Network,
    ) -> Result<Self> {
        let address = match registry {
            Registry::Pypi => named.pypi.clone().map_or_else(|| pip_index(env), Ok)?,
            Registry::Npm => named.npm.clone().map_or_else(|| npm_registry(env), Ok)?,
        };
        let parsed = Url::parse(&format!("{}/", address.trim().trim_end_matches('/')));
        let mut url = parsed.ok().filter(Url::has_host).ok_or_else(|| {
            let message = "the package index that is set up here is not an https:// URL";
            refuse(message, format!("correct {}, or use --from FILE", variable(registry)))
        })?;
        let authorization = take_login(&mut url);
        Ok(Self { web: Web::new(network, &url), url, authorization })
    }

    /// Asks for a package's file.
    pub(super) fn request(&self, package: &Package) -> Result<Reply> {
        let url = match package.registry {
            Registry::Npm => self.join(&format!("{}/-/{}", package.name, package.file))?,
            Registry::Pypi => {
                let page = self.join(&format!("{}/", package.name))?;
                let reply = self.get(page, "text/html", package)?;
                let page = reply.url.clone();
                let html = self.web.read(reply, MAX_PAGE)?;
                link_to(&package.file, &page, &String::from_utf8_lossy(&html)).ok_or_else(|| {
                    unavailable(format!("{} does not list {}", shown(&page), package.file), package)
                })?
            }
        };
        self.get(url, "*/*", package)
    }

    fn join(&self, path: &str) -> Result<Url> {
        let unusable = |_| refuse(format!("{path:?} is not a package"), "correct the manifest");
        self.url.join(&format!("./{path}")).map_err(unusable)
    }

    fn get(&self, url: Url, accept: &str, package: &Package) -> Result<Reply> {
        let login = self.authorization.as_deref().filter(|_| url.origin() == self.url.origin());
        let reply = self.web.send(&Request::get(url, accept), login)?;
        match reply.status() {
            200 => Ok(reply),
            status => Err(unavailable(format!("{} answered {status}", shown(&reply.url)), package)),
        }
    }
}

fn unavailable(message: String, package: &Package) -> Error {
    let Package { name, version, .. } = package;
    let fetch = match package.registry {
        Registry::Pypi => format!("pip download --no-deps {name}=={version}"),
        Registry::Npm => format!("npm pack {name}@{version}"),
    };
    let variable = variable(package.registry);
    refuse(
        message,
        format!("name another index in {variable}, or give --from the file of `{fetch}`"),
    )
}

fn variable(registry: Registry) -> &'static str {
    match registry {
        Registry::Pypi => "PIP_INDEX_URL",
        Registry::Npm => "NPM_CONFIG_REGISTRY",
    }
}

/// Moves a URL's user and password into the value of an `Authorization` header.
fn take_login(url: &mut Url) -> Option<String> {
    let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    url.set_username("").and(url.set_password(None)).ok()?;
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(&login).collect();
    (login != ":").then(|| format!("Basic {}", BASE64_STANDARD.encode(bytes)))
}

/// The link to a file in a project's page. What it leads to is checked by its hash.
fn link_to(file: &str, page: &Url, html: &str) -> Option<Url> {
    let targets = html.split("href=").skip(1).filter_map(|rest| rest.split(['"', '\'']).nth(1));
    let mut links = targets.filter_map(|target| page.join(&target.replace("&amp;", "&")).ok());
    let mut link = links.find(|link| link.path().rsplit('/').next() == Some(file))?;
    link.set_fragment(None);
    Some(link)
}

/// The index that pip is set up to use, or with no pip, the public one.
fn pip_index(env: &Environment<'_>) -> Result<String> {
    let mut pip = Command::new("python3");
    let settings = program::run(env, pip.args(["-I", "-m", "pip", "config", "list"]))?;
    let settings = settings.unwrap_or_default();
    let keys = ["install.index-url=", "global.index-url="];
    let named =
        keys.iter().find_map(|key| settings.lines().find_map(|line| line.strip_prefix(key)));
    Ok(named.map_or(PYPI, |value| value.trim_matches('\'')).to_owned())
}

/// The registry that npm is set up to use, or with no npm, the public one.
fn npm_registry(env: &Environment<'_>) -> Result<String> {
    let named = program::run(env, Command::new("npm").args(["config", "get", "registry"]))?;
    Ok(named.unwrap_or(NPM.into()))
}
