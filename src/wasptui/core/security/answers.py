"""Comparing a probe's answer with the suite's own. A 200 alone proves nothing: it may be a login page."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from wasptui.core import values
from wasptui.core.model.messages import Response
from wasptui.core.security.effects import json_of

type Path = tuple[str | int, ...]

_ERROR_KEYS = ("error", "errors", "error_code", "errorCode")
_COMPARED_VALUES = 5000


def is_success(response: Response | None) -> bool:
    return response is not None and 200 <= response.status < 300


def is_refusal(response: Response) -> bool:
    """With a status, or in the body of a 200."""
    if not is_success(response):
        return response.status in (401, 403, 404, 407) or 300 <= response.status < 400
    body = json_of(response)
    if not isinstance(body, dict):
        return False
    return (
        (any(map(body.get, _ERROR_KEYS)) and not any(_scalars(body.get("data")).values()))
        or any(body.get(key) is False for key in ("ok", "success"))
        or any(body.get(key) in (401, 403, "error", "fail") for key in ("code", "status", "statusCode"))
    )


def is_gone(answer: Response | None) -> bool:
    return answer is not None and answer.status in (404, 410)


def nodes(value: Any) -> Iterator[tuple[Path, Any]]:
    """Every value in a document, the shallowest first."""
    level: list[tuple[Path, Any]] = [((), value)]
    while level:
        yield from level
        level = [
            ((*path, key), item)
            for path, node in level
            if isinstance(node, dict | list)
            for key, item in (node.items() if isinstance(node, dict) else enumerate(node))
        ]


def objects(value: Any) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Every object in a document. It is far quicker than `nodes` on a large one."""
    pending: list[tuple[Path, Any]] = [((), value)]
    while pending:
        path, node = pending.pop()
        if isinstance(node, dict):
            yield path, node
        items = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
        pending += reversed([((*path, key), item) for key, item in items if isinstance(item, dict | list)])


def _scalars(value: Any) -> dict[Path, Any]:
    found: dict[Path, Any] = {}
    for path, node in nodes(value):
        if node is not None and not isinstance(node, dict | list):
            found[path] = node
            if len(found) == _COMPARED_VALUES:
                break
    return found


def holds_data(response: Response) -> bool:
    """An empty list looks the same whoever it is for."""
    body = json_of(response)
    if body is None:
        return bool(response.content.strip())
    return any(value and not isinstance(value, bool) for value in _scalars(body).values())


def is_served(own: Response, answer: Response) -> bool:
    """Whether the answer gives the same kind of data as the suite's own."""
    if not is_success(answer) or (is_refusal(answer) and not is_refusal(own)):
        return False
    if not own.content or own.content == answer.content:
        return own.status == answer.status
    if json_of(own) is None:
        return _is_same_text(own, answer)
    wanted, given = (
        {tuple(key for key in path if isinstance(key, str)) for path in _scalars(json_of(each))}
        for each in (own, answer)
    )
    # Counts and links around an empty list are no data.
    deepest = {path for path in wanted if len(path) == max(map(len, wanted))} if len(wanted) < 200 else wanted
    is_list_empty = any(path[0] not in {each[0] for each in given if each} for path in deepest if path)
    return len(wanted & given) * 2 >= len(wanted) and not is_list_empty and json_of(answer) is not None


def is_same_data(own: Response, answer: Response) -> bool:
    """Whether most of the values are equal too."""
    if not is_served(own, answer):
        return False
    mine, theirs = _scalars(json_of(own)), _scalars(json_of(answer))
    ids = (path for path in mine if path[-1:] in (("id",), ("uuid",)))
    if (first_id := next(ids, None)) and mine[first_id] != theirs.get(first_id):
        return False
    texts = [path for path, value in mine.items() if not isinstance(value, bool)]
    return sum(mine[path] == theirs.get(path) for path in texts) >= 0.8 * len(texts)


def _is_same_text(own: Response, answer: Response) -> bool:
    if own.media_type != answer.media_type or len(own.hops) != len(answer.hops):
        return False
    mine, theirs = (set(re.findall(r"\w+", each.text[:200_000])) for each in (own, answer))
    return len(mine & theirs) >= 0.95 * len(mine | theirs)


def is_same_object(known: Mapping[str, Any], seen: Mapping[str, Any]) -> bool:
    """For two objects with one id: an order and a product may both be number 1."""
    fields = [key for key, value in seen.items() if not isinstance(value, dict | list)]
    common = [key for key in fields if key in known]
    equal = sum(values.equal(known[key], seen[key]) for key in common)
    return len(common) * 2 >= min(len(fields), len(known)) and equal >= max(2, 0.7 * len(common))
