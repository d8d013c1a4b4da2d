//! Installing plugins, and signing them and bundles.

mod locks;
mod referrers;
mod registry;
mod runtimes;
mod servers;
mod web;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use fumehood_record::{Blob, BlobRef, Bundle, Receipt, Record, Result, RunId, Source};
use fumehood_runtime::Guest;
use fumehood_runtime::signing::{PrivateKey, sign_bundle};
use serde_json::{Value, json};

use crate::common::{Lab, Output, checkout, files_in, optional, probe};

/// A command, which exits with `status`, as a binary.
fn exits(status: u8) -> Vec<u8> {
    let text = format!(
        r#"(module (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
            (memory (export "memory") 1) (func (export "_start") (call $exit (i32.const {status}))))"#
    );
    Guest::from_bytes("exits", text.into()).unwrap().to_bytes().unwrap()
}

/// Runs a command line that has no spaces in its arguments.
fn run(lab: &Lab, line: &str) -> Output {
    lab.fumehood(&line.split(' ').collect::<Vec<_>>())
}

#[track_caller]
fn json(lab: &Lab, line: &str) -> Value {
    run(lab, &format!("{line} --json")).expect(0).json()
}

/// A lab with `tool.wasm`, which exits with 7, and the keys `author` and `other`.
fn lab() -> (Lab, String, String) {
    let lab = Lab::new();
    lab.write("tool.wasm", exits(7));
    let key = |name| json(&lab, &format!("keygen {name}"))["key"].as_str().unwrap().to_owned();
    let (author, other) = (key("author"), key("other"));
    (lab, author, other)
}

fn installed(lab: &Lab) -> usize {
    files_in(&lab.store().with_file_name("plugins")).len()
}

#[test]
fn installing_shows_what_is_asked_for_and_grants_nothing() {
    let lab = Lab::new();
    let mut description = lab.json(&["describe", probe()]);
    description["needs"] = json!(["/etc, to read", "\x1b[2Jtrust"]);
    let guest = Guest::open(probe()).unwrap();
    let guest = guest.with_description(&serde_json::from_value(description).unwrap()).unwrap();
    lab.write("asks.wasm", guest.to_bytes().unwrap());

    let said = run(&lab, "install asks.wasm").expect(0).stdout;
    for part in ["granted it nothing", "HTTP: only with --allow-http", "needs /etc, to read"] {
        assert!(said.contains(part) && !said.contains('\x1b'), "{said}");
    }
    let report = json(&lab, "install asks.wasm");
    assert_eq!(report["digest"], json!(guest.reference().digest));
    assert!(
        report["imports"].as_array().unwrap().contains(&json!("fumehood:plugin/toolbox@0.1.0"))
    );
    let tried = lab.json(&["run", "asks", "steps", "steps=read /etc/hostname"]);
    assert_eq!(tried["denied"][0]["reason"], "not-mounted");

    lab.fixture("guests/cat.wat");
    assert_eq!(json(&lab, "install cat.wat")["asks"], json!([]));
    run(&lab, "uninstall asks metamath").expect(125).says("metamath is not an installed plugin");
    run(&lab, "uninstall asks cat").expect(0);
    assert_eq!(installed(&lab), 0);
    run(&lab, "replay last --strict").expect(0);
}

