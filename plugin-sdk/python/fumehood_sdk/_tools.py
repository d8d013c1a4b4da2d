"""The functions that the decorators registered, and the plugin contract over them."""

import inspect
import json
import typing
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, overload

from ._shapes import Misfit, Shape, Shapes, split_docstring, to_json
from ._verdict import Verdict

Function = TypeVar("Function", bound=Callable[..., Any])


class ToolError(Exception):
    """Says why a tool cannot do its work. Its message is reported with no traceback."""


@dataclass
class Tool:
    function: Callable[..., Any]
    verifier: bool
    read_only: bool

    @cached_property
    def hints(self) -> dict[str, Any]:
        return typing.get_type_hints(self.function, include_extras=True)

    @cached_property
    def input(self) -> Shape:
        parameters = inspect.signature(self.function).parameters.values()
        for parameter in parameters:
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"`{parameter}` cannot be passed by name, as each input field is")
            if parameter.name not in self.hints:
                raise TypeError(f"`{parameter.name}` needs a type, as in `{parameter.name}: str`")
        hints = {parameter.name: self.hints[parameter.name] for parameter in parameters}
        required = [each.name for each in parameters if each.default is each.empty]
        shapes = Shapes()
        return shapes.root(shapes.record(hints, required, split_docstring(self.function)[1]))

    @cached_property
    def output(self) -> Shape:
        shapes = Shapes()
        return shapes.root(shapes.of(Verdict if self.verifier else self.hints.get("return", Any)))

    def describe(self) -> dict[str, Any]:
        name = self.function.__name__
        try:
            schemas = {"input_schema": self.input.schema, "output_schema": self.output.schema}
        except (TypeError, NameError) as error:
            raise ToolError(f"the tool {name}: {error}") from None
        about = {"name": name, "description": split_docstring(self.function)[0]}
        return about | {"verifier": self.verifier, "read_only": self.read_only} | schemas

    def call(self, text: str) -> str:
        try:
            arguments = self.input.read(json.loads(text))
        except Misfit as misfit:
            raise ToolError(f"invalid input: {misfit}") from None
        result = self.function(**arguments)
        if self.verifier and not isinstance(result, Verdict):
            raise ToolError(f"a verifier returns a Verdict, and this one returned {result!r:.100}")
        try:
            return to_json(result)
        except (TypeError, ValueError) as error:
            raise ToolError(f"the output is not JSON: {error}") from None


TOOLS: dict[str, Tool] = {}


def register(function: Function, *, verifier: bool, read_only: bool) -> Function:
    name = function.__name__
    if inspect.iscoroutinefunction(function):
        raise ToolError(f"the tool {name} is async, and the sandbox has no event loop; use `def`")
    if name in TOOLS and TOOLS[name].function.__module__ != function.__module__:
        raise ToolError(f"two tools are named {name}; rename one")
    TOOLS[name] = Tool(function, verifier, read_only)
    return function


def verifier(function: Function) -> Function:
    """Exports a function that returns a `Verdict`, under its name and docstring.

    Each parameter is a field of the input, described by the docstring's `Args:` section.
    """
    return register(function, verifier=True, read_only=True)


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(*, read_only: bool = False) -> Callable[[Function], Function]: ...
def tool(function: Any = None, /, *, read_only: bool = False) -> Any:
    """Exports a function, as `verifier` does, whose output is whatever it is annotated to return.

    With `@tool(read_only=True)` it gives up the right to change a workspace.
    """

    def export(function: Function) -> Function:
        return register(function, verifier=False, read_only=read_only)

    return export(function) if function else export
