"""Runs a whole program on its standard streams: a solution, a checker or an interactor."""

import os
import sys

import judge_blame
from judge_job import (
    OUT_OF_MEMORY,
    SOLUTION_FILE,
    compile_prelude,
    load,
    new_module,
    read_job,
    report,
    set_up,
)


def main(path: str) -> None:
    job = read_job(path)
    set_up(SOLUTION_FILE, *job["args"])
    if job["stdin"] and any(way in job["source"] for way in ("stat(", "seek(", "mmap")):
        # Stdin is a pipe, which is quicker, but has no size.
        os.dup2(os.open(job["stdin"], os.O_RDONLY), 0)
    if job["is_of_task"]:
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    try:
        prelude = compile_prelude(job["prelude"])
    except SyntaxError as error:
        report("fault", reason=f"the prelude has a {judge_blame.describe(error)}")
        sys.exit(1)
    if not job["is_of_task"]:
        # A fault counts only as the first report, so the solution cannot claim one.
        report("ready")
    try:
        load(job["prelude"], prelude, job["source"], new_module("__main__"))
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    except Exception as error:
        if lack := judge_blame.lacking(error, job["is_of_task"]):
            report("result", status="unsupported", reason=lack)
        elif job["is_of_task"] and isinstance(error, SyntaxError | NameError):
            report("fault", reason=judge_blame.describe(error))
        else:
            report("result", status="error", reason=judge_blame.describe(error))
        sys.exit(1)
