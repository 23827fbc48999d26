"""What cannot be translated, and the other tools' dialects."""

import pytest
from support import Reply
from support.postman import request

from wasptui.core.drafts.model import DraftStep
from wasptui.core.importers.scripts.converter import Scripts
from wasptui.core.importers.scripts.variables import Variables


def translated(test="", before=""):
    scripts, step = Scripts(Variables(), "One", "GET"), DraftStep({"name": "One", "url": "/a"})
    scripts.read(before, has_response=False)
    scripts.read(test, has_response=True)
    scripts.finish(step)
    return step


@pytest.mark.parametrize(
    "script",
    [
        "pm.expect(j.id).to.eql(mystery())",
        "pm.expect(j.id).to.be.mysterious",
        "pm.expect(j.id).to.be.an('integer')",
        "pm.expect(j.list).to.equal([])",
        "mystery.check(j)",
        "pm.test('t', mystery)",
        "pm.test('t', mystery.isSigned)",
        "pm.test('t', mystery(j))",
        "j = mystery(j); tests.a = j.id === 1",
        "var k = j; k.id = 1; tests.a = j.id === 1",
        "j.list.sort(); tests.a = j.list[0] === 1",
        "delete j.id; tests.a = j.id === undefined",
        "var want = 1; if (mystery) { want = 2 }\ntests.a = j.id === want",
        "var want = {a: 1}, all = [want]; want.a = 2; tests.a = j.id === all[0].a",
        "var want = 1; mystery.map(() => { want = 2 }); tests.a = j.id === want",
        "pm.test('t', () => { if (mystery) return; pm.expect(j.id).to.eql(1) })",
        "for (const x of j.list) { pm.expect(x.id).to.eql(1); if (x.last) break }",
        "let seen = 0; for (const x of j.list) { pm.expect(x.id).to.eql(seen); seen++ }",
        "j.list.forEach((x, at) => pm.expect(x.id).to.eql(at))",
        "for (let i = 0; i < j.list.length; i++) pm.expect(j.list[i + 1]).to.be.above(j.list[i])",
        "j.a.forEach(a => pm.expect(j.b.some(b => b.id === a.id)).to.be.true)",
        "pm.response.to.have.jsonSchema({$ref: 'other.json'})",
        "pm.expect(j.id).to.eql(1",
    ],
)
def test_an_assertion_that_is_in_doubt_is_a_todo(script):
    step = translated(f"var j = pm.response.json();\n{script}")
    assert (step.assertions_kept, step.assertions_left, len(step.table["todo"])) == (0, 1, 1)


@pytest.mark.parametrize("test", ["pm.expect(j.a).to.not.match(/1/)", "pm.expect(/1/.test(j.a)).to.be.false"])
def test_a_list_does_not_pass_a_pattern_unsearched(test):
    checks = translated(f"var j = pm.response.json();\n{test}").table["check"]
    assert "$.a not exists or $.a is not array" in checks


def test_a_todo_shows_its_line_with_what_that_needs_and_the_rest_is_kept():
    step = translated("""const want = mystery()
        pm.test("the id", () => {
            pm.response.to.have.status(200)
            pm.expect(pm.response.json().id).to.eql(want)
        })""")
    assert (step.table["check"], step.assertions_kept, step.assertions_left) == (["status == 200"], 1, 1)
    assert step.table["todo"][0].split("\n") == [
        "Translate the script that makes 1 assertion",
        "const want = mystery()",
        'pm.test("the id", () => {',
        "  pm.expect(pm.response.json().id).to.eql(want)",
    ]


def test_logging_and_cleaning_up_are_not_counted():
    step = translated("console.log(mystery()); if (mystery) console.log(1); pm.environment.unset('id')")
    assert (step.table.keys(), step.assertions_kept, step.assertions_left) == ({"name", "url"}, 0, 0)


def test_an_assertion_that_never_ran_stays_a_comment():
    step = translated("pm.test.skip('t', () => { pm.response.to.have.status(404) })")
    assert ("check" in step.table, step.comments[-1]) == (
        False,
        "  pm.response.to.have.status(404)  // never ran",
    )


@pytest.mark.parametrize(
    "before",
    [
        "pm.variables.set('v', mystery())",
        "pm.request.url.addQueryParams('a=1')",
        "if (mystery) pm.execution.skipRequest(); pm.sendRequest(pm.variables.get('base'), () => {})",
        "if (pm.globals.get('on')) pm.request.headers.add({key: 'A', value: 'b'})",
        "pm.request.body.raw = mystery()",
        "sign(pm.request)",
        "pm.sendRequest(mystery, () => {})",
    ],
)
def test_a_request_that_depends_on_a_todo_is_not_sent(postman, server, before):
    items = (request(url="{{base}}/{{path}}", before=before), request(url="{{base}}/b"))
    defined = [{"key": "path", "value": "a{{v}}"}, {"key": "v", "value": "old"}]
    assert (postman(*items, variable=defined).run().code, server.targets) == (1, ["/b"])


