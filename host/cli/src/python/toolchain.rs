//! componentize-py, which makes a component of CPython and a Python program.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result};

use crate::context::{Context, Refusal, cache_folder};
use crate::wit;

const VERSION: &str = "0.25.1";
/// How many of a failed program's last lines are shown.
const SHOWN_LINES: usize = 30;
/// Runs componentize-py as its own script does, but reports a failure without that script's frames.
const LAUNCHER: &str = "import componentize_py
try: componentize_py.script()
except AssertionError as error: raise SystemExit(str(error))";

/// The pinned componentize-py, which is installed on first use. It has a virtual environment to
/// itself, so `python` is beside it, with pip.
pub(crate) fn componentize_py(context: &Context) -> Result<PathBuf> {
    let cache = cache_folder().ok_or_else(|| {
        let message = "there is no home folder to keep build tools in";
        Refusal::new(message, "name a folder with FUMEHOOD_CACHE")
    })?;
    let tools = std::path::absolute(cache)?.join("tools");
    let folder = tools.join(format!("componentize-py-{VERSION}"));
    let (program, whole) = (folder.join("bin/componentize-py"), folder.join("whole"));
    let unwritable = |error| {
        let message = format!("cannot write to {}: {error}", tools.display());
        Refusal::new(message, "name another folder with FUMEHOOD_CACHE")
    };

    // A virtual environment cannot be moved, so it is made in place, under a lock, and then marked.
    context.console.doing("installing componentize-py");
    let lock = fs::create_dir_all(&tools).and_then(|()| File::create(tools.join("lock")));
    let _lock = lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(unwritable)?;
    // An upgrade of the system's Python breaks an environment that was whole.
    if whole.exists() && run(Command::new(&program).arg("--version"))?.is_ok() {
        return Ok(program);
    }
    if whole.exists() {
        fs::remove_file(&whole).map_err(unwritable)?;
    }
    create_environment(&folder)?;
    let mut install = pip(&program, &["-m", "pip"]);
    install.args([
        "install",
        "--quiet",
        "--only-binary=:all:",
        &format!("componentize-py=={VERSION}"),
    ]);
    run(&mut install)?.map_err(|why| {
        Refusal::new(
            format!("pip cannot install componentize-py {VERSION}:\n{why}"),
            "it needs Python 3.9 or later, and PyPI or the index that PIP_INDEX_URL names",
        )
    })?;
    File::create(whole).map_err(unwritable)?;
    Ok(program)
}

fn create_environment(folder: &Path) -> Result<()> {
    let mut venv = Command::new("python3");
    Ok(run(venv.args(["-I", "-m", "venv", "--clear"]).arg(folder))?.map_err(|why| {
        Refusal::new(
            format!("python3 cannot make an environment for componentize-py:\n{why}"),
            "install Python 3.9 or later with venv and pip: on Debian or Ubuntu, `apt install python3-venv`",
        )
    })?)
}

/// The Python that is beside componentize-py, which ignores the user's modules and settings.
fn python(componentize_py: &Path) -> Command {
    let mut python = Command::new(componentize_py.with_file_name("python"));
    python.arg("-I");
    python
}

/// The pip that is beside componentize-py, started by these arguments to Python. It follows the user's settings for the index.
pub(crate) fn pip(componentize_py: &Path, launcher: &[&str]) -> Command {
    let mut pip = python(componentize_py);
    pip.args(launcher).args(["--disable-pip-version-check", "--no-input"]);
    // These override any configuration that would have it install somewhere else.
    pip.env("PIP_USER", "0").env_remove("PIP_TARGET").env_remove("PIP_PREFIX");
    pip
}

/// A Python program to make a plugin of.
pub(crate) struct App<'a> {
    /// The module that implements `fumehood:plugin/tools`, as a class `Tools`.
    pub(crate) module: &'a str,
    /// Where modules are found; the host's own packages never are. The build sees these folders as
    /// `/0`, `/1` and so on, and writes `__pycache__` into them.
    pub(crate) folders: &'a [&'a Path],
    /// The imports and exports of a world to target instead of `plugin`, in WIT.
    pub(crate) world: Option<&'a str>,
}

/// Builds a component. The inner error is what the build printed, such as a module's traceback.
pub(crate) fn componentize(context: &Context, app: &App<'_>) -> Result<Result<Vec<u8>, String>> {
    let mut build = python(&componentize_py(context)?);
    build.args(["-c", LAUNCHER]).env("RUST_BACKTRACE", "0").env_remove("RUST_LIB_BACKTRACE");
    let work = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (contract, output) = (work.path().join("wit"), work.path().join("plugin.wasm"));
    wit::write(&contract)?;
    if let Some(world) = app.world {
        fs::write(contract.join("app.wit"), format!("world app {{ {world} }}"))?;
    }
    // It adds the packages of the active environment, or else the system's. So it gets an empty one.
    fs::create_dir_all(work.path().join("lib/site-packages"))?;
    build.env("VIRTUAL_ENV", work.path());
    // What it leaves behind when it fails goes with the rest.
    build.env("TMPDIR", work.path());
    build.args(["--quiet", "--world", app.world.map_or("plugin", |_| "app")]);
    build.arg("--wit-path").arg(contract).args(["componentize", app.module]);
    for folder in app.folders {
        build.arg("--python-path").arg(folder);
    }
    context.console.doing("building");
    Ok(match run(build.arg("--output").arg(&output))? {
        Ok(()) => Ok(fs::read(output).context("componentize-py wrote no component")?),
        Err(why) => Err(why),
    })
}

/// Runs a program to its end. The inner error says why it failed, in its own last words if it had any.
pub(crate) fn run(command: &mut Command) -> Result<Result<(), String>> {
    let name = command.get_program().display().to_string();
    let output = match command.stdin(Stdio::null()).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Ok(Err(format!("{name} is not installed")));
        }
        output => output.with_context(|| format!("cannot run {name}"))?,
    };
    if output.status.success() {
        return Ok(Ok(()));
    }
    let said = [output.stdout, output.stderr].concat();
    let said = String::from_utf8_lossy(&said);
    let lines: Vec<&str> = said.trim().lines().collect();
    Ok(Err(match lines.len() {
        0 => format!("{name} ended with {}", output.status),
        count => lines[count.saturating_sub(SHOWN_LINES)..].join("\n"),
    }))
}
