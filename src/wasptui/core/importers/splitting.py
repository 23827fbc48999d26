"""Splitting an imported collection into a file for each of its top folders."""

import copy
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from wasptui.core.drafts.model import DraftCollection, DraftStep, Imported, used_in
from wasptui.core.drafts.names import slug
from wasptui.core.expressions import template
from wasptui.core.expressions.nodes import Name

_LOGIN = re.compile(r"(?i)log-?[io]n|sign-?in|session|auth")


def can_be_split(imported: Imported) -> bool:
    return any(len(_top_folders(draft)) > 1 for draft in imported.collections)


def split_by_folder(imported: Imported) -> None:
    if can_be_split(imported):
        imported.left_out.append(
            "A folder `needs` those whose variables or login it uses, and runs beside the others. "
            "Where it relies on data that another leaves on the server, add that one to its `needs`"
        )
    imported.collections = [part for draft in imported.collections for part in _parts(draft)]


def _top_folders(draft: DraftCollection) -> list[tuple[tuple[str, ...], list[DraftStep]]]:
    return [(folder, [*steps]) for folder, steps in groupby(draft.steps, lambda step: step.folders[:1])]


def _parts(draft: DraftCollection) -> Iterator[DraftCollection]:
    groups = _top_folders(draft)
    if len(groups) < 2:
        yield draft
        return
    variables = draft.head.get("vars", {})
    givers: dict[str, str] = {}  # variable: the last file that gives it
    login = ""
    for number, (folder, steps) in enumerate(groups, 1):
        # The number keeps the source's order, and the names that the writer allows are short.
        file = f"{draft.file[:30]}-{number:0{len(str(len(groups)))}}-{slug(folder[0]) if folder else 'top'}"
        head = {key: copy.deepcopy(value) for key, value in draft.head.items() if key != "vars"}
        if folder:
            head |= {"name": f"{head.get('name', draft.file)} / {folder[0]}", "tags": [slug(folder[0])]}
        taken = _taken(steps, head, variables, givers)
        has_login = any(map(_logs_in, steps))
        needs = {givers[name] for name in taken if name in givers} | (
            {login} if login and not has_login else set()
        )
        own = {name: value for name, value in variables.items() if name in taken and name not in givers}
        head |= {
            key: value for key, value in (("needs", sorted(map(_file_name, needs))), ("vars", own)) if value
        }
        # A value that is made up once a run must be the same in every folder.
        givers |= {name: file for name, value in own.items() if _is_made_up(value)}
        givers |= {name: file for step in steps for name in step.gives if not _keeps(step, name, givers)}
        login = file if has_login else login
        yield DraftCollection(file, head, steps, draft.comments if number == 1 else [])


def _keeps(step: DraftStep, name: str, givers: dict[str, str]) -> bool:
    """Whether it sets the variable only where that has no value yet, which an earlier file has seen to."""
    template_text = str(step.table.get("set", {}).get(name))
    return name in givers and bool(re.match(rf"<<{re.escape(name)}( \| truthy)? \| default\(", template_text))


def _file_name(file: str) -> str:
    return file.rpartition("/")[2]


def _taken(
    steps: list[DraftStep], head: dict[str, Any], variables: dict[str, Any], givers: dict[str, str]
) -> set[str]:
    """The variables that these steps use before they give them."""
    known = {*variables, *givers}
    taken: set[str] = set()
    given: set[str] = set()
    for step in steps:
        inherited = {key: value for key, value in head.items() if not (key == "auth" and key in step.table)}
        pending = [*used_in(step.table), *(used_in(inherited) if "url" in step.table else ())]
        while pending:
            name = template.root_of(pending.pop(), known)
            if name not in given and name not in taken:
                taken.add(name)
                if name not in givers:
                    pending += template.variables(variables.get(name))
        given.update(step.gives)
    return taken


def _is_made_up(value: Any) -> bool:
    expressions = (marker.expression for marker in template.markers_in(value))
    return any(
        not isinstance(each, Name) or (each.text[0] == "$" and each.text != "$null") for each in expressions
    )


def _logs_in(step: DraftStep) -> bool:
    """A login that gives no variable leaves a cookie, unless it is meant to be refused."""
    table = step.table
    is_refused = re.search(r"status == [45]", str(table.get("check")))
    return (
        table.get("method") == "POST" and not (step.gives or is_refused) and bool(_LOGIN.search(table["url"]))
    )
