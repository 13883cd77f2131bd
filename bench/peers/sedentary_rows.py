"""The sedentary study's rows in pandas, written from docs/sedentary.md and sharing no code with
gridwalk. Tests hold `gridwalk prepare` to it, and the benchmark times it.

All people's logs stand in one frame for each source, with `participant` and local `seconds`.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

BUILTIN_APPS = Path(__file__).resolve().parents[2] / "experiments" / "sedentary" / "apps.csv"
LEVELS = np.array(["active", "sedentary", "very_sedentary"], dtype=object)
ACTIVITIES = np.array(["stationary", "walking", "running", "unknown"], dtype=object)
SOUNDS = np.array(["silence", "voice", "noise", "unknown"], dtype=object)
WEEKDAYS = np.array(
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"], dtype=object
)
NUMBERS = ["radius", "latitude", "longitude", "after_last_deadline", "before_next_deadline"]
PACKAGE = "RUNNING_TASKS_topActivity_mPackage"
KEYS = ["participant", "bucket"]
DAY = 86_400
WEEK = 7 * DAY

Logs = dict[str, pd.DataFrame]


def seconds_of(times: pd.Series) -> np.ndarray:
    return times.to_numpy().astype("datetime64[s]").astype(np.int64)


def local_seconds(epoch: pd.Series, zone: str) -> np.ndarray:
    utc = pd.DatetimeIndex(epoch.to_numpy(np.int64).astype("datetime64[s]"), tz="UTC")
    return seconds_of(utc.tz_convert(zone).tz_localize(None))


def read_source(folder: Path, pattern: str, people: list[str], **options: object) -> pd.DataFrame:
    """Each person's file once its copied rows are dropped; empty if nobody has one."""
    frames = [
        pd.read_csv(path, skipinitialspace=True, index_col=False, **options)
        .drop_duplicates()
        .assign(participant=number)
        for number, person in enumerate(people)
        if (path := folder / pattern.format(person)).exists()
    ]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def label_apps(packages: pd.Series, tables: Sequence[Path]) -> pd.DataFrame:
    listed = pd.concat(map(pd.read_csv, tables)).drop_duplicates("package", keep="last")
    labels = {package: (name, category) for package, name, category in listed.to_numpy()}
    prefixes = sorted((key for key in labels if key.endswith("*")), key=len, reverse=True)

    def label(package: str) -> tuple[str, str]:
        keys = [package, *(key for key in prefixes if package.startswith(key[:-1]))]
        return next((labels[key] for key in keys if key in labels), (package, "unknown"))

    codes, distinct = pd.factorize(packages)
    return pd.DataFrame(map(label, distinct), columns=["name", "category"]).iloc[codes]


def read_education(folder: Path, people: list[str]) -> Logs:
    def minutes(clock: str) -> int:
        return 60 * int(clock[:2]) + int(clock[3:])

    timetable = json.loads((folder / "class_info.json").read_text())
    enrolled = [line.split(",") for line in (folder / "class.csv").read_text().splitlines()]
    courses = {people.index(row[0]): row[1:] for row in enrolled if row[0] in people}
    lessons = pd.DataFrame(
        [
            (person, course, timetable[course]["location"])
            + tuple((period["day"] - 1) * DAY + 60 * minutes(period[e]) for e in ("start", "end"))
            for person, taken in courses.items()
            for course in taken
            for period in timetable.get(course, {}).get("periods", [])
        ],
        columns=["participant", "course", "building", "begin", "end"],
    )
    counts = pd.read_csv(folder / "deadlines.csv").melt("uid")
    counts = counts[counts["uid"].isin(people) & (counts["value"] > 0)]
    deadlines = pd.DataFrame(
        {
            "participant": counts["uid"].map(people.index).astype(np.int64),
            "due": seconds_of(pd.to_datetime(counts["variable"])) + DAY,
        }
    )
    return {
        "enrolled": pd.DataFrame({"participant": list(courses)}),
        "lessons": lessons,
        "deadlines": deadlines.sort_values("due"),
    }


