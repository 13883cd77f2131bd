"""The classic models through the `table` study, against scikit-learn's on the same folds."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, metrics, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import gridwalk, table

NUMBERS = list("abcd")
BLOCKS = {
    "tree": "depth = 4\nleaf_rows = 5",
    "forest": "trees = 60",
    "boosted_trees": "trees = 40\nlearning_rate = 0.2",
    "svm": "c = 3\ngamma = 0.15",
    "ridge": "l2 = 30",
}
FOREST = {"n_estimators": 60, "random_state": 0}
BOOSTING = {"n_estimators": 40, "learning_rate": 0.2, "min_samples_leaf": 3, "random_state": 0}
CLASSIFIERS = {
    "tree": tree.DecisionTreeClassifier(max_depth=4, min_samples_leaf=5, random_state=0),
    "forest": ensemble.RandomForestClassifier(**FOREST),
    "boosted_trees": ensemble.GradientBoostingClassifier(**BOOSTING),
    "svm": svm.SVC(C=3, gamma=0.15, probability=True, random_state=0),
}
REGRESSORS = {
    "tree": tree.DecisionTreeRegressor(max_depth=4, min_samples_leaf=5, random_state=0),
    "forest": ensemble.RandomForestRegressor(**FOREST),
    "boosted_trees": ensemble.GradientBoostingRegressor(**BOOSTING),
    "ridge": linear_model.Ridge(alpha=30),
}


def write_spec(folder, classes, rows=900):
    """A target that no linear model can follow; with 0 classes it stays a number."""
    random = np.random.default_rng(classes)
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=NUMBERS)
    frame["participant"] = random.integers(30, size=rows)
    frame["place"] = random.choice(list("uvwxyz"), size=rows)
    value = frame.a + frame.b.abs() * 2 + frame.place.isin(["u", "x"]) + random.normal(0, 0.5, rows)
    frame["target"] = pd.qcut(value, classes, labels=list("pqr"[:classes])) if classes else value
    frame.to_csv(folder / "in.csv", index=False)
    task = "classification" if classes else "regression"
    blocks = "".join(f'[[space]]\nmodel = "{name}"\n{keys}\n' for name, keys in BLOCKS.items())
    (folder / "spec.toml").write_text(
        f'study = "table"\n[data]\npath = "in.csv"\ntask = "{task}"\n'
        f'[evaluation]\nfolds = 3\nchoosing = false\n[output]\npredictions = "all"\n{blocks}'
    )
    return folder / "spec.toml"


def beside_peers(folder, classes, peers):
    """For each model, our held-out rows with the peer's `peer` and `peer_p_CLASS` beside them."""
    spec, out = write_spec(folder, classes), folder / "out.h5"
    gridwalk("run", spec, "--out", out)
    trials = table(out, "trials").set_index("model")
    assert set(trials.index[trials.state == "skipped"]) == BLOCKS.keys() - peers.keys()
    rows = pd.read_csv(io.StringIO(gridwalk("prepare", spec, "--only", "tree").stdout))
    encoder = make_column_transformer(
        (OneHotEncoder(), ["place"]), (StandardScaler(), NUMBERS), sparse_threshold=0
    )
    predictions = table(out, "predictions")
    for name, peer in peers.items():
        parts = []
        for fold, ours in predictions[predictions.trial == trials.trial[name]].groupby("fold"):
            train, test = rows[rows.fold != fold], rows[rows.fold == fold]
            model = make_pipeline(encoder, peer).fit(train, train.target)
            parts.append(ours.assign(peer=model.predict(test)))
            if classes:
                parts[-1][[f"peer_p_{c}" for c in model.classes_]] = model.predict_proba(test)
        yield name, pd.concat(parts)


def assert_within_noise(name, our_losses, peer_losses):
    gaps = our_losses - peer_losses
    assert abs(gaps.mean()) <= 3.5 * gaps.sem() + 0.02 * peer_losses.mean(), name


@pytest.mark.parametrize("classes", [2, 3])
def test_classifiers_score_as_scikit_learns(tmp_path, classes):
    for name, rows in beside_peers(tmp_path, classes, CLASSIFIERS):
        truth = pd.get_dummies(rows.truth).to_numpy(float)
        ours, theirs = (
            ((rows.filter(regex=f"^{prefix}p_") - truth) ** 2).sum(axis=1)
            for prefix in ("", "peer_")
        )
        assert_within_noise(name, ours, theirs)
        agreement = metrics.accuracy_score(rows.peer, rows.prediction)
        assert agreement > {"svm": 0.995, "tree": 0.98}.get(name, 0.85), name


def test_regressors_score_as_scikit_learns(tmp_path):
    for name, rows in beside_peers(tmp_path, 0, REGRESSORS):
        assert_within_noise(
            name, (rows.prediction - rows.truth) ** 2, (rows.peer - rows.truth) ** 2
        )
        if name in ("ridge", "tree"):
            assert np.isclose(rows.prediction, rows.peer, atol=1e-4).mean() > 0.98, name
