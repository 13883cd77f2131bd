"""Ranks that are signalled, crash or cannot read: the run ends soon, and loses nothing."""

import os
import resource
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest
from support import (
    MOCK,
    attributes,
    children,
    command,
    gridwalk,
    start,
    table,
    tasks_done,
    wait_until,
)

mock = partial(gridwalk, program=MOCK)
# Three short trials, and then one that no test waits for.
STUCK = ["space.plain.x=1", "space.plain.seconds=[0.01,0.02,0.03,600]"]
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def start_stuck(out, ranks=2):
    process = start(out, "mock", "--threads", 1, ranks=ranks, program=MOCK, settings=STUCK)
    wait_until(lambda: tasks_done(out) == 3)
    return process


@pytest.mark.parametrize(
    "target, number", [(None, signal.SIGUSR2), (0, signal.SIGTERM), (1, signal.SIGUSR1)]
)
def test_a_signal_to_the_launcher_or_to_one_rank_stops_all_even_if_sent_twice(
    tmp_path, target, number
):
    process = start_stuck(out := tmp_path / "out.h5")
    victim = process.pid if target is None else children(process)[target]
    os.kill(victim, number)
    os.kill(victim, number)
    assert process.communicate(timeout=30)[1].count("the same command resumes") == 1
    assert process.returncode == 75
    assert len(table(out, "tasks")) == 3


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_launcher_that_kills_its_ranks_loses_no_task(tmp_path, number):
    process = start_stuck(out := tmp_path / "out.h5")
    process.send_signal(number)
    process.communicate(timeout=30)
    assert tasks_done(out) == 3


def test_with_no_signal_a_run_stops_before_its_job_ends(tmp_path):
    out, end = tmp_path / "out.h5", int(time.time()) + 4
    job = {"SLURM_JOB_END_TIME": str(end), "SLURM_JOB_ID": "17", "SLURM_JOB_NODELIST": "n[1-2]"}
    mock("run", "mock", "--out", out, settings=STUCK, status=75, environment=job)
    assert time.time() < end + 30
    assert attributes(out).items() >= {"job": "17", "nodes": "n[1-2]", "restarts": "0"}.items()
    mock("run", "mock", "--out", out, settings=[STUCK[0], "space.plain.seconds=0.2"])
    assert attributes(out).items() >= {"job": "", "restarts": "1"}.items()
    assert 0 < float(attributes(out)["busy"]) <= 1


def test_ranks_that_wait_for_work_leave_their_cores_alone(tmp_path):
    process = start_stuck(tmp_path / "out.h5", ranks=3)

    def cpu_seconds():
        fields = [Path(f"/proc/{id}/stat").read_text().split() for id in children(process)]
        return [(int(own[13]) + int(own[14])) / os.sysconf("SC_CLK_TCK") for own in fields]

    before = cpu_seconds()
    time.sleep(1.5)
    # The task only sleeps too. A rank that spun would use 1.5 s; the benchmark has the figure.
    assert max(after - start for start, after in zip(before, cpu_seconds(), strict=True)) < 0.3
    process.send_signal(signal.SIGUSR1)
    process.communicate(timeout=30)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_task_that_crashes_three_times_fails_alone(tmp_path, threads):
    settings = [
        "space.plain.x=1",
        "space.plain.ending=[crash,well]",
        f"space.plain.threads={threads}",
    ]
    run = partial(mock, "run", "mock", "--out", out := tmp_path / "out.h5", settings=settings)
    for _ in range(3):
        assert run(status=None).returncode != 0
        assert not out.exists()
    assert "crashed its rank 3 times" in run(status=1).stderr
    assert list(table(out, "trials").state) == ["failed", "complete"]
    assert os.listdir(tmp_path) == ["out.h5"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGABRT])
def test_a_kill_from_outside_blames_no_task(tmp_path, number):
    out = tmp_path / "out.h5"
    process = start(out, "mock", program=MOCK, settings=STUCK, after_bytes=1000)
    time.sleep(0.2)
    process.send_signal(number)
    process.communicate(timeout=30)
    assert " 0 crashes" in mock("show", out, "--progress").stdout


def test_input_that_one_rank_cannot_read_ends_all_with_one_message(tmp_path):
    (tmp_path / "near").mkdir()
    (tmp_path / "far").mkdir()
    gridwalk("synth", "table", "--out", tmp_path / "near/data")
    run = command("run", "table", "--data", "data", "--out", tmp_path / "out.h5")
    near, far = (["-n", "1", "--wdir", tmp_path / name, *run] for name in ("near", "far"))
    result = subprocess.run(
        ["mpirun", *near, ":", *far], capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 2
    assert result.stderr.count("gridwalk: ") == 1 and "rank 1: " in result.stderr


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core")
def test_cores_that_the_launcher_leaves_unused_are_pointed_out(tmp_path):
    run = command("run", "mock", "--out", tmp_path / "out.h5", program=MOCK)
    bound = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *run]
    result = subprocess.run(
        ["mpirun", "-n", "1", "--bind-to", "none", *bound],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "--bind-to none" in result.stderr
    assert attributes(tmp_path / "out.h5")["cores"] == "1"
