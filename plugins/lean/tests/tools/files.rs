//! The format, and the forms that a file may take.

use fumehood_sdk::Value;

use crate::support::{HEADER, LOGIC, check, fails, is_undecided, passes};

/// A blank last line. The common lines are read by their own code, but not near the end of a file.
fn padding() -> String {
    " ".repeat(200) + "\n"
}

#[test]
fn ordinary_variations_read_alike() {
    let text = LOGIC.text();
    let spaced = |line: &str| match serde_json::from_str::<Value>(line) {
        Ok(line) => format!("{line:#}").replace('\n', " ") + "\n",
        Err(_) => "\n".into(),
    };
    let expected = check(&text, None);
    for variant in [
        text.replace('\n', "\r\n"),
        text.replace('\n', " \n\n"),
        format!("\u{feff}\n{}", text.trim_end()),
        text.lines().map(spaced).collect(),
    ] {
        assert_eq!(check(variant, None), expected);
    }
    let wide: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(check(wide, None), expected);
}

#[test]
fn metadata_is_transparent() {
    let lines = [
        HEADER,
        r#"{"in":7,"num":{"pre":0,"i":1}}"#,
        r#"{"ie":9,"sort":0}"#,
        r#"{"ie":0,"mdata":{"expr":9,"data":{"note":"x"}}}"#,
        r#"{"axiom":{"name":7,"levelParams":[],"type":0,"isUnsafe":false}}"#,
    ];
    passes(&check(lines.join("\n"), None));
}

#[test]
fn an_export_without_declarations_is_undecided() {
    is_undecided(&check(HEADER, None), "declares nothing");
    is_undecided(&check(format!("{HEADER}\n{{\"ie\":0,\"sort\":0}}\n"), None), "declares nothing");
}

#[test]
fn indices_of_every_length_are_read() {
    for digits in 1..=19 {
        let index: u64 = "9081726354019283746"[..digits].parse().unwrap();
        let [first, second] = [index, index + 1];
        let lines = [
            HEADER.into(),
            format!(r#"{{"ie":{first},"sort":0}}"#),
            format!(
                r#"{{"forallE":{{"binderInfo":"default","body":{first},"name":0,"type":{first}}},"ie":{second}}}"#
            ),
            format!(r#"{{"axiom":{{"name":0,"levelParams":[],"type":{second}}}}}"#),
            padding(),
        ];
        passes(&check(lines.join("\n"), None));
    }
}

#[test]
fn another_format_is_undecided() {
    for (text, words) in [
        (HEADER.replace("3.1.0", "3.0.0"), "\"3.0.0\" is not supported"),
        (HEADER.replace("3.1.0", "3.3.0"), "\"3.3.0\" is not supported"),
        ("2.0.0\n1 #NS 0 Nat\n".into(), "old text format"),
        (r#"{"ie":0,"sort":0}"#.into(), "no format version"),
        (format!("{HEADER}\n{{\"ie\":0,\"floatVal\":1}}"), "`floatVal` is not part of format"),
    ] {
        is_undecided(&check(text, None), words);
    }
}

#[test]
fn a_malformed_line_fails_at_its_number() {
    for (line, words) in [
        (r#"{"ie":0,"bvar":0}"#, "expression 0 is defined twice"),
        (r#"{"il":0,"succ":0}"#, "level 0 is defined twice"),
        (r#"{"app":{"arg":1,"fn":0},"ie":1}"#, "expression 1 is used before it is defined"),
        (r#"{"app":{"arg":18446744073709551616,"fn":0},"ie":1}"#, "malformed"),
        (r#"{"app":{"arg":0:,"fn":0},"ie":1}"#, "malformed"),
        (r#"{"app":{"arg":,"fn":0},"ie":1}"#, "malformed"),
        (r#"{"app":{"arg":0,"fn":0},"ie":0}"#, "expression 0 is defined twice"),
        (r#"{"app":{"arg":00,"fn":0},"ie":1}"#, "malformed"),
        (r#"{"app":{"arg":0,"fn":0},"ie":1}}"#, "trailing characters"),
        (r#"{"app":{"arg":0,"fn"#, "malformed"),
        (r#"{"ie":1,"bvar":0,"sort":0}"#, "two things"),
        (r#"{"ie":1,"ie":2,"bvar":0}"#, "two indices"),
        (r#"{"in":1,"bvar":0}"#, "an expression `ie`"),
        (r#"{"ie":1,"natVal":"+1"}"#, "not a decimal number"),
        (r#"{"ie":1,"natVal":""}"#, "not a decimal number"),
        (r#"{"thm":{"name":0,"levelParams":[],"type":0}}"#, "missing field `value`"),
        (r#"{"inductive":{"types":[],"ctors":[],"recs":[]}}"#, "no types"),
        (HEADER, "a second export"),
    ] {
        let verdict = check([HEADER, r#"{"ie":0,"sort":0}"#, line, &padding()].join("\n"), None);
        fails(&verdict, words);
        assert_eq!(verdict.findings[0].line, Some(3));
    }
    fails(&check("", None), "the file is empty");
    fails(&check(LOGIC.text().replace('\n', "\r"), None), "end lines with LF or CRLF");
}
