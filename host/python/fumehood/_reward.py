"""A verifier as a reward function."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from fumehood import _calls
from fumehood._calls import Call, Path
from fumehood._errors import CallError, HostError
from fumehood._literals import Literals
from fumehood._result import Result

if TYPE_CHECKING:
    from fumehood._runtime import Runtime

Row = TypeVar("Row")

SURROGATE = re.compile("[\ud800-\udfff]")


class Reward:
    """Gives 1.0 for a pass and 0.0 for anything else that the verifier does.

    A deadline or a fault of the machine gives None, so that no reward depends on the load. With
    `partial`, a fail gives the verifier's score. A call that is itself wrong raises `CallError`.
    """

    def __init__(
        self,
        runtime: "Runtime",
        guest: Path,
        tool: str | None,
        partial: bool,
        options: dict[str, Any],
    ) -> None:
        """Private: use `Runtime.reward`."""
        tools = runtime.describe(guest)["tools"]
        named = [one for one in tools if one["name"] == tool or (tool is None and len(tools) == 1)]
        if not (named and named[0]["verifier"]):
            verifiers = ", ".join(one["name"] for one in tools if one["verifier"]) or "none"
            raise CallError(f"{guest} has no verifier {tool or ''}".strip(), f"it has {verifiers}")
        self._runtime = runtime
        self._partial = partial
        self._literals = Literals(named[0]["input_schema"])
        self._own = {**options, "guest": guest, "tool": named[0]["name"]}
        self.__name__ = f"{guest}_{named[0]['name']}"

    def __call__(self, /, **fields: Any) -> float | None:
        try:
            return self._of(self._runtime.run(**self._call(fields)))
        except HostError as error:
            warnings.warn(f"no reward: {error}", RuntimeWarning, stacklevel=2)
            return None

    async def acall(self, /, **fields: Any) -> float | None:
        """The same for asyncio."""
        try:
            return self._of(await self._runtime.arun(**self._call(fields)))
        except HostError as error:
            warnings.warn(f"no reward: {error}", RuntimeWarning, stacklevel=2)
            return None

    def map(
        self, inputs: Iterable[Mapping[str, Any]], *, jobs: int | None = None
    ) -> Iterator[float | None]:
        """The rewards for many inputs, as a batch. If the store fails, that raises `HostError`.

        An input that is wrong gets 0.0, with a warning, and the rest go on.
        """
        return map(self._of_row, self._results(inputs, dict, jobs))

    def _results(
        self, rows: Iterable[Row], fields: Callable[[Row], Mapping[str, Any]], jobs: int | None
    ) -> Iterator[Result]:
        """A result for each row, even one whose fields cannot be made."""

        def call(row: Row) -> Call | CallError:
            try:
                return self._call(fields(row))
            except CallError as error:
                return error
            except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
                return CallError(f"the row is no input: {error}", "an input is a dict of fields")

        return _calls.stream(self._runtime._batch(jobs), map(call, rows))

    def _of_row(self, result: Result) -> float | None:
        """The reward for one of many results. None would let a reply escape a 0 by spoiling its row."""
        if result.run is None and result.fault == "call":
            message = f"{self.__name__} cannot take a row, which counts as 0: {result.error!r:.300}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
            return 0.0
        return self._of(result)

    def _call(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """The call for some fields, laid over the reward's own `input`."""
        # A model's text may hold half a character, which no JSON can carry.
        whole = {
            key: SURROGATE.sub("\ufffd", value) if _is_wide(value) else value
            for key, value in fields.items()
        }
        given = {**(self._own.get("input") or {}), **whole}
        try:
            return {**self._own, "input": self._literals.added_to(given)}
        except (TypeError, ValueError, RecursionError) as error:
            raise CallError(f"a case cannot be written: {error}", "give it as `tests`") from None

    def _of(self, result: Result) -> float | None:
        """The reward for the result of such a call."""
        if result.fault == "host":
            warnings.warn(f"no reward: {result.error!r}", RuntimeWarning, stacklevel=3)
            return None
        if result.outcome in ("timeout", "cancelled"):
            return None
        if result.require_run().outcome == "error":
            # It may be the task that is wrong, and then every reward is 0.
            message = f"{self.__name__} returned an error, which counts as 0: {result.error!r:.300}"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        if result.verdict == "pass":
            return 1.0
        score = result.output.get("score") if self._partial and result.verdict == "fail" else None
        # A fail with a full score has done all that was asked, and broken a rule.
        return float(score) if isinstance(score, int | float) and 0 < score < 1 else 0.0


def _is_wide(value: object) -> bool:
    return isinstance(value, str) and not value.isascii()
