"""The paths at which a new thing can be reached, and so which things an operation's path names."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from wasptui.core.coerce import table
from wasptui.core.expressions import paths
from wasptui.core.generation.examples import Examples, SchemaField
from wasptui.core.generation.keys import Keys, Source, from_link, returned_as
from wasptui.core.generation.naming import singular, snake
from wasptui.core.generation.requests import READS
from wasptui.core.generation.resources import Resources, is_own_id, named, noun_of, shape_of
from wasptui.core.generation.wording import words_of
from wasptui.core.openapi.model import Operation, Parameter, Spec
from wasptui.core.openapi.references import SpecError

_KEY_END = re.compile(r"(?<=/\{\})(?=$|[:.]|/(?!\{\}))")  # in a shape, after the last parameter of a row
_THE_CALLER = frozenset({"me", "my", "self", "user", "account", "admin"})
_VAGUE = frozenset({"id", "uuid", "name", "slug", "key", "code", "number", "index", "ref"})


class ItemPath(NamedTuple):
    """Where the thing that an operation makes is found."""

    creator: Operation
    shape: str
    parameters: tuple[Parameter, ...]
    sources: tuple[Source, ...]  # one for each parameter

    @property
    def is_at_creator(self) -> bool:
        """As with PUT /secrets/{name} and PUT /issues/{id}/lock."""
        return self.shape == shape_of(self.creator.path)


class Binding(NamedTuple):
    """The operation whose request or response gives a parameter its value."""

    operation: Operation
    source: Source


Usable = Callable[[Operation], bool]


class Items:
    """Finds item paths from a spec's links, and from its paths and names."""

    def __init__(self, spec: Spec, examples: Examples, resources: Resources) -> None:
        self._examples = examples
        self._resources = resources
        self.keys = Keys(resources, examples)
        self._keyed: dict[str, dict[str, tuple[Parameter, ...]]] = {}  # by noun, then shape
        for operation in sorted(spec.operations, key=lambda each: len(shape_of(each.path))):
            for shape in key_shapes(operation) if not operation.problem else ():
                in_path = operation.path_parameters[: shape.count("{}")]
                self._keyed.setdefault(noun_of(shape), {}).setdefault(shape, in_path)
        self._links = _links_of(spec)
        self._by_creator: dict[Operation, list[ItemPath]] = {}
        self._by_shape: dict[str, list[ItemPath]] = {}
        self._by_name: dict[str, list[ItemPath]] = {}  # by its last parameter, and by its noun
        self._by_schema: dict[str, list[Operation]] = {}
        posts = (each for each in spec.operations if each.method == "POST" and not each.problem)
        for creator in sorted(posts, key=lambda each: (each.is_deprecated, each.path.count("{"))):
            self._add(self._linked(creator))
            self._add(self._by_paths(creator))
        for method in ("POST", "PUT"):
            self._add(self._at_own_path(each for each in spec.operations if each.method == method))
        for known in self._by_shape.values():
            known.sort(key=lambda item: not item.shape.startswith(shape_of(item.creator.path)))

    def _add(self, found: Iterator[ItemPath]) -> None:
        with suppress(SpecError):  # then nothing is known of what it makes
            for item in found:
                known = self._by_creator.setdefault(item.creator, [])
                if any(each.shape == item.shape for each in known):
                    continue
                known.append(item)
                self._by_shape.setdefault(item.shape, []).append(item)
                if not item.is_at_creator:
                    self._by_schema.setdefault(self._schema_name(item.creator), []).append(item.creator)
                    for name in {snake(item.parameters[-1].name), noun_of(item.shape)}:
                        self._by_name.setdefault(name, []).append(item)

    def _linked(self, creator: Operation) -> Iterator[ItemPath]:
        """A link may as well lead to something older, such as an order's customer, so it must pass the new id."""
        noun, own_fields = noun_of(creator.path), self._resources.returned(creator)
        for target, given in self._links.by_source.get(creator, ()):
            for shape in key_shapes(target):
                parameters = target.path_parameters[: shape.count("{}")]
                inherited = {each.name: Source(parameter=each.name) for each in creator.path_parameters}
                sources = [given.get(each.name) or inherited.get(each.name) for each in parameters]
                last = given.get(parameters[-1].name)
                if last is None or last.parameter or not all(sources):
                    continue
                if sent := named(self._resources.sent(creator), (snake(last.name),)):
                    last = last._replace(sent=sent.keys)
                is_at_top = last.extraction in (None, *(paths.spell(each.keys) for each in own_fields))
                is_in_header = (last.extraction or "").startswith("@")
                is_foreign = noun_of(shape) != noun and self._resources.at("POST", _collection(shape))
                is_new = _collection(shape) == shape_of(creator.path) or self._gives_new(creator)
                is_own = (is_at_top or is_in_header or not own_fields) and is_own_id(last.name, noun)
                if is_own and is_new and not is_foreign:
                    yield ItemPath(creator, shape, parameters, (*filter(None, sources[:-1]), last))

    def _by_paths(self, creator: Operation) -> Iterator[ItemPath]:
        own_shape = shape_of(creator.path)
        if own_shape.endswith("}"):
            return
        keyed = self._keyed.get(noun_of(own_shape), {})
        for shape in sorted(keyed, key=lambda shape: _collection(shape) != own_shape):
            collection, parameters = _collection(shape), keyed[shape]
            if collection != own_shape and not self._is_same_kind(creator, shape):
                continue
            inherited = collection.count("{}")
            sources = [
                *(Source(parameter=each.name) for each in creator.path_parameters[:inherited]),
                *(self.keys.other_part(creator, each) for each in parameters[inherited:-1]),
                self.keys.own_part(creator, parameters[-1])
                or self.keys.in_location(creator, shape, parameters[-1]),
            ]
            if all(sources):
                yield ItemPath(creator, shape, parameters, tuple(filter(None, sources)))

    def _is_same_kind(self, creator: Operation, shape: str) -> bool:
        """Whether POST /me/boards or POST /teams/{id}/boards makes what /boards/{id} holds.

        POST /drafts/boards may count its ids apart.
        """
        resources, own_shape, collection = self._resources, shape_of(creator.path), _collection(shape)
        parents = collection[: collection.rfind("}") + 1]
        own_words = own_shape.removeprefix(parents).replace("/{}", "{}").split("/")
        words = collection.removeprefix(parents).split("/")
        extra = [each for each in own_words if each.removesuffix("{}") not in words and "{" not in each]
        is_below = own_shape.startswith(parents) and all(each in own_shape.split("/") for each in words)
        if not is_below or not _THE_CALLER.issuperset(extra) or not resources.is_creation(creator):
            return False
        reader = resources.at("GET", shape)
        schemas = {self._schema_name(each) for each in (creator, reader) if each} - {""}
        return len(schemas) <= 1 and self._gives_new(creator)

    def _gives_new(self, creator: Operation) -> bool:
        """POST /teams/{id}/users may give back an old user."""
        is_named = "201" in creator.responses and named(self._resources.sent(creator), ("name", "title"))
        return _says_create(creator) or not creator.path_parameters or bool(is_named)

    def _at_own_path(self, operations: Iterator[Operation]) -> Iterator[ItemPath]:
        """Those that make a thing at the very path from which a DELETE removes it."""
        for each in operations:
            shape, parameters = shape_of(each.path), each.path_parameters if not each.problem else ()
            if not parameters or shape in self._by_shape or not self._resources.at("DELETE", shape):
                continue
            is_part = each.method == "PUT" and (not shape.endswith("}") or self._names_a_thing(each))
            if is_part or self.takes_new_name(each):
                yield ItemPath(
                    each, shape, parameters, tuple(Source(parameter=one.name) for one in parameters)
                )

    def _names_a_thing(self, operation: Operation) -> bool:
        return bool(self._named(operation, len(operation.path_parameters) - 1, lambda _: True))

    def takes_new_name(self, operation: Operation) -> bool:
        """Whether it creates a thing under the name at the end of its path."""
        if operation.method not in ("POST", "PUT") or not shape_of(operation.path).endswith("/{}"):
            return False
        has_201 = "201" in operation.responses
        name = snake(operation.path_parameters[-1].name)
        if name in ("user", "username", "user_id") and noun_of(operation.path) not in ("user", "account"):
            return False  # it adds a person who is there already
        is_named = name.endswith(("name", "key", "path"))
        is_creation = _says_create(operation) or (has_201 and (operation.method == "PUT" or is_named))
        return is_creation and not self._names_a_thing(operation)

    def _schema_name(self, operation: Operation) -> str:
        return str(table(self._resources.reply_schema(operation)).get("$ref", ""))

    def of(self, creator: Operation) -> list[ItemPath]:
        return self._by_creator.get(creator, [])

    def at(self, operation: Operation) -> list[ItemPath]:
        """Those of the things that it reads, changes or deletes."""
        return [
            each for each in self._by_shape.get(shape_of(operation.path), ()) if each.creator is not operation
        ]

    def on_item(self, method: str, creator: Operation) -> tuple[Operation, ItemPath] | None:
        """The operation on one of the things that this one makes."""
        found = [(on, item) for item in self.of(creator) if (on := self._resources.at(method, item.shape))]
        return min(found, key=lambda pair: pair[0].is_deprecated, default=None)

    def holder(self, operation: Operation, usable: Usable) -> ItemPath | None:
        """The innermost thing in its path that something makes."""
        for shape in (shape_of(operation.path), *reversed(key_shapes(operation))):
            for item in self._by_shape.get(shape, ()):
                is_other_key = _are_unlike(operation.path_parameters, item.parameters)
                if item.creator is not operation and not is_other_key and usable(item.creator):
                    return item
        return None

    def bindings(self, operation: Operation, usable: Usable) -> dict[str, Binding]:
        """For those parameters of its path that something gives a value for."""
        names, bound = [each.name for each in operation.path_parameters], {}
        if item := self.holder(operation, usable):
            bound = {
                name: Binding(item.creator, each) for name, each in zip(names, item.sources, strict=False)
            }
        for at in reversed(range(len(bound), len(names))):
            if names[at] not in bound:
                bound = self._named(operation, at, usable) | bound
        if operation.method in READS and len(bound) < len(names):
            for source, given in self._links.by_target.get(operation, ()):
                if usable(source):
                    bound = {name: Binding(source, each) for name, each in given.items()} | bound
            bound = self._by_response(operation, usable) | bound
        return bound

    def _named(self, operation: Operation, at: int, usable: Usable) -> dict[str, Binding]:
        """The `username` of /teams/{id}/members/{username} is that of /users/{username}.

        Two paths may count their ids apart, so a write takes only a name that the test chose.
        """
        parameters, shape = operation.path_parameters[: at + 1], shape_of(operation.path)
        name, is_read = snake(parameters[at].name), operation.method in READS
        if is_read and at > 0 and shape.count("{}") == at + 1 and shape.endswith("}"):
            return {}  # it asks about a member, and a new thing is none
        described = words_of(parameters[at].description.partition(" of ")[0])[-1:]
        words = (noun_of("{}".join(shape.split("{}")[: at + 1])),) if name in _VAGUE else (name, *described)
        for item in (each for word in words if word not in _VAGUE for each in self._by_name.get(word, ())):
            own = parameters[-len(item.parameters) :]
            is_trusted = item.creator is not operation and (is_read or item.sources[-1].sent)
            if is_trusted and self._is_same_key(own, item) and usable(item.creator):
                return {
                    each.name: Binding(item.creator, one) for each, one in zip(own, item.sources, strict=True)
                }
        return {}

    def _is_same_key(self, parameters: tuple[Parameter, ...], item: ItemPath) -> bool:
        *first, last = parameters
        return (
            "{" not in _collection(item.shape)
            and [each.name for each in first] == [each.name for each in item.parameters[:-1]]
            and (snake(last.name) not in _VAGUE or last.name == item.parameters[-1].name)
            and self._type(last) == self._type(item.parameters[-1])
        )

    def _type(self, parameter: Parameter) -> str:
        return str(self._examples.flat(parameter.content.schema)["type"])

    def _by_response(self, read: Operation, usable: Usable) -> dict[str, Binding]:
        """GET /releases/tags/{tag} gives a release, so its `tag` is that of a release. So for a user's profile."""
        last, schema, login = read.path_parameters[-1], self._schema_name(read), self._resources.login
        creators = list(self._by_schema.get(schema, ())) if schema and read.path.endswith("}") else []
        if login and len(read.path_parameters) == 1 and snake(last.name) in ("username", "user_id"):
            creators.append(login.sign_up)
        for creator in filter(usable, creators):
            parents = shape_of(creator.path).rpartition("}")[0]
            is_beside = shape_of(read.path).startswith(parents)
            if is_beside and creator.path.count("{") == len(read.path_parameters) - 1:
                name = snake(last.name)
                names = (name, f"{name}_name", name.removeprefix(f"{noun_of(creator.path)}_"))
                if told := named(self._resources.returned(creator), names):
                    return {last.name: Binding(creator, returned_as(told))}
        return {}

    def named_by(self, operation: Operation, field: SchemaField) -> Operation | None:
        """What makes the thing that a field names: `order_id`, `first_order_id`, `pool_name`, or `order`."""
        name = snake(field.name)
        noun = re.sub("_(id|name|slug)$", "", name)
        holds_id = field.schema["type"] == "integer" or field.schema.get("format") == "uuid"
        is_its_own = noun == noun_of(operation.path) or name in ("user_name", "file_name")
        if not name.endswith("_id") and (is_its_own or (noun == name and not holds_id)):
            return None
        known = [item for item in self._by_name.get(noun, ()) if noun_of(item.shape) == noun]
        for item in known:
            parents = shape_of(item.creator.path).rpartition("}")[0]
            if parents and shape_of(operation.path).startswith(parents):
                return item.creator
        collection = self._resources.collection_named_by(field.name)
        if collection and (creator := self._resources.at("POST", collection)):
            return creator
        return next((item.creator for item in known if "{" not in _collection(item.shape)), None)

    def source_for(self, creator: Operation, field: SchemaField) -> Source | None:
        """What stands for its thing in that field of another's body. One that paths know by name has an id too."""
        word = snake(field.name).split("_")[-1]
        word = word if word in ("name", "slug") else "id"
        if told := named(self._resources.returned(creator), (word,)):
            sent = named(self._resources.sent(creator), (word,))
            return returned_as(told)._replace(sent=sent and sent.keys)
        return next((item.sources[-1] for item in self.of(creator) if not item.is_at_creator), None)


