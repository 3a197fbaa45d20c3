"""`complete`, `fit`, `inspect` and `load`."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rankfill.data.errors import InvalidInput, refusing
from rankfill.data.schema import parsed
from rankfill.export.results import render_completion
from rankfill.formats.times import with_stated_times
from rankfill.kernels.threads import use_threads
from rankfill.library.fit import Fit
from rankfill.library.inputs import dataset_of, described
from rankfill.loop.driver import Driver, Iteration, Listener
from rankfill.pipelines import completion
from rankfill.pipelines.inspection import Inspection
from rankfill.pipelines.options import MAX_RANK, Options
from rankfill.portable.fits import Progress
from rankfill.portable.requests import Request, check_is_for_fitting, plain

_PROGRESS_SECONDS = 0.5


def complete(data: Any, *, progress: Progress | bool = False, threads: int | None = None, **request: Any) -> Any:
    """The data with its gaps filled: a DataFrame for a DataFrame, and otherwise an array. See `fit`."""
    parts = Request.of(data, request)
    return _fit(data, parts, progress, threads)._completed(data, **parts.writing)


def fit(data: Any, *, progress: Progress | bool = False, threads: int | None = None, **request: Any) -> Fit:
    """Fit a model to an array, a masked array, a sparse matrix, a DataFrame, an Arrow table, or the file at a path.

    `request` is a completion's fields, such as `solver="enm"` or `interval=0.9`, and a file's reading options, such as
    `missing=-200`. `progress` is a function, or True for lines on standard error. `threads` is all cores by default.
    """
    with refusing():
        check_is_for_fitting(request)
    return _fit(data, Request.of(data, request), progress, threads)


def inspect(data: Any, **reading: Any) -> dict[str, Any]:
    """How `fit` would read the data, with no solving: its size, and each column's role, type and gaps."""
    request = Request.of(data, reading)
    if request.fields:
        raise InvalidInput(f"inspect takes only a file's reading options, and not {', '.join(request.fields)}.")
    return Inspection.of(dataset_of(data, request.reading)).model_dump()


def load(path: str | os.PathLike[str]) -> Fit:
    """The model in a file that `Fit.save` wrote, or that the service gave."""
    return Fit.from_bytes(Path(path).read_bytes())


def _fit(data: Any, request: Request, progress: Progress | bool, threads: int | None) -> Fit:
    if threads is not None and threads < 1:
        raise InvalidInput(f"threads is {threads}; it must be 1 or more.")
    mask, weights, earlier = (request.fields.pop(name, None) for name in ("mask", "weights", "start_from"))
    times, groups = (plain(request.fields.pop(name, None)) for name in ("times", "groups"))
    features = {side: request.fields.pop(f"{side}_features", None) for side in ("row", "col")}
    before = use_threads(threads)
    try:
        dataset = with_stated_times(dataset_of(data, request.reading, mask), times, groups)
        with refusing():
            options = parsed(
                Options,
                request.with_column_indices(dataset.labels.cols.array.to_pylist() if dataset.labels.cols else None),
            )
        options.check_extras(
            earlier is not None,
            weights is not None,
            (times, groups) != (None, None),
            any(own is not None for own in features.values()),
        )
        dataset = described(dataset, features)
        options = options.placed(dataset)
        options.check(dataset.observed)
        if weights is not None:
            dataset = dataset.weighted(dataset_of(weights, {}).observed)
        if earlier is not None:
            if not isinstance(earlier, Fit):
                raise InvalidInput("start_from must be an earlier Fit.")
            dataset.check_same_shape("start_from", earlier._model.shape)
        with _reporting(progress) as listener:
            model, report = completion.complete(
                dataset, options, Driver(listener), MAX_RANK, earlier and earlier._model.factors
            )
    finally:
        use_threads(before)
    fitted = Fit(model, render_completion(model, report))
    fitted._warn()
    return fitted


@contextmanager
def _reporting(progress: Progress | bool) -> Iterator[Listener | None]:
    """Passes on the first iteration, the last, and a few a second between them."""
    if not progress:
        yield None
        return
    tell = progress if callable(progress) else _show
    due, untold = 0.0, None

    def listen(phase: str, iteration: Iteration) -> None:
        nonlocal due, untold
        untold = {"phase": phase, **asdict(iteration)}
        if time.monotonic() >= due:
            tell(untold)
            due, untold = time.monotonic() + _PROGRESS_SECONDS, None

    yield listen
    if untold:
        tell(untold)


def _show(state: dict[str, Any]) -> None:
    line = "rankfill: {phase}, iteration {iteration}, rank {rank}, residual {residual:.2g}, {seconds:.1f} s\n"
    sys.stderr.write(line.format(**state))