def test_a_lost_value_holds_back_later_requests_until_it_is_given_again(postman, server):
    server.on("/a", Reply({"id": 7}))
    use = request(url="{{base}}/{{id}}")
    lose, give = (
        request(test=f"pm.globals.set('id', {value})") for value in ("mystery()", "pm.response.json().id")
    )
    postman(give, use, lose, use, give, use).run()
    assert server.targets == ["/a", "/7", "/a", "/a", "/7"]


@pytest.mark.parametrize(
    "start",
    [
        "while (true) {}",
        "function f() { f(); f() } f()",
        "var s = 'ab'; for (let i = 0; i < 99; i++) s += s; want = s",
        "var s = [j.a]; for (let i = 0; i < 99; i++) s = [s, s]; want = s",
        "var s = j.a; for (let i = 0; i < 99; i++) s = s * s; want = s",
        "for (let i = 0; i < 99; i++) if (j.a[i]) want = want + j.b[i]",
        "want = " + "(" * 5000 + "1" + ")" * 5000,
    ],
    ids=lambda start: start[:40],
)
def test_a_script_without_end_gives_a_todo_or_a_check(start):
    step = translated(f"var j = pm.response.json(), want = 1\n{start}\npm.expect(j.id).to.eql(want)")
    assert step.assertions_kept + step.assertions_left == 1


@pytest.mark.parametrize(
    "script",
    [
        "test('t', () => { expect(res.status).to.equal(201); expect(res.body.a.b).to.eql(1) })",
        "expect(res.getStatus()).to.equal(201); expect(res.getBody().a.b).to.eql(1)",
        "expect(res.status).to.equal(201); expect(res('a.b')).to.eql(1)",
        "insomnia.response.to.have.status(201); insomnia.expect(insomnia.response.json().a.b).to.eql(1)",
        "client.assert(response.status === 201); client.assert(response.body.a.b === 1, 'b')",
    ],
)
def test_other_tools_checks(script):
    step = translated(script)
    assert (step.table["check"], step.assertions_kept) == (["status == 201", "$.a.b == 1"], 2)


def test_brunos_variables_and_request():
    table = translated(
        "bru.setEnvVar('id', res.getHeader('x-id')); expect(res.body.name).to.eql('n' + bru.getVar('n'))",
        "bru.setVar('n', 1 + 1); req.setHeader('X-N', bru.getVar('n')); await bru.sleep(500)",
    ).table
    assert [table[key] for key in ("set", "headers", "delay")] == [{"n": 2}, {"X-N": "2"}, 0.5]
    assert (table["check"], table["extract"]) == (['$.name == "n<<n>>"'], {"id": "@header.x-id"})


def test_brunos_body_may_be_text(postman, server):
    server.on("/a", Reply("pong"), Reply("other"))
    result = postman(request(test="expect(res.getBody()).to.equal('pong')"))
    assert [result.run().code, result.run().code] == [0, 1]


def test_a_request_that_cannot_be_a_step_keeps_its_scripts_assertions_in_sight(postman):
    result = postman(request(), request(url="ftp://a.test/", test="pm.response.to.have.status(207)"))
    assert ("207" in result.text, "todo" in result.steps[1]) == (True, True)


def test_credentials_in_translated_lines_become_secrets(postman, server):
    server.on("/a", Reply({"ok": True, "token": "leak-one"}))
    before = "pm.globals.set('body', JSON.stringify({password: 'leak-two', at: Date.now()}))"
    test = """
        const j = pm.response.json()
        if (j.ok) pm.expect(j.token).to.eql('leak-one')
        if (j.ok) pm.globals.set('api_key', 'leak-three')
    """
    result = postman(
        request(url="{{base}}/a?{{body}}", before=before, test=test), request(url="{{base}}/{{api_key}}")
    )
    assert ("leak-" in result.text, result.run().code) == (False, 0)
    assert ("leak-two" in server.targets[0], server.targets[1]) == (True, "/leak-three")


@pytest.mark.parametrize(
    ("script", "limit"),
    [("tests.a = 1;" * 100_000, "1,000,000 characters"), ("if (a()) {" * 1500 + "}" * 1500, "2,000 levels")],
    ids=["long", "deep"],
)
def test_a_script_past_a_limit_is_a_todo_and_holds_back_a_request_that_it_precedes(script, limit):
    after, before = translated(test=script).table, translated(before=script).table
    assert f"past the limit of {limit}" in after["todo"][0]
    assert ("skip" in after, "skip" in before) == (False, True)
