"""A collection, as the engine sees it. Text still holds its variables."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from wasptui.core import values
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import Check, as_check, optional_variables, parse_check
from wasptui.core.expressions.paths import parse_extraction, variables_in_extraction
from wasptui.core.model.frozen import frozen
from wasptui.core.model.source import KeyPath, Source
from wasptui.core.secrets.literals import Literal, find_literals
from wasptui.core.secrets.names import is_credential_header

Pairs = tuple[tuple[str, str], ...]


class Settings(NamedTuple):
    """What an environment, a collection and a step may each set. None leaves it to the next one out."""

    retries: int | None = None
    timeout: float | None = None
    follow_redirects: bool | None = None
    auth: dict[str, Any] | None = None
    retry_writes: bool | None = None

    def over(self, outer: Settings) -> Settings:
        if self == NO_SETTINGS:
            return outer
        merged: list[Any] = [far if near is None else near for near, far in zip(self, outer, strict=True)]
        return Settings(*merged)


VARIABLE_KEYS = ("set", "extract", "collect")  # those by which a step gives variables
HELD_BY_TODO = (
    "its request depends on a todo"  # the `skip` that an import writes, and that goes with the last todo
)
NO_SETTINGS = Settings()
DEFAULT_SETTINGS = Settings(retries=2, timeout=30, follow_redirects=False)


class Body(NamedTuple):
    """A body as it is written."""

    kind: str  # the key that gave it, such as json
    content: Any


class Mock(NamedTuple):
    """A response to use instead of sending."""

    status: int
    headers: Pairs
    body: Body | None
    note: str | None


class Pin(NamedTuple):
    """Exact checks that stand in for a sentence."""

    sentence: str
    checks: tuple[str, ...]


class Poll(NamedTuple):
    """How often, and for how long, to send again. In seconds."""

    every: float = 1
    timeout: float = 60
    condition: str | None = None  # `while`


class Inconclusive(NamedTuple):
    """A response that fails the step's checks and yet shows no fault."""

    condition: str  # `if`
    reason: str


class Pages(NamedTuple):
    """How to get from one page to the next. The values are extractions."""

    next: str | None = None
    query: Mapping[str, str] = frozendict()
    vars: Mapping[str, str] = frozendict()
    condition: str | None = None  # `while`
    max: int = 100

    @property
    def extractions(self) -> list[str]:
        return [*filter(None, [self.next]), *self.query.values(), *self.vars.values()]


class Listen(NamedTuple):
    """What a step waits for on a socket, or on a stream that stays open."""

    opens: bool  # it has a URL; otherwise it goes on with one that an earlier step has opened
    name: str | None = None
    messages: int = 0
    until: str | None = None  # a check on each message
    wait: float = 0  # seconds to go on listening
    closes: bool = False


class PlacedCheck(NamedTuple):
    """A check, and where it is written."""

    check: Check
    key: KeyPath  # inside the step


