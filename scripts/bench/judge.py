"""Measures `judge python` on HumanEval and MBPP against a native subprocess for each solution.

Exits 1 if it takes more processor time in all than those do under bubblewrap. CODE_DATA names the
folder that has humaneval.jsonl.gz and mbpp.jsonl.gz.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from code_tasks import BATCH, Task, judged, line_of, references
from judge_native import jail, plain_python
from timing import ROOT

DATA = Path(os.environ.get("CODE_DATA", ROOT / "../shared/data/rewards"))
ROUNDS = int(os.environ.get("ROUNDS", "3"))


def processor_seconds(work: Callable[[], object]) -> float:
    """What the processes of some work take."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def natively(task: Task, *wrapper: str) -> float:
    command = [*wrapper, plain_python(), "-I", "-"]
    run = partial(subprocess.run, command, input=task.script().encode(), capture_output=True)
    return processor_seconds(lambda: run().check_returncode())


def in_turn(tasks: list[Task]) -> dict[str, list[float]]:
    """The processor seconds of each task in each way. They take turns, so that load affects all.

    The judge commits each run by itself, and the first task's time includes its start.
    """
    # As the first process of its namespace, Python is bubblewrap's own child, and so is counted.
    wrapper = [*jail(), "--as-pid-1"]
    times: dict[str, list[float]] = {"judge": [], "bubblewrap": [], "bare": []}
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as store,
        subprocess.Popen(
            [*BATCH, f"--store={store}", "--jobs=1"], stdin=pipe, stdout=pipe, text=True
        ) as batch,
    ):
        assert batch.stdin and batch.stdout
        clock = ~batch.pid << 3 | 2  # What `clock_getcpuclockid` gives on Linux.
        for task in tasks:
            print(line_of(task.input()), end="", file=batch.stdin, flush=True)
            if json.loads(batch.stdout.readline()).get("verdict") != "pass":
                sys.exit(f"the reference solution of {task.name} did not pass")
            times["judge"].append(time.clock_gettime(clock) - sum(times["judge"]))
            times["bubblewrap"].append(natively(task, *wrapper))
            times["bare"].append(natively(task))
    return times


def in_one_batch(tasks: list[Task]) -> float:
    """The processor seconds of a batch that has all the tasks at once, as a trainer's has."""
    inputs = [task.input() for task in tasks]
    with tempfile.TemporaryDirectory() as store:
        return processor_seconds(lambda: judged(inputs, f"--store={store}", "--jobs=1"))


def show(label: str, own: float, wrapped: float, bare: float) -> None:
    print(
        f"{label}: {1000 * own:.1f} ms, which is {own / wrapped:.2f} times bubblewrap's processor"
        f" time and {own / bare:.2f} times a bare subprocess's"
    )


def is_as_fast(name: str) -> bool:
    tasks = references(DATA, name)
    in_turn(tasks[:1])
    rounds = [in_turn(tasks) for _ in range(ROUNDS)]
    times = {way: min((one[way] for one in rounds), key=sum) for way in rounds[0]}
    own = min(in_one_batch(tasks) for _ in range(ROUNDS))
    wrapped = sum(times["bubblewrap"])
    show(f"{name}, all {len(tasks)} in one batch", own, wrapped, sum(times["bare"]))
    slowest = times["judge"].index(max(times["judge"]))
    figures: dict[str, Callable[[list[float]], float]] = {
        "all, one at a time": sum,
        "median": median,
        f"slowest, {tasks[slowest].name}": lambda each: each[slowest],
    }
    for label, figure in figures.items():
        show(f"{name}, {label}", *map(figure, times.values()))
    return own <= wrapped


def main() -> int:
    results = [is_as_fast(name) for name in sys.argv[1:] or ("humaneval", "mbpp")]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
