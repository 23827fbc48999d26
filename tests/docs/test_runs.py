"""The examples of CI, the history, trigger URLs, load runs and security checks."""

import json
import re
from contextlib import ExitStack
from pathlib import Path

import httpx
from support import Reply, cli, refusing_url, start_cli
from support.manual import changed, command_lines, example, shows
from support.programs import free_ports


def test_reports(reader, project, staging):
    project.collection({"name": "Home"})
    reader.enter(example("ci.md", "--report-junit junit.xml"))
    assert "Home" in Path("junit.xml").read_text() and "Home" in Path("report.html").read_text()


def test_repeating(project, server):
    project.collection({"name": "List orders"}, file="orders.toml")
    server.on("/", Reply({}), *[Reply({}, 500)] * 3, Reply({}))
    [(_, *words)] = command_lines(example("ci.md", "--repeat"))
    assert shows(out := cli(*words).out, example("ci.md", "repetitions")), out


def test_shared_causes(project, server):
    server.on("/", Reply({}, 500))
    with refusing_url() as down:
        project.collection(*[{"name": "Create a user"}] * 75, file="admin.toml")
        project.collection(*[{"url": down}] * 12)
        out = cli("run", "--retries", 0, "-j", 1).out
    expected = changed(example("ci.md", "75 failed"), {"127.0.0.1:8001": down.removeprefix("http://")})
    assert shows(out, expected), out


def test_a_regression(project, server):
    server.on("/", Reply({"id": 1, "email": "ada@example.test"}), Reply({"id": "1"}))
    project.collection({"name": "Read the profile"}, file="account.toml", name="Account")
    command, expected = example("history.md", "$ wasptui run").split("\n", 1)
    before, after = (cli(*command.split()[2:]) for _ in range(2))
    assert (before.code, after.code) == (0, 1)
    assert shows(after.out, expected), after.out


def test_a_report_as_the_baseline(project, server):
    server.on("/", Reply({"id": 1}), Reply({"id": 1}), Reply({}))
    project.collection({})
    cli("run", "--report-json", "last.json")
    [(_, *words)] = command_lines(example("history.md", "--baseline"))
    assert [cli(*words).code for _ in range(3)] == [0, 1, 1]


def test_flaky_steps(project, server, staging):
    good, bad = Reply({}), Reply({}, 404)
    server.on("/", good, bad, good, bad, good, Reply({}, 503), good)
    project.collection({"name": "List orders"}, file="orders.toml")
    for _ in range(20):
        cli("run")
    assert shows(out := cli("history").out, example("history.md", "Flaky steps")), out


def test_serving(reader, project, server, staging):
    project.collection({}, {"url": "/a"}, {"url": "/b"})
    server.on("/b", Reply({}), Reply({}, 404))
    cli("run")
    serve, links = example("serve.md", "wasptui serve").splitlines()
    with start_cli(*command_lines(serve)[0][1:], "--port", 0) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            trigger = re.search(r"http://\S+/api-test-trigger/\S+", reader.enter(links)[0])[0]
            answer = httpx.post(f"{trigger}?wait=60", timeout=90).json()
        finally:
            process.terminate()
            process.communicate()
    expected = example("serve.md", '"run_id"')
    actual = {
        "SLUG": answer["report_url"].rpartition("/")[2].rpartition("-")[0],
        json.loads(expected)["run_id"]: answer["run_id"],
        "http://127.0.0.1:8765": url,
    }
    assert answer == json.loads(changed(expected, actual))


def shortened(text):
    """A load run of a moment, with a few users and no limit that a busy machine could miss."""
    for pattern, new in {
        r" --(duration|ramp) \S+": "",
        r"--users \d+": "--users 2",
        r"p95 < \d+": "p95 < 60000",
        r"wasptui load(?!.*--join)": "wasptui load --duration 0.3s",
        r"wasptui load(?!.*--workers)": "wasptui load --workers 1",
    }.items():
        text = re.sub(pattern, new, text)
    return text


def test_load(reader, project, server, staging):
    project.collection({}, file="checkout.toml")
    reader.shell(shortened(example("load.md", "--threshold")))
    assert server.requests and "p95" in Path("load.html").read_text()


def test_load_from_several_machines(project, server, staging):
    project.collection({})
    here = {"10.0.0.5:5557": f"127.0.0.1:{free_ports(1)[0]}"}
    [listen], [join] = (
        command_lines(shortened(changed(text, here)))
        for text in (example("load.md", "--listen"), example("load.md", "--join"))
    )
    with ExitStack() as stack:
        processes = [stack.enter_context(start_cli(*words[1:])) for words in (listen, join, join)]
        for process in processes:
            stack.callback(process.kill)
        said = [process.communicate(timeout=120) for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], said
    assert server.requests


def two_users(project, url):
    """Ada and Bob have accounts in the shop, and a collection logs in and orders."""
    for name in ("ada", "bob"):
        httpx.post(f"{url}/users", json={"email": f"{name}@example.test", "password": f"made-up-for-{name}"})
    project.write(".env", "ADA_PASSWORD=made-up-for-ada\nBOB_PASSWORD=made-up-for-bob")
    login = {"json": {"email": "<<email>>", "password": "<<password>>"}, "extract": {"token": "data.token"}}
    order = {"json": {"product_id": 1, "quantity": 1}, "extract": {"id": "data.id"}}
    project.collection(
        {"method": "POST", "url": "/login", **login},
        {"method": "POST", "url": "/orders", **order},
        {"method": "DELETE", "url": "/orders/<<id>>"},
        auth={"type": "bearer", "token": "<<token>>"},
    )


def test_security(reader, project, shop):
    two_users(project, shop)
    reader.save(example("security.md", "[env.dev-bob]"))
    reader.enter(example("security.md", "--report-sarif"))
    assert json.loads(Path("security.sarif").read_text())["runs"][0]["results"] == []


def test_load_and_security_in_the_readme(reader, project, shop):
    two_users(project, shop)
    environments = changed(example("security.md", "[env.dev-bob]"), {"dev-bob": "bob"})
    reader.save(f'default_env = "dev"\n{environments}', "wasptui.toml")
    load, security = example("README.md", "wasptui load").splitlines()
    assert "p95" in reader.shell(shortened(load))
    reader.enter(security)


def test_saying_what_is_meant(reader, project, server):
    def guarded(seen):
        is_known = seen.header("Authorization") == "Bearer made-up-token"
        return Reply({"price": 4}) if is_known else Reply({"error": "who is it?"}, 401)

    server.on("*", guarded)
    server.on("/products", Reply([{"id": 1, "name": "Honey"}]))
    project.configure(vars={"token": "made-up-token"})
    text = example("security.md", "collections/shop.toml")
    reader.passes(text)
    done = cli("security")
    assert done.code == 0, done.out
    assert server.targets.count("/quotes") > 3
    reader.save(re.sub(r"(?m)^security = .*public.*", "", text))
    assert cli("security").code == 1
