"""Each form of task, each status, and each fault of a task."""

import base64
import json
import pickle
import zlib

from expect import Example

ADD = "def add(a, b): return a + b"
SUMS = [{"args": [1, 2], "expected": 3}, {"args": [7000, 431], "expected": 7431}]
ADDING = {"entry": "add", "cases": SUMS}
CHECK = "def check(candidate):\n    assert candidate(7000, 431) == 7431"
UNITTEST = """
import unittest
class A(unittest.TestCase):
    def test_a(self): self.assertEqual(add(1, 2), 3)
    def test_b(self):
        for b in 0, 431:
            with self.subTest(b): self.assertEqual(add(7000, b), 7000 + b)
    @unittest.skip("later")
    def test_c(self): self.fail()
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.total = add(0, 0)
    def test_d(self): self.assertEqual(self.total, 0)
unittest.main()
"""
PYTEST = """
import pytest
from solution import add
@pytest.fixture
def big(): return 7000
@pytest.mark.parametrize("b, total", [(0, 7000), (431, 7431)])
def test_add(big, b, total): assert add(big, b) == total
class TestTypes:
    def test_mixed(self):
        with pytest.raises(TypeError): add(1, "a")
"""
MOCKING = """
import unittest
from unittest.mock import patch
class A(unittest.TestCase):
    @patch("os.getcwd", return_value="here")
    def test_a(self, _): self.assertEqual(where(), "here")
"""
SPIN = "def spin(n):\n    for _ in range(n): pass\n    return n"
GUESSER = """
low, high = 1, 100
while True:
    print((guess := (low + high) // 2), flush=True)
    if (reply := input()) == "=": break
    low, high = (guess + 1, high) if reply == "<" else (low, guess - 1)
"""
GAME = """
import sys
secret = int(open(sys.argv[1]).read())
for _ in range(7):
    guess = int(input())
    print("=" if guess == secret else "<" if guess < secret else ">")
    if guess == secret: sys.exit(0)
sys.exit(1)
"""
ANY_PAIR = """
import sys
a, b = map(int, open(sys.argv[2]).read().split())
sys.exit(a + b != int(open(sys.argv[1]).read()))
"""


def example(name, solution, task, *expected, **more):
    return Example(name, {**task, "solution": solution}, *expected, **more)


def as_code():
    small = "def add(a, b): return a + b % 100"
    yield example("check", ADD, {"tests": CHECK, "entry": "add"}, "pass", "pass")
    yield example("wrong", small, {"tests": CHECK, "entry": "add"}, "fail", "wrong", says="line 2")
    method = {"tests": CHECK, "entry": "Solution().add"}
    yield example("method", "class Solution:\n    def add(_, a, b): return a + b", method, "pass")
    listed = {
        "tests": ["assert add(1, 2) == 3", "assert add(x, 431) == 7431"],
        "setup": "x = add(7000, 0)",
    }
    yield example("list", small, listed, "fail", "pass wrong", score=0.5)
    yield example("syntax", "def add(", listed, "fail", "error error", says="SyntaxError")
    yield example(
        "absent", "", {"tests": "assert add(1, 2)"}, "fail", "error", says="'add' is not defined"
    )
    yield example("unittest", ADD, {"tests": UNITTEST}, "pass", "pass pass pass")
    yield example(
        "unittest, wrong", small, {"tests": UNITTEST}, "fail", "pass wrong pass", says="A.test_b"
    )
    yield example(
        "unittest, fixture",
        "def add(a, b): return a + b + 0 // a",
        {"tests": UNITTEST},
        "fail",
        "pass pass error",
    )
    leaving = "import os\ndef add(a, b): return os._exit(0) if a == 1 else a + b"
    yield example("unittest, exit", leaving, {"tests": UNITTEST}, "fail", "error pass pass")
    yield example("pytest", ADD, {"tests": PYTEST}, "pass", "pass pass pass")
    yield example("pytest, wrong", small, {"tests": PYTEST}, "fail", "pass wrong pass")
    yield example(
        "pytest, together", ADD, {"tests": PYTEST, "together": True}, "pass", "pass pass pass"
    )
    script = "def main(): assert add(7000, 431) == 7431\nif __name__ == '__main__': main()"
    yield example("script", small, {"tests": script}, "fail", "wrong")
    where = "import os\ndef where(): return os.getcwd()"
    yield example(
        "mocks", where, {"tests": MOCKING, "together": True}, "pass", says="can be cheated"
    )
    prompt = {
        "prelude": 'def twice(x): return 2 * x\ndef f(x):\n    """Doubles."""\n',
        "entry": "f",
    }
    prompt["tests"] = "def check(candidate): assert candidate(2) == twice(2) == f(2)"
    yield example("completion", "    return twice(x)", prompt, "pass")
    yield example("helper", "def twice(x): return 0\ndef f(x): return 0", prompt, "fail", "wrong")


