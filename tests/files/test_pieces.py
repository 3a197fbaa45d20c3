"""Long files that are read in pieces, here with the pieces turned down to a few lines."""

import io
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankfill.data.errors import InvalidInput
from rankfill.formats import delimited, parquet
from tests.files.tables import numbers, read, written


@contextmanager
def in_pieces():
    """Gives a list of how many rows each grid had."""
    sizes, original = [], delimited.Grid

    def counted(head, columns, *more, **named):
        sizes.append(len(columns[0]))
        return original(head, columns, *more, **named)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BYTES_A_PIECE", 1200)
        patch.setattr(delimited, "_FIRST_PIECE_SHARE", 2)
        patch.setattr(parquet, "_CELLS_A_PIECE", 200)
        for module in delimited, parquet:
            patch.setattr(module, "Grid", counted)
        yield sizes


def ratings(seed, item="film {}"):
    random = np.random.default_rng(seed)
    users, items = np.divmod(random.permutation(30 * 20)[:400], 20)
    stars = np.where(random.random(400) < 0.05, np.nan, random.integers(2, 11, 400) / 2)
    return pd.DataFrame({"user_id": users * 7, "item_id": list(map(item.format, items)), "rating": stars})


@given(
    st.integers(0, 99),
    st.sampled_from(["film {}", 'a "b", {}', "two\nlines {}", "Zoë {}"]),
    st.sampled_from(["parquet", "plain", "continental", "titled"]),
)
def test_pieces_give_the_entries_of_the_whole(seed, item, way):
    frame = ratings(seed, item)
    content = {
        "parquet": lambda: frame.to_parquet(row_group_size=150),
        "plain": lambda: frame.to_csv(index=False),
        "continental": lambda: frame.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n").encode("cp1252"),
        "titled": lambda: f"Ratings of 2020\n\n{frame.to_csv(index=False)}\nSource: a survey\n",
    }[way]()
    format_name = "parquet" if way == "parquet" else "csv"
    with in_pieces() as sizes:
        dataset = read(content, format_name)
    labels = dataset.labels.as_lists()
    expected = frame.pivot(index="user_id", columns="item_id", values="rating")
    assert max(sizes) < 200
    assert np.array_equal(numbers(dataset), expected.loc[map(int, labels["rows"]), labels["cols"]], equal_nan=True)
    whole = read(content, format_name)
    assert (labels, dataset.source.reading) == (whole.labels.as_lists(), whole.source.reading)


def test_the_file_comes_back_with_its_blank_values_filled():
    frame = ratings(0)
    with in_pieces():
        filled = pd.read_csv(io.BytesIO(written(read(frame.to_csv(index=False)))))
    assert filled.rating.notna().all()
    assert filled.mask(frame.isna()).equals(frame)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("7,film 99,good", r"line 352, column 3 \(rating\) is not a number"),
        (",film 1,3", "The id at line 352"),
        ("7,film 99,3,4", "Line 352 has 4 cells"),
        ("{user_id},{item_id},0.5", "line 202 and line 352 is given twice"),
    ],
)
def test_a_fault_in_a_later_piece_is_named_by_its_line(line, complaint):
    frame = ratings(0).fillna(3)
    lines = frame.to_csv(index=False).splitlines()
    lines[351] = line.format(**frame.iloc[200])
    with in_pieces(), pytest.raises(InvalidInput, match=complaint):
        read("\n".join(lines))


def test_a_large_wide_file_is_read_whole():
    matrix = np.random.default_rng(0).integers(99, size=(400, 5))
    with in_pieces():
        assert np.array_equal(numbers(read(pd.DataFrame(matrix).add_prefix("c").to_csv(index=False))), matrix)
