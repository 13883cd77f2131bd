"""What the engine itself costs, and how a sweep scales."""

import tempfile
from collections.abc import Iterator

import optuna
from harness import Row, duration, fastest, google_benchmark, gridwalk, scratch, speedup
from optuna.storages.journal import JournalFileBackend, JournalStorage


def empty_optuna_study(trials: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        study = optuna.create_study(
            storage=JournalStorage(JournalFileBackend(f"{folder}/journal.log")),
            sampler=optuna.samplers.RandomSampler(seed=1),
        )
        study.optimize(lambda trial: (trial.suggest_float("x", 0, 1) - 1) ** 2, n_trials=trials)


def empty_task() -> Iterator[Row]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    few, many = google_benchmark("dispatch_bench", "empty_tasks")
    trials = int(few["tasks"])
    peer = fastest(lambda: empty_optuna_study(trials), repeats=1) / trials
    for case in (few, many):
        work = f"An empty task, of {case['tasks']:,.0f}"
        yield speedup(work, case["seconds"] / case["tasks"], f"Optuna, of {trials:,}", peer, 50)


def two_ranks() -> Iterator[Row]:
    data = scratch("sedentary-paper")
    gridwalk("synth", "sedentary", "--size", "paper", "--out", data)
    sweep = ["run", "sedentary", "--data", str(data), "--threads", "1", "--out"]
    alone = gridwalk(*sweep, scratch("alone.h5"))
    shared = gridwalk(*sweep, scratch("shared.h5"), ranks=2)
    work = "Paper-size sedentary sweep (synthetic)"
    yield speedup(f"{work}, two ranks", shared.seconds, "one core", alone.seconds, 1.85)
    peak = f"{max(alone.peak_gib, shared.peak_gib):.2f} GiB"
    yield Row(f"{work}, peak memory of a rank", duration(shared.seconds), "", peak, "under 1 GiB")


def busy_cores() -> Iterator[Row]:
    (case,) = google_benchmark("busy_bench", "steered_search")
    work = "Cores kept busy by TPE: 64 cores, 10,000 trials of 1 to 100 s, lag 320 (simulated)"
    yield Row(work, "", "", f"{case['busy']:.1%}", "95%")


CASES = [empty_task, two_ranks, busy_cores]
