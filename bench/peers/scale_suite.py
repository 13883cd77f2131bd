"""Many cores, simulated with costs measured between two real ranks; and the cost of resuming."""

import os
import resource
import signal
import subprocess
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import optuna
import pandas as pd
from harness import (
    BUILD,
    Row,
    duration,
    fastest,
    google_benchmark,
    gridwalk,
    measure,
    scratch,
    speedup,
)
from optuna.storages.journal import JournalFileBackend, JournalStorage

MOCK = BUILD / "tests/mock_gridwalk"
OVER_TCP = ["mpirun", "-n", "2", "--mca", "btl", "self,tcp"]


def mock_sweep(out: Path, trials: int, seconds: float, *blocks: str) -> list[str | Path]:
    """The command for so many tasks that only sleep, and for any further blocks."""
    spec = out.with_suffix(".toml")
    drawn = (
        f"model = 'plain'\nx = {{ min = 0.0, max = 1.0 }}\ndraws = {trials}\nseconds = {seconds}"
    )
    spec.write_text("\n[[space]]\n".join(["study = 'mock'", drawn, *blocks]))
    return [MOCK, "run", spec, "--out", out, "--threads", "1"]


def tasks_of(out: Path) -> pd.DataFrame:
    with h5py.File(out) as file:
        names = ("rank", "started", "task_seconds")
        return pd.DataFrame({name: file["tasks"][name][:] for name in names}).sort_values("started")


def gaps(tasks: pd.DataFrame) -> np.ndarray:
    return (tasks.started.shift(-1) - tasks.started - tasks.task_seconds).to_numpy()[:-1]


@cache
def message_costs() -> tuple[float, float, float]:
    """Rank 1's mean and longest wait between two tasks while rank 0 fits, and the CPU time of
    both ranks for each of those tasks, which is more than the coordinator's alone."""
    out, count = scratch("messages.h5"), 150
    long_fit = "name = 'long'\nmodel = 'plain'\nseconds = 6"
    measure([*OVER_TCP, *mock_sweep(out, count, 0.03, long_fit)])
    tasks = tasks_of(out)
    assert tasks.task_seconds[tasks["rank"] == 0].max() > 5
    waits = gaps(tasks[tasks["rank"] == 1])
    return waits.mean(), waits.max(), cpu_seconds_of_a_message()


def cpu_seconds_of_a_message() -> float:
    """A task too long to share a batch, against the same time spent in few tasks."""
    used = []
    for count, seconds in ((200, 0.03), (2, 3)):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        measure([*OVER_TCP, *mock_sweep(scratch("messages.h5"), count, seconds)])
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        used.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return max(0, used[0] - used[1]) / 200


def simulated(program: str, pattern: str) -> list[dict]:
    delay, _, work = message_costs()
    costs = {"GRIDWALK_MESSAGE_DELAY": str(delay), "GRIDWALK_MESSAGE_WORK": str(work)}
    return google_benchmark(program, pattern, costs)


def messages() -> Iterator[Row]:
    mean, longest, work = message_costs()
    name = "Rank 1's wait between tasks while rank 0 is in a 6 s task, over TCP"
    yield Row(name, "", "", f"mean {duration(mean)}, longest {duration(longest)}", "no wait for it")
    yield Row("CPU time of a task's messages, both ranks", "", "", duration(work), "")


def walking_search() -> Iterator[Row]:
    cases = simulated("walking_scale_bench", "walking_search")
    for known, name, target in ((1, "known", "10%"), (0, "not known", "")):
        own = [case for case in cases if case["knows_epochs"] == known]
        over = ", ".join(f"{case['cores']:.0f}: {case['over_bound']:.1%}" for case in own)
        work = f"Paper-size walking search, time over the lower bound, epochs {name} (simulated)"
        yield Row(work, "", "", f"by cores, {over}", target)


def large_cluster() -> Iterator[Row]:
    (case,) = simulated("busy_bench", "large_cluster")
    figures = f"{case['busy']:.1%} busy, coordinator {case['coordinator']:.2f} cores"
    yield Row("100,000 tasks of 8 to 12 s on 4,096 cores (simulated)", "", "", figures, "95%, 0.5")


