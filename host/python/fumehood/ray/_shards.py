"""The finished shards of an evaluation, which wait in the driver's store for the rest."""

import json
import os
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fumehood import CallError, Runtime

FREE_OPTIONS = ("resume", "jobs", "retries", "backoff", "stall", "keep_going", "api_key_env")
"""The options that may change when an evaluation is resumed."""


class Shards:
    """A folder with a bundle for each finished shard, and the call that they are of."""

    def __init__(self, store: str | os.PathLike[str], name: str, options: dict[str, Any]) -> None:
        self._folder = Path(store, f"shards-{quote(name, safe='')}")
        self._name = name
        self._resumes = bool(options.get("resume"))
        fixed = {key: value for key, value in options.items() if key not in FREE_OPTIONS}
        self._options = json.loads(json.dumps(fixed, default=os.fspath))

    def begin(self, count: int | None, usual: int) -> int:
        """Starts the evaluation or takes it up, and gives its number of shards."""
        call = self._folder / "call.json"
        if not self._bundles():
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.mkdir(mode=0o700, parents=True)
            _write(call, json.dumps({"shards": count or usual, "options": self._options}).encode())
            return count or usual
        earlier = json.loads(call.read_bytes())
        otherwise = f"or to start again, delete {self._folder}"
        if not self._resumes:
            message = f"the evaluation {self._name} was begun, and has finished shards"
            raise CallError(message, f"pass resume=True to go on with it, {otherwise}")
        if earlier != {"shards": count or earlier["shards"], "options": self._options}:
            message = f"the evaluation {self._name} was begun with {json.dumps(earlier)}"
            raise CallError(message, f"resume it with the same options, {otherwise}")
        return int(earlier["shards"])

    def missing(self, count: int) -> list[int]:
        """The numbers, from 1, of the shards that have not finished."""
        return [number for number in range(1, count + 1) if not self._path(number).exists()]

    def add(self, number: int, bundle: bytes) -> None:
        _write(self._path(number), bundle)

    def merge(self, runtime: Runtime) -> dict[str, Any]:
        """Makes them an evaluation of the store, and gives its summary."""
        summary = dict(runtime.command("merge", f"--name={self._name}", *self._bundles())[0])
        shutil.rmtree(self._folder)
        return summary

    def _path(self, number: int) -> Path:
        return self._folder / f"{number}.fume"

    def _bundles(self) -> list[Path]:
        """Those of the shards that had trials."""
        return sorted(path for path in self._folder.glob("*.fume") if path.stat().st_size)


def _write(path: Path, content: bytes) -> None:
    """Writes a file whole or not at all."""
    draft = path.with_suffix(".draft")
    with open(draft, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
