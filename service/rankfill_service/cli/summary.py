"""What `rankfill complete` says on standard error."""

import sys
from collections.abc import Iterator

from rankfill.data.dataset import Dataset
from rankfill.data.reading import COLUMN_TYPES
from rankfill.model.report import Report

_NAMED = 6


def say(line: str) -> None:
    """Labels come from the file, and must not steer the terminal."""
    print("".join(character if character.isprintable() else "?" for character in line), file=sys.stderr)


def about_reading(dataset: Dataset) -> str:
    observed = dataset.observed
    parts = [f"read {observed.shape[0]} x {observed.shape[1]} with {len(observed):,} entries"]
    if reading := dataset.source and dataset.source.reading:
        names = [column.name or f"column {position + 1}" for position, column in enumerate(reading.columns)]
        if reading.layout == "long":
            by_role = {column.role: name for column, name in zip(reading.columns, names, strict=True)}
            parts.append(f"long layout ({by_role['row_id']} by {by_role['col_id']}: {by_role.get('number', 'events')})")
        parts += [f"sheet {reading.sheet}"] if reading.sheet else []
        parts += [f"delimiter {reading.delimiter!r}"] if reading.delimiter not in (None, ",") else []
        parts += ["decimal comma"] if reading.decimal == "," else []
        parts += [f"{reading.skip_lines} lines skipped"] if reading.skip_lines else []
        parts += [f"{reading.skip_footer} last rows left out"] if reading.skip_footer else []
        parts += [] if reading.header else ["no header"]
        if passed := [
            name + (f" ({column.n_left_open:,} gaps stay open)" if column.n_left_open else "")
            for name, column in zip(names, reading.columns, strict=True)
            if column.role in ("id", "text", "excluded")
        ]:
            parts.append(f"passed through: {_listed(sorted(passed, key=lambda own: not own.endswith('open)')))}")
    return "; ".join(parts)


def about_columns(report: Report) -> Iterator[str]:
    if structure := report.structure:
        periods = [f"{period:g}" for period in structure.periods]
        found = {
            "time": [structure.time] if structure.time else [],
            "entities": structure.group,
            "cycles, in steps": periods,
        }
        if any(found.values()):
            yield "; ".join(f"{title}: {_listed(own)}" for title, own in found.items() if own)
    columns = (report.structure and report.structure.columns) or []
    names = {
        kind: [own.name or f"column {(own.column or 0) + 1}" for own in columns if own.type == kind]
        for kind in COLUMN_TYPES
    }
    if len(names["number"]) < len(columns):
        yield "; ".join(f"{kind}: {_listed(own)}" for kind, own in names.items() if own)
    if validation := report.validation:
        if words := [f"{own.name} {own.accuracy:.0%} ({own.baseline_accuracy:.0%})" for own in validation.categories]:
            yield f"words right (commonest word): {_listed(words)}"
        if validation.hard_to_predict:
            unnamed = {str(own.column): f"column {(own.column or 0) + 1}" for own in columns if own.name is None}
            hard = [unnamed.get(name, name) for name in validation.hard_to_predict]
            yield f"could hardly be predicted: {_listed(hard)}"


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


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
