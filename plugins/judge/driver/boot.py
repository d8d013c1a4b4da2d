"""Loads the modules that the arguments name, and runs the last. Every start compiles this file."""

import marshal
import sys
from _imp import source_hash

_, folder, job, *names = sys.argv
with open(f"{folder}/sources", "rb") as file:
    sources = dict(part.split(b"\n", 1) for part in file.read().split(b"\0"))
try:
    with open(f"{folder}/{sys.implementation.cache_tag}", "rb") as file:
        bytecode = marshal.loads(file.read())
except FileNotFoundError:
    bytecode = {}
for name in names:
    source = sources[name.encode()]
    ready = bytecode.get(source_hash(0, source))
    module = sys.modules[name] = type(sys)(name)
    exec(marshal.loads(ready) if ready else compile(source, name, "exec"), vars(module))
module.main(job)
