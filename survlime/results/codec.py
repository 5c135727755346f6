"""Results as JSON values, and back, with nothing lost and no code run.

None, booleans, integers, text, finite floats and lists stand as they are. Anything else is an
object with one key, its kind: ``{"tuple": [1, 2]}``. Each index and table is stored once, in the
list ``parts``, and ``{"part": 3}`` stands for it wherever it is used.
"""

import dataclasses
import datetime
import json
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from survlime.inputs.containers import is_polars

#: Labels that their own text restores: the type, and its reader. A subclass precedes its parent.
AS_TEXT: dict[str, tuple[type, Callable[[str], Any]]] = {
    "float": (float, float),
    "NA": (type(pd.NA), lambda _: pd.NA),
    "NaT": (type(pd.NaT), lambda _: pd.NaT),
    "timedelta": (pd.Timedelta, lambda text: pd.to_timedelta([text])[0]),  # alone, NumPy 2.5 warns
    "datetime": (datetime.datetime, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.fromisoformat),
    "decimal": (Decimal, Decimal),
    "uuid": (UUID, UUID),
}


class Encoder:
    """Turns values into JSON values. ``kinds`` names the dataclasses that may be among them."""

    def __init__(self, kinds: Mapping[str, type]) -> None:
        self.parts: list[Any] = []
        self._kinds = kinds
        self._positions: dict[str, int] = {}

    def encode(self, value: Any) -> Any:
        """One value, with everything inside it."""
        if isinstance(value, np.generic):
            return {"scalar": self._array(np.asarray(value))}
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, pd.Index | pd.Series | pd.DataFrame):
            part = self._pandas(value)
            position = self._positions.setdefault(json.dumps(part), len(self.parts))
            if position == len(self.parts):
                self.parts.append(part)
            return {"part": position}
        return self._other(value)

    def _other(self, value: Any) -> dict[str, Any]:
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, dict):
            return {"dict": self.encode([list(pair) for pair in value.items()])}
        if isinstance(value, bytes):
            return {"bytes": value.hex()}
        if isinstance(value, np.ndarray):
            return {"array": self._array(value)}
        if isinstance(value, pd.Interval):
            return {"interval": self.encode([value.left, value.right, value.closed])}
        if isinstance(value, pd.Timestamp):
            return {"timestamp": [value.isoformat(), value.tz and str(value.tz), value.unit]}
        if isinstance(value, pd.Period):
            return {"period": [str(value), value.freqstr]}
        if is_polars(value):
            return {"polars": [self._polars_column(column) for column in value.get_columns()]}
        name = type(value).__name__
        if dataclasses.is_dataclass(value) and self._kinds.get(name) is type(value):
            fields = [field.name for field in dataclasses.fields(value)]
            return {"result": [name, {key: self.encode(getattr(value, key)) for key in fields}]}
        for kind, (cls, _) in AS_TEXT.items():
            if isinstance(value, cls):
                return {kind: str(value)}
        raise TypeError(
            f"JSON cannot hold {value!r}, a {name}. Use text or numbers as labels and levels."
        )

    def _pandas(self, value: pd.Index | pd.Series | pd.DataFrame) -> dict[str, Any]:
        if isinstance(value, pd.DataFrame):
            cells = [self._cells(column) for _, column in value.items()]
            return {"frame": [cells, self.encode(value.index), self.encode(value.columns)]}
        if isinstance(value, pd.Series):
            return {"series": [self._cells(value), *self.encode([value.index, value.name])]}
        if isinstance(value, pd.MultiIndex):
            return {
                "levels": [self.encode(value.get_level_values(i)) for i in range(value.nlevels)]
            }
        if isinstance(value, pd.RangeIndex):
            return {"range": self.encode([value.start, value.stop, value.step, value.name])}
        frequency = value.freqstr if isinstance(value, pd.DatetimeIndex) else None
        return {"index": [self._cells(value), self.encode(value.name), frequency]}

    def _cells(self, column: pd.Index | pd.Series) -> dict[str, Any]:
        if isinstance(dtype := column.dtype, pd.CategoricalDtype):
            codes = column.array.codes.tolist()
            return {"categorical": [codes, self.encode(dtype.categories), dtype.ordered]}
        if isinstance(dtype, np.dtype):
            return {"array": self._array(column.to_numpy())}
        name = f"string[{dtype.storage}]" if dtype.name == "string" else str(dtype)
        return {"extension": [self.encode(column.tolist()), name]}

    def _array(self, array: np.ndarray) -> list[Any]:
        """The cells in one flat list, the dtype and the shape."""
        flat = array.ravel()
        cells: list[Any] = (flat.astype(np.int64) if array.dtype.kind in "mM" else flat).tolist()
        if array.dtype.kind == "f":
            for i in np.flatnonzero(~np.isfinite(flat)):
                cells[i] = str(cells[i])
        elif array.dtype.kind not in "biu":
            cells = self.encode(cells)
        return [cells, array.dtype.str, list(array.shape)]

    def _polars_column(self, column: Any) -> list[Any]:
        dtype = column.dtype
        options = [dtype.precision, dtype.scale] if dtype.is_decimal() else []
        if (name := type(dtype).__name__) == "Enum":
            options = [dtype.categories.to_list()]
        return [column.name, self.encode(column.to_list()), name, options]


