//! The `shell` plugin: against GNU bash, and in what only it has.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::common::{BINARY, Lab, Output, checkout, left_out};
use crate::python::python;

/// A program that copies its stdin to its stdout, and then exits with 3.
const COPY: &str = r#"(module
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)
  (func (export "_start")
    (i32.store (i32.const 0) (i32.const 16))
    (loop $more
      (i32.store (i32.const 4) (i32.const 4096))
      (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 4)))
      (if (i32.eqz (i32.load (i32.const 4))) (then (call $exit (i32.const 3))))
      (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
      (br $more))))"#;

/// A command that runs a script in an overlay of the lab's folder.
fn command(lab: &Lab, script: &str, options: &[&str]) -> Command {
    let mut command = lab.command(&["run", "shell", "--overlay=.:/w", "--env=PWD=/w"]);
    command.arg(format!("script={script}")).args(options);
    command
}

fn run(lab: &Lab, script: &str, options: &[&str]) -> Output {
    Output::of(&mut command(lab, script, options))
}

/// Runs a script in the workspace of the lab's `project`, through a server of its own.
#[track_caller]
fn served(lab: &Lab, script: &str) -> String {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "0"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({"name": "shell_run", "arguments": {"script": script}, "_meta": meta});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let mut command = lab.command(&["serve", "--workspace=project"]);
    let mut server =
        command.stderr(Stdio::null()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(server.stdin.as_ref().unwrap(), "{request}").unwrap();
    let reply = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    server.wait().unwrap();
    let reply: serde_json::Value = serde_json::from_str(&reply).unwrap();
    let stdout = reply["result"]["structuredContent"]["stdout"].as_str();
    stdout.unwrap_or_else(|| panic!("{reply}")).to_owned()
}

#[test]
fn command_lines_do_what_they_do_in_gnu_bash() {
    let lab = Lab::new();
    let peers = "bc column file hexdump jq make patch python3 shasum strings unzip xxd zip";
    let search = format!("for tool in {peers}; do command -v $tool || exit; done");
    if !cfg!(target_os = "linux") || lab.shell(&search).status != 0 {
        return left_out(&format!("these are not all installed: {peers}"));
    }
    Output::of(lab.program("python3").arg(checkout("fixtures/shell/compare.py")).arg(BINARY))
        .expect(0);
}

#[test]
fn the_run_has_the_scripts_streams_and_status_and_replays() {
    let lab = Lab::new();
    let script = "script=pwd; jq .a; echo $RANDOM >&2; exit 7";
    let report = lab.json(&["run", "shell", script, r#"stdin={"a": 1}"#]);
    assert_eq!(report["stdout"], "/tmp\n1\n");
    assert_eq!(report["exit_code"], 7);
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn sleeping_is_free_and_moves_the_clock() {
    let script =
        "start=$(date +%s); sleep 2h; timeout 1h sleep 1d; echo $? $(($(date +%s) - start))";
    assert_eq!(run(&Lab::new(), script, &["--fuel=100M"]).expect(0).stdout, "124 10800\n");
}

#[test]
fn what_was_printed_outlives_a_stopped_run() {
    let script =
        r#"echo first; for s in second; do jq -n --arg s $s '$s | stderr | until(false; .)'; done"#;
    let stopped = run(&Lab::new(), script, &["--fuel=500M"]).expect(124).says("second");
    assert_eq!(stopped.stdout, "first\n");
    let in_functions = format!("main() {{ inner; }}; inner() {{ {script}; }}; main");
    let stopped = run(&Lab::new(), &in_functions, &["--fuel=500M"]).expect(124).says("second");
    assert_eq!(stopped.stdout, "first\n");
}

#[test]
fn endless_recursion_ends_with_a_message() {
    run(&Lab::new(), "f() { f; }; f", &[]).expect(2).says("nested too deep");
}

#[test]
fn webassembly_files_and_granted_programs_are_commands() {
    let lab = Lab::new();
    lab.write("copy.wasm", wat::parse_str(COPY).unwrap());
    let script =
        "head -c 300000 /dev/urandom > in; ./copy.wasm < in | copy > out; echo ${PIPESTATUS[@]}
        cmp in out && yes | copy | head -1
        cp copy.wasm a; ./a; echo $?; chmod +x a; echo by name | ./a
        program=$PWD/a; echo by variable | $program; echo timed | timeout 9 ./a
        echo a | xargs -I{} ./{} < /dev/null; cmp a copy.wasm && [ $(wc -c < a) -gt 100 ]";
    let output =
        run(&lab, script, &["--allow-tool=copy.wasm"]).expect(0).says("./a: Permission denied");
    assert_eq!(output.stdout, "3 3\ny\n126\nby name\nby variable\ntimed\n");
}

#[test]
fn a_tool_is_a_command_that_sees_unsaved_files() {
    let lab = Lab::new();
    let run = |script| run(&lab, script, &["--allow-tool=check", "--allow-tool=files"]);
    assert_eq!(run("echo new > f; files grep pattern=ne. | grep -c new").expect(0).stdout, "1\n");
    assert_eq!(run("check answer expected=1/2 response=0.5 | jq -r .verdict").stdout, "pass\n");
    assert_eq!(run("check answer expected=1/2 response=0.6").expect(1).json()["verdict"], "fail");
    assert!(run("check --help").expect(0).stdout.contains("  answer "));
    assert!(run("check answer --help").expect(0).stdout.contains("  response=STRING"));
    run("check answer expcted=1").expect(2).says("there is no key \"expcted\"; there are ");
    run("cargo build").expect(127).says("cargo: command not found\nPrograms: check files jq\n");
    run("npm test").expect(127).says("node --test");
    run("python3 -V").expect(127).says("fumehood install python");
}

#[test]
fn python_and_the_shell_start_each_other() {
    let Some(plugins) = python() else { return };
    let lab = Lab::new();
    lab.write(
        "tool",
        "#!/usr/bin/env python3\nimport os\nos.system('ls tool | wc -l')\nprint(input())\n",
    );
    let script = r"chmod +x tool; echo kept | ./tool; env python3 -c 'print(2)'
        python3 -c 'import sys; sys.stdout.buffer.write(bytes([255, 0]))' | od -An -tx1
        python3 -c 'while True: print(1)' 2> /dev/null | head -1
        timeout 0.1 python3 -c 'while True: pass'; echo $?";
    let mut command = command(&lab, script, &["--allow-tool=python", "--fuel=10G"]);
    let output = Output::of(command.env("FUMEHOOD_PLUGINS", plugins)).expect(0);
    assert_eq!(output.stdout, "1\nkept\n2\n ff 00\n1\n124\n");
}

#[test]
fn a_projects_console_script_is_a_command() {
    let Some(plugins) = python() else { return };
    let lab = Lab::new();
    lab.write("pyproject.toml", "[project]\nname = 'p'\n[project.scripts]\ngreet = 'app:main'\n");
    lab.write("src/app.py", "import sys\ndef main():\n    print(sys.argv)\n    return 3\n");
    let script = "cd src; seq 2 | while read n; do greet $n; echo $?; done";
    let mut command = command(&lab, script, &["--allow-tool=python", "--fuel=10G"]);
    let output = Output::of(command.env("FUMEHOOD_PLUGINS", plugins)).expect(0);
    assert_eq!(output.stdout, "['greet', '1']\n3\n['greet', '2']\n3\n");
}

#[test]
fn awk_has_gnus_additions() {
    let script = r#"echo 'b,"x,y",,a' | awk -v 'FPAT=[^,]*|"[^"]*"' '{
        print NF, $2, gensub(/(.),(.)/, "\\2\\1", 1, $2), strftime("%F", mktime("1970 01 32 0 0 0"))
        match("k=v", /(.)=(.)/, groups); split("c a b", list); asort(list)
        switch (groups[2]) { case "v": print list[1]; break; default: print "no" } }'"#;
    assert_eq!(run(&Lab::new(), script, &[]).expect(0).stdout, "4 \"x,y\" \"yx\" 1970-02-01\na\n");
}

#[test]
fn git_shows_the_workspaces_changes_and_no_more() {
    let lab = Lab::new();
    lab.write("project/.gitignore", "*.pyc\n").write("project/.env", "KEY=1\n");
    lab.write("project/src/a.py", "def f():\n    return 1\n").write("project/old/b.txt", "b\n");
    let edit = "sed -i s/1/2/ src/a.py; rm -r old; mkdir new; echo c > new/c.txt; touch src/a.pyc";
    let status = " D old/b.txt\n M src/a.py\n?? new/\n";
    assert_eq!(served(&lab, &format!("{edit}; git status --short")), status);
    assert_eq!(served(&lab, "git status --short"), status);
    assert_eq!(
        served(&lab, "cd src; git diff a.py"),
        "diff --git a/src/a.py b/src/a.py\n--- a/src/a.py\n+++ b/src/a.py\n\
         @@ -1,2 +1,2 @@\n def f():\n-    return 1\n+    return 2\n"
    );
    let undo = "git diff | patch -Rsp1; git status; git log 2>&1 | cut -d: -f2; git diff --quiet";
    assert_eq!(served(&lab, undo), "nothing to commit, working tree clean\n log cannot run\n");
}

/// Starts a server that redirects `/old`, lacks `/missing` and echoes the rest. Returns its origin.
fn echoing_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let mut request = String::new();
            while reader.read_line(&mut request).unwrap() > 2 {}
            let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
            reader
                .take(length.unwrap_or("0").parse().unwrap())
                .read_to_string(&mut request)
                .unwrap();
            let status = match request.split(' ').nth(1).unwrap() {
                "/old" => "302 Found\r\nlocation: /new",
                "/missing" => "404 Not Found",
                _ => "200 OK",
            };
            let head = format!("connection: close\r\ncontent-length: {}", request.len());
            write!(stream, "HTTP/1.1 {status}\r\n{head}\r\n\r\n{request}").unwrap();
        }
    });
    origin
}

#[test]
fn curl_reaches_only_a_granted_origin() {
    let lab = Lab::new();
    let origin = echoing_server();
    let script = format!(
        r#"curl -sL {origin}/old | head -1 | cut -d' ' -f1,2
        curl -s -H 'X-Mine: 1' -d a=1 -d b=2 {origin}/ | grep -ic '^POST\|^x-mine: 1\|^a=1&b=2$'
        curl -s -o /dev/null -w '%{{http_code}}\n' {origin}/missing; curl -fs {origin}/missing"#
    );
    let grants = ["--allow-http", &origin, "--allow-http", &format!("POST {origin}")];
    assert_eq!(run(&lab, &script, &grants).expect(22).stdout, "GET /new\n3\n404\n");
    run(&lab, &format!("curl -s {origin}/"), &[]).expect(7).says("--allow-http");
}

#[test]
fn a_path_that_is_not_mounted_gets_one_hint() {
    let refused = run(&Lab::new(), "cat /etc/passwd", &[]).expect(1);
    assert_eq!(refused.stderr.matches("--mount HOST:/etc/passwd").count(), 1, "{}", refused.stderr);
}
