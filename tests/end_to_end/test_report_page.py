"""The report in Chromium: what it shows, its controls and its exports."""

import csv
import io
import json
import re
import shutil
from xml.etree import ElementTree

import h5py
import numpy as np
import pandas as pd
import pytest
from pages import (
    chart_in,
    data_text,
    markdown_tables,
    page_of,
    set_filter,
    shown_table,
    texts,
    traces,
)
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from support import csv_from, gridwalk, table

TRADE_OFF = "Training time against score"


def svg_texts(svg):
    elements = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(element.itertext()).replace("\u200b", "") for element in elements]


def test_the_numbers_are_those_of_show(browser, visits):
    browser.open(page_of(visits))
    printed = gridwalk("show", visits, "--format", "markdown", "--top", 99).stdout
    stored = csv_from("show", visits, "--format", "csv").set_index("trial")
    for split, theirs in zip(["participant", "shuffled"], markdown_tables(printed), strict=True):
        browser.choose("Split", split)
        ours = shown_table(browser, "Trials")
        ours["Mean auc"] = ours["AUC"]
        ours["95% interval"] = ours["95% low"] + " to " + ours["95% high"]
        ours["Front"] = np.where(ours.Note.str.contains("front"), "*", "")
        same = ["Trial", "Mean auc", "SD", "95% interval", "Training", "Prediction", "Front"]
        pd.testing.assert_frame_equal(ours[same], theirs[same])
        remarks = texts(browser, "#answer li")
        assert len(remarks) >= 2 and all(remark in printed for remark in remarks)

        best = theirs.iloc[0]
        verdict = texts(browser, ".verdict")[0]
        assert verdict.startswith(f"The best model is {best.Model} (trial {best.Trial}")
        assert f"{best['Mean auc']} for {best.Training} of training" in verdict

        exported = io.StringIO(browser.save("Trials", "CSV"))
        saved = pd.read_csv(exported, float_precision="round_trip")
        own = stored.loc[saved.Trial]
        assert len(saved) == (stored.split == split).sum()
        assert saved.AUC.tolist() == own.auc.tolist()
        assert saved["Training (s)"].tolist() == own.train_seconds.tolist()


def test_the_controls_work(browser, visits):
    browser.open(page_of(visits))
    trials = table(visits, "trials").query("split == 'participant'")
    trees = trials[trials.model == "tree"]
    assert {"ROC curve", "Calibration", "The spread over people", "Confusion matrix"} | {
        "Each parameter's effect",
        "Search progress",
        "Learning curves",
        "Timeline of cores",
        "Methods",
    } <= set(texts(browser, "h3"))

    point = chart_in(browser, TRADE_OFF).find_element(By.CSS_SELECTOR, ".scatterlayer .point")
    ActionChains(browser.driver).move_to_element(point).perform()
    assert browser.waiting.until(lambda _: texts(browser, ".hovertext"))[0].startswith("Trial ")

    browser.choose("Metric", "log_loss")
    browser.choose("Time", "Prediction")
    drawn = traces(browser, "Prediction time against score")
    points = sorted(zip(drawn["tree"]["x"], drawn["tree"]["y"], strict=True))
    assert points == sorted(zip(trees.predict_seconds, trees.log_loss, strict=True))
    models = trials[trials.baseline == 0].sort_values("predict_seconds")
    assert drawn["Pareto front"]["y"] == models.log_loss.cummin().unique().tolist()
    assert shown_table(browser, "Trials").Trial[0] == str(trials.trial[trials.log_loss.idxmin()])

    set_filter(browser, "tree depth>1")
    browser.press("Trials", "depth")
    assert shown_table(browser, "Trials").depth.tolist() == ["2", "6"]
    browser.press("Trials", "depth")
    assert shown_table(browser, "Trials").depth.tolist() == ["6", "2"]

    labels = svg_texts(browser.save("Prediction time against score", "SVG"))
    assert {"Prediction time (log scale)", "Pareto front", "tree"} <= set(labels)
    assert "SYNTHETIC DATA" not in labels


