"""rankfill-client, against a live server."""

import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from rankfill_client import Client, RankfillError, RankfillWarning
from rankfill_client.imputer import RankfillImputer
from tests.harness import T
from tests.problems import as_sparse, low_rank, relative_error


def test_arrays_in_and_out_leave_nothing_behind(client, server):
    truth, matrix = low_rank((40, 30), 2, 0.6)
    heard = []
    before = set(server.arrays())
    for data in matrix, np.ma.masked_invalid(matrix), as_sparse(matrix):
        assert relative_error(client.complete(data, progress=heard.append), truth) < 1e-6
    assert client.complete(T, solver="enm").shape == (4, 3)
    assert (heard[-1]["rank"], set(server.arrays()) <= before) == (2, True)


def test_a_fit_answers_questions(client):
    fit = client.fit(T)
    assert fit.predict([3], [2]) == pytest.approx([20])
    assert fit.transform([[2, np.nan, np.nan]])[0] == pytest.approx([2, 4, 10], rel=1e-4)
    assert (fit.top(1, rows=[3])[0]["cols"], client.load(fit.job_id).result["rank"]) == ([2], 1)


def test_refusals_failures_and_doubts_reach_the_caller(client):
    with pytest.raises(RankfillError, match="row 0, column 1 is infinite"):
        client.complete([[1, np.inf]])
    with pytest.raises(RankfillError, match="row 1") as failure:
        client.complete([[4], [None], [8]], fail_on=["empty_rows"])
    assert failure.value.code == "empty_rows"
    with pytest.warns(RankfillWarning, match="empty_rows"):
        client.complete([[4], [None], [8]])


def test_a_lost_reply_starts_no_second_job(api):
    job_ids = []

    class Lossy(BaseHTTPRequestHandler):
        def do_POST(self):
            headers = {name: self.headers[name] for name in ("Idempotency-Key", "Prefer") if name in self.headers}
            reply = api.request(
                self.command,
                self.path,
                content=self.rfile.read(int(self.headers.get("content-length", 0))),
                headers=headers,
            )
            if self.path == "/v1/completions":
                job_ids.append(reply.json()["id"])
                if len(job_ids) == 1:
                    return
            self.send_response(reply.status_code)
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_DELETE = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Lossy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        assert Client(f"http://127.0.0.1:{proxy.server_port}").complete(T)[3, 2] == pytest.approx(20)
        proxy.shutdown()
    assert (len(job_ids), len(set(job_ids))) == (2, 1)


def test_the_imputer_works_in_a_pipeline_and_survives_pickling(api):
    truth, matrix = low_rank((200, 20), 3, 0.7)
    frame = pd.DataFrame(matrix).add_prefix("x")
    target = truth[:, 0] - truth[:, 1]
    pipeline = make_pipeline(RankfillImputer(str(api.base_url)), LinearRegression()).fit(frame[:150], target[:150])
    assert pickle.loads(pickle.dumps(pipeline)).score(frame[150:].iloc[:, ::-1], target[150:]) > 0.9999


def test_the_client_imports_nothing_of_the_server():
    heavy = "{'rankfill', 'numba', 'scipy', 'pandas', 'pyarrow', 'sklearn', 'pydantic'}"
    code = f"import sys, rankfill_client; print({heavy} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2] / "client", text=True)
        == "set()\n"
    )


def test_its_copy_of_the_common_interface_is_not_stale():
    ours, copy = (
        {path.name: path.read_text() for path in (Path(__file__).parents[2] / folder / "portable").glob("*.py")}
        for folder in ("core/rankfill", "client/rankfill_client")
    )
    assert (len(ours) > 1, copy == ours) == (True, True), "run `make generated`"
