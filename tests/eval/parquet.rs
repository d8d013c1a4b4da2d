//! Datasets in Parquet. `fixtures/parquet/make.py` writes them with pyarrow and pandas.

use std::fs;

use super::{run, trials};
use crate::common::{Lab, Output, checkout};

/// Evaluates an agent that repeats its instruction, which is a field of a file.
fn echo(lab: &Lab, file: &str, field: &str, options: &str) -> Output {
    let task = format!(
        "instruction = '{{{{{field}}}}}'\ndataset.file = '{file}'\n[[checks]]\ntool = 'exact'\n\
         input = {{ expected = '1500', actual = '{{{{message}}}}' }}"
    );
    run(lab.write("t.toml", task), &format!("eval t.toml --agent-command cat {options}"))
}

#[test]
fn every_kind_of_value_keeps_its_meaning() {
    let lab = Lab::new();
    echo(lab.fixture("parquet/kinds.parquet"), "kinds.parquet", "v", "--name e").expect(0);
    let expected = [
        r#"{"bytes":"plain","counts":{"7":"seven"},"day":"9999-12-31","flag":true,"#,
        r#""floats":[1e21,3.0,null,"-Infinity"],"label":"b","largest":18446744073709551615,"#,
        r#""least":-9223372036854775808,"local":"1969-12-31T23:59:59.999999999","#,
        r#""long":10000000000000000000000000000000000000001,"nested":[[1,null],[],null],"#,
        r#""price":-0.05,"single":0.1,"text":"é \"x\"\n","time":"13:05:00.25","#,
        r#""turns":[{"at":"2024-02-29T13:05:00.25Z","role":"user","tags":null}],"#,
        r#""utc":"2024-02-29T13:05:00.25Z","uuid":"00000000-0000-0000-0000-00000000000a"}"#,
    ];
    assert_eq!(trials(&lab, "e")[0]["trace"]["answer"], expected.concat());

    echo(&lab, "kinds.parquet", "image.path", "--name path").expect(0);
    assert_eq!(trials(&lab, "path")[0]["trace"]["answer"], "a.png");
    echo(&lab, "kinds.parquet", "image", "--name f")
        .expect(125)
        .says("row 1: image.bytes is binary");
    echo(&lab, "kinds.parquet", "question", "--name f").expect(125).says("only v, image");
}

#[test]
fn an_evaluation_resumes_and_replays_and_has_the_tasks_of_the_same_rows_in_json() {
    let lab = Lab::new();
    echo(lab.fixture("parquet/sums.parquet"), "sums.parquet", "a", "--name e").expect(0);
    echo(&lab, "sums.parquet", "a", "--name e --resume --trials 2")
        .expect(0)
        .says("running 3 trials");
    let passed = trials(&lab, "e").into_iter().filter(|trial| trial["verifier_passed"] == true);
    let mut ids: Vec<String> = passed.map(|trial| trial["task_id"].to_string()).collect();
    ids.sort();
    assert_eq!(ids.concat(), r#""d""d""f""f""#);

    run(&lab, "export e -o e.fume --include-hidden").expect(0);
    run(&lab, "replay e.fume --strict --tasks t.toml").expect(0);
    let task = fs::read_to_string(lab.path("t.toml")).unwrap().replace(".parquet", ".json");
    let rows = r#"[{"id": "d", "a": 1500}, {"id": "e", "a": 7}, {"id": "f", "a": 1500}]"#;
    lab.write("t.toml", task).write("sums.json", rows);
    run(&lab, "replay e.fume --strict --tasks t.toml").expect(0);
}

#[test]
fn a_column_that_only_the_solution_names_is_read() {
    let lab = Lab::new();
    let task = "instruction = '{{q}}'\nsolution = '{{a}}'\ndataset.file = 'sums.parquet'\n\
                [[checks]]\ntool = 'exact'\ninput = { expected = '1500', actual = '{{message}}' }";
    lab.fixture("parquet/sums.parquet").write("t.toml", task);
    run(&lab, "eval t.toml --agent-command cat --name e").expect(0).says("running 3 trials");
}

#[test]
fn a_small_file_that_stands_for_too_much_is_refused_with_the_limit() {
    let lab = Lab::new();
    for (name, limit) in [
        ("repeated", "256MiB"),
        ("items", "5000000 values"),
        ("rows", "100000 rows"),
        ("lengths", "limit of 2GiB"),
    ] {
        let file = format!("{name}.parquet");
        echo(lab.fixture(&format!("parquet/{file}")), &file, "q", "--name e")
            .expect(125)
            .says(limit);
    }
}

#[test]
fn a_damaged_file_or_a_pointer_is_named_as_such() {
    let lab = Lab::new();
    let whole = fs::read(checkout("fixtures/parquet/sums.parquet")).unwrap();
    let refused = |bytes: &[u8], why| {
        let output = echo(lab.write("d.parquet", bytes), "d.parquet", "a", "--name e");
        assert!(!output.expect(125).says(why).stderr.contains("panicked"));
    };
    refused(&whole[..whole.len() / 2], "cut short");
    refused(b"", "cut short");
    refused(b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull");
}
