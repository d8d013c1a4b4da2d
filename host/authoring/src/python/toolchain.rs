//! componentize-py, which makes a component of CPython and a Python program.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use crate::environment::Environment;
use crate::error::{Context, Result, refuse};
use crate::program::run;
use crate::{embedded, files};

const VERSION: &str = "0.25.1";
/// The version of the interpreter in it.
pub(crate) const PYTHON: &str = "3.14";
/// Runs componentize-py as its own script does, but reports a failure without that script's frames.
const LAUNCHER: &str = "import componentize_py
try: componentize_py.script()
except AssertionError as error: raise SystemExit(str(error))";

/// The Python of a virtual environment in the cache, which ignores the user's modules and settings.
/// It has pip and any `requirement`, and is made on first use.
pub(super) fn environment(
    env: &Environment<'_>,
    name: &str,
    requirement: Option<&str>,
) -> Result<Command> {
    let tools = env.tools_folder()?;
    let folder = tools.join(name);
    let whole = folder.join("whole");
    let python = || {
        let mut python = Command::new(folder.join("bin/python"));
        // These override any configuration that would have pip install somewhere else.
        python.arg("-I").env("PIP_USER", "0").env_remove("PIP_TARGET").env_remove("PIP_PREFIX");
        python
    };
    let unwritable = |error| {
        let message = format!("cannot write to {}: {error}", tools.display());
        refuse(message, "name another folder with FUMEHOOD_CACHE")
    };

    // A virtual environment cannot be moved, so it is made in place, under a lock, and then marked.
    env.progress.doing("preparing pip");
    let lock = fs::create_dir_all(&tools).and_then(|()| File::create(tools.join("lock")));
    let _lock = lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(unwritable)?;
    // An upgrade of the system's Python breaks an environment that was whole.
    if whole.exists() && run(env, python().args(["-c", "import pip"]))?.is_ok() {
        return Ok(python());
    }
    if whole.exists() {
        fs::remove_file(&whole).map_err(unwritable)?;
    }
    let mut venv = Command::new("python3");
    run(env, venv.args(["-I", "-m", "venv", "--clear"]).arg(&folder))?.map_err(|why| {
        refuse(
            format!("python3 cannot make an environment for {name}:\n{why}"),
            "install Python 3.9 or later with venv and pip: on Debian or Ubuntu, `apt install python3-venv`",
        )
    })?;
    if let Some(requirement) = requirement {
        let mut install = python();
        install.args(["-m", "pip", "--disable-pip-version-check", "--no-input", "install"]);
        install.args(["--quiet", "--only-binary=:all:", requirement]);
        run(env, &mut install)?.map_err(|why| {
            refuse(
                format!("pip cannot install {requirement}:\n{why}"),
                "it needs Python 3.9 or later, and PyPI or the index that PIP_INDEX_URL names",
            )
        })?;
    }
    File::create(&whole).map_err(unwritable)?;
    Ok(python())
}

/// A Python program to make a plugin of.
pub(crate) struct App<'a> {
    /// The module that implements `fumehood:plugin/tools`, as a class `Tools`.
    pub(crate) module: &'a str,
    /// Where modules are found; the host's own packages never are. The build sees these folders as
    /// `/0`, `/1` and so on, and writes `__pycache__` into them.
    pub(crate) folders: &'a [&'a Path],
    /// The WIT of a world named `app`, which exports `tools`.
    pub(crate) world: &'a str,
}

/// Builds a component. The inner error is what the build printed, such as a module's traceback.
pub(crate) fn componentize(
    env: &Environment<'_>,
    app: &App<'_>,
) -> Result<Result<Vec<u8>, String>> {
    let requirement = format!("componentize-py=={VERSION}");
    let mut build = environment(env, &format!("componentize-py-{VERSION}"), Some(&requirement))?;
    build.args(["-c", LAUNCHER]);
    build.env("RUST_BACKTRACE", "0").env_remove("RUST_LIB_BACKTRACE");
    let work = files::temporary_folder()?;
    let (contract, output) = (work.path().join("wit"), work.path().join("plugin.wasm"));
    embedded::unpack(&fumehood_sdk::sources::WIT, &contract)?;
    files::replace(&contract.join("app.wit"), app.world.as_bytes())?;
    // It adds the packages of the active environment, or else the system's. So it gets an empty one.
    fs::create_dir_all(work.path().join("lib/site-packages")).context("cannot make a folder")?;
    build.env("VIRTUAL_ENV", work.path());
    // What it leaves behind when it fails goes with the rest.
    build.env("TMPDIR", work.path());
    build.args(["--quiet", "--world", "app"]);
    build.arg("--wit-path").arg(contract).args(["componentize", app.module]);
    for folder in app.folders {
        build.arg("--python-path").arg(folder);
    }
    env.progress.doing("building");
    Ok(match run(env, build.arg("--output").arg(&output))? {
        Ok(_) => Ok(fs::read(output).context("componentize-py wrote no component")?),
        Err(why) => Err(why),
    })
}
