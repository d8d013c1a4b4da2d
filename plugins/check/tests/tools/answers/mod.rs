//! Final answers: the ways in which models give them, and the ways in which a policy might cheat.

mod rewards;

use fumehood_sdk::{Decision, json};

use crate::support::{Folder, call, errs, fails, gzip, passes};

/// Each expected answer in a file of cases, a response, and whether it is right.
fn read_cases(file: &str) -> Vec<(String, String, bool)> {
    let (mut cases, mut expected) = (Vec::new(), String::new());
    for line in file.lines().skip(1) {
        let text = line[1..].trim_start().replace('⏎', "\n");
        match &line[..1] {
            "=" => expected = text,
            mark => cases.push((expected.clone(), text, mark == "+")),
        }
    }
    cases
}

pub(crate) fn cases() -> Vec<(String, String, bool)> {
    let mut cases = read_cases(include_str!("prose.txt"));
    cases.extend(read_cases(include_str!("replies.txt")));
    for (expected, answer, right) in read_cases(include_str!("notation.txt")) {
        if cases.last().is_some_and(|last| last.0 != expected) {
            cases.push((expected.clone(), expected.clone(), true));
            cases.push((expected.clone(), format!("\\boxed{{{expected}}}"), true));
        }
        cases.push((expected, format!("\\boxed{{{answer}}}"), right));
    }
    cases
}

/// What the verdict says, if it is not the right one.
fn mistake(expected: &str, response: &str, right: bool) -> Option<String> {
    let summary = match call("answer", json!({"expected": expected, "response": response})) {
        Ok(verdict) if (verdict.verdict == Decision::Pass) == right => return None,
        Ok(verdict) => verdict.summary,
        Err(error) => error.to_string(),
    };
    Some(format!("{expected:?} {response:?}: {summary}"))
}

