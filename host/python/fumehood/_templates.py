"""A verifier's input, with `{{field}}` for what differs from sample to sample."""

import re
from collections.abc import Mapping
from typing import Any

from fumehood._errors import CallError

FIELD = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")


def filled(template: Any, sample: Mapping[str, Any]) -> Any:
    """A value that is exactly one field keeps its type. Nothing that is filled in is read again."""

    def look_up(match: re.Match[str]) -> Any:
        found: Any = sample
        for step in match[1].split("."):
            if not isinstance(found, Mapping) or step not in found:
                hint = f"it has {', '.join(sample)}"
                raise CallError(f"the sample has no {match[1]}", hint)
            found = found[step]
        return found

    if isinstance(template, str):
        whole = FIELD.fullmatch(template)
        return look_up(whole) if whole else FIELD.sub(lambda one: str(look_up(one)), template)
    if isinstance(template, Mapping):
        return {key: filled(value, sample) for key, value in template.items()}
    return [filled(one, sample) for one in template] if isinstance(template, list) else template
