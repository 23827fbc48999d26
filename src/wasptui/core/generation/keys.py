"""Which field of a request or a response holds the value of a path's parameter."""

import re
from typing import NamedTuple

from wasptui.core.expressions import paths
from wasptui.core.generation.examples import Examples, SchemaField
from wasptui.core.generation.naming import snake
from wasptui.core.generation.resources import Resources, id_names, is_own_id, named, noun_of
from wasptui.core.generation.schemas import is_deprecated
from wasptui.core.openapi.model import Operation, Parameter

_COUNTERS = ("index", "number", "iid")
_NAMES = ("slug", "name", "username", "login", "handle", "key")
_EXPRESSION = re.compile(
    r"\$(?:(request|response)\.body#/(.+)|response\.header\.([\w-]+)|request\.path\.(.+))"
)


class Source(NamedTuple):
    """Where a request or its response has one value."""

    extraction: str | None = None  # from the response
    sent: tuple[str, ...] | None = None  # the keys of a field in the request's body
    parameter: str | None = None  # of the request's path
    name: str = ""  # what the value is called there


def returned_as(field: SchemaField) -> Source:
    return Source(paths.spell(field.keys), name=field.name)


def from_link(expression: object) -> Source | None:
    """For a link's runtime expression, such as $response.body#/id."""
    found = _EXPRESSION.fullmatch(expression) if isinstance(expression, str) else None
    if not found:
        return None
    side, pointer, header, parameter = found.groups()
    if not pointer:
        return Source(header and f"@header.{header}", None, parameter, header or parameter)
    keys = tuple(each.replace("~1", "/").replace("~0", "~") for each in pointer.split("/"))
    if side == "request":
        return Source(sent=keys, name=keys[-1])
    return Source(paths.spell([int(each) if each.isdecimal() else each for each in keys]), name=keys[-1])


class Keys:
    """Finds the parts of a new thing's key, by their names."""

    def __init__(self, resources: Resources, examples: Examples) -> None:
        self._resources = resources
        self._examples = examples

    def names_for(self, parameter: Parameter, noun: str) -> tuple[str, ...]:
        """What its field may be called, likeliest first. `{repo}` does not say whether it is an id or a name."""
        name, names = snake(parameter.name), id_names(parameter.name, noun)
        if name.removeprefix(f"{noun}_") in _COUNTERS:
            return (*names, *_COUNTERS)
        if name != noun:
            return (*names, "name") if name == f"{noun}name" else names
        is_text = self._examples.flat(parameter.content.schema)["type"] == "string"
        return (*names, *_NAMES, f"{noun}_name", "id") if is_text else (*names, "id", "number")

    def own_part(self, creator: Operation, parameter: Parameter) -> Source | None:
        """The last part: a value that the test chooses, or an id that only the new thing has."""
        noun = noun_of(creator.path)
        names, returned = self.names_for(parameter, noun), self._resources.returned(creator)
        text_id = named([each for each in returned if each.schema["type"] == "string"], ("id",))
        has_other = named(returned, ("slug",)) or named(self._resources.sent(creator), (f"{noun}_name",))
        if snake(parameter.name) == noun and text_id and not has_other:
            return returned_as(text_id)
        told = named(returned, names)
        only = self._only_name(creator, names)
        if only and told and snake(told.name) == "name" and not snake(only.name).endswith(f"{noun}_name"):
            only = None  # a `display_name`, beside the name that the server chooses
        sent = named(self._resources.sent(creator), names) or only
        if told and sent and snake(sent.name) in names[names.index(snake(told.name)) + 1 :]:
            is_same = snake(told.name) == "name" or snake(sent.name).endswith(snake(told.name))
            sent = sent if is_same else None  # as a slug is made from a name
        if sent:
            same = named(returned, (snake(sent.name),))
            told = same or (told if snake(sent.name).endswith((f"{noun}_name", "id")) else None)
            return (returned_as(told) if told else Source(name=sent.name))._replace(sent=sent.keys)
        return returned_as(told) if told and is_own_id(told.name, noun) else None

    def in_location(self, creator: Operation, shape: str, parameter: Parameter) -> Source | None:
        """The last part, from a documented Location. One that leads to another kind of thing gives nothing."""
        created = creator.responses.get("201")
        collection = re.search(r"/[\w-]+/(?=\{\}$)", shape)
        if not (created and "location" in created.headers and collection):
            return None
        if not is_own_id(parameter.name, noun_of(creator.path)):
            return None
        is_number = self._examples.flat(parameter.content.schema)["type"] == "integer"
        last = f"@header.Location | regex('{collection[0]}([^/?#]+)/?$')"
        return Source(f"{last} | {'number' if is_number else 'url_decode'}", name=parameter.name)

    def _only_name(self, creator: Operation, names: tuple[str, ...]) -> SchemaField | None:
        """Such as `new_branch_name`, for a thing that is known by its name."""
        if "name" not in names:
            return None
        fields = [
            each
            for each in self._resources.sent(creator)
            if snake(each.name).endswith("_name") and each.schema["type"] == "string"
            if not is_deprecated(each.schema)
        ]
        fields = [each for each in fields if each.is_required] or fields
        return fields[0] if len(fields) == 1 else None

    def other_part(self, operation: Operation, parameter: Parameter) -> Source | None:
        """A value in the response, as the `owner` of /boards/{owner}/{board} is in `owner.login`."""
        returned, name = self._resources.returned(operation), snake(parameter.name)
        if told := named(returned, (name, f"{name}_name", f"{name}_id")):
            return returned_as(told)
        holder_name = re.sub("_(id|name|slug)$", "", name)
        holder = next((each for each in returned if snake(each.name) == holder_name), None)
        members = list(self._examples.fields(holder.schema, 1, holder.keys)) if holder else []
        told = named(members, self.names_for(parameter, holder_name))
        return told and returned_as(told)._replace(name=parameter.name)
