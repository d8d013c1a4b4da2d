"""Measures a warm MCP server against bubblewrap and grep. Exits 1 if a target is missed."""

import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import FUMEHOOD, ROOT

HOME = ROOT / ".tools/serve-bench"
FILES = 10_000
CALLS = int(os.environ.get("CALLS", "100000"))
MOST_GROWTH_MIB = 8
MOST_STORED_KB = 100
SEARCH = "grep -rE 'needle_[0-9]+' ."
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

    def request(self, tool: str, **arguments: object) -> Any:
        """Calls a tool, and gives the whole result, even if it is an error."""
        assert self.process.stdin and self.process.stdout
        params = {"name": tool, "arguments": arguments, "_meta": META}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool: str, **arguments: object) -> Any:
        result = self.request(tool, **arguments)
        if result["isError"]:
            sys.exit(f"{tool} failed: {result}")
        return result["structuredContent"]

    def shell(self, script: str) -> str:
        return str(self.call("shell_run", script=script)["stdout"])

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
    return [program, "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-all"]


def stored_bytes(store: Path) -> int:
    """The size of a store, less the log of its index, whose pages SQLite reuses."""
    files = (path for path in store.rglob("*") if path.is_file())
    return sum(path.stat().st_size for path in files if not path.name.endswith("-wal"))


@dataclass
class Comparison:
    """The median seconds of some work and of its peer, and the ratio that must not be passed."""

    work: str
    peer: str
    seconds: list[float]
    target: float | None

    def ratio(self) -> float:
        return self.seconds[0] / self.seconds[1]

    def row(self) -> str:
        own, theirs = (f"{seconds * 1000:.1f} ms" for seconds in self.seconds)
        target = f"{self.target:.2f}" if self.target else ""
        return f"| {self.work} | {own} | {self.peer}, {theirs} | {self.ratio():.2f} | {target} |"


def compare(server: Server, folder: Path) -> list[Comparison]:
    jail = bubblewrap()
    # The system's own interpreter: a version manager's shim would flatter us.
    python = shutil.which("python3", path="/usr/bin") or sys.executable

    def native(*command: str) -> str:
        return subprocess.check_output(command, cwd=folder, text=True)

    piping = medians(
        200,
        "3",
        lambda: server.shell("echo hi | wc -c"),
        lambda: native(*jail, "bash", "-c", "echo hi | wc -c"),
    )
    printing, from_shell, jailed = medians(
        200,
        "1\n",
        lambda: server.call("python_run", code="print(1)")["stdout"],
        lambda: server.shell("python3 -c 'print(1)'"),
        lambda: native(*jail, python, "-c", "print(1)"),
    )
    searching, by_tool, gnu = medians(
        5,
        f"file{FILES - 1}.py",
        lambda: server.shell(SEARCH),
        lambda: server.call("files_grep", pattern="needle_[0-9]+"),
        lambda: native(*shlex.split(SEARCH)),
    )
    in_jail = "`python3` under bubblewrap"
    return [
        Comparison("`echo hi \\| wc -c`", "bash under bubblewrap", piping, 1 / 2),
        Comparison("`python_run` of `print(1)`", in_jail, [printing, jailed], 1 / 3),
        Comparison("`python3 -c 'print(1)'`", in_jail, [from_shell, jailed], 1 / 2),
        Comparison(f"`grep -r`, {FILES:,} files", "GNU grep", [searching, gnu], 3),
        Comparison(f"`files_grep`, {FILES:,} files", "GNU grep", [by_tool, gnu], None),
    ]


def memory_over_many_calls(server: Server) -> list[float]:
    """The server's resident MiB after each tenth of the calls."""
    memory = []
    for number in range(CALLS):
        if number % 100 == 0:
            server.call("files_write", path="count.txt", content=str(number))
        elif number % 100 == 1:
            server.call("python_run", code=f"print({number})")
        elif number % 100 == 2:
            server.shell(f"echo {number} > /tmp/count.txt")
        else:
            server.call("files_read", path="count.txt")
        if (number + 1) % (CALLS // 10) == 0:
            memory.append(server.memory_mib())
    return memory


def main() -> int:
    os.environ.setdefault("FUMEHOOD_PLUGINS", str(HOME / "plugins"))
    if not Path(os.environ["FUMEHOOD_PLUGINS"], "python.wasm").exists():
        subprocess.run([FUMEHOOD, "install", "python", "--with", "sympy"], check=True)
    with tempfile.TemporaryDirectory(dir=ROOT / ".tools") as scratch:
        folder = Path(scratch, "repo")
        store = Path(scratch, "store")
        make_repository(folder)
        server = Server(folder, store)
        comparisons = compare(server, folder)
        before = stored_bytes(store)
        server.shell(SEARCH.replace("needle", "needl."))
        stored_kb = (stored_bytes(store) - before) / 1000
        solve = "from sympy import *; x = symbols('x'); print(solve(x**2 - 5*x + 6))"
        [solving] = medians(5, "[2, 3]", lambda: server.call("python_run", code=solve))
        memory = memory_over_many_calls(server)
        server.stop()

    print("| Work | Median | Peer | Ratio | Target |\n|---|---|---|---|---|")
    print(*(comparison.row() for comparison in comparisons), sep="\n")
    print(f"\nanother `grep -r` adds {stored_kb:.0f} KB to the store")
    print(f"sympy solves a quadratic in {solving * 1000:.0f} ms")
    print(f"resident MiB after each {CALLS // 10:,} calls:", *(f"{size:.0f}" for size in memory))
    targets = {one.work: one.ratio() <= one.target for one in comparisons if one.target}
    targets["a small record of a search"] = stored_kb < MOST_STORED_KB
    targets["sympy in under a second"] = solving < 1
    targets["flat memory"] = memory[-1] - memory[0] < MOST_GROWTH_MIB
    for target, met in targets.items():
        print(f"{target}: {'met' if met else 'MISSED'}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
