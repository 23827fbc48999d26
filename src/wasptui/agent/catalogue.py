"""The collections, kept from one call to the next, and the credentials that are typed into them."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from wasptui.core.collection.discovery import Found, find_collections, toml_files
from wasptui.core.collection.loading import parse_collection
from wasptui.core.collection.model import Collection
from wasptui.core.collection.source import Source
from wasptui.core.credentials import is_credential_name
from wasptui.core.editing.literals import find_literals
from wasptui.core.errors import LoadError, ParseError
from wasptui.core.files import read_text
from wasptui.core.language import template
from wasptui.core.masking import SHORTEST_GUESS, USERINFO, Masker

# `token = "data.token"` is a path here, and no credential.
_EXTRACT = re.compile(r"\bextract *= *\{[^}]*\}|\bextract\.[\w-]+ *=.*|\[step\.extract\].*(?:\n[^\[#\n].*)*")


class Catalogue:
    def __init__(self, folder: Path, masker: Masker) -> None:
        self.folder = folder
        self._masker = masker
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
    masker.learn_text(text)
    for userinfo in USERINFO.finditer(text):
        masker.learn_url(userinfo[0])
    try:
        _learn_literals(parse_collection(source), masker)
    except LoadError:
        if "api_key" in text:  # its `value` is the key
            masker.learn_text(re.sub(r"\bvalue\b", "token", text))


def _learn_literals(collection: Collection, masker: Masker) -> None:
    def own_value(name: str) -> Any:
        return collection.vars.get(name, f"<<{name}>>")

    for name, value in collection.vars.items():
        if is_credential_name(name) and isinstance(value, int) and len(str(value)) >= SHORTEST_GUESS:
            masker.add(value)
    for table in (collection.written, *(step.written for step in collection.steps)):
        with suppress(ParseError):
            table = template.render_value(table, own_value) if collection.vars else table
        masker.add([literal.value for literal in find_literals(table)])
