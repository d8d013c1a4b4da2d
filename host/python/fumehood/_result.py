"""What a run and a replay report."""

import json
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from fumehood import _keywords
from fumehood._errors import CallError, HostError

T = TypeVar("T")


class _Field(Generic[T]):
    """A member of the report."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, result: "Result", owner: type) -> T:
        value: T = self if result is None else result.report.get(self.name)  # type: ignore[assignment]
        return value


class Result:
    """A run's JSON report, with its fields as attributes.

    In a batch, a call that had no run is a result too, with `run` and `outcome` None.
    """

    __slots__ = ("_report",)

    run = _Field[str | None]()
    outcome = _Field[str | None]()
    exit_code = _Field[int]()
    output = _Field[Any]()
    verdict = _Field[Literal["pass", "fail", "undecided"] | None]()
    error = _Field[str | None]()
    stdout = _Field[str]()
    stderr = _Field[str]()
    files = _Field[dict[str, dict[str, Any]]]()
    denied = _Field[list[dict[str, Any]]]()
    fuel = _Field[int]()
    peak_memory = _Field[int]()
    wall_ms = _Field[float]()
    hint = _Field[str | None]()
    fault = _Field[Literal["call", "host"] | None]()

    def __init__(self, report: str | dict[str, Any]) -> None:
        """Private: a `Runtime` makes each result."""
        self._report = report

    @property
    def report(self) -> dict[str, Any]:
        """The whole report, as `--json` prints it, but that its advice names keywords."""
        if isinstance(self._report, str):
            self._report = dict(_decode(self._report))
            _name_keywords(self._report)
            if self._report["run"] is None:
                empty = {"stdout": "", "stderr": "", "files": {}, "denied": []}
                self._report = empty | {"fuel": 0, "peak_memory": 0, "wall_ms": 0.0} | self._report
        return self._report

    @property
    def reused(self) -> bool:
        """Whether the run was taken from the store."""
        return bool(self.report.get("reused"))

    def require_run(self) -> "Result":
        """Itself, or the error that kept it from running."""
        if self.run is None:
            raise (CallError if self.fault == "call" else HostError)(str(self.error), self.hint)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (self._report,)

    def __repr__(self) -> str:
        shown = f"error={self.error!r}" if self.error else f"output={self.output!r:.200}"
        return f"Result(run={self.run!r}, outcome={self.outcome!r}, {shown})"


def _name_keywords(report: dict[str, Any]) -> None:
    # After these outcomes, the error's text is the guest's.
    if report.get("error") and report.get("outcome") not in ("error", "trap"):
        report["error"] = _keywords.in_message(report["error"])
    for part in report, *report.get("denied", ()):
        if part.get("hint"):
            part["hint"] = _keywords.in_hint(part["hint"])


def _decode(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        # A guest may return an integer with more digits than Python converts. It stays text.
        return json.loads(text, parse_int=lambda digits: digits if digits[600:] else int(digits))


@dataclass(frozen=True, kw_only=True)
class Replay:
    """How a run compares with its record. It is true only if it is identical.

    In an evaluation, a trial that its runs contradict has diverged too, and has no `run`.
    """

    run: str | None
    replay: Literal["identical", "identical-until-stop", "diverged"]
    difference: str | None = None
    verdict: Literal["pass", "fail", "undecided"] | None = None
    """This and the rest are only for the runs of an evaluation."""
    task_id: str | None = None
    trial: int | None = None
    verifier_passed: bool | None = None

    def __bool__(self) -> bool:
        return self.replay == "identical"


class Replays(list[Replay]):
    """The replays of a bundle. It is true if there are some, and all are identical."""

    def __bool__(self) -> bool:
        return len(self) > 0 and all(self)


@dataclass(frozen=True, kw_only=True)
class Check:
    """The receiver's check of one run. It is true if the run is accepted."""

    run: str
    passed: bool
    verdict: Literal["pass", "fail", "undecided"] | None
    problems: list[str]
    unstated: list[str]
    differences: list[str]

    def __bool__(self) -> bool:
        return self.passed


class Checks(list[Check]):
    """The checks of a bundle's runs. It is true if there are some, and all are accepted."""

    def __bool__(self) -> bool:
        return len(self) > 0 and all(self)
