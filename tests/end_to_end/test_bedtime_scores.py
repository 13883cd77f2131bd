"""The bedtime sweep: its scores, what it may not see, and the real logs."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from bedtime_numpy import analyse, check_equal, sweep
from support import DATA, gridwalk, needs_data, table, without_timings

PREDICTED = ["participant", "date", "predicted_bedtime", "predicted_wake_time"]


def result_of(data, result, *options, **how):
    gridwalk("run", "bedtime", "--data", data, "--out", result, *options, **how)
    return result


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("bedtime") / "paper"
    gridwalk("synth", "bedtime", "--size", "paper", "--out", path)
    return path


@pytest.fixture(scope="module")
def result(folder):
    return result_of(folder, folder.with_suffix(".h5"))


@pytest.fixture(scope="module")
def fold_of(folder):
    gridwalk("prepare", "bedtime", "--data", folder, "--out", folder.with_suffix(".csv"))
    folds = pd.read_csv(folder.with_suffix(".csv")).groupby("participant")["fold"]
    assert (folds.nunique() == 1).all()
    return folds.first()


def test_every_score_and_night_equals_numpys_and_scipys(folder, result, fold_of):
    people = {path.stem: analyse(path) for path in sorted((folder / "events").iterdir())}
    assert {len(nights.dates) for nights in people.values()} == {13}
    assert len(people) == 30
    check_equal(*sweep(folder, people, fold_of), table(result, "trials"), table(result, "nights"))


def test_what_the_generator_plants_is_found(result):
    trials = table(result, "trials")
    usual = trials.groupby("model").first()
    assert usual["bedtime_mae"]["btp_detection"] < 15
    assert usual["duration_mae"]["btp_detection"] < usual["duration_mae"]["bes"]
    best = trials.groupby("model")["bedtime_mae"].min()
    assert best["btp_prediction"] < min(best["moving_average"], best["exponential_smoothing"])
    assert set(table(result, "choosing")["task"]) == {"detection", "prediction"}
    assert set(table(result, "nights")["reason"]) >= {"away from home", "irregular power-off"}
    gridwalk("validate", result)


def test_held_out_rows_give_the_scores(result):
    rows = table(result, "predictions")
    errors = (
        (rows["truth"] - rows["prediction"]).abs().groupby([rows["trial"], rows["fold"]]).mean()
    )
    assert len(errors) == 10
    tasks = table(result, "tasks").set_index(["trial", "fold"])
    np.testing.assert_allclose(errors, tasks["bedtime_mae"][errors.index])


@pytest.mark.parametrize("today", ["2018-09-03", "2018-09-09"])
def test_a_prediction_sees_nothing_after_its_time(folder, tmp_path, today):
    cut = tmp_path / "cut"
    cut.mkdir()
    for path in (folder / "events").iterdir():
        log = pd.read_csv(path)
        log[log["Date"] + log["Moment"] < today + "18:00:00"].to_csv(cut / path.name, index=False)
    whole_day = ["--set", "space.prediction.compared_share=1", "--set", "space.prediction.k=2"]
    live, later = (
        table(result_of(data, tmp_path / f"{data.name}.h5", *whole_day), "nights")[PREDICTED]
        for data in (cut, folder)
    )
    assert live.query("date == @today")["predicted_bedtime"].ne("").sum() >= 20
    pd.testing.assert_frame_equal(live, live[["participant", "date"]].merge(later))


def test_settings_and_weights_are_chosen_on_other_people(folder, result, fold_of, tmp_path):
    changed = shutil.copytree(folder, tmp_path / "changed")
    diary = pd.read_csv(folder / "diary.csv", parse_dates=["bedtime"])
    diary.loc[diary["participant"].map(fold_of) == 0, "bedtime"] -= pd.Timedelta(hours=2)
    diary.to_csv(changed / "diary.csv", index=False)
    other = result_of(changed, tmp_path / "changed.h5")

    def in_fold(name, column, fold):
        tables = [table(path, name).sort_values("trial", kind="stable") for path in (result, other)]
        return [rows[rows["fold"] == fold][column].dropna().tolist() for rows in tables]

    for name, column in [("tasks", "validation_score"), ("fitted", "value")]:
        before, after = in_fold(name, column, 0)
        assert before == after
    for name, column, fold in [("tasks", "bedtime_mae", 0), ("fitted", "value", 1)]:
        before, after = in_fold(name, column, fold)
        assert before != after


def test_one_person_is_scored_on_later_days(folder, tmp_path):
    diary = f"data.diary='{folder / 'diary.csv'}'"
    result = result_of(folder / "events/p01.csv", tmp_path / "one.h5", settings=[diary])
    assert set(table(result, "trials")["split"]) == {"time"}
    assert table(result, "predictions").groupby("trial")["time"].is_monotonic_increasing.all()


def test_two_ranks_give_the_same(folder, result, tmp_path):
    other = result_of(folder, tmp_path / "ranks.h5", ranks=2)
    for name in ("trials", "nights"):
        pd.testing.assert_frame_equal(
            *(without_timings(table(path, name)) for path in (result, other))
        )


def test_without_a_diary_detection_is_skipped_with_that_reason(folder, tmp_path):
    trials = table(result_of(folder / "events", tmp_path / "logs.h5"), "trials")
    detection = trials[trials["task"] == "detection"]
    assert set(detection["model"]) == {"btp_detection", "bes"}
    assert set(detection["state"]) == {"skipped"}
    assert detection["error"].str.contains("no diary").all()
    assert set(trials.drop(detection.index)["state"]) == {"complete"}


@needs_data("aware")
def test_awares_month_runs_as_it_is(tmp_path):
    nights = table(result_of(DATA / "aware", tmp_path / "aware.h5"), "nights")
    assert nights["participant"].nunique() == 1
    assert nights["duration_minutes"].count() >= 28
    assert 7 * 60 < nights["duration_minutes"].median() < 11 * 60


def usual_bedtime(answer):
    """Minutes from noon of a short free-text answer: its time, or the middle of its range.

    People mix up a.m. and p.m., so 8 to 12 count as the evening and the others as the morning.
    """
    times = re.findall(r"(\d+)(?::(\d\d))?", str(answer).lower().replace("midnight", "12"))
    if not 1 <= len(times) <= 2 or len(answer) > 25 or max(int(hour) for hour, _ in times) > 12:
        return np.nan
    hours = [int(hour) + int(minute or 0) / 60 for hour, minute in times]
    return 60 * np.mean([hour if hour >= 8 else hour + 12 for hour in hours])


@needs_data("studentlife")
def test_studentlifes_bedtimes_roughly_follow_its_survey(tmp_path):
    """With -s this prints the figures of docs/bedtime.md."""
    nights = table(result_of(DATA / "studentlife", tmp_path / "students.h5"), "nights")
    assert nights["participant"].nunique() == 49
    kept = nights[nights["reason"] == ""]
    since_midnight = pd.to_datetime(kept["bedtime"].str[:19]) - pd.to_datetime(kept["date"])
    detected = (since_midnight.dt.total_seconds() / 60 - 720).groupby(kept["participant"]).median()
    survey = pd.read_csv(DATA / "studentlife/survey/psqi.csv")
    told = survey.iloc[:, 2].map(usual_bedtime).groupby(survey["uid"]).mean()
    both = pd.DataFrame({"detected": detected, "told": told}).dropna()
    gaps = both["detected"] - both["told"]
    correlation = both.corr("spearman")["told"]["detected"]
    print(
        f"\n{len(kept)} of {len(nights)} nights kept; {len(both)} people; rank correlation "
        f"{correlation:.2f}; median gap {gaps.median():+.0f} minutes, absolute "
        f"{gaps.abs().median():.0f}; within an hour {(gaps.abs() <= 60).sum()}"
    )
    assert len(both) >= 40
    assert correlation > 0
    assert gaps.abs().median() < 75
