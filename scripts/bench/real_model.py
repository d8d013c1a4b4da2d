"""Has a real model do a task with a tool in each protocol, and replays that with its server stopped.

    python scripts/bench/real_model.py FUMEHOOD [OPTION...]

The options go to `fumehood eval`. It exits with 1 unless every trial passes and replays. The first
use needs micromamba, and downloads llama.cpp and 700 MB of weights.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
import venv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from timing import ROOT

MODEL = "ibm-granite/granite-4.0-350m"
SERVER = "llama.cpp=9222=cpu*"
CONVERTER = ["gguf==0.19.0", "huggingface-hub==2.4.0", "ml-dtypes==0.6.0", "safetensors==0.8.0"]
HOME = ROOT / ".tools/llama"
WEIGHTS = HOME / "granite.gguf"
PROTOCOLS = ["chat", "responses", "messages"]
# The word is only in the file, so no reply can have it without a call.
TASK = """instruction = "Read the file word.txt, and tell me the word that is in it."

[budget]
turns = 4

[[checks]]
tool = "schema"
input = { instance = "{{message}}", schema = { type = "string", pattern = "[Mm]armalade" } }
"""


def install() -> None:
    if not (HOME / "bin/llama-server").exists():
        create = ["micromamba", "create", "-qy", "-p", str(HOME), "-c", "conda-forge", SERVER]
        subprocess.run(create, check=True)
    if WEIGHTS.exists():
        return
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        venv.create(folder, with_pip=True)
        python = f"{folder}/bin/python"
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "--no-compile", *CONVERTER], check=True
        )
        converter = Path(__file__).with_name("granite_gguf.py")
        made = Path(folder, WEIGHTS.name)
        subprocess.run(
            [python, converter, MODEL, made], check=True, env={**os.environ, "HF_HOME": folder}
        )
        made.rename(WEIGHTS)


@contextmanager
def serve() -> Iterator[str]:
    """Serves the model on one thread, and gives the server's origin."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    origin = f"http://127.0.0.1:{port}"
    options = f"--port {port} --threads 1 --parallel 1 --ctx-size 4096 --jinja --offline".split()
    with (HOME / "server.log").open("w") as log:
        command = [str(HOME / "bin/llama-server"), "--model", str(WEIGHTS), *options]
        one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
        server = subprocess.Popen(command, stdout=log, stderr=log, env=one_thread)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        while server.poll() is None:
            with suppress(urllib.error.URLError), direct.open(f"{origin}/health"):
                break
            time.sleep(0.5)
        else:
            sys.exit(f"the server did not start; see {log.name}")
        yield origin
    finally:
        server.terminate()
        server.wait()


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    install()
    with tempfile.TemporaryDirectory() as folder:
        inputs = Path(folder, "word/inputs")
        inputs.mkdir(parents=True)
        (inputs / "word.txt").write_text("marmalade\n")
        inputs.with_name("task.toml").write_text(TASK)

        def fumehood(*words: str) -> list[Any]:
            command = [str(binary), "--store", "store", "--json", *words]
            printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
            return [json.loads(line) for line in printed.splitlines()]

        with serve() as origin:
            model = ["--model", "local/granite", "--base-url", origin, *sys.argv[2:]]
            model += ["--temperature", "0", "--max-tokens", "64"]
            for protocol in PROTOCOLS:
                fumehood("eval", "word", "--name", protocol, "--protocol", protocol, *model)

        failed = False
        for protocol in PROTOCOLS:
            (trial,) = fumehood("show", protocol)
            replays = [run["replay"] for run in fumehood("replay", protocol, "--strict")]
            fields = ["verifier_passed", "turns", "calls", "input_tokens", "output_tokens", "notes"]
            seen = {name: trial.get(name) for name in fields}
            print(protocol, seen, repr(trial["trace"]["answer"]), replays)
            failed |= not trial["verifier_passed"] or set(replays) != {"identical"}
    sys.exit(failed)


if __name__ == "__main__":
    main()
