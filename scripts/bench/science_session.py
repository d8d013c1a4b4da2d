"""Does an agent's analysis on a server with the scientific Python, and replays it from bundles.

It also runs the build's own tests there. The plot is left in .tools/science, to be looked at.
"""

import base64
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from science import HOME
from serve import Server
from timing import FUMEHOOD, ROOT

WORKSPACE = ROOT / "fixtures/science/workspace"
SLOPES = "clay, since 2021: 1.913 for each unit\nloam, since 2022: 3.536 for each unit\n"
"""What `numpy.polyfit` finds natively."""


def require(holds: bool, what: str, seen: object) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}\n{seen}")
    print(what)


def analyse(store: Path) -> None:
    server = Server(WORKSPACE, store)
    result = server.request("python_run", file="analysis.py")
    server.stop()
    stdout = result.get("structuredContent", {}).get("stdout", "")
    require(stdout.startswith(SLOPES), "the model has the native slopes", result)
    images = [part["data"] for part in result["content"] if part["type"] == "image"]
    require(len(images) == 1, "the plot reaches the client", stdout)
    HOME.mkdir(parents=True, exist_ok=True)
    (HOME / "plot.png").write_bytes(base64.b64decode(images[0]))


def replay(scratch: Path, flags: list[str], plugins: str | Path) -> None:
    bundle = scratch / "analysis.fume"
    export: list[str | Path] = [FUMEHOOD, "workspace", "export", "-o", bundle, *flags]
    subprocess.check_output([*export, "--store", scratch / "store"], cwd=WORKSPACE)
    command: list[str | Path] = [FUMEHOOD, "replay", bundle, "--strict", "--store", scratch / "new"]
    variables = {**os.environ, "FUMEHOOD_PLUGINS": str(plugins)}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    what = f"a bundle of {bundle.stat().st_size:,} bytes replays as identical"
    require(done.returncode == 0 and "identical" in done.stdout, what, done)


def test_the_build(store: Path) -> None:
    server = Server(WORKSPACE, store)
    output = server.shell("pytest -q -p no:cacheprovider test_build.py; echo status $?")
    server.stop()
    require(output.endswith("status 0\n"), "the build's tests pass under pytest", output)


def test_the_seed(store: Path) -> None:
    code = "code=import numpy as np; print(np.random.rand(), np.random.default_rng().random())"
    command: list[str | Path] = [FUMEHOOD, "run", "python", code, "--store", store, "--seed"]
    draws = [subprocess.check_output([*command, seed]).split() for seed in "112"]
    follows = draws[0] == draws[1] and not set(draws[1]) & set(draws[2])
    require(follows, "np.random follows --seed", draws)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        analyse(folder / "store")
        replay(folder, [], folder / "nothing-installed")
        replay(folder, ["--thin"], os.environ["FUMEHOOD_PLUGINS"])
        test_the_build(folder / "store")
        test_the_seed(folder / "store")
