//! The installer of runtimes, and thin bundles, with the probe as a small runtime.

use std::fs;
use std::io::Write;

use flate2::write::GzEncoder;
use fumehood_runtime::signing::sha256;
use serde_json::json;

use super::run;
use super::servers::Site;
use crate::common::{Lab, Output, files_in, holds, probe};

const TARBALL: &str = "/@a/tiny/-/tiny.pack";

fn members(greeting: &str) -> [(&'static str, Vec<u8>); 2] {
    [("p/tiny.wasm", fs::read(probe()).unwrap()), ("p/share/greeting", greeting.into())]
}

fn tarball(greeting: &str) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::none()));
    for (name, bytes) in members(greeting) {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, bytes.as_slice()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

fn wheel(greeting: &str) -> Vec<u8> {
    let mut zip = rawzip::ZipArchiveWriter::new(Vec::new());
    for (name, bytes) in members(greeting) {
        let (mut entry, config) = zip.new_file(name).start().unwrap();
        let mut writer = config.wrap(&mut entry);
        writer.write_all(&bytes).unwrap();
        let descriptor = writer.finish().unwrap().1;
        entry.finish(descriptor).unwrap();
    }
    zip.finish().unwrap()
}

/// Writes `tiny.toml`, which pins a package, and the package as `saved`.
fn pin(lab: &Lab, registry: &str, package: &[u8]) {
    let name = if registry == "npm" { "@a/tiny" } else { "tiny" };
    let manifest = format!(
        r#"name = "tiny"
summary = "a probe"
built_by = "a third party"
assembly.copy = {{ guest = "p/tiny.wasm", folders = {{ "/usr/tiny" = "p/share" }} }}

[[packages]]
registry = "{registry}"
name = "{name}"
version = "1.0"
file = "tiny.pack"
sha256 = "{}"
size = {}
unpack = ["p"]
"#,
        sha256(package),
        package.len()
    );
    lab.write("tiny.toml", manifest).write("saved", package);
}

/// A lab that has installed the runtime from a local file.
fn lab_with(greeting: &str) -> Lab {
    let lab = Lab::new();
    pin(&lab, "npm", &tarball(greeting));
    run(&lab, "install tiny.toml --from saved").expect(0).says("built by  a third party");
    lab
}

/// Installs through an index, with a cache that holds no package from an earlier test.
fn install_through(lab: &Lab, variable: &str, index: &str) -> Output {
    let mut command = lab.command(&["install", "tiny.toml"]);
    Output::of(command.env(variable, index).env("FUMEHOOD_CACHE", lab.path("cache")))
}

#[track_caller]
fn assert_greets(lab: &Lab, greeting: &str) {
    let report = lab.json(&["run", "tiny", "steps", "steps=read /usr/tiny/greeting"]);
    assert_eq!(report["output"], json!([greeting]), "{report}");
}

#[test]
fn a_failed_download_leaves_what_was_installed() {
    let lab = lab_with("old");
    let site = Site::start();
    let install = || install_through(&lab, "NPM_CONFIG_REGISTRY", &format!("http://{}", site.host));
    pin(&lab, "npm", &tarball("new"));

    install().expect(125).says("answered 404").says("npm pack @a/tiny@1.0");
    site.page(TARBALL, "200 OK", tarball("bad"));
    install().expect(125).says("does not have the SHA-256");
    site.page(TARBALL, "302 Found\r\nlocation: /endless", "");
    install().expect(125).says("does not have the SHA-256");
    assert_eq!(files_in(&lab.path("cache")), []);
    lab.write("other", tarball("bad"));
    run(&lab, "install tiny.toml --from other").expect(125).says("no file with the SHA-256");
    assert_greets(&lab, "old");

    site.page(TARBALL, "200 OK", tarball("new"));
    install().expect(0);
    assert_greets(&lab, "new");
    site.seen();
    install().expect(0);
    assert_eq!(site.seen(), [""; 0], "the package is in the cache");
}

#[test]
fn a_wheel_comes_through_an_index_whose_password_stays_there() {
    let lab = Lab::new();
    let index = Site::start();
    let storage = Site::start();
    pin(&lab, "pypi", &wheel("hello"));
    let links = format!(
        r#"<a href="old-tiny.pack">a</a><a href="http://{}/tiny.pack#sha256=0">b</a>"#,
        storage.host
    );
    index.page("/simple/tiny/", "200 OK", links).demand_a_password();
    storage.page("/tiny.pack", "200 OK", wheel("hello"));

    install_through(&lab, "PIP_INDEX_URL", &format!("http://a:b%40@{}/simple", index.host))
        .expect(0);
    assert!(index.seen()[0].contains("authorization: Basic YTpiQA=="));
    assert!(!storage.seen()[0].contains("authorization"));
    assert_greets(&lab, "hello");
}

#[test]
fn mistakes_are_refused_by_name() {
    let lab = Lab::new();
    for (line, why) in [
        ("install cc --with numpy", "only for `fumehood install python`"),
        ("install cc --scientific", "did you mean `fumehood install python --scientific`"),
        ("install cc --name c", "a name, a digest and a key do not apply"),
        ("install cc --from nowhere", "cannot read nowhere"),
        ("install gcc", "or a runtime: python, cc"),
        ("run cc", "run `fumehood install cc`"),
    ] {
        run(&lab, line).expect(125).says(why);
    }
    pin(&lab, "npm", &tarball(""));
    let manifest = fs::read_to_string(lab.path("tiny.toml")).unwrap();
    for (from, to, why) in [
        ("summary", "sumary", "bad.toml:2:1: unknown field `sumary`"),
        ("\"p/share\"", "\"/etc\"", "/etc leads out of its packages"),
        ("\"tiny.pack\"", "\"../tiny.pack\"", "is not a file's name"),
        ("[\"p\"]", "[\"p/share\"]", "p/tiny.wasm was not unpacked"),
        ("/usr/tiny", "/data", "not a plain path in /usr"),
    ] {
        lab.write("bad.toml", manifest.replace(from, to));
        run(&lab, "install bad.toml --from .").expect(125).says(why);
    }
    lab.fumehood(&["install", probe(), "--name", "tiny"]).expect(0);
    run(&lab, "install tiny.toml --from saved").expect(125).says("another tiny is installed");
    run(&lab, "install tiny.toml --from saved --update").expect(0);
}

#[test]
fn a_thin_bundle_replays_once_its_runtime_is_installed() {
    let sender = lab_with("hello");
    assert_greets(&sender, "hello");
    let plan = sender.json(&["export", "last", "--thin", "-o", "thin.fume"]);
    assert!(plan["left_out"]["fumehood install tiny.toml"].as_u64().unwrap() > 100_000);
    assert!(plan["size"].as_u64().unwrap() < 2000, "{plan}");
    assert_eq!(sender.replay_elsewhere(), "identical");
    let thin = fs::read(sender.path("thin.fume")).unwrap();

    for receiver in [Lab::new(), lab_with("other")] {
        receiver.write("thin.fume", &thin);
        run(&receiver, "show thin.fume").expect(0);
        for command in ["replay thin.fume", "import thin.fume"] {
            run(&receiver, command).expect(125).says("run `fumehood install tiny.toml`");
        }
    }
    let receiver = lab_with("hello");
    receiver.write("thin.fume", &thin);
    assert_eq!(receiver.json(&["replay", "thin.fume"])["replay"], "identical");
    run(&receiver, "import thin.fume").expect(0);
    run(&receiver, "uninstall tiny").expect(0);
    assert_eq!(files_in(&receiver.path("../plugins")), []);
    assert_eq!(receiver.json(&["replay", "last"])["replay"], "identical");
}

#[test]
fn a_senders_command_is_shown_only_if_it_can_only_install() {
    let sender = Lab::new();
    pin(&sender, "npm", &tarball("hello"));
    fs::rename(sender.path("tiny.toml"), sender.path("a;b.toml")).unwrap();
    run(&sender, "install a;b.toml --from saved").expect(0);
    assert_greets(&sender, "hello");
    run(&sender, "export last --thin -o thin.fume").expect(0);
    run(&sender, "uninstall tiny").expect(0);
    let refusal = run(&sender, "replay thin.fume").expect(125).says("ask its sender");
    assert!(!holds(refusal.stderr.as_bytes(), "a;b"));
}
