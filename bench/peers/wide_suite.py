"""Every model and command through the command line, loading included, on tables of odd shapes.

Both sides read the file, and fit and score two folds on one thread. Python's start is left out.
gridwalk also scores a baseline, takes AUC and log loss, and writes its result file.
"""

import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
import sklearnex.svm
import xgboost
from harness import Row, duration, fastest, gridwalk, measure, scratch, speedup
from intel_models import IntelForest, IntelLogistic
from sklearn import ensemble, linear_model, naive_bayes, neural_network, svm, tree
from threadpoolctl import threadpool_limits

SHAPES = {
    "tiny": (60, 4, 2),
    "tall": (100_000, 20, 2),
    "wide": (1_000, 3_000, 2),
    "many classes": (10_000, 30, 100),
    "middling": (8_000, 60, 4),
}
ROWS_OF_A_PERSON = 4

Maker = Callable[[], Any]
TREES = {"n_estimators": 20, "max_depth": 12, "random_state": 0}
BOOSTING = {"n_estimators": 10, "max_depth": 3, "learning_rate": 0.1, "tree_method": "hist"}
MODELS: dict[str, tuple[str, dict[str, Maker]]] = {
    "naive_bayes": ("", {"scikit-learn": naive_bayes.GaussianNB}),
    "logistic": ("", {"scikit-learn": linear_model.LogisticRegression, "Intel": IntelLogistic}),
    "tree": ("", {"scikit-learn": tree.DecisionTreeClassifier}),
    "forest": (
        "trees = 20\ndepth = 12",
        {
            "scikit-learn": partial(ensemble.RandomForestClassifier, **TREES),
            "Intel": partial(IntelForest, **TREES),
        },
    ),
    "boosted_trees": (
        "trees = 10",
        {"XGBoost": partial(xgboost.XGBClassifier, n_jobs=1, **BOOSTING)},
    ),
    "svm": ("", {"scikit-learn": svm.SVC, "Intel": partial(sklearnex.svm.SVC, n_jobs=1)}),
    "mlp": (
        "epochs = 5\npatience = 0",
        {
            "scikit-learn": partial(
                neural_network.MLPClassifier, (128, 64), batch_size=256, max_iter=5
            )
        },
    ),
    "ridge": ("", {"scikit-learn": linear_model.Ridge}),
}


@cache
def table_of(rows: int, columns: int, classes: int) -> Path:
    """Correlated, skewed columns, and noisy classes."""
    random = np.random.default_rng(columns)
    causes = random.normal(size=(rows, 8))
    numbers = causes @ random.normal(size=(8, columns)) + 2 * random.normal(size=(rows, columns))
    numbers[:, ::3] = np.exp(numbers[:, ::3] / 4)
    target = (
        causes @ random.normal(size=(8, classes)) + random.gumbel(size=(rows, classes))
    ).argmax(1)
    table = pd.DataFrame(numbers.round(4)).add_prefix("x")
    path = scratch(f"wide-{rows}-{columns}.csv")
    people = np.arange(rows) // ROWS_OF_A_PERSON
    table.assign(participant=people, target=target).to_csv(path, index=False)
    return path


def spec_of(model: str, path: Path) -> Path:
    task = "regression" if model == "ridge" else "classification"
    spec = scratch("wide.toml")
    spec.write_text(
        f'study = "table"\n[data]\npath = "{path}"\ntask = "{task}"\n'
        "[evaluation]\nfolds = 2\nchoosing = false\n"
        '[output]\nmodel = false\npredictions = "none"\n'
        f'[[space]]\nmodel = "{model}"\n{MODELS[model][0]}\n'
    )
    return spec


def peer_sweep(make: Maker, path: Path, scores: list[float]) -> None:
    table = pd.read_csv(path)
    half, target = table.pop("participant").to_numpy() % 2, table.pop("target").to_numpy()
    inputs = table.to_numpy()
    scores.clear()
    for test in (half == 0, half == 1):
        scaled = (inputs - inputs[~test].mean(0)) / inputs[~test].std(0)
        classes, labels = np.unique(target[~test], return_inverse=True)
        model = make()
        model.fit(scaled[~test], labels)
        guesses = model.predict(scaled[test])
        if not isinstance(model, linear_model.Ridge):
            scores.append(np.mean(classes[guesses.astype(int)] == target[test]))


def race(model: str, shape: str) -> Row:
    rows, columns, classes = SHAPES[shape]
    path, out = table_of(rows, columns, classes), scratch("wide.h5")
    spec = spec_of(model, path)
    ours = fastest(lambda: gridwalk("run", spec, "--out", scratch(out.name), "--threads", "1"), 2)
    results = []
    with threadpool_limits(1):
        for name, make in MODELS[model][1].items():
            scores: list[float] = []
            results.append((fastest(partial(peer_sweep, make, path, scores), 2), name, scores))
    seconds, name, scores = min(results)
    row = speedup(f"`{model}`, {rows:,} × {columns:,}, {classes} classes", ours, name, seconds, 1)
    if scores:
        with h5py.File(out) as file:
            row.measured += f", accuracy {file['trials/accuracy'][0] - np.mean(scores):+.3f}"
    return row


def models() -> Iterator[Row]:
    for model in MODELS:
        for shape in ("tall", "wide", "many classes"):
            # The time of any support vector machine grows with the square of the rows.
            yield race(model, "middling" if (model, shape) == ("svm", "tall") else shape)


def fixed_cost() -> Iterator[Row]:
    path = table_of(*SHAPES["tiny"])
    ours = fastest(lambda: gridwalk("run", "table", "--data", path, "--out", scratch("wide.h5")), 5)
    peer = fastest(lambda: measure([sys.executable, "-c", "import sklearn"]))
    yield speedup("The built-in sweep on a table of 60 rows", ours, "`import sklearn`", peer, 1)


def commands_on(rows: int) -> dict[str, float]:
    path, out = table_of(rows, 20, 2), scratch("wide.h5")
    commands: list[list[str | Path]] = [
        ["plan", "table", "--data", path],
        ["prepare", "table", "--data", path, "--out", scratch("rows.csv")],
        ["run", "table", "--data", path, "--out", out],
        ["show", out],
        ["validate", out],
        ["report", out, "--out", scratch("wide.html")],
        ["predict", out, "--data", path, "--out", scratch("predictions.csv")],
    ]
    return {str(command[0]): gridwalk(*command).seconds for command in commands}


def growth() -> Iterator[Row]:
    small, large = commands_on(20_000), commands_on(200_000)
    for name, seconds in large.items():
        against = f"20,000 rows: {duration(small[name])}"
        ratio = f"{seconds / small[name]:.1f}× the time"
        yield Row(f"`{name}`, 200,000 × 20", duration(seconds), against, ratio, "about 10×")


CASES = [models, fixed_cost, growth]
