"""The patterns study, against pandas and SciPy, on made-up logs and on real ones."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import DATA, gridwalk, needs_data, refusal, table

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
SPEC = """study = "patterns"
[[space]]
model = ["ward", "kmeans"]
period = ["week", "year"]
k = 7
"""


def prepare(folder, data, missing_days="zero"):
    spec, out = folder / "one.toml", folder / f"{missing_days}.csv"
    spec.write_text(SPEC.replace("k = 7", "k = 1"))
    settings = [f"data.missing_days={missing_days}"]
    gridwalk("prepare", spec, "--data", data, "--out", out, settings=settings)
    return pd.read_csv(out, dtype={"participant": str})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("patterns")
    gridwalk("synth", "patterns", "--out", path / "data")
    (path / "spec.toml").write_text(SPEC)
    gridwalk("run", path / "spec.toml", "--data", path / "data", "--out", path / "out.h5")
    return path


@pytest.fixture(scope="module")
def log(folder):
    rows = pd.concat(map(pd.read_csv, (folder / "data").glob("activities*.csv"))).drop_duplicates()
    rows["date"] = pd.to_datetime(rows.date)
    rows["time"] = (rows.date - pd.to_timedelta(rows.date.dt.weekday, "D")).astype(str)
    return rows


@pytest.fixture(scope="module")
def daily(log):
    return log.groupby(["participant", "time", "date"]).steps.sum().clip(upper=30_000).reset_index()


def trial_of(folder, model, period):
    trials = table(folder / "out.h5", "trials")
    return trials[(trials.model == model) & (trials.period == period)].trial.item()


def of_trial(folder, name, trial):
    return table(folder / "out.h5", name).query(f"trial == {trial}").set_index("cluster")


@pytest.fixture(scope="module")
def weeks(folder, log):
    """Each clustered week with its k-means cluster, its person's traits and its activities."""
    labels = table(folder / "out.h5", "labels")
    labels["cluster"] = labels[f"trial_{trial_of(folder, 'kmeans', 'week')}"]
    habits = log.groupby(["participant", "time"]).agg(
        activities=("steps", "size"),
        types=("activity_type", "nunique"),
        minutes=("active_minutes", "sum"),
        days=("date", "nunique"),
    )
    habits["met"] = habits.minutes >= 150
    return labels.merge(habits.reset_index()).merge(pd.read_csv(folder / "data/people.csv"))


def test_weekly_rows_equal_those_of_pandas(folder, daily):
    days = daily.assign(weekday=daily.date.dt.weekday)
    expected = days.pivot(index=["participant", "time"], columns="weekday", values="steps").fillna(
        0
    )
    monday = pd.to_datetime(expected.index.get_level_values("time"))
    spans = (
        daily.groupby("participant")
        .date.agg(["min", "max"])
        .loc[expected.index.get_level_values(0)]
    )
    inside = (monday >= spans["min"].values) & (
        monday + pd.Timedelta(days=6) <= spans["max"].values
    )
    assert len(expected) == 10_000
    for rule, kept in [
        ("zero", expected),
        ("trim", expected[inside]),
        ("drop", expected[(expected > 0).all(axis=1)]),
    ]:
        rows = prepare(folder, folder / "data", rule).set_index(["participant", "time"])
        assert list(rows) == WEEKDAYS
        assert list(rows.index) == list(kept.index)
        np.testing.assert_array_equal(rows, kept)


def test_yearly_profiles_are_the_means_of_the_labelled_years(folder, daily):
    trial = trial_of(folder, "ward", "year")
    years = daily.pivot(index="participant", columns="date", values="steps").fillna(0)
    labels = table(folder / "out.h5", "labels_year").set_index("participant")[f"trial_{trial}"]
    profiles = of_trial(folder, "profiles", trial)["mean"].to_numpy().reshape(7, 366)
    np.testing.assert_allclose(profiles, years.groupby(labels).mean(), atol=1e-7)
    assert len(table(folder / "out.h5", "linkage_year")) == 299


