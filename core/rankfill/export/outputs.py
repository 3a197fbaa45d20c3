"""Everything that can be downloaded from a completion, by name. The API and the command line both come here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from pydantic import Field

from rankfill.data.dataset import Document
from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits
from rankfill.data.labels import Labels
from rankfill.data.reading import ReadOptions
from rankfill.export import listings
from rankfill.export.filling import FilledTable, Filler, FillOptions, Gaps
from rankfill.export.plain_tables import OutputFormat
from rankfill.export.streams import Download, Streamed
from rankfill.model.model import Model, View


class OutputOptions(FillOptions):
    format: OutputFormat = "npy"
    index: int = Field(0, ge=0, description="For `draw`: which one.")
    n: int = Field(10, ge=1, lt=2**31, description="For `top`: how many columns for each row.")


@dataclass(frozen=True, eq=False)
class Outputs:
    model: Model
    document: Document
    limits: SizeLimits
    options: OutputOptions

    def downloads(self) -> dict[str, Callable[[], Download]]:
        """Nothing is computed until one is written."""
        model = self.model
        labels = self.document.labels
        size = self.model.shape[0] * self.model.shape[1]
        surface, x = model.surface, model.surface.low_rank
        views: list[View] = ["matrix", "fitted", "lower", "upper"] if model.coverage else ["matrix", "fitted"]
        arrays = {str(view): Streamed(model.shape, model.row_blocks(view), labels) for view in views}
        if model.n_draws:
            arrays["draw"] = Streamed(model.shape, model.draw_blocks(self.options.index), labels)
        by_row, by_col = Labels(rows=labels.rows), Labels(rows=labels.cols)
        arrays |= {
            "u": Streamed.of(x.u, by_row),
            "s": Streamed.of(x.s),
            "vt": Streamed.of(x.v.T, Labels(cols=labels.cols)),
        }
        arrays |= {name: Streamed.of(getattr(surface, name), by_row) for name in ("row_offsets", "row_scales")}
        arrays |= {name: Streamed.of(getattr(surface, name), by_col) for name in ("col_offsets", "col_scales")}
        if factors := model.factors:
            arrays |= {
                "left": Streamed.of(factors.left, by_row),
                "right": Streamed.of(factors.right),
                "offsets": Streamed.of(factors.offsets),
            }
        downloads: dict[str, Callable[[], Download]] = {
            name: partial(array.as_download, self.options.format) for name, array in arrays.items()
        }
        is_long = self.document.source is not None and self.document.source.reading.layout == "long"
        if self._table and self.options.format not in ("npy", "mtx"):
            downloads["matrix"] = partial(Download, len(model.observed) if is_long else size, self._own_file)
        if model.suspects is not None:
            downloads["suspects"] = partial(Download, 0, self._suspects)
        return downloads | {
            "filled": partial(Download, 0 if is_long else size, self._filled),
            "top": partial(Download, size, self._top),
        }

    def count_filled(self) -> int:
        if self.document.source and (blank := self.document.source.reading.blank_values) is not None:
            return blank
        observed = self.model.observed
        skips_empty = self._table is not None and not self.options.fill_empty_columns
        words = int((self.document.categories.codes < 0).sum()) if self.document.categories else 0
        return (
            words
            + observed.shape[0] * (int(np.count_nonzero(observed.col_counts)) if skips_empty else observed.shape[1])
            - len(observed)
        )

    def pairs(self, content: memoryview, reading: ReadOptions) -> Iterator[bytes]:
        labels, source = self.document.labels, self.document.source
        return listings.write_pairs(content, reading, self._filler, labels, source, self.limits, self.options.format)

    @cached_property
    def _filler(self) -> Filler:
        # An array has no way to leave a column empty.
        is_array = self.document.source is None
        return Filler(
            self.model, self.options.model_copy(update={"fill_empty_columns": True}) if is_array else self.options
        )

    @cached_property
    def _table(self) -> FilledTable | None:
        return (
            FilledTable(self.document.source, self._filler, self.limits, self.document.categories)
            if self.document.source
            else None
        )

    def _own_file(self) -> Iterator[bytes]:
        assert self._table
        return self._table.write(self.options.format)

    def _filled(self) -> Iterator[bytes]:
        return self._listing((self._table or self._filler).gaps(), self.count_filled())

    def _top(self) -> Iterator[bytes]:
        m, n = self.model.shape
        return self._listing(listings.top_cells(self._filler, self.options.n), m * min(self.options.n, n))

    def _suspects(self) -> Iterator[bytes]:
        observed, at = self.model.observed.whole(), self.model.suspects
        assert at is not None
        return self._listing(iter([(observed.rows[at], observed.cols[at], observed.values[at])]), len(at))

    def _listing(self, cells: Iterator[Gaps], count: int) -> Iterator[bytes]:
        return listings.write_cells(cells, count, self.document.labels, self.document.source, self.options.format)

    def __post_init__(self) -> None:
        if self.options.index >= max(self.model.n_draws, 1):
            raise InvalidInput(f"index is {self.options.index}, but the job has {self.model.n_draws} draws, from 0.")