def idle_ranks() -> Iterator[Row]:
    command = mock_sweep(scratch("idle.h5"), 1, 20)
    with subprocess.Popen([*OVER_TCP, *command], stderr=subprocess.DEVNULL) as launcher:
        time.sleep(2)
        threads = Path(f"/proc/{launcher.pid}/task").glob("*/children")
        ranks = [rank for file in threads for rank in file.read_text().split()]

        def ticks() -> np.ndarray:
            fields = [Path(f"/proc/{rank}/stat").read_text().split() for rank in ranks]
            return np.array([int(own[13]) + int(own[14]) for own in fields])

        before = ticks()
        time.sleep(5)
        share = (ticks() - before).max() / os.sysconf("SC_CLK_TCK") / 5
        launcher.send_signal(signal.SIGUSR1)
    yield Row("CPU use of a rank that waits", "", "", f"{share:.1%}", "under 5%")


def journal() -> Iterator[Row]:
    """All that the engine does between two tasks, the journal included, against the whole."""
    data, out = scratch("journal-data"), scratch("journal.h5")
    gridwalk("synth", "sedentary", "--size", "paper", "--out", data)
    whole = gridwalk("run", "sedentary", "--data", data, "--threads", "1", "--out", out).seconds
    share = gaps(tasks_of(out)).sum() / whole
    work = "Time between tasks, journal included, in the paper-size sedentary sweep"
    yield Row(work, duration(whole), "", f"{share:.2%}", "under 1%")


def checkpoints() -> Iterator[Row]:
    """One fit that outlasts a checkpoint. Its training time leaves out the writing."""
    spec = scratch("checkpoints.toml")
    spec.write_text(
        'study = "table"\n[evaluation]\nfolds = 2\nchoosing = false\n[output]\nmodel = false\n'
        '[[space]]\nmodel = "mlp"\nwidths = [3000, 3000, 3000]\npatience = 0\n'
    )

    def first_task(epochs: int) -> tuple[float, float]:
        out = scratch("checkpoints.h5")
        gridwalk("run", spec, "--out", out, "--set", f"space.mlp.epochs={epochs}")
        with h5py.File(out) as file:
            whole, train, predict = (
                file[f"tasks/{step}_seconds"][0] for step in ("task", "train", "predict")
            )
        return whole, whole - train - predict

    few, more = first_task(4)[0], first_task(12)[0]
    whole, rest = first_task(round(100 * 8 / (more - few)))
    assert whole > 65, "the fit ended before its first checkpoint"
    work = "Checkpoints of 216 MB, and all else but fitting and predicting, in one long task"
    yield Row(work, duration(whole), "", f"{rest / whole:.2%}", "under 1%")


def write_optuna_journal(trials: int) -> str:
    """Copies the records of one trial, since running so many takes Optuna quadratic time."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    log = JournalFileBackend(path := str(scratch("resume.log")))
    study = optuna.create_study(study_name="one", storage=JournalStorage(log))
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=1)
    _, *records = log.read_logs(0)
    log.append_logs(
        [
            record | {"trial_id": number} if "trial_id" in record else record
            for number in range(1, trials)
            for record in records
        ]
    )
    return path


def resume() -> Iterator[Row]:
    trials = 100_000
    command = mock_sweep(out := scratch("resume.h5"), trials, 0)
    measure(command)
    waits = gaps(tasks_of(out))
    first, last = np.median(waits[:1000]), np.median(waits[-1000:])
    work = "Between two empty tasks of 100,000: the last thousand"
    yield Row(work, f"{last * 1e6:.1f} µs", f"the first: {first * 1e6:.1f} µs", "", "level")
    ours = min(measure(command).seconds for _ in range(3))

    log = write_optuna_journal(trials)

    def load() -> None:
        study = optuna.load_study(study_name="one", storage=JournalStorage(JournalFileBackend(log)))
        assert len(study.get_trials(deepcopy=False)) == trials

    peer = fastest(load, 2)
    yield speedup(
        "Resuming after 100,000 tasks, the whole command", ours, "Optuna's load", peer, 20
    )


CASES = [messages, walking_search, large_cluster, idle_ranks, journal, checkpoints, resume]
