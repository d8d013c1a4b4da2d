"""What can be asked of an object that has been lent."""

import _operator
import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
ARITHMETIC = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split()
IN_PLACE = {f"i{name}": name for name in ARITHMETIC}
_OPERATORS = "abs contains delitem getitem index invert neg pos setitem".split()
_BUILT_IN = "aiter bool dir float format hash int iter len next repr reversed round str".split()
_METHODS = "aenter aexit enter exit fspath".split()
_OTHERS = ("anext", "copy", "instancecheck", "subclasscheck")
FORWARDED = (*COMPARISONS, *ARITHMETIC, *IN_PLACE, *_OPERATORS, *_BUILT_IN, *_METHODS, *_OTHERS)
"""The operations that a proxy asks for in its special method of the same name."""
OPTIONAL = (
    "__aenter__ __aexit__ __aiter__ __anext__ __call__ __fspath__ __iter__ __len__ __next__"
).split()
"""The special methods that a proxy has only if its object does, since code looks for them."""


def abilities(cls: type) -> tuple[str, ...]:
    """The optional methods that a class has."""
    if cls is type(abilities):
        return ("__call__",)
    bases = list(map(vars, cls.__mro__))
    return tuple([name for name in OPTIONAL for base in bases if name in base])


async def _next_of(iterator: Any) -> Any:
    return await anext(iterator)


def apply(operation: str, target: Any, *operands: Any) -> Any:
    if operation == "call":
        return target(*operands[1:], **operands[0] or {})
    if operation in ("getattr", "setattr", "delattr") or operation in _BUILT_IN:
        return getattr(builtins, operation)(target, *operands)
    if operation == "anext":
        return _next_of(target)
    if operation in _METHODS:
        return getattr(target, f"__{operation}__")(*operands)
    if operation == "instancecheck":
        return isinstance(operands[0], target)
    if operation == "subclasscheck":
        return issubclass(operands[0], target)
    if operation in ("copy", "deepcopy"):
        return getattr(__import__("copy"), operation)(target)
    if operation == "reflected" and operands[0] in ARITHMETIC:
        return apply(operands[0], operands[1], target)
    if operation not in FORWARDED:
        raise TypeError("that is no operation")
    function = getattr(_operator, operation, None) or getattr(_operator, f"{operation}_")
    return function(target, *operands)
