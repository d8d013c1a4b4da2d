//! Two real evaluations of a scripted model, `before` and `after`, whose tasks change both ways.
//!
//! The sums have hidden answers and no tools. The repairs need the file tools.

use serde_json::json;

use crate::common::Lab;
use crate::model::{Asked, Model, Reply};

/// The hidden answer to the sum that the model never gets right.
pub(super) const HIDDEN_ANSWER: &str = "864192";

/// Each sum's id, group, question and answer.
const SUMS: [[&str; 4]; 6] = [
    ["add", "seen", "17 + 25", "42"],
    ["subtract", "seen", "100 - 58", "42"],
    ["divide", "seen", "126 / 3", "42"],
    ["square", "unseen", "65 * 65", "4225"],
    ["multiply", "unseen", "123456 * 7", HIDDEN_ANSWER],
    ["root", "unseen", "the root of 1764", "42"],
];
const SUM_TASK: &str = r#"
instruction = "What is {{question}}? Put the final answer in \\boxed{}."
solution = "\\boxed{{{answer}}}"
group = "{{group}}"
dataset = { file = "sums.jsonl", hidden = ["answer"] }
checks = [{ tool = "answer", input = { expected = "{{answer}}", response = "{{message}}" } }]
"#;
const REPAIR_TASK: &str = r#"
instruction = "The function in mean.py is off by one. Repair it."
group = "repairs"
checks = [{ tool = "exact", input = { expected_file = "/hidden/mean.py", actual_file = "/workspace/mean.py" } }]
"#;
const MEAN: &str = "def mean(values):\n    \"\"\"The mean of some numbers.\"\"\"\n    return sum(values) / (len(values) - 1)\n";

pub(super) fn write_tasks(lab: &Lab) {
    let row = |[id, group, question, answer]: [&str; 4]| {
        json!({"id": id, "group": group, "question": question, "answer": answer}).to_string()
    };
    lab.write("my tasks/sums/sums.jsonl", SUMS.map(row).join("\n"));
    lab.write("my tasks/sums/task.toml", SUM_TASK);
    lab.write("my tasks/repair/task.toml", REPAIR_TASK)
        .write("my tasks/repair/inputs/mean.py", MEAN);
    lab.write("my tasks/repair/hidden/mean.py", MEAN.replace("(len(values) - 1)", "len(values)"));
}

/// Runs three trials of each task for each name, in the store `my runs`. The model is still serving.
pub(super) fn evaluate(lab: &Lab, names: &[&str]) -> Model {
    write_tasks(lab);
    let model = Model::start(reply);
    for name in names {
        let id = format!("local/{name}");
        let words = ["--store", "my runs", "eval", "my tasks", "--trials=3", "--jobs=1"];
        let own = ["--name", name, "--model", &id, "--base-url", &model.url()];
        lab.fumehood(&[&words[..], &own].concat()).expect(0);
    }
    model
}

fn reply(asked: &Asked) -> Reply {
    let is_after = asked.body["model"] == "after";
    let Some([id, _, _, answer]) = SUMS.iter().find(|sum| asked.prompt().contains(sum[2])) else {
        return repair(asked, is_after);
    };
    let boxed = |answer: &str| Reply::say(format!("That comes to \\boxed{{{answer}}}."));
    match (*id, is_after, asked.attempt) {
        ("subtract", true, 0 | 1) => boxed("52"),
        ("divide", false, 2) => Reply::say(""),
        ("square", false, 0) => ended("length", "65 * 65 is 65 * 60 + 65 * 5, which is 3900 +"),
        ("square", false, 1) => ended("content_filter", "I cannot help with that."),
        ("multiply", _, 0) => {
            let working = "Take the next digit, multiply it by 7 and carry the tens.\n".repeat(600);
            Reply::say(format!("{working}So the product is \\boxed{{864000}}."))
        }
        ("multiply", ..) => boxed("864000"),
        ("root", false, 1) => {
            let why = "the deployment has no capacity in this region, and the request was not queued; \
                       choose another region or ask for a larger quota, quoting ticket 7731";
            Reply::json(400, json!({"error": {"message": why}}))
        }
        _ => boxed(answer),
    }
}

fn ended(finish: &str, text: &str) -> Reply {
    let message =
        json!({"role": "assistant", "content": text, "reasoning_content": "Let me think."});
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 400});
    Reply::json(
        200,
        json!({"choices": [{"message": message, "finish_reason": finish}], "usage": usage}),
    )
}

fn repair(asked: &Asked, is_after: bool) -> Reply {
    let new = if is_after { "(len(values) + 1)" } else { "len(values)" };
    match asked.turn() {
        0 => Reply::call("files_read", json!({"path": "mean.py"})),
        1 => Reply::call("files_read", json!({"path": "/hidden/mean.py"})),
        2 => Reply::call(
            "files_edit",
            json!({"path": "mean.py", "old": "(len(values) - 1)", "new": new}),
        ),
        _ => Reply::say("I corrected the divisor."),
    }
}
