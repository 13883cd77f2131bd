"""`submit` and its job script, with stand-ins for Slurm's commands."""

import os
import resource
import subprocess
import time
from functools import partial

import pytest
from support import BUILD, MOCK, ROOT, assert_same_results, gridwalk, refusal, table

STAND_INS = {
    "sinfo": "echo 'gpu 4 9000 30:00 1'; echo 'main* 8 16000 1:00:00 3'",
    "sbatch": 'env >"$CALLS.env"; echo "sbatch $*" >>"$CALLS"; '
    'echo "42;local"; exit "${REFUSES:-0}"',
    "squeue": 'case $* in *%e*) echo "${END:-NONE}";; *%i*) echo "$QUEUE";; '
    '*) echo "${STATE:-RUNNING}";; esac',
    "scontrol": 'echo "scontrol $*" >>"$CALLS"',
    "srun": 'echo "srun $*" >>"$CALLS"; while [[ $1 == --* ]]; do shift; done; '
    'exec ${INSTEAD:-"$@"}',
}
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Site:
    def __init__(self, folder):
        self.folder, self.out, self.log = folder, folder / "out.h5", folder / "calls"
        (folder / "bin").mkdir()
        for name, line in STAND_INS.items():
            (folder / "bin" / name).write_text(f"#!/bin/bash\n{line}\n")
            (folder / "bin" / name).chmod(0o755)
        (folder / "gridwalk").mkdir()
        self.configure()
        self.log.touch()
        self.variables = {
            "PATH": f"{folder}/bin:{os.environ['PATH']}",
            "XDG_CONFIG_HOME": str(folder),
            "CALLS": str(self.log),
        }

    def configure(self, *lines, shared="/"):
        text = "\n".join([f'shared_folders = ["{shared}"]', *lines])
        (self.folder / "gridwalk/site.toml").write_text(text)

    def submit(self, spec, *arguments, environment=None, call=gridwalk, **how):
        variables = self.variables | (environment or {})
        return call("submit", spec, "--out", self.out, *arguments, environment=variables, **how)

    def job(self, **variables):
        """Runs the script as Slurm would, from another folder."""
        environment = os.environ | self.variables | {"SLURM_JOB_ID": "42"} | variables
        script = self.out.with_suffix(".sbatch")
        return subprocess.run(
            ["bash", script], env=environment, cwd="/", capture_output=True, text=True, timeout=100
        )

    def calls(self, name):
        return [line for line in self.log.read_text().splitlines() if line.startswith(name)]


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def test_a_dry_run_prints_the_script_and_leaves_nothing(site):
    site.configure(
        'account = "lab 7"', 'setup = ["module load openmpi"]', 'sbatch_options = ["--qos=long"]'
    )
    before = set(site.folder.iterdir())
    script = site.submit("mock", "--dry-run", "--nodes", 2, program=MOCK).stdout
    # The sweep has three tasks, so eight cores a node would lie idle.
    for line in [
        '--account="lab 7"',
        "--nodes=2",
        "--cpus-per-task=1",
        "--qos=long",
        "--open-mode=append",
        "--signal=B:USR1@60",
    ]:
        assert f"\n#SBATCH {line}\n" in script
    assert "\nmodule load openmpi\n" in script
    assert set(site.folder.iterdir()) == before and not site.calls("sbatch")


@pytest.mark.parametrize(
    "study, options",
    [
        ("sedentary", ["--set", "space.*.order=1", "--set", "space.*.bucket_minutes=120"]),
        ("sedentary", ["--set", "parts=[characterisation]"]),
        ("activeness", ["--only", "output", "--set", "space.*.epochs=1"]),
        ("bedtime", []),
    ],
)
def test_the_job_gives_what_run_gives(site, study, options):
    assert site.submit(study, *options).stdout == "42\n"
    assert site.job().returncode == 0
    gridwalk("run", study, "--out", direct := site.folder / "direct.h5", *options)
    assert_same_results(site.out, direct, ["trials", "notes"])
    assert "--mpi=pmix --cpus-per-task=1 --kill-on-bad-exit=1" in site.calls("srun")[0]


def test_names_stay_text_and_the_job_keeps_its_own_spec(site):
    odd = 'it\'s $(touch ran) `touch ran` "@SPEC@" 5% #'
    (folder := site.folder / odd).mkdir()
    site.out = folder / f"{odd}.h5"
    (folder / "score").write_text('#!/bin/sh\necho "${#1}"\n')
    (folder / "score").chmod(0o755)
    word = "a\nEND_OF_SPEC\ntouch ran $HOME"
    (spec := folder / "spec.toml").write_text(
        f"study = 'command'\n[data]\ncommand = ['./score', '{{word}}']\n"
        f"[[space]]\nword = '''{word}'''"
    )
    site.submit(spec)
    spec.write_text("no longer a spec")
    assert site.job().returncode == 0
    assert list(table(site.out, "trials").value) == [len(word)]
    assert not list(site.folder.rglob("ran")) and not os.path.exists("/ran")


