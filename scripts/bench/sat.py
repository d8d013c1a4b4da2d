"""Measures `sat check` against the same code built natively. Exits 1 if a target is missed.

The proofs come from CaDiCaL 3.0.1: the program that CADICAL names, or else conda-forge's.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import FUMEHOOD, ROOT, ROUNDS, TARGET, Sample, measure

FOLDER = ROOT / ".tools/sat-bench"
FORMULA = FOLDER / "pigeons.cnf"
NATIVE = TARGET / "plugin/examples/sat_native"
HOLES = 9
# Each proof's name, file, options for CaDiCaL and rounds. Checking DRAT takes far longer.
PROOFS = [
    ("LRAT, binary", "pigeons.bin.lrat", ["--lrat"], ROUNDS),
    ("LRAT, text", "pigeons.lrat", ["--lrat", "--no-binary"], ROUNDS),
    ("DRAT, binary", "pigeons.bin.drat", [], 3),
    ("DRAT, text", "pigeons.drat", ["--no-binary"], 3),
]
UNSATISFIABLE = 20
LEAST_MB = 25
MOST_RATIO = 2.0
MOST_MIB = 10


def cadical() -> Path:
    if "CADICAL" in os.environ:
        return Path(os.environ["CADICAL"])
    prefix = FOLDER / "cadical"
    if not prefix.exists():
        if not shutil.which("micromamba"):
            sys.exit("install micromamba, or set CADICAL to the path of CaDiCaL 3.0.1")
        create = ["micromamba", "create", "-qy", "-c", "conda-forge", "cadical=3.0.1"]
        subprocess.run([*create, "-p", str(prefix)], check=True, stdout=sys.stderr)
    return prefix / "bin/cadical"


def pigeonhole(holes: int) -> str:
    """One pigeon more than there are holes, and no two in a hole."""
    pigeons = [range(1 + index * holes, 1 + (index + 1) * holes) for index in range(holes + 1)]
    clauses = [" ".join(map(str, pigeon)) for pigeon in pigeons]
    for hole in zip(*pigeons, strict=True):
        clauses += [f"-{one} -{other}" for at, one in enumerate(hole) for other in hole[:at]]
    body = "".join(f"{clause} 0\n" for clause in clauses)
    return f"p cnf {holes * (holes + 1)} {len(clauses)}\n{body}"


def solve(name: str, options: list[str]) -> Path:
    proof, partial = FOLDER / name, FOLDER / "partial"
    if not proof.exists():
        command: list[str | Path] = [cadical(), "-q", *options, FORMULA, partial]
        solver = subprocess.run(command, capture_output=True, check=False)
        if solver.returncode != UNSATISFIABLE:
            sys.exit(f"cadical failed:\n{solver.stderr.decode()}")
        partial.rename(proof)
    return proof


def compare(proof: Path, rounds: int, cache: Path) -> tuple[list[Sample], list[Sample], str]:
    """The native samples, the plugin's, and the plugin's report. Each run has an empty store."""
    native: list[str | Path] = [NATIVE, FORMULA, proof]
    run: list[str | Path] = [FUMEHOOD, "run", "sat", "check", f"formula=@{FORMULA}"]
    run += [f"certificate=@{proof}"]
    # This run also fills the code cache.
    environment = {**os.environ, "FUMEHOOD_CACHE": str(cache), "FUMEHOOD_STORE": str(cache / "s")}
    report = subprocess.check_output([*run, "--json"], env=environment, text=True)
    peer, ours = [], []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            peer.append(measure(native, "unsatisfiable: verified", cache, Path(folder)))
            ours.append(measure(run, "unsatisfiable: verified", cache, Path(folder)))
    return peer, ours, report


def main() -> int:
    build = ["cargo", "build", "-q", "--locked", "--profile", "plugin", "-p", "sat"]
    subprocess.run([*build, "--example", "sat_native"], cwd=ROOT, check=True)
    FOLDER.mkdir(parents=True, exist_ok=True)
    FORMULA.write_text(pigeonhole(HOLES))

    print("| Proof | Size | Native | `run` | Ratio | CPU ratio | Fuel | Guest memory |")
    print("|---|---|---|---|---|---|---|---|")
    met = []
    for label, name, options, rounds in PROOFS:
        proof = solve(name, options)
        with tempfile.TemporaryDirectory() as cache:
            peer, ours, output = compare(proof, rounds, Path(cache))
        wall = [statistics.median(s.seconds for s in row) for row in (peer, ours)]
        cpu = [statistics.median(s.cpu_seconds for s in row) for row in (peer, ours)]
        report = json.loads(output)
        size, mib = proof.stat().st_size / 1e6, report["peak_memory"] / 2**20
        print(
            f"| {label} | {size:.0f} MB | {wall[0]:.2f} s | {wall[1]:.2f} s "
            f"| {wall[1] / wall[0]:.2f} | {cpu[1] / cpu[0]:.2f} "
            f"| {report['fuel'] / 1e9:.1f}G | {mib:.1f} MiB |"
        )
        if size >= LEAST_MB:
            met.append(wall[1] / wall[0] <= MOST_RATIO and mib < MOST_MIB)
    passed = bool(met) and all(met)
    print(
        f"\nProofs of {LEAST_MB} MB or more in at most {MOST_RATIO:g} times the native time, "
        f"and under {MOST_MIB} MiB: {'met' if passed else 'MISSED'}"
    )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
