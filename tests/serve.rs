//! The MCP server, on the probe: the protocol, budgets, approval and long results.

#[path = "serve/apply.rs"]
mod apply;
#[path = "serve/client.rs"]
mod client;
#[path = "serve/costs.rs"]
mod costs;
#[path = "serve/hiding.rs"]
mod hiding;
#[path = "serve/http.rs"]
mod http;
#[path = "serve/python.rs"]
mod python;
#[path = "serve/results.rs"]
mod results;
#[path = "serve/shell.rs"]
mod shell;
#[path = "serve/workspace.rs"]
mod workspace;

use serde_json::{Value, json};

use crate::common::{Lab, files_in, probe};
use client::{Client, text};

/// A server of the probe over the folder `repo`, with more lines for its table and after it.
fn serve(lab: &Lab, toolbox: &str, options: &[&str]) -> Client {
    lab.write("tools.toml", format!("[tools.probe]\nguest = {:?}\n{toolbox}", probe()));
    std::fs::create_dir_all(lab.path("repo")).unwrap();
    let start = ["serve", "--toolbox=tools.toml", "--workspace=repo"];
    Client::start(lab.command(&[&start, options].concat()))
}

fn script(steps: &[&str]) -> Value {
    json!({"steps": steps})
}

/// Each tool's hints, by name: read-only, and open-world.
fn hints(client: &mut Client) -> Value {
    let tools = client.ask("tools/list", json!({}))["tools"].as_array().unwrap().clone();
    let hint = |tool: &Value| {
        let (name, hints) = (tool["name"].as_str().unwrap().to_owned(), &tool["annotations"]);
        (name, json!([hints["readOnlyHint"], hints["openWorldHint"]]))
    };
    tools.iter().map(hint).collect()
}

#[test]
fn the_built_in_tools_are_listed_without_compiling_and_have_no_network() {
    let lab = Lab::new();
    let mut command = lab.command(&["serve"]);
    command.env("FUMEHOOD_CACHE", lab.path("cache"));
    let mut client = Client::start(command);
    let hints = hints(&mut client);
    assert_eq!(files_in(&lab.path("cache")), []);
    for (tool, read_only) in
        [("files_read", true), ("files_write", false), ("shell_run", false), ("fetch_get", true)]
    {
        assert_eq!(hints[tool], json!([read_only, false]), "{tool}");
    }
    let missing = client.fails("python_run", json!({"code": "print(1)"}));
    assert!(missing.contains("python is not installed; run `fumehood install python`"));
    assert_eq!(client.call("no_such_tool", json!({}))["code"], -32602);
    assert!(client.fails("files_read", json!({"path": 1})).contains("path: 1 is not of type"));

    let mut client = Client::start(lab.command(&["serve"]));
    let denied = client.fails("fetch_get", json!({"url": "http://127.0.0.1:9/"}));
    assert!(
        denied.contains("Only the user can grant it with --allow-http http://127.0.0.1:9"),
        "{denied}"
    );
}

#[test]
fn hints_and_access_follow_the_grants() {
    let lab = Lab::new();
    lab.write("repo/a", "mine");
    let table = |name: &str, keys: &str| format!("[tools.{name}]\nguest = {:?}\n{keys}\n", probe());
    let toolbox = [
        table("reader", "workspace = 'read'"),
        table("getter", "allow-http = ['http://127.0.0.1:9']"),
        table("poster", "allow-http = ['POST http://127.0.0.1:9']"),
        table("relay", "allow-tool = ['getter']"),
    ];
    let mut client = serve(&lab, &toolbox.concat(), &[]);
    let hints = hints(&mut client);
    for (name, hinted, reads, writes) in [
        ("probe", [false, false], true, true),
        ("reader", [true, false], true, false),
        ("getter", [true, true], false, false),
        ("poster", [false, true], false, false),
        ("relay", [true, true], false, false),
    ] {
        let tool = format!("{name}_steps");
        let did =
            client.ok(&tool, script(&["read /workspace/a", "write /workspace/b x"]))["output"]
                .clone();
        assert_eq!(
            (&hints[&tool], did[0] == "mine", did[1].is_null()),
            (&json!(hinted), reads, writes),
            "{name}"
        );
    }
    assert_eq!(hints["probe_prove"], json!([true, false]), "a verifier only reads");
    assert!(
        client.fails("probe_steps", json!({"steps": [], "mounts": {"/": "/"}})).contains("mounts")
    );
}

