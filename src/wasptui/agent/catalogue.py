"""The collections, kept from one call to the next, and the credentials that are typed into them."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from wasptui.core.collection.discovery import Found, find_collections, toml_files
from wasptui.core.collection.loading import parse_collection
from wasptui.core.errors import LoadError, ParseError
from wasptui.core.expressions import template
from wasptui.core.files import read_text
from wasptui.core.model.source import Source
from wasptui.core.model.steps import Collection
from wasptui.core.secrets import scanning
from wasptui.core.secrets.literals import find_literals
from wasptui.core.secrets.masker import Masker
from wasptui.core.secrets.names import SHORTEST_GUESS, USERINFO, is_credential_name

# `token = "data.token"` is a path here, and no credential.
_EXTRACT = re.compile(r"\bextract *= *\{[^}]*\}|\bextract\.[\w-]+ *=.*|\[step\.extract\].*(?:\n[^\[#\n].*)*")


class Catalogue:
    """A folder's collections, cached between calls."""

    def __init__(self, folder: Path, masker: Masker) -> None:
        self.folder = folder
        self._masker = masker
        # Where a person's collection finds a secret, an agent's would too.
        self.secret_paths: set[str] = set()
        self._last: tuple[object, Found] = (None, Found([], {}))

    def look(self) -> Found:
        """Parsed again only if some text has changed."""
        unreadable: list[OSError] = []
        texts = [(path, _text_or_error(path)) for path in toml_files(self.folder, unreadable.append)]
        state, found = self._last
        if unreadable or texts != state:
            found = find_collections([self.folder] if self.folder.exists() else [])
            for collection in found.collections:
                _learn_literals(collection, self._masker)
                self.secret_paths.update(
                    path
                    for step in collection.steps
                    for name, path in step.extract.items()
                    if not collection.confined
                    and (name in collection.secret_names or is_credential_name(name))
                )
            self._last = (None if unreadable else texts, found)
        return found


def _text_or_error(path: Path) -> str | tuple[str]:
    try:
        return read_text(path)
    except LoadError as error:
        return (str(error),)


def learn_credentials(source: Source, masker: Masker) -> None:
    """Before a collection's text is shown: those in its comments too, and in a file that does not load."""
    text = _EXTRACT.sub("", source.text)
    masker.learn(scanning.in_text(text))
    for userinfo in USERINFO.finditer(text):
        masker.learn(scanning.in_url(userinfo[0]))
    try:
        _learn_literals(parse_collection(source), masker)
    except LoadError:
        if "api_key" in text:  # its `value` is the key
            keys = scanning.in_text(re.sub(r"\bvalue\b", "token", text))
            masker.learn(each._replace(place="value") for each in keys)


def _learn_literals(collection: Collection, masker: Masker) -> None:
    def own_value(name: str) -> Any:
        return collection.vars.get(name, f"<<{name}>>")

    for name, value in collection.vars.items():
        if is_credential_name(name) and isinstance(value, int) and len(str(value)) >= SHORTEST_GUESS:
            masker.add(value, name)
    for table in (collection.sent, *(step.sent for step in collection.steps)):
        with suppress(ParseError):
            table = template.render_value(table, own_value) if collection.vars else table
        for literal in find_literals(table):
            names = (name for name, value in collection.vars.items() if value == literal.value)
            for place in (literal.place, *names):
                masker.add(literal.value, place)
