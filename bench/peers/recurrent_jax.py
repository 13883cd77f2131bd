"""The forecasters in JAX, with each whole epoch jitted. It runs in an environment of its own:
it takes a request as JSON, and prints the answer as JSON. No time includes compilation."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

Weights = list[Any]
BOUNDS = {"heart_rate": (30, 220), "steps": (0, 5 * 250), "calories": (0, 5 * 25)}
SLOTS_A_DAY = 288


def initial(job: dict, outputs: int, random: np.random.Generator) -> Weights:
    """Pairs of a matrix and its bias."""
    if job["cell"] == "dense":
        sizes = [(job["steps"], 52, job["steps"]), (52, 26, 52), (26, outputs, 26)]
    else:
        units = job["units"]
        sums = units * (3 if job["cell"] == "gru" else 4)
        sizes = [(job["signals"], sums, units), (units, sums, units), (units, outputs, units)]
    return [
        [np.float32(random.uniform(-1, 1, shape) / fan**0.5) for shape in ((rows, wide), wide)]
        for rows, wide, fan in sizes
    ]


def advance(cell: str, by_gate: bool, weights: Weights, state: tuple, inputs: jax.Array) -> tuple:
    """XLA forecasts fastest with a product for each gate, and mostly learns so with one for all."""

    def sums(values: jax.Array, matrix: jax.Array, bias: jax.Array) -> list:
        gates = partial(jnp.split, indices_or_sections=3 if cell == "gru" else 4, axis=-1)
        if by_gate:
            return [values @ m + b for m, b in zip(gates(matrix), gates(bias), strict=True)]
        return gates(values @ matrix + bias)

    h, c = state
    x, s = sums(inputs, *weights[0]), sums(h, *weights[1])
    if cell == "gru":
        n = jnp.tanh(x[2] + jax.nn.sigmoid(x[0] + s[0]) * s[2])
        h = n + jax.nn.sigmoid(x[1] + s[1]) * (h - n)
    else:
        i, f, g, o = map(jnp.add, x, s)
        c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
        h = jax.nn.sigmoid(o) * jnp.tanh(c)
    return (h, c), h


def forecast(job: dict, weights: Weights, inputs: jax.Array, key: Any = None) -> jax.Array:
    """A row for each window. With a key, it applies dropout."""

    def drop(values: jax.Array, layer: int) -> jax.Array:
        if key is None:
            return values
        kept = jax.random.bernoulli(jax.random.fold_in(key, layer), 0.8, values.shape)
        return values * kept / 0.8

    if job["cell"] == "dense":
        values = inputs[:, :, 0]
        for layer, (matrix, bias) in enumerate(weights[:-1]):
            values = drop(jax.nn.relu(values @ matrix + bias), layer)
    else:
        zeros = jnp.zeros((len(inputs), job["units"]))
        step = partial(advance, job["cell"], job["by_gate"] or key is None, weights)
        (last, _), every = jax.lax.scan(
            step, (zeros, zeros), inputs.swapaxes(0, 1), unroll=job["unroll"]
        )
        values = drop(every.swapaxes(0, 1) if job["many_to_many"] else last, 0)
    return (values @ weights[-1][0] + weights[-1][1]).reshape(len(inputs), -1)


def epoch(job: dict, state: tuple, windows: jax.Array, batches: jax.Array) -> tuple:
    def loss(weights: Weights, some: jax.Array, key: Any) -> jax.Array:
        targets = some[:, job["steps"] :].reshape(len(some), -1)
        return jnp.mean((forecast(job, weights, some[:, : job["steps"]], key) - targets) ** 2)

    def learn(state: tuple, rows: jax.Array) -> tuple:
        weights, means, squares, step = state
        slopes = jax.grad(loss)(weights, windows[rows], jax.random.fold_in(jax.random.key(0), step))
        step += 1
        means = jax.tree.map(lambda old, new: 0.9 * old + 0.1 * new, means, slopes)
        squares = jax.tree.map(lambda old, new: 0.999 * old + 0.001 * new * new, squares, slopes)
        rate = job["learning_rate"] * jnp.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        weights = jax.tree.map(
            lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), weights, means, squares
        )
        return (weights, means, squares, step), None

    return jax.lax.scan(learn, state, batches)[0]


def start(weights: Weights) -> tuple:
    zeros = jax.tree.map(lambda tensor: np.zeros(tensor.shape, np.float32), weights)
    return weights, zeros, zeros, np.int32(0)


def shuffled(count: int, batch: int, random: np.random.Generator) -> np.ndarray:
    """Whole batches only, which spares the peer a few windows."""
    return random.permutation(count)[: count // batch * batch].reshape(-1, batch).astype(np.int32)


def least_seconds(work: Callable, *arguments: Any) -> float:
    arguments = jax.device_put(arguments)
    compiled = jax.jit(work).lower(*arguments).compile()
    times = []
    for _ in range(3):
        began = time.perf_counter()
        jax.block_until_ready(compiled(*arguments))
        times.append(time.perf_counter() - began)
    return min(times)


def time_job(job: dict) -> dict:
    """The seconds to learn from the job's windows and to forecast them, by the fastest variants."""
    random = np.random.default_rng(0)
    windows = jnp.float32(random.random((job["windows"], 2 * job["steps"], job["signals"])))
    weights = initial(job, job["signals"] * (1 if job["many_to_many"] else job["steps"]), random)
    batches = shuffled(len(windows), job["batch"], random)
    variants = [{**job, "learning_rate": 1e-3, **variant} for variant in job["variants"]]

    def forecast_all(variant: dict, weights: Weights, inputs: jax.Array) -> jax.Array:
        return jax.lax.map(partial(forecast, variant, weights), inputs)

    inputs = windows[:, : job["steps"]].reshape(-1, 256, job["steps"], job["signals"])
    trainings = [partial(epoch, one) for one in variants]
    forecasts = [partial(forecast_all, one) for one in variants if one["by_gate"] and job["apply"]]
    return {
        "train": min(least_seconds(work, start(weights), windows, batches) for work in trainings),
        "apply": min((least_seconds(work, weights, inputs) for work in forecasts), default=None),
    }


