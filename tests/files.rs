//! The `files` plugin, on a folder that is mounted as the server mounts a workspace.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::common::Lab;

/// The server cuts a result at this many bytes of JSON.
const CUT: usize = 40 << 10;
const WORKSPACE: [&str; 2] = ["--overlay=w:/workspace", "--env=PWD=/workspace"];

fn lab(files: &[(&str, &[u8])]) -> Lab {
    let lab = Lab::new();
    fs::create_dir(lab.path("w")).unwrap();
    for (name, bytes) in files {
        lab.write(format!("w/{name}"), bytes);
    }
    lab
}

fn run(lab: &Lab, tool: &str, input: &Value, options: &[&str]) -> Value {
    let input = input.to_string();
    lab.json(&[&["run", "files", tool, "--input", &input], &WORKSPACE[..], options].concat())
}

#[track_caller]
fn call(lab: &Lab, tool: &str, input: Value) -> Value {
    let mut report = run(lab, tool, &input, &[]);
    assert_eq!(report["outcome"], "ok", "{input}: {}", report["error"]);
    assert!(report["output"].to_string().len() < CUT);
    report["output"].take()
}

fn changes(lab: &Lab) -> Value {
    lab.json(&["show", "last"])["result"]["changes"].take()
}

/// Asserts that a call fails with a message, and has changed nothing.
#[track_caller]
fn refused(lab: &Lab, tool: &str, input: Value, message: &str) {
    let report = run(lab, tool, &input, &[]);
    assert_eq!(report["outcome"], "error", "{input}: {report}");
    assert!(report["error"].as_str().unwrap().contains(message), "{input}: {}", report["error"]);
    if matches!(tool, "write" | "edit" | "move" | "delete") {
        assert_eq!(changes(lab), Value::Null, "{input}");
    }
}

/// Makes a call, and applies its changes to the folder.
#[track_caller]
fn apply(lab: &Lab, tool: &str, input: Value) -> Value {
    let output = call(lab, tool, input);
    assert!(changes(lab).is_object());
    lab.fumehood(&["apply", "last", "--yes"]).expect(0);
    output
}

/// Every page of a result.
fn pages(mut input: Value, mut call: impl FnMut(Value) -> Value) -> Vec<Value> {
    let mut pages = vec![call(input.clone())];
    while let Some(next) = pages.last().unwrap()["next"].as_object() {
        input.as_object_mut().unwrap().extend(next.clone());
        pages.push(call(input.clone()));
        assert!(pages.len() < 20);
    }
    pages
}

fn joined(pages: &[Value], field: &str) -> String {
    pages.iter().map(|page| page[field].as_str().unwrap()).collect()
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
}

#[test]
fn read_gives_the_same_lines_in_any_encoding() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all("a\ncafé\nc".as_bytes()).unwrap();
    let files: [(&str, &[u8]); 4] = [
        ("bom", "\u{feff}a\r\ncafé\r\nc".as_bytes()),
        ("le", &utf16("a\r\ncafé\r\nc", u16::to_le_bytes)),
        ("be", &utf16("a\ncafé\nc", u16::to_be_bytes)),
        ("gz", &gzip.finish().unwrap()),
    ];
    let lab = lab(&files);
    for (name, _) in files {
        let read = call(&lab, "read", json!({"path": name, "end_line": 2}));
        assert_eq!((&read["content"], &read["total_lines"]), (&json!("a\ncafé\n"), &json!(3)));
    }
    assert_eq!(
        call(&lab, "read", json!({"path": "/workspace/x/../le", "start_line": -1})),
        json!({"path": "le", "content": "c", "start_line": 3, "end_line": 3, "total_lines": 3,
               "encoding": "UTF-16LE", "crlf": true})
    );
    lab.write("w/latin", b"caf\xe9");
    refused(&lab, "grep", json!({"path": "latin", "pattern": "café"}), "is not UTF-8");
    let read = lab.fumehood(&["run", "files", "read", "path=@w/latin"]).expect(0).json();
    assert_eq!(read["encoding"], "UTF-8 with invalid bytes");
    assert_eq!(read["path"], "/in/path/latin");
}

#[test]
fn read_pages_through_many_lines_and_long_ones() {
    let text = "line \"\u{1}\"\n".repeat(4000) + &"é".repeat(50_000) + "\nend\n";
    let lab = lab(&[("a", text.as_bytes())]);
    let pages = pages(json!({"path": "a"}), |input| call(&lab, "read", input));
    assert_eq!(joined(&pages, "content"), text);
}

