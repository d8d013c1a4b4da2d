//! The `python` tool, as `fumehood install python --with sympy --with pytest` makes it.

mod install;
mod limits;
mod program;
mod workspace;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::common::{BINARY, Lab, Output, kept, left_out};

/// A FUMEHOOD_PLUGINS folder that has python, with sympy and pytest, compiled in the labs' cache. It is built
/// again only when its sources change. With no Python or no index, the test is left out.
pub(crate) fn python() -> Option<&'static Path> {
    static FOLDER: LazyLock<Result<PathBuf, String>> = LazyLock::new(install_once);
    FOLDER.as_ref().map(PathBuf::as_path).inspect_err(|why| left_out(why)).ok()
}

fn install_once() -> Result<PathBuf, String> {
    let (plugins, _lock) = kept("python", &["host/authoring/src/python", "runtimes/python", "wit"]);
    if plugins.join("python.wasm").exists() {
        return Ok(plugins);
    }
    let installed =
        Output::of(installer(&Lab::new(), &plugins).args(["--with", "sympy", "--with", "pytest"]));
    if ["pip cannot install", "python3 cannot make"].iter().any(|s| installed.stderr.contains(s)) {
        return Err(installed.stderr);
    }
    installed.expect(0).says("mpmath==");
    Ok(plugins)
}

/// `fumehood install python`, with the variables by which pip finds its index.
fn installer(lab: &Lab, plugins: &Path) -> Command {
    let mut command = lab.program(BINARY);
    command.envs(
        std::env::vars_os().filter(|(name, _)| !name.to_string_lossy().starts_with("FUMEHOOD")),
    );
    command.env("PIP_NO_CACHE_DIR", "1").env("FUMEHOOD_PLUGINS", plugins);
    command.args(["install", "python"]);
    command
}

/// A lab whose folder is the tool's workspace.
struct Sandbox {
    lab: Lab,
    plugins: &'static Path,
}

/// A run's report.
struct Ran(Value);

impl Sandbox {
    fn new() -> Option<Self> {
        Some(Self { lab: Lab::new(), plugins: python()? })
    }

    #[track_caller]
    fn call(&self, input: &Value, options: &[&str]) -> Ran {
        let mut command = self.lab.command(&["run", "python", "--json", "--input"]);
        command.arg(input.to_string()).args(options).env("FUMEHOOD_PLUGINS", self.plugins);
        Ran(Output::of(command.args(["--overlay", ".:/workspace", "--env", "PWD=/workspace"]))
            .json())
    }

    #[track_caller]
    fn run(&self, code: &str) -> Ran {
        self.call(&json!({"code": code}), &[])
    }
}

impl Ran {
    fn text(&self, field: &str) -> &str {
        self.0[field].as_str().unwrap_or_default()
    }

    #[track_caller]
    fn ends(self, outcome: &str) -> Self {
        assert_eq!(self.0["outcome"], outcome, "{:.3000}", self.0.to_string());
        self
    }

    /// Asserts that it succeeded, with nothing denied, and printed exactly this.
    #[track_caller]
    fn prints(self, stdout: &str) -> Self {
        let ran = self.ends("ok");
        assert_eq!((ran.text("stdout"), &ran.0["denied"]), (stdout, &json!([])));
        ran
    }

    /// Asserts that a field has some text.
    #[track_caller]
    fn has(self, field: &str, text: &str) -> Self {
        assert!(self.text(field).contains(text), "{text:?} is not in {:.3000}", self.text(field));
        self
    }
}

#[test]
fn a_run_replays_elsewhere_and_observes_nothing_that_the_code_does_not() {
    let Some(sandbox) = Sandbox::new() else { return };
    sandbox.lab.write("private.txt", "");
    let ran = sandbox.run("import json; print(json.dumps([1]))").prints("[1]\n");
    assert_eq!((ran.text("stderr"), &ran.0["files"]), ("", &json!({})));
    assert!(!sandbox.lab.json(&["show", "last"]).to_string().contains("private.txt"));
    assert_eq!(sandbox.lab.replay_elsewhere(), "identical");
}

#[test]
fn without_json_stdout_is_the_codes_own() {
    let Some(sandbox) = Sandbox::new() else { return };
    let code = "code=import sys; print('out'); print('err', file=sys.stderr)";
    let mut run = sandbox.lab.command(&["run", "python", code]);
    let ran = Output::of(run.env("FUMEHOOD_PLUGINS", sandbox.plugins)).expect(0).says("err\n");
    assert_eq!(ran.stdout, "out\n");
}

