"""The exports of Fitbit and Apple Health give the rows that a plain table of them gives."""

import gzip
import io
import json

import pandas as pd
import pytest
from samples import prepare, sample

ZONE = "America/New_York"
IN_ZONE = [f"data.time_zone={ZONE}"]
MINUTE = pd.Timedelta(minutes=1)
TYPES = {"steps": "StepCount", "heart_rate": "HeartRate", "calories": "ActiveEnergyBurned"}
# With an unclosed declaration, as iOS 16 writes it.
PROLOGUE = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE HealthData [
<!ATTLIST VisionPrescription type CDATA #REQUIRED
<!ELEMENT RightEye EMPTY>
]>
<HealthData locale="en_US">
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def record(signal, start, span, value, source="Watch", unit="kcal"):
    start, end = (
        time.tz_localize(ZONE).tz_convert("Europe/Rome") for time in (start, start + span)
    )
    return (
        f'<Record type="HKQuantityTypeIdentifier{TYPES[signal]}" sourceName="{source}" '
        f'unit="{unit}" startDate="{start:%F %T %z}" endDate="{end:%F %T %z}" value="{value}">'
        '<MetadataEntry key="note" value="a\vb"/></Record>\n'
    )


def health_data(records):
    return PROLOGUE + "".join(records) + "</HealthData>\n"


def as_apple(own, folder):
    """A phone counts a little less than the watch, at the same times."""
    records = []
    for signal in TYPES.keys() & own.columns:
        for time, value in zip(own["time"], own[signal], strict=True):
            records.append(record(signal, time, MINUTE, value))
            if signal == "steps":
                records.append(record(signal, time + MINUTE / 6, MINUTE / 2, value * 0.9, "Phone"))
    nested = f"<Correlation>{record('steps', own['time'].iloc[0], MINUTE, 999)}</Correlation>"
    write(folder / "apple_health_export/Exportación.xml", health_data([*records, nested]))
    write(folder / "apple_health_export/export_cda.xml", "<ClinicalDocument/><component/>")
    write(folder / "apple_health_export/electrocardiograms/ecg.csv", "time,steps\nsome,words\n")


def as_fitbit(own, folder):
    folder /= "Takeout/Fitbit"
    for signal in TYPES.keys() & own.columns:
        for day, rows in own.groupby(own["time"].dt.date):
            times = rows["time"].dt.tz_localize(ZONE)
            times = times if signal == "calories" else times.dt.tz_convert("UTC")
            values = [
                {"bpm": value, "confidence": 2} if signal == "heart_rate" else str(value)
                for value in rows[signal]
            ]
            pairs = zip(times.dt.strftime("%m/%d/%y %T"), values, strict=True)
            text = json.dumps([{"dateTime": time, "value": value} for time, value in pairs])
            write(folder / f"Global Export Data/{signal}-{day}.json", text)
    write(folder / "Global Export Data/steps-2020-01-01.json", "[]")
    write(folder / "Global Export Data/sleep-2024-01-10.json", '[{"levels": {"data": []}}]')
    write(folder / "Your Profile/Profile.csv", f"id,timezone\nX,{ZONE}\n")
    own.drop(columns="participant").to_csv(
        write(folder / "Physical Activity_GoogleData/steps_2024-01-01.csv", ""), index=False
    )


def minutes_of(study):
    frame = sample(study)
    if study != "activeness":
        return frame
    # An export has a total for each minute, so the 15 minutes of a row get their own.
    frame = frame[frame["time"] < frame["time"].min() + pd.Timedelta(days=2.2)]
    later = [frame.assign(time=frame["time"] + step * MINUTE) for step in range(15)]
    return pd.concat(later).query("participant == '007'").sort_values("time")


@pytest.mark.parametrize("study", ["walking", "activeness", "patterns"])
def test_exports_give_the_rows_of_a_plain_table(tmp_path, study):
    frame = minutes_of(study)
    frame.to_csv(tmp_path / "plain.csv", index=False)
    expected = prepare(study, tmp_path, tmp_path / "plain.csv", settings=IN_ZONE).stdout
    for save, settings in ((as_apple, IN_ZONE), (as_fitbit, [])):
        for name, own in frame.groupby("participant"):
            save(own, tmp_path / save.__name__ / name)
        result = prepare(study, tmp_path, tmp_path / save.__name__, settings=settings)
        is_same = result.stdout == expected
        assert is_same, result.stderr


@pytest.mark.parametrize("study", ["walking", "activeness", "patterns"])
def test_the_devices_of_a_table_are_not_added_up(tmp_path, study):
    watch = sample(study).assign(source="watch")
    phone = watch[["participant", "time"]].assign(source="phone", steps=watch["steps"] * 0.95)
    phone["time"] += MINUTE / 6
    watch.to_csv(tmp_path / "one.csv", index=False)
    pd.concat([watch, phone]).to_csv(tmp_path / "both.csv", index=False)
    one, both = (prepare(study, tmp_path, tmp_path / name) for name in ("one.csv", "both.csv"))
    is_same = one.stdout == both.stdout
    assert is_same, both.stderr


