use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::time::Duration;

use fumehood_record::Kind;
use fumehood_record::sys::Stamp;
use tempfile::TempDir;

use super::*;
use crate::files::{HostFiles, Mount, Mounts};
use crate::signing::PrivateKey;

const MOUNT: &str = "/workspace";

/// A folder to judge.
struct Folder(TempDir);

impl Folder {
    fn with(paths: &[&str]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for path in paths {
            folder.put(path, "text");
        }
        folder
    }

    fn put(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn git(&self, words: &str) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.0.path()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        git.args(["-c", "user.name=t", "-c", "user.email=t@example.org"]);
        let output = git.args(words.split(' ')).output().unwrap();
        assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The files that a guest finds by listing a workspace over a folder in this one.
    fn seen(&self, inner: &str, include: &[&str]) -> Vec<String> {
        let include = include.iter().map(|glob| (*glob).to_owned()).collect();
        let top = self.0.path().join(inner).canonicalize().unwrap();
        let hider = Hider::new(&top, MOUNT, &Hiding { include, ..Hiding::default() }).unwrap();
        let folder = Arc::new(HostFiles::open(&top, Some(hider), &[]).unwrap());
        let mount = Mount::of(folder, MOUNT, fumehood_record::Access::ReadOnly);
        let mut files = Mounts::open(vec![mount], &[], &[], &[]).unwrap();
        let mut seen = BTreeSet::new();
        let mut pending = vec![MOUNT.to_owned()];
        while let Some(folder) = pending.pop() {
            let listing = files.list(&folder, u64::MAX).unwrap();
            for (name, kind) in listing.found().unwrap() {
                let path = join(&folder, name);
                if *kind == Kind::Dir {
                    pending.push(path);
                } else {
                    assert!(files.read(&path).unwrap().is_some(), "{path}");
                    seen.insert(path[MOUNT.len() + 1..].to_owned());
                }
            }
        }
        for hidden in files.hidden(&[]) {
            assert!(files.read(&hidden.path).unwrap().is_none(), "{hidden:?}");
        }
        seen.into_iter().collect()
    }
}

#[test]
fn credentials_are_known_by_name_and_their_lookalikes_are_not() {
    let credentials = [
        ".env",
        "a/.ENV",
        ".env.local",
        "prod.env",
        ".envrc",
        ".ssh/config",
        "a/.aws/config",
        "id_rsa",
        "id_ed25519_work",
        "tls.key",
        "a.p12",
        ".netrc",
        ".npmrc",
        ".vault-token",
        ".docker/config.json",
        ".kube/config",
        ".cargo/credentials.toml",
        "a/.git/HEAD",
        "token",
        "terraform.tfstate.backup",
        "client_secret_1.json",
        ".env~",
        "#.env#",
        ".env_prod",
        ".npmrc.bak",
        "secrets.yaml",
        "prod.tfvars",
        "mirror.git/config",
    ];
    let others = [
        ".cargo/config.toml",
        ".env.example",
        ".gitignore",
        "config.json",
        "credentials.py",
        "env/a",
        "id_rsa.pub",
        "keys.py",
        "notes.bak",
        "sample.env",
        "token.rs",
        "x/token/a.go",
    ];
    assert_eq!(Folder::with(&[&credentials[..], &others].concat()).seen("", &[]), others);
}

#[test]
fn a_key_is_hidden_whatever_its_name_and_however_it_was_saved() {
    let key = PrivateKey::generate().unwrap();
    let (pem, public) = (key.to_pem(), key.public().to_pem());
    let token = format!("ghp_{}\n", "a1B2".repeat(9));
    let utf16 =
        format!("\u{feff}{pem}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let body = pem.lines().nth(1).unwrap();
    let folder = Folder::with(&[]);
    folder.put("release", &pem);
    folder.put("windows.txt", format!("\u{feff}{}", pem.replace('\n', "\r\n")));
    folder.put("utf16.txt", utf16);
    folder.put("pasted.md", format!("my key\n\n  {}", pem.replace('\n', "\n  ")));
    folder.put("chain.pem", format!("{}{pem}{public}", public.repeat(1000)));
    folder.put("account.json", serde_json::json!({"private_key": pem}).to_string());
    folder.put("binary", base64::Engine::decode(&base64::prelude::BASE64_STANDARD, body).unwrap());
    folder.put("github-token.txt", &token);
    folder.put("public.pem", &public);
    folder.put("test_keys.py", format!("KEY = '''\n{pem}'''\n"));
    folder.put("tokens.py", format!("TOKEN = {token}"));
    assert_eq!(folder.seen("", &[]), ["public.pem", "test_keys.py", "tokens.py"]);
    assert!(folder.seen("", &["release"]).contains(&"release".to_owned()));
}

#[test]
fn a_file_that_was_harmless_is_hidden_once_it_holds_a_key() {
    let pem = PrivateKey::generate().unwrap().to_pem();
    let folder = Folder::with(&[]);
    let path = folder.0.path().join("notes.txt");
    folder.put("notes.txt", "x".repeat(pem.len()));
    while !Stamp::of(&path).unwrap().is_settled() {
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(folder.seen("", &[]), ["notes.txt"]);

    let modified = path.metadata().unwrap().modified().unwrap();
    folder.put("notes.txt", &pem);
    std::fs::File::open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!(folder.seen("", &[]), [""; 0]);
}

#[test]
fn only_a_glob_that_names_a_credential_shows_it() {
    let folder = Folder::with(&[
        ".aws/config",
        ".aws/credentials",
        ".env",
        "build/.env",
        "build/a.o",
        "build/sub/b.o",
        "credentials.json",
        "tls.key",
        "x.log",
    ]);
    folder.put(".gitignore", ".gitignore\nbuild/\n.env\n*.log\n");
    for (glob, shown) in [
        ("**", &[".gitignore", "build/a.o", "build/sub/b.o", "x.log"][..]),
        (".*", &[".gitignore"]),
        ("*.json", &[]),
        ("*/config", &[]),
        ("*.o", &[]),
        ("*.log", &["x.log"]),
        ("build/", &["build/a.o", "build/sub/b.o"]),
        ("build/**", &["build/a.o", "build/sub/b.o"]),
        ("build/sub/b.o", &["build/sub/b.o"]),
        ("build/**/b.o", &["build/sub/b.o"]),
        ("build/.env", &["build/.env"]),
        (".env", &[".env"]),
        ("/workspace/.env*", &[".env"]),
        ("*.{key,pem}", &["tls.key"]),
        (".aws/config", &[".aws/config"]),
        (".aws", &[".aws/config", ".aws/credentials"]),
        ("./.aws/*", &[".aws/config", ".aws/credentials"]),
    ] {
        assert_eq!(folder.seen("", &[glob]), shown, "{glob}");
    }
}

#[test]
fn what_is_seen_is_what_git_lists_in_every_form_of_index() {
    for (format, change) in [
        ("sha1", "update-index --index-version=2"),
        ("sha1", "update-index --index-version=4"),
        ("sha1", "update-index --split-index"),
        ("sha1", "add -N -f later.log"),
        ("sha1", "sparse-checkout set --sparse-index build src"),
        ("sha256", "update-index --index-version=2"),
    ] {
        let folder = Folder::with(&[
            ".env",
            "a.log",
            "build/deep/kept",
            "build/deep/made",
            "build/made/x",
            "build.log",
            "later.log",
            "src/b.log",
            "src/mine",
            "src/new",
            "src/tracked.log",
        ]);
        folder.put(".gitignore", "*.log\nbuild/\n!made\n");
        folder.put("my rules", "mine\n");
        folder.git(&format!("init -q --object-format={format}"));
        folder.put(".git/more", "[core]\n\tExcludesFile = \"my rules\" ; a comment\n");
        folder.git("config include.path more");
        folder.git("add -f .gitignore .env a.log build/deep/kept src/tracked.log");
        folder.git("commit -qm first");
        folder.git(change);
        let listed = folder.git("ls-files --cached --others --exclude-standard");
        let listed: BTreeSet<&str> = listed.lines().filter(|path| *path != ".env").collect();
        assert!(listed.contains("build/deep/kept") && !listed.contains("src/mine"));
        assert_eq!(folder.seen("", &[]), Vec::from_iter(listed), "{change}");
        assert_eq!(folder.seen("src", &[]), ["new", "tracked.log"], "{change}");
    }
}

#[test]
fn a_worktree_and_an_inner_repository_have_their_own_indexes() {
    let folder = Folder::with(&["a.log", "inner/b.log", "inner/c.log"]);
    folder.put(".gitignore", "*.log\n");
    for words in [
        "init -q",
        "add -f .gitignore a.log",
        "commit -qm first",
        "worktree add -q tree",
        "rm -q --cached a.log",
        "-C inner init -q",
        "-C inner add b.log",
    ] {
        folder.git(words);
    }
    assert_eq!(folder.seen("tree", &[]), [".gitignore", "a.log"]);
    assert_eq!(
        folder.seen("", &[]),
        [".gitignore", "inner/b.log", "tree/.gitignore", "tree/a.log"]
    );
}

#[test]
fn the_index_is_followed_as_it_changes_and_no_program_of_the_repository_runs() {
    let folder = Folder::with(&["a.log"]);
    folder.put(".gitignore", "*\n");
    folder.git("init -q");
    assert_eq!(folder.seen("", &[]), [""; 0]);
    folder.git("add -f a.log");
    let witness = folder.0.path().join("ran");
    folder.put(".git/config", format!("[core]\nfsmonitor = touch {}\n", witness.display()));
    assert_eq!(folder.seen("", &[]), ["a.log"]);
    assert!(!witness.exists());

    let index = fs::read(folder.0.path().join(".git/index")).unwrap();
    folder.put(".git/index", &index[..index.len() - 30]);
    assert_eq!(folder.seen("", &[]), [""; 0]);
}
