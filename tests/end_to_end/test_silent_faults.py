"""Input that would give a wrong score in silence is read rightly, or refused with its cause."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
from samples import BLOCKS, prepare, sample, spec_of
from support import gridwalk, refusal, table

SCORED = [study for study in BLOCKS if study != "cluster"]


def rows_of(study, folder, frame, **how):
    frame.to_csv(folder / "log.csv", index=False)
    return prepare(study, folder, folder / "log.csv", **how).stdout


def refused(study, folder, path):
    return refusal("prepare", spec_of(study, folder), "--data", path)


@pytest.mark.parametrize("study", SCORED)
def test_people_under_another_name_are_never_merged(study, tmp_path):
    clean = rows_of(study, tmp_path, frame := sample(study))
    for name in ("Participant No", "SubjectNumber", "Respondent ID"):
        assert rows_of(study, tmp_path, frame.rename(columns={"participant": name})) == clean

    frame = frame.rename(columns={"participant": "record_id"})
    key = "data.participant" if study == "table" else "data.columns.participant"
    assert rows_of(study, tmp_path, frame, settings=[f"{key}=record_id"]) == clean
    message = refused(study, tmp_path, tmp_path / "log.csv")
    assert '"record_id" may name people' in message and key in message


def visits(column, people):
    random = np.random.default_rng(1)
    level, outcome = random.normal(size=len(people)), random.choice(["n", "y"], len(people))
    return pd.DataFrame({column: people, "level": level, "outcome": outcome})


WORDS = ["ann", "bo", "cy", "di", "ed", "flo"]


@pytest.mark.parametrize(
    "column, people",
    [
        ("Name", WORDS * 9),
        ("code", [3, 5, 8, 13, 21] * 9),
        ("Teilnehmer", np.repeat(WORDS, 9)),
        ("who", [*np.repeat(WORDS, 9), "ann"]),
        ("respondent_name", WORDS * 9),
    ],
)
def test_a_table_is_never_split_through_people_whom_it_names_its_own_way(tmp_path, column, people):
    frame = visits(column, people)
    rows = rows_of("table", tmp_path, frame, settings=[f"data.participant={column}"])
    assert (pd.read_csv(io.StringIO(rows)).groupby("participant").fold.nunique() == 1).all()
    assert f'"{column}" may name people' in refused("table", tmp_path, tmp_path / "log.csv")
    assert column in rows_of("table", tmp_path, frame, settings=[f"data.categorical={column}"])
    frame.assign(**{column: frame[column].mask(frame.index == 4)}).to_csv(tmp_path / "log.csv")
    arguments = ["prepare", spec_of("table", tmp_path), "--data", tmp_path / "log.csv"]
    assert "may name people" in refusal(*arguments, settings=["data.inputs=level"])


def test_ordinary_categories_do_not_pass_for_people(tmp_path):
    days = pd.date_range("2024-01-01", periods=200)
    for frame in (
        visits("job", WORDS * 9),
        visits("note", WORDS + [""] * 40),
        visits("visited", np.repeat(days[:8], 5)),
        visits("student", ["yes", "no"] * 20),
        visits("month", days.month_name()).assign(date=days),
        visits("site", np.repeat(WORDS, 8)).assign(participant=np.arange(48) // 4),
    ):
        assert frame.columns[0] in rows_of("table", tmp_path, frame).splitlines()[0]


@pytest.mark.parametrize("study", SCORED)
def test_an_id_with_a_decimal_point_is_the_same_person(study, tmp_path):
    frame = sample(study).replace({"participant": {"007": "7", "012": "12"}})
    clean = rows_of(study, tmp_path, frame)
    frame.loc[::2, "participant"] += ".0"
    assert rows_of(study, tmp_path, frame) == clean


@pytest.mark.parametrize("study", ["table", "sedentary", "walking", "activeness", "patterns"])
@pytest.mark.parametrize(("name", "rows"), [("007 (1)", 9), ("007 - Copy", 9), ("spare", 0)])
def test_a_second_download_is_no_second_person(study, name, rows, tmp_path):
    (folder := tmp_path / "logs").mkdir()
    for person, own in sample(study).assign(remark="a" * 30).groupby("participant"):
        own.drop(columns="participant").to_csv(folder / f"{person}.csv", index=False)
    pd.read_csv(folder / "007.csv")[rows:].to_csv(folder / f"{name}.csv", index=False)
    message = refused(study, tmp_path, folder)
    assert "007.csv" in message and f"{name}.csv" in message


def test_a_second_download_from_fitabase_joins_the_first(tmp_path):
    (folder := tmp_path / "logs").mkdir()
    ending = "_minuteStepsNarrow_20240110_20240122"
    for person, own in sample("walking").groupby("participant"):
        own.drop(columns="participant").to_csv(folder / f"{person}{ending}.csv", index=False)
    once = prepare("walking", tmp_path, folder).stdout
    shutil.copy(folder / f"007{ending}.csv", folder / f"007{ending} (1).csv")
    assert prepare("walking", tmp_path, folder).stdout == once


@pytest.mark.parametrize("study", SCORED)
def test_a_file_with_no_header_stays_out_of_the_message(study, tmp_path):
    frame = sample(study).assign(participant="jane@example.org")
    frame.to_csv(path := tmp_path / "log.csv", index=False, header=False)
    message = refused(study, tmp_path, path)
    assert "header" in message and "jane" not in message


def test_dates_and_measurements_do_not_become_categories(tmp_path):
    frame = sample("table").assign(time=lambda rows: rows.time.dt.date)
    clean = rows_of("table", tmp_path, frame.rename(columns={"time": "date"}))
    assert rows_of("table", tmp_path, frame.rename(columns={"time": "visit_date"})) == clean
    for unit in ("%", " kg"):
        frame.assign(level=frame.level.astype(str) + unit).to_csv(tmp_path / "log.csv", index=False)
        assert "remove the unit" in refused("table", tmp_path, tmp_path / "log.csv")


@pytest.mark.parametrize("days", [-400, -22, 10, 150])
def test_a_stray_reading_shifts_no_forecast(days, tmp_path):
    frame = sample("activeness")
    stray = frame[:1].assign(time=frame.time[0] + pd.Timedelta(days=days))
    clean = rows_of("activeness", tmp_path, frame)
    assert rows_of("activeness", tmp_path, pd.concat([frame, stray])) == clean


def test_a_length_that_is_mostly_gap_is_skipped(tmp_path):
    frame = sample("activeness")
    later = frame.assign(time=frame.time + pd.Timedelta(days=40))
    pd.concat([frame, later]).to_csv(path := tmp_path / "log.csv", index=False)
    spec, out = spec_of("activeness", tmp_path), tmp_path / "out.h5"
    lengths = "space.linear.predict_days=[3,30]"
    gridwalk("run", spec, "--data", path, "--out", out, settings=[lengths])
    trials = table(out, "trials").query("model == 'linear'")
    assert dict(zip(trials.predict_days, trials.state, strict=True)) == {
        3: "complete",
        30: "skipped",
    }


@pytest.mark.parametrize("dating", ["morning", "bedtime"])
def test_a_diary_that_is_dated_otherwise_is_refused_until_that_is_said(dating, tmp_path):
    gridwalk("synth", "bedtime", "--out", tmp_path)
    diary = pd.read_csv(tmp_path / "diary.csv", dtype=str)
    for name in ("bedtime", "wake_time"):
        diary[name] = pd.to_datetime(diary[name]).dt.strftime("%H:%M")
    diary.to_csv(tmp_path / "diary.csv", index=False)
    shifts = np.where((diary.bedtime < "12:00") | (dating == "morning"), 1, 0)
    other = diary.assign(date=pd.to_datetime(diary.date) + pd.to_timedelta(shifts, unit="D"))
    arguments = ["prepare", "bedtime", "--data", tmp_path]
    clean = pd.read_csv(io.StringIO(gridwalk(*arguments).stdout))
    other.to_csv(tmp_path / "diary.csv", index=False)
    assert "data.diary_date" in refusal(*arguments)
    told = gridwalk(*arguments, settings=[f"data.diary_date={dating}"]).stdout
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(told)), clean)


@pytest.mark.parametrize("command", ["prepare", "predict"])
def test_a_csv_output_replaces_only_its_like(command, tmp_path):
    sample("table").to_csv(data := tmp_path / "log.csv", index=False)
    spec, out = spec_of("table", tmp_path), tmp_path / "result.hdf5"
    gridwalk("run", spec, "--data", data, "--out", out)
    arguments = [command, out if command == "predict" else spec, "--data", data, "--out"]
    for original in (out, data, spec):
        shutil.copy(original, other := tmp_path / "other")
        assert "choose another --out" in refusal(*arguments, other)
        assert other.read_bytes() == original.read_bytes()
    for _ in range(2):
        gridwalk(*arguments, tmp_path / "own.csv")


def test_the_methods_count_the_rows_behind_a_balanced_score(tmp_path):
    gridwalk("run", "walking", "--only", "tree", "--out", out := tmp_path / "out.h5")
    predictions = table(out, "predictions")
    assert 0 < predictions.balanced.sum() < len(predictions)
    assert f" {predictions.balanced.sum()} rows over" in gridwalk("show", out, "--methods").stdout
    assert "rows before balancing" in gridwalk("show", out, "--format", "markdown").stdout
