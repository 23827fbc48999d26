"""The examples of the Python API and of the pytest plugin."""

import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from fastapi import FastAPI
from support.manual import example

DJANGO_PROJECT = """
from django.http import JsonResponse
from django.urls import path

SECRET_KEY = "made-up"
ROOT_URLCONF = __name__
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}}
ALLOWED_HOSTS = ["*"]


def read_user(request, id):
    from django.contrib.auth.models import User

    return JsonResponse({"name": User.objects.get(id=id).username})


urlpatterns = [path("users/<int:id>", read_user)]
"""


@pytest.fixture
def heard(project, monkeypatch):
    """What the `app` of a module `shop` has been through."""
    heard = []

    @asynccontextmanager
    async def lifespan(_):
        heard.append("start")
        yield
        heard.append("end")

    app = FastAPI(lifespan=lifespan)

    @app.get("/users/{id}")
    def read_user(id: int):
        heard.append(id)

    monkeypatch.setitem(sys.modules, "shop", SimpleNamespace(app=app))
    project.collection({"url": "/users/<<user_id>>"}, vars={"user_id": 1})
    return heard


def test_the_readme(heard):
    exec(example("README.md", "from shop import app"), {})
    assert heard == [1]


def test_a_run_and_then_one_with_the_lifespan(heard):
    exec(example("python.md", "from shop import app") + example("python.md", "lifespan_context"), {})
    assert heard == [7, "start", 1, "end"]


def test_pytest_with_django(reader, project, staging):
    reader.save(example("python.md", "# conftest.py"))
    project.write("shop.py", DJANGO_PROJECT)
    project.collection({"url": "/users/<<user_id>>", "check": "$.name == 'ada'"})
    out = reader.shell(
        f'"$PYTHON" -m {example("python.md", "pytest --wasptui")}',
        DJANGO_SETTINGS_MODULE="shop",
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        PYTEST_ADDOPTS="-p django -p wasptui",
    )
    assert "1 passed" in out
