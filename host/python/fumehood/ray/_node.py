"""A node's side: the tasks that Ray runs, and the folder that its workers share."""

import fcntl
import json
import os
import pickle
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import ray

from fumehood import CallError, Error, Replay, Result, Runtime, _calls, _native
from fumehood.ray._uploads import PARTS, Objects, Sent


def _folder(token: str) -> Path:
    node = ray.get_runtime_context().get_node_id()
    return Path(tempfile.gettempdir(), f"fumehood-{token}-{node[:12]}")


class Node:
    """What one cluster keeps on this node: a store, and all that has been sent to it."""

    def __init__(self, token: str) -> None:
        self.folder = _folder(token)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        for part in "objects", "trees":
            (self.folder / part).mkdir(exist_ok=True)
        self.runtime = Runtime(self.folder / "store")
        self.installed: set[str] = set()
        """The guests whose parts this worker has put in the node's plugins folder."""

    @contextmanager
    def _making(self, path: Path) -> Iterator[Path | None]:
        """A draft that becomes `path` in one step, or None if some worker has made it already."""
        if path.exists():
            yield None
            return
        with open(f"{path}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if path.exists():
                yield None
                return
            with tempfile.TemporaryDirectory(dir=self.folder) as drafts:
                yield Path(drafts, "draft")
                Path(drafts, "draft").rename(path)

    def object(self, digest: str, objects: Objects) -> Path:
        path = self.folder / "objects" / digest
        with self._making(path) as draft:
            if draft:
                draft.write_bytes(ray.get(objects[digest]))
        return path

    def place(self, sent: Sent) -> str:
        """The path of a guest or a mount here."""
        tree = self.folder / "trees" / sent.digest
        with self._making(tree) as draft:
            if draft:
                draft.mkdir()
                manifest = self.object(sent.digest, sent.objects).read_bytes()
                for inner, kind, content in pickle.loads(manifest):
                    path = draft / inner
                    if kind == "folder":
                        path.mkdir()
                    elif kind == "file":
                        path.write_bytes(content)
                    elif kind == "large":
                        os.link(self.object(content, sent.objects), path)
                    elif kind == "link":
                        path.symlink_to(content)
                    else:
                        os.mkfifo(path)
        return str(tree / sent.name)

    def install_parts(self, sent: Sent, plugins: Path) -> None:
        """Links what came with a guest that has been placed into a plugins folder."""
        parts = self.folder / "trees" / sent.digest / PARTS
        (plugins / "files").mkdir(parents=True, exist_ok=True)
        for path in parts.rglob("*"):
            with suppress(FileExistsError):
                if path.is_file():
                    os.link(path, plugins / path.relative_to(parts))


node = cache(Node)


@contextmanager
def _plugins_in(folder: Path) -> Iterator[None]:
    """Makes a folder that of the installed guests. A worker runs one task at a time."""
    usual = os.environ.get("FUMEHOOD_PLUGINS", "")
    os.environ["FUMEHOOD_PLUGINS"] = str(folder)
    try:
        yield
    finally:
        os.environ["FUMEHOOD_PLUGINS"] = usual


def run_calls(token: str, calls: list[dict[str, Any] | CallError]) -> tuple[list[Result], bytes]:
    """Runs calls whose paths are `Sent`, and packs their records."""
    here = node(token)
    known: set[str] = set()
    placed: dict[str, str] = {}

    def local(value: Any) -> Any:
        if not isinstance(value, Sent):
            return value
        if value.digest not in placed:
            placed[value.digest] = here.place(value)
            known.update(value.objects)
        return placed[value.digest]

    def guest(value: Any) -> Any:
        path = local(value)
        if isinstance(value, Sent) and value.digest not in here.installed:
            here.install_parts(value, here.folder / "plugins")
            here.installed.add(value.digest)
        return path

    def localised(call: dict[str, Any]) -> dict[str, Any]:
        own = {
            key: {at: local(one) for at, one in call[key].items()} for key in ("mounts", "overlays")
        }
        own_tools = [guest(one) for one in call["allow_tool"]]
        return call | own | {"guest": guest(call["guest"]), "allow_tool": own_tools}

    batch = _native.Batch(here.runtime._engine, 1, False, True)
    ready = (call if isinstance(call, CallError) else localised(call) for call in calls)
    with _plugins_in(here.folder / "plugins"):
        return list(_calls.stream(batch, ready)), batch.pack(sorted(known))


def replay_runs(
    token: str, runs: list[tuple[str, bool]], packed: bytes, objects: Objects
) -> list[Replay]:
    here = node(token)
    engine = here.runtime._engine
    engine.unpack(packed, lambda digest: here.object(digest, objects).read_bytes())
    limits, stop = _native.Limits({}), _native.Stop()
    return [Replay(**json.loads(engine.replay(run, own, limits, stop))) for run, own in runs]


def run_shard(
    token: str, tasks: tuple[Sent, str], plugins: list[Sent], options: dict[str, Any]
) -> bytes | Error:
    """Evaluates a shard in a store of its own, and gives its bundle, or no bytes for no trials."""
    here = node(token)
    with tempfile.TemporaryDirectory(dir=here.folder) as folder:
        installed, bundle = Path(folder, "plugins"), Path(folder, "shard.fume")
        installed.mkdir()
        for plugin in plugins:
            os.link(here.place(plugin), installed / f"{plugin.name}.wasm")
            here.install_parts(plugin, installed)
        runtime = Runtime(Path(folder, "store"))
        try:
            path = os.path.normpath(os.path.join(here.place(tasks[0]), tasks[1]))
            with _plugins_in(installed):
                summary = runtime.evaluate(path, **options)
            if not summary["trials"]:
                return b""
            # The bundle goes only to the driver, from which the tasks came.
            runtime.export(summary["name"], bundle, include_hidden=True, allow_secrets=True)
        except Error as error:
            return error
        return bundle.read_bytes()


def clear(token: str) -> None:
    node.cache_clear()
    shutil.rmtree(_folder(token), ignore_errors=True)
