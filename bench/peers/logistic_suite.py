"""The largest logistic fit of the sedentary study at paper size, against scikit-learn."""

from collections.abc import Iterator
from functools import partial

from harness import Row, fastest, gridwalk, scratch, speedup
from shared_rows import logistic_objective, read_rows, run_and_share
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

SAME_OBJECTIVE = 1e-4
# sag is scikit-learn's fastest solver on these rows. In the time that it takes, lbfgs, newton-cg,
# newton-cholesky and saga all stay more than 1e-3 above the least objective.
TOLERANCES = [2e-3, 1e-3, 5e-4]


def largest_fit() -> Iterator[Row]:
    data = scratch("sedentary-paper")
    gridwalk("synth", "sedentary", "--size", "paper", "--out", data)
    cases, folder = run_and_share("logistic_bench", "largest_fit", data)
    ours = cases["largest_fit"]
    matrix, labels = read_rows(folder, "training")
    for tolerance in TOLERANCES:
        peer = LogisticRegression(solver="sag", tol=tolerance, max_iter=10_000, random_state=0)
        with threadpool_limits(1):
            seconds = fastest(partial(peer.fit, matrix, labels), 1)
        excess = logistic_objective(peer, matrix, labels) / ours["objective"] - 1
        if excess < SAME_OBJECTIVE:
            break
    if abs(excess) > SAME_OBJECTIVE:
        raise RuntimeError(f"scikit-learn's objective differs from ours by {excess:.1e}")
    work = "Largest logistic fit, {:,} synthetic rows × {:,} columns".format(*matrix.shape)
    yield speedup(work, ours["seconds"], "scikit-learn's sag", seconds, 10)


CASES = [largest_fit]
