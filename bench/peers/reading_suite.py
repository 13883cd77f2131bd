"""Reading raw files, times parsed, against pandas. gridwalk's time is a study's whole reader, with
its checks, hashes and joins. pandas only reads, and is told each time format and each category."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SCRATCH, Row, duration, fastest, google_benchmark, speedup

TARGET = 3
ISO = "%Y-%m-%d %H:%M:%S"
US = "%m/%d/%Y %I:%M:%S %p"
FITBIT = "%m/%d/%y %H:%M:%S"
APPLE = "%Y-%m-%d %H:%M:%S %z"


def made(name: str, write: Callable[[Path], object]) -> Path:
    """The inputs are seeded, so those of an earlier run serve again."""
    path = SCRATCH / "reading" / name
    whole = path.with_name(f"{name}.whole")
    if not whole.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path)
        whole.touch()
    return path


def compare(work: str, study: str, path: Path, peer: Callable[[], int]) -> Iterator[Row]:
    """`peer` gives the rows that it read, and gridwalk must have read as many."""
    environment = {"GRIDWALK_READ": study, "GRIDWALK_READ_PATH": str(path)}
    seconds = {}
    rows = peer()
    for threads in (1, 2):
        runs = [google_benchmark("reading_bench", f"/{threads}/", environment)[0] for _ in range(3)]
        assert f" {rows}" in runs[0]["label"], (rows, runs[0]["label"])
        seconds[threads] = min(run["seconds"] for run in runs)
    files = path.rglob("*") if path.is_dir() else [path]
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    work = f"Reading {work} ({megabytes:.0f} MB), `{study.split()[0]}`, one thread"
    row = speedup(work, seconds[1], "pandas", fastest(peer), TARGET)
    row.ours += f" ({duration(seconds[2])} on two)"
    yield row


def read_csv(path: Path, time: str = "", form: str = "", **how: object) -> int:
    frame = pd.read_csv(path, **how)
    if time:
        frame[time] = pd.to_datetime(frame[time], format=form, utc="%z" in form)
    return len(frame)


def visits(rows: int = 400_000) -> pd.DataFrame:
    """People, unsorted times, categories, counts, and measurements with gaps."""
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "participant": np.char.mod("P%04d", np.sort(random.integers(0, 2_000, rows))),
            "time": pd.to_datetime(random.integers(1.6e9, 1.7e9, rows), unit="s"),
            "site": random.choice(["north", "south", "east", "New Haven"], rows),
            "job": np.char.mod("job_%d", random.integers(0, 200, rows)),
            "smoker": random.choice([True, False], rows),
        }
    )
    for index in range(3):
        frame[f"count{index}"] = random.poisson(10**index * 4, rows)
    for index in range(6):
        values = random.normal(50, 20, rows).round(index % 3 + 1)
        frame[f"level{index}"] = np.where(random.random(rows) < 0.03, np.nan, values)
    return frame.assign(outcome=random.choice(["no", "yes"], rows))


def mixed_tables() -> Iterator[Row]:
    labels = dict.fromkeys(["participant", "site", "job", "outcome"], "category")
    european = {"sep": ";", "decimal": ","}
    forms: list[tuple[str, str, str, dict, dict]] = [
        ("visits.csv", "", ISO, {}, {}),
        (
            "visits-quoted.csv",
            ", text in quotes",
            ISO,
            {"quoting": 2, "lineterminator": "\r\n"},
            {},
        ),
        ("visits-de.csv", ", semicolons and decimal commas", "%d.%m.%Y %H:%M", european, european),
        (
            "visits.csv.gz",
            ", gzipped",
            ISO,
            {"compression": {"method": "gzip", "compresslevel": 6}},
            {},
        ),
    ]
    for name, what, form, writing, reading in forms:

        def write(path: Path, form: str = form, writing: dict = writing) -> None:
            visits().to_csv(path, index=False, date_format=form, **writing)

        path = made(name, write)
        peer = partial(read_csv, path, "time", form, dtype=labels, **reading)
        yield from compare(f"400,000 × 15 mixed cells{what}", "table", path, peer)


def numeric_tables() -> Iterator[Row]:
    shapes: dict[str, tuple[str, Callable[[np.random.Generator], np.ndarray]]] = {
        "dense": ("100,000 × 20 numbers of 17 digits", lambda r: r.normal(size=(100_000, 20))),
        "wide": ("1,000 × 5,000 numbers", lambda r: r.normal(size=(1_000, 5_000)).round(4)),
        "counts": ("200,000 × 50 counts, with an id", lambda r: r.integers(0, 256, (200_000, 50))),
    }
    for name, (work, draw) in shapes.items():

        def write(path: Path, draw: Callable = draw, has_id: bool = name == "counts") -> None:
            random = np.random.default_rng(2)
            frame = pd.DataFrame(draw(random)).add_prefix("x")
            target = pd.Series(random.integers(0, 10, len(frame)), name="target")
            pd.concat([frame, target], axis=1).to_csv(path, index=has_id, index_label="id")

        path = made(f"{name}.csv", write)
        yield from compare(work, "table", path, partial(read_csv, path))


def minutes(people: int, days: int) -> pd.DataFrame:
    random = np.random.default_rng(3)
    times = pd.date_range("2024-01-10", periods=days * 1440, freq="min")
    rows = people * len(times)
    return pd.DataFrame(
        {
            "participant": np.repeat(np.arange(people) + 1_503_960_366, len(times)),
            "time": np.tile(times, people),
            "heart_rate": random.integers(55, 140, rows),
            "steps": random.integers(1, 130, rows) * (random.random(rows) < 0.2),
            "calories": random.gamma(2, 0.8, rows).round(5),
        }
    )


def tracker_tables() -> Iterator[Row]:
    def write_narrow(path: Path) -> None:
        frame = minutes(20, 40)[["participant", "time", "steps"]]
        header = ["Id", "ActivityMinute", "Steps"]
        frame.to_csv(path, index=False, header=header, date_format=US)

    path = made("narrow.csv", write_narrow)
    peer = partial(read_csv, path, "ActivityMinute", US)
    yield from compare("Fitabase's steps of 1.2 million minutes", "walking", path, peer)

    path = made("signals.csv", lambda path: minutes(20, 30).to_csv(path, index=False))
    peer = partial(read_csv, path, "time", ISO)
    yield from compare("three signals of 864,000 minutes", "activeness", path, peer)

    def write_days(path: Path) -> None:
        days = pd.date_range("2023-01-01", periods=365).strftime("%Y-%m-%d")
        frame = pd.MultiIndex.from_product([range(3_000), days], names=["user", "date"]).to_frame()
        frame["steps"] = np.random.default_rng(4).integers(1, 20_000, len(frame))
        frame.to_csv(path, index=False)

    path = made("days.csv", write_days)
    peer = partial(read_csv, path, "date", "%Y-%m-%d")
    yield from compare("the steps of 1.1 million days", "patterns", path, peer)


def exports() -> Iterator[Row]:
    def write_fitbit(folder: Path) -> None:
        frame = minutes(4, 90)
        frame = frame.assign(dateTime=frame.time.dt.strftime(FITBIT), value=frame.steps.astype(str))
        for (person, month), own in frame.groupby(["participant", frame.time.dt.month]):
            file = (
                folder / f"{person}/Takeout/Fitbit/Global Export Data/steps-2024-{month:02}-01.json"
            )
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(own[["dateTime", "value"]].to_dict("records"), indent=2))

    def read_fitbit() -> int:
        files = folder.rglob("*.json")
        frame = pd.concat(pd.read_json(file, convert_dates=False) for file in files)
        return len(pd.to_datetime(frame.dateTime, format=FITBIT))

    folder = made("fitbit", write_fitbit)
    yield from compare("Fitbit's JSON export", "walking data.time_zone=UTC", folder, read_fitbit)

    def write_apple(path: Path) -> None:
        frame = minutes(1, 100)
        times = frame.time.dt.strftime(ISO) + " +0100"
        records = (
            '<Record type="HKQuantityTypeIdentifierStepCount" sourceName="Watch" unit="count" '
            'device="&lt;&lt;HKDevice: 0x1&gt;, name:Apple Watch, model:Watch&gt;" '
            f'creationDate="{end}" startDate="{start}" endDate="{end}" value="{steps}"/>\n'
            for start, end, steps in zip(times, times[1:], frame.steps, strict=False)
        )
        path.write_text(f"<HealthData>\n{''.join(records)}</HealthData>\n")

    def read_apple() -> int:
        wanted = {"Record": ["type", "sourceName", "startDate", "endDate", "value"]}
        frame = pd.read_xml(path, parser="etree", iterparse=wanted)
        for name in ("startDate", "endDate"):
            frame[name] = pd.to_datetime(frame[name], format=APPLE)
        return len(frame)

    path = made("export.xml", write_apple)
    yield from compare("Apple Health's export", "walking", path, read_apple)


CASES = [mixed_tables, numeric_tables, tracker_tables, exports]
