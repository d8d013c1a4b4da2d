"""Measures a recorded `files grep` over 10,000 files against GNU grep. Exits 1 if it takes 2 s."""

import random
import statistics
import sys
import tempfile
from pathlib import Path

from timing import FUMEHOOD, ROUNDS, Sample, measure

FILES = 10_000
MOST_SECONDS = 2.0
PATTERN = r"fn needle_[0-9]+"
WARM = "`files grep`, files already in the store"


def make_repository(root: Path) -> None:
    """Distinct files of about 5 KB, 20 to a folder. Only the last one has a match."""
    rng = random.Random(0)
    lines = [f"    let value_{n} = compute({rng.getrandbits(40)}, &state);\n" for n in range(5000)]
    for number in range(FILES):
        path = root / f"crate_{number // 500:02}/module_{number // 20:03}/file_{number:05}.rs"
        path.parent.mkdir(parents=True, exist_ok=True)
        name = "needle" if number == FILES - 1 else "function"
        path.write_text(f"fn {name}_{number}() {{\n{''.join(rng.choices(lines, k=100))}}}\n")


def main() -> int:
    samples: dict[str, list[Sample]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        repository, cache = Path(scratch, "repository"), Path(scratch, "cache")
        make_repository(repository)
        run: list[str | Path] = [FUMEHOOD, "run", "files"]
        measure([*run, "list"], "entries", cache, Path(scratch))
        run += ["grep", f"pattern={PATTERN}", f"--overlay={repository}:/workspace"]
        run += ["--env=PWD=/workspace"]
        rows: list[tuple[str, list[str | Path]]] = [
            ("GNU `grep -rnE`", ["grep", "-rnE", PATTERN, repository]),
            ("`files grep`, empty store", run),
            (WARM, run),
        ]
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as folder:
                for name, command in rows:
                    sample = measure(command, f"needle_{FILES - 1}", cache, Path(folder))
                    samples.setdefault(name, []).append(sample)

    seconds = {name: statistics.median(s.seconds for s in row) for name, row in samples.items()}
    print("| 10,000 files | Median time | CPU time | Times GNU grep's |\n|---|---|---|---|")
    for name, row in samples.items():
        cpu = statistics.median(sample.cpu_seconds for sample in row)
        ratio = seconds[name] / seconds[rows[0][0]]
        print(f"| {name} | {seconds[name]:.2f} s | {cpu:.2f} s | {ratio:.1f} |")
    met = seconds[WARM] < MOST_SECONDS
    print(f"\nUnder {MOST_SECONDS:g} s warm: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
