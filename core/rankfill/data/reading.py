"""The choices in reading a file: those that the caller may make, and those that were made."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from rankfill.data.intake import Duplicates

Format = Literal[
    "csv", "tsv", "xlsx", "xlsm", "xls", "ods", "parquet", "dta", "sav", "sas7bdat", "xpt", "mtx", "npy", "npz"
]
Layout = Literal["wide", "long"]
Role = Literal["number", "id", "text", "empty", "excluded", "row_id", "col_id", "category"]
ColumnType = Literal["number", "amount", "count", "category"]
COLUMN_TYPES: tuple[ColumnType, ...] = get_args(ColumnType)


NO_NUMBERS = "The file has no column of numbers. Check its `delimiter` and `skip_lines`, or see `include`."


class ReadOptions(BaseModel):
    """What is left out is decided from the file. A column is given by its name, or by its number from 1."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Format = Field(description="`csv` and `tsv` may be gzipped.")
    layout: Layout | None = Field(None, description="`long` is one entry a line: row id, column id, and any value.")
    missing: list[str] = Field(
        [], description="More spellings of a gap, such as -200. `column:0` holds for one column."
    )
    real: list[Annotated[str, BeforeValidator(str)]] = Field(
        [], description="Values that look like a gap but are data, such as -999 or `region:NA`. `*` is any number."
    )
    exclude: list[str] = Field([], description="Columns that pass through and stay out of the model.")
    include: list[str] = Field(
        [], description="Columns to model although they look like ids or text. `*` is all numbers."
    )
    types: list[Annotated[str, Field(pattern=f"^.+:({'|'.join(COLUMN_TYPES)})$")]] = Field(
        [], description="`column:type`, where the type is `number`, `amount`, `count` or `category`."
    )
    categories: list[str] = Field([], description="Columns of the type `category`.")
    time: str | None = Field(None, description="The column that orders the rows, or `none`.")
    group: list[str] = Field([], description="The columns that name an entity, or `none`.")
    date_order: Literal["dmy", "mdy"] | None = Field(None, description="Whether 01/02 has its day or its month first.")
    row_id: str | None = Field(None, description="The column that labels the rows.")
    col_id: str | None = Field(None, description="In a long file, the column that holds the column ids.")
    value: str | None = Field(None, description="In a long file, the column that holds the values.")
    header: bool | None = None
    skip_lines: int | None = Field(None, ge=0, le=10**6, description="Lines above the header, or above the data.")
    skip_footer: int | None = Field(None, ge=0, description="Rows at the end that are not data, such as totals.")
    delimiter: str | None = Field(None, pattern=r"^([\t !#-/:-@\[-`{-~]|tab|spaces|aligned|::)$")
    decimal: Literal[".", ","] | None = None
    thousands: Literal[".", ",", " ", "'"] | None = None
    encoding: str | None = Field(None, max_length=40, description="For any but UTF-8, UTF-16 and Windows-1252.")
    sheet: str | None = None
    duplicates: Duplicates | None = Field(
        None, description="What to do when a cell is given twice: `sum` for `npz`, as scipy does, and else `refuse`."
    )


class ColumnReading(BaseModel):
    name: str | None
    role: Role = Field(description="Only `number` and `category` columns are filled.")
    type: ColumnType | None = Field(None, description="Of a column that is filled, in a wide table.")
    unit: str | None = Field(None, description="How its numbers are written, with # for the number, as in `$#`.")
    missing: list[str] = Field([], description="The spellings of a gap that were given for this column alone.")
    first_cells: list[str] = Field([], description="As typed, in the first 200 columns.")
    n_gaps: int = 0
    n_left_open: int = Field(0, description="The gaps that are not filled: the column passes through, or is empty.")
    n_censored: int = Field(0, description="Cells such as <0.5. They stay as typed, and out of the model.")
    n_flagged: int = Field(0, description="Numbers with a flag, as in `20 b`. The number is used, and the flag stays.")
    n_formulas: int = Field(0, description="Gaps that hold a formula. In the workbook, the formula stays.")


class Reading(BaseModel):
    """How a table was read."""

    layout: Layout
    header: bool
    skip_lines: int = Field(description="Lines above the header, or above the data.")
    skip_footer: int
    footer: list[str] = Field([], description="How the first of those last rows start.")
    first_data_line: int
    empty_rows_skipped: int
    encoding: str | None = None
    delimiter: str | None
    decimal: str
    thousands: str | None
    sheet: str | None
    row_id: int | None = Field(description="The number, from 1, of the column that labels the rows.")
    columns: list[ColumnReading]
    time: list[str] = Field([], description="The columns that order the rows, or `header`.")
    group: list[str] = Field([], description="The columns that name an entity.")
    from_frame: bool = Field(False, description="Whether it is a Python caller's table, whose types are kept.")
    blank_values: int | None = Field(None, description="In a long file, the lines whose value is to be filled.")

    def positions(self, role: Role) -> list[int]:
        return [position for position, column in enumerate(self.columns) if column.role == role]


@dataclass(frozen=True, eq=False)
class Source:
    """A table's bytes, and how they were read."""

    content: memoryview
    options: ReadOptions
    found: Reading | dict[str, Any]
    """The reading, or its stored form. Parsing that costs time for each column, and most questions have no need."""

    @cached_property
    def reading(self) -> Reading:
        return Reading.model_validate(self.found)
