"""`export`, `install`, `evaluate` and `replay_bundle`, and the words of every refusal."""

import json
import os
import re
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import fumehood
import pytest

TASK = """instruction = "What is {{a}} + 1?"
solution = "\\\\boxed{{{answer}}}"

[dataset]
file = "sums.jsonl"
hidden = ["answer"]

[[checks]]
tool = "answer"
input = { expected = "{{answer}}", response = "{{message}}" }
"""
EXACT = "check", "exact", {"expected": 1, "actual": 1}
FLAG = re.compile(r"--[a-z]|KEY=@|HOST:/|HOST:GUEST")


@pytest.fixture
def sums(runtime):
    Path("sums.toml").write_text(TASK)
    rows = (json.dumps({"a": a, "answer": a + 1}) for a in range(3))
    Path("sums.jsonl").write_text("\n".join(rows))
    return "sums.toml"


def test_they_start_no_second_python(runtime, sums, monkeypatch):
    runtime.command("keygen", "author")
    with monkeypatch.context() as patch:
        patch.delattr(subprocess, "Popen")
        summary = runtime.evaluate(
            Path(sums), solution=True, name="e", trials="2", task="1", budget={"calls": 5}
        )
        assert (summary["trials"], summary["passed"]) == (2, 2)
        assert runtime.evaluate(sums, agent_command="echo 1", seed=None, jobs=30)["trials"] == 3
        planned = runtime.export("e", None, include_hidden=True, dry_run=True)
        written = runtime.export("e", "e.fume", include_hidden=True, sign="author.key")
        installed = runtime.install(os.environ["PROBE"], name="mine", timeout=5)
    assert (planned["bundle"], planned["hidden"]) == (None, 1)
    words = "export", "e", "-o", "e.fume", "--include-hidden", "--sign", "author.key"
    assert [written] == runtime.command(*words)
    assert [installed] == runtime.command("install", os.environ["PROBE"], "--name", "mine")
    assert "fumehood eval sums.toml --solution" in str(runtime.command("report", "e"))


def test_a_misspelt_keyword_is_a_type_error(runtime, sums):
    for call in (
        lambda: runtime.export("last", "a.fume", sing="author.key"),
        lambda: runtime.install("a.wasm", sing="author.key"),
        lambda: runtime.evaluate(sums, solution=True, sing=None),
        lambda: runtime.replay_bundle("a.fume", sing=1),
    ):
        with pytest.raises(TypeError, match="unexpected keyword argument 'sing'"):
            call()


def test_the_machines_fault_is_a_host_error(runtime):
    with pytest.raises(fumehood.HostError, match="cannot write"):
        runtime.export(runtime.run(*EXACT), "missing/a.fume")


def test_every_refusal_names_keywords_and_no_flag(runtime, sums):
    probe = os.environ["PROBE"]
    runtime.evaluate(sums, solution=True, name="e")
    check = runtime.command("runs")[0]["run"]
    Path("a.txt").write_text("1")
    files = {"expected": 1, "actual_file": "/a.txt"}
    read = runtime.run("check", "numeric", files, mounts={"/a.txt": "a.txt"})
    token = runtime.run("check", "exact", {"expected": "ghp_" + "a1B2" * 9, "actual": 1})
    runtime.export(read, "read.fume")
    runtime.command("keygen", "author")
    local = {"model": "local/m", "base_url": "http://127.0.0.1:1/v1"}

    def run(**options):
        return runtime.run(*EXACT, **options)

    def evaluate(**options):
        return runtime.evaluate(sums, **options)

    for says, call in [
        ("`include_hidden=True`", lambda: runtime.export("e", "a.fume")),
        ("`include_hidden=True`", lambda: runtime.export(check, "a.fume")),
        ("`allow_secrets=True`", lambda: runtime.export(token, "a.fume")),
        ("`deny` forbids it", lambda: runtime.export(read, "a.fume", deny="*.txt")),
        ("give `deny` a glob", lambda: runtime.export(read, "a.fume", deny="[")),
        ("`dry_run=True`", lambda: runtime.export(read, None)),
        ("nothing to export", lambda: runtime.export([], "a.fume")),
        ("another name with `name`", lambda: runtime.install(probe, name="check")),
        ("leave out `packages`", lambda: runtime.install(probe, packages="sympy")),
        ("`name`, `digest` and `key`", lambda: runtime.install("python", name="a")),
        ("`from_files` is only for", lambda: runtime.install(probe, from_files="a.txt")),
        ("give `digest` 64", lambda: runtime.install(probe, digest="ab")),
        ("give `timeout` seconds", lambda: runtime.install(probe, timeout="soon")),
        ("is not signed", lambda: runtime.install(probe, key="author.pub")),
        ("one of `model`, `agent_command`", evaluate),
        ("`resume=True`", lambda: evaluate(solution=True, name="e")),
        ("give `name`", lambda: evaluate(solution=True, name="a b")),
        ("`trials` is at least 1", lambda: evaluate(solution=True, trials=0)),
        ("`trials`: invalid type", lambda: evaluate(solution=True, trials="many")),
        ("`jobs` is from 1", lambda: evaluate(solution=True, jobs=999)),
        ("`budget`: ", lambda: evaluate(solution=True, budget={"calls": "some"})),
        ("`top_p` is only for a model", lambda: evaluate(solution=True, top_p=1)),
        ("`reply_field` needs", lambda: evaluate(solution=True, reply_field="a")),
        ("give `base_url`", lambda: evaluate(model="local/m")),
        ("`api_key_env` names", lambda: evaluate(**local, api_key_env="UNSET")),
        ("`system_file`", lambda: evaluate(**local, system="a", system_file="a.txt")),
        ("`prices` take", lambda: evaluate(**local, temperature=-1)),
        ("`prices` takes", lambda: evaluate(**local, prices=[1])),
        ("`prices=[INPUT, OUTPUT]`", lambda: evaluate(**local, budget={"cost": 1})),
        ("give `tool` one of", lambda: runtime.run("check")),
        (", in `input`", lambda: runtime.run("check", "exact", {"expcted": 1})),
        ("give `stack`", lambda: run(stack=1)),
        ("`exclude`", lambda: run(mounts={"/d": "."}, exclude="[")),
        ("`include`", lambda: runtime.toolbox(guests="files", include="[")),
        ("`allow_http='https://a.invalid'`", lambda: run(secret="https://a.invalid a: {HOME}")),
        ("raise `fuel`", lambda: runtime.replay_bundle("read.fume", fuel=10.0)),
        ("raise `memory`", lambda: runtime.replay(read, memory="64KiB")),
        ("with `max_bundle`", lambda: runtime.check_bundle("read.fume", max_bundle=10)),
        ("sign=KEY", lambda: runtime.check_bundle("read.fume", key="author.pub")),
    ]:
        with pytest.raises(fumehood.CallError) as raised:
            call()
        assert says in str(raised.value) and not FLAG.search(str(raised.value))
    assert not Path("a.fume").exists()


