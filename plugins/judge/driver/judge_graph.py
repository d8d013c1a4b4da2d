"""Objects as a flat table of plain data, so that sharing, cycles and any depth survive the trip.

A row is a kind, some items and a detail. An item is an atom, or the number of a row in a tuple.
A reply is numbered as its request was, so it can say how the request's objects have changed.
"""

import judge_values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Protocol

    type Row = tuple[str, list[Any], Any]
    type Table = tuple[list[Any], dict[int, Row]]

    class Side(Protocol):
        """What a process decides about the objects that are not data."""

        shared: dict[str, type]

        def is_copied(self, value: object) -> bool: ...
        def is_lent(self, value: object) -> bool: ...
        def named_tuple(self, name: str, fields: tuple[str, ...]) -> Any: ...
        def refer_to(self, value: object) -> tuple[str, Iterable[Any], Any]: ...
        def resolve(self, kind: str, items: list[Any], detail: Any) -> Any: ...


ATOMS = frozenset({type(None), bool, int, float, str, bytes})
ROW_WEIGHT = 30
_BUILT_IN = {"list": list, "dict": dict, "set": set, "bytearray": bytearray}
_MAPPINGS = ("dict", "Counter", "OrderedDict", "defaultdict")
_FILLED = frozenset({*_BUILT_IN, *_MAPPINGS, "deque", "object"})
"""The kinds that are made empty and then filled, so that they can hold themselves."""
_CHANGEABLE = _FILLED | {"array.array", "numpy.ndarray", "pandas.DataFrame", "pandas.Series"}
_BASES: dict[str, Any] = {
    "int": int.__int__,
    "float": float.__float__,
    "str": str.__str__,
    "bytes": bytes.__bytes__,
}
"""What gives the plain value of an instance of a subclass."""
_PLAIN = {*_FILLED, *_BASES, "tuple", "frozenset"} - {"object"}
_kinds: dict[type, str | None] = {
    list: "list",
    tuple: "tuple",
    dict: "dict",
    set: "set",
    type(lambda: None): None,
}


def kind_of(cls: type) -> str | None:
    """The kind of data that a class's instances are, by the nearest base that is one."""
    if cls not in _kinds:
        _kinds[cls] = None
        for base in cls.__mro__:
            package = str(base.__module__).partition(".")[0]
            if package == "numpy" and issubclass(cls, __import__("numpy").generic):
                # Some of NumPy's scalars have `float` or `str` as a nearer base.
                _kinds[cls] = "numpy.generic"
            elif f"{package}.{base.__name__}" in judge_values.PARTS:
                _kinds[cls] = f"{package}.{base.__name__}"
            elif package in ("builtins", "collections") and base.__name__ in _PLAIN:
                _kinds[cls] = base.__name__
            else:
                continue
            break
    return _kinds[cls]


