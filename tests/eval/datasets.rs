//! A faulty row, or a verifier that fails, is never the agent's failure.

use std::io::Write;

use serde_json::{Value, json};

use super::{run, trials};
use crate::common::{Lab, Output};

const ANSWER: &str =
    "tool = \"answer\"\ninput = { expected = \"{{a}}\", response = \"{{message}}\" }";

/// Evaluates an agent that always says 1500. `rest` follows `[[checks]]` in the task file.
fn evaluate(lab: &Lab, file: &str, rows: impl AsRef<[u8]>, rest: &str) -> Output {
    let task = format!(
        "instruction = \"{{{{q}}}} Be brief.\"\n[[checks]]\n{rest}\n[dataset]\nfile = {file:?}"
    );
    lab.write("t.toml", task).write(file, rows);
    again(lab, &[])
}

fn again(lab: &Lab, options: &[&str]) -> Output {
    lab.fumehood(&[&["eval", "t.toml", "--agent-command", "echo 1500"], options].concat())
}

impl Output {
    /// Asserts that the command succeeded, and that stdout has some text.
    #[track_caller]
    fn concludes(self, text: &str) {
        let stdout = self.expect(0).stdout;
        assert!(stdout.contains(text), "{text:?} is not in {stdout:.2000}");
    }
}

#[test]
fn a_faulty_cell_stops_eval_with_its_file_and_line() {
    let lab = Lab::new();
    let rows = "id,q,a\nok,x,1500\n\nb,\"two\nlines\", \nc,x,#DIV/0!\nd,#BEZUG!,1\ne,,1\n";
    (evaluate(&lab, "d.csv", rows, ANSWER).expect(125))
        .says("d.csv:4: a is empty")
        .says("d.csv:6: a is #DIV/0!")
        .says("d.csv:7: q is #BEZUG!")
        .says("d.csv:8: q is empty");
    assert_eq!(run(&lab, "evals --json").stdout, "");
    again(&lab, &["--task", "ok"]).concludes("1 of 1 trial passed");

    let rows = "{\"q\": \"x\", \"a\": 1}\n{\"q\": \"x\", \"a\": [\"1\", \"#N/A\"]}\n";
    evaluate(&lab, "d.jsonl", rows, ANSWER).expect(125).says("d.jsonl:2: a is #N/A");
    let in_file = "tool = \"exact\"\ninput = { expected_file = \"/hidden/a\", actual_file = \"/message\" }\n\
                   [files]\n\"hidden/a\" = \"{{a}}\"";
    evaluate(&lab, "d.csv", "q,a\nx,1\ny,", in_file).expect(125).says("d.csv:3: a is empty");
    evaluate(&lab, "d.csv", "q,a\nx,NaN", ANSWER).expect(125).says("d.csv:2: a is NaN");
}

#[test]
fn latex_that_toml_would_take_for_an_escape_is_refused() {
    let lab = Lab::new();
    let check = ANSWER.replace("{{a}}", r"\frac{1}{2}");
    evaluate(&lab, "d.csv", "q,a\nx,1", &check).expect(125).says(r"write \\boxed and \\frac");
}

#[test]
fn a_value_that_is_meant_is_a_task() {
    let lab = Lab::new();
    let exact = "tool = \"exact\"\ninput = { expected = \"{{a}}\", actual = \"{{message}}\" }";
    let may_be_empty = exact.replace(" }", ", allow_empty = true }");
    evaluate(&lab, "d.csv", "q,a\nx,", &may_be_empty).concludes("0 of 1 trial passed\n");
    evaluate(&lab, "d.csv", "q,a,note\nx,#N/A,#REF!", exact).expect(125);
    let task = std::fs::read_to_string(lab.path("t.toml")).unwrap();
    lab.write("t.toml", task + "\nallow = [\"#N/A\"]");
    again(&lab, &[]).concludes("0 of 1 trial passed\n");
}

#[test]
fn an_answer_that_its_check_cannot_use_stops_eval() {
    let lab = Lab::new();
    let numeric =
        "tool = \"numeric\"\ninput = { expected = \"{{a}}\", actual_file = \"/workspace/n\" }";
    let rows = "{\"q\": \"x\", \"a\": 1}\n{\"q\": \"x\", \"a\": \"see above\"}\n";
    let refused = evaluate(&lab, "d.jsonl", rows, numeric).expect(125);
    assert!(!refused.says("d.jsonl:2: the check numeric cannot use").stderr.contains("jsonl:1"));
    evaluate(&lab, "d.csv", "q,a\nx,1\ny,\\boxed{}", ANSWER)
        .expect(125)
        .says("d.csv:3: the check answer");
    assert_eq!(run(&lab, "evals --json").stdout + &run(&lab, "runs --json").stdout, "");
    evaluate(&lab, "d.csv", "q,a\nx,1500", ANSWER).concludes("t-command: 1 of 1");

    lab.write("d.csv", "q,a\nx,\\boxed{}");
    run(&lab, "rescore t-command").expect(125).says("d.csv:2: the check answer");
}

