"""The stored model of a table: what it predicts, how it is kept, and what is refused."""

import shutil
import signal

import h5py
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import csv_from, gridwalk, journal_bytes, refusal, start, table

NUMBERS = ["age", "sleep_hours", "steps"]
CATEGORIES = ["clinic", "weather"]
LOGISTIC = '[[space]]\nmodel = "logistic"\nl2 = [1, 1e5]\n'


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("visits")
    gridwalk("synth", "table", "--out", folder)
    return pd.read_csv(folder / "visits.csv", dtype={"participant": str})


def write_spec(folder, rows, rest=LOGISTIC, study="table"):
    rows.to_csv(folder / "train.csv", index=False)
    (folder / "spec.toml").write_text(f'study = "{study}"\n[data]\npath = "train.csv"\n{rest}')
    return [folder / "spec.toml", "--out", folder / "out.h5"]


def run(folder, *arguments, settings=(), **options):
    gridwalk("run", *write_spec(folder, *arguments, **options), settings=settings)
    return folder / "out.h5"


def predicted(out, rows, *options, **how):
    rows.to_csv(out.parent / "new.csv", index=False)
    return csv_from("predict", out, "--data", out.parent / "new.csv", *options, **how)


def encoded(model, numbers=NUMBERS):
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), CATEGORIES),
    )
    return make_pipeline(encoder, model)


def scikit_chances(train, new, l2):
    model = encoded(LogisticRegression(C=1 / l2, tol=1e-8, max_iter=500))
    return model.fit(train[NUMBERS + CATEGORIES], train.outcome).predict_proba(new)


def test_the_winner_is_fitted_on_all_rows_and_needs_no_labels_or_training_data(tmp_path, visits):
    train, new = visits[:1000], visits[1000:].drop(columns="outcome")
    new.loc[new.index[::7], "weather"] = "snow"
    out = run(tmp_path, train)
    (tmp_path / "train.csv").unlink()
    (tmp_path / "spec.toml").unlink()
    ours = predicted(out, new)
    assert list(ours) == ["row", "participant", "time", "prediction", "p_recovery", "p_relapse"]
    assert list(ours.participant) == list(new.participant)
    assert list(ours.time.str[:10]) == list(new.date)
    np.testing.assert_allclose(ours.iloc[:, -2:], scikit_chances(train, new, 1), atol=1e-3)
    assert ((ours.p_relapse > 0.5) == (ours.prediction == "relapse")).all()

    messy = new[CATEGORIES + NUMBERS[::-1]].rename(columns=str.upper).assign(notes="a, b")
    pd.testing.assert_frame_equal(predicted(out, messy), ours.drop(columns=["participant", "time"]))
    told = gridwalk("predict", out, "--data", tmp_path / "new.csv").stderr
    assert "29 of 200 rows have a category" in told and "snow" not in told

    model = table(out, "model")
    assert (list(model.trial), list(model.train_rows)) == ([0], [1000])
    assert set(table(out, "tasks").fold) == set(range(5))
    gridwalk("validate", out)


def test_one_row_is_read_as_the_training_rows_were(tmp_path, visits):
    train = visits.assign(clinic=visits.clinic.replace("east", "12"))
    new = train[train.clinic == "12"][:1].assign(sleep_hours=np.nan)
    ours = predicted(run(tmp_path, train), new)
    theirs = scikit_chances(train, new.drop(columns="outcome"), 1)
    np.testing.assert_allclose(ours.iloc[:, -2:], theirs, atol=1e-3)


def test_a_regression_gives_scikit_learns_values(tmp_path, visits):
    rest = 'target = "steps"\ntask = "regression"\nignore = "outcome"\n[[space]]\nmodel = "ridge"'
    new = visits[NUMBERS[:2] + CATEGORIES]
    theirs = encoded(Ridge(solver="svd"), NUMBERS[:2]).fit(new, visits.steps).predict(new)
    ours = predicted(run(tmp_path, visits, rest), new)
    np.testing.assert_allclose(ours.prediction, theirs, rtol=1e-4)


def test_another_trial_is_fitted_while_the_training_data_is_there(tmp_path, visits):
    out = run(tmp_path, visits)
    before = out.read_bytes()
    new = visits[:50].drop(columns="outcome")
    other = predicted(out, new, "--trial", 1)
    np.testing.assert_allclose(other.iloc[:, -2:], scikit_chances(visits, new, 1e5), atol=1e-3)
    assert out.read_bytes() == before

    asked = ["predict", out, "--data", tmp_path / "new.csv", "--trial"]
    assert "it is a baseline" in refusal(*asked, 2)
    assert "there is no trial 9" in refusal(*asked, 9)
    (tmp_path / "moved").mkdir()
    moved = (tmp_path / "train.csv").rename(tmp_path / "moved/train.csv")
    assert "give it as --training" in refusal(*asked, 1)
    pd.testing.assert_frame_equal(predicted(out, new, "--trial", 1, "--training", moved), other)
    visits[1:].to_csv(moved, index=False)
    assert "train.csv has changed" in refusal(*asked, 1, "--training", moved)

    run(tmp_path, visits, settings=["output.model=1"])
    (tmp_path / "train.csv").unlink()
    assert list(table(out, "model").trial) == [1]
    pd.testing.assert_frame_equal(predicted(out, new), other, check_exact=True)


