"""Everything that can be downloaded from a completion, by name. The API and the command line both come here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from pydantic import Field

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
    limits: SizeLimits
    options: OutputOptions

    def downloads(self) -> dict[str, Callable[[], Download]]:
        """Nothing is computed until one is written."""
        model = self.model
        labels = self.model.dataset.labels
        size = self.model.shape[0] * self.model.shape[1]
        factors, x = model.factors, model.factors.low_rank
        views: list[View] = ["matrix", "fitted", "lower", "upper"] if model.has_interval else ["matrix", "fitted"]
        arrays = {str(view): Streamed(model.shape, model.row_blocks(view), labels) for view in views}
        if self._n_draws:
            arrays["draw"] = Streamed(model.shape, model.draw_blocks(self.options.index), labels)
        by_row, by_col = Labels(rows=labels.rows), Labels(rows=labels.cols)
        arrays |= {
            "u": Streamed.of(x.u, by_row),
            "s": Streamed.of(x.s),
            "vt": Streamed.of(x.v.T, Labels(cols=labels.cols)),
        }
        arrays |= {name: Streamed.of(getattr(factors, name), by_row) for name in ("row_offsets", "row_scales")}
        arrays |= {name: Streamed.of(getattr(factors, name), by_col) for name in ("col_offsets", "col_scales")}
        arrays |= {
            name: Streamed.of(array, by_row if name == "left" else None)
            for name, array in model.predictor.parameters().items()
        }
        downloads: dict[str, Callable[[], Download]] = {
            name: partial(array.as_download, self.options.format) for name, array in arrays.items()
        }
        is_long = self.model.dataset.source is not None and self.model.dataset.source.reading.layout == "long"
        if self._table and self.options.format not in ("npy", "mtx"):
            downloads["matrix"] = partial(Download, len(model.observed) if is_long else size, self._own_file)
        if model.diagnostics.suspects is not None:
            downloads["suspects"] = partial(Download, 0, self._suspects)
        return downloads | {
            "filled": partial(Download, 0 if is_long else size, self._filled),
            "top": partial(Download, size, self._top),
        }

    def count_filled(self) -> int:
        if self.model.dataset.source and (blank := self.model.dataset.source.reading.blank_values) is not None:
            return blank
        observed = self.model.observed
        skips_empty = self._table is not None and not self.options.fill_empty_columns
        words = int((self.model.dataset.categories.codes < 0).sum()) if self.model.dataset.categories else 0
        return (
            words
            + observed.shape[0] * (int(np.count_nonzero(observed.col_counts)) if skips_empty else observed.shape[1])
            - len(observed)
        )

    def pairs(self, content: memoryview, reading: ReadOptions) -> Iterator[bytes]:
        labels, source = self.model.dataset.labels, self.model.dataset.source
        return listings.write_pairs(content, reading, self._filler, labels, source, self.limits, self.options.format)

    @property
    def _n_draws(self) -> int:
        return self.model.calibration.n_draws if self.model.calibration else 0

    @cached_property
    def _filler(self) -> Filler:
        # An array has no way to leave a column empty.
        is_array = self.model.dataset.source is None
        return Filler(
            self.model, self.options.model_copy(update={"fill_empty_columns": True}) if is_array else self.options
        )

    @cached_property
    def _table(self) -> FilledTable | None:
        return (
            FilledTable(self.model.dataset.source, self._filler, self.limits, self.model.dataset.categories)
            if self.model.dataset.source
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
        observed, at = self.model.observed.whole(), self.model.diagnostics.suspects
        assert at is not None
        return self._listing(iter([(observed.rows[at], observed.cols[at], observed.values[at])]), len(at))

    def _listing(self, cells: Iterator[Gaps], count: int) -> Iterator[bytes]:
        return listings.write_cells(
            cells, count, self.model.dataset.labels, self.model.dataset.source, self.options.format
        )

    def __post_init__(self) -> None:
        if self.options.index >= max(self._n_draws, 1):
            raise InvalidInput(f"index is {self.options.index}, but the job has {self._n_draws} draws, from 0.")
