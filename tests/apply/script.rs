//! A guest that carries out a list of file operations, and a way to see a folder whole.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::Value;

use crate::common::{Lab, Output};

/// Paths are relative to the guest's root. The guest exits with the error of one that fails.
#[derive(Clone, Copy)]
pub(super) enum Op<'a> {
    Put(&'a str, &'a [u8]),
    /// Sets a file's size.
    Size(&'a str, u64),
    Mkdir(&'a str),
    Rm(&'a str),
    Rmdir(&'a str),
    Mv(&'a str, &'a str),
    /// A symbolic link, and its target.
    Link(&'a str, &'a str),
    Executable(&'a str, bool),
    Crash,
}

const HEAD: &str = r#"(module
  (import "wasi_snapshot_preview1" "fd_prestat_get" (func $prestat (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_filestat_set_size" (func $size (param i32 i64) (result i32)))
  (import "wasi_snapshot_preview1" "path_create_directory" (func $mkdir (param i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_unlink_file" (func $rm (param i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_remove_directory" (func $rmdir (param i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_rename" (func $mv (param i32 i32 i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_symlink" (func $link (param i32 i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (import "fumehood" "set_executable" (func $executable (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 16)
  (global $root (mut i32) (i32.const 2))
  (func $must (param i32) (if (local.get 0) (then (call $exit (local.get 0)))))
  (func $create (param i32 i32 i32) (result i32)
    (call $must (call $open (global.get $root) (i32.const 1) (local.get 0) (local.get 1) (local.get 2)
      (i64.const 0x400042) (i64.const 0) (i32.const 0) (i32.const 0)))
    (i32.load (i32.const 0)))
  (func $fill (param i32 i32 i32) (result i32)
    (i32.store (i32.const 8) (local.get 1)) (i32.store (i32.const 12) (local.get 2))
    (call $write (local.get 0) (i32.const 8) (i32.const 1) (i32.const 0)))
  (func (export "_start")
    ;; The root is the last folder that is open.
    (loop (if (i32.eqz (call $prestat (i32.add (global.get $root) (i32.const 1)) (i32.const 0)))
      (then (global.set $root (i32.add (global.get $root) (i32.const 1))) (br 1))))
"#;

fn module(ops: &[Op<'_>]) -> String {
    let mut data = Vec::new();
    let mut text = |bytes: &dyn AsRef<[u8]>| {
        let (at, bytes) = (16 + data.len(), bytes.as_ref());
        data.extend_from_slice(bytes);
        format!("(i32.const {at}) (i32.const {})", bytes.len())
    };
    let (mut wat, root) = (HEAD.to_owned(), "(global.get $root)");
    for op in ops {
        let call = match *op {
            Op::Put(path, bytes) => {
                format!("call $fill (call $create {} (i32.const 9)) {}", text(&path), text(&bytes))
            }
            Op::Size(path, size) => format!(
                "call $size (call $create {} (i32.const 1)) (i64.const {size})",
                text(&path)
            ),
            Op::Mkdir(path) => format!("call $mkdir {root} {}", text(&path)),
            Op::Rm(path) => format!("call $rm {root} {}", text(&path)),
            Op::Rmdir(path) => format!("call $rmdir {root} {}", text(&path)),
            Op::Mv(from, to) => format!("call $mv {root} {} {root} {}", text(&from), text(&to)),
            Op::Link(path, to) => format!("call $link {} {root} {}", text(&to), text(&path)),
            Op::Executable(path, flag) => {
                format!("call $executable {root} {} (i32.const {})", text(&path), u8::from(flag))
            }
            Op::Crash => "unreachable".to_owned(),
        };
        writeln!(wat, "(call $must ({call}))").unwrap();
    }
    let data: String = data.iter().map(|byte| format!("\\{byte:02x}")).collect();
    format!("{wat}) (data (i32.const 16) \"{data}\"))")
}

/// Runs the operations with these options.
pub(super) fn run(lab: &Lab, ops: &[Op<'_>], options: &[&str]) -> Output {
    lab.write("guest.wat", module(ops));
    lab.fumehood(&[&["run", "guest.wat"], options].concat())
}

/// A lab with a folder `w` that a shell script has filled, in which the operations have been run.
#[track_caller]
pub(super) fn overlaid(setup: &str, ops: &[Op<'_>], options: &[&str]) -> Lab {
    let lab = Lab::new();
    lab.shell(&format!("set -e; umask 022; mkdir w; cd w; {setup}")).expect(0);
    run(&lab, ops, &[&["--overlay", "w:/w"], options].concat()).expect(0);
    lab
}

/// All that a folder holds: each path's kind, mode and content.
pub(super) fn tree(folder: &Path) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, metadata) =
            (entry.file_name().into_string().unwrap(), entry.metadata().unwrap());
        let mode = metadata.permissions().mode() & 0o7777;
        let what = match metadata.file_type() {
            kind if kind.is_dir() => {
                let inside = tree(&entry.path()).into_iter();
                found.extend(inside.map(|(path, what)| (format!("{name}/{path}"), what)));
                format!("dir {mode:o}")
            }
            kind if kind.is_file() => match fs::read(entry.path()).unwrap() {
                bytes if bytes.len() > 200 => format!("{mode:o} {}", blake3::hash(&bytes)),
                bytes => format!("{mode:o} {}", bytes.escape_ascii()),
            },
            kind if kind.is_symlink() => {
                format!("-> {}", fs::read_link(entry.path()).unwrap().display())
            }
            _ => "special".to_owned(),
        };
        found.insert(name, what);
    }
    found
}

/// Asserts all that a folder holds, given as `PATH: WHAT`.
#[track_caller]
pub(super) fn assert_tree(lab: &Lab, folder: &str, expected: &[&str]) {
    let found = tree(&lab.path(folder));
    let found: Vec<String> = found.iter().map(|(path, what)| format!("{path}: {what}")).collect();
    assert_eq!(found, expected);
}

/// Runs `apply last` under a known umask.
pub(super) fn apply(lab: &Lab, options: &str) -> Output {
    lab.shell(&format!("umask 022; $FUMEHOOD apply last {options}"))
}

/// `PATH REASON` for each conflict in a report.
pub(super) fn conflicts(report: &Value) -> Vec<String> {
    let targets = report["targets"].as_array().unwrap();
    let changes = targets.iter().flat_map(|target| target["changes"].as_array().unwrap());
    changes
        .filter_map(|change| {
            Some(format!("{} {}", change["path"].as_str()?, change["reason"].as_str()?))
        })
        .collect()
}
