"""Ward against fastcluster, and k-means against scikit-learn and its Intel extension.

Unless a row says otherwise, gridwalk is timed through its command line, from CSV to the finished
HDF5 file, and the peer on an array that is already in memory.
"""

import shutil
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import fastcluster
import h5py
import numpy as np
import pandas as pd
from harness import Row, Usage, duration, fastest, google_benchmark, gridwalk, scratch, speedup
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearnex.cluster import KMeans as IntelKMeans

SHAPES = {"week": (1_059_201, 7), "year": (30_804, 366)}
CLUSTERS = {"week": 6, "year": 7}
SOURCES = ["generated", "heavy-tailed"]


def spec(study: str, model: str, period: str) -> Path:
    lines = [f'study = "{study}"', "[[space]]", f'model = "{model}"', f"k = {CLUSTERS[period]}"]
    if study == "patterns":
        lines += [f'period = "{period}"', "[data]", 'missing_days = "zero"']
    path = scratch("clustering.toml")
    path.write_text("\n".join(lines))
    return path


@cache
def raw_logs(seed: int) -> Path:
    folder = scratch(f"clustering-logs-{seed}")
    gridwalk("synth", "patterns", "--size", "paper", "--seed", str(seed), "--out", folder)
    return folder


def heavy_tailed(period: str, seed: int) -> np.ndarray:
    """Twelve overlapping groups of unequal size, each a Student's t with its own correlations."""
    rows, columns = SHAPES[period]
    layout, random = np.random.default_rng(0), np.random.default_rng(seed)
    groups = []
    for size in random.multinomial(rows, layout.dirichlet(np.full(12, 2))):
        mixing = layout.normal(size=(columns, columns)) / np.sqrt(columns)
        groups.append(layout.normal(size=columns) + random.standard_t(4, (size, columns)) @ mixing)
    return np.rint(1e4 * random.permutation(np.concatenate(groups))).astype(int)


@cache
def rows_file(source: str, period: str, seed: int = 1) -> Path:
    path = scratch(f"clustering-{source}-{period}-{seed}.csv")
    if source == "generated":
        logs = raw_logs(seed)
        gridwalk("prepare", spec("patterns", "ward", period), "--data", logs, "--out", path)
        if seed > 1:  # only the first is timed from its logs
            shutil.rmtree(logs)
    else:
        pd.DataFrame(heavy_tailed(period, seed)).add_prefix("x").to_csv(path, index=False)
    return path


def read_rows(path: Path) -> np.ndarray:
    frame = pd.read_csv(path, usecols=lambda name: name not in ("participant", "time"))
    return np.ascontiguousarray(frame, float)


def run(
    study: str, model: str, period: str, *data: Path, ranks: int = 0, repeats: int = 3
) -> tuple[Usage, Path]:
    """The fastest of a few runs, each on two cores or on one core a rank."""
    runs: list[tuple[Usage, Path]] = []
    for _ in range(repeats):
        out = scratch("clustering.h5")
        paths = [word for path in data for word in ("--data", str(path))]
        threads = "1" if ranks else "2"
        usage = gridwalk(
            "run",
            spec(study, model, period),
            *paths,
            "--out",
            out,
            "--threads",
            threads,
            ranks=ranks,
        )
        runs.append((usage, out.rename(scratch(f"clustering-{len(runs)}.h5"))))
    return min(runs, key=lambda one: one[0].seconds)


def column(result: Path, name: str) -> np.ndarray:
    with h5py.File(result) as file:
        return file[name][:]


def check_heights(result: Path, linkage: np.ndarray, source: str) -> None:
    gaps = np.abs(column(result, "linkage/height") - linkage[:, 2]) / np.maximum(linkage[:, 2], 1)
    # The generator's rows have ties, which fastcluster breaks in another way.
    assert np.median(gaps) < 1e-3 if source == "generated" else gaps.max() < 1e-9, gaps.max()


def ward_rows(
    source: str, period: str, peer_name: str, peer: float, target: float
) -> Iterator[Row]:
    inputs = [("cluster", f"{source} rows", rows_file(source, period))]
    if source == "generated":
        inputs.append(("patterns", "raw logs, with descriptions", raw_logs(1)))
    for study, name, data in inputs:
        usage, _ = run(study, "ward", period, data)
        rows, columns = SHAPES[period]
        row = speedup(f"Ward, {rows:,} × {columns}, {name}", usage.seconds, peer_name, peer, target)
        row.ours += f", {usage.peak_gib:.2f} GiB"
        row.target += ", under 1 GiB"
        yield row


def timed_linkage(method: Any, rows: np.ndarray) -> tuple[float, np.ndarray]:
    trees: list[np.ndarray] = []
    return fastest(lambda: trees.append(method(rows, "ward")), 1), trees[0]


def ward_weeks() -> Iterator[Row]:
    for source in SOURCES:
        rows = read_rows(rows_file(source, "week"))
        part = rows[np.random.default_rng(0).choice(len(rows), 40_000, replace=False)]
        seconds, tree = timed_linkage(fastcluster.linkage_vector, part)
        pd.DataFrame(part).add_prefix("x").to_csv(path := scratch("clustering.csv"), index=False)
        check_heights(run("cluster", "ward", "week", path, repeats=1)[1], tree, source)
        yield from ward_rows(source, "week", "fastcluster on 40,000 of them", seconds, 1)


