"""The commands and their flags. Each imports what it needs when it runs, so `--help` is instant."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from rankfill_worker.settings import Settings

app = typer.Typer(
    help="Matrix completion, as a service and on the command line.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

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
def complete(
    files: Annotated[list[Path], typer.Argument(help="CSV, TSV (also .gz), xlsx, Parquet, Matrix Market, npy or npz.")],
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
    missing: Annotated[list[str] | None, typer.Option(help="Another spelling of a gap, such as -200.")] = None,
    real: Annotated[list[str] | None, typer.Option(help="A value that looks like a gap, but is data.")] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(help="A column to pass through, by name or number from 1.")
    ] = None,
    include: Annotated[
        list[str] | None, typer.Option(help="A column to model although it looks like ids or text.")
    ] = None,
    types: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN:TYPE", help="number, amount, count or category.")
    ] = None,
    categories: Annotated[
        list[str] | None, typer.Option("--categories", "--category", help="A column of the type category.")
    ] = None,
    time: Annotated[str | None, typer.Option(help="The column that orders the rows, or none.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="A column that names an entity, or none.")] = None,
    date_order: Annotated[str | None, typer.Option(help="dmy or mdy, for dates such as 01/02/2026.")] = None,
    periods: Annotated[list[float] | None, typer.Option(help="The length of a cycle, in steps.")] = None,
    layout: Annotated[str | None, typer.Option(help="wide, or long: row id, column id, value.")] = None,
    row_id: Annotated[str | None, typer.Option(help="The column that labels the rows.")] = None,
    col_id: Annotated[str | None, typer.Option(help="A long file's column of column ids.")] = None,
    value: Annotated[str | None, typer.Option(help="A long file's column of values.")] = None,
    duplicates: Annotated[str | None, typer.Option(help="For a cell with two values: refuse, mean or last.")] = None,
    header: Annotated[bool | None, typer.Option(help="Whether the table has a header.")] = None,
    skip_lines: Annotated[int | None, typer.Option(help="Lines above the header.")] = None,
    skip_footer: Annotated[int | None, typer.Option(help="Rows at the end that are not data.")] = None,
    delimiter: Annotated[str | None, typer.Option(help="One character, or tab.")] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark.")] = None,
    thousands: Annotated[str | None, typer.Option(help="The mark between thousands.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as cp1252.  [default: utf-8]")] = None,
    sheet: Annotated[str | None, typer.Option(help="The workbook's sheet.")] = None,
    format: Annotated[str | None, typer.Option(help="The input's format, where its name does not say.")] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings and errors.")] = False,
) -> None:
    """Fill the gaps of files, with no server. How to read a file is decided from it, unless an option says.

    Exits with 0 when all is well, 2 when a file or an option is refused, and 3 when a result was written but should
    not be trusted: not converged, underdetermined, or no better than column means.
    """
    given = dict(locals())
    gc.disable()  # Importing makes many objects and no garbage.
    from rankfill.data.reading import ReadOptions
    from rankfill_service.cli.complete import Order, complete_files
    from rankfill_service.cli.files import Destination
    from rankfill_service.cli.requests import completion_options, reading_options

    gc.freeze()
    gc.enable()
    named = [path for path in (output, filled, report) if path]
    if (draws or interval) and (top or recommend or pairs or not output):
        raise typer.BadParameter(
            "--draws and --interval write beside the filled table: give -o, and no --top or --pairs."
        )
    if sum(map(bool, (top, recommend, pairs))) > 1:
        raise typer.BadParameter("Choose one of --top, --recommend and --pairs.")
    if ((filled or report) and len(files) > 1) or len(set(named)) < len(named):
        raise typer.BadParameter("--filled and --report each need a file of their own, and a single input.")
    with _configured() as settings:
        options = completion_options(
            solver, assignments or [], draws=draws, interval=interval, periods=periods, recommend=recommend and True
        )
        reading = reading_options(**{name: given[name] for name in ReadOptions.model_fields})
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
def _configured(**options: Any) -> Iterator["Settings"]:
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
