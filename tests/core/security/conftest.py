import pytest
from support import cli
from support.planted_shop import PlantedShop, serving

from wasptui.core.collection.loading import load_collection
from wasptui.core.collection.workspace import find_workspace
from wasptui.core.security import store
from wasptui.core.security.repeating import add_repeat

LOGIN = """
[[step]]
name = "Log in"
method = "POST"
url = "/login"
json = { email = "<<email>>", password = "<<password>>" }
extract = { token = "$.data.token" }
"""
ORDERS = """
needs = "login.toml"
auth = { type = "bearer", token = "<<token>>" }

[[step]]
name = "Products"
url = "/products"
security = { public = "it is the catalogue" }

[[step]]
name = "Profile"
url = "/me"

[[step]]
name = "Place"
method = "POST"
url = "/orders"
json = { product_id = 1, quantity = 2 }
check = "status == 201"
extract = { order_id = "$.data.id" }

[[step]]
name = "Change"
method = "PATCH"
url = "/orders/<<order_id>>"
json = { quantity = 3 }

[[step]]
name = "Read"
url = "/orders/<<order_id>>"
check = "$.data.quantity == 3"

[[step]]
name = "List"
url = "/orders"
check = "$.data[-1].id == <<order_id>>"

[[step]]
name = "Cancel"
method = "DELETE"
url = "/orders/<<order_id>>"

[[step]]
name = "Gone"
url = "/orders/<<order_id>>"
check = "status == 404"
"""


@pytest.fixture
def shop(project):
    """With two users who each have an order, and a workspace that logs in as either."""
    shop = PlantedShop()
    shop.add_user("ada@example.test", "ada-s-long-password")
    shop.add_user("bob@example.test", "bob-s-long-password")
    with serving(shop) as url:
        environments = {
            name: {
                "base_url": url,
                "vars": {"email": f"{name}@example.test"},
                "secrets": {"password": name.upper()},
            }
            for name in ("ada", "bob")
        }
        project.write("wasptui.toml", {"default_env": "ada", "env": environments})
        project.write(".env", "ADA=ada-s-long-password\nBOB=bob-s-long-password\n")
        project.write("collections/login.toml", LOGIN)
        project.write("collections/orders.toml", ORDERS)
        yield shop


@pytest.fixture
def check(project):
    """Runs `wasptui security`, and gives its report as it was stored."""

    def run(*arguments):
        finished = cli("security", *arguments)
        report = store.report(find_workspace(project.root))
        assert report and report.exit_code == finished.code, finished
        return report

    return run


@pytest.fixture
def keep(project):
    """Adds a finding's repeating steps to its file. Gives a function that runs it, and says how they end."""

    def add(finding, *arguments):
        path = project.root / finding.path
        collection, index, needs = add_repeat(load_collection(path), finding)
        path.write_text(collection.source.text)
        given = [each for each in arguments if each.partition("=")[0] in needs]
        assert len(given) == len(needs), needs

        def outcome():
            finished = cli("run", path, "--report-json", "-", *(f"--var={each}" for each in given))
            steps = next(
                each["steps"] for each in finished.json["collections"] if each["path"] == finding.path
            )
            return next(each["outcome"] for each in steps if each["number"] == index + 1), finished.code

        return outcome

    return add
