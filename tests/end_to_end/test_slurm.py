"""A sweep under a real Slurm of two nodes: submitted, warned, requeued, killed and finished."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import MOCK, ROOT, attributes, gridwalk, table, tasks_done, wait_until

SWEEP = ["space.plain.x=[1,2,3,4,5,6,7,8,9,10]", "space.plain.seconds=0.1", "evaluation.folds=8"]


@pytest.fixture
def slurm():
    """The variables of a running cluster. Its folder is short, since sockets lie in it."""
    with tempfile.TemporaryDirectory() as folder:
        cluster = ROOT / "slurm/local-cluster"
        lines = subprocess.check_output([cluster, "start", folder], text=True)
        try:
            yield dict(word.split("=", 1) for word in shlex.split(lines) if "=" in word)
        finally:
            subprocess.run([cluster, "stop", folder], check=True)


def test_a_job_survives_a_warning_and_a_dead_rank(slurm, tmp_path):
    def ask(*words):
        return subprocess.check_output(words, env=os.environ | slurm, text=True).strip()

    (folder := tmp_path / 'a "b" 5%j #').mkdir()
    out, log = folder / "out.h5", folder / "out.log"
    (site := tmp_path / "site.toml").write_text('shared_folders = ["/"]')
    options = ["--out", out, "--site", site, "--nodes", 2, "--time", 2]
    job = gridwalk(
        "submit", "mock", *options, settings=SWEEP, environment=slurm, program=MOCK
    ).stdout.strip()

    wait_until(lambda: tasks_done(out) >= 4)
    assert f"as job {job} on n[1-2]" in gridwalk("show", out, program=MOCK).stderr
    ask("scancel", "--batch", "--signal=USR1", job)
    wait_until(lambda: "after 1 requeues" in log.read_text())
    saved = len(table(out, "tasks"))
    assert attributes(out)["state"] == "stopped"

    done = tasks_done(out)
    wait_until(lambda: tasks_done(out) >= done + 4)
    segment = max(folder.glob("out.h5.journal/*.segment")).read_bytes()
    rank = int(segment[21:].split()[0])  # A segment's first frame names its owner.
    assert Path(f"/proc/{rank}/exe").resolve().name == "mock_gridwalk"
    os.kill(rank, 9)

    wait_until(lambda: ask("squeue", "--noheader", "--states=all", "--format=%T") == "COMPLETED")
    assert "finished run" in gridwalk("validate", out).stdout
    assert attributes(out).items() >= {"job": job, "nodes": "n[1-2]", "restarts": "2"}.items()
    assert saved < 80 and set(table(out, "tasks")["rank"]) == {0, 1}
    assert log.read_text().count("starting, after") == 3
    tasks = table(out, "tasks")
    assert len(tasks) == len(tasks.groupby(["trial", "fold"])) == 80
