//! Which requests go through the user's proxy.
//!
//! A proxy looks names up itself and reads what is not encrypted, so each rule here keeps it from
//! widening a grant.

use std::net::{IpAddr, SocketAddr};

use ureq::{Proxy, ProxyProtocol};
use url::{Host, Url};

use super::address::is_public;

/// The proxies that granted requests go through. By default there are none.
#[derive(Clone, Debug, Default)]
pub struct Proxies {
    http: Option<Setting>,
    https: Option<Setting>,
    /// The hosts that are reached without one, in lower case, each with a port or without.
    exempt: Vec<String>,
}

/// A proxy, or the name of the variable that holds no usable one.
type Setting = Result<Proxy, String>;

/// How a request that has a proxy reaches its server.
#[derive(Debug, PartialEq)]
pub(super) enum Way {
    /// Without the proxy, after the usual check of the address.
    Direct,
    /// By a tunnel to its host's name.
    ByName,
    /// By a tunnel to this address, which has been checked.
    ByAddress(SocketAddr),
}

impl Proxies {
    /// Reads `https_proxy`, `http_proxy` and `no_proxy`, or else the same in upper case, from a
    /// function that gives a variable's value.
    pub fn from_variables(variables: &dyn Fn(&str) -> Option<String>) -> Self {
        let read = |name: &str| {
            [name.to_owned(), name.to_ascii_uppercase()].into_iter().find_map(|name| {
                let value = variables(&name)?.trim().to_owned();
                (!value.is_empty()).then_some((name, value))
            })
        };
        let setting = |(name, value): (String, String)| {
            let tunnels = |proxy: &Proxy| {
                matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https)
            };
            Proxy::new(&value).ok().filter(tunnels).ok_or(name)
        };
        let (_, exempt) = read("no_proxy").unwrap_or_default();
        let exempt = exempt.split([',', ' ']).filter(|entry| !entry.is_empty());
        Self {
            http: read("http_proxy").map(setting),
            https: read("https_proxy").map(setting),
            exempt: exempt.map(str::to_ascii_lowercase).collect(),
        }
    }

    /// The proxy for a URL, unless it has none or must not use it. A proxy's loopback and private
    /// addresses are not the ones that were granted, and it could read a secret that is sent in clear.
    pub(super) fn of(&self, url: &Url, has_secret: bool) -> Option<&Setting> {
        let is_local = match url.host()? {
            Host::Domain(name) => is_within(name, "localhost"),
            Host::Ipv4(address) => !is_public(IpAddr::V4(address)),
            Host::Ipv6(address) => !is_public(IpAddr::V6(address)),
        };
        match url.scheme() {
            _ if is_local || self.is_exempt(url) => None,
            "https" => self.https.as_ref(),
            _ => self.http.as_ref().filter(|_| !has_secret),
        }
    }

    fn is_exempt(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let port = format!(":{}", url.port_or_known_default().unwrap_or_default());
        self.exempt.iter().any(|entry| {
            let domain = entry.strip_suffix(&port).unwrap_or(entry);
            entry == "*"
                || is_within(host, domain.trim_start_matches(['*', '.']).trim_matches(['[', ']']))
        })
    }
}

impl Way {
    /// `found` are the addresses that the URL's host has here, if any. `private` is whether its
    /// grant allows private ones.
    pub(super) fn choose(url: &Url, found: &[SocketAddr], private: bool) -> Self {
        if found.iter().any(|address| !is_public(address.ip())) {
            return Self::Direct;
        }
        // Wherever the proxy takes a name to lead, TLS sends nothing to a server that is not it.
        if private || url.scheme() == "https" {
            return Self::ByName;
        }
        found.first().copied().map_or(Self::Direct, Self::ByAddress)
    }
}

/// Whether a host is a domain or below it.
fn is_within(host: &str, domain: &str) -> bool {
    let rest = host.trim_end_matches('.').strip_suffix(domain);
    rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_gets_no_local_host_no_exempt_one_and_no_secret_in_clear() {
        let proxies = Proxies::from_variables(&|name| match name {
            "https_proxy" => Some("tls.example:1".into()),
            "HTTPS_PROXY" | "HTTP_PROXY" => Some("http://plain.example:1".into()),
            "NO_PROXY" => Some("Corp.example, *.lab.example,port.example:8443".into()),
            _ => None,
        });
        for (url, has_secret, expected) in [
            ("https://a.example", true, Some("tls.example")),
            ("http://a.example", false, Some("plain.example")),
            ("http://a.example", true, None),
            ("https://localhost", false, None),
            ("https://a.localhost.", false, None),
            ("https://[::1]", false, None),
            ("http://10.0.0.1", false, None),
            ("https://corp.example", false, None),
            ("https://a.b.lab.example", false, None),
            ("https://notcorp.example", false, Some("tls.example")),
            ("https://port.example:8443", false, None),
            ("https://port.example", false, Some("tls.example")),
        ] {
            let proxy = proxies.of(&url.parse().unwrap(), has_secret);
            assert_eq!(proxy.map(|proxy| proxy.as_ref().unwrap().host()), expected, "{url}");
        }
    }

    #[test]
    fn a_proxy_looks_up_a_name_only_where_that_cannot_widen_the_grant() {
        let public = SocketAddr::from(([11, 0, 0, 1], 80));
        let inward = SocketAddr::from(([10, 0, 0, 1], 80));
        for (scheme, found, private, expected) in [
            ("https", &[public][..], false, Way::ByName),
            ("https", &[], false, Way::ByName),
            ("https", &[public, inward], false, Way::Direct),
            ("https", &[inward], true, Way::Direct),
            ("http", &[public], false, Way::ByAddress(public)),
            ("http", &[], false, Way::Direct),
            ("http", &[], true, Way::ByName),
        ] {
            let url = format!("{scheme}://a.example").parse().unwrap();
            assert_eq!(Way::choose(&url, found, private), expected, "{scheme} {found:?} {private}");
        }
    }
}
