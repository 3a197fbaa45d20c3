"""Reading and filling files in this process."""

import io
import tempfile
from pathlib import Path

import numpy as np
import openpyxl

from rankfill.data.reading import ReadOptions
from rankfill.export.outputs import OutputOptions, Outputs
from rankfill.formats.reader import read_document
from rankfill.loop.driver import Driver
from rankfill.pipelines.completion import complete
from rankfill.pipelines.options import Extras, Options
from tests.problems import NO_LIMITS

CLEAN = "name,a,b,c\nann,1.5,3,7.5\nbob,2.5,5,12.5\ncy,3.5,,17.5\ndee,4.5,9,\n"
NUMBERS = np.array([[1.5, 3, 7.5], [2.5, 5, 12.5], [3.5, np.nan, 17.5], [4.5, 9, np.nan]])
RATINGS = "user,item,rating\n7,x,1\n7,y,2\n007,x,2\n007,y,4\n7.0,x,3\n7.0,y,\n"


def read(content, format="csv", limits=NO_LIMITS, **options):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "file")).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_document(path, ReadOptions(format=format, **options), limits)


def numbers(document):
    matrix = np.full(document.observed.shape, np.nan)
    matrix[document.observed.rows, document.observed.cols] = document.observed.values
    return matrix


def outputs(document, format="csv", **options):
    model, _ = complete(document.observed, Options(), Driver(), 100, Extras(document.labels, document.categories))
    return Outputs(model, document, NO_LIMITS, OutputOptions(format=format, **options))


def written(document, format="csv", name="matrix", **options):
    return b"".join(outputs(document, format, **options).downloads()[name]().write())


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{index}") if index else book.active
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()
