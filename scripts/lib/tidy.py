"""Runs clang-tidy on C++ sources, skipping those that passed before with the same content.

Sources are checked as they are compiled, a folder at a time.
Usage: GCC_LIBRARY_FLAGS=... tidy.py CACHE_FOLDER TOOLS_FOLDER SOURCE...
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

PROJECT_INCLUDE = re.compile(r'^#include "(.+\.[ch]pp)"', re.MULTILINE)


@dataclass
class Unit:
    """What one run of the compiler reads."""

    file: str
    command: str
    project_files: list[Path]


def with_includes(source: str, found: set[str]) -> set[str]:
    if source not in found:
        found.add(source)
        for included in PROJECT_INCLUDE.findall(Path(source).read_text()):
            with_includes(os.path.relpath(included), found)
    return found


def units_of(sources: set[str]) -> list[Unit]:
    units = []
    unseen = set(sources)
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        files = with_includes(os.path.relpath(entry["file"]), set())
        if files & sources:
            unseen -= files
            own = sorted(Path(file) for file in files if not file.startswith("build/"))
            units.append(Unit(entry["file"], entry["command"], own))
    if unseen:
        sys.exit(f"No target builds {', '.join(sorted(unseen))}")
    # The largest go first, so that all cores end together.
    return sorted(units, key=lambda unit: -sum(file.stat().st_size for file in unit.project_files))


def fingerprint(unit: Unit, tools: Path) -> str:
    """Covers all that can change the verdict, but not where the checkout lies."""
    digest = hashlib.sha256(unit.command.replace(os.getcwd(), "").encode())
    for path in [Path(".clang-tidy"), tools / "made-from.yml", *unit.project_files]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def check(cache: Path, tools: Path, unit: Unit) -> bool:
    passed = cache / fingerprint(unit, tools)
    if passed.exists():
        return True
    flags = [
        # GCC's omp.h is not valid for Clang, so the tools' own goes first.
        f"--extra-arg-before=-isystem{cache / 'openmp'}",
        "--extra-arg=-Wno-unknown-warning-option",
        *(f"--extra-arg={flag}" for flag in os.environ["GCC_LIBRARY_FLAGS"].split()),
    ]
    result = subprocess.run(
        [tools / "bin/clang-tidy", "--quiet", "-p", "build", *flags, unit.file],
        capture_output=True,
        text=True,
    )
    if result.returncode == 0:
        passed.touch()
    else:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    cache, tools = Path(sys.argv[1]), Path(sys.argv[2])
    (cache / "openmp").mkdir(parents=True, exist_ok=True)
    (cache / "openmp/omp.h").write_bytes((tools / "include/omp.h").read_bytes())
    units = units_of(set(sys.argv[3:]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(functools.partial(check, cache, tools), units))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} units are clean")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
