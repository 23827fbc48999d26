from urllib.parse import quote

import pytest
from support import Reply
from support.workbench import workbench

PASSWORD, TOKEN = "p+ss:w%rd", "token-123456"
TALL = (110, 60)


def leaks(ui):
    return [form for form in (PASSWORD, quote(PASSWORD, safe=""), TOKEN) if form in ui.text]


async def test_no_pane_shows_a_secret_until_a_key_reveals_it(project, server):
    project.configure(secrets={"word": "WORD"})
    project.write(".env", f"WORD='{PASSWORD}'")
    server.on("/", lambda seen: Reply({"token": TOKEN, "echo": [seen.target, seen.body.decode(), PASSWORD]}))
    sent = {"method": "POST", "query": {"q": "<<word>>"}, "form": {"f": "<<word>>"}}
    project.collection({**sent, "check": "$.echo[2] == 1", "extract": {"t": "token"}})
    async with workbench(project, size=TALL) as ui:
        await ui.run()
        for key, landmark in (("1", "f=•"), ("2", "actual"), ("3", '"echo"'), ("e", "last response")):
            await ui.press(key)
            await ui.sees(landmark, "•••")
            assert not leaks(ui)
        await ui.press("escape", "4")
        await ui.sees_row("word", "•••")
        assert not leaks(ui)
        await ui.press("*")
        await ui.sees(PASSWORD, TOKEN, "SECRETS SHOWN")
        await ui.press("*")
        await ui.until(lambda: not leaks(ui))


async def test_a_literal_is_masked_before_it_is_sent_and_in_a_diff(project):
    project.collection({"url": f"/a?api_key={TOKEN}"})
    async with workbench(project) as ui:
        for keys, landmark in (((), "Request"), (("D", "="), "would change"), (("escape", "/"), "Find")):
            await ui.press(*keys)
            await ui.sees(landmark, "api_key=•")
            assert not leaks(ui)


async def test_the_source_line_of_an_error_is_masked(project):
    project.write("collections/a.toml", f'[[step]]\nheaders = {{ Authorization = "Bearer {TOKEN}" oops }}\n')
    async with workbench(project) as ui:
        await ui.sees("a.toml:2", "oops")
        assert not leaks(ui)


@pytest.mark.parametrize("key", ["m", "k"], ids=["moved", "kept"])
async def test_saving_a_literal_offers_to_move_it(project, server, key):
    path = project.collection({})
    async with workbench(project) as ui:
        await ui.edit("Headers", f"Authorization: Bearer {TOKEN}")
        await ui.press("ctrl+s")
        await ui.sees("holds a literal token")
        await ui.run(key, "r")
        await ui.press("D", "ctrl+s")
        await ui.sees("Saved")
    assert server.last.header("Authorization") == f"Bearer {TOKEN}"
    holders = [
        file.name
        for file in project.root.rglob("*")
        if file.is_file() and TOKEN.encode() in file.read_bytes()
    ]
    assert [name for name in holders if not name.endswith(".json")] == [".env" if key == "m" else path.name]
    assert ("Bearer <<token>>" in path.read_text()) == (key == "m")


async def test_a_moved_credential_leaves_every_place_or_the_rest_is_named(project):
    path = project.write(
        "collections/test.toml",
        """
        [[step]]
        url = "/basic-auth/ada/hunter22?api_key=key-0123456789"  # hunter22
        auth = { type = "basic", username = "ada", password = "hunter22" }
        check = "$.sent == 'hunter22'"
        """,
    )
    async with workbench(project) as ui:
        await ui.edit("Name", "Log in")
        await ui.press("ctrl+s")
        await ui.sees("Step 1 of test.toml holds a literal api_key")
        await ui.press("M")
        await ui.sees("<<api_key>>, <<password>>", "line 3")
    assert 'url = "/basic-auth/ada/<<password>>?api_key=<<api_key>>"' in path.read_text()
    assert path.read_text().count("hunter22") == 1  # the comment


async def test_a_recorded_mock_has_a_placeholder_and_not_the_mask(project, server):
    server.on("/", Reply({"token": "tok-0123456789"}))
    path = project.collection({})
    async with workbench(project) as ui:
        await ui.run()
        await ui.press("m")
        await ui.sees("later steps will use")
        await ui.press("ctrl+s")
        await ui.sees("Saved")
    assert 'token = "mock-secret"' in path.read_text()
