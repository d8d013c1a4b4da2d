"""The importer, and the modules that were imported ahead of time.

Those wait outside `sys.modules` until an import finds their file in the ordinary way. So a module
of the workspace takes the place of one of the library's, and a call pays only for what it imports.
"""

import builtins
import sys
import zipimport
from importlib.machinery import FileFinder, SourceFileLoader

from sandbox import adapt, files
from sandbox.frames import frameless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

STANDARD = f"{files.ROOT}/lib/python3.14"
PACKAGES = f"{STANDARD}/site-packages"

waiting: dict[str, ModuleType] = {}
_needs: dict[str, set[str]] = {}
"""The names that each module's import asked for or put in `sys.modules`."""
_importing: list[set[str]] = []
"""The needs of the modules whose import is under way, ahead of time; empty in a call."""
_real_import = builtins.__import__


class _Loader(SourceFileLoader):
    """Loads a module of the library."""

    @frameless
    def exec_module(self, module: ModuleType) -> None:
        if self.name in waiting and sys.modules.get(self.name) is module:
            del sys.modules[self.name]
            restore(self.name)
            return
        if _importing:
            self._exec_noting_needs(module)
        else:
            super().exec_module(module)
        adapt.after_import(self.name, module)

    def _exec_noting_needs(self, module: ModuleType) -> None:
        before = set(sys.modules)
        needs = _needs[self.name] = {self.name.rpartition(".")[0]}
        _importing.append(needs)
        try:
            super().exec_module(module)
        finally:
            _importing.pop()
        needs.update(sys.modules.keys() - before)


class _AnyName:
    def __contains__(self, name: str) -> bool:
        return True


class _Finder(FileFinder):
    """Looks up the names that it needs, where its base class keeps a listing of the folder.

    A listing would put every name in the run's record, and miss a module that the code then writes.
    """

    def _fill_cache(self) -> None:
        self._path_cache = _AnyName()


def _loader(name: str, path: str) -> SourceFileLoader:
    return (_Loader if path.startswith(f"{files.ROOT}/") else SourceFileLoader)(name, path)


def _noting_import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    module = _real_import(name, globals, locals, fromlist, level)
    if _importing:
        target = getattr(module, "__name__", name) if fromlist else name
        _importing[-1].update([target], (f"{target}.{item}" for item in fromlist or ()))
    return module


def install() -> None:
    """From now on, modules come from the library, and what each one needs is noted."""
    # All host files have one time, so a cached module could not be told from an edited one.
    sys.dont_write_bytecode, sys.pycache_prefix = True, "/tmp/pycache"
    loader: Any = _loader
    sys.path_hooks[:] = [_Finder.path_hook((loader, [".py"])), zipimport.zipimporter]
    sys.path_importer_cache.clear()
    sys.path[:0] = [STANDARD, PACKAGES]
    _importing.append(set())
    builtins.__import__ = _noting_import


def set_aside() -> None:
    """Takes the library's modules out of `sys.modules`, to wait for an import."""
    builtins.__import__ = _real_import
    _importing.clear()
    sys.path[:] = [STANDARD, PACKAGES]
    sys.path_importer_cache.clear()
    specs = {name: getattr(module, "__spec__", None) for name, module in sys.modules.items()}
    own = {name for name, spec in specs.items() if spec and isinstance(spec.loader, _Loader)}
    for name, spec in specs.items():
        # A frozen module is found before any file is, and would be run a second time.
        if name.partition(".")[0] in own and not (spec and spec.origin == "frozen"):
            waiting[name] = sys.modules.pop(name)
    for needs in _needs.values():
        needs.intersection_update(waiting)


def restore(name: str) -> None:
    """Puts in `sys.modules` a waiting module, and all that importing it would have put there."""
    wanted = {name}
    while wanted:
        name = wanted.pop()
        if name in waiting:
            module = waiting.pop(name)
            sys.modules.setdefault(name, module)
            adapt.after_waiting(name, module)
            wanted.update(_needs.get(name, ()))
