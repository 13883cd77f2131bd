"""Remakes the tables in this folder from the real data, in about three minutes on two cores.

Usage, once build/gridwalk is built: results/remake.py DATA_FOLDER [STUDY...]
"""

import csv
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
GRIDWALK = HERE.parent / "build/gridwalk"

Row = dict[str, str]
Read = Callable[[str], list[Row]]


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def where(rows: list[Row], **wanted: str) -> list[Row]:
    return [row for row in rows if wanted.items() <= row.items()]


def highest(rows: list[Row], metric: str) -> Row:
    return max(rows, key=lambda row: float(row[metric]))


def spread(row: Row, metric: str, digits: int = 3) -> str:
    return f"{float(row[metric]):.{digits}f} ± {float(row[metric + '_sd']):.{digits}f}"


def milliseconds(row: Row) -> str:
    return f"{1000 * float(row['train_seconds']):,.1f}"


def sedentary(read: Read) -> str:
    trials = read("trials")
    rows = []
    for minutes in sorted({row["bucket_minutes"] for row in trials}, key=float):
        own = where(trials, bucket_minutes=minutes)
        models = ("logistic", "naive_bayes", "persistence", "majority")
        best = [highest(where(own, model=model), "accuracy") for model in models]
        variant = f"`{best[0]['category']}`, order {best[0]['order']}"
        scores = [spread(row, "accuracy") for row in best]
        rows.append([minutes, variant, milliseconds(best[0]), *scores])
    header = ["Bucket, minutes", "Best logistic variant", "Its training, ms", "Its accuracy"]
    return markdown([*header, "Best naive Bayes", "`persistence`", "`majority`"], rows)


def walking(read: Read) -> str:
    paper = {
        "logistic": 0.772,
        "boosted_trees": 0.763,
        "forest": 0.695,
        "svm": 0.693,
        "tree": 0.636,
    }
    trials = read("trials")
    rows = []
    for row in sorted(where(trials, split="participant"), key=lambda row: -float(row["accuracy"])):
        model = row["model"]
        (shuffled,) = where(trials, split="shuffled", model=model)
        scores = [spread(row, "accuracy"), spread(shuffled, "accuracy"), str(paper.get(model, ""))]
        rows.append([f"`{model}`", milliseconds(row), *scores])
    header = ["Accuracy, unseen people", "Shuffled rows", "The paper, shuffled rows"]
    return markdown(["Model", "Training, ms", *header], rows)


def activeness(read: Read) -> str:
    errors = ["rmse", "rmse_heart_rate", "rmse_steps", "rmse_calories"]
    smapes = ["smape_heart_rate", "smape_steps", "smape_calories"]
    usual = [row for row in read("trials") if row["input_minutes"] in ("15", "")]
    rows = [
        [f"`{row['model']}`", milliseconds(row)]
        + [f"{float(row[name]):.4f}" for name in errors]
        + [f"{float(row[name]):.1f}" for name in smapes]
        for row in sorted(usual, key=lambda row: float(row["rmse"]))
    ]
    rows.append(["The paper's networks", *[""] * 5, "4 to 8", "82 to 93", "82 to 93"])
    return markdown(["Model", "Training, ms", *(f"`{name}`" for name in errors + smapes)], rows)


def patterns(read: Read) -> str:
    papers = {("week", "6"): "0.879, 0.523, 0.413", ("year", "7"): "0.992, 0.569, 0.577"}
    indices = ("mutual_information", "adjusted_mutual_information", "adjusted_rand_index")
    rows = []
    for (period, k), paper in papers.items():
        (ward,) = where(read("trials"), period=period, k=k, model="ward")
        (kmeans,) = where(read("trials"), period=period, k=k, model="kmeans")
        (agreement,) = where(read("agreement"), kmeans_trial=kmeans["trial"])
        silhouettes = [f"{float(row['silhouette']):.3f}" for row in (ward, kmeans)]
        ours = ", ".join(f"{float(agreement[name]):.3f}" for name in indices)
        rows.append([period, k, ward["rows"], *silhouettes, ours, paper])
    header = ["Period", "`k`", "Rows", "Silhouette, Ward", "k-means"]
    return markdown([*header, "Their agreement: MI, AMI, ARI", "The paper's"], rows)


def bedtime(read: Read) -> str:
    trials = read("trials")
    shown = [*where(trials, block="prediction"), *where(trials, baseline="1", state="complete")]
    errors = ["bedtime_mae", "wake_mae", "duration_mae"]
    rows = [[f"`{row['model']}`", *(spread(row, name, 1) for name in errors)] for row in shown]
    return markdown(["Model", *(f"`{name}`, minutes" for name in errors)], rows)


@dataclass
class Study:
    tabulate: Callable[[Read], str]
    data: str
    about: str
    options: str = ""


STUDIES = [
    Study(sedentary, "studentlife", "StudentLife (Wang et al. 2014): four students' sensing"),
    Study(
        walking,
        "fitabase-2016",
        "Fitbit minutes of 32 people (Furberg et al. 2016, doi:10.5281/zenodo.53894)",
        "--set 'evaluation.split=[participant,shuffled]' "
        "--only logistic --only svm --only boosted_trees --only tree --only forest",
    ),
    Study(
        activeness,
        "hupa-ucm",
        "HUPA-UCM (Hidalgo et al. 2024, doi:10.17632/3hbcscwz44.1): the one record long enough",
        "--only input",
    ),
    Study(patterns, "lifesnaps", "LifeSnaps (Yfantidou et al. 2022): daily steps of 69 people"),
    Study(bedtime, "studentlife", "StudentLife (Wang et al. 2014): lock spans of 49 students"),
]


def remake(study: Study, data: Path, scratch: Path) -> None:
    name = study.tabulate.__name__
    arguments = f"run {name} --data {study.data} {study.options}".strip()
    result = scratch / f"{name}.h5"
    subprocess.run([GRIDWALK, *shlex.split(arguments), "--out", result], cwd=data, check=True)

    def read(table: str) -> list[Row]:
        show = [str(GRIDWALK), "show", str(result), "--table", table, "--format", "csv"]
        return list(csv.DictReader(subprocess.check_output(show, text=True).splitlines()))

    task = read("tasks")[0]
    machine = f"{task['cpu']}, {task['instruction_set']}, {len(os.sched_getaffinity(0))} cores"
    (HERE / f"{name}.md").write_text(
        f"# {name}\n\n```sh\ngridwalk {arguments}\n```\n\n"
        f"- Data: {study.about}.\n- Machine: {machine}.\n"
        "- [How to read this, and where it differs from the paper](README.md).\n\n"
        f"{study.tabulate(read)}\n"
    )


def main() -> None:
    data, *names = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        for study in STUDIES:
            if not names or study.tabulate.__name__ in names:
                remake(study, Path(data), Path(scratch))


if __name__ == "__main__":
    main()
