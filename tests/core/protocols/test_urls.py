import pytest

VARS = {"k": "a#b&c+d", "path": "a/b c", "up": "..", "escaped": "50%25", "word": "é", "n": 7}


@pytest.mark.parametrize(
    ("step", "target"),
    [
        ({"url": "/s?k=<<k>>&r=c%20d"}, "/s?k=a%23b%26c%2Bd&r=c%20d"),
        ({"url": "/s?a=1", "query": {"b": [2, 3]}}, "/s?a=1&b=2&b=3"),
        ({"url": "/s", "query": {"k": "<<k>>", "on": True, "none": ""}}, "/s?k=a%23b%26c%2Bd&on=true&none="),
        ({"url": "/f/<<path>>"}, "/f/a%2Fb%20c"),
        ({"url": "/f/<<path | raw>>"}, "/f/a/b%20c"),
        ({"url": "<<path>>"}, "/a/b%20c"),
        ({"url": "/f/<<up>>/x"}, "/f/%2E%2E/x"),
        ({"url": "/f/<<escaped>>"}, "/f/50%2525"),
        ({"url": "/f/<<word>>/é/<<n>>"}, "/f/%C3%A9/%C3%A9/7"),
        ({"url": "/a%2Fb/100%"}, "/a%2Fb/100%25"),
        ({"url": "/page#part"}, "/page"),
    ],
)
async def test_values_are_encoded_once(project, server, step, target):
    await project.run(step, vars=VARS)
    assert server.targets == [target]


@pytest.mark.parametrize("base", ["/api/v1", "/api/v1/"])
@pytest.mark.parametrize("url", ["/users", "users"])
async def test_the_url_is_appended_to_the_base_path(project, server, base, url):
    await project.run({"url": url}, base_url=server.url + base)
    assert server.targets == ["/api/v1/users"]


async def test_a_base_url_keeps_its_query(project, server):
    await project.run({"url": "/users?a=1"}, base_url=f"{server.url}/api?v=2")
    assert server.targets == ["/api/users?v=2&a=1"]


async def test_an_absolute_url_ignores_the_base(project, server, other_server):
    await project.run(
        {"url": f"{other_server.url}/typed"},
        {"url": "<<other>>/whole"},
        {"url": "http://127.0.0.1:<<port>>/port"},
        vars={"other": other_server.url, "port": other_server.port},
    )
    assert (server.targets, other_server.targets) == ([], ["/typed", "/whole", "/port"])


async def test_the_collections_base_url_beats_the_environments(project, server, other_server):
    project.configure(vars={"shop_url": other_server.url})
    await project.run({"url": "/users"}, base_url="<<shop_url>>/v1")
    assert (server.targets, other_server.targets) == ([], ["/v1/users"])


@pytest.mark.parametrize(
    ("url", "keys", "says"),
    [
        ("localhost:{port}/a", {}, "must start with http://"),
        ("ftp://127.0.0.1:{port}/a", {}, "must start with http://"),
        ("/a", {"base_url": "localhost"}, "the base URL `localhost` must start with http://"),
        ("http://127.0.0.1:99999/", {}, "is not a URL"),
        ("http:///a", {}, "names no host"),
        ("http://127.0.0.1:<<p>>/", {"vars": {"p": "1/x"}}, "`p` stands for a host or port"),
    ],
)
async def test_a_bad_url_fails_unsent(project, server, url, keys, says):
    ran = await project.run({"url": url.format(port=server.port)}, **keys)
    assert (ran.outcomes, server.requests) == (["failed"], [])
    assert says in ran.errors


async def test_a_relative_url_needs_a_base(project):
    project.write("wasptui.toml", "")
    assert "has no base URL; set base_url" in (await project.run({"url": "/a"})).errors