def read_logs(folder: Path, zone: str = "America/New_York") -> tuple[list[str], Logs]:
    """The people's names, and each source that any of them has."""
    people = sorted(path.stem[9:] for path in folder.glob("sensing/activity/activity_*.csv"))
    sensors = ["activity", "audio", "gps", "wifi_location"]
    spans = {"phonecharge": 3600, "phonelock": 3600, "dark": 3600, "conversation": 0}
    patterns = {name: f"sensing/{name}/{name}_{{}}.csv" for name in [*sensors, *spans]}
    patterns |= {"apps": "app_usage/running_app_{}.csv", "calendar": "calendar/calendar_{}.csv"}
    logs = {name: read_source(folder, pattern, people) for name, pattern in patterns.items()}
    logs["dining"] = read_source(folder, "dinning/{}.txt", people, names=["at", "place", "meal"])
    logs = {name: log for name, log in logs.items() if len(log.columns)}

    for name, log in logs.items():
        if name in spans:
            log["begin"] = local_seconds(log.iloc[:, 0] + spans[name], zone)
            log["finish"] = np.maximum(log["begin"], local_seconds(log.iloc[:, 1], zone))
        elif name == "dining":
            log["seconds"] = seconds_of(pd.to_datetime(log["at"]))
        else:
            log["seconds"] = local_seconds(log["time" if "time" in log else "timestamp"], zone)
    for name in {"activity", "audio"} & logs.keys():
        # Buckets are whole minutes, so the long logs are counted by the minute just once.
        log = logs[name]
        keys = [log["participant"], log["seconds"] // 60 * 60, log.iloc[:, 1].rename("code")]
        logs[name] = log.groupby(keys).size().rename("count").reset_index()
    if "wifi_location" in logs:
        codes, written = pd.factorize(logs["wifi_location"]["location"])
        names = [
            re.sub(r"^(?:in\[|(near)\[)([^;\]]*).*", r"\1 \2", text).strip() for text in written
        ]
        logs["wifi_location"]["place"] = np.array(names, dtype=object)[codes]
    if "apps" in logs:
        tables = [BUILTIN_APPS, *folder.glob("app_usage/apps.csv")]
        apps = logs["apps"].dropna(subset=PACKAGE)
        logs["apps"] = label_apps(apps[PACKAGE], tables).assign(
            participant=apps["participant"].to_numpy(), seconds=apps["seconds"].to_numpy()
        )
    if "calendar" in logs:
        events = logs["calendar"]
        starts = pd.to_datetime(events["DATE"] + " " + events["TIME"], format="%m/%d/%Y %I:%M %p")
        logs["calendar"] = events.assign(known=events["seconds"], seconds=seconds_of(starts))
    return people, logs | read_education(folder / "education", people)


class Buckets:
    """The variables of every bucket from `history` before a person's first sample to their last."""

    def __init__(self, logs: Logs, minutes: int, history: int = 4) -> None:
        self.logs = logs
        self.width = 60 * minutes
        activity = self.bucketed("activity")
        extents = activity.groupby("participant")["bucket"].agg(["min", "max"])
        ranges = [np.arange(first - history, last + 1) for first, last in extents.to_numpy()]
        self.person = np.repeat(extents.index.to_numpy(), [len(part) for part in ranges])
        self.index = pd.MultiIndex.from_arrays([self.person, np.concatenate(ranges)], names=KEYS)
        self.start = np.concatenate(ranges) * self.width
        self.table = pd.DataFrame(self.variables(activity), index=self.index)

    def variables(self, activity: pd.DataFrame) -> dict[str, np.ndarray]:
        clock = pd.to_datetime(self.start, unit="s")
        return {
            "level": self.levels(activity),
            "date_of_month": clock.day.to_numpy(),
            "day_of_week": WEEKDAYS[clock.dayofweek],
            "hour_of_day": clock.hour.to_numpy(),
            "minute_of_hour": clock.minute.to_numpy(),
            "activity_major": self.major("activity", "code", ACTIVITIES),
            "audio_major": self.major("audio", "code", SOUNDS),
            **self.positions(),
            "travel_state": self.major("gps", "travelstate"),
            "location_major": self.major("wifi_location", "place"),
            "is_charging": self.touched("phonecharge"),
            "is_locked": self.touched("phonelock"),
            "is_in_dark": self.touched("dark"),
            "is_in_conversation": self.touched("conversation"),
            "app_name_major": self.major("apps", "name"),
            "app_category_major": self.major("apps", "category"),
            "dining_place": self.or_else(self.major("dining", "place"), "none", "dining"),
            "dining_type": self.or_else(self.major("dining", "meal"), "none", "dining"),
            **self.courses(),
            **self.deadlines(),
            "has_calendar_event": self.booked(),
        }

    def bucketed(self, source: str) -> pd.DataFrame:
        log = self.logs[source]
        return log.assign(bucket=log["seconds"] // self.width)

    def missing(self) -> np.ndarray:
        return np.full(len(self.index), np.nan, dtype=object)

    def spread(self, values: pd.Series) -> np.ndarray:
        return values.reindex(self.index).to_numpy()

    def or_else(self, values: np.ndarray, word: str, source: str) -> np.ndarray:
        """Fills the gaps of the people who have the source."""
        recorded = self.logs[source]["participant"].unique() if source in self.logs else []
        return np.where(pd.isna(values) & np.isin(self.person, recorded), word, values)

    def flags(self, hits: pd.MultiIndex, source: str) -> np.ndarray:
        return self.or_else(np.where(self.index.isin(hits), "yes", self.missing()), "no", source)

    def levels(self, activity: pd.DataFrame) -> np.ndarray:
        known = activity[activity["code"] < 3]
        sums = known.assign(still=known["count"] * (known["code"] == 0)).groupby(KEYS)
        still, samples = sums["still"].sum(), sums["count"].sum()
        level = (10 * still > 9 * samples).astype(int) + (30 * still > 29 * samples)
        return self.spread(pd.Series(LEVELS[level], index=level.index))

    def major(self, source: str, column: str, names: np.ndarray | None = None) -> np.ndarray:
        if source not in self.logs:
            return self.missing()
        log = self.bucketed(source)
        groups = log.groupby([*KEYS, column])
        counts = groups["count"].sum() if "count" in log else groups.size()
        ranked = counts.sort_values(ascending=False, kind="stable").reset_index(name="count")
        best = ranked.drop_duplicates(KEYS).set_index(KEYS)[column]
        return self.spread(best if names is None else pd.Series(names[best], index=best.index))

    def positions(self) -> dict[str, np.ndarray]:
        fixes = self.bucketed("gps").dropna(subset=["latitude", "longitude"])
        groups = fixes.groupby(KEYS)[["latitude", "longitude"]]
        centres = groups.transform("mean")
        north = fixes["latitude"] - centres["latitude"]
        east = (fixes["longitude"] - centres["longitude"]) * np.cos(np.radians(centres["latitude"]))
        metres = 6_371_000 * np.radians(np.hypot(north, east))
        means = groups.mean()
        return {
            "radius": self.spread(fixes.assign(metres=metres).groupby(KEYS)["metres"].max()),
            "latitude": self.spread(means["latitude"]),
            "longitude": self.spread(means["longitude"]),
        }

    def touched(self, source: str) -> np.ndarray:
        if source not in self.logs:
            return self.missing()
        spans = self.logs[source]
        first = spans["begin"].to_numpy() // self.width
        counts = spans["finish"].to_numpy() // self.width - first + 1
        buckets = np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        people = np.repeat(spans["participant"].to_numpy(), counts)
        return self.flags(pd.MultiIndex.from_arrays([people, buckets]), source)

    def courses(self) -> dict[str, np.ndarray]:
        monday = -3 * DAY
        phase = (self.start - monday) % WEEK
        slots = pd.DataFrame({"participant": self.person, "phase": phase})
        pairs = slots.drop_duplicates().merge(self.logs["lessons"], on="participant")
        # No bucket of the paper's sizes runs from Sunday into a lesson on Monday.
        ends = np.minimum(pairs["end"], pairs["phase"] + self.width)
        pairs["shared"] = ends - np.maximum(pairs["begin"], pairs["phase"])
        ranked = pairs[pairs["shared"] > 0].sort_values(
            ["shared", "course"], ascending=[False, True]
        )
        main = slots.merge(ranked.drop_duplicates(["participant", "phase"]), how="left")
        return {
            "course_name": self.or_else(main["course"].to_numpy(object), "none", "enrolled"),
            "course_wifi": self.or_else(main["building"].to_numpy(object), "none", "enrolled"),
        }

    def deadlines(self) -> dict[str, np.ndarray]:
        ends = pd.DataFrame({"participant": self.person, "end": self.start + self.width})
        ordered = ends.sort_values("end")

        def distance(direction: str, exact: bool) -> np.ndarray:
            nearest = pd.merge_asof(
                ordered,
                self.logs["deadlines"],
                left_on="end",
                right_on="due",
                by="participant",
                direction=direction,
                allow_exact_matches=exact,
            ).set_index(ordered.index)
            return (nearest["due"] - nearest["end"]).abs().sort_index().to_numpy(float)

        return {
            "after_last_deadline": distance("backward", True),
            "before_next_deadline": distance("forward", False),
        }

    def booked(self) -> np.ndarray:
        if "calendar" not in self.logs:
            return self.missing()
        events = self.bucketed("calendar")
        known = events[events["known"] < (events["bucket"] + 1) * self.width]
        return self.flags(pd.MultiIndex.from_frame(known[KEYS]), "calendar")

    def row_positions(self) -> np.ndarray:
        """Of the buckets that have a level, as the next one has. Lag k lies k positions before."""
        rated = self.table["level"].notna().to_numpy()
        return np.flatnonzero(rated[:-1] & rated[1:])

    def rows(self, people: list[str], order: int) -> pd.DataFrame:
        """As `gridwalk prepare` writes them for the category `all`, but for the fold."""
        positions = self.row_positions()
        lags = [
            self.table.iloc[positions - lag]
            .reset_index(drop=True)
            .add_suffix(f"_lag{lag}" if lag else "")
            for lag in range(order)
        ]
        return pd.concat(lags, axis=1).assign(
            participant=np.array(people, dtype=object)[self.person[positions]],
            time=np.datetime_as_string(self.start[positions].astype("datetime64[s]")),
            target=self.table["level"].to_numpy()[positions + 1],
        )
