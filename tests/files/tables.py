"""Reading and filling files in this process."""

import io
import tempfile
from pathlib import Path

import numpy as np
import openpyxl

from rankfill.data.intake import UNLIMITED
from rankfill.data.reading import ReadOptions
from rankfill.export.outputs import OutputOptions, Outputs
from rankfill.formats.reader import read_dataset
from rankfill.loop.driver import Driver
from rankfill.pipelines.completion import complete
from rankfill.pipelines.options import Options

CLEAN = "name,a,b,c\nann,1.5,3,7.5\nbob,2.5,5,12.5\ncy,3.5,,17.5\ndee,4.5,9,\n"
NUMBERS = np.array([[1.5, 3, 7.5], [2.5, 5, 12.5], [3.5, np.nan, 17.5], [4.5, 9, np.nan]])
RATINGS = "user,item,rating\n7,x,1\n7,y,2\n007,x,2\n007,y,4\n7.0,x,3\n7.0,y,\n"


def read(content, format="csv", limits=UNLIMITED, **options):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "file")).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(path, ReadOptions(format=format, **options), limits)


def numbers(dataset):
    matrix = np.full(dataset.observed.shape, np.nan)
    matrix[dataset.observed.rows, dataset.observed.cols] = dataset.observed.values
    return matrix


def outputs(dataset, format="csv", **options):
    model, _ = complete(dataset, Options(), Driver(), 100)
    return Outputs(model, UNLIMITED, OutputOptions(format=format, **options))


def written(dataset, format="csv", name="matrix", **options):
    return b"".join(outputs(dataset, format, **options).downloads()[name]().write(format))


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{index}") if index else book.active
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()
