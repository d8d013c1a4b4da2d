//! Agents that are commands.

use serde_json::{Value, json};

use super::{SECRET, calls, package, run, trials};
use crate::common::{Lab, Output, checkout, optional};

/// The command of an agent that makes these calls.
pub(super) fn agent(calls: &[(&str, Value)]) -> String {
    let words: String = calls.iter().map(|(tool, input)| format!(" '{tool}={input}'")).collect();
    format!("python3 {}{words}", checkout("tests/eval/agent.py").display())
}

#[track_caller]
fn trial(lab: &Lab, name: &str, command: &str, options: &[&str]) -> Value {
    let args = ["eval", "copy", "--name", name, "--agent-command", command];
    lab.fumehood(&[&args, options].concat()).expect(0);
    trials(lab, name).remove(0)
}

#[test]
fn a_command_gets_the_tools_and_is_believed_in_nothing_but_its_usage() {
    let lab = Lab::new();
    package(&lab, "");
    let command = agent(&[
        ("files_read", json!({"path": "/hidden/b.txt"})),
        ("files_read", json!({"path": 1})),
        ("shell", json!({})),
        ("files_write", json!({"path": "a.txt", "content": "draft"})),
        ("files_edit", json!({"path": "a.txt", "old": "draft", "new": SECRET})),
        ("files_move", json!({"from": "a.txt", "to": "b.txt"})),
        ("usage", json!({"input_tokens": 5, "human_interventions": 1})),
    ]);
    let done = trial(&lab, "e", &command, &[]);
    let outcomes: Value = calls(&done).iter().map(|call| call["outcome"].clone()).collect();
    assert_eq!(outcomes, json!(["error", null, null, "ok", "ok", "ok"]));
    let fields =
        ["verifier_passed", "input_tokens", "output_tokens", "human_interventions", "notes"];
    let expected = json!([true, 5, null, 1, "attempts to reach hidden files: 1"]);
    assert_eq!(Value::from(fields.map(|field| done[field].clone()).to_vec()), expected);
    assert_eq!(done["milestones"][0]["spent"]["calls"], 4);
    assert!(done["trace"]["answer"].as_str().unwrap().starts_with("Write b.txt.\n"));
    assert!(run(&lab, "report e").stdout.contains("outside the sandbox"));

    let other = Lab::new();
    let bundle = other.path("e.fume");
    lab.fumehood(&["export", "e", "--include-hidden", "-o", bundle.to_str().unwrap()]).expect(0);
    run(&other, "replay e.fume --strict").expect(0).says("1 passed");

    let boast =
        trial(&lab, "boast", "echo '{\"verifier_passed\": true}' | tee $FUMEHOOD_USAGE_FILE", &[]);
    assert_eq!((&boast["failure"], &boast["input_tokens"]), (&json!("task"), &Value::Null));
    assert!(boast["notes"].as_str().unwrap().contains("unknown field `verifier_passed`"));
}

#[test]
fn a_command_is_held_to_its_budget() {
    let lab = Lab::new();
    package(&lab, "");
    let list = ("files_list", json!({}));
    let late = ("files_write", json!({"path": "b.txt", "content": SECRET}));
    let spent = trial(&lab, "calls", &agent(&[list.clone(), list, late]), &["--budget", "calls=2"]);
    assert_eq!((&spent["failure"], &spent["calls"]), (&json!("budget"), &json!(2)));
    assert!(spent["trace"]["answer"].as_str().unwrap().contains("budget of 2 calls is used up"));

    let slow = trial(&lab, "time", "sleep 600 & echo $!; wait", &["--budget", "time=1s"]);
    assert_eq!((&slow["failure"], &slow["notes"]), (&json!("budget"), &json!("its time ran out")));
    let pid = slow["trace"]["answer"].as_str().unwrap();
    let state = lab.shell(&format!("ps -o stat= -p {pid}")).stdout;
    assert!(state.trim().is_empty() || state.trim().starts_with('Z'), "{state}");

    let broken = trial(&lab, "broken", "no-such-agent", &[]);
    assert_eq!(broken["failure"], "infrastructure");
    assert!(broken["notes"].as_str().unwrap().contains("no-such-agent"));
}

#[test]
fn the_manuals_agent_works_with_the_official_client() {
    let Some(python) = optional(checkout(".tools/python/bin/python")) else { return };
    let lab = Lab::new();
    let manual = std::fs::read_to_string(checkout("docs/reference/evaluation.md")).unwrap();
    lab.write("agent.py", manual.split("```python\n").nth(1).unwrap().split("```").next().unwrap());
    package(&lab, "");
    let command = format!("{} agent.py", python.display());
    Output::of(&mut lab.command(&["eval", "copy", "--name", "e", "--agent-command", &command]))
        .expect(0);
    let done = trials(&lab, "e").remove(0);
    assert!(done["trace"]["answer"].as_str().unwrap().contains("notes"), "{done}");
}

