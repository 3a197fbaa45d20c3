"""The commands and their flags. Each imports what it needs when it runs, so `--help` is instant."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from rankfill_service.cli.reading_flags import with_reading_flags

if TYPE_CHECKING:
    from rankfill_worker.settings import Settings

app = typer.Typer(
    help="Matrix completion, as a service and on the command line.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Files = Annotated[
    list[Path],
    typer.Argument(
        help="CSV and its kin (also .gz), a workbook, Parquet, Stata, SPSS, SAS, Matrix Market, npy or npz."
    ),
]
Host = Annotated[str | None, typer.Option(help="The address to listen on.  [default: 127.0.0.1]")]
Port = Annotated[int | None, typer.Option(help="The port; 0 takes a free one.  [default: 8000]")]
DataDir = Annotated[Path | None, typer.Option(help="Where jobs and arrays are kept.  [default: ./rankfill-data]")]
Workers = Annotated[int | None, typer.Option(help="Worker processes.  [default: one a core, 2 at least]")]


@app.command()
def serve(host: Host = None, port: Port = None, data_dir: DataDir = None, workers: Workers = None) -> None:
    """Run the API, the workers and a Redis server, and restart any that dies."""
    _need_fork()
    from rankfill_service.cli.supervisor import supervise

    with _configured(host=host, port=port, data_dir=data_dir, workers=workers) as settings:
        supervise(settings)


@app.command()
def api(
    host: Host = None,
    port: Port = None,
    data_dir: DataDir = None,
    fd: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Run the API alone, on the Redis at RANKFILL_REDIS_URL."""
    _need_fork()
    from rankfill_service.cli.server import run_api

    with _configured(host=host, port=port, data_dir=data_dir) as settings:
        run_api(settings, fd)


@app.command()
def worker(data_dir: DataDir = None, workers: Workers = None) -> None:
    """Run workers alone, on the Redis at RANKFILL_REDIS_URL."""
    _need_fork()
    from rankfill_worker.pool import Pool

    with _configured(data_dir=data_dir, workers=workers) as settings:
        Pool(settings).run()


@app.command()
@with_reading_flags
def inspect(
    files: Files,
    reading: dict[str, Any],
    as_json: Annotated[bool, typer.Option("--json", help="As an upload's reply has it, one line a file.")] = False,
) -> None:
    """Show how files would be read, with no solving: the time, the entities, and each column's type and gaps."""
    from rankfill_service.cli.inspection import inspect_files
    from rankfill_service.cli.requests import checked_reading

    with _configured() as settings:
        raise typer.Exit(inspect_files(files, checked_reading(reading), as_json, settings.size_limits))


@app.command()
@with_reading_flags
def complete(
    files: Files,
    reading: dict[str, Any],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A file, or a folder for several. Left out: CSV on standard output."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    solver: Annotated[str, typer.Option(help="auto, enm, svt, alm, apgl, reweighted, als or glrm.")] = "auto",
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A parameter of the solver or the request.")
    ] = None,
    top: Annotated[int | None, typer.Option(min=1, help="Write each row's N best unseen columns instead.")] = None,
    recommend: Annotated[int | None, typer.Option(min=1, help="Write N recommendations for each row instead.")] = None,
    row_features: Annotated[Path | None, typer.Option(help="A table that describes the rows.")] = None,
    col_features: Annotated[Path | None, typer.Option(help="A table that describes the columns.")] = None,
    pairs: Annotated[Path | None, typer.Option(help="Write the values of this file's pairs of ids instead.")] = None,
    filled: Annotated[Path | None, typer.Option(help="Also list the filled cells in this file.")] = None,
    report: Annotated[Path | None, typer.Option(help="Also write a report, as one HTML file.")] = None,
    draws: Annotated[
        int | None, typer.Option(help="Also write N plausible tables, as OUTPUT.draw-1.csv and so on.")
    ] = None,
    interval: Annotated[
        float | None,
        typer.Option(help="Also write bounds that cover this share, as OUTPUT.lower.csv and OUTPUT.upper.csv."),
    ] = None,
    whole_numbers: Annotated[bool, typer.Option("--whole-numbers", help="Keep whole-number columns whole.")] = False,
    fill_empty_columns: Annotated[
        bool, typer.Option("--fill-empty-columns", help="Also fill columns with no entry.")
    ] = False,
    periods: Annotated[list[float] | None, typer.Option(help="The length of a cycle, in steps.")] = None,
    bounds: Annotated[
        list[str] | None,
        typer.Option(metavar="[COLUMN:]LOW:HIGH", help="Limits on the fills. Either end may be empty."),
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings and errors.")] = False,
) -> None:
    """Fill the gaps of files, with no server. How to read a file is decided from it, unless an option says.

    Exits with 0 when all is well, 2 when a file or an option is refused, and 3 when a result was written but should
    not be trusted: not converged, underdetermined, or no better than column means.
    """
    gc.disable()  # Importing makes many objects and no garbage.
    from rankfill_service.cli.complete import Order, complete_files
    from rankfill_service.cli.files import Destination
    from rankfill_service.cli.requests import checked_reading, completion_options, stated_bounds

    gc.freeze()
    gc.enable()
    named = [path for path in (output, filled, report) if path]
    if sum(map(bool, (top, recommend, pairs))) > 1:
        raise typer.BadParameter("Choose one of --top, --recommend and --pairs.")
    if ((filled or report) and len(files) > 1) or len(set(named)) < len(named):
        raise typer.BadParameter("--filled and --report each need a file of their own, and a single input.")
    with _configured() as settings:
        options = completion_options(
            solver,
            assignments or [],
            draws=draws,
            interval=interval,
            periods=periods,
            recommend=recommend and True,
            bounds=stated_bounds(bounds or []),
        )
        if options.needs_calibration and (top or recommend or pairs or not output):
            raise typer.BadParameter(
                "--draws and --interval write beside the filled table: give -o, and no --top, --recommend or --pairs."
            )
        reading = checked_reading(reading)
        writing = {"whole_numbers": whole_numbers, "fill_empty_columns": fill_empty_columns}
        listing, page = (Destination(path, force) if path else None for path in (filled, report))
        here = settings.model_copy(update={"dask_url": None})
        features = {"row": row_features, "col": col_features}
        order = Order(
            here, options, reading, writing, features, top or recommend, bool(recommend), pairs, listing, page, quiet
        )
        raise typer.Exit(complete_files(files, output, force, order))


@app.command()
def check(part: Literal["api", "worker"]) -> None:
    """Exit with 0 if this machine's API or worker is up: a health check for containers."""
    from rankfill_service.cli.health import is_up

    with _configured() as settings:
        raise typer.Exit(0 if is_up(part, settings) else 1)


def _need_fork() -> None:
    if not hasattr(os, "fork"):
        typer.echo("rankfill: the server needs Linux or macOS. On Windows, run it in WSL or a container.", err=True)
        raise typer.Exit(2)


@contextmanager
def _configured(**options: Any) -> Iterator[Settings]:
    from rankfill.data.errors import InvalidInput
    from rankfill_worker import logs
    from rankfill_worker.settings import StartupError, load_settings

    logs.configure()
    try:
        yield load_settings(**{name: value for name, value in options.items() if value is not None})
    except BrokenPipeError:
        raise
    except (StartupError, InvalidInput, OSError) as error:
        typer.echo(f"rankfill: {error}", err=True)
        raise typer.Exit(2) from None
