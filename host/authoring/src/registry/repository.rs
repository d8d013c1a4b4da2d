//! One repository of an OCI registry: its blobs and manifests, each checked against its digest.

use std::time::Duration;

use fumehood_runtime::signing::sha256;
use serde_json::Value;
use url::Url;

use super::login::Login;
use super::reference::{Reference, is_digest};
use crate::error::{Context, Error, Result, refuse, untrusted};
use crate::web::{Network, Reply, Request, Web};

pub(super) const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub(super) const INDEX: &str = "application/vnd.oci.image.index.v1+json";
/// Docker's own are accepted so that an image is refused as one, and not reported as missing.
const ACCEPTED: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";
const BYTES: &str = "application/octet-stream";
const MAX_MANIFEST: u64 = 4 << 20;
/// How many pages of referrers are read, and for how long.
const MAX_PAGES: usize = 100;
const REFERRERS_TIME: Duration = Duration::from_secs(30);
const MAX_COMPLAINT: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Pull,
    Push,
}

pub(crate) struct Registry {
    pub(super) reference: Reference,
    web: Web,
    /// `/v2/REPOSITORY/`
    base: Url,
    scope: String,
    /// Looked for only once the registry asks, since a helper may prompt for a password.
    login: Option<Login>,
    authorization: Option<String>,
}

/// A manifest or an index.
pub(super) struct Document {
    pub(super) json: Value,
    pub(super) digest: String,
    pub(super) size: usize,
    /// Where an index goes on.
    next_page: Option<Url>,
}

pub(super) fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", sha256(bytes))
}

impl Registry {
    pub(crate) fn open(reference: &Reference, access: Access, network: Network) -> Result<Self> {
        let (host, repository) = match (&*reference.host, &*reference.repository) {
            ("docker.io", repository) => ("registry-1.docker.io", repository),
            other => other,
        };
        let at = |scheme| Url::parse(&format!("{scheme}://{host}/v2/{repository}/")).context(host);
        let (secure, plain) = (at("https")?, at("http")?);
        let web = Web::new(network, &secure);
        // A server that wants TLS answers plain HTTP with 400, or hangs up.
        let ping = Request::get(plain.join("/v2/").context(host)?, "*/*");
        let is_plain = web.allows_plain(&plain)
            && (web.send(&ping, None))
                .is_ok_and(|reply| reply.status() != 400 && reply.url.scheme() == "http");
        let actions = match access {
            Access::Pull => "pull",
            Access::Push => "pull,push",
        };
        Ok(Self {
            reference: reference.clone(),
            web,
            base: if is_plain { plain } else { secure },
            scope: format!("repository:{repository}:{actions}"),
            login: None,
            authorization: None,
        })
    }

    /// The manifest with this tag or digest, if there is one.
    pub(super) fn manifest(&mut self, version: &str) -> Result<Option<Document>> {
        let document = self.document(self.url(&format!("manifests/{version}"))?)?;
        match &document {
            Some(found) if version.contains(':') && found.digest != version => {
                Err(self.changed("a manifest", version, &found.digest))
            }
            _ => Ok(document),
        }
    }

    /// Visits each page of the index of what refers to a manifest, if the registry keeps such
    /// indexes itself. It may list other types of artifact than the one that is asked for.
    pub(super) fn referrers(
        &mut self,
        digest: &str,
        artifact_type: &str,
        visit: impl FnMut(Document),
    ) -> Result<()> {
        let mut url = self.url(&format!("referrers/{digest}"))?;
        url.query_pairs_mut().append_pair("artifactType", artifact_type);
        let brief = self.web.for_a_while(REFERRERS_TIME);
        let usual = std::mem::replace(&mut self.web, brief);
        let listed = self.pages(url, visit);
        self.web = usual;
        listed
    }

    fn url(&self, path: &str) -> Result<Url> {
        self.base.join(path).context(path)
    }

    fn pages(&mut self, first: Url, mut visit: impl FnMut(Document)) -> Result<()> {
        let (mut next, mut seen) = (Some(first), Vec::new());
        while let Some(url) = next {
            if seen.len() == MAX_PAGES || seen.contains(&url) {
                Err(self.broken(&format!("its list does not end within {MAX_PAGES} pages")))?;
            }
            seen.push(url.clone());
            let Some(mut page) = self.document(url)? else { break };
            next = page.next_page.take();
            visit(page);
        }
        Ok(())
    }

