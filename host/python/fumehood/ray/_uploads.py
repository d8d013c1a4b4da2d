"""The driver's side of what travels: guests and folders, each put in Ray's object store once."""

import os
import pickle
import stat
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import ray

from fumehood import CallError, _native

LARGE = 64 << 10
"""A larger file travels by itself, and a smaller one inside its folder's manifest."""
PARTS = ".plugins"
"""The folder beside a runtime's guest that has its files, and the guests that it starts."""
MAX_BYTES = 4 << 30
MAX_PATHS = 100_000

Entry: TypeAlias = tuple[str, str, bytes | str]
"""A path, a kind, and a small file's bytes, a large one's digest or a link's target."""
Objects: TypeAlias = dict[str, "ray.ObjectRef[bytes]"]


@dataclass
class Sent:
    """A file or a folder, as the digest of its manifest and all the objects that it needs."""

    digest: str
    name: str
    objects: Objects = field(default_factory=dict)


class Uploads:
    """What one job sends. Each guest and folder is read once, when a call first names it."""

    def __init__(self, engine: _native.Engine, objects: Objects) -> None:
        self._engine, self._objects = engine, objects
        self._sent: dict[tuple[str, str], Sent] = {}

    def put(self, content: bytes) -> str:
        digest = _native.digest(content)
        if digest not in self._objects:
            self._objects[digest] = ray.put(content)
        return digest

    def get(self, digest: str) -> bytes:
        return bytes(ray.get(self._objects[digest]))

    def blob(self, digest: str, size: int) -> Any:
        """One of the store's blobs."""
        if digest not in self._objects:
            self.put(self._engine.blob(digest, size))
        return self._objects[digest]

    def guest(self, guest: str) -> Sent:
        if ("guest", guest) not in self._sent:
            name, digest = self._engine.guest(guest)
            if digest not in self._objects:
                digest = self.put(self._engine.guest_bytes(guest))
            entries: list[Entry] = [(name, "large", digest)]
            entries += [(PARTS, "folder", b""), (f"{PARTS}/files", "folder", b"")]
            for inner, path in self._engine.guest_parts(guest):
                entries.append(self._file(f"{PARTS}/{inner}", os.fspath(path)))
            self._sent["guest", guest] = self._send(name, entries)
        return self._sent["guest", guest]

    def mount(self, path: str) -> Sent:
        """A file, or a folder without its credentials."""
        return self._folder("mount", path)

    def tasks(self, path: str) -> Sent:
        """A folder of tasks, with the credentials that they plant."""
        return self._folder("tasks", path)

    def _folder(self, use: str, path: str) -> Sent:
        if (use, path) not in self._sent:
            name = os.path.basename(os.path.abspath(path)) or "root"
            try:
                entries = self._walk(os.path.realpath(path), name, whole=use == "tasks")
            except OSError as error:
                raise CallError(f"cannot mount {path}: {error}", "check the path") from None
            self._sent[use, path] = self._send(name, entries)
        return self._sent[use, path]

    def _file(self, inner: str, path: str) -> Entry:
        with open(path, "rb") as file:
            content = file.read()
        if len(content) > LARGE:
            return inner, "large", self.put(content)
        return inner, "file", content

    def _send(self, name: str, entries: list[Entry]) -> Sent:
        digest = self.put(pickle.dumps(entries))
        large = [str(content) for _, kind, content in entries if kind == "large"]
        return Sent(digest, name, {one: self._objects[one] for one in [digest, *large]})

    def _walk(self, root: str, name: str, *, whole: bool) -> list[Entry]:
        """All that a guest could see there. The store, the cache and the plugins stay behind."""
        private = {os.path.realpath(folder) for folder in self._engine.private_folders()}
        if root in private or not (os.path.isdir(root) or os.path.isfile(root)):
            os.stat(root)
            raise OSError("it is not a file or a folder of yours")
        entries: list[Entry] = []
        pending, size = [(root, name)], 0
        while pending:
            path, inner = pending.pop()
            if not whole and path != root and _native.is_credential(path):
                continue
            status = os.lstat(path)
            size += status.st_size
            if size > MAX_BYTES or len(entries) == MAX_PATHS:
                message = f"{root} is past the limit of 4 GiB and {MAX_PATHS:,} paths"
                raise CallError(message, "mount only what the guest reads")
            if stat.S_ISDIR(status.st_mode):
                if path not in private:
                    entries.append((inner, "folder", b""))
                    names = sorted(os.listdir(path))
                    pending += [(os.path.join(path, one), f"{inner}/{one}") for one in names]
            elif stat.S_ISLNK(status.st_mode):
                entries.append((inner, "link", os.readlink(path)))
            elif stat.S_ISREG(status.st_mode):
                entries.append(self._file(inner, path))
            else:
                entries.append((inner, "other", b""))
        return entries
