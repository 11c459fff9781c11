import pytest

from tests.action.servers import GitHub, serving


@pytest.fixture
def github():
    with serving(GitHub()) as server:
        yield server
