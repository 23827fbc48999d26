import json
from urllib.parse import parse_qs

import pytest
from support import Reply, cli
from support.postman import request


def test_a_flow_runs_across_folders(postman, server):
    server.on("/login", Reply({"data": {"token": "tok-123456", "id": 7}}))
    login = """
        const body = pm.response.json();
        if (pm.response.code === 200) { pm.collectionVariables.set("token", body.data.token) }
        postman.setEnvironmentVariable('id', JSON.parse(responseBody).data.id);
    """
    body = {
        "mode": "raw",
        "raw": '{"text": "{{id}}", "n": {{id}}, "u": "{{$guid}}"}',
        "options": {"raw": {"language": "json"}},
    }
    result = postman(
        {"name": "Auth", "item": [request("In", "{{base}}/login", login)]},
        {"name": "auth", "item": [request("Use", "{{base}}/u/{{id}}", method="POST", body=body)]},
        {"name": "Open", "auth": {"type": "noauth"}, "item": [{"name": "Deep", "item": [request()]}]},
        auth={"type": "bearer", "bearer": [{"key": "token", "value": "{{token}}"}]},
        variable=[{"key": "token", "value": ""}],
    )
    assert result.run().code == 0
    _, use, public = server.requests
    assert (use.target, use.header("Authorization")) == ("/u/7", "Bearer tok-123456")
    assert (use.json["text"], use.json["n"], len(use.json["u"])) == ("7", 7, 36)
    assert public.header("Authorization") is None


def test_disabled_parameters_stay_unsent_and_path_variables_are_variables(postman, server):
    def url(value):
        query = [{"key": "on", "value": "a&b"}, {"key": "off", "value": "kept", "disabled": True}]
        return {
            "host": ["{{base}}"],
            "path": ["u", ":id"],
            "query": query,
            "variable": [{"key": "id", "value": value}],
        }

    header = [{"key": "X-Api-Key", "value": "old-key-1", "disabled": True}]
    result = postman(request(url=url("1"), header=header), request(url=url("2")))
    result.run()
    assert server.targets == ["/u/1?on=a%26b", "/u/2?on=a%26b"]
    assert result.step["url"].startswith("/u/<<id>>")
    assert 'off = "kept"' in result.text
    assert "old-key-1" not in result.text


def test_every_body_mode(postman):
    bodies = [
        {"mode": "raw", "raw": '{"a": "http://b" // why\n}', "options": {"raw": {"language": "json"}}},
        {"mode": "raw", "raw": "<a/>", "options": {"raw": {"language": "xml"}}},
        {"mode": "urlencoded", "urlencoded": [{"key": "a", "value": "1 2"}]},
        {
            "mode": "formdata",
            "formdata": [{"key": "a", "value": "1"}, {"key": "f", "type": "file", "src": "/x/a.png"}],
        },
        {"mode": "file", "file": {"src": "a.bin"}},
        {"mode": "graphql", "graphql": {"query": "{ a }", "variables": '{"b": 1}'}},
    ]
    steps = postman(*(request(method="POST", body=body) for body in bodies)).steps
    assert steps[0]["body"] == '{"a": "http://b" \n}'
    assert (steps[1]["body"], steps[1]["headers"]) == ("<a/>", {"Content-Type": "application/xml"})
    assert steps[2]["form"] == {"a": "1 2"}
    assert steps[3]["multipart"] == {"a": "1", "f": {"file": "/x/a.png"}}
    assert (steps[4]["file"], "skip" in steps[4]) == ("a.bin", True)
    assert steps[5]["graphql"] == {"query": "{ a }", "variables": {"b": 1}}


def test_no_credential_stays_in_the_file_or_the_list(postman, server):
    script = """
        pm.sendRequest({url: 'https://u:leak-one@a.test', header: {Authorization: 'Bearer leak-two'}});
        if (x) pm.environment.set("api_key", "leak-three");
        var signed = CryptoJS.HmacSHA256(text, 'leak-four');
        pm.request.headers.add({key: 'X-Auth-Token', value: 'leak-five'});
        pm.environment.set("client_secret", "leak-six");
        console.log("leak-seven");
    """
    auth = {"type": "apikey", "apikey": {"key": "k", "value": "leak-seven", "in": "query"}}
    check = "pm.expect(pm.response.json().token).to.eql('leak-eight')"
    result = postman(request(before=script, test=check, auth=auth))
    assert "leak-" not in result.text + result.said
    assert "leak-seven" in result.dotenv


def test_an_environment_comes_with_its_collection(project, server):
    values = [
        {"key": "host", "value": server.url},
        {"key": "pin", "value": "0042", "type": "secret"},
        {"key": "old", "value": "x", "enabled": False},
    ]
    environment = project.write("e.json", json.dumps({"name": "My Staging", "values": values}))
    collection = project.write("c.json", json.dumps({"item": [request(url="{{host}}/{{pin}}")]}))
    assert "old is switched off" in cli("import", collection, environment).out
    assert cli("run", "--env", "my-staging").code == 0
    assert server.targets == ["/0042"]
    text = (project.root / "wasptui.toml").read_text()
    assert "0042" not in text.replace(server.url, "")
    assert 'default_env = "local"' in text


