"""The tests' process: loads the solution, finds the tests, and runs them."""

import os
import sys

import judge_blame
import judge_cases
import judge_guard
import judge_mocks
import judge_names
import judge_runners
from judge_job import (
    Printed,
    compile_prelude,
    find_entry,
    load,
    new_module,
    read_job,
    report,
    set_up,
    text_stream,
)
from judge_peer import is_remote
from judge_results import PASS, TESTS_FILE, Results, fail_all, fault, finish

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    from judge_guard import Guard
    from judge_results import Result

FIXTURES = ("setup_function", "setup_module", "teardown_function", "teardown_module")
MOCKING = """
    patch Patch Mock mock orig lambda solution. stdin stderr capsys argv builtins environ Logs( caplog
    warn Warn
"""
"""Words of tests that change the solution's surroundings, or look at what it does to them."""


class Item(Results):
    """Gathers the results of one item of a list of tests, which counts as one test."""

    def __init__(self, guard: Guard | None) -> None:
        super().__init__(guard, 0, False)
        self.result: Result = PASS

    def plan(self, total: int) -> None:
        pass

    def add(self, name: str | None, result: Result) -> None:
        if self.result == PASS and result[0] != "ignored":
            self.result = result


class Suite:
    """Tests as code, and the namespace that they run in."""

    def __init__(self, job: dict[str, Any], namespace: dict[str, Any], guard: Guard | None) -> None:
        self._job = job
        self._namespace = namespace
        self._guard = guard
        self.has_uncalled_check = False

    def run(self, source: str, code: CodeType, results: Results) -> None:
        """Runs some code, and then the tests that it defines. With none, it is the test itself."""
        before = self._namespace.copy()
        result = results.attempt(lambda: self.execute(source, code))
        if result != PASS:
            return results.add(None, result)
        module = self._namespace["__name__"]
        defined = {
            name: value
            for name, value in self._namespace.items()
            if value is not before.get(name) and not is_remote(value)
            if callable(value) and getattr(value, "__module__", None) == module
        }
        try:
            has_tests = self._run_defined(source, defined, results)
        except Exception as error:
            return results.add(None, results.of_error(error))
        if not has_tests:
            results.add(None, PASS)

    def execute(self, source: str, code: CodeType) -> None:
        if "unittest.main(" in source:
            vars(__import__("unittest"))["main"] = lambda *args, **kwargs: None
        try:
            exec(code, self._namespace)
        except SystemExit as ending:
            is_own = self._guard and "_judge_text" not in vars(ending)
            if ending.code or not is_own:
                raise

    def _run_defined(self, source: str, defined: dict[str, Any], results: Results) -> bool:
        """Runs the tests among what some code has defined. Says whether it has given results."""
        if _arguments(defined.get("check")) == 1:
            self.has_uncalled_check = not self._job["entry"]
            if self._job["entry"]:
                result = results.attempt(lambda: defined["check"](self._entry()))
                if result != PASS:
                    results.add(None, result)
                    return True
        test_case = getattr(sys.modules.get("unittest"), "TestCase", ())
        classes = [one for one in defined.values() if isinstance(one, type)]
        cases = [one for one in classes if issubclass(one, test_case)]
        has_plain_class = any(_is_test_class(one) for one in classes if one not in cases)
        # A function with arguments that the code calls by itself is a helper.
        functions = {
            name: one
            for name, one in defined.items()
            if name.startswith("test") and (_arguments(one) == 0 or source.count(f"{name}(") < 2)
        }
        is_simple = all(_arguments(one) == 0 for one in functions.values())
        needs_more = "pytest" in source or cases or any(name in defined for name in FIXTURES)
        if has_plain_class or (functions and (needs_more or not is_simple)):
            path = f"{self._job['folder']}/{TESTS_FILE}"
            if error := judge_runners.run_pytest(self._namespace, path, results):
                fail_all(error)
            return True
        if functions:
            results.plan(len(functions))
            for name, function in list(functions.items())[results.first :]:
                results.add(name, results.attempt(function))
            return True
        return bool(cases) and judge_runners.run_unittest(cases, results)

    def _entry(self) -> Any:
        if self._guard:
            return self._guard.tell("entry", self._job["entry"])
        return find_entry(self._namespace, self._job["entry"])


def _is_test_class(cls: type) -> bool:
    return cls.__name__.startswith("Test") and any(name.startswith("test") for name in dir(cls))


