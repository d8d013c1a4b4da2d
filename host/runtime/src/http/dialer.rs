//! Reaching a server: at the very addresses that were checked, or by a tunnel through a proxy.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use ureq::config::Config;
use ureq::http::header::HOST;
use ureq::http::{HeaderValue, Request, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Proxy};
use url::{Position, Url};

use super::address::{Resolve, is_public};
use super::grant::origin_of;
use super::proxy::{Proxies, Way};
use fumehood_machine::profile::MAX_HEADERS;

/// Makes one run's connections, and keeps them open between its requests.
pub(super) struct Dialer {
    checked: Checked,
    proxies: Proxies,
    direct: OnceLock<Agent>,
    /// Those that go through the proxies for `http` and for `https`.
    tunnelling: [OnceLock<Agent>; 2],
}

/// A resolver that refuses private addresses, except for these origins.
#[derive(Clone, Debug)]
struct Checked {
    private: BTreeSet<String>,
    resolve: Resolve,
}

#[derive(Debug, thiserror::Error)]
#[error("the name leads to a private address")]
pub(super) struct PrivateAddress;

impl Resolver for Checked {
    fn resolve(
        &self,
        uri: &Uri,
        _: &Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let (scheme, authority) =
            uri.scheme().zip(uri.authority()).ok_or(ureq::Error::HostNotFound)?;
        let name =
            DefaultResolver::host_and_port(scheme, authority).ok_or(ureq::Error::HostNotFound)?;
        let found = (self.resolve)(&name).ok().filter(|found| !found.is_empty());
        let found = found.ok_or(ureq::Error::HostNotFound)?;
        let origin = origin_of(scheme.as_str(), authority.as_str()).unwrap_or_default();
        if !self.private.contains(&origin) && !found.iter().all(|address| is_public(address.ip())) {
            return Err(ureq::Error::Other(Box::new(PrivateAddress)));
        }
        let mut addresses = self.empty();
        found.into_iter().take(16).for_each(|address| addresses.push(address));
        Ok(addresses)
    }
}

impl Dialer {
    /// `private` are the origins whose names may lead to private addresses.
    pub(super) fn new(private: BTreeSet<String>, resolve: Resolve, proxies: Proxies) -> Self {
        let checked = Checked { private, resolve };
        Self { checked, proxies, direct: OnceLock::new(), tunnelling: Default::default() }
    }

    /// The agent that is to send a request. If the proxy may not look the host up, the request gets
    /// the address that was checked in its place. This may wait for a resolver.
    pub(super) fn prepare<B>(
        &self,
        request: &mut Request<B>,
        has_secret: bool,
    ) -> Result<&Agent, ureq::Error> {
        let direct = || self.direct.get_or_init(|| agent(None, self.checked.clone()));
        let bad = || ureq::Error::BadUri("the URL is malformed".to_owned());
        let url = Url::parse(&request.uri().to_string()).map_err(|_| bad())?;
        let Some(Ok(proxy)) = self.proxies.of(&url, has_secret) else { return Ok(direct()) };
        let port = url.port_or_known_default().unwrap_or_default();
        let found =
            (self.checked.resolve)(&format!("{}:{port}", url.host_str().unwrap_or_default()));
        let private = self.checked.private.contains(&url.origin().ascii_serialization());
        match Way::choose(&url, &found.unwrap_or_default(), private) {
            Way::Direct => return Ok(direct()),
            Way::ByName => {}
            Way::ByAddress(address) => {
                let host = HeaderValue::from_str(&url[Position::BeforeHost..Position::AfterPort]);
                request.headers_mut().insert(HOST, host.map_err(|_| bad())?);
                let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
                *request.uri_mut() =
                    format!("http://{address}{path}").parse().map_err(|_| bad())?;
            }
        }
        // Only the proxy's own name is looked up here, and the user chose that.
        let tunnelling = &self.tunnelling[usize::from(url.scheme() == "https")];
        Ok(tunnelling.get_or_init(|| agent(Some(proxy.clone()), DefaultResolver::default())))
    }
}

/// How every connection is secured: by the certificates that the system trusts.
#[expect(deprecated, reason = "the provider with post-quantum key exchange takes minutes to build")]
pub fn tls_config() -> TlsConfig {
    TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build()
}

fn agent(proxy: Option<Proxy>, resolver: impl Resolver) -> Agent {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(proxy)
        .max_response_header_size(MAX_HEADERS)
        .user_agent("fumehood")
        .tls_config(tls_config());
    Agent::with_parts(config.build(), DefaultConnector::new(), resolver)
}
