"""Result files pass between two builds. `scripts/check-deep exchange` runs this, and names the
other one in GRIDWALK_OTHER_BUILD.
"""

import os
from pathlib import Path

import pandas as pd
import pytest
from support import BUILD, csv_from, gridwalk, table

BUILDS = [BUILD / "gridwalk", Path(os.environ["GRIDWALK_OTHER_BUILD"]) / "gridwalk"]
# A study, a model, the key that is swept, and other keys of its block.
CASES = [
    ("table", "logistic", "l2", ""),
    ("table", "svm", "c", ""),
    ("table", "tree", "depth", ""),
    ("table", "forest", "depth", "trees = 10"),
    ("table", "boosted_trees", "depth", "trees = 10"),
    ("table", "mlp", "epochs", "widths = [8]"),
    ("sedentary", "naive_bayes", "order", 'category = "all"'),
    ("walking", "logistic", "l2", ""),
    ("activeness", "gru", "hidden", "epochs = 1"),
    ("patterns", "ward", "k", ""),
    ("cluster", "kmeans", "k", ""),
    ("bedtime", "btp_prediction", "k", ""),
]


def test_the_builds_differ():
    ours, theirs = (gridwalk("--version", program=one).stdout.splitlines()[1] for one in BUILDS)
    assert ours != theirs


@pytest.mark.parametrize("writer, reader", [BUILDS, BUILDS[::-1]], ids=["out", "back"])
@pytest.mark.parametrize("study, model, key, rest", CASES, ids=[f"{c[0]}-{c[1]}" for c in CASES])
def test_one_build_takes_up_the_others_file(tmp_path, writer, reader, study, model, key, rest):
    data, spec, out = tmp_path / "data", tmp_path / "spec.toml", tmp_path / "out.h5"
    gridwalk("synth", study, "--out", data, program=writer)
    spec.write_text(f'study = "{study}"\n[[space]]\nmodel = "{model}"\n{key} = 2\n{rest}\n')
    sweep = ["run", spec, "--data", data, "--out", out]
    gridwalk(*sweep, program=writer)

    gridwalk("validate", out, program=reader)
    gridwalk("report", out, "--out", tmp_path / "out.html", program=reader)
    for command in (["show", out, "--format", "csv"], ["predict", out, "--data", data]):
        theirs, ours = (csv_from(*command, program=one) for one in (writer, reader))
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-4)

    before = table(out, "tasks")
    gridwalk(*sweep, settings=[f"space.{model}.{key}=[2,3]"], program=reader)
    gridwalk("validate", out, program=writer)
    after = table(out, "tasks")
    assert len(after) > len(before)
    pd.testing.assert_frame_equal(after[: len(before)], before, check_exact=True)
