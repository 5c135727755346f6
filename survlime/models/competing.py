"""Competing risks, from one model of each cause's own hazard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from survlime.inputs.containers import copy_of, count_rows, row_blocks
from survlime.inputs.outcome import Outcome
from survlime.models.base import Adapter, Curves, takes_numbers, transform
from survlime.models.checks import check_hazards
from survlime.models.competing_series import MAX_CAUSES, MAX_HAZARD, Series
from survlime.models.competing_steps import StepSum
from survlime.models.proportional import ScaledCurve
from survlime.models.shortcuts import PublicCall, fastest


@dataclass(frozen=True, eq=False)
class Member:
    """One cause's model: its pipeline's ``steps``, and the adapter of its own hazard."""

    steps: list[Any]
    adapter: Adapter

    def fastest(self, probe: Any, times: np.ndarray) -> Curves:
        """Its H at these times, for rows that have been through its ``steps``."""
        return fastest(self.adapter, transform(self.steps, probe), times)

    def rises_on(self, grid: np.ndarray) -> np.ndarray:
        """Mark the times of a grid, which has all its jumps, at which its H may have risen."""
        if self.adapter.jumps is None or not self.adapter.is_stepped:
            return np.ones(len(grid), dtype=bool)
        return np.isin(grid, self.adapter.jumps)


class CauseSpecific(Adapter):
    """The incidence of the first of the ``members``' causes."""

    gives_incidence = True

    def __init__(self, members: list[Member], outcome: Outcome) -> None:
        self.members = members
        # A model without steps of its own is read at every event, and evenly in between.
        fine = np.append(outcome.time[outcome.status > 0], np.linspace(0, outcome.time.max(), 129))
        knots = [fine if (own := each.adapter.jumps) is None else own for each in members]
        self.steps_at = np.unique(np.concatenate(knots))

    def cumulative_hazard(self, rows: Any, times: np.ndarray) -> np.ndarray:
        grid, wanted = self._grid(times)
        curves = [PublicCall(each.adapter, grid) for each in self.members]
        return Incidence(self._steps(), curves, _every_step(wanted))(rows)

    def shortcut(self, probe: Any, times: np.ndarray) -> Curves:
        (grid, wanted), (first, *rest) = self._grid(times), self.members
        others_rise = np.any([each.rises_on(grid) for each in rest], axis=0)
        total = StepSum(first.rises_on(grid), others_rise, wanted)
        curves = [first.fastest(probe, grid[total.own_places])]
        curves += [each.fastest(probe, grid[total.other_places]) for each in rest]
        if len(curves) <= MAX_CAUSES and all(isinstance(each, ScaledCurve) for each in curves):
            # Only now is it known that the series applies, and it needs the whole grid.
            whole = [each.fastest(probe, grid) for each in self.members]
            scaled = [e for e in whole if isinstance(e, ScaledCurve) and e.curve[-1] < np.inf]
            if len(scaled) == len(whole):
                return ProportionalIncidence(self._steps(), scaled, wanted)
        return Incidence(self._steps(), curves, total)

    def _steps(self) -> list[list[Any]]:
        return [each.steps for each in self.members]

    def _grid(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These times with every step before the last of them, and their positions there."""
        grid = np.union1d(self.steps_at[(self.steps_at > 0) & (self.steps_at < times[-1])], times)
        return grid, np.searchsorted(grid, times)


class FromCauses:
    """Each cause's pipeline ``steps`` and ``curves``."""

    def __init__(self, steps: list[list[Any]], curves: Sequence[Curves]) -> None:
        self.steps = steps
        self.takes_numbers = not any(steps) and all(map(takes_numbers, curves))

    def rows_by_cause(self, rows: Any) -> list[Any]:
        """The rows as each cause's model takes them."""
        return [transform(steps, copy_of(rows)) for steps in self.steps]


class Incidence(FromCauses):
    """-ln(1 - F), from ``curves`` at the positions that the ``total`` needs."""

    def __init__(self, steps: list[list[Any]], curves: Sequence[Curves], total: StepSum) -> None:
        super().__init__(steps, curves)
        self.curves, self.total = curves, total
        self.widths = [len(total.own_places)] + [len(total.other_places)] * (len(curves) - 1)

    def __call__(self, rows: Any) -> np.ndarray:
        causes = list(zip(self.curves, self.rows_by_cause(rows), self.widths, strict=True))
        risks = []
        for part in row_blocks(count_rows(rows), max(self.widths), 2**20):  # to spare memory
            hazards = (
                check_hazards(curves(each[part]), part.stop - part.start, width)
                for curves, each, width in causes
            )
            risks.append(self.total(*hazards))
        return subdistribution_hazard(np.concatenate(risks))


class ProportionalIncidence(FromCauses):
    """The same from each cause's score: by a series, and step by step for the very ill."""

    def __init__(
        self, steps: list[list[Any]], curves: list[ScaledCurve], wanted: np.ndarray
    ) -> None:
        super().__init__(steps, curves)
        self.curves, self.total = curves, _every_step(wanted)
        baselines = np.array([each.curve for each in curves])
        self.ends = baselines[:, -1:].copy()
        self.series = Series(baselines / np.where(self.ends > 0, self.ends, 1), wanted)

    def __call__(self, rows: Any) -> np.ndarray:
        pairs = zip(self.curves, self.rows_by_cause(rows), strict=True)
        logs = np.array([curve.log_risk(each) for curve, each in pairs])
        last = np.exp(logs.clip(max=300)) * self.ends  # each cause's H at the last time
        risk = self.series(last.clip(max=MAX_HAZARD))
        ill = np.flatnonzero(last.sum(axis=0) > MAX_HAZARD)
        for few in row_blocks(len(ill), len(self.total.own_places), 2**18):
            hazards = (
                each.scale(log[ill[few]]) for each, log in zip(self.curves, logs, strict=True)
            )
            risk[ill[few]] = self.total(*hazards)
        return subdistribution_hazard(risk)


def subdistribution_hazard(risk: np.ndarray) -> np.ndarray:
    """Turn F into -ln(1 - F) in place. It is infinite where F has rounded to 1."""
    np.negative(np.minimum(risk, 1, out=risk), out=risk)
    with np.errstate(divide="ignore"):
        return np.negative(np.log1p(risk, out=risk), out=risk)


def _every_step(wanted: np.ndarray) -> StepSum:
    everywhere = np.ones(wanted[-1] + 1, dtype=bool)
    return StepSum(everywhere, everywhere, wanted)
