"""Modules of the standard library that WASI lacks, as far as they can be true here."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from sandbox.stand_ins import _bz2, grp, mmap, pwd, resource, termios

_MODULES = {
    module.__name__.rpartition(".")[2]: module
    for module in (_bz2, grp, mmap, pwd, resource, termios)
}


class _Importer:
    """Finds and loads them, if nothing else has their names."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MODULES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = vars(_MODULES[module.__name__])
        vars(module).update({name: source[name] for name in source if not name.startswith("_")})


def install() -> None:
    """Makes them importable."""
    sys.meta_path.append(_Importer())
