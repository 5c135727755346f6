"""The entry point: choose the parts once; then, for each patient, draw, predict, fit and report."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal

from survlime.inputs.derived import Derived
from survlime.inputs.options import check_options, generator, sample_size
from survlime.inputs.training import read_training
from survlime.local import LocalMethod
from survlime.models import BlackBox, column_roles
from survlime.neighbours import BallSampler, NormalSampler
from survlime.paper import PaperMethod
from survlime.proportional import simplify
from survlime.questions import Questions
from survlime.regression import Regression
from survlime.results import Explanation
from survlime.results.summarise import summarise
from survlime.selection import Selection

RADIUS = 0.35  # in standard deviations; the chapter "Can you trust it" has the evidence
PAPER_RADIUS = 0.5


class Explainer(Questions):
    """Explain a survival model's predictions with a Cox model fitted near each patient.

    :meth:`explain` gives the slopes of that model. The other methods come from ``questions.py``.

    Parameters
    ----------
    model
        A fitted scikit-survival, lifelines, XGBoost or pycox model, alone or in a pipeline or a
        search; or any function, wrapped by :func:`from_cumulative_hazard`,
        :func:`from_survival_function` or :func:`from_risk_score`. It is only asked to predict.
    X
        The training table, as the model takes it: a pandas or polars frame, or a 2-D array.
    y
        The training outcome: a structured array or a two-column frame that holds the event
        (boolean or 0/1) and the time, in either order.
    method
        ``"local"`` fits the surrogate's baseline too, and returns a Cox model's own
        coefficients. ``"paper"`` is Algorithm 1 as published; it needs numeric columns.
    num_samples
        The number of neighbours. By default 1024 for up to 5 terms, 2048 for up to 10 and 4096
        beyond (8192 above 512 terms); for the paper's method 1000, the patient among them.
        Powers of two suit the default's Sobol points best.
    radius
        The size of the neighbourhood in training standard deviations (less at the crowded end of
        a skewed column), 0.35 by default; for the paper's method in raw units, 0.5 by default.
    categorical_features
        Names or positions of numeric columns whose values are codes for levels. Those that a
        pipeline one-hot encodes, or a lifelines formula wraps in ``C()``, need not be named.
    derived
        Columns that are computed from others: a dict from each one's name to a function of the
        rows. They are recomputed in every row that the model sees. A function of a single
        column, such as its square, is found without this.
    sample_weight
        A positive case weight for each row of ``X``, for the baselines that the package estimates.
    cause
        Under competing risks, the cause to explain; the event in ``y`` is then 0 for censored, and
        else the cause. The model gives its cumulative incidence, or is a dict of one model a cause.
    num_features
        Keep only this many features, chosen by the Lasso path. They come in by importance, and a
        factor counts as one.
    norm
        The distance between curves: 2, 1 (robust to wild predictions) or ``"inf"``.
    random_state
        The seed. The same seed and patient always give the same explanation.

    Examples
    --------
    >>> import survlime
    >>> X, y = survlime.datasets.load("veteran")
    >>> model = survlime.from_risk_score(lambda rows: 0.01 * rows["age"] - 0.03 * rows["karno"])
    >>> explanation = survlime.Explainer(model, X, y).explain(X.iloc[0])
    >>> explanation.coefficients[["age", "karno"]].round(10).tolist()
    [0.01, -0.03]
    """

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any,
        *,
        method: Literal["local", "paper"] = "local",
        num_samples: int | None = None,
        radius: float | None = None,
        categorical_features: Iterable[Hashable] = (),
        derived: Derived | None = None,
        sample_weight: Any = None,
        cause: int | None = None,
        num_features: int | None = None,
        norm: float | Literal["inf"] = 2,
        random_state: int | None = 0,
    ) -> None:
        check_options(method, radius, num_features, norm, cause)
        roles = column_roles(model, X, categorical_features, derived)
        training = read_training(X, y, roles, categorical_features, derived, cause, sample_weight)
        self._features, self._black_box = training.features, BlackBox(model, training)
        size = sample_size(num_samples, method, len(self._features.terms))
        rng = generator(random_state)
        select = Selection("lasso", num_features) if num_features else None

        if method == "local":
            self._sampler = NormalSampler(self._features, size, radius or RADIUS, rng)
            regression = Regression(self._sampler.error_rule, select)
            self._method = LocalMethod(training.outcome.event_times, regression)
        else:
            self._sampler = BallSampler(self._features, size, radius or PAPER_RADIUS, rng)
            regression = Regression(self._sampler.error_rule, select)
            self._method = PaperMethod(training.outcome, regression)
        if norm != 2:
            from survlime.norms import under_norm

            self._method = under_norm(self._method, float(norm), size, len(self._features.terms))
        self._seed = int(rng.integers(2**31))  # for sampled shares, and for resamples
        # The default asks for H = -ln S. The paper asks for the model's own H: trees have both.
        predictor = self._black_box.predictor_for(self._method.times, paper=method == "paper")
        # Under proportional hazards, the same fit needs only one of the times.
        self._method, self._predictor = simplify(self._method, predictor)

    def explain(self, row: Any) -> Explanation:
        """Explain one patient: a Series, a one-row frame, a dict or a 1-D array."""
        features, method, predictor = self._features, self._method, self._predictor
        patient = features.encoding.read_patient(row)
        neighbours = self._sampler.draw(patient.values)  # draw
        hazards = predictor.in_chunks(neighbours.points)  # predict
        design = neighbours.design
        surrogate = method.fit(design, neighbours.weights, hazards)  # fit
        return summarise(patient, features, design, method, surrogate, predictor)  # report

    def neighbours(self, row: Any) -> Any:
        """Return the rows that the model is asked about for this patient, the patient last."""
        encoding = self._features.encoding
        return encoding.decode(self._sampler.draw(encoding.read_patient(row).values).points)
