"""The judge's peer: native CPython with the `python` tool's version and packages.

It is conda-forge's optimised build, which is installed on first use. NATIVE_PYTHON names another.
"""

import hashlib
import json
import os
import subprocess
import tempfile
import threading
from functools import cache
from pathlib import Path

from serve import bubblewrap
from timing import FUMEHOOD, ROOT

HOME = Path(os.environ.get("JUDGE_HOME", ROOT / ".tools/judge")).resolve()
"""Where environments and results are kept."""
SECONDS = 30
MEMORY = 4 << 30
WORK = "/var/tmp"
DESCRIBE = """
import importlib.metadata, sys
print("%d.%d" % sys.version_info[:2])
print(*sorted(f"{one.name}=={one.version}" for one in importlib.metadata.distributions()))
"""


@cache
def tool() -> tuple[str, list[str]]:
    """The installed `python` tool's version, and its packages as requirements."""
    with tempfile.TemporaryDirectory() as store:
        command = [str(FUMEHOOD), "run", "python", f"code={DESCRIBE}", f"--store={store}"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    version, *packages = done.stdout.split()
    return version, packages


@cache
def plain_python() -> str:
    """The interpreter with no packages, and so with no `.pth` file to slow its start."""
    if given := os.environ.get("NATIVE_PYTHON"):
        # It may be a shim, which takes longer to start than Python does.
        command = [given, "-c", "import sys; print(sys.executable)"]
        return subprocess.check_output(command, text=True).strip()
    version, _ = tool()
    folder = HOME / f"python-{version}"
    if not (folder / "bin/python").exists():
        create = ["micromamba", "create", "-y", "-q", "-c", "conda-forge", "-p", str(folder)]
        subprocess.run([*create, f"python={version}"], check=True)
    return str(folder / "bin/python")


def python_with_packages() -> str:
    version, packages = tool()
    if "NATIVE_PYTHON" in os.environ or not packages:
        return plain_python()
    folder = HOME / f"packages-{_digest(version, *packages)[:12]}"
    python = str(folder / "bin/python")
    if not (folder / "ready").exists():
        subprocess.run([plain_python(), "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "--no-deps", *packages], check=True)
        if any(package.startswith("matplotlib==") for package in packages):
            variables = {**os.environ, "MPLCONFIGDIR": str(folder / "matplotlib")}
            subprocess.run([python, "-c", "import matplotlib.pyplot"], env=variables, check=True)
        (folder / "ready").touch()
    return python


def jail() -> list[str]:
    """What runs a command with no network, and nothing to write to but a folder in memory."""
    variables = ["--setenv", "TMPDIR", WORK, "--setenv", "HOME", WORK]
    return [*bubblewrap(), "--die-with-parent", "--tmpfs", WORK, "--chdir", WORK, *variables]


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


class Native:
    """Runs scripts natively, and keeps each result, so that no script is run twice."""

    def __init__(self) -> None:
        self._python = python_with_packages()
        described = subprocess.check_output([self._python, "-c", DESCRIBE], text=True)
        HOME.mkdir(parents=True, exist_ok=True)
        self._file = HOME / f"native-{_digest(described)[:12]}.jsonl"
        self._file.touch()
        self._failures: dict[str, str | None] = {}
        for line in self._file.read_text().splitlines():
            self._failures.update(json.loads(line))
        self._lock = threading.Lock()

    def failure(self, script: str, is_jailed: bool) -> str | None:
        """Why a script fails, or None if it exits with 0."""
        key = _digest(script)
        if key not in self._failures:
            self._failures[key] = self._run(script, self._jail() if is_jailed else [])
            with self._lock, self._file.open("a") as file:
                file.write(json.dumps({key: self._failures[key]}) + "\n")
        return self._failures[key]

    def _jail(self) -> list[str]:
        """A jail that also has an empty /tmp and /run, and matplotlib's list of fonts."""
        own = Path(self._python).parent.parent
        command = [*jail(), "--tmpfs", "/tmp", "--tmpfs", "/run"]
        for folder in HOME, own:
            command += ["--ro-bind", str(folder), str(folder)]
        for fonts in own.glob("matplotlib/*.json"):
            command += ["--ro-bind", str(fonts), f"/run/matplotlib/{fonts.name}"]
        return [*command, "--setenv", "MPLCONFIGDIR", "/run/matplotlib"]

    def _run(self, script: str, wrapper: list[str]) -> str | None:
        limit = ["prlimit", f"--cpu={SECONDS}", f"--as={MEMORY}"]
        try:
            done = subprocess.run(
                [*limit, *wrapper, self._python, "-"],
                input=script.encode(),
                capture_output=True,
                env={"PATH": os.environ["PATH"], "OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0"},
                timeout=10 * SECONDS,
                start_new_session=True,  # So that Ctrl-C is not kept as its result.
                check=False,
            )
        except subprocess.TimeoutExpired:
            return "it did not end"
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        if said.startswith(("bwrap:", "prlimit:")):
            raise SystemExit(said)
        return f"status {done.returncode}: {said:.200}" if done.returncode else None
