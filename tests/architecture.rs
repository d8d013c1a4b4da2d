//! The shape of the source: which crate may use which, and that no modules import each other.

mod modules;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::common::{Lab, Output, checkout, files_in};
use modules::Modules;

/// The folders of host/. Each crate may use only those before it.
const ORDER: &[&str] = &[
    "format",
    "record",
    "table",
    "providers",
    "meter",
    "machine",
    "runtime",
    "workspace",
    "report",
    "eval",
    "mcp",
    "authoring",
    "cli",
    "python",
];

/// The ways to read the process's own variables.
const AMBIENT: [&str; 6] = [
    "env::var",
    "env::var_os",
    "env::vars",
    "env::vars_os",
    "env::home_dir",
    "Variables::of_process",
];

/// The modules of libraries that may. All others are handed their variables.
const MAY_READ_VARIABLES: &[&str] = &[
    "fumehood-runtime: variables",
    // These have public functions that need no runtime, such as `Guest::open`.
    "fumehood-runtime: description::fields",
    "fumehood-runtime: guest",
    "fumehood-runtime: http::secret",
    "fumehood-runtime: lock",
    "fumehood-runtime: signing",
    "fumehood-runtime: toolbox::file",
    // Git's settings are found as git finds them.
    "fumehood-runtime: files::hiding::git",
    // A helping process gets its job in a variable.
    "fumehood-eval: package::parquet::process",
    "fumehood-runtime: engine::compiler::process",
    "fumehood-runtime: engine::compiler::start",
];

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    rename: Option<String>,
    /// None for an ordinary one.
    kind: Option<String>,
    /// The platforms that it is for, if not all.
    target: Option<String>,
    path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Target {
    kind: Vec<String>,
    src_path: PathBuf,
}

static PACKAGES: LazyLock<Vec<Package>> = LazyLock::new(|| {
    ["", "plugins/js", "plugins/shell"].into_iter().flat_map(packages_of).collect()
});

fn packages_of(workspace: &str) -> Vec<Package> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let printed = Output::of(cargo.current_dir(checkout(workspace))).expect(0).stdout;
    let mut metadata: serde_json::Value = serde_json::from_str(&printed).unwrap();
    serde_json::from_value(metadata["packages"].take()).unwrap()
}

impl Package {
    /// The modules of its library and its binaries.
    fn modules(&self) -> Vec<Modules> {
        let is_own = |target: &&Target| !["test", "bench", "example"].contains(&&*target.kind[0]);
        self.targets.iter().filter(is_own).map(|target| Modules::read(&target.src_path)).collect()
    }

    /// All of its Rust, with its tests.
    fn text(&self) -> String {
        let folders = self.targets.iter().map(|target| target.src_path.parent().unwrap());
        let files = BTreeSet::from_iter(folders).into_iter().flat_map(files_in);
        let rust = files.filter(|(path, _)| path.extension().is_some_and(|kind| kind == "rs"));
        rust.map(|(_, bytes)| String::from_utf8(bytes).unwrap()).collect()
    }
}

/// A crate's place in [`ORDER`], if it is one of the host's.
fn place(folder: &Path) -> Option<usize> {
    folder.parent().filter(|parent| parent.ends_with("host"))?;
    let place = ORDER.iter().position(|name| folder.ends_with(name));
    Some(place.unwrap_or_else(|| panic!("give {folder:?} a place in ORDER")))
}

#[track_caller]
fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut faults = Vec::new();
    for package in &*PACKAGES {
        let circles = package.modules().into_iter().flat_map(|modules| modules.circles());
        faults.extend(circles.map(|import| format!("{}: {import}", package.name)));
    }
    assert_none(faults);
}

#[test]
fn a_circle_is_found_at_any_depth() {
    let lab = Lab::new();
    lab.write("lib.rs", "mod a;");
    lab.write("a/mod.rs", "mod b; mod c; pub use c::C; pub struct A(b::B);");
    lab.write("a/b/mod.rs", "mod deep; pub struct B(super::A);");
    lab.write("a/c.rs", "pub struct C(super::b::B);");
    let circles = |deep: &str| {
        lab.write("a/b/deep.rs", deep);
        Vec::from_iter(Modules::read(&lab.path("lib.rs")).circles()).join(", ")
    };
    assert_eq!(circles("use crate::a::C;"), "a::b -> a::c, a::c -> a::b");
    assert_eq!(circles("use super::B; use crate::a::A;"), "");
}

