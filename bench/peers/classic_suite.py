"""The walking study's five classic models on real rows and one thread, against scikit-learn, its
Intel extension and XGBoost. Each peer gets the rows ready encoded, in the form it likes best."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sklearnex.svm
import xgboost
from harness import DATA, Row, speedup
from intel_models import IntelForest, IntelLogistic
from scipy import sparse
from shared_rows import logistic_objective, read_rows, run_and_share
from sklearn import ensemble, linear_model, metrics, svm, tree
from threadpoolctl import threadpool_limits

STEPS = DATA / "fitabase-2016/minuteStepsWide_merged.csv"
FOLDS = 10
MOST_TRIES = 3
SAME_OBJECTIVE = 1e-4
GAMMA = 1 / 2594
STOCK, INTEL = "scikit-learn", "Intel extension"


class Boosting:
    """XGBoost's own interface, which is quicker than its scikit-learn one."""

    def fit(self, inputs: Any, labels: np.ndarray) -> "Boosting":
        options = {"objective": "binary:logistic", "tree_method": "hist", "nthread": 1}
        rows = xgboost.DMatrix(inputs, labels, nthread=1)
        self.booster = xgboost.train(options | {"max_depth": 3, "eta": 0.1}, rows, 100)
        return self

    def decision_function(self, inputs: Any) -> np.ndarray:
        return self.booster.inplace_predict(inputs)


@dataclass
class Peer:
    name: str
    model: Any
    form: Callable[[sparse.csr_matrix], Any] = sparse.csr_matrix.toarray

    def forecast(self, inputs: Any) -> np.ndarray:
        if hasattr(self.model, "decision_function"):
            return self.model.decision_function(inputs)
        return self.model.predict_proba(inputs)[:, 1]


def least_seconds(work: Callable[[], object]) -> float:
    """Repeats for a third of a second, so slow work runs once."""
    times: list[float] = []
    while sum(times) < 0.33:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def same_quality(name: str, folder: Path, peer: Peer) -> Row:
    scores = []
    for fold in range(FOLDS):
        training, labels = read_rows(folder, f"training{fold}")
        test, truth = read_rows(folder, f"test{fold}")
        peer.model.fit(peer.form(training), labels)
        forecasts = np.fromfile(folder / f"{name}{fold}")[1::2], peer.forecast(peer.form(test))
        scores.append([metrics.roc_auc_score(truth, forecast) for forecast in forecasts])
    ours, theirs = np.mean(scores, axis=0)
    error = np.diff(scores).std(ddof=1) / np.sqrt(FOLDS)
    if theirs - ours > 3 * error + 1e-3:
        raise RuntimeError(f"{name}: an AUC of {ours} against {theirs}")
    work = f"`{name}`, AUC over {FOLDS} walking folds"
    gap = f"{ours - theirs:+.3f} ± {error:.3f}"
    return Row(work, f"{ours:.3f}", f"{peer.name}: {theirs:.3f}", gap, "level")


def race(
    name: str,
    peers: list[Peer],
    target: float = 5,
    settle: Callable[[Any, Any, np.ndarray, float], bool] = lambda *_: True,
) -> Iterator[Row]:
    """Times the first fold, and scores all with the first peer. `settle` says whether a fitted
    peer has reached our objective, and if not tightens it for another try. One that never does
    is out of the race."""
    cases, folder = run_and_share("classic_bench", f"share_rows|/{name}/", STEPS)
    training, labels = read_rows(folder, "training0")
    test, _ = read_rows(folder, "test0")
    times: dict[str, list[tuple[float, str]]] = {"fit": [], "one": [], "many": []}
    with threadpool_limits(1):
        for peer in peers:
            inputs = peer.form(training)
            fit = partial(peer.model.fit, inputs, labels)
            for _ in range(MOST_TRIES):
                seconds = least_seconds(fit)
                if settle(peer.model, inputs, labels, cases[f"fit/{name}"]["objective"]):
                    break
            else:
                continue
            times["fit"].append((seconds, peer.name))
            for step, rows in (("one", test[-1:]), ("many", test)):
                times[step].append(
                    (least_seconds(partial(peer.forecast, peer.form(rows))), peer.name)
                )
        quality = same_quality(name, folder, peers[0])
    for step, work, goal in (
        ("fit", f"fit of {training.shape[0]:,} walking rows", target),
        ("one", "prediction of one row", 3),
        ("many", f"prediction of {test.shape[0]:,} rows", 1.5),
    ):
        seconds, peer_name = min(times[step])
        yield speedup(
            f"`{name}`, {work}", cases[f"{step}/{name}"]["seconds"], peer_name, seconds, goal
        )
    yield quality


def logistic() -> Iterator[Row]:
    """A third of the cells are ones, so the peers get dense rows. They are slower in double
    precision, with newton-cholesky, and with the extension's newton-cg."""

    def settle(model: Any, inputs: Any, labels: np.ndarray, ours: float) -> bool:
        excess = logistic_objective(model, inputs, labels) / ours - 1
        if excess < -SAME_OBJECTIVE:
            raise RuntimeError(f"The objectives differ by {excess:.1e}")
        if excess > SAME_OBJECTIVE:
            model.tol /= 2
        return excess <= SAME_OBJECTIVE

    options = {"C": 1 / 20, "tol": 2.5e-4, "max_iter": 1000}
    peers = [
        Peer(STOCK, linear_model.LogisticRegression(**options)),
        Peer(
            f"{STOCK}'s newton-cg", linear_model.LogisticRegression(solver="newton-cg", **options)
        ),
        Peer(INTEL, IntelLogistic(**options)),
    ]
    return race("logistic", peers, settle=settle)


def decision_tree() -> Iterator[Row]:
    """The Intel extension has no single tree."""
    make = partial(tree.DecisionTreeClassifier, max_depth=5, random_state=0)
    return race("tree", [Peer(STOCK, make()), Peer(STOCK, make(), sparse.csr_matrix)])


def forest() -> Iterator[Row]:
    options = {"n_estimators": 100, "max_depth": 5, "random_state": 0}
    peers = [
        Peer(STOCK, ensemble.RandomForestClassifier(**options)),
        Peer(INTEL, IntelForest(**options)),
    ]
    return race("forest", peers)


def support_vectors() -> Iterator[Row]:
    """Our time includes calibrating probabilities, and the peers' does not."""

    def settle(model: Any, inputs: Any, _labels: np.ndarray, ours: float) -> bool:
        coefficients = model.dual_coef_[0].astype(float)
        kernel = metrics.pairwise.rbf_kernel(inputs[model.support_], gamma=GAMMA)
        theirs = coefficients @ kernel @ coefficients / 2 - np.abs(coefficients).sum()
        if ours - theirs > SAME_OBJECTIVE * abs(theirs) or abs(ours / theirs - 1) > 1e-3:
            raise RuntimeError(f"A dual objective of {ours} against {theirs}")
        return True

    peers = [
        Peer(INTEL, sklearnex.svm.SVC(gamma=GAMMA, n_jobs=1)),
        Peer(STOCK, svm.SVC(gamma=GAMMA, cache_size=256)),
    ]
    return race("svm", peers, settle=settle)


def boosted_trees() -> Iterator[Row]:
    peers = [Peer("XGBoost", Boosting(), sparse.csr_matrix), Peer("XGBoost", Boosting())]
    return race("boosted_trees", peers, target=1)


CASES = [logistic, decision_tree, forest, support_vectors, boosted_trees]
