from importlib.metadata import entry_points

from fumehood.inspect import tool, tools, verifier
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, use_tools

MODEL = "mockllm/model"


def evaluate(outputs, offered, scorer, target="7"):
    for output in outputs:
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    sample = Sample(input="Add 3 and 4.", target=target, metadata={"unit": "apples"})
    task = Task([sample], solver=[use_tools(offered), generate()], scorer=scorer)
    (log,) = eval(task, get_model(MODEL, custom_outputs=outputs), display="none", log_dir="logs")
    assert log.status == "success", log.error
    return log


def test_a_model_uses_a_tool_and_a_verifier_scores_it(runtime):
    outputs = [
        ModelOutput.for_tool_call(MODEL, "jq_run", {"filter": "nonsense(", "value": [3, 4]}),
        ModelOutput.for_tool_call(MODEL, "jq_run", {"filter": "add", "value": [3, 4]}),
        ModelOutput.from_content(MODEL, "\\boxed{7} {{target}}"),
    ]
    scorer = verifier("check", "answer", {"expected": "{{target}}", "response": "{{completion}}"})
    log = evaluate(outputs, [tool("jq")], scorer)
    (sample,) = log.samples
    refused, answered = [message for message in sample.messages if message.role == "tool"]
    assert refused.error and not answered.error and "7" in answered.text
    (score,) = sample.scores.values()
    assert score.value == log.results.scores[0].metrics["accuracy"].value == 1.0
    assert runtime.replay(score.metadata["run"])
    shown = runtime.command("show", score.metadata["run"])[0]
    assert shown["input"]["response"] == "\\boxed{7} {{target}}"
    called = [event.data["run"] for event in sample.events if event.event == "info"]
    assert len(called) == 2 and all(map(runtime.replay, called))


def test_every_built_in_tool_is_offered_and_a_deadline_is_unscored(runtime):
    names = [plugin["name"] for plugin in runtime.command("plugins")]
    offered = tools(runtime.toolbox(guests=names))
    outputs = [
        ModelOutput.for_tool_call(MODEL, "files_write", {"path": "a", "content": "text"}),
        ModelOutput.for_tool_call(MODEL, "files_read", {"path": "a"}),
        ModelOutput.from_content(MODEL, "apples"),
    ]
    fields = {"expected": "{{metadata.unit}}", "actual": "{{completion}}"}
    scorer = verifier("check", "exact", fields, options={"timeout": "1us"})
    (sample,) = evaluate(outputs, offered, scorer).samples
    assert "text" in sample.messages[-2].text
    (score,) = sample.scores.values()
    assert str(score.value) == "nan" and score.metadata["outcome"] == "timeout"


def test_several_targets_are_alternatives(runtime):
    scorer = verifier("check", "answer", {"expected": "{{target}}", "response": "{{completion}}"})
    for answer, value in ("2", 1.0), ("12", 0.0):
        outputs = [ModelOutput.from_content(MODEL, answer)]
        (sample,) = evaluate(outputs, [], scorer, ["1", "2"]).samples
        assert [score.value for score in sample.scores.values()] == [value]


def test_it_is_registered():
    assert entry_points(group="inspect_ai")["fumehood"].load().verifier is verifier
