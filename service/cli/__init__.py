"""The `rankfill` command. Each command imports what it needs when it runs, so `--help` is instant."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from worker.settings import Settings

# Our kernels bring their own threads. BLAS reads these when it loads, so they are set before numpy is imported.
os.environ.update(dict.fromkeys(["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"))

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
    from service.cli.supervisor import supervise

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
    from service.cli.server import run_api

    with _configured(host=host, port=port, data_dir=data_dir) as settings:
        run_api(settings, fd)


@app.command()
def worker(data_dir: DataDir = None, workers: Workers = None) -> None:
    """Run workers alone, on the Redis at RANKFILL_REDIS_URL."""
    from worker.pool import Pool

    with _configured(data_dir=data_dir, workers=workers) as settings:
        Pool(settings).run()


@app.command()
def check(part: Literal["api", "worker"]) -> None:
    """Exit with 0 if this machine's API or worker is up: a health check for containers."""
    from service.cli.health import is_up

    with _configured() as settings:
        raise typer.Exit(0 if is_up(part, settings) else 1)


@contextmanager
def _configured(**options: Any) -> Iterator["Settings"]:
    from worker import logs
    from worker.settings import StartupError, load_settings

    logs.configure()
    try:
        yield load_settings(**{name: value for name, value in options.items() if value is not None})
    except (StartupError, OSError) as error:
        typer.echo(f"rankfill: {error}", err=True)
        raise typer.Exit(2) from None
