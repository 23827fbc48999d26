import shutil
import subprocess

import pytest
from support import cli

from wasptui.core.errors import ParseError
from wasptui.core.importers.curl import import_curl


def step_of(command):
    (step,) = import_curl(command).collections[0].steps
    return {key: value for key, value in step.table.items() if key != "name"}


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("bash")), reason="needs curl and bash")
@pytest.mark.parametrize(
    "arguments",
    [
        r"URL/a --data-raw $'it\'s\u0021\n\xc3\xa9'",
        "URL/a -b 'a=1; b=2' -H 'X-Empty;' -H 'X-Two: 1' -H 'X-Two: 2' -e http://from.test",
        "-sSXPUT URL/a -d a=1 -d b=x%20y --data-urlencode 'c=&= é'",
        "-G URL/a?z=1 -d a=1 --data-urlencode q=a@b",
        """URL/a --json '{"a": [1, 5.00, "<<x>> {{y}}", "\\u003c\\u003cz>>"]}'""",
        """URL/a -H 'Content-Type: application/json' -d '{"a": null, "password": "p\\"ss word"}'""",
        "URL/a -u 'ada:p@ss:w$rd' -I",
        "URL/a?api_key=abc%2Bdef -H 'Authorization: Token 12345678' -X DELETE",
        """URL/a --json '{"password": 12345678}'""",
        "URL/a -d 'grant_type=password&password=password'",
        """URL/a -F a=1 -F 'b="x;y";type=text/csv' --form-string 'c=@no;type=x'""",
        "URL/a -H 'Content-Type: text/plain' --data-binary @- <<'EOF'\nline $one\nEOF",
        'URL/a \\\n  -H "X-A: \\$1 \\"q\\" \\z" \\\n  --compressed | cat > /dev/null # done',
    ],
)
def test_it_sends_what_curl_sends(bring, server, essence, arguments):
    command = f"curl {arguments.replace('URL', server.url)}\n"
    subprocess.run(["bash", "-c", command], capture_output=True, check=True, timeout=30)
    assert bring(command).run().code == 0
    by_curl, by_us = map(essence, server.requests)
    assert by_us == by_curl


@pytest.mark.parametrize(
    "command",
    [
        'curl ^"https://a.test/x?a=1^&b=^%^20^" ^\r\n  -H ^"content-type: application/json^" ^\r\n'
        '  --data-raw ^"^{^\\^"n^\\^":^\\^"it\'s ^& more^\\^"^}^"',
        'curl "https://a.test/x?a=1&b=%20" ^\n -H "content-type: application/json" ^\n -d "{""n"":""it\'s & more""}"',
        "curl.exe 'https://a.test/x?a=1&b=%20' `\n -H 'content-type: application/json' `\n"
        " -d '{\\\"n\\\":\\\"it''s & more\\\"}'",
        'curl.exe "https://a.test/x?a=1&b=%20" `\n -H "content-type: application/json" -d "{`"n`":`"it\'s & more`"}"',
        'Invoke-WebRequest -UseBasicParsing -Uri "https://a.test/x?a=1&b=%20" `\n-Method "POST" `\n'
        '-Headers @{\n"authority"="a.test"\n} `\n-ContentType "application/json" `\n-Body "{`"n`":`"it\'s & more`"}"',
        '$ curl https://a.test/x?a=1&b=%20 \\ -H "content-type: application/json" \\ -d "{\\"n\\":\\"it\'s & more\\"}"',
    ],
    ids=["chrome cmd", "cmd", "powershell 5", "powershell 7", "cmdlet", "on one line"],
)
def test_each_shell_gives_the_same_step(command):
    assert step_of(command) == {
        "method": "POST",
        "url": "https://a.test/x?a=1&b=%20",
        "json": {"n": "it's & more"},
    }


def test_several_commands_share_what_they_repeat(bring):
    result = bring(
        "#!/bin/sh\nAPI=https://a.test\n\n# List them\n"
        'curl "$API/a" -H "Authorization: Bearer $TOKEN" -H "X-A: 1" &&\n'
        'curl -k $API/b/$ID -H "Authorization: Bearer ${TOKEN}" -H "X-A: 1"\n'
    )
    assert result.head["base_url"] == "https://a.test"
    assert (result.head["headers"], result.head["auth"]["token"]) == ({"X-A": "1"}, "<<token>>")
    assert [(step["name"], step["url"]) for step in result.steps] == [
        ("List them", "/a"),
        ("GET /b/<<id>>", "/b/<<id>>"),
    ]
    assert "LOCAL_TOKEN" in result.said
    assert "no value for id" in result.said
    assert "--insecure" in result.said


@pytest.mark.parametrize("option", ["-d @FILE", "-F f=@FILE", "-F 'f=<FILE'", "-T FILE", "--json @- < FILE"])
def test_a_file_is_not_sent_until_a_person_agrees(bring, project, server, option):
    result = bring(f"curl {server.url}/a " + option.replace("FILE", str(project.write("notes.txt", "mine"))))
    result.run()
    assert server.requests == []
    assert "skipped for now" in result.said


def test_nothing_is_run(bring, project):
    result = bring('curl https://a.test -H "X-A: $(touch ran)" -d "`touch ran`"')
    assert not (project.root / "ran").exists()
    assert "was not run" in result.said


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("curl 'https://a.test", "never closed"),
        ("curl -v", "no URL"),
        ("curl https://a.test -H", "needs a value"),
        ("curl ftp://a.test", "not HTTP"),
        ("curl https://a.test -H X-A: b", "check the quotes"),
        ("curl -H “A: b” https://a.test", "typographic"),
    ],
)
def test_a_mistake_is_named(command, said):
    with pytest.raises(ParseError, match=said):
        import_curl(command)


def test_a_mistake_in_a_file_has_its_line(project):
    finished = cli("import", project.write("a.sh", "curl https://a.test\n\ncurl 'https://b.test\n"))
    assert finished.code == 2
    assert "a.sh:3" in finished.err
    assert not (project.root / "collections").exists()


@pytest.mark.parametrize(
    "options",
    [
        "-d 'a=1&password=s3cret s3cret'",
        """--json '{"a": null, "password": "s3cret<<b>>"}'""",
        """-H 'Content-Type: text/xml' -d '<wsse:Password Type="x">s3cret</wsse:Password>'""",
        "-H 'X-Shop-Key: s3cret-0123456789' -b sid=s3cret -u s3cret:",
        "-H 'X-Token: s3cret-0123456789' https://a.test/s3cret-0123456789",
        "-F password=s3cret -e 'https://a.test/?token=s3cret'",
    ],
)
def test_credentials_leave_the_collection(bring, options):
    result = bring(f"curl https://a.test {options}")
    assert "s3cret" not in result.text + result.said
    assert "s3cret" in result.dotenv


def test_a_blank_from_api_docs_is_a_secret_to_give(bring):
    assert bring("curl https://a.test -H 'Authorization: Bearer <YOUR-TOKEN>'").dotenv == 'LOCAL_TOKEN=""\n'


def test_many_urls_share_the_options_up_to_a_limit():
    def command(urls, headers):
        return "curl" + " http://api.test/a" * urls + "".join(f" -H 'X-{at}: 1'" for at in range(headers))

    steps = import_curl(command(1000, 2)).collections[0].steps
    assert [step.table["headers"] for step in steps] == [{"X-0": "1", "X-1": "1"}] * 1000
    with pytest.raises(ParseError, match=r"1,000 URLs with 101 options each .* limit of 100,000"):
        import_curl(command(1000, 101))
