"""Measures a warm MCP server against bubblewrap and grep. Exits 1 if a target is missed."""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import FUMEHOOD, ROOT

HOME = ROOT / ".tools/serve-bench"
FILES = 10_000
CALLS = 100_000
MOST_GROWTH_MIB = 8
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "0"},
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Server:
    """`fumehood serve` over stdio, with the least of a client."""

    def __init__(self, folder: Path, store: Path) -> None:
        command: list[str | Path] = [FUMEHOOD, "serve", "--workspace", folder, "--store", store]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, tool: str, **arguments: object) -> Any:
        assert self.process.stdin and self.process.stdout
        params = {"name": tool, "arguments": arguments, "_meta": META}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        result = json.loads(self.process.stdout.readline())["result"]
        if result["isError"]:
            sys.exit(f"{tool} failed: {result}")
        return result["structuredContent"]

    def memory_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024

    def stop(self) -> None:
        self.process.communicate()


def medians(rounds: int, expected: str, *works: Callable[[], object]) -> list[float]:
    """Times each piece of work in turn, after once to warm up, and checks what it gives."""
    samples: list[list[float]] = [[] for _ in works]
    for _ in range(rounds + 1):
        for work, times in zip(works, samples, strict=True):
            started = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - started)
            if expected not in str(result):
                sys.exit(f"expected {expected!r} in {result!r}")
    return [statistics.median(times[1:]) for times in samples]


def make_repository(folder: Path) -> None:
    """Files of about 4 KB, a hundred to a folder, of which one has the word that is sought."""
    dice = random.Random(0)
    words = [f"name{number}" for number in range(5000)]
    for number in range(FILES):
        path = folder / f"part{number // 1000}/unit{number // 100}/file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (" ".join(dice.choices(words, k=5)) for _ in range(90))
        path.write_text("\n".join(lines) + ("\nneedle_42\n" if number == FILES - 1 else "\n"))
    (folder / ".gitignore").write_text("__pycache__/\n*.py[cod]\n.env\n/build\n")


def bubblewrap() -> list[str]:
    program = shutil.which("bwrap") or str(HOME / "bubblewrap/bin/bwrap")
    if not Path(program).exists():
        install = ["micromamba", "create", "-y", "-q", "-c", "conda-forge", "bubblewrap", "-p"]
        subprocess.run([*install, str(HOME / "bubblewrap")], check=True)
    # The system's own interpreter: a version manager's shim would flatter us.
    python = shutil.which("python3", path="/usr/bin") or sys.executable
    return [program, "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-all", python, "-c"]


def main() -> int:
    os.environ.setdefault("FUMEHOOD_PLUGINS", str(HOME / "plugins"))
    if not Path(os.environ["FUMEHOOD_PLUGINS"], "python.wasm").exists():
        subprocess.run([FUMEHOOD, "install", "python", "--with", "sympy"], check=True)
    jail = bubblewrap()
    with tempfile.TemporaryDirectory(dir=ROOT / ".tools") as scratch:
        folder = Path(scratch, "repo")
        make_repository(folder)
        server = Server(folder, Path(scratch, "store"))
        printing, jailed = medians(
            200,
            "1\\n",
            lambda: server.call("python_run", code="print(1)"),
            lambda: subprocess.check_output([*jail, "print(1)"]),
        )
        solve = "from sympy import *; x = symbols('x'); print(solve(x**2 - 5*x + 6))"
        [solving] = medians(5, "[2, 3]", lambda: server.call("python_run", code=solve))
        searching, native = medians(
            5,
            f"file{FILES - 1}.py",
            lambda: server.call("files_grep", pattern="needle_[0-9]+"),
            lambda: subprocess.check_output(["grep", "-rE", "needle_[0-9]+", folder]),
        )
        memory = []
        for number in range(CALLS):
            if number % 100 == 0:
                server.call("files_write", path="count.txt", content=str(number))
            elif number % 100 == 1:
                server.call("python_run", code=f"print({number})")
            else:
                server.call("files_read", path="count.txt")
            if (number + 1) % (CALLS // 10) == 0:
                memory.append(server.memory_mib())
        server.stop()

    print("| Work | Median | Peer | Ratio |\n|---|---|---|---|")
    for work, own, peer, theirs in [
        ("`print(1)`", printing, "`python3` under bubblewrap", jailed),
        (f"grep, {FILES:,} files", searching, "`grep -r`", native),
    ]:
        times = f"{own * 1000:.1f} ms | {peer}, {theirs * 1000:.1f} ms"
        print(f"| {work} | {times} | {own / theirs:.2f} |")
    print(f"\nsympy solves a quadratic in {solving * 1000:.0f} ms")
    print("resident MiB after each 10,000 calls:", *(f"{size:.0f}" for size in memory))
    targets = {
        "a third of bubblewrap's time": printing <= jailed / 3,
        "sympy in under a second": solving < 1,
        "grep in under 2 s": searching < 2,
        "flat memory": memory[-1] - memory[0] < MOST_GROWTH_MIB,
    }
    for target, met in targets.items():
        print(f"{target}: {'met' if met else 'MISSED'}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
