"""Timing the front again: what runs, what is stored, and that nothing else changes."""

import signal
import subprocess
import time

import h5py
import numpy as np
import pandas as pd
import pytest
from support import MOCK, command, csv_from, gridwalk, refusal, start, table

# The program logs each call. It reports x times the number of its calls so far as its training
# time, and the slower settings score better, but for the last.
PROGRAM = """echo "$1 $2" >> calls
[ -e slow ] && sleep 0.05
calls=$(grep -c "^$1 " calls)
echo "{\\"value\\": -$(($1 % 400)), \\"train_seconds\\": $(($1 * calls))}"
"""
SPEC = """study = "command"
[data]
command = ["sh", "program.sh", "{x}", "{fold}"]
[evaluation]
folds = 2
[[space]]
x = [100, 200, 300, 400]
"""


@pytest.fixture
def out(tmp_path):
    (tmp_path / "program.sh").write_text(PROGRAM)
    (tmp_path / "spec.toml").write_text(SPEC)
    gridwalk("run", tmp_path / "spec.toml", "--out", tmp_path / "out.h5", "--threads", 1)
    (tmp_path / "calls").write_text("")
    return tmp_path / "out.h5"


def calls_beside(out):
    return [tuple(map(int, line.split())) for line in (out.parent / "calls").open()]


def contents(path):
    with h5py.File(path) as file:
        return dict(file.attrs) | {
            f"{name}/{key}": (column.dtype, repr(column[:].tolist()))
            for name, group in file.items()
            for key, column in group.items()
            if name not in ("journal", "retimed")
        }


def test_the_front_is_warmed_up_and_then_timed_in_shuffled_rounds(out):
    gridwalk("retime", out)
    calls = calls_beside(out)
    assert sorted(calls[:3]) == [(100, 0), (200, 0), (300, 0)]
    rounds = [tuple(calls[first : first + 6]) for first in range(3, len(calls), 6)]
    whole = [(x, fold) for x in (100, 200, 300) for fold in (0, 1)]
    assert [sorted(one) for one in rounds] == 5 * [whole]
    assert len(set(rounds)) > 1

    # The rounds are each trial's calls 2 and 3, 4 and 5, and so on up to 11.
    retimed = table(out, "retimed")
    assert (list(retimed.trial), list(retimed.repeats)) == ([0, 1, 2], [5, 5, 5])
    seconds = retimed[["train_seconds_low", "train_seconds", "train_seconds_high"]]
    np.testing.assert_allclose(seconds, np.outer([100, 200, 300], [2.5, 6.5, 10.5]))
    assert set(retimed.cpu) == set(table(out, "tasks").cpu)
    gridwalk("validate", out)


def test_the_timings_outlast_later_runs(out):
    gridwalk("retime", out, "--repeats", 1)
    gridwalk("retime", out, "--repeats", 2)
    retimed = table(out, "retimed")
    assert list(retimed.train_seconds) == [650, 1300, 1950]
    again = ["run", out.parent / "spec.toml", "--out", out]
    assert "already holds" in gridwalk(*again).stderr
    gridwalk(*again, settings=["space.*.x=[100,800]"])
    pd.testing.assert_frame_equal(table(out, "retimed"), retimed)


@pytest.mark.parametrize("study", ["table", "cluster"])
def test_nothing_else_in_the_file_changes(tmp_path, study):
    out, data = tmp_path / "out.h5", tmp_path / "data"
    gridwalk("synth", study, "--out", data)
    only = {"table": "logistic", "cluster": "ward"}[study]
    gridwalk("run", study, "--data", data, "--only", only, "--out", out)
    with h5py.File(out, "r+") as file:
        file.attrs["reviewed"] = 3
        file["own/column"] = np.arange(3, dtype="i2")
    before, predicted = contents(out), csv_from("predict", out, "--data", data)
    moved = data.rename(tmp_path / "moved")
    assert "give it as --data" in refusal("retime", out)
    gridwalk("retime", out, "--data", moved, "--repeats", 3)
    assert contents(out) == before
    pd.testing.assert_frame_equal(csv_from("predict", out, "--data", moved), predicted)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["moved", "out.h5"]
    retimed = table(out, "retimed")
    assert list(retimed.trial) == list(table(out, "trials").query("front == 1").trial)
    # Shared work, such as Ward's tree, is done afresh, so no two repeats take just as long.
    assert (retimed.train_seconds_low > 0).all()
    assert (retimed.train_seconds_low < retimed.train_seconds_high).all()


def test_it_claims_the_file_and_a_stop_keeps_the_whole_rounds(out):
    (out.parent / "slow").touch()
    process = subprocess.Popen(command("retime", out, "--repeats", 1000), stderr=subprocess.PIPE)
    deadline = time.monotonic() + 20
    while len(calls_beside(out)) < 10:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    try:
        assert "is in use" in refusal("run", out.parent / "spec.toml", "--out", out)
    finally:
        process.send_signal(signal.SIGTERM)
        told = process.communicate()[1].decode()
    (repeats,) = set(table(out, "retimed").repeats)
    assert process.returncode == 75 and f"stopped after {repeats} of 1000" in told


def test_an_unfinished_run_is_refused(tmp_path):
    out = tmp_path / "out.h5"
    process = start(out, "mock", after_bytes=600, program=MOCK, settings=["space.plain.seconds=9"])
    process.send_signal(signal.SIGTERM)
    process.communicate()
    assert "unfinished" in refusal("retime", out, program=MOCK)
    assert "unfinished" in refusal("predict", out, "--data", tmp_path, program=MOCK)
    assert "no such file" in refusal("retime", tmp_path / "absent.h5")


def test_a_winner_that_only_ties_with_the_front_is_timed_too(out):
    spec, tied = out.with_name("spec.toml"), out.with_name("tied.h5")
    gridwalk("run", spec, "--out", tied, "--set", "space.*.x=[400,800,1200,1600,2000]")
    (winner,) = table(tied, "comparisons").query("best == 1").trial
    assert not table(tied, "trials").front[winner]
    gridwalk("retime", tied, "--repeats", 1)
    assert winner in set(table(tied, "retimed").trial)
