//! Evaluating a model: its protocol and key, the errors that stop an evaluation, and its warnings.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use super::{SECRET, evaluate, package, row, run, sums, trials, write};
use crate::common::{Lab, Output};
use crate::model::{Asked, Model, Reply};

fn right(asked: &Asked) -> Reply {
    Reply::say(format!("\\boxed{{{}}}", row(asked) + 1000))
}

fn counts(summary: &Value) -> Value {
    json!([summary["trials"], summary["passed"], summary["infrastructure"]])
}

#[test]
fn an_evaluation_in_each_protocol_replays_with_the_server_stopped() {
    let lab = Lab::new();
    package(&lab, "");
    let model = Model::script([write("b.txt", SECRET), Reply::say("Done.")]);
    for (name, provider, protocol, keys) in [
        ("a", "openai", "chat", json!(["Bearer k-1f9", null])),
        ("b", "openai", "responses", json!(["Bearer k-1f9", null])),
        ("c", "anthropic", "messages", json!([null, "k-1f9"])),
        ("d", "openai", "messages", json!(["Bearer k-1f9", "k-1f9"])),
    ] {
        let line = format!(
            "eval copy --name {name} --model {provider}/m --protocol {protocol} --send-seed --base-url {}",
            model.url()
        );
        let mut command = lab.command(&Vec::from_iter(line.split(' ')));
        let said = Output::of(command.env(format!("{}_API_KEY", provider.to_uppercase()), "k-1f9"));
        assert_eq!(said.expect(0).stderr.contains("No seed was sent"), protocol != "chat");
        let asked = model.asked().pop().unwrap();
        assert_eq!(asked.protocol(), protocol);
        assert_eq!(
            json!([asked.headers.get("authorization"), asked.headers.get("x-api-key")]),
            keys
        );
    }
    drop(model);
    for name in ["a", "b", "c", "d"] {
        run(&lab, &format!("replay {name} --strict")).expect(0).says("1 passed");
    }
}

#[test]
fn an_error_that_no_retry_mends_stops_the_evaluation_and_costs_no_trial() {
    for (status, error) in [
        (404, json!({"code": "model_not_found", "message": "There is no such model."})),
        (400, json!({"message": "Your credit balance is too low."})),
        (429, json!({"code": "insufficient_quota", "message": "You exceeded your quota."})),
    ] {
        let lab = Lab::new();
        sums(&lab, 20);
        let credit = Arc::new(AtomicUsize::new(5));
        let (left, body) = (Arc::clone(&credit), json!({"error": error}));
        let model = Model::start(move |asked| {
            match left.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)) {
                Ok(_) => right(asked),
                Err(_) => Reply::json(status, body.clone()),
            }
        });
        let line = format!("eval sums.toml --model openai/m --base-url {}", model.url());
        let stopped = run(&lab, &line).expect(125).says(error["message"].as_str().unwrap());
        stopped.says("stopped after 5 of 20 trials").says("--resume");
        assert!(model.asked().len() < 20);
        credit.store(99, SeqCst);
        assert_eq!(counts(&evaluate(&lab, &model, "sums.toml --resume")), json!([20, 20, 0]));
    }
}

#[test]
fn an_error_that_only_some_tasks_meet_is_counted() {
    let lab = Lab::new();
    sums(&lab, 8);
    let refusing = |rows: &'static [u64]| {
        Model::start(
            move |asked| if rows.contains(&row(asked)) { Reply::status(400) } else { right(asked) },
        )
    };
    let scattered = evaluate(&lab, &refusing(&[1, 2, 4, 7, 8]), "sums.toml --jobs 1");
    assert_eq!(counts(&scattered), json!([8, 3, 5]));
    let insisted = evaluate(&lab, &refusing(&[1, 2, 3, 4]), "sums.toml --jobs 1 --keep-going");
    assert_eq!(counts(&insisted), json!([8, 4, 4]));

    // A filter's refusals are the model's, however many there are.
    let filter = Reply::json(400, json!({"error": {"code": "cyber_policy", "message": "No."}}));
    assert_eq!(counts(&evaluate(&lab, &Model::script([filter]), "sums.toml")), json!([8, 0, 0]));
}

#[test]
fn a_server_that_is_never_reached_stops_it_too() {
    let (lab, model) = (Lab::new(), Model::script([Reply::Hangup]));
    sums(&lab, 20);
    let line =
        format!("eval sums.toml --jobs 1 --retries 0 --model a/m --base-url {}", model.url());
    run(&lab, &line).expect(125).says("8 trials in a row").says("is the server running");
}

#[test]
fn a_server_that_stays_busy_or_has_room_for_no_prompt_stops_it_too() {
    let too_long = json!({"error": {"message": "The request exceeds the context size."}});
    for reply in [Reply::status(429), Reply::status(502), Reply::json(400, too_long)] {
        let (lab, model) = (Lab::new(), Model::script([reply]));
        sums(&lab, 10);
        let line =
            format!("eval sums.toml --jobs 1 --retries 0 --model a/m --base-url {}", model.url());
        run(&lab, &line).expect(125).says("8 trials in a row").says("they are not counted");
    }
}

#[test]
fn replies_that_were_cut_off_at_a_limit_that_the_user_did_not_set_get_a_warning() {
    let lab = Lab::new();
    sums(&lab, 2);
    let model =
        Model::script([Reply::json(200, json!({"content": [], "stop_reason": "max_tokens"}))]);
    let line = format!("eval sums.toml --model anthropic/m --base-url {}", model.url());
    run(&lab, &line).expect(0).says("warning: In 2 of the trials the reply was cut off");
    assert_eq!(trials(&lab, "sums-m")[0]["failure"], "budget");
    assert!(!run(&lab, &format!("{line} --max-tokens 9")).expect(0).stderr.contains("warning"));
}