def key_shapes(operation: Operation) -> list[str]:
    """The starts of its path that end in a key, shortest first."""
    shape = shape_of(operation.path)
    return [shape[: end.start()] for end in _KEY_END.finditer(shape)]


def _are_unlike(some: tuple[Parameter, ...], others: tuple[Parameter, ...]) -> bool:
    """/files/{name}/latest does not take the id of /files/{id}."""
    pairs = ({snake(each.name).split("_")[-1] for each in pair} for pair in zip(some, others, strict=False))
    return any("id" in words and words & {"name", "key", "slug"} for words in pairs)


def _says_create(operation: Operation) -> bool:
    return "create" in map(singular, words_of(f"{operation.operation_id} {operation.summary}"))


def _collection(shape: str) -> str:
    return re.sub(r"(/\{\})+$", "", shape)


_Linked = dict[Operation, list[tuple[Operation, dict[str, Source]]]]


class _Links(NamedTuple):
    """The links of successful responses: the operation at the other end, and the path parameters."""

    by_source: _Linked
    by_target: _Linked


def _links_of(spec: Spec) -> _Links:
    known = {name: each for each in spec.operations for name in (each.label, each.operation_id) if name}
    links = _Links({}, {})
    for source in spec.operations:
        for link in (
            one for status, reply in source.responses.items() if status[0] == "2" for one in reply.links
        ):
            if (target := known.get(link.target)) and not target.problem:
                in_path = (each.name for each in target.path_parameters)
                given = {name: found for name in in_path if (found := from_link(link.parameters.get(name)))}
                links.by_source.setdefault(source, []).append((target, given))
                links.by_target.setdefault(target, []).append((source, given))
    return links
