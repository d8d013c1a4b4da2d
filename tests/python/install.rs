//! The ways in which `fumehood install python` can fail. None of them costs a build.

use std::fs;

use super::{installer, python};
use crate::common::{Lab, Output, files_in};

#[test]
fn without_it_the_error_says_how_to_get_it() {
    let run = Lab::new().fumehood(&["run", "python", "code=1"]);
    run.expect(125).says("python is not installed").says("`fumehood install python`");
}

#[test]
fn a_missing_python3_or_index_is_named() {
    let lab = Lab::new();
    let install = || {
        let mut install = lab.command(&["install", "python"]);
        install.env("FUMEHOOD_CACHE", lab.path("cache"));
        install
    };
    Output::of(install().env("PATH", "")).expect(125).says("python3 is not installed");
    // An environment with no pip is quick to make, and fails at the same step as one with no index.
    let real = "#!/bin/sh\nPATH=${PATH#*:} exec python3 \"$@\" --without-pip\n";
    lab.write("bin/python3", real).shell("chmod +x bin/python3").expect(0);
    let path = format!("{}:{}", lab.path("bin").display(), std::env::var("PATH").unwrap());
    let offline = Output::of(install().env("PATH", path)).expect(125);
    offline.says("pip cannot install componentize-py").says("PIP_INDEX_URL");
}

/// Writes a wheel with no code, into the lab's folder `index`, in the layout of a package index.
fn publish(lab: &Lab, name: &str, version: &str, tag: &str, requires: &str) {
    let info = format!("{name}-{version}.dist-info");
    let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}\n");
    lab.write(format!("{info}/METADATA"), metadata).write(format!("{info}/RECORD"), "");
    lab.write(format!("{info}/WHEEL"), format!("Wheel-Version: 1.0\nTag: {tag}\n"));
    let wheel = format!("index/{name}-{version}-{tag}.whl");
    lab.shell(&format!("mkdir -p index && python3 -m zipfile -c {wheel} {info}")).expect(0);
}

#[test]
fn a_package_that_cannot_be_had_is_named_and_the_old_python_stays() {
    let Some(_) = python() else { return };
    let lab = Lab::new();
    publish(&lab, "fast", "1.0", &format!("py3-none-linux_{}", std::env::consts::ARCH), "");
    // The host's Python may be older, but the marker is about the guest's.
    let needs_fast = r#"Requires-Dist: fast; python_version == "3.14" and sys_platform == "wasi""#;
    for version in ["1.0", "2.0"] {
        publish(&lab, "plots", version, "py3-none-any", needs_fast);
    }
    lab.write("plugins/python.wasm", "old");
    let refused = |requirement: &str| {
        let mut install = installer(&lab, &lab.path("plugins"));
        install.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", lab.path("index"));
        Output::of(install.arg(format!("--with={requirement}"))).expect(125)
    };
    for requirement in ["fast>=1", "plots"] {
        refused(requirement).says("no pure-Python wheel of fast, and native extensions are");
    }
    refused("plots==3").says("No matching distribution found for plots==3");
    refused("--pre").says("is not a package");
    assert_eq!(files_in(&lab.path("plugins")), [(lab.path("plugins/python.wasm"), b"old".into())]);
    assert!(!fs::exists(lab.store()).unwrap());
}
