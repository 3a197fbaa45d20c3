import pytest

import rankfill


@pytest.fixture(params=["library", "client"])
def tool(request):
    """The two have the same names, and must give the same answers."""
    return rankfill if request.param == "library" else request.getfixturevalue("client")
