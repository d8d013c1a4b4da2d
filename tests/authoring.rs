//! Writing a plugin: `new`, `build` and `test`. Builds are dear, so each language's one build serves the
//! tutorial and the SDK's own tests.

mod cases;
mod projects;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::common::{BINARY, Lab, Output, checkout, files_in, holds, kept, optional};
use crate::manual::guide::Guide;

const TUTORIAL: &str = "docs/guides/write-a-verifier.md";

/// Runs a line of shell in a folder of the lab, with `fumehood`, the toolchains and their registries
/// within reach, and with a home of its own.
pub(crate) fn shell(lab: &Lab, folder: &str, line: &str) -> Output {
    let mut bash = lab.program("bash");
    bash.args(["-c", line]).current_dir(lab.path(folder));
    with_toolchains(lab, &mut bash);
    Output::of(&mut bash)
}

fn with_toolchains(lab: &Lab, command: &mut Command) {
    let passed = ["_PROXY", "CERT", "CA_BUNDLE", "PIP_", "NPM_CONFIG_", "PYENV_"];
    let is_passed = |name: &str| passed.iter().any(|part| name.to_uppercase().contains(part));
    command.envs(std::env::vars().filter(|(name, _)| is_passed(name)));
    let cargo = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    command
        .env("CARGO_HOME", cargo.unwrap_or_else(|| std::env::home_dir().unwrap().join(".cargo")));
    let first = [Path::new(BINARY).parent().unwrap().to_owned(), checkout(".tools/rust/bin")];
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(first.into_iter().chain(std::env::split_paths(&path)));
    command.env("PATH", path.unwrap()).env("HOME", lab.path("home"));
}

/// Gives the project the `target` folder of the last test run, so that it builds only what has changed.
fn keep_builds(lab: &Lab, name: &str, builders: &[&str]) -> fs::File {
    let (folder, lock) = kept(&format!("authoring-{name}"), builders);
    std::os::unix::fs::symlink(folder, lab.path("sorted/target")).unwrap();
    lock
}

/// Edits a file of the lab.
fn edit(lab: &Lab, name: &str, change: impl FnOnce(String) -> String) {
    lab.write(name, change(fs::read_to_string(lab.path(name)).unwrap()));
}

/// The checks that failed, as `CASE` or `CASE: PROBE`.
fn failures(checks: &[Value]) -> Vec<String> {
    let name = |check: &Value| {
        let parts = ["case", "probe"].into_iter().filter_map(|key| check[key].as_str());
        parts.collect::<Vec<_>>().join(": ")
    };
    checks.iter().filter(|check| check["status"] == "failed").map(name).collect()
}

/// Follows the tutorial with more tools beside the generated one, and then tests those.
fn follow_with_extras(
    lab: &Lab,
    language: &str,
    fixtures: &str,
    import: impl FnOnce(),
) -> fs::File {
    let mut tutorial = Guide::new(lab, TUTORIAL, language);
    tutorial.follow_until("Build it");
    let lock = keep_builds(
        lab,
        fixtures,
        &["host/authoring/src/build", "host/authoring/src/python", "wit"],
    );
    let fixtures = checkout("fixtures/authoring").join(fixtures);
    for (path, bytes) in files_in(&fixtures) {
        lab.write(Path::new("sorted").join(path.strip_prefix(&fixtures).unwrap()), bytes);
    }
    lab.write("sorted/shared.toml", fs::read(fixtures.with_file_name("shared.toml")).unwrap());
    import();
    tutorial.finish();

    for cases in ["shared.toml", "sdk.toml"] {
        let tested = shell(lab, "sorted", &format!("fumehood test {cases}")).expect(0);
        assert!(!tested.stderr.contains("building"), "{}", tested.stderr);
    }
    let saved = lab.json(&["run", "sorted/sorted.wasm", "save"]);
    assert_eq!(saved["stdout"].as_str().unwrap().trim_end(), "printed");
    assert!(saved["stderr"].as_str().unwrap().contains("logged"));
    lab.fumehood(&["run", "sorted/sorted.wasm", "save", "typo=1"]).expect(125).says("typo");
    // Printing a traceback looks for no file.
    let thrown = lab.json(&["run", "sorted/sorted.wasm", "stumble", "how=throw"]);
    assert_eq!((&thrown["outcome"], &thrown["denied"]), (&"error".into(), &Value::Array(vec![])));
    lock
}

