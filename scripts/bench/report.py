"""Measures `report` on 100,000 trials against pandas, scipy and statsmodels.

Exits 1 if it takes 5 s, or if its figures are not theirs to 1e-9.
"""

import csv
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from timing import FUMEHOOD, ROOT, ROUNDS, Sample, measure

HOME = ROOT / ".tools/report-bench"
PINS = ["numpy==2.4.6", "pandas==3.1.2", "scipy==1.17.1", "statsmodels==0.15.0"]
TRIALS = 100_000
MOST_SECONDS = 5.0
# Only the headline figures: far less than a report holds.
PEER = """
import json, sys, numpy, pandas
from scipy.stats import bootstrap
from statsmodels.stats.proportion import proportion_confint
trials = pandas.read_json(sys.argv[1], lines=True)
passed, tasks = trials.verifier_passed.sum(), trials.groupby("task_id").verifier_passed
resampled = bootstrap(
    (tasks.sum(), tasks.size()), lambda k, n, axis: k.sum(axis) / n.sum(axis), paired=True,
    method="percentile", n_resamples=999, batch=50, rng=numpy.random.default_rng(0))
print("Passed", json.dumps([
    *proportion_confint(passed, len(trials), method="wilson"),
    *proportion_confint(passed, len(trials), method="beta"),
    *resampled.confidence_interval,
    (trials.input_tokens + trials.output_tokens).quantile(0.95)]))
"""


def write_trials(path: Path, each: int) -> None:
    source = random.Random(each)
    rows = [
        {
            "task_id": f"task-{index // each}",
            "trial": index % each + 1,
            "verifier_passed": (reached := source.randint(0, 4)) > 2,
            "group": ["seen", "unseen", "far"][index // each % 3],
            "milestones_total": 4,
            "milestones_passed": reached,
            "input_tokens": int(source.lognormvariate(9, 1)),
            "output_tokens": int(source.lognormvariate(7, 1)),
            "wall_clock_hours": round(source.expovariate(20), 5),
            "human_interventions": int(source.random() < 0.01),
            "notes": source.choice(["", "ran out of turns"]),
        }
        for index in range(TRIALS)
    ]
    with path.open("w") as file:
        if path.suffix == ".csv":
            table = csv.DictWriter(file, rows[0])
            table.writeheader()
            table.writerows(rows)
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)


def agrees(ours: list[str | Path], peer: list[str | Path], folder: Path) -> bool:
    report = json.loads(subprocess.check_output([*ours, "--json"], cwd=folder))
    found = [*report["wilson"], *report["exact"], *report["bootstrap"]["interval"]]
    found.append(report["distributions"]["tokens"]["p95"])
    expected = json.loads(subprocess.check_output(peer, cwd=folder).removeprefix(b"Passed"))
    return all(math.isclose(a, b, rel_tol=1e-9) for a, b in zip(found, expected, strict=True))


def main() -> int:
    if not HOME.exists():
        venv.create(HOME, with_pip=True)
    subprocess.run([HOME / "bin/pip", "install", "--quiet", *PINS], check=True)
    peer: list[str | Path] = [HOME / "bin/python", "-c", PEER, "5.jsonl"]
    report: list[str | Path] = [FUMEHOOD, "report"]
    rows: dict[str, list[str | Path]] = {
        "pandas, scipy and statsmodels": peer,
        "`report`, JSON Lines": [*report, "5.jsonl"],
        "`report`, CSV": [*report, "5.csv"],
        "`report --html`": [*report, "5.jsonl", "--html", "page.html"],
        "`report --html`, each trial its own task": [*report, "1.jsonl", "--html", "page.html"],
    }
    samples: dict[str, list[Sample]] = {name: [] for name in rows}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ["5.jsonl", "5.csv", "1.jsonl"]:
            write_trials(folder / name, int(name[0]))
        same = agrees([*report, "5.jsonl"], peer, folder)
        for _ in range(ROUNDS):
            for name, command in rows.items():
                samples[name].append(measure(command, "Passed", folder, folder))

    seconds = [statistics.median(s.seconds for s in row) for row in samples.values()]
    print("| 100,000 trials, 5 of each task | Median time | CPU | Times as fast | Peak memory |")
    print("|---|---|---|---|---|")
    for (name, row), time in zip(samples.items(), seconds, strict=True):
        cpu, peak = statistics.median(s.cpu_seconds for s in row), max(s.peak_mib for s in row)
        print(f"| {name} | {time:.2f} s | {cpu:.2f} s | {seconds[0] / time:.1f} | {peak:.0f} MiB |")
    met = max(seconds[1:]) < MOST_SECONDS
    print(f"\nUnder {MOST_SECONDS:g} s: {'met' if met else 'MISSED'}")
    print(f"The same figures to 1e-9: {'met' if same else 'MISSED'}")
    return 0 if met and same else 1


if __name__ == "__main__":
    sys.exit(main())