#[test]
fn every_earlier_revision_is_spoken() {
    let lab = Lab::new();
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = serve(&lab, "", &[]);
        let hello = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "t", "version": "0"}});
        client.write(json!({"id": 1, "method": "initialize", "params": hello}));
        assert_eq!(client.receive()["result"]["protocolVersion"], revision);
        client.write(json!({"method": "notifications/initialized"}));
        let call = json!({"name": "probe_steps", "arguments": script(&["work 1"])});
        client.write(json!({"id": 2, "method": "tools/call", "params": call}));
        let result = client.receive()["result"].clone();
        assert_eq!(text(&result), "[0]");
        assert_eq!(result["_meta"]["fumehood/run"], lab.json(&["show", "last"])["run"]);
    }
}

#[test]
fn a_slow_call_blocks_no_other_and_is_recorded_when_cancelled() {
    let lab = Lab::new();
    let mut client = serve(&lab, "fuel = '1000000G'\ntimeout = '1h'", &[]);
    let spin = json!({"name": "probe_steps", "arguments": script(&["write a x", "spin"])});
    client.steps(&[]);
    let slow = [(); 2].map(|()| client.send("tools/call", spin.clone()));
    assert_eq!(client.steps(&["write b y", "list ."]), json!([null, ["b File"]]));

    client.write(json!({"method": "notifications/cancelled", "params": {"requestId": slow[0]}}));
    let cancelled = || lab.fumehood(&["runs", "--outcome=cancelled", "--json"]).json_lines().len();
    assert!((0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        cancelled() == 1
    }));
    drop(client.server.stdin.take());
    assert!(client.server.wait().unwrap().success());
    assert_eq!(cancelled(), 2, "the client's leaving stops the other");
    assert_eq!(lab.json(&["workspace", "list"])["unapplied"], 1);
}

#[test]
fn a_long_result_is_cut_and_can_be_read_whole() {
    let lab = Lab::new();
    let long = "é日".repeat(2000);
    lab.write("repo/long", &long);
    let mut client = serve(&lab, "", &["--max-result=1KiB"]);
    let result = client.call("probe_steps", script(&["read long", "write /out/a.txt left"]));
    let (run, shown) = (result["_meta"]["fumehood/run"].as_str().unwrap(), text(&result));
    assert!(
        shown.len() < 1600 && shown.contains("was cut") && shown.contains("/out/a.txt"),
        "{shown}"
    );
    assert!(result["structuredContent"]["_cut"].as_str().unwrap().contains(&run[..16]));

    let (mut whole, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let page = client
            .ok("fumehood_result", json!({"run": &run[..16], "part": "output", "offset": offset}));
        whole += page["text"].as_str().unwrap();
        offset = page["next_offset"].clone();
    }
    assert_eq!(whole, json!([long, null]).to_string());
    assert_eq!(
        client.ok("fumehood_result", json!({"run": run, "part": "/out/a.txt"}))["text"],
        "left"
    );

    let mut stranger = serve(&lab, "", &["--name=other"]);
    for run in [run, "last"] {
        assert!(
            stranger
                .fails("fumehood_result", json!({"run": run, "part": "output"}))
                .contains("has no run")
        );
    }
}

#[test]
fn a_cut_result_still_fits_its_schema() {
    let lab = Lab::new();
    lab.write("repo/a.txt", "line\n".repeat(1000));
    let mut client =
        Client::start(lab.command(&["serve", "--workspace=repo", "--max-result=1KiB"]));
    let whole = lab.json(&["run", "files", "read", "path=@repo/a.txt"])["output"].clone();
    let mut cut = client.ok("files_read", json!({"path": "a.txt"}));
    assert!(
        cut.as_object_mut().unwrap().remove("_cut").is_some() && cut.to_string().len() <= 1024,
        "{cut}"
    );
    assert!(cut.as_object().unwrap().keys().eq(whole.as_object().unwrap().keys()));
}

