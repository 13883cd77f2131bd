"""Ranks, kills, stops and resumes: however a sweep runs, its scores are the same."""

import os
import resource
import signal
import subprocess
from functools import partial

import pandas as pd
import pytest
from support import (
    MOCK,
    assert_same_results,
    command,
    gridwalk,
    refusal,
    start,
    table,
    tasks_done,
    wait_until,
    without_timings,
)

mock = partial(gridwalk, program=MOCK)
SLOW = ["space.plain.x=[1,2,3,4,5,6,7,8,9,10]", "space.plain.seconds=0.04", "evaluation.folds=4"]
SEDENTARY = ["space.*.bucket_minutes=[20,120]", "space.*.order=[1,3]"]


def start_slow(out, **how):
    process = start(out, "mock", "--threads", 1, program=MOCK, settings=SLOW, **how)
    wait_until(lambda: tasks_done(out) >= 4)
    return process


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken") / "out.h5"
    gridwalk("run", "sedentary", "--out", out, "--threads", 1, settings=SEDENTARY)
    return out


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_any_number_of_ranks_gives_the_same_bits(unbroken, tmp_path, ranks):
    out = tmp_path / "out.h5"
    gridwalk("run", "sedentary", "--out", out, ranks=ranks, settings=SEDENTARY)
    assert_same_results(out, unbroken)
    assert set(table(out, "tasks")["rank"]) == set(range(ranks))
    assert [file.name for file in tmp_path.iterdir()] == ["out.h5"]


def test_a_run_killed_again_and_again_ends_with_the_same_bits(unbroken, tmp_path):
    out = tmp_path / "out.h5"
    kills = 0
    for after_bytes in [1, 12_000, 9_000, 20_000, 30_000]:
        process = start(out, "sedentary", after_bytes=after_bytes, settings=SEDENTARY)
        process.kill()
        process.communicate()
        kills += process.returncode == -signal.SIGKILL
    assert kills > 0
    gridwalk("run", "sedentary", "--out", out, settings=SEDENTARY)
    assert_same_results(out, unbroken)


def test_a_widened_grid_runs_only_the_new_tasks_and_gives_the_same_bits(unbroken, tmp_path):
    out = tmp_path / "out.h5"
    narrow = ["space.*.bucket_minutes=120", "space.*.order=3"]
    gridwalk("run", "sedentary", "--out", out, "--only", "logistic", settings=narrow)
    before = table(out, "tasks")
    gridwalk("run", "sedentary", "--out", out, settings=SEDENTARY)
    pd.testing.assert_frame_equal(table(out, "tasks")[: len(before)], before)

    def by_setting(path, name):
        setting = ["bucket_minutes", "model", "category", "order"]
        labels = table(path, "trials")[["trial", *setting]]
        rows = labels.merge(without_timings(table(path, name)), on="trial").drop(columns="trial")
        return rows.sort_values(setting, kind="stable", ignore_index=True)

    for name in ["tasks", "predictions"]:
        ours, theirs = by_setting(out, name), by_setting(unbroken, name)
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    ours, theirs = (table(path, "choosing").set_index("target") for path in (out, unbroken))
    assert ours["accuracy"].to_dict() == theirs["accuracy"].to_dict()


def test_a_narrower_spec_loses_nothing_and_a_finished_run_is_left_alone(tmp_path):
    out = tmp_path / "out.h5"
    mock("run", "mock", "--out", out)
    content = out.read_bytes()
    assert "already holds" in mock("run", "mock", "--out", out).stderr
    assert out.read_bytes() == content
    mock("run", "mock", "--out", out, settings=["space.plain.x=1"])
    assert list(table(out, "trials")["loss"]) == [1, 0, 1]


def test_predictions_that_were_not_kept_are_made_again_on_request(unbroken, tmp_path):
    out = tmp_path / "out.h5"
    run = partial(gridwalk, "run", "sedentary", "--out", out)
    run(settings=[*SEDENTARY, "output.predictions=none"])
    assert table(out, "predictions").empty
    run(settings=SEDENTARY)
    assert_same_results(out, unbroken)
    for keep, wanted in [("front", "front == 1"), ("all", "trial >= 0")]:
        run(settings=[*SEDENTARY, f"output.predictions={keep}"])
        assert set(table(out, "predictions").trial) == set(table(out, "trials").query(wanted).trial)


