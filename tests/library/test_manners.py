"""The library is a guest in its caller's process."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import rankfill
from tests.harness import T
from tests.problems import endless, low_rank


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["prefix"] == "libscipy_openblas"}


def test_it_loads_no_server_and_changes_no_setting():
    script = """
import os, signal, sys, numpy, scipy.linalg, threadpoolctl
def settings():
    pools = sorted((pool["filepath"], pool["num_threads"]) for pool in threadpoolctl.threadpool_info())
    return dict(os.environ), pools, [signal.getsignal(number) for number in signal.valid_signals()]
before = settings()
import rankfill
rankfill.fit([[1, 2], [2, 4], [3, None]]).transform([[4, None]])
print(settings() == before, {"redis", "rq", "fastapi", "httpx", "sklearn"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True set()\n"


def test_two_threads_fit_at_once():
    matrix, both_running, seen = low_rank((600, 300), 5, 0.5, noise=0.2)[1], threading.Barrier(2), set()

    def complete(threads):
        def meet(state):
            if (state["phase"], state["iteration"]) == ("search", 1):
                both_running.wait(60)
                seen.update(blas_threads())

        return rankfill.complete(matrix, progress=meet, threads=threads)

    before = blas_threads()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(complete, [1, 3])
    assert (seen, blas_threads()) == ({1}, before)
    assert np.array_equal(first, second)
    assert np.array_equal(first, rankfill.complete(matrix))


def test_progress_ends_with_the_last_iteration(capsys):
    heard = []
    result = rankfill.fit(low_rank((60, 40), 2, 0.6)[1], solver="enm", progress=heard.append).result
    assert (heard[-1], capsys.readouterr()) == ({"phase": "fit", **result["history"][-1]}, ("", ""))
    rankfill.fit(T, progress=True)
    assert "iteration 1, rank 1" in capsys.readouterr().err


def test_ctrl_c_stops_a_fit():
    request = endless()
    with threadpool_limits(2):
        timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
        with pytest.raises(KeyboardInterrupt):
            rankfill.fit(request.pop("matrix"), progress=lambda _: timer.ident or timer.start(), **request)
        assert blas_threads() == {2}


def test_a_doubt_is_a_warning_at_the_callers_line():
    with pytest.warns(rankfill.RankfillWarning, match="empty_rows") as caught:
        assert rankfill.complete([[4], [None], [8]])[1] == pytest.approx([6])
    assert caught[0].filename == __file__
