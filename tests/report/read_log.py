"""Prints an Inspect log as JSON, having read it in each way that the viewer does: read_log.py LOG."""

import sys
from pathlib import Path

from inspect_ai.log import (
    list_eval_logs,
    read_eval_log,
    read_eval_log_sample,
    read_eval_log_sample_summaries,
)


def main() -> None:
    path = sys.argv[1]
    assert len(list_eval_logs(str(Path(path).parent))) == 1
    log = read_eval_log(path)
    assert read_eval_log(path, header_only=True).results == log.results
    summaries = read_eval_log_sample_summaries(path)
    assert len(summaries) == len(log.samples or [])
    for summary in summaries:
        assert read_eval_log_sample(path, summary.id, summary.epoch).id == summary.id
    print(log.model_dump_json())


if __name__ == "__main__":
    main()
