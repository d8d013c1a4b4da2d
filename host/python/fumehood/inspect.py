"""For Inspect AI: any tool as a tool, and any verifier as a scorer."""

import json
import math
import os
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from typing import Any

from inspect_ai.log import transcript
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import TaskState
from inspect_ai.tool import Tool, ToolDef, ToolError, ToolParams

from fumehood import CallError, HostError, Result, Runtime, Toolbox
from fumehood._calls import Path
from fumehood._templates import filled

__all__ = ["tool", "tools", "verifier"]

KEYWORDS = {"type", "description", "default", "enum", "required", "pattern", "minimum", "maximum"}


@cache
def _runtime(store: str | None) -> Runtime:
    return Runtime(store)


def tool(
    guest: Path, tool: str | None = None, *, store: Path | None = None, **options: Any
) -> Tool:
    """One of a guest's tools. The options are `Runtime.run`'s; no call leaves anything for the next."""
    runtime = _runtime(None if store is None else os.fspath(store))
    offered = runtime.describe(guest)["tools"]
    named = [one for one in offered if one["name"] == tool or (tool is None and len(offered) == 1)]
    if not named:
        names = ", ".join(one["name"] for one in offered) or "none; give a command to `tools`"
        raise CallError(f"{guest} has no tool {tool or ''}".strip(), f"it has {names}")
    (own,) = named
    stem = re.sub(r"[^\w-]", "_", os.path.splitext(os.path.basename(guest))[0])
    return _tool(
        f"{stem}_{own['name']}",
        own["description"],
        own["input_schema"],
        lambda input: runtime.arun(guest, own["name"], input, **options),
    )


def tools(toolbox: Toolbox) -> list[Tool]:
    """A toolbox's tools, less those that need approval. All who use them share its workspace."""

    def caller(name: str) -> Callable[[dict[str, Any]], Awaitable[Result]]:
        return lambda input: toolbox.acall(name, input)

    return [
        _tool(one.name, one.description, one.input_schema, caller(one.name))
        for one in toolbox.tools
        if not one.needs_approval
    ]


def _tool(
    name: str,
    description: str,
    schema: dict[str, Any],
    call: Callable[[dict[str, Any]], Awaitable[Result]],
) -> Tool:
    async def execute(**kwargs: Any) -> str:
        try:
            result = await call(kwargs)
        except CallError as error:
            raise ToolError(str(error)) from None
        transcript().info({"tool": name, "run": result.run}, source="fumehood")
        printed = result.stdout + result.stderr
        if result.error:
            raise ToolError(f"{printed}{result.error}")
        if result.output is None:
            return printed
        return json.dumps(result.output, ensure_ascii=False)

    own = _simplified(schema, schema, 8)
    properties = own.get("properties", {})
    for key, field in properties.items():
        field["description"] = field.get("description") or key
    parameters = ToolParams(properties=properties, required=own.get("required", []))
    return ToolDef(execute, name, description or name, parameters).as_tool()


def _simplified(schema: Any, root: dict[str, Any], depth: int) -> dict[str, Any]:
    """The part of a schema that Inspect has words for. The runtime checks a call against the whole."""
    if not isinstance(schema, dict) or depth == 0:
        return {}
    if "$ref" in schema:
        found: Any = root
        for step in schema["$ref"].split("/")[1:]:
            found = found.get(step) if isinstance(found, dict) else None
        rest = {key: value for key, value in schema.items() if key != "$ref"}
        return _simplified(found, root, depth - 1) | _simplified(rest, root, depth)
    own = {key: value for key, value in schema.items() if key in KEYWORDS}
    if "const" in schema:
        own["enum"] = [schema["const"]]
    if "items" in schema and "prefixItems" not in schema:
        own["items"] = _simplified(schema["items"], root, depth - 1)
    if "properties" in schema:
        fields = schema["properties"].items()
        own["properties"] = {key: _simplified(one, root, depth - 1) for key, one in fields}
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        own["anyOf"] = [_simplified(one, root, depth - 1) for one in choices]
    return own


@scorer(metrics=[accuracy(), stderr()])
def verifier(
    guest: str,
    tool: str | None,
    input: Mapping[str, Any],
    *,
    partial: bool = False,
    store: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Scorer:
    """Scores a sample as `Runtime.reward` would, and puts the run's id in the score's metadata.

    In `input`, `{{completion}}`, `{{target}}`, `{{input}}` and `{{metadata.KEY}}` are the sample's.
    """
    runtime = _runtime(store)
    reward = runtime.reward(guest, tool, partial=partial, **(options or {}))

    async def score(state: TaskState, target: Target) -> Score:
        answer = state.output.completion
        sample = {"completion": answer, "input": state.input_text, "metadata": state.metadata}
        # Several targets are alternatives, which `target.text` would run together.
        each = [filled(dict(input), sample | {"target": one}) for one in target.target or [""]]
        distinct = [one for place, one in enumerate(each) if one not in each[:place]]
        return max([await against(answer, fields) for fields in distinct], key=_rank)

    async def against(answer: str, fields: dict[str, Any]) -> Score:
        try:
            result = await runtime.arun(**reward._call(fields))
        except HostError as error:
            return Score.unscored(answer=answer, explanation=str(error))
        metadata = {"run": result.run, "outcome": result.outcome, "verdict": result.verdict}
        explanation = result.error or result.output.get("summary")
        if (value := reward._of(result)) is None:
            return Score.unscored(answer=answer, explanation=explanation, metadata=metadata)
        return Score(value=value, answer=answer, explanation=explanation, metadata=metadata)

    return score


def _rank(score: Score) -> tuple[bool, bool, float]:
    """A pass comes first, and then an unscored run, which might have been one."""
    value = score.as_float()
    return value == 1, math.isnan(value), value
