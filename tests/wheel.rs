//! The Python wheel, which `scripts/wheel --dev` builds, installed in a fresh virtualenv outside the
//! checkout. The tests themselves are in tests/wheel.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::{BINARY, Lab, Output, checkout, optional, probe};
use crate::manual::guide::Guide;

/// Makes the virtualenv, and gives its interpreter. It finds pytest, Inspect and Ray in `.tools`.
fn install(lab: &Lab) -> Option<PathBuf> {
    let wheels = optional(Path::new(BINARY).with_file_name("wheels"))?;
    let wheel = fs::read_dir(wheels).unwrap().next().unwrap().unwrap().path();
    assert!(wheel.to_str().unwrap().contains("-abi3-"), "{wheel:?}");
    let tools = optional(checkout(".tools/wheel/bin/python"))?;
    let python = lab.path("venv/bin/python");
    Output::of(lab.program(&tools).args(["-m", "venv", "--without-pip", "venv"])).expect(0);
    let pip = ["-m", "pip", "--python", python.to_str().unwrap(), "install", "--no-index"];
    Output::of(lab.program(&tools).args(pip).arg(wheel)).expect(0);
    let packages = |python: &Path| {
        let code = "import sysconfig; print(sysconfig.get_path('purelib'))";
        Output::of(lab.program(python).args(["-c", code])).expect(0).stdout
    };
    fs::write(Path::new(packages(&python).trim()).join("tools.pth"), packages(&tools)).unwrap();
    Some(python)
}

fn pytest(lab: &Lab, mut command: Command, files: &[&str]) {
    command.env("HOME", lab.path("")).env("PROBE", probe()).env("FIXTURES", checkout("fixtures"));
    command.args(["-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", "--basetemp=scratch"]);
    let done =
        Output::of(command.args(files.iter().map(|file| checkout("tests/wheel").join(file))));
    assert!(done.status == 0 && done.stdout.contains(" passed"), "{}{}", done.stdout, done.stderr);
}

#[test]
fn the_wheel_works_by_itself_and_with_inspect() {
    let lab = Lab::new();
    let Some(python) = install(&lab) else { return };
    let sender = crate::eval::bundles::with_a_forged_pass();
    let mut command = lab.program(python);
    command.env("SENDER", sender.path(""));
    pytest(&lab, command, &["test_library.py", "test_runtime.py", "test_inspect.py"]);
}

#[test]
fn rewards_plug_into_trainers() {
    let lab = Lab::new();
    let Some(plugins) = crate::python::python() else { return };
    let Some(python) = install(&lab) else { return };
    let mut command = lab.program(python);
    command.env("FUMEHOOD_PLUGINS", plugins);
    pytest(&lab, command, &["test_trainers.py"]);
}

/// Ray probes public and cloud addresses whatever it is told, so it never starts without a network
/// namespace that has nothing but loopback.
#[test]
fn the_wheel_works_on_two_ray_nodes() {
    let lab = Lab::new();
    let Some(fence) = optional(checkout("../shared/loopback-only")) else { return };
    if Output::of(lab.program("sh").arg(&fence).arg("true")).status != 0 {
        return crate::common::passed_over("a network namespace needs root and iproute2");
    }
    let Some(python) = install(&lab) else { return };
    let mut command = lab.program("sh");
    command.arg(fence).arg(python);
    pytest(&lab, command, &["test_ray.py"]);
}

#[test]
fn the_guide_to_python_works_as_shown() {
    let lab = crate::manual::with_examples();
    let Some(_) = install(&lab) else { return };
    Guide::new(&lab, "docs/guides/grade-from-python.md", "").finish();
}
