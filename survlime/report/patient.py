"""Ask the model everything that one patient's part of the report shows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from survlime.inputs.encoding import Patient
from survlime.inputs.whole import whole_feature
from survlime.models import BlackBox
from survlime.report.cautions import cautions
from survlime.results import Attribution, Explanation
from survlime.what_if import what_if
from survlime.wording import Vocabulary

SHARES, MOVED, OTHER_VALUES, SLOPES = 8, 8, 4, 5  # the most of each that a patient's tables show


@dataclass(frozen=True, eq=False)
class Findings:
    """One patient's part of the report.

    Attributes
    ----------
    why : the attribution
    shares : its largest contributions, from the most harmful down
    moves : for the features that could move the risk most, the risk at some other values
    slopes : the surrogate's strongest rows of ``Explanation.changes()``
    cautions : sentences
    """

    why: Attribution
    shares: pd.Series
    moves: dict[Hashable, pd.Series]
    slopes: pd.DataFrame
    cautions: list[str]


def examine(
    box: BlackBox,
    explain: Callable[[Patient], Explanation],
    attribute: Callable[[Patient], Attribution],
    patient: Patient,
) -> Findings:
    """Attribute, explain, and try other values of the features that either finds important."""
    why, explanation = attribute(patient), explain(patient)
    shares = why.contributions.sort_values(key=abs, ascending=False, kind="stable")
    shares = shares.iloc[: SHARES if len(shares) > SHARES + 1 else None]
    candidates = [*shares.index, *explanation.feature_importance.dropna().nlargest(MOVED).index]
    moves = {}
    for name in dict.fromkeys(candidates):
        if name not in box.training.features.members or not _was_recorded(box, name):
            continue
        values = _usual_values(box, name)
        found = what_if(box, lambda _: explanation, patient, name, why.time, values)
        risks = found.risk[[value != found.value for value in found.risk.index]]
        if len(risks) > OTHER_VALUES:  # of many levels, the best and the worst
            risks = risks.sort_values().iloc[np.r_[: OTHER_VALUES // 2, -OTHER_VALUES // 2 : 0]]
        if (risks - why.risk).abs().max() >= 0.0005:
            moves[name] = risks
    widest = sorted(moves, key=lambda name: -(moves[name] - why.risk).abs().max())[:MOVED]

    ratio = Vocabulary(explanation.cause).ratio_column
    changes = explanation.changes().rename(columns={ratio: "hazard_ratio"})
    strength = np.log(changes["hazard_ratio"].clip(1e-300)).abs()
    return Findings(
        why=why,
        shares=shares.sort_values(ascending=False, kind="stable"),
        moves={name: moves[name] for name in widest},
        slopes=changes.loc[strength[strength >= 0.005].nlargest(SLOPES).index],
        cautions=cautions(why, explanation),
    )


def _was_recorded(box: BlackBox, name: Hashable) -> bool:
    return not np.isnan(box.training.values[:, box.training.features.members[name]]).all()


def _usual_values(box: BlackBox, name: Hashable) -> list[Any] | None:
    """A number's 10th, 50th and 90th percentiles in training; None, meaning all, for levels."""
    features = box.training.features
    feature = whole_feature(features, name)
    if not any(each.columns == feature.leading for each in features.numeric):
        return None
    column = box.training.values[:, feature.leading[0]]
    usual = np.unique(np.nanquantile(column, [0.1, 0.5, 0.9], method="inverted_cdf"))
    return [feature.kinds[0].decode_one(value) for value in usual]
