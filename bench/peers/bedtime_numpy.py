"""The built-in bedtime sweep in pandas and NumPy, for logs laid out as the generator writes them.

Each person's log is read once. All their nights and all settings are then worked out together in
arrays, and settings share what they can. Times are minutes since 1970.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from scipy.signal import lfilter

DAY, BORDER, PREDICT_AT, REACH, NEVER = 1440, 720, 360, 180, 10**9
CODES = "SON SOFF PON POFF HOME AWAY AA ALARM INT CHARGE UNPLUG DARK LIGHT NOISE QUIET"
BIT = {code: 1 << place for place, code in enumerate(CODES.split())}
DETECTORS = np.array(
    [(900, 1800, 60)]
    + [(deepest, 1800, 60) for deepest in (780, 840, 960, 1020)]
    + [(900, scale, 60) for scale in (450, 900, 3600, 7200)]
    + [(900, 1800, offset) for offset in (15, 30, 120, 240)]
)
PREDICTORS = (
    [(k, 0.75, 365) for k in (5, 1, 3, 7, 9)]
    + [(5, share, 365) for share in (0.25, 0.5, 1)]
    + [(5, 0.75, days) for days in (3, 7, 14, 28)]
)
WINDOWS = np.array([7, 1, 3, 14, 28])
ALPHAS = [0.3, 0.05, 0.1, 0.5, 0.8]

Spans = tuple[np.ndarray, np.ndarray]
"""Starts and ends, in order."""


def merged(starts: np.ndarray, ends: np.ndarray) -> Spans:
    """Drops empty spans, and joins those that touch."""
    starts, ends = starts[ends > starts], ends[ends > starts]
    if len(starts) == 0:
        return starts, ends
    apart = starts[1:] > ends[:-1]
    return starts[np.append(True, apart)], ends[np.append(apart, True)]


def over_half_an_hour(spans: Spans) -> Spans:
    kept = spans[1] - spans[0] > 30
    return spans[0][kept], spans[1][kept]


def touches(spans: Spans, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return spans[1].searchsorted(starts, "right") < spans[0].searchsorted(ends)


def longest(spans: Spans, starts: np.ndarray, ends: np.ndarray, clip: Spans | None = None) -> Spans:
    """For each window, the position and the length of the longest span that overlaps it, or 0."""
    first, last = spans[1].searchsorted(starts, "right"), spans[0].searchsorted(ends)
    width = (last - first).max()
    if width <= 0:
        return np.zeros_like(first), np.zeros_like(first)
    places = first[..., None] + np.arange(width)
    left, right = (side.take(places, mode="clip") for side in spans)
    if clip:
        left, right = np.maximum(left, clip[0][:, None]), np.minimum(right, clip[1][:, None])
    lengths = np.where(places < last[..., None], right - left, 0)
    return first + lengths.argmax(axis=-1), lengths.max(axis=-1)


class Log:
    def __init__(self, path: Path) -> None:
        # Bytes of fixed width are several times faster than pandas' own parsing of times.
        rows = pd.read_csv(path, dtype={"Date": "category", "Moment": "S8", "Event": "category"})
        days = rows["Date"].cat.categories.to_numpy(str).astype("M8[D]").astype(np.int64)
        digits = rows["Moment"].to_numpy("S8").view(np.uint8).reshape(-1, 8) - ord("0")
        seconds = days[rows["Date"].array.codes] * 86400
        seconds += (digits @ np.float32([36000, 3600, 0, 600, 60, 0, 10, 1])).astype(np.int64)
        bits = np.array([BIT[code] for code in rows["Event"].cat.categories], np.uint16)
        order = seconds.argsort(kind="stable")
        seconds, bits = seconds[order], bits[rows["Event"].array.codes][order]
        firsts = np.flatnonzero(np.diff(seconds, prepend=0))
        self.seconds, self.bits = seconds[firsts], np.bitwise_or.reduceat(bits, firsts)

    def state(self, begin: str, end: str, also_begin: str = "", also_end: str = "") -> Spans:
        """Sampled at the start of each minute."""
        own = BIT[begin] | BIT[end]
        begins, ends = BIT[begin] | BIT.get(also_begin, 0), BIT[end] | BIT.get(also_end, 0)
        rows = np.flatnonzero(self.bits & (begins | ends))
        bits = self.bits[rows]
        bits = np.where(bits & own, bits & own, bits)
        holds = bits & begins > 0
        clear = holds != (bits & ends > 0)
        turns = rows[clear][np.diff(holds[clear], prepend=False)]
        minutes = np.append((self.seconds[turns] + 59) // 60, np.full(len(turns) % 2, NEVER))
        minutes[2::2] += minutes[2::2] == minutes[1:-1:2]
        return merged(minutes[::2], minutes[1::2])

    def marks(self, code: str) -> Spans:
        minutes = self.seconds[self.bits & BIT[code] > 0] // 60
        return merged(minutes, minutes + 1)


def rests_of(log: Log, off: Spans, away: Spans, motion: Spans, alarms: Spans) -> Spans:
    lit = off[1][:-1], off[0][1:]
    by_itself = np.zeros(len(lit[0]) + 1, bool)
    for starts, ends in (log.marks("INT"), alarms):
        gap = lit[0].searchsorted(starts)
        by_itself[gap[lit[0].take(gap, mode="clip") <= ends]] = True
    gaps = np.flatnonzero(by_itself[:-1] & (lit[1] - lit[0] <= 5))
    gaps = gaps[~touches(motion, lit[0][gaps] - 1, lit[1][gaps])]
    starts, ends = over_half_an_hour((np.delete(off[0], gaps + 1), np.delete(off[1], gaps)))
    edges = np.unique(np.concatenate([starts, ends, *away]))
    pieces = edges[:-1], edges[1:]
    kept = touches((starts, ends), *pieces) & ~touches(away, *pieces)
    return over_half_an_hour(merged(pieces[0][kept], pieces[1][kept]))


def longest_chains(rests: Spans, deepest: np.ndarray, horizon: np.ndarray) -> Spans:
    """By setting and day. The third axis is the rests around that day."""
    first = rests[1].searchsorted(deepest.min(axis=0) - REACH - 16 * 60)
    last = rests[1].searchsorted(horizon, "right")
    places = first[:, None] + np.arange(max(1, (last - first).max()))
    starts, ends = (side.take(places, mode="clip").astype(np.int32) for side in rests)
    over = places < last[:, None]
    gaps = starts[:, 1:] - ends[:, :-1]
    deep = deepest[..., None].astype(np.int32)
    scale, offset = (DETECTORS[:, column, None, None].astype(np.int32) for column in (1, 2))
    joins = np.zeros((*deepest.shape, places.shape[1] + 1), bool)
    twice_the_distance = np.abs(starts[:, 1:] + ends[:, :-1] - 2 * deep)
    joins[..., 1:-1] = (gaps * (twice_the_distance + 2 * offset) < 2 * scale) & over[:, 1:]

    def best(begins: np.ndarray, whole: np.ndarray) -> Spans:
        lengths = ends - begins
        lengths = lengths * (whole & (lengths >= 180) & (lengths <= 840))
        lengths = lengths * ((ends >= deep - REACH) & (begins <= deep + REACH))
        place = lengths.argmax(axis=-1)[..., None]
        length = np.take_along_axis(lengths, place, -1)[..., 0]
        end = np.take_along_axis(ends[None], place, -1)[..., 0]
        return end - length, end

    begins = np.maximum.accumulate(np.where(joins[..., :-1], 0, starts), axis=-1)
    joined = best(begins, over & ~joins[..., 1:])
    bed, wake = np.where(joined[1] > joined[0], joined, best(starts, over))
    return bed, wake


def woken_by_alarms(night: Spans, alarms: Spans, motion: Spans) -> np.ndarray:
    rings = alarms[1] - 1
    starts_chain = alarms[0] - np.append(-NEVER, rings[:-1]) > 20
    first_rings = np.maximum.accumulate(np.where(starts_chain, alarms[0], 0))
    confirmed = touches(motion, rings, rings + 6)
    first_rings, rings = first_rings[confirmed], rings[confirmed]
    last = np.diff(first_rings, append=NEVER) > 0
    first_rings, rings = np.append(first_rings[last], NEVER), np.append(rings[last], NEVER)
    waking = rings.searchsorted(night[0] + 180)
    return np.where(first_rings[waking] <= night[1], rings[waking], night[1])


def habits_known_at(outages: Spans) -> np.ndarray:
    starts, ends = outages
    whole_night = (ends - starts >= 180) & (ends - starts <= 840)
    alike = np.abs((starts - starts[:, None] + DAY // 2) % DAY - DAY // 2) <= 60
    alike &= (ends > starts[:, None] - 14 * DAY) & (starts < starts[:, None] + 14 * DAY)
    alike &= whole_night & whole_night[:, None] & ~np.eye(len(starts), dtype=bool)
    second = alike.cumsum(axis=1) >= 2
    return np.where(second[:, -1], ends[second.argmax(axis=1)], NEVER)


def predict(
    off: Spans, now: np.ndarray, kept: np.ndarray, known: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """By setting, day and kind of time. `times` are those of the `kept` days."""
    origin = now[0] - DAY
    edges = np.concatenate([[origin], np.ravel(off, "F").clip(origin, now[-1]), [now[-1]]])
    signs = np.resize(np.float32([1, -1]), len(edges) - 1).repeat(np.diff(edges))
    screens = signs.reshape(-1, DAY)[(now - now[0]) // DAY].reshape(-1, 4, DAY // 4)
    quarters = screens.transpose(1, 0, 2)[::-1]
    agreement = (quarters @ quarters[:, kept].transpose(0, 2, 1)).cumsum(axis=0).astype(np.int32)
    age = (known[:, None] - 1 - np.arange(len(kept))).astype(np.int32)
    keys = (DAY - agreement) * 4096 + age
    ranked = {}
    forecasts = []
    for k, share, days in PREDICTORS:
        if (share, days) not in ranked:
            allowed = np.where((age >= 0) & (age < days), keys[round(4 * share) - 1], NEVER)
            best = np.sort(allowed, axis=1)[:, :9]
            nearest = times.take(known[:, None] - 1 - best % 4096, axis=0, mode="clip")
            ranked[share, days] = (nearest * (best < NEVER)[..., None]).cumsum(axis=1)
        sums = ranked[share, days][:, min(k, len(kept)) - 1]
        forecasts.append(sums / known.clip(1, min(k, days))[:, None])
    totals = np.vstack([[0, 0], times.cumsum(axis=0)])
    counts = known.clip(1, WINDOWS[:, None])
    forecasts.extend((totals[known] - totals[known - counts]) / counts[..., None])
    for alpha in ALPHAS:
        levels = lfilter([alpha], [1, alpha - 1], times - times[0], axis=0) + times[0]
        forecasts.append(levels[known - 1])
    return np.where(known[:, None] > 0, forecasts, np.nan)


@dataclass
class Nights:
    """Days run along the second axis of `detected` and `predicted`, and times count from noon."""

    dates: np.ndarray
    detected: np.ndarray
    predicted: np.ndarray
    stretches: np.ndarray


def analyse(path: Path) -> Nights:
    log = Log(path)
    off, power = (
        log.state("SOFF", "SON", also_begin="POFF"),
        log.state("POFF", "PON", also_end="SON"),
    )
    away, motion, alarms = log.state("AWAY", "HOME"), log.marks("AA"), log.marks("ALARM")
    dates = pd.unique((log.seconds // 60 - BORDER) // DAY)
    borders = dates * DAY + BORDER
    horizon = borders + DAY + PREDICT_AT - 15
    deepest = borders + DETECTORS[:, :1]

    bed, end = longest_chains(rests_of(log, off, away, motion, alarms), deepest, horizon)
    found = end > bed
    wake, known_at = woken_by_alarms((bed, end), alarms, motion), horizon
    if len((outages := over_half_an_hour(power))[0]) > 0:
        window = np.where(found, bed, deepest - REACH), np.where(found, end, deepest + REACH)
        place, length = longest(outages, *window)
        start, stop, habit = (
            values.take(place, mode="clip") for values in (*outages, habits_known_at(outages))
        )
        is_off = (length > 0) & (found | ~touches(away, deepest, deepest + 1))
        found = np.where(is_off, (habit < NEVER) & (stop <= horizon), found)
        bed, wake = np.where(is_off, start, bed), np.where(is_off, stop, wake)
        known_at = np.where(is_off[0], np.maximum(horizon, habit[0]), horizon)
    detected = np.where(found[..., None], np.stack([bed - borders, wake - borders], -1), np.nan)

    kept = np.flatnonzero(found[0])
    kept = kept[known_at[kept].argsort(kind="stable")]
    known = known_at[kept].searchsorted(borders + PREDICT_AT, "right")
    predicted = predict(off, borders + PREDICT_AT, kept, known, detected[0, kept])

    noise = log.state("NOISE", "QUIET")
    states = [log.state("DARK", "LIGHT"), off, power, log.state("CHARGE", "UNPLUG")]
    states += [(spans[1][:-1], spans[0][1:]) for spans in (motion, noise)]
    night, day = (deepest[0] - REACH, deepest[0] + REACH), (borders, borders + DAY)
    stretches = np.column_stack([longest(spans, *night, day)[1] for spans in states])
    return Nights(dates, detected, predicted, stretches)


def with_duration(times: np.ndarray) -> np.ndarray:
    """Puts the kind of time before the nights."""
    return np.stack([times[..., 0], times[..., 1], times[..., 1] - times[..., 0]], axis=-2)


def scores_of(estimates: np.ndarray, truth: np.ndarray, bounds: np.ndarray) -> dict:
    """Each metric by trial, as the mean of the folds. A fold's nights lie between two bounds."""
    errors = np.abs(estimates - truth)

    def over_folds(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, bounds[:-1], axis=-1, dtype=float) / np.diff(bounds)

    measures = {
        "mae": over_folds(errors),
        "rmse": np.sqrt(over_folds(errors**2)),
        "max_error": np.maximum.reduceat(errors, bounds[:-1], axis=-1),
        "min_error": np.minimum.reduceat(errors, bounds[:-1], axis=-1),
        "survey": (over_folds(errors < 15 - 1e-6) + over_folds(errors < 30 - 1e-6)) / 2,
    }
    measures["survey"][np.isnan(measures["mae"])] = np.nan
    return {
        f"{kind}_{name}": values[:, place].mean(axis=-1)
        for name, values in measures.items()
        for place, kind in enumerate(["bedtime", "wake", "duration"])
    }


