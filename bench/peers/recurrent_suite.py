"""Recurrent forecasters against PyTorch and jitted JAX: the same results, and how much sooner."""

import json
import os
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, astuple, replace
from functools import cache, partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from harness import BUILD, DATA, Row, fastest, google_benchmark, gridwalk, scratch, speedup
from recurrent_torch import Forecaster, Job

CORES = sorted(os.sched_getaffinity(0))[:2]
LENGTH_SWEEPS = ["input", "output", "both", "training", "prediction"]


@cache
def real_series() -> np.ndarray:
    table = pd.read_csv(DATA / "hupa-ucm/HUPA0026P.csv", sep=";")
    logs = np.log1p(table[["steps", "heart_rate", "calories"]].to_numpy(np.float32))
    return (logs - logs.min(axis=0)) / np.ptp(logs, axis=0)


class Run:
    """gridwalk's side of a job, and the same windows for PyTorch."""

    def __init__(self, job: Job) -> None:
        self.folder = scratch("recurrent")
        self.folder.mkdir()
        series = np.ascontiguousarray(real_series()[:, : job.signals])
        series.tofile(self.folder / "series")
        windows = torch.from_numpy(series).unfold(0, 2 * job.steps, 1).transpose(1, 2)
        self.training, self.test = windows[: 2 * job.windows].contiguous().chunk(2)
        words = " ".join(map(str, astuple(job)))
        cases = google_benchmark(
            "recurrent_bench", "forecaster", {"GRIDWALK_FORECASTER": f'{words} "{self.folder}"'}
        )
        self.seconds = {
            work: min(c["seconds"] for c in cases if work in c["name"] and "repetition_index" in c)
            for work in ("train", "apply")
        }
        orders = np.fromfile(self.folder / "orders", np.uint32).astype(np.int64)
        self.orders = torch.from_numpy(orders).chunk(job.epochs)

    def floats(self, name: str) -> np.ndarray:
        return np.fromfile(self.folder / name, np.float32)

    def error(self, forecasts: np.ndarray) -> float:
        truth = self.test.chunk(2, dim=1)[1].numpy()
        return float(np.sqrt(np.mean((forecasts.ravel() - truth.ravel()) ** 2)))


@cache
def jax_python() -> str:
    script = "source scripts/lib/setup.sh; conda_environment jax"
    folder = subprocess.check_output(["bash", "-c", script], cwd=BUILD.parent, text=True)
    return f"{folder.strip()}/bin/python"


def ask_jax(request: dict, core: int = CORES[0], ynnpack: bool = False) -> dict:
    """XLA takes as many threads as its process has cores. Full vectors speed it up, and so at
    small sizes does keeping YNNPACK out."""
    flags = [os.environ.get("XLA_FLAGS", ""), "--xla_cpu_prefer_vector_width=512"]
    flags += [] if ynnpack else ["--xla_cpu_experimental_ynn_fusion_type="]
    script = Path(__file__).with_name("recurrent_jax.py")
    command = ["taskset", "-c", str(core), jax_python(), str(script), json.dumps(request)]
    return json.loads(
        subprocess.check_output(command, env={**os.environ, "XLA_FLAGS": " ".join(flags).strip()})
    )


def agreement() -> Iterator[Row]:
    """From the same weights and batches, in every layout."""
    worst = {"first_forecasts": 0.0, "last_forecasts": 0.0, "last_weights": 0.0}
    for cell in ("gru", "lstm"):
        for signals, many in ((1, 0), (1, 1), (3, 0), (3, 1)):
            job = Job(cell, signals=signals, many_to_many=many, windows=20 * 32, dropout=0)
            run, peer = Run(job), Forecaster(job)
            peer.load(run.floats("first_weights"))
            theirs = {"first_forecasts": peer.forecast(run.test)}
            peer.learn(run.training, run.orders[0])
            theirs |= {"last_forecasts": peer.forecast(run.test), "last_weights": peer.weights()}
            for name, values in theirs.items():
                worst[name] = max(worst[name], np.abs(values.ravel() - run.floats(name)).max())
    for name, work, limit in (
        ("first_forecasts", "Forecasts from the same weights", 1e-6),
        ("last_forecasts", "Forecasts after 20 steps", 1e-5),
        ("last_weights", "Weights after 20 steps", 1e-4),
    ):
        assert worst[name] < limit, (name, worst[name])
        yield Row(f"{work}, largest difference", "", "PyTorch", f"{worst[name]:.1e}", f"{limit:g}")


def quality() -> Iterator[Row]:
    """Each side with its own weights, order and dropout."""
    for cell in ("gru", "lstm"):
        ours, theirs = [], []
        for seed in range(4):
            job = Job(cell, steps=3, batch=128, windows=8192, epochs=20, seed=seed)
            run, peer = Run(job), Forecaster(job)
            for _ in range(job.epochs):
                peer.learn(run.training, torch.randperm(job.windows))
            ours.append(run.error(run.floats("last_forecasts")))
            theirs.append(run.error(peer.forecast(run.test)))
        noise = np.sqrt((np.var(ours, ddof=1) + np.var(theirs, ddof=1)) / len(ours))
        gap = (np.mean(ours) - np.mean(theirs)) / noise
        assert gap < 3, (ours, theirs)
        work = f"{cell.upper()}, test RMSE after 20 epochs, mean of 4 seeds"
        against = f"PyTorch: {np.mean(theirs):.4f}"
        yield Row(work, f"{np.mean(ours):.4f}", against, f"{gap:+.1f} standard errors", "under 3")