def test_a_job_inherits_nothing_of_the_allocation_that_it_is_submitted_from(site):
    inside = {"SLURM_JOB_ID": "7", "SLURM_CPU_BIND": "mask_cpu:0x1", "SLURM_NTASKS": "9"}
    kept = {"SLURM_CONF": str(site.folder / "slurm.conf")}
    site.submit("mock", "--", "--mail-type=END", environment=inside | kept, program=MOCK)
    passed = site.log.with_suffix(".env").read_text().splitlines()
    assert [line for line in passed if line.startswith("SLURM")] == [
        f"SLURM_CONF={kept['SLURM_CONF']}"
    ]
    assert site.calls("sbatch --parsable --mail-type=END /")


def test_what_cannot_work_is_said_before_queueing(site):
    refused = partial(site.submit, call=refusal, program=MOCK)
    assert "at most 60 min" in refused("mock", "--time", "2h")
    assert "at most 30 min" in refused("mock", "--time", "45", "--", "-p", "gpu")
    assert "give minutes" in refused("mock", "--time", "soon")
    assert "a node has" in refused("mock", settings=["space.plain.gib=100"])
    assert "no such file" in refused("mock", "--data", site.folder / "absent")
    gridwalk("run", "mock", "--out", site.out, program=MOCK)
    assert "a different run" in refused("mock", settings=["seed=2"])
    site.configure('partiton = "main"')
    assert "line 2" in (message := refused("mock")) and "partition" in message
    site.configure(shared=str(ROOT))
    site.out = "/tmp/out.h5"
    assert "each node has its own" in refused("mock")
    assert not site.calls("sbatch")


def test_a_refusal_by_sbatch_is_a_failure_and_an_edited_script_is_kept(site):
    result = site.submit("mock", status=1, environment={"REFUSES": "1"}, program=MOCK)
    assert "did not queue" in result.stderr and not result.stdout
    (site.folder / "out.sbatch").write_text("edited")
    site.submit("mock", program=MOCK)
    assert (site.folder / "out.sbatch").read_text() == "edited"
    assert site.calls("sbatch")[-1].endswith("out-2.sbatch")


def test_after_a_crash_the_step_starts_again(site):
    site.submit("mock", program=MOCK, settings=["space.plain.x=1"])
    script = site.folder / "out.sbatch"
    script.write_text(script.read_text().replace("x = 1", "x = 1\nending = ['well', 'crash']"))
    assert site.job().returncode == 1
    assert len(site.calls("srun")) == 4 and not site.calls("scontrol")
    assert list(table(site.out, "trials").state) == ["complete", "failed"]


def test_a_job_that_makes_no_progress_stops_and_says_so(site):
    site.submit("mock", program=MOCK)
    result = site.job(INSTEAD="false")
    assert result.returncode == 1 and "made no progress" in result.stdout
    assert len(site.calls("srun")) == 3
    assert site.job().returncode == 0


def test_a_job_requeues_at_its_deadline_but_not_for_ever_nor_when_cancelled(site):
    site.submit("mock", program=MOCK)
    late = partial(site.job, END=str(int(time.time())))
    assert late().returncode == 75
    assert "after 20 requeues" in late(SLURM_RESTART_COUNT="20").stdout
    assert "ended by Slurm" in late(STATE="COMPLETING").stdout
    assert site.calls("scontrol") == ["scontrol requeue 42"]
    assert "made no progress" in late().stdout


def test_a_ready_job_submits_its_study(site):
    gridwalk("synth", "patterns", "--out", data := site.folder / "steps")
    variables = os.environ | site.variables | {"DATA": str(data)}
    variables["PATH"] += f":{BUILD}"
    job = [ROOT / "slurm/patterns.sh", "--time", "30"]
    subprocess.run(job, env=variables, cwd=site.folder, check=True)
    assert "--time=0:30:00" in (site.folder / "patterns.sbatch").read_text()


def test_an_output_has_one_job_in_the_queue_at_a_time(site):
    site.submit("mock", program=MOCK)
    for command in ("show", "retime"):
        assert "job 42" in refusal(command, site.out, program=MOCK)
    waiting = {"QUEUE": "7\n42"}
    assert "job 42" in site.submit("mock", environment=waiting, call=refusal, program=MOCK)
    site.submit("mock", environment={"QUEUE": "7"}, program=MOCK)
    assert len(site.calls("sbatch")) == 2
