"""The paper's method: Algorithm 1, with the Nelson-Aalen baseline H_0 and the weights (20).

Over the coefficients b alone, it minimises (21):

    sum over k and j of  w_k v_kj**2 (t_{j+1} - t_j) (ln H_j(x_k) - ln H_0j - b'x_k)**2,

for neighbours x_k with weights w_k, at times t_j, where v_kj = H_j(x_k) / ln H_j(x_k).
Since b'x_k is the same at every time, each neighbour's sum over j collapses to one row of least
squares without an intercept. So a chunk of curves can be dropped as soon as it is summed.
"""

from collections.abc import Iterable

import numpy as np

from survlime.curves import event_grid, nelson_aalen, take_logs
from survlime.inputs.containers import row_blocks
from survlime.inputs.design import Design
from survlime.inputs.outcome import Outcome
from survlime.local import Surrogate, join, weigh_times
from survlime.regression import Fit, Regression

EPSILON = 1e-6  # the floor under every hazard, (13) and (16)
GAMMA = 1e-6  # the length of the last interval, (11)
CACHE = 2**16  # so many hazards at a time stay in the processor's cache


class PaperMethod:
    """The objective above, at every distinct training time."""

    name = "paper"

    def __init__(self, outcome: Outcome, regression: Regression) -> None:
        self.times, baseline = nelson_aalen(outcome)
        self.log_baseline = np.log(np.maximum(baseline, EPSILON))
        self.lengths = np.append(np.diff(self.times), GAMMA)
        self.grid, self.widths = event_grid(outcome.event_times)
        self.regression = regression

    def fit(self, design: Design, weights: np.ndarray, chunks: Iterable[np.ndarray]) -> Surrogate:
        """Fit to the neighbours' H, which comes in chunks of rows, with the patient's last."""
        on_grid, parts = [], []
        for chunk in chunks:
            for few in row_blocks(len(chunk), len(self.times), CACHE):
                parts.append(self.collapse(*self.cells(chunk[few])))
            on_grid.append(chunk[:, np.searchsorted(self.times, self.grid)])
        targets, totals = (join(part) for part in zip(*parts, strict=True))
        fit = self.solve(design, weights, targets, totals)

        hazard = np.exp((self.log_baseline + fit.fitted[-1]).clip(max=700))  # (16)
        # Only the report needs the rest: it judges both methods by the default's yardstick.
        hazards = join(on_grid)
        curves = take_logs(hazards, weights)
        answers = weigh_times(curves, self.widths)
        return Surrogate(fit, hazard, chunk[-1].copy(), hazards, curves, answers)

    def cells(self, hazards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return ln H - ln H_0, and (20), v = H / ln H; each of shape (neighbours, times)."""
        if hazards[:, -1].max() > 1e100:
            raise ValueError(
                "The model's cumulative hazard overflows (its survival is 0), so the weights (20) "
                "are infinite. Use the default method."
            )
        floored = np.maximum(hazards, EPSILON)
        logs = np.log(floored)
        gaps = logs - self.log_baseline
        logs[np.abs(logs) < 1e-12] = EPSILON  # H = 1 is the pole of (20)
        return gaps, np.divide(floored, logs, out=floored)  # in place, since these arrays are large

    def collapse(self, gaps: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each neighbour's mean gap under the weights v**2 dt, and their total."""
        squares = np.square(v, out=v)
        totals = squares @ self.lengths
        return np.multiply(gaps, squares, out=gaps) @ self.lengths / totals, totals

    def solve(
        self, design: Design, weights: np.ndarray, targets: np.ndarray, totals: np.ndarray
    ) -> Fit:
        """Regress the mean gaps on the terms. A neighbour weighs w_k times its total."""
        return self.regression.fit(design, targets, weights * totals, intercept=False)
