//! Scores, votes, replies and the headline interval, against figures that were worked out by hand.

use serde_json::{Value, json};

use super::{of_trials, report, trial};

/// A task whose right answer is 1. An empty answer is a reply that held none.
fn answered(task: &str, answers: &[&str]) -> Vec<Value> {
    let attempt = |(answer, number): (&&str, u64)| {
        let check = match answer.trim() {
            "" => json!({"name": "a", "verdict": "fail", "reason": "no-answer"}),
            "1" => json!({"name": "a", "verdict": "pass", "reason": "correct", "answer": answer}),
            _ => json!({"name": "a", "verdict": "fail", "reason": "wrong", "answer": answer}),
        };
        trial(task, number, answer.trim() == "1", json!({"checks": [check]}))
    };
    answers.iter().zip(1..).map(attempt).collect()
}

#[test]
fn the_commonest_answer_wins_and_ties_share_the_task() {
    let broken = vec![trial("broken", 1, false, json!({"failure": "infrastructure"}))];
    let mut cut_off = answered("cut off", &["2", "2", "1"]);
    cut_off[..2].iter_mut().for_each(|trial| trial["trace"] = json!({"fault": "cut-off"}));
    let tasks = [
        cut_off,
        answered("plurality", &["1", " 1", "2", "3", ""]),
        answered("outvoted", &["1", "2", "2"]),
        answered("tied", &["1", "2", "", "", ""]),
        answered("silent", &["", ""]),
        broken,
        vec![trial("not a question", 1, true, json!({}))],
    ];
    let found = json!(of_trials(tasks.concat()));
    assert_eq!(found["majority_vote"], json!({"rate": 2.5 / 6.0, "tasks": 6, "k": 5}));
    assert_eq!(found["replies"]["no_answer"], 6);

    let mut generated = answered("generated", &["1", "1"]);
    generated[1]["first_workspace"] = json!("another");
    assert_eq!(json!(of_trials(generated))["majority_vote"], Value::Null);
    assert_eq!(json!(of_trials(answered("once", &["1"])))["majority_vote"], Value::Null);
}

#[test]
fn the_mean_score_is_over_reward_checks_and_all_trials() {
    let checks = json!({"checks": [
        {"name": "cases", "verdict": "fail", "score": 0.5},
        {"name": "style", "verdict": "pass"},
        {"name": "held-out", "role": "validation", "verdict": "fail", "score": 0.0},
    ]});
    let doubtful = json!({"checks": [{"name": "cases", "verdict": "undecided", "score": 0.9}]});
    let trials = [
        trial("a", 1, false, checks),
        trial("b", 1, false, doubtful),
        trial("c", 1, false, json!({"failure": "infrastructure"})),
        trial("d", 1, true, json!({})),
    ];
    assert_eq!(json!(of_trials(trials))["mean_score"], (0.75 + 1.0) / 4.0);
    let bare = json!(of_trials([trial("a", 1, true, json!({}))]));
    assert_eq!([&bare["mean_score"], &bare["replies"]], [&Value::Null; 2]);
}

#[test]
fn each_reply_has_one_fault_at_most() {
    let worked =
        json!({"answer": "", "steps": [{"event": {"call": {"tool": "t", "outcome": "ok"}}}]});
    let records = [
        json!({"trace": {"answer": "", "fault": "cut-off"}}),
        json!({"trace": {"answer": "No.", "fault": "refused"}}),
        json!({"trace": {"answer": " \n"}}),
        json!({"trace": {"answer": ""}, "failure": "infrastructure"}),
        json!({"trace": worked}),
    ];
    let trials = records.into_iter().zip(1..).map(|(more, number)| trial("a", number, false, more));
    assert_eq!(
        json!(of_trials(trials))["replies"],
        json!({"cut_off": 1, "refused": 1, "no_answer": 1})
    );
}

#[test]
fn the_headline_interval_allows_for_repeats() {
    let of = |tasks: u64, each: u64, passing: u64| {
        let trials = (0..tasks * each).map(|n| trial(n / each, n, n / each < passing, json!({})));
        json!(of_trials(trials))
    };
    let single = of(20, 1, 10);
    assert_eq!(single["interval"], single["wilson"]);
    // Repeats that always agree add nothing, though Wilson's interval narrows with them.
    let repeated = of(20, 10, 10);
    assert_eq!(repeated["interval"], json!([0.3, 0.7]));
    assert_eq!(repeated["interval_method"], "bootstrap");
    assert!(repeated["wilson"][0].as_f64() > Some(0.43));
    assert_eq!(of(5, 20, 5)["interval"], of(5, 1, 5)["wilson"]);
}

#[test]
fn the_weakest_group_is_alone_at_the_bottom() {
    let weakest = |results: &[bool]| {
        let grouped =
            |(passed, n): (&bool, u64)| trial(n, 1, *passed, json!({"group": n.to_string()}));
        json!(of_trials(results.iter().zip(0..).map(grouped)))["weakest_group"].clone()
    };
    assert_eq!(weakest(&[true, false, true]), "1");
    assert_eq!([weakest(&[false]), weakest(&[true, false, false])], [Value::Null, Value::Null]);
}

#[test]
fn only_an_agent_with_tools_is_expected_to_cite_runs() {
    for (tools, claims) in [(json!({}), 0), (json!({"jq": {}}), 1)] {
        let trials = [trial("a", 1, true, json!({"trace": {"answer": "It is 12."}}))];
        let evaluation = json!({"tasks": {"a": {"settings": {"tools": tools}}}, "trials": trials});
        assert_eq!(json!(report(evaluation, false))["measures"]["uncited_claims"]["total"], claims);
    }
}
