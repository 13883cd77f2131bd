"""Each command, on good input and on bad."""

import io
import json
import shutil
import subprocess

import h5py
import pandas as pd
import pytest
from support import ROOT, command, gridwalk, refusal, table


def listed_in_help(heading):
    section = gridwalk("--help").stdout.lower().split(heading + ":\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in section.splitlines() if not line.startswith("   ")]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    gridwalk("synth", "table", "--out", folder / "data")
    gridwalk("run", "table", "--data", folder / "data", "--out", folder / "out.h5")
    return folder


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copy(finished / "out.h5", tmp_path)


def test_every_command_has_help_with_an_example():
    names = listed_in_help("subcommands")
    assert {"run", "plan", "prepare", "init", "synth", "show", "validate"} <= set(names)
    for name in names:
        assert f"gridwalk {name} " in gridwalk(name, "--help").stdout.split("Example:")[1]


def test_what_init_prints_is_a_spec_like_the_built_in_one(tmp_path):
    for study in ("table", "sedentary"):
        spec = tmp_path / f"{study}.toml"
        spec.write_text(gridwalk("init", study).stdout)
        assert gridwalk("prepare", spec).stdout == gridwalk("prepare", study).stdout


def test_plan_counts_the_papers_variants():
    plan = gridwalk("plan", "sedentary").stdout
    assert "SYNTHETIC" in plan and "Trials: 216, and baselines: 18. Tasks: 702." in plan
    assert "Core-hours" in plan and "Memory" in plan


def test_the_built_in_table_spec_also_predicts_a_number(finished, tmp_path):
    settings = ["data.task=regression", "data.target=steps"]
    gridwalk("run", "table", "--data", finished / "data", cwd=tmp_path, settings=settings)
    complete = table(tmp_path / "table.h5", "trials").query("state == 'complete'")
    assert set(complete.model) == {"ridge", "boosted_trees", "mean"}


def test_h5py_reads_every_table_as_show_gives_it(out):
    with h5py.File(out) as file:
        names = set(file) - {"journal"}
        assert 'study = "table"' in file.attrs["spec"].replace("'", '"')
        assert "HDF5" in file.attrs["libraries"]
    schema = json.loads((ROOT / "hdf5-schemas/results-1.json").read_text())
    assert names <= set(schema["tables"])
    for name in names:
        stored = table(out, name)
        shown = json.loads(gridwalk("show", out, "--table", name, "--format", "json").stdout)
        pd.testing.assert_frame_equal(
            pd.DataFrame(shown).astype(stored.dtypes), stored, check_exact=True
        )
    text = gridwalk("show", out, "--format", "csv").stdout
    shown = pd.read_csv(io.StringIO(text), float_precision="round_trip")
    pd.testing.assert_series_equal(shown.log_loss, table(out, "trials").log_loss, check_exact=True)


def test_the_leaderboard_has_score_baseline_time_and_front(out):
    lines = gridwalk("show", out).stdout.splitlines()
    trials = table(out, "trials")
    assert "SYNTHETIC" in lines[0]
    assert {"accuracy", "baseline", "train", "front"} <= set(lines[3].split())
    assert f"{trials.accuracy.max():.4f}" in lines[4]
    assert f"{trials.query('baseline == 1').accuracy.max():.4f}" in lines[4]
    marked = {int(line.split()[0]) for line in lines[4:] if line.endswith("*")}
    assert marked == set(trials.query("front == 1").trial)


@pytest.mark.parametrize(
    "column, cells, fault",
    [
        ("trials/rows", None, "trials.rows is missing"),
        ("trials/accuracy_sd", None, "trials.accuracy_sd is missing"),
        ("choosing", None, "the table choosing is missing"),
        ("tasks/fold", lambda old: old * 0.5, "is real, and should be integer"),
        ("tasks/trial", lambda old: old + 1000, "is not in trials"),
        ("trials/trial", lambda old: old * 0, "repeats"),
        ("trials/state", lambda old: [b"odd"] * len(old), "not a valid value"),
        ("tasks/rank", lambda old: old[1:], "rows, and the first has"),
        ("journal/bytes", lambda old: old[::-1], "journal is damaged"),
    ],
)
def test_validate_finds_each_departure_from_the_schema(out, column, cells, fault):
    gridwalk("validate", out)
    with h5py.File(out, "r+") as file:
        new = cells and cells(file[column][:])
        del file[column]
        if cells:
            file[column] = new
    result = gridwalk("validate", out, status=None)
    assert result.returncode != 0 and fault in result.stderr


@pytest.mark.parametrize("ranks", [0, 2])
def test_bad_input_gets_one_message_and_costs_no_result(finished, out, tmp_path, ranks):
    (data,) = (finished / "data").glob("*.csv")
    text = data.read_text()
    (tmp_path / "cut.csv").write_text(text[: text.index(",", len(text) // 2)].rsplit(",", 1)[0])
    (tmp_path / "other.csv").write_text("\n".join(text.splitlines()[:-5]) + "\n")
    before = sorted(tmp_path.iterdir()), h5py.File(out)["journal/bytes"][:].tobytes()
    for arguments, cause in [
        (["--data", tmp_path / "absent"], "absent: there is no such file or folder"),
        (["--data", data, "--set", "evaluation.fold=3"], "nearest valid one is 'folds'"),
        (["--data", tmp_path / "cut.csv"], "cut.csv: line"),
        (["--data", tmp_path / "other.csv"], "holds a different run"),
        (["--data", data, "--set", "seed=2"], "there seed is 1, and here 2"),
        (["--bogus"], "--bogus"),
    ]:
        assert cause in refusal("run", "table", "--out", out, *arguments, ranks=ranks)
    assert before == (sorted(tmp_path.iterdir()), h5py.File(out)["journal/bytes"][:].tobytes())


@pytest.mark.parametrize("ranks", [0, 2])
def test_an_output_that_cannot_be_written_is_refused(tmp_path, ranks):
    precious = tmp_path / "notes.txt"
    precious.write_text("keep me")
    for out, cause in [
        (tmp_path / "absent/out.h5", "cannot write"),
        (tmp_path, "must name a file"),
        (precious, "cannot read it as HDF5"),
    ]:
        assert cause in refusal("run", "table", "--out", out, ranks=ranks)
    assert precious.read_text() == "keep me"


def test_data_that_one_rank_cannot_read_ends_all_ranks(finished, tmp_path):
    def rank(data):
        return ["-n", "1", *command("run", "table", "--data", data, "--out", tmp_path / "out.h5")]

    launch = ["mpirun", *rank(finished / "data"), ":", *rank(tmp_path / "absent")]
    result = subprocess.run(launch, capture_output=True, text=True, timeout=60)
    assert result.returncode == 2
    assert result.stderr.count("gridwalk: rank 1: ") == 1


def test_a_cut_off_result_is_named_and_kept(out):
    with open(out, "r+b") as file:
        file.truncate(5000)
    for arguments in (["show", out], ["validate", out], ["run", "table", "--out", out]):
        assert "out.h5: cannot read" in refusal(*arguments)


def test_no_command_writes_over_data(finished):
    (data,) = (finished / "data").glob("*.csv")
    assert "not empty" in refusal("synth", "table", "--out", finished / "data")
    assert "data or result" in refusal("prepare", "table", "--data", data, "--out", data)
