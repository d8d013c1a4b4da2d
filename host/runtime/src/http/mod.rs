//! The live side of outgoing HTTP: grants, secrets, fixtures and the client.

mod address;
mod client;
mod dialer;
mod echo;
mod fixtures;
mod grant;
mod proxy;
mod retry;
mod secret;

use std::collections::{BTreeMap, BTreeSet};

use fumehood_machine::world::Outgoing;
use fumehood_record::HttpAnswer;

use crate::watch::StopSignal;
use crate::{Error, Result};
use fumehood_machine::Halt;

pub use dialer::tls_config;
pub use fixtures::Fixtures;
pub use grant::HttpGrant;
pub(crate) use grant::origin_of;
pub use proxy::Proxies;
pub use secret::Secret;

/// An answer, with the bytes of its body if it is a response.
type Answered = (HttpAnswer, Option<Vec<u8>>);

pub(crate) struct Network {
    grants: Vec<HttpGrant>,
    secrets: Vec<Secret>,
    fixtures: Option<Fixtures>,
    client: client::Client,
}

impl Network {
    pub(crate) fn new(
        grants: &[HttpGrant],
        secrets: &[Secret],
        fixtures: Option<Fixtures>,
        proxies: &Proxies,
    ) -> Result<Self> {
        let mut grants = grants.to_vec();
        // With fixtures nothing reaches the network, so what their runs were granted is harmless.
        if let Some(fixtures) = fixtures.as_ref().filter(|_| grants.is_empty()) {
            grants = fixtures.grants();
        }
        let ungranted = |secret: &&Secret| grants.iter().all(|grant| grant.origin != secret.origin);
        if let Some(Secret { origin, .. }) = secrets.iter().find(ungranted) {
            let message = format!("there is a secret for {origin}, which is not granted");
            return Err(Error::call(message, format!("add --allow-http {origin}")));
        }
        if fixtures.is_none() {
            grants.iter().try_for_each(|grant| check_proxy(&grant.origin, secrets, proxies))?;
        }
        let private = grants.iter().filter(|grant| grant.private).map(|grant| grant.origin.clone());
        let dialer =
            dialer::Dialer::new(private.collect(), address::system_resolver, proxies.clone());
        let client = client::Client::new(dialer);
        Ok(Self { grants, secrets: secrets.to_vec(), fixtures, client })
    }

    /// The guest's side of the grants, as a request holds it.
    pub(crate) fn grants(&self) -> BTreeMap<String, Vec<String>> {
        let mut merged: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for grant in &self.grants {
            merged.entry(grant.origin.clone()).or_default().extend(grant.methods.clone());
        }
        merged.into_iter().map(|(origin, methods)| (origin, Vec::from_iter(methods))).collect()
    }

    pub(crate) fn send(&self, request: Outgoing, stop: &StopSignal) -> Result<Answered, Halt> {
        // Leave to repeat an origin's GETs is not leave to repeat another grant's POSTs.
        let mut grants = (self.grants.iter()).filter(|grant| {
            grant.origin == request.origin && grant.methods.contains(&request.method)
        });
        match (&self.fixtures, grants.find_map(|grant| grant.retry)) {
            (Some(fixtures), _) => Ok(fixtures.answer(&request)?),
            (None, Some(retry)) => retry.send(&request.url, stop, |stop| {
                self.client.send(request.clone(), &self.secrets, stop)
            }),
            (None, None) => self.client.send(request, &self.secrets, stop),
        }
    }
}

/// Refuses to go round a proxy that the user has set for an origin, and that cannot be used.
fn check_proxy(origin: &str, secrets: &[Secret], proxies: &Proxies) -> Result<()> {
    let has_secret = secrets.iter().any(|secret| secret.origin == origin);
    let Some(Err(variable)) = proxies.of(&grant::parse_origin(origin)?, has_secret) else {
        return Ok(());
    };
    // The value may hold a password, so it is not repeated.
    let message =
        format!("{variable} is not the URL of an HTTP or HTTPS proxy, and {origin} needs it");
    Err(Error::call(message, "write it as http://HOST:PORT, or add the origin's host to NO_PROXY"))
}
