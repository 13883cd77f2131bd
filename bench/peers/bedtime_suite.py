"""The whole bedtime sweep from raw files, against pandas and NumPy with joblib."""

import time
from collections.abc import Iterator
from pathlib import Path

import h5py
import pandas as pd
from bedtime_numpy import analyse, check_equal, sweep
from harness import SCRATCH, Row, Usage, duration, google_benchmark, gridwalk, scratch, speedup
from joblib import Parallel, delayed

CORES = 2


def cohort(people: int) -> Path:
    """90 synthetic days of each."""
    folder = scratch(f"bedtime-{people}")
    google_benchmark("bedtime_bench", f"write_cohort/{people}/")
    return folder


def our_sweep(folder: Path) -> Usage:
    """The peer neither scores the choice of a setting nor stores held-out rows, so nor do we."""
    command = ["run", "bedtime", "--data", str(folder), "--threads", str(CORES)]
    command += ["--set", "evaluation.choosing=false", "--set", "output.predictions=none"]
    runs = [gridwalk(*command, "--out", scratch("bedtime.h5")) for _ in range(3)]
    return min(runs, key=lambda usage: usage.seconds)


def our_table(name: str) -> pd.DataFrame:
    with h5py.File(SCRATCH / "bedtime.h5") as file:
        return pd.DataFrame(
            {
                key: (cells.asstr() if h5py.check_string_dtype(cells.dtype) else cells)[:]
                for key, cells in file[name].items()
            }
        )


def synthetic_sweep() -> Iterator[Row]:
    tenth = our_sweep(cohort(100))
    folder = cohort(1000)
    ours = our_sweep(folder)
    rows = scratch("bedtime-rows.csv")
    gridwalk("prepare", "bedtime", "--data", folder, "--out", rows)
    fold_of = pd.read_csv(rows).groupby("participant")["fold"].first()

    start = time.perf_counter()
    files = sorted((folder / "events").iterdir())
    analysed = Parallel(CORES)(delayed(analyse)(path) for path in files)
    people = {path.stem: nights for path, nights in zip(files, analysed, strict=True)}
    scores, nights = sweep(folder, people, fold_of)
    peer_seconds = time.perf_counter() - start

    check_equal(scores, nights, our_table("trials"), our_table("nights"))
    work = "The bedtime sweep from raw files, 1,000 people × 90 days (synthetic), two cores"
    yield speedup(work, ours.seconds, "pandas, NumPy and joblib", peer_seconds, 10)
    yield Row(
        "The same, against a tenth of the people",
        f"{duration(ours.seconds)}, {ours.peak_gib:.2f} GiB",
        f"100 people: {duration(tenth.seconds)}, {tenth.peak_gib:.2f} GiB",
        f"{ours.seconds / tenth.seconds:.1f}× the time",
        "about 10×, or less",
    )


CASES = [synthetic_sweep]
