//! The standard's own suite, and what it leaves out.

use std::path::Path;

use fumehood_sdk::{Decision, Value, json};

use crate::support::{Folder, call, errs, fails, passes};

#[test]
fn the_whole_2020_12_suite_passes() {
    let suite = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../../shared/data/schemas/json-schema-test-suite");
    let Some(tests) = crate::skipping::optional(suite.join("tests/draft2020-12")) else { return };
    let files = tests.read_dir().unwrap();
    let (folders, mut count, mut wrong) =
        (json!({"http://localhost:1234/": suite.join("remotes")}), 0, Vec::new());
    for file in files {
        let groups: Vec<Value> =
            serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
        for group in groups {
            for case in group["tests"].as_array().unwrap() {
                let input = json!({"schema": group["schema"], "instance": case["data"], "resource_folders": folders});
                let verdict = call("schema", input);
                if !verdict
                    .as_ref()
                    .is_ok_and(|verdict| case["valid"] == (verdict.verdict == Decision::Pass))
                {
                    wrong.push(format!(
                        "{}, {}: {verdict:?}",
                        group["description"], case["description"]
                    ));
                }
                count += 1;
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(count, 1299);
}

#[test]
fn findings_have_a_path_and_a_line() {
    let folder = Folder::new();
    folder.file("row.json", r#"{"properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": false}"#);
    let schema = folder.file("my schema.json", r#"{"items": {"$ref": "row.json"}}"#);
    let instance = folder.file("rows.json", "[\n{\"n\": 1},\n{\"n\": 1.5},\n{\"m\": 1}\n]");
    let verdict = fails("schema", json!({"schema_file": schema, "instance_file": instance}), "");
    let found: Vec<_> = verdict
        .findings
        .iter()
        .map(|finding| (finding.line.unwrap(), finding.message.as_str()))
        .collect();
    assert_eq!(
        found,
        [
            (3, "/1/n: expected integer, found 1.5"),
            (4, "/2: \"n\" is required"),
            (4, "/2/m: this is not allowed")
        ]
    );
}

#[test]
fn a_faulty_schema_is_an_error_even_where_the_instance_does_not_reach() {
    for (inner, message) in [
        (json!({"type": "int"}), "`type` must be"),
        (json!({"required": "a"}), "`required` must be"),
        (json!({"items": [true]}), "`items` must be"),
        (json!({"pattern": "("}), "pattern"),
        (json!({"$ref": "#/nowhere"}), "leads nowhere"),
        (json!({"$ref": "urn:example:other"}), "nothing is fetched"),
        (json!({"$ref": "other.json"}), "nothing is fetched"),
    ] {
        errs("schema", json!({"schema": {"properties": {"a": inner}}, "instance": 1}), message);
    }
    errs("schema", json!({"schema": {"not": {"$ref": "#"}}, "instance": 1}), "circle");
    errs(
        "schema",
        json!({"schema": {"$schema": "urn:example:meta"}, "instance": 1}),
        "not a known draft",
    );
    errs("schema", json!({"schema": "schema.json", "instance": 1}), "must be an object");
}

#[test]
fn numbers_are_exact_and_patterns_are_ecmascript() {
    passes("schema", json!({"schema": {"multipleOf": 0.01}, "instance": 19.99}));
    fails(
        "schema",
        r#"{"schema": {"maximum": 1e30}, "instance": 1000000000000000000000000000001}"#,
        "at most",
    );
    fails("schema", json!({"schema": {"pattern": "^\\d$"}, "instance": "٣"}), "a match");
    fails(
        "schema",
        json!({"schema": {"pattern": "^(?!tmp)\\w+\\_$"}, "instance": "tmp_"}),
        "a match",
    );
    fails(
        "schema",
        json!({"schema": {"$ref": "n.json"}, "resources": {"n.json": {"type": "null"}}, "instance": 1}),
        "expected null",
    );
}

#[test]
fn earlier_drafts_keep_their_meanings() {
    let draft = |name: &str, mut schema: Value, instance| {
        schema["$schema"] = json!(format!("http://json-schema.org/{name}/schema#"));
        json!({"schema": schema, "instance": instance})
    };
    fails(
        "schema",
        draft("draft-04", json!({"minimum": 1, "exclusiveMinimum": true}), json!(1)),
        "more than 1",
    );
    fails(
        "schema",
        draft("draft-07", json!({"items": [true], "additionalItems": false}), json!([1, 2])),
        "/1:",
    );
    fails(
        "schema",
        draft("draft-07", json!({"dependencies": {"a": ["b"]}}), json!({"a": 1})),
        "required with",
    );
    passes(
        "schema",
        draft(
            "draft-07",
            json!({"$ref": "#/definitions/a", "definitions": {"a": true}, "type": "null"}),
            json!(1),
        ),
    );
    let tree = json!({"$recursiveAnchor": true, "type": "array", "items": {"$recursiveRef": "#"}});
    fails("schema", draft("draft/2019-09", tree, json!([[1]])), "/0/0:");
}

#[test]
fn a_table_that_is_cut_in_mid_row_fails() {
    let folder = Folder::new();
    let schema = json!({"items": {"required": ["id", "name", "note"]}});
    let with = |text: &str| json!({"schema": schema, "instance_file": folder.file("a.csv", text)});
    let whole = "id,name,note\n1,Ada,first\n2,Bo,\"a, b\"\n";
    passes("schema", with(whole));
    passes("schema", with(whole.trim_end()));
    passes("schema", with("id,name,note\n1,Ada,5\" wide\n2,Bo,\n"));
    for end in whole.find("2,").unwrap() + 1..whole.len() - 1 {
        let verdict = fails("schema", with(&whole[..end]), "cut short");
        assert_eq!(verdict.findings[0].line, Some(3));
    }
    fails("schema", with("id,name,note\n1,Ada\n2,Bo,x\n"), "2 cells, and the header 3");
    fails("schema", with("id;name;note\r\n1;Ada;x\r\n2;Bo\r\n"), "cut short");
    fails("schema", with("id,name,note\n1,Ada,x\n\""), "cut short");
    fails("schema", with("1,2,3\n4,5,6\n7,8"), "cut short");
}
