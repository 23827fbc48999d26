"""A collection that runs once a row."""

import pytest
from support import cli

STEP = {"method": "POST", "json": ["<<zip_code>>", "<<name>>"]}


@pytest.mark.parametrize(
    "content",
    [
        'zip_code,name\n007,"Zoë, ""Z"""\n1.50,\n',
        '\ufeffzip code,name\r\n007,"Zoë, ""Z"""\r\n,\r\n1.50,\r\n\r\n',
        'zip_code;name;;\r007;"Zoë, ""Z""";;\r1.50;;;',
        'sep=|\r\nzip_code|name\r\n007|"Zoë, ""Z"""\r\n1.50|',
        '\n zip_code \tname\n007\t"Zoë, ""Z"""\n1.50\t',
        '"zip\ncode";name\n007;"Zoë, ""Z"""\n1.50;',
    ],
)
async def test_csv_as_spreadsheets_save_it_stays_text(project, server, content):
    project.write("collections/rows.csv", content.encode())
    ran = await project.run(STEP, data="rows.csv")
    assert [seen.json for seen in server.requests] == [["007", 'Zoë, "Z"'], ["1.50", ""]]
    assert [each["row"] for each in ran.report["collections"]] == [1, 2]


async def test_json_keeps_its_types_and_var_is_stronger(project, server):
    project.write("collections/rows.json", '[{"zip_code": 7, "name": "a"}, {"zip_code": null, "name": "b"}]')
    await project.run_files(project.collection(STEP, data="rows.json"), given={"name": "given"})
    assert [seen.json for seen in server.requests] == [[7, "given"], [None, "given"]]


@pytest.mark.parametrize("command", ["run", "validate"])
@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("rows.csv", b"zip_code,name\n", ["no rows"]),
        ("rows.csv", b"zip_code,name\n1,a\n1,a,b\n", ["rows.csv:3", "3 cells"]),
        ("rows.csv", b'zip_code,name\n1,"a\n', ["rows.csv:2", "quotes"]),
        ("rows.csv", b"name,name\n1,2\n", ["rows.csv:1", "two columns"]),
        ("rows.csv", b"zip_code,name\n1,Zo\xeb\n", ["UTF-8"]),
        ("rows.csv", "zip_code,name\n1,a\n".encode("utf-16"), ["UTF-8"]),
        ("rows.json", b'{"name": 1}', ["list of objects"]),
        ("rows.json", b"[\n{", ["rows.json:2", "not valid JSON"]),
    ],
)
def test_a_file_that_cannot_be_read(project, server, command, name, content, words):
    project.write(f"collections/{name}", content)
    project.collection(STEP, data=name)
    code, out, err = cli(command)
    assert (code, server.requests) == (2, [])
    assert all(each in out + err for each in words), out + err