def ward_years(source: str = "generated") -> Iterator[Row]:
    path = rows_file(source, "year")
    rows = read_rows(path)
    methods = [fastcluster.linkage, fastcluster.linkage_vector]
    method = min(methods, key=lambda method: timed_linkage(method, rows[:3000])[0])
    seconds, tree = timed_linkage(method, rows)
    check_heights(run("cluster", "ward", "year", path, repeats=1)[1], tree, source)
    yield from ward_rows(source, "year", f"fastcluster's {method.__name__}", seconds, 15)


def ward_heavy_tailed_years() -> Iterator[Row]:
    return ward_years("heavy-tailed")


def matrix_file(name: str, matrix: np.ndarray) -> str:
    np.concatenate([matrix.shape, matrix.ravel()]).tofile(path := scratch(name))
    return str(path)


def kmeans_peers(k: int, **options: Any) -> dict[str, Any]:
    return {
        "scikit-learn": KMeans(k, **options),
        "scikit-learn (Elkan)": KMeans(k, algorithm="elkan", **options),
        "Intel's scikit-learn": IntelKMeans(k, **options),
    }


def kmeans_from_centres() -> Iterator[Row]:
    """The kernel alone, since the command line chooses its own centres."""
    for source in SOURCES:
        for period, k in CLUSTERS.items():
            rows = read_rows(rows_file(source, period))
            centres, _ = kmeans_plusplus(rows, k, random_state=0)
            files = {
                "GRIDWALK_BENCH_ROWS": matrix_file("clustering-rows", rows),
                "GRIDWALK_BENCH_CENTRES": matrix_file("clustering-centres", centres),
            }
            (ours,) = google_benchmark("cluster_bench", "kmeans_iterations/.*/7/2", files)
            peers = kmeans_peers(k, init=centres, n_init=1)
            times = {name: fastest(partial(peer.fit, rows)) for name, peer in peers.items()}
            name = min(times, key=times.__getitem__)
            assert abs(ours["inertia"] / peers["scikit-learn"].inertia_ - 1) < 1e-9
            assert ours["inertia"] < peers[name].inertia_ * (1 + 1e-4)
            work = f"k-means kernel from the same centres, {source} {period}s"
            yield speedup(work, ours["seconds"], name, times[name], 2)


def kmeans_from_files() -> Iterator[Row]:
    """Ten starts. Both sides read the CSV; only gridwalk also takes a silhouette and writes."""
    for source in SOURCES:
        for period, k in CLUSTERS.items():
            path = rows_file(source, period)
            usage, result = run("cluster", "kmeans", period, path)
            reading, rows = fastest(partial(read_rows, path), 2), read_rows(path)
            peers = kmeans_peers(k, n_init=10, random_state=0)
            del peers["scikit-learn (Elkan)"]
            times = {name: fastest(partial(peer.fit, rows), 1) for name, peer in peers.items()}
            name = min(times, key=times.__getitem__)
            assert column(result, "trials/inertia")[0] < peers[name].inertia_ * 1.01
            work = f"k-means with 10 starts, {source} {period}s"
            yield speedup(work, usage.seconds, f"pandas and {name}", reading + times[name], 2)


def ward_ranks() -> Iterator[Row]:
    for source in SOURCES:
        whole, tree, heights = {}, {}, {}
        for ranks in (1, 2):
            usage, result = run(
                "cluster", "ward", "week", rows_file(source, "week"), ranks=ranks, repeats=2
            )
            whole[ranks], tree[ranks] = usage.seconds, column(result, "trials/train_seconds")[0]
            heights[ranks] = column(result, "linkage/height")
        assert np.array_equal(heights[1], heights[2])
        for name, times in [("`train_seconds`", tree), ("all of `mpirun`", whole)]:
            work = f"Ward on two ranks, {source} weeks, {name}"
            yield speedup(work, times[2], "one rank", times[1], 1.7)


def ward_ten_million(source: str = "generated") -> Iterator[Row]:
    files = [rows_file(source, "week", seed) for seed in range(1, 11)]
    one, _ = run("cluster", "ward", "week", files[0], repeats=2)
    ten, result = run("cluster", "ward", "week", *files, repeats=1)
    assert column(result, "linkage/size")[-1] == 10 * SHAPES["week"][0]
    time, memory = ten.seconds / one.seconds, ten.peak_gib / one.peak_gib
    yield Row(
        f"Ward, {10 * SHAPES['week'][0]:,} × 7, {source} rows",
        f"{duration(ten.seconds)}, {ten.peak_gib:.2f} GiB",
        f"a tenth of them: {duration(one.seconds)}, {one.peak_gib:.2f} GiB",
        f"{time:.1f}× the time, {memory:.1f}× the memory",
        "under 20× and 11×",
    )


def ward_ten_million_heavy_tailed() -> Iterator[Row]:
    return ward_ten_million("heavy-tailed")


CASES = [
    ward_weeks,
    ward_years,
    ward_heavy_tailed_years,
    kmeans_from_centres,
    kmeans_from_files,
    ward_ranks,
    ward_ten_million,
    ward_ten_million_heavy_tailed,
]
