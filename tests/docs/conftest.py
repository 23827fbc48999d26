import pytest
from support.manual import Reader

from wasptui.demo.server import serving


@pytest.fixture
def reader(project):
    return Reader(project)


@pytest.fixture
def shop(reader):
    """The demo shop takes the scripted server's place."""
    with serving() as url:
        reader.use(url)
        yield url


@pytest.fixture
def staging(project):
    """The environment that many commands name."""
    project.write("wasptui.toml", {"env": {"staging": {"base_url": project.base_url}}})
