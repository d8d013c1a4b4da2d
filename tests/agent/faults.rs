//! Servers that fail, and the host's retries.

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use super::{command, error, openai, pick};
use crate::common::{Lab, Output};
use crate::model::{Model, Reply};

fn run(lab: &Lab, model: &Model, grant: &str, options: &[&str]) -> Value {
    Output::of(command(lab, model, json!({}), grant).args(options)).json()
}

#[track_caller]
fn assert_infrastructure(report: &Value, cause: &str) {
    let episode = &report["output"];
    assert_eq!(
        pick(episode, "stop failure"),
        json!(["infrastructure", "infrastructure"]),
        "{report}"
    );
    assert!(episode["reason"].as_str().unwrap().contains(cause), "{episode}");
}

#[test]
fn passing_faults_are_waited_out_and_leave_no_mark_on_the_run() {
    let lab = Lab::new();
    let model = Model::start(|asked| match asked.attempt {
        0 => Reply::status(429).header("retry-after", "0.2"),
        1 => Reply::status(500),
        2 => Reply::Hangup,
        3 => Reply::Stall,
        4 => Reply::status(529),
        _ => Reply::say("Here."),
    });
    let retried = run(&lab, &model, "retry=9 backoff=1ms stall=2s", &[]);
    assert_eq!(pick(&retried["output"], "stop answer"), json!(["done", "Here."]));
    let asked = model.asked();
    assert_eq!(asked.len(), 6);
    assert!(asked[1].at - asked[0].at >= Duration::from_millis(200));
    assert_eq!(run(&lab, &model, "", &[])["run"], retried["run"]);
}

#[test]
fn a_passing_fault_under_status_200_is_waited_out_too() {
    let model = Model::start(|asked| match asked.attempt {
        0 => error(200, 429, "Upstream is busy."),
        1 => Reply::json(200, json!({"choices": [{"error": {"code": "503", "message": "Down."}}]})),
        2 => Reply::json(200, json!({"choices": []})),
        3 => Reply::Raw(200, String::new(), "\n  \n".into()),
        4 => openai(json!({"content": "He"}), "insufficient_system_resource"),
        5 => Reply::json(
            200,
            json!({"status": "failed", "output": [], "error": {"code": "server_error"}}),
        ),
        _ => Reply::say("Here."),
    });
    let report = run(&Lab::new(), &model, "retry=6 backoff=1ms", &[]);
    assert_eq!(pick(&report["output"], "stop answer turns"), json!(["done", "Here.", 1]));
}

#[test]
fn lasting_faults_end_as_infrastructure_after_a_bounded_number_of_tries() {
    let lab = Lab::new();
    let retry = "retry=2 backoff=1ms";
    let page = Reply::Raw(200, String::new(), "<html>\n{\"role\": \"user\"}\n".into());
    for (reply, grant, tries, cause) in [
        (Reply::status(429), retry, 3, "answered 429: a scripted fault"),
        (Reply::status(503), retry, 3, "answered 503"),
        (Reply::Hangup, retry, 3, "the connection failed"),
        (Reply::Stall, "retry=5 backoff=1ms stall=500ms", 2, "the server stalled"),
        (Reply::status(500), "", 1, "answered 500"),
        (Reply::Hangup, "", 1, "the connection failed"),
        (Reply::status(401), retry, 1, "--secret"),
        (Reply::status(429).header("retry-after", "86400"), retry, 1, "answered 429"),
        (Reply::status(200), retry, 1, "200 with no message: a scripted fault"),
        (error(200, 400, "Bad."), retry, 1, "Bad."),
        (error(200, 502, "Upstream."), retry, 3, "Upstream."),
        (error(200, Value::Null, "Provider returned error"), retry, 3, "Provider returned"),
        (error(429, "access_terminated", "See our usage policy."), retry, 1, "usage policy"),
        (error(429, "insufficient_quota", "No credit."), retry, 1, "No credit."),
        (Reply::status(500).header("x-should-retry", "false"), retry, 1, "answered 500"),
        (Reply::status(409).header("x-should-retry", "true"), retry, 3, "answered 409"),
        (page, retry, 1, "200 with no message: <html> {"),
    ] {
        let model = Model::script([reply]);
        let report = run(&lab, &model, grant, &[]);
        assert_infrastructure(&report, cause);
        assert_eq!(model.asked().len(), tries, "{cause}");
        assert_eq!(super::logged(&report), report["output"]["messages"]);
        lab.fumehood(&["replay", "last", "--strict"]).expect(0);
        assert_eq!(model.asked().len(), tries, "{cause}");
    }
}

#[test]
fn leave_to_repeat_gets_is_not_leave_to_repeat_posts() {
    let (lab, model) = (Lab::new(), Model::script([Reply::status(500)]));
    let gets = format!("retry backoff=1ms {}", model.origin());
    assert_infrastructure(&run(&lab, &model, "", &["--allow-http", &gets]), "500");
    assert_eq!(model.asked().len(), 1);
    Output::of(&mut command(&lab, &model, json!({}), "backoff=1s")).expect(125).says("`retry`");
}

#[test]
fn retries_end_before_the_deadline_does() {
    let lab = Lab::new();
    let model = Model::script([Reply::status(429).header("retry-after", "300")]);
    assert_infrastructure(&run(&lab, &model, "retry", &["--timeout=1m"]), "429");
    assert_eq!(model.asked().len(), 1);

    let model =
        Model::start(|asked| if asked.attempt == 0 { Reply::status(500) } else { Reply::Stall });
    assert_infrastructure(&run(&lab, &model, "retry backoff=1ms", &["--timeout=4s"]), "stalled");

    // A first try that is merely slow may use all the time that there is.
    let slow = run(&lab, &Model::script([Reply::Stall]), "retry", &["--timeout=500ms"]);
    assert_eq!(slow["outcome"], "timeout");
}

#[test]
fn an_interrupt_ends_a_wait() {
    let (lab, model) = (Lab::new(), Model::script([Reply::status(500)]));
    let mut command = command(&lab, &model, json!({}), "retry backoff=1m");
    command.env("FUMEHOOD_LOG", "info").stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut log = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()));
    assert!(log.any(|line| line.unwrap().contains("will be sent again")));
    lab.shell(&format!("kill -INT {}", child.id())).expect(0);
    let report = Output::from(child.wait_with_output().unwrap()).expect(130).json();
    assert_eq!((&report["outcome"], model.asked().len()), (&json!("cancelled"), 1));
}
