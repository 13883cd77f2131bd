"""A disk that fails, has no locks or loses power costs no earlier result."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from support import BUILD, DEEP, MOCK, assert_same_results, gridwalk, table

mock = partial(gridwalk, program=MOCK)
WIDER = ["space.plain.x=[0,1,2,3,4]"]


def run_on_faulty_disk(folder, settings, **faults):
    """Gives the result, and the action, path and detail of each use of the disk that went well."""
    log = folder.with_suffix(".log")
    log.write_text("")
    variables = {f"FAULTY_{name.upper()}": str(value) for name, value in faults.items()}
    variables |= {"FAULTY_FOLDER": str(folder), "FAULTY_LOG": str(log)}
    variables["LD_PRELOAD"] = str(BUILD / "tests/libfaulty_disk.so")
    arguments = ["run", "mock", "--out", folder / "out.h5", "--threads", 1]
    result = mock(*arguments, status=None, settings=settings, environment=variables)
    return result, [line.split("\t") for line in log.read_text().splitlines()]


def cut_power(uses):
    """Takes from each file what was written after its last sync."""
    kept = {}
    for action, path, detail in uses:
        if action == "write":
            kept.setdefault(path, 0)
        elif action == "sync" and path in kept:
            kept[path] = int(detail)
        elif action == "rename":
            kept[detail] = kept.pop(path)
    for path, size in kept.items():
        if os.path.exists(path):
            os.truncate(path, size)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    out = tmp_path_factory.mktemp("whole") / "out.h5"
    mock("run", "mock", "--out", out, settings=WIDER)
    return out


@pytest.mark.parametrize("power_cut", ["", "yes"])
@pytest.mark.parametrize("resumes", [False, True])
def test_each_write_sync_and_rename_may_fail(whole, tmp_path, resumes, power_cut):
    before = tmp_path / "before"
    before.mkdir()
    if resumes:
        mock("run", "mock", "--out", before / "out.h5")
    result, uses = run_on_faulty_disk(shutil.copytree(before, tmp_path / "sound"), WIDER)
    assert result.returncode == 0, result.stderr
    assert {"write", "sync", "rename"} == {action for action, _, _ in uses}

    def fail_at(number):
        folder = shutil.copytree(before, tmp_path / f"at-{number}")
        out = folder / "out.h5"
        result, done = run_on_faulty_disk(folder, WIDER, at=number, power_cut=power_cut)
        if power_cut:
            cut_power(done)
        elif result.returncode != 0:
            assert result.returncode in (1, 2), result.stderr
            assert result.stderr.count("gridwalk: ") == 1, result.stderr
        if resumes or out.exists():
            assert len(table(out, "trials")) in (3, 5)
        mock("run", "mock", "--out", out, settings=WIDER)
        assert_same_results(out, whole, ["tasks"])
        assert os.listdir(folder) == ["out.h5"]
        return result.returncode

    # Most are HDF5's writes to the one new file, so the short form takes only some of those.
    numbers = [
        number
        for number, (action, path, _) in enumerate(uses, 1)
        if DEEP or action != "write" or not path.endswith(".partial") or number % 25 == 0
    ]
    # After a power cut, a start only waits to see that the owner is dead.
    with ThreadPoolExecutor(24 if power_cut else 2) as pool:
        assert sum(status != 0 for status in pool.map(fail_at, numbers)) > len(numbers) / 2


def test_files_and_syncs_do_not_grow_with_the_tasks(tmp_path):
    files, syncs = [], []
    for trials in (10, 3000):
        (folder := tmp_path / f"of-{trials}").mkdir()
        settings = ["search.sampler=random", f"search.trials={trials}"]
        _, uses = run_on_faulty_disk(folder, [*settings, "space.plain.x={min=0.0,max=1.0}"])
        assert len(table(folder / "out.h5", "tasks")) == trials
        files.append(len({path for _, path, _ in uses}))
        # The journal alone is synced by the clock.
        syncs.append(sum(use[0] == "sync" and "segment" not in use[1] for use in uses))
        assert sum(use[0] == "sync" for use in uses) < 20
    assert files[0] == files[1] and syncs[0] == syncs[1]
