//! `new`, and what `build` does with no toolchain.

use std::fs;

use crate::common::{Lab, Output, checkout, files_in, holds, probe};

#[test]
fn new_overwrites_nothing() {
    let lab = Lab::new();
    lab.write("a/.gitignore", "mine\n").write("a/notes.txt", "mine\n");
    lab.fumehood(&["new", "a", "--lang", "Python"]).expect(0);
    assert_eq!(fs::read_to_string(lab.path("a/.gitignore")).unwrap(), "mine\n");
    lab.write("b/src/lib.rs", "mine").write("c/cases", "a file").write("d", "a file");
    lab.shell("mkdir e && ln -s ../nowhere e/Cargo.toml").expect(0);

    let before = files_in(&lab.path(""));
    for (folder, taken) in [
        ("a", "a/cases"),
        ("b", "b/src/lib.rs"),
        ("c", "c/cases "),
        ("d", "d "),
        ("e", "e/Cargo.toml"),
    ] {
        lab.fumehood(&["new", folder]).expect(125).says(&format!("error: {taken}"));
    }
    assert!(files_in(&lab.path("")) == before);
}

#[test]
fn new_says_when_a_workspace_would_claim_the_project() {
    let lab = Lab::new();
    lab.write("Cargo.toml", "[workspace]\nmembers = ['plugins/*']\nexclude = ['plugins/b']\n");
    lab.fumehood(&["new", "plugins/a"]).expect(0).says("add \"plugins/a\" to `workspace.exclude`");
    for folder in ["plugins/b", "c"] {
        assert!(!lab.fumehood(&["new", folder]).expect(0).stderr.contains("exclude"));
    }
}

#[test]
fn a_missing_tool_is_named_with_its_fix() {
    let lab = Lab::new();
    let build = |folder| {
        Output::of(
            lab.command(&["build", folder])
                .env("PATH", lab.path("bin"))
                .env("FUMEHOOD_CACHE", lab.path("cache")),
        )
    };
    for (language, fix) in
        [("rust", "rustup"), ("python", "python3-venv"), ("js", "install Node.js")]
    {
        lab.fumehood(&["new", language, "--lang", language]).expect(0);
        build(language).expect(125).says("is not installed").says(fix);
    }
    // A compiler with no library for WebAssembly.
    lab.write("bin/rustc", "#!/bin/sh\necho \"$PWD\"\n").shell("chmod +x bin/rustc").expect(0);
    let refused = build("rust").expect(125).says("rustup target add wasm32-wasip2");
    refused.says("conda-forge rust rust-std-wasm32-unknown-unknown");
    build("bin").expect(125).says("fumehood new");
}

#[test]
fn a_component_from_elsewhere_gains_its_description() {
    let lab = Lab::new();
    let read = |name| fs::read(lab.path(name)).unwrap();
    for (from, to) in [(probe(), "a.wasm"), (probe(), "new/b.wasm"), ("new/b.wasm", "new/b.wasm")] {
        lab.fumehood(&["build", from, "-o", to]).expect(0);
        assert!(read(to) == read("a.wasm"));
    }
    assert!(holds(&read("a.wasm"), "fumehood:description"));
    assert_eq!(
        lab.json(&["describe", "a.wasm"])["tools"],
        lab.json(&["describe", probe()])["tools"]
    );
    assert_eq!(lab.json(&["run", "a.wasm", "echo", "count=3"])["output"]["count"], 3);

    lab.write("notes.txt", "mine");
    lab.fumehood(&["build", "a.wasm", "-o", "notes.txt"]).expect(125).says("is not WebAssembly");
    lab.fumehood(&["build", "a.wasm"]).expect(125).says("add -o");
    let command = checkout("fixtures/guests/cat.wat");
    lab.fumehood(&["build", command.to_str().unwrap(), "-o", "c.wasm"])
        .expect(125)
        .says("is not a plugin");
    lab.write(
        "bound.wat",
        r#"(module (import "__wbindgen_placeholder__" "__wbindgen_throw" (func)))"#,
    );
    lab.fumehood(&["build", "bound.wat", "-o", "c.wasm"])
        .expect(125)
        .says("wasm-bindgen's functions");
}
