import gc
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import survlime

os.environ["TQDM_DISABLE"] = "1"
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spare the garbage collector from searching all the imported libraries again and again."""
    gc.freeze()


@pytest.fixture(scope="session")
def veteran():
    return survlime.datasets.load("veteran")


@pytest.fixture(scope="session")
def veteran_forest(veteran):
    from sklearn.pipeline import make_pipeline
    from sksurv.ensemble import RandomSurvivalForest
    from sksurv.preprocessing import OneHotEncoder

    return make_pipeline(OneHotEncoder(), RandomSurvivalForest(40, random_state=0)).fit(*veteran)


@pytest.fixture
def normal_data():
    """Three normal columns, and outcomes from a Cox model with coefficients 0.5, -0.5 and 0."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 3)), columns=["a", "b", "c"])
    time = 100 * rng.exponential(np.exp(-X.to_numpy() @ [0.5, -0.5, 0]))
    return X, np.rec.fromarrays([rng.random(400) < 0.8, time], names="event,time")


@pytest.fixture
def recorded():
    """Wrap a log relative hazard as a Weibull black box that keeps the rows it is given."""

    def wrap(score):
        seen = []

        def hazards(rows, times):
            seen.append(rows)
            return np.outer(np.exp(np.asarray(score(rows), dtype=float)), (times / 100) ** 1.5)

        return survlime.from_cumulative_hazard(hazards), seen

    return wrap