def test_an_environment_beats_the_collections_credentials(project, server):
    values = [{"key": "token", "value": "of-staging"}, {"key": "password", "value": "also-staging"}]
    environment = project.write("e.json", json.dumps({"name": "staging", "values": values}))
    item = request(url=server.url + "/{{token}}/{{password}}")
    collection = project.write(
        "c.json", json.dumps({"item": [item], "variable": [{"key": "token", "value": "usual"}]})
    )
    cli("import", collection, environment)
    assert cli("run").code == 2  # `local` has no password yet
    assert cli("run", "--env", "staging").code == 0
    assert server.targets == ["/of-staging/also-staging"]


def test_a_variable_that_is_sent_as_a_credential_is_a_secret(project, server):
    header = [{"key": "Authorization", "value": "Token {{mine}}"}, {"key": "X-Api-Key", "value": "{{shop}}"}]
    auth = {"type": "apikey", "apikey": {"key": "X-K", "value": "{{other}}"}}
    collection = {
        "item": [request(url=f"{server.url}/a", header=header, auth=auth)],
        "variable": [{"key": "mine", "value": "leaked-1"}, {"key": "other", "value": "leaked-2"}],
    }
    given = {"shop": "leaked-3", "hook": "https://example.test/?api_key=leaked-4"}
    environment = {"name": "dev", "values": [{"key": key, "value": value} for key, value in given.items()]}
    cli(
        "import",
        project.write("c.json", json.dumps(collection)),
        project.write("e.json", json.dumps(environment)),
    )
    assert not any("leaked" in path.read_text() for path in project.root.rglob("*.toml"))
    assert cli("run", "--env", "dev").code == 0
    sent = [server.requests[0].header(name) for name in ("Authorization", "X-K", "X-Api-Key")]
    assert sent == ["Token leaked-1", "leaked-2", "leaked-3"]


def oauth2(**fields):
    return {"type": "oauth2", "oauth2": [{"key": key, "value": value} for key, value in fields.items()]}


def test_an_oauth2_login_keeps_its_parameters_and_its_prefix(postman, server):
    server.on("/token", Reply({"access_token": "tok-123456", "token_type": "bearer"}))
    extras = [
        {"key": "tenant", "value": "t1", "enabled": True, "send_as": "request_body"},
        {"key": "v", "value": "2", "send_as": "request_url"},
        {"key": "off", "value": "1", "enabled": False},
    ]
    auth = oauth2(
        grant_type="client_credentials",
        accessTokenUrl="{{base}}/token",
        clientId="app",
        resource={"1": "urn:a"},
        audience={"2": "shop"},
        tokenRequestParams=extras,
        headerPrefix="Token",
    )
    assert postman(request(), auth=auth).run().code == 0
    login, call = server.requests
    assert (login.target, call.header("Authorization")) == ("/token?v=2", "Token tok-123456")
    fields = parse_qs(login.body.decode())
    assert [fields.get(name) for name in ("resource", "audience", "tenant", "off")] == [
        ["urn:a"],
        ["shop"],
        ["t1"],
        None,
    ]


def test_a_browser_login_is_an_authorization_code(postman):
    auth = oauth2(
        accessTokenUrl="https://a.test/t",
        authUrl="https://a.test/a",
        clientId="app",
        tokenType="id_token",
        authRequestParams=[{"key": "prompt", "value": "login"}],
    )
    assert postman(request(), auth=auth).step["auth"] == {
        "type": "oauth2",
        "grant": "authorization_code",
        "token_url": "https://a.test/t",
        "client_id": "app",
        "authorize_url": "https://a.test/a?prompt=login",
        "use": "id_token",
    }


def test_a_request_is_not_sent_without_its_signature(postman, server):
    result = postman(request(auth={"type": "hawk", "hawk": []}))
    assert (result.run().code, server.requests, result.step["todo"]) == (
        1,
        [],
        ["Its hawk auth has no equivalent"],
    )


def test_disabled_cookies_are_not_sent(postman, server):
    server.on("/a", Reply({}, headers={"Set-Cookie": "s=1"}))
    postman(request(), request() | {"protocolProfileBehavior": {"disableCookies": True}}, request()).run()
    assert [seen.header("Cookie") for seen in server.requests] == [None, None, "s=1"]


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ({"followOriginalHttpMethod": True}, "followOriginalHttpMethod = true has no equivalent"),
        ({"disableUrlEncoding": True}, "disableUrlEncoding = true has no equivalent"),
        ({"disabledSystemHeaders": {"accept": True}}, "left out its own accept header"),
        ({"strictSSL": False}, "its strictSSL is left out"),
    ],
)
def test_no_setting_is_dropped_in_silence(postman, setting, said):
    result = postman(request() | {"protocolProfileBehavior": setting})
    assert said in result.text + result.said


def test_made_up_values_are_of_their_kind(postman, server):
    raw = '{"mail":"{{$randomEmail}}","n":{{$randomInt}},"text":"{{$randomInt}}","on":{{$randomBoolean}}}'
    body = {"mode": "raw", "raw": raw, "options": {"raw": {"language": "json"}}}
    assert postman(request(url="{{base}}/a?to={{$randomCity}}", method="POST", body=body)).run().code == 0
    sent = server.last.json
    assert sent["mail"].endswith("@example.com")
    assert [type(sent[name]) for name in ("n", "text", "on")] == [int, str, bool]
