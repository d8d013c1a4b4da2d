"""Prints the public names and signatures of the wheel and of the SDK for Python plugins."""

import ast
from pathlib import Path

WHEEL = Path("host/python/fumehood")
SDK = Path("plugin-sdk/python/fumehood_sdk")


def is_public(name):
    return not name.startswith("_") or name in ("__init__", "__call__", "__enter__", "__bool__")


def listed(owner, node):
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and is_public(node.name):
        kind = " async" if isinstance(node, ast.AsyncFunctionDef) else ""
        returns = ast.unparse(node.returns) if node.returns else ""
        if not (ast.get_docstring(node) or "").startswith("Private"):
            yield f"{owner}.{node.name}({ast.unparse(node.args)}) -> {returns}{kind}"
        for part in ast.walk(node):
            is_set = isinstance(part, ast.Attribute) and isinstance(part.ctx, ast.Store)
            if is_set and ast.unparse(part.value) == "self" and is_public(part.attr):
                yield f"{owner}.{part.attr}"
    elif isinstance(node, ast.ClassDef):
        yield f"{owner}.{node.name}({', '.join(map(ast.unparse, node.bases))})"
        for member in node.body:
            yield from listed(f"{owner}.{node.name}", member)
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
        if is_public(name):
            yield f"{owner}.{name}"


for package in WHEEL, SDK:
    trees = {path: ast.parse(path.read_text()).body for path in package.rglob("*.py")}
    for path, body in trees.items():
        parts = path.relative_to(package.parent).with_suffix("").parts
        module = [part for part in parts if part != "__init__"]
        if any(part.startswith("_") for part in module):
            continue
        stated = [node.value for node in body if ast.unparse(node).startswith("__all__ =")]
        if stated:
            names = ast.literal_eval(stated[0])
            body = [
                node
                for tree in trees.values()
                for node in tree
                if getattr(node, "name", "") in names
            ]
        for node in body:
            if hasattr(node, "name") and is_public(node.name):
                print(*listed(".".join(module), node), sep="\n")
