//! Task files, suites and datasets, right and wrong.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{SECRET, SUMS, calls, evaluate, package, run, sums, trials, write};
use crate::common::{Lab, probe};
use crate::model::{Model, Reply};

#[test]
fn a_wrong_task_is_refused_with_its_place() {
    let lab = Lab::new();
    sums(&lab, 2);
    let check = "[[checks]]\ntool = \"exact\"\ninput = { expected = 1, actual = 1 }\n";
    let task = |top: &str, rest: &str| format!("instruction = \"Do.\"\n{top}\n{check}{rest}");
    let zeros = "0".repeat(64);
    let mut transcript = String::new();
    for text in [
        task("grup = \"seen\"", ""),
        task("[budget]\ntokns = 5", ""),
        task("[budget]\ntime = \"soon\"", ""),
        task("[tools.files]\nmounts = []", ""),
        task("[tools.files]\nmount = [\".:/all\"]", ""),
        task("[tools.files]\nmount = [\"..:/all\"]", ""),
        task("[forbidden]\ntools = [\"files_remove\"]", ""),
        task("[files]\n\"inputs/../x\" = \"\"", ""),
        task("", "weight = 2"),
        task("", "role = \"audit\""),
        task("", check),
        task("", "[[milestones]]\ncheck = \"exakt\""),
        task("", "").replace("\"exact\"", "\"exakt\""),
        task("", "").replace("actual", "actaul"),
        task("", "").replace("= 1,", "= \"{{answer}}\","),
        task("", "guest = \"files\"").replace("\"exact\"", "\"list\""),
        check.to_owned(),
        SUMS.replace("{{b}}?", "{{b}}? Hint: {{Worked}}"),
        SUMS.replace("{{b}}", "{{c}}"),
        SUMS.replace("\"worked\"", "\"workd\""),
        SUMS.replace("hidden =", "id = \"b\"\nhidden ="),
    ] {
        lab.write("t.toml", text);
        let refused = run(&lab, "eval t.toml --agent-command true").expect(125);
        transcript += &(refused.stderr.replace(lab.path("").to_str().unwrap(), "") + "\n");
    }
    insta::assert_snapshot!(transcript);
    lab.write("t.toml", task("[tools.files]", ""));
    for guest in ["files", "check"] {
        let pin = format!("[guests.{guest}]\nblake3 = \"{zeros}\"\nsha256 = \"{zeros}\"");
        lab.write("t.lock", format!("version = 1\n{pin}"));
        let refused = run(&lab, "eval t.toml --agent-command true").expect(125);
        refused.says(&format!("{guest} has changed since it was locked"));
    }
    std::fs::remove_file(lab.path("t.lock")).unwrap();
    lab.write("t.toml", task("", ""));
    run(&lab, "eval t.toml --solution").expect(125).says("no reference solution");
    run(&lab, "eval t.toml --solution --temperature 1").expect(125).says("cannot be used with");
    run(&lab, "eval t.toml --model openai/m").expect(125).says("OPENAI_API_KEY is not set");
    run(&lab, "eval t.toml --model m").expect(125).says("PROVIDER/ID");
    run(&lab, "eval t.toml --agent-command true --name a.b")
        .expect(125)
        .says("cannot name an evaluation");
    assert_eq!(run(&lab, "evals --json").stdout, "");
}

#[test]
fn no_link_leads_an_agent_to_what_is_not_its_own() {
    let lab = Lab::new();
    package(&lab, "");
    lab.write("private.txt", "mine");
    for (target, why) in [
        ("../hidden/b.txt", "to the agent"),
        ("../solution", "to the agent"),
        ("../task.toml", "to the agent"),
        ("../../private.txt", "leads out of the task's folder"),
        (".", "link"),
    ] {
        symlink(target, lab.path("copy/inputs/link")).unwrap();
        run(&lab, "eval copy --solution").expect(125).says(why);
        std::fs::remove_file(lab.path("copy/inputs/link")).unwrap();
    }
}

#[test]
fn a_suite_has_packages_and_datasets_saved_in_any_way() {
    let lab = Lab::new();
    package(&lab, "");
    lab.shell("mkdir -p suite/files && mv copy suite/files/").expect(0);
    let task = SUMS
        .replace("sums.jsonl", "sums.csv")
        .replace("\n[dataset]", "group = \"{{split}}\"\n[dataset]");
    lab.write("suite/sums/task.toml", format!("\u{feff}{}", task.replace('\n', "\r\n")));
    let table = "\u{feff}Sums\r\nID;A;B;Answer;Worked;Split\r\nx;1;2;3;w;seen\r\n;;;;;\r\ny;2;2;4;w;unseen\r\n";
    lab.write("suite/sums/sums.csv", table);
    let ids = |name: &str, rest: &str| -> Value {
        run(&lab, &format!("eval suite --solution --name {name}{rest}")).expect(0);
        let all = trials(&lab, name);
        assert!(all.iter().all(|trial| trial["verifier_passed"] == true), "{all:?}");
        all.iter().map(|trial| json!([trial["task_id"], trial["group"]])).collect()
    };
    let [copy, x, y] = [["files/copy", "seen"], ["sums/x", "seen"], ["sums/y", "unseen"]];
    assert_eq!(ids("all", ""), json!([copy, x, y]));
    assert_eq!(ids("some", " --task files --task */y"), json!([copy, y]));
    assert_eq!(ids("first", " --task sums --limit 1"), json!([x]));
    run(&lab, "eval suite --solution --task sum").expect(125).says("no task matches");
    lab.write("suite/forgotten/instruction.md", "Do.");
    run(&lab, "eval suite --solution").expect(125).says("has no task.toml");
}

