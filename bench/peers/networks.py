"""One network on one fold, trained by bench/network_bench and by PyTorch."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from harness import fastest, google_benchmark, scratch
from torch.nn.functional import binary_cross_entropy_with_logits


@dataclass
class Fold:
    blocks: list[np.ndarray]
    """Categories, coded from 0, with a column for each variable."""
    numbers: np.ndarray
    labels: np.ndarray
    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    def dense(self, rows: np.ndarray) -> torch.Tensor:
        """The inputs as PyTorch takes them: one-hot levels, then the numbers."""
        columns = [
            np.eye(codes.max() + 1, dtype=np.float32)[codes[rows]]
            for block in self.blocks
            for codes in block.T
        ]
        return torch.tensor(np.hstack([*columns, self.numbers[rows]]), dtype=torch.float32)

    def arrays(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """The same inputs as gridwalk's `Features`, and the labels."""
        yield np.array([len(rows), len(self.blocks) + 1], np.uint64)
        for block in self.blocks:
            first = np.r_[0, np.cumsum(block.max(axis=0) + 1)]
            usual = np.array([np.bincount(codes).argmax() for codes in block[self.training].T])
            keys = np.ascontiguousarray(block[rows]).view(f"V{block[0].nbytes}").ravel()
            _, examples, entry_of_row = np.unique(keys, return_index=True, return_inverse=True)
            entries = block[rows[examples]]
            departures = (entries + first[:-1])[entries != usual]
            for array in (first, usual + first[:-1], entry_of_row, departures):
                yield array.astype(np.uint32)
            yield np.r_[0, np.cumsum((entries != usual).sum(axis=1))].astype(np.uint64)
            yield np.empty(0, np.float32)
        for values in ([0], [], np.arange(len(rows)), []):
            yield np.array(values, np.uint32)
        yield np.zeros(len(rows) + 1, np.uint64)
        yield self.numbers[rows].astype(np.float32)
        yield self.labels[rows].astype(np.int32)


@dataclass
class Network:
    widths: Sequence[int]
    epochs: int
    batch_size: int = 512
    patience: int = 0
    seed: int = 0
    threads: int = 1


class Ours:
    def __init__(self, fold: Fold, network: Network) -> None:
        self.path = scratch("network")
        settings = [network.batch_size, network.epochs, network.patience, network.seed]
        arrays = [np.array(x, np.uint64) for x in (network.widths, [*settings, network.threads])]
        middle = len(fold.test) // 2
        for rows in (fold.training, fold.validation, fold.test, fold.test[middle : middle + 1]):
            arrays += fold.arrays(rows)
        self.path.write_bytes(b"".join(np.uint64(a.size).tobytes() + a.tobytes() for a in arrays))
        self.epochs = network.epochs

    def run(self, pattern: str, repeats: int = 1) -> list[dict]:
        environment = {"GRIDWALK_NETWORK": str(self.path), "BENCHMARK_REPETITIONS": str(repeats)}
        cases = google_benchmark("network_bench", pattern, environment)
        return [case for case in cases if case["run_type"] == "iteration"]

    def start(self) -> tuple[np.ndarray, np.ndarray]:
        """The initial weights, and each epoch's order of the rows."""
        self.run("start")
        orders = self.written("orders", np.uint32).astype(np.int64).reshape(self.epochs, -1)
        return self.written("weights", np.float32), orders

    def written(self, name: str, kind: type) -> np.ndarray:
        return np.fromfile(Path(f"{self.path}.{name}"), kind)

    def chances(self) -> np.ndarray:
        """Of the positive class, on the test rows, after `run("fit")`."""
        return self.written("chances", np.float64)[1::2]


class Peer:
    """PyTorch at its fastest: rows ready as tensors, fused Adam, denormal numbers flushed, and
    products by MKL or by oneDNN, whichever is faster here: on AMD they differ twofold."""

    def __init__(self, fold: Fold, network: Network) -> None:
        torch.set_num_threads(network.threads)
        torch.set_flush_denormal(True)
        torch.manual_seed(network.seed)
        self.network = network
        self.training, self.validation, self.test = (
            (fold.dense(rows), torch.tensor(fold.labels[rows, None], dtype=torch.float32))
            for rows in (fold.training, fold.validation, fold.test)
        )
        self.model = torch.nn.Sequential()
        self.build()
        self.by_onednn = False
        adam = torch.optim.Adam(self.model.parameters(), fused=True)
        batch = torch.arange(network.batch_size)
        repeats = 2 if max(network.widths) > 1000 else 20
        self.choose_products(lambda: self.step(adam, batch), repeats)

    def choose_products(self, work: Callable[[], object], repeats: int) -> float:
        """Keeps the library that does this work faster, and returns its time."""
        seconds = {}
        for by_onednn in (False, True):
            self.by_onednn = by_onednn
            seconds[by_onednn] = fastest(work, repeats)
        self.by_onednn = seconds[True] < seconds[False]
        return seconds[self.by_onednn]

    def use_double_precision(self) -> None:
        self.by_onednn = False
        self.model.double()
        self.training, self.validation, self.test = (
            (inputs.double(), labels.double())
            for inputs, labels in (self.training, self.validation, self.test)
        )

    def outputs(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.model(inputs.to_mkldnn()).to_dense() if self.by_onednn else self.model(inputs)

    def step(self, adam: torch.optim.Adam, rows: torch.Tensor) -> float:
        inputs, labels = (tensor.index_select(0, rows) for tensor in self.training)
        adam.zero_grad()
        loss = binary_cross_entropy_with_logits(self.outputs(inputs), labels)
        loss.backward()
        adam.step()
        return loss.item()

    def build(self) -> None:
        layers: list[torch.nn.Module] = []
        for inputs, outputs in pairwise([self.training[0].shape[1], *self.network.widths, 1]):
            layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU(True)]
        self.model = torch.nn.Sequential(*layers[:-1])

    def copy_weights(self, values: np.ndarray) -> None:
        """Takes gridwalk's tensors, which have a row for each input."""
        for parameter in self.model.parameters():
            own, values = np.split(values, [parameter.numel()])
            parameter.data.copy_(torch.tensor(own.reshape(parameter.shape[::-1]).T))

    def train(self, orders: np.ndarray | None = None) -> float:
        """Returns the mean loss of the last epoch."""
        count = len(self.training[1])
        adam = torch.optim.Adam(self.model.parameters(), fused=True)
        lowest, best_epoch, best = np.inf, 0, None
        for epoch in range(self.network.epochs):
            order = torch.randperm(count) if orders is None else torch.tensor(orders[epoch])
            batches = order.split(self.network.batch_size)
            total = sum(self.step(adam, rows) * len(rows) for rows in batches)
            if self.network.patience > 0:
                if (watched := self.validation_loss()) < lowest:
                    lowest, best_epoch = watched, epoch
                    best = copy.deepcopy(self.model.state_dict())
                if epoch - best_epoch >= self.network.patience:
                    break
        if best is not None:
            self.model.load_state_dict(best)
        return total / count

    def fit(self) -> None:
        self.build()
        self.train()

    def validation_loss(self) -> float:
        inputs, labels = self.validation
        with torch.inference_mode():
            return binary_cross_entropy_with_logits(self.outputs(inputs), labels).item()

    def chances(self, rows: slice = slice(None)) -> np.ndarray:
        with torch.inference_mode():
            return self.outputs(self.test[0][rows]).sigmoid().numpy()[:, 0]
