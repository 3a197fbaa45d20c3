"""What a fit answers, through every interface, and after it has been saved."""

import json
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy.linalg import block_diag

import rankfill
from tests.harness import RANKFILL, T
from tests.problems import as_rows, low_rank, with_gaps
from tests.tables import amounts, members, regions, walk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def shops():
    """Smooth in time, so that its model has corrections."""
    waves = with_gaps(np.sin(np.arange(150)[:, None] / [3, 4, 5, 6]).round(2), 0.8)
    return pd.DataFrame(waves, pd.date_range("2024", periods=150, unit="us"), list("abcd")).assign(note="open")


def timeless(result):
    return result | {"solve_seconds": 0, "history": [step | {"seconds": 0} for step in result["history"]]}


def assert_same_answers(fit, other):
    assert timeless(fit.result) == timeless(other.result)
    for name in "matrix", "fitted", "u", "vt", *["lower", "draw"] * bool(fit.result["lower"]):
        assert np.array_equal(fit.array(name), other.array(name))
        assert_frame_equal(fit.frame(name), other.frame(name), check_exact=True)
    new_rows = np.where(np.eye(3, fit.result["n_cols"]), np.nan, 1.0)
    assert np.array_equal(fit.transform(new_rows), other.transform(new_rows))
    assert (fit.top(2), fit.labels) == (other.top(2), other.labels)
    assert np.array_equal(fit.predict([0, 1], [0, 0]), other.predict([0, 1], [0, 0]))


WHOLE = low_rank((40, 12), 2, 1, noise=0.1)[1]
APART = np.where(block_diag(*[np.ones((20, 6))] * 2), low_rank((40, 12), 2, 0.9, noise=0.1)[1], np.nan)
CASES = {
    "exact": (T, {}),
    "corrected": (shops(), {"interval": 0.9, "draws": 2}),
    "disconnected": (APART, {"interval": 0.9, "draws": 1, "solver": "enm"}),
    "weighted": (APART[:20, :6], {"solver": {"name": "glrm", "loss": "huber"}, "weights": 2 * np.ones((20, 6))}),
    "mistyped": (shops().assign(a=lambda table: table.a.mask(table.index == "2024-02-01", 4000)), {}),
    "symmetric": (with_gaps(np.corrcoef(low_rank((25, 30), 3, 1, noise=0.5)[1]), 0.6), {"interval": 0.9, "draws": 1}),
    "weakly joined": (np.column_stack([WHOLE[:, :1], APART]), {"interval": 0.9, "draws": 1, "outliers": "keep"}),
    "categories": (shops().assign(note=["x", "y", None] * 50), {"categories": ["note"]}),
    "typed": (members().given, {"interval": 0.9, "draws": 1}),
    "amounts": (amounts(shape=(120, 110)).given.to_numpy(), {"interval": 0.9, "draws": 1}),
    "panel": (regions().given, {"interval": 0.9, "draws": 1}),
    "timed": (walk().given[["x0"]].to_numpy()[::-1], {"times": walk().given.date[::-1], "periods": [7]}),
}


@pytest.mark.parametrize("kind", CASES)
def test_the_library_the_client_and_their_files_agree(kind, client, tmp_path):
    data, request = CASES[kind]
    local, remote = rankfill.fit(data, **request), client.fit(data, **request)
    local.save(tmp_path / "local")
    remote.save(tmp_path / "remote")
    for other in (
        remote,
        rankfill.load(tmp_path / "local"),
        rankfill.load(tmp_path / "remote"),
        pickle.loads(pickle.dumps(local)),
    ):
        assert_same_answers(local, other)
    rankfill.load(tmp_path / "remote").save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "remote").read_bytes()


def test_the_library_http_and_the_command_line_agree(api, tmp_path):
    matrix = low_rank((200, 30), 3, 0.6, noise=0.2)[1]
    np.save(tmp_path / "in.npy", matrix)
    subprocess.run([RANKFILL, "complete", "in.npy", "-o", "out.npy"], cwd=tmp_path, check=True, capture_output=True)
    fit = rankfill.fit(matrix)
    assert timeless(fit.result) == timeless(api.run(matrix=as_rows(matrix))["result"])
    assert np.array_equal(np.load(tmp_path / "out.npy"), fit.array("matrix"))


