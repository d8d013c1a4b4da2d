//! Recognising private keys and well-known kinds of token by their form.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::{Blob, Result};
use fumehood_format::CHUNK;

/// What each kind is called, and its form. `<` stands for the start of a word, which in JSON may
/// follow an escape such as `\n`. No form is as long as [`OVERLAP`].
const KINDS: [(&str, &str); 19] = [
    (
        "a private key",
        concat!(
            // The first line alone is in every program that reads keys, so a body must follow.
            r"PRIVATE KEY( BLOCK)?-----(\s|\\{1,4}[nr]){1,80}[A-Za-z0-9+/]{16}",
            r"|PRIVATE KEY( BLOCK)?-----(?s:.){0,200}?[^A-Za-z0-9+/][A-Za-z0-9+/]{60}",
            r"|PuTTY-User-Key-File-\d: (ssh|ecdsa)-|AGE-SECRET-KEY-1[0-9A-Z]{58}",
            // Ed25519 and OpenSSH keys without their first line.
            r"|MC4CAQAwBQYDK2VwBCIEI[A-Za-z0-9+/]{43}|b3BlbnNzaC1rZXktdjEAAAAA[A-Za-z0-9+/]{32}",
            // RSA, elliptic-curve and PKCS #8 keys in base64 once more, as Kubernetes keeps them.
            r"|LS0tLS1CRUdJTiB(SU0EgUFJJVkFURSBLRVk|FQyBQUklWQVRFIEtFWS|QUklWQVRFIEtFWS)\w{24}",
        ),
    ),
    ("an AWS access key", r"<(AKIA|ASIA)[A-Z0-9]{16}\b"),
    (
        "an AWS secret key",
        r#"(aws_secret_access_key|AWS_SECRET_ACCESS_KEY)[\s"'=:\\]{1,8}[A-Za-z0-9+/]{40}"#,
    ),
    ("a GitHub token", r"gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{50}"),
    ("a GitLab token", r"gl(pat|dt|rt|ptt)-[\w-]{20}"),
    ("an Anthropic key", r"sk-ant-[a-z]{3,5}\d\d-[\w-]{32}"),
    ("an OpenAI key", r"sk-(proj|svcacct|admin)-[\w-]{40}|<sk-[A-Za-z0-9]{32}"),
    ("an OpenRouter key", r"sk-or-v1-[0-9a-f]{64}"),
    ("a Hugging Face token", r"<hf_[A-Za-z0-9]{34,40}\b"),
    ("a Groq key", r"gsk_[A-Za-z0-9]{52}"),
    ("a Google key", r"<AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{50}"),
    (
        "a Slack token",
        r"xox[abeprs]-\d{1,14}-[A-Za-z0-9-]{10}|hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/\w{24}",
    ),
    ("a Stripe key", r"[sr]k_live_[A-Za-z0-9]{20}"),
    ("an npm token", r"<npm_[A-Za-z0-9]{36}\b"),
    ("a PyPI token", r"pypi-AgE[\w-]{50}"),
    ("a Docker Hub token", r"dckr_pat_[\w-]{27}"),
    ("a SendGrid key", r"<SG\.[\w-]{22}\.[\w-]{43}"),
    ("a DigitalOcean token", r"do[opr]_v1_[0-9a-f]{64}"),
    ("a Vault token", r"<hvs\.[\w-]{24}"),
];

/// How much of one chunk is searched again with the next.
const OVERLAP: usize = 1024;

/// Any of the kinds.
static ANY: LazyLock<Regex> = LazyLock::new(|| compile(&KINDS.map(|(_, form)| form).join("|")));

fn compile(form: &str) -> Regex {
    let form = form.replace('<', r"(\b|\\[nrt])");
    Regex::new(&format!("(?-u){form}")).expect("the forms are well made")
}

/// The kind of the first private key or token in some bytes, in words such as "a GitHub token".
pub fn find_secret(bytes: &[u8]) -> Option<&'static str> {
    ANY.find(bytes).map(|found| kind_of(found.as_bytes()))
}

fn kind_of(secret: &[u8]) -> &'static str {
    static EACH: LazyLock<[Regex; KINDS.len()]> =
        LazyLock::new(|| KINDS.map(|(_, form)| compile(form)));
    let index = EACH.iter().position(|form| form.is_match(secret));
    index.map_or("a token", |index| KINDS[index].0)
}

