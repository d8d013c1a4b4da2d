"""Measures `capsid assemble` against gemmi on 1F2N. Exits 1 if it is slower.

Usage: capsid.py [1f2n.cif.gz]
"""

import statistics
import sys
import tempfile
from pathlib import Path

from timing import FUMEHOOD, ROOT, ROUNDS, Sample, measure

ENTRY = ROOT / "../shared/data/capsid/1f2n.cif.gz"
# scripts/setup installs gemmi here.
PYTHON = ROOT / ".tools/python/bin/python"
ATOMS = "283800"
PEER = """
import sys, gemmi
structure = gemmi.read_structure(sys.argv[1])
structure.transform_to_assembly("1", gemmi.HowToNameCopiedChain.Short)
if sys.argv[2] == "cif":
    structure.make_mmcif_document().write_file("gemmi.cif")
else:
    structure.write_pdb("gemmi.pdb")
print(structure[0].count_atom_sites())
"""


def main() -> int:
    entry = (Path(sys.argv[1]) if len(sys.argv) > 1 else ENTRY).resolve()
    if not entry.is_file():
        sys.exit(f"{entry} is missing; pass the path of the wwPDB's 1f2n.cif.gz")
    if not PYTHON.exists():
        sys.exit("gemmi is missing; run scripts/setup")
    run: list[str | Path] = [FUMEHOOD, "run", "capsid", "assemble", f"structure=@{entry}"]
    samples: dict[tuple[str, str], list[Sample]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch, "cache")
        measure(run, ATOMS, cache, Path(scratch))
        for kind in ["cif", "pdb"] * ROUNDS:
            commands: dict[str, list[str | Path]] = {
                "gemmi": [PYTHON, "-c", PEER, entry, kind],
                "capsid": [*run, f"write={kind}", "--out", "out"],
            }
            for name, command in commands.items():
                with tempfile.TemporaryDirectory() as folder:
                    sample = measure(command, ATOMS, cache, Path(folder))
                samples.setdefault((kind, name), []).append(sample)

    wall = {key: statistics.median(s.seconds for s in row) for key, row in samples.items()}
    cpu = {key: statistics.median(s.cpu_seconds for s in row) for key, row in samples.items()}
    print("| 1F2N | Median time | Times as fast | CPU time | Peak memory |\n|---|---|---|---|---|")
    for key, row in samples.items():
        kind, name = key
        print(
            f"| {name}, writing {kind} | {wall[key]:.2f} s | {wall[kind, 'gemmi'] / wall[key]:.1f} "
            f"| {cpu[key]:.2f} s | {max(s.peak_mib for s in row):.0f} MiB |"
        )
    met = all(wall[kind, "capsid"] <= wall[kind, "gemmi"] for kind, _ in wall)
    print(f"\nNo slower than gemmi: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