def test_descriptions_equal_those_of_pandas(folder, log, weeks):
    trial = trial_of(folder, "kmeans", "week")
    expected = weeks.groupby("cluster").agg(
        rows=("row", "size"),
        people=("participant", "nunique"),
        mean_age=("age", "mean"),
        recorded_share=("days", lambda days: days.mean() / 7),
        activities_per_week=("activities", "mean"),
        types_per_week=("types", "mean"),
        active_minutes_per_week=("minutes", "mean"),
        guideline_share=("met", "mean"),
    )
    np.testing.assert_allclose(of_trial(folder, "clusters", trial)[list(expected)], expected)
    genders = of_trial(folder, "cluster_genders", trial)
    np.testing.assert_allclose(
        genders.guideline_share, weeks.groupby(["gender", "cluster"]).met.mean()
    )
    ages = weeks.groupby(["cluster", weeks.age // 10]).size()
    np.testing.assert_array_equal(of_trial(folder, "cluster_ages", trial).rows, ages)
    done = log.merge(weeks[["participant", "time", "cluster"]]).groupby(
        ["cluster", "activity_type"]
    )
    np.testing.assert_array_equal(
        of_trial(folder, "cluster_activities", trial).activities, done.size()
    )


def test_the_chi_squared_tests_equal_scipys_and_are_too_sure(folder, weeks):
    tests = of_trial(folder, "gender_tests", trial_of(folder, "kmeans", "week"))
    counts = pd.crosstab(weeks.gender, weeks.cluster)
    statistic, p, _, expected = stats.chi2_contingency(counts, correction=False)
    each = stats.chisquare(counts, expected)
    np.testing.assert_allclose(tests.chi_squared, [statistic, *each.statistic])
    np.testing.assert_allclose(tests.p_chi_squared, [p, *each.pvalue])
    assert tests.p_permutation[-1] > 100 * tests.p_chi_squared[-1]


def test_shares_of_weeks_are_set_against_yearly_clusters(folder, weeks):
    week_trial, year_trial = (trial_of(folder, "kmeans", period) for period in ["week", "year"])
    expected = pd.crosstab(weeks.participant, weeks.cluster, normalize="index")
    people = table(folder / "out.h5", "person_shares").query(f"week_trial == {week_trial}")
    shares = people.pivot(index="participant", columns="week_cluster", values="share").fillna(0)
    np.testing.assert_allclose(shares, expected)
    years = table(folder / "out.h5", "labels_year").set_index("participant")[f"trial_{year_trial}"]
    means = table(folder / "out.h5", "year_shares").query(f"week_trial == {week_trial}")
    np.testing.assert_allclose(means.mean_share, expected.groupby(years).mean().stack())


def test_the_protocol_compares_five_parts_with_both_models(folder, weeks):
    parts = table(folder / "out.h5", "protocol")
    assert list(zip(parts.part, parts.model, strict=True)) == [
        (part, model) for part in range(5) for model in ["kmeans", "ward"]
    ]
    assert (abs(parts.rows - len(weeks) / 20) < 1).all()
    assert parts.adjusted_mutual_information.between(0.3, 0.9).all()


def test_one_part_is_the_full_tree(folder):
    whole = folder / "whole.h5"
    gridwalk(
        "run",
        folder / "spec.toml",
        "--data",
        folder / "data",
        "--out",
        whole,
        settings=["evaluation.parts=1"],
        ranks=2,
    )
    indices = table(whole, "protocol").adjusted_rand_index
    assert list(indices) == pytest.approx([table(whole, "agreement").adjusted_rand_index[0], 1])
    assert table(whole, "labels").equals(table(folder / "out.h5", "labels"))


def test_the_planted_patterns_are_found_though_they_overlap(folder):
    weekly = (
        of_trial(folder, "profiles", trial_of(folder, "kmeans", "week"))["mean"]
        .to_numpy()
        .reshape(7, 7)
    )
    weekend = weekly[:, 5:].mean(axis=1) / weekly[:, :5].mean(axis=1)
    assert weekend.max() > 1.5 and weekend.min() < 0.7
    yearly = (
        of_trial(folder, "profiles", trial_of(folder, "kmeans", "year"))["mean"]
        .to_numpy()
        .reshape(7, 366)
    )
    winter = yearly[:, :60].mean(axis=1) / yearly[:, 150:210].mean(axis=1)
    assert winter.min() < 0.2 and winter[-1] > 0.7
    assert (table(folder / "out.h5", "trials").silhouette < 0.3).all()


def week_of(person, first_day=3, steps=100):
    return "".join(f"{person},2022-01-{first_day + day:02},{steps}\n" for day in range(7))


def test_rows_add_up_but_copies_and_other_exports_do_not(tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    more = "a,2022-01-03,100\na,2022-01-04,5\na,2022-01-05,40000\na,2022-01-10,0\na,,7\n"
    six_days = week_of("b").replace("01-09,100", "01-09,0")
    (data / "one.csv").write_text("id,date,steps\n" + week_of("a") + more + six_days)
    (data / "two.csv").write_text("Steps,ID,Date\n100,a,2022-01-06\n3,a,2022-01-07\n")
    hours = "a,2022-01-08 09:00,70\na,2022-01-08 10:00,70\na,2022-01-09 09:00,60\n"
    (data / "hourly.csv").write_text("id,time,steps\n" + hours)
    rows = prepare(tmp_path, data)
    assert rows.values.tolist() == [["a", "2022-01-03", 100, 105, 30_000, 100, 103, 140, 100]]


def test_people_in_folders_of_their_own_are_never_merged(tmp_path):
    for person in ["a", "b"]:
        (tmp_path / "data" / person).mkdir(parents=True)
        (tmp_path / "data" / person / "steps.csv").write_text("note,date,steps\n" + week_of("x"))
    arguments = "plan", "patterns", "--data", tmp_path / "data"
    assert "participant_pattern" in refusal(*arguments)
    by_folder = ["data.participant_pattern='([^/]+)/[^/]+$'"]
    assert "People: 2." in gridwalk(*arguments, settings=by_folder, status=None).stdout


def test_a_week_may_span_two_years(tmp_path):
    days = pd.date_range("2020-12-28", periods=7).astype(str)
    pd.DataFrame({"id": "a", "date": days, "steps": 9}).to_csv(tmp_path / "log.csv", index=False)
    (tmp_path / "spec.toml").write_text(SPEC.replace("k = 7", "k = 1"))
    gridwalk(
        "run", tmp_path / "spec.toml", "--data", tmp_path / "log.csv", "--out", tmp_path / "o.h5"
    )
    assert list(table(tmp_path / "o.h5", "labels").time) == ["2020-12-28"]
    assert list(table(tmp_path / "o.h5", "labels_year").time) == ["2020-01-01", "2021-01-01"]
    assert set(table(tmp_path / "o.h5", "clusters").recorded_share) == {1, 7 / 731}


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("id,date,steps\n" + week_of("a") + "a,2022-02-01,-3\n", ["9", "negative"]),
        ("id,date,steps\n" + week_of("a") + "a,2022-02-01,many\n", ["9", "not a number"]),
        ("id,date,count\n" + week_of("a"), ["steps"]),
        ("id,date,count,age\n" + week_of("a", steps="1,30"), ["steps"]),
        ("id,date,steps\na,2022-01-03,5\n", ["7 or more days"]),
    ],
)
def test_bad_logs_are_refused_with_the_cause(tmp_path, text, causes):
    (tmp_path / "log.csv").write_text(text)
    message = refusal("plan", "patterns", "--data", tmp_path / "log.csv")
    assert all(cause in message for cause in ["log.csv", *causes]), message


@needs_data("lifesnaps")
@pytest.mark.parametrize(("rule", "count"), [("zero", 770), ("trim", 687), ("drop", 529)])
def test_lifesnaps_gives_the_known_weeks(tmp_path, rule, count):
    rows = prepare(tmp_path, DATA / "lifesnaps", rule)
    assert len(rows) == count
    assert rule != "zero" or rows.participant.nunique() == 69


@needs_data("lifesnaps")
@needs_data("fitabase-2016")
@pytest.mark.parametrize("data", ["lifesnaps", "fitabase-2016/dailyActivity_merged.csv"])
def test_real_exports_run_as_they_are(tmp_path, data):
    gridwalk("run", "patterns", "--data", DATA / data, "--out", tmp_path / "out.h5")
    gridwalk("validate", tmp_path / "out.h5")
    assert list(table(tmp_path / "out.h5", "trials").state) == ["complete"] * 44
    assert table(tmp_path / "out.h5", "clusters").guideline_share.between(0, 1).all()
