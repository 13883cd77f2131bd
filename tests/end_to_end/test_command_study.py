"""A user's own program, well and badly behaved, and a user's own study."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import BUILD, ROOT, assert_same_results, command, gridwalk, refusal, table


def write_spec(folder, script, arguments, rest):
    (folder / "program.sh").write_text(script)
    words = json.dumps(["sh", "program.sh", *arguments])
    (folder / "spec.toml").write_text(f'study = "command"\n[data]\ncommand = {words}\n{rest}')
    return [folder / "spec.toml", "--out", folder / "out.h5"]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(holds):
    deadline = time.monotonic() + 20
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_built_in_spec_finds_its_minimum(tmp_path):
    gridwalk("run", "command", cwd=tmp_path)
    trials = table(tmp_path / "command.h5", "trials")
    np.testing.assert_allclose(trials.value, (trials.x - 1) ** 2 + (trials.y + 2) ** 2, rtol=1e-5)
    assert trials.value.min() < 0.1


def test_a_pruner_with_one_fold_is_said_to_save_nothing():
    for folds in (1, 2):
        settings = ["search.pruner=halving", f"evaluation.folds={folds}"]
        said = gridwalk("plan", "command", settings=settings).stdout
        assert ("no later folds" in said) == (folds == 1)


def test_the_leaderboard_tells_tiny_values_apart(tmp_path):
    gridwalk("run", *write_spec(tmp_path, "echo $1", ["{x}"], "[[space]]\nx = [1.25e-7, 2e-5]"))
    lines = gridwalk("show", tmp_path / "out.h5").stdout.splitlines()
    assert lines[2] == "2 trials" and "2.00e-05" in lines[5]


def test_a_bad_program_fails_its_own_trial_only(tmp_path):
    script = """case $1 in
      good) echo chatter; echo 1.5; echo;;
      hangs) echo locked >&2; sleep 600 & echo $! > child; wait;;
      crashes) kill -SEGV $$;;
      complains) echo 'no such layer' >&2; exit 3;;
      silent) ;;
      mutters) echo no GPU >&2;;
      nan) echo nan;;
      other) echo '{"loss": 1}';;
      floods) yes;;
    esac"""
    reasons = {
        "good": "",
        "hangs": ": locked",
        "crashes": "signal 11",
        "complains": "status 3: no such layer",
        "silent": "neither a number nor",
        "mutters": "stderr ends: no GPU",
        "nan": "gave nan",
        "other": "has no value",
        "floods": "of output",
    }
    rest = f"[budget]\ntask_time = 2\n[[space]]\nway = {json.dumps(list(reasons))}"
    gridwalk("run", *write_spec(tmp_path, script, ["{way}"], rest), status=1)
    trials = table(tmp_path / "out.h5", "trials").set_index("way")
    for way, reason in reasons.items():
        assert reason in trials.error[way]
    assert "time limit" in trials.error["hangs"]
    assert list(trials.query("state == 'complete'").value) == [1.5]
    wait_until(lambda: not is_alive(int((tmp_path / "child").read_text())))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_end_of_the_rank_ends_the_whole_process_group(tmp_path, number):
    script = "sleep 600 & echo $$ $! > pids.part; mv pids.part pids; wait"
    arguments = write_spec(tmp_path, script, ["{x}"], "[[space]]\nx = 1")
    with subprocess.Popen(command("run", *arguments)) as process:
        wait_until((tmp_path / "pids").exists)
        process.send_signal(number)
    pids = (tmp_path / "pids").read_text().split()
    wait_until(lambda: not any(map(is_alive, pids)))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
@pytest.mark.parametrize("victim", ["$$", "$!"])
def test_a_signal_to_the_whole_job_fails_no_trial(tmp_path, number, victim):
    script = f"""test -e pid && exec echo 1
      sleep 600 & echo {victim} > pid.part; mv pid.part pid; wait $!"""
    arguments = write_spec(tmp_path, script, ["{x}"], "[[space]]\nx = 1")
    with subprocess.Popen(command("run", *arguments)) as process:
        wait_until((tmp_path / "pid").exists)
        pid = int((tmp_path / "pid").read_text())
        os.kill(pid, number)
        wait_until(lambda: not is_alive(pid))
        process.send_signal(number)
    assert process.returncode == 75
    gridwalk("run", *arguments)


def test_a_program_that_failed_for_an_outside_cause_runs_again(tmp_path):
    script = 'echo $1 >> seen; test -n "$MODULE" && echo 1'
    arguments = write_spec(tmp_path, script, ["{x}"], "[[space]]\nx = 1.0")
    gridwalk("run", *arguments, status=1)
    for _ in range(2):
        gridwalk("run", *arguments, environment={"MODULE": "there"})
    assert (tmp_path / "seen").read_text().split() == ["1.0", "1.0"]


@pytest.mark.parametrize("trials_before", [0, 2, 15])
def test_a_steered_search_goes_on_as_if_a_start_with_no_module_had_never_been(
    tmp_path, trials_before
):
    script = 'test -n "$MODULE" || exit 1; echo $1 $2 >> seen; test $1 -lt 70 && echo $(($1 + $2))'
    rest = '[evaluation]\nfolds = 2\n[search]\nsampler = "tpe"\npruner = "halving"\nlag = 3\n'
    rest += "trials = 30\n[[space]]\nx = { min = 0, max = 99 }"
    spec, *to_out = write_spec(tmp_path, script, ["{x}", "{fold}"], rest)
    run = partial(gridwalk, "run", spec, status=None, environment={"MODULE": "there"})
    if trials_before:
        run(*to_out, settings=[f"search.trials={trials_before}"])
    assert "trials failed" in run(*to_out, environment={}).stderr
    run(*to_out)
    seen = [line.split() for line in (tmp_path / "seen").read_text().splitlines()]
    scored = [tuple(task) for task in seen if int(task[0]) < 70]
    assert len(set(scored)) == len(scored) < len(seen)
    run("--out", tmp_path / "unbroken.h5")
    assert_same_results(tmp_path / "out.h5", tmp_path / "unbroken.h5", ["trials", "tasks"])


def test_a_task_that_hung_in_a_broken_start_makes_no_other_failure_stand(tmp_path):
    script = """test -n "$MODULE" && exec echo $1
      echo >> calls; test $(wc -l < calls) = 6 && sleep 600; exit 1"""
    rest = '[search]\nsampler = "tpe"\nlag = 1\ntrials = 9\n[budget]\ntask_time = 1\n'
    arguments = write_spec(tmp_path, script, ["{x}"], rest + "[[space]]\nx = { min = 0, max = 99 }")
    gridwalk("run", *arguments, status=1)
    assert table(tmp_path / "out.h5", "trials").error.str.contains("time limit").any()
    gridwalk("run", *arguments, environment={"MODULE": "there"})


def test_a_steered_search_waits_for_a_machine_that_has_its_gpu(tmp_path):
    rest = (
        '[search]\nsampler = "tpe"\ntrials = 5\n[[space]]\nx = { min = 0.0, max = 1.0 }\ngpus = 1'
    )
    arguments = write_spec(tmp_path, "echo $1", ["{x}"], rest)
    assert "1 GPUs" in refusal("run", *arguments, environment={"CUDA_VISIBLE_DEVICES": ""})
    gridwalk("run", *arguments, environment={"CUDA_VISIBLE_DEVICES": "0"})
    assert list(table(tmp_path / "out.h5", "trials").state) == ["complete"] * 5


def test_a_parameter_arrives_as_text(tmp_path):
    texts = ["two words", 'it\'s "quoted"', "$(touch ran)", "`touch ran`; *", "{seed}", ""]
    script = 'printf "%s|%s\\n" "$1" "$2" >> seen; echo 0'
    rest = f"[[space]]\ntext = {json.dumps(texts)}"
    gridwalk("run", *write_spec(tmp_path, script, ["{text}", "{{text}} { a }"], rest))
    seen = (tmp_path / "seen").read_text().splitlines()
    assert sorted(seen) == sorted(f"{text}|{{text}} {{ a }}" for text in texts)
    assert not (tmp_path / "ran").exists()


def test_a_program_starts_clean_with_its_threads_and_gpus(tmp_path):
    script = """env > env.$1; ls /proc/self/fd > fds.$1
      grep -E '^Sig(Ign|Blk)' /proc/self/status > signals.$1; sleep 0.2; echo 0"""
    arguments = write_spec(tmp_path, script, ["{x}"], "[[space]]\nx = [1, 2]\ngpus = 1")
    gridwalk("run", *arguments, ranks=2, environment={"CUDA_VISIBLE_DEVICES": "5,7"})
    devices = set()
    for x in (1, 2):
        lines = (tmp_path / f"env.{x}").read_text().splitlines()
        assert "OMP_NUM_THREADS=1" in lines
        assert not [line for line in lines if line.startswith(("OMPI_", "PMIX_"))]
        devices.update(line for line in lines if line.startswith("CUDA_VISIBLE"))
        # The fourth is the folder that ls is reading.
        assert (tmp_path / f"fds.{x}").read_text().split() == ["0", "1", "2", "3"]
        masks = (tmp_path / f"signals.{x}").read_text().split()[1::2]
        # Signals 32 and 33 are the C library's own.
        assert [int(mask, 16) & ~(3 << 31) for mask in masks] == [0, 0]
    assert devices == {"CUDA_VISIBLE_DEVICES=5", "CUDA_VISIBLE_DEVICES=7"}


def test_a_program_reports_its_own_metrics_times_and_cost(tmp_path):
    line = '{"auc": 0.%s, "cost": %s, "train_seconds": 7, "x": 1, "rank": 2, "f1": NaN, "a": "b"}'
    rest = '[search]\nobjectives = ["max:auc", "cost"]\n[[space]]\nx = [1, 2]\nm = [0.5, "auto"]'
    gridwalk("run", *write_spec(tmp_path, f"printf '{line}' $1 $1", ["{x}", "{m}"], rest))
    trials = table(tmp_path / "out.h5", "trials")
    assert list(trials.auc) == list(trials.x / 10) and list(trials.cost) == list(trials.x)
    assert set(trials.train_seconds) == {7} and set(trials.m) == {"0.5", "auto"}
    assert trials.f1.isna().all() and set(trials.reported_rank_) == {2}
    assert "0.2000" in gridwalk("show", tmp_path / "out.h5").stdout.splitlines()[4]


def test_an_edited_program_or_dependency_never_resumes_old_scores(tmp_path):
    (tmp_path / "weights").write_text("1")
    arguments = write_spec(
        tmp_path, "cat weights", ["{x}"], 'depends = "weights"\n[[space]]\nx = 1'
    )
    gridwalk("run", *arguments)
    (tmp_path / "weights").write_text("2")
    assert "weights has changed" in refusal("run", *arguments)
    (tmp_path / "weights").write_text("1")
    (tmp_path / "program.sh").write_text("echo 5")
    assert "program.sh has changed" in refusal("run", *arguments)


@pytest.mark.parametrize(
    "words, block, cause",
    [
        (["{rate}"], "rat = 1", "nearest valid one is 'rat'"),
        (["{x}"], "x = 1\ny = 2", "has no {y}"),
        (["{rows}"], "rows = 1", "rename it"),
        (["{x}"], "x = { min = 2, max = 1 }", "is empty"),
        (["{x}"], "x = { min = -1, max = 1, log = true }", "above 0"),
    ],
)
def test_a_slip_in_the_spec_is_refused(tmp_path, words, block, cause):
    assert cause in refusal("run", *write_spec(tmp_path, "echo 0", words, f"[[space]]\n{block}"))


def test_a_program_is_scored_on_the_folds_of_the_built_in_models(tmp_path):
    rows = pd.DataFrame({"user": np.arange(120) // 10, "x": np.arange(120) % 3})
    rows.assign(target=np.where(rows.x > 0, "-up", "down")).to_csv(tmp_path / "t.csv", index=False)
    script = """case $4 in
      rule) awk 'NR == 1 { print "prediction"; next } { print ($1 > 0 ? "-up" : "down") }' $2 > $3;;
      half) awk 'NR == 1 { print "p_down"; next } { print 0.5 }' $2 > $3;;
      short) printf 'prediction\\ndown\\n' > $3;;
      logits) awk 'NR == 1 { print "p_-up,p_down"; next } { print "2,-1" }' $2 > $3;;
      nothing) ;;
    esac; head -qn1 $1 $2 > headers; echo $1 > where"""
    rest = 'path = "t.csv"\n[[space]]\nway = ["rule", "half", "short", "logits", "nothing"]\n'
    rest += '[[space]]\nmodel = "logistic"'
    words = ["{train}", "{test}", "{predictions}", "{way}"]
    gridwalk("run", *write_spec(tmp_path, script, words, rest), "--threads", 1, status=1)
    trials = table(tmp_path / "out.h5", "trials").set_index("way")
    assert trials.accuracy["rule"] == 1 and trials.log_loss["half"] == pytest.approx(np.log(2))
    assert "1 predictions for" in trials.error["short"]
    assert "not shares of 1" in trials.error["logits"] and "wrote no" in trials.error["nothing"]
    tasks = table(tmp_path / "out.h5", "tasks").query("state == 'complete'")
    assert tasks.trial.nunique() == 4 and (tasks.groupby("fold").test_rows.nunique() == 1).all()
    assert (tmp_path / "headers").read_text().split() == ["x,target", "x"]
    assert not Path((tmp_path / "where").read_text().strip()).parent.exists()


def test_a_winner_that_fails_on_the_rows_set_aside_is_reported_and_tried_again(tmp_path):
    rows = pd.DataFrame({"user": np.arange(120) // 10, "x": np.arange(120) % 3})
    rows.assign(target=np.where(rows.x > 0, "up", "down")).to_csv(tmp_path / "t.csv", index=False)
    script = """test $4 = -1 && test ! -e mended && exit 3
      awk 'NR == 1 { print "prediction"; next } { print ($1 > 0 ? "up" : "down") }' $2 > $3"""
    rest = 'path = "t.csv"\n[search]\nsampler = "tpe"\n[[space]]\nway = [1, 2]'
    words = ["{train}", "{test}", "{predictions}", "{fold}", "{way}"]
    arguments = write_spec(tmp_path, script, words, rest)
    assert "no score of choosing" in gridwalk("run", *arguments, status=1).stderr
    (tmp_path / "mended").touch()
    gridwalk("run", *arguments)
    assert table(tmp_path / "out.h5", "choosing").accuracy.item() == 1


def test_the_scikit_learn_example_beats_the_baseline(tmp_path):
    example = ROOT / "examples/scikit_learn"
    assert len((example / "forest.py").read_text().splitlines()) <= 15
    gridwalk("synth", "table", "--out", tmp_path / "visits")
    gridwalk(
        *["run", example / "forest.toml", "--data", tmp_path / "visits"],
        cwd=tmp_path,
        settings=["space.extra_trees.leaf_rows=10"],
        environment={"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
    )
    auc = table(tmp_path / "forest.h5", "trials").set_index("model").auc
    assert auc["command"] > 0.7 and abs(auc["command"] - auc["logistic"]) < 0.05


@pytest.mark.unsanitized
def test_an_outside_study_builds_against_the_installed_package(tmp_path):
    example = ROOT / "examples/own_study"
    assert len((example / "main.cpp").read_text().splitlines()) < 100
    for step in (
        ["--install", BUILD, "--prefix", tmp_path / "prefix"],
        [
            "-S",
            example,
            "-B",
            tmp_path / "build",
            "-GNinja",
            f"-Dgridwalk_ROOT={tmp_path / 'prefix'}",
        ],
        ["--build", tmp_path / "build"],
    ):
        subprocess.run(["cmake", *step], check=True)
    days = pd.date_range("2024-01-01", periods=60)
    rates = pd.MultiIndex.from_product([range(10), days], names=["user", "date"]).to_frame()
    rates["resting_hr"] = np.random.default_rng(1).normal(60, 3, len(rates))
    rates.to_csv(tmp_path / "rates.csv", index=False)
    program = tmp_path / "build/resting_heart"
    gridwalk("run", "rise", "--data", "rates.csv", program=program, cwd=tmp_path)
    # Independent days turn back two times in three.
    accuracy = table(tmp_path / "rise.h5", "trials").set_index("model").accuracy
    assert accuracy["logistic"] == pytest.approx(2 / 3, abs=0.06)
