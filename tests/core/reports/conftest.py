import pytest
from support import Reply, cli, refusing_url


@pytest.fixture
def reports(project, server):
    """One of everything, with text that would break careless XML or HTML, in r.json, r.xml and r.html."""
    project.configure(secrets={"word": "WORD"}, retries=0)
    project.write(".env", "WORD=hunter2-secret")
    text = {"Content-Type": "text/plain; charset=utf-8"}
    server.on("/controls", Reply(b"a\x00b\x1b[2J</pre><img src=x onerror=alert(1)>]]>", headers=text))
    server.on("/half", Reply('{"half": "\\ud800", "echo": "hunter2-secret"}'))
    server.on("/shrinks", Reply({"a": 1}), Reply({}))
    project.write("collections/broken.toml", "[[step]]\nurl = '/'\n'<b>' = 1\n")
    project.collection({"name": "Fine"}, file="a_good.toml", name="Good")
    with refusing_url() as nobody:
        project.collection(
            {"name": "<script>document.title='run'</script>", "url": nobody},
            {"name": "Controls \x1b", "url": "/controls", "check": "body == 'x'"},
            {"name": "Twice", "url": "/half", "check": "$.half == 1", "extract": {"half": "half"}},
            {"name": "Twice", "query": {"q": "<<word>>"}, "mock": {"note": "the <vendor> is down"}},
            {"name": "Shrinks", "url": "/shrinks"},
            {"name": "Later", "skip": "not & yet"},
            name="Mixed",
        )
        cli("run")
        assert (
            cli("run", "--report-json", "r.json", "--report-junit", "r.xml", "--report-html", "r.html").code
            == 2
        )
    return project.root