def test_the_model_follows_the_winner_and_the_spec(tmp_path, visits):
    out = run(tmp_path, visits, settings=["space.logistic.l2=1e5"])
    assert list(table(out, "model").trial) == [0]
    run(tmp_path, visits, settings=["evaluation.split=[shuffled,participant]"])
    winner = table(out, "model").merge(table(out, "trials"), on="trial")
    assert (list(winner.l2), list(winner.split)) == ([1], ["participant"])
    stored = predicted(out, visits)

    run(tmp_path, visits, settings=["output.model=false"])
    with h5py.File(out) as file:
        assert "model" not in file
    pd.testing.assert_frame_equal(predicted(out, visits), stored, check_exact=True)
    arguments = write_spec(tmp_path, visits)
    assert "true, false or" in refusal("run", *arguments, settings=["output.model=best"])
    assert "no trial 99" in refusal("run", *arguments, settings=["output.model=99"])


def test_a_steered_search_also_fits_the_rows_set_aside(tmp_path, visits):
    rest = '[search]\nsampler = "tpe"\ntrials = 3\n[[space]]\nmodel = "logistic"\n'
    out = run(tmp_path, visits, rest + "l2 = {min = 0.1, max = 10.0}")
    winner = table(out, "model").merge(table(out, "trials"), on="trial")
    theirs = scikit_chances(visits, visits.drop(columns="outcome"), winner.l2[0])
    np.testing.assert_allclose(predicted(out, visits).iloc[:, -2:], theirs, atol=1e-3)


def test_a_network_is_the_same_on_two_ranks_and_after_a_stop_in_its_refit(tmp_path, visits):
    rest = '[evaluation]\nfolds = 2\nchoosing = false\n[[space]]\nmodel = "mlp"\n'
    arguments = write_spec(tmp_path, visits, rest + "epochs = 60\npatience = 0\nbatch_size = 32")
    gridwalk("run", *arguments, ranks=2)
    unbroken = predicted(tmp_path / "out.h5", visits)

    out = tmp_path / "stopped.h5"
    gridwalk("run", arguments[0], "--out", out, settings=["output.model=false"])
    process = start(out, arguments[0], after_bytes=1000)
    process.send_signal(signal.SIGTERM)
    told = process.communicate()[1]
    assert process.returncode == 75 and journal_bytes(out) > 0, told
    gridwalk("run", arguments[0], "--out", out)
    pd.testing.assert_frame_equal(predicted(out, visits), unbroken, check_exact=True)


def test_bad_new_data_is_named_and_no_data_file_is_overwritten(tmp_path, visits):
    out = run(tmp_path, visits)
    new = tmp_path / "new.csv"
    visits.drop(columns=["age", "weather"]).to_csv(new, index=False)
    assert 'new.csv: the model needs the columns "age", "weather"' in refusal(
        "predict", out, "--data", new
    )
    visits.assign(age="old").to_csv(new, index=False)
    assert 'new.csv: line 2, column 3 "age"' in refusal("predict", out, "--data", new)
    assert "no such file" in refusal("predict", out, "--data", tmp_path / "absent.csv")
    assert "[data]" in refusal("predict", out, "--data", new, settings=["seed=2"])
    visits.to_csv(new, index=False)
    for taken in [new, out, tmp_path / "train.csv"]:
        assert "choose another --out" in refusal("predict", out, "--data", new, "--out", taken)
    gridwalk("predict", out, "--data", new, "--out", tmp_path / "chances.csv")
    assert len(pd.read_csv(tmp_path / "chances.csv")) == len(visits)


def test_a_damaged_model_is_refused_until_the_run_repairs_it(tmp_path, visits):
    out = run(tmp_path, visits)
    intact = predicted(out, visits)
    with h5py.File(out, "r+") as file:
        journal = file["journal/bytes"]
        journal[journal[:].tobytes().rindex(b"cloud")] ^= 1
    assert "is damaged" in refusal("predict", out, "--data", tmp_path / "new.csv")
    run(tmp_path, visits)
    pd.testing.assert_frame_equal(predicted(out, visits), intact, check_exact=True)


def test_a_program_has_no_model_but_a_built_in_one_beside_it_has(tmp_path, visits):
    # It copies a column that the built-in model cannot use, so it wins.
    script = 'awk -F, \'NR == 1 {print "prediction"} NR > 1 {print $1 % 2}\' "$1" > "$2"'
    (tmp_path / "parity.sh").write_text(script)
    rows = pd.DataFrame({"x": range(100), "target": np.arange(100) % 2})
    rest = 'command = ["sh", "parity.sh", "{test}", "{predictions}", "{train}"]\n[[space]]\n'
    rest += LOGISTIC
    out = run(tmp_path, rows, rest, study="command")
    assert "your own program" in refusal("predict", out, "--data", tmp_path / "train.csv")
    elsewhere = shutil.copy(out, tmp_path.parent / "parity.h5")
    np.testing.assert_allclose(predicted(elsewhere, rows, "--trial", 1).p_1, 0.5, atol=0.02)
