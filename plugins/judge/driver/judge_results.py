"""Turns the end of each test into a result for the judge. No result quotes an expected value."""

import os

import judge_blame
from judge_job import OUT_OF_MEMORY, SOLUTION_FILE, report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from judge_guard import Guard

    type Result = tuple[str, str]
    """A status, and its reason."""

TESTS_FILE = "test_solution.py"
PASS = "pass", ""


class Results:
    """The results of one process, which starts at the test numbered `first`."""

    def __init__(self, guard: Guard | None, first: int, fail_fast: bool) -> None:
        self.guard = guard
        self.first = first
        self._fail_fast = fail_fast
        self._uses = 0

    def plan(self, total: int) -> None:
        report("plan", total=total)

    def begin(self) -> None:
        if self.guard:
            self._uses = self.guard.uses
            self.guard.lack = None

    def add(self, name: str | None, result: Result) -> None:
        status, reason = result
        fields = {"name": name} if name else {}
        report("result", **fields, status=status, reason=reason.encode(errors="replace").decode())
        if self._fail_fast and status not in ("pass", "ignored"):
            finish()

    def attempt(self, test: Callable[[], object]) -> Result:
        self.begin()
        try:
            test()
        except BaseException as error:
            return self.of_error(error)
        return PASS

    def of_skip(self) -> Result:
        """A skipped test does not count, unless the solution may have brought that about."""
        if self.guard and self.guard.uses > self._uses:
            return "wrong", "the test was skipped after it had used the solution"
        return "ignored", ""

    def of_error(self, error: BaseException) -> Result:
        if isinstance(error, MemoryError):
            os._exit(OUT_OF_MEMORY)
        files = judge_blame.files_in(error)
        line = files.get(TESTS_FILE)
        is_solutions = "_judge_text" in vars(error) or SOLUTION_FILE in files
        place = f"line {line} of the tests: " if line else ""
        if lack := (self.guard and self.guard.lack) or judge_blame.lacking(error, not is_solutions):
            return "unsupported", lack
        if is_solutions:
            return "error", place + (
                (self.guard and self.guard.failure) or judge_blame.describe(error)
            )
        if isinstance(error, AssertionError) or type(error).__name__ == "Failed":
            return "wrong", f"{place}an assertion failed"
        is_about_names = isinstance(error, NameError | ImportError) or line is None
        return "error", place + (
            judge_blame.describe(error) if is_about_names else type(error).__name__
        )


def finish() -> NoReturn:
    report("finished")
    os._exit(0)


def fail_all(result: Result) -> NoReturn:
    """Ends with one result for every test that is left."""
    report("fatal", status=result[0], reason=result[1].encode(errors="replace").decode())
    os._exit(0)


def fault(reason: str) -> NoReturn:
    """Ends because the task itself is wrong."""
    report("fault", reason=reason)
    os._exit(0)
