import argparse
import tempfile
from pathlib import Path

from benchmarks import (
    cliffs,
    exact,
    files,
    hard,
    memory,
    noisy,
    operations,
    recommending,
    scale,
    sharing,
    sweep,
    trust,
    typed,
)
from benchmarks.bench import Bench
from rankfill.kernels.blas import one_blas_thread
from tests.harness import Serve

SUITES = {
    suite.__name__: suite
    for module in (
        exact,
        noisy,
        files,
        operations,
        scale,
        sweep,
        trust,
        hard,
        cliffs,
        typed,
        recommending,
        memory,
        sharing,
    )
    for suite in module.SUITES
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("suites", nargs="*", help=f"Any of {', '.join(SUITES)}. By default, all.")
    parser.add_argument("--cases", type=Path, help="A folder with the real data sets and their cases.py.")
    parser.add_argument("--trials", type=int, default=20, help="Trials for each recovery rate.")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="Splits of the real data sets.")
    parser.add_argument("--sets", nargs="+", help="Only these real data sets, or these inputs of the sweep.")
    options = parser.parse_args()
    for name in options.suites or SUITES:
        print(f"\n## {name}: {SUITES[name].__doc__}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder, Serve(Path(folder)) as server:
            SUITES[name](Bench(server, Path(folder), options))


if __name__ == "__main__":
    with one_blas_thread():  # Which the peers' own threads need too.
        main()
