"""`gridwalk prepare sedentary` against an independent pandas version, and on awkward input."""

import gzip
import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from sedentary_rows import NUMBERS, Buckets, read_logs
from support import DATA, gridwalk, needs_data

# Midnight in New York before the clock changes of 2013, and on a day in winter.
SPRING, AUTUMN, WINTER = 1362891600, 1383451200, 1358226000


def prepare(data, out, minutes=20, order=1, settings=(), **how):
    block = {"bucket_minutes": minutes, "category": "all", "order": order}
    changes = [*(f"space.naive_bayes.{key}={value}" for key, value in block.items()), *settings]
    arguments = ["--data", data, "--only", "naive_bayes", "--out", out]
    return gridwalk("prepare", "sedentary", *arguments, settings=changes, **how)


def rows_of(data, scratch, **options):
    prepare(data, scratch / "rows.csv", **options)
    return pd.read_csv(scratch / "rows.csv", dtype=str, keep_default_na=False)


def assert_as_in_pandas(folder, scratch, sizes):
    people, logs = read_logs(folder)
    for minutes in sizes:
        ours = rows_of(folder, scratch, minutes=minutes, order=2).drop(columns="fold")
        expected = Buckets(logs, minutes).rows(people, order=2)
        assert sorted(ours.columns) == sorted(expected.columns)
        assert len(ours.columns) == 3 + 2 * 25
        for name, column in expected.items():
            message = f"{name} at {minutes} minutes"
            if name.removesuffix("_lag1") in NUMBERS:
                numbers = pd.to_numeric(ours[name])
                np.testing.assert_allclose(numbers, column, 1e-9, 1e-6, err_msg=message)
            else:
                assert ours[name].tolist() == column.fillna("").astype(str).tolist(), message


@pytest.fixture(scope="module")
def students(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic") / "students"
    gridwalk("synth", "sedentary", "--out", folder)
    return folder


def test_all_contexts_of_synthetic_students_in_winter_and_over_the_spring_change(
    students, tmp_path
):
    assert_as_in_pandas(students, tmp_path, [7, 50, 360])


@needs_data("studentlife")
def test_all_contexts_of_real_students(tmp_path):
    assert_as_in_pandas(DATA / "studentlife", tmp_path, [20, 50, 360])


def test_no_context_looks_past_its_bucket(students, tmp_path):
    """The rows up to a moment stay the same if the logs are cut there, as the phone held them."""
    moment = SPRING + 40 * 3600  # 17:00 on the next day
    cut = shutil.copytree(students, tmp_path / "cut")
    for path in [*cut.glob("sensing/*/*_u*"), *cut.glob("*/running_*"), *cut.glob("calendar/*")]:
        log = pd.read_csv(path, index_col=False, float_precision="round_trip")
        times = log["timestamp"] if "timestamp" in log else log.iloc[:, 0]
        if len(log.columns) == 2 and "end" in log.columns[1]:
            log.iloc[:, 1] = np.minimum(log.iloc[:, 1], moment - 1)
            shortest = 0 if path.parent.name == "conversation" else 3600
            log = log[log.iloc[:, 1] - times >= shortest]
        else:
            # The next bucket's activity stays, since it is the target.
            log = log[times < moment + (1200 if path.parent.name == "activity" else 0)]
        log.to_csv(path, index=False)
    for path in cut.glob("dinning/*"):
        meals = path.read_text().splitlines(keepends=True)
        path.write_text("".join(meal for meal in meals if meal < "2013-03-11 17:00"))

    known = rows_of(cut, tmp_path).drop(columns="fold")
    whole = rows_of(students, tmp_path).drop(columns="fold")
    assert known["time"].max() == "2013-03-11T16:40:00"
    assert known.equals(whole[whole["time"] <= known["time"].max()].reset_index(drop=True))


def write_night(path, midnight):
    """A sample every ten minutes for five hours, from three people."""
    times = np.arange(midnight, midnight + 5 * 3600, 600)
    rows = [f"{person},{time},{time // 600 % 2}\n" for person in "abc" for time in times]
    path.write_text("participant,time,activity\n" + "".join(rows))
    return path


@pytest.fixture(scope="module")
def slim_zones(tmp_path_factory):
    """Zone files that list no change after 2007, and leave the later ones to a rule."""
    folder = tmp_path_factory.mktemp("zones")
    zic = shutil.which("zic", path=f"{os.environ['PATH']}:/usr/sbin")
    subprocess.run([zic, "-b", "slim", "-d", folder, "/usr/share/zoneinfo/tzdata.zi"], check=True)
    return folder


@pytest.mark.parametrize(
    ("midnight", "day", "hours"),
    [
        (WINTER, "2013-01-15", [0, 1, 2, 3]),
        (SPRING, "2013-03-10", [0, 3, 4]),
        (AUTUMN, "2013-11-03", [0, 1, 2]),
    ],
)
def test_local_hours_with_any_zone_files_and_any_tz(midnight, day, hours, slim_zones, tmp_path):
    data = write_night(tmp_path / "night.csv", midnight)
    for environment in [{"TZ": "Asia/Kolkata"}, {"TZ": "nonsense", "TZDIR": str(slim_zones)}]:
        zone = ["data.time_zone=America/New_York"]
        rows = rows_of(data, tmp_path, minutes=60, settings=zone, environment=environment)
        assert rows["time"].tolist() == 3 * [f"{day}T{hour:02}:00:00" for hour in hours]


def test_shuffled_copied_and_packed_rows_give_the_same(students, tmp_path):
    untidy = shutil.copytree(students, tmp_path / "untidy")
    random = np.random.default_rng(1)
    for path in untidy.glob("*/**/*_u01.csv"):
        header, *rows = path.read_text().splitlines()
        lines = [header, *random.permutation(rows + rows[::3])]
        path.with_suffix(".CSV.gz").write_bytes(gzip.compress("\r\n".join(lines).encode(), 1))
        path.unlink()
    assert rows_of(untidy, tmp_path).equals(rows_of(students, tmp_path))


def test_people_with_no_rows_are_left_out_and_counted(students, tmp_path):
    folder = shutil.copytree(students, tmp_path / "more")
    (folder / "sensing/activity/activity_u90.csv").write_text("timestamp, activity inference\n")
    (folder / "sensing/activity/activity_u91.csv").write_text(f"time,activity\n{SPRING},3\n")
    result = prepare(folder, tmp_path / "rows.csv")
    assert "2 at 20 minutes" in result.stderr
    assert pd.read_csv(tmp_path / "rows.csv")["participant"].nunique() == 6


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,activity\n2024-01-15 09:00,0\n2024-01-15 09", "line 3, column 2"),
        ("time,activity\n2024-01-15 09:00,swimming\n", '"swimming" is none of stationary'),
        ("time,activity\n1705309200,0\n", "set data.time_zone"),
        ("time,activity\n1/2/2024 09:00,0\n", "set data.date_order"),
        ("time,steps\n2024-01-15 09:00,0\n", "data.columns.activity"),
        ("time,activity\n2024-01-15 09:00,0\n2024-01-16 09:00,0\n", "nothing to predict"),
        ("time,activity\n", "no row below the header"),
    ],
)
def test_bad_input_gets_one_message_that_names_the_file(text, cause, tmp_path):
    data = tmp_path / "log.csv"
    data.write_text(text)
    result = prepare(data, tmp_path / "rows.csv", status=2)
    [message] = result.stderr.splitlines()
    assert "log.csv" in message
    assert cause in message
    assert not (tmp_path / "rows.csv").exists()
