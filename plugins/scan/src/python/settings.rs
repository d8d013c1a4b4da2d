//! Choices that are weak whatever the data: no verification, old protocols and broken hashes.

use super::call::Call;
use super::credentials;
use super::rules::{Concern, Confidence, Rule};
use super::value::{Literal, Value, listed};

const HTTP_CLIENTS: &[&str] = &["requests.", "httpx.", "aiohttp.", "boto3.", "niquests."];
const HTTP_METHODS: &str = "delete get head options patch post put request send";
const OLD_PROTOCOLS: &str = "ssl.PROTOCOL_SSLv2 ssl.PROTOCOL_SSLv3 ssl.PROTOCOL_TLSv1 \
    ssl.PROTOCOL_TLSv1_1 ssl.TLSVersion.SSLv3 ssl.TLSVersion.TLSv1 ssl.TLSVersion.TLSv1_1";
const OLD_METHODS: &[&str] =
    &["SSL.SSLv2_METHOD", "SSL.SSLv3_METHOD", "SSL.TLSv1_METHOD", "SSL.TLSv1_1_METHOD"];
const HASH_MODULES: &[&str] =
    &["hashlib.", "Crypto.Hash.", "Cryptodome.Hash.", "cryptography.hazmat.primitives.hashes."];
const UNVERIFIED: &[&str] = &["ssl._create_unverified_context", "ssl._create_stdlib_context"];
const CHECKS: &str =
    "assert_hostname check_hostname ssl_verify validate_certs verify_certs verify_ssl";

/// A value under a name: a keyword, a dictionary's key, a parameter's default or an attribute.
pub(super) fn given(name: &str, value: &Value) -> Option<Concern> {
    let is_none = value.is(&["ssl.CERT_NONE"]) || value.as_text() == Some("CERT_NONE");
    let unverified = match name {
        _ if value.literal == Some(Literal::Bool(false)) => listed(CHECKS, name),
        "verify_mode" | "cert_reqs" | "ssl_cert_reqs" => is_none,
        _ => value.is(UNVERIFIED),
    };
    if unverified {
        return Some(switched_off(name, Confidence::High));
    }
    old_protocol(value).or_else(|| credentials::named(name, value))
}

/// An assignment to a variable, or to a `member` of something.
pub(super) fn assigned(name: &str, value: &Value, member: bool) -> Option<Concern> {
    match name {
        _ if !member => credentials::named(name, value),
        "verify" if value.off => Some(switched_off(name, Confidence::Medium)),
        _ => given(name, value),
    }
}

pub(super) fn check(call: &Call) -> impl Iterator<Item = Concern> {
    let protocol = call.positional.iter().find_map(old_protocol);
    [certificate(call), protocol, hash(call), credentials::in_call(call)].into_iter().flatten()
}

fn switched_off(name: &str, confidence: Confidence) -> Concern {
    Concern::new(Rule::Certificate, confidence, format!("`{name}` turns verification off"))
}

fn certificate(call: &Call) -> Option<Concern> {
    let is_client = call.callee.is_under(HTTP_CLIENTS);
    let accepts_any_key = call.method == "set_missing_host_key_policy"
        && call.arguments().any(|policy| {
            policy.ends_with(&[
                "AutoAddPolicy",
                "AutoAddPolicy()",
                "WarningPolicy",
                "WarningPolicy()",
            ])
        });
    // Unlike a context's method, this function verifies nothing unless it is told to.
    let wraps_blindly = call.callee.is(&["ssl.wrap_socket"])
        && call.argument(3, &["server_side", "cert_reqs", ""]).is_none();
    if call.callee.is(UNVERIFIED) || accepts_any_key || wraps_blindly {
        let message = format!("{} accepts any server", call.title());
        return Some(Concern::new(Rule::Certificate, Confidence::High, message));
    }
    let (name, value) = call
        .keywords
        .iter()
        .find(|(name, value)| value.off && (*name == "verify" || *name == "ssl" && is_client))?;
    let certain = is_client && value.literal.is_some();
    let confidence = if certain { Confidence::High } else { Confidence::Medium };
    (is_client || listed(HTTP_METHODS, call.method)).then(|| switched_off(name, confidence))
}

fn old_protocol(value: &Value) -> Option<Concern> {
    let is_old = |name: &&_| {
        listed(OLD_PROTOCOLS, name) || OLD_METHODS.iter().any(|method| str::ends_with(name, method))
    };
    let name = value.names.iter().map(|name| &**name).find(is_old)?;
    Some(Concern::new(Rule::Protocol, Confidence::High, format!("`{name}` is older than TLS 1.2")))
}

fn hash(call: &Call) -> Option<Concern> {
    let chosen = if call.callee.is(&["hashlib.new"]) {
        call.argument(0, &["name"])?.as_text()?
    } else if call.callee.is(&["hashlib.file_digest"]) {
        let digest = call.argument(1, &["digest"])?;
        digest.as_text().or_else(|| digest.names.first()?.strip_prefix("hashlib."))?
    } else if call.callee.is_under(HASH_MODULES) {
        let mut functions = call.callee.names.iter().map(|name| name.trim_end_matches(".new"));
        functions.find_map(|name| name.rsplit('.').next().filter(|last| is_weak(last)))?
    } else {
        return None;
    };
    let harmless = call.keyword(&["usedforsecurity"]).is_some_and(|flag| flag.off);
    (is_weak(chosen) && !harmless).then(|| {
        let message = format!("{} computes {}", call.title(), chosen.to_uppercase());
        Concern::new(Rule::Hash, Confidence::High, message)
    })
}

fn is_weak(hash: &str) -> bool {
    ["md2", "md4", "md5", "sha", "sha1", "sha-1"].iter().any(|weak| hash.eq_ignore_ascii_case(weak))
}
