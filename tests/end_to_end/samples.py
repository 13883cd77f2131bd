"""A small, clean table for each study, and the rows that a study makes of any files."""

import numpy as np
import pandas as pd
from support import gridwalk

START = pd.Timestamp("2024-01-10")
BLOCKS = {
    "table": 'model = "logistic"',
    "cluster": 'model = "kmeans"\nk = 2',
    "sedentary": 'model = "logistic"',
    "walking": 'model = "logistic"',
    "activeness": 'model = "linear"\ntrain_days = 1\npredict_days = 1\n'
    "input_minutes = 30\noutput_minutes = 15",
    "patterns": 'model = "kmeans"\nperiod = "week"\nk = 2',
    "bedtime": None,
}


def sample(study):
    """Its first two columns are the participant and the time. Only `cluster` has no time."""
    random = np.random.default_rng(1)

    def grid(minutes):
        times = START + pd.to_timedelta(minutes, unit="min")
        both = pd.MultiIndex.from_product([["007", "012"], times], names=["participant", "time"])
        return both.to_frame(index=False)

    def drawn(frame, **choices):
        return frame.assign(**{key: random.choice(of, len(frame)) for key, of in choices.items()})

    levels = np.arange(0.25, 30, 0.5)
    if study == "table":
        return drawn(grid(np.arange(30) * 700), level=levels, site=["a", "b c"], outcome=["n", "y"])
    if study == "cluster":
        return drawn(grid(np.arange(20)), x=levels, y=range(2000)).drop(columns="time")
    if study == "sedentary":
        return drawn(
            grid(np.arange(150) * 9 + 3 * 1440), activity=["still", "walking"], light=levels
        )
    if study == "walking":
        minutes = [day * 1440 + (8 + day) * 60 + step for day in range(12) for step in range(7)]
        return drawn(grid(minutes), steps=[30, 70, 80, 90, 100, 110])
    if study == "activeness":
        frame = grid(np.arange(4 * 96) * 15 + 3 * 1440)
        return drawn(frame, heart_rate=range(55, 120), steps=range(300), calories=levels)
    if study == "patterns":
        return drawn(grid(np.arange(28) * 1440 + 600), steps=range(1000, 15_000))
    frame = grid([day * 1440 + minute for day in range(20) for minute in (420 + day, 1380 - day)])
    return frame.assign(event=["SON", "SOFF"] * 40)


def spec_of(study, folder):
    if BLOCKS[study] is None:
        return study
    spec = folder / f".{study}.toml"
    spec.write_text(f'study = "{study}"\n[[space]]\n{BLOCKS[study]}\n')
    return spec


def prepare(study, folder, *paths, **how):
    """The rows are in `stdout`, and the notes in `stderr`."""
    data = [word for path in paths for word in ("--data", path)]
    return gridwalk("prepare", spec_of(study, folder), *data, **how)
