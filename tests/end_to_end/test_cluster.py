"""The cluster study, against SciPy and scikit-learn."""

import os

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from sklearn import metrics
from sklearn.cluster import KMeans
from support import gridwalk, refusal, table


def skewed(rows, columns):
    random = np.random.default_rng(columns)
    return np.exp(0.5 * random.normal(size=(rows, 1)) + 0.4 * random.normal(size=(rows, columns)))


def write(folder, rows, blocks, data=""):
    """Writes the rows and a spec for them, and gives the arguments that run it."""
    frame = pd.DataFrame(rows).rename(
        columns=lambda name: f"x{name}" if isinstance(name, int) else name
    )
    frame.to_csv(folder / "rows.csv", index=False, na_rep="NaN")
    spaces = "".join(f'[[space]]\nmodel = "{model}"\nk = {k}\n' for model, k in blocks.items())
    spec = folder / "spec.toml"
    spec.write_text(f'study = "cluster"\n[data]\npath = "rows.csv"\n{data}\n{spaces}')
    return "run", spec, "--out", folder / "out.h5"


def run(folder, rows, blocks, data="", **how):
    arguments = write(folder, rows, blocks, data)
    gridwalk(*arguments, **how)
    return arguments[-1]


def assert_scipys_tree(result, rows):
    ours = table(result, "linkage").to_numpy(float)
    theirs = hierarchy.linkage(rows, "ward")
    np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])
    np.testing.assert_allclose(ours[:, 2], theirs[:, 2], rtol=1e-9, atol=0)
    return ours


@pytest.mark.parametrize(("count", "columns"), [(4000, 1), (4000, 7), (2500, 50), (1500, 366)])
def test_the_tree_is_scipys(tmp_path, count, columns):
    rows = skewed(int(os.environ.get("GRIDWALK_WARD_ROWS", count)), columns)
    result = run(tmp_path, rows, {"ward": 6})
    tree = assert_scipys_tree(result, rows)
    cut = hierarchy.fcluster(tree, 6, "maxclust")
    assert metrics.adjusted_rand_score(cut, table(result, "labels").trial_0) == 1


@pytest.mark.parametrize("columns", [2, 40])
def test_large_close_values_and_a_constant_column_keep_their_digits(tmp_path, columns):
    rows = 1e9 + 10 * skewed(800, columns)
    rows[::2] -= 2e9
    rows[:, 0] = 5
    rows[:, 1] += np.arange(800) ** 1.5
    assert_scipys_tree(run(tmp_path, rows, {"ward": 2}), rows)


def test_scores_and_tables_equal_scikit_learns(tmp_path):
    rows = skewed(1500, 5)
    result = run(tmp_path, rows, {"ward": [2, 7], "kmeans": [2, 7]})
    gridwalk("validate", result)
    labels, profiles = table(result, "labels"), table(result, "profiles")
    for trial in table(result, "trials").itertuples():
        own = labels[f"trial_{trial.trial}"]
        centres = profiles[profiles.trial == trial.trial]["mean"].to_numpy().reshape(trial.k, 5)
        assert (np.diff(centres.mean(axis=1)) > 0).all()
        assert trial.silhouette == pytest.approx(metrics.silhouette_score(rows, own), abs=1e-9)
        assert trial.inertia == pytest.approx(((rows - centres[own]) ** 2).sum(), rel=1e-12)
        if trial.model == "kmeans":
            np.testing.assert_array_equal(own, metrics.pairwise_distances_argmin(rows, centres))
            assert (
                trial.inertia < 1.01 * KMeans(trial.k, n_init=10, random_state=0).fit(rows).inertia_
            )
        else:
            np.testing.assert_allclose(centres, pd.DataFrame(rows).groupby(own).mean())

    agreement, confusion = table(result, "agreement"), table(result, "cluster_confusion")
    assert list(agreement.k) == [2, 7]
    for pair in agreement.itertuples():
        both = labels[f"trial_{pair.ward_trial}"], labels[f"trial_{pair.kmeans_trial}"]
        assert pair.mutual_information == pytest.approx(metrics.mutual_info_score(*both), abs=1e-12)
        assert pair.adjusted_mutual_information == pytest.approx(
            metrics.adjusted_mutual_info_score(*both), abs=1e-10
        )
        assert pair.adjusted_rand_index == pytest.approx(
            metrics.adjusted_rand_score(*both), abs=1e-12
        )
        cells = confusion[confusion.ward_trial == pair.ward_trial]
        counts = cells.pivot(index="ward_cluster", columns="kmeans_cluster", values="rows")
        np.testing.assert_array_equal(counts.fillna(0), metrics.confusion_matrix(*both))


