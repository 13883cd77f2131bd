"""The core time that a network search needs to reach a score, steered and not."""

import math
import statistics
from collections.abc import Iterator

import h5py
import pandas as pd
from harness import DATA, Row, duration, gridwalk, scratch

SEEDS = range(1, 6)
RANDOM_TRIALS = 40
SPEC = """
study = "walking"
[evaluation]
folds = 5
choosing = false  # so that both searches have the same people and folds
[search]
objectives = ["auc"]
[output]
predictions = "none"
[[space]]
model = "mlp"
depth = [1, 2, 3]
width = { min = 10, max = 500 }
learning_rate = { min = 1e-5, max = 1e-1, log = true }
dropout = { min = 0.0, max = 0.7 }
batch_size = 512
epochs = 50
"""


def search(seed: int, *settings: str) -> pd.DataFrame:
    """Each trial in order: its score if complete, and the core seconds spent up to its end."""
    spec, result = scratch("pruning.toml"), scratch("pruning.h5")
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


def network_search() -> Iterator[Row]:
    """The goal is the best score of the random search, whose whole time the other may use."""
    plain, steered = [], []
    for seed in SEEDS:
        random = search(seed, "search.sampler=random", f"search.trials={RANDOM_TRIALS}")
        goal = random["score"].max()
        budget = f"budget.core_hours={random['spent'].max() / 3600}"
        settings = ["search.sampler=tpe", "search.pruner=halving", "search.lag=2"]
        plain.append(seconds_to_reach(random, goal))
        steered.append(
            seconds_to_reach(search(seed, *settings, "search.trials=2000", budget), goal)
        )
    ratios = [theirs / ours for theirs, ours in zip(plain, steered, strict=True)]
    each = ", ".join(f"{ratio:.1f}" for ratio in ratios)
    yield Row(
        "Core time for TPE with halving to reach the best AUC of 40 random networks, median of 5",
        duration(statistics.median(steered)),
        f"unpruned random search: {duration(statistics.median(plain))}",
        f"{statistics.median(ratios):.2f}× (seeds: {each})",
        "3×",
    )


CASES = [network_search]