def race(job: Job, work: str, target: float, with_forecasts: bool = False) -> Iterator[Row]:
    run, peer = Run(job), Forecaster(job)
    by_torch = {"train": fastest(partial(peer.learn, run.training, run.orders[0]), 2)}
    if with_forecasts:
        by_torch["apply"] = min(fastest(partial(peer.forecast, run.test, n)) for n in (128, 512))
    is_wide = job.units > 100
    unrolls = [1] if is_wide else [1, 15]
    variants = [{"by_gate": by_gate, "unroll": n} for by_gate in (False, True) for n in unrolls]
    request = {**asdict(job), "variants": variants, "apply": with_forecasts}
    answers = [ask_jax(request, ynnpack=ynnpack) for ynnpack in {False, is_wide}]
    for kind, seconds in by_torch.items():
        by_jax = min(answer[kind] for answer in answers)
        rates = {"PyTorch": job.windows / seconds, "JAX": job.windows / by_jax}
        ours = job.windows / run.seconds[kind]
        yield Row(
            f"{job.cell.upper()}, {work if kind == 'train' else 'forecasting'}, windows a second",
            f"{ours:,.0f}",
            "; ".join(f"{name}: {rate:,.0f}" for name, rate in rates.items()),
            f"{ours / max(rates.values()):.2f}×",
            f"{target:g}×",
        )


def usual() -> Iterator[Row]:
    for cell in ("gru", "lstm"):
        for batch in (32, 128):
            work = f"52 units, 15 steps, batch {batch}"
            yield from race(Job(cell, batch=batch), work, 2, with_forecasts=batch == 128)


def long() -> Iterator[Row]:
    for cell in ("gru", "lstm"):
        job = Job(cell, batch=128)
        yield from race(replace(job, steps=120, windows=512), "120 steps, batch 128", 2)
        yield from race(replace(job, signals=3, many_to_many=1), "multi many-to-many, batch 128", 2)


def wide() -> Iterator[Row]:
    for cell in ("gru", "lstm"):
        for units, windows in ((256, 512), (512, 256)):
            job = Job(cell, units, batch=128, windows=windows)
            yield from race(job, f"{units} units, batch 128", 1.3)
            yield product_rate(job)


def product_rate(job: Job) -> Row:
    """It counts only the three recurrent products of each step after the first."""
    gates = 3 if job.cell == "gru" else 4
    operations = 3 * 2 * gates * job.units**2 * (job.steps - 1) * job.windows
    ours = operations / Run(job).seconds["train"] / 1e9
    (square,) = google_benchmark("recurrent_bench", "square_product")
    best = square["operations"] / square["seconds"] / 1e9
    work = f"{job.cell.upper()}, {job.units} units, GFLOP/s"
    return Row(work, f"{ours:.0f}", f"oneDNN's product: {best:.0f}", f"{ours / best:.0%}", "or 85%")


def trials_in(results: Path) -> pd.DataFrame:
    command = [str(BUILD / "gridwalk"), "show", str(results), "--table", "trials", "--format=csv"]
    trials = pd.read_csv(BytesIO(subprocess.check_output(command)))
    return trials[(trials.state == "complete") & (trials.baseline == 0)]


def sweeps() -> Iterator[Row]:
    """In full, with early stopping. The peer's time is the mean of its two processes, as if they
    were perfectly balanced, and leaves out starting Python and compiling."""
    results, data = scratch("activeness.h5"), DATA / "hupa-ucm"
    only = [word for name in LENGTH_SWEEPS for word in ("--only", name)]
    ours = gridwalk("run", "activeness", "--data", data, "--out", results, "--threads=2", *only)
    trials = trials_in(results)
    trials = trials.assign(day=trials.split.str.extract(r"day (\d+)")[0].astype(int) - 1)
    fits, scores = [], []
    keys = ["model", "input_minutes", "output_minutes", "train_days", "day"]
    for (model, inputs, outputs, train_days, day), same in trials.groupby(keys):
        sizes = {"steps": inputs // 5, "outputs": outputs // 5, "train_days": train_days}
        sizes["day"] = day
        days = same.predict_days.tolist()
        fits.append({"cell": model, "days": days, **{k: int(v) for k, v in sizes.items()}})
        scores.append(same.rmse.tolist())
    with ThreadPoolExecutor() as pool:
        requests = [{"data": str(data), "fits": fits[half::2]} for half in range(2)]
        halves = list(pool.map(ask_jax, requests, CORES))
    ratio = np.mean(
        np.concatenate(scores[0::2] + scores[1::2])
        / np.concatenate(halves[0]["rmse"] + halves[1]["rmse"])
    )
    assert ratio < 1.01, ratio
    work = f"Length sweeps on HUPA-UCM, {len(trials)} trials, RMSE {ratio:.3f} of the peer's"
    yield speedup(work, ours.seconds, "JAX", sum(half["seconds"] for half in halves) / 2, 2)


def memory() -> Iterator[Row]:
    """One epoch shows it, since later ones allocate nothing new."""
    data = scratch("activeness")
    gridwalk("synth", "activeness", "--size", "paper", "--out", data)
    for days in (7, 150):
        results = scratch("activeness.h5")
        changes = ["--set", "space.*.epochs=1", "--set", f"space.*.train_days={days}"]
        usage = gridwalk(
            "run", "activeness", "--data", data, "--out", results, "--only", "training", *changes
        )
        work = f"Memory at paper size (synthetic), {days} days of training"
        yield Row(work, f"{usage.peak_gib * 1024:.0f} MiB", "", "", "under 500 MiB")


CASES = [agreement, quality, usual, long, wide, sweeps, memory]
