"""The multilayer perceptron against PyTorch, on the real walking rows and on dense tables.

For AVX2 on a processor with AVX-512, set GRIDWALK_MAX_ISA, DNNL_MAX_CPU_ISA and
MKL_ENABLE_INSTRUCTIONS to AVX2, and ATEN_CPU_CAPABILITY to avx2.
"""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

import h5py
import numpy as np
import pandas as pd
from harness import BUILD, DATA, Row, duration, fastest, gridwalk, scratch, speedup
from networks import Fold, Network, Ours, Peer
from sklearn.metrics import roc_auc_score

STEPS = DATA / "fitabase-2016/minuteStepsWide_merged.csv"
SMALL = (128, 64)
WIDE = (2500, 2500, 2500)


@cache
def walking_rows() -> tuple[pd.DataFrame, list[np.ndarray]]:
    """The study's rows, and their inputs as a block of days and a block of hours."""
    path = scratch("walking_rows.csv")
    gridwalk("prepare", "walking", "--data", STEPS, "--out", path)
    rows = pd.read_csv(path, dtype="category", keep_default_na=False)
    codes = rows.drop(columns=["participant", "time", "target", "fold"]).apply(
        lambda c: c.cat.codes
    )
    return rows, [codes.drop(columns="hour").to_numpy(), codes[["hour"]].to_numpy()]


def walking_fold(number: int = 0) -> Fold:
    """The study's test people. Those of the next fold validate, and the rest train."""
    rows, blocks = walking_rows()
    labels = (rows["target"] == rows["target"].value_counts().idxmin()).to_numpy()
    folds = rows["fold"].astype(int).to_numpy()
    random = np.random.default_rng(number)

    def balanced(chosen: np.ndarray) -> np.ndarray:
        walks = np.flatnonzero(chosen & labels)
        others = random.choice(np.flatnonzero(chosen & ~labels), len(walks), replace=False)
        return np.sort(np.r_[walks, others])

    test, validation = folds == number, folds == (number + 1) % (folds.max() + 1)
    parts = balanced(~test & ~validation), balanced(validation), np.flatnonzero(test)
    return Fold(blocks, np.empty((len(rows), 0)), labels, *parts)


def dense_fold(columns: int) -> Fold:
    random = np.random.default_rng(columns)
    numbers = random.normal(size=(12_500, columns)).astype(np.float32)
    labels = numbers[:, 0] * numbers[:, 1] + numbers[:, 2] + random.normal(size=len(numbers)) > 0
    return Fold([], numbers, labels, *np.split(np.arange(len(numbers)), [8_000, 8_500]))


def drawn_networks() -> list[list[int]]:
    """Six networks by the rule of the walking search."""
    random = np.random.default_rng(1)
    depths = random.integers(1, 10, size=6)
    return [random.integers(10, 5000, size=depth).tolist() for depth in depths]


def race(fold: Fold, network: Network, repeats: int) -> tuple[float, float]:
    """Both fits' seconds, from the same weights and batches, with our loss no worse."""
    ours, peer = Ours(fold, network), Peer(fold, network)
    weights, orders = ours.start()
    fits = ours.run("fit", repeats)
    seconds, losses = [], []
    for _ in range(repeats):
        building = fastest(peer.build, 1)
        peer.copy_weights(weights)
        seconds.append(building + fastest(lambda: losses.append(peer.train(orders)), 1))
    if fits[0]["loss"] > losses[0] + 0.02:
        raise AssertionError(f"{network}: a loss of {fits[0]['loss']} against {losses[0]}")
    return min(fit["seconds"] for fit in fits), min(seconds)


