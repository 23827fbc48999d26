"""Promises, `await`, timers and classes, and what scripts change in their requests."""

import pytest
from support import Reply
from support.postman import request

START = """
    const base = pm.variables.get('base'), send = path => pm.sendRequest(base + path)
    const get = path => new Promise((resolve, reject) => pm.sendRequest(base + path, (error, response) => {
        if (error || response.code >= 400) reject(new Error('refused')); else resolve(response.json())
    }))
    const same = (a, b) => pm.test('same', () => pm.expect(a).to.eql(b));
"""


@pytest.mark.parametrize(
    "test",
    [
        "const x = await send('/x'), n = 0; const y = await send('/y'); same(x.json().id, y.json().id + n)",
        "await send('/x'); same((await send('/y')).json().id, pm.response.json().id)",
        "get('/x').then(x => get('/y').then(y => same(x.id, y.id))).catch(console.log)",
        "get('/x').then(() => get('/y')).then(y => y.id).finally(() => {}).then(id => same(id, 7))",
        "const [x, y] = await Promise.all([get('/x'), get('/y')]); same(x.id, y.id)",
        "pm.test('t', async () => { if ((await get('/x')).id) pm.expect((await get('/y')).id).to.eql(7) })",
        "pm.test('t', done => get('/x').then(() => get('/y')).then(y => y.id === 7 ? done() : done('no')))",
        "let y; try { await get('/x'); y = await get('/y') } catch (e) { throw e } finally { same(y.id, 7) }",
        "let n = 8; setTimeout(async () => { await get('/x'); same((await get('/y')).id, n) }, 1); n = 7",
        "for (const path of ['/x', '/y']) { const found = await get(path); same(found.id, 7) }",
        "for (const path of ['/x', '/y']) same((await get(path)).id, 7)",
        "for (let n = 0; n < 5; n++) { if (n > 1) break; same((await get(n ? '/y' : '/x')).id, 7) }",
        """class Api {
            calls = 0
            static last = '/y'
            constructor(first) { this.first = first }
            async both(...more) { this.calls++; await get(this.first); return get(more[0]) }
        }
        const api = new Api('/x')
        const y = await api.both(Api.last); same(y.id, 6 + api.calls)""",
    ],
)
def test_what_waits_for_a_request_is_checked_on_its_response(postman, server, test):
    for path in ("/a", "/x"):
        server.on(path, Reply({"id": 7}))
    server.on("/y", Reply({"id": 7}), Reply({"id": 8}), Reply({"id": 7}, 500))
    result = postman(request(test=START + test))
    assert (result.run().code, server.targets) == (0, ["/a", "/x", "/y"])
    assert (result.run().code, result.run().code) == (1, 1)


@pytest.mark.parametrize(
    "test",
    [
        "new Promise(() => {}).then(() => same(pm.response.code, 200))",
        "await pm.sendRequest(mystery()); same(pm.response.code, 200)",
        "for (const id of pm.response.json()) same((await get('/' + id)).id, id)",
        "try { await get('/x') } catch (error) { same(error.message, 'refused') }",
        "get('/x').catch(() => postman.setNextRequest(null))",
        "let id; get('/x').then(x => { id = x.id }); setTimeout(() => same(id, 7), 500)",
        "function twice() { send('/x').then(twice); send('/y').then(twice) } twice()",
        "class A extends Error { check() { same(pm.response.code, 200) } }; new A().check()",
    ],
)
def test_what_cannot_be_put_in_order_is_a_todo(postman, test):
    assert "todo" in postman(request(test=START + test)).text


def test_a_token_is_awaited_only_when_there_is_none(postman, server):
    server.on("/x", Reply({"id": 7}))
    before = """
        if (!pm.globals.get('id')) { const found = await get('/x'); pm.globals.set('id', found.id) }
        pm.globals.set('next', pm.globals.get('id') + 1)
    """
    items = [request(name, "{{base}}/{{next}}", before=START + before) for name in "ab"]
    assert (postman(*items).run().code, server.targets) == (0, ["/x", "/8", "/8"])


def test_a_callback_sees_the_values_that_its_script_saw(postman, server):
    before = """
        const old = pm.globals.get('n'), name = 'n' + _.random(1e9)
        pm.globals.set('n', 'new')
        const follow = () => { pm.globals.set('seen', 1); send(`/${old}/${name}`) }
        if (!pm.globals.get('seen')) get('/x/' + name).then(follow)
        else send('/y')
    """
    server.on("/old", Reply({}))
    result = postman(
        request(url="{{base}}/{{n}}", before=START + before), variable=[{"key": "n", "value": "old"}]
    )
    result.run()
    name = server.targets[0].removeprefix("/x/")
    assert server.targets == [f"/x/{name}", f"/old/{name}", "/new"]


def test_a_script_changes_its_request_with_what_it_has_fetched(postman, server):
    server.on("/x", Reply({"id": 7, "name": "a&b"}))
    before = """
        const x = await get('/x')
        pm.request.body.update({mode: 'raw', raw: JSON.stringify({id: x.id}), options: {raw: {language: 'json'}}})
        pm.request.removeQueryParams('gone')
        pm.request.addQueryParams(['name=' + x.name])
        pm.request.url.query.upsert({key: 'page', value: '2'})
        pm.request.headers.upsert({key: 'X-Id', value: `id ${x.id}`})
    """
    test = "pm.test('sent', () => pm.expect(JSON.parse(pm.request.body.raw).id).to.eql(7))"
    item = request(url="{{base}}/a?gone=1&page=1", before=START + before, test=test, method="POST")
    assert postman(item).run().code == 0
    sent = server.last
    assert (sent.target, sent.json, sent.header("X-Id")) == ("/a?page=2&name=a%26b", {"id": 7}, "id 7")


@pytest.mark.parametrize(
    "change",
    ["sign(pm.request)", "if (x.id) pm.request.removeQueryParams('a')", "pm.execution.skipRequest()"],
)
def test_a_request_that_a_callback_may_change_is_held_back(postman, server, change):
    result = postman(request(before=f"{START} const x = await get('/x'); {change}"))
    assert (result.run().code, server.targets) == (1, ["/x"])


@pytest.mark.parametrize(("user", "code"), [({"age": 3}, 0), ({"age": "3"}, 1), ({"pet": {}}, 1)])
def test_schemas_that_are_fetched_during_the_run(postman, server, user, code):
    person = {
        "properties": {"age": {"type": "integer"}, "pet": {"anyOf": [{"$ref": "lost"}, {"type": "object"}]}}
    }
    server.on("/schemas", Reply({"page": {"properties": {"user": {"$ref": "person"}}}, "person": person}))
    server.on("/a", Reply({"user": user}))
    keep = "for (const name of ['page', 'person']) pm.globals.set(name, JSON.stringify(pm.response.json()[name]))"
    add = "tv4.addSchema('person', JSON.parse(pm.globals.get('person')))"
    test = """
        pm.expect(tv4.validate(pm.response.json(), JSON.parse(pm.globals.get('page')))).to.be.true
        pm.expect(tv4.missing.length).to.equal(0)
    """
    result = postman(request(url="{{base}}/schemas", test=keep), request(before=add, test=test))
    assert (result.run().code, "todo" in result.text) == (code, False)
