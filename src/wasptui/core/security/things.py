"""What this run has made, and at which addresses. Nothing else is changed by a probe."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urljoin

from wasptui.core import values
from wasptui.core.errors import StepError
from wasptui.core.generation.naming import singular, split_words
from wasptui.core.model.messages import Response, header
from wasptui.core.protocols.network import urls
from wasptui.core.security import effects
from wasptui.core.security.answers import Path, is_same_object, objects
from wasptui.core.security.subject import Address, Subject, address_of, plain

_ID_WORDS = (
    "id",
    "uuid",
    "guid",
    "pk",
    "iid",
    "slug",
    "number",
    "key",
    "name",
    "username",
    "login",
    "sku",
    "code",
)
_ENVELOPES = ("data", "result", "item", "payload", "body")
_OWN_LINKS = ("url", "self", "href", "uri")
_LOCATION = "@location"  # in place of a key, for an id that only that header gives
_MAKES = re.compile(r"\{\s*(?:\w+\s*:\s*)?(?:create|add|new|place|insert)")


@dataclass(eq=False)
class Thing:
    """One that a step of this run has made."""

    maker: Subject
    fields: dict[str, Any]  # as they were last seen
    ids: dict[str, str]  # by key, those of them that the suite has taken or chosen
    link: Address | None  # where its maker's answer says that it is
    address: Address | None = None  # once a step has used it
    key: str | None = None  # of the id that the address ends in
    remover: Subject | None = None  # the suite's own DELETE, once that has passed
    is_readable: bool = False  # a GET of its address has passed
    is_changed: bool = False  # by a probe

    @property
    def is_surely_new(self) -> bool:
        """A POST that answers 200 may have found one that was there."""
        return self.maker.response.status == 201 or self.remover is not None

    def variable(self, key: str) -> str | None:
        """The one that the suite keeps this id in."""
        assert self.maker.result
        taken = {each.name: each.value for each in self.maker.result.extractions}
        known = self.maker.values_in(self.maker.step.body) | taken
        return next((name for name, value in known.items() if values.as_text(value) == self.ids[key]), None)

    def address_of_copy(self, answer: Response) -> Address | None:
        """Of the thing that a repeat of its maker's request has made."""
        if self.key == _LOCATION or not self.address:
            link = _location(self.maker, answer)
            return link if link and self.link and link[:-1] == self.link[:-1] else None
        found = (
            _object_in(answer, self.maker).get(self.key or "") if answer.content else self.ids[self.key or ""]
        )
        return (*self.address[:-1], urls.encode(values.as_text(found))) if _is_id(found) else None

    def is_copy(self, made: Response, seen: Response) -> bool:
        """Whether a GET shows the thing that a repeat of its maker's request has answered with."""
        new, there = (_object_in(each, self.maker) for each in (made, seen))
        return len(new) < 2 or is_same_object(new, there)


class Sighting(NamedTuple):
    """A thing in an answer."""

    thing: Thing
    path: Path
    key: str
    seen: dict[str, Any]


