"""Worked examples of BTP's rules, and the forms that logs and diaries take."""

import json
import random
from itertools import count

import pandas as pd
import pytest
from support import gridwalk, refusal, table

EVENING = "22:40 SON, 23:00 SOFF"
MORNING = "07:00 SON, 07:20 SOFF, 11:00 SON, 11:30 SOFF"
PLAIN = f"{EVENING}, {MORNING}"
SWITCHED_OFF = f"{EVENING}, 23:10 POFF, 06:50 PON, {MORNING}"
NO_SLEEP = "no screen-off period of 3 to 14 hours"

# The events of one day, from noon to noon, and its night. The gap allowed is 30 minutes at 03:00
# and 10 at 05:00.
EXAMPLES = {
    "plain": (PLAIN, "23:00-07:00"),
    "a glance at 3": (f"{EVENING}, 02:50 SON, 03:10 SOFF, {MORNING}", "23:00-07:00"),
    "the same glance at 5": (f"{EVENING}, 04:50 SON, 05:10 SOFF, {MORNING}", "23:00-04:50"),
    "a gap just short enough": (f"{EVENING}, 02:46 SON, 03:15 SOFF, {MORNING}", "23:00-07:00"),
    "a gap just too long": (f"{EVENING}, 02:45 SON, 03:15 SOFF, {MORNING}", "23:00-02:45"),
    "half an hour is no rest": (
        f"22:00 SON, 22:28 SOFF, 22:58 SON, 23:00 SOFF, {MORNING}",
        "23:00-07:00",
    ),
    "uses under a minute": (f"{PLAIN}, 23:20:10 SON, 23:20:40 SOFF", "23:22-07:00"),
    "nothing but glances": (
        "17:00 SON, 17:30 SOFF, 22:58 SON, 23:00 SOFF, 07:00 SON, 07:02 SOFF, 11:00 SON",
        "23:00-07:00",
    ),
    "a longer afternoon": (f"12:05 SON, 12:10 SOFF, {PLAIN}", "23:00-07:00"),
    "sleeping past noon": ("03:30 SON, 04:00 SOFF, +13:00 SON, +13:30 SOFF", "04:00-13:00"),
    "an alarm and a motion": (f"{EVENING}, 06:30 ALARM, 06:31 AA, {MORNING}", "23:00-06:30"),
    "an alarm slept through": (
        f"{EVENING}, 06:30 ALARM, 06:30 SON, 06:32 SOFF, {MORNING}",
        "23:00-07:00",
    ),
    "an alarm snoozed": (
        f"{EVENING}, 06:30 ALARM, 06:30 AA, 06:30 SON, 06:31 SOFF, 06:39 ALARM, 06:48 ALARM,"
        f" 06:49 AA, {MORNING}",
        "23:00-06:48",
    ),
    "up before the alarm": (f"{PLAIN}, 07:30 ALARM, 07:30 AA", "23:00-07:00"),
    "a message unread": (f"{EVENING}, 06:40 INT, 06:40 SON, 06:42 SOFF, {MORNING}", "23:00-07:00"),
    "a call taken": (
        f"{EVENING}, 06:40 INT, 06:40 SON, 06:40 AA, 06:42 SOFF, {MORNING}",
        "23:00-06:40",
    ),
    "a flat battery": (f"{EVENING}, 02:00 POFF, 06:58 PON, {MORNING}", "irregular power-off"),
    "a flat battery by day": (f"15:00 POFF, 19:00 PON, {PLAIN}", "23:00-07:00"),
    "a restart": (f"{EVENING}, 02:00 POFF, 02:03 PON, {MORNING}", "23:00-07:00"),
    "switched off once": (SWITCHED_OFF, "irregular power-off"),
    "an evening out": (
        f"17:00 SON, 17:30 SOFF, 18:00 AWAY, 01:00 HOME, 01:10 SON, 01:40 SOFF, {MORNING}",
        "01:40-07:00",
    ),
    "the same evening at home": (
        f"17:00 SON, 17:30 SOFF, 01:10 SON, 01:40 SOFF, {MORNING}",
        "17:30-01:10",
    ),
    "a night out": (f"20:00 AWAY, {PLAIN}, 10:00 HOME", "away from home"),
    "up all night": ("22:00 SON, 06:00 SOFF, 06:30 SON", NO_SLEEP),
    "untouched for 15 hours": (f"15:00 SON, 16:00 SOFF, {MORNING}", NO_SLEEP),
    "the log ends": (EVENING, "the log stops before waking"),
}


def events(*days, first="2024-01-15"):
    """A day of None has no data. A time marked with + lies in the next day."""
    rows = []
    for number, day in enumerate(days):
        for event in day.split(", ") if day else []:
            clock, code = event.split()
            later = number + (clock < "12:00")
            time = pd.Timestamp(f"{first} {clock.lstrip('+')}") + pd.Timedelta(days=later)
            rows.append((f"{time:%Y-%m-%d}", f"{time:%H:%M:%S}", code))
    return pd.DataFrame(sorted(rows), columns=["Date", "Moment", "Event"])


