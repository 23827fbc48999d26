import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from support import Reply, verdict

from wasptui.core.secrets.masker import MASK, Masker
from wasptui.core.secrets.names import is_credential_name

VALUE = "zq81-Xv7w-unique"


@pytest.mark.parametrize("secret", ["p+ss:w%rd", 'a "b" <é> \\ &/', VALUE])
@pytest.mark.parametrize(
    "encode",
    [
        str,
        quote,
        quote_plus,
        lambda text: quote(quote(text, safe=""), safe=""),
        lambda text: json.dumps(text)[1:-1],
        lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
        html.escape,
        lambda text: base64.b64encode(text.encode()).decode().rstrip("="),
    ],
)
def test_raw_and_encoded_forms(secret, encode):
    masker = Masker()
    masker.add(secret)
    assert masker.mask(f"before {encode(secret)} after") == f"before {MASK} after"


def test_a_short_secret_is_not_found_inside_other_words():
    masker = Masker()
    masker.add("0042")
    assert masker.mask("pin 0042, order 100425") == f"pin {MASK}, order 100425"


def test_a_preview_is_masked_before_it_is_cut():
    masker = Masker()
    masker.add(VALUE)
    assert VALUE[:4] not in masker.preview("x" * 10 + VALUE, limit=20)


@pytest.mark.parametrize("name", ["token", "accessToken", "X-Api-Key", "client_secret", "password2", "sid"])
def test_credential_names(name):
    assert is_credential_name(name)


@pytest.mark.parametrize("name", ["user_id", "author", "token_type", "max_tokens", "passed", "key"])
def test_ordinary_names(name):
    assert not is_credential_name(name)


@pytest.mark.parametrize(
    ("step", "reply"),
    [
        ({"extract": {"token": "v"}}, Reply({"v": VALUE})),
        ({"extract": {"v": "v"}, "secret": ["v"]}, Reply({"v": VALUE})),
        ({}, Reply({"data": {"access_token": VALUE}})),
        ({}, Reply(f"<password>{VALUE}</password>")),
        ({}, Reply(VALUE, headers={"Set-Cookie": f"sid={VALUE}; Path=/"})),
        ({"headers": {"Authorization": f"Bearer {VALUE}"}}, Reply(VALUE)),
        ({"headers": {"X-Api-Key": VALUE}}, Reply(VALUE)),
        ({"query": {"api_key": VALUE}}, Reply(VALUE)),
        ({"form": {"password": VALUE}}, Reply(VALUE)),
        ({"json": {"password": VALUE}}, Reply(VALUE)),
    ],
)
async def test_a_credential_is_masked_in_its_own_step(project, server, claude, step, reply):
    server.on("/", reply)
    claude.answers(verdict("fail", f"It holds {VALUE}."))
    judged = await project.run({**step, "assert": "it is fine"})
    checked = await project.run({**step, "check": "body is empty"})
    for shown in (claude.prompts[0], judged.errors, checked.errors):
        assert MASK in shown
        assert VALUE not in shown
    assert VALUE not in repr((judged.report, checked.report))


async def test_a_value_that_a_later_step_sends_as_a_credential_is_masked_at_once(project, server):
    server.on("/", Reply({"v": VALUE}))
    ran = await project.run({"extract": {"v": "v"}}, {"url": "/<<typo>>", "headers": {"X-Api-Key": "<<v>>"}})
    assert ran.steps[0]["extracted"] == {"v": MASK}


async def test_masking_changes_neither_requests_nor_checks(project, server):
    server.on("/", Reply({"token": VALUE}))
    ran = await project.run(
        {"extract": {"token": "token"}},
        {"headers": {"Authorization": "Bearer <<token>>"}, "check": f"$.token == '{VALUE}'"},
    )
    assert (ran.outcomes, server.last.header("Authorization")) == (["passed"] * 2, f"Bearer {VALUE}")


def test_many_secrets_that_end_alike_are_each_masked():
    masker, secrets = Masker(), [f"key{number}-region-eu-west" for number in range(1000)]
    masker.add(secrets)
    assert masker.mask(f"a {secrets[7]} b {secrets[999]}") == f"a {MASK} b {MASK}"
    assert masker.mask("keyX-region-eu-west") == "keyX-region-eu-west"
