"""The importer, and the modules that were imported ahead of time.

Those wait outside `sys.modules` until an import finds their file in the ordinary way. So a module
of the workspace takes the place of one of the library's, and a call pays only for what it imports.
"""

import builtins
import marshal
import sys
import zipimport
from importlib.machinery import FileFinder, SourceFileLoader, SourcelessFileLoader

from sandbox.frames import frameless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import CodeType, ModuleType
    from typing import Any

PACKAGES = "/usr/local/packages"
"""Where `fumehood install python --with` puts packages."""
SCRIPTS = "/usr/local/bin"
BYTECODE_HEADER = 16

PRELOADED = """
    argparse array ast asyncio base64 bisect calendar cmath codeop collections configparser
    contextlib copy csv dataclasses datetime decimal difflib doctest enum fnmatch fractions
    functools glob graphlib gzip hashlib heapq hmac html.parser importlib.metadata
    importlib.resources inspect
    ipaddress itertools json locale logging math numbers operator pathlib pickle pkgutil platform
    pprint queue random re runpy secrets shlex shutil sqlite3 statistics string struct subprocess
    sysconfig tarfile tempfile textwrap threading timeit tokenize tomllib traceback typing
    unicodedata unittest unittest.mock urllib.parse uuid warnings weakref xml.etree.ElementTree
    zipfile __future__ bdb cmd code concurrent.futures.thread email.message email.parser gettext
    importlib.abc importlib.readers logging.handlers pdb py_compile pydoc urllib.request _colorize
    _pylong _strptime _suggestions encodings.ascii encodings.cp437 encodings.latin_1
    encodings.unicode_escape encodings.utf_16 encodings.utf_8_sig
""".split()
"""The modules that are worth their size in the snapshot. Any other is compiled when imported."""

waiting: dict[str, ModuleType] = {}
on_restore: dict[str, Callable[[Any], object]] = {}
"""For some modules, what renews all that they took from the clock or from chance at install."""
_roots: list[str] = []
_needs: dict[str, set[str]] = {}
"""The names that each module's import asked for or put in `sys.modules`."""
_importing: list[set[str]] = []
"""The needs of the modules whose import is under way, ahead of time; empty in a call."""
_real_import = builtins.__import__


class _Preloading:
    """A loader that takes a module which is waiting, if it can."""

    name: str

    @frameless
    def exec_module(self, module: ModuleType) -> None:
        execute = super().exec_module  # type: ignore[misc]
        if self.name in waiting and sys.modules.get(self.name) is module:
            del sys.modules[self.name]
            restore(self.name)
        elif _importing:
            before = set(sys.modules)
            needs = _needs[self.name] = {self.name.rpartition(".")[0]}
            _importing.append(needs)
            try:
                execute(module)
            finally:
                _importing.pop()
            needs.update(sys.modules.keys() - before)
        else:
            execute(module)


class _SourceLoader(_Preloading, SourceFileLoader):  # type: ignore[misc]
    """Loads a module of the library from its source."""


class _BytecodeLoader(_Preloading, SourcelessFileLoader):
    """Loads a module of a library that has no sources."""


class _PackageLoader(_Preloading, SourceFileLoader):  # type: ignore[misc]
    """Loads a module of an added package, from the bytecode that was made at install."""

    def get_code(self, fullname: str) -> CodeType | None:
        folder, _, name = self.path.removesuffix(".py").rpartition("/")
        try:
            data = self.get_data(f"{folder}/__pycache__/{name}.{sys.implementation.cache_tag}.pyc")
        except FileNotFoundError:
            return super().get_code(fullname)
        code: CodeType = marshal.loads(memoryview(data)[BYTECODE_HEADER:])
        return code


class _SympyLoader(_PackageLoader):
    """Loads the module of sympy's that imports ctypes, from which it takes only the size of a long."""

    def exec_module(self, module: ModuleType) -> None:
        ctypes = type(module)("ctypes")
        vars(ctypes).update(c_long=None, sizeof=lambda _: 4)
        sys.modules["ctypes"] = ctypes
        try:
            super().exec_module(module)
        finally:
            del sys.modules["ctypes"]


def _package_loader(name: str, path: str) -> _PackageLoader:
    return (_SympyLoader if name == "sympy.external.gmpy" else _PackageLoader)(name, path)


class _FreshLoader(SourceFileLoader):
    """Loads any other module, always from its source.

    All host files have one time, so cached bytecode could not be told from that of an edited file.
    """

    def path_stats(self, path: str) -> Any:
        raise OSError


class _AnyName:
    def __contains__(self, name: str) -> bool:
        return True


class _Finder(FileFinder):
    """Looks up the names that it needs, where its base class keeps a listing of the folder.

    A listing would put every name in the run's record, and miss a module that the code then writes.
    """

    def _fill_cache(self) -> None:
        self._path_cache = _AnyName()


def _noting_import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    module = _real_import(name, globals, locals, fromlist, level)
    if _importing:
        target = getattr(module, "__name__", name) if fromlist else name
        _importing[-1].update([target], (f"{target}.{item}" for item in fromlist or ()))
    return module


def install(roots: Sequence[str], suffix: str) -> None:
    """From now on, modules come from the library, and what each one needs is noted.

    `roots` are the library's folders, and `suffix` is that of its files: `.py` or `.pyc`.
    """
    own = _SourceLoader if suffix == ".py" else _BytecodeLoader
    in_library = _Finder.path_hook((own, [suffix]))
    package_loader: Any = _package_loader
    in_packages = _Finder.path_hook((package_loader, [".py"]))
    elsewhere = _Finder.path_hook((_FreshLoader, [".py"]))

    def find(path: str) -> Any:
        if any(f"{path}/".startswith(f"{root}/") for root in roots):
            return in_library(path)
        return in_packages(path) if f"{path}/".startswith(f"{PACKAGES}/") else elsewhere(path)

    sys.dont_write_bytecode = True
    sys.pycache_prefix = "/tmp/pycache"
    sys.path_hooks[:] = [frameless(find), zipimport.zipimporter]
    sys.path_importer_cache.clear()
    _roots[:] = roots
    sys.path[:0] = roots
    _importing.append(set())
    builtins.__import__ = _noting_import


def set_aside() -> None:
    """Takes the library's modules out of `sys.modules`, to wait for an import."""
    builtins.__import__ = _real_import
    _importing.clear()
    sys.path[:] = _roots
    sys.path_importer_cache.clear()
    specs = {name: getattr(module, "__spec__", None) for name, module in sys.modules.items()}
    own = {name for name, spec in specs.items() if spec and isinstance(spec.loader, _Preloading)}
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
            if name in on_restore:
                on_restore[name](module)
            wanted.update(_needs.get(name, ()))
