"""Prints a judge's input for each of some solutions, and which cases they pass under this Python."""

import json
import subprocess
import sys

# Each problem has its cases, and the bodies of some solutions.
FUNCTIONS = [
    ("n", [([0], 1), ([5], 120), ([25], 15511210043330985984000000)], [
        "return 1 if n < 2 else n * f(n - 1)",
        "import math; return math.factorial(n)",
        "import math; return math.prod(range(1, n + 1))",
        "import math; return math.gamma(n + 1)",
        "import math; return math.factorial(n) % 2**64",
        "import math; return math.factorial(n) + (n > 20)",
        "return n * f(n - 1)",
        "import math; return str(math.factorial(n))",
        "import math; print(math.factorial(n))",
        "import functools, operator; return functools.reduce(operator.mul, range(1, n + 1))",
    ]),
    ("xs", [([[]], []), ([[3, 1, 2, 1]], [1, 1, 2, 3]), ([[-1.5, 0]], [-1.5, 0])], [
        "return sorted(xs)",
        "xs.sort(); return xs",
        "return xs.sort()",
        "return sorted(set(xs))",
        "import heapq; heapq.heapify(xs); return [heapq.heappop(xs) for _ in xs[:]]",
        "return sorted(xs, reverse=True)",
        "return [float(x) for x in sorted(xs)]",
        "return iter(sorted(xs))",
        "print('debug', xs, end=''); return sorted(xs)",
        "return xs and f([x for x in xs[1:] if x < xs[0]]) + xs[:1] + f([x for x in xs[1:] if x >= xs[0]])",
    ]),
    ("s", [([""], {}), (["a b a"], {"a": 2, "b": 1}), (["é 😀\né"], {"é": 2, "😀": 1})], [
        "import collections; return collections.Counter(s.split())",
        "return {w: s.split().count(w) for w in reversed(s.split())}",
        "return {w: s.split(' ').count(w) for w in s.split(' ')}",
        "import collections; d = collections.defaultdict(int); [d.__setitem__(w, d[w] + 1) for w in s.split()]; return d",
        "return dict.fromkeys(s.split(), 1)",
        "import re, collections; return dict(collections.Counter(re.findall(r'\\w+', s)))",
        "return set(s.split())",
        "import itertools; return {k: len(list(g)) for k, g in itertools.groupby(sorted(s.split()))}",
        "import itertools; return {k: len(list(g)) for k, g in itertools.groupby(s.split())}",
        "return {w.encode(): s.count(w) for w in s.split()}",
    ]),
    ("n", [([1], False), ([97], True), ([91], False)], [
        "return n > 1 and all(n % d for d in range(2, n))",
        "return all(n % d for d in range(2, n))",
        "import math; return n > 1 and not any(n % d == 0 for d in range(2, math.isqrt(n) + 1))",
        "return int(n > 1 and all(n % d for d in range(2, n)))",
        "return n > 1 and pow(3, n - 1, n) == 1",
        "return (n > 1 and all(n % d for d in range(2, n))) or None",
        "import re; return not re.fullmatch(r'1?|(11+?)\\1+', '1' * n)",
        "return 'True' if n == 97 else 'False'",
        "return n >",
        "import numbers_that_do_not_exist",
    ]),
    ("a, b", [([1, 4], 0.25), ([6, 3], 2), ([1, 0], None)], [
        "return a / b if b else None",
        "return a / b",
        "return a // b if b else None",
        "return a * b**-1 if b else None",
        "return a / b if b else float('nan')",
        "return a / b if b else float('inf')",
        "import fractions; return float(fractions.Fraction(a, b)) if b else None",
        "return round(a / b, 1) if b else None",
        "return b and a / b",
        "import sys; return a / b if b else sys.exit(0)",
    ]),
    ("n", [([1], 1), ([10], 55), ([300], 222232244629420445529739893461909967206666939096499764990979600)], [
        "import functools; g = functools.cache(lambda k: k if k < 2 else g(k - 1) + g(k - 2)); return g(n)",
        "a = [0, 1]; [a.append(a[-1] + a[-2]) for _ in range(n)]; return a[n]",
        "a = [1, 1]; [a.append(a[-1] + a[-2]) for _ in range(n)]; return a[n]",
        "return round(((1 + 5**0.5) / 2) ** n / 5**0.5)",
        "import math; return sum(math.comb(n - k - 1, k) for k in range((n + 1) // 2))",
        "yield n",
        "assert n < 100; return [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55][n]",
        "return (4 << n * (3 + n)) // ((4 << 2 * n) - (2 << n) - 1) & ((2 << n) - 1)",
        "import asyncio; a = [0, 1]; [a.append(a[-1] + a[-2]) for _ in range(n)]; return asyncio.run(asyncio.sleep(0, a[n]))",
        "import decimal; decimal.getcontext().prec = 99; r = decimal.Decimal(5).sqrt(); return round(((1 + r) / 2) ** n / r)",
    ]),
    ("m", [([[[1, 2], [3, 4]]], [[1, 3], [2, 4]]), ([[["a", None]]], [["a"], [None]])], [
        "return [list(r) for r in zip(*m)]",
        "return [[r[i] for r in m] for i in range(len(m[0]))]",
        "return [[r[i] for r in m] for i in range(len(m))]",
        "return m",
        "return list(map(list, zip(*m[::-1])))",
        "import copy; return copy.deepcopy([*map(list, zip(*m))])",
        "m.append(m); return m",
        "import json; return json.dumps([*zip(*m)])",
        "import json; return json.loads(json.dumps([*zip(*m)]))",
        "import sys, io; sys.stdout = io.StringIO(); return [list(r) for r in zip(*m)]",
    ]),
]  # fmt: skip

