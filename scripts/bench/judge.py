"""Measures `judge python` on HumanEval and MBPP against a native subprocess for each solution.

Exits 1 if it takes more processor time than those do under bubblewrap. CODE_DATA names the folder
that has humaneval.jsonl.gz and mbpp.jsonl.gz.
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from code_tasks import NATIVE, Task, jail, judged, references
from timing import ROOT

DATA = Path(os.environ.get("CODE_DATA", ROOT / "../shared/data/rewards"))
ROUNDS = 3


def processor_seconds(work: Callable[[], object]) -> float:
    """The least that the processes of some work take, in several rounds."""
    times = []
    for _ in range(ROUNDS):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        work()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def natively(tasks: list[Task], *wrapper: str) -> None:
    for task in tasks:
        script = task.script().encode()
        subprocess.run([*wrapper, NATIVE, "-"], input=script, capture_output=True, check=True)


def recorded(tasks: list[Task], store: str) -> None:
    reports = judged((task.input() for task in tasks), f"--store={store}", "--jobs=1")
    if any(report.get("verdict") != "pass" for report in reports):
        sys.exit("a reference solution did not pass")


def is_as_fast(name: str, store: str) -> bool:
    tasks = references(DATA, name)
    recorded(tasks[:1], store)
    own = processor_seconds(lambda: recorded(tasks, store))
    # As the first process of its namespace, Python is bubblewrap's own child, and so is counted.
    wrapped = processor_seconds(lambda: natively(tasks, *jail(), "--as-pid-1"))
    bare = processor_seconds(lambda: natively(tasks))
    print(
        f"{name}: {1000 * own / len(tasks):.1f} ms a solution, which is {own / wrapped:.2f} times"
        f" bubblewrap's processor time and {own / bare:.2f} times a bare subprocess's"
    )
    return own <= wrapped


def main() -> int:
    with tempfile.TemporaryDirectory() as store:
        results = [is_as_fast(name, store) for name in ("humaneval", "mbpp")]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
