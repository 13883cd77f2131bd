"""Scores and probabilities against scikit-learn's, and against chance."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import DATA, gridwalk, needs_data, table

ROLES = ["participant", "time", "target", "fold"]
NUMBERS = ("radius", "latitude", "longitude", "after_last", "before_next")
ONE_VARIANT = ["space.*.category=all", "space.*.order=2", "space.*.bucket_minutes=60"]
REAL = pytest.param(["--data", DATA / "studentlife"], marks=needs_data("studentlife"), id="real")


def rows_and_predictions(tmp_path, data, model):
    arguments = ["sedentary", *data, "--only", model]
    gridwalk("run", *arguments, "--out", tmp_path / "out.h5", settings=ONE_VARIANT)
    text = gridwalk("prepare", *arguments, settings=ONE_VARIANT).stdout
    rows = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    numbers = [name for name in rows if name.startswith(NUMBERS)]
    assert len(numbers) == 10
    rows[numbers] = rows[numbers].replace("", "nan").astype(float)
    categories = [name for name in rows if name not in ROLES + numbers]
    predictions = table(tmp_path / "out.h5", "predictions")
    for fold, theirs in predictions.groupby("fold"):
        is_test = rows.fold == str(fold)
        assert list(rows.time[is_test]) == list(theirs.time)
        train = rows[~is_test]
        varied = [name for name in numbers if train[name].nunique() > 1]
        probabilities = theirs[[f"p_{name}" for name in sorted(set(rows.target))]].to_numpy()
        yield train, rows[is_test], categories, varied, probabilities


def scaler():
    return make_pipeline(SimpleImputer(), StandardScaler())


@pytest.mark.parametrize("data", [[], REAL])
def test_naive_bayes_gives_scikit_learns_probabilities(tmp_path, data):
    folds = rows_and_predictions(tmp_path, data, "naive_bayes")
    for train, test, categories, numbers, ours in folds:
        gaussian = make_pipeline(scaler(), GaussianNB()).fit(train[numbers], train.target)
        joint = gaussian.predict_log_proba(test[numbers])
        for name in categories:
            codes, levels = pd.factorize(train[name])
            (log_chances,) = CategoricalNB().fit(codes[:, None], train.target).feature_log_prob_
            seen = levels.get_indexer(test[name])
            joint += np.where(seen >= 0, log_chances[:, seen], 0).T
        theirs = np.exp(joint - joint.max(axis=1, keepdims=True))
        np.testing.assert_allclose(ours, theirs / theirs.sum(axis=1, keepdims=True), atol=1e-4)


@pytest.mark.parametrize("data", [[], REAL])
def test_logistic_regression_gives_scikit_learns_probabilities(tmp_path, data):
    train, test, categories, numbers, ours = next(rows_and_predictions(tmp_path, data, "logistic"))
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), categories), (scaler(), numbers)
    )
    model = make_pipeline(encoder, LogisticRegression(solver="newton-cg", tol=1e-8, max_iter=500))
    theirs = model.fit(train, train.target).predict_proba(test)
    assert np.abs(ours - theirs).mean() < 2e-3


def write_table(path, classes, rows=1500, signal=1.0, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)).round(0), columns=list("abcd"))
    frame["participant"] = random.integers(30, size=rows)
    frame["place"] = random.choice(list("uvwxyz"), size=rows)
    value = signal * frame.a + random.normal(size=rows)
    cuts = np.quantile(value, [0.7, 0.9][: classes - 1])
    frame["target"] = np.array(["low", "mid", "top"])[np.digitize(value, cuts)]
    frame.to_csv(path, index=False)
    return frame


def run_table(tmp_path, *settings):
    out = tmp_path / "out.h5"
    only = ["--only", "logistic", "--only", "naive_bayes"]
    gridwalk("run", "table", "--data", tmp_path / "in.csv", "--out", out, *only, settings=settings)
    return out


@pytest.mark.parametrize("classes", [2, 3])
def test_metrics_equal_scikit_learns_on_the_stored_predictions(tmp_path, classes):
    write_table(tmp_path / "in.csv", classes)
    out = run_table(tmp_path, "output.predictions=all")
    tasks = table(out, "tasks").set_index(["trial", "fold"])
    predictions = table(out, "predictions")
    for task, rows in predictions.groupby(["trial", "fold"]):
        truth, guess, chances = rows.truth, rows.prediction, rows.filter(like="p_").to_numpy()
        expected = {
            "accuracy": metrics.accuracy_score(truth, guess),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, guess),
            "mcc": metrics.matthews_corrcoef(truth, guess),
            "log_loss": metrics.log_loss(truth, chances),
        }
        if classes == 3:
            expected["auc"] = metrics.roc_auc_score(truth, chances, multi_class="ovr")
        else:
            expected["auc"] = metrics.roc_auc_score(truth, rows.p_mid)
            expected["brier"] = metrics.brier_score_loss(truth == "mid", rows.p_mid)
            expected["sensitivity"] = metrics.recall_score(truth, guess, pos_label="mid")
            expected["specificity"] = metrics.recall_score(truth, guess, pos_label="low")
        assert tasks.loc[task, list(expected)].to_dict() == pytest.approx(expected, abs=1e-12)
    means = tasks.groupby("trial").auc.agg(["mean", "std"]).to_numpy()
    np.testing.assert_allclose(table(out, "trials")[["auc", "auc_sd"]], means, atol=1e-12)
    cell = ["trial", "truth", "prediction"]
    counted = table(out, "confusion").set_index(cell).rows.to_dict()
    assert counted == predictions.groupby(cell).size().to_dict()


def test_choosing_scores_the_trials_that_validation_picked(tmp_path):
    write_table(tmp_path / "in.csv", 2)
    out = run_table(tmp_path, "search.objectives=log_loss")
    tasks = table(out, "tasks").dropna(subset="validation_score")
    picked = tasks.loc[tasks.groupby("fold").validation_score.idxmin()]
    assert (picked.validation_score != picked.log_loss).all()
    (choosing,) = table(out, "choosing").itertuples()
    assert choosing.chosen == str(list(picked.trial))
    assert choosing.accuracy == pytest.approx(picked.accuracy.mean(), abs=1e-12)


def test_with_shuffled_labels_no_model_beats_the_majority(tmp_path):
    text = gridwalk("prepare", "sedentary", settings=ONE_VARIANT).stdout
    rows = pd.read_csv(io.StringIO(text)).drop(columns="fold")
    rows["target"] = np.random.default_rng(1).permutation(rows.target)
    rows.to_csv(tmp_path / "in.csv", index=False)
    trials = table(run_table(tmp_path, "evaluation.split=[participant,time,shuffled]"), "trials")
    chance = 3 * 0.5 / np.sqrt(len(rows))
    assert trials.split.nunique() == 3
    for _, split in trials.groupby("split"):
        assert split.accuracy.max() < split.query("model == 'majority'").accuracy.item() + chance
        assert split.auc.max() < 0.5 + 2 * chance


def test_a_class_that_one_person_has_is_handled_and_counted(tmp_path):
    frame = write_table(tmp_path / "in.csv", 2)
    frame.loc[frame.participant == 7, "target"] = "rare"
    frame.to_csv(tmp_path / "in.csv", index=False)
    out = run_table(tmp_path)
    assert "1 lack a class in their training rows" in " ".join(table(out, "notes").note)
    assert np.isfinite(table(out, "trials")[["accuracy", "auc", "log_loss"]]).all(axis=None)
    assert (table(out, "predictions").query("truth == 'rare'").p_rare == 0).all()


@pytest.mark.parametrize("objective", ["balanced_accuracy", "mcc", "auc"])
def test_folds_of_one_class_neither_flatter_a_guess_nor_hide_a_good_model(tmp_path, objective):
    # A diagnosis is one label for each person, so every set of validation rows has one class.
    participant = np.repeat(np.arange(15), 20)
    ill = (participant < 4).astype(int)
    sign = np.where(ill, "present", "absent")
    frame = pd.DataFrame({"participant": participant, "sign": sign, "target": ill})
    frame.to_csv(tmp_path / "in.csv", index=False)
    # The cheapest model, which would win a tie, is smoothed until it guesses.
    out = run_table(tmp_path, f"search.objectives={objective}", "space.naive_bayes.smoothing=1e9")
    assert table(out, "tasks").validation_score.isna().all()
    assert table(out, "tasks")[objective].isna().any()
    trials = table(out, "trials")
    assert trials[objective].max() == 1
    assert trials.query("model == 'majority'")[objective].item() == 0.5 * (objective != "mcc")
    assert table(out, "choosing")[objective].item() == 1
