"""The todos and the counts for what a request's scripts could not carry over."""

from wasptui.core.drafts.model import DraftStep
from wasptui.core.importers.scripts.blocks import GivenUp
from wasptui.core.importers.scripts.effects import Effects
from wasptui.core.importers.scripts.syntax import Node, parse, source_of
from wasptui.core.text import count, shorten

_HEADINGS = (
    "if_statement",
    "for_statement",
    "for_in_statement",
    "expression_statement",
    "function_declaration",
)


def in_context(node: Node | None, causes: tuple[str, ...] = ()) -> str:
    """A statement's source, after the lines that it needs and under the first lines of those around it."""
    headings, inner = [], node
    while inner and (outer := inner.parent):
        if outer.type == "else_clause":
            headings.append("else")
        elif outer.type in _HEADINGS and node and outer.start_point.row < node.start_point.row:
            headings.append(shorten(source_of(outer).partition("\n")[0], 100))
        inner = outer
    lines = source_of(node).split("\n") if node else []
    nested = [f"{'  ' * depth}{heading}" for depth, heading in enumerate(reversed(headings))]
    return "\n".join(
        [*(shorten(each, 400) for each in causes), *nested, *("  " * len(nested) + each for each in lines)]
    )


def _its_line(node: Node) -> str:
    while node.parent and not node.type.endswith("statement"):
        node = node.parent
    return shorten(" ".join(source_of(node).split()), 100) + "  // never ran"


def _title(effects: Effects) -> str:
    names = ", ".join(sorted(filter(None, effects.variables)))
    doings = {
        f"makes {count(len(effects.assertions), 'assertion')}": bool(effects.assertions),
        f"sets {shorten(names, 60) or 'variables'}": bool(effects.variables),
        "chooses the next request": bool(effects.jumps),
        "changes or skips the request": effects.changes_request,
        "sends a request": effects.sends,
    }
    done = " and ".join(text for text, does in doings.items() if does)
    return f"Translate the script that {done or 'calls unknown code'}"


class Leftovers:
    """Of one request's scripts."""

    def __init__(self) -> None:
        self.written: set[Node] = set()  # the assertions in its own scripts
        self.met: set[Node] = set()  # those that can be reached, also in other scripts
        self.met_elsewhere: set[Node] = set()  # in callbacks, which count for the steps of their requests
        self.comments: list[str] = []
        self._left: set[Node] = set()
        self._todos: dict[tuple[str, str], bool] = {}  # each with whether the request is held back
        self._seen: set[Node] = set()

    @property
    def seen_anywhere(self) -> set[Node]:
        return self.met | self._left | self.met_elsewhere

    def add(self, what: str, source: str, *, holds_request: bool = False) -> None:
        self._todos[what, source] = holds_request

    def add_unread(self, start: str, limit: str, *, is_before: bool) -> None:
        """Like other unknown code, it counts as one assertion."""
        if not is_before:
            self._left.add(parse(start))
        self.add(f"Translate the script that is past the limit of {limit}", start, holds_request=is_before)

    def add_statement(self, statement: GivenUp, *, is_before: bool) -> None:
        node, causes, effects = statement
        self._left |= effects.assertions
        if node in self._seen:  # a function's statement is met at each call
            return
        self._seen.add(node)
        if not effects.matter:
            self.comments += source_of(node).split("\n")
            return
        if effects.may_assert and not (effects.assertions or is_before):
            self._left.add(node)
        self.add(_title(effects), in_context(node, causes), holds_request=is_before and effects.shape_request)

    def write(self, step: DraftStep) -> list[str]:
        """Gives notes for the user."""
        step.assertions_kept += len(self.met - self._left)
        step.assertions_left += len(self._left)
        for (what, source), holds_request in self._todos.items():
            step.add_todo(what, source, holds_request=holds_request)
        unreached = sorted(self.written - self.seen_anywhere, key=lambda node: node.start_byte)
        lines = [line for line in (*self.comments, *map(_its_line, unreached)) if line.strip()]
        if not lines:
            return []
        step.comments += ["Not converted:", *(f"  {line}" for line in lines)]
        return [f"{step.table['name']}: {count(len(lines), 'script line')} with no effect, kept as a comment"]
