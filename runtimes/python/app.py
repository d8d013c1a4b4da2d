"""The default build of the `python` plugin.

The installer imports this module once, in a run of its own, and keeps a snapshot of the
interpreter's memory. Every call starts from that snapshot, in `main`.
"""

from sandbox import snapshot

snapshot.begin()

# From here on, the standard library is the copy in memory.
from sandbox import adapt

adapt.install()

import os
import random
import struct
import sys

from sandbox import door, program, runner, system

DESCRIPTION = 16
"""The offset of the patch's variable that holds it."""


def main(tool: bytes, request: bytes) -> int:
    """Serves one call of the tool, or runs one of its commands. Returns its result's address."""
    # The workspace may have an app.py of its own.
    del sys.modules[__name__]
    os.environ.update(system.variables())
    random.seed()
    if not tool:
        return _result(str(program.main()), is_error=False)
    if tool != b"run":
        return _result(f"there is no tool named {tool.decode()!r}", is_error=True)
    failure = runner.run(request.decode())
    return _result("null" if failure is None else failure, is_error=failure is not None)


def _result(text: str, *, is_error: bool) -> int:
    encoded = text.encode(errors="backslashreplace")
    return door.held_bytes(struct.pack("III", is_error, door.held_bytes(encoded), len(encoded)))


with open(f"{snapshot.APP}/description.json", "rb") as file:
    description = file.read()
door.set_variable(DESCRIPTION, door.held_bytes(description))
door.set_variable(DESCRIPTION + 4, len(description))
door.set_variable(door.Variable.MAIN, door.held(main))
door.set_variable(door.Variable.SNAPSHOT_FILE, system.create(snapshot.FILE))
snapshot.finish()
adapt.before_snapshot()
snapshot.plug_holes()
