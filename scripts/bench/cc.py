"""Measures `c++` and what it builds against native GCC. Exits 1 if a target is missed.

It installs cc in a folder of its own, unless FUMEHOOD_PLUGINS names one that has it.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import FUMEHOOD, ROOT, ROUNDS, measure

CACHE = Path(os.environ.get("FUMEHOOD_CACHE", ROOT / ".tools/cc-bench/cache"))
PLUGINS = Path(os.environ.setdefault("FUMEHOOD_PLUGINS", str(ROOT / ".tools/cc-bench/plugins")))
GRAPH = "300000 1500000"
MOST_COMPILE_SECONDS = 3.0
MOST_RUN_RATIO = 2.0


def sandboxed(script: str) -> list[str | Path]:
    grants = ["--allow-tool", "cc", "--overlay", "src:/src", "--scratch", "/tmp"]
    return [FUMEHOOD, "run", "shell", *grants, "--env", "PWD=/src", f"script={script}"]


def median(label: str, command: list[str | Path], success: str, folder: Path) -> float:
    """Prints a command's median times, after one run that fills the caches, and gives the wall time."""
    samples = [measure(command, success, CACHE, folder) for _ in range(ROUNDS + 1)][1:]
    wall = statistics.median(sample.seconds for sample in samples)
    processor = statistics.median(sample.cpu_seconds for sample in samples)
    print(f"| {label} | {wall:.2f} s | {processor:.2f} s |", flush=True)
    return wall


def main(folder: Path) -> bool:
    environment = {**os.environ, "FUMEHOOD_CACHE": str(CACHE), "FUMEHOOD_STORE": "store"}
    if not (PLUGINS / "cc.wasm").exists():
        subprocess.run([FUMEHOOD, "install", "cc"], env=environment, check=True)
    shutil.copytree(ROOT / "fixtures/cc/src", folder / "src")
    (folder / "graph").write_text(GRAPH)

    print("| | Wall | Processor |\n|---|---|---|")
    build = "c++ -O2 contest.cpp -o sandboxed"
    compiling = median("`c++ -O2`", sandboxed(build), "", folder)
    subprocess.run([FUMEHOOD, "apply", "last", "--yes"], cwd=folder, env=environment, check=True)
    median("`g++ -O2`, native", ["g++", "-O2", "src/contest.cpp", "-o", "native"], "", folder)

    native: list[str | Path] = ["sh", "-c", "exec ./native <graph"]
    answer = subprocess.check_output(native, cwd=folder, text=True)
    own: list[str | Path] = ["sh", "-c", 'exec "$0" run src/sandboxed <graph', FUMEHOOD]
    ratio = median("The program", own, answer, folder)
    ratio /= median("The program, native", native, answer, folder)
    print(f"\nIt compiles in {compiling:.2f} s (target {MOST_COMPILE_SECONDS}),", end=" ")
    print(f"and runs in {ratio:.2f} times its native time (target {MOST_RUN_RATIO}).")
    return compiling <= MOST_COMPILE_SECONDS and ratio <= MOST_RUN_RATIO


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(0 if main(Path(temporary)) else 1)
