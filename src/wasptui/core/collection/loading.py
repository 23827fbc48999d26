"""From a collection's text to its model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wasptui.core import values
from wasptui.core.collection import format
from wasptui.core.expressions.checks import parse_check
from wasptui.core.files import read_text
from wasptui.core.model import shapes
from wasptui.core.model.shapes import listed
from wasptui.core.model.source import Source
from wasptui.core.model.steps import (
    Body,
    Collection,
    Inconclusive,
    Mock,
    Pages,
    Pairs,
    Pin,
    Poll,
    Settings,
    Step,
)
from wasptui.core.protocols.kinds import kind_of, sends
from wasptui.core.protocols.listening import listen_of


def load_collection(path: Path) -> Collection:
    return parse_collection(Source(path, read_text(path)))


def parse_collection(source: Source, data: dict[str, Any] | None = None) -> Collection:
    """Raises LoadError with every problem in the file. `data` saves parsing the text again."""
    data = source.parse() if data is None else data
    shapes.validate(source, data, format.COLLECTION)
    return build_collection(source, data)


def build_collection(
    source: Source, data: dict[str, Any], built: Mapping[int, Step] | None = None
) -> Collection:
    """The data must already have passed `format.COLLECTION`."""
    return Collection(
        source=source,
        name=data.get("name") or source.path.stem,
        base_url=data.get("base_url"),
        origins=listed(data.get("origins")),
        tags=listed(data.get("tags")),
        needs=listed(data.get("needs")),
        data=data.get("data"),
        confined=data.get("confined", False),
        exclusive=data.get("exclusive", False),
        vars=shapes.dates_as_text(data.get("vars", {})),
        headers=pairs(data.get("headers")),
        settings=settings(data),
        steps=tuple(
            (built or {}).get(index) or build_step(index, step)
            for index, step in enumerate(data.get("step", ()))
        ),
        sent={key: value for key, value in data.items() if key in format.SENT_HEAD_KEYS},
        written={key: value for key, value in data.items() if key != "step"},
    )


def build_step(index: int, data: dict[str, Any]) -> Step:
    """The table must already have passed `format.STEP`."""
    kind = kind_of(data) if sends(data) else None
    listen = listen_of(data)
    pin, mock, unsure = data.get("pin"), data.get("mock"), data.get("inconclusive")
    return Step(
        index=index,
        kind=kind.name if kind else None,
        name=data.get("name") or (kind.summary(data) if kind else _summary_of_unsent(data)),
        method=kind.method(data) if kind else method_of(data),
        url=data.get("url", "").strip(),
        query=pairs(data.get("query")),
        headers=pairs(data.get("headers")),
        body=_body(data),
        check=listed(data.get("check")),
        assertion=data.get("assert"),
        pin=pin and Pin(pin["for"], listed(pin["check"])),
        extract=data.get("extract", {}),
        collect=data.get("collect", {}),
        set=shapes.dates_as_text(data.get("set", {})),
        when=data.get("when"),
        delay=data.get("delay", 0),
        for_each=shapes.dates_as_text(data.get("for_each", {})),
        pages=Pages(**_with_condition(data["pages"])) if "pages" in data else None,
        sends_cookies=data.get("cookies", True),
        secret=listed(data.get("secret")),
        settings=settings(data),
        poll=Poll(**_with_condition(data["poll"])) if "poll" in data else None,
        stream=data["stream"]["events"] if "stream" in data and not listen else None,
        listen=listen,
        skip="the step says to skip it" if data.get("skip") in (True, "") else data.get("skip") or None,
        inconclusive=unsure and Inconclusive(unsure["if"], unsure["reason"]),
        todo=listed(data.get("todo")),
        always=data.get("always", False),
        mock=_mock(mock) if mock is not None and mock.get("enabled", True) else None,
        sent={key: value for key, value in data.items() if key in format.SENT_STEP_KEYS},
        written=data,
    )


def method_of(step: dict[str, Any]) -> str:
    if not sends(step) and step.keys() & {"set", "check", "assert", "todo"}:
        return "SET" if "set" in step else "CHECK"
    return kind_of(step).method(step)


def _summary_of_unsent(step: dict[str, Any]) -> str:
    if "set" in step:
        return f"set {', '.join(step['set'])}"
    if not step.keys() & {"check", "assert"}:
        return "todo"
    names = (name for text in listed(step.get("check")) for name in parse_check(text).variables)
    return f"check {', '.join(dict.fromkeys(names))}"


def _with_condition(data: dict[str, Any]) -> dict[str, Any]:
    return {"condition" if key == "while" else key: value for key, value in data.items()}


def settings(data: dict[str, Any]) -> Settings:
    return Settings(*map(data.get, Settings._fields))


def pairs(table: dict[str, Any] | None) -> Pairs:
    if not table:
        return ()
    return tuple(
        (name, values.as_text(shapes.dates_as_text(item)))
        for name, value in table.items()
        for item in listed(value)
    )


def _body(data: dict[str, Any]) -> Body | None:
    for kind in format.BODY_KEYS:
        if kind in data:
            return Body(kind, pairs(data[kind]) if kind == "form" else shapes.dates_as_text(data[kind]))
    return None


def _mock(data: dict[str, Any]) -> Mock:
    return Mock(data.get("status", 200), pairs(data.get("headers")), _body(data), data.get("note"))
