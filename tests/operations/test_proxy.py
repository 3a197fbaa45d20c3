"""Under a path, behind a proxy that ends TLS."""

import re
import ssl

import httpx
import numpy as np
import pytest

from rankfill_client import Client
from tests.harness import Serve, T, free_port
from tests.networks import Nginx

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("cuts_path", [True, False])
def test_the_api_the_page_and_the_manual(tmp_path, cuts_path, monkeypatch):
    site = f"https://127.0.0.1:{(port := free_port())}"
    with (
        Serve(tmp_path, public_url=f"{site}/fill") as server,
        Nginx(tmp_path, port, server.port, cuts_path) as proxy,
        httpx.Client(base_url=site, verify=ssl.create_default_context(cafile=proxy.certificate)) as http,
    ):
        accepted = http.post("/fill/v1/completions", json={"matrix": T}, headers={"Origin": site})
        job = http.get(accepted.headers["location"], headers={"Prefer": "wait=30"}).json()
        address = f"/fill/v1/jobs/{job['id']}"
        assert f"{site}{address}/reruns" in http.get(f"{address}/report").text
        assert http.get("/fill/v1/jobs/", follow_redirects=True).json()["jobs"][0]["status"] == "succeeded"
        assert http.get("/fill/v1/jobs", headers={"Origin": "https://other.example"}).status_code == 403
        assert http.get("/fill/openapi.json").json()["servers"] == [{"url": "/fill"}]
        for path in "/fill/", "/fill/docs":
            page = http.get(path)
            links = set(re.findall(r"""(?:src=|href=|url: )["']((?!data:|#)[^"']+)""", page.text))
            assert len(links) >= 2
            assert all(http.get(page.url.join(link)).is_success for link in links), links
        monkeypatch.setenv("SSL_CERT_FILE", str(proxy.certificate))
        with Client(f"{site}/fill") as client:
            filled = client.complete(T, solver={"name": "als", "rank": np.int64(1), "penalty": 0})
        assert filled[3, 2] == pytest.approx(20, rel=1e-3)