def test_names_stay_text(browser, tmp_path):
    names = ["</script><img src=x>", "=cmd()", '<a href="https://localhost/">b</a>', "<!--<script>"]
    names += ["{{script}}", "+1,2", "&lt;"]
    (tmp_path / "spec.toml").write_text(
        'study = "command"\n[data]\ncommand = ["sh", "program.sh", "{word}"]\n'
        f'[[space]]\nname = "@<b>block"\nword = {json.dumps(names)}\n'
    )
    (tmp_path / "program.sh").write_text("echo ${#1}")
    out = tmp_path / "<i>out.h5"
    gridwalk("run", tmp_path / "spec.toml", "--out", out)
    browser.open(page_of(out, people=True))
    assert sorted(shown_table(browser, "Trials").word) == sorted(names)
    assert texts(browser, "main img, main i, main b, main script, main a:not([href^='#'])") == []
    assert {"=cmd()", "</script><img src=x>", "<!--<script>", "&lt;"} <= set(
        svg_texts(browser.save("Each parameter's effect", "SVG"))
    )
    rows = list(csv.DictReader(io.StringIO(browser.save("Trials", "CSV"))))
    assert {row["word"] for row in rows} == {"'" * (name[0] in "=+") + name for name in names}
    assert {row["Block"] for row in rows} == {"'@<b>block"}


def test_runs_are_matched_by_setting_and_unlike_timings_are_named(browser, visits, tmp_path):
    same, other = tmp_path / "same.h5", tmp_path / "other.h5"
    shutil.copy(visits, same)
    gridwalk("run", visits.parent / "spec.toml", "--out", other, "--only", "tree")
    ours = table(visits, "trials").set_index(["split", "depth"]).query("model == 'tree'")
    with h5py.File(other, "r+") as file:
        file.attrs["commit"] = "another"
        trials = table(other, "trials")
        is_tree = (trials.model == "tree").to_numpy()
        twins = ours.loc[list(zip(trials.split[is_tree], trials.depth[is_tree], strict=True))]
        file["trials/train_seconds"][is_tree] = 3 * twins.train_seconds.to_numpy()

    browser.open(page_of(same, visits, other))
    assert texts(browser, "#comparison p")[0].startswith("Timings are comparable")
    browser.choose("Compare same.h5 with", "other.h5")
    assert "not comparable" in texts(browser, "#comparison .warning")[0]
    assert "version" in shown_table(browser, "What differs").In.tolist()
    change = shown_table(browser, "Change by model").set_index("Model").loc["tree"]
    assert change[["Trials", "Training ratio"]].tolist() == ["6", "3×"]
    assert change["Greatest change in AUC"] == "0.0000"
    browser.choose("Run", "other.h5")
    assert "logistic" not in traces(browser, TRADE_OFF)


STUDIES = {
    "sedentary": (
        'model = "naive_bayes"\ncategory = "history"\nbucket_minutes = [60, 120]\norder = [1, 2]',
        ["The variants by bucket and order", "How sedentary each hour of the week is"],
    ),
    "walking": (
        'model = "mlp"\nwidths = [[4], [4, 4]]\nepochs = 1\n[evaluation]\nfolds = 2',
        ["Confusion matrix", "The network search: score by size and depth"],
    ),
    "activeness": (
        'model = "linear"\nname = "input"\ninput_minutes = [5, 15]',
        ["Error against input length", "Each person's error"],
    ),
    "patterns": (
        'model = "ward"\nperiod = "week"\nk = [2, 3]',
        ["Weekly patterns", "The elbow", "The top of the Ward tree"],
    ),
    "bedtime": (
        'model = "btp_prediction"\nk = [1, 5]',
        ["Nights by day of the week", "Each person's nights"],
    ),
}


@pytest.mark.parametrize("study", STUDIES)
def test_each_study_has_its_pictures_and_fits_a_phone(browser, tmp_path, study):
    block, titles = STUDIES[study]
    (tmp_path / "spec.toml").write_text(f'study = "{study}"\n[[space]]\n{block}\n')
    gridwalk("run", tmp_path / "spec.toml", "--out", out := tmp_path / "out.h5")
    browser.resize(390)
    browser.open(page_of(out, people=True))
    for title in titles:
        assert any(len(trace.get("y", trace.get("z"))) for trace in traces(browser, title).values())
    charts = texts(browser, ".chart")
    assert len(charts) > len(titles) and all("SYNTHETIC DATA" in chart for chart in charts)
    assert browser.driver.execute_script("return document.documentElement.scrollWidth") <= 390
    if study == "sedentary":
        assert "SYNTHETIC DATA" in svg_texts(browser.save(titles[0], "SVG"))
        browser.choose("Target", "bucket_minutes=120")
        trials = table(out, "trials").query("bucket_minutes == 120")
        assert set(shown_table(browser, "Trials").Trial) == set(trials.trial.astype(str))

    names = set()
    with h5py.File(out) as file:
        for group in file.values():
            names |= set(group["participant"].asstr()[:]) if "participant" in group else set()
    # Ids may be numbers, so only the page's texts are searched.
    plain = " ".join(re.findall(r'"(?:[^"\\]|\\.)*"', data_text(page_of(out))))
    assert names and not [name for name in names if name and re.search(rf"\b{name}\b", plain)]
