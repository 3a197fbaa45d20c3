"""What `rankfill complete` says on standard error."""

import sys
from collections.abc import Iterator

import numpy as np

from rankfill.data.causes import quoted
from rankfill.data.dataset import Dataset
from rankfill.data.labels import Labels
from rankfill.data.reading import COLUMN_TYPES
from rankfill.export.open_cells import column_names, listed
from rankfill.model.report import Report


def say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def printable(line: str) -> str:
    """Labels come from the file, and must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in line)


def about_reading(dataset: Dataset) -> str:
    observed = dataset.observed
    parts = [f"read {observed.shape[0]} x {observed.shape[1]} with {len(observed):,} entries"]
    if reading := dataset.source and dataset.source.reading:
        names = column_names(reading)
        if reading.layout == "long":
            by_role = {column.role: name for column, name in zip(reading.columns, names, strict=True)}
            parts.append(f"long layout ({by_role['row_id']} by {by_role['col_id']}: {by_role.get('number', 'events')})")
        parts += [f"sheet {reading.sheet}"] if reading.sheet else []
        parts += [f"delimiter {reading.delimiter!r}"] if reading.delimiter not in (None, ",") else []
        parts += ["decimal comma"] if reading.decimal == "," else []
        parts += [f"{reading.skip_lines} lines skipped"] if reading.skip_lines else []
        parts += [f"encoding {reading.encoding}"] if reading.encoding not in (None, "utf-8") else []
        if reading.first_data_line > reading.skip_lines + 2:
            parts.append(f"data from line {reading.first_data_line}")
        if reading.skip_footer:
            parts.append(f"{reading.skip_footer} last rows left out: {listed(list(map(quoted, reading.footer)))}")
        parts += [] if reading.header else ["no header"]
        passing = ("id", "text", "excluded")
        if passed := [name for name, column in zip(names, reading.columns, strict=True) if column.role in passing]:
            parts.append(f"passed through: {listed(passed)}")
    return "; ".join(parts)


def about_columns(report: Report, labels: Labels) -> Iterator[str]:
    if structure := report.structure:
        periods = [f"{period:g}" for period in structure.periods]
        found = {
            "time": [structure.time] if structure.time else [],
            "entities": structure.group,
            "cycles, in steps": periods,
        }
        if any(found.values()):
            yield "; ".join(f"{title}: {listed(own)}" for title, own in found.items() if own)
    columns = (report.structure and report.structure.columns) or []
    unnamed = {
        str(own.column): f"column {labels.spoken(False, np.array([own.column]))[0]}"
        for own in columns
        if own.name is None
    }
    names = {
        kind: [own.name or unnamed.get(str(own.column), "") for own in columns if own.type == kind]
        for kind in COLUMN_TYPES
    }
    if len(names["number"]) < len(columns):
        yield "; ".join(f"{kind}: {listed(own)}" for kind, own in names.items() if own)
    if validation := report.validation:
        if words := [f"{own.name} {own.accuracy:.0%} ({own.baseline_accuracy:.0%})" for own in validation.categories]:
            yield f"words right (commonest word): {listed(words)}"
        if validation.hard_to_predict:
            hard = [unnamed.get(name, name) for name in validation.hard_to_predict]
            yield f"could hardly be predicted: {listed(hard)}"


def about_result(report: Report, n_filled: int | None) -> str:
    parts = [] if n_filled is None else [f"filled {n_filled:,} cell{'' if n_filled == 1 else 's'}"]
    if n_filled == 0 and report.n_cols in (3, 4):
        parts.append("if each line is one entry, use --layout long")
    parts.append(f"rank {report.rank}")
    if (validation := report.validation) and validation.ndcg is not None:
        parts.append(f"NDCG@10 {validation.ndcg:.3f} (popularity: {validation.baseline_ndcg:.3f})")
    if validation:
        unit = "" if validation.unit == "data" else " standard deviations"
        parts.append(f"held-out error {validation.rmse:.3g}{unit} (column means: {validation.baseline_rmse:.3g})")
    else:
        parts.append("no held-out error")
    return "; ".join([*parts, f"{report.solve_seconds:.2f} s"])
