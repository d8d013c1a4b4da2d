"""What a verifier returns."""

from dataclasses import KW_ONLY, dataclass, field, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Finding:
    """One thing that a verifier found. Lines count from 1."""

    message: str
    file: str | Path | None = None
    line: int | None = None


@dataclass(frozen=True)
class Verdict:
    """A verifier's answer, with its reasons."""

    verdict: Literal["pass", "fail", "undecided"]
    summary: str = ""
    _: KW_ONLY
    score: float | None = None
    findings: list[Finding] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def passed(cls, summary: str, **rest: Any) -> Self:
        """The submission is right. `rest` may give `score`, `findings` and `details`."""
        return cls("pass", summary, **rest)

    @classmethod
    def failed(cls, summary: str, **rest: Any) -> Self:
        """The submission is wrong."""
        return cls("fail", summary, **rest)

    @classmethod
    def undecided(cls, summary: str, **rest: Any) -> Self:
        """The verifier cannot tell. Doubt is never a pass."""
        return cls("undecided", summary, **rest)

    def at(self, file: str | PathLike[str], line: int) -> Self:
        """Adds the summary as a finding at a line of a file."""
        return replace(self, findings=[*self.findings, Finding(self.summary, fspath(file), line)])
