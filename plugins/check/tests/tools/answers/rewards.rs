//! Public replies with known labels: OpenAI's GSM8K samples, and the MATH solutions of Hendrycks et al.

use std::io::{BufRead, BufReader};
use std::path::Path;

use flate2::read::GzDecoder;
use fumehood_sdk::Value;

use super::mistake;

/// The rows of a file in the shared data, or none if the test is skipped for want of it.
fn rows(name: &str) -> Option<Vec<Value>> {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/rewards").join(name);
    let file = std::fs::File::open(crate::skipping::optional(path)?).unwrap();
    let lines = BufReader::new(GzDecoder::new(file)).lines();
    Some(lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn every_gsm8k_reply_gets_its_label() {
    let Some(problems) = rows("gsm8k-replies.jsonl.gz") else { return };
    let (mut replies, mut mistakes) = (0, Vec::new());
    for problem in &problems {
        let solution = text(&problem["ground_truth"]);
        let (_, answer) = solution.rsplit_once("A: ").unwrap();
        for reply in problem.as_object().unwrap().values().filter(|value| value.is_object()) {
            replies += 1;
            for expected in [answer, solution] {
                mistakes.extend(mistake(
                    expected,
                    text(&reply["solution"]),
                    reply["is_correct"] == true,
                ));
            }
        }
    }
    assert_eq!(replies, 2000);
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

#[test]
fn every_math_solution_and_answer_passes() {
    let Some(problems) = rows("math500.jsonl.gz") else { return };
    let mut mistakes = Vec::new();
    for problem in &problems {
        let (answer, solution) = (text(&problem["answer"]), text(&problem["solution"]));
        let boxed = format!("\\boxed{{{answer}}}");
        for response in [solution, answer, &boxed, &format!("The final answer is ${answer}$.")] {
            mistakes.extend(mistake(answer, response, true));
        }
        mistakes.extend(mistake(solution, &boxed, true));
    }
    assert_eq!(problems.len(), 500);
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

/// No digit of these answers is idle, so each change is a wrong answer. `scripts/bench/answers.py` makes
/// more kinds of change, and has sympy judge them.
#[test]
fn no_math_answer_passes_with_another_digit() {
    let Some(problems) = rows("math500.jsonl.gz") else { return };
    let (mut changes, mut mistakes) = (0, Vec::new());
    for problem in &problems {
        let answer = text(&problem["answer"]);
        for (at, digit) in answer.match_indices(|c: char| c.is_ascii_digit()) {
            let other = digit.parse::<u8>().unwrap() % 9 + 1;
            let changed = format!("{}{other}{}", &answer[..at], &answer[at + 1..]);
            changes += 1;
            mistakes.extend(mistake(answer, &format!("\\boxed{{{changed}}}"), false));
            if at == 0 {
                mistakes.extend(mistake(&changed, text(&problem["solution"]), false));
            }
        }
    }
    assert!(changes > 1000);
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}
