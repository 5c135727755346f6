"""A numeric column: which values it can take, and what counts as near in it."""

from dataclasses import dataclass

import numpy as np

FEW_VALUES = 20  # a column with no more, each in three rows on average, holds codes or scores
SKEWED = 0.8  # a smaller skewness, such as that of age, hardly inflates the standard deviation


@dataclass(frozen=True)
class Tail:
    """A long tail: ln(abs(x - origin)) is about symmetric, with standard deviation ``spread``."""

    origin: float
    spread: float


@dataclass(frozen=True, eq=False)
class NumericFeature:
    """A numeric column with at least three values.

    Attributes
    ----------
    column : its position in the table
    size : how many different values it has
    low, high, deviation, skewness : its training range, standard deviation and skewness
    step : the spacing of its grid, such as whole years; 0 if it is continuous
    codes : all its values, if they are few; it then takes no others
    tail : None unless it is skewed
    """

    column: int
    size: int
    low: float
    high: float
    deviation: float
    skewness: float
    step: float
    codes: np.ndarray | None
    tail: Tail | None

    @property
    def columns(self) -> list[int]:
        """Its one position, in the form that a categorical feature has."""
        return [self.column]

    def key(self, values: np.ndarray) -> np.ndarray:
        """Its cell in each row of ``values``."""
        return values[:, self.column]

    def range_holding(self, value: float) -> tuple[float, float]:
        """The training range, widened to hold a patient's value."""
        return min(self.low, value), max(self.high, value)

    def scale_at(self, value: float) -> float:
        """A typical difference between patients near this value: the standard deviation, or less.

        A long tail inflates the standard deviation. At the crowded end of such a column, the
        scale is instead what one standard deviation of its logarithm amounts to there.
        """
        if self.tail is None or np.isnan(value):
            return self.deviation
        distance = abs(min(max(value, self.low), self.high) - self.tail.origin)
        return min(self.deviation, max(self.tail.spread * distance, self.step))

    def gap_at(self, value: float) -> float:
        """The distance to the nearest other value that the column can take."""
        if self.codes is None:
            return self.step
        return np.abs(self.codes[self.codes != value] - value).min()

    def snap(self, values: np.ndarray, own: float) -> np.ndarray:
        """Replace each value by the nearest that a neighbour of the value ``own`` can have."""
        if self.codes is not None:
            codes = np.union1d(self.codes, [own])
            return codes[nearest(codes, values)]
        if self.step:
            values = own + self.step * np.round((values - own) / self.step)
        low, high = self.range_holding(own)
        return np.minimum(np.maximum(values, low), high)


def nearest(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value, the position of the nearest among some increasing numbers."""
    return np.searchsorted((ordered[1:] + ordered[:-1]) / 2, values)


def describe_numbers(column: int, distinct: np.ndarray, counts: np.ndarray) -> NumericFeature:
    """Describe a column from its increasing distinct values, and how many rows hold each."""
    rows = counts.sum()
    centred = distinct - counts @ distinct / rows
    deviation = np.sqrt(counts @ centred**2 / rows)
    z = centred / deviation
    skewness = counts @ (z * z * z) / rows
    few = len(distinct) <= min(FEW_VALUES, rows / 3)
    skewed = abs(skewness) > max(SKEWED, 3 * np.sqrt(6 / rows))  # three standard errors
    return NumericFeature(
        column=column,
        size=len(distinct),
        low=float(distinct[0]),
        high=float(distinct[-1]),
        deviation=float(deviation),
        skewness=skewness,
        step=_step(distinct),
        codes=distinct if few else None,
        tail=_tail(distinct, counts, int(np.sign(skewness))) if skewed else None,
    )


def _tail(distinct: np.ndarray, counts: np.ndarray, side: int) -> Tail:
    """Find, by bisection, the offset c that makes ln(distance from the short end + c) symmetric.

    If most rows lie at that end, no offset does. It is then the gap to the next value.
    """
    end, counts = distinct[::side][0], counts[::side]
    distance = np.abs(distinct[::side] - end)
    low, high = np.log([distance[1], 1000 * distance[-1]])
    if len(distance) > 512:  # as many quantiles tell the shape
        ranks = (np.arange(512) + 0.5) / 512 * counts.sum()
        distance, counts = distance[np.searchsorted(counts.cumsum(), ranks)], np.ones(512)
    share = counts / counts.sum()
    for _ in range(16):
        offset = np.exp((low + high) / 2)
        logs = np.log1p(distance / offset)
        logs -= share @ logs
        if share @ (logs * logs * logs) > 0:
            high = np.log(offset)
        else:
            low = np.log(offset)
    return Tail(end - side * offset, np.sqrt(share @ logs**2) or np.inf)


def _step(distinct: np.ndarray) -> float:
    """Find the spacing of values that lie on a regular grid, such as whole years; else 0."""
    gaps = np.diff(distinct)
    if (gaps % 1 == 0).all() and gaps.max() < 2**53:
        return float(np.gcd.reduce(gaps.astype(np.int64)))
    span = distinct[-1] - distinct[0]
    for parts in range(1, 11):
        if span * parts > 1e4 * gaps.min():
            break
        steps = gaps / gaps.min() * parts
        if np.abs(steps - steps.round()).max() < 1e-3:
            return span / steps.round().sum()
    return 0.0
