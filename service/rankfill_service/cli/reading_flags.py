"""The flags that say how to read a file, for every command that reads one."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer


def _flags(
    missing: Annotated[
        list[str] | None, typer.Option(help="Another spelling of a gap, such as -200, or COLUMN:0 for one column.")
    ] = None,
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
    layout: Annotated[str | None, typer.Option(help="wide, or long: row id, column id, value.")] = None,
    row_id: Annotated[str | None, typer.Option(help="The column that labels the rows.")] = None,
    col_id: Annotated[str | None, typer.Option(help="A long file's column of column ids.")] = None,
    value: Annotated[str | None, typer.Option(help="A long file's column of values.")] = None,
    duplicates: Annotated[
        str | None, typer.Option(help="For a cell with two values: refuse, mean, last or sum.")
    ] = None,
    header: Annotated[bool | None, typer.Option(help="Whether the table has a header.")] = None,
    skip_lines: Annotated[int | None, typer.Option(help="Lines above the header.")] = None,
    skip_footer: Annotated[int | None, typer.Option(help="Rows at the end that are not data.")] = None,
    delimiter: Annotated[str | None, typer.Option(help="One character, tab, spaces, aligned or ::.")] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark.")] = None,
    thousands: Annotated[str | None, typer.Option(help="The mark between thousands.")] = None,
    encoding: Annotated[str | None, typer.Option(help="For any but UTF-8, UTF-16 and Windows-1252.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The workbook's sheet.")] = None,
    format: Annotated[str | None, typer.Option(help="The input's format, where its name does not say.")] = None,
) -> None: ...


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the flags in place of the command's parameter `reading`, which gets those that are given."""
    flags, signature = inspect.signature(_flags).parameters, inspect.signature(command)

    @functools.wraps(command)
    def run(**given: Any) -> None:
        reading = {name: value for name in flags if (value := given.pop(name)) is not None}
        command(reading=reading, **given)

    parameters = [own for own in signature.parameters.values() if own.name != "reading"] + list(flags.values())
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {own.name: own.annotation for own in parameters}
    return run
