"""Sweeps that keep every thread of the runtime busy, for scripts/check-deep's ThreadSanitizer."""

import signal

import pytest
from support import MOCK, assert_same_results, gridwalk, start, table, tasks_done, wait_until

SEARCH = [
    *["search.sampler=tpe", "search.pruner=halving", "search.trials=150", "evaluation.folds=3"],
    *["space.plain.x={min=-5.0,max=5.0}", "space.plain.seconds=[0,0.005]"],
]


def test_a_search_that_is_stopped_on_two_ranks_ends_as_on_one(tmp_path):
    process = start(
        out := tmp_path / "out.h5", "mock", "--threads", 2, ranks=2, program=MOCK, settings=SEARCH
    )
    wait_until(lambda: process.poll() is not None or tasks_done(out) > 10)
    process.send_signal(signal.SIGUSR1)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode in (0, 75), errors
    for path in (out, alone := tmp_path / "alone.h5"):
        gridwalk("run", "mock", "--out", path, program=MOCK, settings=SEARCH)
    assert_same_results(out, alone, ["trials", "tasks"])


@pytest.mark.parametrize("ranks", [0, 2])
def test_time_limits_and_failures_beside_sound_tasks(tmp_path, ranks):
    # Long enough for the journal's heartbeat too.
    settings = ["budget.task_time=2.2", "space.plain.x=1", "space.plain.seconds=[0,0.01,60]"]
    settings += ["space.plain.ending=[well,throw]"]
    gridwalk(
        "run",
        "mock",
        "--out",
        out := tmp_path / "out.h5",
        status=1,
        ranks=ranks,
        program=MOCK,
        settings=settings,
    )
    assert table(out, "trials").state.value_counts().to_dict() == {"failed": 4, "complete": 2}
