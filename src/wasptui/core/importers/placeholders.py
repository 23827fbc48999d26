"""Variables in text that is still being decoded.

An importer marks them with a character that no text can hold. Whatever else looks like `<<this>>` after
the decoding is then known to be literal.
"""

import re

from wasptui.core.expressions import template

_EDGE = "\udbff"
MARK = re.compile(rf"{_EDGE}(\$?{template.NAME}(?: \| raw)?){_EDGE}")
BRACES = re.compile(r"\{\{[ \t]*+([^{}\"\n]{1,200}?)[ \t]*\}\}")


def mark(name: str, raw: bool = False) -> str:
    return f"{_EDGE}{name} | raw{_EDGE}" if raw else f"{_EDGE}{name}{_EDGE}"


def as_template(text: str) -> str:
    return "".join(
        f"<<{part}>>" if at % 2 else template.quote(part) for at, part in enumerate(MARK.split(text))
    )


def shown(text: str) -> str:
    return MARK.sub(r"<<\1>>", text)


_NUMBER, _UUID = mark("$random_int"), mark("$uuid")
# What other tools make up afresh for each request, by a pattern for its name.
_DYNAMIC = {
    r"guid|uuid|randomuuid|random\.uuid": _UUID,
    r"timestamp": mark("$timestamp"),
    r"isotimestamp|datetime iso8601|randomdaterecent": mark("$now"),
    r"randomint|random\.integer|randomprice|randombankaccount": _NUMBER,
    r"random\.?(example)?email": f"user{_NUMBER}@example.test",
    r"randomusername": f"user{_NUMBER}",
    r"randompassword": f"Pw-{_UUID}",
    r"random(first|last|full|company|product|file)name|random(lorem)?(word|slug)s?|randomnoun": f"name{_NUMBER}",
    r"randomlorem\w+|randomphrase|randomcatchphrase": f"Some text {_NUMBER}",
    r"randomurl": f"https://example.test/{_NUMBER}",
}


def dynamic(name: str) -> str | None:
    """What stands in for `$guid` and its kind."""
    found = (text for pattern, text in _DYNAMIC.items() if re.fullmatch(rf"\$(?:{pattern})", name.lower()))
    return next(found, None)
