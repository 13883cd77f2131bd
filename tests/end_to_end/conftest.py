"""Fixtures that the tests of reports share."""

import numpy as np
import pandas as pd
import pytest
from browser import chromium
from support import gridwalk

VISITS = """study = "table"
[data]
path = "visits.csv"
target = "outcome"
participant = "id"
[evaluation]
split = ["participant", "shuffled"]
folds = 4
[search]
objectives = ["auc"]
[output]
predictions = "front"
[[space]]
model = "logistic"
l2 = [0.1, 10, 1000]
[[space]]
model = "tree"
depth = [1, 2, 6]
[[space]]
model = "mlp"
widths = [[16]]
learning_rate = 0.02
epochs = 12
"""


@pytest.fixture(scope="session")
def visits(tmp_path_factory):
    """A finished sweep of three models on two splits, of twelve people with telling ids."""
    folder = tmp_path_factory.mktemp("visits")
    random = np.random.default_rng(3)
    rows = pd.DataFrame(random.normal(size=(720, 3)), columns=["a", "b", "c"])
    rows["id"] = [f"patient{row % 12}x" for row in rows.index]
    rows["outcome"] = np.where(rows.a + rows.b * rows.c + random.normal(size=720) > 0, "yes", "no")
    rows.to_csv(folder / "visits.csv", index=False)
    (folder / "spec.toml").write_text(VISITS)
    gridwalk("run", folder / "spec.toml", "--out", folder / "visits.h5")
    return folder / "visits.h5"


@pytest.fixture(scope="session")
def shared_browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(shared_browser):
    """Whatever a test does with it must bring no console error and no request."""
    shared_browser.resize(1200)
    yield shared_browser
    assert shared_browser.complaints() == []
