"""The whole sedentary sweep from raw files, against pandas and scikit-learn with joblib."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from harness import DATA, Row, gridwalk, scratch, speedup
from joblib import Parallel, delayed
from scipy import sparse
from scipy.special import softmax
from sedentary_rows import LEVELS, NUMBERS, Buckets, read_logs
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

MINUTES = [20, 30, 40, 50, 60, 120, 180, 240, 360]
ORDERS = [1, 2, 3, 4]
CATEGORIES = ["history", "current", "all"]
FOLDS = 3
CORES = 2
VARIANT = ["bucket_minutes", "category", "order", "model"]


@dataclass
class Encoded:
    """All rows' inputs at one lag, with levels and scales from the training rows."""

    codes: np.ndarray
    """-1 for a level that training never met."""
    numbers: np.ndarray


def encode(codes: np.ndarray, numbers: np.ndarray, training: np.ndarray) -> Encoded:
    seen = np.zeros((codes.max() + 1, codes.shape[1]), bool)
    variables = np.arange(codes.shape[1])
    seen[codes[training], variables] = True
    renumbered = np.where(seen, seen.cumsum(axis=0) - 1, -1)
    scaler = make_pipeline(SimpleImputer(), StandardScaler()).fit(numbers[training])
    return Encoded(renumbered[codes, variables], scaler.transform(numbers))


def inputs(lags: list[Encoded], category: str, order: int) -> Encoded:
    """The level is each lag's first variable."""
    whole = {"history": 0, "current": 1, "all": order}[category]
    codes = [lag.codes for lag in lags[:whole]] + [lag.codes[:, :1] for lag in lags[whole:order]]
    numbers = [lag.numbers for lag in lags[:whole]] or [lags[0].numbers[:, :0]]
    return Encoded(np.hstack(codes), np.hstack(numbers))


def one_hot(codes: np.ndarray) -> sparse.csr_matrix:
    sizes = codes.max(axis=0) + 1
    known = codes >= 0
    columns = (codes + sizes.cumsum() - sizes)[known]
    starts = np.concatenate([[0], known.sum(axis=1).cumsum()])
    return sparse.csr_matrix((np.ones(len(columns)), columns, starts), (len(codes), sizes.sum()))


def naive_bayes(
    rows: Encoded, hot: sparse.csr_matrix, labels: np.ndarray, training: np.ndarray
) -> np.ndarray:
    counted = CategoricalNB().fit(rows.codes[training], labels[training])
    joint = hot[~training] @ np.hstack(counted.feature_log_prob_).T
    if rows.numbers.shape[1] == 0:
        return softmax(joint + counted.class_log_prior_, axis=1)
    gaussians = GaussianNB().fit(rows.numbers[training], labels[training])
    return softmax(joint + gaussians.predict_joint_log_proba(rows.numbers[~training]), axis=1)


def fit_fold(
    codes: np.ndarray,
    numbers: np.ndarray,
    positions: np.ndarray,
    labels: np.ndarray,
    training: np.ndarray,
) -> list[dict]:
    """The 24 variants of one bucket size on one fold. They share the encoding of each lag."""
    lags = [encode(codes[positions - k], numbers[positions - k], training) for k in range(4)]
    truth = labels[~training]
    scores = []
    for category in CATEGORIES:
        for order in ORDERS:
            rows = inputs(lags, category, order)
            hot = one_hot(rows.codes)
            matrix = sparse.hstack([hot, rows.numbers], format="csr")
            # Of lbfgs, newton-cg and newton-cholesky, the default is the fastest here. Its default
            # tolerance leaves the objective up to 6e-4 above the least, which favours the peer.
            logistic = LogisticRegression(max_iter=10_000)
            logistic.fit(matrix[training], labels[training])
            forecasts = {
                "naive_bayes": naive_bayes(rows, hot, labels, training),
                "logistic": logistic.predict_proba(matrix[~training]),
            }
            for model, chances in forecasts.items():
                of_truth = np.maximum(chances[np.arange(len(truth)), truth], np.finfo(float).eps)
                scores.append(
                    {"category": category, "order": order, "model": model}
                    | {"accuracy": np.mean(chances.argmax(axis=1) == truth)}
                    | {"log_loss": -np.log(of_truth).mean()}
                )
    return scores


def fold_jobs(folder: Path, folds: dict[int, np.ndarray]) -> Iterator[tuple]:
    """The arguments of `fit_fold`. Workers fit one bucket size while the next is built."""
    _, logs = read_logs(folder)
    for minutes in MINUTES:
        buckets = Buckets(logs, minutes)
        table = buckets.table
        categories = table.drop(columns=NUMBERS)
        codes = np.column_stack([pd.factorize(column)[0] + 1 for _, column in categories.items()])
        positions = buckets.row_positions()
        labels = np.searchsorted(LEVELS, table["level"].to_numpy()[positions + 1])
        for fold in range(FOLDS):
            yield codes, table[NUMBERS].to_numpy(float), positions, labels, folds[minutes] != fold


def peer_sweep(folder: Path, folds: dict[int, np.ndarray]) -> pd.DataFrame:
    results = Parallel(CORES)(delayed(fit_fold)(*job) for job in fold_jobs(folder, folds))
    scores = pd.concat(
        pd.DataFrame(result).assign(bucket_minutes=MINUTES[job // FOLDS])
        for job, result in enumerate(results)
    )
    return scores.groupby(VARIANT).mean()


def our_folds(folder: Path, minutes: int) -> np.ndarray:
    rows = scratch("sedentary-rows.csv")
    size = f"space.naive_bayes.bucket_minutes={minutes}"
    gridwalk("prepare", "sedentary", "--data", folder, "--set", size, "--out", rows)
    return pd.read_csv(rows)["fold"].to_numpy()


def our_scores(result: Path) -> pd.DataFrame:
    with h5py.File(result) as file:
        columns = {name: file["trials"][name] for name in [*VARIANT, "accuracy", "log_loss"]}
        trials = pd.DataFrame(
            {
                name: (cells.asstr() if h5py.check_string_dtype(cells.dtype) else cells)[:]
                for name, cells in columns.items()
            }
        )
    return trials[trials["model"].isin(["naive_bayes", "logistic"])].set_index(VARIANT)


def check_equal_quality(ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
    """Naive Bayes is exact. The logistic fits end at slightly different points."""
    gaps = (ours.loc[theirs.index] / theirs - 1).abs().groupby("model").mean()
    allowed = pd.Series({"logistic": 0.01, "naive_bayes": 0.001})
    if len(ours) != 216 or not gaps.lt(allowed, axis=0).all(axis=None):
        raise RuntimeError(f"The two sweeps' scores differ by these shares:\n{gaps}")


def real_sweep() -> Iterator[Row]:
    folder = DATA / "studentlife"
    folds = {minutes: our_folds(folder, minutes) for minutes in MINUTES}
    # The peer fits nothing to score the choice of the best variant, so neither do we.
    command = ["run", "sedentary", "--data", str(folder), "--set", "evaluation.choosing=false"]
    times = []
    for _ in range(3):
        result = scratch("sedentary.h5")
        times.append(gridwalk(*command, "--threads", str(CORES), "--out", result).seconds)

    start = time.perf_counter()
    theirs = peer_sweep(folder, folds)
    peer_seconds = time.perf_counter() - start

    check_equal_quality(our_scores(result), theirs)
    work = "Sedentary sweep from raw files, 4 real students, 648 fits, two cores"
    yield speedup(work, min(times), "pandas, scikit-learn and joblib", peer_seconds, 10)


CASES = [real_sweep]