#[test]
fn what_cannot_run_is_not_installed() {
    let (lab, ..) = lab();
    let digest = json(&lab, "install tool.wasm")["sha256"].as_str().unwrap().to_owned();
    assert!(lab.shell("sha256sum tool.wasm").stdout.starts_with(&digest));
    lab.write("cut.wasm", &exits(1)[..30]).write("page.wasm", "<html>").write("new.wasm", exits(8));
    lab.write("needy.wat", r#"(module (import "env" "f" (memory 1)) (func (export "_start")))"#);
    for (line, why) in [
        ("cut.wasm --name tool", "not valid WebAssembly"),
        ("page.wasm --name tool", "not WebAssembly"),
        ("needy.wat --name tool", "cannot link"),
        (&format!("new.wasm --name tool --digest {digest}"), "does not match the digest"),
        ("new.wasm --name metamath", "built-in"),
        ("new.wasm --name ../tool", "--name"),
        ("new.wasm --with sympy", "only for"),
        ("tool", "there is no file tool"),
        ("acme/tool:1", "there is no file"),
        ("python --key author.pub", "do not apply"),
    ] {
        run(&lab, &format!("install {line}")).expect(125).says(why);
    }
    run(&lab, "run tool").expect(7);
    assert!(json(&lab, "install new.wasm --name tool")["replaced"].is_string());
    run(&lab, "run tool").expect(8);
}

#[test]
fn a_plugins_signature_refuses_a_changed_byte_and_a_wrong_key() {
    let (lab, author, other) = lab();
    run(&lab, "install tool.wasm --key author.pub").expect(125).says("is not signed by");
    run(&lab, "sign tool.wasm --key author.key").expect(0);
    assert_eq!(fs::read(lab.path("tool.wasm")).unwrap(), exits(7));
    assert_eq!(json(&lab, &format!("verify tool.wasm --key {author}"))["signers"], json!([author]));
    for (command, status) in [("verify", 1), ("install", 125)] {
        let wrong = run(&lab, &format!("{command} tool.wasm --key other.pub")).expect(status);
        wrong.says("tool.wasm is signed by the wrong key").says(&author).says(&other);
        lab.write("tool.wasm", exits(8));
        for key in [" --key author.pub", ""] {
            let changed = run(&lab, &format!("{command} tool.wasm{key}")).expect(status);
            changed.says("tool.wasm has changed since it was signed");
        }
        lab.write("tool.wasm", exits(7));
    }
    assert_eq!(installed(&lab), 0);

    for key in ["other", "author"] {
        run(&lab, &format!("sign tool.wasm --key {key}.key")).expect(0);
    }
    assert_eq!(json(&lab, "install tool.wasm --key other.pub")["signers"], json!([author, other]));
    run(&lab, "verify tool --key author.pub").expect(0);
    // The signatures of an earlier build go, beside the file and where it is installed.
    lab.write("tool.wasm", exits(8));
    run(&lab, "sign tool.wasm --key other.key").expect(0);
    assert_eq!(fs::read_to_string(lab.path("tool.wasm.sig")).unwrap().lines().count(), 1);
    fs::remove_file(lab.path("tool.wasm.sig")).unwrap();
    run(&lab, "install tool.wasm").expect(0);
    run(&lab, "verify tool --key author.pub").expect(1).says("is not signed by");
}

/// A bundle whose receipts claim another time.
struct Hurried(Bundle);

impl Source for Hurried {
    fn record(&self, run: RunId) -> Result<Record> {
        self.0.record(run)
    }

    fn receipts(&self, run: RunId) -> Result<Vec<Receipt>> {
        let mut receipt = self.0.receipt(run)?;
        receipt.wall_us = 1;
        Ok(vec![receipt])
    }

    fn blob(&self, blob: BlobRef) -> Result<Blob> {
        self.0.blob(blob)
    }
}

#[test]
fn a_bundles_signature_travels_in_it_and_covers_its_receipts() {
    let (lab, author, _) = lab();
    run(&lab, "run tool.wasm").expect(7);
    run(&lab, "export last -o run.fume --sign author.pub").expect(125).says("is a public key");
    assert!(!lab.path("run.fume").exists());
    let exported = json(&lab, "export last -o run.fume --sign author.key");
    let signed = fs::read(lab.path("run.fume")).unwrap();
    assert_eq!((&exported["size"], &exported["signer"]), (&json!(signed.len()), &json!(author)));

    let receiver = Lab::new();
    receiver.write("renamed", &signed);
    assert_eq!(
        json(&receiver, &format!("verify renamed --key {author}"))["signers"],
        json!([author])
    );
    assert!(run(&receiver, "verify renamed").expect(0).stdout.contains("could be anyone's"));
    run(&receiver, "replay renamed --strict").expect(0);
    run(&lab, "verify run.fume --key other.pub")
        .expect(1)
        .says("run.fume is signed by the wrong key");
    run(&lab, "verify --key author.pub").expect(125).says("keeps no signatures");

    let (path, forged) = (lab.path("run.fume"), lab.path("forged.fume"));
    let hurried = Hurried(Bundle::open(&path, Bundle::DEFAULT_LIMIT).unwrap());
    Bundle::export(&hurried, hurried.0.runs(), &[], &forged).unwrap();
    run(&lab, "verify forged.fume").expect(0);
    run(&lab, "verify forged.fume --key author.pub").expect(1).says("is not signed by");
    let (seal, _) = Bundle::read_seal(&fs::File::open(&path).unwrap(), &path).unwrap().unwrap();
    Bundle::seal(&forged, |_| Ok(seal)).unwrap();
    for key in [" --key author.pub", ""] {
        let check = run(&lab, &format!("verify forged.fume{key}"));
        check.expect(1).says("forged.fume has changed since it was signed");
        run(&lab, &format!("replay forged.fume{key}")).expect(1).says("has changed since");
    }
    receiver.write("forged.fume", fs::read(forged).unwrap());
    run(&receiver, &format!("import forged.fume --key {author}")).expect(125).says("has changed");
    assert_eq!(run(&receiver, "runs --json").stdout, "");
    run(&receiver, &format!("import renamed --key {author}")).expect(0);

    for at in [0, 15, 40, signed.len() - 100, signed.len() - 34, signed.len() - 1] {
        let mut changed = signed.clone();
        changed[at] ^= 1;
        lab.write("changed.fume", changed);
        assert_ne!(run(&lab, "verify changed.fume --key author.pub").status, 0, "{at}");
    }
    run(&lab, "sign tool.wasm --key author.key").expect(0);
    lab.shell("cp tool.wasm not.fume; cp tool.wasm.sig not.fume.sig").expect(0);
    run(&lab, "verify not.fume --key author.pub").expect(1).says("not a fumehood bundle");
}

#[test]
fn keys_are_private_never_overwritten_and_read_however_they_were_saved() {
    let (lab, author, _) = lab();
    assert_eq!(lab.path("author.key").metadata().unwrap().permissions().mode() & 0o077, 0);
    let before = files_in(&lab.path(""));
    run(&lab, "keygen author.key").expect(125).says("never overwritten");
    assert_eq!(files_in(&lab.path("")), before);

    let messy = |name: &str| {
        let text = fs::read_to_string(lab.path(name)).unwrap();
        lab.write(name, format!("\u{feff}\r\n{}\r\n", text.replace('\n', " \r\n")));
    };
    messy("author.key");
    assert_eq!(json(&lab, "sign tool.wasm --key author.key")["key"], author);
    ["author.pub", "tool.wasm.sig"].into_iter().for_each(messy);
    run(&lab, "verify tool.wasm --key author.pub").expect(0);
    run(&lab, "verify tool.wasm --key author.key").expect(125).says("is a private key");
    run(&lab, "verify tool.wasm --key ed25519:12").expect(125).says("is not a public key");

    lab.shell("$FUMEHOOD sign tool.wasm --key <(cat other.key)").expect(0);
    let pasted = lab.shell(r#"$FUMEHOOD sign tool.wasm --key="$(cat other.key)""#).expect(125);
    assert!(!pasted.stderr.contains("BEGIN"), "{}", pasted.stderr);
}

#[test]
fn openssl_and_securesystemslib_agree_with_the_encoding() {
    let Some(python) = optional(checkout(".tools/python/bin/python")) else { return };
    let (lab, author, _) = lab();
    lab.shell("openssl pkey -in author.key -pubout | cmp - author.pub").expect(0);
    let theirs = "openssl genpkey -algorithm ed25519 -out theirs.key && \
                  openssl pkey -in theirs.key -pubout -out theirs.pub";
    lab.shell(theirs).expect(0);
    run(&lab, "run tool.wasm").expect(7);
    run(&lab, "export last -o run.fume --sign author.key").expect(0);
    run(&lab, "sign tool.wasm --key author.key").expect(0);

    let script =
        |name: &str, args: &[&str]| Output::of(lab.program(&python).arg(checkout(name)).args(args));
    let peer = |args: &[&str]| script("tests/sharing/dsse_peer.py", args);
    for (file, kind) in [("tool.wasm", "plugin"), ("run.fume", "bundle")] {
        let statement = peer(&["verify", file, "author.pub"]).expect(0).json();
        assert_eq!(statement["predicateType"], format!("urn:fumehood:{kind}:v1"));
        peer(&["verify", file, "other.pub"]).expect(1).says("VerificationError");
    }
    script("scripts/read_bundle.py", &["run.fume"]).expect(0);

    peer(&["sign", "tool.wasm", "theirs.key"]).expect(0);
    run(&lab, "verify tool.wasm --key theirs.pub").expect(0);
    run(&lab, &format!("verify tool.wasm --key {author}")).expect(1);
    run(&lab, "sign tool.wasm --key theirs.key").expect(0);
}

#[test]
fn signers_at_the_same_time_lose_no_signature() {
    let (lab, ..) = lab();
    let all = "for n in 1 2 3 4 5 6; do $FUMEHOOD keygen k$n; done
        for n in 1 2 3 4 5 6; do $FUMEHOOD sign tool.wasm --key k$n.key & done; wait";
    lab.shell(all).expect(0);
    assert_eq!(json(&lab, "verify tool.wasm")["signers"].as_array().unwrap().len(), 6);

    run(&lab, "run tool.wasm").expect(7);
    run(&lab, "export last -o run.fume --sign author.key").expect(0);
    std::thread::scope(|scope| {
        for number in 1..=6 {
            let key = PrivateKey::open(&lab.path(format!("k{number}.key"))).unwrap();
            let bundle = lab.path("run.fume");
            scope.spawn(move || sign_bundle(&bundle, &key).unwrap());
        }
    });
    assert_eq!(
        json(&lab, "verify run.fume --key author.pub")["signers"].as_array().unwrap().len(),
        7
    );
}
