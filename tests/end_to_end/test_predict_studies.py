"""Each study's stored model on raw files, held to scikit-learn and NumPy."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression, LogisticRegression
from support import csv_from, gridwalk, refusal, table

ROLES = ["participant", "time", "target", "fold"]


def sweep(folder, study, block, data=""):
    """Runs one block on the folder `data`, which is synthetic unless the test has filled it."""
    if not (folder / "data").exists():
        gridwalk("synth", study, "--out", folder / "data")
    spec = folder / "spec.toml"
    spec.write_text(f'study = "{study}"\n[data]\npath = "data"\n{data}\n[[space]]\n{block}\n')
    gridwalk("run", spec, "--out", folder / "out.h5")
    return spec, folder / "out.h5"


def write(folder, name, rows):
    folder.mkdir(exist_ok=True)
    rows.to_csv(folder / f"{name}.csv", index=False)
    return folder


def test_sedentary_predicts_the_level_after_every_bucket_and_the_last(tmp_path):
    block = 'model = "logistic"\ncategory = "history"\norder = 2\nbucket_minutes = [60, 120]'
    spec, out = sweep(tmp_path, "sedentary", block)
    rows = csv_from("prepare", spec)
    inputs = pd.get_dummies(rows.drop(columns=ROLES).fillna("missing"))
    theirs = LogisticRegression(tol=1e-8, max_iter=500).fit(inputs, rows.target)
    ours = csv_from("predict", out, "--data", tmp_path / "data")
    labelled = rows[ROLES[:2]].merge(ours)[[f"p_{name}" for name in theirs.classes_]]
    np.testing.assert_allclose(labelled, theirs.predict_proba(inputs), atol=2e-3)
    last = [frame.groupby("participant").time.max() for frame in (ours, rows)]
    assert (last[0] > last[1]).all()


def test_sedentary_predicts_a_person_alone_as_among_the_others(tmp_path):
    _, out = sweep(tmp_path, "sedentary", 'model = "naive_bayes"\ncategory = "all"\norder = 2')
    data = tmp_path / "data"
    everyone = csv_from("predict", out, "--data", data)
    person = everyone.participant.iloc[-1]
    for file in data.rglob("activity_*.csv"):
        if person not in file.name:
            file.unlink()
    own = everyone[everyone.participant == person].reset_index(drop=True)
    pd.testing.assert_frame_equal(csv_from("predict", out, "--data", data), own)

    bare = pd.DataFrame({"time": ["2024-01-01 10:00"], "activity": ["walking"]})
    told = refusal("predict", out, "--data", write(tmp_path / "bare", "p1", bare))
    assert 'needs the input "audio_major"' in told


def test_walking_gives_the_chance_of_a_walk_up_to_the_end_of_tomorrow(tmp_path):
    random = np.random.default_rng(1)
    hours = pd.date_range("2024-01-01", periods=12 * 24, freq="60min")
    for name in "abc":
        walks = hours[(random.random(len(hours)) < 0.1) | (hours.hour == 8)]
        minutes = (walks.to_numpy()[:, None] + np.arange(6) * np.timedelta64(1, "m")).ravel()
        steps = pd.DataFrame({"time": minutes, "steps": 90})
        write(tmp_path / "data", name, steps)
    block = 'model = "logistic"\nl2 = 20\n[evaluation]\nbalance = "none"'
    spec, out = sweep(tmp_path, "walking", block)
    rows = csv_from("prepare", spec)
    inputs = pd.get_dummies(rows.drop(columns=ROLES).astype(str))
    theirs = LogisticRegression(C=1 / 20, tol=1e-6, max_iter=500).fit(inputs, rows.target)
    ours = csv_from("predict", out, "--data", tmp_path / "data")
    labelled = rows[ROLES[:2]].merge(ours)
    np.testing.assert_allclose(labelled.p_1, theirs.predict_proba(inputs)[:, 1], atol=1e-2)

    # Three days are too few to train on, and tell as much of the fourth as twelve do.
    short = write(tmp_path / "new", "c", steps[steps.time < "2024-01-04"])
    four_days = ours[ours.participant == "c"][: 4 * 24].reset_index(drop=True)
    pd.testing.assert_frame_equal(csv_from("predict", out, "--data", short), four_days)


def pulse(seed):
    times = pd.date_range("2024-01-01", periods=4 * 288, freq="5min")
    noise = np.random.default_rng(seed).normal(0, 3, len(times) + 3)
    return pd.DataFrame({"time": times, "heart_rate": 70 + np.convolve(noise, np.ones(4), "valid")})


def next_pulse(trained_on, recent):
    """By least squares on the latest two days of windows, of three slots in and two out."""
    windows = sliding_window_view(np.log1p(trained_on.heart_rate), 5)[-2 * 288 :]
    model = LinearRegression().fit(windows[:, :3], windows[:, 3:])
    return model.predict([np.log1p(recent.heart_rate[-3:])])[0]


def test_activeness_forecasts_by_a_persons_own_model_or_else_by_the_others(tmp_path):
    people = {"a": pulse(1), "b": pulse(2)}
    for name, rows in people.items():
        write(tmp_path / "data", name, rows)
    block = 'model = "linear"\ntrain_days = 2\npredict_days = 1\noutput_minutes = 10'
    _, out = sweep(tmp_path, "activeness", block)
    assert list(table(out, "model").piece) == [0, 1]
    shutil.rmtree(tmp_path / "data")
    recent, steady = pulse(3)[:6], pulse(4)[:6].assign(heart_rate=80)
    new = write(write(tmp_path / "new", "b", recent), "stranger", steady)
    ours = csv_from("predict", out, "--data", new)
    assert list(ours.model) == ["own", "own", "others", "others"]
    assert list(ours.time[:2]) == ["2024-01-01T00:30:00", "2024-01-01T00:35:00"]
    mean = np.mean([next_pulse(rows, steady) for rows in people.values()], axis=0)
    theirs = np.expm1([*next_pulse(people["b"], recent), *mean])
    np.testing.assert_allclose(ours.prediction, theirs, rtol=1e-3)
    brief = write(tmp_path / "brief", "b", recent[:2])
    assert "needs 15 minutes with no gap" in refusal("predict", out, "--data", brief)


def test_a_recurrent_network_of_all_signals_keeps_each_in_its_place(tmp_path):
    rows = pulse(1).assign(steps=lambda frame: 900 + frame.index % 7)
    write(tmp_path / "data", "a", rows)
    block = 'model = "lstm"\nlayout = "multi_many_to_many"\nhidden = 8\nlearning_rate = 0.02\n'
    _, out = sweep(tmp_path, "activeness", block + "train_days = 2\npredict_days = 1")
    ours = csv_from("predict", out, "--data", tmp_path / "data").groupby("signal").prediction
    np.testing.assert_allclose(ours.mean(), [70, 900], rtol=0.3)
    lacking = write(tmp_path / "new", "a", rows.drop(columns="steps"))
    assert "the model needs steps" in refusal("predict", out, "--data", lacking)


@pytest.mark.parametrize("model", ["ward", "kmeans"])
def test_new_rows_go_to_the_nearest_centre_on_the_training_scale(tmp_path, model):
    _, out = sweep(tmp_path, "cluster", f'model = "{model}"\nk = [3, 9]', 'scale = "standard"')
    train = pd.read_csv(tmp_path / "data/points.csv")[["x", "y", "z"]]
    new = pd.DataFrame(np.random.default_rng(1).normal(3, 4, (200, 4)), columns=list("zwyx"))
    folder = write(tmp_path / "new", "points", new)
    for trial in (0, 1):
        centres = train.groupby(table(out, "labels")[f"trial_{trial}"]).mean()
        distances = cdist(new[list(train)], centres, "seuclidean", V=train.var(ddof=0))
        ours = csv_from("predict", out, "--data", folder, "--trial", trial)
        np.testing.assert_allclose(ours.distance, distances.min(axis=1), atol=0.03)
        assert (ours.cluster == distances.argmin(axis=1)).mean() > 0.98
    write(folder, "points", new.drop(columns="y"))
    assert 'needs the column "y"' in refusal("predict", out, "--data", folder)


def test_patterns_puts_new_weeks_in_the_nearest_cluster(tmp_path):
    spec, out = sweep(tmp_path, "patterns", 'model = "ward"\nk = 4')
    gridwalk("synth", "patterns", "--seed", 2, "--out", tmp_path / "new")
    old, new = csv_from("prepare", spec), csv_from("prepare", spec, "--data", tmp_path / "new")
    centres = old.iloc[:, 2:].groupby(table(out, "labels").trial_0).mean()
    distances = cdist(new.iloc[:, 2:], centres)
    ours = csv_from("predict", out, "--data", tmp_path / "new")
    pd.testing.assert_frame_equal(ours[ROLES[:2]], new[ROLES[:2]])
    assert list(ours.cluster) == list(distances.argmin(axis=1))
    np.testing.assert_allclose(ours.distance, distances.min(axis=1))


def test_tonights_bedtime_is_the_held_out_one_from_a_log_that_ends_this_evening(tmp_path):
    blocks = 'model = "btp_detection"\n[[space]]\nmodel = "btp_prediction"\nk = [1, 3]'
    _, out = sweep(tmp_path, "bedtime", blocks)
    (trial,) = table(out, "model").trial
    assert table(out, "trials").model[trial] == "btp_prediction"
    held_out = table(out, "predictions").query("trial == @trial").iloc[-1]
    log = pd.read_csv(tmp_path / f"data/events/{held_out.participant}.csv", dtype=str)
    evening = pd.Timestamp(held_out.time[:10]) + pd.Timedelta(hours=18)
    so_far = log[pd.to_datetime(log.Date + " " + log.Moment) <= evening]
    new = write(tmp_path / "new", held_out.participant, so_far)
    shutil.rmtree(tmp_path / "data")
    tonight = csv_from("predict", out, "--data", new).iloc[-1]
    assert tonight.date == held_out.time[:10] and pd.isna(tonight.bedtime)
    since_noon = pd.Timestamp(tonight.predicted_bedtime[:19]) - evening + pd.Timedelta(hours=6)
    assert since_noon.total_seconds() / 60 == pytest.approx(held_out.prediction, abs=0.02)
