"""What can be told of a dataset without solving."""

import numpy as np
from pydantic import BaseModel, Field

from rankfill.data.dataset import Dataset
from rankfill.data.reading import Reading
from rankfill.preprocessing.types import Types


class Inspection(BaseModel):
    n_rows: int
    n_cols: int
    n_observed: int
    reading: Reading | None = Field(description="For a table.")

    @classmethod
    def of(cls, dataset: Dataset) -> Inspection:
        observed, reading = dataset.observed, dataset.source and dataset.source.reading.model_copy(deep=True)
        if reading and dataset.stated_types is not None:
            kinds = Types.of(observed, dataset.stated_types, by_row=False).names(np.arange(observed.shape[1]))
            for position, kind in zip(reading.positions("number"), kinds, strict=True):
                reading.columns[position].type = kind
        for column in reading.columns if reading else ():
            column.type = "category" if column.role == "category" else column.type
        return cls(n_rows=observed.shape[0], n_cols=observed.shape[1], n_observed=len(observed), reading=reading)
