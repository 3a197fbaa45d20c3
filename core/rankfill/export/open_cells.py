"""The cells of a table that are not filled, and why."""

from collections.abc import Iterator

from rankfill.data.reading import Reading, Role

_NAMED = 6


def about_open_cells(reading: Reading, keeps_formulas: bool, fills_empty_columns: bool) -> Iterator[str]:
    """A line for each reason why cells are not filled."""

    def left_open(role: Role) -> list[int]:
        return [own.n_left_open * (own.role == role) for own in reading.columns]

    reasons = {
        "gaps stay open, as the column is free text": left_open("text"),
        "gaps stay open, as the column holds ids or times": left_open("id"),
        "gaps stay open, as the column is excluded": left_open("excluded"),
        "gaps stay open, as the column has no number": [] if fills_empty_columns else left_open("number"),
        "gaps hold a formula, which stays in the workbook": [
            own.n_formulas * keeps_formulas for own in reading.columns
        ],
        "censored cells, such as <0.5, stay as typed and are not modelled": [own.n_censored for own in reading.columns],
        "flagged numbers are used, and keep their flag": [own.n_flagged for own in reading.columns],
    }
    for reason, counts in reasons.items():
        if any(counts):
            columns = [
                f"{name} ({count:,})" for name, count in zip(column_names(reading), counts, strict=True) if count
            ]
            yield f"{reason}: {listed(columns)}" + f"; {sum(counts):,} in all" * (len(columns) > 1)


def listed(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")


def column_names(reading: Reading) -> list[str]:
    return [column.name or f"column {number}" for number, column in enumerate(reading.columns, 1)]
