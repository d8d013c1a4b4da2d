"""For TRL: any verifier as one of a trainer's `reward_funcs`."""

from collections.abc import Mapping, Sequence
from typing import Any

from fumehood._calls import Path
from fumehood._result import Result
from fumehood._runtime import Runtime
from fumehood._training import fields_of, reply_in

__all__ = ["RewardFunction"]


class RewardFunction:
    """Grades each batch of completions in parallel, by the rules of `Runtime.reward`.

    In `input`, `{{completion}}` is the reply's text, and `{{prompt}}` and `{{COLUMN}}` are the row's.
    The options are those of `Runtime.run`.
    """

    def __init__(
        self,
        guest: Path,
        tool: str | None,
        input: Mapping[str, Any],
        *,
        partial: bool = False,
        runtime: Runtime | None = None,
        jobs: int | None = None,
        **options: Any,
    ) -> None:
        self.runtime = runtime or Runtime()
        self.results: list[Result] = []
        """The last batch's results, which `runtime` can replay."""
        self._reward = self.runtime.reward(guest, tool, partial=partial, **options)
        self._input = dict(input)
        self._jobs = jobs
        self.__name__ = self._reward.__name__

    def __call__(
        self, prompts: Sequence[Any] | None = None, completions: Sequence[Any] = (), **columns: Any
    ) -> list[float | None]:
        # A trainer passes its own state and functions beside the data set's columns.
        lists = {
            name: column
            for name, column in {**columns, "prompt": prompts}.items()
            if isinstance(column, list | tuple) and len(column) == len(completions)
        }

        def fields(index: int) -> dict[str, Any]:
            row = {name: column[index] for name, column in lists.items()}
            return fields_of(self._input, {**row, "completion": reply_in(completions[index])})

        self.results = list(self._reward._results(range(len(completions)), fields, self._jobs))
        return [self._reward._of_row(result) for result in self.results]
