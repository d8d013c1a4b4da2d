"""Measures 1,000,000 `check answer` calls from Python against `fumehood batch`.

Exits 1 below 70% of the command's rate, or if memory grows.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from timing import FUMEHOOD, ROOT, TARGET

CALLS = 1_000_000
MOST_GROWTH_MIB = 16


def calls() -> Iterator[dict[str, Any]]:
    """Every other answer is right."""
    for number in range(CALLS):
        response = f"Adding the two gives \\boxed{{{number + number % 2}}}."
        given = {"expected": str(number), "response": response}
        yield {"guest": "check", "tool": "answer", "input": given}


def memory_mib() -> float:
    return int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0]) / 1024


def main() -> int:
    with tempfile.TemporaryDirectory(dir=ROOT / ".tools") as folder:
        (wheel,) = (TARGET / "wheels").glob("*.whl")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target"]
        subprocess.run([*pip, f"{folder}/site", str(wheel)], check=True)
        sys.path.insert(0, f"{folder}/site")
        import fumehood  # type: ignore[import-not-found]

        runtime = fumehood.Runtime(f"{folder}/python")
        runtime.run(**next(calls()))
        with open(f"{folder}/calls", "w") as file:
            file.writelines(json.dumps(call) + "\n" for call in calls())

        started = time.perf_counter()
        command = [str(FUMEHOOD), "batch", f"{folder}/calls", f"--store={folder}/command"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        theirs = CALLS / (time.perf_counter() - started)

        started, passed, memory = time.perf_counter(), 0, []
        for number, result in enumerate(runtime.batch(calls()), 1):
            passed += result.verdict == "pass"
            if number % (CALLS // 10) == 0:
                memory.append(memory_mib())
        own = CALLS / (time.perf_counter() - started)
    if passed != CALLS // 2:
        sys.exit(f"{passed} passed")
    print(f"Python: {own:,.0f} calls a second, {own / theirs:.0%} of the command's {theirs:,.0f}")
    print("heap MiB after each 100,000 calls:", *(f"{size:.0f}" for size in memory))
    flat = max(memory[5:]) - max(memory[:5]) < MOST_GROWTH_MIB
    return 0 if own >= 0.7 * theirs and flat else 1


if __name__ == "__main__":
    sys.exit(main())
