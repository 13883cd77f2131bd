"""The recurrent forecaster in PyTorch, at its fastest: one thread's tensors ready, fused Adam."""

from dataclasses import dataclass

import numpy as np
import torch


@dataclass(frozen=True)
class Job:
    """In the order in which bench/kernels/recurrent_bench.cpp reads it."""

    cell: str = "gru"
    units: int = 52
    signals: int = 1
    steps: int = 15
    many_to_many: int = 0
    batch: int = 32
    windows: int = 4096
    epochs: int = 1
    dropout: float = 0.2
    threads: int = 1
    seed: int = 1


class Forecaster(torch.nn.Module):
    def __init__(self, job: Job) -> None:
        super().__init__()
        torch.set_num_threads(job.threads)
        torch.set_flush_denormal(True)
        torch.manual_seed(job.seed)
        self.job = job
        self.layer = (torch.nn.GRU if job.cell == "gru" else torch.nn.LSTM)(job.signals, job.units)
        self.dropout = torch.nn.Dropout(job.dropout)
        self.head = torch.nn.Linear(job.units, job.signals * (1 if job.many_to_many else job.steps))
        self.adam = torch.optim.Adam(self.parameters(), fused=True)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """From windows × steps × signals to the same."""
        outputs = self.layer(windows.transpose(0, 1).contiguous())[0]
        if self.job.many_to_many:
            return self.head(self.dropout(outputs)).transpose(0, 1)
        return self.head(self.dropout(outputs[-1])).view(windows.shape)

    def tensors(self) -> list[torch.Tensor]:
        """Views of the weights in gridwalk's order and orientation."""
        inputs, state, input_bias, state_bias, head, bias = (p.data for p in self.parameters())
        return [inputs.T, input_bias, state.T, state_bias, head.T, bias]

    def weights(self) -> np.ndarray:
        return torch.cat([tensor.flatten() for tensor in self.tensors()]).numpy()

    def load(self, weights: np.ndarray) -> None:
        pieces = torch.from_numpy(weights).split([tensor.numel() for tensor in self.tensors()])
        for tensor, piece in zip(self.tensors(), pieces, strict=True):
            tensor.copy_(piece.view(tensor.shape))

    def learn(self, windows: torch.Tensor, order: torch.Tensor) -> None:
        """One epoch. A window holds its inputs and then its targets."""
        self.train()
        for rows in order.split(self.job.batch):
            inputs, targets = windows.index_select(0, rows).chunk(2, dim=1)
            self.adam.zero_grad()
            torch.nn.functional.mse_loss(self(inputs), targets).backward()
            self.adam.step()

    @torch.inference_mode()
    def forecast(self, windows: torch.Tensor, batch: int = 256) -> np.ndarray:
        self.eval()
        return torch.cat([self(some) for some in windows[:, : self.job.steps].split(batch)]).numpy()
