"""Measures what the sandbox and the record cost, against peers that have neither or only one.

Usage: overhead.py [calls|start|compute|large|wide|store]...

Exits 1 if a target is missed.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import peers
from timing import FUMEHOOD, ROOT, ROUNDS

GUESTS = ROOT.parent / "shared/guests/c"
METERED = ["-W", "fuel=1000000000000,nan-canonicalization=y"]
CALLS = 30_000
RUNS = 1_000_000

Word = str | Path
Row = tuple[str, str, str, bool | None]
"""The work, what was measured, the target, and whether it was met."""


def timed(*command: Word, says: str = "") -> float:
    """The seconds that a whole process takes. Unless it must say something, its output is dropped."""
    out = subprocess.PIPE if says else subprocess.DEVNULL
    started = time.perf_counter()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=out, stderr=out, check=False)
    seconds = time.perf_counter() - started
    if done.returncode or (says and says.encode() not in done.stdout):
        sys.exit(f"{command} failed: {done.stdout!r:.300} {done.stderr!r:.300}")
    return seconds


def medians(rounds: int, *works: Callable[[], float]) -> list[float]:
    """Takes each measurement in turn, after once to warm up."""
    samples = [[work() for work in works] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*samples[1:], strict=True)]


def empty(store: str) -> str:
    shutil.rmtree(store, ignore_errors=True)
    return f"--store={store}"


def exact(number: int, size: int) -> dict[str, str]:
    text = str(number).zfill(size)
    return {"actual": text, "expected": text}


def write_calls(name: str, count: int, size: int) -> None:
    with open(name, "w") as file:
        for number in range(count):
            call = {"guest": "check", "tool": "exact", "input": exact(number, size)}
            print(json.dumps(call), file=file)


def calls() -> Iterator[Row]:
    # Two strings make an input of 1 KiB, and no two inputs are the same.
    write_calls("calls", CALLS, 498)
    given = json.dumps(exact(0, 498), separators=(",", ":"))
    timed(FUMEHOOD, "run", "check", "exact", "--input", given, says="pass")
    Path("check.wasm").write_bytes(subprocess.check_output([FUMEHOOD, "cat", "last", "guest"]))
    extism = peers.Extism()

    def bare() -> float:
        command = [FUMEHOOD.with_name("bare"), "check.wasm", "exact", given, str(CALLS)]
        microseconds, said = subprocess.check_output([*map(str, command)], text=True).split(" ", 1)
        return float(microseconds) if "pass" in said else sys.exit(said)

    def batch(jobs: int) -> Callable[[], float]:
        return lambda: timed(FUMEHOOD, "batch", "calls", f"-j{jobs}", empty("s")) * 1e6 / CALLS

    one, two, floor, theirs = medians(
        3, batch(1), batch(2), bare, lambda: extism.microseconds(given.encode(), 2000)
    )
    work = "`check exact` on 1 KiB in a batch, one job"
    rate = f"{one:.0f} µs, and Extism {theirs:.0f} µs: {theirs / one:.1f} times its rate"
    yield work, rate, "10 times", theirs / one >= 10
    yield (
        "",
        f"{one - floor:.0f} µs above bare wasmtime's {floor:.0f} µs",
        "35 µs",
        one - floor <= 35,
    )
    yield "The same, two jobs", f"{two:.0f} µs: {theirs / two:.1f} times Extism's rate", "", None


def start() -> Iterator[Row]:
    hello, wasmtime = peers.compiled(GUESTS / "hello.c"), peers.wasmtime()

    def sync() -> float:
        with open("log", "ab", buffering=0) as log:
            log.write(bytes(1000))
            started = time.perf_counter()
            os.fdatasync(log)
            return time.perf_counter() - started

    own, theirs, synced, again = medians(
        200,
        lambda: timed(FUMEHOOD, "run", hello, says="hello"),
        lambda: timed(wasmtime, "run", hello, says="hello"),
        sync,
        lambda: timed(FUMEHOOD, "replay", "last", says="identical"),
    )
    measured = (
        f"{own * 1e3:.1f} ms; `wasmtime run` {theirs * 1e3:.1f} ms, a sync {synced * 1e3:.1f} ms"
    )
    measured += f": {own / theirs:.2f} times"
    yield "Warm `run` of hello", measured, "1.4 times", own <= 1.4 * theirs
    yield "Its replay", f"{again / own:.2f} times the run", "1 times", again <= own


def compute() -> Iterator[Row]:
    source, wasmtime = GUESTS / "compute.c", peers.wasmtime()
    guest, program = peers.compiled(source), peers.compiled(source, native=True)
    for mode, most in ("int", 1.15), ("float", 1.4), ("mem", 1.15):
        checksum = subprocess.check_output([program, mode], text=True)
        commands: list[list[Word]] = [
            [FUMEHOOD, "run", guest, "--", mode],
            [wasmtime, "run", *METERED, guest, mode],
            [wasmtime, "run", guest, mode],
            [program, mode],
        ]
        works = [partial(timed, *command, says=checksum) for command in commands]
        own, metered, free, native = medians(7, *works)
        measured = f"{own:.2f} s: {own / free:.2f} times unmetered wasmtime, "
        measured += f"{own / metered:.2f} with its own meter, {own / native:.2f} native"
        yield f"Compute, {mode}", measured, f"{most} times unmetered", own <= most * free


def peak_heap_mib(*command: Word) -> float:
    """The most anonymous memory that a process is seen to hold."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max(peak, *(int(rest.split()[0]) for rest in status.split("RssAnon:")[1:]), 0)
            time.sleep(0.005)
    return peak / 1024