def _arguments(function: Any) -> int | None:
    """How many arguments a plain function needs. None for anything else, as for a coroutine."""
    is_plain = type(function) is type(_arguments) and not hasattr(function, "__wrapped__")
    if not is_plain or function.__code__.co_flags & 0x2A0:  # It yields or awaits.
        return None
    return int(function.__code__.co_argcount) - len(function.__defaults__ or ())


def _compile(what: str, source: str) -> CodeType:
    try:
        return compile_prelude(source) if what == "prelude" else compile(source, TESTS_FILE, "exec")
    except SyntaxError as error:
        fault(f"`{what}` has a {judge_blame.describe(error)}")


def _load_apart(
    job: dict[str, Any], prelude: CodeType, namespace: dict[str, Any], guard: Guard, text: str
) -> None:
    """Has the other process load the solution, and makes its names those of the tests."""
    root = job["entry"] and job["entry"].partition(".")[0].removesuffix("()")
    defined = guard.load(job["prelude"], prelude, job["source"])
    namespace.pop(root, None)
    if job["tests"] is None:
        return
    names = namespace["__builtins__"] = judge_names.Names(guard, defined, text, root)
    # `import *` brings nothing, so that the solution cannot replace what the tests have.
    new_module("solution").update(__getattr__=names.of_solution, __all__=[])
    if "seed(" in text:
        judge_mocks.share_seeds(guard, text)
    if any(word in text for word in MOCKING.split()):
        guard.mocks = judge_mocks.Mocks(guard, text)


def _import_only_from_library() -> None:
    """Keeps the solution's files from being imported by tests that add a folder to `sys.path`."""
    library = tuple(sys.path)

    class Empty:
        def __init__(self, folder: str) -> None:
            if folder.startswith(library):
                raise ImportError  # The next hook takes it.

        def find_spec(self, name: str, target: object = None) -> None:
            return None

    sys.path_hooks.insert(0, Empty)


def _is_script(tests: str) -> bool:
    """Whether `if __name__ == "__main__"` holds the tests. With a framework, it only starts them."""
    has_framework = "unittest" in tests or "pytest" in tests
    return not (has_framework and "def test" in tests)


def main(path: str) -> None:
    job = read_job(path)
    # The solution could leave a link to the job in /tmp, or bytecode for an import to find.
    os.remove(path)
    sys.pycache_prefix = None
    set_up(TESTS_FILE, tag=job["tag"])
    tests = job["tests"]
    sources = [tests] if isinstance(tests, str) else tests or []
    codes = [_compile("tests", source) for source in sources]
    setup = _compile("setup", job["setup"])
    prelude = _compile("prelude", job["prelude"])
    text = "\n".join([job["setup"], *sources])

    is_script = _is_script(text)
    together = job["together"]
    namespace = new_module("solution") if together else new_module("test_solution", TESTS_FILE)
    sys.modules["__main__"] = sys.modules[namespace["__name__"]]
    guard = None if together else judge_guard.Guard(namespace)
    results = Results(guard, job["first"], job["fail_fast"])
    if guard:
        _import_only_from_library()
        guard.make_way_for(job["prelude"] + text)
        if is_script:
            namespace["__name__"] = "__main__"
        result = results.attempt(lambda: exec(prelude, namespace))
        if result[0] == "error":
            fault(f"the prelude fails: {result[1]}")
        if result == PASS:
            result = results.attempt(lambda: _load_apart(job, prelude, namespace, guard, text))
    else:
        sys.stdout = text_stream(Printed())
        result = results.attempt(lambda: load(job["prelude"], prelude, job["source"], namespace))
        if is_script:
            namespace["__name__"] = "__main__"
    suite = Suite(job, namespace, guard)
    if result == PASS:
        result = results.attempt(lambda: suite.execute(job["setup"], setup))
    if result != PASS:
        fail_all(result)
    report("ready")

    if guard and tests is None:
        judge_cases.run(job, namespace, guard, results)
    elif isinstance(tests, str):
        suite.run(tests, codes[0], results)
    else:
        for source, code in list(zip(sources, codes, strict=True))[results.first :]:
            item = Item(guard)
            suite.run(source, code, item)
            results.add(None, item.result)
    is_called = guard.uses > 0 if guard else text.count("check(") > 1
    if suite.has_uncalled_check and not is_called:
        fault("the tests define `check`; give `entry`, the function to call it with")
    if guard and guard.uses == 0:
        report("unused")
    finish()