#[test]
fn the_budget_is_shared_outlives_a_restart_and_is_renewed() {
    let lab = Lab::new();
    let mut client = serve(&lab, "allow-tool = ['probe']\n[budget]\ncalls = 3", &[]);
    client.steps(&[]);
    let nested = client.steps(&[r#"call probe_echo {}"#, r#"call probe_echo {}"#]);
    assert_eq!(
        (&nested[0]["outcome"], &nested[1]["refused"]),
        (&json!("ok"), &json!("no more calls are allowed"))
    );
    let mut client = serve(&lab, "[budget]\ncalls = 3", &[]);
    let refused = client.fails("probe_echo", json!({}));
    assert!(
        refused.contains("budget of 3 calls per 1h is used up, and is renewed in"),
        "{refused}"
    );
    serve(&lab, "[budget]\ncalls = 3\nper = '1ms'", &[]).steps(&[]);

    for (name, budget, outcome) in
        [("f", "fuel = '50M'", "out-of-fuel"), ("t", "time = '200ms'", "timeout")]
    {
        let mut client = serve(&lab, &format!("[budget]\n{budget}"), &["--name", name]);
        let stopped = client.fails("probe_steps", script(&["spin"]));
        assert!(stopped.contains(outcome) && stopped.contains("is used up"), "{stopped}");
        assert!(client.fails("probe_echo", json!({})).contains("is used up"));
    }
}

#[test]
fn calls_at_once_cannot_each_spend_the_whole_budget() {
    let lab = Lab::new();
    let mut client = serve(&lab, "[budget]\nfuel = '2G'", &[]);
    let spin = json!({"name": "probe_steps", "arguments": script(&["spin"])});
    (0..4).for_each(|_| _ = client.send("tools/call", spin.clone()));
    (0..4).for_each(|_| assert!(text(&client.receive()["result"]).contains("budget")));
    let runs = lab.fumehood(&["runs", "--json"]).json_lines();
    let shown = runs.iter().map(|run| lab.json(&["show", run["run"].as_str().unwrap()]));
    let fuel: u64 = shown.map(|run| run["fuel"].as_u64().unwrap()).sum();
    assert!((1_900_000_000..2_100_000_000).contains(&fuel), "{fuel}");
}

#[test]
fn an_approval_is_for_one_call_with_one_input() {
    let lab = Lab::new();
    let mut client = serve(&lab, "approval = ['steps']", &[]);
    let input = script(&["write a \u{202e}x"]);
    assert!(client.fails("probe_steps", input.clone()).contains("this client cannot ask"));
    client.ok("probe_echo", json!({}));

    client.capabilities = json!({"elicitation": {"form": {}}});
    let retry = |client: &mut Client, state: &Value, input: &Value, action: &str| {
        let answers = json!({"approval": {"action": action, "content": {}}});
        let call = json!({"name": "probe_steps", "arguments": input, "requestState": state, "inputResponses": answers});
        client.ask("tools/call", call)
    };
    let asked = client.call("probe_steps", input.clone());
    let question = asked["inputRequests"]["approval"]["params"]["message"].as_str().unwrap();
    assert!(
        question.contains("probe_steps") && question.contains("write a \\u{202e}x"),
        "{question}"
    );
    let swapped = retry(&mut client, &asked["requestState"], &script(&["write b y"]), "accept");
    let forged = retry(&mut client, &json!("made up"), &input, "accept");
    assert_eq!([&swapped["resultType"], &forged["resultType"]], ["input_required"; 2]);
    assert!(
        text(&retry(&mut client, &forged["requestState"], &input, "decline")).contains("declined")
    );
    assert_eq!(lab.json(&["workspace", "list"])["unapplied"], 0);

    let state = client.call("probe_steps", input.clone())["requestState"].clone();
    assert_eq!(retry(&mut client, &state, &input, "accept")["isError"], false);
    assert_eq!(retry(&mut client, &state, &input, "accept")["resultType"], "input_required");
    assert_eq!(lab.json(&["workspace", "list"])["unapplied"], 1);
}

#[test]
fn no_tool_can_call_one_that_needs_approval_and_none_is_misspelt() {
    let lab = Lab::new();
    let guarded =
        format!("allow-tool = ['guarded']\n[tools.guarded]\nguest = {:?}\napproval = ", probe());
    let tools = serve(&lab, &format!("{guarded}['steps', 'peek']"), &[]).steps(&["tools"]);
    assert_eq!(tools, json!([["guarded_echo", "guarded_prove"]]));
    drop(serve(&lab, &format!("{guarded}['step']"), &[]));
    lab.fumehood(&["serve", "--toolbox=tools.toml"]).expect(125).says("has no tool named \"step\"");
}