def night_in(row, prefix=""):
    times = [row[prefix + name][11:16] for name in ("bedtime", "wake_time")]
    return "-".join(times) if times[0] else "" if prefix else row["reason"]


def nights_in(result, prefix=""):
    return [night_in(row, prefix) for _, row in table(result, "nights").iterrows()]


@pytest.fixture
def run(tmp_path):
    """Runs the built-in spec on files, given by name as tables or texts, and gives the result."""
    folders = (tmp_path / str(number) for number in count())

    def run_on(files, *settings, refused=False):
        folder = next(folders)
        for name, content in files.items():
            path = folder / "logs" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else content.to_csv(index=False))
        command = ["run", "bedtime", "--data", folder / "logs", "--out", folder / "result.h5"]
        if refused:
            return refusal(*command, settings=settings)
        gridwalk(*command, settings=settings)
        return folder / "result.h5"

    return run_on


def notes_in(result):
    return " ".join(table(result, "notes")["note"])


def test_each_rule_on_one_night(run):
    people = [events(day).assign(participant=name) for name, (day, _) in EXAMPLES.items()]
    result = run({"events.csv": pd.concat(people)})
    nights = table(result, "nights").query("date == '2024-01-15'")
    found = {row["participant"]: night_in(row) for _, row in nights.iterrows()}
    assert found == {name: night for name, (_, night) in EXAMPLES.items()}
    gridwalk("validate", result)


def test_a_habitual_power_off_is_bed_and_wake_but_not_before_the_habit_is_known(run):
    flat = EXAMPLES["a flat battery"][0]
    result = run({"p.csv": events(SWITCHED_OFF, SWITCHED_OFF, SWITCHED_OFF, flat)})
    assert nights_in(result) == ["23:10-06:50"] * 3 + ["irregular power-off"]
    assert nights_in(result, "predicted_") == ["", "", "", "23:10-06:50"]


def test_times_around_midnight_average_to_midnight(run):
    days = [f"23:00 SON, {bedtime} SOFF, {MORNING}" for bedtime in ("23:50", "00:10", "00:00")]
    result = run({"p.csv": events(*days)})
    assert table(result, "nights")["predicted_bedtime"][2] == "2024-01-18T00:00:00+00:00"


def test_the_most_similar_day_foretells_the_night(run):
    busy = f"13:00 SON, 16:00 SOFF, 19:00 SON, 19:20 SOFF, 00:30 SON, 01:00 SOFF, {MORNING}"
    result = run({"p.csv": events(PLAIN, busy, PLAIN, PLAIN, busy)}, "space.prediction.k=1")
    assert nights_in(result, "predicted_")[3:] == ["23:00-07:00", "01:00-07:00"]


@pytest.mark.parametrize(
    ("date", "wake_time", "minutes"),
    [
        ("2024-03-09", "2024-03-10T07:00:00-04:00", 420),
        ("2024-11-02", "2024-11-03T07:00:00-05:00", 540),
    ],
)
def test_a_clock_change_night_has_its_true_length(run, date, wake_time, minutes):
    files = {
        "p.csv": events(PLAIN, first=date),
        "diary.csv": f"date,bedtime,wake\n{date},23:00,7:00",
    }
    result = run(files, "data.time_zone=America/New_York")
    night = table(result, "nights").iloc[0]
    assert (night["wake_time"], night["duration_minutes"]) == (wake_time, minutes)
    assert table(result, "trials").query("block == 'detection'")["duration_mae"].item() == 0


def test_a_day_with_no_data_is_no_night(run):
    result = run({"p.csv": events(PLAIN, EVENING, None, None, f"01:00 SON, 01:30 SOFF, {MORNING}")})
    assert nights_in(result) == ["23:00-07:00", "the log stops before waking", "01:30-07:00"]
    assert "Days with no data: 2." in notes_in(result)


def test_the_border_moves_for_those_who_sleep_by_day(run):
    log = events("08:30 SON, 09:00 SOFF, +16:00 SON, +16:30 SOFF, +22:00 SON")
    assert nights_in(run({"p.csv": log}, "data.day_border='00:00'")) == ["09:00-16:00"]


def test_unsorted_repeated_and_unpaired_events_are_handled_and_counted(run):
    log = events(f"{PLAIN}, 23:00 SOFF, 02:00 SOFF, 07:10 SON")
    result = run({"p.csv": pd.concat([log[4:], log[:4]])})
    assert nights_in(result) == ["23:00-07:00"]
    assert "1 out of order, which were sorted; 1 repeated and 2 unpaired" in notes_in(result)