#[test]
fn read_says_what_it_cannot_read() {
    let lab = lab(&[("d/a", b"1\n"), ("png", b"\x89PNG\0\0"), ("empty", b"")]);
    fs::File::create(lab.path("w/huge")).unwrap().set_len(1 << 33).unwrap();
    assert_eq!(call(&lab, "read", json!({"path": "empty"}))["content"], "");
    refused(&lab, "read", json!({"path": "png"}), "6 bytes of binary data");
    refused(&lab, "read", json!({"path": "d"}), "it is a folder");
    refused(&lab, "read", json!({"path": "huge"}), "limit of 128 MiB");
    refused(&lab, "read", json!({"path": "d/a", "start_line": 2}), "has 1 lines");
}

#[test]
fn list_and_glob_follow_no_link() {
    let lab = lab(&[("a.rs", b"12"), ("src/b.rs", b""), ("src/c.h", b""), ("src/x/d.rs", b"")]);
    symlink(".", lab.path("w/loop")).unwrap();
    assert_eq!(
        call(&lab, "list", json!({})),
        json!({"entries": [{"path": "a.rs", "kind": "file", "size": 2},
            {"path": "loop", "kind": "link"}, {"path": "src", "kind": "folder"}]})
    );
    let listed = pages(json!({"depth": 9, "limit": 4}), |input| call(&lab, "list", input));
    assert_eq!(listed[1]["entries"][2]["path"], "src/x/d.rs");
    for (pattern, paths) in [
        ("*.rs", json!(["a.rs", "src/b.rs", "src/x/d.rs"])),
        ("./*.rs", json!(["a.rs"])),
        ("/workspace/src/*.{rs,h}", json!(["src/b.rs", "src/c.h"])),
        ("src/**/*.rs", json!(["src/b.rs", "src/x/d.rs"])),
        ("**/", json!(["src/", "src/x/"])),
        ("absent/*", json!([])),
    ] {
        assert_eq!(call(&lab, "glob", json!({"pattern": pattern})), json!({"paths": paths}));
    }
    refused(&lab, "glob", json!({"pattern": "[a"}), "is not valid");
}

#[test]
fn grep_searches_text_files_and_names_those_that_it_skips() {
    let lab = lab(&[
        ("a.py", b"1\r\nf(x)\r\n3\r\nf(x)\r\n5\r\n6\r\n"),
        ("bin", b"f(x)\0"),
        ("src/b.c", &utf16("F(X)\n", u16::to_le_bytes)),
    ]);
    symlink("a.py", lab.path("w/link")).unwrap();
    fs::File::create(lab.path("w/huge")).unwrap().set_len(1 << 33).unwrap();
    let found = call(&lab, "grep", json!({"pattern": r"^f\(.\)$", "context": 1}));
    let lines = ["1-1", "2:f(x)", "3-3", "4:f(x)", "5-5"];
    assert_eq!(found["files"], json!([{"path": "a.py", "lines": lines}]));
    assert!(found["skipped"][0].as_str().unwrap().starts_with("huge: "));
    assert_eq!(lab.replay_elsewhere(), "identical");
    for (glob, path) in [("*.c", "src/b.c"), ("src/**", "src/b.c"), ("!src", "a.py")] {
        let input = json!({"pattern": "f(x", "fixed": true, "ignore_case": true,
                           "files_only": true, "glob": glob});
        assert_eq!(call(&lab, "grep", input)["files"], json!([{"path": path}]));
    }
    refused(&lab, "grep", json!({"pattern": "f(x"}), "unclosed group; set fixed");
}

#[test]
fn grep_pages_by_size_and_cuts_long_lines_around_the_match() {
    let text = format!("{}needle{}\n", "é".repeat(300), "y".repeat(600)).repeat(100);
    let lab = lab(&[("a", text.as_bytes()), ("b", text.as_bytes())]);
    let pages =
        pages(json!({"pattern": "needle", "limit": 999}), |input| call(&lab, "grep", input));
    let files = pages.iter().flat_map(|page| page["files"].as_array().unwrap());
    let lines: Vec<&Value> = files.flat_map(|file| file["lines"].as_array().unwrap()).collect();
    assert_eq!((pages.len(), lines.len()), (2, 200));
    for (index, line) in lines.into_iter().enumerate() {
        let (number, before, after) = (index % 100 + 1, "é".repeat(50), "y".repeat(194));
        assert_eq!(*line, format!("{number}:…{before}needle{after}…"));
    }
}

