"""The core time that a network search needs to reach a score, steered and not."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import pandas as pd
from harness import DATA, Row, duration, gridwalk, scratch
from sklearn.datasets import load_digits

SEEDS = range(1, 6)
RANDOM = ["search.sampler=random", "search.trials=40"]
STEERED = ["search.sampler=tpe", "search.pruner=halving", "search.lag=2", "search.trials=2000"]
BUDGET_STEPS = 6
SPEC = """
study = "{study}"
[evaluation]
folds = 5
choosing = false  # so that both searches have the same people and folds
[search]
objectives = ["{metric}"]
[output]
predictions = "none"
model = false
[[space]]
model = "mlp"
depth = [1, 2, 3]
width = {{ min = 10, max = 500 }}
learning_rate = {{ min = 1e-5, max = 1e-1, log = true }}
dropout = {{ min = 0.0, max = 0.7 }}
batch_size = {batch_size}
epochs = 50
"""


@dataclass
class Problem:
    name: str
    study: str
    data: Path
    metric: str
    batch_size: int


def search(problem: Problem, seed: int, result: Path, *settings: str) -> pd.DataFrame:
    """Each trial in order: its merit if complete, and the core seconds spent up to its end."""
    spec = scratch("pruning.toml")
    spec.write_text(SPEC.format_map(vars(problem)))
    changes = [word for setting in (f"seed={seed}", *settings) for word in ("--set", setting)]
    gridwalk("run", spec, "--data", problem.data, "--out", result, *changes)
    with h5py.File(result) as file:
        trials = pd.DataFrame({name: file["trials"][name][:] for name in file["trials"]})
        spent = pd.Series(file["tasks/task_seconds"][:]).groupby(file["tasks/trial"][:]).sum()
        sign = 1 if file["metrics/better"][0] == b"higher" else -1
    trials = trials[trials["baseline"] == 0].set_index("trial")
    merit = sign * trials[problem.metric].where(trials["state"] == b"complete")
    return pd.DataFrame({"merit": merit, "spent": spent[trials.index].cumsum()})


def seconds_to_reach(trials: pd.DataFrame, goal: float) -> float:
    return min(trials["spent"][trials["merit"] >= goal], default=math.inf)


def steered_seconds(problem: Problem, seed: int, goal: float, most_seconds: float) -> float:
    """The budget grows in steps, so that the search ends soon after it has reached the goal."""
    result = scratch("pruning.h5")
    for step in range(1, BUDGET_STEPS + 1):
        budget = f"budget.core_hours={most_seconds * step / BUDGET_STEPS / 3600}"
        seconds = seconds_to_reach(search(problem, seed, result, *STEERED, budget), goal)
        if seconds < math.inf:
            break
    return seconds


def compare(problem: Problem) -> Iterator[Row]:
    """The goal is the best score of a random search. Another random search has an even chance to
    reach it in as many trials, so their whole time is the median that random search needs. The
    search that set the goal met it sooner, by construction; that gives a stricter second figure."""
    whole, until_best, steered = [], [], []
    for seed in SEEDS:
        random = search(problem, seed, scratch("pruning.h5"), *RANDOM)
        goal = random["merit"].max()
        whole.append(random["spent"].max())
        until_best.append(seconds_to_reach(random, goal))
        steered.append(steered_seconds(problem, seed, goal, whole[-1]))
    ours = statistics.median(steered)
    for name, plain in {"all 40": whole, "up to its best": until_best}.items():
        ratios = [theirs / own for theirs, own in zip(plain, steered, strict=True)]
        each = ", ".join(f"{ratio:.1f}" if ratio else "not reached" for ratio in ratios)
        median = f"{statistics.median(ratios):.2f}×" if ours < math.inf else "under 1×"
        yield Row(
            f"TPE with halving, {problem.name}",
            duration(ours) if ours < math.inf else "not reached",
            f"random search, {name}: {duration(statistics.median(plain))}",
            f"{median} (seeds: {each})",
            "3×",
        )


def walking() -> Iterator[Row]:
    steps = DATA / "fitabase-2016/minuteStepsWide_merged.csv"
    return compare(Problem("AUC on the real walking rows", "walking", steps, "auc", 512))


def digits() -> Iterator[Row]:
    path = scratch("digits.csv")
    load_digits(as_frame=True).frame.to_csv(path, index=False)
    return compare(Problem("log loss on UCI's digits", "table", path, "log_loss", 128))


CASES = [walking, digits]