class Things:
    """Learns from each step that passes."""

    def __init__(self) -> None:
        self._by_id: defaultdict[str, list[tuple[Thing, str]]] = defaultdict(list)
        self._id_keys: set[str] = set()
        self._by_address: dict[Address, Thing] = {}

    def made_by(self, subject: Subject) -> Thing | None:
        """Takes note of what the step has made, if it has."""
        step, response = subject.step, subject.response
        if step.kind == "graphql":
            is_made = bool(_MAKES.search(subject.request.text))
        else:
            is_made = response.status == 201 or (step.method == "POST" and not effects.logs_in(subject))
        if not is_made or step.method not in ("POST", "PUT"):
            return None
        assert subject.result
        sent = {name: value for name, value in effects.fields_of(subject.request) if _is_id(value)}
        answered = _object_in(response, subject)
        fields = sent | answered if response.status == 201 or effects.is_echoed(subject) else answered
        taken = (leaf for each in subject.result.extractions for leaf in values.leaves(each.value))
        held = {*map(values.as_text, (*taken, *sent.values()))}
        ids = {
            key: values.as_text(value)
            for key, value in fields.items()
            if _is_id(value) and _is_id_key(key, subject) and values.as_text(value) in held
        }
        link = subject.address if step.method == "PUT" else _location(subject, response)
        if link and plain(link)[-1] not in ids.values():
            ids[_LOCATION] = plain(link)[-1]
        links = (fields[key] for key in _OWN_LINKS if isinstance(fields.get(key), str))
        link = link or next((_resolved(subject, each) for each in links), None)
        thing = Thing(subject, fields, ids, link)
        self._id_keys.update(ids)
        for key, value in ids.items():
            self._by_id[value].append((thing, key))
        return thing

    def at(self, subject: Subject) -> Thing | None:
        """The one whose address is the whole of the step's path."""
        return self._at(subject, subject.address)

    def above(self, subject: Subject) -> Thing | None:
        """The innermost one that the step's path leads through."""
        found = (self._at(subject, subject.address[:end]) for end in range(len(subject.address) - 1, 1, -1))
        return next(filter(None, found), None)

    def _at(self, subject: Subject, address: Address) -> Thing | None:
        known = self._by_address.get(address)
        if known and not known.remover:
            return known
        for thing, key in reversed(self._by_id.get(plain(address)[-1], ())):
            if not thing.remover and _leads_to(subject, address, thing, key):
                if thing.address is None or (subject.step.method == "DELETE" and address == subject.address):
                    thing.address, thing.key = address, key
                self._by_address[address] = thing
                return thing
        return None

    def is_alive_at(self, address: Address) -> bool:
        return address in self._by_address and not self._by_address[address].remover

    def changed(self, thing: Thing, answer: Response) -> None:
        """A new title may give it a new slug, and so a new address."""
        fields = _object_in(answer, thing.maker)
        thing.fields |= fields
        for key in thing.ids.keys() & fields.keys():
            if _is_id(fields[key]) and (value := values.as_text(fields[key])) != thing.ids[key]:
                self._by_id[thing.ids[key]].remove((thing, key))
                self._by_id[value].append((thing, key))
                thing.ids[key] = value
                if key == thing.key and thing.address:
                    self._by_address.pop(thing.address, None)
                    thing.address = (*thing.address[:-1], urls.encode(value))
                    self._by_address[thing.address] = thing

    def in_answer(self, response: Response) -> Iterator[Sighting]:
        """Accounts are left out: an author's name stands beside much that others may see."""
        for path, node in objects(effects.json_of(response)) if self._id_keys else ():
            for key in sorted(self._id_keys & node.keys()):
                for thing, its_key in self._by_id.get(str(node[key]), ()) if _is_id(node[key]) else ():
                    is_it = key == its_key and not thing.remover and is_same_object(thing.fields, node)
                    if is_it and not effects.makes_account(thing.maker):
                        yield Sighting(thing, path, key, node)


def _leads_to(subject: Subject, address: Address, thing: Thing, key: str) -> bool:
    """Issue 1 of one project is not issue 1 of another, so an equal id is not enough."""
    if thing.link and plain(address) == plain(thing.link):
        return True
    maker, value = thing.maker, thing.ids[key]
    is_chosen = any(values.as_text(sent) == value for _, sent in effects.fields_of(maker.request))
    if not (is_chosen or value in subject.texts_in(subject.step.url)):
        return False
    start, place = _singulars(address[:-1]), _singulars(maker.address)
    has_owner = (
        len(start) > 2 and start[-2] == place[-1] and plain(address)[-2] in values.leaves(thing.fields)
    )
    if has_owner and is_distinctive(value):  # as in /repos/OWNER/NAME
        start = start[:-1]
    nouns = {place[-1], *(("user", "account") if effects.makes_account(maker) else ())}
    rest = iter(place)
    return start[-1] in nouns and all(part in rest for part in start[:-1])


def is_distinctive(text: str) -> bool:
    """Whether it is too unusual to be another thing's id as well."""
    return len(text) >= 8 and bool(re.search(r"\d", text))


def _singulars(address: Address) -> list[str]:
    return [singular(part.lower()) for part in plain(address)]


def _is_id(value: Any) -> bool:
    return type(value) is int or (isinstance(value, str) and 0 < len(value) < 300 and value.strip(".") != "")


def _is_id_key(key: str, maker: Subject) -> bool:
    """`id` and `order_id` are an order's own, and `user_id` is not."""
    *start, last = split_words(key) or [""]
    return last in _ID_WORDS and (
        not start or "".join(start) == _singulars(maker.address)[-1].replace("-", "")
    )


def _object_in(response: Response, maker: Subject) -> dict[str, Any]:
    """The one that the answer is about, out of its envelope."""
    found = effects.json_of(response)
    names = (*_ENVELOPES, _singulars(maker.address)[-1])
    while isinstance(found, dict) and "id" not in found:
        inner = [
            item
            for key, item in found.items()
            if isinstance(item, dict) and (key in names or len(found) == 1)
        ]
        if not inner:
            break
        found = inner[0]
    return found if isinstance(found, dict) else {}


def _location(subject: Subject, response: Response) -> Address | None:
    location = header(response.headers, "location")
    return _resolved(subject, location) if location and response.status == 201 else None


def _resolved(subject: Subject, link: str) -> Address | None:
    """None for one that is the list itself, or above it."""
    try:
        address = address_of(urljoin(subject.url, link))
    except ValueError, StepError:
        return None
    return None if subject.address[: len(address)] == address else address