def test_a_sampled_silhouette_records_its_rows(tmp_path):
    rows = skewed(1000, 3)
    result = run(tmp_path, rows, {"ward": 4}, settings=["evaluation.silhouette_rows=300"])
    sample = table(result, "labels").query("in_silhouette == 1")
    assert len(sample) == table(result, "tasks").test_rows[0] == 300
    expected = metrics.silhouette_score(rows[sample.row], sample.trial_0)
    assert table(result, "trials").silhouette[0] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("shape", [(8000, 7), (1500, 40)])
def test_results_are_the_same_at_any_number_of_ranks(tmp_path, shape):
    arguments = write(tmp_path, np.round(2 * skewed(*shape)), {"ward": [3, 8], "kmeans": 3})[:-1]
    results = []
    for ranks, threads in [(1, 2), (2, 1), (4, 1)]:
        results.append(tmp_path / f"{ranks}.h5")
        gridwalk(*arguments, results[-1], "--threads", threads, ranks=ranks)
        for name in ["linkage", "labels", "profiles"]:
            assert table(results[-1], name).equals(table(results[0], name))


def test_a_widened_run_keeps_the_labels_of_earlier_trials(tmp_path):
    rows = skewed(300, 3)
    before = table(run(tmp_path, rows, {"kmeans": 3, "ward": 4}), "labels")
    after = table(run(tmp_path, rows, {"kmeans": 5}), "labels")
    assert after.drop(columns="trial_2").equals(before)


def test_equal_rows_are_cut_by_ward_and_skipped_by_kmeans(tmp_path):
    result = run(tmp_path, np.full((9, 2), 0.1), {"ward": [4, 10], "kmeans": [1, 2]})
    trials = table(result, "trials")
    assert list(trials.state) == ["complete", "skipped", "complete", "skipped"]
    assert trials.error[3] == "k is 2, but the number of distinct rows is 1"
    assert table(result, "labels").trial_0.nunique() == 4
    assert (table(result, "linkage").height == 0).all()


def test_one_row_is_one_cluster_and_no_more(tmp_path):
    assert "number of rows is 1" in refusal(*write(tmp_path, [[1.5, 2]], {"ward": 2}))
    result = run(tmp_path, [[1.5, 2]], {"ward": 1, "kmeans": 1})
    assert table(result, "linkage").empty
    assert list(table(result, "trials").inertia) == [0, 0]


@pytest.mark.parametrize(
    ("value", "cause"), [(np.nan, "missing"), (1e200, "too large"), (np.inf, "not a number")]
)
def test_a_bad_value_is_refused_with_its_place(tmp_path, value, cause):
    rows = skewed(20, 3)
    rows[11, 1] = value
    message = refusal(*write(tmp_path, rows, {"ward": 2}))
    assert all(part in message for part in ["rows.csv", "13", "x1", cause]), message


def test_ids_words_and_gaps_are_left_out_and_columns_scaled_on_request(tmp_path):
    count = 10_100
    rows = pd.DataFrame(skewed(count, 2) * [1, 1000], columns=["a", "b"])
    rows = rows.assign(id=np.arange(count) // 3, remark=[f"r{row}" for row in range(count)])
    rows.loc[200:, "a"] = np.nan
    rows.loc[7, "b"] = np.nan
    result = run(tmp_path, rows, {"ward": 1}, 'scale = "standard"\nmissing_values = "drop"')
    whole = rows.dropna()[["a", "b"]]
    assert_scipys_tree(result, (whole - whole.mean()) / whole.std(ddof=0))
    labels = table(result, "labels")
    assert list(labels.row) == list(whole.index)
    assert list(labels.participant) == [str(row // 3) for row in whole.index]
    np.testing.assert_allclose(table(result, "profiles")["mean"], whole.mean())


def test_the_built_in_spec_finds_the_planted_groups(tmp_path):
    gridwalk("synth", "cluster", "--out", tmp_path / "data")
    gridwalk("run", "cluster", "--data", tmp_path / "data", "--out", tmp_path / "out.h5")
    trials = table(tmp_path / "out.h5", "trials")
    best = trials.loc[trials.silhouette.idxmax()]
    found = table(tmp_path / "out.h5", "labels")[f"trial_{best.trial}"]
    assert best.k == 4
    assert (
        metrics.adjusted_rand_score(pd.read_csv(tmp_path / "data/points.csv").group, found) > 0.98
    )


def test_a_last_row_of_totals_is_refused(tmp_path):
    rows = pd.DataFrame({"name": ["sum", "b", "Total"], "x": [1, 2, 3]})
    assert "line 4" in refusal(*write(tmp_path, rows, {"ward": 2}))
    assert len(table(run(tmp_path, rows[:2], {"ward": 2}), "labels")) == 2
