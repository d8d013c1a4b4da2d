//! Passwords and keys in the source. No message quotes one.

use super::call::Call;
use super::rules::{Concern, Confidence, Rule};
use super::value::Value;

/// How a name ends, in lower case and without separators, if any word may be its secret.
const PASSWORDS: &[&str] = &[
    "accesskey",
    "apikey",
    "encryptionkey",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "signingkey",
];
/// Parsers have tokens, and shells a `pwd`, so these need a value that looks generated.
const AMBIGUOUS: &[&str] = &["token", "pwd", "_pass"];
/// A name that starts so is an option about a secret.
const OPTIONS: &[&str] = &["ask_", "has_", "is_", "show_", "update_", "use_"];
/// The prefixes of well-known kinds of key, and the least length of what follows.
const FORMATS: &[(&str, usize, &str)] = &[
    ("AKIA", 16, "an AWS access key"),
    ("ghp_", 36, "a GitHub token"),
    ("github_pat_", 36, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("sk_live_", 20, "a Stripe key"),
    ("xoxb-", 20, "a Slack token"),
    ("xoxp-", 20, "a Slack token"),
];
/// Longer text is no password.
const LONGEST: usize = 4096;

fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect()
}

fn is_password_name(name: &str) -> bool {
    let letters = letters(name);
    PASSWORDS.iter().any(|word| letters.ends_with(word))
}

pub(super) fn is_secret_name(name: &str) -> bool {
    if name.len() > 100 {
        return false;
    }
    let name = name.to_lowercase();
    (is_password_name(&name) || name == "pass" || AMBIGUOUS.iter().any(|word| name.ends_with(word)))
        && !name.ends_with("page_token")
        && !OPTIONS.iter().any(|verb| name.starts_with(verb))
}

/// Text that is given, or compared, to something with a secret's name.
pub(super) fn named(name: &str, value: &Value) -> Option<Concern> {
    let text = value.as_text().filter(|text| text.len() <= LONGEST)?;
    if !is_secret_name(name) || is_placeholder(text) || describes(name, text) {
        return None;
    }
    let has = |kind: fn(char) -> bool| text.contains(kind);
    let generated = text.len() >= 6
        && has(char::is_alphabetic)
        && has(char::is_numeric)
        && !has(char::is_whitespace);
    let confidence =
        if generated && text.len() >= 8 { Confidence::Medium } else { Confidence::Low };
    let message = format!("`{name}` has a value that is written in the source");
    (generated || is_password_name(name))
        .then(|| Concern::new(Rule::Credential, confidence, message))
}

/// A blank, a mask, or a template's field.
fn is_placeholder(text: &str) -> bool {
    let enclosed = |open, close| text.starts_with(open) && text.ends_with(close);
    text.chars().all(|c| !c.is_alphanumeric() || c == 'x' || c == 'X')
        || enclosed("<", ">")
        || enclosed("{", "}")
        || enclosed("${", "}")
        || enclosed("%", "s")
}

/// Whether the text is about the secret: its own name, a prompt, or a variable that holds it.
fn describes(name: &str, text: &str) -> bool {
    let words = letters(text);
    let mentions = PASSWORDS.iter().chain(AMBIGUOUS).any(|word| words.contains(word));
    let is_variable =
        text.contains('_') && text.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let is_own_name =
        name != name.to_lowercase() && text.contains(['_', '-']) && words == letters(name);
    // A few plain words in lower case may be the secret itself.
    let is_plain = text.chars().all(|c| c.is_lowercase() || c == ' ') && !text.ends_with(' ');
    let is_prose = text.contains(' ') && (!is_plain || words == letters(name));
    mentions && (is_prose || is_variable || is_own_name)
}

/// A secret as the default of a lookup, or as the second of a user and a password.
pub(super) fn in_call(call: &Call) -> Option<Concern> {
    let pair = call.keyword(&["auth"]).and_then(|auth| auth.items.as_deref());
    let takes_password =
        call.method == "login" || call.callee.ends_with(&["BasicAuth", "DigestAuth"]);
    match (pair, &call.positional[..]) {
        (Some([_, password]), _) => named("password", password),
        (_, [_, password]) if takes_password => named("password", password),
        (_, [key, default])
            if matches!(call.method, "get" | "setdefault") || call.callee.is(&["os.getenv"]) =>
        {
            named(key.as_text()?, default)
        }
        _ => None,
    }
}

/// Text that is a secret by its form, whatever it is called.
pub(super) fn in_text(text: &str) -> Option<Concern> {
    let found = |confidence, what: &str| {
        Some(Concern::new(Rule::Credential, confidence, format!("{what} is written in the source")))
    };
    if text.len() < 12 {
        return None;
    }
    if text.split_once("PRIVATE KEY-----").is_some_and(|(_, key)| key.len() > 64) {
        return found(Confidence::High, "a private key");
    }
    let key = text.strip_prefix("Bearer ").unwrap_or(text);
    let in_key = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    for (prefix, length, what) in FORMATS {
        if key
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.len() >= *length && rest.chars().all(in_key))
        {
            return found(Confidence::High, what);
        }
    }
    let is_token = key.len() >= 16 && key.chars().all(|c| in_key(c) || ".~+/=".contains(c));
    if text.starts_with("Bearer ") && is_token && key.contains(char::is_numeric) {
        return found(Confidence::Medium, "a bearer token");
    }
    let is_scheme = |scheme: &str| scheme.chars().all(|c| c.is_alphanumeric() || "+:".contains(c));
    let (_, rest) = text.split_once("://").filter(|(scheme, _)| is_scheme(scheme))?;
    let authority = rest.split(['/', ' ', '\n']).next()?;
    let password = authority.rsplit_once('@')?.0.split_once(':')?.1;
    let is_example = matches!(password, "pass" | "passwd" | "password");
    found(Confidence::Medium, "a URL with a password")
        .filter(|_| !is_placeholder(password) && !is_example)
}
