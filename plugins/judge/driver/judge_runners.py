"""Runs tests that are written for unittest or for pytest."""

import sys

from judge_peer import is_remote
from judge_results import PASS, Results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from judge_results import Result


def run_unittest(classes: list[Any], results: Results) -> bool:
    """Runs the tests of some `TestCase` classes, and says whether there are any."""
    import unittest

    load = unittest.TestLoader().loadTestsFromTestCase
    tests: list[Any] = [test for cls in classes for test in load(cls)]
    if not tests:
        return False
    results.plan(len(tests))
    waiting = tests[results.first :]

    class Listener(unittest.TestResult):
        current: Result | None = None
        """The first bad news of the running test, or between tests, of a fixture."""
        late: Result | None = None
        """The failure of a fixture that kept no test from running."""

        def startTest(self, test: Any) -> None:
            self.settle(test)
            results.begin()

        def settle(self, following: object) -> None:
            """Gives a fixture's failure to the tests that it kept from running."""
            if self.current and (not waiting or waiting[0] is following):
                self.late = self.current
            while waiting and waiting[0] is not following:
                results.add(_name(waiting.pop(0)), self.current or ("error", "it was not run"))
            self.current = None

        def stopTest(self, test: Any) -> None:
            result = self.current or PASS
            self.current = None
            results.add(_name(waiting.pop(0)), result)

        def note(self, result: Result) -> None:
            if self.current is None or self.current[0] == "ignored":
                self.current = result

        def addError(self, test: Any, err: Any) -> None:
            self.note(results.of_error(err[1]))

        addFailure = addError

        def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
            if err:
                self.addError(test, err)

        def addSkip(self, test: Any, reason: str) -> None:
            self.note(results.of_skip())

        def addExpectedFailure(self, test: Any, err: Any) -> None:
            self.note(("ignored", ""))

        def addUnexpectedSuccess(self, test: Any) -> None:
            self.note(("wrong", "the test was expected to fail"))

    listener = Listener()
    unittest.TestSuite(waiting).run(listener)
    listener.settle(None)
    if listener.late:
        results.add("tearDown", listener.late)
    return True


def _name(test: Any) -> str:
    return f"{type(test).__name__}.{test._testMethodName}"


class _Plugin:
    """Tells the results what pytest finds."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._current: Result | None = None
        self.error: Result | None = None
        """Why the tests could not be collected."""

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        own = [item for item in items if not is_remote(getattr(item, "obj", None))]
        self._results.plan(len(own))
        items[:] = own[self._results.first :]

    def pytest_pyfunc_call(self, pyfuncitem: Any) -> bool | None:
        """Runs a test that is a coroutine, as pytest-asyncio would."""
        import inspect

        if not inspect.iscoroutinefunction(pyfuncitem.obj):
            return None
        names = pyfuncitem._fixtureinfo.argnames
        arguments = {name: pyfuncitem.funcargs[name] for name in names}
        __import__("asyncio").run(pyfuncitem.obj(**arguments))
        return True

    def pytest_runtest_logstart(self) -> None:
        self._current = None
        self._results.begin()

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._current = "wrong", "the test failed"
        elif report.skipped and self._current is None:
            is_expected = hasattr(report, "wasxfail")
            self._current = ("ignored", "") if is_expected else self._results.of_skip()

    def pytest_exception_interact(self, call: Any, report: Any) -> None:
        self._current = self._results.of_error(call.excinfo.value)
        if report.when == "collect":
            self.error = self._current

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._results.add(nodeid.partition("::")[2].partition("[")[0], self._current or PASS)


def run_pytest(namespace: dict[str, Any], path: str, results: Results) -> Result | None:
    """Runs the tests of a module that is already loaded. Says why, if they could not be collected."""
    pytest: Any = __import__("pytest")

    folder = path.rpartition("/")[0]
    # With this module in place, pytest needs only a name to find it by.
    sys.modules["test_solution"] = sys.modules[namespace["__name__"]]
    namespace["__file__"] = path
    for empty in path, f"{folder}/pytest.ini":
        open(empty, "w").close()
    plugin = _Plugin(results)
    options = (
        "--noconftest --assert=plain --capture=sys --tb=no -pno:cacheprovider -pno:faulthandler"
    )
    pytest.main([path, *options.split()], plugins=[plugin])
    return plugin.error
