"""Measures `lean check` against the same code built natively. Exits 1 if a target is missed.

An argument names another export to measure. Only the ratio is a target for that.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import FUMEHOOD, ROOT, ROUNDS, TARGET, Sample, measure

PRELUDE = ROOT / "../shared/data/lean/init-prelude.ndjson"
MOST_SECONDS = 1.0
MOST_RATIO = 2.0
SUCCESS = "declarations checked"


def main() -> int:
    export = Path(sys.argv[1] if len(sys.argv) > 1 else PRELUDE).resolve()
    is_prelude = export == PRELUDE.resolve()
    build = [
        "cargo",
        "build",
        "-q",
        "--profile",
        "plugin",
        "-p",
        "lean",
        "--example",
        "lean_native",
    ]
    subprocess.run(build, cwd=ROOT, check=True)
    native: list[str | Path] = [TARGET / "plugin/examples/lean_native", export]
    run: list[str | Path] = [FUMEHOOD, "run", "lean", "check", f"export=@{export}"]
    samples: dict[str, list[Sample]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch, "cache")
        samples["`run`, empty code cache"] = [measure(run, SUCCESS, cache, Path(scratch))]
        for _ in range(3 * ROUNDS if is_prelude else 1):
            with tempfile.TemporaryDirectory() as folder:
                rows: list[tuple[str, list[str | Path], str]] = [
                    ("native", native, SUCCESS),
                    ("`run`", run, SUCCESS),
                    ("`replay`", [FUMEHOOD, "replay", "last", "--strict"], "identical"),
                ]
                for name, command, success in rows:
                    sample = measure(command, success, cache, Path(folder))
                    samples.setdefault(name, []).append(sample)

    seconds = {name: statistics.median(s.seconds for s in row) for name, row in samples.items()}
    print(f"| {export.name} | Median time | CPU time | Times native | Peak memory |")
    print("|---|---|---|---|---|")
    for name, row in samples.items():
        cpu, peak = statistics.median(s.cpu_seconds for s in row), max(s.peak_mib for s in row)
        ratio = seconds[name] / seconds["native"]
        print(f"| {name} | {seconds[name]:.3f} s | {cpu:.3f} s | {ratio:.2f} | {peak:.0f} MiB |")
    met = seconds["`run`"] <= MOST_RATIO * seconds["native"]
    target = f"At most {MOST_RATIO:g} times native"
    if is_prelude:
        met = met and seconds["`run`"] < MOST_SECONDS
        target += f", in under {MOST_SECONDS:g} s"
    print(f"\n{target}: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
