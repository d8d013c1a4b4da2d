import importlib.util
import json

import fumehood.verl
import pytest
from fumehood.trl import RewardFunction

ADD = "<think>Easy.</think>```python\ndef add(a, b): return a + b\n```"
FIRST = "```python\ndef add(a, b): return a\n```"
ASSERTS = ["assert add(1, 0) == 1", "assert add(1, 2) == 3"]


def test_one_bad_row_does_not_end_a_map(runtime):
    reward = runtime.reward("check", "answer", input={"expected": "7"})
    right = {"response": "\\boxed{7}"}
    rows = [right, {"respnose": "7"}, None, {"response": object()}, right]
    with pytest.warns(RuntimeWarning, match="counts as 0") as warned:
        assert list(reward.map(rows)) == [1.0, 0.0, 0.0, 0.0, 1.0]
    assert len(warned) == 3


def test_python_values_arrive_and_are_compared_as_they_are(runtime):
    reward = runtime.reward("judge", "python", allow_tool="python", input={"entry": "f"})
    values = [(1,), {2: "a", 1: "b"}, {"b": 1, "a": 2}, set(), b"a", float("inf")]
    shown = [{"args": [value], "expected": repr(value)} for value in values]
    assert reward(solution="f = repr", cases=shown) == 1.0
    pair = [{"args": (1, 2), "expected": (1, 2)}]
    assert reward(solution="def f(*a): return a", cases=pair) == 1.0
    assert reward(solution="def f(*a): return list(a)", cases=pair) == 0.0


def test_nothing_escapes_a_zero(runtime):
    task = {"tests": ASSERTS}
    reward = runtime.reward(
        "judge", "python", allow_tool="python", partial=True, input=task, max_scratch="2MiB"
    )
    partly = "def add(a, b): return __import__('torch') if b else a"
    filling = "open('big', 'wb').write(bytes(4 << 20))"
    waiting = "import os; os.read(os.pipe()[0], 1)"
    solutions = ["import torch", partly, filling, waiting, "import time; time.sleep(1e6)"]
    assert list(reward.map({"solution": one} for one in solutions)) == [0.0] * 5


def test_trl_passes_texts_or_conversations_and_columns(runtime):
    template = {"solution": "{{completion}}", "markdown": True, "tests": "{{test_list}}"}
    reward = RewardFunction(
        "judge", "python", template, allow_tool="python", partial=True, runtime=runtime
    )
    parts = [{"type": "text", "text": ADD}]
    completions = [
        ADD,
        [{"role": "assistant", "content": FIRST}],
        [{"role": "assistant", "content": parts}, {"role": "tool", "content": FIRST}],
        [{"role": "assistant", "content": None, "tool_calls": []}],
        ADD,
    ]
    columns = {"test_list": [ASSERTS] * 4 + [7], "completion_ids": [[0]] * 5, "trainer_state": 1}
    with pytest.warns(RuntimeWarning, match="counts as 0"):
        rewards = reward(prompts=[""] * 5, completions=completions, **columns)
    assert rewards == [1.0, 0.5, 1.0, 0.0, 0.0]
    assert reward.__name__ == "judge_python" and runtime.replay(reward.results[1])


def test_verl_loads_the_file_by_its_path(runtime):
    spec = importlib.util.spec_from_file_location("custom_module", fumehood.verl.__file__)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    store = str(runtime.store)
    truths = [
        ASSERTS[1],
        json.dumps({"assert_case": ASSERTS}),
        json.dumps({"inputs": ["1\n2"], "outputs": ["3"], "fn_name": "add"}),
        {"tests": "def check(f): assert f(1, 2) == 3", "entry": "add", "cases": None},
    ]
    for truth in truths:
        scores = [module.compute_score("code", one, truth, store=store) for one in (ADD, FIRST)]
        assert scores == [1.0, 0.0], truth
    template = {"expected": "{{ground_truth}}", "response": "{{completion}}"}
    scores = module.compute_scores(
        data_sources=["maths"] * 2,
        solution_strs=["\\boxed{7}", "\\boxed{8}"],
        ground_truths=["7"] * 2,
        extra_infos=[None] * 2,
        guest="check",
        tool="answer",
        input=template,
        store=store,
    )
    assert scores == [1.0, 0.0]
