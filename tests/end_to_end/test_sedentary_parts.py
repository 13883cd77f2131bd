"""The characterisation and the similar people, against pandas, SciPy and scikit-learn."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr
from sedentary_characterisation import assert_equal, characterise, read_people
from sklearn.metrics import adjusted_rand_score
from support import DATA, gridwalk, needs_data, refusal, table, without_timings

QUICK = ["evaluation.choosing=false"]


@pytest.fixture(scope="module")
def students(tmp_path_factory):
    folder = tmp_path_factory.mktemp("students")
    gridwalk("synth", "sedentary", "--out", folder)
    return folder


def run(data, result, parts, *settings, options=(), **how):
    changes = [f"parts={parts}", *QUICK, *settings]
    arguments = ["--data", data, "--out", result, *options]
    return gridwalk("run", "sedentary", *arguments, settings=changes, **how)


def assert_characterised(folder, result):
    run(folder, result, "characterisation")
    logs = read_people(folder)
    for name, expected in characterise(logs).items():
        assert_equal(table(result, name), expected)
    for row in table(result, "correlations").iloc[::7].itertuples():
        known = logs["buckets"].dropna(subset=row.context)
        exact = pearsonr((known[row.context] == row.value).astype(float), known[row.outcome])
        np.testing.assert_allclose(
            [row.r, row.low, row.high], [exact.statistic, *exact.confidence_interval()], atol=1e-12
        )


def test_the_characterisation_equals_pandas_and_finds_what_was_planted(students, tmp_path):
    result = tmp_path / "result.h5"
    assert_characterised(students, result)
    found = table(result, "correlations").set_index(["outcome", "context", "value"]).loc["level"]
    assert found.loc[("place_type", "gym"), "people_high"] < 0
    assert found.loc[("sound", "silence"), "people_low"] > 0
    shown = gridwalk("show", result).stdout
    assert "SYNTHETIC" in shown and "--table NAME" in shown and "correlations" in shown
    gridwalk("validate", result)


@needs_data("studentlife")
def test_the_real_characterisation_equals_pandas(tmp_path):
    assert_characterised(DATA / "studentlife", tmp_path / "result.h5")


def test_planted_groups_help_over_a_whole_term(tmp_path):
    """Two weeks of six people are too few rows for a gain that holds on every seed."""
    folder, result = tmp_path / "term", tmp_path / "result.h5"
    gridwalk("synth", "sedentary", "--size", "paper", "--out", folder)
    run(folder, result, "similar_people", "space.similar_people.grouping=[pooled,kmeans]")
    shutil.rmtree(folder)
    scores = table(result, "group_scores").set_index(["grouping", "group"])
    assert scores.loc[("kmeans", "all"), "gain"] > 0.015


def test_planted_groups_are_found_and_scored_on_the_same_rows(students, tmp_path):
    result = tmp_path / "result.h5"
    said = run(students, result, "similar_people", "output.predictions=all").stderr
    assert "138 pre-study survey items for 46 people" in said and "1 have no surveys" in said
    members = table(result, "cluster_members")
    planted = members["participant"].str[1:].astype(int) // 3 % 5
    assert adjusted_rand_score(planted, members["kmeans_5"]) == 1
    assert adjusted_rand_score(planted, members["mixture"]) == 1
    assert table(result, "clusterings")["adjusted_rand_with_paper"].isna().all()

    scores = table(result, "group_scores").set_index(["grouping", "group"])
    assert scores.loc[("kmeans", "no survey"), "gain"] == 0
    trials = table(result, "trials")
    assert set(trials["split"]) == {"time"}
    predictions = table(result, "predictions").merge(trials[["trial", "grouping", "model"]])
    assert predictions.groupby("trial")["row"].apply(tuple).nunique() == 1
    predictions["right"] = predictions["truth"] == predictions["prediction"]
    right = predictions.groupby(["model", "grouping", "participant"])["right"].mean()
    for column, source in {
        "accuracy": ("logistic", "person"),
        "pooled_accuracy": ("logistic", "pooled"),
        "persistence_accuracy": ("persistence", ""),
    }.items():
        np.testing.assert_allclose(scores.loc["person", column].drop("all"), right[source])


@needs_data("studentlife")
def test_all_real_respondents_are_clustered_and_four_are_modelled(tmp_path):
    result = tmp_path / "result.h5"
    said = run(
        DATA / "studentlife", result, "similar_people", "space.similar_people.order=1"
    ).stderr
    assert "138 pre-study survey items for 46 people" in said
    assert "Of 4 people with activity, 1 have no surveys" in said
    members = table(result, "cluster_members")
    papers = [{17}, {18, 23, 24, 33, 52}, {5, 14, 30, 47}]
    papers.append({2, 9, 34, 35, 56, 57, 58, 20, 32, 36, 42, 43, 44, 49, 50})
    numbers = members["participant"].str[1:].astype(int)
    theirs = sum((index + 1) * numbers.isin(cluster) for index, cluster in enumerate(papers))
    agreement = table(result, "clusterings")["adjusted_rand_with_paper"]
    assert agreement[0] == pytest.approx(adjusted_rand_score(theirs, members["kmeans_5"]))
    scores = table(result, "group_scores")
    assert set(scores[scores["grouping"] == "person"]["group"]) == {
        "all",
        "u15",
        "u25",
        "u39",
        "u52",
    }


def test_a_persons_model_is_that_of_their_rows_alone(tmp_path):
    random = np.random.default_rng(1)
    times = pd.date_range("2024-01-15", periods=400, freq="20min")
    log = pd.concat(
        pd.DataFrame({"participant": name, "time": times, "place": random.choice([*"xyz"], 400)})
        for name in "ab"
    )
    log["activity"] = np.where((log["place"] == "x") | (random.random(800) < 0.2), "walk", "still")
    log.to_csv(tmp_path / "both.csv", index=False)
    log[log["participant"] == "b"].to_csv(tmp_path / "one.csv", index=False)
    (tmp_path / "form.csv").write_text("id,q\na,Agree\nb,Disagree\n")
    (tmp_path / "places.csv").write_text("Place;Type\nX;park\ny;home\n")
    own = [
        f"data.{key}={tmp_path}/{name}.csv"
        for key, name in [("surveys", "form"), ("places", "places")]
    ]
    parts = "[characterisation,similar_people]"
    for name, grouping in {"both": "person", "one": "pooled"}.items():
        setting = f"space.similar_people.grouping={grouping}"
        said = run(tmp_path / f"{name}.csv", tmp_path / f"{name}.h5", parts, setting, *own)
    assert "Of 3 places in the logs, 1 have no type" in said.stderr
    both, one = (table(tmp_path / f"{name}.h5", "predictions") for name in ("both", "one"))
    np.testing.assert_allclose(
        both[both["participant"] == "b"]["p_active"], one["p_active"], 0, 1e-4
    )
    levels = table(tmp_path / "both.h5", "level_by_context").set_index(["context", "value"])
    assert set(levels.loc["place_type"].index) == {"park", "home", "unknown"}
    assert levels.loc[("place_type", "park"), "mean_level"] == 0


def test_parts_add_up_in_one_file_in_any_order_and_on_any_ranks(students, tmp_path):
    small = ["space.*.bucket_minutes=120", "space.*.order=1", "space.*.category=history"]
    stepwise, at_once = tmp_path / "stepwise.h5", tmp_path / "at_once.h5"
    run(students, stepwise, "characterisation", *small, ranks=2)
    run(students, stepwise, "grid", *small)
    run(students, stepwise, "similar_people", *small, ranks=2)
    assert "Resuming after 12 tasks" in run(students, stepwise, "grid", *small).stderr
    assert "already holds" in run(students, stepwise, "grid", *small).stderr
    run(students, at_once, "[similar_people,grid,characterisation]", *small)
    assert len(table(stepwise, "contents")) == 10
    for name in table(stepwise, "contents")["table"]:
        ours, theirs = (
            table(result, name).drop(columns="trial", errors="ignore")
            for result in (stepwise, at_once)
        )
        pd.testing.assert_frame_equal(ours, theirs)
    trials = [without_timings(table(result, "trials")) for result in (stepwise, at_once)]
    assert sorted(trials[0]["log_loss"]) == sorted(trials[1]["log_loss"])


def test_what_cannot_be_done_is_refused_with_its_cause(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("participant,time,activity\na,2024-01-15 09:00,0\na,2024-01-15 09:20,1\n")
    (tmp_path / "form.csv").write_text("id,q\nz,1\n")

    def refused(*settings, command="run", study="sedentary", options=()):
        arguments = ["--data", log, "--out", tmp_path / "out", *options]
        return refusal(command, study, *arguments, settings=settings)

    assert "characterisation" in refused("parts=characterization")
    assert "names no part" in refused("parts=[]")
    assert "has no parts" in refused("parts=grid", study="table")
    assert "add --set parts=similar_people" in refused(options=["--only", "similar_people"])
    assert "grouping" in refused("space.logistic.grouping=person")
    assert "no rows to write" in refused("parts=characterisation", command="prepare")
    assert "needs surveys" in refused("parts=similar_people")
    surveys = f"data.surveys={tmp_path}/form.csv"
    assert "nobody in the surveys" in refused("parts=similar_people", surveys)
