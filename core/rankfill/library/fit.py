"""A finished completion in this process."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from rankfill.data.errors import InvalidInput, refusing
from rankfill.data.intake import UNLIMITED
from rankfill.data.schema import parsed
from rankfill.export.atomic import replacing
from rankfill.export.outputs import OutputOptions, Outputs
from rankfill.export.results import render_completion
from rankfill.export.streams import MAX_DOWNLOAD_CELLS, Download
from rankfill.formats.merging import merged
from rankfill.library.inputs import dataset_of, described
from rankfill.loop.driver import Driver
from rankfill.model.file import model_file, read_model_file
from rankfill.model.model import Model
from rankfill.pipelines import completion
from rankfill.pipelines.options import MAX_RANK, Options
from rankfill.portable.fits import BaseFit
from rankfill.portable.requests import plain
from rankfill.queries import cells, highest, new_rows, recommending, similar


class Fit(BaseFit):
    """A fitted model, from `rankfill.fit` or `rankfill.load`. It answers with no refit and no server."""

    def __init__(self, model: Model, result_json: bytes) -> None:
        self._model, self._result_json = model, result_json
        self.result = orjson.loads(result_json)

    @classmethod
    def from_bytes(cls, content: bytes) -> Fit:
        return cls(*read_model_file(content))

    def array(self, name: str = "matrix", **options: Any) -> np.ndarray:
        return self._download(name, options | {"format": "npy"}).array()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file, whole or not at all. It holds the data that was fitted, too."""
        with replacing(Path(path)) as file:
            file.writelines(model_file(self._model, self._result_json))

    def _updated(self, data: Any, reading: dict[str, Any], features: dict[str, Any]) -> Fit:
        earlier = self._model
        if earlier.options is None:
            raise InvalidInput("This model is from before updates. Fit it again once.")
        options = Options.model_validate(earlier.options, strict=False)
        dataset = described(merged(earlier.dataset, dataset_of(data, reading), UNLIMITED), features)
        options.check(dataset.observed)
        model, report = completion.complete(dataset, options, Driver(), MAX_RANK, earlier=earlier)
        return Fit(model, render_completion(model, report))

    def __reduce__(self) -> tuple[Any, ...]:
        """By way of the file, which later releases can read."""
        return Fit.from_bytes, (b"".join(model_file(self._model, self._result_json)),)

    def __repr__(self) -> str:
        return "<rankfill.Fit of {n_rows:,} x {n_cols:,}, rank {rank}>".format(**self.result)

    def _matched(self, frame: Any) -> tuple[list[int], list[str] | None]:
        with refusing():
            return super()._matched(frame)

    def _table(self, name: str, **options: Any) -> pa.Table:
        return self._download(name, options | {"format": "parquet"}).table()

    def _download(self, name: str, options: dict[str, Any]) -> Download:
        downloads = Outputs(self._model, UNLIMITED, parsed(OutputOptions, plain(options))).downloads()
        if name not in downloads:
            raise InvalidInput(f"The fit has no array {name}. It has {', '.join(downloads)}.")
        return downloads[name]().within(MAX_DOWNLOAD_CELLS)

    def _ask(self, question: str, **request: Any) -> dict[str, Any]:
        return _QUESTIONS[question](self._model, **request)


_QUESTIONS: dict[str, Callable[..., dict[str, Any]]] = {
    "predict": cells.predict,
    "transform": new_rows.transform,
    "top": highest.top,
    "recommend": recommending.recommend,
    "similar": similar.similar,
    "labels": lambda model: model.dataset.all_labels(),
}