def test_a_typo_is_named_over_http_and_on_the_command_line(api, tmp_path):
    matrix = low_rank((200, 8), 2, 0.8, noise=0.2)[1]
    matrix[5, 2] = 9000
    result = api.run(matrix=as_rows(matrix))["result"]
    assert result["suspects"] == {"count": 1, "rows": [5], "cols": [2]}
    np.save(tmp_path / "in.npy", matrix)
    command = [RANKFILL, "complete", "in.npy", "-o", "out.npy", "--force"]
    assert "9000 at row 5, column 2" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert np.array_equal(np.load(tmp_path / "out.npy"), result["matrix"])
    kept = subprocess.run([*command, "--set", "outliers=keep"], cwd=tmp_path, capture_output=True, text=True)
    assert (kept.returncode in (0, 3), "gross error" in kept.stderr) == (True, False)


def test_labels_work_wherever_indices_do(tool):
    frame = shops()
    fit, day = tool.fit(frame), frame.index[frame.c.isna()][0]
    row = frame.index.get_loc(day)
    expected = fit.array("matrix")[row, 2]
    for label in day, day.date(), str(day.date()):
        assert fit.predict([label], ["c"]) == fit.predict([row], [2]) == expected
    assert fit.predict(np.array([day], "datetime64[ns]"), [2]) == expected
    assert fit.top(4, [day]) == fit.top(4, [row])
    with pytest.warns(UserWarning, match="unknown_labels: 1 of"):
        assert fit.predict(["never"], ["c"]) == pytest.approx(frame.c.mean(), abs=0.1)


def test_a_frame_is_the_table_around_each_array(tool):
    frame = shops()
    fit = tool.fit(frame, interval=0.9, draws=4)
    for name, options in ("matrix", {}), ("fitted", {}), ("upper", {}), ("draw", {"index": 3}):
        expected = pd.DataFrame(fit.array(name, **options), frame.index, list("abcd")).assign(note="open")
        assert_frame_equal(fit.frame(name, **options), expected, check_freq=False, check_exact=True)
    assert (list(fit.frame("vt")), fit.frame("u").index[0]) == (list("abcd"), "2024-01-01")
    assert len(fit.frame("filled")) == frame.isna().sum().sum()
    assert_frame_equal(tool.fit(T).frame(), pd.DataFrame(np.outer([1.0, 2, 3, 4], [1, 2, 5])))


def test_a_long_table_has_draws(tool):
    wide = pd.DataFrame(low_rank((40, 20), 2, 0.7, noise=0.1)[1]).add_prefix("c").rename_axis("user_id")
    fit = tool.fit(wide.melt(var_name="item", ignore_index=False).reset_index(), draws=2)
    assert np.array_equal(fit.frame("draw", index=1).value, fit.array("draw", index=1).T.ravel())


def test_new_rows_with_other_names_are_refused_and_a_declared_code_is_a_gap(tool):
    fit = tool.fit(pd.DataFrame(T, columns=list("abc")), missing=-200)
    assert fit.transform(pd.DataFrame({"c": [-200.0], "a": [5]})).c[0] == pytest.approx(25, rel=1e-4)
    with pytest.raises(ValueError, match=r"lack \['c'\], and have \['C'\]"):
        fit.transform(pd.DataFrame({"a": [5], "b": [10], "C": [np.nan]}))


def test_als_goes_on_from_an_earlier_fit(tool):
    matrix, solver = low_rank((80, 60), 4, 0.4, noise=0.1)[1], {"name": "als", "rank": np.int64(4), "penalty": 1}
    cold = tool.fit(matrix, solver=solver)
    assert tool.fit(matrix, solver=solver, start_from=cold).result["iterations"] <= 2 < cold.result["iterations"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    rankfill.fit(T).save(path := tmp_path_factory.mktemp("saved") / "model.rankfill")
    return path, path.read_bytes()


@given(st.floats(0, 1, exclude_max=True), st.integers(0, 8))
def test_any_damage_to_a_file_is_noticed(saved, place, bit):
    path, content = saved[0], bytearray(saved[1])
    content[int(place * len(content))] ^= 1 << bit & 255
    path.write_bytes(content if bit < 8 else content[: int(place * len(content))])
    with pytest.raises(rankfill.InvalidInput, match=r"rankfill model file|Upgrade"):
        rankfill.load(path)


def test_a_newer_file_says_so(saved):
    path, content = saved
    header = json.loads(content[16 : 16 + int.from_bytes(content[8:16], "little")])
    path.write_bytes(content.replace(b'{"format":%d' % header["format"], b'{"format":9', 1))
    with pytest.raises(rankfill.InvalidInput, match=r"has format 9.* Upgrade"):
        rankfill.load(path)
