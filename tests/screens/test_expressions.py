"""The language in the workbench."""

import base64

import tomli
from support import Reply
from support.workbench import workbench


def saved(path):
    return tomli.loads(path.read_text())["step"][0]


async def test_a_list_offers_checks_on_each_item(project, server):
    server.on("/", Reply({"items": [{"id": 1}, {"id": 2}]}))
    path = project.collection({}, base_url=server.url)
    async with workbench(project) as ui:
        await ui.run("s", "3")
        await ui.point_at('"items"')
        await ui.press("c")
        await ui.sees("$.items[*].id is ascending")
        await ui.press("down", "enter")
        await ui.run("ctrl+s", "r")
        await ui.sees("1 passed")
    assert saved(path)["check"] == ["each $.items[*].id is integer"]


async def test_markup_has_a_path_under_the_cursor(project, server):
    server.on("/", Reply('<r xmlns="urn:x"><k>one</k><k>two</k><UploadId>u-1</UploadId></r>'))
    path = project.collection({}, base_url=server.url)
    async with workbench(project) as ui:
        await ui.run("s", "3")
        await ui.point_at("two")
        await ui.press("c")
        await ui.sees("Added")
        await ui.point_at("u-1")
        await ui.press("v")
        await ui.sees("UploadId")
        await ui.press("enter")
        await ui.run("ctrl+s", "r")
        await ui.sees("1 passed")
    assert saved(path)["check"] == ["body | xpath('/r/k[2]') == \"two\""]
    assert saved(path)["extract"] == {"UploadId": "@body | xpath('/r/UploadId')"}


async def test_a_claim_of_a_token_can_be_seen_and_checked(project, server):
    parts = (
        base64.urlsafe_b64encode(each).decode().rstrip("=")
        for each in (b'{"alg":"HS256"}', b'{"role":"editor"}', b"s" * 32)
    )
    server.on("/", Reply({"access": ".".join(parts)}))
    path = project.collection({}, base_url=server.url)
    async with workbench(project) as ui:
        await ui.run("s", "3")
        await ui.point_at('"access"')
        await ui.press("b")
        await ui.sees('"role": "editor"')
        await ui.point_at("editor")
        await ui.press("c")
        await ui.sees("Added")
        await ui.run("ctrl+s", "r")
        await ui.sees("1 passed")
    assert saved(path)["check"] == ['$.access | jwt | get("role") == "editor"']


async def test_items_fold_under_their_step_and_the_tabs_follow_them(project, server):
    server.on("*", lambda seen: Reply({"asked": seen.target}, 404 if seen.target == "/b" else 200))
    project.collection({"url": "/<<id>>", "for_each": {"id": ["a", "b", "c"]}}, base_url=server.url)
    async with workbench(project) as ui:
        await ui.run("r")
        await ui.sees("3 items, 1 failed", '"asked": "/b"')
        await ui.press("l", "down")
        await ui.sees('item 3: id = "c"', '"asked": "/a"')


async def test_an_expression_shows_its_value_and_its_functions_complete(project, server):
    project.collection({"url": "/"}, base_url=server.url, vars={"name": "ada"})
    async with workbench(project) as ui:
        await ui.press("e", *"<<name | upp")
        await ui.sees("upper(text): In upper case.")
        await ui.press("tab", ">", ">")
        await ui.sees('is string "ADA"')
