"""Checks requests against the types of OpenAI's and Anthropic's own SDKs.

The argument is a JSON file of [PROTOCOL, BODY] pairs. Each gets a line of JSON: null, or its fault.
The SDKs check nothing at run time, and pydantic lets their `Iterable` fields and unknown keys pass.
"""

import collections.abc
import json
import sys
import types
import typing
from functools import cache
from pathlib import Path
from typing import Any

import typing_extensions
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

REQUESTS = {
    "chat": CompletionCreateParamsNonStreaming,
    "responses": ResponseCreateParamsNonStreaming,
    "messages": MessageCreateParamsNonStreaming,
}
LISTS = (list, collections.abc.Iterable, collections.abc.Sequence)


@cache
def fields_of(kind: Any) -> dict[str, Any]:
    return typing_extensions.get_type_hints(kind, include_extras=True)


def first(faults: collections.abc.Iterable[str | None]) -> str | None:
    return next(filter(None, faults), None)


def object_fault(value: dict[str, Any], kind: Any, place: str) -> str | None:
    fields = fields_of(kind)
    required = [name for name in fields if typing.get_origin(fields[name]) is typing.Required]
    known = [name for name in value if name in fields]
    return (
        first(fault(value[name], fields[name], f"{place}/{name}") for name in known)
        or first(f"{place} lacks {name}" for name in required if name not in value)
        or first(f"{place}/{name} is unknown" for name in value if name not in fields)
    )


def fault(value: Any, kind: Any, place: str) -> str | None:
    """Why a value is not of a type, if it is not."""
    origin = typing.get_origin(kind)
    inner = typing.get_args(kind)
    misfit = f"{place} is not of its type"
    if kind is object:
        return None
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return fault(value, inner[0], place)
    if origin in (typing.Union, types.UnionType):
        faults = [fault(value, one, place) for one in inner]
        nearest = first(one for one in faults if one and one.endswith("is unknown"))
        return (nearest or misfit) if all(faults) else None
    if origin is typing.Literal:
        return None if value in inner else misfit
    if origin in LISTS and isinstance(value, list):
        return first(fault(item, inner[0], f"{place}/{n}") for n, item in enumerate(value))
    if origin is dict and isinstance(value, dict):
        return first(fault(item, inner[1], f"{place}/{name}") for name, item in value.items())
    if typing_extensions.is_typeddict(kind) and isinstance(value, dict):
        return object_fault(value, kind, place)
    return None if type(value) is kind or (kind is float and type(value) is int) else misfit


for protocol, body in json.loads(Path(sys.argv[1]).read_text()):
    print(json.dumps(fault(body, REQUESTS[protocol], protocol)))
