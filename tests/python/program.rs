//! Python as a program: its processes, its threads, and pytest in a project.

use serde_json::json;

use super::Sandbox;

/// Runs a fixture's tests, which pass under a native Python too.
fn passes(name: &str) {
    let Some(sandbox) = Sandbox::new() else { return };
    sandbox.lab.fixture(&format!("python/{name}"));
    sandbox.call(&json!({"file": name}), &[]).ends("ok").has("stderr", "\nOK\n");
}

#[test]
fn subprocesses_and_descriptors_behave_as_natively() {
    passes("processes.py");
}

#[test]
fn threads_that_need_no_turns_behave_as_natively() {
    passes("threads.py");
}

#[test]
fn threads_that_must_take_turns_are_an_error_and_no_hang() {
    let Some(sandbox) = Sandbox::new() else { return };
    let start = "import queue, threading, time
there, back, stop = queue.Queue(), queue.Queue(), threading.Event()
def start(work): thread = threading.Thread(target=work); thread.start(); return thread\n";
    for code in [
        "start(lambda: [back.put(there.get()) for _ in 'ab'])\nfor _ in 'ab': there.put(1); back.get()",
        "start(lambda: (back.put(1), there.get(timeout=1)))\nback.get(); there.put(1)",
        "def tick():\n  while not stop.is_set(): time.sleep(0.1)\nstart(tick); time.sleep(1); stop.set()",
        "thread = start(lambda: time.sleep(9)); thread.join(1); assert thread.is_alive(); thread.join()",
    ] {
        let ran = sandbox.run(&format!("{start}{code}")).ends("error");
        ran.has("error", "unsupported: RuntimeError: threads that must take turns");
    }
    let alone = sandbox.run(&format!("{start}back.get()")).ends("error");
    alone.has("error", "every thread is waiting");
}

const PROJECT: &str = r#"[project]
name = "calc"
version = "1.5"
scripts = { calc = "calc:main" }
"#;

const TESTS: &str = "import importlib.metadata, os, subprocess
import calc

def test_add():
    assert calc.add(2, 3) == 5

def test_script(capfd, tmp_path):
    subprocess.run(['calc'], cwd=tmp_path, check=True)
    os.write(1, importlib.metadata.version('calc').encode())
    assert capfd.readouterr().out == 'ran\\n1.5'
";

#[test]
fn plain_pytest_tests_the_project_that_it_is_in() {
    let Some(sandbox) = Sandbox::new() else { return };
    sandbox.lab.write("pyproject.toml", PROJECT).write("tests/test_calc.py", TESTS);
    sandbox.lab.write("src/calc.py", "add = lambda a, b: a - b\nmain = lambda: print('ran')\n");
    let ran = sandbox.run("import subprocess; exit(subprocess.call(['pytest']))").ends("error");
    ran.has("stdout", "assert -1 == 5").has("stdout", "1 failed, 1 passed");
    assert_eq!(sandbox.lab.replay_elsewhere(), "identical");
}

#[test]
fn pip_says_what_is_there_and_how_to_add_the_rest() {
    let Some(sandbox) = Sandbox::new() else { return };
    let pip = |words: &str| {
        sandbox.run(&format!("import subprocess; exit(subprocess.call('pip {words}'.split()))"))
    };
    pip("freeze").ends("ok").has("stdout", "sympy==");
    pip("install -q pytest").ends("ok");
    let lacking = pip("install pytest numpy rich").ends("error");
    lacking.has("stderr", "`fumehood install python --scientific --with rich`");
}
