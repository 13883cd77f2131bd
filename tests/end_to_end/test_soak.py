"""Ranks are killed at seeded random moments, in every study. CI has the short form."""

import os
import random
import signal
import time
from contextlib import suppress

import pytest
from support import (
    DEEP,
    PATIENCE,
    assert_same_results,
    children,
    gridwalk,
    start,
    table,
    tasks_done,
)

SWEEPS = {
    "sedentary": ["--set=space.*.order=[1,3]"],
    "walking": [
        "--only=networks",
        "--set=space.networks.width={min=4,max=40}",
        "--set=space.networks.epochs=2",
        "--set=evaluation.folds=2",
    ],
    "activeness": ["--only=output", "--set=space.*.epochs=1"],
    "patterns": [],
    "bedtime": [],
}
KILLS = 40 if DEEP else 1


def kill_a_rank(out, arguments, seconds, chance):
    """False if the run was over by then."""
    process = start(out, *arguments, ranks=2, after_bytes=1)
    time.sleep(seconds)
    with suppress(ProcessLookupError, FileNotFoundError, IndexError):
        os.kill(chance.choice(children(process)), signal.SIGKILL)
    errors = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode in (0, 137), errors
    return process.returncode != 0


@pytest.mark.parametrize("study", SWEEPS)
def test_kills_lose_no_task_and_change_no_score(study, tmp_path):
    chance, arguments = random.Random(study), [study, *SWEEPS[study]]
    unbroken = tmp_path / "unbroken.h5"
    process = start(unbroken, *arguments, ranks=2, after_bytes=1)
    begun = time.monotonic()
    process.communicate(timeout=PATIENCE)
    length = time.monotonic() - begun
    assert process.returncode == 0

    kills = 0
    for attempt in range(5 * KILLS):
        out, done = tmp_path / f"{attempt}.h5", 0
        for _ in range(min(4, KILLS - kills)):
            if not kill_a_rank(out, arguments, chance.uniform(0, 0.7 * length), chance):
                break
            kills += 1
            assert done <= (done := tasks_done(out))
            if out.exists():
                gridwalk("validate", out)
        resumed = time.time()
        gridwalk("run", *arguments, "--out", out)
        assert_same_results(out, unbroken, ["trials", "tasks", "choosing"])
        tasks = table(out, "tasks")
        assert (tasks.started < resumed).sum() >= min(done, len(tasks))
        if kills == KILLS:
            return
    pytest.fail(f"only {kills} kills came in time")
