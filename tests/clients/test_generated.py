"""Clients generated from openapi.yaml submit, wait and read a result."""

import importlib
import io
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.api.test_openapi import PUBLISHED
from tests.harness import RANKFILL, T, saved

pytestmark = pytest.mark.slow


def output_of(folder, *command):
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def test_python(api, tmp_path, monkeypatch):
    (tmp_path / "config.yaml").write_text("post_hooks: []")
    options = (
        "--path",
        PUBLISHED,
        "--meta",
        "none",
        "--output-path",
        "generated",
        "--config",
        "config.yaml",
        "--fail-on-warning",
    )
    # In an environment of its own, since it would hold httpx and typer back.
    generator = Path(RANKFILL).with_name("uvx"), "--python", sys.executable, "openapi-python-client@0.29.1"
    output_of(tmp_path, *generator, "generate", *options)
    monkeypatch.syspath_prepend(tmp_path)

    def part(name):
        return importlib.import_module(f"generated.{name}")

    models = part("models")
    client = part("client").Client(str(api.base_url))
    body = models.CompletionRequest(matrix=T, solver=models.Auto(name="auto"))
    job = part("api.submit.create_completion").sync(client=client, body=body)
    job = part("api.jobs.get_job").sync(job.id, client=client, prefer="wait=60")
    assert (job.result.matrix[3][2], job.result.rank) == (pytest.approx(20), 1)
    assert np.load(part("api.results.download_array").sync(job.id, "matrix", client=client).payload).shape == (4, 3)
    upload = {"body": part("types").File(io.BytesIO(saved(np.eye(2))[1])), "format_": models.UploadMatrixFormat.NPY}
    assert part("api.matrices.upload_matrix").sync(client=client, **upload).n_observed == 4


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_typescript(api, tmp_path):
    shutil.copytree(Path(__file__).with_name("typescript"), tmp_path, dirs_exist_ok=True)
    output_of(tmp_path, "npm", "install", "--no-audit", "--no-fund")
    output_of(tmp_path, "npx", "openapi-typescript", PUBLISHED, "-o", "schema.ts", "--default-non-nullable=false")
    output_of(
        tmp_path, "npx", "tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "esnext", "run.ts"
    )
    assert float(output_of(tmp_path, "node", "run.js", str(api.base_url))) == pytest.approx(20)


@pytest.mark.skipif(not (shutil.which("go") and shutil.which("java")), reason="Go or Java is not installed")
def test_go(api, tmp_path):
    shutil.copy(Path(__file__).with_name("go") / "main.go", tmp_path)
    generator = Path(RANKFILL).with_name("openapi-generator-cli")
    options = "--package-name", "rankfill", "--additional-properties", "withGoMod=false"
    output_of(tmp_path, generator, "generate", "-g", "go", "-i", PUBLISHED, "-o", "rankfill", *options)
    # With its one dependency from Debian's golang-gopkg-validator.v2-dev.
    command = "env", "GO111MODULE=off", "GOPATH=/usr/share/gocode", "go", "run", "main.go", str(api.base_url)
    sent, filled, solver, kind = output_of(tmp_path, *command).split()
    assert (sent, float(filled), solver, kind) == ("3.000000001", pytest.approx(6, rel=1e-3), "enm", "decomposition")
