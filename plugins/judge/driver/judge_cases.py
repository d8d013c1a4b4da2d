"""Tries a function on cases, and compares what it returns."""

import math

import judge_blame
from judge_job import parse_json
from judge_results import PASS, Results, fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from judge_guard import Guard
    from judge_results import Result


def run(job: dict[str, Any], namespace: dict[str, Any], guard: Guard, results: Results) -> None:
    """Each line of the file of cases has its values as `{"json": text}` or `{"python": text}`."""
    scope = {"inf": float("inf"), "nan": float("nan"), **namespace}
    with open(job["cases"], "rb") as file:
        file.seek(job["offset"])
        for number, line in enumerate(file, results.first + 1):
            case = parse_json(line.decode())
            try:
                expected = case["expected"]
                is_json = "json" in expected
                expected = (
                    parse_json(expected["json"]) if is_json else eval(expected["python"], scope)
                )
                args = case["args"].get("json") or list(eval(case["args"]["python"], scope))
                kwargs = case["kwargs"].get("json") or dict(eval(case["kwargs"]["python"], scope))
                if case["rules"] == "apps" and "{" in args:
                    args = parse_json(case["args"]["json"])
                    args[0] = _with_integer_keys(args[0])
            except Exception as error:
                fault(f"case {number}: {judge_blame.describe(error)}")
            results.begin()
            try:
                value = guard.ask(None, "case", job["entry"], args, kwargs)
                is_livecodebench = case["rules"] == "livecodebench"
                if is_livecodebench and isinstance(value, tuple):
                    value = list(value)
                comparison = Comparison(is_json and not is_livecodebench, job["tolerance"])
                answers = [expected, expected[0]] if case["is_wrapped"] else [expected]
                is_right = any(comparison.holds(value, answer) for answer in answers)
                result = PASS if is_right else _wrong(value)
            except BaseException as error:
                result = results.of_error(error)
            results.add(None, result)


class Comparison:
    """Python's equality. If it is loose, a tuple counts as a list and a key as its text in JSON."""

    def __init__(self, is_loose: bool, tolerance: float) -> None:
        self._is_loose = is_loose
        self._tolerance = tolerance

    def holds(self, value: Any, expected: Any) -> bool:
        try:
            if (value == expected) is True:
                return True
        except ValueError:
            return False  # An array has no one truth.
        if isinstance(expected, float) and isinstance(value, int | float):
            room = self._tolerance * max(1, abs(expected))
            if not math.isfinite(expected):
                return math.isnan(expected) and isinstance(value, float) and math.isnan(value)
            return bool(expected - room <= value <= expected + room)
        if isinstance(expected, list | tuple):
            cls = list if isinstance(expected, list) else tuple
            fits = isinstance(value, list | tuple if self._is_loose else cls)
            fits = fits and len(value) == len(expected)
            return fits and all(map(self.holds, value, expected, strict=True))
        if isinstance(expected, dict) and isinstance(value, dict) and len(value) == len(expected):
            if self._is_loose:
                value = {_as_text(key): one for key, one in value.items()}
            return all(
                key in value and self.holds(value[key], one) for key, one in expected.items()
            )
        return type(value).__module__ == "numpy" and not value.shape and bool(value == expected)


def _as_text(key: object) -> object:
    return __import__("json").dumps(key) if isinstance(key, int | float | None) else key


def _with_integer_keys(value: object) -> object:
    """A dict as APPS had it before JSON made its keys text."""
    if not isinstance(value, dict):
        return value
    try:
        return {int(key): one for key, one in value.items()}
    except ValueError:
        return value


def _wrong(value: object) -> Result:
    import reprlib

    shown = reprlib.Repr(maxlist=20, maxtuple=20, maxdict=10, maxstring=200, maxother=100)
    return "wrong", f"it returned {shown.repr(value):.200}"
