"""The driver."""

import os
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from fumehood import CallError, Error, Replay, Result, Runtime
from fumehood._calls import Call, Path
from fumehood._runtime import run_id
from fumehood.ray import _node
from fumehood.ray._shards import Shards
from fumehood.ray._uploads import LARGE, Objects, Uploads

T = TypeVar("T")

RETRIES = 5
"""How often a chunk is run again after its worker or its node has died."""
SHARDS_PER_CPU = 4
"""More shards leave less work unfinished when the driver stops, and each reads all the tasks."""
STAYS_HERE = ("toolbox", "exclude", "include", "secret", "reuse")


class Cluster:
    """Spreads a runtime's work over the Ray cluster that this process is connected to.

    Every node needs this wheel. A chunk of `chunk` calls is one Ray task, which takes one CPU.
    Use it in a `with` block, so that the nodes' copies are removed at the end.
    """

    def __init__(self, runtime: Runtime, *, chunk: int = 256) -> None:
        if not ray.is_initialized():
            raise CallError("Ray is not connected", "call ray.init() first")
        if chunk < 1:
            raise CallError(f"a chunk of {chunk} calls is too small", "give `chunk` 1 or more")
        self._runtime, self._chunk, self._token = runtime, chunk, secrets.token_hex(8)
        self._objects: Objects = {}

    def __enter__(self) -> "Cluster":  # noqa: PYI034
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Removes what the nodes were sent, and their stores."""
        self._objects.clear()
        clear = ray.remote(_node.clear)
        nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        places = [NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes]
        tasks = [
            clear.options(num_cpus=0, scheduling_strategy=at).remote(self._token) for at in places
        ]
        ray.wait(tasks, num_returns=len(tasks), timeout=60)

    def batch(self, calls: Iterable[Call]) -> Iterator[Result]:
        """As `Runtime.batch`. Each result's record is in the driver's store before it is given."""
        engine = self._runtime._engine
        uploads = Uploads(engine, self._objects)
        chunks = (([_sent(call, uploads) for call in chunk],) for chunk in self._chunks(calls))
        number = 0
        for results, packed in self._map(_node.run_calls, chunks):
            engine.unpack(packed, uploads.get)
            for result in results:
                number += 1
                if result.run is None:
                    result.report["line"] = number
                yield result

    def replay(self, runs: Iterable[Result | str], *, trusted: bool = False) -> Iterator[Replay]:
        """Replays runs of the driver's store. With `trusted`, imported ones get their own limits."""
        engine = self._runtime._engine
        uploads = Uploads(engine, self._objects)

        def packed(chunk: list[Result | str]) -> tuple[Any, ...]:
            found = [engine.resolve(run_id(run)) for run in chunk]
            packed, large = engine.pack([run for run, _ in found], LARGE)
            objects = {digest: uploads.blob(digest, size) for digest, size in large}
            return [(run, own or trusted) for run, own in found], packed, objects

        for replays in self._map(_node.replay_runs, map(packed, self._chunks(runs))):
            yield from replays

    def evaluate(
        self,
        tasks: Path,
        *,
        name: str,
        shards: int | None = None,
        plugins: Iterable[str] = (),
        **options: Any,
    ) -> dict[str, Any]:
        """As `Runtime.evaluate`, in shards that are merged in the driver's store.

        The tasks' folder travels whole, with the installed `plugins` that they name. Each shard is
        kept as it ends, so after any stop, the same call with `resume=True` runs only the rest.
        """
        if any(one["name"] == name for one in self._runtime.command("evals")):
            raise CallError(f"the evaluation {name} exists", "give another name")
        uploads = Uploads(self._runtime._engine, self._objects)
        path = os.path.abspath(tasks)
        folder, inner = os.path.split(path) if os.path.isfile(path) else (path, ".")
        sent = uploads.tasks(folder)
        guests = [uploads.guest(plugin) for plugin in plugins]
        kept = Shards(self._runtime.store, name, options)
        count = kept.begin(shards, SHARDS_PER_CPU * _processors())
        task = _task(_node.run_shard)
        running = {}
        try:
            for number in kept.missing(count):
                own = options | {"name": name, "shard": f"{number}/{count}"}
                running[task.remote(self._token, (sent, inner), guests, own)] = number
            while running:
                (done,), _ = ray.wait(list(running))
                bundle = ray.get(done)
                if isinstance(bundle, Error):
                    raise bundle
                kept.add(running.pop(done), bundle)
        finally:
            for reference in running:
                ray.cancel(reference)
        return kept.merge(self._runtime)

    def _chunks(self, items: Iterable[T]) -> Iterator[list[T]]:
        rest = iter(items)
        while chunk := list(islice(rest, self._chunk)):
            yield chunk

    def _map(self, work: Callable[..., T], arguments: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Runs tasks a few ahead, and gives their results in order, each once."""
        task = _task(work)
        ahead = 2 * _processors()
        running: deque[Any] = deque()
        try:
            for own in arguments:
                running.append(task.remote(self._token, *own))
                if len(running) > ahead:
                    yield ray.get(running.popleft())
            while running:
                yield ray.get(running.popleft())
        finally:
            for reference in running:
                ray.cancel(reference)


def _task(work: Callable[..., Any]) -> Any:
    return ray.remote(work).options(max_retries=RETRIES, scheduling_strategy="SPREAD")


def _processors() -> int:
    return max(1, int(ray.cluster_resources().get("CPU", 1)))


def _sent(call: Call, uploads: Uploads) -> dict[str, Any] | CallError:
    """A call with what it names in place of its paths, or why it cannot travel."""
    try:
        own = {key.replace("-", "_"): value for key, value in call.items()}
        for key in filter(own.get, STAYS_HERE):
            raise CallError(f"`{key}` does not travel to a cluster", "run this call on the driver")
        tools = own.get("allow_tool") or []
        tools = [tools] if isinstance(tools, str | os.PathLike) else tools
        own["allow_tool"] = [uploads.guest(os.fspath(guest)) for guest in tools]
        for key in "mounts", "overlays":
            mounts: Mapping[str, Path] = own.get(key) or {}
            own[key] = {at: uploads.mount(os.fspath(path)) for at, path in mounts.items()}
        return own | {"guest": uploads.guest(os.fspath(own["guest"]))}
    except CallError as error:
        return error
    except (AttributeError, KeyError, TypeError) as error:
        return CallError(f"the call is malformed: {error!r}", "a call is a dict that names a guest")
