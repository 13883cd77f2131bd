"""Input past a limit is refused at once, and a stray date costs nothing, under caps."""

import gzip
import resource
import subprocess

import pandas as pd
import pytest
from samples import BLOCKS, sample, spec_of
from support import command

pytestmark = pytest.mark.unsanitized
MIB = 2**20


def capped(*arguments):
    """With 400 MiB of memory, and 5 s of processor time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * MIB, 400 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    run = command(*arguments, "--threads", 1)
    return subprocess.run(run, capture_output=True, text=True, timeout=60, preexec_fn=cap)


def rows(count, row):
    return "".join(row.format(index, index % 2) for index in range(count))


PAST_A_LIMIT = {
    "line.csv": ("table", lambda: "x,target\n1," + "a" * 17 * MIB, "limit of 16 MiB"),
    "quote.csv": ("table", lambda: 'x,target\n1,"' + "a,\n" * 6 * MIB, "a quote opens"),
    "columns.csv": ("cluster", lambda: "x," * 2_000_000 + "x\n1\n", "limit of 100,000 columns"),
    "blank.csv": (
        "cluster",
        lambda: rows(5000, "x{},") + "y\n" + "1\n" * MIB,
        "the row ends after",
    ),
    "levels.csv": ("table", lambda: "x,target\n" + rows(300_000, "w{},{}\n"), "10000 categories"),
    "keys.json": ("table", lambda: rows(100_000, '{{"k{}": {}}}\n'), "limit of 1000"),
    "objects.json": ("table", lambda: '{"a":' * 2 * MIB, "limit of 32 levels"),
    "lists.json": ("table", lambda: "[" * 10 * MIB, "holds a list"),
    "shared.json": (
        "table",
        lambda: '{"a": "' + "a" * MIB + '", "rows": [' + "{}," * 10_000 + "{}]}",
        "limit of 8 GiB",
    ),
    "nested.xml": ("walking", lambda: "<HealthData>" + "<a>" * 4 * MIB, "limit of 32 levels"),
    "long.xml": ("walking", lambda: '<HealthData><a b="' + "c" * 18 * MIB, "limit of 16 MiB"),
    "entities.xml": (
        "walking",
        lambda: '<!DOCTYPE HealthData [<!ENTITY a "&a;&a;">]><HealthData>&a;</HealthData>',
        "undefined entity",
    ),
    "years.csv": ("walking", lambda: "time,steps\n9999-01-01 10:00,5\n", "years 1900 to 2199"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused(tmp_path, name):
    study, text, cause = PAST_A_LIMIT[name]
    (tmp_path / name).write_text(text())
    result = capped("plan", spec_of(study, tmp_path), "--data", tmp_path / name)
    assert result.returncode == 2, result.stderr
    assert name in result.stderr
    assert cause in result.stderr


def test_a_file_is_refused_before_it_is_held(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(9 * 2**30)  # which takes no room on the disk
    assert "limit of 8 GiB" in capped("plan", "table", "--data", tmp_path / "huge.csv").stderr
    (tmp_path / "zeros.csv.gz").write_bytes(gzip.compress(bytes(MIB)) * 2_000)
    assert "zero byte" in capped("plan", "table", "--data", tmp_path / "zeros.csv.gz").stderr


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        (
            "".join(
                f"{key} = {list(range(1, 201))}\n" for key in ("epochs", "patience", "batch_size")
            ),
            "the limit is 1000000",
        ),
        ("widths = " + "[\n" * 100_000, "nested"),
        ("a." * 100_000 + "a = 1", "at most 10000 characters"),
    ],
    ids=["grid", "lists", "keys"],
)
def test_a_spec_past_a_limit_is_refused(tmp_path, block, cause):
    (tmp_path / "spec.toml").write_text(f'study = "table"\n[[space]]\nmodel = "mlp"\n{block}')
    result = capped("plan", tmp_path / "spec.toml")
    assert result.returncode == 2, result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize("study", [study for study in BLOCKS if study != "cluster"])
def test_stray_dates_take_no_room_for_the_years_between(tmp_path, study):
    # With this many people, even a byte for each minute of those years would pass the cap.
    own = sample(study).query("participant == '007'")
    strays = own.head(2).assign(time=pd.to_datetime(["1970-01-01 00:00", "2099-12-31 10:00"]))
    people = [pd.concat([own, strays]).assign(participant=f"p{index}") for index in range(8)]
    pd.concat(people).to_csv(tmp_path / "log.csv", index=False)
    out = tmp_path / "out.h5"
    result = capped("run", spec_of(study, tmp_path), "--data", tmp_path / "log.csv", "--out", out)
    assert result.returncode == 0, result.stderr
    assert out.stat().st_size < 2 * MIB
