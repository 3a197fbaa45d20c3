"""The README's examples do what it says."""

import json
import re
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import pytest

from tests.harness import RANKFILL, environment

ROOT = Path(__file__).parents[1]


def block_with(words, page="README.md"):
    [block] = (block for block in re.findall(r"```\w+\n(.*?)```", (ROOT / page).read_text(), re.S) if words in block)
    return block


def promised(block):
    return block.rstrip().rpartition("# ")[2] + "\n"


def test_the_curl_call(api):
    command = block_with("curl").replace("http://127.0.0.1:8000", str(api.base_url))
    result = json.loads(subprocess.check_output(command, shell=True))["result"]
    assert (result["matrix"][3], result["rank"], result["warnings"]) == (pytest.approx([4, 8, 20]), 1, [])


def test_a_file_in_and_a_file_out(tmp_path):
    block = block_with("rankfill complete")
    assert subprocess.check_output(
        block.replace(".venv/bin/rankfill", RANKFILL), shell=True, cwd=tmp_path, text=True
    ) == promised(block)


def test_the_library():
    block = block_with("import rankfill")
    with tempfile.TemporaryDirectory() as folder:
        assert subprocess.check_output([sys.executable, "-c", block], cwd=folder, text=True) == promised(block)


def test_the_python_client(api):
    block = block_with("import Client", "docs/clients.md")
    options = {"cwd": ROOT / "client", "env": environment(url=api.base_url), "text": True}
    assert subprocess.check_output([sys.executable, "-c", block], **options) == promised(block)


@pytest.mark.parametrize(
    "block", re.findall(r"```python\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.S), ids=count()
)
def test_a_recipe(api, block):
    options = {"cwd": ROOT / "client", "env": environment(url=api.base_url), "text": True}
    assert subprocess.check_output([sys.executable, "-c", block], **options) == promised(block)
