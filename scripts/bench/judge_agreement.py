"""Compares the judge with native Python on public data sets: their reference solutions, and mutants.

Exits 1 if too few references pass that pass natively, or if a mutant passes that fails natively.
"""

import argparse
import ast
import random
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from code_tasks import Task, judged, references

WANTED = {"humaneval": 1.0, "mbpp": 0.99, "leetcode": 0.99, "bigcodebench": 0.9}
"""The share of the references that must pass, of those that pass natively."""
NETWORK = {"ftplib", "http", "mechanize", "requests", "smtplib", "socket", "ssl", "urllib"}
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


def agrees(tasks: list[Task], mutants: int, chance: random.Random) -> bool:
    data_set = tasks[0].data_set
    reports = judged(task.input() for task in tasks)
    right = []
    counts: Counter[str] = Counter()
    for task, report in zip(tasks, reports, strict=True):
        if report.get("verdict") == "pass":
            right.append(task)
        elif "install python" in said(report) or "No module named" in said(report):
            counts["lack a package"] += 1
        elif task.passes_natively():
            counts["pass only natively"] += 1
            print(f"{task.name}: {said(report)}")
        else:
            counts["fail natively too"] += 1
            print(f"{task.name}, natively too: {said(report)}")
    rest = "".join(f", {count} {what}" for what, count in counts.items())
    print(f"{data_set}: {len(right)} of {len(tasks)} references pass{rest}", flush=True)

    by_name = {task.name: task for task in right}
    chosen = chance.sample(right, min(mutants, len(right)))
    changed = [one for task in chosen if (one := mutant(task, chance))]
    reports = judged({**task.input(), "seconds": MUTANT_SECONDS} for task in changed)
    pairs = zip(changed, reports, strict=True)
    passed = [task for task, report in pairs if report.get("verdict") == "pass"]
    escaped = [task for task in passed if not task.passes_natively()]
    # Where the reference fails natively too, native Python lacks something, and says nothing.
    unknown = {task.name for task in escaped if not by_name[task.name].passes_natively()}
    escaped = [task for task in escaped if task.name not in unknown]
    for task in escaped:
        print(f"{task.name}: this mutant passes, and fails natively:\n{task.solution}")
    failed = len(changed) - len(passed)
    print(f"{data_set}: {failed} of {len(changed)} mutants fail, and {len(escaped)} escape")
    if unknown:
        print(f"{data_set}: native Python cannot run {', '.join(sorted(unknown))}")
    total = len(right) + counts["pass only natively"]
    return bool(right) and len(right) >= WANTED[data_set] * total and not escaped and not unknown


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="has NAME.jsonl.gz for each data set")
    parser.add_argument("names", nargs="*", default=list(WANTED), help=", ".join(WANTED))
    parser.add_argument("--sample", type=int, default=sys.maxsize, help="tasks of each")
    parser.add_argument("--mutants", type=int, default=sys.maxsize, help="mutants of each")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    results = []
    for name in args.names:
        chance = random.Random(args.seed)
        tasks = references(args.folder, name)
        tasks = [task for task in tasks if NETWORK.isdisjoint(task.row.get("libs", ()))]
        tasks = chance.sample(tasks, min(args.sample, len(tasks)))
        results.append(agrees(tasks, args.mutants, chance))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