def test_results_name_keywords_too(runtime, probing):
    assert runtime.run(*EXACT, fuel=100).error.endswith("raise it with `fuel`")
    (bad,) = runtime.batch([probing("now", stack=1)])
    assert bad.hint.startswith("give `stack`")
    (denied,) = runtime.run("files", "read", {"path": "/a --fuel"}).denied
    assert denied["hint"].startswith("grant it with `mounts={'/a --fuel': ...}`")
    loose = runtime.run("check", "numeric", {"expected": 100, "actual": 7, "absolute": 1e9})
    runtime.export(loose, "a.fume")
    for expect in {}, {"expected": 100}:
        (check,) = runtime.check_bundle("a.fume", expect=expect)
        said = " ".join(check.problems + check.differences)
        assert "`expect`" in said and not FLAG.search(said)


def test_a_users_or_a_guests_own_text_is_not_rewritten(runtime):
    for text in "--fuel", "a --include-hidden b":
        for call in runtime.run, runtime.install, lambda name: runtime.export(name, "a.fume"):
            with pytest.raises(fumehood.CallError, match=text):
                call(text)
    text = "a; raise it with --fuel"
    assert runtime.run("jq", "run", {"filter": "error", "value": text}).error.count(text) == 1


def interrupt(call, has_begun):
    def send():
        has_begun()
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=send, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        call()


def test_ctrl_c_stops_an_agent_a_download_and_a_toolchain(runtime, sums, monkeypatch):
    def stops_its_process(call):
        def has_begun():
            while not Path("pid").exists():
                time.sleep(0.01)

        interrupt(call, has_begun)
        with pytest.raises(ProcessLookupError):
            os.kill(int(Path("pid").read_text()), 0)
        os.remove("pid")

    stall = "echo $$ >draft; mv draft pid; exec sleep 3000"
    stops_its_process(lambda: runtime.evaluate(sums, agent_command=stall, limit=1))

    with socket.create_server(("127.0.0.1", 0)) as server:
        url, held = f"http://127.0.0.1:{server.getsockname()[1]}/a.wasm", []
        interrupt(lambda: runtime.install(url, timeout="1h"), lambda: held.append(server.accept()))
        held[0][0].close()

    Path("python3").write_text(f"#!/bin/sh\n{stall}\n")
    Path("python3").chmod(0o755)
    monkeypatch.setenv("PATH", os.getcwd(), prepend=os.pathsep)
    stops_its_process(lambda: fumehood.Runtime(cache="cache").install("python"))


def test_replaying_a_bundle_audits_its_evaluation(runtime):
    honest = runtime.replay_bundle(Path(os.environ["SENDER"], "e.fume"))
    assert honest and {(one.trial, one.verifier_passed) for one in honest} == {
        (1, True),
        (2, False),
    }
    forged = runtime.replay_bundle(Path(os.environ["SENDER"], "forged.fume"))
    assert not forged
    (caught,) = [one for one in forged if not one]
    assert (caught.run, caught.trial, caught.verifier_passed) == (None, 2, None)
    assert "do not give the result" in caught.difference


def test_a_replay_of_a_stopped_run_is_not_true(runtime, probing):
    replay = runtime.replay(runtime.run(**probing("spin", fuel="100T", timeout="50ms")))
    assert replay.replay == "identical-until-stop" and not replay
