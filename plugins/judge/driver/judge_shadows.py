"""Finds the builtins by whose names the tests mean the solution, as when the task is to write `sum`.

A solution's own `abs` or `all` could pass any check that uses it. So a builtin is the solution's only
if none of its uses has to do with another name of the solution's.
"""

import ast
import builtins
import symtable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

CHECKERS = {"abs", "all", "any", "bool", "isinstance", "issubclass", "len", "round", "type"}
"""The builtins that check the answer of another, if the two are used together."""
WINDOWS = {"compile", "dir", "eval", "exec", "globals", "input", "locals", "open", "vars"}
"""The builtins that see more than their arguments."""
PURE_MODULES = {"functools", "itertools", "math", "operator", "pytest", "string"}
FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
DEFINITIONS = *FUNCTIONS, ast.ClassDef


def meant_for_solution(tests: str, shadowed: set[str]) -> set[str]:
    """Those of the builtins that a solution redefines which the tests are about."""
    imports_names = "solution" in tests.replace("from solution import *", "")
    if imports_names and "from solution import *" not in tests:
        return set()
    table = symtable.symtable(tests, "tests", "exec")
    is_only_builtins = not imports_names and _free_names(table) <= vars(builtins).keys()
    inert = (vars(builtins).keys() - WINDOWS) | PURE_MODULES
    known = inert | {symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned()}
    used: set[str] = set()
    refused: set[str] = set()
    for group in _groups(_statements(ast.parse(tests).body), inert):
        own = group & shadowed
        used |= own
        is_closed = is_only_builtins or all(name in known or "." in name for name in group)
        if not is_closed:
            refused |= own
        elif own - CHECKERS:
            refused |= own & CHECKERS
    return used - refused


def _statements(body: list[ast.stmt]) -> Iterator[set[str]]:
    """The names of each statement, where a test's own variables have its line and a dot before them."""
    for node in body:
        if isinstance(node, ast.ClassDef) and any(map(_is_test, node.body)):
            for member in node.body:
                # Any other member of the class reaches its tests through `self`.
                yield from (
                    _statements([member]) if _is_test(member) else [_names(member) | {"self"}]
                )
        elif isinstance(node, FUNCTIONS) and _is_test(node):
            parameters = _parameters(node)
            own = _variables(node) | parameters
            marks = [_names(mark) | parameters for mark in node.decorator_list]
            for names in *marks, *map(_names, node.body):
                yield {f"{node.lineno}.{name}" if name in own else name for name in names}
        else:
            yield _names(node)


def _is_test(node: ast.stmt) -> bool:
    return isinstance(node, FUNCTIONS) and node.name.startswith("test")


def _parameters(node: ast.AST) -> set[str]:
    """The names that pytest's `parametrize` gives values to."""
    calls = [one for one in ast.walk(node) if isinstance(one, ast.Call) and one.args]
    lists = [one.args[0] for one in calls if getattr(one.func, "attr", None) == "parametrize"]
    texts = [getattr(part, "value", "") for one in lists for part in ast.walk(one)]
    return {name.strip() for text in texts if isinstance(text, str) for name in text.split(",")}


def _variables(function: ast.AST) -> set[str]:
    """The names that a function defines for itself."""
    nodes = list(ast.walk(function))[1:]
    names = {one.id for one in nodes if isinstance(one, ast.Name) and type(one.ctx) is ast.Store}
    names.update(one.name for one in nodes if isinstance(one, DEFINITIONS))
    return names.difference(*(one.names for one in nodes if isinstance(one, ast.Global)))


def _names(node: ast.AST) -> set[str]:
    """The names that some code shares with other code. `self.assertEqual` has none."""
    if isinstance(node, ast.Name):
        return {node.id}
    is_assertion = isinstance(node, ast.Attribute) and node.attr.startswith("assert")
    if is_assertion and ast.unparse(node).startswith("self.assert"):
        return set()
    names = {name for child in ast.iter_child_nodes(node) for name in _names(child)}
    if isinstance(node, (*FUNCTIONS, ast.Lambda)):
        names -= {one.arg for one in ast.walk(node.args) if isinstance(one, ast.arg)}
        names -= _variables(node)
    if isinstance(node, DEFINITIONS):
        names.add(node.name)
    for loop in getattr(node, "generators", ()):
        names -= _names(loop.target)
    return names


def _groups(statements: Iterator[set[str]], inert: set[str]) -> list[set[str]]:
    """Joins the statements that share a name which can carry a value from one to the other."""
    groups: list[set[str]] = []
    for names in dict.fromkeys(map(frozenset, statements)):
        links = names - inert
        joined = set(names).union(*(group for group in groups if group & links))
        groups = [group for group in groups if not group & links] + [joined]
    return groups


def _free_names(top: symtable.SymbolTable) -> set[str]:
    """The global names that some code uses and does not bind."""
    used: set[str] = set()
    tables = [top]
    while tables:
        table = tables.pop()
        used.update(symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
        tables += table.get_children()
    return used - {symbol.get_name() for symbol in top.get_symbols() if symbol.is_local()}
