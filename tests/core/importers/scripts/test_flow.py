"""Jumps, and requests that scripts send."""

import pytest
from support import Reply
from support.postman import request


def chain(*scripts, **keys):
    return [
        request(name, f"{{{{base}}}}/{name}", script, **keys)
        for name, script in zip("abcd", scripts, strict=False)
    ]


IF_DONE = "if (pm.response.json().done) "


@pytest.mark.parametrize(
    ("scripts", "is_done", "sent"),
    [
        (("postman.setNextRequest(null)", "", ""), True, "a"),
        (("pm.execution.setNextRequest('c')", "postman.setNextRequest(null)", "", ""), True, "acd"),
        (("postman.setNextRequest(null); postman.setNextRequest('b')", ""), True, "ab"),
        ((IF_DONE + "postman.setNextRequest(null)", "", ""), True, "a"),
        ((IF_DONE + "postman.setNextRequest(null)", "", ""), False, "abc"),
        ((IF_DONE + "postman.setNextRequest('c')", "postman.setNextRequest('d')", "", ""), True, "acd"),
        ((IF_DONE + "postman.setNextRequest('c')", "postman.setNextRequest('d')", "", ""), False, "abd"),
        (("postman.setNextRequest(pm.response.json().done ? 'd' : 'c')", "", "", ""), False, "acd"),
        (
            (IF_DONE + "postman.setNextRequest('d')", IF_DONE + "postman.setNextRequest('d')", "", ""),
            True,
            "ad",
        ),
    ],
)
def test_jumps_forward(postman, server, scripts, is_done, sent):
    for name in "abcd":
        server.on(f"/{name}", Reply({"done": is_done}))
    assert postman(*chain(*scripts)).run().code == 0
    assert "".join(server.targets).replace("/", "") == sent


@pytest.mark.parametrize(
    ("scripts", "sent"),
    [
        (("if (mystery()) postman.setNextRequest('c')", "", "", ""), "acd"),
        (("if (mystery()) postman.setNextRequest(null)", "", ""), "a"),
        (("postman.setNextRequest(pm.response.json().next)", "", ""), "a"),
        (("", "postman.setNextRequest('a')", ""), "ab"),
        (("postman.setNextRequest('nowhere')", ""), "a"),
        (("function stop() { postman.setNextRequest(null) }\nmystery(stop)", ""), "a"),
        (("if (mystery()) postman.setNextRequest('c')", "postman.setNextRequest('d')", "", ""), "ad"),
        (("pm.require('@team/flow').next()", ""), "a"),
        (("const flow = pm.require('@team/flow')", ""), "a"),
        (("eval(pm.environment.get('helpers'))", ""), "a"),
        (("pm.require('npm:left-pad').check()", ""), "ab"),
        (("if (mystery()) postman.setNextRequest(pm.info.requestName)", ""), "ab"),
        (
            (
                "pm.globals.set('f', pm.response.text() + 'postman.setNextRequest(null)')",
                "eval(pm.globals.get('f'))",
                "",
            ),
            "ab",
        ),
    ],
)
def test_an_untranslated_jump_holds_back_what_it_might_have_passed_over(postman, server, scripts, sent):
    assert postman(*chain(*scripts)).run().code == 1
    assert "".join(server.targets).replace("/", "") == sent


@pytest.mark.parametrize("jump", ["postman.setNextRequest('c')", IF_DONE + "postman.setNextRequest('c')"])
@pytest.mark.parametrize(
    "use", [{"url": "{{base}}/{{id}}"}, {"test": "pm.expect(pm.globals.get('id')).to.eql(7)"}]
)
def test_a_step_fails_without_a_variable_whose_step_was_jumped_over(postman, server, jump, use):
    server.on("/a", Reply({"done": True}))
    items = (*chain(jump, "pm.globals.set('id', pm.response.json().id)"), request("c", **use))
    assert postman(*items).run().code == 1


def test_a_jump_goes_by_the_value_that_a_variable_had(postman, server):
    script = "if (!pm.globals.get('seen')) { pm.globals.set('seen', true); postman.setNextRequest('c') }"
    assert (postman(*chain(script, "", "")).run().code, server.targets) == (0, ["/a", "/c"])


def test_a_failed_step_does_not_let_through_what_it_would_have_stopped(postman, server):
    server.on("/a", Reply({}, 500))
    postman(*chain("if (pm.response.code !== 200) postman.setNextRequest(null)", "")).run()
    assert set(server.targets) == {"/a"}


@pytest.mark.parametrize(("options", "sent"), [((), ["/b"]), (("--var", "mode=full"), ["/a", "/b"])])
def test_a_request_that_skips_itself(postman, server, options, sent):
    before = "if (pm.environment.get('mode') !== 'full') pm.execution.skipRequest()"
    items = (request(before=before), request(url="{{base}}/b"))
    assert postman(*items, variable=[{"key": "mode", "value": "quick"}]).run(*options).code == 0
    assert server.targets == sent


