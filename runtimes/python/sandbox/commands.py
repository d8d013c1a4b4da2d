"""What a program's name means: Python itself, a WebAssembly file, or something for the shell."""

import errno
import json
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from sandbox import errors, library, project, system
from sandbox.frames import frameless

PYTHON = ("python", "python3", "pytest", "pip", "pip3")
"""The commands that this interpreter is."""
SHELLS = ("sh", "bash")
SYSTEM_FOLDERS = (library.SCRIPTS, "/usr/bin", "/bin")
"""Where programs are thought to be. A path in one of these means the command of that name."""
FIRST_LINE = 256

_in_shell: dict[str, bool] = {}
"""Whether the shell has each command that it was asked about."""
_real_which = shutil.which


def resolve(program: str, args: Sequence[str], env: Mapping[str, str], folder: str) -> list[str]:
    """What the host is to start for a program, and then its arguments."""
    parent, name = os.path.split(program)
    if parent and parent not in SYSTEM_FOLDERS:
        return _from_file(program, args, env, folder)
    if not parent:
        for entry in env.get("PATH", "").split(os.pathsep):
            path = os.path.join(folder, entry, name)
            if entry and entry not in SYSTEM_FOLDERS and _is_program(path):
                return _from_file(path, args, env, folder)
    if re.fullmatch(r"python3\.\d+", name):
        name = "python3"
    if name in PYTHON or name in SHELLS:
        return [name, *args]
    if code := project.script(name):
        return ["python3", "-P", "-c", code, *args]
    if os.path.isfile(script := f"{library.SCRIPTS}/{name}"):
        return _from_file(script, args, env, folder)
    match _shell_has(name):
        case True:
            return ["sh", "-c", '"$0" "$@"', name, *args]
        case False:
            raise errors.error(errno.ENOENT, program)
    return [name, *args]


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _from_file(program: str, args: Sequence[str], env: Mapping[str, str], folder: str) -> list[str]:
    path = os.path.join(folder, program)
    if not os.path.exists(path):
        raise errors.error(errno.ENOENT, program)
    if os.path.isdir(path):
        raise errors.error(errno.EACCES, program)
    with open(path, "rb") as file:
        line = file.readline(FIRST_LINE)
    if line.startswith(b"\0asm"):
        return [path, *args]
    if not _is_program(path):
        raise errors.error(errno.EACCES, program)
    words = os.fsdecode(line[2:]).split() if line.startswith(b"#!") else []
    if words and os.path.basename(words[0]) == "env":
        words = [word for word in words[1:] if word != "-S"]
    if not words:
        raise errors.error(errno.ENOEXEC, program)
    interpreter = os.path.basename(words[0])
    return resolve(interpreter, [*words[1:], program, *args], {}, folder)


def _shell_has(name: str) -> bool | None:
    """Whether the shell has a command, its own or a granted one. None if it cannot be started."""
    if name not in _in_shell:
        request = {"program": "sh", "args": ["-c", 'command -v -- "$0"', name]}
        try:
            process = system.start(json.dumps(request), [None, None, None])
        except OSError:
            return None
        _in_shell[name] = system.wait(process)[0] == 0
        system.close(process)
    return _in_shell[name]


def _which(cmd: Any, mode: int = os.F_OK | os.X_OK, path: Any = None) -> Any:
    """`shutil.which`, which also finds the commands that are no files."""
    entries = os.fsdecode(os.environ.get("PATH", os.defpath) if path is None else path).split(":")
    others = [entry for entry in entries if entry not in SYSTEM_FOLDERS]
    found = _real_which(cmd, mode, ":".join(others))
    if found or len(others) == len(entries) or not isinstance(cmd, str) or "/" in cmd:
        return found
    if os.path.isfile(script := f"{library.SCRIPTS}/{cmd}"):
        return script
    return f"/usr/bin/{cmd}" if project.script(cmd) or _shell_has(cmd) else None


def install() -> None:
    """Says where this interpreter is, and has `shutil.which` know of commands."""
    sys.executable = vars(sys)["_base_executable"] = f"{library.SCRIPTS}/python3"
    shutil.which = frameless(_which)
