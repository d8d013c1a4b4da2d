"""Runs the judge on a group of inputs, and compares each verdict with what it must be.

    python3 tests/judge/expect.py FUMEHOOD GROUP...

A group is a module beside this one, whose `examples()` gives them. JUDGE names another build of
the plugin, and ONLY a part of the examples' names.
"""

import importlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass


@dataclass
class Example:
    name: str
    input: dict
    verdict: str
    """`pass`, `fail`, `undecided`, or `error` for a fault of the task's."""
    statuses: str | None = None
    score: float | None = None
    says: str = ""
    tool: str = "python"

    def holds(self, report):
        output = report.get("output") or {}
        cases = output.get("details", {}).get("cases", [])
        return (
            (report.get("verdict") or report["outcome"]) == self.verdict
            and self.statuses in (None, " ".join(case["status"] for case in cases))
            and self.score in (None, output.get("score"))
            and self.says in (output.get("summary") or report.get("error") or "")
            and "7431" not in json.dumps(output)
            and not report["files"]
        )


def wrong_in(fumehood, group):
    examples = [one for one in group.examples() if os.environ.get("ONLY", "") in one.name]
    guest = os.environ.get("JUDGE", "judge")
    calls = [{"guest": guest, "tool": one.tool, "input": one.input} for one in examples]
    grants = [f"--allow-tool={tool}" for tool in getattr(group, "TOOLS", ["python"])]
    lines = "".join(json.dumps(call) + "\n" for call in calls)
    command = [fumehood, "batch", "-", *grants]
    done = subprocess.run(command, input=lines, text=True, stdout=subprocess.PIPE, check=False)
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    wrong = [pair for pair in zip(examples, reports, strict=True) if not pair[0].holds(pair[1])]
    for example, report in wrong:
        said = report.get("output") or {key: report.get(key) for key in ("outcome", "error")}
        print(f"{example.name}: wanted {example.verdict} {example.statuses or ''}, got {said}")
    print(f"{group.__name__}: {len(examples) - len(wrong)} of {len(examples)} as expected")
    return len(wrong)


if __name__ == "__main__":
    sys.exit(sum(wrong_in(sys.argv[1], importlib.import_module(name)) for name in sys.argv[2:]) > 0)