def gaps_after_twenty_steps(fold: Fold, seed: int) -> tuple[float, float]:
    """How far our chances, and PyTorch's, are at most from PyTorch's in double precision."""
    network = Network((300, 64), epochs=2, batch_size=-(-len(fold.training) // 10), seed=seed)
    ours, single, double = Ours(fold, network), Peer(fold, network), Peer(fold, network)
    weights, orders = ours.start()
    ours.run("fit")
    double.use_double_precision()
    for peer in (single, double):
        peer.copy_weights(weights)
        before = peer.chances()
        peer.train(orders)
        assert np.abs(peer.chances() - before).max() > 0.01
    exact = double.chances()
    return np.abs(ours.chances() - exact).max(), np.abs(single.chances() - exact).max()


def same_steps() -> Iterator[Row]:
    """Often rounding tips a unit over zero, and two fits part ways, as PyTorch's own do. A wrong
    step would agree on no seed."""
    seeds = 16
    for name, fold in (("walking rows", walking_fold()), ("dense table", dense_fold(50))):
        gaps = np.array([gaps_after_twenty_steps(fold, seed) for seed in range(seeds)])
        ours, theirs = (gaps < 1e-5).sum(axis=0)
        if ours < seeds / 4:
            raise AssertionError(f"{name}: only {ours} of {seeds} fits agree after twenty steps")
        work = (
            f"MLP (300, 64), {name}: seeds within 1e-5 of double-precision PyTorch after 20 steps"
        )
        yield Row(work, f"{ours} of {seeds}", f"PyTorch in single precision: {theirs}", "", "level")


def same_quality() -> Iterator[Row]:
    scores = []
    for number in range(10):
        fold, network = walking_fold(number), Network(SMALL, epochs=200, patience=10, seed=number)
        ours, peer = Ours(fold, network), Peer(fold, network)
        ours.run("fit")
        peer.fit()
        scores.append([roc_auc_score(fold.labels[fold.test], x.chances()) for x in (ours, peer)])
    our_mean, peer_mean = np.mean(scores, axis=0)
    error = np.diff(scores).std(ddof=1) / np.sqrt(len(scores))
    if peer_mean - our_mean > 3 * error:
        raise AssertionError(f"an AUC of {our_mean} against {peer_mean}")
    yield Row(
        "MLP (128, 64) with early stopping, AUC over 10 walking folds",
        f"{our_mean:.3f}",
        f"PyTorch: {peer_mean:.3f}",
        f"{our_mean - peer_mean:+.3f} ± {error:.3f}",
        "level",
    )


def search() -> Iterator[Row]:
    """Three epochs understate the gain: a fit runs 11 or more, and units die in the first two."""
    times = []
    for widths in drawn_networks():
        times.append(race(walking_fold(), Network(widths, epochs=3), repeats=1))
        yield speedup(f"MLP {widths}, 3 epochs", times[-1][0], "PyTorch", times[-1][1], 1)
    ours, peer = map(geometric_mean, zip(*times, strict=True))
    yield speedup("MLP, geometric mean of these six", ours, "PyTorch", peer, 3)


def small() -> Iterator[Row]:
    cases = [("walking rows", walking_fold(), 512, 3)]
    cases += [("50 dense columns", dense_fold(50), batch, 2) for batch in (32, 256, 512)]
    cases += [(f"{columns} dense columns", dense_fold(columns), 512, 1) for columns in (500, 3000)]
    for name, fold, batch, target in cases:
        ours, peer = race(fold, Network(SMALL, epochs=5, batch_size=batch), repeats=3)
        work = f"MLP (128, 64), {name}, batch {batch}, 5 epochs"
        yield speedup(work, ours, "PyTorch", peer, target)


def threads() -> Iterator[Row]:
    fold, network = walking_fold(), Network(WIDE, epochs=5)
    one, two = (
        min(fit["seconds"] for fit in Ours(fold, replace(network, threads=count)).run("fit", 3))
        for count in (1, 2)
    )
    against = f"one thread: {duration(one)}"
    yield Row("MLP 3 × 2,500, two threads", duration(two), against, f"{one / two:.2f}×", "1.7×")


def prediction() -> Iterator[Row]:
    for name, fold, widths in (
        ("(128, 64), walking rows", walking_fold(), SMALL),
        ("3 × 2,500, walking rows", walking_fold(), WIDE),
        ("(128, 64), 50 dense columns", dense_fold(50), SMALL),
    ):
        # A dense product takes as long with any weights, so the peer's need no training.
        network = Network(widths, epochs=3)
        peer = Peer(fold, network)
        one, many = (case["seconds"] for case in Ours(fold, network).run("predict"))
        peer_one = peer.choose_products(partial(peer.chances, slice(1)), 200)
        peer_many = peer.choose_products(peer.chances, 2 if widths == WIDE else 20)
        yield speedup(f"MLP {name}: predict one", one, "PyTorch", peer_one, 3)
        yield speedup(f"MLP {name}: predict {len(fold.test):,}", many, "PyTorch", peer_many, 1.5)


def quantities(text: str) -> list[float]:
    """The times and sizes in a text, in seconds and GiB."""
    units = {"µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "MiB": 2**-10, "GiB": 1}
    found = re.findall(rf"([\d.]+) ({'|'.join(units)})\b", text)
    return [float(number) * units[unit] for number, unit in found]


def estimates() -> Iterator[Row]:
    """What `plan` foretells, against a run of the same spec."""
    dense, table = dense_fold(50), scratch("dense.csv")
    pd.DataFrame(dense.numbers).add_prefix("x").assign(target=dense.labels).to_csv(
        table, index=False
    )
    cases = [("walking", STEPS, w) for w in (list(SMALL), [700] * 3, *drawn_networks()[:2])]
    for study, data, widths in [*cases, ("table", table, list(SMALL)), ("table", table, [900] * 3)]:
        spec, out = scratch("network.toml"), scratch("network.h5")
        folds = 10 if max(widths) < 200 else 2
        spec.write_text(
            f'study = "{study}"\n[evaluation]\nfolds = {folds}\n[output]\npredictions = "none"\n'
            f'[[space]]\nmodel = "mlp"\nwidths = {widths}\nbatch_size = 512\nepochs = 11\n'
        )
        arguments: list[str | Path] = [spec, "--data", data, "--threads", "1"]
        plan = subprocess.check_output([BUILD / "gridwalk", "plan", *arguments], text=True)
        epoch = quantities(next(line for line in plan.splitlines() if " mlp " in line))[-1]
        memory = sum(quantities(plan.splitlines()[-1]))
        peak = gridwalk("run", *arguments, "--out", out).peak_gib
        with h5py.File(out) as file:
            epochs, seconds = file["tasks/epochs"][:], file["tasks/train_seconds"][:]
        real = seconds[epochs > 0].sum() / epochs[epochs > 0].sum()
        for what, planned, measured, spell in (
            ("an epoch", epoch, real, duration),
            ("memory", memory, peak, lambda gib: f"{gib * 1024:.0f} MiB"),
        ):
            work, error = f"plan, MLP {widths}, {study}: {what}", planned / measured - 1
            yield Row(work, spell(planned), f"the run: {spell(measured)}", f"{error:+.0%}", "±30%")


CASES = [same_steps, same_quality, search, small, threads, prediction, estimates]
