"""The largest runs give small pages that stay responsive. scripts/check-deep runs these."""

import pytest
from pages import page_of, run_in, shown_table, traces
from support import DEEP, MOCK, gridwalk, table

pytestmark = pytest.mark.skipif(not DEEP, reason="only in scripts/check-deep")

# Milliseconds for which the page is deaf after each action; charts then follow one at a time.
ACTIONS = """
const timed = (act) => {
  const start = performance.now();
  act();
  document.body.offsetHeight;
  return Math.round(performance.now() - start);
};
const change = (control, value, event) => () => {
  document.querySelector(control).value = value;
  document.querySelector(control).dispatchEvent(new Event(event));
};
return {
  sort: timed(() => document.querySelector("#leaderboard th:nth-child(3) button").click()),
  filter: timed(change("#leaderboard input", "a training>0", "input")),
  metric: timed(change("[name=Metric]", 1, "change")),
  chart: timed(drawNext),
};
"""


def assert_small_and_responsive(browser, page):
    browser.open(page)
    ready = browser.driver.execute_script("return Math.round(performance.now())")
    pauses = browser.driver.execute_script(ACTIONS)
    browser.settle()
    print(f"\n{page.stat().st_size / 1e6:.1f} MB, drawn in {ready} ms; then {pauses}")
    assert page.stat().st_size < 15e6
    assert max(pauses.values()) < 2000


def test_a_hundred_thousand_trials(browser, tmp_path):
    (tmp_path / "spec.toml").write_text(
        'study = "mock"\n[evaluation]\nfolds = 2\n[search]\nsampler = "random"\ntrials = 100000\n'
        '[[space]]\nmodel = "layered"\nx = { min = -3.0, max = 3.0 }\n'
        "rate = { min = 1e-4, max = 1.0, log = true }\n"
        "depth = [1, 2, 3]\nwidth = { min = 10, max = 4999 }\n"
    )
    gridwalk("run", tmp_path / "spec.toml", "--out", out := tmp_path / "out.h5", program=MOCK)
    trials = table(out, "trials")
    page = page_of(out, program=MOCK)
    (board,) = run_in(page)["boards"]
    assert board["all_trials"] == len(trials) == 100_000
    assert_small_and_responsive(browser, page)
    for metric, order in {"luck": -trials.luck, "loss": trials.loss}.items():
        browser.choose("Metric", metric)
        leaders = trials.trial[order.sort_values().index[:10]].astype(str)
        assert shown_table(browser, "Trials").Trial[:10].tolist() == leaders.tolist()


def test_the_tree_of_a_million_weeks(browser, tmp_path):
    gridwalk("synth", "patterns", "--size", "paper", "--out", tmp_path / "data")
    out = tmp_path / "out.h5"
    weeks = ["--only", "ward", "--set", "space.ward.period=week"]
    gridwalk("run", "patterns", "--data", tmp_path / "data", "--out", out, *weeks)
    assert len(table(out, "linkage")) > 1_000_000
    assert_small_and_responsive(browser, page_of(out))
    heights = [y for y in traces(browser, "The top of the Ward tree")[""]["y"] if y]
    assert max(heights) == pytest.approx(table(out, "linkage").height.max(), rel=1e-4)
