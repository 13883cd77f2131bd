"""The walking study as a user runs it: its rows against NumPy's, and its built-in sweep."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support import DATA, gridwalk, needs_data, refusal, table

CLASSICS = ["logistic", "svm", "boosted_trees", "tree", "forest"]
BASELINES = ["majority", "hour_of_day", "own_hour_of_day"]
HISTORY = [f"back{back}_hour{hour}" for back in range(35, 0, -1) for hour in range(24)]


def rows_of(data, scratch, *settings):
    out = scratch / "rows.csv"
    gridwalk("prepare", "walking", "--data", data, "--out", out, settings=settings)
    return pd.read_csv(out, dtype={"participant": str}, parse_dates=["time"])


def marked_hours(steps):
    """For whole days of minutes, the hours that five brisk minutes in a row touch."""
    five = np.ones(5)
    starts = np.convolve(steps >= 60, five, "valid") == 5
    return (np.convolve(starts, five) > 0).reshape(-1, 60).any(axis=1)


def expected_rows(minutes, wear_hours):
    """One person's times, targets and histories, worked out on a full grid of minutes."""
    first = minutes["time"].min().normalize() - pd.Timedelta(days=35)
    place = ((minutes["time"] - first) // pd.Timedelta(minutes=1)).to_numpy()
    steps = np.zeros((place.max() // 1440 + 2) * 1440)
    steps[place] = minutes["steps"]
    worn = np.repeat(steps.reshape(-1, 24, 60).any(axis=2).sum(axis=1) >= wear_hours, 24)
    marks = marked_hours(steps)
    hours = [hour for hour in np.flatnonzero(worn) if worn[hour : hour + 3].all()]
    histories = {}
    for end in {hour // 24 * 24 for hour in hours}:
        known = np.where(marked_hours(steps[: 60 * end]), "walk", "no_walk")
        histories[end] = np.where(worn[:end], known, "missing")[-840:]
    return (
        first + pd.to_timedelta(hours, unit="h"),
        [marks[hour : hour + 3].any() for hour in hours],
        np.array([histories[hour // 24 * 24] for hour in hours]),
    )


@pytest.mark.parametrize("wear_hours", [1, 14])
def test_rows_are_those_of_a_full_grid_of_minutes(tmp_path, wear_hours):
    random = np.random.default_rng(wear_hours)
    times = pd.date_range("2023-12-20", periods=45 * 1440, freq="min")
    # Hours of rest, and hours in which brisk runs of every length turn up.
    pace = np.repeat(random.choice([0, 0, 85, 100, 160], 45 * 24), 60)
    is_worn = np.repeat(random.random(45) < 0.85, 1440)
    steps = (random.random(len(times)) * pace * is_worn).astype(int)
    minutes = pd.DataFrame({"time": times, "steps": steps})
    minutes.to_csv(tmp_path / "ann.csv", index=False)

    rows = rows_of(tmp_path / "ann.csv", tmp_path, f"data.min_wear_hours={wear_hours}")
    time, target, history = expected_rows(minutes, wear_hours)
    assert list(rows["time"]) == list(time)
    assert list(rows["target"]) == target
    assert (rows[HISTORY].to_numpy() == history).all()
    assert list(rows["weekday"]) == list(time.day_name().str.lower())
    for name, values in {"hour": time.hour, "month": time.month, "day_of_month": time.day}.items():
        assert list(rows[name]) == list(values)


@pytest.mark.parametrize(
    ("folder", "known"),
    [
        pytest.param("fitabase-2016", (32, 19966, 3160), marks=needs_data("fitabase-2016")),
        pytest.param("fitabase-narrow", (2, 4028, 1416), marks=needs_data("fitabase-narrow")),
    ],
)
def test_known_people_rows_and_positives(tmp_path, folder, known):
    rows = rows_of(DATA / folder, tmp_path)
    assert (rows["participant"].nunique(), len(rows), rows["target"].sum()) == known


@needs_data("fitabase-2016")
def test_fitabases_daily_totals_are_refused():
    daily = DATA / "fitabase-2016/dailyActivity_merged.csv"
    assert "daily totals" in refusal("plan", "walking", "--data", daily)


def test_the_planted_habits_are_found_in_every_layout(tmp_path):
    gridwalk("synth", "walking", "--out", tmp_path / "data")
    rows = rows_of(tmp_path / "data", tmp_path)
    assert rows["participant"].nunique() == 12
    assert rows.loc[rows["hour"] < 5, "target"].sum() == 0
    morning = rows[rows["hour"] == 9]
    rate = morning.groupby(morning["weekday"].isin(["saturday", "sunday"]))["target"].mean()
    assert rate[True] > rate[False] + 0.15

    result = tmp_path / "walking.h5"
    gridwalk("run", "walking", "--data", tmp_path / "data", "--only", "logistic", "--out", result)
    accuracy = table(result, "trials").set_index("model")["accuracy"]
    assert accuracy["majority"] == 0.5
    assert accuracy["logistic"] > 0.6
    assert accuracy["own_hour_of_day"] > accuracy["hour_of_day"] + 0.1 > 0.7
    assert set(table(result, "tasks")["fold"]) == set(range(10))


def test_a_list_of_splits_gives_each_on_balanced_rows(tmp_path):
    result = tmp_path / "walking.h5"
    settings = ["evaluation.split=[participant,shuffled]", "output.predictions=all"]
    gridwalk("run", "walking", "--only", "logistic", "--out", result, settings=settings)
    trials = table(result, "trials")
    assert sorted(zip(trials["split"], trials["model"], strict=True)) == sorted(
        (split, model)
        for split in ("participant", "shuffled")
        for model in ["logistic", *BASELINES]
    )
    predictions = table(result, "predictions")
    for trial in trials[trials["model"] == "logistic"].itertuples():
        own = predictions[predictions["trial"] == trial.trial]
        folds_of_person = own.groupby("participant")["fold"].nunique()
        assert set(folds_of_person) == {1 if trial.split == "participant" else 10}
        balanced = own[own["balanced"] == 1]
        assert (balanced["truth"] == "1").mean() == 0.5
        for rows, score in ((balanced, trial.accuracy), (own, trial.natural_accuracy)):
            hits = rows["truth"] == rows["prediction"]
            assert hits.groupby(rows["fold"]).mean().mean() == pytest.approx(score)


def test_the_whole_built_in_sweep_runs_at_small_widths(tmp_path):
    result = tmp_path / "walking.h5"
    # Equal draws would run once, so there must be room for ten different networks of one layer.
    widest = 64
    settings = [f"space.networks.width.max={widest}", "evaluation.folds=2"]
    gridwalk("run", "walking", "--out", result, settings=settings)
    trials = table(result, "trials")
    assert set(trials["state"]) == {"complete"}
    assert sorted(trials["model"]) == sorted([*CLASSICS, *BASELINES, *["mlp"] * 90])
    networks = trials[trials["model"] == "mlp"]
    widths = [[int(width) for width in re.findall(r"\d+", text)] for text in networks["widths"]]
    assert Counter(map(len, widths)) == dict.fromkeys(range(1, 10), 10)
    assert {width for layers in widths for width in layers} <= set(range(10, widest + 1))
    assert trials["auc"].notna().all()
    tasks = table(result, "tasks")
    assert tasks.loc[tasks["trial"].isin(networks["trial"]), "epochs"].between(11, 200).all()
