"""Measures `metamath check` against Debian's metamath. Exits 1 if a target is missed."""

import statistics
import sys
import tempfile
from pathlib import Path

from timing import FUMEHOOD, ROOT, ROUNDS, Sample, measure

METAMATH = ROOT / ".tools/debian/usr/bin/metamath"
SET_MM = ROOT / ".tools/debian/usr/share/metamath/databases/set.mm"
LEAST_RATIO = 3.0
MOST_MIB = 400


def main() -> int:
    peer: list[str | Path] = [METAMATH, "set scroll continuous", f'read "{SET_MM}"']
    peer += ["verify proof *", "exit"]
    run: list[str | Path] = [FUMEHOOD, "run", "metamath", "check", f"database=@{SET_MM}"]
    samples: dict[str, list[Sample]] = {}
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as scratch:
            cache, first, second = (Path(scratch, name) for name in ("cache", "first", "second"))
            first.mkdir()
            second.mkdir()
            rows: list[tuple[str, list[str | Path], str, Path]] = [
                ("Debian's `metamath`", peer, "All proofs in the database were verified", first),
                ("`run`, empty store and empty code cache", run, "37759 proofs verified", first),
                ("`run`, empty store", run, "37759 proofs verified", second),
                ("`replay`", [FUMEHOOD, "replay", "last", "--strict"], "identical", second),
            ]
            for name, command, success, folder in rows:
                samples.setdefault(name, []).append(measure(command, success, cache, folder))

    seconds = {name: statistics.median(s.seconds for s in row) for name, row in samples.items()}
    peaks = {name: max(s.peak_mib for s in row) for name, row in samples.items()}
    ratios = {name: seconds["Debian's `metamath`"] / time for name, time in seconds.items()}
    print("| set.mm | Median time | Times as fast | Peak memory |\n|---|---|---|---|")
    for name in samples:
        print(f"| {name} | {seconds[name]:.2f} s | {ratios[name]:.1f} | {peaks[name]:.0f} MiB |")
    met = ratios["`run`, empty store"] >= LEAST_RATIO and peaks["`run`, empty store"] < MOST_MIB
    print(f"\n{LEAST_RATIO:g} times as fast, in under {MOST_MIB} MiB: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
