"""What all of the judge's Python processes share: their job, their reports and their streams."""

import io
import os
import sys

import judge_bisect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

SOLUTION_FILE = "solution.py"
OUT_OF_MEMORY = 113
"""The exit status after a `MemoryError`."""
MAX_PRINTED = 1 << 20
RECURSION_LIMIT = 35_000
REFUSALS = ("unsupported in this sandbox", "install python --scientific", "to C ssize_t")
"""The words that the python tool puts in its refusals, and in an overflow of its 32-bit sizes."""
COMMON_PACKAGES = """
    attr bs4 dateutil more_itertools mpmath networkx pytest pytz regex requests sortedcontainers
    sympy yaml
"""
"""Packages that graders usually have. A solution that imports any other missing one is at fault."""

_write = os.write


class Printed(io.BytesIO):
    """Keeps the start of what is written to it."""

    def write(self, data: Any) -> int:
        if self.tell() < MAX_PRINTED:
            super().write(data)
        return len(data)


def text_stream(buffer: io.BytesIO) -> io.TextIOWrapper:
    return io.TextIOWrapper(buffer, encoding="utf-8", errors="replace", write_through=True)


def read_job(path: str) -> dict[str, Any]:
    import json

    with open(path, "rb") as file:
        job: dict[str, Any] = json.loads(file.read())
    return job


def set_up(*args: str) -> None:
    """Gives the code its arguments and a deep stack, and keeps its stderr apart from the reports."""
    sys.argv[:] = args
    sys.stderr = text_stream(Printed())
    sys.setrecursionlimit(RECURSION_LIMIT)


def report(event: str, **fields: object) -> None:
    """Tells the judge something, as a line of JSON on the real stderr."""
    import json

    _write(2, f"\n{json.JSONEncoder().encode({'event': event, **fields})}\n".encode())


def describe(error: BaseException) -> str:
    """An exception as one short line that UTF-8 can carry."""
    try:
        text = f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:
        text = type(error).__name__
    return text[:300].encode(errors="replace").decode()


def files_in(error: BaseException) -> dict[str, int]:
    """The names of the files that an error has passed through, each with its innermost line."""
    lines = {}
    traceback = error.__traceback__
    while traceback:
        lines[traceback.tb_frame.f_code.co_filename.rpartition("/")[2]] = traceback.tb_lineno
        traceback = traceback.tb_next
    return lines


def lacking(error: BaseException | None, is_of_task: bool = False) -> str | None:
    """What the sandbox lacks, if that caused an error. Any module that the task imports counts."""
    for _ in range(10):
        if error is None:
            break
        if any(words in describe(error) for words in REFUSALS):
            return describe(error)
        if isinstance(error, PermissionError) and "subprocess.py" in files_in(error):
            return "a solution cannot start processes"
        name = error.name if isinstance(error, ModuleNotFoundError) else None
        if name and ((is_of_task and "." not in name) or name in COMMON_PACKAGES.split()):
            return f"{name} is not installed; `fumehood install python --with` adds it"
        error = error.__cause__ or error.__context__
    return None


def compile_prelude(prelude: str) -> CodeType:
    """Compiles a prelude, which may end in the heading of a function that the solution completes."""
    try:
        return compile(prelude, "prelude.py", "exec")
    except IndentationError:
        heading = prelude.rstrip().rpartition("\n")[2]
        indent = heading[: len(heading) - len(heading.lstrip())]
        return compile(f"{prelude}\n{indent}    pass", "prelude.py", "exec")


def load(prelude: str, source: str, namespace: dict[str, Any]) -> None:
    """Runs a prelude and a solution. A solution that starts indented continues the prelude."""
    if "bisect" in source and "key" in source:
        judge_bisect.widen()
    lines = (line for line in source.splitlines() if line.strip()[:1] not in ("", "#"))
    if prelude and next(lines, "").startswith((" ", "\t")):
        source = f"{prelude}\n{source}"
    elif prelude:
        exec(compile_prelude(prelude), namespace)
    exec(compile(source, SOLUTION_FILE, "exec"), namespace)


def new_module(name: str) -> dict[str, Any]:
    """Registers an empty module, and gives its namespace."""
    module = sys.modules[name] = type(sys)(name)
    return vars(module)


def find_entry(namespace: dict[str, Any], entry: str) -> Any:
    """The function that `f`, `Solution.f` or `Solution().f` names. A bare `f` may be such a method."""
    names = entry.replace("()", "").split(".")
    is_own = getattr(namespace.get(entry), "__module__", None) == "solution"
    if len(names) == 1 and not is_own and hasattr(namespace.get("Solution"), entry):
        names = ["Solution", entry]
    if names[0] not in namespace:
        raise NameError(f"the solution does not define {names[0]}")
    found = namespace[names[0]]
    for name in names[1:]:
        found = getattr(found() if isinstance(found, type) else found, name)
    return found
