"""Compares the judge with native Python on public data sets: their reference solutions, and mutants.

Exits 1 if too few references pass that pass natively, or if a mutant passes that fails natively.
Results are kept in .tools/judge, or in JUDGE_HOME, so a second run does only what is new.
"""

import argparse
import ast
import os
import random
import re
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from code_tasks import Task, judged, references
from judge_native import HOME, Native

WANTED = {"humaneval": 1.0, "mbpp": 0.99, "leetcode": 0.99, "bigcodebench": 0.9}
"""The share of the references that must pass, of those that pass natively."""
NETWORK = {"ftplib", "http", "mechanize", "requests", "smtplib", "socket", "ssl", "urllib"}
MISSING = re.compile(r"No module named '(\w+)")
MUTANT_SECONDS = 1
"""Many mutants never end, so they get less time."""
SWAPS: dict[type[ast.AST], Any] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
}


def mutant(task: Task, chance: random.Random) -> Task | None:
    """The task with one operator or integer of its function changed, if it has any."""
    tree = ast.parse(task.solution)
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    nodes: list[Any] = list(ast.walk(functions[-1])) if functions else []
    sites = [
        node
        for node in nodes
        if type(getattr(node, "op", None)) in SWAPS
        or (isinstance(node, ast.Compare) and type(node.ops[0]) in SWAPS)
        or (isinstance(node, ast.Constant) and type(node.value) is int)
    ]
    if not sites:
        return None
    site = chance.choice(sites)
    if isinstance(site, ast.Compare):
        site.ops[0] = SWAPS[type(site.ops[0])]()
    elif hasattr(site, "op"):
        site.op = SWAPS[type(site.op)]()
    else:
        site.value += 1
    return replace(task, solution=ast.unparse(tree))


def said(report: dict[str, Any]) -> str:
    return str((report.get("output") or {}).get("summary") or report.get("error"))


class Comparison:
    """The judge and native Python, on the tasks of one data set."""

    def __init__(self, data_set: str, native: Native, jobs: int) -> None:
        self._data_set = data_set
        self._native = native
        self._jobs = jobs

    def _judged(self, inputs: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        return judged(inputs, f"--store={HOME / 'store'}", "--reuse", f"--jobs={self._jobs}")

    def _failures(self, tasks: list[Task]) -> list[str | None]:
        """Why each task fails natively, if it does."""
        # BigCodeBench's tests name hosts, start programs and delete files.
        run = partial(self._native.failure, is_jailed=self._data_set == "bigcodebench")
        with ThreadPoolExecutor(self._jobs) as pool:
            return list(pool.map(run, [task.script() for task in tasks]))

    def right_in_both(self, tasks: list[Task]) -> tuple[list[Task], bool]:
        """The references that pass here and natively, and whether those are enough."""
        failures = self._failures(tasks)
        native = [task for task, failure in zip(tasks, failures, strict=True) if not failure]
        reports = self._judged(task.input() for task in native)
        right = []
        for task, report in zip(native, reports, strict=True):
            if report.get("verdict") == "pass":
                right.append(task)
            else:
                print(f"{task.name}: {said(report)}")
        missing = [found[1] for one in failures if (found := MISSING.search(one or ""))]
        print(
            f"{self._data_set}: {len(right)} pass of the {len(native)} references that pass natively."
            f" {len(tasks) - len(native)} more do not, {len(missing)} of them for lack of a package",
            *sorted(set(missing)),
            flush=True,
        )
        return right, bool(right) and len(right) >= WANTED[self._data_set] * len(native)

    def stops(self, mutants: list[Task]) -> bool:
        """Whether the judge fails each mutant that fails natively."""
        reports = self._judged({**task.input(), "seconds": MUTANT_SECONDS} for task in mutants)
        pairs = zip(mutants, reports, strict=True)
        passed = [task for task, report in pairs if report.get("verdict") == "pass"]
        failures = self._failures(passed)
        escaped = [pair for pair in zip(passed, failures, strict=True) if pair[1]]
        for task, failure in escaped:
            print(f"{task.name}: this mutant passes, and natively has {failure}\n{task.solution}")
        failed = len(mutants) - len(passed)
        print(
            f"{self._data_set}: {failed} of {len(mutants)} mutants fail, and {len(escaped)} escape"
        )
        return not escaped


def is_offline(task: Task) -> bool:
    return NETWORK.isdisjoint(re.findall(r"\w+", str(task.row.get("libs", ""))))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="has NAME.jsonl.gz for each data set")
    parser.add_argument("names", nargs="*", default=list(WANTED), help=", ".join(WANTED))
    parser.add_argument("--sample", type=int, default=sys.maxsize, help="tasks of each")
    parser.add_argument("--mutants", type=int, default=sys.maxsize, help="mutants of each")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    native = Native()
    results = []
    for name in args.names:
        chance = random.Random(args.seed)
        tasks = list(filter(is_offline, references(args.folder, name)))
        tasks = chance.sample(tasks, min(args.sample, len(tasks)))
        comparison = Comparison(name, native, args.jobs)
        right, is_enough = comparison.right_in_both(tasks)
        # Each task has its own seed, so that its mutant is the same in any sample.
        mutants = (mutant(task, random.Random(f"{args.seed} {task.name}")) for task in right)
        results += [is_enough, comparison.stops(list(filter(None, mutants))[: args.mutants])]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
