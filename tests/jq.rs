//! The `jq` plugin. The expected outputs of filters are those of jq 1.8.

use std::io::Write;

use serde_json::{Value, json};

use crate::common::Lab;

fn run(lab: &Lab, input: &Value) -> Value {
    lab.write("input.json", input.to_string());
    lab.json(&["run", "jq", "--input=@input.json", "--mount=.:/w", "--env=PWD=/w"])
}

#[track_caller]
fn output(lab: &Lab, input: Value) -> String {
    let report = run(lab, &input);
    assert_eq!(report["outcome"], "ok", "{input}: {}", report["error"]);
    report["output"]["output"].as_str().unwrap().to_owned()
}

#[track_caller]
fn refused(lab: &Lab, input: Value, message: &str) {
    let report = run(lab, &input);
    assert_eq!(report["outcome"], "error", "{report}");
    let error = report["error"].as_str().unwrap();
    assert!(error.contains(message) && error.len() < 2000, "{error:.2000}");
}

/// Filters in which jaq alone departs from jq, each with its output.
const AS_IN_JQ: &[(&str, &str)] = &[
    ("{} | .a.b[1].c = 1", r#"{"a":{"b":[null,{"c":1}]}}"#),
    (r#"reduce ("x", "x") as $k (null; .[$k].n += 1)"#, r#"{"x":{"n":2}}"#),
    ("{k: 1} | .a.b = .", r#"{"k":1,"a":{"b":{"k":1}}}"#),
    (r#"null | setpath(["a", 0]; 1) | .b.c //= 2"#, r#"{"a":[1],"b":{"c":2}}"#),
    ("{a: 1, b: 2, c: 3} | del(.a, .x.y)", r#"{"b":2,"c":3}"#),
    ("[range(7)] | del(.[0, 2], .[-1], .[3:5])", "[1,5]"),
    ("[1, [2, 3]] | pick(.[1][1])", "[null,[null,3]]"),
    (r#"[5, 6] | [.[length / 2], "\(4 / 2) \(1.5 * 2)", 1 / 4]"#, r#"[6,"2 3",0.25]"#),
    ("[nan, 0.5 + 0.5, 3000000000 * 2, try (1 / 0) catch 0]", "[null,1,6000000000,0]"),
    (r#"["a", null, 1] | join("-")"#, r#""a--1""#),
    (r#"[{name: "a", value: false}] | from_entries"#, r#"{"a":false}"#),
    (r#"["a\"b", "", 1, null, true] | @csv"#, r#""\"a\"\"b\",\"\",1,,true""#),
    (r#"["a\tb\\", "", 1] | @tsv"#, r#""a\\tb\\\\\t\t1""#),
    (r#"[{}, {a: "abc"}] | map(.a[1:-1])"#, r#"[null,"b"]"#),
    ("{a: [1, 2, 3]} | .a[1:] = [9]", r#"{"a":[1,9]}"#),
    ("[(1, 2) * (3, 4)], (null | reverse)[]", "[3,6,4,8]"),
    ("[{id: 1}] | INDEX(.id)", r#"{"1":{"id":1}}"#),
    ("[1, 2] | map(IN(2, 3))", "[false,true]"),
    ("{a: [1]} | [tostream]", r#"[[["a",0],1],[["a",0]],[["a"]]]"#),
    ("[fromstream(({a: [1, {}]}, 2) | tostream)]", r#"[{"a":[1,{}]},2]"#),
];

#[test]
fn filters_mean_what_they_do_in_jq() {
    let filters: Vec<String> = AS_IN_JQ.iter().map(|(filter, _)| format!("({filter})")).collect();
    let lab = Lab::new();
    let printed = output(&lab, json!({"filter": filters.join(", ")}));
    let filters = AS_IN_JQ.iter().map(|(filter, _)| *filter);
    assert_eq!(filters.zip(printed.lines()).collect::<Vec<_>>(), AS_IN_JQ);
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn the_options_shape_the_input_and_the_output() {
    let lab = Lab::new();
    let text = "{\"b\": 12345678901234567890123, \"a\": \"é\"}\r\n\r\n{\"a\": \"y\"}";
    for (input, expected) in [
        (json!({"filter": ".a", "text": text, "raw_output": true}), "é\ny\n"),
        (
            json!({"filter": ".[0][]", "text": text, "slurp": true}),
            "12345678901234567890123\n\"é\"\n",
        ),
        (
            json!({"filter": "[., inputs.a]", "text": text, "null_input": true}),
            "[null,\"é\",\"y\"]\n",
        ),
        (json!({"filter": ".", "text": "a\r\n\nb", "raw_input": true}), "\"a\"\n\"\"\n\"b\"\n"),
        (json!({"filter": ".", "text": "a\r\nb", "raw_input": true, "slurp": true}), "\"a\\nb\"\n"),
        (json!({"filter": ". + $n", "value": 1, "variables": {"m": 9, "n": 2}}), "3\n"),
        (json!({"filter": "{a: [1]}", "pretty": true}), "{\n  \"a\": [\n    1\n  ]\n}\n"),
    ] {
        assert_eq!(output(&lab, input), expected);
    }
}

#[test]
fn files_may_have_a_byte_order_mark_or_be_packed() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(b"3").unwrap();
    let lab = Lab::new();
    lab.write("a", "\u{feff}1").write("b", b"\xff\xfe2\0").write("c", gzip.finish().unwrap());
    let input = json!({"filter": "{(input_filename): .}", "files": ["a", "b", "c"]});
    assert_eq!(output(&lab, input), "{\"a\":1}\n{\"b\":2}\n{\"c\":3}\n");
}

#[test]
fn an_endless_output_comes_in_pages() {
    let (lab, filter) = (Lab::new(), "range(infinite)");
    let first = run(&lab, &json!({"filter": filter}))["output"].take();
    assert!(first.to_string().len() < 50_000);
    let second = output(&lab, json!({"filter": filter, "offset": first["next"]["offset"]}));
    let both = first["output"].as_str().unwrap().to_owned() + &second;
    assert!(both.lines().map(|line| line.parse::<usize>().unwrap()).take(10_000).eq(0..10_000));
}

#[test]
fn an_error_names_its_cause_and_place() {
    let lab = Lab::new();
    lab.write("bad.jsonl", "1\n{\"a\" 1}\n").write("mixed.jsonl", "{\"a\": 1}\n2\n");
    for (input, message) in [
        (json!({"filter": ".a | )"}), "syntax error at line 1, column 6"),
        (json!({"filter": "mapp(.) + $x"}), "mapp/1 is not defined; $x is not defined"),
        (json!({"filter": "now"}), "there is no clock"),
        (json!({"filter": "env.HOME"}), "there is no clock or environment"),
        (json!({"filter": "{(1): 2}"}), "keys must be strings"),
        (json!({"filter": ".", "files": ["bad.jsonl"]}), "colon expected at line 2, column 6"),
        (
            json!({"filter": ".a", "files": ["mixed.jsonl"]}),
            "at mixed.jsonl, value 2: cannot index",
        ),
        (json!({"filter": "1, error(\"x\")"}), "x\nThe output before that:\n1"),
        (json!({"filter": "[range(9999)] | .a"}), "9998] with \"a\""),
        (json!({"filter": ".", "text": "[".repeat(100_000)}), "limit of 1000 levels"),
        (json!({"filter": ".", "text": "1", "value": 1}), "only one of"),
    ] {
        refused(&lab, input, message);
    }
    assert_eq!(run(&lab, &json!({"filter": "def f: 1 + f; f"}))["outcome"], "stack-overflow");
}
