"""What a report holds and withholds, and the tables and methods for a paper."""

import re
import shutil
import signal

import h5py
import numpy as np
import pytest
from pages import data_text, markdown_tables, page_of, run_in
from sklearn.metrics import confusion_matrix, roc_auc_score, roc_curve
from support import MOCK, gridwalk, refusal, start, table, wait_until


def test_curves_are_those_of_the_held_out_predictions(visits):
    run = run_in(page_of(visits))
    trial = run["boards"][0]["best"]
    rows = table(visits, "predictions").query(f"trial == {trial}").sort_values("p_yes")
    (held_out,) = run["held_out"][str(trial)]
    (curve,) = held_out["curves"]
    is_yes = rows.truth == "yes"
    assert curve["auc"] == pytest.approx(roc_auc_score(is_yes, rows.p_yes))
    theirs = np.column_stack(roc_curve(is_yes, rows.p_yes, drop_intermediate=False)[:2])
    for point in zip(curve["false_rates"], curve["true_rates"], strict=True):
        assert np.abs(theirs - point).max(axis=1).min() < 1e-3

    bins = curve["calibration"]
    assert sum(bins["rows"]) == len(rows)
    of_row = np.repeat(range(len(bins["rows"])), bins["rows"])
    np.testing.assert_allclose(bins["predicted"], rows.p_yes.groupby(of_row).mean(), rtol=1e-4)
    np.testing.assert_allclose(bins["observed"], is_yes.groupby(of_row).mean(), rtol=1e-4)

    areas = [roc_auc_score(own.truth == "yes", own.p_yes) for _, own in rows.groupby("participant")]
    (spread,) = (one["bins"] for one in held_out["people"] if one["metric"] == "auc")
    assert sum(spread["counts"]) == 12
    assert spread["median"] == pytest.approx(np.median(areas), abs=1e-3)
    matrix = run["confusion"][str(trial)]
    counts = confusion_matrix(rows.truth, rows.prediction, labels=matrix["classes"])
    assert matrix["counts"] == counts.tolist()


def test_ids_are_there_only_on_request(visits):
    assert "patient" not in data_text(page_of(visits))
    assert "patient" not in gridwalk("show", visits, "--methods").stdout
    assert "patient11x" in data_text(page_of(visits, people=True))


def test_a_reason_for_failing_is_cut_before_what_the_program_wrote(tmp_path):
    (tmp_path / "program.sh").write_text('[ "$1" = 1 ] && echo 1 || { echo Ann 47 >&2; exit 3; }')
    (tmp_path / "spec.toml").write_text(
        'study = "command"\n[data]\ncommand = ["sh", "program.sh", "{x}"]\n[[space]]\nx = [1, 2, 3]'
    )
    gridwalk("run", tmp_path / "spec.toml", "--out", out := tmp_path / "out.h5", status=1)
    (failure,) = run_in(page_of(out))["failures"]["reasons"]
    assert failure["trials"] == 2 and "3" in failure["reason"]
    assert "Ann" not in data_text(page_of(out))
    assert "Ann 47" in data_text(page_of(out, people=True))


def test_two_people_are_no_aggregate(tmp_path):
    gridwalk("synth", "sedentary", "--out", tmp_path / "data")
    files = sorted((tmp_path / "data/sensing/activity").iterdir())
    for file in files[2:]:
        file.unlink()
    (tmp_path / "spec.toml").write_text(
        'study = "sedentary"\n[data]\npath = "data"\n[[space]]\nmodel = "naive_bayes"'
    )
    gridwalk("run", tmp_path / "spec.toml", "--out", out := tmp_path / "out.h5")
    for people in (False, True):
        run = run_in(page_of(out, people=people))
        (week,) = (one for one in run["pictures"] if one["description"]["table"] == "level_by_hour")
        spreads = [group["people"] for groups in run["held_out"].values() for group in groups]
        assert bool(week["views"]) == any(spreads) == people


