"""What crosses between tests and a solution. Each example must pass here, as it does natively."""

from expect import Example

NODES = """
class ListNode:
    def __init__(self, val=0, next=None): self.val, self.next = val, next
def linked(values):
    head = None
    for value in reversed(values): head = ListNode(value, head)
    return head
"""
REVERSE = """
def reverse(head):
    previous = None
    while head: head.next, previous, head = previous, head, head.next
    return previous
"""
WALK = """
head = linked(list(range(COUNT)))
node, values = reverse(head), []
while node: last = node; values.append(node.val); node = node.next
assert values == list(range(COUNT))[::-1] and last is head and isinstance(last, ListNode)
"""
RAISES = """
def raised(cls, function, *args):
    try: function(*args)
    except cls as error: return error
    assert False
"""
PAIRS = {
    "data": (
        "def same(x): return x\ndef shown(x): return repr(x)",
        """
import array, collections as c, datetime as d, decimal, fractions, pathlib
for x in [(1, [2, (3,)]), {2: 'a', 1: 'b', (1, 2): None}, {1, 2}, frozenset('a'), b'a', bytearray(b'a'),
          1j, 10**50, -0.0, float('inf'), True, '\\ud800', range(1, 9, 2), c.Counter('aab'),
          c.OrderedDict(b=1, a=2), c.defaultdict(list, a=[1]), c.deque([1], 3), decimal.Decimal('1.10'),
          fractions.Fraction(1, 3), d.date(2024, 2, 29), d.datetime(2024, 1, 1, tzinfo=d.timezone.utc).timetz().hour,
          d.datetime(2024, 1, 2, 3), d.timedelta(1), pathlib.Path('a/b'), array.array('i', [1]), int]:
    assert shown(x) == repr(x) and same(x) == x and type(same(x)) is type(x), x
""",
    ),
    "results": (
        """
from collections import Counter, namedtuple
Point = namedtuple('Point', 'x y')
def results(): return Counter('aab'), Point(1, 2), {1: 2}.keys(), (1, 2), {1: 'a'}, float('nan')
""",
        """
counts, point, keys, pair, names, nan = results()
assert isinstance(counts, Counter) and counts.most_common(1) == [('a', 2)]
assert point == (1, 2) == Point(1, 2) and point.y == 2 and keys == {1}
assert pair != [1, 2] and names != {'1': 'a'} and nan != nan
""",
    ),
    "changes to arguments": (
        """
def change(grid, seen, table):
    grid[0].sort(); grid.append(grid); seen.add(1); table['a'] = table.pop('b'); grid[1][0] = 1.0
    return grid[0]
def spoil(items): items.clear(); raise ValueError
""",
        RAISES
        + """
row = [2, 1]; grid, seen, table = [row, [1]], set(), {'b': row}
assert change(grid, seen, table) is row is table['a'] and row == [1, 2] and seen == {1}
assert grid[2] is grid and type(grid[1][0]) is float
raised(ValueError, spoil, row); assert row == []
""",
    ),
    "exceptions": (
        """
import json
class Overdrawn(ValueError):
    def __init__(self, by): super().__init__(f'by {by}'); self.by = by
def pay(): raise Overdrawn(5)
def parse(): json.loads('{')
def read(): open('absent')
""",
        RAISES
        + """
error = raised(Overdrawn, pay)
assert isinstance(error, ValueError) and str(error) == 'by 5' and error.by == 5
assert raised(json.JSONDecodeError, parse).pos == 1 and raised(FileNotFoundError, read).filename == 'absent'
""",
    ),
    "the solution's linked list": (NODES + REVERSE, WALK.replace("COUNT", "5")),
    "the tests' linked list": (REVERSE, NODES + WALK.replace("COUNT", "5")),
    "a long list of both": (NODES + REVERSE, NODES + WALK.replace("COUNT", "5000")),
    "objects": (
        """
import dataclasses, enum
class Stack(list):
    def push(self, x): self.append(x)
class Bag:
    def __init__(self): self.items = []
    def __contains__(self, x): return x in self.items
    def __len__(self): return len(self.items)
    def __enter__(self): return 1
    def __exit__(self, *_): self.items = []
@dataclasses.dataclass(order=True)
class Vector:
    x: int
    def __mul__(self, k): return Vector(self.x * k)
    def __sub__(self, other): return Vector(self.x - other.x)
class Colour(enum.Enum): RED = 1
def red(): return Colour.RED
""",
        """
stack = Stack(); stack.push(1); assert stack == [1] and len(stack) == 1
bag = Bag(); bag.items.append(2); assert 2 in bag and len(bag) == 1 and type(bag).__name__ == 'Bag'
with bag as one: assert one == 1
assert not bag and isinstance(bag, Bag) and not isinstance(3, Bag)
assert Vector(2) * 3 - Vector(1) == Vector(5) > Vector(1) and red() is Colour.RED and red().value == 1
""",
    ),
    "functions and generators": (
        """
import re
def count():
    n = 0
    while True: n += 1; yield n
def twice(f): return lambda *args: f(f(*args))
def find(text): return re.search('b+', text)
async def later(x): return x
""",
        """
import asyncio, itertools, types
assert list(itertools.islice(count(), 3)) == [1, 2, 3] and isinstance(count(), types.GeneratorType)
assert twice(lambda x: x * 2)(3) == 12 and twice(str)(1) == '1'
assert find('abb').span() == (1, 3) and not find('a') and asyncio.run(later(4)) == 4
""",
    ),
    "the surroundings": (
        "import random\ndef shout(path): print(open(path).read().upper())\ndef draw(): return random.random()",
        """
import contextlib, io, random, tempfile
with tempfile.NamedTemporaryFile('w') as file, contextlib.redirect_stdout(io.StringIO()) as out:
    file.write('a'); file.flush(); shout(file.name)
assert out.getvalue() == 'A\\n'
random.seed(1); assert draw() == random.Random(1).random()
""",
    ),
    "data that stays in use": (
        """
log = []
class Board:
    def __init__(self, order): self.order, self.cells, self.seen = order, [[0]], {1, 2}
    def step(self): self.order.sort(); log.append(self.cells[0][0]); self.seen.add(len(log) + 8)
""",
        """
from solution import Board, log
order = [2, 1]; board = Board(order); seen = board.seen
board.cells[0][0] = 5; board.step()
assert order == [1, 2] and log == [5] and seen == {1, 2, 9} and type(board) is Board
log.clear(); board.step(); assert log == [5] and type(log) is list and isinstance(int, type)
for _ in range(10): board.order.extend(range(500)); board.cells.append([])
assert len(board.cells) == 11
""",
    ),
    "members that are data": (
        """
import enum
class Size(enum.IntEnum): BIG = 2
class Side(str, enum.Enum): LEFT = 'l'
def pair(): return Size.BIG, Side.LEFT
def named(member): return member.name
""",
        """
size, side = pair()
assert size is Size.BIG and size == 2 and size.name == 'BIG' and isinstance(size, Size)
assert side == 'l' == side.value and named(side) == 'LEFT' and str(side) == 'Side.LEFT'
""",
    ),
    "protocols": (
        """
import collections, enum, re, time, typing
class Tally:
    def __init__(self, n): self.n = n
    def __iadd__(self, n): self.n += n; return self
    def __sub__(self, n): return Tally(self.n - n)
    def __mod__(self, n): return self.n % n
class Point(typing.NamedTuple):
    x: int
    def doubled(self): return Point(2 * self.x)
class Suit(enum.Enum): CLUBS = 1
def right(point): return point.doubled().x
def evens(): yield 2
def views(): return collections.ChainMap({1: 2}), collections.UserList([1]), time.gmtime(0)
def matches(pattern): return re.findall(pattern, 'aA')
def plus_one(f): return lambda *args: f(*args) + 1
def path_of(place): return __import__('os').path.join(place, 'a')
def fail(itself):
    try: 1 / 0
    except Exception as error: raise (error if itself else ValueError()) from error
""",
        RAISES
        + """
import collections.abc, re
tally = same = Tally(1); tally += 4
assert tally is same and (tally - 1).n == 4 and tally % 2 == 1
assert not callable(tally) and not isinstance(tally, collections.abc.Iterable)
assert Point(1).doubled() == (2,) and isinstance(Point(1), Point) and right(Point(2)) == 4
assert 2 in evens() and 3 not in evens() and Suit.CLUBS in Suit
chain, items, epoch = views()
assert chain == {1: 2} and items == [1] and epoch.tm_year == 1970
assert matches(re.compile('a', re.I)) == ['a', 'A']
class Place:
    def __fspath__(self): return 'b'
    @plus_one
    def depth(self): return 1
assert path_of(Place()) == 'b/a' and Place().depth() == 2
assert isinstance(raised(ValueError, fail, False).__cause__, ZeroDivisionError)
raised(ZeroDivisionError, fail, True)
""",
    ),
    "asynchronous protocols": (
        """
import contextlib
async def count(n):
    for i in range(n): yield i
@contextlib.asynccontextmanager
async def session(log): log(1); yield 2; log(3)
async def relay(f): return await f()
""",
        """
import asyncio
async def main():
    seen = []
    async with session(seen.append) as two: seen.append(two)
    async def four(): await asyncio.sleep(0); return 4
    return [i async for i in count(1)] + seen + [await relay(four)]
assert asyncio.run(main()) == [0, 1, 2, 3, 4]
""",
    ),
    "a mock by assignment": (
        "import random\ndef draw(): return random.random()",
        "import random\nrandom.random = lambda: 7\nassert draw() == 7",
    ),
    "a builtin's name, imported": (
        "def filter(xs): return xs[:1]",
        "from solution import *\nassert filter([1, 2]) == [1]",
    ),
    "a builtin's name": ("def sum(a, b): return a + b", "assert sum(1, 2) == 3"),
    "a module's name": ("def array(n): return [n]", "assert array(1) == [1]"),
    "a function named check": ("def check(n): return n > 0", "assert check(1)"),
    "imports": (
        "def f(): return 1",
        "import solution\nfrom solution import f as g\nassert g() == solution.f()",
    ),
    "noise": (
        "import os, sys\nopen(0).read()\ndef f(): os.write(1, b'x'); print('y', file=sys.stderr); return 1",
        "assert f() == 1",
    ),
}


def examples():
    for name, (solution, tests) in PAIRS.items():
        yield Example(name, {"solution": solution, "tests": tests}, "pass")
        # The tests do run to their end.
        yield Example(
            f"{name}, spoilt",
            {"solution": solution, "tests": f"{tests}\nassert 0"},
            "fail",
            "wrong",
        )