#[test]
fn the_tutorial_works_in_rust_and_builds_the_same_anywhere() {
    let Some(_) = optional(checkout(".tools/rust/bin/cargo")) else { return };
    let lab = Lab::new();
    let read = |name: &str| fs::read(lab.path(name)).unwrap();
    let mut tutorial = Guide::new(&lab, TUTORIAL, "Rust");
    tutorial.follow_until("Build it");
    let _lock = keep_builds(&lab, "rust", &[]);
    let lock = read("sorted/Cargo.lock");
    assert!(fs::read_to_string(lab.path("sorted/src/lib.rs")).unwrap().lines().count() < 30);
    tutorial.follow_until("Find a hole");
    let component = read("sorted/sorted.wasm");
    assert!(component.len() < 350_000, "{}", component.len());
    assert!(
        !holds(&component, lab.path("").to_str().unwrap()) && !holds(&component, "registry/src")
    );
    assert!(read("sorted/Cargo.lock") == lock, "the template's Cargo.lock is out of date");
    tutorial.finish();

    // In somebody's workspace, under their flags, with the SDK to be restored. Only the macros, which
    // are built for the host, are carried over.
    lab.write("theirs/Cargo.toml", "[workspace]\n[profile.release]\nopt-level = 0\n");
    let elsewhere = "fumehood new 'a b/sorted' && cd 'a b/sorted' && rm -r fumehood-sdk && mkdir target &&
        cp -a ../../../sorted/target/release target && RUSTFLAGS=-Copt-level=1 fumehood build -o ../../../again.wasm";
    shell(&lab, "theirs", elsewhere).expect(0).says("Compiling serde_json");
    assert!(read("again.wasm") == component);

    let import = r#"
        #[link(wasm_import_module = "__wbindgen_placeholder__")]
        unsafe extern "C" { safe fn __wbindgen_describe(value: u32); }
        #[verifier] fn bound(_: Input) -> Result<Verdict> { __wbindgen_describe(0); Ok(Verdict::pass("")) }"#;
    edit(&lab, "sorted/src/lib.rs", |source| source + import);
    shell(&lab, "sorted", "fumehood build")
        .expect(125)
        .says("-i wasm-bindgen` shows which dependency");
}

#[test]
fn the_tutorial_works_in_python_and_the_probes_find_each_hole() {
    let lab = Lab::new();
    let _lock = follow_with_extras(&lab, "Python", "python", || {
        edit(&lab, "sorted/plugin.py", |source| source + "import extras\n");
        edit(&lab, "sorted/pyproject.toml", |text| text.replace("[]", "[\"packaging==25.0\"]"));
    });
    let holes = shell(&lab, "sorted", "fumehood test holes.toml --json").expect(1).json_lines();
    let expected = ["forgiving: missing", "spot check: seed", "each file: empty", "misdeclared"];
    assert_eq!(failures(&holes), expected, "{holes:#?}");
    let misfit = holes.last().unwrap()["message"].as_str().unwrap();
    assert!(misfit.starts_with("the output does not fit its schema"), "{misfit}");

    // A changed source is built again, and a mistake in it is named.
    edit(&lab, "sorted/extras.py", |source| source.replace("how: str", "how"));
    shell(&lab, "sorted", "fumehood test").expect(125).says("the tool stumble: `how` needs a type");
}

#[test]
fn the_tutorial_works_in_javascript() {
    let lab = Lab::new();
    let _lock = follow_with_extras(&lab, "JavaScript", "js", || {
        edit(&lab, "sorted/plugin.js", |source| source + "export * from './extras.js';\n");
    });
    let native = r#"import { check } from "./plugin.js";
        console.log(check({ challenge: "cases/fruit.txt", submission: "cases/fruit.txt" }).verdict)"#;
    edit(&lab, "sorted/extras.js", |_| "import 'node:fs';".to_owned());
    let printed = shell(&lab, "sorted", &format!("node --input-type=module -e '{native}'"));
    assert_eq!(printed.expect(0).stdout, "fail\n");
    shell(&lab, "sorted", "fumehood test").expect(125).says("use `fs` from fumehood-sdk");
}
