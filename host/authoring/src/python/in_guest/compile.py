"""Runs in the sandbox: writes bytecode for each module of the packages that has none."""

import importlib.util
import marshal
import os
import sys
import warnings

FOLDER = sys.argv[1]
UNCHECKED_HASH = (1).to_bytes(4, "little")
SKIPPED = ("__pycache__", "test", "tests")
"""Tests are large and seldom imported, so they are compiled when they are."""

warnings.simplefilter("ignore")
for folder, folders, names in os.walk(FOLDER):
    folders[:] = sorted(name for name in folders if name not in SKIPPED)
    for name in sorted(name for name in names if name.endswith(".py")):
        target = f"{folder}/__pycache__/{name[:-3]}.{sys.implementation.cache_tag}.pyc"
        if os.access(target, os.F_OK):
            continue
        with open(f"{folder}/{name}", "rb") as file:
            source = file.read()
        try:
            code = compile(source, f"{folder}/{name}", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError):
            continue  # Importing it says the same.
        header = importlib.util.MAGIC_NUMBER + UNCHECKED_HASH + importlib.util.source_hash(source)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with open(target, "wb") as bytecode:
            bytecode.write(header + marshal.dumps(code))