def daily(record_of_day):
    return [one for day in pd.date_range("2024-01-08", periods=14) for one in record_of_day(day)]


def test_steps_are_shared_out_over_their_minutes_and_a_phone_fills_in(tmp_path):
    hour = pd.Timedelta(hours=1)
    records = daily(
        lambda day: [
            record("steps", day + 8 * hour, 6 * MINUTE, 360),
            # Added up, these two would be a walk.
            record("steps", day + 12 * hour, 8 * MINUTE, 320),
            record("steps", day + 12 * hour + MINUTE, 8 * MINUTE, 400, "Phone"),
            record("steps", day + 17 * hour, 5 * MINUTE, 500, "Phone"),
            record("steps", day, 24 * hour, 1_300 + day.day, "App"),
        ]
    )
    path = tmp_path / "ann.xml.gz"
    path.write_bytes(gzip.compress(health_data(records * 2).encode()))

    def rows_of(study):
        return pd.read_csv(io.StringIO(prepare(study, tmp_path, path, settings=IN_ZONE).stdout))

    rows = rows_of("walking")
    assert set(rows["participant"]) == {"ann"}
    assert set(rows.query("target == 1")["hour"]) == {6, 7, 8, 15, 16, 17}
    assert set(rows_of("patterns")["monday"]) == {1_308, 1_315}


@pytest.mark.parametrize(("span", "kind"), [("1h", "hourly totals"), ("1D", "daily totals")])
def test_coarse_totals_are_refused_where_minutes_are_needed(tmp_path, span, kind):
    times = pd.date_range("2024-01-08", "2024-01-22", freq=span)
    records = [record("steps", time, pd.Timedelta(span), 900 + time.day) for time in times]
    apple = write(tmp_path / "ann.xml", health_data(records))
    text = json.dumps([{"dateTime": f"{time:%m/%d/%y %T}", "value": time.day} for time in times])
    fitbit = write(tmp_path / "bob/steps-2024-01-08.json", text)
    for path in (apple, fitbit):
        for study in ("walking", "activeness"):
            message = prepare(study, tmp_path, path, settings=IN_ZONE, status=2).stderr
            assert f"{path.name}: most of its steps are {kind}" in message
        prepare("patterns", tmp_path, path, settings=IN_ZONE)


STEP = record("steps", pd.Timestamp("2024-01-08 10:00"), MINUTE, 50)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("export.xml", PROLOGUE + STEP + STEP[:60], "line 8: this is not valid XML"),
        ("export.xml", health_data([STEP.replace('"50"', '"-5"')]), 'line 7: value "-5"'),
        ("export.xml", health_data([STEP.replace("01-08", "02-30")]), "line 7: startDate"),
        ("export.xml", health_data([STEP.replace("16:01", "15:01")]), "ends before it starts"),
        ("other.xml", "<gpx/>", "not the export.xml of Apple Health"),
        ("export.zip", "PK\3\4\0", "zip archive"),
        ("steps-2024-01-08.json", '[{"dateTime": "01/08/24", "value": 1}]', "set data.time_zone"),
    ],
    ids=["cut", "value", "date", "span", "xml", "zip", "zone"],
)
def test_a_bad_export_is_named(tmp_path, name, text, message):
    refused = prepare("walking", tmp_path, write(tmp_path / name, text), status=2).stderr
    assert f"{name}: " in refused
    assert message in refused


def test_exports_under_one_name_may_be_of_two_people(tmp_path):
    for site in ("north", "south"):
        as_apple(sample("walking").query("participant == '007'"), tmp_path / site / "p1")
    assert "one person or two" in prepare("walking", tmp_path, tmp_path, status=2).stderr
    by_site = ["data.participant_pattern='([^/]+/p1)/'"]
    assert "south/p1" in prepare("walking", tmp_path, tmp_path, settings=by_site).stdout


def test_a_numbered_copy_of_an_exports_folder_names_nobody(tmp_path):
    write(tmp_path / "apple_health_export 2/export.xml", health_data([STEP]))
    assert "a folder with their id" in prepare("walking", tmp_path, tmp_path, status=2).stderr


def test_the_account_name_in_an_older_fitbit_archive_is_not_the_participant(tmp_path):
    for person, own in sample("walking").groupby("participant"):
        as_fitbit(own, tmp_path / person)
        account = tmp_path / f"exports/{person}/MyFitbitData/JohnSmith{person}"
        account.mkdir(parents=True)
        made = tmp_path / person / "Takeout/Fitbit"
        (made / "Global Export Data").rename(account / "Physical Activity")
        (made / "Your Profile").rename(account / "Personal & Account")
    rows = prepare("walking", tmp_path, tmp_path / "exports").stdout
    assert set(pd.read_csv(io.StringIO(rows), dtype=str).participant) == {"007", "012"}
