"""Tries a function on cases, and compares what it returns."""

import json
import math
import sys

from judge_guard import Guard
from judge_job import describe
from judge_results import PASS, Results, fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from judge_results import Result


def run(job: dict[str, Any], namespace: dict[str, Any], guard: Guard, results: Results) -> None:
    """Each line of the file of cases has its values as `{"json": text}` or `{"python": text}`."""
    sys.set_int_max_str_digits(0)
    scope = {"inf": float("inf"), "nan": float("nan"), **namespace}
    with open(job["cases"], "rb") as file:
        file.seek(job["offset"])
        for number, line in enumerate(file, results.first + 1):
            case = json.loads(line)
            try:
                expected = case["expected"]
                is_json = "json" in expected
                expected = (
                    json.loads(expected["json"]) if is_json else eval(expected["python"], scope)
                )
                args = case["args"].get("json") or list(eval(case["args"]["python"], scope))
                kwargs = case["kwargs"].get("json") or dict(eval(case["kwargs"]["python"], scope))
            except Exception as error:
                fault(f"case {number}: {describe(error)}")
            results.begin()
            try:
                value = guard.ask(None, "case", job["entry"], args, kwargs)
                if case["is_livecodebench"] and isinstance(value, tuple):
                    value = list(value)
                is_loose = is_json and not case["is_livecodebench"]
                result = _compare(value, expected, Comparison(is_loose, job["tolerance"]))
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
    return json.dumps(key) if isinstance(key, int | float | None) else key


def _compare(value: object, expected: object, comparison: Comparison) -> Result:
    if comparison.holds(value, expected):
        return PASS
    import reprlib

    shown = reprlib.Repr(maxlist=20, maxtuple=20, maxdict=10, maxstring=200, maxother=100)
    return "wrong", f"it returned {shown.repr(value):.200}"
