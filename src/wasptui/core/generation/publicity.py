"""Which reads may be public, although the spec demands credentials for everything."""

import re
from contextlib import suppress

from wasptui.core.coerce import items
from wasptui.core.generation.effects import Effects
from wasptui.core.generation.examples import SchemaField
from wasptui.core.generation.naming import singular, snake
from wasptui.core.generation.requests import READS
from wasptui.core.generation.resources import IS_OWN_ACCOUNT, Resources, noun_of
from wasptui.core.generation.samples import BODY, Changes
from wasptui.core.generation.wording import words_of
from wasptui.core.openapi.model import Operation, Spec
from wasptui.core.openapi.references import SpecError

_USUALLY_PUBLIC = re.compile(r"version|health(z|_?check)?|ping|(ready|live)z")
_PREFIX = re.compile(r"^(/api)?(/v[\d.]+)?(?=/)")
_SWITCHES = {"private": True, "is_private": True, "public": False, "is_public": False}


class Publicity:
    """A spec that demands credentials even for /version may have left out its exceptions. No other is doubted."""

    def __init__(self, spec: Spec, resources: Resources, effects: Effects) -> None:
        self._resources = resources
        self._written = {_root(each) for each in spec.operations if each.method not in READS}
        self._creators: dict[str, list[Operation]] = {}  # of things that can be public, by their noun
        self._usual: Operation | None = None
        self._others: list[Operation] = []
        if not all(each.needs_credentials for each in spec.operations):
            return
        plain = [each for each in spec.operations if _is_plain_read(each) and not effects.risk(each)]
        self._usual = next(filter(_is_usually_public, plain), None)
        if not self._usual:
            return
        self._others = [each for each in plain if not _is_usually_public(each) and self._may_be_public(each)]
        for each in spec.operations:
            with suppress(SpecError):
                if each.method == "POST" and self._switch(each):
                    self._creators.setdefault(noun_of(each.path), []).append(each)

    def _may_be_public(self, operation: Operation) -> bool:
        """It documents no refusal, and gives what no caller writes, or a kind of thing that can be public."""
        if not self._usual or operation.method not in READS or operation.security != self._usual.security:
            return False
        is_personal = IS_OWN_ACCOUNT.search(operation.path.lower()) or "admin" in words_of(operation.path)
        if is_personal or operation.responses.keys() & {"401", "403"}:
            return False
        return _root(operation) not in self._written or _root(operation) in self._creators

    def witnesses(self, operation: Operation) -> list[Operation]:
        """If these other reads all answer without credentials, this one may too. Empty if it must not."""
        other = next((each for each in self._others if _root(each) != _root(operation)), None)
        if not (other and self._may_be_public(operation)):
            return []
        return [each for each in (self._usual, other) if each and each is not operation]

    def creators(self, operation: Operation) -> list[Operation]:
        """Of the kind of thing that its path starts with, if that can be public. The simplest comes first."""
        return sorted(self._creators.get(_root(operation), ()), key=lambda each: len(each.path_parameters))

    def making_private(self, creator: Operation) -> Changes:
        """Empty if the spec does not say how."""
        switch = self._switch(creator)
        if switch is None:
            return {}
        if switch.schema["type"] == "boolean":
            return {(BODY, *switch.keys): _SWITCHES[snake(switch.name)]}
        choices = items(switch.schema.get("enum"))
        return {(BODY, *switch.keys): each for each in choices if str(each).lower() == "private"}

    def _switch(self, creator: Operation) -> SchemaField | None:
        for each in self._resources.sent(creator):
            name, kind = snake(each.name), each.schema["type"]
            if (name in _SWITCHES and kind == "boolean") or (name == "visibility" and kind == "string"):
                return each
        return None


def _root(operation: Operation) -> str:
    return singular(snake(_PREFIX.sub("", operation.path).strip("/").partition("/")[0]))


def _is_plain_read(operation: Operation) -> bool:
    takes_values = "{" in operation.path or any(each.required for each in operation.parameters)
    return operation.method == "GET" and not (takes_values or operation.problem or operation.servers)


def _is_usually_public(read: Operation) -> bool:
    return _USUALLY_PUBLIC.fullmatch(snake(_PREFIX.sub("", read.path).strip("/"))) is not None
