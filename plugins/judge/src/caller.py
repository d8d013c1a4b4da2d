"""Calls a solution's function, and prints what it returns as JSON."""

import sys
from json import JSONEncoder, loads
from types import ModuleType
from typing import Any


def main() -> None:
    source, entry, args, kwargs = sys.argv[1:]
    del sys.argv[1:]
    out, encode = sys.stdout, JSONEncoder(allow_nan=False, separators=(",", ":")).encode
    digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    positional, keywords = loads(args), loads(kwargs)
    sys.set_int_max_str_digits(digits)

    found: Any = ModuleType("solution")
    sys.modules["solution"] = found
    exec(compile(source, "solution.py", "exec"), vars(found))
    for name in entry.split("."):
        found = getattr(found() if isinstance(found, type) else found, name)
    returned = found(*positional, **keywords)

    sys.set_int_max_str_digits(0)
    try:
        text = encode(returned)
    except (TypeError, ValueError) as error:
        raise TypeError(f"the result is not plain data: {error}") from None
    out.write(f"\n\x1ereturned {text}\n")
    out.flush()


main()