def large() -> Iterator[Row]:
    os.mkdir("large")
    with open("large/file", "wb") as file:
        file.writelines(os.urandom(1 << 20) for _ in range(1024))
    os.sync()
    reader, wasmtime = peers.compiled(ROOT / "scripts/bench/reader.c"), peers.wasmtime()
    run: list[Word] = [FUMEHOOD, "run", reader, "--mount=large:/d", "--store=s", "--", "/d/file"]
    size = str(1 << 30)

    def first() -> float:
        empty("s")
        Path("copy").unlink(missing_ok=True)
        os.sync()
        return timed(*run, says=size)

    own, later, again, hashed, copied, theirs = medians(
        3,
        first,
        lambda: timed(*run, says=size),
        lambda: timed(FUMEHOOD, "replay", "last", "--store=s", says="identical"),
        lambda: timed(peers.b3sum(), "--num-threads=1", "large/file"),
        lambda: timed("cp", "--reflink=never", "large/file", "copy") + timed("sync", "copy"),
        lambda: timed(wasmtime, "run", "--dir=large::/d", reader, "/d/file", says=size),
    )
    ratio = own / (hashed + copied)
    measured = f"{own:.2f} s: {ratio:.2f} times `b3sum`, `cp` and `sync`"
    yield "Reading a 1 GiB file, first run", measured, "1.5 times", ratio <= 1.5
    ratio = later / (theirs + hashed)
    measured = f"{later:.2f} s: {ratio:.2f} times `wasmtime run` and `b3sum`"
    yield "Later runs", measured, "1.2 times", ratio <= 1.2
    yield "Their replay", f"{again / later:.2f} times a later run", "1 times", again <= later
    heap = peak_heap_mib(*run)
    empty("s")
    heap = max(heap, peak_heap_mib(*run))
    yield "Their heap", f"{heap:.0f} MiB", "100 MiB", 0 < heap < 100


def wide() -> Iterator[Row]:
    for name, count in ("many", 100_000), ("few", 10):
        os.mkdir(name)
        for number in range(count):
            Path(name, str(number)).write_text("twelve bytes")
    os.sync()
    reader = peers.compiled(ROOT / "scripts/bench/reader.c")
    many, few = medians(
        100,
        lambda: timed(FUMEHOOD, "run", reader, "--mount=many:/d", "--", "/d/5", says="12"),
        lambda: timed(FUMEHOOD, "run", reader, "--mount=few:/d", "--", "/d/5", says="12"),
    )
    measured = f"{many * 1e3:.1f} ms: {many / few:.2f} times a mount of 10"
    yield "One file in a mount of 100,000", measured, "2 times", many <= 2 * few


def store() -> Iterator[Row]:
    write_calls("calls", RUNS, 8)
    timed(FUMEHOOD, "batch", "calls", "--store=full")
    os.sync()
    size = sum(path.stat().st_blocks * 512 for path in Path("full").rglob("*"))
    # Each input differs, and the one output is stored once.
    own = size / RUNS - len(json.dumps(exact(0, 8), separators=(",", ":")))
    hello = peers.compiled(GUESTS / "hello.c")
    words: list[list[Word]] = [["run", hello], ["show", "last"]]
    for command in words:
        stores = [partial(timed, FUMEHOOD, *command, f"--store={one}") for one in ("full", "new")]
        full, new = medians(20 * ROUNDS, *stores)
        measured = f"{full * 1e3:.1f} ms: {full / new:.2f} times a new store's"
        yield (
            f"`{command[0]}` in a store of {RUNS:,} runs",
            measured,
            "1.5 times",
            full <= 1.5 * new,
        )
    yield "Its size", f"{own:.0f} bytes a run beyond its input and output", "1 KiB", own < 1024


def main(names: list[str]) -> int:
    parts = {part.__name__: part for part in (calls, start, compute, large, wide, store)}
    missed = False
    print("| Work | Measured | Target | |\n|---|---|---|---|")
    for name in names or parts:
        with tempfile.TemporaryDirectory(dir=ROOT / ".tools") as folder:
            os.chdir(folder)
            os.environ.update(FUMEHOOD_STORE=f"{folder}/store", XDG_CACHE_HOME=f"{folder}/cache")
            for work, measured, target, met in parts[name]():
                word = {True: "met", False: "**missed**", None: ""}[met]
                print(f"| {work} | {measured} | {target} | {word} |", flush=True)
                missed |= met is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