def test_a_run_that_is_under_way_has_a_report(tmp_path):
    out = tmp_path / "out.h5"
    settings = ["space.plain.seconds=[0, 0.001, 30]", "space.plain.x=1"]
    process = start(out, "mock", "--threads", 3, settings=settings, program=MOCK, after_bytes=1)
    try:
        wait_until(lambda: gridwalk("show", out, status=None, program=MOCK).stdout.count("plain"))
        run = run_in(page_of(out, program=MOCK))
    finally:
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert not run["is_finished"] and run["boards"][0]["verdict"].startswith("The best model is")


def test_a_page_replaces_only_a_page(visits, tmp_path):
    before = visits.read_bytes()
    assert "no .html file" in refusal("report", visits, "--out", visits)
    assert "no such folder" in refusal("report", visits, "--out", tmp_path / "no/page.html")
    assert "no such file" in refusal("report", tmp_path / "no.h5", "--out", tmp_path / "page.html")
    assert visits.read_bytes() == before and not list(tmp_path.iterdir())


def test_show_and_the_report_prefer_retimed_times(visits, tmp_path):
    shutil.copy(visits, out := tmp_path / "out.h5")
    gridwalk("retime", out, "--repeats", 3, "--data", visits.parent / "visits.csv")
    best = run_in(page_of(visits))["boards"][0]["best"]
    # The best trial becomes the fastest too, which leaves it alone on the front.
    with h5py.File(out, "r+") as file:
        (place,) = np.flatnonzero(file["retimed/trial"][:] == best)
        for suffix, seconds in {"_low": 1e-6, "": 2e-6, "_high": 3e-6}.items():
            file[f"retimed/train_seconds{suffix}"][place] = seconds
    printed = gridwalk("show", out, "--format", "markdown").stdout
    shown = markdown_tables(printed)[0].set_index("Trial")
    assert shown.loc[str(best), ["Training", "Retimed training"]].tolist() == [
        "2 µs",
        "1 µs to 3 µs",
    ]
    assert shown.index[shown.Front == "*"].tolist() == [str(best)]
    assert "retimed: medians of 3 repeats" in printed
    assert "1 µs to 3 µs" in gridwalk("show", out).stdout
    board = run_in(page_of(out))["boards"][0]
    assert board["fronts"][0]["train"] == [best] and board["cheapest"] == best
    assert "for 2 µs of training; no other model trains faster" in board["verdict"]


def test_tables_for_a_paper_have_mean_sd_and_interval(visits):
    trials = table(visits, "trials").set_index("trial")
    markdown = markdown_tables(gridwalk("show", visits, "--format", "markdown").stdout)
    latex = gridwalk("show", visits, "--format", "latex").stdout
    assert len(markdown) == latex.count(r"\begin{table}") == latex.count(r"\end{table}") == 2
    for row in (row for shown in markdown for row in shown.to_dict("records")):
        own = trials.loc[int(row["Trial"])]
        cells = [f"{own.auc:.4f}", f"{own.auc_sd:.4f}", f"{own.auc_low:.4f} to {own.auc_high:.4f}"]
        assert [row["Mean auc"], row["SD"], row["95% interval"]] == cells
        assert re.search(rf"^{row['Trial']} & .* & {' & '.join(cells)} & ", latex, re.M)
    assert latex.isascii() and not re.search(r"(?<!\\)[%_#$]", latex)


def test_methods_list_data_split_search_budget_hardware_and_versions(visits):
    listed = gridwalk("show", visits, "--methods", "--format", "markdown").stdout
    methods = {}
    for topic, statement in re.findall(r"^- \*\*(.*?):\*\* (.*)$", listed, re.M):
        methods[topic] = methods.get(topic, "") + statement
    tasks = table(visits, "tasks")
    assert "720 rows" in methods["Data"] and "12 p" in methods["Data"]
    assert "participant split, 720 rows, 7 trials; 4 folds" in methods["Rows and split"]
    assert "0.1, 10, 1000" in methods["Search space"] and methods["Trials"] == "14 complete"
    assert f"{len(tasks)} tasks" in methods["Budget"]
    assert tasks.cpu[0] in methods["Hardware"] and "HDF5" in methods["Software"]
