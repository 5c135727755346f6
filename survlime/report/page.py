"""Gather what the report shows, and fill in its template."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from survlime import parallel, wording
from survlime.attribution.question import prepare
from survlime.inputs.containers import count_rows
from survlime.inputs.encoding import Encoding, Patient
from survlime.inputs.outcome import check_labels, read_outcome
from survlime.inputs.training import Training
from survlime.models import BlackBox
from survlime.report import validation
from survlime.report.patient import examine
from survlime.results import Explanation
from survlime.results.storage import check_folder, write_whole

MAX_PATIENTS, MAX_LISTED = 1000, 1000  # explained, and listed in the ranking


def write_report(
    box: BlackBox,
    explain: Callable[[Patient], Explanation],
    seed: int,
    rows: Any,
    path: str | os.PathLike[str],
    time: float,
    /,
    *,
    reference: Any = None,
    event: str | None = None,
    time_unit: str | None = None,
    time_scale: float = 1,
    title: str = "Predicted risks, explained",
    about: str | Iterable[str] = (),
    columns: pd.DataFrame | None = None,
    held_out: tuple[Any, Any] | None = None,
    ranked: Any = None,
    progress: bool = True,
) -> None:
    """Write the page of :meth:`survlime.Explainer.report`, which passes on these options.

    Parameters
    ----------
    reference
        Whom each patient is compared with, as in :meth:`~survlime.Explainer.attribute`.
    event
        The event's name, to follow "the risk of", such as ``"death"``.
    time_unit, time_scale
        As in :meth:`survlime.Explanation.plot`.
    title, about
        The heading, and sentences of your own on the data and the model.
    columns
        A table of your own with one row a column, such as what each means and its unit.
    held_out
        ``(X, y)`` of patients that the model has not seen. It adds the C-index and calibration.
    ranked
        A table of patients to list by label, from the highest risk down, as far as 1,000.
    progress
        Whether to show a progress bar once a run has taken two seconds.
    """
    check_folder(path)
    wording.check_time_scale(time_scale)
    attributor, model = prepare(box, time, reference, seed)
    training, outcome, time = box.training, box.training.outcome, attributor.time
    values, index = _read_rows(training.features.encoding, rows)
    tested = None if held_out is None else _test(box, time, *held_out)
    ranking = None if ranked is None else _rank(box, time, ranked)
    patients = [Patient(*each) for each in zip(values, index, strict=True)]
    task = partial(examine, box, explain, partial(attributor, model))
    done = parallel.run(task, patients, index, n_jobs=1, progress=progress, thread_safe=False)

    page = _template().render(
        title=title,
        about=[about] if isinstance(about, str) else list(about),
        event=event or ("the event" if outcome.cause is None else f"cause {outcome.cause}"),
        cause=outcome.cause,
        words=wording.Vocabulary(outcome.cause),
        time=time,
        when=wording.moment(time, time_unit, time_scale),
        time_unit=time_unit,
        time_scale=time_scale,
        trained=len(outcome.time),
        events=int(outcome.event.sum()),
        followed=int((outcome.time >= time).sum()),
        weighted=bool(np.ptp(outcome.weight)),
        reference=attributor.reference.description,
        patients=list(zip(index, done.results, _seen(training, values, index), strict=True)),
        columns=columns,
        tested=tested,
        ranking=ranking,
        listed=MAX_LISTED,
    )
    write_whole(path, page)


def _read_rows(encoding: Encoding, rows: Any) -> tuple[np.ndarray, pd.Index]:
    """One patient or a table of them, as values and labels."""
    if isinstance(rows, Mapping) or len(getattr(rows, "shape", None) or np.shape(rows)) == 1:
        patient = encoding.read_patient(rows)
        return patient.values[None], pd.Index([patient.name], dtype=object, tupleize_cols=False)
    if not 0 < count_rows(rows) <= MAX_PATIENTS:
        raise ValueError(
            f"A report explains 1 to {MAX_PATIENTS:,} patients, but rows has "
            f"{count_rows(rows):,}. To list more by risk, pass them as ranked=."
        )
    return encoding.read_patients(rows)


def _seen(training: Training, values: np.ndarray, index: pd.Index) -> list[str]:
    """For each patient: "trained" on by label and values, "alike" by values alone, or ""."""
    hers, theirs = (
        pd.util.hash_pandas_object(pd.DataFrame(each + 0.0).fillna(np.inf), index=False).tolist()
        for each in (values, training.values)
    )
    labels = training.X.index if isinstance(training.X, pd.DataFrame) else range(len(theirs))
    pairs, rows = set(zip(labels, theirs, strict=True)), set(theirs)
    return [
        "trained" if pair in pairs else "alike" if pair[1] in rows else ""
        for pair in zip(index, hers, strict=True)
    ]


def _rank(box: BlackBox, time: float, X: Any) -> pd.DataFrame:
    """Each patient's ``risk`` and ``seen``, under the patient's label, from the highest down."""
    return _predict(box, time, X).sort_values("risk", ascending=False, kind="stable")


def _predict(box: BlackBox, time: float, X: Any) -> pd.DataFrame:
    values, index = box.training.features.encoding.read_patients(X)
    if not len(values):
        raise ValueError("held_out and ranked need at least one patient.")
    predictor = box.predictor_for(np.array([time]))
    chunks = np.array_split(values, 1 + len(values) // 4096)
    hazards = np.concatenate([predictor.hazards(chunk)[:, 0].copy() for chunk in chunks])
    table = {"risk": -np.expm1(-hazards), "seen": _seen(box.training, values, index)}
    return pd.DataFrame(table, index)


def _test(box: BlackBox, time: float, X: Any, y: Any) -> dict[str, Any]:
    """The C-index and the calibration of the risks by ``time`` on these patients."""
    check_labels(X, y)
    outcome, predicted = read_outcome(y, box.training.outcome.cause), _predict(box, time, X)
    if len(predicted) != len(outcome.time):
        raise ValueError(f"held_out has {len(predicted)} rows of X but {len(outcome.time)} of y.")
    risk = predicted["risk"].to_numpy()
    if np.isnan(score := validation.c_index(outcome, risk)):
        raise ValueError("The held-out patients have too few events for a C-index.")
    return {
        "size": len(risk),
        "events": int(outcome.event.sum()),
        "trained": int((predicted["seen"] == "trained").sum()),
        "c_index": score,
        "error": validation.c_index_error(outcome, risk),
        "groups": validation.calibration(outcome, risk, time),
    }


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("survlime.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "cell": lambda value: value if isinstance(value, str) else wording.cell(value),
        "value": _in_full,
        "count": "{:,}".format,
        "percent": "{:.1%}".format,
        "whole_percent": "{:.0%}".format,
        "points": lambda share: wording.points(share).replace("-", "−"),
        "sentence": wording.sentence,
        "times_by": wording.times_by,
    }
    environment.globals |= {"from_to": wording.from_to, "ticks": _ticks}
    return environment.get_template("report.html")


def _in_full(value: Any) -> str:
    """A patient's own value, which is neither rounded to three figures nor cut short."""
    word = pd.isna(value) or isinstance(value, bool | np.bool_)
    return wording.cell(value) if word else wording.exact(value)


def _ticks(highest: float) -> list[float]:
    """Round numbers from 0 to ``highest`` or just beyond."""
    return list(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, highest))
