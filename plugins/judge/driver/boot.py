"""Makes the driver's modules importable, and runs the one that the arguments name.

A module is loaded only once something in it is used, since most runs need few of them.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    type Read = Callable[[bytes], Any]
    """What turns a module's bytes into something to execute."""


def offer(name: str, text: bytes, read: Read) -> None:
    module = sys.modules[name] = type(sys)(name)
    members = vars(module)

    def load(wanted: str) -> Any:
        if wanted.startswith("__"):
            raise AttributeError(wanted)
        del members["__getattr__"]
        exec(read(text), members)
        return getattr(module, wanted)

    members["__getattr__"] = load


def main(modules: dict[str, bytes], read: Read) -> None:
    for name, text in modules.items():
        offer(name, text, read)
    sys.modules[sys.argv[2]].main(sys.argv[3])