def by_fold(scored: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = np.flatnonzero(scored)
    rows = rows[folds[rows].argsort(kind="stable")]
    return rows, folds[rows], np.append(0, np.bincount(folds[rows]).cumsum())


def score_detection(all_nights: Nights, truth: np.ndarray, folds: np.ndarray) -> pd.DataFrame:
    """The settings of DETECTORS, and then BES."""
    rows, fold, bounds = by_fold(~np.isnan(all_nights.detected[0, :, 0] + truth[:, 0]), folds)
    truth, stretches = with_duration(truth[rows]), all_nights.stretches[rows].astype(float)
    detected = all_nights.detected[:, rows]
    bes = np.full((1, 3, len(rows)), np.nan)
    for tested in range(len(bounds) - 1):
        weights, _ = nnls(stretches[fold != tested], truth[2, fold != tested])
        bes[0, 2, fold == tested] = stretches[fold == tested] @ weights
    estimates = with_duration(np.where(np.isnan(detected), [660, 1140], detected))
    return pd.DataFrame(scores_of(np.concatenate([estimates, bes]), truth, bounds))


def score_prediction(all_nights: Nights, truth: np.ndarray, folds: np.ndarray) -> pd.DataFrame:
    """The settings of PREDICTORS, and then the moving average and exponential smoothing."""
    rows, fold, bounds = by_fold(~np.isnan(all_nights.predicted[0, :, 0] + truth[:, 0]), folds)
    truth, estimates = with_duration(truth[rows]), with_duration(all_nights.predicted[:, rows])
    btp, *families = np.split(estimates, np.cumsum([len(PREDICTORS), len(WINDOWS)]))
    tuned = []
    for family in families:
        errors = np.add.reduceat(np.abs(family[:, 0] - truth[0]), bounds[:-1], axis=-1)
        best = (errors.sum(axis=1, keepdims=True) - errors).argmin(axis=0)
        tuned.append(family[best[fold], :, np.arange(len(rows))].T)
    return pd.DataFrame(scores_of(np.concatenate([btp, tuned]), truth, bounds))


def sweep(folder: Path, people: dict[str, Nights], fold_of: pd.Series) -> tuple[pd.DataFrame, ...]:
    """The scores of prediction and then detection, and the table of nights."""
    parts = people.values()
    every = Nights(
        np.concatenate([part.dates for part in parts]),
        np.concatenate([part.detected for part in parts], axis=1),
        np.concatenate([part.predicted for part in parts], axis=1),
        np.concatenate([part.stretches for part in parts]),
    )
    counts = [len(part.dates) for part in parts]
    nights = pd.DataFrame({"participant": np.repeat(list(people), counts), "date": every.dates})
    diary = pd.read_csv(folder / "diary.csv")
    noon = diary["date"].to_numpy("M8[m]") + BORDER
    for column in ("bedtime", "wake_time"):
        diary[column] = (diary[column].to_numpy("M8[m]") - noon).astype(float)
    diary["date"] = noon.astype(np.int64) // DAY
    truth = nights.merge(diary, how="left")[["bedtime", "wake_time"]].to_numpy()
    folds = fold_of[list(people)].to_numpy().repeat(counts)
    scores = [score(every, truth, folds) for score in (score_prediction, score_detection)]

    borders = (every.dates * DAY + BORDER).astype("M8[m]")
    for prefix, times in (("", every.detected[0]), ("predicted_", every.predicted[0])):
        for place, name in enumerate(["bedtime", "wake_time"]):
            nights[prefix + name] = borders + np.floor(times[:, place] * 60 + 0.5).astype("m8[s]")
    return pd.concat(scores, ignore_index=True), nights


def check_equal(
    scores: pd.DataFrame, nights: pd.DataFrame, trials: pd.DataFrame, ours: pd.DataFrame
) -> None:
    """Holds gridwalk's tables of trials and nights to what `sweep` gave."""
    in_our_order = trials.sort_values(["task", "trial"], ascending=[False, True])
    np.testing.assert_allclose(in_our_order[scores.columns], scores, rtol=1e-7, atol=1e-7)
    for column in nights.columns[2:]:
        times = pd.to_datetime(ours[column].str[:19]).to_numpy("M8[s]")
        np.testing.assert_array_equal(times, nights[column].to_numpy("M8[s]"))
