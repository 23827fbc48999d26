from concurrent.futures import ThreadPoolExecutor

import pytest
from support import Reply, cli

from wasptui.server.links import Links


def links(*arguments):
    return cli("links", "--json", *arguments).json["collections"]


def test_a_slug_shows_its_own_collection_and_no_other(serve, project, server):
    server.on("/login", Reply({"user": "private-to-login"}))
    server.on("/other", Reply({"user": "private-to-other"}, 404))
    project.collection({"url": "/login"}, file="login.toml")
    project.collection({"url": "/other"}, file="other.toml")
    project.collection({"name": "Mine"}, needs=["login"])
    project.write("collections/broken.toml", "private_to_broken = [")
    served = serve()
    report, status, trigger = (served.link(kind) for kind in ("report", "status", "trigger"))
    assert ("has not run yet" in served.get(report).text, served.get(status).status_code) == (True, 404)
    server.on("/", Reply({"echo": trigger}))
    whole = cli("run", "--report-json", "-").json
    state, page = served.get(status).json(), served.get(report)
    assert (state["run_id"], state["passed"], state["steps_total"]) == (whole["run_id"], True, 2)
    assert ("Mine" in page.text, "private" in page.text, "other.toml" in page.text) == (True, False, False)
    assert trigger.rpartition("/")[2] not in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]
    others = served.trigger(name="other").json()["run_id"]
    assert [served.get(f"{report}-{tail}").status_code for tail in (others, whole["run_id"][:4], "")] == [
        404
    ] * 3
    assert served.get(status).json() == state
    server.on("/login", Reply({"user": "private-to-login"}, 401))
    answer = served.trigger()
    page, why = served.get(answer.json()["report_url"]).text, "step 1: the server answered 401"
    assert (answer.status_code, "private" in page, why in page) == (422, False, True)
    assert answer.json()["failed_needs"] == [f"collections/login.toml, {why}"]


def test_why_a_need_failed_quotes_no_response(serve, project, server):
    server.on("/login", Reply({"private_key_name": "private-value"}))
    project.collection({}, needs=["login"])
    served = serve()
    reasons = {
        "it could not extract token": {"extract": {"token": "private_key_nam"}},
        "`body == 1` failed": {"check": "body == 1"},
        "unknown variable": {"url": "/login/<<nobody>>"},
    }
    for why, step in reasons.items():
        project.collection({"name": "private step", "url": "/login", **step}, file="login.toml")
        page = served.get(served.trigger().json()["report_url"]).text
        assert (f"step 1: {why}" in page, "private" in page) == (True, False), why
    project.write("collections/login.toml", "name = private")
    page = served.get(served.trigger().json()["report_url"]).text
    assert ("login.toml:1" in page, "private" in page) == (True, False)


def test_a_wrong_link_gives_a_browser_one_plain_page(serve):
    served, browser = serve(), {"Accept": "text/html,*/*;q=0.8"}
    report, status, trigger = (served.link(kind) for kind in ("report", "status", "trigger"))
    links("--rotate-report")
    wrong = (report, status, report[:-3], f"{report}-0123456789ab", f"{report}/", f"{served.url}/<b>")
    answers = [served.client.get(url, headers=browser) for url in wrong]
    assert {(each.status_code, each.text) for each in answers} == {(404, served.get(report).text)}
    assert "<h1>This link does not work" in answers[0].text
    assert served.get(status).json() == {"error": "Not Found"}
    real, guessed = (served.client.get(url, headers=browser) for url in (trigger, trigger[:-1]))
    assert (real.status_code, "starts nothing" in real.text, real.text) == (405, True, guessed.text)


def test_rotation_counts_at_once_and_only_what_is_served_is_reached(serve, project):
    project.collection({}, file="shop/a.toml")
    served = serve("collections/shop")
    assert served.trigger().status_code == 404
    (old,) = links("collections/shop")
    (new,) = links("collections/shop", "--rotate-trigger")
    assert [served.client.post(each["trigger_url"]).status_code for each in (old, new)] == [404, 202]
    assert new["report_url"] == old["report_url"]
    (newest,) = links("collections/shop", "--rotate-report")
    assert [served.get(each["report_url"]).status_code for each in (new, newest)] == [404, 200]
    assert newest["trigger_url"] == new["trigger_url"]
    project.write(".wasptui/links.json", "{")
    refused = served.client.post(new["trigger_url"])
    assert (refused.status_code, "links.json" in refused.text) == (503, False)


def test_links_are_lasting_private_and_out_of_git(project):
    project.collection({}, file="a.toml")
    project.write("collections/b.toml", "[[step")
    first = links()
    assert (len(first), links()) == (2, first)
    assert first[0]["trigger_url"] in cli("links").out
    rotated = links("collections/a.toml", "--rotate")[0]
    assert (set(rotated.values()) & set(first[0].values()), links()[1]) == ({"collections/a.toml"}, first[1])
    assert (project.root / ".wasptui/links.json").stat().st_mode & 0o777 == 0o600
    assert (project.root / ".wasptui/.gitignore").read_text() == "*\n"


def test_without_a_workspace_file_a_subfolder_rotates_the_same_links(project):
    (project.root / "wasptui.toml").unlink()
    project.collection({}, file="shop/a.toml")
    before = links()
    assert before != links("collections/shop/a.toml", "--rotate") == links()


def test_writers_at_once_lose_nothing(project):
    store, files = (
        Links(project.target().workspace),
        [project.root / f"{number}.toml" for number in range(16)],
    )
    with ThreadPoolExecutor(16) as pool:
        made = [link for each in pool.map(lambda file: store.ensure([file]), files) for link in each]
    assert store.ensure(files) == made


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "damaged"),
        ('{"version": 1, "collections": {"a": {"token": "", "slug": ""}}}', "damaged"),
        ('{"version": 2}', "newer wasptui"),
    ],
)
def test_a_file_that_cannot_be_read_is_not_replaced(project, content, message):
    project.collection({})
    file = project.write(".wasptui/links.json", content)
    for command in (["links", "--rotate"], ["serve", "--port", "0"]):
        refused = cli(*command)
        assert (refused.code, message in refused.err, file.read_text()) == (2, True, content)


def test_bad_options_are_refused(project, server):
    project.collection({})
    assert "already in use" in cli("serve", "--port", server.port).err
    wrong = (
        ["--port", "70000"],
        ["--host", ""],
        ["--env", "nope"],
        ["--public-url", "example.test"],
        ["missing"],
    )
    assert [cli("serve", *each).code for each in wrong] == [2] * len(wrong)
