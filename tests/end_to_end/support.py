"""Runs the built program as a user would, and reads its results with h5py alone."""

import io
import os
import subprocess
import time
from pathlib import Path

import h5py
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GRIDWALK_BUILD", ROOT / "build"))
DATA = Path(os.environ.get("GRIDWALK_DATA", ROOT / "../shared/data"))
MOCK = "tests/mock_gridwalk"
# scripts/check-deep sets this, for the long forms of some tests.
DEEP = "GRIDWALK_DEEP" in os.environ
# The longest that one command may take. A sanitizer needs more.
PATIENCE = int(os.environ.get("GRIDWALK_PATIENCE", 120))
SCORED = ["trials", "tasks", "choosing", "predictions", "confusion"]
# After a rank exits with an error, mpirun would wait two seconds before it ends.
os.environ.setdefault("OMPI_MCA_odls_base_sigkill_timeout", "0")


def needs_data(name):
    """Marks a test as skipped where that folder of real data is absent."""
    return pytest.mark.skipif(not (DATA / name).is_dir(), reason=f"no real data: {name}")


def command(*arguments, ranks=0, settings=(), program="gridwalk"):
    launcher = ["mpirun", "-n", str(ranks)] if ranks else []
    changes = [word for setting in settings for word in ("--set", setting)]
    return [*launcher, str(BUILD / program), *map(str, arguments), *changes]


def gridwalk(*arguments, status=0, environment=None, cwd=None, **how):
    """Runs a command, which must end with that status, and gives its stdout and stderr."""
    result = subprocess.run(
        command(*arguments, **how),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        cwd=cwd,
        env={**os.environ, **(environment or {})},
    )
    assert status is None or result.returncode == status, result.stderr
    return result


def refusal(*arguments, **how):
    """The one message with which a command must refuse its input."""
    lines = gridwalk(*arguments, status=2, **how).stderr.splitlines()
    messages = [line for line in lines if line.startswith("gridwalk: ")]
    assert len(messages) == 1, lines
    return messages[0]


def table(path, name):
    with h5py.File(path, "r") as file:
        return pd.DataFrame(
            {
                key: (column.asstr() if h5py.check_string_dtype(column.dtype) else column)[:]
                for key, column in file[name].items()
            }
        )


def csv_from(*arguments, **how):
    """What a command prints, at full precision, and with ids as they are written."""
    text = io.StringIO(gridwalk(*arguments, **how).stdout)
    return pd.read_csv(text, dtype={"participant": str}, float_precision="round_trip")


def without_timings(frame):
    """The columns that must be the same wherever and whenever a sweep runs."""
    placement = {"started", "rank", "host", "beside", "front"}
    return frame[[name for name in frame if "seconds" not in name and name not in placement]]


def assert_same_results(path, reference, names=SCORED):
    for name in names:
        ours, theirs = (without_timings(table(file, name)) for file in (path, reference))
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def journal_bytes(out):
    try:
        return sum(file.stat().st_size for file in out.parent.glob(out.name + ".journal/*"))
    except FileNotFoundError:
        return 0


def attributes(path):
    with h5py.File(path, "r") as file:
        return dict(file.attrs)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def children(process):
    """The ids of the ranks that a launcher has started."""
    threads = Path(f"/proc/{process.pid}/task")
    return sorted(int(id) for file in threads.glob("*/children") for id in file.read_text().split())


def start(out, *arguments, after_bytes=2500, environment=None, **how):
    """Starts a run, and returns once its journal has grown by so much, or it has ended."""
    enough = journal_bytes(out) + after_bytes
    run = command("run", *arguments, "--out", out, **how)
    variables = {**os.environ, **(environment or {})}
    process = subprocess.Popen(run, stderr=subprocess.PIPE, text=True, env=variables)
    wait_until(lambda: journal_bytes(out) >= enough or process.poll() is not None)
    return process


def tasks_done(out, program=MOCK):
    return int(gridwalk("show", out, "--progress", program=program).stdout.split()[1])
