"""The multilayer perceptron, through the `table` study."""

import re

import numpy as np
import pandas as pd
import pytest
from support import gridwalk, refusal, table, without_timings


def write_spec(folder, target, block, data=""):
    """Rows whose signal is a product of two numbers, with a sign that a category sets."""
    random = np.random.default_rng(1)
    rows = pd.DataFrame(random.normal(size=(3000, 3)), columns=["a", "b", "noise"])
    rows["arm"] = random.choice(["left", "right"], len(rows))
    rows["participant"] = random.integers(30, size=len(rows))
    rows["target"] = target(rows.a * rows.b * np.where(rows.arm == "left", 1, -1))
    rows.to_csv(folder / "rows.csv", index=False)
    spec = folder / "spec.toml"
    spec.write_text(
        f'study = "table"\n[data]\npath = "rows.csv"\n{data}\n[evaluation]\nfolds = 3\n'
        f'[[space]]\nmodel = "mlp"\n{block}\n'
    )
    return spec


def two_classes(signal):
    return np.where(signal > 0, "yes", "no")


def three_classes(signal):
    return pd.cut(signal, [-np.inf, -0.3, 0.3, np.inf], labels=["low", "middle", "high"])


def run(spec, *arguments, name="out.h5", **how):
    out = spec.with_name(name)
    gridwalk("run", spec, "--out", out, *arguments, **how)
    trials, tasks = table(out, "trials"), table(out, "tasks")
    trials = trials[trials.model == "mlp"]
    return trials, tasks[tasks.trial.isin(trials.trial)]


@pytest.mark.parametrize("target", [two_classes, three_classes])
def test_learns_classes_that_no_line_separates(tmp_path, target):
    trials, tasks = run(write_spec(tmp_path, target, "learning_rate = 0.01"))
    assert trials.accuracy.item() > 0.93
    assert tasks.epochs.between(11, 199).all()


def test_learns_a_number_in_its_own_units(tmp_path):
    spec = write_spec(tmp_path, lambda signal: 5000 + 100 * signal, "", 'task = "regression"')
    trials, _ = run(spec)
    assert trials.rmse.item() < 15


def test_without_patience_every_epoch_runs_on_every_row(tmp_path):
    _, tasks = run(write_spec(tmp_path, two_classes, "epochs = 4\npatience = 0"))
    assert (tasks.epochs == 4).all()
    assert (tasks.train_rows + tasks.test_rows == 3000).all()


def test_a_drawn_search_repeats_at_any_number_of_ranks(tmp_path):
    block = "depth = [1, 3]\nwidth = { min = 1, max = 40 }\ndraws = 2\ndropout = 0.2\nepochs = 3"
    spec = write_spec(tmp_path, two_classes, block)
    alone, _ = run(spec)
    shared, _ = run(spec, "--threads", 1, name="shared.h5", ranks=2)
    assert sorted(alone.depth) == [1, 1, 3, 3]
    pd.testing.assert_frame_equal(without_timings(alone), without_timings(shared))


def test_a_diverging_network_fails_its_own_trial(tmp_path):
    spec = write_spec(tmp_path, two_classes, "learning_rate = [0.001, 1e15]\nepochs = 3")
    trials, tasks = run(spec, status=1)
    assert list(trials.sort_values("learning_rate").state) == ["complete", "failed"]
    assert re.search("diverged in epoch 1.*learning_rate", tasks.error.max())


@pytest.mark.parametrize("line", ["widths = [8, 0]", "dropout = 1", "batch_size = 0"])
def test_refuses_a_setting_that_cannot_train(tmp_path, line):
    assert line.split()[0] in refusal("plan", write_spec(tmp_path, two_classes, line))


def test_plan_counts_adams_state_and_trains_only_a_pilot(tmp_path):
    spec = write_spec(tmp_path, two_classes, "widths = [20000, 20000, 20000]\nbatch_size = 2048")
    (line,) = [row for row in gridwalk("plan", spec).stdout.splitlines() if " mlp " in row]
    # Four copies of 800 million weights.
    assert float(re.search(r"([\d.]+) GiB", line)[1]) == pytest.approx(12.8e9 / 2**30, rel=0.1)
    assert " to " in line
