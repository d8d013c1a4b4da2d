"""What the benchmarks share: where things are, and how a process is timed."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
FUMEHOOD = Path(os.environ.get("FUMEHOOD", TARGET / "release/fumehood"))
ROUNDS = 5


@dataclass
class Sample:
    seconds: float
    cpu_seconds: float
    peak_mib: float


def measure(command: list[str | Path], success: str, cache: Path, folder: Path) -> Sample:
    """Times one whole process, and checks that it did the work."""
    environment = {**os.environ, "FUMEHOOD_CACHE": str(cache), "FUMEHOOD_STORE": "store"}
    started = time.perf_counter()
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status != 0 or success not in output or "?Error" in output:
        sys.exit(f"{command} failed:\n{output}")
    return Sample(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
