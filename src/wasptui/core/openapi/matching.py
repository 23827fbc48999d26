"""Which operation of a spec a request is for."""

import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote

from wasptui.core.errors import StepError
from wasptui.core.expressions.template import Lookup
from wasptui.core.openapi.model import PLACEHOLDER, Operation, Spec
from wasptui.core.protocols.network import urls

_ORIGIN = re.compile(r"(?:[^/?#]*:)?//[^/?#]*")


def path_of(url: str) -> str:
    """With no last slash, so the root is ""."""
    origin = _ORIGIN.match(url)
    path = re.split("[?#]", url[origin.end() if origin else 0 :])[0].strip("/")
    return f"/{path}" if path else ""


def api_urls(
    of_environment: str | None, of_collection: str | None, lookup: Lookup
) -> tuple[str | None, str | None]:
    """The base URL that stands for the API, and the one that a collection's steps use."""

    def rendered(text: str | None) -> str | None:
        with suppress(StepError):
            url = urls.render((text or "").strip(), lookup)
            return url if urls.is_absolute(url) else None
        return None

    base_url = rendered(of_collection)
    return rendered(of_environment) or base_url, base_url


def _origin_of(url: str | None) -> urls.Origin | None:
    with suppress(StepError):
        return urls.origin(url) if url and urls.is_absolute(url) else None
    return None


class _Branch:
    """A node in the tree of path segments."""

    def __init__(self) -> None:
        self.literal: dict[str, _Branch] = {}
        self.templated: dict[tuple[str, ...], _Branch] = {}  # by the text around the parameters
        self.operations: dict[str, list[Operation]] = {}

    def ends(self, segments: list[str]) -> Iterable[_Branch]:
        """The most literal first, so /orders/latest is not taken for /orders/{id}."""
        level = [self]
        for segment in segments:
            level = [child for branch in level for child in branch._children(segment)]
        return level

    def _children(self, segment: str) -> Iterable[_Branch]:
        if segment in self.literal:
            yield self.literal[segment]
        for around in sorted(self.templated, key=lambda texts: -len("".join(texts))):
            if _fits(segment, around):
                yield self.templated[around]


def _fits(segment: str, around: tuple[str, ...]) -> bool:
    position = len(around[0])
    for text in around[1:-1]:
        if (found := segment.find(text, position + 1)) < 0:
            return False
        position = found + len(text)
    has_room = position < len(segment) - len(around[-1])
    return has_room and segment.startswith(around[0]) and segment.endswith(around[-1])


class Matcher:
    """Finds the operation for a method and a URL."""

    def __init__(self, spec: Spec) -> None:
        self._root = _Branch()
        for operation in spec.operations:
            branch = self._root
            for segment in path_of(operation.path).split("/")[1:]:
                around = tuple(map(unquote, PLACEHOLDER.split(segment)[::2]))
                if len(around) == 1:
                    branch = branch.literal.setdefault(around[0], _Branch())
                else:
                    branch = branch.templated.setdefault(around, _Branch())
            branch.operations.setdefault(operation.method, []).append(operation)
        servers = (*spec.servers, *(server for each in spec.operations for server in each.servers))
        addresses = dict.fromkeys(server.default_url for server in servers)
        self._origins = set(map(_origin_of, addresses))
        self._prefixes = sorted(dict.fromkeys(map(path_of, addresses)), key=len, reverse=True)

    def is_for_the_api(self, url: str, home: str | None) -> bool:
        """`home` is the base URL that stands for the API. Another server may have the same paths."""
        origin, own = _origin_of(url), _origin_of(home)
        return own is None or origin in (None, own) or origin in self._origins

    def find(self, method: str, url: str, bases: Iterable[str | None] = ()) -> Operation | None:
        """The spec's paths start below one of its servers, or below one of these base URLs."""
        path = path_of(url)
        prefixes = {*self._prefixes, *(path_of(base) for base in bases if base), ""}
        for prefix in sorted(prefixes, key=len, reverse=True):
            if f"{path}/".startswith(f"{prefix}/"):
                segments = [unquote(each) for each in path[len(prefix) :].split("/")[1:]]
                for branch in self._root.ends(segments):
                    if found := branch.operations.get(method):  # /a and /a/ may both be there
                        has_slash = re.split("[?#]", url)[0].endswith("/")
                        exact = (each for each in found if each.path.endswith("/") == has_slash)
                        return next(exact, found[0])
        return None
