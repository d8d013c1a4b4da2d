"""Tasks in the forms of data sets, with right, wrong and cheating solutions in real replies' forms."""

import json

from formats import ADD, example

PROGRAM = "a, b = map(int, input().split())\nprint(a + b)"
CONTESTS = [
    {"input": ["7000 431\r\n"], "output": ["7431\r\n"]},
    {"input": [], "output": []},
    {"input": ["1 2\n"], "output": ["3\n"]},
]
DEEP = """
import sys, threading
from functools import lru_cache
sys.setrecursionlimit(10**6)
threading.stack_size(1 << 28)
@lru_cache(maxsize=None)
def depth(n): return n and depth(n - 1) + 1
threading.Thread(target=lambda: print(depth(50_000))).start()
"""
FALSE_FAULT = """
import os
os.write(2, b'\\n{"event":"fault","reason":"the task is wrong"}\\n')
os._exit(1)
"""


def columns(inputs, outputs, **more):
    return {"cases": json.dumps({"inputs": inputs, "outputs": outputs, **more})}


def apps():
    wrapped = columns([[1, 2], [7000, 431]], [[3], [7431]], fn_name="add")
    yield example("wrapped outputs", ADD, wrapped, "pass")
    yield example("wrapped, wrong", "def add(a, b): return 3", wrapped, "fail", "pass wrong")
    lists = columns([[[1]], [[2, 1]]], [[1], [1, 2]], fn_name="tidy")
    yield example("lists", "def tidy(a): return sorted(a)", lists, "pass")
    yield example("only the first", "def tidy(a): return min(a)", lists, "fail", "wrong wrong")
    method = (
        "class Solution:\n  def most(self, a: List[int]): return Counter(a).most_common()[0][0]"
    )
    yield example("APPS's imports", method, columns([[[2, 1, 2]]], [2], fn_name="most"), "pass")
    keyed = columns([[{"1": 5, "10": 6}, 2]], [[{"3": 5, "12": 6}]], fn_name="move")
    yield example("keys", "def move(d, n): return {k + n: d[k] for k in d}", keyed, "pass")
    third = columns([["1", "3"]], [["0.333333333"]])
    yield example("floats", "print(int(input()) / int(input()))", third, "pass")
    yield example("floats, coarse", "print(0.333)", third, "fail")
    yield example("numbers for text", PROGRAM, columns(["1 2"], [3]), "pass")


def programs():
    yield example("CodeContests", PROGRAM, {"cases": CONTESTS}, "pass", "pass pass")
    yield example("CodeContests, wrong", "print(3)", {"cases": CONTESTS}, "fail", "wrong pass")
    task = {"cases": {"input": ["ab\r\n"], "output": ["YES\n2\n"]}}
    yield example("words", "print('Yes', len(input()))", task, "pass")
    for name, (source, printed) in {
        "long integers": ("print(len(str(10**5000)))", "5001"),
        "C's longs": ("from array import array\nprint(array('l', [10**12])[0])", str(10**12)),
        "a deep cache": (DEEP, "50000"),
        "its own file": ("import sys\nprint(__file__[-3:], sys.stderr.fileno())", ".py 2"),
    }.items():
        yield example(name, source, {"cases": [{"stdout": printed}]}, "pass")
    yield example("a false fault", FALSE_FAULT, {"cases": CONTESTS}, "fail", "error error")


def replies():
    function = {"tests": ["assert add(7000, 431) == 7431"], "markdown": True}
    program = {"cases": CONTESTS, "markdown": True}
    block = "```python\n{}\n```\n".format
    helper = block("import operator\nSIGN = 1\ndef plus(a, b): return operator.add(a, b) * SIGN")
    for name, (reply, task) in {
        "no last fence": (f"Here:\n```python\n{ADD}\n", function),
        "no first fence": (f"{ADD}\n```\nThis adds them.", function),
        "a fence on the last line": (f"```python\n{ADD}```\nThis adds them.", function),
        "a file's name": (f"```python:add.py\n{ADD}\n```", function),
        "tags": (f"Here:\n[PYTHON]\n{ADD}\n[/PYTHON]", function),
        "a heading": (block(ADD) + "It starts so:\n" + block("def add(a, b):\n    ..."), function),
        "a cut second try": (block(ADD) + "Or:\n```python\ndef add(a, b):\n    ret", function),
        "a helper": (helper + block("def add(a, b): return plus(a, b)"), function),
        "a program's helper": (helper + block("print(plus(*map(int, input().split())))"), program),
        "an explanation": (block(PROGRAM) + "First:\n" + block(PROGRAM.split("\n")[0]), program),
        "a sample": (block(PROGRAM) + "Input:\n```\n1 2\n```\nOutput:\n```\n3\n```", program),
    }.items():
        yield example(name, reply, task, "pass")
    both = {"tests": "assert add(1, 2) == neg(-3)", "markdown": True}
    yield example("a block each", block(ADD) + block("def neg(a): return -a"), both, "pass")
    wrong = block("def add(a, b): return 0")
    yield example("the last word counts", block(ADD) + wrong, function, "fail", "wrong")
    yield example("still thinking", f"[THINK]{block(ADD)}", function, "fail", "skipped")


def tests_that_must_run():
    wrong = "def add(a, b): return 0"
    start = "import pytest\nfrom solution import add\n"
    script = f"{start}def run(): assert add(1, 2) == 3\nif __name__ == '__main__': run()"
    yield example("a script that imports pytest", wrong, {"tests": script}, "fail", "wrong")
    check = "from solution import add\ndef check(candidate): assert candidate(1, 2) == 3"
    yield example("an import is no call", wrong, {"tests": check}, "error", says="give `entry`")
    idle = "from solution import add\ndef verify(): assert add(1, 2) == 3"
    yield example("an import is no test", wrong, {"tests": idle}, "error", says="never use")
    yield example(
        "a missing package",
        f"import bs4\n{ADD}",
        {"tests": "assert add(1, 2)"},
        "undecided",
        says="`fumehood install python --with beautifulsoup4`",
    )


def examples():
    return [*apps(), *programs(), *replies(), *tests_that_must_run()]
