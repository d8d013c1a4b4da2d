"""The default build of the `python` plugin.

componentize-py imports this module once, at install, and keeps a snapshot of the interpreter's
memory. Every call starts from that snapshot, so all that can be done ahead is done here.
"""

from sandbox import snapshot

snapshot.begin()

# From here on, the standard library is the copy in memory.
from sandbox import adapt

adapt.install()

from componentize_py_types import Err  # type: ignore[import-not-found]

from sandbox import program, runner

with open(f"{snapshot.APP}/description.json", encoding="utf-8") as file:
    DESCRIPTION = file.read()


class Tools:
    """`fumehood:plugin/tools`."""

    def describe(self) -> str:
        return DESCRIPTION

    def call(self, tool: str, request: str) -> str:
        snapshot.resume()
        if not tool:
            return str(program.main())
        failure = runner.run(request) if tool == "run" else f"there is no tool named {tool!r}"
        if failure is not None:
            raise Err(failure.encode(errors="backslashreplace").decode())
        return "null"


snapshot.finish()
adapt.before_snapshot()
snapshot.plug_holes()
