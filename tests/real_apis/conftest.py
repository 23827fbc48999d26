import pytest
from support import apps, programs


@pytest.fixture(scope="session")
def httpbin():
    from httpbin import app

    with apps.serving(app) as url:
        yield url


@pytest.fixture(scope="session")
def nginx():
    with programs.nginx() as running:
        yield running


@pytest.fixture
def oauth():
    with apps.oauth_server() as running:
        yield running
