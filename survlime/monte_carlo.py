"""The Monte Carlo error: how much coefficients would change with another draw of neighbours.

Each neighbour pulls on a least-squares solution by its residual. The pulls are summed in 64
consecutive blocks, and a sampler's *rule* turns the blocks' disagreement into an error.
"""

from collections.abc import Callable

import numpy as np

ErrorRule = Callable[[np.ndarray], np.ndarray]  # (blocks, terms, targets) -> (terms, targets)


def pulls(basis: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Sum the pulls on an orthonormal ``basis`` by block: shape (blocks, directions, targets).

    The ``residuals``, of shape (neighbours, targets), are overwritten.
    """
    leverage = np.einsum("kd,kd->k", basis, basis)
    # Dividing by 1 - leverage stops a dominant neighbour from hiding its own residual.
    residuals /= np.maximum(1 - leverage, 1e-12)[:, None]
    count = min(64, len(basis))
    whole = len(basis) - len(basis) % count
    left, right = (
        part[:whole].reshape(count, whole // count, part.shape[1]) for part in (basis, residuals)
    )
    sums = left.transpose(0, 2, 1) @ right
    sums[-1] += basis[whole:].T @ residuals[whole:]
    return sums


def independent_errors(pulls: np.ndarray) -> np.ndarray:
    """The rule for independent neighbours: the variances of the blocks add up."""
    return np.sqrt(_scatter(pulls - pulls.mean(axis=0), len(pulls)))


def sobol_errors(pulls: np.ndarray) -> np.ndarray:
    """The rule for Sobol points, whose blocks fill each other's gaps so that errors partly cancel.

    We see how much cancels when blocks join eight at a time, and credit the scatter of 16 blocks
    with that gain once more.
    """
    if len(pulls) < 64:
        return independent_errors(pulls)
    pulls = pulls - pulls.mean(axis=0)
    gain = _scatter(pulls, 8).sum(axis=0) / np.maximum(_scatter(pulls, 64).sum(axis=0), 1e-300)
    return np.sqrt(_scatter(pulls, 16) * gain.clip(1 / 8, 1))


def _scatter(pulls: np.ndarray, count: int) -> np.ndarray:
    """The variance of the centred pulls' sum, if they formed ``count`` independent blocks."""
    joined = pulls.reshape(count, len(pulls) // count, *pulls.shape[1:]).sum(axis=1)
    return np.einsum("bdt,bdt->dt", joined, joined) * count / (count - 1)
