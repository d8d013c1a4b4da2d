"""Python values that JSON would change, sent as source to a verifier that can take them so.

A schema that has the field `python_KEY` beside `KEY` takes a Python expression there.
"""

import math
from collections.abc import Mapping
from typing import Any

PREFIX = "python_"


class Literals:
    """Knows which of a verifier's lists have items with such fields."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        self._keys: dict[str, set[str]] = {}
        for field, part in schema.get("properties", {}).items():
            items = part.get("items") if isinstance(part, dict) else None
            name = items.get("$ref", "").rpartition("/")[2] if isinstance(items, dict) else ""
            members = schema.get("$defs", {}).get(name, {}).get("properties", {})
            if keys := {key for key in members if PREFIX + key in members}:
                self._keys[field] = keys

    def added_to(self, fields: dict[str, Any]) -> dict[str, Any]:
        for field, keys in self._keys.items():
            if isinstance(items := fields.get(field), list | tuple):
                fields[field] = [_spelt(item, keys) for item in items]
        return fields


def _spelt(item: object, keys: set[str]) -> object:
    if not isinstance(item, Mapping):
        return item
    spelt = dict(item)
    for key in keys & item.keys():
        if not _survives(item[key]):
            spelt[PREFIX + key] = _source(spelt.pop(key))
    return spelt


def _survives(value: object) -> bool:
    """Whether a value is the same after it has been an input, whose keys are sorted."""
    if isinstance(value, list):
        return all(map(_survives, value))
    if isinstance(value, dict):
        has_sorted_text = all(isinstance(key, str) for key in value) and list(value) == sorted(
            value
        )
        return has_sorted_text and all(map(_survives, value.values()))
    if isinstance(value, float):
        return math.isfinite(value)
    return not isinstance(value, tuple | set | frozenset | bytes | bytearray | complex)


def _source(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_source(key)}:{_source(one)}" for key, one in value.items()) + "}"
    for cls, form in (
        (list, "[{}]"),
        (tuple, "({})"),
        (set, "set([{}])"),
        (frozenset, "frozenset([{}])"),
    ):
        if isinstance(value, cls):
            return form.format("".join(f"{_source(one)}," for one in value))
    if hasattr(value, "tolist"):
        return _source(value.tolist())
    if type(value) in (type(None), bool, int, float, complex, str, bytes, bytearray):
        return repr(value)
    raise TypeError(f"{type(value).__name__} is not plain data")
