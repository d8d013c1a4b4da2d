"""For verl: this file is a `custom_reward_function.path`, with `compute_score` as its `name`."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from fumehood._reward import Reward
from fumehood._runtime import Runtime
from fumehood._training import fields_of, reply_in

__all__ = ["compute_score", "compute_scores"]


def compute_score(
    data_source: Any, solution_str: Any, ground_truth: Any, extra_info: Any = None, **settings: Any
) -> float:
    """The reward for one reply. The settings, verl's `reward_kwargs`, are those of `compute_scores`."""
    return compute_scores([data_source], [solution_str], [ground_truth], [extra_info], **settings)[
        0
    ]


def compute_scores(
    data_sources: Sequence[Any],
    solution_strs: Sequence[Any],
    ground_truths: Sequence[Any],
    extra_infos: Sequence[Any] | None = None,
    *,
    guest: str = "judge",
    tool: str | None = "python",
    input: Mapping[str, Any] | None = None,
    partial: bool = False,
    store: str | None = None,
    options: Mapping[str, Any] | None = None,
    **_: Any,
) -> list[float]:
    """The rewards for a batch, in parallel. verl has no way to skip a sample, so None is 0.0.

    In `input`, `{{completion}}`, `{{ground_truth}}`, `{{data_source}}` and `{{extra_info.KEY}}` are
    the row's. With no `input`, the ground truth is the judge's tests or cases. `options` are those
    of `Runtime.run`.
    """
    granted = {"allow_tool": "cc" if tool == "cpp" else "python"} if guest == "judge" else {}
    reward = _reward(guest, tool, partial, store, json.dumps({**granted, **(options or {})}))

    def fields(index: int) -> dict[str, Any]:
        reply = reply_in(solution_strs[index])
        if input is None:
            task = _task_in(ground_truths[index])
            return {"markdown": True, "fail_fast": not partial, **task, "solution": reply}
        row = {
            "completion": reply,
            "ground_truth": ground_truths[index],
            "data_source": data_sources[index],
            "extra_info": None if extra_infos is None else extra_infos[index],
        }
        return fields_of(input, row)

    results = reward._results(range(len(solution_strs)), fields, None)
    return [reward._of_row(result) or 0.0 for result in results]


@cache
def _reward(guest: str, tool: str | None, partial: bool, store: str | None, options: str) -> Reward:
    return Runtime(store).reward(guest, tool, partial=partial, **json.loads(options))


def _task_in(truth: Any) -> dict[str, Any]:
    """The judge's fields for a ground truth: tests, cases, verl's own forms, or those fields."""
    value = truth.tolist() if hasattr(truth, "tolist") else truth
    if isinstance(truth, str):
        with suppress(ValueError):
            value = json.loads(truth)
    if isinstance(value, str):
        return {"tests": value}
    if isinstance(value, list):
        return {"tests": value} if all(isinstance(one, str) for one in value) else {"cases": truth}
    given = {key: one for key, one in dict(value).items() if one is not None}
    if "assert_case" in given:
        return {"tests": given["assert_case"]}
    # A text is passed on as it is, which keeps the order of its keys.
    return {"cases": truth} if "inputs" in given else given
