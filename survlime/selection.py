"""Choose a few features, to be refitted alone. The terms of one factor go together."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from survlime.inputs.design import Design
from survlime.regression import Problem

RIDGE = 1e-8  # lets the stepwise methods pass through terms that are constant or collinear


def lasso_path(
    problem: Problem, steps: int | None = None, deviation: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the Lasso's penalties, falling, and its coefficients at each (terms by penalties).

    The terms are scaled to unit spread in the neighbourhood, so their units do not matter, and
    the coefficients are on that scale. With each term's training ``deviation``, the penalty is
    weighted so that terms come in by importance, the coefficient times that deviation. The path
    stops after ``steps`` knots.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import lars_path_gram

    (design, spread), target = problem.standardised(), problem.folded(problem.target)
    emphasis = np.ones(len(spread)) if deviation is None else deviation / spread
    design = design * emphasis
    size = np.linalg.norm(target) or 1.0  # the solver's tolerances are absolute
    with warnings.catch_warnings():  # it warns when the fit becomes exact, and stops there
        warnings.simplefilter("ignore", ConvergenceWarning)
        penalties, _, path = lars_path_gram(
            design.T @ target / size,
            design.T @ design,
            n_samples=1,
            method="lasso",
            max_iter=steps or 8 * design.shape[1],
        )
    return penalties * size, path * size * emphasis[:, None]


def select_by_lasso(
    problem: Problem, groups: np.ndarray, count: int, deviation: np.ndarray | None = None
) -> np.ndarray:
    """Mark the terms of the first ``count`` features to be in the Lasso's model together.

    ``groups`` labels each term with its feature. A factor is in as soon as any level is. If the
    path ends sooner, the fit is already exact and fewer features are marked.
    """
    sizes = np.sort(np.unique(groups, return_counts=True)[1])
    if count >= len(sizes):
        return np.ones(len(groups), dtype=bool)
    chosen = groups[:0]
    for steps in (count, 4 * int(sizes[-count:].sum()) + 4):  # one knot a feature is often enough
        for coefficients in lasso_path(problem, steps, deviation)[1].T:
            strongest = np.argsort(-np.abs(coefficients))[: np.count_nonzero(coefficients)]
            chosen = np.array(list(dict.fromkeys(groups[strongest]))[:count])
            if len(chosen) == count:
                return np.isin(groups, chosen)
    return np.isin(groups, chosen)


def select_forward(problem: Problem, groups: np.ndarray, count: int) -> np.ndarray:
    """Start with nothing, and ``count`` times add the feature that lowers the loss most.

    >>> x = np.random.default_rng(0).normal(size=(50, 3))
    >>> select_forward(Problem(x, x @ [1, 0.1, -2], np.ones(50)), np.arange(3), 2).tolist()
    [True, False, True]
    """
    gram, moments = _normal_equations(problem)
    return _stepwise(gram, moments, groups, count, np.argmax)


def select_backward(problem: Problem, groups: np.ndarray, count: int) -> np.ndarray:
    """Start with everything, and drop the feature that is missed least until ``count`` remain."""
    gram, moments = _normal_equations(problem)
    inverse = np.linalg.inv(gram)
    return ~_stepwise(inverse, inverse @ moments, groups, len(set(groups)) - count, np.argmin)


SELECTIONS: dict[str, Callable[..., np.ndarray]] = {
    "lasso": select_by_lasso,
    "forward": select_forward,
    "backward": select_backward,
}


@dataclass(frozen=True)
class Selection:
    """Choose ``count`` features by one of the :data:`SELECTIONS`."""

    how: str
    count: int

    def __call__(self, problem: Problem, design: Design) -> np.ndarray:
        """Mark the chosen among the design's free terms."""
        free, used = design.free, design.free.copy()
        if not free.any():
            return used
        # Without an intercept, a term's size counts and not its spread, so scales do not apply.
        scales = design.scales if problem.intercept else None
        options = {} if scales is None else {"deviation": scales[free]}
        used[free] = SELECTIONS[self.how](
            problem.keep(free), design.groups[free], self.count, **options
        )
        return used


def _normal_equations(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    design, target = problem.standardised()[0], problem.folded(problem.target)
    return design.T @ design + RIDGE * np.eye(design.shape[1]), design.T @ target


def _stepwise(
    matrix: np.ndarray,
    vector: np.ndarray,
    groups: np.ndarray,
    steps: int,
    choose: Callable[[np.ndarray], np.intp],
) -> np.ndarray:
    """Mark the terms of ``steps`` features, chosen one by one, without refitting anything.

    A feature g changes the loss by v_g' M_gg^-1 v_g. With the normal equations as M and v, that
    is the gain from adding g; with their inverse and their solution, the cost of dropping it.
    In both cases, Gaussian elimination of g gives the next step's M and v.
    """
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    left = np.arange(len(groups))
    for _ in range(min(steps, len(sizes))):
        labels = groups[left]
        change = vector**2 / matrix.diagonal()
        for label in np.unique(labels[sizes[labels] > 1]):
            g = labels == label
            change[g] = vector[g] @ np.linalg.solve(matrix[np.ix_(g, g)], vector[g])
        g = labels == labels[choose(change)]
        pivot = matrix[g]
        multiples = np.linalg.solve(pivot[:, g], pivot[:, ~g]).T
        matrix = matrix[~g].compress(~g, axis=1) - multiples @ pivot[:, ~g]
        vector, left = vector[~g] - multiples @ vector[g], left[~g]
    return ~np.isin(np.arange(len(groups)), left)
