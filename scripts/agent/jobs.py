"""The jobs of scripts/check-agent. Name some to run only those."""

import asyncio
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from terminal import FUMEHOOD, Terminal, session

ROOT = Path(__file__).resolve().parent.parent.parent
HOME = ROOT / ".tools/agent"
PYTEST = "pytest==9.2.0"
LEAST_SHARE = 0.97


@dataclass
class Bug:
    """A text of one file, and the wrong one that is planted in its place."""

    file: str
    right: str
    wrong: str

    def plant(self, folder: Path) -> None:
        source = (folder / self.file).read_text()
        assert source.count(self.right) == 1 and self.wrong not in source
        (folder / self.file).write_text(source.replace(self.right, self.wrong))

    async def mend(self, terminal: Terminal) -> None:
        search = f"grep -rnF --include='*{Path(self.file).suffix}' {shlex.quote(self.wrong)} ."
        found = await terminal.type(search, shows=self.file)
        line = int(found.split(":")[1])
        await terminal.type(
            f"sed -n '{max(line - 5, 1)},{line + 5}p' {self.file}", shows=self.wrong
        )
        pattern = re.sub(r"[][.*]", r"\\\g<0>", self.wrong)
        await terminal.type(f"sed -i '{line}s/{pattern}/{self.right}/' {self.file}")
        await terminal.type("git status --short", shows=self.file)
        await terminal.type("git diff", shows=self.right)


@dataclass
class Project:
    """A source archive on PyPI, and the extras that its tests need."""

    version: str
    bug: Bug
    extras: str = ""


PROJECTS = {
    "python-dotenv": Project(
        "1.2.5",
        Bug("src/dotenv/variables.py", "default_start = end + 2", "default_start = end + 1"),
        extras="[cli]",
    ),
    "sqlparse": Project("0.6.1", Bug("sqlparse/utils.py", "val = val[1:-1]", "val = val[1:-2]")),
}


def passed(report: str) -> set[str]:
    """The tests that `pytest -v` shows as passed."""
    return set(re.findall(r"^(\S+::.*) PASSED", report, re.MULTILINE))


def prepare(name: str, project: Project) -> tuple[Path, set[str]]:
    """Downloads a project and runs its tests natively, once. Gives its folder, and those that pass."""
    home = HOME / f"{name}-{project.version}"
    source = home / "source"
    report = home / "native.txt"
    if not report.exists():
        shutil.rmtree(home, ignore_errors=True)
        subprocess.run([sys.executable, "-m", "venv", home / "native"], check=True)
        pip = [str(home / "native/bin/pip"), "--quiet"]
        download = ["download", "--no-deps", "--no-binary", name, "--dest", str(home)]
        subprocess.run([*pip, *download, f"{name}=={project.version}"], check=True)
        [archive] = home.glob("*.tar.gz")
        with tarfile.open(archive) as files:
            files.extractall(home, filter="data")
        (home / archive.name.removesuffix(".tar.gz")).rename(source)
        copy = shutil.copytree(source, home / "tested")
        subprocess.run([*pip, "install", PYTEST, f"{copy}{project.extras}"], check=True)
        path = f"{home / 'native/bin'}{os.pathsep}{os.environ['PATH']}"
        native = subprocess.run(
            ["pytest", "-v"],
            check=False,
            cwd=copy,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
        )
        assert passed(native.stdout), native
        report.write_text(native.stdout)
    return source, passed(report.read_text())


def install_python(dependencies: str) -> None:
    command = [FUMEHOOD, "install", "python", "--with", PYTEST, "--with", dependencies]
    subprocess.run(command, check=True)


async def from_pypi(name: str, folder: Path) -> None:
    project = PROJECTS[name]
    source, expected = prepare(name, project)
    install_python(f"{source}/pyproject.toml{project.extras}")
    shutil.copytree(source, folder)
    project.bug.plant(folder)
    async with session(folder) as terminal:
        await terminal.type("ls -la && head -20 README.md", shows="pyproject.toml")
        await terminal.type("pytest -x -q", shows="1 failed", fails=True)
        await project.bug.mend(terminal)
        await terminal.type("pytest -v > /tmp/tests.txt 2>&1", fails=None)
        print(await terminal.type("tail -1 /tmp/tests.txt", shows="passed"), end="")
        missed = expected - passed(await terminal.read("/tmp/tests.txt"))
    for test in sorted(missed):
        print(f"  passes only natively: {test}")
    share = 1 - len(missed) / len(expected)
    print(f"  {len(expected) - len(missed)} of {len(expected)} native passes: {share:.1%}")
    assert share >= LEAST_SHARE


async def python(folder: Path) -> None:
    shutil.copytree(ROOT / "fixtures/agent/python", folder)
    bug = Bug("stock.py", "count - amount", "count + amount")
    bug.plant(folder)
    async with session(folder) as terminal:
        await terminal.type("python3 -m unittest", shows="FAILED (failures=2)", fails=True)
        await bug.mend(terminal)
        await terminal.type("python3 -m unittest 2> /tmp/tests.txt")
        await terminal.type("tail -3 /tmp/tests.txt", shows="Ran 2 tests")


async def node(folder: Path) -> None:
    shutil.copytree(ROOT / "fixtures/agent/node", folder)
    bug = Bug("src/cart.ts", "line.cents * line.count", "line.cents + line.count")
    bug.plant(folder)
    async with session(folder) as terminal:
        await terminal.type("node --test", shows="fail 1", fails=True)
        await bug.mend(terminal)
        await terminal.type("node --test", shows="pass 3")
        await terminal.type("node src/main.ts cart.json | jq .total", shows="1250")


async def main(names: list[str]) -> None:
    if names == ["--small"]:
        names = ["python", "node"]
    else:
        os.environ.setdefault("FUMEHOOD_PLUGINS", str(HOME / "plugins"))
    own_jobs = {"python": python, "node": node}
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or [*PROJECTS, "node"]:
            print(name)
            folder = Path(scratch, name)
            await (own_jobs[name](folder) if name in own_jobs else from_pypi(name, folder))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
