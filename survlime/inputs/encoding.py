"""The user's table as numbers, and back.

A table has three forms here:

rows
    What the model sees: the container, columns and dtypes of ``X``.
values
    A float matrix with the same columns. A category is its level's position; missing is NaN.
design
    A float matrix with one column a term: a numeric column, or one level of a categorical one.
"""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from survlime.inputs.column_kinds import cast, read_column
from survlime.inputs.containers import is_polars, is_sparse, nan_means_null, to_pandas, to_polars

MAX_TERMS = 2000
PLAIN = {np.dtype(code) for code in "d?" + np.typecodes["AllInteger"]}  # decoding rounds none


class Patient(NamedTuple):
    """One row as a vector of values, and its index label if it had one."""

    values: np.ndarray
    name: Hashable = None


class Roles(NamedTuple):
    """Names of the columns that a fitted model ignores, takes as factors, or is stratified by.

    With ``wants_unused``, the model must still be given the columns that it ignores.
    """

    unused: tuple[Hashable, ...] = ()
    factors: tuple[Hashable, ...] = ()
    strata: tuple[Hashable, ...] = ()
    wants_unused: bool = False


class Encoding:
    """The layout of the training table. It converts between rows, values and design.

    The numeric columns in ``categorical_features`` and in the ``roles``' factors hold codes for
    levels. Unused columns are left out, but positions still count them.

    Attributes
    ----------
    names, terms : pandas.Index
        The columns' and the terms' names.
    column_of_term : numpy.ndarray
        For each term, the position of its column.
    is_plain : bool
        Whether the values are the rows' own numbers.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [61, 48, 70], "cell": ["small", "large", "small"]})
    >>> encoding = Encoding(X)
    >>> encoding.terms.tolist()
    ['age', 'cell=small']
    >>> encoding.design(encoding.encode(X)).tolist()
    [[61.0, 1.0], [48.0, 0.0], [70.0, 1.0]]
    """

    def __init__(self, X: Any, categorical_features: Any = (), roles: Roles | None = None) -> None:
        roles, given = roles or Roles(), to_pandas(X)
        kept = ~given.columns.isin(roles.unused)
        table = given if kept.all() else given.loc[:, kept]
        self.names, self._given = table.columns.copy(), given.columns.copy()
        self.width = len(self._given)  # of the rows that the model may be given
        if len(table) < 2 or table.empty:
            raise ValueError(f"X needs two rows and a column, but its shape is {table.shape}.")
        _check_terms(self.names)
        declared = {*self._named(categorical_features, "categorical_features"), *roles.factors}
        self.columns = [
            read_column(name, cells, name in declared, name in roles.strata)
            for name, cells in table.items()
        ]
        self.terms = pd.Index(
            [term for column in self.columns for term in column.terms], tupleize_cols=False
        )
        _check_terms(self.terms)
        sizes = [len(column.terms) for column in self.columns]
        self.column_of_term = np.repeat(np.arange(len(sizes)), sizes)
        self.has_levels = np.array([column.levels is not None for column in self.columns])
        self._level = np.concatenate([np.arange(1, size + 1) for size in sizes])
        self._is_array = not is_polars(X) and given is not X
        X = X[self.names.tolist()] if is_polars(X) else X
        self._schema = X.schema if is_polars(X) else None
        self._nan_to_null = nan_means_null(X) if is_polars(X) else []
        dtypes = {column.dtype for column in self.columns}
        plain = len(dtypes) == 1 and not self.has_levels.any() and np.dtype(object) not in dtypes
        self.is_plain = not self.has_levels.any() and all(each in PLAIN for each in dtypes)
        self._shared_dtype = dtypes.pop() if plain else None
        self.derived: dict[int, Callable[[Any], Any]] = {}  # by position; see inputs.derived

    def positions(self, names: Any, argument: str) -> list[int]:
        """Find columns by name or, for an integer that is no name, by position."""
        named = self._named(names, argument)
        if unused := [name for name in named if name not in self.names]:
            raise ValueError(f"{argument} names {unused[0]!r}, which the model does not use.")
        return [self.names.get_loc(name) for name in named]

    def _named(self, names: Any, argument: str) -> list[Hashable]:
        found = []
        several: Any = [names] if np.isscalar(names) else names
        for name in () if names is None else several:
            if isinstance(name, bool | np.bool_):
                raise ValueError(f"{argument} takes names or positions, not a mask of booleans.")
            if name in self._given:
                found.append(name)
            elif name in range(len(self._given)):
                found.append(self._given[int(name)])
            else:
                raise ValueError(
                    f"{argument} names {name!r}, but the columns are {self.names.tolist()}."
                )
        return found

    def encode(self, rows: Any) -> np.ndarray:
        """Rows to values. A frame is matched by column name, an array by position."""
        table = to_pandas(rows)
        if table is not rows and not is_polars(rows):
            table.columns = self._names_for(table.shape[1])
        self._check_present(table.columns)
        return np.array([column.encode(table[column.name]) for column in self.columns]).T

    def read_patient(self, row: Any) -> Patient:
        """One Series, dict, one-row frame or 1-D array, as a :class:`Patient`."""
        if isinstance(row, Patient):
            return row
        values = self._encode_row(row)
        name = row.index[0] if isinstance(row, pd.DataFrame) else getattr(row, "name", None)
        return Patient(values, name)

    def read_patients(self, rows: Any) -> tuple[np.ndarray, pd.Index]:
        """A table's values, and its row labels or else their positions."""
        values = self.encode(rows)
        return values, rows.index if isinstance(rows, pd.DataFrame) else pd.RangeIndex(len(values))

    def _encode_row(self, row: Any) -> np.ndarray:
        if self._is_array and isinstance(row, pd.Series) and isinstance(row.index, pd.RangeIndex):
            row = row.to_numpy()
        if not isinstance(row, pd.Series | Mapping):
            if not hasattr(row, "columns"):
                row = np.atleast_2d(np.asarray(row.toarray() if is_sparse(row) else row, object))
            if len(row) != 1:
                raise ValueError(f"Expected one patient but got {len(row)}; see explain_many.")
            if hasattr(row, "columns"):
                return self.encode(row)[0]
            row = dict(zip(self._names_for(row.shape[1]), row[0], strict=True))
        self._check_present(row.index if isinstance(row, pd.Series) else pd.Index(row.keys()))
        cells = dict(row.items())
        return np.array([column.encode_one(cells[column.name]) for column in self.columns], float)

    def decode(self, values: np.ndarray) -> Any:
        """Values to fresh rows, in the container and dtypes of the training table."""
        return self._decode(self.recompute(values))

    def recompute(self, values: np.ndarray) -> np.ndarray:
        """Bring the derived columns up to date, in order. A cell that cannot be computed stays."""
        values = values.copy() if self.derived else values
        for i, function in self.derived.items():
            cells = np.asarray(function(self._decode(values)))
            if cells.shape != (len(values),):
                raise ValueError(
                    f"The function that derives {self.names[i]!r} must return one value a row, "
                    f"but {len(values)} rows gave the shape {cells.shape}."
                )
            new = self.columns[i].encode(pd.Series(cells))
            values[:, i] = np.where(np.isnan(new), values[:, i], new)
        return values

    def _decode(self, values: np.ndarray) -> Any:
        if self._schema is not None:
            pairs = zip(self.columns, values.T, strict=True)
            cells = [column.decode(part) for column, part in pairs]
            return to_polars(cells, self._schema, self._nan_to_null)
        if isinstance(self._shared_dtype, np.dtype):
            block = cast(values, self._shared_dtype)
            return block if self._is_array else pd.DataFrame(block, columns=self.names, copy=False)
        frame = self.frame(values)
        return frame.to_numpy(copy=True) if self._is_array else frame

    def frame(self, values: np.ndarray) -> pd.DataFrame:
        """Values to a pandas frame, whatever the training container."""
        cells = {i: column.decode(values[:, i]) for i, column in enumerate(self.columns)}
        frame = pd.DataFrame(cells, copy=False)
        frame.columns = self.names
        return frame

    def cells(self, patient: Patient) -> np.ndarray:
        """One patient's cells, each of its own type."""
        pairs = zip(self.columns, patient.values.tolist(), strict=True)
        return np.array([column.decode_one(value) for column, value in pairs], dtype=object)

    def describe(self, patient: Patient) -> pd.Series:
        """The same as a Series."""
        return pd.Series(self.cells(patient), self.names, dtype=object, name=patient.name)

    def design(self, values: np.ndarray) -> np.ndarray:
        """Values to design, which may be the same array. The terms of a missing cell are NaN."""
        if not self.has_levels.any():
            return values
        design = values[:, self.column_of_term]
        if (dummy := self.has_levels[self.column_of_term]).any():
            codes = design[:, dummy]
            design[:, dummy] = np.where(np.isnan(codes), np.nan, codes == self._level[dummy])
        return design

    def _names_for(self, width: int) -> pd.Index:
        """The names of an array's columns: all those of ``X``, or those that are used."""
        if width not in (len(self.names), len(self._given)):
            raise ValueError(f"Got {width} values a row, but X has {len(self._given)} columns.")
        return self.names if width == len(self.names) else self._given

    def _check_present(self, labels: pd.Index) -> None:
        if labels.tolist() == self.names.tolist():
            return
        if missing := [name for name in self.names if name not in labels]:
            raise ValueError(f"No value is given for these columns of X: {missing}.")
        if twice := [name for name in labels[labels.duplicated()] if name in self.names]:
            raise ValueError(f"These columns are given more than once: {twice}.")


def _check_terms(terms: pd.Index) -> None:
    if len(terms) > MAX_TERMS:
        raise ValueError(f"X gives {len(terms)} terms, and the limit is {MAX_TERMS}.")
    if terms.has_duplicates:
        raise ValueError(f"X has the name {terms[terms.duplicated()][0]!r} more than once.")
