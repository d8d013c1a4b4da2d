//! Answering a registry's challenge, with the credentials that `docker login` keeps.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use docker_credential::{CredentialRetrievalError as Failure, DockerCredential as Credential};
use http_auth::{ChallengeParser, ChallengeRef};
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::error::{Error, Result, refuse};
use crate::web::{Reply, Request, Web, shown};

const MAX_TOKEN: u64 = 1 << 20;

/// The user's standing with one registry.
pub(super) struct Login {
    host: String,
    /// Why there is none, if there is none. A public repository needs none.
    credential: Result<Credential, String>,
}

impl Login {
    pub(super) fn find(host: &str) -> Self {
        // Docker files its own hub's credentials under an older name.
        let key = if host == "docker.io" { "https://index.docker.io/v1/" } else { host };
        let credential = docker_credential::get_credential(key).map_err(|failure| match failure {
            Failure::NoCredentialConfigured | Failure::ConfigNotFound => "Docker has none".into(),
            Failure::ConfigReadError => "Docker's config.json is missing or malformed".into(),
            // What a helper prints may be a secret.
            Failure::HelperFailure { helper, .. } => format!("{helper} gave none"),
            other => format!("Docker's cannot be used ({other})"),
        });
        Self { host: host.to_owned(), credential }
    }

    /// The `Authorization` header that a reply of 401 asks for.
    pub(super) fn answer(&self, web: &Web, reply: &Reply, scope: &str) -> Result<String> {
        let challenges: Vec<ChallengeRef<'_>> = (reply.headers("www-authenticate"))
            .flat_map(|header| ChallengeParser::new(header).map_while(Result::ok))
            .collect();
        let of = |scheme| challenges.iter().find(|one| one.scheme.eq_ignore_ascii_case(scheme));
        match (of("bearer"), of("basic").and(self.basic())) {
            (Some(challenge), _) => Ok(format!("Bearer {}", self.token(web, challenge, scope)?)),
            (None, Some(basic)) => Ok(basic),
            (None, None) => Err(self.refused())?,
        }
    }

    pub(super) fn refused(&self) -> Error {
        let host = &self.host;
        let message = match &self.credential {
            Ok(_) => format!("{host} refused your credentials for this repository"),
            Err(why) => format!("{host} needs credentials for this repository, and {why}"),
        };
        refuse(message, format!("check the repository's name, and run `docker login {host}`"))
    }

    fn basic(&self) -> Option<String> {
        let Ok(Credential::UsernamePassword(user, password)) = &self.credential else {
            return None;
        };
        Some(format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))))
    }

    fn token(&self, web: &Web, challenge: &ChallengeRef<'_>, scope: &str) -> Result<String> {
        let parameter = |name| {
            let found = challenge.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map(|(_, value)| value.to_unescaped())
        };
        let broken = |why: &str| {
            let message = format!("cannot log in to {}: {why}", self.host);
            refuse(message, "try again, or tell whoever runs the registry")
        };
        let realm = parameter("realm").and_then(|realm| Url::parse(&realm).ok());
        let mut realm = realm.ok_or_else(|| broken("it names no token server"))?;
        let service = parameter("service");
        let pairs = service.iter().map(|service| ("service", &**service)).chain([("scope", scope)]);
        let reply = if let Ok(Credential::IdentityToken(token)) = &self.credential {
            let form = form_urlencoded::Serializer::new(String::new())
                .extend_pairs(pairs)
                .extend_pairs([("grant_type", "refresh_token"), ("client_id", "fumehood")])
                .append_pair("refresh_token", token)
                .finish();
            let (media_type, body) = ("application/x-www-form-urlencoded", Some(form.as_bytes()));
            web.send(&Request { method: "POST", url: realm, media_type, body }, None)?
        } else {
            realm.query_pairs_mut().extend_pairs(pairs);
            web.send(&Request::get(realm, "application/json"), self.basic().as_deref())?
        };
        match reply.status() {
            200 => {}
            400..=403 => Err(self.refused())?,
            status => Err(broken(&format!("{} answered {status}", shown(&reply.url))))?,
        }
        let body: Value = serde_json::from_slice(&web.read(reply, MAX_TOKEN)?).unwrap_or_default();
        let token = body["token"].as_str().or(body["access_token"].as_str());
        Ok(token.ok_or_else(|| broken("its token server gave no token"))?.to_owned())
    }
}