#[test]
fn the_libraries_are_handed_their_variables() {
    let mut readers = BTreeSet::new();
    for package in &*PACKAGES {
        let place = place(package.manifest_path.parent().unwrap());
        if place.is_none_or(|place| ["cli", "python"].contains(&ORDER[place])) {
            continue;
        }
        for modules in package.modules() {
            let found = AMBIENT.iter().flat_map(|way| modules.spelling(way));
            readers.extend(found.map(|module| format!("{}: {module}", package.name)));
        }
    }
    assert!(readers.contains(MAY_READ_VARIABLES[0]));
    readers.retain(|module| !MAY_READ_VARIABLES.contains(&module.as_str()));
    assert_none(Vec::from_iter(readers));
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    let circles = |b: &str| {
        let lab = Lab::new();
        lab.write("lib.rs", "mod a; mod b; mod c; pub use a::{A, inner::Inner as Deep}; use c::*;");
        lab.write("a/mod.rs", "pub mod inner; use crate::b::B; pub struct A;");
        lab.write("a/inner.rs", "pub struct Inner;");
        lab.write("b.rs", format!("pub struct B; {b}"));
        lab.write("c.rs", "pub struct C(crate::A);");
        Vec::from_iter(Modules::read(&lab.path("lib.rs")).circles()).join(", ")
    };
    for b in [
        "use crate::a::A;",
        "use crate::{A, b};",
        "use super::Deep as D;",
        "use crate::a::*;",
        "mod x { use super::super::A; }",
        "fn f() { use crate::{Deep, A}; }",
        "fn f() { dbg!(crate::A::new()); }",
    ] {
        assert_eq!(circles(b), "a -> b, b -> a", "{b}");
    }
    assert_eq!(circles("use crate::C;"), "a -> b, b -> c, c -> a");
    for b in ["#[cfg(test)] mod tests { use crate::A; }", "/// [`crate::A`]\nstruct D(std::a::A);"]
    {
        assert_eq!(circles(b), "", "{b}");
    }
}

#[test]
fn each_crate_of_the_host_uses_only_those_before_it() {
    let mut faults = Vec::new();
    for package in &*PACKAGES {
        let Some(own) = place(package.manifest_path.parent().unwrap()) else { continue };
        for used in &package.dependencies {
            if used.path.as_deref().and_then(place) > Some(own) {
                faults.push(format!("{} uses {}", package.name, used.name));
            }
        }
    }
    assert_none(faults);
}

#[test]
fn no_dependency_is_unused() {
    let mut faults = Vec::new();
    for package in &*PACKAGES {
        let modules = package.modules();
        let text = package.text();
        for declared in &package.dependencies {
            // One that is for no platform is there to pin a version.
            if declared.target.as_deref() == Some("cfg(any())") {
                continue;
            }
            let name = declared.rename.as_ref().unwrap_or(&declared.name).replace('-', "_");
            let is_used = match declared.kind.as_deref() {
                Some("dev") => text.contains(&format!("{name}::")),
                _ => modules.iter().any(|modules| modules.mention(&name)),
            };
            faults.extend((!is_used).then(|| format!("{} does not use {name}", package.name)));
        }
    }
    let root = fs::read_to_string(checkout("Cargo.toml")).unwrap();
    let shared =
        root.split("[workspace.dependencies]").nth(1).unwrap().split("\n[").next().unwrap();
    for (name, _) in shared.lines().filter_map(|line| line.split_once([' ', '.'])) {
        let mut all = PACKAGES.iter().flat_map(|package| &package.dependencies);
        if name.starts_with(char::is_alphabetic) && !all.any(|declared| declared.name == name) {
            faults.push(format!("no crate uses the workspace's {name}"));
        }
    }
    assert_none(faults);
}

/// A default checkout on Windows would have a text file in a link's place.
#[test]
fn the_tree_has_no_symbolic_link() {
    let listed =
        Output::of(Command::new("git").args(["ls-files", "--stage"]).current_dir(checkout("")));
    let listed = listed.expect(0).stdout;
    assert!(listed.contains("Cargo.toml"));
    assert_none(
        listed.lines().filter(|line| line.starts_with("120000")).map(String::from).collect(),
    );
}

#[test]
fn the_sdk_carries_an_exact_copy_of_the_contract() {
    let files = |folder: PathBuf| -> BTreeSet<_> {
        let relative =
            |(path, bytes): (PathBuf, _)| (path.strip_prefix(&folder).unwrap().to_owned(), bytes);
        files_in(&folder).into_iter().map(relative).collect()
    };
    assert!(
        files(checkout("wit")) == files(checkout("plugin-sdk/wit")),
        "run `cp -r wit plugin-sdk`"
    );
}
