"""What the training data say about each feature: which values a patient could have."""

import os
from collections.abc import Container, Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from survlime.inputs.categorical import CategoricalFeature
from survlime.inputs.design import Design
from survlime.inputs.dummies import group_dummies
from survlime.inputs.encoding import Encoding
from survlime.inputs.numeric import NumericFeature, describe_numbers
from survlime.inputs.relations import find_relations
from survlime.inputs.ties import Feature, find_ties

STRATIFIED = "the model is stratified by it, so the neighbours stay in the patient's stratum"
DERIVED = "it is derived from other columns, whose coefficients include its effect"


class Features:
    """The features of a training table, and the mean and standard deviation of each term.

    A feature is a column, a factor, a set of dummies, or a column with those tied to it. With
    ``tied=False``, no ties are looked for.

    Attributes
    ----------
    numeric, categorical : list
        The features that vary, without their followers. They are ordered by the shape of their
        distributions, so each gets the same random numbers whatever the columns' order, origin
        and unit.
    members : dict
        Each feature's name, with the positions of its columns. Derived columns are in none.
    ties, relations : list
        What binds columns together: see :mod:`.ties` and :mod:`.relations`.
    movable : set of int
        The columns that are drawn: all but the ``strata``, the derived and the followers.
    groups : numpy.ndarray
        For each term, a label that the terms of one factor share.
    terms : pandas.DataFrame
        For each term: its ``column`` and its ``feature``; its ``level`` and the ``reference``
        that it is compared with, or None; the ``step`` between its values, or 0; its ``mean``; and
        a number's ``low`` and ``high`` ends.
    """

    def __init__(
        self, encoding: Encoding, values: np.ndarray, strata: Iterable[int] = (), tied: bool = True
    ) -> None:
        self.encoding, self.strata = encoding, set(strata)
        self.mean, self.deviation, self._steps = np.zeros((3, len(encoding.terms)))
        self.groups = encoding.column_of_term.copy()
        self._unvarying: dict[int, str] = {}  # reasons, by term
        self._reference_terms: dict[int, str] = {}  # reasons, by term
        self._references = np.full(len(encoding.terms), None)
        self._seen: list[np.ndarray] = []  # a factor's levels, or a number's two extremes
        self._single = [i for i, each in enumerate(encoding.columns) if each.dtype == np.float32]
        self._first_term = np.searchsorted(encoding.column_of_term, range(len(encoding.names)))

        numeric, categorical, dummies = self._describe_columns(values)
        found: list[Feature] = [*numeric, *categorical]
        self.ties = find_ties(found, values, encoding.names, self.strata) if tied else []
        self._fixed = dict.fromkeys(encoding.derived, DERIVED)  # reasons, by column
        self._fixed |= dict.fromkeys(self.strata, STRATIFIED)
        self.members = self._name_features(dummies)
        self.movable = set(range(len(encoding.names))) - set(self._fixed)

        followers = {tie.follower for tie in self.ties}
        self.numeric = [each for each in numeric if each not in followers]
        self.categorical = [each for each in categorical if each not in followers]
        searched = [each.column for each in self.numeric] if tied else []
        self.relations = find_relations(values, searched)
        self.terms = self._tabulate_terms()

    def find(self, name: Hashable, argument: str = "feature") -> Hashable:
        """The name of the feature that is called this, or that holds this column."""
        if name in self.members and not isinstance(name, bool | np.bool_):
            return name
        (column,) = self.encoding.positions([name], argument)
        if column in self.encoding.derived:
            raise ValueError(
                f"{argument} names {name!r}, which is derived from other columns. Name those."
            )
        return next(feature for feature, columns in self.members.items() if column in columns)

    def require_numbers(self) -> None:
        """Refuse a table with factors, for which the paper's ball has no meaning."""
        if factors := self.encoding.names[self.encoding.has_levels].tolist():
            raise ValueError(
                "method='paper' moves every column by a fraction of a unit, so it needs numeric "
                f"columns, but {factors} are categorical. Encode them before fitting the model, "
                "or use the default method."
            )

    def complete(self, points: np.ndarray, patient: np.ndarray) -> np.ndarray:
        """Finish changed copies of a patient, in place: round as the model will, and keep ties."""
        if self._single:
            points[:, self._single] = points[:, self._single].astype(np.float32)
        return self.keep_ties(points, patient)

    def keep_ties(self, points: np.ndarray, patient: np.ndarray) -> np.ndarray:
        """Bring each follower along, in place, where its leader differs from the patient's."""
        for tie in self.ties:
            tie.follow(points, patient)
        return points

    def scales_at(self, patient: np.ndarray) -> np.ndarray:
        """Each term's standard deviation or, in a skewed column, its scale near the patient."""
        scales = self.deviation.copy()
        for feature in self.numeric:
            if feature.tail:
                scales[self._first_term[feature.column]] = feature.scale_at(patient[feature.column])
        return scales

    def design(
        self, points: np.ndarray, drawn: Container[int], scales: np.ndarray | None
    ) -> Design:
        """The terms of points that differ freely in the ``drawn`` columns; the patient is last."""
        values = self.encoding.design(points)
        own, reasons = values[-1], {}
        for term in (values[:16] == own).all(axis=0).nonzero()[0].tolist():
            if (values[:, term] == own[term]).all():
                reasons[term] = self._unvarying.get(term, "no neighbour differs in it")
        reasons |= dict.fromkeys(np.isnan(own).nonzero()[0].tolist(), "the value is missing")
        for term, reason in self._reference_terms.items():
            if (values[:, self.groups == self.groups[term]].sum(axis=1) == 1).all():
                reasons[term] = reason
        for column, reason in self._fixed.items():
            if column not in drawn:
                reasons |= dict.fromkeys(self._terms_of([column]).tolist(), reason)
        return Design(values, self.groups, reasons, scales)

    def outside(self, patient: np.ndarray) -> list[str]:
        """Describe each of the patient's values that lies outside the training data."""
        found = []
        cells = zip(self.encoding.columns, self._seen, patient.tolist(), strict=True)
        for column, seen, value in cells:
            if value != value or not len(seen):
                continue
            if column.levels is not None:
                if value not in seen:
                    found.append(f"{column.name} is {column.levels[int(value)]} (never seen)")
            elif not seen[0] <= value <= seen[1]:
                found.append(f"{column.name} is {value:g} (range {seen[0]:g} to {seen[1]:g})")
        return found

    def unlike_computed(self, patient: np.ndarray) -> list[int]:
        """The derived and following columns whose values the patient's others clearly belie."""
        if not (self.ties or self.encoding.derived):
            return []
        computed = self.encoding.recompute(patient[None])[0].copy()
        suspects = [i for i in self.encoding.derived if not np.isnan(computed[i])]
        for tie in self.ties:
            if tie.knows(patient) and not np.isnan(patient[tie.follower.columns]).any():
                computed[tie.follower.columns] = tie.at(tie.leader.key(patient[None]))[0]
                suspects += tie.follower.columns
        slack = np.where(self.encoding.has_levels, 0, self.deviation[self._first_term] / 20)
        return [i for i in suspects if not abs(computed[i] - patient[i]) <= slack[i]]

    def _describe_columns(
        self, values: np.ndarray
    ) -> tuple[list[NumericFeature], list[CategoricalFeature], list[list[int]]]:
        """Return the numeric and the categorical features, and the sets of dummy columns."""
        numeric, categorical, binary = [], [], []
        for i, column in enumerate(self.encoding.columns):
            terms = self._terms_of([i])
            seen = values[:, i][~np.isnan(values[:, i])]
            distinct, counts = np.unique(seen, return_counts=True)
            is_number = column.levels is None and len(seen)
            if column.levels is not None:
                self._describe_levels(terms, column.levels, distinct, counts / max(len(seen), 1))
            elif is_number:
                self.mean[terms], self.deviation[terms] = seen.mean(), seen.std()
            if is_number and len(distinct) == 2:
                self._references[terms] = column.decode_one(distinct[0])
                self._steps[terms] = np.ptp(distinct)
            self._seen.append(distinct[[0, -1]] if is_number else distinct)

            if len(distinct) < 2 or np.ptp(distinct) <= 1e-14 * np.abs(distinct).max():
                self._unvarying |= dict.fromkeys(terms, "it is constant in the training data")
                if is_number and not distinct.any():  # perhaps the dummy of a level nobody has
                    binary.append(i)
            elif i in self.encoding.derived:
                continue
            elif is_number and np.array_equal(distinct, [0, 1]):
                binary.append(i)
            elif not is_number or len(distinct) == 2:
                categorical.append((sorted(counts), CategoricalFeature([i], distinct[:, None])))
            else:
                numeric.append(describe_numbers(i, distinct, counts))
                self._steps[terms] = numeric[-1].step
        groups = group_dummies(self.encoding.names, values, binary)
        groups = [group for group in groups if np.nansum(values[:, group])]
        categorical += [self._join_dummies(group, values) for group in groups]

        names = [str(name) for name in self.encoding.names]
        numeric.sort(key=lambda each: (round(each.skewness, 6), names[each.column]))
        categorical.sort(key=lambda pair: (pair[0], names[pair[1].columns[0]]))
        return numeric, [pair[1] for pair in categorical], [g for g in groups if len(g) > 1]

    def _describe_levels(
        self, terms: np.ndarray, levels: pd.Index, codes: np.ndarray, shares: np.ndarray
    ) -> None:
        share = np.bincount(codes.astype(int), shares, minlength=len(terms) + 1)[1:]
        self.mean[terms], self.deviation[terms] = share, np.sqrt(share * (1 - share))
        self._unvarying |= dict.fromkeys(terms[share == 0], "no training row has this level")
        if len(codes):
            self._references[terms] = levels.tolist()[int(codes[0])]
        if len(codes) and codes[0] > 0:
            self._reference_terms[terms[int(codes[0]) - 1]] = (
                "it is the reference level, because no training row has the first"
            )

    def _join_dummies(
        self, group: list[int], values: np.ndarray
    ) -> tuple[list[int], CategoricalFeature]:
        """Return the levels' sorted counts, and one feature with at most one dummy on at a time."""
        terms = self._terms_of(group)
        self.groups[terms] = group[0]
        group = sorted(group, key=lambda i: (np.nansum(values[:, i]), str(self.encoding.names[i])))
        counts = [int(np.nansum(values[:, i])) for i in group]
        states, counts = np.eye(len(group))[np.array(counts) > 0], [n for n in counts if n]
        if all_off := int((values[:, group] == 0).all(axis=1).sum()):
            states, counts = np.vstack([np.zeros(len(group)), states]), [all_off, *counts]
            if len(group) > 1:
                self._references[terms] = "none of these"
        else:
            first = terms[self.mean[terms] > 0][0]
            self._reference_terms[first] = "it is the reference level of its dummy columns"
            self._references[terms] = self.encoding.terms[first]
        return sorted(counts), CategoricalFeature(group, states)

    def _name_features(self, dummies: list[list[int]]) -> dict[Hashable, list[int]]:
        """Name each set of dummies by its stem, and put each follower with its leader."""
        names: list[Any] = self.encoding.names.tolist()
        for group in dummies:
            labels = [str(names[i]) for i in group]
            stem = os.path.commonprefix(labels)
            stem = stem[: max(stem.rfind(mark) for mark in "_=. [") + 1].rstrip("_=. [")
            name = stem if stem and stem not in names else " / ".join(labels)
            names = [name if i in group else each for i, each in enumerate(names)]
        for tie in self.ties:
            leader = names[tie.leader.columns[0]]
            for i in tie.follower.columns:
                names[i] = leader
                self._fixed[i] = f"it moves with {leader}, whose estimate includes its effect"
        members: dict[Hashable, list[int]] = {}
        for i, name in enumerate(names):
            if i not in self.encoding.derived:
                members.setdefault(name, []).append(i)
        return members

    def _tabulate_terms(self) -> pd.DataFrame:
        encoding = self.encoding
        names = encoding.names.tolist()
        feature = {i: name for name, columns in self.members.items() for i in columns}
        levels: list[Any] = []
        for column in encoding.columns:
            plain = column.levels is None or len(column.levels) < 2
            levels += [None] if plain else column.levels[1:].tolist()  # type: ignore[index]
        labels = {
            "column": [names[i] for i in encoding.column_of_term],
            "feature": [feature.get(i, names[i]) for i in encoding.column_of_term.tolist()],
            "level": levels,
            "reference": self._references,
        }
        table = pd.DataFrame(labels, encoding.terms, dtype=object)
        ends = np.array([seen[[0, -1]] if len(seen) else [np.nan] * 2 for seen in self._seen])
        low, high = np.where(encoding.has_levels, np.nan, ends.T)[:, encoding.column_of_term]
        return table.assign(step=self._steps, mean=self.mean, low=low, high=high)

    def _terms_of(self, columns: list[int]) -> np.ndarray:
        """The positions of these columns' terms."""
        ends = np.append(self._first_term, len(self.groups))
        return np.concatenate([np.arange(ends[i], ends[i + 1]) for i in sorted(columns)])
