"""What all benchmark suites share: running gridwalk, timing a peer, and one row of results."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
DATA = Path(os.environ["GRIDWALK_DATA"])
SCRATCH = Path(os.environ["GRIDWALK_SCRATCH"])


@dataclass
class Row:
    work: str
    ours: str
    against: str
    measured: str
    target: str


@dataclass
class Usage:
    seconds: float
    peak_gib: float
    """Of the largest single process, so of one rank."""


def duration(seconds: float) -> str:
    for unit, scale in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds:.3g} s"


def speedup(work: str, ours: float, peer_name: str, peer: float, target: float) -> Row:
    against = f"{peer_name}: {duration(peer)}"
    return Row(work, duration(ours), against, f"{peer / ours:.2f}×", f"{target:g}×")


def fastest(work: Callable[[], object], repeats: int = 3) -> float:
    """The least of several wall times, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(command: Sequence[str | Path]) -> Usage:
    """Runs a command that must succeed. GNU time gives its peak, free of Python's own memory."""
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        timed = ["/usr/bin/time", "--format=%M", f"--output={report.name}", *command]
        result = subprocess.run(timed, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if result.returncode != 0:
            raise RuntimeError(f"{command} failed:\n{result.stderr}")
        return Usage(seconds, int(report.read()) / 2**20)


def gridwalk(*arguments: str | Path, ranks: int = 0) -> Usage:
    """Runs the command line, under mpirun unless `ranks` is 0."""
    launcher = ["mpirun", "-n", str(ranks)] if ranks else []
    return measure([*launcher, BUILD / "gridwalk", *arguments])


def scratch(name: str) -> Path:
    """A path with nothing at it, so that no run resumes an earlier one."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    path = SCRATCH / name
    for old in (path, path.with_name(name + ".journal")):
        if old.is_dir():
            shutil.rmtree(old)
        old.unlink(missing_ok=True)
    return path


def google_benchmark(
    program: str, pattern: str, environment: Mapping[str, str] | None = None
) -> list[dict]:
    """The cases of a program in bench/ that match, each with its counters and wall `seconds`."""
    output = subprocess.check_output(
        [BUILD / "bench" / program, f"--benchmark_filter={pattern}", "--benchmark_format=json"],
        env={**os.environ, **(environment or {})},
    )
    cases = json.loads(output)["benchmarks"]
    for case in cases:
        scale = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}[case["time_unit"]]
        case["seconds"] = case["real_time"] * scale
    return cases
