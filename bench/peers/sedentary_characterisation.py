"""The sedentary study's characterisation in pandas, written from docs/sedentary.md. Tests hold
gridwalk's tables to it, and the benchmark times it. It reads only the logs that it needs."""

import multiprocessing
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from sedentary_rows import (
    BUILTIN_APPS,
    LEVELS,
    PACKAGE,
    SOUNDS,
    WEEKDAYS,
    label_apps,
    local_seconds,
    read_education,
)

ZONE = "America/New_York"
WIDTH = 20 * 60
RESAMPLES = 2000
CONTEXTS = ["place", "place_type", "sound", "light", "app_category"]

Tables = dict[str, pd.DataFrame]


def read_log(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, skipinitialspace=True, index_col=False)


def count_codes(path: Path) -> pd.DataFrame:
    """For each bucket of an activity or audio log, its samples of each of the four codes."""
    times, codes = read_log(path).to_numpy().T
    samples = np.sort(times * 4 + codes, kind="stable")
    samples = samples[np.diff(samples, prepend=-1) > 0]
    # The zone's offsets are whole hours, so it is enough to move the buckets to local time.
    buckets = samples // (4 * WIDTH)
    cells = (buckets - buckets[0]) * 4 + (samples & 3)
    counts = np.bincount(cells, minlength=(buckets[-1] - buckets[0] + 1) * 4).reshape(-1, 4)
    starts = pd.Series((buckets[0] + np.arange(len(counts))) * WIDTH)
    by_bucket = pd.DataFrame(counts).groupby(local_seconds(starts, ZONE) // WIDTH).sum()
    return by_bucket[by_bucket.sum(axis=1) > 0]


def rate(counts: pd.DataFrame) -> pd.DataFrame:
    still, samples = counts[0], counts[0] + counts[1] + counts[2]
    grade = (10 * still > 9 * samples).astype(int) + (30 * still > 29 * samples)
    return pd.DataFrame({"level": still / samples, "grade": grade})[samples > 0]


def commonest(times: pd.Series, values: np.ndarray) -> pd.Series:
    log = pd.DataFrame({"bucket": local_seconds(times, ZONE) // WIDTH, "value": values})
    counts = log.groupby(["bucket", "value"]).size().sort_values(ascending=False, kind="stable")
    return counts.reset_index().drop_duplicates("bucket").set_index("bucket")["value"]


def light(path: Path, buckets: pd.Index) -> np.ndarray:
    spans = read_log(path).sort_values("start")
    first, last = (local_seconds(spans[edge], ZONE) // WIDTH for edge in ("start", "end"))
    reach = np.maximum.accumulate(np.concatenate([[-1], np.maximum(first, last)]))
    return np.where(reach[np.searchsorted(first, buckets, "right")] >= buckets, "dark", "bright")


def read_person(folder: Path, person: str) -> Tables:
    def sensed(name: str) -> Path:
        return folder / "sensing" / name / f"{name}_{person}.csv"

    counts = count_codes(sensed("activity"))
    buckets = rate(counts)
    tables = {"buckets": buckets, "hours": rate(counts.groupby(counts.index // 3).sum())}
    if sensed("audio").exists():
        sounds = count_codes(sensed("audio"))
        buckets["sound"] = pd.Series(SOUNDS[sounds.to_numpy().argmax(axis=1)], sounds.index)
    if sensed("wifi_location").exists():
        wifi = read_log(sensed("wifi_location")).drop_duplicates()
        codes, written = pd.factorize(wifi["location"])
        names = [re.sub(r"^(?:in\[|(near)\[)([^;\]]*).*", r"\1 \2", one).strip() for one in written]
        buckets["place"] = commonest(wifi["time"], np.array(names, dtype=object)[codes])
    if sensed("dark").exists():
        buckets["light"] = light(sensed("dark"), buckets.index)
    if (path := folder / "app_usage" / f"running_app_{person}.csv").exists():
        tasks = read_log(path).drop_duplicates().dropna(subset=PACKAGE)
        apps = label_apps(tasks[PACKAGE], [BUILTIN_APPS, *folder.glob("app_usage/apps.csv")])
        buckets["app_category"] = commonest(tasks["timestamp"], apps["category"].to_numpy())
        tables["apps"] = apps.groupby(["name", "category"]).size().reset_index(name="records")
    return {name: table.assign(participant=person) for name, table in tables.items()}


def read_people(folder: Path, processes: int = 1) -> Tables:
    """`buckets` of 20 minutes with their contexts, `hours`, and each person's `apps`."""
    people = sorted(path.stem[9:] for path in folder.glob("sensing/activity/activity_*.csv"))
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        parts = pool.map(partial(read_person, folder), people, chunksize=1)
    logs = {name: pd.concat(part[name] for part in parts if name in part) for name in parts[0]}
    buckets = logs["buckets"] = logs["buckets"].reset_index(drop=True)
    buckets["very_sedentary"] = (buckets["grade"] == 2).astype(float)
    if (path := folder / "sensing" / "wifi_location" / "places.csv").exists():
        types = buckets["place"].map(pd.read_csv(path).set_index("place")["type"])
        buckets["place_type"] = types.fillna("unknown").where(buckets["place"].notna())
    return logs | {"lessons": read_education(folder / "education", people)["lessons"]}


def correlate(known: pd.DataFrame, context: str, outcome: str) -> pd.DataFrame:
    """Each value's indicator against the outcome, from sums by person and value."""
    person, people = pd.factorize(known["participant"])
    code, values = pd.factorize(known[context])
    centred = (known[outcome] - known[outcome].mean()).to_numpy()
    cells = person * len(values) + code
    draws = np.random.default_rng(1).multinomial(
        len(people), np.full(len(people), 1 / len(people)), RESAMPLES
    )
    times = np.vstack([np.ones(len(people)), draws])
    inside, sums, squares = (
        times @ np.bincount(cells, weights, len(people) * len(values)).reshape(len(people), -1)
        for weights in (None, centred, centred**2)
    )
    count, total, square = (part.sum(axis=1, keepdims=True) for part in (inside, sums, squares))
    with np.errstate(invalid="ignore", divide="ignore"):
        spread = np.sqrt(inside * (1 - inside / count) * (square - total**2 / count))
        r = np.where(spread > 0, (sums - inside * total / count) / spread, np.nan)
    margin = norm.ppf(0.975) / np.sqrt(len(known) - 3)
    lowest, highest = np.quantile(np.nan_to_num(r[1:]), [0.025, 0.975], axis=0)
    return pd.DataFrame(
        {"context": context, "value": values, "outcome": outcome, "n": len(known), "r": r[0]}
        | {"low": np.tanh(np.arctanh(r[0]) - margin), "high": np.tanh(np.arctanh(r[0]) + margin)}
        | {"people_low": lowest, "people_high": highest}
    )


def count_levels(known: pd.DataFrame, context: str) -> pd.DataFrame:
    groups = known.groupby(context)
    grades = known.groupby([context, "grade"]).size().unstack(fill_value=0)
    counts = grades.reindex(columns=range(3), fill_value=0).set_axis(LEVELS, axis=1)
    counts = counts.assign(
        people=groups["participant"].nunique(),
        buckets=groups.size(),
        mean_level=groups["level"].mean(),
    )
    return counts.rename_axis("value").reset_index().assign(context=context)


def describe_times(hours: pd.DataFrame, lessons: pd.DataFrame) -> Tables:
    means = {"buckets": ("level", "size"), "mean_level": ("level", "mean")}
    hour = hours.index.to_numpy()
    week = hours.groupby((hour + 3 * 24) % 168).agg(**means).reindex(range(168))
    starts = np.arange(168)[:, None] * 3600
    meets = (lessons["begin"].to_numpy() < starts + 3600) & (lessons["end"].to_numpy() > starts)
    days = hours.assign(date=hour // 24).groupby(["participant", "date"]).agg(**means).reset_index()
    return {
        "level_by_hour": week.fillna({"buckets": 0}).assign(
            weekday=WEEKDAYS[week.index // 24], hour=week.index % 24, course_meetings=meets.sum(1)
        ),
        "level_by_day": days.assign(date=days["date"].to_numpy().astype("M8[D]").astype(str)),
    }


def characterise(logs: Tables) -> Tables:
    buckets = logs["buckets"]
    known = {name: buckets[buckets[name].notna()] for name in CONTEXTS if name in buckets}
    usage = {"people": ("participant", "nunique"), "records": ("records", "sum")}
    apps = logs["apps"].rename(columns={"name": "app"})
    return describe_times(logs["hours"], logs["lessons"]) | {
        "level_by_context": pd.concat(count_levels(rows, name) for name, rows in known.items()),
        "correlations": pd.concat(
            correlate(rows, name, outcome)
            for name, rows in known.items()
            for outcome in ("level", "very_sedentary")
        ),
        "apps": apps.groupby(["app", "category"]).agg(**usage).reset_index(),
        "app_categories": apps.groupby("category")
        .agg(apps=("app", "nunique"), **usage)
        .reset_index(),
    }


def assert_equal(ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
    """Exactly, but for rounding and for the chance in the intervals that resample people."""
    names = ["context", "value", "outcome", "participant", "date", "weekday", "hour"]
    keys = [name for name in [*names, "app", "category"] if name in theirs]
    both = ours.merge(theirs, on=keys, suffixes=("", "_peer"), validate="one_to_one")
    assert len(both) == len(ours) == len(theirs)
    for name in theirs.columns.difference(keys):
        if name.startswith("people_"):
            width = both["people_high"] - both["people_low"]
            assert ((both[name] - both[f"{name}_peer"]).abs() / width).mean() < 0.03, name
        else:
            np.testing.assert_allclose(both[name], both[f"{name}_peer"], 0, 1e-10, err_msg=name)
