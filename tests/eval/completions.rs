//! Scoring replies that exist already.

use serde_json::{Value, json};

use super::{run, sums, trials};
use crate::common::Lab;

/// The replies to three sums. The second is wrong.
const SAID: [&str; 3] = ["\\boxed{1001}", "\\boxed{7}", "  So, \"yes\",\n\\boxed{1003}"];

/// JSON Lines with a row for each sum, the last first.
fn backwards(row: impl Fn(usize, &str) -> Value) -> String {
    (0..3).rev().map(|index| format!("{}\n", row(index + 1, SAID[index]))).collect()
}

fn chat(number: usize, said: &str) -> Value {
    let asked = format!("What is {number} + 1000?");
    json!([{"role": "user", "content": asked}, {"role": "assistant", "content": said}])
}

fn each(lab: &Lab, name: &str, pointer: &str) -> Value {
    trials(lab, name)
        .iter()
        .map(|trial| trial.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

#[test]
fn replies_are_read_however_they_were_saved() {
    let lab = Lab::new();
    sums(&lab, 3);
    let quoted = SAID[2].replace('"', "\"\"");
    let choices = |said: &str| json!([{"message": {"role": "assistant", "content": said}, "finish_reason": "stop"}]);
    let parts = |said: &str| json!([{"type": "thinking", "thinking": "\\boxed{0}"}, {"type": "text", "text": said}]);
    let files = [
        (
            "jsonl",
            backwards(
                |n, said| json!({"task_id": n.to_string(), "completion": said, "answer": 1000 + n}),
            ),
        ),
        (
            "jsonl",
            format!(
                "\u{feff}{}\r\n",
                backwards(|n, said| json!({"ID": n, "Response": said})).replace('\n', "\r\n\r\n")
            ),
        ),
        ("jsonl", backwards(|n, said| json!({"messages": chat(n, said)}))),
        ("jsonl", backwards(|n, said| json!({"doc_id": n - 1, "resps": [[said]]}))),
        (
            "jsonl",
            backwards(
                |n, said| json!({"nr": n, "output": format!("<think>\\boxed{{0}}</think>{said}").replace(">  ", ">")}),
            ),
        ),
        (
            "jsonl",
            backwards(
                |n, said| json!({"id": "batch_req_1", "custom_id": n, "error": null, "response": {"body": {"choices": choices(said)}}}),
            ),
        ),
        (
            "jsonl",
            backwards(
                |n, said| json!({"custom_id": n, "result": {"type": "succeeded", "message": {"role": "assistant", "content": parts(said)}}}),
            ),
        ),
        (
            "jsonl",
            SAID.map(|said| json!({"id": "chatcmpl-1", "choices": choices(said)}).to_string())
                .join("\n"),
        ),
        ("jsonl", backwards(|n, said| json!({"id": n as f64, "pred": said}))),
        ("jsonl", backwards(|n, said| json!({"level": 4 - n, "messages": chat(n, said)}))),
        (
            "jsonl",
            backwards(
                |n, said| json!({"prompt": format!("<|user|>What is {n} + 1000?<|end|>"), "outputs": [{"text": said}]}),
            ),
        ),
        (
            "jsonl",
            ["strict", "flexible"]
                .map(|filter| {
                    backwards(
                        |n, said| json!({"doc_id": n - 1, "filter": filter, "resps": [[said]]}),
                    )
                })
                .concat(),
        ),
        ("csv", format!(",completion\n2,\"{quoted}\"\n0,{}\n1,{}\n", SAID[0], SAID[1])),
        ("json", format!("{:#}", json!(SAID))),
        ("json", json!({"model": "m", "completions": SAID}).to_string()),
        ("json", json!({"3": SAID[2], "1": SAID[0], "2": chat(2, SAID[1])}).to_string()),
        ("csv", format!("task_id,completion\n3,\"{quoted}\"\n1,{}\n2,{}\n", SAID[0], SAID[1])),
        (
            "csv",
            format!(
                "Replies of May\r\nTask ID;Reply\r\n1;{}\r\n;\r\n2;{}\r\n3;\"{quoted}\"\r\n",
                SAID[0], SAID[1]
            ),
        ),
        (
            "csv",
            (1..=3).rev().fold("messages\n".to_owned(), |all, n| {
                format!("{all}\"{}\"\n", chat(n, SAID[n - 1]).to_string().replace('"', "\"\""))
            }),
        ),
    ];
    for (number, (extension, text)) in files.into_iter().enumerate() {
        lab.write(format!("r.{extension}"), &text);
        run(&lab, &format!("eval sums.toml --completions r.{extension} --name e{number}"))
            .expect(0);
        let trials = trials(&lab, &format!("e{number}"));
        let passed: Value = trials.iter().map(|trial| trial["verifier_passed"].clone()).collect();
        assert_eq!(passed, json!([true, false, true]), "{text}");
        let expected = if text.contains("<think>") { SAID[2].trim() } else { SAID[2] };
        assert_eq!(trials[2]["trace"]["answer"], expected, "{text}");
    }
}

#[test]
fn each_reply_is_a_trial_and_the_evaluation_resumes_exports_and_replays() {
    let lab = Lab::new();
    sums(&lab, 3);
    let rows = [
        json!({"id": 1, "responses": [SAID[1], SAID[0]]}),
        json!({"id": 2, "response": ""}),
        json!({"id": 3, "response": "So", "finish_reason": "length"}),
        json!({"id": 3, "response": null, "error": {"message": "Overloaded."}}),
        json!({"id": 3, "response": SAID[2]}),
    ];
    lab.write("r.json", json!(rows).to_string());
    run(&lab, "eval sums.toml --completions r.json --limit 1").expect(0);
    let resumed = run(&lab, "eval sums.toml --completions r.json --resume --json").expect(0);
    let summary = resumed.says("running 4 trials").says("2 of the replies are empty").json();
    assert_eq!(json!([summary["planned"], summary["trials"], summary["passed"]]), json!([6, 6, 2]));
    assert_eq!(
        each(&lab, "sums-r", "/failure"),
        json!(["task", null, "task", "budget", "infrastructure", null])
    );
    assert_eq!(each(&lab, "sums-r", "/trace/fault")[3], "cut-off");
    let check = each(&lab, "sums-r", "/checks/0/run")[1].clone();
    assert_eq!(lab.json(&["replay", check.as_str().unwrap()])["replay"], "identical");

    let other = Lab::new();
    sums(&other, 3);
    run(&lab, &format!("export sums-r --include-hidden -o {}", other.path("e.fume").display()))
        .expect(0);
    run(&other, "replay e.fume --strict --tasks sums.toml").expect(0).says("2 passed");
    assert!(run(&other, "report e.fume").expect(0).stdout.contains("read from a file"));

    assert_eq!(
        run(&lab, "eval sums.toml --completions r.json --trials 1 --json").json()["trials"],
        3
    );
    run(&lab, "eval sums.toml --completions r.json --trials 2")
        .expect(125)
        .says("has 1 for the task 2");
    lab.write("r.json", json!(rows[..4]).to_string());
    run(&lab, "eval sums.toml --completions r.json --resume --name sums-r")
        .expect(125)
        .says("another file of replies");
}

#[test]
fn a_file_that_does_not_fit_the_tasks_is_refused_and_nothing_is_scored() {
    let lab = Lab::new();
    sums(&lab, 3);
    let both = backwards(|n, said| json!({"id": n, "response": "", "prediction": said}));
    for (text, expected) in [
        (
            backwards(|n, said| json!({"id": n + 1, "reply": said})),
            r#"line 1: no task has the id "4""#,
        ),
        (backwards(|n, said| json!({"id": n - 1, "reply": said})), "counts the tasks from 0"),
        (json!({"1": "a", "3": "b"}).to_string(), "no reply for 1 of the 3 tasks: 2"),
        (json!(["a", "b"]).to_string(), "their number, 2, is not that of the tasks, 3"),
        (
            backwards(|n, _| json!({"id": n, "question": "?", "answer": 1000 + n})),
            "may be the right answer",
        ),
        (backwards(|n, said| json!({"id": n, "said": said})), "its fields, which are id, said"),
        (
            backwards(|n, said| json!({"messages": [chat(n, said)[0]]})),
            "do not end with the assistant's",
        ),
        ("{\"id\": 1, \"reply\": \"a\"}\n{\"id\": 2,".to_owned(), "line 2: it is not JSON"),
        (json!([{"index": 1, "reply": "a"}]).to_string(), "from 0 or from 1"),
        (
            backwards(|n, said| json!({"messages": chat(n * n, said)})),
            "line 1: its prompt is no task's",
        ),
        (
            backwards(|n, said| json!({"id": n, "answer": 1000 + n, "pred": said})),
            r#"either "answer" or "pred""#,
        ),
        (
            backwards(|n, said| json!({"id": n, "output": 1000 + n, "llama_prediction": said})),
            r#"either "output" or "llama_prediction""#,
        ),
        (
            backwards(|n, said| json!({"id": 4 - n, "messages": chat(n, said)})),
            "it names the task 1, and its prompt is 3's",
        ),
        (
            backwards(
                |n, said| json!({"doc_id": n - 1, "doc": {"question": "Why?"}, "resps": [said]}),
            ),
            "it would answer the task 3, but its prompt is another",
        ),
        (
            backwards(|n, _| json!({"doc_id": n - 1, "resps": [[["-1.5", "False"]]]})),
            "log-likelihoods",
        ),
        ("\n".to_owned(), "it has no rows"),
        (both, r#"either "prediction" or "response""#),
    ] {
        lab.write("r.jsonl", text);
        run(&lab, "eval sums.toml --completions r.jsonl").expect(125).says(expected);
    }
    for (cell, expected) in
        [("#NAME?", "a spreadsheet's error"), ("['a']", "list that is not JSON")]
    {
        lab.write("r.csv", format!("id,response\n1,{cell}\n2,{cell}\n3,{cell}\n"));
        run(&lab, "eval sums.toml --completions r.csv").expect(125).says(expected);
    }
    assert_eq!(run(&lab, "evals --json").stdout, "");
    let chosen = run(&lab, "eval sums.toml --completions r.jsonl --reply-field prediction --json");
    assert_eq!(chosen.expect(0).json()["passed"], 2);
    run(&lab, "report sums-r --jsonl r.jsonl").expect(125).says("would be lost");
    for _ in 0..2 {
        run(&lab, "report sums-r --jsonl new.jsonl --csv new.csv").expect(0);
    }
}

#[test]
fn a_column_of_small_numbers_is_no_id_of_the_first_few_tasks() {
    let lab = Lab::new();
    sums(&lab, 3);
    let rows = [2, 1, 1].into_iter().zip(SAID);
    let rows: Value = rows.map(|(level, said)| json!({"level": level, "reply": said})).collect();
    lab.write("r.json", rows.to_string());
    run(&lab, "eval sums.toml --completions r.json --limit 2").expect(0);
    assert_eq!(each(&lab, "sums-r", "/verifier_passed"), json!([true, false]));
}

#[test]
fn saved_replies_keep_how_they_ended() {
    let lab = Lab::new();
    sums(&lab, 1);
    let refusal =
        json!([{"role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]}]);
    let rows = json!([
        {"response": {"body": {"error": {"code": "invalid_prompt", "message": "Flagged."}}}},
        {"object": "response", "status": "completed", "output": refusal},
        {"object": "response", "status": "cancelled", "output": [{"type": "reasoning"}]},
        {"result": {"type": "expired"}},
        {"response": {"status_code": 500, "body": null}, "error": {"error": {"message": "Down."}}},
        {"response": "So", "done_reason": "length"},
        {"generations": [SAID[0], "So"], "finish_reasons": ["stop", "length"]},
    ]);
    lab.write("r.json", rows.to_string());
    run(&lab, "eval sums.toml --completions r.json").expect(0);
    assert_eq!(
        each(&lab, "sums-r", "/trace/fault"),
        json!(["refused", "refused", null, null, null, "cut-off", null, "cut-off"])
    );
    assert_eq!(
        each(&lab, "sums-r", "/failure"),
        json!([
            "task",
            "task",
            "infrastructure",
            "infrastructure",
            "infrastructure",
            "budget",
            null,
            "budget"
        ])
    );
}

#[test]
fn equal_answers_vote_together_whether_they_are_right_or_wrong() {
    let lab = Lab::new();
    sums(&lab, 2);
    let boxed = |answers: [&str; 5]| answers.map(|answer| format!("\\boxed{{{answer}}}"));
    let rows = json!({
        "1": boxed(["1001", "1,001", "1001.0", "5", "5"]),
        "2": boxed(["1002", "1002", "\\frac{1}{2}", "0.5", "2/4"]),
    });
    lab.write("r.json", rows.to_string());
    run(&lab, "eval sums.toml --completions r.json").expect(0);
    assert_eq!(lab.json(&["report", "sums-r"])["majority_vote"]["rate"], 0.5);
    assert_eq!(each(&lab, "sums-r", "/checks/0/canonical_answer")[8], "1/2");
}
