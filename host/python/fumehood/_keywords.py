"""The library's advice with Python's keywords in place of the command's flags.

A message may quote a user or a guest anywhere, so only the library's own whole phrases change in
one. A hint is the library's throughout, but for what is in quotes and what `_HINTS` carries over.
"""

import re
from collections.abc import Callable

_RENAMED = {"from": "from_files", "mount": "mounts", "overlay": "overlays", "with": "packages"}
_SWITCHES = (
    "allow_secrets",
    "fresh",
    "include_hidden",
    "keep_going",
    "plain_http",
    "resume",
    "retry_infrastructure",
    "send_seed",
    "solution",
    "update",
)

_HINTS: dict[str, Callable[[str], str]] = {
    r"--mount HOST:(.*), or pass a file as KEY=@FILE$": (
        lambda path: f"`mounts={{{path!r}: ...}}`, or pass its content in `files`"
    ),
    r"--mount HOST:(/.*)$": lambda path: f"`mounts={{{path!r}: ...}}`",
    r"--allow-http '?([^']*://.*?)'?$": lambda grant: f"`allow_http={grant!r}`",
    r"--any (.+)$": lambda field: f"`any={field!r}`",
    r"--prices INPUT,OUTPUT()": lambda _: "`prices=[INPUT, OUTPUT]`",
    r"^(.* takes .*), each as KEY=VALUE or KEY=@FILE$": lambda fields: f"{fields}, in `input`",
    r"^name one after the guest: (.*)$": lambda tools: f"give `tool` one of: {tools}",
    r"`fumehood export --sign`()": lambda _: "`export(..., sign=KEY)`",
    r"^`fumehood eval --help`() describes each option$": (
        lambda _: "the keywords take what the options of `fumehood eval` do"
    ),
    r"(`[^`]*`|\"[^\"]*\")": lambda quoted: quoted,
    r"(?<![^ (])--([a-z][-a-z]*)(?: (?:HOST:GUEST|GUEST|ORIGIN))?": lambda flag: _keyword(flag),
}
"""Each pattern has one group. The first that matches at a place gives its text."""

_ANY_HINT = re.compile("|".join(_HINTS), re.DOTALL)

_PHRASES = re.compile(
    r"""
    ^--(budget|exclude|include)(?=:\ )
    | ^--trials(?=\ is\ \d+,\ and\ )
    | ^--from\ is\ only\ for\ a\ language\ runtime$
    | ^--[-a-z, ]+\ (is\ only\ for\ a\ model | is\ at\ least\ 1 | is\ from\ \d+\ to\ \d+
        | needs\ --completions | are\ both\ given | takes?\ [a-z ]*numbers[a-z ]*)$
    | (?<=\.\ )--max-tokens\ gives\ the\ model\ more\ room\.$
    | ^the\ variable\ that\ --api-key-env\ names\ is\ not\ set$
    | ^the\ replay\ needs\ more\ than\ the\ local\ --[-a-z]+\ limit\ allows$
    | ;\ (raise\ it | name\ yours | name\ your\ verifier)\ with\ --[-a-z]+$
    | ;\ state\ it\ with\ --expect,\ or\ [a-z ]+\ with\ --any(\ [^;]+)?$
    """,
    re.VERBOSE,
)


def _keyword(flag: str) -> str:
    name = _RENAMED.get(flag, flag.replace("-", "_"))
    return f"`{name}=True`" if name in _SWITCHES else f"`{name}`"


def in_hint(hint: str) -> str:
    def replace(found: re.Match[str]) -> str:
        group = found.lastindex or 1
        return list(_HINTS.values())[group - 1](found[group])

    return _ANY_HINT.sub(replace, hint)


def in_message(message: str) -> str:
    return _PHRASES.sub(lambda found: in_hint(found[0]), message)
