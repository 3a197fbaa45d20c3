"""`rankfill complete`: files in, files out, with no server."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rankfill.data.dataset import Dataset
from rankfill.data.errors import InvalidInput, RankfillError
from rankfill.data.reading import ReadOptions
from rankfill.export.filler import FillOptions
from rankfill.export.filling import check_has_gaps, is_patched_workbook
from rankfill.export.outputs import OutputOptions, Outputs
from rankfill.export.plain_tables import NO_MACROS
from rankfill.formats.reader import read_content, read_dataset
from rankfill.kernels.compiling import interpreting
from rankfill.kernels.threads import use_threads
from rankfill.library.inputs import described
from rankfill.loop.driver import Driver, Iteration, Listener
from rankfill.model.report import Report, WarningCode
from rankfill.pipelines.completion import complete
from rankfill.pipelines.options import Options
from rankfill_service.cli.files import Destination, format_of, plan_destinations
from rankfill_service.cli.refusals import EXIT_REFUSED, tell_refusal
from rankfill_service.cli.summary import about_columns, about_reading, about_result, say
from rankfill_worker.settings import Settings
from rankfill_worker.tasks.costs import admit_completion, affordable_rank, footprint

EXIT_DOUBTFUL = 3
_TOY_BYTES = 500
_DOUBTS = {WarningCode.NOT_CONVERGED, WarningCode.UNDERDETERMINED, WarningCode.NO_BETTER_THAN_MEANS}


@dataclass(frozen=True)
class Order:
    """What to do with each file."""

    settings: Settings
    options: Options
    reading: dict[str, Any]
    writing: dict[str, Any]
    features: dict[str, Path | None]
    top: int | None
    recommends: bool
    """Whether those `top` columns are recommendations."""
    pairs: Path | None
    filled: Destination | None
    report: Destination | None
    quiet: bool


def complete_files(inputs: list[Path], output: Path | None, overwrite: bool, order: Order) -> int:
    """The exit status. One bad file does not stop the others."""
    use_threads(order.settings.cores)
    statuses = {0}
    for path, destination in zip(inputs, plan_destinations(inputs, output, overwrite), strict=True):
        try:
            with interpreting() if _is_a_toy(path) else nullcontext():
                report = _complete_file(path, destination, order)
            statuses.add(EXIT_DOUBTFUL if _DOUBTS & {warning.code for warning in report.warnings} else 0)
        except BrokenPipeError:
            raise
        except (RankfillError, OSError) as error:
            statuses.add(tell_refusal(path, error))
    return EXIT_REFUSED if EXIT_REFUSED in statuses else max(statuses)


def _is_a_toy(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= _TOY_BYTES


def _complete_file(path: Path, destination: Destination, order: Order) -> Report:
    settings, limits = order.settings, order.settings.size_limits
    extras = _extras(destination, order)
    with _progress(path, order.quiet) as listener:
        dataset = read_dataset(path, ReadOptions(**{"format": format_of(path), **order.reading}), limits)
        order.options.check_extras(False, False, False, any(order.features.values()))
        dataset = described(dataset, order.features)
        options = order.options.placed(dataset)
        admit_completion(options, dataset, settings)
        _check_something_is_asked(dataset, destination, order)
        model, report = complete(
            dataset,
            options,
            Driver(listener),
            affordable_rank(footprint(options, dataset, settings), settings),
        )

    writing = order.writing | {"keep_formulas": is_patched_workbook(dataset.source, destination.format)}

    def outputs_for(target: Destination, index: int = 0) -> Outputs:
        return Outputs(
            model, limits, OutputOptions(format=target.format, n=order.top or 1, index=index, as_table=True, **writing)
        )

    def write(name: str, target: Destination, index: int = 0) -> None:
        target.write(
            outputs_for(target, index).downloads()[name]().within(settings.max_download_cells).write(target.format)
        )

    outputs = outputs_for(destination)
    if order.pairs:
        asked = ReadOptions(format=format_of(order.pairs), encoding=order.reading.get("encoding"))
        destination.write(outputs.pairs(read_content(order.pairs, limits), asked))
    else:
        write("recommended" if order.recommends else "top" if order.top else "matrix", destination)
    for extra in extras:
        write(*extra)
    if order.filled:
        write("filled", order.filled)
    if order.report:
        from rankfill_service.web.report import completion_page
        from rankfill_service.web.sheet import Sheet

        command = shlex.join(["rankfill", *sys.argv[1:]])
        order.report.write(
            [
                completion_page(path.name, report.model_dump(), Sheet(model, limits, FillOptions(**writing)), command)
                .html()
                .encode()
            ]
        )
    if not order.quiet:
        say(f"{path}: {about_reading(dataset)}")
        for line in *outputs.left_open(), *about_columns(report, dataset.labels):
            say(f"{path}: {line}")
        say(f"{path}: {about_result(report, None if order.top or order.pairs else outputs.count_filled())}")
    for warning in report.warnings:
        say(f"{path}: warning ({warning.code}): {warning.message}")
    return report


def _extras(destination: Destination, order: Order) -> list[tuple[str, Destination, int]]:
    """The bounds and the draws, which go beside a filled table that is written to a file."""
    if order.top or order.pairs or not destination.is_file:
        return []
    bounds = [(name, destination.beside(name), 0) for name in ("lower", "upper") if order.options.interval]
    return [*bounds, *(("draw", destination.beside(f"draw-{at + 1}"), at) for at in range(order.options.draws))]


def _check_something_is_asked(dataset: Dataset, destination: Destination, order: Order) -> None:
    """Before the fit, which may take long."""
    if destination.format == "xlsm" and not is_patched_workbook(dataset.source, "xlsm"):
        raise InvalidInput(NO_MACROS)
    if dataset.source and destination.format not in ("npy", "mtx") and not (order.top or order.pairs):
        check_has_gaps(dataset.source)


@contextmanager
def _progress(path: Path, quiet: bool) -> Iterator[Listener | None]:
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(f"{path}: reading")) as status:

        def show(phase: str, iteration: Iteration) -> None:
            state = f"iteration {iteration.iteration}, rank {iteration.rank}, residual {iteration.residual:.2g}"
            status.update(Text(f"{path}: {phase}, {state}"))

        yield show
