"""Every study makes the same rows of a table, however it was saved."""

import gzip

import pandas as pd
import pytest
from samples import BLOCKS, prepare, sample, spec_of
from support import gridwalk

ZONE = "America/New_York"


def with_times(frame, spell):
    return frame.assign(time=spell(frame["time"].dt)) if "time" in frame else frame


def from_a_german_spreadsheet(frame, folder):
    frame = with_times(frame, lambda time: time.strftime("%d.%m.%Y %H:%M"))
    text = frame.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    empty = ";" * (frame.shape[1] - 1) + "\r\n"
    (folder / "log.csv").write_text("\ufeffExport 2024" + 2 * empty + text + empty, newline="")


def as_gzipped_epochs(frame, folder):
    frame = with_times(
        frame, lambda time: time.tz_localize(ZONE).map(lambda one: one.value // 10**6)
    )
    (folder / "log.tsv.gz").write_bytes(gzip.compress(frame.to_csv(index=False, sep="\t").encode()))


def quoted_with_offsets(frame, folder):
    frame = with_times(frame, lambda time: time.tz_localize(ZONE).dt.tz_convert("Asia/Kolkata"))
    groups = "Who" + "," * (frame.shape[1] - 1) + "What\n"
    (folder / "log.csv").write_text(groups + frame.to_csv(index=False, quoting=1))


def a_file_each_with_the_date_apart(frame, folder):
    if "time" in frame:
        frame.insert(1, "DATE", frame["time"].dt.strftime("%m/%d/%Y"))
        frame = with_times(frame, lambda time: time.strftime("%I:%M:%S %p"))
    for name, own in frame.rename(columns={"participant": " Subject ID "}).groupby(" Subject ID "):
        own.to_csv(folder / f"{name}.csv", index=False)
    (folder / "notes.pdf").write_bytes(b"%PDF\0")
    (folder / "config.json").write_text('{"a": [[1]]}')


FORMS = [
    from_a_german_spreadsheet,
    as_gzipped_epochs,
    quoted_with_offsets,
    a_file_each_with_the_date_apart,
]


def rows_of(study, folder, save):
    folder.mkdir()
    save(sample(study), folder)
    return prepare(study, folder, folder, settings=[f"data.time_zone={ZONE}"]).stdout


@pytest.mark.parametrize("study", BLOCKS)
def test_saved_forms_give_the_rows_of_a_clean_file(tmp_path, study):
    def clean(frame, folder):
        frame.to_csv(folder / "log.csv", index=False)

    def shuffled(frame, folder):
        clean(frame.sample(frac=1, random_state=1), folder)

    expected = rows_of(study, tmp_path / "clean", clean)
    assert "007" in expected
    assert len(expected.splitlines()) > 5
    # `table` and `cluster` keep the order of their rows.
    for save in FORMS if study in ("table", "cluster") else [*FORMS, shuffled]:
        is_same = rows_of(study, tmp_path / save.__name__, save) == expected
        assert is_same, save.__name__


@pytest.mark.parametrize("study", [study for study in BLOCKS if study != "cluster"])
def test_an_open_order_of_day_and_month_names_the_setting(tmp_path, study):
    frame = sample(study).assign(time=pd.Timestamp("2024-03-04 10:00"))
    frame.to_csv(tmp_path / "log.csv", index=False, date_format="%d/%m/%Y %H:%M")
    message = prepare(study, tmp_path, tmp_path / "log.csv", status=2).stderr
    assert "log.csv: line 2" in message
    assert "data.date_order" in message


def test_the_notes_name_columns_that_are_left_out_or_suspect(tmp_path):
    frame = sample("table")
    frame["visitId"] = frame.index * 37 % 1009
    frame["lipid"] = frame.index * 37 % 1009
    frame["discharged"] = frame["outcome"].map({"n": "home", "y": "ward"})
    frame["note"] = "one\ntwo"
    frame.to_csv(tmp_path / "log.csv", index=False)
    notes = prepare("table", tmp_path, tmp_path / "log.csv", settings=["data.ignore=note"]).stderr
    assert 'Input "visitId" looks like an id' in notes
    assert 'Input "lipid"' not in notes
    assert 'Input "discharged" alone gives the target away' in notes
    assert 'or as row numbers (1): "note"' in notes


@pytest.mark.parametrize("study", ["table", "cluster", "sedentary"])
def test_plan_points_out_row_numbers(tmp_path, study):
    sample(study).to_csv(tmp_path / "log.csv", index_label="row")
    plan = gridwalk("plan", spec_of(study, tmp_path), "--data", tmp_path / "log.csv").stdout
    assert [line.split()[1] for line in plan.splitlines() if "like an id" in line] == ['"row"']