def test_every_form_of_one_log_gives_the_same_nights(run):
    log = events(PLAIN, EXAMPLES["a glance at 3"][0], EXAMPLES["the same glance at 5"][0])
    records = log.to_dict("records")
    local = pd.to_datetime(log["Date"] + " " + log["Moment"])
    zoned = local.dt.tz_localize("America/New_York")
    epoch = zoned.map(lambda time: int(time.timestamp()))
    is_on = (log["Event"] == "SON").astype(int)
    files = {
        "csv.csv": log,
        "shuffled.csv": log.iloc[random.Random(1).sample(range(len(log)), len(log))],
        "twice.txt": log,
        "twice.csv": log,
        "lower.csv": log.assign(Event=log["Event"].str.lower(), Date=local.dt.strftime("%d.%m.%y")),
        "stamped.csv": pd.DataFrame({"time": local, "event": log["Event"]}),
        "utc.csv": pd.DataFrame({"time": zoned.dt.tz_convert("UTC"), "event": log["Event"]}),
        "list.json": json.dumps(records, indent=2),
        "lines.jsonl": "\n".join(map(json.dumps, records)),
        "any.json": json.dumps({"participant": "wrapped", "events": records}),
        "aware/screen.csv": pd.DataFrame({"timestamp": epoch * 1000, "screen_status": is_on}),
        "ios_screen.csv": pd.DataFrame({"timestamp": epoch, "screen_status": is_on + 2}),
    }
    nights = table(run(files, "data.time_zone=America/New_York"), "nights")
    spans = pd.DataFrame({"start": epoch[1:-1:2].to_numpy(), "end": epoch[2::2].to_numpy()})
    nights = pd.concat([nights, table(run({"phonelock_u01.csv": spans}), "nights")])
    people = {name: rows.to_numpy()[:, 1:].tolist() for name, rows in nights.groupby("participant")}
    assert len(people) == 12
    assert [night[2][11:] for night in people["csv"]] == ["07:00:00-05:00"] * 2 + ["04:50:00-05:00"]
    assert {name for name, rows in people.items() if rows != people["csv"]} == set()


def test_people_in_folders_of_their_own_are_never_merged(run):
    files = {"a/events.csv": events(PLAIN), "b/events.csv": events(SWITCHED_OFF)}
    assert "data.participant_pattern" in run(files, refused=True)
    result = run(files, "data.participant_pattern='([^/]+)/[^/]+$'")
    assert nights_in(result) == ["23:00-07:00", "irregular power-off"]


def test_awares_battery_table_joins_its_screen_table(run):
    evening = 1705359600  # 23:00 in UTC
    files = {
        "a_screen.csv": f"time,screen_status\n{evening},0\n{evening + 8 * 3600},1",
        "a_battery.csv": f"time,battery_status\n{evening + 3600},-1\n{evening + 7 * 3600},-3",
    }
    assert nights_in(run(files)) == ["irregular power-off"]
    awake = "time,screen_status\n" + "".join(f"{evening + 900 * n},{n % 2}\n" for n in range(30))
    assert "set data.time_zone" in run({"screen.csv": awake}, refused=True)


@pytest.mark.parametrize(
    ("diary", "settings"),
    [
        ("date,bedtime,wake_time\n2024-01-15,00:10,7:00\n2024-01-16,,", []),
        ("Date;Bed time;Wake time\n16/01/2024;12:10 AM;7:00 AM", ["data.diary_date=morning"]),
        ("id,sleep_start,sleep_end\np,2024-01-16 00:10,2024-01-16 07:00", []),
        ("date,duration\n2024-01-15,410\n2024-01-15,30", []),
        ("date,duration\n2024-01-15,6:50", []),
        ("date,sleep_hours\n2024-01-15,6.8333333333", []),
    ],
)
def test_the_forms_of_a_diary(run, diary, settings):
    result = run({"p.csv": events(PLAIN, PLAIN), "diary.csv": diary}, *settings)
    trial = table(result, "trials").query("block == 'detection'").iloc[0]
    assert trial["duration_mae"] == pytest.approx(70)
    assert trial[table(result, "metrics")["name"][0]] == pytest.approx(70)


def test_a_setting_gains_nothing_by_dropping_a_night(run):
    early = "19:00 SON, 20:00 SOFF, 00:30 SON"
    result = run({"p.csv": events(early), "diary.csv": "date,bed,wake\n2024-01-15,20:00,0:30"})
    scores = table(result, "trials").query("block == 'deepest'").set_index("deepest")
    assert scores.loc[840, ["bedtime_mae", "coverage"]].tolist() == [0, 1]
    assert scores.loc[1020, ["bedtime_mae", "coverage"]].tolist() == [180, 0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("q.csv", "Date,Moment,Event\n2024-01-15,22:00:00,SUN", 'line 2, column 3 "Event": "SUN"'),
        ("q.csv", "time,event\n2024-01-15 22:00:00,SON\n2024-01-15 22:61:00,SOFF", "line 3"),
        ("q.json", '[{"time": "2024-01-15 22:00", "event": "X"}]', 'record 1, key "event"'),
        (
            "q.json",
            '[\n{"time": "2024-01-15 22:00", "ev',
            "line 2, character 33: this is not valid",
        ),
        ("screen.csv", "time,screen_status\n1705359600,7", "no status of AWARE's"),
        ("diary.csv", "date,bedtime,wake\n2024-01-15,23:00,22:00", "not within 20 hours"),
        ("diary.csv", "date,bedtime,wake\n2023-01-15,23:00,7:00", "none of the diary's 1 nights"),
    ],
)
def test_bad_input_is_named(run, name, text, message):
    refused = run({"p.csv": events(PLAIN), name: text}, refused=True)
    assert name in refused
    assert message in refused
