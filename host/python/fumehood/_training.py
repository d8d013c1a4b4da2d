"""What the adapters for trainers share."""

from collections.abc import Mapping
from typing import Any

from fumehood._templates import filled


def reply_in(completion: object) -> str:
    """A completion's text. Of a conversation, that is the last message of the assistant's."""
    if isinstance(completion, str):
        return completion
    messages: Any = [completion] if isinstance(completion, Mapping) else completion
    own = [message for message in messages if message.get("role", "assistant") == "assistant"]
    content = own[-1].get("content") if own else None
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    return content or ""


def fields_of(template: Mapping[str, Any], row: Mapping[str, Any]) -> dict[str, Any]:
    """A verifier's input for one row. A data set has None where a row lacks a column."""
    return {key: one for key, one in filled(template, row).items() if one is not None}
