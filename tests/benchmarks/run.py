"""Time sparsephase beside its peers, on one thread each, and print the ratios."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).resolve().parent
SUITES = sorted(file.stem for file in HERE.glob("*.py") if "\ndef run(" in file.read_text("utf-8"))


def level_the_field(folds_at_once: int) -> None:
    """One thread, and the BLAS kernels made for this processor. Must precede NumPy's import."""
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["NUMBA_NUM_THREADS"] = str(folds_at_once)
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}")
    parser.add_argument("--data", type=Path, help="a folder of CSV tables, response first")
    parser.add_argument("--threads", type=int, default=1, help="for our fit's folds")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite named {', '.join(sorted(unknown))}: choose from {SUITES}")
    if options.data and not any(options.data.glob("*.csv")):
        parser.error(f"--data: no CSV files in {options.data}")

    level_the_field(options.threads)
    sys.path[0] = str(HERE.parent)
    from benchmarks.harness import table_line

    for suite in options.suites or SUITES:
        print(f"\n### {suite}\n")
        print(table_line("Work", "Ours", "Peer", "Theirs", "Speed-up", "Target", "Notes"))
        print(table_line(*["---"] * 7), flush=True)
        for row in import_module(f"benchmarks.{suite}").run(options.data):
            print(row, flush=True)


if __name__ == "__main__":
    main()