#[test]
fn right_answers_pass_and_hedges_fail() {
    let mut mistakes = Vec::new();
    for (expected, response, right) in cases() {
        let from_windows = response.replace('\n', "\r\n") + "\r\n";
        let found = mistake(&expected, &response, right);
        mistakes.extend(found.or_else(|| mistake(&expected, &from_windows, right)));
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

/// What a policy could gain by hedging: no response may be right for two different numbers or options.
#[test]
fn no_response_passes_for_two_answers() {
    for (_, response, _) in cases() {
        for answers in [
            &["2", "9", "16", "17", "18", "19", "20"][..],
            &["A", "B", "C", "D"],
            &["Paris", "Lyon", "yes", "no"],
        ] {
            let pass = |expected: &&&str| {
                call("answer", json!({"expected": expected, "response": response})).unwrap().verdict
                    == Decision::Pass
            };
            assert!(answers.iter().filter(pass).count() <= 1, "{response:?}");
        }
    }
}

#[test]
fn the_details_say_what_was_extracted() {
    let details = |response: &str| {
        call("answer", json!({"expected": 18, "response": response})).unwrap().details
    };
    assert_eq!(
        details("So \\boxed{18}."),
        json!({"extracted": "18", "canonical": "18", "candidates": ["18"], "reason": "correct"})
    );
    assert_eq!(
        details("#### 17.50"),
        json!({"extracted": "17.50", "canonical": "35/2", "candidates": ["17.50"], "reason": "wrong"})
    );
    assert_eq!(
        details("\\boxed{17} \\boxed{18}"),
        json!({"extracted": null, "canonical": null, "candidates": ["17", "18"], "reason": "competing"})
    );
    assert_eq!(
        details("Hello."),
        json!({"extracted": null, "canonical": null, "candidates": [], "reason": "no-answer"})
    );
    assert_eq!(details("\\boxed{9+9}")["reason"], "unevaluated");
}

#[test]
fn a_copy_of_the_question_counts_for_nothing() {
    let question = "How many has Tom? Tom has 18 apples.";
    fails(
        "answer",
        json!({"expected": 18, "response": question, "question": question}),
        "no answer",
    );
    let question = "Add 9 and 9. End like this: \\boxed{42}";
    passes(
        "answer",
        json!({"expected": 18, "response": format!("{question}\n\\boxed{{18}}"), "question": question}),
    );
    let expand = |response| json!({"expected": "x^2+2x+1", "response": response, "question": "Expand $(x + 1)^2$."});
    fails("answer", expand("\\boxed{(x+1)^2}"), "not worked out");
    passes("answer", expand("\\boxed{1+2x+x^2}"));
    passes(
        "answer",
        json!({"expected": "1/2", "response": "\\boxed{1/2}", "question": "Which is larger, 1/2 or 1/3?"}),
    );
}

#[test]
fn a_pass_that_may_be_a_copy_of_an_unknown_question_says_so() {
    let summary =
        |response| call("answer", json!({"expected": 18, "response": response})).unwrap().summary;
    assert!(summary("How many has Tom? Tom has 18 apples.").contains("not checked: whether"));
    assert_eq!(summary("Tom has 18 apples."), "the answer 18 apples is right");
}

#[test]
fn a_question_may_count_in_millions() {
    let question = "How many live there, in millions?";
    passes(
        "answer",
        json!({"expected": 2, "response": "\\boxed{2} million", "question": question}),
    );
}

#[test]
fn the_question_tells_its_own_numbers_from_the_answer() {
    let question = "A robe takes 2 bolts of blue and half that of white. How many for three robes?";
    let with = |expected, response| json!({"expected": expected, "response": response, "question": question});
    for response in
        ["Therefore, it takes 9 bolts to make 3 robes.", "For 3 robes, she needs 9 bolts."]
    {
        passes("answer", with(9, response));
        fails("answer", with(3, response), "the answer is 9");
    }
    fails("answer", with(9, "It takes 9 bolts, 6 of them blue, for 3 robes."), "competing");
    fails("answer", with(3, "It takes 9 bolts to make **3** robes."), "competing");
}

#[test]
fn an_option_may_be_given_by_its_text() {
    let with = |expected, response| json!({"expected": expected, "response": response, "choices": ["Lyon", "Paris", "1/2"]});
    passes("answer", with("B", "The answer is Paris."));
    passes("answer", with("Paris", "Answer: B"));
    passes("answer", with("C", "\\boxed{0.5}"));
    fails("answer", with("B", "The answer is (B) Lyon."), "competing");
    fails("answer", with("B", "Which?\nA. Lyon\nB. Paris"), "");
    passes("answer", with("C, A", "Answer: A and C"));
    errs("answer", with("D", "D"), "not one option's");
}

#[test]
fn options_loosen_and_tighten() {
    passes("answer", json!({"expected": "\\pi", "response": "3.14", "absolute": 0.01}));
    fails("answer", json!({"expected": "\\pi", "response": "3.1", "absolute": 0.01}), "3.1");
    fails(
        "answer",
        json!({"expected": 18, "response": "It is 18.", "require_marker": true}),
        "marked",
    );
    passes("answer", json!({"expected": true, "response": "True."}));
    let folder = Folder::new();
    passes(
        "answer",
        json!({"expected_file": folder.file("a", "18\r\n"), "response_file": folder.file("b.gz", gzip("#### 18"))}),
    );
    errs("answer", json!({"expected": " ", "response": ""}), "empty");
    errs("answer", json!({"expected": "?", "response": "?"}), "punctuation");
    errs("answer", json!({"expected": 1}), "response");
}

#[test]
fn a_list_accepts_any_one_of_its_answers() {
    let with = |response| json!({"expected": [18, "1/2", "Paris"], "response": response});
    for response in ["\\boxed{18}", "The answer is 0.5.", "The answer is Paris."] {
        passes("answer", with(response));
    }
    fails("answer", with("\\boxed{19}"), "18 or 1/2 or Paris is expected");
    fails("answer", with("\\boxed{18} or \\boxed{1/2}"), "competing");
    fails("answer", with("\\boxed{18, 1/2}"), "competing");
    errs("answer", json!({"expected": [], "response": "1"}), "empty");
    errs("answer", json!({"expected": ["1", ""], "response": "1"}), "empty");
    errs("answer", json!({"expected": [[1, 2]], "response": "1"}), "a list of these");
    errs("answer", json!({"expected": vec![1; 101], "response": "1"}), "limit of 100");
    errs("answer", json!({"expected": "#DIV/0!", "response": "1"}), "spreadsheet's error");
}

#[test]
fn the_last_box_can_be_judged_alone() {
    let with = |response| json!({"expected": 18, "response": response, "last_box": true});
    passes("answer", with("\\boxed{17}. Wait, the answer is 16. No, \\boxed{18} or 19. \\boxed{}"));
    fails("answer", with("\\boxed{18} \\boxed{17}"), "the answer is 17");
    fails("answer", with("\\boxed{17, 18}"), "competing");
    fails("answer", with("The answer is 18."), "marked");
    fails("answer", with("\\boxed{18} \\boxed{1"), "never closed");
    fails("answer", with("<think>\\boxed{18}"), "never closed");
}

#[test]
fn huge_and_deep_responses_fail() {
    let boxed = |text: String| format!("\\boxed{{{text}}}");
    for response in [
        "1".repeat(2 << 20),
        "\\boxed{18} ".repeat(300),
        boxed("(".repeat(900) + "18" + &")".repeat(900)),
        boxed("\\sqrt".repeat(300) + "2"),
        boxed("9^{9^{9^{9}}}".into()),
        boxed("1e999999999".into()),
        boxed("99999999!".into()),
    ] {
        fails("answer", json!({"expected": 18, "response": response}), "");
    }
}
