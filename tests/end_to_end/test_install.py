"""What is installed beside the program, and how the scripts choose their packages."""

import os
import re
import subprocess

import pytest
from support import BUILD, ROOT, gridwalk


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    install = ["cmake", "--install", BUILD, "--component", "program", "--prefix", folder]
    subprocess.run(install, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def options():
    """The long options of each command, as its help lists them."""
    section = gridwalk("--help").stdout.lower().split("subcommands:\n")[1].split("\n\n")[0]
    return {
        name: set(re.findall(r"(?m)^ +(?:-h, *)?(--[a-z-]+)", gridwalk(name, "--help").stdout))
        for name in re.findall(r"(?m)^  (\S+)", section)
    }


def offered(prefix, line, cwd=None):
    """What a Tab at the end of the line offers."""
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _gridwalk; printf '%s\\n' "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/gridwalk"
    words = ["bash", "-c", script, completion, *line.split(" ")]
    return set(subprocess.check_output(words, text=True, cwd=cwd).splitlines()) - {""}


def test_the_installed_program_names_its_libraries_and_instruction_set(prefix):
    first, libraries = gridwalk("--version", program=prefix / "bin/gridwalk").stdout.splitlines()
    assert re.fullmatch(r"gridwalk [\d.]+ \(.*\), using \w+", first)
    for name in ("oneDNN", "Highway", "Eigen", "XGBoost", "Boost", "Abseil", "MPI", "HDF5"):
        assert re.search(rf"{name} v?\d+(\.\d+)*(,|$)", libraries), name


def test_the_version_follows_a_limit_on_the_instruction_set():
    if not re.search("AVX[23]", gridwalk("--version").stdout):
        pytest.skip("no AVX2")
    assert "using AVX2" in gridwalk("--version", environment={"GRIDWALK_MAX_ISA": "AVX2"}).stdout


def test_the_manual_page_has_every_command_with_its_options(prefix, options):
    page = (prefix / "share/man/man1/gridwalk.1").read_text()
    assert not re.search(r"(?m)^[.'](?!TH|SH|SS|TP|PP|nh|ad|nf|fi)", page)
    sections = page.replace("\\&", "").replace("\\-", "-").split(".SS gridwalk ")[1:]
    found = {text.split()[0]: set(re.findall(r"\\fB(--[a-z-]+)", text)) for text in sections}
    assert found == {name: own - {"--help"} for name, own in options.items()}
    assert "--data" in found["run"]


def test_completion_offers_every_command_and_option(prefix, options):
    assert offered(prefix, "gridwalk ") == set(options)
    for name, own in options.items():
        assert offered(prefix, f"gridwalk {name} --") == own


@pytest.mark.parametrize(
    "line, words",
    [
        ("gridwalk --v", {"--version"}),
        ("gridwalk synth table --size ", {"small", "paper"}),
        ("gridwalk show out.h5 --format j", {"json"}),
        ("gridwalk init s", {"sedentary"}),
        ("gridwalk run s", {"sedentary", "sleep study.toml", "specs"}),
        ("gridwalk submit --dry-run w", {"walking"}),
        # The shell itself then offers files.
        ("gridwalk run table --data s", set()),
        ("gridwalk show s", set()),
    ],
)
def test_completion_follows_the_place_on_the_line(prefix, tmp_path, line, words):
    (tmp_path / "sleep study.toml").touch()
    (tmp_path / "steps.csv").touch()
    (tmp_path / "specs").mkdir()
    assert offered(prefix, line, tmp_path) == words


@pytest.mark.parametrize(
    "machine, packages",
    [
        ({}, "conda"),
        ({"USER_ID": "0"}, "apt"),
        ({"GROUP": "sudo"}, "apt"),
        ({"SUDO_REFUSES": "0"}, "apt"),
        ({"STATUS": "installed"}, "apt"),
        ({"USER_ID": "0", "RELEASE": "11.1"}, "conda"),
        ({"USER_ID": "0", "RELEASE": "12ubuntu4"}, "conda"),
        ({"USER_ID": "0", "LACKS_DPKG": "127"}, "conda"),
        ({"USER_ID": "0", "GRIDWALK_PACKAGES": "conda"}, "conda"),
    ],
)
def test_the_scripts_use_conda_where_they_cannot_use_apt(machine, packages):
    script = """source scripts/lib/setup.sh
        id() { if [[ $1 == -u ]]; then echo "${USER_ID:-1000}"; else echo "users $GROUP"; fi; }
        sudo() { return "${SUDO_REFUSES:-1}"; }
        dpkg-query() {
          if [[ $3 == base-files ]]; then echo "${RELEASE:-12.4+deb12u9}"; else echo "$STATUS"; fi
          return "${LACKS_DPKG:-0}"
        }
        choose_packages build test"""
    variables = {"PATH": os.environ["PATH"]} | machine
    chosen = subprocess.check_output(["bash", "-c", script], cwd=ROOT, env=variables, text=True)
    assert chosen.strip() == packages
