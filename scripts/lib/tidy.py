"""Runs clang-tidy on C++ sources, skipping those that passed before with the same content.

Usage: tidy.py CACHE_FOLDER TOOLS_FOLDER SOURCE...
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROJECT_INCLUDE = re.compile(r'^#include "(.+\.hpp)"', re.MULTILINE)


def with_includes(source: str, found: set[str]) -> set[str]:
    if source not in found:
        found.add(source)
        for header in PROJECT_INCLUDE.findall(Path(source).read_text()):
            with_includes(header, found)
    return found


def fingerprint(source: str, settings: str) -> str:
    """Covers all that can change the verdict, but not where the checkout lies."""
    digest = hashlib.sha256(settings.replace(os.getcwd(), "").encode())
    for path in sorted(with_includes(source, {".clang-tidy"})):
        digest.update(Path(path).read_bytes())
    return digest.hexdigest()


def check(cache: Path, tools: Path, commands: dict[str, str], source: str) -> bool:
    settings = commands[os.path.abspath(source)] + (tools / "made-from.yml").read_text()
    passed = cache / fingerprint(source, settings)
    if passed.exists():
        return True
    flags = [
        # GCC's omp.h is not valid for Clang, so the tools' own goes first.
        f"--extra-arg-before=-isystem{cache / 'openmp'}",
        "--extra-arg=-Wno-unknown-warning-option",
        # GCC 12's own stable_sort trips this in Clang. GCC still checks our code for it.
        "--extra-arg=-Wno-deprecated-declarations",
    ]
    result = subprocess.run(
        [tools / "bin/clang-tidy", "--quiet", "-p", "build", *flags, source],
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
    database = json.loads(Path("build/compile_commands.json").read_text())
    commands = {os.path.normpath(entry["file"]): entry["command"] for entry in database}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(functools.partial(check, cache, tools, commands), sys.argv[3:]))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} sources are clean")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
