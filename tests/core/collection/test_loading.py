import pytest

from wasptui.core.collection.discovery import find_collections
from wasptui.core.collection.loading import load_collection
from wasptui.core.errors import LoadError

STEP = '[[step]]\nurl = "/"\n'


def problems(path):
    with pytest.raises(LoadError) as raised:
        load_collection(path)
    return raised.value.problems


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ('nmae = "x"\n' + STEP, 1, "unknown key `nmae`; did you mean `name`?"),
        (STEP * 2 + 'chek = "status == 200"', 5, "did you mean `check`?"),
        (STEP + "[step.mock]\n\nstauts = 1", 5, "in step.mock; did you mean `status`?"),
        (STEP + 'check = [\n  "status == 200",\n  "status is 200",\n]', 5, "`200` is not a type"),
        (STEP + '[[step]]\nname = "x"', 3, "`url` is missing"),
        ('[step]\nurl = "/"', 1, "with two brackets"),
        ('[[steps]]\nurl = "/"', 1, "did you mean `step`?"),
        (STEP + 'json = {}\nbody = ""', 1, "both give a body"),
        (STEP + '[step.json]\ncheck = ["status == 201"]', 1, "`check` is inside `json`"),
        (STEP + '[step.mock.headers]\ncheck = "status == 201"', 3, "`check` is inside `headers`"),
        (STEP + 'method = "GET /"', 3, "not an HTTP method"),
        (STEP + 'timeout = "5"', 3, "must be a number"),
        (STEP + "retries = -1", 3, "from 0 to 100"),
        (STEP + "retries = true", 3, "must be a whole number"),
        (STEP + 'assert = " "', 3, "`assert` is empty"),
        (STEP + 'pin = { for = "x", check = [] }', 3, "at least one check"),
        (STEP + 'secret = ["a"]', 1, "does not set or extract"),
        (STEP + 'extract = { "a b" = "x" }', 3, "not a variable name"),
        (STEP + 'extract = { a = "$.x[" }', 3, "must follow `$.x[`"),
        (STEP + 'headers = { "A B" = "x" }', 3, "not a header name"),
        (STEP + 'body = "<<a | upper(1)>>"', 3, "is called as upper(text)"),
        (STEP + "json = { a = nan }", 3, "JSON has no nan"),
        (STEP + 'json = {"a": 1}', 3, "key = value"),
        (STEP + "json = { a = null }", 3, "TOML has no null"),
        (STEP + "name = “x”", 3, "straight quotes"),
        (STEP + "method = POST", 3, "put text in quotes"),
    ],
)
def test_a_mistake_has_its_line_text_and_advice(project, text, line, says):
    (problem,) = problems(project.write("a.toml", text))
    assert (problem.place, problem.source) == (f"a.toml:{line}", text.splitlines()[line - 1].strip())
    assert says in problem.message


def test_every_mistake_is_listed(project):
    found = problems(project.write("a.toml", f"nmae = 1\n{STEP}chek = 1\n{STEP}timeout = 0"))
    assert [problem.line for problem in found] == [1, 4, 7]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "latin-1"])
def test_another_encoding_is_named(project, encoding):
    (problem,) = problems(project.write("a.toml", f'name = "é"\n{STEP}'.encode(encoding)))
    assert "UTF-8" in problem.message


async def test_a_file_saved_on_windows_works_as_a_clean_one(project, server):
    text = '\ufeff[[step]]\nmethod = "post"\nurl = "/"\nbody = """\na\nb"""\ncheck = "status == 201"\n'
    ran = await project.run_files(project.write("Café crème.toml", text.replace("\n", "\r\n").encode()))
    assert (server.last.method, server.last.body) == ("POST", b"a\nb")
    assert (ran.report["collections"][0]["name"], ran.steps[0]["checks"][0]["line"]) == ("Café crème", 7)


def test_an_inline_table_may_span_lines(project):
    collection = load_collection(project.write("a.toml", STEP + "json = {\n  a = 1,\n}"))
    assert collection.steps[0].body.content == {"a": 1}


def test_which_files_in_a_folder_are_collections(project):
    for name in ("10.toml", "2.toml", "sub/a.toml", ".hidden/a.toml", "node_modules/a.toml", "notes.txt"):
        project.write(name, STEP)
    project.write("pyproject.toml", '[project]\nname = "x"')
    project.write("ruff.toml", "line-length = 100")
    project.write("typo.toml", '[[stpe]]\nurl = "/"')
    project.write("invalid.toml", "[[step")
    found = find_collections([project.root, project.root / "2.toml"])
    assert [each.path.name for each in found.collections] == ["2.toml", "10.toml", "a.toml"]
    assert [path.name for path in found.broken] == ["invalid.toml", "typo.toml"]


def test_a_body_may_have_a_member_named_check(project):
    collection = load_collection(project.collection({"json": {"check": "in the post"}}))
    assert collection.steps[0].body.content == {"check": "in the post"}
