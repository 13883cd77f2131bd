"""Runs the suites named, or all, and prints their rows. A suite lists its functions in CASES."""

import importlib
import sys
from dataclasses import astuple
from pathlib import Path


def main() -> None:
    files = sorted(Path(__file__).parent.glob("*_suite.py"))
    print("| Work | gridwalk | Against | Measured | Target |\n|---|---|---|---|---|")
    for request in sys.argv[1:] or [file.stem.removesuffix("_suite") for file in files]:
        suite, _, only = request.partition(":")
        cases = {case.__name__: case for case in importlib.import_module(f"{suite}_suite").CASES}
        for name in [only] if only else cases:
            for row in cases[name]():
                print(f"| {' | '.join(astuple(row))} |", flush=True)


if __name__ == "__main__":
    main()