/// The same of a blob of any size, which may be UTF-16 with a byte order mark.
pub(crate) fn find_secret_in(blob: &Blob) -> Result<Option<&'static str>> {
    let size = blob.reference().size;
    let mut chunk = vec![0; size.min(CHUNK as u64) as usize];
    let mut window = Vec::new();
    let mut offset = 0;
    let mut is_utf16 = false;
    while offset < size {
        let length = blob.read_at(offset, &mut chunk)?;
        is_utf16 |= offset == 0 && matches!(chunk[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        offset += length as u64;

        let passed = window.len().saturating_sub(OVERLAP);
        window.drain(..passed);
        match is_utf16 {
            true => window.extend(chunk[..length].iter().filter(|byte| **byte != 0)),
            false => window.extend_from_slice(&chunk[..length]),
        }
        // Where the window is cut is no edge of a word.
        let found = ANY.find_at(&window, passed.min(1));
        if let Some(found) = found.filter(|found| found.end() < window.len() || offset == size) {
            return Ok(Some(kind_of(found.as_bytes())));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Text of some length that could be a token's. No whole token stands in this file.
    fn tail(length: usize) -> String {
        "a1B2c3D4e5".chars().cycle().take(length).collect()
    }

    #[test]
    fn each_kind_is_found_in_text_and_in_json() {
        let begin = "-----BEGIN RSA PRIVATE KEY-----";
        for (kind, secret) in [
            ("a private key", format!("{begin}\r\n{}", tail(64))),
            ("a private key", format!("{begin}\nProc-Type: 4,ENCRYPTED\n\n{}", tail(64))),
            ("a private key", format!("\"{begin}\\n\" +\n  \"{}", tail(64))),
            ("a private key", format!("MC4CAQAwBQYDK2VwBCIEI{}", tail(43))),
            ("an AWS access key", format!("AKIA{}", tail(16).to_uppercase())),
            ("an AWS secret key", format!("aws_secret_access_key = {}", tail(40))),
            ("a GitHub token", format!("ghp_{}", tail(36))),
            ("a GitHub token", format!("github_pat_{}_{}", tail(22), tail(59))),
            ("a GitLab token", format!("glpat-{}", tail(20))),
            ("an Anthropic key", format!("sk-ant-api03-{}", tail(95))),
            ("an OpenAI key", format!("sk-proj-{}", tail(120))),
            ("an OpenAI key", format!("sk-{}", tail(48))),
            ("an OpenRouter key", format!("sk-or-v1-{}", tail(64).to_lowercase())),
            ("a Hugging Face token", format!("hf_{}", tail(34))),
            ("a Groq key", format!("gsk_{}", tail(52))),
            ("a Google key", format!("AIza{}", tail(35))),
            ("a Slack token", format!("xoxb-{0}-{0}-{1}", 1234567890, tail(24))),
            ("a Stripe key", format!("sk_live_{}", tail(24))),
            ("an npm token", format!("npm_{}", tail(36))),
            ("a PyPI token", format!("pypi-AgE{}", tail(80))),
            ("a Docker Hub token", format!("dckr_pat_{}", tail(27))),
            ("a SendGrid key", format!("SG.{}.{}", tail(22), tail(43))),
            ("a DigitalOcean token", format!("dop_v1_{}", tail(64).to_lowercase())),
            ("a Vault token", format!("hvs.{}", tail(90))),
        ] {
            let json = crate::json::quote(&format!("first\n{secret}\n"));
            for text in [&secret, &format!("key = '{secret}'"), &json] {
                assert_eq!(find_secret(text.as_bytes()), Some(kind), "{text}");
            }
        }
    }

    #[test]
    fn text_that_only_resembles_a_secret_is_passed() {
        for text in [
            "if pem.starts_with(\"-----BEGIN PRIVATE KEY-----\") { return read_private_key(pem) }",
            &format!("-----BEGIN PUBLIC KEY-----\n{}\n-----END PUBLIC KEY-----", tail(64)),
            "MKAKIAGLLVEAKIAGLLVEAKIAGLLVE AKIAGLLVEAKIAGLLVEAKIAGLLVE",
            &format!("task-{} ghp_... hf_hub_download npm_config_cache", tail(48)),
        ] {
            assert_eq!(find_secret(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn the_edge_of_a_chunk_neither_hides_a_secret_nor_makes_one() {
        let token = format!("AKIA{}", tail(16).to_uppercase());
        let starts = (CHUNK - 22..CHUNK + 2).chain(CHUNK - OVERLAP - 2..CHUNK - OVERLAP + 2);
        for start in starts {
            let found = |text: String| {
                find_secret_in(&Blob::new(" ".repeat(start) + &text + &" ".repeat(2000))).unwrap()
            };
            assert_eq!(found(token.clone()), Some("an AWS access key"), "{start}");
            assert_eq!(found(format!("{token}X")), None, "{start}");
            assert_eq!(found(format!("X{token}")), None, "{start}");
        }
        let utf16 = format!("\u{feff}{token}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>();
        assert_eq!(find_secret_in(&Blob::new(utf16)).unwrap(), Some("an AWS access key"));
    }
}
