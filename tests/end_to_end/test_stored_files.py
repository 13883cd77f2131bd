"""The result files of earlier releases, in tests/fixtures, serve this version whole."""

import io
import shutil

import h5py
import pandas as pd
import pytest
from support import ROOT, csv_from, gridwalk, table

FIXTURES = sorted((ROOT / "tests/fixtures").glob("format-*"))


@pytest.fixture(params=FIXTURES, ids=lambda folder: folder.name)
def out(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    return tmp_path / "visits.h5"


def test_it_validates_and_shows_every_table(out):
    assert "finished run" in gridwalk("validate", out).stdout
    assert f"{table(out, 'trials').accuracy.max():.4f}" in gridwalk("show", out).stdout
    with h5py.File(out) as file:
        names = set(file) - {"journal"}
    assert {"trials", "tasks", "predictions", "model", "retimed"} <= names
    for name in names:
        stored = table(out, name)
        text = gridwalk("show", out, "--table", name, "--format", "json").stdout
        shown = pd.read_json(io.StringIO(text), dtype=False, convert_dates=False)
        pd.testing.assert_frame_equal(shown.astype(stored.dtypes), stored)


def test_its_model_predicts_what_it_did(out):
    # Under another name, the training data is out of reach of a new fit.
    new = out.with_name("visits.csv").rename(out.with_name("new.csv"))
    then = pd.read_csv(out.with_name("predicted.csv"), dtype={"participant": str})
    pd.testing.assert_frame_equal(csv_from("predict", out, "--data", new)[list(then)], then)


def test_it_resumes_and_runs_only_new_tasks(out):
    before = {name: table(out, name) for name in ("tasks", "retimed")}
    wider = ["space.logistic.l2=[1,10,100]"]
    gridwalk("run", out.with_suffix(".toml"), "--out", out, settings=wider)
    gridwalk("validate", out)
    for name, old in before.items():
        pd.testing.assert_frame_equal(table(out, name)[list(old)][: len(old)], old)
    assert len(table(out, "tasks")) == len(before["tasks"]) + 3
