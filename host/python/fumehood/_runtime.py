"""The runtime."""

import json
import os
import secrets
import subprocess
import sys
import warnings
import weakref
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path as LocalPath
from typing import Any

from fumehood import _calls, _keywords, _native, _waiting
from fumehood._calls import Call, Path
from fumehood._errors import CallError, Error, HostError
from fumehood._result import Check, Checks, Replay, Replays, Result
from fumehood._reward import Reward
from fumehood._toolbox import Toolbox

COMMAND = (
    "import sys; sys.path[:] = filter(None, sys.path); import json, fumehood.__main__ as m;"
    "sys.argv[1:] = json.load(sys.stdin); m.main()"
)
"""`python -m fumehood`, with any number of words, and nothing imported from the current folder."""

_runtimes: "weakref.WeakSet[Runtime]" = weakref.WeakSet()
_inherited: list[_native.Engine] = []
"""A forked child never touches its parent's engines, even to free them."""


class Runtime:
    """Runs guests, and records each run in a store.

    Keep one: it holds compiled code. Threads may share it, and it may be pickled or forked.
    `store` and `cache` are folders, by default the command's own.
    """

    def __init__(self, store: Path | None = None, *, cache: Path | None = None) -> None:
        self._own: _native.Engine | None = _native.Engine(store, cache)
        self.store: LocalPath = LocalPath(self._own.store_folder())
        self._cache = None if cache is None else os.path.abspath(cache)
        _runtimes.add(self)

    @property
    def _engine(self) -> _native.Engine:
        if self._own is None:
            self._own = _native.Engine(self.store, self._cache)
        return self._own

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared, (self.store, self._cache)

    def run(
        self,
        guest: Path,
        tool: str | None = None,
        input: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Result:
        """Runs one call. The options are the keys of a batch's line, such as `mounts` or `fuel`.

        However the guest ends, that is a result. An `Error` means that there was no run.
        """
        call = {"guest": guest, "tool": tool, "input": input, **options}
        return self._one(self._batch(1), call).require_run()

    async def arun(
        self,
        guest: Path,
        tool: str | None = None,
        input: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Result:
        """`run` for asyncio. Cancelling the task stops the guest."""
        call, batch = {"guest": guest, "tool": tool, "input": input, **options}, self._batch(1)
        return (
            await _waiting.in_thread(lambda: self._one(batch, call), batch.cancel)
        ).require_run()

    def _batch(self, jobs: int | None, reuse: bool = False) -> _native.Batch:
        if jobs is not None and jobs < 1:
            raise CallError(f"{jobs} jobs are too few", "give `jobs` from 1 to 64")
        return _native.Batch(self._engine, jobs or 0, reuse, False)

    def _one(self, batch: _native.Batch, call: Call) -> Result:
        for result in list(_calls.stream(batch, [call])):
            return result
        raise HostError("the call was cancelled before it began")

    def batch(
        self, calls: Iterable[Call], *, jobs: int | None = None, reuse: bool = False
    ) -> Iterator[Result]:
        """Runs calls in parallel, and gives their results in order, each once it is durable.

        It reads up to 4,096 calls ahead. A bad call gives a result with no `run`, and the rest go on.
        """
        return _calls.stream(self._batch(jobs, reuse), calls)

    async def abatch(
        self,
        calls: Iterable[Call] | AsyncIterable[Call],
        *,
        jobs: int | None = None,
        reuse: bool = False,
    ) -> AsyncIterator[Result]:
        """`batch` for asyncio. The calls may come from an asynchronous iterable."""
        async for result in _calls.astream(self._batch(jobs, reuse), calls):
            yield result

    def reward(
        self, guest: Path, tool: str | None = None, *, partial: bool = False, **options: Any
    ) -> Reward:
        """A verifier as a function from its input's fields to a reward. The options are `run`'s."""
        return Reward(self, guest, tool, partial, options)

    def toolbox(
        self,
        file: Path | None = None,
        *,
        guests: Iterable[Path] = (),
        workspace: Path | None = None,
        name: str | None = None,
        include: Iterable[str] = (),
        exclude: Iterable[str] = (),
    ) -> Toolbox:
        """The tools of a toolbox file and of `guests`, over a private copy of a folder.

        With no folder and no name, its workspace is a new and empty one. `include` and `exclude`
        are globs for paths to show and to hide, which the workspace remembers.
        """
        engine, names = self._engine, [os.fspath(guest) for guest in _several(guests)]
        if file is None and not names:
            raise CallError("the toolbox has no tools", "give a file, or `guests`")
        place: dict[str, object] = {
            "folder": workspace,
            "name": name,
            "fresh": f"scratch-{secrets.token_hex(8)}",
            "include": _several(include),
            "exclude": _several(exclude),
        }
        return Toolbox(
            _waiting.interruptible(lambda stop: _native.Session(engine, file, names, place, stop))
        )

    def describe(self, guest: Path) -> dict[str, Any]:
        """What a guest says of itself and its tools."""
        engine, name = self._engine, os.fspath(guest)
        return dict(json.loads(_waiting.interruptible(lambda stop: engine.describe(name, stop))))

    def read(self, result: Result, path: str) -> bytes:
        """A file that a run wrote, by its guest path."""
        if path not in result.files:
            raise CallError(f"the run wrote no {path}", "its `files` lists what it wrote")
        return self._engine.blob(result.files[path]["digest"], result.files[path]["size"])

    def replay(self, run: Result | str, **limits: float | str) -> Replay:
        """Runs a stored run again from its record, and compares.

        An imported run gets `run`'s default limits, unless you give others, such as `fuel`.
        """
        return _waiting.interruptible(lambda stop: self._replay(run, _limits(limits), stop))

    async def areplay(self, run: Result | str, **limits: float | str) -> Replay:
        """`replay` for asyncio."""
        return await _waiting.cancellable(lambda stop: self._replay(run, _limits(limits), stop))

    def _replay(self, run: Result | str, limits: _native.Limits, stop: _native.Stop) -> Replay:
        return Replay(**json.loads(self._engine.replay(run_id(run), False, limits, stop)))

    def replay_bundle(self, file: Path, **limits: float | str) -> Replays:
        """Replays each run of a bundle, under the limits of an imported run, and stores nothing.

        The scores of an evaluation in it must also follow from its runs.
        """
        engine = self._engine
        replays = _waiting.interruptible(
            lambda stop: _native.replay_bundle(engine, file, _limits(limits), stop)
        )
        return Replays(Replay(**json.loads(replay)) for replay in replays)

    def check_bundle(
        self,
        file: Path,
        *,
        guest: Path | None = None,
        tool: str | None = None,
        expect: Mapping[str, Any] | None = None,
        any: str | Iterable[str] = (),
        require: str | None = "pass",
        key: Path | Iterable[Path] = (),
        **limits: float | str,
    ) -> Checks:
        """Takes each run's submission from a bundle, and runs your own verifier on it.

        `expect` has your input fields, with a `pathlib.Path` for each file or folder of yours.
        `any` names more fields that the sender may choose. A `key` must have signed the bundle.
        """
        values, paths = {}, []
        for name, value in (expect or {}).items():
            items = value if isinstance(value, list | tuple) else [value]
            if items and all(isinstance(item, os.PathLike) for item in items):
                paths += [f"{name}=@{os.path.abspath(item)}" for item in items]
            else:
                values[name] = value
        expected = {
            "guest": None if guest is None else os.fspath(guest),
            "tool": tool,
            "input": _calls.to_json(values) if values else None,
            "paths": paths,
            "any": _several(any),
            "require": require,
            "keys": _several(key),
        }
        engine = self._engine
        checks = _waiting.interruptible(
            lambda stop: _native.check_bundle(engine, file, expected, _limits(limits), stop)
        )
        reports = [json.loads(check) for check in checks]
        for report in reports:
            for part in "problems", "differences":
                report[part] = [_keywords.in_message(text) for text in report[part]]
        return Checks(Check(**report) for report in reports)

    def export(
        self,
        runs: Result | str | Iterable[Result | str],
        file: Path | None,
        *,
        deny: str | Iterable[str] = (),
        sign: Path | None = None,
        dry_run: bool = False,
        include_hidden: bool = False,
        allow_secrets: bool = False,
        thin: bool = False,
    ) -> dict[str, Any]:
        """Writes runs or an evaluation to a bundle, and reports what is in it.

        It is refused if a file that matches `deny` would leave, or by default, a task's hidden
        answers, a private key or a token. `sign` is the file of a private key. `thin` leaves out
        the language runtimes that the receiver can install.
        """
        if file is None and not dry_run:
            raise CallError("there is no file to write", "give `file`, or `dry_run=True`")
        engine = self._engine
        names = [os.fspath(run_id(run)) for run in _several(runs)]
        given = {
            "file": None if dry_run else file,
            "sign": sign,
            "deny": [os.fspath(glob) for glob in _several(deny)],
            "include_hidden": bool(include_hidden),
            "allow_secrets": bool(allow_secrets),
            "thin": bool(thin),
        }
        report = _waiting.interruptible(lambda stop: _native.export(engine, names, given, stop))
        return dict(json.loads(report))

    def install(
        self,
        source: Path,
        *,
        scientific: bool = False,
        from_files: Path | Iterable[Path] = (),
        packages: Iterable[str] = (),
        requirements: Path | Iterable[Path] = (),
        without: Iterable[str] = (),
        fresh: bool = False,
        name: str | None = None,
        digest: str | None = None,
        key: Path | Iterable[Path] = (),
        update: bool = False,
        plain_http: bool = False,
        timeout: float | str = "10m",
    ) -> dict[str, Any]:
        """Installs a plugin from a file, a URL or a registry, or the runtime "python" or "cc"."""
        engine = self._engine
        given = {
            "scientific": bool(scientific),
            "from_files": _several(from_files),
            "packages": [os.fspath(package) for package in _several(packages)],
            "requirements": _several(requirements),
            "without": _several(without),
            "fresh": bool(fresh),
            "name": name,
            "digest": digest,
            "keys": _several(key),
            "update": bool(update),
            "plain_http": bool(plain_http),
            "timeout": str(timeout),
        }
        report = _waiting.interruptible(lambda stop: _native.install(engine, source, given, stop))
        return dict(json.loads(report))

    def evaluate(self, tasks: Path, **options: Any) -> dict[str, Any]:
        """Runs an evaluation, with the options of `fumehood eval` as keywords. Gives the summary."""
        engine = self._engine
        keywords = _calls.to_json(options)
        words = ["fumehood", "eval", os.fspath(tasks), *_flags(options)]
        summary, doubts = _waiting.interruptible(
            lambda stop: _native.evaluate(engine, tasks, keywords, words, stop)
        )
        for doubt in doubts:
            warnings.warn(str(Error(_keywords.in_message(doubt))), RuntimeWarning, stacklevel=2)
        return dict(json.loads(summary))

    def command(self, *words: Path, check: bool = True) -> list[Any]:
        """Runs any `fumehood` command on this store, and gives the lines of JSON that it prints.

        With `check`, any status but 0 is an `Error`, such as that of a replay that diverged.
        """
        line = json.dumps(["--json", f"--store={self.store}", *map(os.fsdecode, words)]).encode()
        program = [sys.executable, "-c", COMMAND]
        variables = os.environ | ({"FUMEHOOD_CACHE": self._cache} if self._cache else {})
        done = subprocess.run(program, env=variables, input=line, capture_output=True, check=False)
        ended = f"the command ended with status {done.returncode}"
        if done.returncode >= 125 or done.returncode < 0:
            said = done.stderr.decode(errors="replace").split("error: ", 1)[-1].strip()
            message, _, hint = said.partition("\nhint: ")
            raise Error(message or ended, hint or None)
        if check and done.returncode:
            said = (done.stderr.strip() or done.stdout).decode(errors="replace").strip()
            raise Error(f"{ended}: {said:.2000}", "pass check=False to read its report")
        return [json.loads(line) for line in done.stdout.splitlines()]


def run_id(run: Result | str) -> str:
    return str(run.require_run().run) if isinstance(run, Result) else run


def _limits(keywords: Mapping[str, float | str]) -> _native.Limits:
    # As digits, so that 1e16 is read.
    texts = {key: f"{one:f}" if isinstance(one, float) else one for key, one in keywords.items()}
    return _native.Limits({key: str(text) for key, text in texts.items()})


def _several(given: Any) -> list[Any]:
    return (
        [given]
        if isinstance(given, str | os.PathLike | Result)
        else list(() if given is None else given)
    )


def _flags(options: Mapping[str, Any]) -> list[str]:
    """Keywords as the options that a report shows: True is a switch, a list is repeated, and a dict is KEY=VALUE pairs."""
    flags = []
    for key, value in options.items():
        flag = "--" + key.replace("_", "-")
        if isinstance(value, Mapping):
            flags += [f"{flag}={name}={_word(one)}" for name, one in value.items()]
        elif isinstance(value, list | tuple):
            flags += [f"{flag}={one}" for one in value]
        elif value is True:
            flags.append(flag)
        elif value is not None and value is not False:
            flags.append(f"{flag}={value}")
    return flags


def _word(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, str | os.PathLike) else _calls.to_json(value)


_unpickled: dict[tuple[LocalPath, str | None], Runtime] = {}


def _shared(store: LocalPath, cache: str | None) -> Runtime:
    """One runtime for each store, so that a pool's worker does not start afresh for each task."""
    if (store, cache) not in _unpickled:
        _unpickled[store, cache] = Runtime(store, cache=cache)
    return _unpickled[store, cache]


def _before_fork() -> None:
    with suppress(RuntimeError):
        for runtime in list(_runtimes):
            if runtime._own is not None:
                runtime._own.release()


def _in_child() -> None:
    for runtime in _runtimes:
        _inherited.extend(filter(None, [runtime._own]))
        runtime._own = None


os.register_at_fork(before=_before_fork, after_in_child=_in_child)
