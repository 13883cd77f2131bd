"""The built-in sedentary and table studies find what their generators plant."""

import io
import subprocess
from pathlib import Path

import pandas as pd

GRIDWALK = Path(__file__).resolve().parents[2] / "build" / "gridwalk"


def trials_of(study, result, *options):
    subprocess.run([GRIDWALK, "run", study, "--out", result, *options], check=True)
    shown = [GRIDWALK, "show", result, "--table", "trials", "--format", "csv"]
    return pd.read_csv(io.BytesIO(subprocess.check_output(shown)))


def test_contexts_foretell_more_than_past_levels(tmp_path):
    only = ["--only", "logistic", "--set", "space.logistic.bucket_minutes=20"]
    trials = trials_of("sedentary", tmp_path / "sedentary.h5", *only)
    loss = trials.groupby(trials["category"].fillna(trials["model"]))["log_loss"].min()
    assert loss["current"] < loss["history"] < loss["majority"]
    assert loss["persistence"] < loss["majority"]


def test_the_synthetic_table_is_learnt_on_folds_of_people(tmp_path):
    trials = trials_of("table", tmp_path / "table.h5")
    assert set(trials["split"]) == {"participant"}
    auc = trials.groupby("model")["auc"].max()
    assert auc["majority"] == 0.5
    assert 0.75 < auc["logistic"] < 0.9
