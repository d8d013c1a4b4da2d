//! Toolboxes and tasks that pin their guests, or require a signature of them.

use std::fs;

use fumehood_runtime::Lock;
use serde_json::json;

use super::servers::Registry;
use super::{exits, lab, run};
use crate::common::{Lab, Output, steps};

/// Has a guest call the tool `tool` of the lab's `fumehood.toml`.
fn call(lab: &Lab) -> Output {
    lab.fumehood(&steps(&["call tool {}"], &["--toolbox=fumehood.toml", "--json"]))
}

#[track_caller]
fn exit_code(lab: &Lab) -> u64 {
    let child = call(lab).expect(0).json()["output"][0]["run"].take();
    lab.json(&["show", child.as_str().unwrap()])["exit_code"].as_u64().unwrap()
}

#[test]
fn a_locked_toolbox_refuses_a_guest_that_changed_or_is_not_pinned() {
    let (lab, ..) = lab();
    let toolbox = "[tools.tool]\nguest = 'tool.wasm'\nenv = {guest = 'none'}\n[tools.metamath]\n";
    lab.write("fumehood.toml", toolbox);
    let pinned = run(&lab, "lock --json").expect(0).json_lines();
    let names: Vec<_> = pinned.iter().map(|pin| &pin["guest"]).collect();
    assert_eq!(json!(names), json!(["metamath", "tool.wasm"]));
    let text = fs::read_to_string(lab.path("fumehood.lock")).unwrap();
    lab.write("fumehood.lock", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(exit_code(&lab), 7);

    lab.write("tool.wasm", exits(8));
    for refused in [call(&lab), run(&lab, "lock"), run(&lab, "serve --toolbox fumehood.toml")] {
        refused.expect(125).says("tool.wasm has changed since it was locked").says("--update");
    }
    run(&lab, "lock fumehood.toml --update").expect(0);
    assert_eq!(exit_code(&lab), 8);

    lab.write("fumehood.toml", toolbox.replace("tool.wasm", "new.wasm"))
        .write("new.wasm", exits(9));
    call(&lab).expect(125).says("fumehood.toml:2:9: new.wasm is not pinned in fumehood.lock");
    run(&lab, "lock").expect(0);
    assert_eq!(exit_code(&lab), 9);
    assert!(!fs::read_to_string(lab.path("fumehood.lock")).unwrap().contains("tool.wasm"));
    for damaged in ["", "<<<<<<< ours", "version = 2"] {
        call(lab.write("fumehood.lock", damaged)).expect(125).says("cannot read the lock");
    }
}

#[test]
fn a_toolbox_can_require_a_key() {
    let (lab, author, _) = lab();
    let toolbox = |all: &str, own: &str| {
        let text = format!("{all}\n[tools.metamath]\n[tools.tool]\nguest = 'tool.wasm'\n{own}");
        lab.write("fumehood.toml", text)
    };
    call(toolbox("trust = ['author.pub']", "")).expect(125).says("tool.wasm is not signed by");
    assert_eq!(exit_code(toolbox("trust = ['author.pub']", "trust = []")), 7);
    run(&lab, "sign tool.wasm --key author.key").expect(0);
    assert_eq!(exit_code(toolbox(&format!("trust = ['other.pub', '{author}']"), "")), 7);
    let wrong = call(toolbox("trust = ['author.pub']", "trust = ['other.pub']"));
    wrong.expect(125).says("tool.wasm is signed by the wrong key");
    call(toolbox("trust = ['lost.pub']", "")).expect(125).says(":1:10: cannot read the key");

    run(&lab, "install tool.wasm").expect(0);
    lab.write("tool.wasm", exits(8));
    call(toolbox("trust = ['author.pub']", "")).expect(125).says("changed since it was signed");
    assert_eq!(exit_code(lab.write("fumehood.toml", "trust = ['author.pub']\n[tools.tool]")), 7);
}

#[test]
fn a_guest_from_a_registry_is_fetched_by_lock_and_then_needs_no_network() {
    let (lab, ..) = lab();
    let Some(registry) = Registry::start(&lab, &[]) else { return };
    let tool = format!("oci://{}/tool:1", registry.host);
    run(&lab, &format!("push tool.wasm {tool} --sign author.key")).expect(0);
    lab.write("fumehood.toml", format!("trust = ['author.pub']\n[tools.tool]\nguest = '{tool}'"));
    call(&lab).expect(125).says("is not pinned").says("fumehood lock");
    run(&lab, "lock").expect(0);

    let colleague = Lab::new();
    for name in ["fumehood.toml", "fumehood.lock", "author.pub"] {
        colleague.write(name, fs::read(lab.path(name)).unwrap());
    }
    call(&colleague).expect(125).says("has not been fetched");
    run(&colleague, "lock").expect(0);
    assert_eq!(exit_code(&colleague), 7);

    lab.write("tool.wasm", exits(8));
    run(&lab, &format!("push tool.wasm {tool}")).expect(0);
    let before = fs::read(lab.path("fumehood.lock")).unwrap();
    run(&lab, "lock").expect(125).says(&format!("the tag {tool} has moved since it was locked"));
    assert_eq!(fs::read(lab.path("fumehood.lock")).unwrap(), before);
    run(&colleague, "lock --update").expect(0);
    call(&colleague).expect(125).says("is not signed by");
    drop(registry);
    assert_eq!(exit_code(&lab), 7);
}

#[test]
fn a_tasks_checks_are_pinned_too() {
    let lab = Lab::new();
    let task = "[[checks]]\nguest = 'check.wasm'\n[checks.input]\nguest = 'none'\n\
                [[checks]]\nguest = 'metamath'\n";
    lab.write("task/task.toml", task).write("task/check.wasm", exits(0));
    assert_eq!(run(&lab, "lock task --json").expect(0).json_lines().len(), 2);
    let lock = Lock::beside(&lab.path("task/task.toml")).unwrap();
    assert!(lock.guest("check.wasm", &[]).is_ok() && lock.guest("metamath", &[]).is_ok());
    lab.write("task/check.wasm", exits(1));
    assert!(lock.guest("check.wasm", &[]).unwrap_err().to_string().contains("has changed"));
    run(&lab, "lock").expect(125).says("has no fumehood.toml or task.toml");
}