@pytest.mark.parametrize(
    "ranks, number", [(0, signal.SIGINT), (0, signal.SIGTERM), (2, signal.SIGUSR1)]
)
def test_a_stop_signal_saves_and_the_same_command_resumes(tmp_path, ranks, number):
    out = tmp_path / "out.h5"
    process = start_slow(out, ranks=ranks)
    process.send_signal(number)
    assert process.communicate(timeout=30)[1].count("the same command resumes") == 1
    assert process.returncode == 75
    assert "stopped run" in mock("validate", out).stdout
    resumed = mock("run", "mock", "--out", out, settings=SLOW)
    assert "Resuming after" in resumed.stderr
    assert len(table(out, "tasks")) == 40


def test_a_run_under_way_can_be_shown_but_not_joined(tmp_path):
    out = tmp_path / "out.h5"
    process = start_slow(out)
    shown = mock("show", out)
    assert "unfinished" in shown.stderr and "plain" in shown.stdout
    assert "It is running on" in shown.stderr and " left." in shown.stderr
    assert "in use" in refusal("run", "mock", "--out", out, program=MOCK, settings=SLOW)
    process.terminate()
    process.communicate()
    assert "not running now" in mock("show", out).stderr


def test_damage_in_the_journal_is_reported_and_its_work_runs_again(tmp_path):
    out = tmp_path / "out.h5"
    process = start_slow(out)
    process.kill()
    process.communicate()
    (segment,) = tmp_path.glob("out.h5.journal/*")
    content = bytearray(segment.read_bytes())
    content[1500:3500] = bytes(2000)
    segment.write_bytes(content)
    assert "damaged at byte" in mock("run", "mock", "--out", out, settings=SLOW).stderr
    assert sorted(table(out, "trials")["x"]) == list(range(1, 11))
    assert len(table(out, "tasks")) == 40


def test_a_failing_trial_fails_alone(tmp_path):
    out = tmp_path / "out.h5"
    settings = ["space.plain.ending=[well,throw]"]
    result = mock("run", "mock", "--out", out, status=1, ranks=2, settings=settings)
    assert result.stderr.count("asked to fail") == 1
    assert list(table(out, "trials").state) == ["complete"] * 3 + ["failed"] * 3
    assert "Trials failed: 3" in mock("show", out).stdout


def test_a_task_too_large_for_the_memory_runs_once_there_is_more(tmp_path):
    run = partial(mock, "run", "mock", "--out", tmp_path / "out.h5")
    settings = ["space.plain.gib=0.4", "space.plain.seconds=0.05"]
    assert "more than any rank" in run("--memory", 0.3, status=1, settings=settings).stderr
    run("--memory", 0.7, settings=settings)
    assert list(table(tmp_path / "out.h5", "tasks").beside) == [0, 0, 0]


def test_tasks_run_side_by_side_within_the_affinity_mask(tmp_path):
    cores = sorted(os.sched_getaffinity(0))[:2]
    for allowed in (cores[:1], cores):
        for threads in (1, 2):
            out = tmp_path / f"{len(allowed)}-{threads}.h5"
            settings = ["space.plain.seconds=0.05", f"space.plain.threads={threads}"]
            run = command("run", "mock", "--out", out, program=MOCK, settings=settings)
            subprocess.run(["taskset", "-c", ",".join(map(str, allowed)), *run], check=True)
            tasks = table(out, "tasks")
            assert set(tasks.threads) == {min(threads, len(allowed))}
            assert tasks.beside.max() == max(0, len(allowed) // threads - 1)


def test_a_full_disk_costs_no_earlier_result(tmp_path):
    out = tmp_path / "out.h5"
    mock("run", "mock", "--out", out)
    content = out.read_bytes()
    wider = ["space.plain.x=[0,1,2,3,4,5,6,7]"]
    for limit in [0, 100, 1500, 3000, 10_000, 30_000]:
        result = subprocess.run(
            command("run", "mock", "--out", out, program=MOCK, settings=wider),
            capture_output=True,
            text=True,
            preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit)),
        )
        assert result.returncode in (1, 2)
        assert result.stderr.count("gridwalk: cannot write") == 1, result.stderr
        assert out.read_bytes() == content
    mock("run", "mock", "--out", out, settings=wider)
    assert len(table(out, "trials")) == 8


def test_copies_that_srun_started_without_pmix_are_refused(tmp_path):
    lonely = {"SLURM_STEP_NUM_TASKS": "4"}
    assert "--mpi=pmix" in refusal("run", "table", environment=lonely, cwd=tmp_path)
