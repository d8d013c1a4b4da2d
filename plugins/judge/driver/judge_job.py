"""What all of the judge's Python processes share: their job, their reports and their streams."""

import _json
import io
import os
import sys

import judge_widen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

SOLUTION_FILE = "solution.py"
OUT_OF_MEMORY = 113
"""The exit status after a `MemoryError`."""
MAX_PRINTED = 1 << 20
RECURSION_LIMIT = 35_000

_write = os.write
_tag = ""


class Printed(io.BytesIO):
    """Keeps the start of what is written to it."""

    def write(self, data: Any) -> int:
        if self.tell() < MAX_PRINTED:
            super().write(data)
        return len(data)


def text_stream(buffer: io.BytesIO) -> io.TextIOWrapper:
    return io.TextIOWrapper(buffer, encoding="utf-8", errors="replace", write_through=True)


def parse_json(text: str) -> Any:
    """The value of valid JSON. Importing `json` would take as long as a short test does."""
    hooks = {"parse_int": int, "parse_float": float, "parse_constant": float}
    unused = dict.fromkeys(["object_hook", "object_pairs_hook", "array_hook"])
    simple_namespace: Any = type(sys.implementation)
    context = simple_namespace(strict=True, **hooks, **unused)
    return _json.make_scanner(context)(text.lstrip(), 0)[0]


def read_job(path: str) -> dict[str, Any]:
    with io.FileIO(path) as file:
        job: dict[str, Any] = parse_json(file.read().decode())
    return job


def set_up(*args: str, tag: str = "") -> None:
    """Gives the code its arguments and room, and keeps its stderr apart from the reports.

    The judge believes only the reports that start with the tag.
    """
    global _tag
    _tag = tag
    sys.argv[:] = args
    printed = Printed()
    vars(printed)["fileno"] = lambda: 2
    vars(sys).update(dict.fromkeys(["stderr", "__stderr__"], text_stream(printed)))
    sys.setrecursionlimit(RECURSION_LIMIT)
    sys.set_int_max_str_digits(0)


def report(event: str, **fields: str | int) -> None:
    """Tells the judge something, as a line of JSON on the real stderr."""
    line = f'\n{_tag}{{"event":"{event}"'
    for name, value in fields.items():
        line += (
            f',"{name}":{_json.encode_basestring_ascii(value) if isinstance(value, str) else value}'
        )
    _write(2, f"{line}}}\n".encode())


def compile_prelude(prelude: str) -> CodeType:
    """Compiles a prelude, which may end in the heading of a function that the solution completes."""
    try:
        return compile(prelude, "prelude.py", "exec")
    except IndentationError:
        heading = prelude.rstrip().rpartition("\n")[2]
        indent = heading[: len(heading) - len(heading.lstrip())]
        return compile(f"{prelude}\n{indent}    pass", "prelude.py", "exec")


def load(prelude: str, compiled: CodeType, source: str, namespace: dict[str, Any]) -> None:
    """Runs a prelude, which is also given compiled, and a solution.

    A solution that starts indented continues the prelude.
    """
    if "bisect" in source and "key" in source:
        judge_widen.bisection()
    if "array(" in source and "array('l'" in source.lower().replace('"', "'"):
        judge_widen.arrays()
    if "cache" in source and ("stack_size" in source or "RLIMIT_STACK" in source):
        judge_widen.caches()
    lines = (line for line in source.splitlines() if line.strip()[:1] not in ("", "#"))
    if prelude and next(lines, "").startswith((" ", "\t")):
        source = f"{prelude}\n{source}"
    else:
        exec(compiled, namespace)
    exec(compile(source, SOLUTION_FILE, "exec"), namespace)


def new_module(name: str, file: str = SOLUTION_FILE) -> dict[str, Any]:
    """Registers an empty module, as if of a file in the working folder, and gives its namespace."""
    module = sys.modules[name] = type(sys)(name)
    module.__file__ = f"{os.getcwd()}/{file}"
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
