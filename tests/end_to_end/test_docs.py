"""The commands that the manual shows, in order, on synthetic data and with small sweeps."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import BUILD, PATIENCE, ROOT, gridwalk, table

STUDIES = [path.parent.name for path in ROOT.glob("experiments/*/spec.toml")]
CALL = re.compile(r"(?:mpirun -n \d+ )?(?:build/)?gridwalk (\S+) ?(\S*)")
# These install or build, or need a Slurm. Other tests and scripts/check-deep run them.
RUN_ELSEWHERE = re.compile(
    r"scripts/|slurm/|own/|cmake |cpack |micromamba |sudo apt |eval \"\$\(slurm/"
)
# The sweeps that are slow even on small synthetic data.
SMALLER = {
    "walking": ["evaluation.folds=2", "space.networks.width.max=12", "space.networks.depth=1"],
    "activeness": ["space.input.epochs=1"],
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    return "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()


def smaller(study):
    return [word for setting in SMALLER.get(study, []) for word in ("--set", setting)]


class Reader:
    """Follows one page in an empty folder, and has the files that the page takes for granted."""

    def __init__(self, page, folder):
        self.folder, self.study = folder, None
        (folder / "build").symlink_to(BUILD)
        (folder / "examples").symlink_to(ROOT / "examples")
        (folder / "gridwalk").mkdir()
        site = 'cores_per_node = 4\nmemory_gib_per_node = 16\nshared_folders = ["/"]\n'
        (folder / "gridwalk/site.toml").write_text(site)
        for text in blocks(page, "toml"):
            if name := re.match(r"# (\S+\.toml)\n", text):
                (folder / name[1]).write_text(text)

    def provide_data(self, name):
        path = self.folder / name
        if path.exists():
            return
        made = path.with_suffix(".synthetic")
        gridwalk("synth", self.study, "--out", made)
        (min(made.glob("*.csv")) if path.suffix == ".csv" else made).rename(path)

    def provide_result(self, name):
        if not (self.folder / name).exists():
            self.study = self.study or Path(name).stem
            gridwalk("run", self.study, "--out", name, *smaller(self.study), cwd=self.folder)

    def type(self, line):
        call = CALL.match(line)
        assert call, f"no test runs this line: {line}"
        command, subject = call.groups()
        words = shlex.split(line, comments=True)
        added = ["--dry-run"] if command == "submit" and "--dry-run" not in words else []
        if subject in STUDIES:
            self.study = subject
            added += smaller(subject) if command in ("run", "plan", "submit") else []
        for before, word in zip(words, words[1:], strict=False):
            if before == "--data":
                self.provide_data(word)
            elif word.endswith(".h5") and before != "--out":
                self.provide_result(word)
        self.run(f"{call[0]} {shlex.join(added)}{line[call.end() :]}")

    def run(self, line):
        path = f"{BUILD}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        variables = {"PATH": path, "HOME": self.folder, "XDG_CONFIG_HOME": self.folder}
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            cwd=self.folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert result.returncode == 0, f"{line}\n{result.stderr}"


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if commands(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_of_a_page_succeed(page, tmp_path):
    reader = Reader(page, tmp_path)
    for line in commands(page):
        if line.strip() and not RUN_ELSEWHERE.match(line):
            reader.type(line)


@pytest.mark.parametrize(("language", "program"), [("python", sys.executable), ("r", "Rscript")])
def test_the_readme_reads_a_result(language, program, tmp_path):
    if not shutil.which(program):
        pytest.skip("only in scripts/check-deep")
    gridwalk("run", "table", "--out", out := tmp_path / "visits.h5")
    (code,) = blocks(ROOT / "README.md", language)
    printed = subprocess.check_output([program, "-"], input=code, text=True, cwd=tmp_path)
    best = table(out, "trials").nlargest(1, "accuracy").iloc[0]
    _, model, accuracy, _ = printed.splitlines()[1].split()
    assert best.model in model and float(accuracy) == pytest.approx(best.accuracy, abs=1e-5)
