//! `exact` and `numeric`, and how every tool treats its files.

use fumehood_sdk::json;

use crate::support::{Folder, errs, fails, gzip, passes};

#[test]
fn values_are_equal_by_meaning_and_to_the_last_digit() {
    passes(
        "exact",
        r#"{"expected": {"a": [1, null], "b": 1e2}, "actual": {"b": 100, "a": [1.0, null]}}"#,
    );
    passes("exact", r#"{"expected": null, "actual": null}"#);
    fails(
        "exact",
        r#"{"expected": 100000000000000000000001, "actual": 100000000000000000000002}"#,
        "expected 1000",
    );
    fails("exact", json!({"expected": 1, "actual": "1"}), "expected 1, found \"1\"");
    fails("exact", json!({"expected": 1, "actual": true}), "found true");
    fails(
        "exact",
        json!({"expected": {"a": [1, 2]}, "actual": {"a": [1, 3]}}),
        "/a/1: expected 2, found 3",
    );
    fails(
        "exact",
        json!({"expected": {"a": 1}, "actual": {"a": 1, "b": 2}}),
        "\"b\" is not expected",
    );
    fails("exact", json!({"expected": "a", "actual": "a\u{1b}[0m"}), "\\u{1b}");
    passes(
        "exact",
        json!({"expected": "Ab", "actual": " aB\n", "trim": true, "ignore_case": true}),
    );
    passes("exact", json!({"expected": 2, "actual": {"a/b": [1, 2]}, "pointer": "/a~1b/1"}));
    errs("exact", json!({"expected": "", "actual": ""}), "allow_empty");
    passes("exact", json!({"expected": "", "actual": "", "allow_empty": true}));
    errs("exact", json!({"actual": 1}), "give `expected`");
}

#[test]
fn text_files_are_equal_however_they_were_saved() {
    let folder = Folder::new();
    let expected = folder.file("expected", "a\né\n");
    let against = |bytes: &[u8]| json!({"expected_file": expected, "actual_file": folder.file("actual", bytes)});
    for bytes in [
        "a\né".as_bytes(),
        "\u{feff}a\r\né\r\n".as_bytes(),
        &gzip("a\né\n"),
        b"\xff\xfea\0\n\0\xe9\0",
    ] {
        passes("exact", against(bytes));
        let mut strict = against(bytes);
        strict["compare"] = json!("bytes");
        if !bytes.starts_with(&[0x1f]) {
            fails("exact", strict, "differs at offset");
        }
    }
    assert_eq!(fails("exact", against(b"a\ne\n"), "line 2").findings[0].line, Some(2));
    fails("exact", against("a\ré\r".as_bytes()), "end lines with LF or CRLF");
    fails("exact", against(b"a\n\xe9\n"), "save it as UTF-8");
    errs(
        "exact",
        json!({"expected_file": folder.file("cr", "a\rb"), "actual": "a\nb"}),
        "end lines with LF or CRLF",
    );
    fails("exact", against("a\né\nmore".as_bytes()), "expected the end");
    fails(
        "exact",
        json!({"expected_file": folder.file("x", b"\0\r\n"), "actual_file": folder.file("y", b"\0\n")}),
        "offset 1",
    );
    passes("exact", json!({"expected": 42, "actual_file": folder.file("n.txt", "42\n")}));
    errs("exact", json!({"expected_file": expected, "actual_file": expected}), "could not fail");
    errs("exact", json!({"expected_file": folder.path("absent"), "actual": "a"}), "missing");
}

#[test]
fn digests_match_the_published_vectors() {
    let folder = Folder::new();
    let sha256 = "BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD";
    let blake3 = "6437b3ac38465133ffb63b75273a8db548c558465d79db03fd359c6cd5bd9d85";
    passes("exact", json!({"sha256": sha256, "actual": "abc"}));
    passes("exact", json!({"blake3": blake3, "actual_file": folder.file("a.gz", gzip("abc"))}));
    fails(
        "exact",
        json!({"sha256": sha256, "actual_file": folder.file("a", "abc\n")}),
        "for 4 bytes",
    );
    errs("exact", json!({"sha256": "abc", "actual": "abc"}), "64 hex digits");
}

#[test]
fn tolerances_are_inclusive_and_exact() {
    passes("numeric", json!({"expected": 1, "actual": 1.1, "absolute": 0.1}));
    fails(
        "numeric",
        r#"{"expected": 1, "actual": 1.10000000000000000001, "absolute": 0.1}"#,
        "expected 1",
    );
    passes("numeric", json!({"expected": -200, "actual": "-202", "relative": 0.01}));
    fails("numeric", json!({"expected": 100, "actual": 101.005, "relative": 0.01}), "101.005");
    for actual in ["\"NaN\"", "\"inf\"", "1e999", "null", "[1]", "true", "\"\""] {
        fails(
            "numeric",
            format!(r#"{{"expected": 1, "actual": {actual}, "absolute": 1e300}}"#),
            "expected 1",
        );
    }
    fails("numeric", r#"{"expected": 0, "actual": 1e-999}"#, "expected 0");
    errs("numeric", json!({"expected": [], "actual": []}), "no number");
    errs("numeric", json!({"expected": 1, "actual": 1, "absolute": -1}), "negative");
    errs("numeric", json!({"expected": 1, "actual": 1, "relative": 5}), "0.05");
}

#[test]
fn tables_read_as_spreadsheets_save_them() {
    let folder = Folder::new();
    let expected = folder.file("expected.csv", "name,x,ok\na,1.5,true\nb,2,false\n");
    let against = |text: &str| json!({"expected_file": expected, "actual_file": folder.file("a.CSV", text), "absolute": 0.01});
    for text in [
        "x,name,ok\r\n1.501,a,TRUE\r\n\r\n,,\r\n2,\"b\",FALSE",
        "\u{feff}Results, final;;\nname;x;ok\na;1,5;true\nb;2;false\n",
        "sep=;\nname;x;ok;\na;1,5;true;\nb;2;false;\n",
        "name\tx\tok\na\t1.5\ttrue\nb\t2\tfalse\n",
    ] {
        assert_eq!(passes("numeric", against(text))["numbers"], 2);
    }
    let verdict = fails(
        "numeric",
        against("name,x,ok\na,1.5,true\n\nb,3,false\n"),
        "/1/x: expected 2, found 3",
    );
    assert_eq!(verdict.findings[0].line, Some(4));
    fails("numeric", against("name,x,ok\na,1,5,true\n"), "4 cells");
    let doubt =
        fails("numeric", against("name;x;ok\na;1,500;true\n"), "x is 1,500, which is ambiguous");
    assert_eq!(doubt.findings[0].line, Some(2));
    fails("numeric", against("name,x,ok\n"), "no rows");
    passes(
        "numeric",
        json!({"expected": [1, 2, 3], "actual_file": folder.file("a.txt", "1 2\n3\n")}),
    );
}

#[test]
fn a_missing_empty_or_malformed_artifact_fails_in_every_tool() {
    let folder = Folder::new();
    let artifacts = [
        (folder.path("absent.json"), "missing"),
        (folder.path(""), "not a regular file"),
        (folder.file("empty.json", ""), "empty"),
        (folder.file("cut.json", "{\"a\": [1,"), "malformed JSON"),
        (folder.file("twice.json", "{\"a\": 1, \"a\": 2}"), "twice"),
        (folder.file("deep.json", "[".repeat(200) + &"]".repeat(200)), "limit of 128"),
        (folder.file("binary.json", b"\x80"), "UTF-8"),
        (folder.file("cut.json.gz", &gzip("[1, 2, 3]")[..14]), "gzip"),
        (folder.file("large.json", vec![b' '; (16 << 20) + 1]), "limit of 16 MiB"),
    ];
    for (tool, field, mut input) in [
        ("exact", "actual_file", json!({"expected": [1]})),
        ("numeric", "actual_file", json!({"expected": 1})),
        ("schema", "instance_file", json!({"schema": true})),
        ("units", "actual_file", json!({"expected": "m"})),
        ("graph", "graph_file", json!({"acyclic": true})),
        ("conservation", "data_file", json!({"constant": "/*"})),
        ("controls", "data_file", json!({"required": ["blank"]})),
    ] {
        for (path, message) in &artifacts {
            input[field] = json!(path);
            assert_eq!(fails(tool, &input, message).findings[0].file.as_ref(), Some(path));
        }
    }
    fails("answer", json!({"expected": 1, "response_file": folder.path("absent")}), "missing");
}
