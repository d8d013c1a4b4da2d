"""Tools for an agent."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fumehood import _calls, _native, _waiting
from fumehood._result import Result


@dataclass(frozen=True, kw_only=True)
class Tool:
    """One tool of a toolbox. All of its text is the guest's own."""

    name: str
    description: str
    input_schema: dict[str, Any]
    verifier: bool
    needs_approval: bool


class Toolbox:
    """Tools that share a workspace and a budget, as `fumehood serve` gives them."""

    def __init__(self, session: _native.Session) -> None:
        """Private: use `Runtime.toolbox`."""
        self._session = session
        self.workspace: str = session.workspace()
        """The workspace's name, for `fumehood workspace`."""
        self.tools: list[Tool] = [Tool(**tool) for tool in json.loads(session.tools())]

    def call(
        self, name: str, input: Mapping[str, Any] | None = None, *, approved: bool = False
    ) -> Result:
        """Runs a tool. One that needs approval is refused unless `approved` says that it has it."""
        return _waiting.interruptible(lambda stop: self._call(name, input, approved, stop))

    async def acall(
        self, name: str, input: Mapping[str, Any] | None = None, *, approved: bool = False
    ) -> Result:
        """`call` for asyncio."""
        return await _waiting.cancellable(lambda stop: self._call(name, input, approved, stop))

    def _call(
        self, name: str, input: Mapping[str, Any] | None, approved: bool, stop: _native.Stop
    ) -> Result:
        report, dropped = self._session.call(name, _calls.to_json(input or {}), approved, stop)
        result = Result(report)
        if dropped:
            result.report["error"] = "; ".join(filter(None, [result.error, dropped]))
        return result
