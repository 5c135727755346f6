"""Explain every row of a table, and gather the results."""

from collections.abc import Callable
from typing import Any

from survlime.inputs.encoding import Patient
from survlime.models import BlackBox
from survlime.parallel import run
from survlime.results import Cohort, Explanation


def explain_all(
    explain: Callable[[Patient], Explanation],
    black_box: BlackBox,
    X: Any,
    n_jobs: int | None,
    progress: bool,
) -> Cohort:
    """Call ``explain`` on each row of ``X``."""
    features = black_box.training.features
    values, index = features.encoding.read_patients(X)
    patients = [Patient(*each) for each in zip(values, index, strict=True)]
    safe = black_box.thread_safe
    done = run(explain, patients, index, n_jobs=n_jobs, progress=progress, thread_safe=safe)
    rows = features.encoding.frame(values).set_axis(index)
    return Cohort(rows, done.results, done.failures, features.terms)
