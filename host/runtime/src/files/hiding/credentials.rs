//! Which files are credentials: most by their names, and keys by what they hold.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use fumehood_record::find_secret;
use fumehood_record::sys::{FileExt, Stamp};
use quick_cache::sync::Cache;

/// The names of credentials, whether files or folders. All names here are in lower case.
const NAMES: [&str; 8] =
    [".git", ".env", ".ssh", ".gnupg", ".aws", ".azure", ".password-store", ".secrets"];
const FILE_NAMES: [&str; 24] = [
    ".credentials.json",
    ".dev.vars",
    ".dockercfg",
    ".envrc",
    ".git-credentials",
    ".htpasswd",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".s3cfg",
    ".terraformrc",
    "_netrc",
    "credentials",
    "credentials.json",
    "credentials.tfrc.json",
    "credentials.toml",
    "kubeconfig",
    "secrets.json",
    "secrets.toml",
    "secrets.yaml",
    "secrets.yml",
    "token",
];
const EXTENSIONS: [&str; 12] = [
    "env", "jks", "kdbx", "key", "keystore", "keytab", "p12", "pfx", "ppk", "tfstate", "tfvars",
    "token",
];
/// Names that are a credential's only in a certain folder.
const PLACES: [(&str, &str); 5] = [
    (".config", "gcloud"),
    (".docker", "config.json"),
    (".kube", "config"),
    (".m2", "settings.xml"),
    ("gh", "hosts.yml"),
];
const SSH_KEYS: [&str; 4] = ["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];
/// The words that mark a `.env` file as a pattern to copy, with no values in it.
const TEMPLATES: [&str; 5] = ["dist", "example", "sample", "template", "tmpl"];
/// The endings that editors and people give to a copy of a file.
const COPY_ENDINGS: [&str; 7] = ["backup", "bak", "copy", "old", "orig", "save", "swp"];
/// The words in the name of a file that may be there to hold one token.
const TOKEN_WORDS: [&str; 4] = ["credential", "key", "secret", "token"];

/// The sizes of the files that are looked into. A `.pem` may have many certificates beside its key.
const SMALLEST: u64 = 20;
const LARGEST: u64 = 32 << 10;
const LARGEST_PEM: u64 = 1 << 20;
/// How many files are remembered to hold no key.
const REMEMBERED: usize = 100_000;

/// Whether a host path is a credential, which a guest does not see if its folder is mounted.
pub fn is_credential(host: &Path) -> io::Result<bool> {
    let metadata = host.symlink_metadata()?;
    let path = host.to_string_lossy();
    if is_credential_path(&path, metadata.is_dir()) {
        return Ok(true);
    }
    Ok(metadata.is_file() && holds_credential(&path, Stamp::of(host)?, || File::open(host))?)
}

/// Whether a path's last name is a credential's, in any letter case.
pub fn is_credential_path(path: &str, is_dir: bool) -> bool {
    let mut names = path.rsplit('/');
    let name = names.next().unwrap_or(path).to_ascii_lowercase();
    let folder = names.next().unwrap_or_default();
    let is_place =
        |(outer, inner): &(&str, &str)| name == *inner && folder.eq_ignore_ascii_case(outer);
    NAMES.contains(&name.as_str())
        || PLACES.iter().any(is_place)
        || (is_dir && name.ends_with(".git"))
        || (!is_dir && is_credential_file(original_name(&name)))
}

/// The name of the file that this one is a backup of, as in `.env~`, `#.env#` or `.npmrc.bak`.
fn original_name(name: &str) -> &str {
    let name = name.trim_matches(['#', '~']);
    match name.rsplit_once('.') {
        Some((original, ending)) if COPY_ENDINGS.contains(&ending) => original,
        _ => name,
    }
}

fn is_credential_file(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if extension == "env" || [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start))
    {
        return !name.split(['.', '-', '_']).any(|word| TEMPLATES.contains(&word));
    }
    FILE_NAMES.contains(&name)
        || EXTENSIONS.contains(&extension)
        || (SSH_KEYS.iter().any(|key| name.starts_with(key)) && extension.is_empty())
        || (name.starts_with('.') && (name.ends_with("-token") || name.ends_with("_token")))
        || (name.starts_with("client_secret") && extension == "json")
}

/// Whether credentials are what files with this extension are for.
pub(super) fn is_credential_extension(extension: &str) -> bool {
    let extension = extension.to_ascii_lowercase();
    extension == "pem" || EXTENSIONS.contains(&extension.as_str())
}

/// Whether a regular file is a private key or a token, whatever its name. Source code that has one
/// among its lines is not. `open` is called only if the stamp leaves a doubt.
pub(crate) fn holds_credential(
    path: &str,
    stamp: Stamp,
    open: impl FnOnce() -> io::Result<File>,
) -> io::Result<bool> {
    static HARMLESS: LazyLock<Cache<Stamp, ()>> = LazyLock::new(|| Cache::new(REMEMBERED));
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let largest = if name.ends_with(".pem") { LARGEST_PEM } else { LARGEST };
    let may_be_token = TOKEN_WORDS.iter().any(|word| name.contains(word));
    if !(SMALLEST..=largest).contains(&stamp.size())
        || (!may_be_token && HARMLESS.get(&stamp).is_some())
    {
        return Ok(false);
    }
    let is_settled = stamp.is_settled();
    let mut bytes = vec![0; stamp.size() as usize];
    let length = open()?.read_at(&mut bytes, 0)?;
    bytes.truncate(length);
    if is_der_key(&bytes) {
        return Ok(true);
    }
    let text = fumehood_record::text::decode(bytes).unwrap_or_default();
    let holds_one = is_key(text.trim()) || (may_be_token && is_token(text.trim()));
    if !holds_one && is_settled {
        HARMLESS.insert(stamp, ());
    }
    Ok(holds_one)
}

/// Whether bytes are an RSA, elliptic-curve or Ed25519 private key in DER.
fn is_der_key(bytes: &[u8]) -> bool {
    let body = match bytes {
        [0x30, 0x82, _, _, body @ ..] | [0x30, 0x81, _, body @ ..] | [0x30, _, body @ ..] => body,
        _ => return false,
    };
    matches!(
        body,
        // PKCS #8, PKCS #1 and SEC 1: a version, and then an algorithm, a modulus or a scalar.
        [2, 1, 0 | 1, 0x30, _, 6, ..]
            | [2, 1, 0, 2, 0x81 | 0x82, ..]
            | [2, 1, 1, 4, 32 | 48 | 66, ..]
    )
}

fn is_key(text: &str) -> bool {
    let last_line = text.rsplit(['\n', '\r']).next().unwrap_or(text).trim_start();
    if text.starts_with("-----BEGIN ") || last_line.starts_with("-----END ") {
        return text.contains("PRIVATE KEY-----") || text.contains("PRIVATE KEY BLOCK-----");
    }
    // A cloud's service account.
    if text.starts_with('{') {
        return text.contains("\"private_key\"") && text.contains("PRIVATE KEY-----");
    }
    text.starts_with("PuTTY-User-Key-File-")
        || text.starts_with("---- BEGIN SSH2 ENCRYPTED PRIVATE KEY")
        || last_line.starts_with("AGE-SECRET-KEY-1")
}

fn is_token(text: &str) -> bool {
    !text.contains(char::is_whitespace) && find_secret(text.as_bytes()).is_some()
}
