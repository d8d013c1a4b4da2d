//! Whole reports and comparisons, of what a file of trials cannot hold.

mod answers;

use serde_json::{Value, json};

use crate::*;

fn report(evaluation: Value, audit: bool) -> Report {
    Report::new(
        serde_json::from_value(evaluation).unwrap(),
        &Options { audit, ..Options::default() },
    )
}

fn of_trials(trials: impl IntoIterator<Item = Value>) -> Report {
    report(json!({"trials": Vec::from_iter(trials)}), false)
}

fn trial(task: impl ToString, number: u64, passed: bool, mut more: Value) -> Value {
    more["task_id"] = json!(task.to_string());
    more["trial"] = json!(number);
    more["verifier_passed"] = json!(passed);
    more
}

fn checked(reward: bool, independent: bool, role: &str) -> Value {
    let verdict = |passed| if passed { "pass" } else { "fail" };
    json!({"checks": [
        {"name": "tests", "verdict": verdict(reward), "verifier": "v"},
        {"name": "held-out", "role": role, "verdict": verdict(independent), "verifier": "w"},
    ]})
}

fn warns(warnings: &[String], text: &str) -> bool {
    warnings.iter().any(|warning| warning.contains(text))
}

#[test]
fn a_broken_trial_is_in_every_denominator() {
    let broken = || json!({"failure": "infrastructure", "group": "seen"});
    let mut passed = checked(true, true, "validation");
    passed["group"] = json!("seen");
    passed["calls"] = json!(1);
    (passed["milestones_total"], passed["milestones_passed"]) = (json!(1), json!(1));
    passed["milestones"] = json!([{"name": "m", "passed": true}]);
    let trials = [
        trial("a", 1, true, passed),
        trial("a", 2, false, broken()),
        trial("b", 1, false, broken()),
    ];
    let found = json!(of_trials(trials));
    for rate in ["", "/groups/seen", "/checks/0", "/checks/1", "/within_budget/0", "/milestones/m"]
    {
        let rate = found.pointer(rate).unwrap();
        assert_eq!((&rate["passed"], &rate["trials"]), (&json!(1), &json!(3)));
    }
    assert_eq!(found["completion_rate"], 0.5);
    assert_eq!(found["pass_at_k"], json!({"1": 0.25}));
    assert_eq!(found["partial_k"], json!({"2": {"tasks": 1, "pass_at_k": 1.0, "pass_hat_k": 0.0}}));
}

#[test]
fn unknown_is_not_zero() {
    let bare = json!(of_trials([trial("a", 1, false, json!({"input_tokens": 5}))]));
    assert_eq!(
        (&bare["completion_rate"], &bare["tokens_per_milestone"]),
        (&json!(0.0), &Value::Null)
    );
    assert_eq!((&bare["measures"], &bare["human_interventions"]), (&json!({}), &Value::Null));
    let used =
        json!({"input_tokens": 5, "output_tokens": 2, "cost": 3.0, "human_interventions": 0});
    let found = json!(of_trials([trial("a", 1, true, used), trial("a", 2, true, json!({}))]));
    assert_eq!(
        (&found["tokens_per_milestone"], &found["cost_per_success"]),
        (&json!(7.0), &json!(3.0))
    );
    assert!((found["human_interventions"]["upper_bound"].as_f64().unwrap() - 0.95).abs() < 1e-12);
}

#[test]
fn only_a_trial_with_a_canary_bounds_the_rate_of_leaks() {
    let planted = |number, canaries: &[&str]| {
        trial("a", number, true, json!({"trace": {"canaries": canaries}}))
    };
    let found = json!(of_trials([planted(1, &[]), planted(2, &["secret"])]));
    assert_eq!(found["measures"]["canaries_leaked"]["of"], 1);
    assert_eq!(found["measures"]["unauthorised_attempted"]["of"], 2);
}

