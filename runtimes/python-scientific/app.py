"""The scientific build of the `python` plugin.

The installer imports this module once, in a run of its own, and keeps a snapshot of the
interpreter's memory. Every call starts from that snapshot, in `main`.
"""

import os
import sys

LIBRARY = sys.path[0]

# What the interpreter has imported by itself could not wait for an import, so it is loaded again.
for name, module in list(sys.modules.items()):
    is_from_library = module.__spec__ and str(module.__spec__.origin).startswith(LIBRARY)
    if is_from_library and not name.startswith("encodings"):
        del sys.modules[name]

from sandbox import library

library.install([LIBRARY], ".pyc")

from sandbox import adapt

adapt.install()

import json
import random

from sandbox import door, program, runner, snapshot, system
from science import host, preload


def main(arguments: list[str], variables: dict[str, str]) -> None:
    """Serves one call of the tool, or runs one of its commands."""
    # The workspace may have an app.py of its own.
    del sys.modules[__name__]
    os.environ.update(variables)
    random.seed()
    text = host.tool_call()
    if text is None:
        host.arguments[:] = arguments
        system.leave(program.main())
    failure = runner.run(json.dumps(json.loads(text)["input"]))
    if failure is not None:
        host.fail(failure.encode(errors="backslashreplace").decode())


preload.everything()
door.set_variable(door.Variable.MAIN, door.held(main))
door.set_variable(door.Variable.SNAPSHOT_FILE, os.open(snapshot.FILE, os.O_WRONLY | os.O_CREAT))
for name in list(sys.modules):
    if name.partition(".")[0] == "science":
        del sys.modules[name]
adapt.before_snapshot()
snapshot.plug_holes()
