"""Public data sets of code, as inputs for the judge and as scripts for native Python."""

import gzip
import json
import os
import re
import subprocess
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import FUMEHOOD, ROOT

TASK_FILES = ROOT / "examples/grade-code"
BATCH = [str(FUMEHOOD), "batch", "-", "--allow-tool=python"]


@dataclass
class Task:
    """A row of a data set, with a solution to try."""

    data_set: str
    row: dict[str, Any]
    solution: str

    @property
    def name(self) -> str:
        return str(self.row["task_id"])

    def input(self) -> dict[str, Any]:
        """The judge's input, as the data set's task file states it."""
        (check,) = tomllib.loads((TASK_FILES / f"{self.data_set}.toml").read_text())["checks"]
        row = {**self.row, "message": f"```python\n{self.solution}\n```"}
        return {key: _filled(value, row) for key, value in check["input"].items()}

    def script(self) -> str:
        """The solution and its tests as one program, as the data set's own harness joins them."""
        row = self.row
        if self.data_set == "mbpp":
            return "\n".join([self.solution, row["test_setup_code"], *row["test_list"]])
        if self.data_set == "bigcodebench":
            return f"{self.solution}\n{row['test']}\nimport unittest\nunittest.main()"
        prelude = row["prompt"] if self.data_set == "leetcode" else ""
        return f"{prelude}\n{self.solution}\n{row['test']}\ncheck({row['entry_point']})"


def _filled(value: object, row: dict[str, Any]) -> object:
    field = re.fullmatch(r"\{\{(.*)\}\}", value) if isinstance(value, str) else None
    return next(row[name] for name in field[1].split(" or ") if name in row) if field else value


def references(folder: Path, data_set: str) -> list[Task]:
    """Each row of `folder/DATA_SET.jsonl.gz`, with its reference solution."""
    with gzip.open(folder / f"{data_set}.jsonl.gz") as file:
        rows = [json.loads(line) for line in file]
    return [Task(data_set, row, _reference(row)) for row in rows]


def _reference(row: dict[str, Any]) -> str:
    if "canonical_solution" in row:
        return f"{row.get('complete_prompt') or row['prompt']}{row['canonical_solution']}"
    return str(row.get("code") or row["completion"])


def line_of(input: dict[str, Any]) -> str:
    """A batch's line for one input. JUDGE names another build of the plugin."""
    guest = os.environ.get("JUDGE", "judge")
    return json.dumps({"guest": guest, "tool": "python", "input": input}) + "\n"


def judged(inputs: Iterable[dict[str, Any]], *options: str) -> list[dict[str, Any]]:
    """The report of each input, from one batch."""
    lines = "".join(map(line_of, inputs))
    done = subprocess.run(
        [*BATCH, *options], input=lines, text=True, stdout=subprocess.PIPE, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]