class Graph:
    """The objects of one request and its reply."""

    def __init__(self, side: Side, first: int = 0) -> None:
        self._side = side
        self._first = first
        self._objects: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        """Each object's row, by its identity."""
        self._rows: dict[int, Row] = {}
        """The rows as both sides know them."""
        self._unwritten: list[int] = []

    def write(self, values: Iterable[object]) -> Table:
        """The table of some objects, with the rows that are new and those that have changed."""
        known = self._rows
        self._unwritten = [number for number, row in known.items() if row[0] in _CHANGEABLE]
        items = list(map(self._item, values))
        rows = {}
        while self._unwritten:
            number = self._unwritten.pop()
            row = self._row(self._objects[number])
            if number not in known or _differs(row, known[number]):
                rows[number] = row
        known.update(rows)
        return items, rows

    def can_change(self) -> bool:
        return any(row[0] in _CHANGEABLE for row in self._rows.values())

    def weight(self) -> float:
        """The work of looking for changes, in items. That of an array or a frame is not known."""
        if any(row[0] in _CHANGEABLE and row[0] not in _FILLED for row in self._rows.values()):
            return float("inf")
        return sum(ROW_WEIGHT + len(row[1]) for row in self._rows.values())

    def _item(self, value: object) -> object:
        if type(value) in ATOMS:
            return value
        number = self._numbers.get(id(value))
        if number is None:
            number = self._first + len(self._objects)
            self._keep(number, value)
            self._unwritten.append(number)
        return (number,)

    def _keep(self, number: int, value: object) -> None:
        self._objects[number] = value
        self._numbers[id(value)] = number

    def _row(self, value: Any) -> Row:
        kind = kind_of(type(value))
        detail: Any = None
        items: Iterable[Any]
        if kind is None and self._side.is_copied(value):
            kind = "object"
            items = [*vars(value), *vars(value).values()]
            detail = type(value).__name__
        elif kind is None or self._side.is_lent(value):
            kind, items, detail = self._side.refer_to(value)
        elif kind in _BASES:
            return "atom", [_BASES[kind](value)], None
        elif "." in kind:
            return kind, [], Graph(self._side).write(judge_values.PARTS[kind](value))
        elif kind in _MAPPINGS:
            items = [*value.keys(), *value.values()]
            detail = self._item(value.default_factory) if kind == "defaultdict" else None
        else:
            items = value
            if kind == "deque":
                detail = value.maxlen
            elif kind == "tuple" and hasattr(value, "_fields"):
                detail = type(value).__name__, value._fields
        items = list(items)
        if not ATOMS.issuperset(map(type, items)):
            items = list(map(self._item, items))
        return kind, items, detail

    def read(self, table: Table) -> list[Any]:
        """The objects that a table stands for. Those that it names again are changed in place."""
        items, rows = table
        if not rows:
            return self._values(items)
        changed = [number for number in rows if number in self._rows]
        for number in changed:
            if rows[number][0] != self._rows[number][0] or rows[number][0] not in _CHANGEABLE:
                raise ValueError("an argument cannot change in that way")
        self._rows.update(rows)
        filled = [number for number, row in rows.items() if row[0] in _FILLED]
        for number in filled:
            if number not in self._objects:
                self._keep(number, self._empty(rows[number]))
        # An object's hash may depend on its attributes, so those come first.
        for number in sorted(filled, key=lambda number: rows[number][0] != "object"):
            self._fill(self._objects[number], rows[number])
        for number in changed:
            kind = rows[number][0]
            if kind not in _FILLED:
                judge_values.overwrite(kind, self._objects[number], self._build(rows[number]))
        return self._values(items)

    def _value(self, item: Any) -> Any:
        if type(item) is not tuple:
            return item
        number = item[0]
        if number not in self._objects:
            self._keep(number, self._build(self._rows[number]))
        return self._objects[number]

    def _values(self, items: list[Any]) -> list[Any]:
        return list(map(self._value, items)) if tuple in map(type, items) else items

    def _empty(self, row: Row) -> Any:
        kind, _, detail = row
        if kind == "object":
            return object.__new__(self._side.shared[detail])
        if kind in _BUILT_IN:
            return _BUILT_IN[kind]()
        cls = getattr(__import__("collections"), kind)
        return cls(maxlen=detail) if kind == "deque" else cls()

    def _fill(self, target: Any, row: Row) -> None:
        kind, items, detail = row
        values = self._values(items)
        if kind == "object" or kind in _MAPPINGS:
            half = len(values) // 2
            members = dict(zip(values[:half], values[half:], strict=True))
            if kind == "object":
                # An attribute must not take the place of a method of the tests' own class.
                for name in [one for one in members if callable(getattr(type(target), one, None))]:
                    del members[name]
                target = vars(target)
            elif kind == "defaultdict":
                target.default_factory = self._value(detail)
            target.clear()
            target.update(members)
        else:
            target.clear()
            (target.update if kind == "set" else target.extend)(values)

    def _build(self, row: Row) -> Any:
        kind, items, detail = row
        values = self._values(items)
        if kind == "tuple":
            return tuple.__new__(self._side.named_tuple(*detail) if detail else tuple, values)
        if kind == "frozenset":
            return frozenset(values)
        if kind == "atom":
            return values[0]
        if "." in kind:
            return judge_values.build(kind, Graph(self._side).read(detail))
        return self._side.resolve(kind, values, detail)


def _differs(row: Row, known: Row) -> bool:
    if row[0] == "set":  # Each process has its own order.
        return {(type(one), one) for one in row[1]} != {(type(one), one) for one in known[1]}
    return row != known or list(map(type, row[1])) != list(map(type, known[1]))
