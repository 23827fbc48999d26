"""The screens and the console, whole. After an intended change: make test ARGS="tests/snapshots --snapshot-update"."""

import re

import pytest
from support import Reply, cli
from support.workbench import workbench

COLLECTION = """
name = "Checkout"

[vars]
quantity = 2

[[step]]
name = "Log in"
method = "POST"
url = "/login"
json = { user = "ada", password = "a long password" }
extract = { token = "token" }
mock = { json = { token = "tok-0123456789" }, note = "the vendor is down" }

[[step]]
name = "Place the order"
method = "POST"
url = "/orders"
auth = { type = "bearer", token = "<<token>>" }
json = { product_id = 1, quantity = "<<quantity>>" }
check = ["status == 201", "$.total == 13"]
extract = { order_id = "id", receipt = "receipt" }
mock = { status = 201, json = { id = 2, total = "13.0", status = "placed" } }

[[step]]
name = "Read the receipt"
url = "/receipts/<<receipt>>"
"""


@pytest.fixture(autouse=True)
def checkout(project):
    project.configure(base_url="http://shop.test")
    project.write("collections/checkout.toml", COLLECTION)
    project.write("collections/shop/products.toml", '[[step]]\nurl = "/products"\nmock = { json = [] }\n')


def steady(text):
    return re.sub(r" +\d+ ms| +\d\.\d s|(?<=127\.0\.0\.1):\d+", " _", text)


async def screen(ui):
    await ui.until(lambda: "Reading…" not in ui.text)
    await ui.pilot.pause()
    return steady(ui.text)


@pytest.mark.parametrize("size", [(80, 24), (120, 30), (160, 40)], ids=str)
async def test_the_layouts_before_and_after_a_red_run(project, snapshot, size):
    async with workbench(project, size=size) as ui:
        await ui.sees("Log in", "Body")
        assert await screen(ui) == snapshot(name="opened")
        await ui.run()
        await ui.sees("expected", "goes to the next")
        assert await screen(ui) == snapshot(name="red")
        for key, sign in (("1", "Bearer"), ("3", '"placed"'), ("4", "order_id")):
            await ui.press(key)
            await ui.sees(sign)
            assert await screen(ui) == snapshot(name=f"tab {key}")


async def test_the_editor(project, snapshot):
    async with workbench(project) as ui:
        await ui.run()
        await ui.press("e")
        await ui.sees("Step 2", "On the last response")
        assert await screen(ui) == snapshot


def test_the_console(project, server, snapshot):
    server.on("/flaky", Reply("", 503), Reply({"a": 1}), Reply({}))
    project.write("collections/rows.csv", "n\n1\n2\n")
    project.collection({"url": f"{server.url}/flaky", "check": "$ is object"}, file="real.toml")
    project.collection({"url": "/<<n>>", "mock": {"json": 1}, "check": "$ == <<n>>"}, data="rows.csv")
    project.write("collections/broken.toml", '[[step]]\nurl = "/"\nchek = "status == 200"\n')
    for name in ("first", "regressed"):
        done = cli("run")
        assert f"{done.code}\n{done.err}{steady(done.out)}" == snapshot(name=name)
