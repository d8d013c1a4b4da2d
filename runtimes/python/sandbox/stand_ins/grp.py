"""The one group, root."""

from typing import NamedTuple


class struct_group(NamedTuple):
    gr_name: str
    gr_passwd: str
    gr_gid: int
    gr_mem: list[str]


_ROOT = struct_group("root", "x", 0, [])


def getgrall() -> list[struct_group]:
    return [_ROOT]


def getgrgid(id: int) -> struct_group:
    if id != _ROOT.gr_gid:
        raise KeyError(f"getgrgid(): gid not found: {id}")
    return _ROOT


def getgrnam(name: str) -> struct_group:
    if name != _ROOT.gr_name:
        raise KeyError(f"getgrnam(): name not found: {name!r}")
    return _ROOT