@frozen
class Step:
    """One step of a collection."""

    index: int
    kind: str | None  # the name of its StepKind; None for a step that only sets and checks
    name: str
    method: str
    url: str
    query: Pairs
    headers: Pairs
    body: Body | None
    check: tuple[str, ...]
    assertion: str | None
    pin: Pin | None
    extract: dict[str, str]
    collect: dict[str, str]
    set: dict[str, Any]
    when: str | None
    delay: float
    for_each: dict[str, Any]
    pages: Pages | None
    sends_cookies: bool
    secret: tuple[str, ...]
    settings: Settings
    poll: Poll | None
    stream: int | None  # how many events to read
    listen: Listen | None
    skip: str | None
    inconclusive: Inconclusive | None
    todo: tuple[str, ...]  # each says what is left to do; any further lines are the source
    always: bool
    mock: Mock | None  # None too while it is switched off
    sent: dict[str, Any] = field(repr=False)  # the keys that make its request
    written: dict[str, Any] = field(repr=False)  # the step's table, as in the file

    @cached_property
    def fingerprint(self) -> str:
        """Equal for steps that are written alike. Unlike ==, it tells 1 from true."""
        return repr(self.written)

    @cached_property
    def sentence(self) -> str | None:
        """The assertion, if it is English and not a check."""
        return None if self.assertion is None or as_check(self.assertion) else self.assertion

    @property
    def is_pinned(self) -> bool:
        return self.pin is not None and self.pin.sentence == self.sentence

    @cached_property
    def checks(self) -> tuple[PlacedCheck, ...]:
        """Every exact check in force: the step's own, an `assert` that is one, and a current pin's."""
        texts: list[tuple[str, KeyPath]] = [(text, ("check", at)) for at, text in enumerate(self.check)]
        if self.assertion and not self.sentence:
            texts.append((self.assertion, ("assert",)))
        if self.pin and self.is_pinned:
            texts += ((text, ("pin", "check", at)) for at, text in enumerate(self.pin.checks))
        return tuple(PlacedCheck(parse_check(text), key) for text, key in texts)

    @cached_property
    def body_to_send(self) -> Body | None:
        """JSON that holds no variable is written out only once."""
        if self.body and self.body.kind == "json" and not any(template.markers_in(self.body.content)):
            return Body("encoded json", values.dumps(template.render_value(self.body.content, str)))
        return self.body

    @property
    def gives(self) -> dict[str, str]:
        """The variables that it leaves for later steps, each with how it is made."""
        if not (self.set or self.collect):
            return self.extract
        return {name: values.as_text(value) for name, value in self.set.items()} | self.extract | self.collect

    @property
    def todo_titles(self) -> list[str]:
        return [f"todo: {each.strip().partition('\n')[0]}" for each in self.todo]

    @property
    def is_looped(self) -> bool:
        return bool(self.for_each or self.pages)

    @property
    def loop_variables(self) -> tuple[str, ...]:
        return (*self.for_each, *(self.pages.vars if self.pages else ()))

    def _judging(self) -> tuple[list[Check], list[str]]:
        """The checks and the extractions that are evaluated once the response is there."""
        checks, paths = (
            [placed.check for placed in self.checks],
            [*self.extract.values(), *self.collect.values()],
        )
        if self.pages:
            checks += [parse_check(self.pages.condition)] if self.pages.condition else []
            paths += self.pages.extractions
        if self.poll and self.poll.condition:
            checks.append(parse_check(self.poll.condition))
        if self.inconclusive:
            checks.append(parse_check(self.inconclusive.condition))
        if self.listen and self.listen.until:
            checks.append(parse_check(self.listen.until))
        return checks, paths

    @cached_property
    def judging_variables(self) -> tuple[str, ...]:
        checks, paths = self._judging()
        names = [name for check in checks for name in check.variables]
        names += (name for path in paths for name in variables_in_extraction(path))
        return tuple(dict.fromkeys((*names, *template.variables(self.sentence))))

    @cached_property
    def optional_variables(self) -> list[str]:
        """The judging variables that may have no value."""
        checks, paths = self._judging()
        return optional_variables(
            (*checks, *map(parse_extraction, paths), *template.markers_in(self.sentence))
        )

    @cached_property
    def flow_variables(self) -> tuple[str, ...]:
        """Those that `when`, `for_each` and `set` use."""
        condition = parse_check(self.when).variables if self.when else ()
        return (*condition, *template.variables((*self.for_each.values(), *self.set.values())))

    @cached_property
    def literals(self) -> list[Literal]:
        """The credentials that are typed into it."""
        return find_literals(self.sent)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """As they are written, with any fields."""
        sending = template.variables((self.sent, self.mock))
        return tuple(dict.fromkeys((*self.flow_variables, *sending, *self.judging_variables)))


@frozen
class Collection:
    """One file: steps that run in order, and what they share."""

    source: Source = field(repr=False)
    name: str
    base_url: str | None
    origins: tuple[str, ...]
    tags: tuple[str, ...]
    needs: tuple[str, ...]
    data: str | None
    exclusive: bool
    confined: bool
    vars: dict[str, Any]
    headers: Pairs
    settings: Settings
    steps: tuple[Step, ...]
    sent: dict[str, Any] = field(repr=False)  # the keys that go into its steps' requests
    written: dict[str, Any] = field(repr=False)  # the file's keys, without its steps

    @property
    def path(self) -> Path:
        return self.source.path

    @cached_property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def may_call(self) -> bool:
        """A quick look at its text, which spares most files the search for calls."""
        return "|" in self.source.text or re.search(r"\((?<=\w\()", self.source.text) is not None

    def line_of(self, step: Step, *key: str | int) -> int:
        return self.source.line_of(("step", step.index, *key))

    def headers_for(self, step: Step) -> Pairs:
        if not self.headers:
            return step.headers
        if "headers" not in step.written:
            return self.headers + step.headers
        own = {name.lower() for name in step.written.get("headers", ())}  # an empty list takes one off
        return (*(pair for pair in self.headers if pair[0].lower() not in own), *step.headers)

    @property
    def literals(self) -> list[Literal]:
        """The credentials that are typed into its head and its steps."""
        return [*find_literals(self.sent), *(each for step in self.steps for each in step.literals)]

    @cached_property
    def used_names(self) -> frozenset[str]:
        """The variables that its head and its steps use."""
        names = (*template.variables(self.written), *(name for step in self.steps for name in step.variables))
        return frozenset((*names, *(name.partition(".")[0] for name in names)))

    @cached_property
    def secret_names(self) -> frozenset[str]:
        """Variables that are declared secret or are sent as a credential, known before any is printed."""
        declared = (name for step in self.steps for name in step.secret)
        sent = credential_variables([self.sent, *(step.sent for step in self.steps)])
        return frozenset((*declared, *sent))


def credential_variables(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from credential_variables(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, dict | list):
                yield from credential_variables(item)
            elif isinstance(item, str) and (is_credential_header(key) or _is_key_value(value, key)):
                names = (marker.name for marker in template.markers_in(item))
                yield from (name for name in names if name and not name.startswith("$"))


def _is_key_value(table: dict[str, Any], key: str) -> bool:
    return key == "value" and table.get("type") == "api_key"