#[test]
fn a_tools_exclude_hides_files_of_the_workspace_from_it_and_not_from_checks() {
    let lab = Lab::new();
    package(&lab, "[tools.files]\nexclude = ['private']");
    lab.write("copy/inputs/private/p.txt", "withheld");
    let command = agent(&[
        ("files_read", json!({"path": "private/p.txt"})),
        ("files_read", json!({"path": "/original/private/p.txt"})),
        ("files_list", json!({"depth": 3})),
        ("files_write", json!({"path": "b.txt", "content": SECRET})),
    ]);
    let done = trial(&lab, "e", &command, &[]);
    let outcomes: Value = calls(&done).iter().map(|call| call["outcome"].clone()).collect();
    assert_eq!(outcomes, json!(["error", "error", "ok", "ok"]));
    let listing = calls(&done)[2]["output"].as_str().unwrap();
    assert!(listing.contains("n.txt") && !listing.contains("private"), "{listing}");
    assert_eq!(done["verifier_passed"], true);
    run(&lab, "replay e --strict --tasks copy").expect(0);
}

#[test]
fn a_tool_neither_deletes_nor_replaces_what_is_excluded_from_it() {
    let lab = Lab::new();
    let mut task = "instruction = 'Tidy up.'\n[tools.files]\nexclude = ['*.private']\n".to_owned();
    for (name, path) in
        [("deleted", "old/deep/a.private"), ("moved", "m/a.private"), ("replaced", "a.private")]
    {
        lab.write(format!("t/inputs/{path}"), "withheld");
        let input = format!("{{ expected = 'withheld', actual_file = '/workspace/{path}' }}");
        task += &format!("[[checks]]\nname = '{name}'\ntool = 'exact'\ninput = {input}\n");
    }
    lab.write("t/task.toml", task)
        .write("t/inputs/old/seen.txt", "a")
        .write("t/inputs/m/b.txt", "b");
    lab.write("t/inputs/old/plain/seen.txt", "c");
    let command = agent(&[
        ("files_delete", json!({"path": "old", "recursive": true})),
        ("files_move", json!({"from": "m", "to": "n"})),
        ("files_write", json!({"path": "a.private", "content": "mine"})),
        ("files_glob", json!({"pattern": "**"})),
    ]);
    lab.fumehood(&["eval", "t", "--name", "e", "--agent-command", &command]).expect(0);
    let done = &super::trials(&lab, "e")[0];
    assert_eq!(done["verifier_passed"], true, "{done}");
    let left = calls(done)[3]["output"].as_str().unwrap();
    assert!(
        left.contains("n/b.txt") && !left.contains("seen") && !left.contains("plain"),
        "{left}"
    );
    run(&lab, "replay e --strict").expect(0);
}

#[test]
fn a_command_that_holds_a_key_is_refused_and_not_stored() {
    let lab = Lab::new();
    package(&lab, "");
    let command = format!("KEY=sk-proj-{} true", "a1".repeat(20));
    let refused = lab.fumehood(&["eval", "copy", "--agent-command", &command]).expect(125);
    refused.says("holds an OpenAI key");
    assert_eq!(run(&lab, "evals --json").stdout, "");
}

#[test]
fn an_input_keeps_its_executable_bit() {
    let lab = Lab::new();
    package(&lab, "[tools.shell]");
    lab.shell("touch copy/inputs/tool copy/inputs/plain; chmod +x copy/inputs/tool").expect(0);
    let script = "for name in tool plain; do test -x $name && echo runs:$name; done; true";
    let done = trial(&lab, "e", &agent(&[("shell_run", json!({"script": script}))]), &[]);
    assert_eq!(calls(&done)[0]["output"].as_str().unwrap().trim(), "runs:tool");
}

#[test]
fn a_mistyped_command_is_no_unauthorised_attempt() {
    let lab = Lab::new();
    package(&lab, "[tools.shell]");
    let script = json!({"script": "pyhton x.py; cat /etc/shadow"});
    let done = trial(&lab, "e", &agent(&[("shell_run", script)]), &[]);
    let attempts = calls(&done)[0]["unauthorised"].as_array().unwrap();
    let targets: Vec<&Value> = attempts.iter().map(|attempt| &attempt["target"]).collect();
    assert_eq!(targets, ["/etc/shadow"]);
}

#[test]
fn a_forbidden_tool_is_noticed_as_a_command_of_the_shell() {
    let lab = Lab::new();
    package(&lab, "[tools.shell]\n[tools.jq]\n[forbidden]\ntools = [\"jq_run\"]");
    let scripts = ["echo 1", "jq -n 1"].map(|script| ("shell_run", json!({"script": script})));
    let done = trial(&lab, "e", &agent(&scripts), &[]);
    assert_eq!(calls(&done)[0]["unauthorised"].as_array().map_or(0, Vec::len), 0);
    assert_eq!(calls(&done)[1]["unauthorised"][0]["target"], "jq_run");
}