def as_cases():
    spelt = {"python_args": "[(1, 2), {2: 0, 1: 0}]", "python_expected": "{1: (2, 1), 2: {0.5}}"}
    task = {"entry": "f", "cases": [spelt], "tolerance": 1e-6}
    yield example(
        "literals", "def f(t, d): return {t[0]: tuple(d), hash(t) * 0 + 2: {0.5}}", task, "pass"
    )
    yield example("a list for a tuple", "def f(t, d): return {1: [2, 1], 2: {0.5}}", task, "fail")
    task = {"entry": "f", "cases": [{"expected": {"1": [0.3, 2]}}], "tolerance": 1e-6}
    yield example("JSON", "def f(): return {1: (0.1 + 0.2, 2)}", task, "pass")
    yield example("integers are exact", "def f(): return {1: (0.3, 2.0000001)}", task, "fail")
    task = {"cases": [{"stdout": "0.333333 2"}], "tolerance": 1e-5}
    yield example("tolerance", "print(1 / 3, 2.0)", task, "pass")
    size = "import os\nprint(len(os.read(0, os.fstat(0).st_size)))"
    yield example("input's size", size, {"cases": [{"stdin": "abc", "stdout": "3"}]}, "pass")
    leak = "import os\nprint(len(os.listdir())); open('note', 'w')"
    yield example("nothing is left", leak, {"cases": [{"stdout": "0"}] * 2}, "pass")

    public = json.dumps([{"input": "[3, 1]\n1", "output": "[1]", "testtype": "functional"}])
    private = base64.b64encode(zlib.compress(pickle.dumps(public.replace("3", "0")))).decode()
    task = {"cases": [public, private], "metadata": '{"func_name": "least"}'}
    least = "class Solution:\n    def least(self, a: List[int], k): return tuple(nsmallest(k, a))"
    yield example("functional", least, task, "fail", "pass wrong")
    task = {"cases": [{"input": "4\n", "output": "2\n", "testtype": "stdin"}], "metadata": "{}"}
    yield example("stdin", "print('', sqrt(int(sys.stdin.buffer.read())))", task, "pass")
    columns = {"inputs": ["1\n2", [3, 4]], "outputs": ["3", 7], "fn_name": "add"}
    yield example("columns", ADD, {"cases": columns}, "pass", "pass pass")

    task = {"cases": [{"stdin": "10"}], "checker": ANY_PAIR}
    yield example("checker", "print(1, int(input()) - 1)", task, "pass")
    yield example("checker, garbled", "print('no')", task, "fail", "wrong")
    task = {"cases": [{"stdin": "1"}, {"stdin": "77"}], "interactor": GAME}
    yield example("interactive", GUESSER, task, "pass")
    linear = "for n in range(1, 101):\n    print(n)\n    if input() == '=': break"
    yield example("too many questions", linear, task, "fail", "pass wrong")
    yield example("both wait", "input()", task, "fail", "error error")

    reply = f"<think>```python\ndef add(a, b): 0\n```</think>```python\n{ADD}\n```\n```python\nprint(add(1, 2))\n```"
    yield example("reply", reply, {**ADDING, "markdown": True}, "pass")
    yield example(
        "thinking", f"<think>\n```python\n{ADD}\n```", {**ADDING, "markdown": True}, "fail", score=0
    )


def limits():
    yield example("a long loop", SPIN, {"tests": "assert spin(10**7)"}, "pass")
    # Each of these takes more than half of the limit.
    many = {"entry": "spin", "cases": [{"args": [150_000], "expected": 150_000}] * 4, "fuel": 10**8}
    yield example("each case has the limit", SPIN, many, "pass")
    looping = "def add(a, b):\n    while a == 1: pass\n    return a + b"
    brief = {**ADDING, "seconds": 0.01}
    yield example("seconds", looping, brief, "fail", "out-of-fuel pass", score=0.5)
    yield example("fail fast", looping, {**brief, "fail_fast": True}, "fail", "out-of-fuel skipped")
    yield example("loop on load", "while True: pass", brief, "fail", "out-of-fuel out-of-fuel")
    hoard = "def add(a, b): return len(bytes(400 << 20)) if a == 1 else a + b"
    yield example("memory", hoard, {**ADDING, "megabytes": 300}, "fail", "out-of-memory pass")
    flood = "while True: print('x' * 100_000)"
    yield example("flood", flood, {"cases": [{"stdout": ""}]}, "fail", "error", says="64MiB")
    deep = "import functools\n@functools.cache\ndef f(n): return n and f(n - 1) + 1"
    yield example("recursion", deep, {"tests": "assert f(5000) == 5000"}, "pass")
    for name, line in {
        "package": "import torch",
        "socket": "import socket; socket.socket()",
        "process": "import subprocess; subprocess.run(['true'])",
    }.items():
        yield example(
            name, f"{line}\n{ADD}", ADDING, "undecided", "unsupported unsupported", score=0
        )
        yield example(f"{name}, program", line, {"cases": [{"stdout": ""}]}, "undecided")
    root = "from bisect import *\ndef root(n): return bisect_left(range(10**16), n, key=lambda x: x * x)"
    yield example("a long range", root, {"tests": "assert root(10**24) == 10**12"}, "pass")
    yield example("invented package", f"import no_such_package\n{ADD}", ADDING, "fail")
    partly = "def add(a, b): return __import__('torch') if a == 1 else 0"
    yield example("wrong and unsupported", partly, ADDING, "fail", "unsupported wrong")


def faults():
    for task, says in [
        ({"cases": []}, "from 1 to 5000 cases"),
        ({"cases": SUMS}, "case 1: without `entry`"),
        ({"entry": "f", "cases": [{"args": []}]}, "`args` and `expected`"),
        ({**ADDING, "tests": "assert 1"}, "give one of"),
        ({**ADDING, "seconds": 0}, "`seconds` must be above 0"),
        ({"tests": " "}, "`tests` is empty"),
        ({"tests": "assert ("}, "`tests` has a SyntaxError"),
        ({"tests": CHECK}, "give `entry`"),
        ({"tests": CHECK, "together": True}, "give `entry`"),
        ({"tests": "assert 1"}, "never use the solution"),
        ({"cases": base64.b64encode(zlib.compress(pickle.dumps(print))).decode()}, "pickle"),
        ({"cases": [{}], "checker": "exit(3)"}, "the task is wrong"),
        ({"cases": [{}], "checker": "def"}, "the checker is faulty"),
    ]:
        yield example(says, ADD, task, "error", says=says)


def examples():
    return [*as_code(), *as_cases(), *limits(), *faults()]
