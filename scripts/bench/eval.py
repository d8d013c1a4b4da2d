"""Measures 1,000 scripted trials of ten tool calls. Exits 1 past a minute or 500 MiB.

The peer is the same conversations sent by a bare client, with no tool, sandbox, check or record.
"""

import http.client
import json
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from model import Asked, Call, serve
from timing import FUMEHOOD, Sample, measure

TRIALS, CALLS = 1000, 10
MOST_SECONDS, MOST_MIB = 60, 500
TASK = """instruction = "Problem {{n}}: write the numbered notes."

[dataset]
file = "problems.jsonl"
hidden = ["last"]

[[checks]]
tool = "exact"
input = { expected = "{{last}}", actual_file = "/workspace/note-8.txt" }
"""


def script(asked: Asked) -> str | Call:
    """Writes five files and reads each back, so that no two calls are alike."""
    if asked.turn == CALLS:
        return "Done."
    path = f"note-{asked.turn // 2 * 2}.txt"
    if asked.turn % 2:
        return Call("files_read", {"path": path})
    return Call("files_write", {"path": path, "content": f"{asked.prompt.split(':')[0]}, {path}"})


def bare_client(url: str) -> Sample:
    started, cpu = time.perf_counter(), time.thread_time()
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    for n in range(TRIALS):
        messages = [{"role": "user", "content": f"Problem {n}: write the numbered notes."}]
        for _ in range(CALLS + 1):
            body = json.dumps({"model": "m", "messages": messages}).encode()
            connection.request("POST", "/v1/chat/completions", body)
            messages.append(json.load(connection.getresponse())["choices"][0]["message"])
    connection.close()
    return Sample(time.perf_counter() - started, time.thread_time() - cpu, 0)


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch, serve(script) as url:
        folder = Path(scratch)
        rows = (json.dumps({"n": n, "last": f"Problem {n}, note-8.txt"}) for n in range(TRIALS))
        (folder / "problems.jsonl").write_text("\n".join(rows))
        (folder / "task.toml").write_text(TASK)

        def fumehood(line: str, success: str) -> Sample:
            return measure([FUMEHOOD, *line.split()], success, folder / "cache", folder)

        run = f"eval task.toml --model openai/m --base-url {url}"
        fumehood(f"{run} --name warm --limit 1 --seed 1", "1 of 1 trial passed")
        samples = {
            "A bare client, only the requests": bare_client(url),
            "`eval`": fumehood(f"{run} --name e", f"{TRIALS} of {TRIALS} trials passed"),
            "`report`": fumehood("report e --json", f'"passed":{TRIALS}'),
            "`export`": fumehood("export e --include-hidden -o e.fume", "wrote e.fume"),
            "`replay` of the bundle": fumehood("replay e.fume --strict", f"{TRIALS} passed"),
        }
        stored = sum(
            file.stat().st_size for file in (folder / "store").rglob("*") if file.is_file()
        )
        bundle = (folder / "e.fume").stat().st_size

    peer, evaluated = list(samples.values())[:2]
    print(
        f"| {TRIALS:,} trials of {CALLS} calls | Time | CPU time | Peak memory | Times the client's |"
    )
    print("|---|---|---|---|---|")
    for name, sample in samples.items():
        memory = f"{sample.peak_mib:.0f} MiB" if sample.peak_mib else ""
        times = f"{sample.seconds:.1f} s | {sample.cpu_seconds:.1f} s"
        print(f"| {name} | {times} | {memory} | {sample.seconds / peer.seconds:.1f} |")
    print(f"\nThe store has {stored / 2**20:.0f} MiB, and the bundle {bundle / 2**20:.1f} MiB.")
    met = evaluated.seconds < MOST_SECONDS and evaluated.peak_mib < MOST_MIB
    print(f"Under {MOST_SECONDS} s and {MOST_MIB} MiB: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
