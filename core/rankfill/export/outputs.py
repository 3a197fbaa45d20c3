"""Everything that can be downloaded from a completion, by name. The API and the command line both come here."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits
from rankfill.data.labels import Labels, Names
from rankfill.data.reading import ReadOptions
from rankfill.export import listings
from rankfill.export.filler import Filler, FillOptions
from rankfill.export.filling import FilledTable, is_patched_workbook
from rankfill.export.listings import Listing
from rankfill.export.open_cells import about_open_cells
from rankfill.export.plain_tables import OutputFormat, check_is_written
from rankfill.export.streams import Download, Streamed
from rankfill.model.model import Model
from rankfill.queries.highest import top_unseen
from rankfill.queries.recommending import recommended


class OutputOptions(FillOptions):
    format: Annotated[OutputFormat, BeforeValidator(check_is_written)] = "npy"
    index: int = Field(0, ge=0, description="For `draw`: which one.")
    n: int = Field(10, ge=1, lt=2**31, description="For `top` and `recommended`: how many columns for each row.")
    as_table: bool = Field(
        False, description="For `fitted`, `lower`, `upper` and `draw`: in the uploaded table, as `matrix` is."
    )


@dataclass(frozen=True, eq=False)
class Outputs:
    """A model's downloads, under one choice of options."""

    model: Model
    limits: SizeLimits
    options: OutputOptions

    def __post_init__(self) -> None:
        if self.options.index >= max(self._n_draws, 1):
            raise InvalidInput(f"index is {self.options.index}, but the job has {self._n_draws} draws, from 0.")

    def downloads(self) -> dict[str, Callable[[], Download]]:
        """By name. Nothing is computed until one is asked for."""
        model = self.model
        views = ["matrix", "fitted"] + ["lower", "upper"] * model.has_interval + ["draw"] * bool(self._n_draws)
        factors, x = model.factors, model.factors.low_rank
        labels = model.dataset.labels
        by_row, by_col = Labels(rows=labels.rows), Labels(rows=labels.cols)
        arrays = {"u": (x.u, by_row), "s": (x.s, Labels()), "vt": (x.v.T, Labels(cols=labels.cols))}
        arrays |= {name: (getattr(factors, name), by_row) for name in ("row_offsets", "row_scales")}
        arrays |= {name: (getattr(factors, name), by_col) for name in ("col_offsets", "col_scales")}
        arrays |= {
            name: (own, by_row if name == "left" else Labels()) for name, own in model.predictor.parameters().items()
        }
        return {
            **{view: partial(self._view, view) for view in views},
            **{name: partial(Streamed.of, *array) for name, array in arrays.items()},
            **({} if model.diagnostics.suspects is None else {"suspects": self._suspects}),
            **({"probabilities": self._probabilities} if model.tabular and model.dataset.categories else {}),
            **({"filled_words": self._filled_words} if model.dataset.categories else {}),
            "filled": self._filled,
            "top": partial(self._top, top_unseen),
            **({"recommended": partial(self._top, recommended)} if model.ranker else {}),
        }

    def count_filled(self) -> int:
        return self._count_numbers() + self._count_words()

    def left_open(self) -> Iterator[str]:
        if source := self.model.dataset.source:
            yield from about_open_cells(
                source.reading, self.filler.options.keep_formulas, self.options.fill_empty_columns
            )

    def _count_numbers(self) -> int:
        source, filler = self.model.dataset.source, self.filler
        if source and source.reading.blank_values is not None:
            n_formulas = sum(column.n_formulas for column in source.reading.columns)
            return source.reading.blank_values - n_formulas * filler.options.keep_formulas
        return int(filler.col_counts.sum())

    def _count_words(self) -> int:
        categories = self.model.dataset.categories
        return int(categories.gap_counts.sum()) if categories else 0

    def pairs(self, content: memoryview, reading: ReadOptions) -> Iterator[bytes]:
        return listings.write_pairs(content, reading, self.filler, self.limits, self.options.format)

    @property
    def _n_draws(self) -> int:
        return self.model.calibration.n_draws if self.model.calibration else 0

    @cached_property
    def filler(self) -> Filler:
        # An array has no way to leave a column empty.
        source = self.model.dataset.source
        forced = {
            "fill_empty_columns": source is None,
            "keep_formulas": is_patched_workbook(source, self.options.format),
        }
        options = self.options.model_copy(update={name: True for name, is_forced in forced.items() if is_forced})
        return Filler(self.model, options, index=self.options.index)

    def _view(self, view: Any) -> Download:
        filler, source = replace(self.filler, view=view), self.model.dataset.source
        if source and self.options.format not in ("npy", "mtx") and (view == "matrix" or self.options.as_table):
            return FilledTable(source, filler, self.limits)
        return Streamed(self.model.shape, filler.blocks(), self.model.dataset.labels)

    def _filled(self) -> Download:
        dataset, cells = self.model.dataset, math.prod(self.model.shape)
        if dataset.source and dataset.source.reading.layout == "long":
            return Listing(
                dataset, FilledTable(dataset.source, self.filler, self.limits).gaps, self._count_numbers(), 0
            )
        words = self._filled_words() if self._count_words() else None
        return Listing(dataset, self.filler.gaps, self.count_filled(), cells, words)

    def _filled_words(self) -> listings.WordListing:
        return listings.WordListing(self.model, self._count_words())

    def _probabilities(self) -> Download:
        dataset, categories, table = self.model.dataset, self.model.dataset.categories, self.model.tabular
        assert table and categories
        names = [
            f"{title}={word}"
            for at, title in enumerate(categories.titles)
            for word in categories.levels(at).to_pylist()
        ]
        return Streamed(
            (self.model.shape[0], len(names)),
            table.probabilities(categories),
            Labels(dataset.labels.rows, Names.of(names)),
        )

    def _top(self, rank: Any) -> Download:
        (m, n), count = self.model.shape, self.options.n
        return Listing(
            self.model.dataset,
            partial(listings.top_cells, self.filler, count, rank),
            m * min(count, n),
            m * (count if self.model.ranker and (rank is recommended or not self.model.liking) else n),
        )

    def _suspects(self) -> Download:
        at = self.model.diagnostics.suspects
        assert at is not None
        return Listing(self.model.dataset, lambda: [self.model.observed.whole().at_positions(at)], len(at), 0)
