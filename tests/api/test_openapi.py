"""The published document is the app's own, and the app keeps to it. Run as a module, this writes the file."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml

from rankfill_service.app import create_app
from rankfill_worker.settings import Settings
from tests.harness import RANKFILL, Serve, T

PUBLISHED = Path(__file__).parents[2] / "openapi.yaml"


def generated():
    return yaml.safe_dump(create_app(Settings()).openapi(), sort_keys=False, allow_unicode=True, width=120)


def test_the_published_document_is_not_stale():
    assert PUBLISHED.read_text() == generated(), "run `make generated`"


def test_the_examples_run(api):
    schemas = api.get("/openapi.json").json()["components"]["schemas"]
    for example in schemas["CompletionRequest"]["examples"]:
        assert api.run(**example)["result"]["rank"] == 1
    job_id = api.run(matrix=T)["id"]
    predicted, transformed, top = (
        api.ask(job_id, question, **schemas[f"{question.title()}Request"]["examples"][0])
        for question in ("predict", "transform", "top")
    )
    values = predicted["values"] + transformed["matrix"][0] + top["rows"][0]["values"]
    assert values == pytest.approx([20, 2, 5, 10, 25, 20], rel=1e-4)


def test_every_example_runs_or_says_what_to_put_in(api):
    spec = api.get("/openapi.json").json()
    schemas = spec["components"]["schemas"]
    job_id = api.run(**schemas["CompletionRequest"]["examples"][0])["id"]
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            assert all("Put in" in own["description"] for own in operation.get("parameters", ()) if own["in"] == "path")
            if (body := operation.get("requestBody")) and "Put in" not in body.get("description", ""):
                for example in schemas[body["content"]["application/json"]["schema"]["$ref"].split("/")[-1]][
                    "examples"
                ]:
                    example = {name: job_id if "put in" in str(own) else own for name, own in example.items()}
                    reply = api.request(method, path.format(job_id=job_id, name="example"), json=example)
                    assert reply.is_success, (path, reply.text)


def test_the_manual_loads_nothing_from_outside(api):
    links = re.findall(r'(?:src|href)="([^"]+)"', api.get("/docs").text)
    assert len(links) >= 2
    assert all(link.startswith("/") and api.get(link).is_success for link in links)


@pytest.mark.slow
def test_schemathesis_finds_no_fault(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with Serve(tmp_path, max_iterations=200, max_side=2000, max_rank=50) as server:
        # Generated ids name nothing, so the routes that read a result are given a real one.
        job_id = server.api.run(matrix=T, interval=0.9, draws=1)["id"]
        (tmp_path / "schemathesis.toml").write_text(
            '[[operations]]\ninclude-tag = "results"\n'
            f'parameters = {{ "path.job_id" = "{job_id}" }}\n'
            '[[operations]]\ninclude-method = "DELETE"\nparameters = { "path.job_id" = "job_0" }\n'
        )
        command = [Path(RANKFILL).with_name("schemathesis"), "run", PUBLISHED, "--url", str(server.api.base_url)]
        options = ["--checks", checks, "--seed", "1", "--max-examples", "30", "--generation-database", "none"]
        run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout[-6000:]
        assert '"level":"error"' not in server.log


if __name__ == "__main__":
    PUBLISHED.write_text(generated())
