"""The sedentary study's characterisation against pandas, and its mixture against scikit-learn."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from harness import DATA, Row, fastest, google_benchmark, gridwalk, scratch, speedup
from sedentary_characterisation import assert_equal, characterise, read_people
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

CORES = 2
FLOOR = 0.25**2 / 12


def our_table(result: Path, name: str) -> pd.DataFrame:
    with h5py.File(result) as file:
        return pd.DataFrame(
            {
                key: (cells.asstr() if h5py.check_string_dtype(cells.dtype) else cells)[:]
                for key, cells in file[name].items()
            }
        )


def compare_characterisation(folder: Path, work: str, peer_repeats: int) -> Row:
    command = ["run", "sedentary", "--data", str(folder), "--set", "parts=characterisation"]
    times = []
    for _ in range(3):
        result = scratch("characterisation.h5")
        times.append(gridwalk(*command, "--threads", str(CORES), "--out", result).seconds)
    theirs = {}
    peer = fastest(lambda: theirs.update(characterise(read_people(folder, CORES))), peer_repeats)
    for name, table in theirs.items():
        assert_equal(our_table(result, name), table)
    work = f"Characterisation from raw files, {work}, two cores"
    return speedup(work, min(times), "pandas and NumPy in two processes", peer, 10)


def characterisation() -> Iterator[Row]:
    folder = scratch("sedentary-paper")
    gridwalk("synth", "sedentary", "--size", "paper", "--out", folder)
    yield compare_characterisation(folder, "49 synthetic students, 10 weeks", 2)
    scratch(folder.name)
    yield compare_characterisation(DATA / "studentlife", "4 real students", 3)


def answers(people: int, items: int) -> np.ndarray:
    """On five-point scales, from five groups that overlap."""
    random = np.random.default_rng(1)
    leanings = random.normal(2, 0.4, (5, items))[random.integers(5, size=people)]
    return np.clip(np.round(leanings + random.normal(size=(people, items))), 0, 4) / 4


def compare_mixture(people: int, items: int, threads: int) -> Row:
    """Both start with equal weights, the first five rows as means, and variances of 0.1."""
    rows = answers(people, items)
    path = scratch("mixture-rows.bin")
    rows.tofile(path)
    pattern = f"mixture_steps/{people}/{items}/{threads}/"
    ours = google_benchmark("mixture_bench", pattern, {"GRIDWALK_BENCH_ROWS": str(path)})[0]
    peer = GaussianMixture(
        5,
        covariance_type="diag",
        reg_covar=FLOOR,
        weights_init=np.full(5, 0.2),
        means_init=rows[:5],
        precisions_init=np.full((5, items), 10.0),
    )
    with threadpool_limits(threads):
        seconds = fastest(partial(peer.fit_predict, rows), 20 if people < 1000 else 2)
    np.testing.assert_allclose(ours["log_likelihood"], peer.score(rows) * people, rtol=1e-9)
    np.testing.assert_equal(ours["steps"], peer.n_iter_)
    work = f"Mixture of 5 from one start, {people:,} × {items}, threads: {threads}"
    return speedup(work, ours["seconds"], "scikit-learn", seconds, 3)


def mixture() -> Iterator[Row]:
    for case in [(46, 138, 1), (20_000, 138, 1), (20_000, 138, 2), (200_000, 7, 2)]:
        yield compare_mixture(*case)


CASES = [characterisation, mixture]