class Sweeper:
    """Fits of the length sweeps, on one person's file of 5-minute rows with no gap."""

    def __init__(self, path: str) -> None:
        self.began = time.perf_counter()
        self.random = np.random.default_rng(0)
        self.epochs = 0
        tables = [pd.read_csv(file, sep=";", parse_dates=["time"]) for file in Path(path).iterdir()]
        table = max(tables, key=len)
        self.series = [
            np.float32((np.log1p(table[name]) - np.log1p(low)) / (np.log1p(high) - np.log1p(low)))
            for name, (low, high) in BOUNDS.items()
        ]

    def compiled(self, work: Callable, *arguments: Any) -> Callable:
        """Stops the clock meanwhile."""
        began = time.perf_counter()
        result = jax.jit(work).lower(*arguments).compile()
        self.began += time.perf_counter() - began
        return result

    def network(
        self, fit: dict, windows: np.ndarray, tests: np.ndarray, jitted: dict
    ) -> np.ndarray:
        job = {"units": 52, "signals": 1, "many_to_many": 0, "learning_rate": 0.003, **fit}
        job |= {"by_gate": False, "unroll": min(fit["steps"], 12)}
        steps, cut = fit["steps"], len(windows) - len(windows) // 10
        training = jax.device_put(windows[: cut - fit["outputs"] + 1, :, None])
        watched, truth = jax.device_put(windows[cut:, :steps, None]), windows[cut:, steps:]
        state = start(initial(job, fit["outputs"], self.random))
        batches = partial(shuffled, len(training), 128, self.random)
        if not jitted:
            jitted["epoch"] = self.compiled(partial(epoch, job), state, training, batches())
            rolled = partial(forecast, {**job, "unroll": 1})  # Unrolling does not speed it up.
            jitted["watch"] = self.compiled(rolled, state[0], watched)
            jitted["test"] = self.compiled(rolled, state[0], tests[:, :, None])
        losses: list[float] = []
        best = state[0]
        while len(losses) < 50 and (not losses or len(losses) - 1 - np.argmin(losses) < 5):
            state = jitted["epoch"](state, training, batches())
            losses.append(np.mean((np.asarray(jitted["watch"](state[0], watched)) - truth) ** 2))
            best = state[0] if losses[-1] == min(losses) else best
        self.epochs += len(losses)
        return np.asarray(jitted["test"](best, tests[:, :, None]))

    def rmse(self, fit: dict) -> list[float]:
        """For each of the fit's prediction lengths, the mean over signals."""
        steps, outputs, border = fit["steps"], fit["outputs"], fit["day"] * SLOTS_A_DAY
        jitted: dict = {}
        errors = []
        for series in self.series:
            every = sliding_window_view(series, steps + outputs)
            windows = every[border - fit["train_days"] * SLOTS_A_DAY : border - steps - outputs + 1]
            tests = every[border - steps :: outputs][: max(fit["days"]) * SLOTS_A_DAY // outputs]
            if fit["cell"] == "linear":
                terms = np.c_[windows[:, :steps], np.ones(len(windows))]
                solution = np.linalg.lstsq(terms, windows[:, steps:])[0]
                guesses = tests[:, :steps] @ solution[:-1] + solution[-1]
            else:
                guesses = self.network(fit, windows, tests[:, :steps], jitted)
            squares = ((guesses - tests[:, steps:]) ** 2).ravel()
            errors.append([squares[: days * SLOTS_A_DAY].mean() ** 0.5 for days in fit["days"]])
        return np.mean(errors, axis=0).tolist()


def sweep(request: dict) -> dict:
    sweeper = Sweeper(request["data"])
    scores = [sweeper.rmse(fit) for fit in request["fits"]]
    seconds = time.perf_counter() - sweeper.began
    return {"rmse": scores, "seconds": seconds, "epochs": sweeper.epochs}


if __name__ == "__main__":
    request = json.loads(sys.argv[1])
    print(json.dumps(sweep(request) if "fits" in request else time_job(request)))
