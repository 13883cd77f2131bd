"""What the samplers are compared on: standard test functions, and tables of real models' losses."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import xgboost
from harness import SCRATCH
from sklearn import config_context
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

CACHE = SCRATCH / "search"
Values = Mapping[str, float]


@dataclass(frozen=True)
class Range:
    min: float
    max: float
    log: bool = False
    whole: bool = False
    levels: int = 0
    """How many of its values a table holds."""

    def grid(self) -> np.ndarray:
        values = (np.geomspace if self.log else np.linspace)(self.min, self.max, self.levels)
        return np.rint(values).astype(int) if self.whole else values

    def nearest_level(self, value: float) -> int:
        scale: Callable[[float], float] = math.log if self.log else float
        share = (scale(value) - scale(self.min)) / (scale(self.max) - scale(self.min))
        return round(share * (self.levels - 1))


@dataclass(frozen=True)
class Problem:
    name: str
    space: Mapping[str, Mapping[str, Range]]
    """By model and key."""
    losses: Callable[[str, Values], Sequence[float]]
    reference: tuple[float, float] | None = None
    """The corner that bounds the hypervolume, if there are two objectives."""


def on_cube(
    name: str,
    dimensions: int,
    side: Range,
    function: Callable[[np.ndarray], float | Sequence[float]],
    reference: tuple[float, float] | None = None,
) -> Problem:
    keys = [f"x{axis}" for axis in range(dimensions)]

    def losses(_model: str, values: Values) -> list[float]:
        return np.atleast_1d(function(np.array([values[key] for key in keys]))).tolist()

    space = {"function": dict.fromkeys(keys, side)}
    return Problem(f"{name} ({dimensions})", space, losses, reference)


def branin(unit: np.ndarray) -> float:
    x, y = 15 * unit[0] - 5, 15 * unit[1]
    valley = y - 5.1 * (x / (2 * np.pi)) ** 2 + 5 * x / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10


HARTMANN_DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
HARTMANN_SLOPES = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
HARTMANN_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def hartmann(x: np.ndarray) -> float:
    return -HARTMANN_DEPTHS @ np.exp(-(HARTMANN_SLOPES * (x - HARTMANN_CENTRES) ** 2).sum(axis=1))


def rosenbrock(x: np.ndarray) -> float:
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def ackley(x: np.ndarray) -> float:
    funnel = 20 * np.exp(-0.2 * np.sqrt((x**2).mean()))
    return 20 + np.e - funnel - np.exp(np.cos(2 * np.pi * x).mean())


def rastrigin(x: np.ndarray) -> float:
    return (10 + x**2 - 10 * np.cos(2 * np.pi * x)).sum()


def levy(x: np.ndarray) -> float:
    w = 1 + (x - 1) / 4
    inner = (w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)
    last = (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    return np.sin(np.pi * w[0]) ** 2 + inner.sum() + last


def styblinski_tang(x: np.ndarray) -> float:
    return (x**4 - 16 * x**2 + 5 * x).sum() / 2


def schwefel(x: np.ndarray) -> float:
    return (418.9829 - x * np.sin(np.sqrt(np.abs(x)))).sum()


def zdt1(x: np.ndarray) -> tuple[float, float]:
    distance = 1 + 9 * x[1:].mean()
    return x[0], distance - np.sqrt(x[0] * distance)


def kursawe(x: np.ndarray) -> tuple[float, float]:
    first = -10 * np.exp(-0.2 * np.hypot(x[:-1], x[1:])).sum()
    return first, (np.abs(x) ** 0.8 + 5 * np.sin(x**3)).sum()


MODELS = {
    "svm": {"c": Range(1e-3, 1e4, True, levels=29), "gamma": Range(1e-6, 1, True, levels=25)},
    "tree": {
        "depth": Range(1, 8, whole=True, levels=8),
        "leaf_rows": Range(1, 61, whole=True, levels=21),
    },
    "logistic": {"l2": Range(1e-2, 1e4, True, levels=37)},
    "boosted_trees": {
        "learning_rate": Range(0.005, 1, True, levels=10),
        "depth": Range(1, 5, whole=True, levels=5),
        "l2": Range(0.1, 1000, True, levels=5),
        "row_share": Range(0.25, 1, levels=4),
        "trees": Range(1, 100, whole=True, levels=100),
    },
}
CLASSIFIERS: dict[str, Callable[..., Any]] = {
    "svm": lambda c, gamma: SVC(C=c, gamma=gamma),
    "tree": lambda depth, leaf_rows: DecisionTreeClassifier(
        max_depth=depth, min_samples_leaf=leaf_rows, random_state=0
    ),
    "logistic": lambda l2: LogisticRegression(C=1 / l2, solver="newton-cholesky"),
}


def classifier_losses(model: str, grids: Sequence[np.ndarray]) -> list[float]:
    """1 - AUC over three folds of the Wisconsin breast cancer data."""
    rows, classes = load_breast_cancer(return_X_y=True)
    folds = []
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(rows, classes):
        folds.append((StandardScaler().fit(rows[train]).transform(rows), train, test))

    def auc(
        setting: Sequence[float], scaled: np.ndarray, train: np.ndarray, test: np.ndarray
    ) -> float:
        fitted = CLASSIFIERS[model](*setting).fit(scaled[train], classes[train])
        if model == "tree":
            return roc_auc_score(classes[test], fitted.predict_proba(scaled[test])[:, 1])
        return roc_auc_score(classes[test], fitted.decision_function(scaled[test]))

    with config_context(assume_finite=True, skip_parameter_validation=True):
        settings = itertools.product(*grids)
        return [1 - sum(auc(each, *fold) for fold in folds) / len(folds) for each in settings]


def boosting_losses(grids: Sequence[np.ndarray]) -> list[float]:
    """RMSE over three folds of the diabetes data. One fit gives it for every number of trees."""
    rows, progression = load_diabetes(return_X_y=True)
    folds = [
        [xgboost.DMatrix(rows[part], progression[part]) for part in parts]
        for parts in KFold(3, shuffle=True, random_state=0).split(rows)
    ]
    losses = []
    for rate, depth, l2, share in itertools.product(*grids[:-1]):
        setting = {"eta": rate, "max_depth": depth, "lambda": l2, "subsample": share}
        fixed = {"nthread": 1, "tree_method": "hist", "max_bin": 32}
        total = np.zeros(len(grids[-1]))
        for train, test in folds:
            curves: dict = {}
            xgboost.train(
                setting | fixed | {"base_score": train.get_label().mean()},
                train,
                len(total),
                evals=[(test, "test")],
                evals_result=curves,
                verbose_eval=False,
            )
            total += curves["test"]["rmse"]
        losses.extend(total / len(folds))
    return losses


@cache
def table_of(model: str) -> np.ndarray:
    path = CACHE / f"{model}.npy"
    if not path.exists():
        grids = [each.grid() for each in MODELS[model].values()]
        losses = classifier_losses(model, grids) if model in CLASSIFIERS else boosting_losses(grids)
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, np.reshape(losses, [len(grid) for grid in grids]))
    return np.load(path)


def tabulated(model: str, values: Values) -> list[float]:
    place = tuple(each.nearest_level(values[key]) for key, each in MODELS[model].items())
    return [float(table_of(model)[place])]


def loss_and_cost(model: str, values: Values) -> list[float]:
    return [*tabulated(model, values), values["trees"] * values["depth"] * values["row_share"]]


BOOSTING = {"boosted_trees": MODELS["boosted_trees"]}
ONE_OBJECTIVE = [
    on_cube("Branin", 2, Range(0, 1), branin),
    on_cube("Hartmann", 6, Range(0, 1), hartmann),
    on_cube("Rosenbrock", 4, Range(-5, 10), rosenbrock),
    on_cube("Ackley", 10, Range(-32.768, 32.768), ackley),
    on_cube("Rastrigin", 5, Range(-5.12, 5.12), rastrigin),
    on_cube("Levy", 5, Range(-10, 10), levy),
    on_cube("Styblinski-Tang", 5, Range(-5, 5), styblinski_tang),
    on_cube("Schwefel", 3, Range(-500, 500), schwefel),
    Problem("Three classifiers", {model: MODELS[model] for model in CLASSIFIERS}, tabulated),
    Problem("Boosted trees", BOOSTING, tabulated),
]
TWO_OBJECTIVES = [
    on_cube("ZDT1", 6, Range(0, 1), zdt1, reference=(1.1, 5)),
    on_cube("Kursawe", 3, Range(-5, 5), kursawe, reference=(-10, 5)),
    Problem("Boosted trees, loss and cost", BOOSTING, loss_and_cost, reference=(77, 100)),
]
