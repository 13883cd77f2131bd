"""A network whose fit outlasts many jobs ends with the scores of one that was never stopped."""

import signal
import time

import pytest
from support import assert_same_results, gridwalk, start, table

TABLE = 'study = "table"\n[evaluation]\nfolds = 2\n'
NETWORK = '[[space]]\nmodel = "mlp"\nwidths = [200, 200]\ndropout = 0.1\nbatch_size = 32\n'
SPECS = {
    "stops early": f"{TABLE}{NETWORK}epochs = 150\npatience = 120",
    "fits twice": f"{TABLE}{NETWORK}epochs = 60\npatience = 0",
    "many fits": 'study = "activeness"\n[[space]]\nmodel = "gru"\nhidden = 96\nepochs = 12',
}


def stop_after(seconds, out, spec):
    process = start(out, spec, "--threads", 1, after_bytes=500)
    time.sleep(seconds)
    process.send_signal(signal.SIGUSR1)
    process.communicate(timeout=60)
    return process.returncode


@pytest.fixture(params=SPECS)
def unbroken(request, tmp_path):
    (spec := tmp_path / "spec.toml").write_text(SPECS[request.param])
    gridwalk("run", spec, "--out", out := tmp_path / "unbroken.h5")
    return spec, out, table(out, "tasks").task_seconds.max()


def test_fits_go_on_from_where_they_were_stopped(unbroken, tmp_path):
    spec, reference, task_seconds = unbroken
    out, checkpoints = tmp_path / "out.h5", set()
    for _ in range(4):
        # Too short for any one task, so only checkpoints can bring progress.
        assert stop_after(task_seconds / 3, out, spec) == 75
        checkpoints |= {file.read_bytes() for file in tmp_path.glob("out.h5.journal/*.checkpoint")}
    assert len(checkpoints) >= 2
    gridwalk("run", spec, "--out", out)
    assert_same_results(out, reference, ["trials", "tasks", "choosing", "predictions", "epochs"])
    assert not out.with_name("out.h5.journal").exists()
