"""What every suite works with."""

import argparse
import importlib
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.harness import Serve


@dataclass
class Outcome:
    error: float
    seconds: float
    """From submission to the finished job."""
    result: dict
    predictions: dict

    @property
    def codes(self):
        return {warning["code"] for warning in self.result["warnings"]}


@dataclass
class Bench:
    server: Serve
    folder: Path
    options: argparse.Namespace

    def solve(self, case, name="auto", request=None, **parameters):
        api = self.server.api
        matrix_id = api.upload(case.observed)
        job, seconds = timed(api.run, matrix_id=matrix_id, solver={"name": name, **parameters}, **request or {})
        predictions = api.predict(job["id"], case.rows, case.cols)
        api.delete(f"/v1/jobs/{job['id']}")
        api.delete(f"/v1/matrices/{matrix_id}")
        return Outcome(case.error(np.array(predictions["values"])), seconds, job["result"], predictions)

    def real_sets(self, *kinds):
        """The name and kind of each real data set. They are not part of the project, so there may be none."""
        if self.options.cases is None:
            print("The real data sets are left out: see --cases.\n")
            return {}
        sets = {row["set"]: row["kind"] for row in self.cases.peers()}
        return {
            name: kind
            for name, kind in sets.items()
            if kind in (kinds or [kind]) and name in (self.options.sets or sets)
        }

    @property
    def cases(self):
        return self._beside_the_data("cases")

    @property
    def tables(self):
        return self._beside_the_data("tables")

    def _beside_the_data(self, module):
        sys.path.append(str(self.options.cases))
        return importlib.import_module(module)


def timed(function, *args, **kwargs):
    started = time.perf_counter()
    return function(*args, **kwargs), time.perf_counter() - started


def fastest(function, *args, **kwargs):
    return min((timed(function, *args, **kwargs) for _ in range(3)), key=lambda outcome: outcome[1])


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def row(*cells):
    print("|", " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def header(*names):
    row(*names)
    row(*["---"] * len(names))
