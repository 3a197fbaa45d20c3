import pytest
from hypothesis import settings

import rankfill
from rankfill_client import Client
from tests.harness import Serve

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Serve(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def api(server):
    return server.api


@pytest.fixture
def client(api):
    with Client(str(api.base_url)) as connected:
        yield connected


@pytest.fixture(params=["library", "client"])
def tool(request):
    """The two have the same names, and must give the same answers."""
    return rankfill if request.param == "library" else request.getfixturevalue("client")