    fn document(&mut self, url: Url) -> Result<Option<Document>> {
        let reply = self.send(&Request::get(url, ACCEPTED))?;
        if reply.status() == 404 {
            return Ok(None);
        }
        let reply = self.expect(reply)?;
        let next_page = reply.next_page();
        let bytes = self.web.read(reply, MAX_MANIFEST)?;
        let json = serde_json::from_slice(&bytes).ok().filter(Value::is_object);
        let json = json.ok_or_else(|| self.broken("it sent a manifest that is not JSON"))?;
        Ok(Some(Document { json, digest: digest_of(&bytes), size: bytes.len(), next_page }))
    }

    /// The digest in a descriptor, which is safe to put in a URL.
    pub(super) fn digest_in<'a>(&self, descriptor: &'a Value) -> Result<&'a str> {
        let digest = descriptor["digest"].as_str().filter(|digest| is_digest(digest));
        digest.ok_or_else(|| self.broken("a manifest has a digest that is not SHA-256"))
    }

    /// The blob that a descriptor names. Any `urls` in it are not followed.
    pub(super) fn blob(&mut self, descriptor: &Value, limit: u64) -> Result<Vec<u8>> {
        let digest = self.digest_in(descriptor)?;
        let reply = self.send(&Request::get(self.url(&format!("blobs/{digest}"))?, "*/*"))?;
        let reply = self.expect(reply)?;
        let bytes = self.web.read(reply, limit)?;
        match digest_of(&bytes) {
            found if found == digest => Ok(bytes),
            found => Err(self.changed("a layer", digest, &found)),
        }
    }

    /// Uploads a blob, unless the repository has it.
    pub(super) fn put_blob(&mut self, bytes: &[u8]) -> Result<()> {
        let digest = digest_of(bytes);
        let url = self.url(&format!("blobs/{digest}"))?;
        if self.send(&Request { method: "HEAD", ..Request::get(url, "*/*") })?.status() == 200 {
            return Ok(());
        }
        let started = self.upload("POST", self.url("blobs/uploads/")?, BYTES, &[])?;
        let mut url = started.location().ok_or_else(|| self.broken("it named no upload"))?;
        url.query_pairs_mut().append_pair("digest", &digest);
        self.upload("PUT", url, BYTES, bytes).map(drop)
    }

    /// Uploads a manifest, and says whether the registry itself listed it among its subject's referrers.
    pub(super) fn put_manifest(&mut self, version: &str, kind: &str, bytes: &[u8]) -> Result<bool> {
        let url = self.url(&format!("manifests/{version}"))?;
        Ok(self.upload("PUT", url, kind, bytes)?.headers("oci-subject").next().is_some())
    }

    fn upload(
        &mut self,
        method: &'static str,
        url: Url,
        media_type: &str,
        body: &[u8],
    ) -> Result<Reply> {
        let reply = self.send(&Request { method, url, media_type, body: Some(body) })?;
        self.expect(reply)
    }

    /// Logs in if it is asked to. An upload or a redirect may lead to storage elsewhere, which gets
    /// no credentials and cannot ask for them.
    fn send(&mut self, request: &Request<'_>) -> Result<Reply> {
        let is_own = |url: &Url| url.origin() == self.base.origin();
        let authorization = self.authorization.as_deref().filter(|_| is_own(&request.url));
        let reply = self.web.send(request, authorization)?;
        if reply.status() != 401 || !is_own(&request.url) || !is_own(&reply.url) {
            return Ok(reply);
        }
        let login = self.login.get_or_insert_with(|| Login::find(&self.reference.host));
        let authorization = login.answer(&self.web, &reply, &self.scope)?;
        match self.web.send(request, Some(self.authorization.insert(authorization).as_str()))? {
            reply if reply.status() == 401 => Err(login.refused())?,
            reply => Ok(reply),
        }
    }

    fn expect(&self, reply: Reply) -> Result<Reply> {
        let status = reply.status();
        if (200..300).contains(&status) {
            return Ok(reply);
        }
        let body = self.web.read_within(reply, MAX_COMPLAINT).ok().flatten().unwrap_or_default();
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();
        let said = body["errors"][0]["message"].as_str().map(|said| format!(", {said:.300}"));
        let why = format!("it answered {status}{}", said.unwrap_or_default());
        Err(match status {
            403 => refuse(
                format!("the registry denied access to {}: {why}", self.reference),
                format!("run `docker login {}` as someone who has it", self.reference.host),
            ),
            _ => self.broken(&why),
        })?
    }

    fn broken(&self, why: &str) -> Error {
        let message = format!("the registry failed on {}: {why}", self.reference);
        refuse(message, "try again, or tell whoever runs it")
    }

    fn changed(&self, what: &str, wanted: &str, found: &str) -> Error {
        let name = &self.reference;
        let message = format!("{name} does not match its digest: {what} is {found}, not {wanted}");
        untrusted(message, "it changed in the registry or on the way; tell whoever runs it")
    }
}