class Decoder:
    """Undoes :class:`Encoder`. It builds no object but tables, labels and the ``kinds``."""

    def __init__(self, kinds: Mapping[str, type], parts: list[Any]) -> None:
        self._kinds = kinds
        self._parts: list[Any] = []
        for part in parts:  # a part refers only to earlier ones
            self._parts.append(self.decode(part))

    def decode(self, value: Any) -> Any:
        """One value, with everything inside it."""
        if isinstance(value, list):
            return [self.decode(item) if isinstance(item, dict | list) else item for item in value]
        if not isinstance(value, dict):
            return value
        [(kind, content)] = value.items()
        if kind == "part":
            return self._parts[content]
        if kind == "result":
            name, fields = content
            return self._kinds[name](**{key: self.decode(item) for key, item in fields.items()})
        if kind in AS_TEXT:
            return AS_TEXT[kind][1](content)
        if kind == "bytes":
            return bytes.fromhex(content)
        return BUILDERS[kind](*self.decode(content))


def _array(cells: list[Any], dtype: str, shape: list[int]) -> np.ndarray:
    if np.dtype(dtype).hasobject:  # a cell may be a tuple, which np.array would unpack
        return np.fromiter(cells, object, len(cells)).reshape(shape)
    return np.array(cells, dtype).reshape(shape)


def _index(cells: Any, name: Any, frequency: str | None) -> pd.Index:
    if frequency:
        return pd.DatetimeIndex(cells, freq=frequency, name=name)
    return pd.Index(cells, dtype=cells.dtype, name=name, tupleize_cols=False)


def _series(cells: Any, index: pd.Index | None = None, name: Any = None) -> pd.Series:
    return pd.Series(cells, index, dtype=cells.dtype, name=name)


def _frame(cells: list[Any], index: pd.Index, columns: pd.Index) -> pd.DataFrame:
    if cells and all(each.dtype == np.float64 for each in cells):  # most tables, and far quicker
        return pd.DataFrame(np.transpose(cells), index, columns)
    frame = pd.DataFrame(dict(enumerate(map(_series, cells))), pd.RangeIndex(len(index)))
    frame.index, frame.columns = index, columns
    return frame


def _extension(cells: list[Any], dtype: str) -> Any:
    return pd.Series(cells, dtype=dtype).array if dtype != "str" else pd.Index(cells, dtype=dtype)


def _polars(*columns: list[Any]) -> Any:
    import polars as pl

    dtypes = {
        name: cls
        for name, cls in vars(pl.datatypes).items()
        if isinstance(cls, type) and issubclass(cls, pl.DataType)
    }
    return pl.DataFrame(
        [pl.Series(name, cells, dtypes[kind](*options)) for name, cells, kind, options in columns]
    )


BUILDERS: dict[str, Callable[..., Any]] = {
    "tuple": lambda *items: items,
    "dict": lambda *pairs: dict(pairs),
    "array": _array,
    "scalar": lambda *array: _array(*array)[()],
    "interval": pd.Interval,
    "timestamp": lambda text, zone, unit: pd.Timestamp(text, tz=zone).as_unit(unit),
    "period": pd.Period,
    "categorical": pd.Categorical.from_codes,
    "extension": _extension,
    "range": lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    "levels": lambda *levels: pd.MultiIndex.from_arrays(levels),
    "index": _index,
    "series": _series,
    "frame": _frame,
    "polars": _polars,
}