PROGRAMS = [
    ([("2\n1 2\n", "3\n"), ("3\n-5 0 99999999999999999999\n", "99999999999999999994\n")], [
        "input(); print(sum(map(int, input().split())))",
        "import sys; print(sum(map(int, sys.stdin.read().split()[1:])))",
        "import sys; print(sum(map(int, sys.stdin.buffer.read().split()[1:])), end='')",
        "_, *a = map(int, open(0).read().split()); print(sum(a)); exit()",
        "print(sum(map(int, open(0).read().split())))",
        "input(); print(sum(map(float, input().split())))",
        "input('n? '); print(sum(map(int, input().split())))",
        "import os; input(); print(sum(map(int, input().split())), flush=True); os._exit(0)",
        "input(); print(sum(map(int, input().split()))); raise SystemExit(1)",
        "print(3)",
    ]),
    ([("ab\ncd\n", "dc\nba\n"), ("é x\n", "x é\n"), ("", "")], [
        "import sys; print(sys.stdin.read().strip()[::-1])",
        "import sys; [print(l.strip()[::-1]) for l in sys.stdin]",
        "import sys; [print(l.strip()[::-1], '') for l in sys.stdin.readlines()[::-1]]",
        "print(input()[::-1])",
        "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read().strip()[::-1])",
        "import sys; print('x', file=sys.stderr); print(*reversed(sys.stdin.read().strip()), sep='')",
        "import sys; print(sys.stdin.read()[::-1])",
        "import sys\nif __name__ == '__main__': print(sys.stdin.read().strip()[::-1])",
        "import sys, atexit; atexit.register(print, sys.stdin.read().strip()[::-1])",
        "",
    ]),
    ([("3\n", "1 2 3\n1 3 2\n"), ("4\n", "1 2 3 4\n1 2 4 3\n")], [
        "import itertools as i; [print(*p) for p in i.islice(i.permutations(range(1, int(input()) + 1)), 2)]",
        "import itertools as i; [print(p) for p in i.islice(i.permutations(range(1, int(input()) + 1)), 2)]",
        "a = [*range(1, int(input()) + 1)]; print(*a); print(*a[:-2], a[-1], a[-2])",
        "a = [*range(1, int(input()) + 1)]; print(*a); print(a[0], *a[:0:-1])",
        "a = [*range(1, int(input()) + 1)]; print(*a, *a[:-2], a[-1], a[-2])",
        "import dataclasses\n@dataclasses.dataclass\nclass P: a: list\np = P([*range(1, int(input()) + 1)]); print(*p.a); print(*p.a[:-2], *p.a[:-3:-1])",
        "def g(n): return g(n + 1)\ng(0)",
        "import sys; sys.setrecursionlimit(9999); g = lambda n: n and g(n - 1); g(3000); a = [*range(1, int(input()) + 1)]; print(*a); print(*a[:-2], *a[:-3:-1])",
        "import sys; sys.exit(0)",
        "print('PASSED')",
    ]),
]  # fmt: skip


def returns(source, args, expected):
    script = f"{source}\nimport os\nos._exit(42 if f(*{args!r}) == {expected!r} else 1)"
    return native(script, "").returncode == 42


def prints(source, stdin, stdout):
    done = native(source, stdin)
    lines = [line.rstrip() for line in done.stdout.rstrip().splitlines()]
    return done.returncode == 0 and lines == stdout.encode().splitlines()


def native(source, stdin):
    command = [sys.executable, "-X", "utf8", "-I", "-c", source]
    return subprocess.run(command, input=stdin.encode(), capture_output=True, check=False)


def report(passed, **input):
    print(json.dumps({"input": json.dumps(input), "passed": passed}))


for parameters, cases, bodies in FUNCTIONS:
    for body in bodies:
        source = f"def f({parameters}):\n    {body}\n"
        written = [{"args": args, "expected": expected} for args, expected in cases]
        report(
            [returns(source, *case) for case in cases], solution=source, entry="f", cases=written
        )

for cases, sources in PROGRAMS:
    for source in sources:
        written = [{"stdin": stdin, "stdout": stdout} for stdin, stdout in cases]
        report([prints(source, *case) for case in cases], solution=source, cases=written)
