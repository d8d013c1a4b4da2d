"""Measures the scientific Python on a warm server against native. Exits 1 if a target is missed.

It also measures plain Python in both builds. Each is installed in a folder of its own, unless
FUMEHOOD_PLUGINS names one that has the scientific build, or DEFAULT_PLUGINS one with the default.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from serve import Server, bubblewrap, medians
from timing import FUMEHOOD, ROOT

HOME = ROOT / ".tools/science"
NATIVE_PACKAGES = ["numpy==2.5.2", "pandas==3.0.6", "scipy==1.18.1", "scikit-learn==1.9.1"]
"""The versions that the pinned build has."""
GROUP_BY = """
import numpy, pandas
table = pandas.DataFrame({"key": numpy.arange(1000) % 7, "value": numpy.arange(1000)})
print(table.groupby("key").value.sum())
"""
PLAIN = {
    "Calls": "def f(n): return n if n < 2 else f(n - 1) + f(n - 2)\nf(32)",
    "Integers": "t = 0\nfor i in range(3_000_000): t = (t * 31 + i) % 1_000_003",
    "Floats": "x = 0.0\nfor i in range(3_000_000): x = x * 0.5 + i**0.5",
    "Dictionaries": "d = {}\nfor i in range(1_500_000): d[str(i % 50_000)] = [i]",
    "Sorting": "sorted((i * 7919 % 100_003, i) for i in range(400_000))",
}
MOST_GROUP_BY_RATIO = 1 / 3
MOST_PRINT_SECONDS = 0.010


def native_python() -> str:
    """CPython 3.15 with the same packages, which is installed on first use."""
    python = HOME / "native/bin/python"
    if not python.exists():
        create = ["micromamba", "create", "-y", "-q", "-c", "conda-forge", "python=3.15", "pip"]
        subprocess.run([*create, "-p", str(HOME / "native")], check=True)
        subprocess.run([str(python), "-m", "pip", "install", "-q", *NATIVE_PACKAGES], check=True)
    return str(python)


def compare(label: str, server: Server, code: str, expected: str, rounds: int) -> list[float]:
    """Prints and gives the median seconds of a served call, and of native Python under bubblewrap."""
    jailed = partial(subprocess.check_output, [*bubblewrap(), native_python(), "-c", code])
    seconds = medians(rounds, expected, partial(server.call, "python_run", code=code), jailed)
    times = " | ".join(f"{one * 1000:.1f} ms" for one in seconds)
    print(f"| {label} | {times} | {seconds[0] / seconds[1]:.2f} |", flush=True)
    return seconds


def compare_plain(build: str, server: Server) -> None:
    for name, code in PLAIN.items():
        compare(f"{name}, {build} build", server, f"{code}\nprint('done')", "done", 3)


def serve(folder: Path, store: Path, plugins: str | Path, *options: str) -> Server:
    """A server with the python in a folder of plugins, which is installed there if there is none."""
    os.environ["FUMEHOOD_PLUGINS"] = str(plugins)
    if not Path(plugins, "python.wasm").exists():
        subprocess.run([FUMEHOOD, "install", "python", *options], check=True)
    return Server(folder, store)


def main(scratch: Path) -> bool:
    scientific = os.environ.get("FUMEHOOD_PLUGINS", HOME / "plugins")
    default = os.environ.get("DEFAULT_PLUGINS", scratch / "default-plugins")
    folder = scratch / "workspace"
    folder.mkdir()
    default_server = serve(folder, scratch / "default-store", default)
    server = serve(folder, scratch / "store", scientific, "--scientific")
    print("| Work | Served | Native, under bubblewrap | Ratio |\n|---|---|---|---|")
    printing, _ = compare("`print(1)`", server, "print(1)", "1\\n", 100)
    grouping, native = compare("Import and group-by", server, GROUP_BY, "71071", 10)
    compare_plain("scientific", server)
    server.stop()
    compare_plain("default", default_server)
    default_server.stop()

    targets = {
        "`print(1)` in 10 ms": printing <= MOST_PRINT_SECONDS,
        "the group-by in a third of native time": grouping <= native * MOST_GROUP_BY_RATIO,
    }
    for target, is_met in targets.items():
        print(f"{target}: {'met' if is_met else 'MISSED'}")
    return all(targets.values())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=ROOT / ".tools") as temporary:
        sys.exit(0 if main(Path(temporary)) else 1)
