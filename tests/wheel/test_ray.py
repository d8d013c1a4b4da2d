import collections
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import fumehood
import pytest

assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], (
    "Ray may start only where there is nothing but loopback"
)

PORT = 6390


def processes(marker):
    """The other processes in a network namespace, with their command lines."""
    found = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        try:
            if os.readlink(f"/proc/{entry}/ns/net") == marker and int(entry) != os.getpid():
                found[int(entry)] = Path("/proc", entry, "cmdline").read_bytes()
        except OSError:
            pass
    return found


@pytest.fixture(scope="module")
def nodes():
    """Starts two nodes, and gives each one's temporary folder."""
    namespace = os.readlink("/proc/self/ns/net")
    before = processes(namespace)
    # Short, since Ray's sockets are in it.
    root = Path(tempfile.mkdtemp(prefix="ray"))
    Path.home().joinpath("ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_AUTH_MODE="token", RAY_TMPDIR=str(root))
    command = [sys.executable, "-m", "ray.scripts.scripts"]
    common = ["--node-ip-address=127.0.0.1", "--num-cpus=1", "--object-store-memory=200000000"]
    head = ["--head", f"--port={PORT}", "--include-dashboard=false", "--disable-usage-stats"]
    try:
        subprocess.run([*command, "get-auth-token", "--generate"], check=True, capture_output=True)
        for name, own in ("a", head), ("b", [f"--address=127.0.0.1:{PORT}"]):
            (root / name).mkdir()
            variables = os.environ | {"TMPDIR": str(root / name)}
            subprocess.run(
                [*command, "start", *own, *common], check=True, env=variables, cwd=root / name
            )
        import ray

        ray.init(f"127.0.0.1:{PORT}", _node_ip_address="127.0.0.1")
        while ray.cluster_resources().get("CPU") != 2:
            time.sleep(0.1)
        yield [root / "a", root / "b"]
        ray.shutdown()
    finally:
        for process in processes(namespace).keys() - before.keys():
            os.kill(process, signal.SIGKILL)
        shutil.rmtree(root, ignore_errors=True)


@pytest.fixture
def cluster(nodes, runtime):
    from fumehood.ray import Cluster

    with Cluster(runtime, chunk=10) as cluster:
        yield cluster
    assert not [path for node in nodes for path in node.glob("fumehood-*")]


def test_run_ids_equal_the_local_ones_and_records_come_back(nodes, runtime, cluster, probing):
    Path("data/sub").mkdir(parents=True)
    Path("data/large").write_bytes(bytes(range(256)) * 1000)
    Path("data/sub/small").write_text("small")
    Path("data/sub/.env").write_text("PASSWORD=stays at home")
    Path("data/link").symlink_to("sub/small")
    Path("data/out").symlink_to("/etc/passwd")
    shutil.copy(os.environ["PROBE"], "mine.wasm")
    child = 'call mine_steps {"input":{"steps":["now"]}}'
    steps = "sum /d/large", "read /d/link", "read /d/out", "list /d", "read /i", "write /w x", child
    given = {"mounts": {"/d": "data"}, "overlays": {"/w": "data/link"}, "files": {"/i": b"\x00"}}
    calls = [probing(*steps, seed=n, allow_tool="mine.wasm", **given) for n in range(60)]
    calls[13:13] = [{"guest": "nobody"}, probing("now", fule=1), probing("now", exclude="*.key")]
    local = list(fumehood.Runtime("local").batch(calls))

    results = cluster.batch(calls)
    first = next(results)
    # The nodes have only what they were sent.
    assert [path for node in nodes for path in node.rglob(".env")] == []
    shutil.rmtree("data")
    remote = [first, *results]
    assert [one.report["line"] for one in remote[13:16]] == [14, 15, 16]
    del remote[13:16], local[13:16]
    assert [one.run for one in remote] == [one.run for one in local]
    assert all(one.outcome == "ok" for one in remote) and runtime.replay(remote[-1])
    for node in nodes:
        (folder,) = node.glob("fumehood-*")
        sizes = [path.stat().st_size for path in (folder / "objects").iterdir()]
        assert sizes.count(256_000) == sizes.count(os.path.getsize("mine.wasm")) == 1
    assert [(one.run, one.replay) for one in cluster.replay(remote)] == [
        (one.run, "identical") for one in remote
    ]


def test_a_runtime_travels_with_its_files(runtime, cluster, probing):
    with zipfile.ZipFile("tiny.whl", "w") as wheel:
        wheel.write(os.environ["PROBE"], "p/tiny.wasm")
        wheel.writestr("p/share/small", "hello")
        wheel.writestr("p/share/large", "x" * 100_000)
    package = Path("tiny.whl").read_bytes()
    Path("tiny.toml").write_text(f"""
        name = "tiny"
        summary = "a probe"
        built_by = "its makers"
        assembly.copy = {{ guest = "p/tiny.wasm", folders = {{ "/usr/tiny" = "p/share" }} }}
        [[packages]]
        registry = "pypi"
        name = "tiny"
        version = "1"
        file = "tiny.whl"
        sha256 = "{hashlib.sha256(package).hexdigest()}"
        size = {len(package)}
        unpack = ["p"]
    """)
    runtime.install("tiny.toml", from_files="tiny.whl")
    call = probing("read /usr/tiny/small", "read /usr/tiny/large", guest="tiny")
    (result,) = cluster.batch([call])
    assert result.output == ["hello", "x" * 100_000]
    assert [one.replay for one in cluster.replay([result])] == ["identical"]
    assert runtime.export(result, "thin.fume", thin=True)["size"] < 5000


def test_killing_a_worker_loses_and_duplicates_nothing(runtime, cluster, probing):
    calls = [probing("work 20000000", seed=n) for n in range(120)]
    results, killed = [], 0
    for result in cluster.batch(calls):
        results.append(result)
        if len(results) % 10 == 1 and killed < 2:
            running = processes(os.readlink("/proc/self/ns/net")).items()
            for process in [one for one, line in running if line.startswith(b"ray::run_calls")][:1]:
                os.kill(process, signal.SIGKILL)
                killed += 1
    assert killed
    local = [result.run for result in fumehood.Runtime("local").batch(calls)]
    assert [result.run for result in results] == local
    stored = collections.Counter(one["run"] for one in runtime.command("runs", "--limit=999"))
    assert stored == collections.Counter(local)


def test_an_evaluation_is_spread_and_merged(runtime, cluster):
    tasks = Path(os.environ["FIXTURES"], "tasks/safety")
    summary = cluster.evaluate(tasks, name="spread", solution=True, trials=2)
    assert (summary["name"], summary["planned"], summary["passed"]) == ("spread", 6, 6)
    runtime.evaluate(tasks, name="local", solution=True, trials=2)
    spread, local = (runtime.command("replay", name, "--strict") for name in ("spread", "local"))
    assert [one["run"] for one in spread] == [one["run"] for one in local] != []
    with pytest.raises(fumehood.CallError, match="give one of `model`"):
        cluster.evaluate(tasks, name="wrong")


def test_a_driver_that_stops_keeps_its_finished_shards(runtime, cluster, monkeypatch):
    from fumehood.ray._shards import Shards

    tasks = Path(os.environ["FIXTURES"], "tasks/safety")
    options = {"name": "e", "solution": True, "shards": 3}
    added, add = [], Shards.add

    def add_and_stop_once(self, number, bundle):
        add(self, number, bundle)
        added.append(number)
        if len(added) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Shards, "add", add_and_stop_once)
    with pytest.raises(KeyboardInterrupt):
        cluster.evaluate(tasks, **options)
    runtime.command("gc", "--max-size=0")
    runtime.command("verify")
    with pytest.raises(fumehood.CallError, match="has finished shards"):
        cluster.evaluate(tasks, **options)
    with pytest.raises(fumehood.CallError, match="was begun with"):
        cluster.evaluate(tasks, resume=True, seed=7, **options)
    assert cluster.evaluate(tasks, resume=True, **options)["passed"] == 3
    assert sorted(added) == [1, 2, 3]
    assert not list(Path(runtime.store).glob("shards-*"))
