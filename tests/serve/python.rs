//! Whole sessions with real Python in the sandbox.

use std::fs;

use serde_json::json;

use super::Client;
use super::http::Listening;
use crate::common::{BINARY, Lab, Output, checkout, files_in, holds, optional};
use crate::python::python;

#[test]
fn the_official_client_works_on_both_transports_and_in_both_eras() {
    let (Some(plugins), Some(client)) = (python(), optional(checkout(".tools/python/bin/python")))
    else {
        return;
    };
    for (mode, over_http) in [("auto", false), ("legacy", false), ("auto", true), ("legacy", true)]
    {
        let (lab, other) = (Lab::new(), Lab::new());
        lab.write("repo/base.txt", "39")
            .write("repo/.gitignore", ".env")
            .write("repo/.env", "total=hunter2");
        lab.write(
            "tools.toml",
            "[workspace]\nfolder = 'repo'\n[tools.python]\n[tools.files]\napproval = ['delete']",
        );
        let before = files_in(&lab.path("repo"));
        let serve = ["serve", "--toolbox=tools.toml"];
        let mut agent = lab.program(&client);
        agent
            .env("FUMEHOOD_PLUGINS", plugins)
            .arg(checkout("tests/serve/official_client.py"))
            .arg(mode);
        let server = over_http.then(|| {
            let mut command = lab.command(&serve);
            command.env("FUMEHOOD_PLUGINS", plugins);
            Listening::start(command)
        });
        match &server {
            Some(server) => agent.args([&server.url, &server.token]),
            None => agent.arg(BINARY).args(serve),
        };
        let runs = Output::of(&mut agent).expect(0).stdout;
        assert_eq!(files_in(&lab.path("repo")), before);
        assert!(
            !files_in(&lab.store().join("packs")).iter().any(|(_, bytes)| holds(bytes, "hunter2"))
        );

        lab.fumehood(&["workspace", "export", "-o", other.path("w.fume").to_str().unwrap()])
            .expect(0);
        let replays = other.fumehood(&["replay", "w.fume", "--strict"]).expect(0).json_lines();
        assert!(replays.iter().map(|line| line["run"].as_str().unwrap()).eq(runs.lines()));
        assert_eq!(replays.len(), 5);

        lab.fumehood(&["workspace", "apply", "--yes"]).expect(0);
        assert_eq!(fs::read_to_string(lab.path("repo/result.txt")).unwrap(), "total=42\n");
        assert!(!lab.path("repo/base.txt").exists());
    }
}

#[test]
fn an_agent_mends_a_python_and_a_typescript_project_from_the_shell() {
    let (Some(plugins), Some(_)) = (python(), optional(checkout(".tools/python/bin/python")))
    else {
        return;
    };
    let mut check = Lab::new().program(checkout("scripts/check-agent"));
    check.arg("--small").current_dir(checkout("")).env("FUMEHOOD_PLUGINS", plugins);
    let said = Output::of(&mut check).expect(0).stdout;
    assert_eq!(said.matches("replay as identical").count(), 2, "{said}");
}

#[test]
fn the_default_tools_are_listed_in_4500_tokens() {
    // The tokenizers of OpenAI and Anthropic both take more bytes than this for a token of the list.
    const BYTES_IN_A_TOKEN: usize = 3;
    let lab = Lab::new();
    let Some(mut client) = serve(&lab, &[]) else { return };
    let tools = client.ask("tools/list", json!({}))["tools"].take();
    let size = tools.to_string().len();
    assert!(size <= 4500 * BYTES_IN_A_TOKEN, "{size} bytes");
    let names = tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
    let mut plugins: Vec<&str> = names.filter_map(|name| name.split('_').next()).collect();
    plugins.dedup();
    assert_eq!(plugins, ["fetch", "files", "fumehood", "js", "python", "shell"]);
}

fn serve(lab: &Lab, options: &[&str]) -> Option<Client> {
    let mut command = lab.command(&[&["serve"], options].concat());
    command.env("FUMEHOOD_PLUGINS", python()?);
    Some(Client::start(command))
}

#[test]
fn runaway_code_gives_a_readable_error_and_the_next_call_is_clean() {
    let lab = Lab::new();
    let Some(mut client) = serve(&lab, &["--fuel=2G", "--memory=400MiB", "--max-output=1MiB"])
    else {
        return;
    };
    for (code, said) in [
        ("while True: pass", "fuel limit"),
        ("a = []\nwhile True: a.append(bytearray(1 << 26))", "emory"),
        ("while True: print('x' * 10000)", "output quota"),
        ("import os; os.abort()", "crashed"),
        ("1 / 0", "ZeroDivisionError"),
    ] {
        let start = "import builtins; builtins.left = 1; print('so' + ' far')";
        let error = client.fails("python_run", json!({"code": format!("{start}\n{code}")}));
        assert!(
            error.starts_with("so far") && error.contains(said) && error.len() < 60_000,
            "{code}: {error:.2000}"
        );
        let next = "import builtins; print(hasattr(builtins, 'left'))";
        assert_eq!(client.ok("python_run", json!({"code": next}))["stdout"], "False\n");
    }
}

#[test]
fn unittest_sees_an_edit_of_the_same_size_by_either_hand() {
    let lab = Lab::new();
    let test = "import unittest, calc\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(calc.f(2, 3), 5)\n";
    lab.write("repo/test_calc.py", test).write("repo/calc.py", "def f(a, b): return a + b\n");
    let Some(mut client) = serve(&lab, &["--workspace=repo"]) else { return };
    let run = json!({"code": "import unittest; unittest.main('test_calc')"});
    assert!(
        client.ok("python_run", run.clone())["stderr"].as_str().unwrap().contains("Ran 1 test")
    );
    lab.write("repo/calc.py", "def f(a, b): return a - b\n");
    assert!(client.fails("python_run", run.clone()).contains("-1 != 5"));
    client.ok("files_edit", json!({"path": "calc.py", "old": "a - b", "new": "a * b"}));
    assert!(client.fails("python_run", run).contains("6 != 5"));
    assert_eq!(lab.json(&["workspace", "list"])["unapplied"], 1, "Python leaves no caches");
}