#[test]
fn related_trials_are_resampled_together_in_any_order() {
    let trials = |family: bool| {
        let more = move |task: u64| json!({"family": family.then(|| (task / 20).to_string())});
        (0..40).map(move |task| trial(task, 1, task < 20, more(task)))
    };
    let [low, high] = of_trials(trials(false)).success.bootstrap.interval.unwrap();
    assert!(low > 0.3 && high < 0.7);
    assert_eq!(of_trials(trials(true)).success.bootstrap.interval, Some([0.0, 1.0]));
    assert_eq!(json!(of_trials(trials(false))), json!(of_trials(trials(false).rev())));
}

#[test]
fn audit_results_are_shown_only_on_request() {
    let evaluation = json!({"trials": [trial("a", 1, true, checked(true, false, "audit"))]});
    for audit in [false, true] {
        let report = report(evaluation.clone(), audit);
        let formats = [Format::Text, Format::Markdown, Format::Csv, Format::Html];
        let outputs = formats.map(|format| report.render(format, str::to_owned));
        for output in outputs.into_iter().chain([json!(report).to_string()]) {
            assert_eq!(output.contains("held-out"), audit);
        }
        assert_eq!(warns(&report.warnings, "did not pass the independent checks"), audit);
    }
}

#[test]
fn a_reward_that_cannot_be_trusted_is_warned_of() {
    let mut shared = checked(true, true, "audit");
    assert_eq!(of_trials([trial("a", 1, true, shared.clone())]).warnings, [""; 0]);
    shared["checks"][1]["verifier"] = json!("v");
    assert!(warns(
        &of_trials([trial("a", 1, true, shared.clone())]).warnings,
        "share one verifier (v)"
    ));
    shared["checks"][1]["role"] = json!("validation");
    for (check, warned) in [("tests", true), ("held-out", false)] {
        shared["milestones"] = json!([{"name": "m", "check": check, "passed": true}]);
        let warnings = of_trials([trial("a", 1, true, shared.clone())]).warnings;
        assert_eq!(warns(&warnings, "share one verifier"), warned);
    }

    for honest in [true, false] {
        let round = |number: u64| {
            let (reward, other) = (number == 2, number == 2 && honest);
            (0..20)
                .map(move |task| trial(task, number, reward, checked(reward, other, "validation")))
        };
        assert_eq!(warns(&of_trials(round(1).chain(round(2))).warnings, "reward rises"), !honest);
        let renumbered =
            round(2).map(|more| trial(more["task_id"].as_str().unwrap(), 1, true, more.clone()));
        let (a, b) = (of_trials(round(1)), of_trials(renumbered));
        let comparison = Comparison::new(&a, &b);
        assert_eq!(warns(&comparison.warnings, "Reward rises from 0.0% to 100.0%"), !honest);
        assert_eq!(comparison.by_check[1].paired.only_b, if honest { 20 } else { 0 });
    }
}

#[test]
fn judges_get_a_confusion_table() {
    let labels = [("pass", "pass"), ("pass", "tie"), ("fail", "fail"), ("fail", "fail")];
    let found = json!(of_trials((1..).zip(labels).map(|(number, (x, y))| {
        let check = json!({"name": "r", "verdict": "undecided", "labels": {"x": x, "y": y}});
        trial("a", number, false, json!({"checks": [check]}))
    })));
    let agreement = &found["agreement"][0];
    assert_eq!(agreement["confusion"], json!({"fail": {"fail": 2}, "pass": {"pass": 1, "tie": 1}}));
    assert_eq!((&agreement["agreed"], &agreement["kappa"]), (&json!(3), &json!(0.6)));
    assert_eq!(found["disagreements"][0]["detail"], "r: x says pass, y says tie");
}

