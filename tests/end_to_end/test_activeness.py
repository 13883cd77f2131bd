"""The activeness study through the command line, held to pandas, NumPy and scikit-learn."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import LinearRegression
from sklearn.metrics import precision_recall_fscore_support
from support import DATA, gridwalk, needs_data, refusal, table, without_timings

SIGNALS = ["heart_rate", "steps", "calories"]
LINEAR = 'model = "linear"'


def tracker(days=3, minutes=5, seed=0, start="2024-01-01"):
    random = np.random.default_rng(seed)
    count = days * 1440 // minutes
    walking = np.convolve(random.random(count) < 0.06, np.ones(4), "same") > 0
    steps = walking * random.integers(20, 400, count)
    return pd.DataFrame(
        {
            "time": pd.date_range(start, periods=count, freq=f"{minutes}min"),
            "heart_rate": (65 + steps / 10 + random.normal(0, 3, count)).round(1),
            "steps": steps,
            "calories": (5 + steps / 25 + random.random(count)).round(2),
        }
    )


def spec(folder, files, block=LINEAR, data="", days=(2, 1)):
    """Writes the files and a spec of one block that keeps all predictions."""
    for name, frame in files.items():
        (folder / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        frame.to_csv(folder / "data" / f"{name}.csv", index=False)
    (folder / "spec.toml").write_text(
        f'study = "activeness"\n[data]\npath = "data"\n{data}\n[output]\npredictions = "all"\n'
        f"[[space]]\ntrain_days = {days[0]}\npredict_days = {days[1]}\n{block}\n"
    )
    return folder / "spec.toml"


def run(folder, *arguments, **options):
    gridwalk("run", spec(folder, *arguments, **options), "--out", folder / "out.h5")
    return folder / "out.h5"


def windows(folder, *arguments, **options):
    result = gridwalk("prepare", spec(folder, *arguments, **options))
    rows = pd.read_csv(io.StringIO(result.stdout), parse_dates=["time"])
    return rows, result.stderr


def of_model(results, name, model):
    trials, rows = table(results, "trials"), table(results, name)
    return rows[rows.trial.isin(trials.trial[trials.model == model])]


def scaled(values, signal):
    low, high = np.log1p(
        {"heart_rate": (30, 220), "steps": (0, 1250), "calories": (0, 125)}[signal]
    )
    return (np.log1p(values) - low) / (high - low)


@pytest.fixture(scope="module")
def two_people(tmp_path_factory):
    people = {"ann": tracker(), "bob": tracker(seed=1)}
    return people, run(tmp_path_factory.mktemp("two"), people)


def test_every_built_in_sweep_runs_on_the_small_data(tmp_path):
    results = tmp_path / "small.h5"
    gridwalk("run", "activeness", "--out", results, settings=["space.*.epochs=1"])
    gridwalk("validate", results)
    trials = table(results, "trials")
    assert set(trials.state) == {"complete"}
    sweeps = table(results, "sweeps").merge(trials[["trial", "split", "baseline"]])
    models = sweeps[(sweeps.signal == "combined") & (sweeps.baseline == 0)]
    assert models.sweep.value_counts().to_dict() == {
        "architecture": 24,
        **dict.fromkeys(["input", "output", "both", "training", "prediction"], 15),
    }
    assert (sweeps.groupby("sweep").split.nunique() == 1).all()
    # Four sweeps ask for the usual GRU on the same days and people, and share one trial.
    assert models.groupby("trial").size().max() == 4
    assert (trials.groupby(["target", "split"]).rows.nunique() == 1).all()
    assert (trials.groupby(["target", "split"]).baseline.sum() == 3).all()

    # One fit serves all prediction lengths, and each is charged for it in full.
    shared = models[(models.sweep == "prediction") & (models.model == "gru")].trial
    assert trials[trials.trial.isin(shared)].train_seconds.nunique() == 1

    r = table(results, "correlations").query("participant == ''").set_index(["signal", "other"]).r
    assert r["steps", "calories"] > 0.9 > r["heart_rate", "steps"] > 0.5


def test_networks_find_what_the_generator_plants(tmp_path):
    results = tmp_path / "small.h5"
    changes = ["space.input.input_minutes=15", 'space.input.model=["gru", "lstm", "dense"]']
    gridwalk("run", "activeness", "--only", "input", "--out", results, settings=changes)
    rmse = table(results, "trials").set_index("model").rmse
    assert rmse[["gru", "lstm", "dense"]].max() < 0.9 * rmse["persistence"]
    assert len(table(results, "choosing")) == 1


def test_linear_model_and_baselines_agree_with_independent_ones(two_people):
    people, results = two_people
    scores = table(results, "people").set_index(["model", "participant", "signal"])
    for name, frame in people.items():
        for signal in SIGNALS:
            series = scaled(frame[signal].to_numpy(), signal)
            training, test = sliding_window_view(series[:576], 6), sliding_window_view(series, 6)
            inputs, truth = np.hsplit(test[573::3], 2)
            hours = pd.Series(series[:576]).groupby(frame.time.dt.hour[:576]).transform("mean")
            for model, forecast in (
                ("linear", LinearRegression().fit(*np.hsplit(training, 2)).predict(inputs)),
                ("persistence", inputs[:, -1:]),
                ("time_of_day", hours[:288].to_numpy().reshape(-1, 3)),
                ("zero", scaled(0, signal)),
            ):
                ours = scores.loc[model, name, signal]
                errors = forecast - truth
                assert ours.rmse == pytest.approx(np.sqrt(np.mean(errors**2)), 1e-5), model
                assert ours.mae == pytest.approx(np.mean(np.abs(errors)), 1e-5), model
    pooled = table(results, "sweeps").set_index(["model", "signal"]).rmse["linear"]
    own = scores.rmse["linear"].unstack()
    assert pooled[SIGNALS].to_numpy() == pytest.approx(np.sqrt((own[SIGNALS] ** 2).mean()).values)
    assert pooled["combined"] == pytest.approx(pooled[SIGNALS].mean())


def test_smape_by_hand(tmp_path):
    frame = tracker()[["time"]].assign(steps=np.tile([0, 0, 10, 30], 216))
    results = run(tmp_path, {"ann": frame}, LINEAR + "\noutput_minutes = 5")
    smape = table(results, "trials").set_index("model").smape
    # 30 for 0 is 200; 0 for 0 is 0; 0 for 10 is 200; 10 for 30 is 100.
    assert smape["persistence"] == pytest.approx(125)
    assert smape["zero"] == pytest.approx(100)
    # Three inputs tell the place in the cycle, and rounding makes the forecasts exact.
    assert smape["linear"] == 0


def test_low_activeness_agrees_with_pandas_and_scikit_learn(two_people):
    people, results = two_people
    forecasts = of_model(results, "predictions", "linear")
    truths, guesses = [], []
    for name, frame in people.items():
        values = frame[SIGNALS]
        own = forecasts[forecasts.participant == name]
        said = own.pivot(index="time", columns="signal", values="prediction")[SIGNALS].to_numpy()
        known = values.rolling(288).mean().to_numpy()[575:-1:3, None]
        truths.append((values[576:] < values[576:].mean()).to_numpy().reshape(-1, 3, 3).all(axis=1))
        guesses.append((said.reshape(-1, 3, 3) < known).all(axis=1))
    truths, guesses = (pd.DataFrame(np.vstack(each), columns=SIGNALS) for each in (truths, guesses))
    rows = of_model(results, "low_activeness", "linear")
    assert len(rows) == 14
    for row in rows.itertuples():
        truth = truths[row.signal] if row.definition == 1 else truths.all(axis=1)
        said = guesses.sum(axis=1) >= (2 if row.approach == "vote" else 0)
        said = guesses[row.signal] if row.approach == "signal" else said
        for prefix, average in (("", "binary"), ("weighted_", "weighted")):
            ours = [getattr(row, prefix + name) for name in ("precision", "recall", "f1")]
            theirs = precision_recall_fscore_support(truth, said, average=average, zero_division=0)
            assert ours == pytest.approx(theirs[:3])


def test_correlations_agree_with_pandas(two_people):
    people, results = two_people
    frames = {**people, "": pd.concat(people.values())}
    pairs, lags = table(results, "correlations"), table(results, "autocorrelations")
    assert (len(pairs), len(lags)) == (9, 2 * 3 * 14)
    for row in pairs.itertuples():
        frame = frames[row.participant]
        assert row.r == pytest.approx(frame[row.signal].corr(frame[row.other]), abs=1e-6)
    for row in lags.itertuples():
        expected = frames[row.participant][row.signal].autocorr(row.lag_minutes // 5)
        assert row.r == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("cut", [576, 700])
def test_nothing_after_the_last_input_changes_a_forecast(tmp_path, cut):
    """At 576 that is all test days, so it also shows that training never reaches into them."""
    frame = tracker()
    frame.loc[np.random.default_rng(1).random(len(frame)) < 0.3, "heart_rate"] = np.nan
    frame.loc[[570, cut - 5, cut + 1], "heart_rate"] = 70
    frame.loc[cut - 4 : cut, "heart_rate"] = np.nan
    if cut == 576:
        frame.loc[575, "heart_rate"] = 70
    changed = frame.copy()
    changed.loc[cut:, SIGNALS] *= 2
    block = (
        'model = ["gru", "lstm", "dense", "linear"]\nepochs = 2\nhidden = 8\n'
        'layout = ["uni_many_to_one", "multi_many_to_one"]'
    )
    before, after = (
        table(run(tmp_path / name, {"ann": data}, block), "predictions")
        for name, data in (("before", frame), ("after", changed))
    )
    origins = pd.to_datetime(before.groupby(["trial", "row"]).time.transform("min"))
    early = origins <= frame.time[cut]
    assert before[early].trial.nunique() == 11
    assert before.prediction[early].equals(after.prediction[early])
    assert not before.prediction[~early].equals(after.prediction[~early])


def test_no_training_target_is_interpolated_from_the_test_days(tmp_path):
    frame = tracker()
    frame.loc[573:577, "heart_rate"] = np.nan
    rows, _ = windows(tmp_path, {"ann": frame})
    last = rows.groupby("part").time.max() + pd.Timedelta(minutes=10)
    assert last["validation"] == frame.time[572]
    assert last["training"] < rows.time[rows.part == "validation"].min()


def test_short_gaps_are_bridged_and_long_ones_never_crossed(tmp_path):
    frame = tracker()
    rows, notes = windows(tmp_path, {"ann": frame.drop([*range(100, 106), *range(200, 207)])})
    assert "7 lie in gaps" in notes and "30 minutes: 18." in notes
    rates = rows[rows.signal == "heart_rate"].set_index("time")
    assert not frame.time[101:107].isin(rates.index).any()
    assert not frame.time[198:210].isin(rates.index).any()
    assert frame.time[[100, 107, 197, 210]].isin(rates.index).all()
    line = np.linspace(frame.heart_rate[99], frame.heart_rate[106], 8)
    assert rates.loc[frame.time[100], ["target", "target_2"]].tolist() == pytest.approx(line[1:3])


def test_order_copies_and_coarser_files_change_nothing(tmp_path):
    frame = tracker()
    clean, _ = windows(tmp_path / "clean", {"ann": frame})
    hourly = frame.resample("60min", on="time").steps.sum().reset_index()
    files = {
        "ann_minuteSteps_20240101_20240103": pd.concat([frame, frame[:50]]).sample(frac=1)[
            ["time", "steps", "calories"]
        ],
        "ann_hourlySteps_20240101_20240103": hourly,
        "ann_heartrate_20240101_20240103": frame[["time"]].assign(Value=frame.heart_rate),
    }
    messy, notes = windows(tmp_path / "messy", files)
    pd.testing.assert_frame_equal(messy, clean)
    assert "counted once: 100." in notes and "unknown span: 72." in notes


def test_different_readings_at_one_time_are_averaged(tmp_path):
    frame = tracker()
    second = frame[50:51].assign(steps=frame.steps[50] + 10)
    rows, notes = windows(tmp_path, {"ann": pd.concat([frame, second])})
    steps = rows[rows.signal == "steps"].set_index("time").target
    assert steps[frame.time[50]] == frame.steps[50] + 5
    assert "averaged: 1." in notes


def test_totals_are_spread_over_their_spans_and_known_only_at_the_end(tmp_path):
    frame = tracker()
    spans = frame[["time", "steps"]][::3].rename(columns={"time": "start"})
    spans["end"] = spans.start + pd.Timedelta(minutes=15)
    files = {"rates": frame[["time", "heart_rate"]], "spans": spans}
    rows, _ = windows(tmp_path, {name: data.assign(id="ann") for name, data in files.items()})
    steps = rows[rows.signal == "steps"].set_index("time")
    assert len(steps) > 250 and (steps.index.minute % 15 == 0).all()
    expected = spans.set_index("start").steps[steps.index] / 3
    assert steps.target_3.to_numpy() == pytest.approx(expected.to_numpy())


def test_rows_add_up_on_a_coarser_grid_and_absent_steps_may_be_zero(tmp_path):
    frame = tracker(minutes=1)
    frame["steps"] = frame.steps.where(frame.steps > 0)
    rows, _ = windows(tmp_path, {"ann": frame}, data='step_minutes = 5\nabsent_steps = "zero"')
    slots = frame.resample("5min", on="time")
    for signal, expected in (("steps", slots.steps.sum()), ("heart_rate", slots.heart_rate.mean())):
        ours = rows[rows.signal == signal].set_index("time").target
        assert len(ours) > 600
        assert ours.to_numpy() == pytest.approx(expected[ours.index].to_numpy())


@pytest.mark.parametrize("start", ["2024-03-30", "2024-10-26"])
def test_a_clock_change_neither_cuts_nor_folds_the_grid(tmp_path, start):
    frame = tracker(start=start)
    steady, _ = windows(tmp_path / "steady", {"ann": frame})
    local = frame.time.dt.tz_localize("UTC").dt.tz_convert("Europe/Madrid")
    rows, _ = windows(tmp_path / "offsets", {"ann": frame.assign(time=local)})
    pd.testing.assert_frame_equal(rows.drop(columns="time"), steady.drop(columns="time"))
    clock = local.dt.tz_localize(None)
    assert rows.time.equals(steady.time.map(dict(zip(frame.time, clock, strict=True))))

    # With the offsets lost, the skipped hour is a gap and the repeated one is averaged.
    bare = frame.assign(time=clock)
    _, notes = windows(tmp_path / "bare", {"ann": bare}, days=(1, 1))
    assert ("12 lie in gaps" if "-03-" in start else "averaged") in notes


def test_absent_and_constant_signals_are_left_out_and_reported(tmp_path):
    people = {"ann": tracker().drop(columns="calories"), "bob": tracker().assign(steps=0)}
    results = run(tmp_path, people, 'model = "gru"\nlayout = "multi_many_to_many"\nepochs = 1')
    signals = of_model(results, "people", "gru").groupby("participant").signal.agg(list)
    assert signals["ann"] == ["heart_rate", "steps", "combined"]
    assert signals["bob"] == ["heart_rate", "calories", "combined"]
    notes = " ".join(table(results, "notes").note)
    assert "0 have no steps and 1 have only one value" in notes and "1 have no calories" in notes


@pytest.mark.parametrize(
    ("block", "days", "reason"),
    [
        ("input_minutes = [15, 7]", (2, 1), "7 minutes are no whole number"),
        ("input_minutes = [15, 240]", (2, 1), "evaluation.history_minutes"),
        ("", ([2, 3], 1), "no record serves 3 days of training"),
        ("", (2, [1, 2]), "do not last 2 days beyond day 2"),
        ("output_minutes = [15, 4000]", (2, 1), "too few windows"),
        ('layout = "uni_many_to_many"\ninput_minutes = [15, 30]', (2, 1), "to be equal"),
    ],
)
def test_lengths_that_cannot_be_served_are_skipped(tmp_path, block, days, reason):
    results = run(tmp_path, {"ann": tracker()}, f'model = "gru"\nepochs = 1\n{block}', days=days)
    trials = table(results, "trials").query("baseline == 0")
    assert trials.state.tolist() == ["complete", "skipped"]
    assert reason in trials.error.iloc[1]


def test_a_sweep_keeps_its_days_and_people_and_a_wider_one_is_not_mixed_in(tmp_path):
    lengths = zip("abcde", (5, 5, 3, 5, 5), strict=True)
    people = {name: tracker(days, seed=ord(name)) for name, days in lengths}
    people["e"] = people["e"].drop(range(288 * 2, 288 * 4))
    run(tmp_path, people, days=(1, 1))
    results = run(tmp_path, people, days=([1, 3], 1))
    trials = table(results, "trials").query("baseline == 0")
    wide = "time (day 4 on, people 1-2,4)"
    assert trials.split.tolist() == ["time (day 2 on, people 1-5)", wide, wide]
    assert set(trials.trial) <= set(table(results, "sweeps").trial)
    tested = table(results, "predictions").groupby("trial")
    for trial in trials.trial[1:]:
        assert set(tested.get_group(trial).participant) == {"a", "b", "d"}
        assert set(tested.get_group(trial).time.str[:10]) == {"2024-01-04"}


def test_ranks_give_the_same_scores(tmp_path):
    path = spec(tmp_path, {"ann": tracker(4)}, 'model = "lstm"\nepochs = 2', days=(2, [1, 2]))
    gridwalk("run", path, "--out", tmp_path / "one.h5")
    gridwalk("run", path, "--out", tmp_path / "two.h5", ranks=2)
    one, two = (without_timings(table(tmp_path / f"{n}.h5", "trials")) for n in ("one", "two"))
    pd.testing.assert_frame_equal(one, two)


@pytest.mark.parametrize(
    ("files", "data", "cause"),
    [
        ({"ann": tracker().assign(steps=-1)}, "", "line 2, column 3"),
        ({"ann": tracker()[["time"]].assign(glucose=5)}, "", "no column for heart_rate or steps"),
        ({"ann": tracker()[["time"]].assign(steps=0)}, "", "vary over time"),
        ({"ann": tracker()}, 'columns = { steps = "cuont" }', "data.columns.steps"),
        ({"ann": pd.concat([tracker(), tracker(1, start="1970-01-01")])}, "", "stray date"),
        ({"p1/log": tracker(), "p2/log": tracker()}, "", "one person or two"),
        ({"ann": tracker(2)}, "", "no record serves"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, files, data, cause):
    assert cause in refusal("run", spec(tmp_path, files, data=data), "--out", tmp_path / "out.h5")


@needs_data("hupa-ucm")
def test_hupa_runs_as_it_is(tmp_path):
    results, data = tmp_path / "hupa.h5", DATA / "hupa-ucm"
    changes = ['space.training.model="linear"']
    gridwalk(
        "run", "activeness", "--data", data, "--only=training", "--out", results, settings=changes
    )
    trials = table(results, "trials")
    assert trials.query("state == 'skipped'").train_days.tolist() == [150]
    steps = scaled(pd.read_csv(data / "HUPA0026P.csv", sep=";").steps.to_numpy(), "steps")
    test = sliding_window_view(steps[90 * 288 - 1 : 97 * 288], 4)[::3]
    expected = np.sqrt(np.mean((test[:, 1:] - test[:, :1]) ** 2))
    assert trials.set_index("model").rmse_steps["persistence"] == pytest.approx(expected, 1e-5)
