//! The shell on a server: its commands, its `/tmp`, and the rules that it must not undo.

use serde_json::json;

use super::{Client, serve, text};
use crate::common::Lab;

impl Client {
    /// All the text of a script's result.
    fn shell(&mut self, script: &str) -> String {
        text(&self.call("shell_run", json!({"script": script})))
    }

    /// What a script prints, if it succeeds.
    #[track_caller]
    fn prints(&mut self, script: &str) -> String {
        self.ok("shell_run", json!({"script": script}))["stdout"].as_str().unwrap().to_owned()
    }
}

#[test]
fn a_status_comes_plainly_after_the_output() {
    let lab = Lab::new();
    let mut client = Client::start(lab.command(&["serve"]));
    let script = "echo out; echo err >&2; echo kept > a; exit 3";
    let result = client.call("shell_run", json!({"script": script}));
    assert_eq!(text(&result), "out\n\nstderr:\nerr\n\nexit status 3");
    assert_eq!(result["isError"], true);
    assert_eq!(
        result["structuredContent"],
        json!({"stdout": "out\n", "stderr": "err\n", "exit_code": 3})
    );
    assert_eq!(client.shell("cat a"), "kept\n");
    assert!(client.shell("no-such-command").ends_with("exit status 127"));
    let hushed = client.shell("curl -s http://127.0.0.1:9/ | wc -c");
    assert!(hushed.contains("Only the user can grant it"), "{hushed}");
}

#[test]
fn an_unlisted_tool_is_a_command_and_is_called_by_its_name() {
    let lab = Lab::new();
    let mut client = Client::start(lab.command(&["serve"]));
    assert!(!client.ask("tools/list", json!({})).to_string().contains("check_exact"));
    assert_eq!(client.ok("check_exact", json!({"expected": 1, "actual": 1}))["verdict"], "pass");
    assert_eq!(client.prints("check exact expected=1 actual=1 | jq -r .verdict"), "pass\n");
}

#[test]
fn tmp_lasts_for_the_tools_that_have_the_workspace() {
    let lab = Lab::new();
    let tables = "[tools.shell]\n[tools.files]\n[tools.reader]\nguest = 'shell'\nworkspace = 'read'\n\
        [tools.online]\nguest = 'shell'\nallow-http = ['http://127.0.0.1:9']";
    let mut client = serve(&lab, tables, &[]);
    client.prints("mkdir /tmp/d; echo one > /tmp/d/a; echo two > /tmp/b; echo three > c");
    lab.write("copy/other", "");
    lab.fumehood(&["apply", "last", "--to=copy", "--yes"]).expect(0);
    assert!(lab.path("copy/c").exists());
    client.prints("rm /tmp/b; ln -s /workspace/c /tmp/d/link");
    assert_eq!(client.prints("cat /tmp/d/link"), "three\n");
    assert_eq!(lab.replay_elsewhere(), "identical");
    assert_eq!(client.ok("files_read", json!({"path": "/tmp/d/a"}))["content"], "one\n");

    let script = json!({"script": "ls /tmp; echo x > /tmp/left"});
    assert_eq!(client.ok("reader_run", script.clone())["stdout"], "d\n");
    assert_eq!(client.ok("online_run", script)["stdout"], "");
    client.fails("probe_steps", json!({"steps": ["write /tmp/crashed x", "panic no"]}));
    assert_eq!(client.prints("ls /tmp"), "d\n");
    assert_eq!(lab.json(&["workspace", "list"])["unapplied"], 1);
}

#[test]
fn the_default_shell_gets_the_origins_and_keeps_its_workspace() {
    let lab = Lab::new();
    lab.write("repo/a", "mine");
    let start = ["serve", "--workspace=repo", "--allow-http=http://127.0.0.1:9"];
    let mut client = Client::start(lab.command(&start));
    let mut granted = |tool, input| {
        client.call(tool, input);
        let request = &lab.json(&["show", "last"])["request"];
        [!request["http"].is_null(), !request["mounts"]["/workspace"].is_null()]
    };
    assert_eq!(granted("shell_run", json!({"script": "cat a"})), [true, true]);
    assert_eq!(granted("fetch_get", json!({"url": "no address"})), [true, false]);
    assert_eq!(granted("js_run", json!({"code": "1"})), [false, true]);
    assert!(!lab.json(&["show", "last"])["request"]["toolbox"].to_string().contains("fetch"));
}

#[test]
fn a_tool_beside_the_shell_is_a_command_unless_that_would_undo_a_rule() {
    let online = "allow-http = ['http://127.0.0.1:9']";
    let online_with_workspace = format!("{online}\nworkspace = 'write'");
    for (of_shell, of_jq, is_granted, is_program) in [
        ("", "", true, true),
        ("", "listed = false", true, true),
        ("workspace = 'read'", "workspace = 'read'", true, true),
        ("", "approval = true", false, false),
        ("", "workspace = 'read'", false, false),
        ("", "workspace = 'none'", false, false),
        ("", "exclude = ['private']", false, false),
        ("allow-tool = ['jq']", "workspace = 'none'", true, false),
        ("", online, false, true),
        ("", "mount = ['repo:/data']", true, true),
        (&online_with_workspace, "mount = ['repo:/data']", false, true),
    ] {
        let lab = Lab::new();
        let tables = format!("[tools.shell]\n{of_shell}\n[tools.jq]\n{of_jq}");
        serve(&lab, &tables, &[]).prints("true");
        let toolbox = &lab.json(&["show", "last"])["request"]["toolbox"];
        let found = ["jq_run", "jq"].map(|name| !toolbox[name].is_null());
        assert_eq!(found, [is_granted, is_program], "{tables}");
    }
}

#[test]
fn a_shell_that_needs_approval_is_started_by_no_other_tool() {
    for (rule, is_there) in [("", true), ("approval = true", false)] {
        let lab = Lab::new();
        let mut client = serve(&lab, &format!("[tools.js]\n[tools.shell]\n{rule}"), &[]);
        client.ok("js_run", json!({"code": "1"}));
        let toolbox = &lab.json(&["show", "last"])["request"]["toolbox"];
        assert_eq!(!toolbox["sh"].is_null(), is_there, "{toolbox}");
    }
}
