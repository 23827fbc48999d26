"""The steps of an import: find the format, read the source, and clean up the drafts."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wasptui.core.drafts.extract_secrets import hide_credentials, hide_in_environments
from wasptui.core.drafts.model import Imported
from wasptui.core.drafts.names import slug, unused
from wasptui.core.errors import LoadError, ParseError, Problem
from wasptui.core.files import read_text
from wasptui.core.importers.curl_start import holds_curl, starts_with_curl
from wasptui.core.importers.environments import add_environment
from wasptui.core.importers.folders import Folder
from wasptui.core.importers.formats import folder_format_of, format_of, sources_in
from wasptui.core.importers.merge_workspace import rename
from wasptui.core.importers.shared_settings import tidy
from wasptui.core.importers.source import BadLine, read_source
from wasptui.core.importers.uploads import hold_files
from wasptui.core.importers.writer import replace_unsound
from wasptui.core.openapi.documents import refusal_at
from wasptui.core.protocols.network import urls
lazy from wasptui.core.importers.fetching import fetch_text, shown_url


def import_source(given: str, out: Path, env: str | None = None) -> Imported:
    """A curl command, an http(s) URL, or the path of a file or a folder. Raises LoadError.

    A URL may take the network of `env`. The files of a folder that cannot be read are in its `problems`.
    """
    if starts_with_curl(given):
        return import_text(given, None, out)
    if not urls.is_absolute(given):
        return _import_path(Path(os.path.abspath(os.path.expanduser(given))), out)
    try:
        return import_text(fetch_text(given, out, env), None, out, shown_url(given))
    except LoadError as error:
        raise LoadError(*(Problem(f"{shown_url(given)}: {each}") for each in error.problems)) from None


def import_text(text: str, path: Path | None, out: Path, url: str = "") -> Imported:
    """`path` is None for text that was pasted, piped or fetched. Raises LoadError."""
    with _as_refusals(path):
        source = read_source(text, path)._replace(url=url)
        format = format_of(source)
        imported = format.read(source)
        if format.needs_cleanup:
            # A command can name any file, so its author does not get to choose one.
            _clean_up(imported, path.parent if path and not holds_curl(source.text) else None, out)
    return imported


def _import_path(path: Path, out: Path) -> Imported:
    if found := folder_format_of(path):
        format, root = found
        with _as_refusals(path):
            folder = Folder(root, path)
            imported = format.read(folder)
            imported.problems += folder.problems
            _clean_up(imported, root, out)
        return imported
    if not path.is_dir():
        return import_text(read_text(path), path, out)
    parts, whole = [], Imported()
    for source in sources_in(path, whole):
        below = [slug(name) for name in source.parent.relative_to(path).parts]
        try:
            parts.append(part := _import_path(source, out.joinpath(*below)))
        except LoadError as error:
            whole.problems += error.problems
            continue
        for draft in part.collections:
            draft.file = "/".join([*below, draft.file])
    if not parts:
        raise LoadError(*whole.problems or [Problem("nothing in this folder can be imported", path)])
    return joined([*parts, whole])


@contextmanager
def _as_refusals(path: Path | None) -> Iterator[None]:
    try:
        yield
    except ParseError as error:
        raise refusal_at(str(error), path, error.line if isinstance(error, BadLine) else None) from None
    except RecursionError:
        raise refusal_at("it is nested too deeply", path) from None


def _clean_up(imported: Imported, folder: Path | None, out: Path) -> None:
    """`folder` holds the files that its steps may upload."""
    for draft in imported.collections:
        replace_unsound(draft)
        for step in draft.steps:
            imported.left_out += hold_files(step, folder, out)
    hide_credentials(imported)
    for draft in imported.collections:
        tidy(draft)
    steps = [step for draft in imported.collections for step in draft.steps]
    if not imported.environments and not any("url" in step.table for step in steps):
        if imported.problems:
            raise LoadError(*imported.problems)
        reasons = [*imported.left_out, *(title for step in steps for title in step.todo_titles)]
        raise ParseError("; ".join(["there is no request to import", *[*dict.fromkeys(reasons)][:5]]))


def joined(parts: Iterable[Imported]) -> Imported:
    """Sources that belong together, such as a collection and its environments."""
    whole = Imported()
    for part in parts:
        clashes = (name for name, value in part.secrets.items() if whole.secrets.get(name, value) != value)
        names = {name: unused(name, {*whole.secrets, *part.secrets}) for name in clashes}
        if names:
            for draft in part.collections:
                rename(draft, names)
        whole.secrets |= {names.get(name, name): value for name, value in part.secrets.items()}
        whole.defaults |= part.defaults - names.keys()
        whole.collections += part.collections
        for name, table in part.environments.items():
            add_environment(whole, name, table)
        whole.left_out += part.left_out
        whole.problems += part.problems
    hide_in_environments(whole)
    return whole
