"""The core time that a network search needs to reach a score, steered and not."""

import math
import statistics
from collections.abc import Iterator
from pathlib import Path

import h5py
import pandas as pd
from harness import DATA, Row, duration, gridwalk, scratch

SEEDS = range(1, 6)
RANDOM = ["search.sampler=random", "search.trials=40"]
STEERED = ["search.sampler=tpe", "search.pruner=halving", "search.lag=2", "search.trials=2000"]
BUDGET_STEPS = 6
SPEC = """
study = "walking"
[evaluation]
folds = 5
choosing = false  # so that both searches have the same people and folds
[search]
objectives = ["auc"]
[output]
predictions = "none"
model = false
[[space]]
model = "mlp"
depth = [1, 2, 3]
width = { min = 10, max = 500 }
learning_rate = { min = 1e-5, max = 1e-1, log = true }
dropout = { min = 0.0, max = 0.7 }
batch_size = 512
epochs = 50
"""


def search(seed: int, result: Path, *settings: str) -> pd.DataFrame:
    """Each trial in order: its score if complete, and the core seconds spent up to its end."""
    spec = scratch("pruning.toml")
    spec.write_text(SPEC)
    changes = [word for setting in (f"seed={seed}", *settings) for word in ("--set", setting)]
    data = DATA / "fitabase-2016/minuteStepsWide_merged.csv"
    gridwalk("run", spec, "--data", data, "--out", result, *changes)
    with h5py.File(result) as file:
        trials = pd.DataFrame({name: file["trials"][name][:] for name in file["trials"]})
        spent = pd.Series(file["tasks/task_seconds"][:]).groupby(file["tasks/trial"][:]).sum()
    trials = trials[trials["baseline"] == 0].set_index("trial")
    score = trials["auc"].where(trials["state"] == b"complete")
    return pd.DataFrame({"score": score, "spent": spent[trials.index].cumsum()})


def seconds_to_reach(trials: pd.DataFrame, goal: float) -> float:
    return min(trials["spent"][trials["score"] >= goal], default=math.inf)


def steered_seconds(seed: int, goal: float, most_seconds: float) -> float:
    """The budget grows in steps, so that the search ends soon after it has reached the goal."""
    result = scratch("pruning.h5")
    for step in range(1, BUDGET_STEPS + 1):
        budget = f"budget.core_hours={most_seconds * step / BUDGET_STEPS / 3600}"
        seconds = seconds_to_reach(search(seed, result, *STEERED, budget), goal)
        if seconds < math.inf:
            break
    return seconds


def network_search() -> Iterator[Row]:
    """The goal is the best score of a random search. Another random search has an even chance to
    reach it in as many trials, so their whole time is the median that random search needs. The
    search that set the goal met it sooner, by construction; that gives a stricter second figure."""
    whole, until_best, steered = [], [], []
    for seed in SEEDS:
        random = search(seed, scratch("pruning.h5"), *RANDOM)
        goal = random["score"].max()
        whole.append(random["spent"].max())
        until_best.append(seconds_to_reach(random, goal))
        steered.append(steered_seconds(seed, goal, whole[-1]))
    for name, plain in {"all 40": whole, "up to its best": until_best}.items():
        ratios = [theirs / ours for theirs, ours in zip(plain, steered, strict=True)]
        each = ", ".join(f"{ratio:.1f}" if ratio else "not reached" for ratio in ratios)
        yield Row(
            "Core time for TPE with halving to reach the best AUC of 40 random networks",
            duration(statistics.median(steered)),
            f"random search, {name}: {duration(statistics.median(plain))}",
            f"{statistics.median(ratios):.2f}× (seeds: {each})",
            "3×",
        )


CASES = [network_search]
