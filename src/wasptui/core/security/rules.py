"""What each rule looks for, and its category in the OWASP API Security Top 10 of 2023."""

from typing import NamedTuple

_OBJECT = "API1:2023 Broken Object Level Authorization"
_AUTHENTICATION = "API2:2023 Broken Authentication"
_PROPERTY = "API3:2023 Broken Object Property Level Authorization"
_CONFIGURATION = "API8:2023 Security Misconfiguration"


class Rule(NamedTuple):
    """A kind of finding."""

    title: str
    owasp: str
    advice: str


RULES = {
    "no-auth": Rule(
        "It works with no credentials",
        _AUTHENTICATION,
        'Ask for credentials here. If anyone may do this, give the step security = { public = "why" }.',
    ),
    "bad-token": Rule(
        "It takes credentials that are not valid",
        _AUTHENTICATION,
        "Verify the credentials on every request: a JWT's signature too, with an algorithm that the server fixes.",
    ),
    "other-user": Rule(
        "Another user reaches this user's data",
        _OBJECT,
        "Check that the thing belongs to the caller, and not only that the caller is logged in.",
    ),
    "server-error": Rule(
        "Bad input breaks the server",
        _CONFIGURATION,
        "Validate the input and answer 4xx. Keep stack traces in the server's log.",
    ),
    "cors": Rule(
        "Any site may read it with the user's credentials",
        _CONFIGURATION,
        "Compare Origin with a list of your own sites before you send it back.",
    ),
    "password-hash": Rule(
        "The answer holds a password or its hash",
        _PROPERTY,
        "List the fields that the answer may have, and leave this one out.",
    ),
    "exposed-key": Rule(
        "The answer holds a secret key",
        _PROPERTY,
        "Leave the key out of the answer, and replace it.",
    ),
    "cookie-flags": Rule(
        "A session cookie lacks a flag",
        _CONFIGURATION,
        "Set HttpOnly on it and, over https, Secure.",
    ),
}