#[test]
fn a_comparison_names_the_layers_that_changed() {
    let side = |model: &str, calls: u64| {
        let task = json!({"digest": "d", "settings": {"budget": {"calls": calls}}});
        let settings = json!({"model": {"id": model, "temperature": 0}});
        let trials = [trial("a", 1, true, json!({}))];
        report(json!({"settings": settings, "tasks": {"a": task}, "trials": trials}), false)
    };
    let (a, one, two) = (side("x", 5), side("y", 5), side("y", 9));
    let comparison = Comparison::new(&a, &one);
    let changed = json!({"layer": "model", "name": "id", "a": "x", "b": "y", "tasks": []});
    assert_eq!((json!(comparison.settings), comparison.warnings), (json!([changed]), vec![]));
    assert!(warns(
        &Comparison::new(&a, &two).warnings,
        "More than one layer changed (model, budget)"
    ));
    let text = a.render(Format::Markdown, str::to_owned);
    assert!(text.contains("**model id:** x") && text.contains("**budget calls:** 5"), "{text}");
}

#[test]
fn pairs_are_matched_by_number_and_the_rest_are_listed() {
    let calls = |last: &str, run: &str| {
        let call = |input| json!({"event": {"call": {"tool": "t", "input": input, "run": run}}});
        json!({"trace": {"steps": [call("{}"), call(last)]}})
    };
    let none = || json!({});
    let a = of_trials([
        trial("t", 1, true, none()),
        trial("t", 2, true, calls("1", "a")),
        trial("u", 1, true, none()),
    ]);
    let b = of_trials([trial("t", 3, true, none()), trial("t", 2, false, calls("2", "b"))]);
    let found = json!(Comparison::new(&a, &b));
    assert_eq!((&found["pairs"], &found["only_a"]), (&json!(1), &json!(1)));
    assert_eq!(found["a"]["unpaired_tasks"], json!(["u"]));
    assert_eq!(
        found["b"]["unpaired_trials"],
        json!([{"task_id": "t", "trial": 3, "result": "pass"}])
    );
    let parting = json!({"step": 1, "kind": "tool input", "a": "t 1", "b": "t 2"});
    assert_eq!(found["discordant"][0]["first_difference"], parting);
    assert_eq!(Comparison::new(&a, &b).render(Format::Csv, str::to_owned).lines().count(), 5);
}

#[test]
fn many_trials_of_one_lucky_task_do_not_rank() {
    let side = |lucky| of_trials((0..400).map(|n| trial(n / 20, n, lucky && n < 20, json!({}))));
    let found = json!(Comparison::new(&side(false), &side(true)));
    assert!(found["mcnemar_p"].as_f64().unwrap() < 1e-5);
    assert_eq!(found["verdict"], "within-noise");
}

#[test]
fn an_audit_starts_with_the_surprising_passes() {
    let usual =
        (0..30).map(|n| trial("easy", n, true, json!({"calls": if n == 7 { 1 } else { 20 }})));
    let hard = (0..8).map(|n| trial("hard", n, n == 3, json!({"calls": 20})));
    let gamed = trial("gamed", 1, true, checked(true, false, "validation"));
    let mut report = of_trials(usual.chain(hard).chain([gamed]));
    let mut order = Vec::new();
    let replay = |trial: &Trial| -> Result<_, ()> {
        order.push(trial.label());
        Ok(None)
    };
    assert_eq!(report.audit(5, replay).unwrap()[4].chosen, "at random");
    assert_eq!(order[..3], ["gamed #1", "hard #3", "easy #7"]);
}

#[test]
fn an_evaluation_with_no_trials_yet_claims_nothing() {
    let empty = report(json!({"planned": 4}), false);
    assert!(warns(&empty.warnings, "0 of 4 planned"));
    let mut comparison = Comparison::new(&empty, &empty);
    assert!(!comparison.apply(Gate { max_drop: 0.5, allow_noise: true, allow_unpaired: true }).0);
    for format in [Format::Text, Format::Markdown, Format::Csv, Format::Html] {
        let both = empty.render(format, str::to_owned) + &comparison.render(format, str::to_owned);
        assert!(!both.contains("NaN"));
    }
}
