"""AWS signatures, checked by a verifier that shares no code with the signer and agrees with curl."""

import hashlib
import hmac
import re
import subprocess
from urllib.parse import quote, unquote

import pytest
from support.programs import program

AUTH = {"type": "aws_sigv4", "access_key": "AKID", "secret_key": "not/a+real/key", "region": "eu-west-1"}


def is_signed(seen):
    scope, names, signature = re.fullmatch(
        r"AWS4-HMAC-SHA256 Credential=AKID/(\S+), SignedHeaders=(\S+), Signature=(\w+)",
        seen.header("Authorization"),
    ).groups()
    path, _, query = seen.target.partition("?")
    pairs = sorted(
        [quote(unquote(part), safe="") for part in pair.partition("=")[::2]]
        for pair in query.split("&")
        if pair
    )
    canonical = [
        seen.method,
        quote(unquote(path)) if "/s3/" in scope else quote(path),
        "&".join(map("=".join, pairs)),
        "".join(f"{name}:{','.join(seen.all(name))}\n" for name in names.split(";")),
        names,
        hashlib.sha256(seen.body).hexdigest(),
    ]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    key = f"AWS4{AUTH['secret_key']}".encode()
    for part in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{seen.header('X-Amz-Date')}\n{scope}\n{digest}"):
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex() == signature


def test_the_verifier_agrees_with_curl(server):
    for key in (AUTH["secret_key"], "another"):
        options = ["-qsS", "--aws-sigv4", "aws:amz:eu-west-1:sqs", "-u", f"AKID:{key}", "-d", "x=1"]
        subprocess.run([program("curl"), *options, f"{server.url}/a?b=1"], check=True, capture_output=True)
    assert list(map(is_signed, server.requests)) == [True, False]


@pytest.mark.parametrize("service", ["execute-api", "s3"])
async def test_requests_are_signed(project, server, service):
    await project.run(
        {},
        {"url": "/a b/é?z=1&a=x/y:z&flag&a-b=2", "query": {"q": "a+b c", "list": [2, 1]}},
        {"url": "/year=2027/a+b(1)@x.txt"},
        {
            "method": "POST",
            "json": {"é": 1},
            "headers": {"X-Amz-Target": "Shop.Get", "X-Amz-Meta": ["b", "a"]},
        },
        auth=AUTH | {"service": service, "session_token": "temporary"},
    )
    assert list(map(is_signed, server.requests)) == [True] * 4
    assert server.last.header("X-Amz-Security-Token") == "temporary"
