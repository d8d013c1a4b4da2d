"""The one user, root."""

from typing import NamedTuple


class struct_passwd(NamedTuple):
    pw_name: str
    pw_passwd: str
    pw_uid: int
    pw_gid: int
    pw_gecos: str
    pw_dir: str
    pw_shell: str


_ROOT = struct_passwd("root", "x", 0, 0, "root", "/tmp", "/bin/sh")


def getpwall() -> list[struct_passwd]:
    return [_ROOT]


def getpwuid(uid: int, /) -> struct_passwd:
    if uid != _ROOT.pw_uid:
        raise KeyError(f"getpwuid(): uid not found: {uid}")
    return _ROOT


def getpwnam(name: str, /) -> struct_passwd:
    if name != _ROOT.pw_name:
        raise KeyError(f"getpwnam(): name not found: {name!r}")
    return _ROOT
