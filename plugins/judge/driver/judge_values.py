"""Values of the library, NumPy and pandas, taken apart into data and built again.

A builder gets parts that the solution chose, so each calls only a fixed constructor.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    type Parts = Callable[[Any], tuple[Any, ...]]


def _fields(names: str) -> Parts:
    return lambda value: tuple(getattr(value, name) for name in names.split())


def _zone(value: Any) -> object:
    """A time's zone, as the fixed offset that it has at that time."""
    offset = value.utcoffset()
    return None if offset is None else __import__("datetime").timezone(offset, value.tzname())


def _array_parts(array: Any) -> tuple[Any, ...]:
    if array.dtype.hasobject or array.dtype.kind == "T":
        return "O", array.shape, array.ravel().tolist()
    return array.dtype.descr if array.dtype.names else array.dtype.str, array.shape, array.tobytes()


def _array(numpy: Any, dtype: Any, shape: tuple[int, ...], data: Any) -> Any:
    if dtype == "O":
        return numpy.fromiter(data, object, len(data)).reshape(shape)
    return numpy.frombuffer(bytearray(data), dtype).reshape(shape)


def _column(values: Any) -> tuple[Any, Any]:
    """The items of a series or an index, and their type."""
    dtype = values.dtype
    if dtype.name == "category":
        return values.array, None
    if type(dtype).__module__.startswith("numpy"):
        return values.to_numpy(), dtype.name
    return list(values), str(dtype)


def _frame_parts(frame: Any) -> tuple[Any, ...]:
    return frame.index, frame.columns, [_column(column) for _, column in frame.items()]


def _frame(pandas: Any, index: Any, names: Any, columns: list[Any]) -> Any:
    series = {
        place: pandas.Series(data, dtype=dtype) for place, (data, dtype) in enumerate(columns)
    }
    frame = pandas.DataFrame(series, index=range(len(index)))
    frame.index = index
    frame.columns = names
    return frame


def _index(pandas: Any, column: Any, name: Any, frequency: str | None) -> Any:
    index = pandas.Index(column[0], dtype=column[1], name=name, tupleize_cols=False)
    return type(index)(index, freq=frequency) if frequency else index


_TIME = _fields("hour minute second microsecond")
_DATE = _fields("year month day")
_RANGE = _fields("start stop step")

PARTS: dict[str, Parts] = {
    "builtins.complex": _fields("real imag"),
    "builtins.range": _RANGE,
    "builtins.slice": _RANGE,
    "builtins.dict_keys": lambda view: (list(view),),
    "builtins.dict_items": lambda view: (list(view),),
    "array.array": lambda array: (array.typecode, array.tolist()),
    "datetime.date": _DATE,
    "datetime.datetime": lambda time: (*_DATE(time), *_TIME(time), _zone(time)),
    "datetime.time": lambda time: (*_TIME(time), _zone(time)),
    "datetime.timedelta": _fields("days seconds microseconds"),
    "datetime.timezone": lambda zone: (zone.utcoffset(None), zone.tzname(None)),
    "decimal.Decimal": lambda number: (str(number),),
    "fractions.Fraction": _fields("numerator denominator"),
    "ipaddress.IPv4Address": lambda address: (str(address),),
    "ipaddress.IPv6Address": lambda address: (str(address),),
    "pathlib.Path": lambda path: (str(path),),
    "pathlib.PurePosixPath": lambda path: (str(path),),
    "re.Pattern": _fields("pattern flags"),
    "time.struct_time": lambda time: time.__reduce__()[1],
    "uuid.UUID": lambda identifier: (str(identifier),),
    "numpy.ndarray": _array_parts,
    "numpy.generic": lambda scalar: _array_parts(__import__("numpy").asarray(scalar)),
    "numpy.dtype": lambda dtype: (dtype.str,),
    "pandas.DataFrame": _frame_parts,
    "pandas.Series": lambda series: (_column(series), series.index, series.name),
    "pandas.Index": lambda index: (_column(index), index.name, getattr(index, "freqstr", None)),
    "pandas.RangeIndex": _fields("start stop step name"),
    "pandas.MultiIndex": lambda index: (list(index.levels), list(index.codes), list(index.names)),
    "pandas.Categorical": _fields("codes categories ordered"),
    "pandas.Timestamp": lambda time: (time.to_datetime64(), time.tz and str(time.tz)),
    "pandas.Timedelta": lambda span: (span.to_timedelta64(),),
    "pandas.Period": lambda period: (str(period), period.freqstr),
    "pandas.Interval": _fields("left right closed"),
    "pandas.NAType": lambda _: (),
    "pandas.NaTType": lambda _: (),
}
"""How to take apart each kind of value, by its package and its class."""

_BUILDERS: dict[str, Callable[..., Any]] = {
    "builtins.dict_keys": lambda _, keys: dict.fromkeys(keys).keys(),
    "builtins.dict_items": lambda _, items: dict(items).items(),
    "re.Pattern": lambda re, pattern, flags: re.compile(pattern, flags),
    "numpy.ndarray": _array,
    "numpy.generic": lambda numpy, *parts: _array(numpy, *parts)[()],
    "pandas.DataFrame": _frame,
    "pandas.Series": lambda pandas, column, index, name: pandas.Series(
        column[0], index, column[1], name
    ),
    "pandas.Index": _index,
    "pandas.RangeIndex": lambda pandas, *parts: pandas.RangeIndex(*parts[:3], name=parts[3]),
    "pandas.MultiIndex": lambda pandas, levels, codes, names: pandas.MultiIndex(
        levels, codes, names=names
    ),
    "pandas.Categorical": lambda pandas, *parts: pandas.Categorical.from_codes(*parts[:3]),
    "pandas.Timestamp": lambda pandas, time, zone: (
        pandas.Timestamp(time, tz="UTC").tz_convert(zone) if zone else pandas.Timestamp(time)
    ),
    "pandas.NAType": lambda pandas: pandas.NA,
    "pandas.NaTType": lambda pandas: pandas.NaT,
}
"""How to build the kinds whose class does not take their parts as they are."""


def build(kind: str, parts: list[Any]) -> Any:
    if kind not in PARTS:
        raise ValueError(f"{kind} is no kind of value")
    package, _, name = kind.partition(".")
    module = __import__(package)
    if kind in _BUILDERS:
        return _BUILDERS[kind](module, *parts)
    return getattr(module, name)(*parts)


def overwrite(kind: str, target: Any, value: Any) -> None:
    """Gives a value of a changeable kind the contents of another."""
    if kind.startswith("pandas."):
        target.__init__(value)
    else:
        target[... if kind == "numpy.ndarray" else slice(None)] = value
