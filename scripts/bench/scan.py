"""Compares `scan python` with Bandit, rule by rule. Exits 1 if a target is missed.

With --list, also prints each finding that only one of the two reports.
"""

import json
import subprocess
import sys
import tempfile
import venv
from dataclasses import dataclass
from pathlib import Path

from timing import FUMEHOOD, ROOT, measure

HOME = ROOT / ".tools/scan-bench"
BANDIT = "bandit==1.9.4"
# Each release, and the folder of it that is scanned.
PACKAGES = {"Django==5.2.7": "django", "mlflow==2.9.2": "mlflow", "ansible-core==2.19.3": "ansible"}
# Bandit's tests for the same faults.
TESTS = {
    "shell-injection": "B601 B602 B604 B605",
    "sql-injection": "B608 B610 B611",
    "code-injection": "B102 B307",
    "unsafe-deserialisation": "B301 B302 B506 B614",
    "path-traversal": "B202",
    "unverified-tls": "B323 B501 B507",
    "weak-tls": "B502 B503",
    "weak-hash": "B303 B324",
    "hardcoded-credential": "B105 B106 B107",
}
# These report a call whatever its data, as `scan` does, so none of their findings may be missed.
SAME_DEFINITION = {"B301", "B302", "B303", "B323", "B324", "B501", "B614"}


@dataclass(frozen=True, order=True)
class Finding:
    rule: str
    file: str
    first: int
    last: int
    test: str = ""

    def meets(self, other: "Finding") -> bool:
        same = (self.rule, self.file) == (other.rule, other.file)
        return same and self.first <= other.last and other.first <= self.last


def install() -> None:
    pins = HOME / "pins"
    wanted = " ".join([BANDIT, *PACKAGES])
    if pins.exists() and pins.read_text() == wanted:
        return
    venv.create(HOME, clear=True, with_pip=True)
    pip = [str(HOME / "bin/pip"), "install", "--quiet", "--only-binary=:all:"]
    subprocess.run([*pip, BANDIT], check=True)
    target = ["--no-deps", "--no-compile", "--target", str(HOME / "packages")]
    subprocess.run([*pip, *target, *PACKAGES], check=True)
    pins.write_text(wanted)


def ours(package: Path, scratch: Path) -> tuple[set[Finding], float]:
    command: list[str | Path] = [FUMEHOOD, "run", "scan", "python", f"path=@{package}", "--out=out"]
    sample = measure(command, '"complete": true', HOME / "cache", scratch)
    findings = set()
    for result in json.loads((scratch / "out/python.sarif").read_text())["runs"][0]["results"]:
        place = result["locations"][0]["physicalLocation"]
        file, region = package / place["artifactLocation"]["uri"], place["region"]
        findings.add(Finding(result["ruleId"], str(file), region["startLine"], region["endLine"]))
    return findings, sample.cpu_seconds


def bandits(package: Path, scratch: Path) -> tuple[set[Finding], float]:
    rules = {test: rule for rule, tests in TESTS.items() for test in tests.split()}
    command: list[str | Path] = [HOME / "bin/bandit", "--recursive", package, "--exit-zero"]
    command += ["--ignore-nosec", "--exclude=", "--tests", ",".join(rules)]
    command += ["--format=json", "--output=bandit.json"]
    sample = measure(command, "JSON output written", HOME / "cache", scratch)
    report = json.loads((scratch / "bandit.json").read_text())
    if report["errors"]:
        sys.exit(f"Bandit could not scan {report['errors']}")
    findings = set()
    for result in report["results"]:
        lines = [result["line_number"], *result["line_range"]]
        test = result["test_id"]
        findings.add(Finding(rules[test], result["filename"], min(lines), max(lines), test))
    return findings, sample.cpu_seconds


def unmatched(findings: set[Finding], others: set[Finding]) -> set[Finding]:
    return {one for one in findings if not any(one.meets(other) for other in others)}


def main() -> int:
    install()
    found: list[set[Finding]] = [set(), set()]
    seconds = [0.0, 0.0]
    with tempfile.TemporaryDirectory() as scratch:
        # The first run compiles the plugin.
        ours(ROOT / "fixtures/scan/project", Path(scratch))
        for folder in PACKAGES.values():
            for index, tool in enumerate([ours, bandits]):
                findings, cpu_seconds = tool(HOME / "packages" / folder, Path(scratch))
                found[index] |= findings
                seconds[index] += cpu_seconds
    only_ours, only_bandits = unmatched(found[0], found[1]), unmatched(found[1], found[0])

    print("| Rule | Bandit's tests | Both | Only `scan` | Only Bandit |\n|---|---|---|---|---|")
    for rule, tests in TESTS.items():
        columns = [found[0] - only_ours, only_ours, only_bandits]
        counts = " | ".join(str(sum(one.rule == rule for one in column)) for column in columns)
        print(f"| `{rule}` | {tests} | {counts} |")
    print(f"\nCPU time: `scan` {seconds[0]:.1f} s, Bandit {seconds[1]:.1f} s")
    if "--list" in sys.argv:
        for tool_name, findings in [("scan", only_ours), ("Bandit", only_bandits)]:
            for one in sorted(findings):
                print(f"only {tool_name}: {one.rule} {one.file}:{one.first}")
    met = not any(one.test in SAME_DEFINITION for one in only_bandits)
    print(f"All of Bandit's {', '.join(sorted(SAME_DEFINITION))}: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
