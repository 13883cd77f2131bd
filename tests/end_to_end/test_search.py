"""Searches that results steer: the same everywhere, within budget, and honest about the winner."""

import signal
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import MOCK, assert_same_results, gridwalk, refusal, start, table

mock = partial(gridwalk, program=MOCK)
NETWORKS = """
study = "table"
[evaluation]
folds = 3
[search]
sampler = "tpe"
pruner = "halving"
trials = 40
lag = 4
objectives = ["auc", "cost"]
[[space]]
model = "mlp"
depth = [1, 2]
width = { min = 2, max = 40 }
learning_rate = { min = 1e-4, max = 0.1, log = true }
epochs = 12
"""
PLAIN = ["space.plain.x={min=-5.0,max=5.0}", "search.sampler=tpe"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    (folder / "spec.toml").write_text(NETWORKS)
    gridwalk("run", folder / "spec.toml", "--out", folder / "out.h5", "--threads", 1)
    return folder / "spec.toml", folder / "out.h5"


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_any_number_of_ranks_gives_the_same_search(unbroken, tmp_path, ranks):
    spec, reference = unbroken
    gridwalk("run", spec, "--out", tmp_path / "out.h5", ranks=ranks)
    assert_same_results(tmp_path / "out.h5", reference)


def test_a_killed_search_resumes_as_the_same_search(unbroken, tmp_path):
    spec, reference = unbroken
    out = tmp_path / "out.h5"
    endings = []
    for after_bytes in [6_000, 15_000, 15_000]:
        process = start(out, spec, after_bytes=after_bytes)
        process.kill()
        process.communicate()
        endings.append(process.returncode)
    assert -signal.SIGKILL in endings
    gridwalk("run", spec, "--out", out)
    assert_same_results(out, reference)


def test_more_trials_continue_the_same_search_and_another_space_is_refused(unbroken, tmp_path):
    spec, reference = unbroken
    out = tmp_path / "out.h5"
    gridwalk("run", spec, "--out", out, settings=["search.trials=15"])
    gridwalk("run", spec, "--out", out)
    assert_same_results(out, reference, ["trials", "choosing", "predictions"])
    for change, cause in [("space.mlp.epochs=9", "the space"), ("search.lag=2", "search.lag")]:
        assert cause in refusal("run", spec, "--out", out, settings=[change])


def test_a_pruned_trial_keeps_its_first_fold_and_is_never_ranked(unbroken):
    _, out = unbroken
    trials, tasks = table(out, "trials"), table(out, "tasks")
    pruned = trials.query("state == 'pruned'")
    assert 10 < len(pruned) < 38
    assert pruned.auc.notna().all() and (pruned.front == 0).all()
    theirs = tasks[tasks.trial.isin(pruned.trial)]
    assert list(theirs.fold) == [0] * len(pruned) and {1, 3} <= set(theirs.epochs)
    assert set(table(out, "comparisons").trial).isdisjoint(pruned.trial)
    listed = {
        line.split()[0] for line in gridwalk("show", out).stdout.splitlines() if " mlp " in line
    }
    assert listed and listed.isdisjoint(pruned.trial.astype(str))
    # The cost is counted from the epochs that ran.
    assert (
        pruned.cost.median() < trials.query("state == 'complete' and baseline == 0").cost.median()
    )


def test_the_winner_is_scored_on_people_whom_the_search_never_saw(unbroken):
    spec, out = unbroken
    gridwalk("prepare", spec, "--out", out.with_name("rows.csv"))
    rows = pd.read_csv(out.with_name("rows.csv"))
    aside = rows[rows.fold.isna()]
    assert aside.participant.nunique() == rows.participant.nunique() / 5
    assert set(aside.participant).isdisjoint(rows.dropna(subset="fold").participant)
    tasks, trials = table(out, "tasks"), table(out, "trials")
    winner = trials.query("state == 'complete' and baseline == 0").nlargest(1, "auc").trial.item()
    (final,) = tasks.query(f"fold == -1 and trial == {winner}").itertuples()
    (choosing,) = table(out, "choosing").itertuples()
    assert (final.test_rows, choosing.method, choosing.auc) == (len(aside), "set_aside", final.auc)
    assert tasks.query("fold >= 0 and trial == 0").test_rows.sum() == len(rows) - len(aside)
    assert f"never saw: {final.auc:.4f}" in gridwalk("show", out).stdout


@pytest.mark.parametrize(
    "study, block",
    [
        ("activeness", 'model = "linear"\ninput_minutes = [15, 30, 60]\ntrain_days = 7'),
        ("bedtime", 'model = "btp_prediction"\nk = { min = 1, max = 9 }'),
    ],
)
def test_studies_with_their_own_folds_set_people_aside_too(tmp_path, study, block):
    spec, out = tmp_path / "spec.toml", tmp_path / "out.h5"
    spec.write_text(f'study = "{study}"\n[search]\nsampler = "tpe"\ntrials = 3\n[[space]]\n{block}')
    gridwalk("run", spec, "--out", out)
    (choosing,) = table(out, "choosing").itertuples()
    assert choosing.method == "set_aside" and np.isfinite(choosing.baseline_score)
    tasks = table(out, "tasks").query(f"trial in {choosing.chosen}")
    aside = tasks.query("fold == -1").test_rows.item()
    assert aside > 0 and tasks.test_rows.sum() == table(out, "trials").rows[tasks.trial.min()]


def test_on_noise_the_best_trial_beats_chance_and_the_score_of_choosing_does_not(tmp_path):
    (tmp_path / "spec.toml").write_text(NETWORKS)
    settings = ["search.trials=500", "search.pruner=none", "search.objectives=auc"]
    settings += ["space.mlp.epochs=2", "space.mlp.patience=0"]
    best, chosen = [], []
    for seed in range(6):
        random = np.random.default_rng(seed)
        noise = pd.DataFrame(random.normal(size=(500, 12))).add_prefix("x")
        noise.assign(participant=np.arange(500) // 10, target=random.integers(2, size=500)).to_csv(
            tmp_path / "noise.csv", index=False
        )
        out = tmp_path / f"{seed}.h5"
        data = ["--data", tmp_path / "noise.csv", "--out", out]
        gridwalk("run", tmp_path / "spec.toml", *data, settings=settings)
        best.append(table(out, "trials").auc.max())
        chosen.append(table(out, "choosing").auc.item())
    # An AUC on 100 rows has a standard deviation of 0.058 by chance.
    assert np.mean(best) > 0.56
    assert abs(np.mean(chosen) - 0.5) < 2 * 0.058 / np.sqrt(len(chosen))


def test_intervals_and_paired_tests_equal_the_corrected_t_test(tmp_path):
    out = tmp_path / "out.h5"
    gridwalk("run", "table", "--out", out, "--only", "logistic", "--only", "naive_bayes")
    tasks, trials = table(out, "tasks"), table(out, "trials").set_index("trial")
    scores = tasks.pivot(index="fold", columns="trial", values="accuracy")
    overlap = (tasks.test_rows / tasks.train_rows).mean()

    def error(values):
        return np.sqrt(values.var() * (1 / len(scores) + overlap))

    margin = stats.t.ppf(0.975, len(scores) - 1) * error(scores)
    np.testing.assert_allclose(trials.accuracy_high, scores.mean() + margin)
    comparisons = table(out, "comparisons").set_index("trial")
    gains = scores[comparisons.index].sub(scores[trials.query("baseline == 1").index[0]], axis=0)
    plain = pd.Series(
        2 * stats.t.sf(gains.mean().abs() / error(gains), len(scores) - 1), gains.columns
    )
    holm = (plain.sort_values() * np.arange(len(plain), 0, -1)).cummax().clip(upper=1)
    np.testing.assert_allclose(comparisons.over_baseline_p, holm[comparisons.index])
    as_good = comparisons.query("over_best_high >= 0").index
    cheapest = comparisons.query("cheapest_as_good == 1").index.item()
    assert cheapest == trials.train_seconds[as_good].idxmin()


def test_many_trials_let_no_clearly_worse_one_pass_and_the_best_of_equals_leads(tmp_path):
    out = tmp_path / "out.h5"
    penalties = [*(10.0**-power for power in range(6, 30)), 1e9]
    settings = [f"space.logistic.l2={penalties}"]
    gridwalk("run", "table", "--out", out, "--only", "logistic", settings=settings)
    comparisons = table(out, "comparisons")
    assert comparisons.query("cheapest_as_good == 1").over_best_high.item() >= 0
    leader = gridwalk("show", out).stdout.splitlines()[4].split()[0]
    assert int(leader) == comparisons.query("best == 1").trial.item()


def test_importance_finds_the_parameter_that_matters(tmp_path):
    out = tmp_path / "out.h5"
    ranges = ["space.plain.x={min=-5.0,max=5.0}", "space.plain.gib={min=0.0,max=0.001}"]
    mock("run", "mock", "--out", out, settings=[*ranges, "search.sampler=random"])
    shares = table(out, "importance").set_index("parameter").share
    assert set(shares.index) == {"x", "gib"} and shares.x > 0.8 and shares.gib < 0.15


def test_a_budget_of_core_hours_ends_the_search_and_a_larger_one_continues_it(tmp_path):
    out, whole = tmp_path / "out.h5", tmp_path / "whole.h5"
    settings = [*PLAIN, "search.trials=30", "space.plain.seconds=0.01"]
    ended = mock("run", "mock", "--out", out, settings=[*settings, "budget.core_hours=2e-5"])
    assert "budget.core_hours ended the search" in ended.stderr
    done = len(table(out, "trials"))
    assert 0 < done < 30 and table(out, "tasks").task_seconds.sum() >= 0.072
    mock("run", "mock", "--out", out, settings=[*settings, "budget.core_hours=2e-5"])
    assert len(table(out, "trials")) == done
    mock("run", "mock", "--out", out, settings=[*settings, "budget.core_hours=1"])
    mock("run", "mock", "--out", whole, settings=settings)
    assert_same_results(out, whole, ["trials"])


@pytest.mark.unsanitized
def test_wall_time_ends_a_search_or_stops_it_if_a_task_is_too_long(tmp_path):
    def run(name, seconds, status):
        settings = [*PLAIN, "search.trials=5000", "budget.wall_time=1s"]
        settings.append(f"space.plain.seconds={seconds}")
        return mock("run", "mock", "--out", tmp_path / name, status=status, settings=settings)

    ended = run("short.h5", 0.002, None)
    assert ended.returncode in (0, 75) and 0 < len(table(tmp_path / "short.h5", "trials")) < 5000
    assert "the same command resumes" in run("long.h5", 1000, 75).stderr


def test_a_task_past_its_limit_fails_alone_and_runs_again_under_a_longer_one(tmp_path):
    out = tmp_path / "out.h5"
    settings = ["space.plain.x=1", "space.plain.seconds=[0,0.6]"]
    for limit, status in [("0.2s", 1), ("0.1s", 1), ("1m", 0)]:
        result = mock(
            "run",
            "mock",
            "--out",
            out,
            status=status,
            settings=[*settings, f"budget.task_time={limit}"],
        )
        assert ("time limit of 200 ms" in result.stderr) == (status == 1)
        assert list(table(out, "trials").state) == ["complete", "failed" if status else "complete"]


@pytest.mark.parametrize("sampler", ["random", "tpe", "evolution"])
def test_a_space_with_fewer_points_than_trials_runs_each_once(tmp_path, sampler):
    out = tmp_path / "out.h5"
    result = mock("run", "mock", "--out", out, settings=[f"search.sampler={sampler}"])
    assert "only 3 settings" in result.stderr
    assert sorted(table(out, "trials").x) == [0, 1, 2]


def test_an_adaptive_search_over_several_targets_is_refused(tmp_path):
    message = refusal("run", "sedentary", cwd=tmp_path, settings=["search.sampler=tpe"])
    assert "one target and one split" in message and "bucket_minutes" in message
