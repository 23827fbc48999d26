import re

from support import Hang, Reply, cli


def verdict(page):
    return re.search("<title>([^:·]*)", page.text)[1]


def test_a_red_run_of_five_collections_is_one_red_page(serve, project, server):
    for name in ("a", "b", "shop/c", "shop/d"):
        project.collection({"name": f"Step of {name}", "url": f"/{name}"}, file=f"{name}.toml")
    project.collection({"name": "Of a neighbour"}, file="shop_old/e.toml")
    (project.root / "collections/test.toml").unlink()
    project.write("collections/settings.toml", "[tool]\nx = 1")
    served = serve()
    trigger = served.folder("trigger") + "?wait=20"
    answer = served.client.post(trigger)
    assert (answer.status_code, answer.json()["steps_passed"]) == (200, 5)
    server.on("/b", Reply({}, 404))
    answer = served.client.post(trigger)
    page = served.get(answer.json()["report_url"])
    assert (answer.status_code, verdict(page), page.text.count('class="number"')) == (422, "Failed", 5)
    assert served.get(served.folder("report")).text == page.text
    shop = served.get(served.folder("report", "collections/shop"))
    assert (verdict(shop), re.findall("Step of [^<]*", shop.text)) == (
        "Passed",
        ["Step of shop/c", "Step of shop/d"],
    )
    assert "neighbour" not in shop.text


def test_a_run_of_a_part_can_turn_a_folder_red_but_not_green(serve, project, server):
    project.collection({"url": "/other"}, file="other.toml")
    served = serve()
    report, gate = served.folder("report"), served.folder("status") + "?gate=regression"
    cli("run", "collections/test.toml")
    assert "has not run as a whole yet" in served.get(report).text
    server.on("/other", Reply({}, 404), Reply({}), Reply({}), Reply({}, 404))
    cli("run")
    cli("run", "collections/other.toml")
    assert verdict(served.get(report)) == "Failed"
    cli("run")
    assert (verdict(served.get(report)), served.get(gate).status_code) == ("Passed", 200)
    for _ in range(2):
        cli("run", "collections/other.toml", "--accept")
    page = served.get(report)
    assert (verdict(page), "left out 1 collection" in page.text) == ("Failed", True)
    assert served.get(gate).status_code == 422


def test_a_folder_that_cannot_run_whole_never_answers_200(serve, project):
    file = project.collection({}, file="shop/a.toml")
    served = serve()
    trigger, status = (served.folder(kind, "collections/shop") for kind in ("trigger", "status"))
    broken = project.write("collections/shop/b.toml", "[[step")
    spoils = {
        "b.toml:1": lambda: None,
        "no collections here": lambda: (broken.unlink(), file.unlink()),
        "cannot be read": file.parent.rmdir,
    }
    for message, spoil in spoils.items():
        spoil()
        answer = served.client.post(f"{trigger}?wait=20")
        assert (answer.status_code, message in answer.text) == (422, True)
        assert served.get(status).json() == answer.json()


def test_a_folder_takes_turns_with_its_collections(serve, project, server):
    server.on("/", hang := Hang())
    project.collection({"url": "/other"}, file="other.toml")
    served = serve()
    served.trigger("")
    folder = served.client.post(served.folder("trigger")).json()
    later = served.trigger("", "other").json()
    assert (folder["status"], later["status"]) == ("queued", "queued")
    assert "waits for its turn" in served.get(folder["report_url"]).text
    hang.release()
    assert served.get(later["status_url"] + "?wait=20").status_code == 200
    assert served.get(folder["status_url"]).json()["passed"]


def test_a_folder_above_what_is_served_is_not_reached_and_rotation_reaches_folders(serve, project):
    project.collection({}, file="shop/a.toml")
    served = serve("collections/shop")
    above, own = served.folder("report"), served.folder("report", "collections/shop")
    assert [served.get(url).status_code for url in (above, own)] == [404, 200]
    cli("links", "--rotate")
    assert served.get(own).status_code == 404


def test_with_no_workspace_file_the_root_has_the_link(serve, project, server):
    (project.root / "wasptui.toml").unlink()
    served = serve("--base-url", server.url)
    report = served.folder("report")
    assert served.client.post(served.folder("trigger") + "?wait=20").status_code == 200
    assert "<title>Passed: collections/" in served.get(report).text
    served.stop()
    project.configure()
    assert "<title>Passed: collections/" in serve().get(report).text