#[test]
fn edit_keeps_every_other_byte() {
    let le = |text| utf16(text, u16::to_le_bytes);
    let cases: [(&[u8], &str, &str, &[u8]); 7] = [
        (b"\xef\xbb\xbfa\r\nb\r\nc", "a\nb", "x\ny\nz", b"\xef\xbb\xbfx\r\ny\r\nz\r\nc"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\nb\r\nc\nd\r\n", "a\nb\nc\n", "a\nB\nc\n", b"a\nB\r\nc\nd\r\n"),
        (b"a\r\nb\r\n", "\r\n", "\n", b"a\nb\n"),
        (b"caf\xe9 \x81", "ca", "Ca", b"Caf\xe9 \x81"),
        (b"\xc3\xa9 \xff a a", "a", "ü", b"\xc3\xa9 \xff \xc3\xbc \xc3\xbc"),
        (&le("a\r\n😀\r\n"), "a\n😀", "é\n", &le("é\r\n\r\n")),
    ];
    for (before, old, new, after) in cases {
        let lab = lab(&[("f", before)]);
        call(&lab, "edit", json!({"path": "f", "old": old, "new": new, "all": true}));
        assert_eq!(lab.fumehood(&["cat", "last", "/workspace/f"]).bytes, after, "{old:?}");
    }
}

#[test]
fn edit_explains_a_text_that_is_absent_or_ambiguous() {
    let lab = lab(&[("f", b"aaa\nif x:\n\treturn 1\nif y:\n"), ("latin", b"caf\xe9")]);
    for (old, message) in [
        ("if", "occurs 2 times, on lines 2, 4"),
        ("aa", "overlapping places"),
        ("if x:\n    return 1", "only in whitespace from the text at line 2:\nif x:\n\treturn 1"),
        ("if x:\n\treturn 2", "first line is in the text at line 2"),
        ("else", "read the file again"),
        ("", "old is empty"),
    ] {
        refused(&lab, "edit", json!({"path": "f", "old": old, "new": "z"}), message);
    }
    refused(&lab, "edit", json!({"path": "latin", "old": "c", "new": "λ"}), "must be ASCII");
}

#[test]
fn write_move_and_delete_change_what_they_name() {
    let lab = lab(&[("keep/k", b"k"), ("old", b"old")]);
    let written = apply(&lab, "write", json!({"path": "a/b/c", "content": "é\r\n"}));
    assert_eq!(written, json!({"path": "a/b/c", "bytes": 4, "created": true}));
    apply(&lab, "move", json!({"from": "a/b", "to": "x/y"}));
    apply(&lab, "move", json!({"from": "x/y/c", "to": "old", "overwrite": true}));
    assert_eq!(fs::read_to_string(lab.path("w/old")).unwrap(), "é\r\n");
    symlink("../keep", lab.path("w/x/link")).unwrap();
    assert_eq!(apply(&lab, "delete", json!({"path": "x", "recursive": true}))["deleted"], 3);
    assert!(!lab.path("w/x").exists() && lab.path("w/keep/k").exists());
}

#[test]
fn a_refused_change_leaves_nothing_behind() {
    let lab = lab(&[("d/z", b"z"), ("a", b"a"), ("b", b"b")]);
    symlink("nowhere", lab.path("w/dangling")).unwrap();
    lab.shell("mkfifo w/d/pipe").expect(0);
    let long = format!("new/deep/{}", "n".repeat(300));
    for (tool, input, message) in [
        ("write", json!({"path": long, "content": ""}), "too long"),
        ("write", json!({"path": "a/x/y", "content": ""}), "a is a file"),
        ("write", json!({"path": "new/", "content": ""}), "names a folder"),
        ("move", json!({"from": "a", "to": "b"}), "set overwrite"),
        ("move", json!({"from": "a", "to": "dangling"}), "set overwrite"),
        ("move", json!({"from": "a", "to": "d", "overwrite": true}), "such as d/a"),
        ("move", json!({"from": "a", "to": long}), "too long"),
        ("move", json!({"from": "d", "to": "d/e/f"}), "into itself"),
        ("delete", json!({"path": "d"}), "set recursive"),
        ("delete", json!({"path": "d", "recursive": true}), "nothing was deleted"),
        ("delete", json!({"path": "d/..", "recursive": true}), "top folder"),
    ] {
        refused(&lab, tool, input, message);
    }
}

/// Names as macOS writes them, and as they are typed.
const STORED: &str = "Mu\u{308}ller/9.05\u{202f}AM.txt";
const TYPED: &str = "Müller/9.05 AM.txt";

#[test]
fn a_name_in_another_unicode_form_or_with_another_space_is_found() {
    let lab = lab(&[(STORED, b"a\n"), ("other", b"b\n")]);
    assert_eq!(call(&lab, "read", json!({"path": TYPED}))["path"], STORED);
    assert_eq!(call(&lab, "list", json!({"path": "Müller"}))["entries"][0]["path"], STORED);
    for pattern in [TYPED, "* AM.txt", "Mü*/*"] {
        assert_eq!(call(&lab, "glob", json!({"pattern": pattern}))["paths"], json!([STORED]));
    }
    for input in [json!({"pattern": "a", "path": TYPED}), json!({"pattern": "a", "glob": TYPED})] {
        assert_eq!(call(&lab, "grep", input)["files"][0]["path"], STORED);
    }
    let compared = call(&lab, "diff", json!({"path": "other", "other": TYPED}));
    assert!(compared["diff"].as_str().unwrap().ends_with("-b\n+a\n"));

    lab.write("o/gone\u{a0}now", "g\n").write("changed", "[\"gone\u{a0}now\"]");
    let mounts = ["--mount=o:/original", "--mount=changed:/changed"];
    let deleted = run(&lab, "diff", &json!({"path": "gone now"}), &mounts);
    assert!(deleted["output"]["diff"].as_str().unwrap().ends_with("-g\n"), "{deleted}");
}

#[test]
fn no_change_makes_a_look_alike_twin() {
    let lab = lab(&[(STORED, b"a"), ("other", b"other")]);
    let written = apply(&lab, "write", json!({"path": TYPED, "content": "b"}));
    assert_eq!(written, json!({"path": STORED, "bytes": 1, "created": false}));
    apply(&lab, "edit", json!({"path": TYPED, "old": "b", "new": "c"}));
    refused(&lab, "move", json!({"from": "other", "to": TYPED}), "set overwrite");
    refused(&lab, "delete", json!({"path": TYPED}), r#""Mu\u0308ller/9.05\u202fAM.txt""#);
    apply(&lab, "move", json!({"from": "other", "to": "Müller/new/other"}));
    apply(&lab, "move", json!({"from": TYPED, "to": TYPED}));
    assert_eq!(fs::read_dir(lab.path("w")).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(lab.path("w/Mu\u{308}ller/9.05 AM.txt")).unwrap(), "c");
    assert!(!lab.path("w").join(STORED).exists());
}

#[test]
fn an_exact_name_wins_and_several_look_alikes_are_named() {
    let lab = lab(&[("a\u{a0}b", b"1"), ("a\u{202f}b", b"2")]);
    assert_eq!(call(&lab, "read", json!({"path": "a\u{202f}b"}))["content"], "2");
    let both = r#""a\u00a0b", "a\u202fb""#;
    refused(&lab, "read", json!({"path": "a b"}), both);
    refused(&lab, "write", json!({"path": "a b", "content": ""}), both);
}

#[test]
fn diff_is_a_patch_from_the_original_to_the_workspace() {
    let numbers = |step| (0..9000).step_by(step).map(|n| format!("{n}\n")).collect::<String>();
    let (old, new) = (numbers(1), numbers(2));
    let lab = lab(&[("a b", b"\xef\xbb\xbf1\r\nx"), ("big", new.as_bytes()), ("n/e/w", b"new\n")]);
    lab.write("o/a b", "\u{feff}1\r\n2\r\n").write("o/big", old).write("o/gone/g", "g\n");
    lab.write("changed", r#"["a b", "big", "gone", "n", "n/e", "n/e/w"]"#);
    let diff = |input: Value| {
        let mounts = ["--mount=o:/original", "--mount=changed:/changed"];
        run(&lab, "diff", &input, &mounts)["output"].take()
    };
    let added = "--- /dev/null\n+++ b/n/e/w\n@@ -0,0 +1 @@\n+new\n";
    assert_eq!(diff(json!({"path": "n"})), json!({"diff": added}));
    let pages = pages(json!({}), diff);
    assert_eq!(pages.len(), 2);
    lab.write("patch", joined(&pages, "diff"));
    lab.shell("cd o && git apply ../patch && diff -r . ../w").expect(0);

    lab.write("w/bin", "\0").write("changed", r#"["bin", "empty", "link"]"#);
    lab.shell("mkdir w/empty && ln -s big w/link").expect(0);
    let notes =
        "Binary files /dev/null and b/bin differ\nEmpty folder empty added\nLink link added\n";
    assert_eq!(diff(json!({}))["diff"], notes);
}

#[test]
fn diff_compares_two_files_as_gnu_diff_does() {
    let old: String = (0..40).map(|n| format!("line {n}\n")).collect();
    let new =
        old.replace("line 0\n", "").replace("e 7\n", "x\n").replace("e 15\n", "y\nz\n") + "end";
    let lab = lab(&[("a", old.as_bytes()), ("b", new.as_bytes())]);
    let expected = lab.shell("diff -u --label a --label b w/a w/b").stdout;
    assert_eq!(call(&lab, "diff", json!({"path": "a", "other": "b"}))["diff"], expected);
    refused(&lab, "diff", json!({}), "there is no workspace");
}
