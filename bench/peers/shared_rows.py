"""Rows that a benchmark program encoded and wrote out, so that peers fit the very same ones."""

from pathlib import Path

import numpy as np
from harness import google_benchmark, scratch
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss


def run_and_share(program: str, pattern: str, data: Path) -> tuple[dict[str, dict], Path]:
    """The program's cases by name, and the folder of its rows."""
    folder = scratch(f"{program}-rows")
    folder.mkdir()
    places = {"GRIDWALK_BENCH_DATA": str(data), "GRIDWALK_BENCH_ROWS": str(folder)}
    cases = google_benchmark(program, pattern, places)
    return {case["name"].partition("/iterations")[0]: case for case in cases}, folder


def read_rows(folder: Path, name: str) -> tuple[sparse.csr_matrix, np.ndarray]:
    starts, columns, (width,), labels = (
        np.fromfile(folder / f"{name}.{part}", np.int32)
        for part in ("starts", "columns", "width", "labels")
    )
    values = np.fromfile(folder / f"{name}.values", np.float32)
    return sparse.csr_matrix((values, columns, starts), (len(labels), width)), labels


def logistic_objective(
    model: LogisticRegression, matrix: sparse.csr_matrix, labels: np.ndarray
) -> float:
    chances = model.predict_proba(matrix).astype(float)
    loss = log_loss(labels, chances / chances.sum(axis=1, keepdims=True), normalize=False)
    return loss + np.square(model.coef_, dtype=float).sum() / model.C / 2