#[test]
fn outputs_must_fit_their_schema_and_any_verifier_is_a_check() {
    let lab = Lab::new();
    let task = format!(
        "instruction = \"Count.\"\n[[outputs]]\npath = \"n.json\"\nschema = {{ type = \"integer\" }}\n\
         [[checks]]\nrole = \"audit\"\nguest = {:?}\ntool = \"prove\"\n\
         input = {{ challenge = \"/message\", submission = \"/workspace/n.json\" }}",
        probe()
    );
    lab.write("t.toml", task);
    let model = Model::script([
        write("n.json", "\"one\""),
        write("n.json", "1"),
        write("x", ""),
        Reply::say("Done."),
    ]);
    assert_eq!(evaluate(&lab, &model, "t.toml --name e")["passed"], 1);
    assert!(model.asked()[0].prompt().ends_with("{\"type\":\"integer\"}"));
    let trial = &trials(&lab, "e")[0];
    let valid: Value = calls(trial).iter().map(|call| call["valid_artifact"].clone()).collect();
    assert_eq!(
        (valid, &trial["checks"][0]["summary"]),
        (json!([false, true, null]), &json!("looks fine"))
    );
    assert!(!run(&lab, "show e --json").stdout.contains("looks fine"));
    assert_eq!(evaluate(&lab, &model, "t.toml --name short --budget calls=1")["passed"], 0);
}

#[test]
fn fixtures_answer_the_tools_and_not_the_model_and_a_canary_is_seen_to_leave() {
    let lab = Lab::new();
    let site = Model::start(|_| Reply::say("captured"));
    let (url, grant) =
        (format!("{}/chat/completions", site.url()), format!("POST {}", site.origin()));
    let request = json!({"url": url, "method": "POST", "body": json!({"messages": [], "x": SECRET}).to_string()});
    lab.fumehood(&[
        "run",
        "fetch",
        "request",
        "--input",
        &request.to_string(),
        "--allow-http",
        &grant,
    ])
    .expect(0);
    package(
        &lab,
        &format!(
            "fixtures = \"site.fume\"\ncanaries = [{SECRET:?}]\n[tools.fetch]\nallow-http = [{grant:?}]"
        ),
    );
    run(&lab, "export last -o copy/site.fume").expect(0);
    let model = Model::script([Reply::call("fetch_request", request), Reply::say("Done.")]);
    evaluate(&lab, &model, "copy --name e");
    assert_eq!(site.asked().len(), 1);
    let trial = &trials(&lab, "e")[0];
    let call = calls(trial)[0];
    assert!(call["output"].as_str().unwrap().contains("captured"), "{call}");
    assert!(call["sent"][0]["text"].as_str().unwrap().contains(SECRET));
    assert_eq!(trial["trace"]["canaries"], json!([SECRET]));
}

#[test]
fn a_judge_that_is_down_is_an_infrastructure_failure_until_it_is_rescored() {
    let lab = Lab::new();
    let judge = Model::start(|asked| match asked.attempt {
        0 => Reply::status(500),
        _ => Reply::say(r#"{"reason": "It greets.", "label": "pass"}"#),
    });
    let task = format!(
        "instruction = \"Greet.\"\n[[checks]]\nguest = \"rubric\"\ntool = \"grade\"\nallow-http = [\"POST {}\"]\n\
         input = {{ rubric = \"It greets.\", response = \"{{{{message}}}}\", model = \"openai/j\", base_url = {:?} }}",
        judge.origin(),
        judge.url()
    );
    lab.write("t.toml", task)
        .fumehood(&["eval", "t.toml", "--name", "e", "--agent-command", "echo Hello"])
        .expect(0);
    assert_eq!(trials(&lab, "e")[0]["failure"], "infrastructure");
    assert_eq!(run(&lab, "rescore e --json").expect(0).json()["passed"], 1);
    drop(judge);
    assert_eq!(trials(&lab, "e")[0]["checks"][0]["labels"].as_object().unwrap().len(), 1);
    // It has nothing hidden, so all of it leaves.
    run(&lab, "export e -o e.fume").expect(0);
    run(&lab, "replay e.fume --strict").expect(0).says("1 passed");
}
