//! `fumehood install python` and its packages. Nothing here builds an interpreter.

use std::fs;
use std::process::Command;

use super::{installer, python};
use crate::common::{Lab, Output, files_in};

#[test]
fn without_it_the_error_says_how_to_get_it() {
    let run = Lab::new().fumehood(&["run", "python", "code=1"]);
    run.expect(125).says("python is not installed").says("`fumehood install python`");
}

#[test]
fn a_missing_python3_is_named() {
    let Some(_) = python() else { return };
    let lab = Lab::new();
    let mut install = installer(&lab, &lab.path("plugins"));
    // With pip in the cache, no python3 would be looked for.
    install.args(["--with", "pytest"]).env("FUMEHOOD_CACHE", lab.path("empty"));
    Output::of(install.env("PATH", "")).expect(125).says("python3 is not installed");
}

const PURE: &str = "py3-none-any";
const NATIVE: &str = "cp312-cp312-manylinux2014_x86_64";

/// A lab with a package index of its own.
struct Index(Lab);

impl Index {
    fn new() -> Option<Self> {
        python().map(|_| Self(Lab::new()))
    }

    /// Publishes a wheel of one package, which has an extension module unless it is pure.
    fn publish(&self, package: &str, tag: &str, requires: &str, code: &str) {
        let Self(lab) = self;
        let (name, version) = package.split_once('-').unwrap();
        let info = format!("wheel/{package}.dist-info");
        let metadata =
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}\n");
        lab.write(format!("{info}/METADATA"), metadata);
        lab.write(format!("{info}/WHEEL"), format!("Wheel-Version: 1.0\nTag: {tag}\n"));
        let scripts = format!("[console_scripts]\n{name} = {name}:main\n");
        lab.write(format!("{info}/entry_points.txt"), scripts);
        lab.write(format!("wheel/{name}/__init__.py"), code);
        if tag != PURE {
            lab.write(format!("wheel/{name}/_c.cpython-312-x86_64-linux-gnu.so"), "\x7fELF");
        }
        let zip = format!("python3 -m zipfile -c index/{package}-{tag}.whl wheel/*");
        lab.shell(&format!("mkdir -p index && {zip} && rm -r wheel")).expect(0);
    }

    fn install(&self, args: &[&str]) -> Output {
        let mut install = installer(&self.0, &self.0.path("plugins"));
        install.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", self.0.path("index"));
        Output::of(install.args(args))
    }

    fn run(&self, code: &str) -> Command {
        let mut run = self.0.command(&["run", "python", &format!("code={code}")]);
        run.env("FUMEHOOD_PLUGINS", self.0.path("plugins"));
        run
    }
}

#[test]
fn a_refusal_gives_the_true_reason_and_the_old_python_stays() {
    let Some(index) = Index::new() else { return };
    let lab = &index.0;
    // The host's Python may be older, but the marker is about the guest's.
    let needs = r#"Requires-Dist: source; python_version == "3.14" and sys_platform == "wasi""#;
    index.publish("plots-2.0", PURE, needs, "");
    index.publish("plots-1.0", PURE, "", "");
    index.publish("windows-1.0", "cp314-cp314-win_amd64", "", "");
    lab.write("index/source-1.0.tar.gz", "").write("plugins/python.wasm", "old");
    lab.write("hashed.txt", format!("plots==1.0 \\\n  --hash=sha256:{}\n", "0".repeat(64)));
    lab.write("built/setup.py", "open('ran', 'w')").write("built/pyproject.toml", "");
    for (requirement, reason) in [
        ("plots==2.0", "source is published only as source"),
        ("plots", "pip fell back to plots 1.0"),
        ("plots==3", "No matching distribution found for plots==3"),
        ("windows", "windows has only wheels for other systems"),
        ("numpy", "`fumehood install python --scientific`"),
        ("hashed.txt", "none of the hashes"),
        ("./built", "does not list its dependencies"),
        ("index/source-1.0.tar.gz", "would have to run outside a sandbox"),
        ("--pre", "is not a package"),
    ] {
        index.install(&[&format!("--with={requirement}")]).expect(125).says(reason);
    }
    assert_eq!(files_in(&lab.path("plugins")), [(lab.path("plugins/python.wasm"), b"old".into())]);
    assert!(!fs::exists(lab.store()).unwrap() && !lab.path("built/ran").exists());
}

#[test]
fn packages_are_added_and_removed_beside_the_same_interpreter() {
    let Some(index) = Index::new() else { return };
    let lab = &index.0;
    lab.shell(&format!("cp -R '{}' plugins", python().unwrap().display())).expect(0);
    let optional = "try: from . import _c\nexcept ImportError: pass\nmain = lambda: print('slow')";
    index.publish("optional-1.0", NATIVE, "", optional);
    index.publish("user-1.0", PURE, "Requires-Dist: optional", "");
    index.publish("needy-1.0", NATIVE, "", "from . import _c");
    // As PowerShell saves one.
    let listed = "\u{feff}# Pinned\r\nuser==1.0  # ours\r\nabsent; sys_platform == 'win32'\r\n";
    lab.write("all.txt", Vec::from_iter(listed.encode_utf16().flat_map(u16::to_le_bytes)));

    let added = index.install(&["--with", "-r", "all.txt"]).expect(0).says("sympy==");
    assert!(!added.stderr.contains("building python"), "{}", added.stderr);
    let code = "import subprocess, sympy, user; subprocess.run(['optional'], check=True)";
    assert_eq!(Output::of(&mut index.run(code)).expect(0).stdout, "slow\n");

    index.install(&["--with", "needy"]).expect(125).says("needy cannot work without native code");
    index.install(&["--without", "optional"]).expect(125).says("user needs optional");
    index.install(&["--without", "user"]).expect(0).says("optional==1.0");
    Output::of(&mut index.run("import user")).expect(2).says("No module named 'user'");
}
