//! The rules, on sources in which each line that must be reported ends in `#! RULE CONFIDENCE`.

use std::fs;

use crate::support::{Folder, fixture, refused, resaved, rows};

#[test]
fn exactly_the_marked_lines_are_reported() {
    for name in ["injection", "files", "settings"] {
        let path = fixture(&format!("rules/{name}.txt"));
        let source = fs::read_to_string(&path).unwrap();
        let mark = |(line, n): (&str, usize)| Some(format!("{n} {}", line.split_once("#! ")?.1));
        let expected: Vec<String> = source.lines().zip(1..).filter_map(mark).collect();
        let report = Folder::new().python(&path).unwrap();
        let found = rows(&report["findings"], &["line", "rule", "confidence"]);
        let missed: Vec<_> = expected.iter().filter(|row| !found.contains(row)).collect();
        let extra: Vec<_> = found.iter().filter(|row| !expected.contains(row)).collect();
        assert!(
            expected.len() > 15 && expected == found,
            "{name}: {missed:?} missed, {extra:?} extra"
        );
    }
}

#[test]
fn a_finding_has_its_weakness_and_its_source_however_the_file_is_saved() {
    let (folder, source) = (Folder::new(), fs::read_to_string(fixture("project/app.py")).unwrap());
    let report = folder.python(&fixture("project")).unwrap();
    assert_eq!(
        rows(&report["findings"], &["line", "source_line", "cwe"]),
        [r#"17 16 ["CWE-89"]"#, r#"27 27 ["CWE-22"]"#, r#"33 32 ["CWE-78"]"#]
    );
    for bytes in resaved(&source) {
        assert_eq!(folder.python(&folder.file("app.py", bytes)).unwrap(), report);
    }
    for (bytes, fix) in
        [(&b"# caf\xe9\n"[..], "save it as UTF-8"), (b"# a\reval(input())\r", "LF or CRLF")]
    {
        let error = folder.python(&folder.file("app.py", bytes)).unwrap_err().to_string();
        assert!(error.starts_with("app.py:1: ") && error.contains(fix), "{error}");
    }
}

#[test]
fn no_output_quotes_a_secret() {
    let (folder, secret) = (Folder::new(), "Z9".repeat(40));
    let source = format!(
        "a = 'ghp_{secret}'\nb = '-----BEGIN PRIVATE KEY-----{secret}'\n\
         requests.get(url,\n  verify=False, password='{secret}')\n"
    );
    let report = folder.python(&folder.file("a.py", source)).unwrap();
    assert_eq!(rows(&report["findings"], &["line"]), ["1", "2", "3", "4"]);
    let sarif = fs::read_to_string(folder.path("out.sarif")).unwrap();
    assert!(!format!("{report}{sarif}").contains("Z9Z9"));
}

#[test]
fn what_does_not_parse_is_an_error_alone_and_listed_in_a_folder() {
    let folder = Folder::new();
    let old = folder.file("project/old.py", "import os\nprint 'hello'\n");
    refused(folder.python(&old), "old.py:2: not valid Python 3");
    refused(folder.python(&folder.path("project")), "old.py:2: not valid Python 3");
    folder.file("project/new.py", "eval(input())");
    folder.file("project/work.ipynb", "{}");
    let report = folder.python(&folder.path("project")).unwrap();
    assert_eq!(rows(&report["findings"], &["file"]), ["new.py"]);
    assert_eq!(rows(&report["unchecked"], &["file", "line"]), ["old.py 2", "work.ipynb null"]);
    assert_eq!(report["complete"], false);
    folder.file("other/notes.txt", "");
    refused(folder.python(&folder.path("other")), "holds no Python files");
}

#[test]
fn long_flat_code_is_not_mistaken_for_deep_code() {
    let folder = Folder::new();
    for (start, part, end) in [
        ("x = [", "-1 + f(a.b), ", "]"),
        ("x = {", "'k': lambda a, b: a, ", "}"),
        ("x = (", "f'{a}' 'b'\n", ")"),
        ("if a: pass\n", "elif a == 1: b = 2\n", ""),
    ] {
        let source = format!("{start}{}{end}\neval(input())\n", part.repeat(1200));
        let report = folder.python(&folder.file("a.py", source)).unwrap();
        assert_eq!(rows(&report["findings"], &["rule"]), ["code-injection"]);
    }
}