#[test]
fn grouped_thousands_and_stray_quotation_marks_lose_no_pass() {
    let lab = Lab::new();
    let rows = "q;a\nx;1 500\nx;1\u{a0}500\nx;1\u{202f}500\nx;1 500,0\nx;1500\n";
    evaluate(&lab, "d.csv", rows, ANSWER).concludes("5 of 5 trials passed");
    let rows = "q\ta\n\"Halve 3000, she said.\t1500\nA nail is 7\" long.\t7\nx\t1500\n";
    evaluate(&lab, "d.tsv", rows, ANSWER).concludes("2 of 3 trials passed");
}

#[test]
fn a_verifiers_error_is_counted_apart_and_heads_every_report() {
    let lab = Lab::new();
    for (name, expected) in [("broken", "/hidden/none"), ("wrong", "/hidden/a")] {
        let input = format!("{{ expected_file = {expected:?}, actual_file = \"/message\" }}");
        let task = format!("instruction = \"Do.\"\n[[checks]]\ntool = \"exact\"\ninput = {input}");
        lab.write(format!("s/{name}/task.toml"), task).write(format!("s/{name}/hidden/a"), "a");
    }
    // This verifier gives an error for a file that is missing, and it is the agent that left none.
    let input = "{ structure = \"/workspace/none.pdb\", reference = \"/hidden/ring.pdb\" }";
    let task = format!(
        "instruction = \"Do.\"\n[[checks]]\nguest = \"capsid\"\ntool = \"compare\"\ninput = {input}"
    );
    lab.write("s/undone/task.toml", task);
    lab.write("s/undone/hidden/ring.pdb", include_str!("../../fixtures/capsid/ring.pdb"));

    let evaluated = run(&lab, "eval s --name e --agent-command true").expect(0);
    assert_eq!(evaluated.stdout, "e: 0 of 3 trials passed, with 1 verifier error\n");
    let failures: Value = trials(&lab, "e").iter().map(|trial| trial["failure"].clone()).collect();
    assert_eq!(failures, json!(["verifier", "task", "task"]));
    run(&lab, "export e --include-hidden -o e.fume").expect(0);
    run(&lab, "replay e.fume").expect(0);
    run(&lab, "report e --csv e.csv").expect(0);
    for source in ["e", "e.fume", "e.csv"] {
        for format in ["", " --markdown -"] {
            let report = run(&lab, &format!("report {source}{format}")).expect(0).stdout;
            let first = report.lines().take(4).collect::<Vec<_>>().join(" ").replace('\\', "");
            assert!(first.contains("1 trial ended in a verifier's error"), "{report}");
        }
        let report = run(&lab, &format!("report {source} --json")).expect(0);
        assert!(report.stdout.starts_with("{\"verifier_errors\":1,"));
        assert_eq!(report.json()["failures"]["task"], 2);
    }
    let page = run(&lab, "report e --html -").expect(0).stdout;
    assert!(page.split("<section").next().unwrap().contains("1 trial ended in a verifier"));
    run(&lab, "compare e e.csv").concludes("A: 1 trial ended in a verifier's error");

    // Nor is its error for a file that the agent garbled.
    lab.write("s/undone/solution/none.pdb", "ATOM  cut short");
    run(&lab, "eval s/undone --name garbled --solution").expect(0).says("none.pdb:1");
    assert_eq!(trials(&lab, "garbled")[0]["failure"], "task");

    lab.write("s/broken/hidden/none", "b");
    run(&lab, "rescore e").expect(0);
    run(&lab, "forget garbled").expect(0);
    assert_eq!(run(&lab, "evals --json").json()["verifier_errors"], 0);
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn a_dataset_may_be_gzipped() {
    let lab = Lab::new();
    let table = gzip(b"\xef\xbb\xbfq;a\r\nx;1 500\r\ny;7\r\n");
    evaluate(&lab, "d.CSV.gz", &table, ANSWER).concludes("1 of 2 trials passed");
    let line = gzip(b"{\"q\": \"x\", \"a\": 1500}\n");
    evaluate(&lab, "d.jsonl.gz", line.repeat(2), ANSWER).concludes("2 of 2 trials passed");
    evaluate(&lab, "d.csv.gz", &table[..table.len() - 4], ANSWER)
        .expect(125)
        .says("d.csv.gz: its gzip data is damaged");
    evaluate(&lab, "d.jsonl.gz", gzip(&[b'\n'; 1 << 20]).repeat(4000), ANSWER)
        .expect(125)
        .says("unpacks to more than the limit of 256MiB");
}