POLL = """
    const tries = pm.globals.get('tries') || 0, job = pm.response.json()
    if (job.state === 'running' && tries < 5) {
        pm.globals.set('tries', tries + 1)
        setTimeout(() => {}, 10)
        postman.setNextRequest(pm.info.requestName)
    } else {
        pm.globals.unset('tries')
        pm.test('done', () => pm.expect(job.state).to.eql('done'))
    }
"""


def test_a_request_that_repeats_itself_is_polled(postman, server):
    server.on("/a", Reply({"state": "running"}), Reply({"state": "running"}), Reply({"state": "done"}))
    assert postman(*chain(POLL, "")).run().code == 0
    assert server.targets == ["/a", "/a", "/a", "/b"]


RUNNING, DONE = Reply({"state": "running"}), Reply({"state": "done"})
IS_OK = "pm.test('ok', () => pm.response.to.have.status(200));"


@pytest.mark.parametrize(
    ("replies", "code", "tries"),
    [
        ([RUNNING, Reply({"state": "running"}, 202), DONE], 1, 2),
        ([RUNNING, Reply("no JSON"), DONE], 1, 2),
        ([RUNNING, Reply({"state": "failed"}), DONE], 1, 2),
        ([*[RUNNING] * 5, DONE], 0, 6),
        ([*[RUNNING] * 6, DONE], 1, 6),
    ],
)
def test_polling_judges_every_response_and_keeps_the_limit_on_tries(postman, server, replies, code, tries):
    server.on("/a", *replies)
    assert (postman(*chain(IS_OK + POLL)).run().code, len(server.targets)) == (code, tries)


def test_polling_waits_out_a_status_that_the_script_allows_for(postman, server):
    server.on("/a", Reply({}, 404), DONE)
    script = "if (pm.response.code !== 200) postman.setNextRequest('a')"
    assert (postman(*chain(script)).run().code, server.targets) == (0, ["/a", "/a"])


def test_tries_that_are_counted_before_the_request_are_a_todo(postman):
    before = "pm.globals.set('tries', pm.globals.get('tries') + 1)"
    script = "if (pm.response.code === 202 && pm.globals.get('tries') < 3) postman.setNextRequest('a')"
    step = postman(*chain(script, before=before)).step
    assert ("poll" in step, "todo" in step) == (False, True)


def test_a_write_is_not_polled(postman):
    step = postman(*chain(POLL, method="POST")).step
    assert ("poll" in step, "todo" in step) == (False, True)


LOGIN = """
    if (!pm.environment.get('token') || Date.now() > pm.environment.get('expires')) {
        pm.sendRequest({
            url: pm.variables.get('base') + '/token',
            method: 'POST',
            header: {'X-App': 'shop'},
            body: {mode: 'urlencoded', urlencoded: [{key: 'client_secret', value: 'made-up-secret'}]},
        }, (error, response) => {
            if (error) { console.log(error); return }
            pm.test('logs in', () => pm.expect(response).to.have.property('code', 200))
            pm.environment.set('token', response.json().token)
            pm.environment.set('expires', Date.now() + response.json().seconds * 1000)
        })
    }
"""


@pytest.mark.parametrize(
    ("seconds", "sent"), [(600, ["/token", "/a", "/b"]), (-1, ["/token", "/a", "/token", "/b"])]
)
def test_a_token_is_fetched_when_the_script_would_have(postman, server, seconds, sent):
    server.on("/token", Reply({"token": "tok-123456", "seconds": seconds}))
    auth = {"type": "bearer", "bearer": {"token": "{{token}}"}}
    result = postman(*chain("", ""), auth=auth, event=[{"listen": "prerequest", "script": {"exec": LOGIN}}])
    assert (result.run().code, server.targets) == (0, sent)
    login = server.requests[0]
    assert (login.body, login.header("Authorization")) == (b"client_secret=made-up-secret", None)
    assert server.last.header("Authorization") == "Bearer tok-123456"
    assert "made-up-secret" not in result.text


def test_a_scripts_request_sends_the_values_that_the_step_has(postman, server):
    server.on("/new", Reply({"id": 7}))
    before = """
        const name = 'n' + Math.floor(Math.random() * 1e9)
        pm.variables.set('name', name)
        const body = {mode: 'raw', raw: JSON.stringify({name, on: true})}
        pm.sendRequest({url: `${pm.variables.get('base')}/new`, method: 'POST', body}, (_, made) => {
            pm.variables.set('id', made.json().id)
        })
    """
    assert postman(request(url="{{base}}/{{id}}/{{name}}", before=before)).run().code == 0
    assert server.last.target == f"/7/{server.requests[0].json['name']}"


@pytest.mark.parametrize(("stored", "code"), [("Lamp", 0), ("Desk", 1)])
def test_a_request_after_the_response_is_checked_against_it(postman, server, stored, code):
    server.on("/a", Reply({"id": 7, "name": "Lamp"}))
    server.on("/things/7", Reply({"name": stored}))
    test = """
        const made = pm.response.json()
        pm.sendRequest(pm.variables.get('base') + '/things/' + made.id, (error, found) => {
            pm.test('is stored', () => pm.expect(found.json().name).to.eql(made.name))
        })
    """
    result = postman(request(test=test))
    assert (result.run().code, server.targets) == (code, ["/a", "/things/7"])
    assert "todo" not in result.text
