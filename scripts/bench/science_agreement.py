"""Runs the programs of fixtures/science in the scientific Python and natively, and compares them.

Each file there is some imports, an empty line, and then a program on each line. It exits 1 if one
prints something else, or if the ones that raise are not those in raising.list.
"""

import json
import math
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from science import native_python
from serve import Server
from timing import ROOT

FIXTURES = ROOT / "fixtures/science"
RELATIVE_TOLERANCE = 1e-6
ABSOLUTE_TOLERANCE = 1e-9
FLOAT = re.compile(r"(-?\d+\.\d*(?:e[-+]?\d+)?|-?\d+e[-+]?\d+)")
RUN_NATIVELY = """
import contextlib, io, json, sys
outputs = []
for program in json.load(sys.stdin):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(program, {"__name__": "__main__"})
    outputs.append(output.getvalue())
json.dump(outputs, sys.stdout)
"""


def agree(ours: str, theirs: str) -> bool:
    """Whether two outputs are the same, but for spacing and the last digits of floats."""
    our_parts = FLOAT.split(ours)
    their_parts = FLOAT.split(theirs)
    if [text.split() for text in our_parts[::2]] != [text.split() for text in their_parts[::2]]:
        return False
    return all(
        math.isclose(float(a), float(b), rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
        for a, b in zip(our_parts[1::2], their_parts[1::2], strict=True)
    )


def read_programs() -> dict[str, str]:
    """Each line, and the whole program that it stands for."""
    programs = {}
    for file in sorted(FIXTURES.glob("*.txt")):
        imports, _, lines = file.read_text().partition("\n\n")
        programs.update({line: f"{imports}\n{line}" for line in lines.splitlines()})
    return programs


def main(scratch: Path) -> bool:
    programs = read_programs()
    command = [native_python(), "-W", "ignore", "-c", RUN_NATIVELY]
    given = json.dumps(list(programs.values()))
    outputs = json.loads(subprocess.check_output(command, input=given, text=True))
    may_raise = (FIXTURES / "raising.list").read_text().splitlines()

    (scratch / "workspace").mkdir()
    server = Server(scratch / "workspace", scratch / "store")
    counts: Counter[str] = Counter()
    for (line, program), theirs in zip(programs.items(), outputs, strict=True):
        result = server.request("python_run", code=program)
        is_listed = any(part in line for part in may_raise)
        if result["isError"]:
            verdict = "raise" if is_listed else "FAIL"
        else:
            agrees = agree(result["structuredContent"]["stdout"], theirs)
            verdict = "agree" if agrees and not is_listed else "FAIL"
        counts[verdict] += 1
        if verdict == "FAIL":
            print(f"{line}\n--- native\n{theirs}--- here\n{result}\n")
    server.stop()
    print(f"{len(programs)} programs:", *(f"{count} {kind}" for kind, count in counts.items()))
    return not counts["FAIL"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(0 if main(Path(temporary)) else 1)