#[test]
fn a_traceback_has_the_codes_lines_and_no_others() {
    let Some(sandbox) = Sandbox::new() else { return };
    sandbox.lab.write("helper.py", "open('missing.txt')\n");
    let ran = sandbox.run("print('so far')\nimport helper").ends("error");
    let expected = r#"Traceback (most recent call last):
  File "<code>", line 2, in <module>
    import helper
  File "/workspace/helper.py", line 1, in <module>
    open('missing.txt')
    ~~~~^^^^^^^^^^^^^^^
FileNotFoundError: [Errno 2] No such file or directory: 'missing.txt'
"#;
    assert_eq!((ran.text("stdout"), ran.text("stderr")), ("so far\n", expected));
    assert_eq!(Some(ran.text("error")), expected.lines().last());

    let library = sandbox.run("import json; json.loads('{')").ends("error");
    let library = library.has("stderr", r#"File "/python/lib/python3.14/json/decoder.py""#);
    library.has("stderr", "self.scan_once(s, idx)");
    let syntax = sandbox.run("x = 1\r\nif x\r\n").ends("error").has("error", "SyntaxError");
    assert!(syntax.text("stderr").starts_with("  File \"<code>\", line 2\n    if x\n"));
}

#[test]
fn exits_end_as_under_python3() {
    let Some(sandbox) = Sandbox::new() else { return };
    sandbox.run("import atexit, sys; atexit.register(print, 'last'); sys.exit(0)").prints("last\n");
    let three = sandbox.run("exit(3)").ends("error").has("error", "status 3");
    assert_eq!(three.text("stderr"), "");
    assert_eq!(sandbox.run("raise SystemExit('why')").ends("error").text("stderr"), "why\n");
}

#[test]
fn stdin_arguments_and_variables_are_the_runs() {
    let Some(sandbox) = Sandbox::new() else { return };
    let code = "import os, sys; print(input(), sys.stdin.read(), sys.argv, dict(os.environ))";
    let input = json!({"code": code, "stdin": "é\nrest", "args": ["-v"]});
    let expected = "é rest ['-c', '-v'] {'A': 'b', 'PWD': '/workspace'}\n";
    sandbox.call(&input, &["--env", "A=b"]).prints(expected);
    let input = json!({"code": "print(sum(map(int, open(0))))", "stdin": "1\n2\n"});
    assert_eq!(sandbox.call(&input, &[]).prints("3\n").0["files"], json!({}));
    sandbox.run("input()").ends("error").has("error", "EOFError");
    for input in [json!({"stdin": ""}), json!({"code": "", "file": "a.py"})] {
        sandbox.call(&input, &[]).ends("error").has("error", "give either `code`");
    }
}

#[test]
fn chance_and_time_follow_the_run() {
    let Some(sandbox) = Sandbox::new() else { return };
    let code = "import logging, random, time, sympy
assert 0 <= time.process_time() < 1 and 0 <= logging.makeLogRecord({}).relativeCreated < 1000
print(random.random(), sympy.randprime(1, 10**12))";
    let [first, again, other] = ["1", "1", "2"].map(|seed| {
        let ran = sandbox.call(&json!({"code": code}), &["--seed", seed]).ends("ok");
        ran.text("stdout").split_whitespace().map(str::to_owned).collect::<Vec<_>>()
    });
    assert_eq!(first, again);
    assert!(first[0] != other[0] && first[1] != other[1], "{first:?} {other:?}");
}

#[test]
fn the_standard_library_is_whole() {
    let Some(sandbox) = Sandbox::new() else { return };
    sandbox.lab.fixture("python/library.py");
    sandbox.call(&json!({"file": "library.py"}), &[]).ends("ok").has("stderr", "\nOK\n");
}

#[test]
fn sympy_is_ready_to_use() {
    let Some(sandbox) = Sandbox::new() else { return };
    let ran = sandbox.run("from sympy import *; x = Symbol('x'); print(solve(x**2 - 2, x))");
    // Importing it from source takes over twenty times as much.
    let fuel = ran.prints("[-sqrt(2), sqrt(2)]\n").0["fuel"].as_u64().unwrap();
    assert!(fuel < 500_000_000, "{fuel}");
    let mut describe = sandbox.lab.command(&["describe", "python", "--json"]);
    let described = Output::of(describe.env("FUMEHOOD_PLUGINS", sandbox.plugins)).json();
    let description = described["tools"][0]["description"].as_str().unwrap();
    for words in ["sympy==", "--scientific", "Subprocesses", "threads", "sockets"] {
        assert!(description.contains(words), "{words}");
    }
}
