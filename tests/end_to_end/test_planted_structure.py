"""The built-in sedentary and table studies find what their generators plant."""

from support import gridwalk, table


def trials_of(study, result, *options):
    gridwalk("run", study, "--out", result, *options)
    return table(result, "trials")


def test_contexts_foretell_more_than_past_levels(tmp_path):
    only = ["--only", "logistic", "--set", "space.logistic.bucket_minutes=20"]
    trials = trials_of("sedentary", tmp_path / "sedentary.h5", *only)
    loss = trials.groupby(trials["category"].where(trials["model"] == "logistic", trials["model"]))[
        "log_loss"
    ].min()
    assert loss["current"] < loss["history"] < loss["majority"]
    assert loss["persistence"] < loss["majority"]


def test_the_synthetic_table_is_learnt_on_folds_of_people(tmp_path):
    trials = trials_of("table", tmp_path / "table.h5")
    assert set(trials["split"]) == {"participant"}
    auc = trials.groupby("model")["auc"].max()
    assert auc["majority"] == 0.5
    assert 0.75 < auc["logistic"] < 0.9
