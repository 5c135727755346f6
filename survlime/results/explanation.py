"""The result for one patient."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from survlime.results.display import Summarised
from survlime.results.later import MadeLater
from survlime.results.steps import changes, feature_importance, ranked, round_steps, step_labels
from survlime.results.storage import Storable
from survlime.wording import Vocabulary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from survlime.results.bootstrap import Bootstrap


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(MadeLater, Summarised, Storable):
    """The Cox model that best imitates the black box near one patient.

    A term is a numeric column, per unit, or ``column=level`` against the column's first level.
    A term that cannot be estimated is NaN, and a note says why.

    Attributes
    ----------
    method : str
        ``"local"`` or ``"paper"``.
    cause : int or None
        The cause explained, under competing risks. The coefficients are then log subdistribution
        hazard ratios, H is -ln(1 - F) for the cumulative incidence F, and "survival" is 1 - F.
    name : hashable
        The patient's index label, if the row had one.
    patient : pandas.Series
        The patient's values, by column.
    coefficients : pandas.Series
        Log hazard ratios in the data's own units, in column order.
    standard_errors : pandas.Series
        Monte Carlo errors: how much the coefficients would change with another draw of
        neighbours. They are not the statistical uncertainty of the model, and say nothing about
        whether an effect is real.
    scales : pandas.Series
        Each term's training standard deviation or, in a skewed column, its scale near the patient.
    terms : pandas.DataFrame
        For each term: its ``column`` and ``feature``; its ``level`` and the ``reference`` that it
        is compared with, or None; and the training ``mean``, ``low``, ``high`` and grid ``step``.
    fidelity : float
        The share of the variation of ln H among the neighbours that the coefficients explain,
        averaged over time. It is 1 at best, and negative if zeros would have done better.
    effective_sample_size : float
        How many neighbours really carry weight.
    notes : tuple of str
        What a reader should know before trusting the numbers.
    cumulative_hazards : pandas.DataFrame
        The patient's cumulative hazard H by time, under ``black_box`` and ``surrogate``.
    band : pandas.DataFrame
        The ``lower`` and ``upper`` survival between which 90% of the neighbours lie, by time.
    coefficients_by_time, errors_by_time : pandas.DataFrame
        What :meth:`over_time` and :meth:`over_time_errors` return.
    """

    method: str
    name: Hashable
    patient: pd.Series
    coefficients: pd.Series
    standard_errors: pd.Series
    scales: pd.Series
    terms: pd.DataFrame
    fidelity: float
    effective_sample_size: float
    notes: tuple[str, ...]
    cumulative_hazards: pd.DataFrame
    band: pd.DataFrame
    coefficients_by_time: pd.DataFrame
    errors_by_time: pd.DataFrame
    cause: int | None = None

    @property
    def hazard_ratios(self) -> pd.Series:
        """The exponentials of the coefficients."""
        with np.errstate(over="ignore"):
            return np.exp(self.coefficients).rename("hazard_ratio")

    @property
    def standardised(self) -> pd.Series:
        """Each coefficient times its term's scale."""
        return (self.coefficients * self.scales).rename("standardised")

    @property
    def importance(self) -> pd.Series:
        """The absolute values of :attr:`standardised`. They have no unit."""
        return self.standardised.abs().rename("importance")

    @property
    def feature_importance(self) -> pd.Series:
        """The same for whole features, whatever the order of a factor's levels.

        It is the standard deviation of the feature's part of the surrogate's log hazard.
        """
        table = feature_importance(self.terms, self.standardised.to_frame().T)
        return table.iloc[0].rename("importance")

    @property
    def steps(self) -> pd.Series:
        """A round change in each term, near its scale. Tables and figures give ratios for it."""
        return round_steps(self.terms, self.scales)

    @property
    def step_labels(self) -> pd.Series:
        """What each of the :attr:`steps` compares, as in "+10" or "against small"."""
        return step_labels(self.terms, self.steps)

    @property
    def curves(self) -> pd.DataFrame:
        """The patient's survival exp(-H) by time, under ``black_box`` and ``surrogate``.

        The first is the model's own survival function. The exception, which a note points out, is
        trees under the paper's method: it imitates their H, which they estimate apart from S.
        """
        return np.exp(-self.cumulative_hazards)

    def term_values(self) -> pd.Series:
        """The patient's value of each term: a number, or 0 or 1 for a level."""
        row = self.patient
        values = [
            np.nan
            if pd.isna(row[column])
            else row[column]
            if level is None
            else row[column] == level
            for column, level in zip(self.terms["column"], self.terms["level"], strict=True)
        ]
        numbers = pd.to_numeric(pd.Series(values, self.terms.index, object), errors="coerce")
        return numbers.astype(float)  # a stratum's label is no number

    def over_time(self) -> pd.DataFrame:
        """Coefficients by time, from the predictions already made: times by terms.

        Each is the log of a ratio of *cumulative* hazards up to that time, not of the hazards
        at that moment. Whatever the method and norm, each of up to 32 times gets its own
        least-squares fit with an intercept. Times at which hazards were still 0 are left out.
        """
        return self.coefficients_by_time.copy()

    def importance_over_time(self) -> pd.DataFrame:
        """:attr:`feature_importance` at each of those times: times by features."""
        return feature_importance(self.terms, self.coefficients_by_time * self.scales)

    def over_time_errors(self) -> pd.DataFrame:
        """The Monte Carlo errors of :meth:`over_time`, in the same layout."""
        return self.errors_by_time.copy()

    def changes(self) -> pd.DataFrame:
        """The surrogate's ``hazard_ratio`` if one ``feature`` went from ``before`` to ``after``.

        Each change starts at the patient's own value. A number goes one of the :attr:`steps` up,
        or down at the top of its range, and a factor goes to each other level. The most
        important feature comes first. Under competing risks the ratio's column is
        ``subdistribution_hazard_ratio``.
        """
        found = list(changes(self))
        columns = ["feature", "before", "after"]
        table = pd.DataFrame([change[:3] for change in found], columns=columns, dtype=object)
        with np.errstate(over="ignore"):
            ratios = np.exp([c.log_ratio(self.coefficients) for c in found])
        return table.assign(**{Vocabulary(self.cause).ratio_column: ratios})

    def to_frame(self, *, errors: bool = False) -> pd.DataFrame:
        """One row a term: the patient's value in its column, and the estimates.

        ``coefficient`` and ``hazard_ratio`` are per unit, or against the ``reference``;
        ``hazard_ratio_per_step`` is for a round ``step``. Under competing risks these two names
        start with ``subdistribution_``. ``errors=True`` adds each ``monte_carlo_error``.
        """
        b, step = self.coefficients, self.steps
        ratio = Vocabulary(self.cause).ratio_column
        with np.errstate(over="ignore"):
            columns = {
                "feature": self.terms["feature"],
                "value": self.patient[self.terms["column"]].set_axis(b.index),
                "reference": self.terms["reference"],
                "coefficient": b,
                ratio: self.hazard_ratios,
                "step": step,
                f"{ratio}_per_step": np.exp(b * step),
                "importance": self.importance,
            }
        if errors:
            columns["monte_carlo_error"] = self.standard_errors
        return pd.DataFrame(columns).rename_axis("term")

    def plot(
        self,
        *,
        top: int = 12,
        time_unit: str | None = None,
        time_scale: float = 1,
        refits: "Bootstrap | None" = None,
    ) -> "Figure":
        """Draw the ``top`` features' :meth:`changes` beside the two curves, and return the figure.

        ``time_unit`` labels the time axis, and ``time_scale`` of the data's units make one of it.
        For data in days, ``time_unit="years", time_scale=365.25`` shows years.
        ``refits``, from :meth:`Explainer.bootstrap`, adds 95% intervals.

        :func:`survlime.plots.overview` has a picture.
        """
        from survlime.plots import overview

        return overview(self, top=top, time_unit=time_unit, time_scale=time_scale, refits=refits)

    def _summary(self) -> tuple[str, pd.DataFrame, tuple[str, ...]]:
        who = "" if self.name is None else f" of patient {self.name}"
        cause = "" if self.cause is None else f" for cause {self.cause}"
        title = (
            f"Explanation{who}{cause} ({self.method} method): fidelity {self.fidelity:.2f}, "
            f"{self.effective_sample_size:.0f} effective neighbours"
        )
        table, ratio = self.to_frame(), Vocabulary(self.cause).ratio
        shown = {
            "value": table["value"],
            "change": self.step_labels,
            ratio: table[f"{ratio.replace(' ', '_')}_per_step"],
            "coefficient per unit": table["coefficient"].round(12) + 0.0,  # 0, not -1e-19
            "importance": table["importance"].round(12),
        }
        order = ranked(self.terms, self.feature_importance)
        return title, pd.DataFrame(shown).iloc[order].rename_axis(None), self.notes
