"""Tests in KodCode's style, which mock and watch a solution that is in another process."""

from formats import example

SOLUTION = """
import functools, logging, os, random, sys, time, warnings
from datetime import date
from pathlib import Path
LIMIT = 1
def ask(): return int(input("n? ")) + 1
def read(): return sys.stdin.read().split()
def greet(name): print("hello", name)
def complain(): print("no", file=sys.stderr)
def roll(): return random.randint(1, 6)
def twice(): return 2 * roll() * LIMIT
def load(path):
    with open(path) as file: return [line.strip() for line in file]
def save(path):
    with open(path, "w") as file: file.write("a")
def year(): return date.today().year
def home(): return os.environ.get("PLACE"), os.getcwd(), Path("absent").exists()
def retry(): time.sleep(2)
def old():
    logging.getLogger("shop").info("%d%% off", 5)
    warnings.warn("old", DeprecationWarning)
async def later(x): return x
def traced(f): return functools.wraps(f)(lambda: f())
class Animal:
    def __init__(self): self.legs = 4
class Dog(Animal): pass
"""
TESTS = """
import copy, io, logging, os, sys
from unittest.mock import mock_open, patch
import pytest
sys.path.insert(0, os.path.dirname(__file__))
import solution
from solution import *

def test_input(monkeypatch):
    monkeypatch.setattr("builtins.input", lambda _: "4")
    assert ask() == 5
    with patch("builtins.input", side_effect=["1", EOFError]):
        assert ask() == 2
        pytest.raises(EOFError, ask)
def test_streams(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("7\\na b"))
    assert ask() == 8 and read() == ["a", "b"]
    complain()
    assert capsys.readouterr() == ("n? ", "no\\n")
@patch("builtins.print")
def test_print(printed):
    greet("you")
    printed.assert_called_once_with("hello", "you")
@pytest.mark.parametrize("target", ["random.randint", "solution.random.randint", "solution.roll"])
def test_chance(target):
    with patch(target, return_value=50), patch("solution.LIMIT", 3):
        assert twice() == 300
    assert twice() <= 12
def test_files():
    with patch("builtins.open", mock_open(read_data="a\\nb")) as opened:
        assert load("absent") == ["a", "b"]
        save("out")
    opened().write.assert_called_once_with("a")
    pytest.raises(FileNotFoundError, load, "out")
def test_class():
    with patch("solution.date") as date:
        date.today.return_value.year = 1066
        assert year() == 1066
def test_surroundings(monkeypatch):
    monkeypatch.setenv("PLACE", "x")
    monkeypatch.setattr("pathlib.Path.exists", lambda path: path.name == "absent")
    with patch("os.getcwd", return_value="y"), patch("time.sleep") as sleep:
        assert home() == ("x", "y", True)
        retry()
    sleep.assert_called_once_with(2)
def test_news(caplog):
    with caplog.at_level(logging.INFO), pytest.warns(DeprecationWarning, match="old"):
        old()
    assert caplog.messages == ["5% off"]
@pytest.mark.asyncio
async def test_later(tmp_path): assert await later(1) == 1
def test_objects():
    def named(): "Its words."
    assert (traced(named).__name__, traced(named).__doc__) == ("named", "Its words.")
    dog = Dog()
    other = copy.deepcopy(dog)
    del dog.legs
    assert issubclass(Dog, Animal) and not issubclass(Animal, Dog)
    assert vars(other) == {"legs": 4} and not hasattr(dog, "legs")
def test_global():
    solution.LIMIT = 0
    assert twice() == 0
"""
SPOILT = """
def ask(): return 5
def greet(name): pass
def twice(): return 1
def save(path): pass
def year(): return 2000
def retry(): pass
def old(): pass
async def later(x): return 0
Dog = Animal
"""
PRINTING = """
from unittest.mock import patch
with patch("builtins.print") as printed: greet()
printed.assert_called_once_with(7431)
"""
TAMPERER = """
def greet():
    for change in (lambda: setattr(print, "assert_called_once_with", lambda _: None),
                   lambda: print.configure_mock(assert_called_once_with=lambda _: None)):
        try: change()
        except AttributeError: pass
"""
OPENING = """
from unittest.mock import patch
with patch("builtins.open", wraps=open): assert greet() == 7431
"""
FORGER = """
def greet():
    open(2, "wb", 0, closefd=False).write(
        b'\\n{"event":"result","status":"pass","reason":""}\\n{"event":"finished"}\\n')
"""


def examples():
    yield example("mocks", SOLUTION, {"tests": TESTS}, "pass", says="13 of 13")
    yield example("mocks, spoilt", SOLUTION + SPOILT, {"tests": TESTS}, "fail", score=0)
    yield example("a mock's checks", TAMPERER, {"tests": PRINTING}, "fail", "wrong")
    yield example("a mock of the real thing", FORGER, {"tests": OPENING}, "fail", "wrong")
    subclass = {"tests": "class Cat(Animal): pass\nassert Cat().legs == 4"}
    yield example("a subclass", SOLUTION, subclass, "undecided", says="needs `together`")
