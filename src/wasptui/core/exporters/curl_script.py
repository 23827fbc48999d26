"""Steps and collections as a script of curl commands, for a POSIX shell."""

from collections.abc import Sequence

from wasptui.core.drafts.model import commented
from wasptui.core.engine.target import Scope, Target
from wasptui.core.errors import Problem, StepError
from wasptui.core.exporters.curl_command import CurlCommand
from wasptui.core.exporters.export_values import ExportValues
from wasptui.core.exporters.shell_text import ShellText
from wasptui.core.model.steps import Collection, Step
from wasptui.core.model.variables import Binding


class Export:
    def __init__(self, target: Target) -> None:
        self.problems: list[Problem] = []
        self._target = target
        self._shell = ShellText()
        self._blocks: list[str] = []

    def add(self, collection: Collection, only: Step | None = None, scope: Scope | None = None) -> None:
        """`scope` has what a run has captured. A step that cannot be written is a comment and a problem."""
        target = self._target
        lookup = ExportValues(target, collection, scope or _fresh_scope(target, collection), self._shell)
        has_jar = only is None and len(collection.steps) > 1
        if only is None:
            notes = [collection.name, *(f"Run {name} first." for name in collection.needs)]
            notes += [f"With the first row of {collection.data}."] * bool(collection.data)
            self._blocks.append(self._comments(notes) + "cookies=$(mktemp)\n" * has_jar)
        for step in collection.steps[: only.index] if only else ():
            lookup.note_extractions(step)
        for step in [only] if only else collection.steps:
            command = CurlCommand(target, collection, step, lookup, self._shell)
            try:
                text = command.text(has_jar)
            except StepError as error:
                text, command.notes = "", [f"Not exported: {error}"]
                self.problems.append(collection.source.problem(("step", step.index), self._plain(str(error))))
            reason = "it is mocked" if step.mock else step.skip
            if reason:
                command.notes.append(f"A run does not send it: {reason}.")
            title = [] if only else [step.name]
            self._blocks.append(
                self._comments([*title, *command.notes])
                + (commented([text.rstrip()]) if reason and text and not only else text)
            )
            lookup.note_extractions(step)

    def _plain(self, text: str) -> str:
        return self._target.masker.mask(self._shell.named(text))

    def _comments(self, lines: Sequence[str]) -> str:
        return commented(self._target.masker.mask_source(self._shell.named(line)) for line in lines)

    def text(self) -> str:
        shell = self._shell
        notes = [f"Set {hole.name}: {hole.about}" for hole in shell.used.values()]
        if self._target.environment.production:
            notes.insert(0, "These go to production, and curl does not ask first.")
        head = self._comments(notes) + "".join(f"{line}\n" for line in shell.functions())
        return "\n".join(filter(None, [head, *self._blocks]))


def _fresh_scope(target: Target, collection: Collection) -> Scope:
    """Raises LoadError."""
    inherited = {
        name: Binding(value, needed.path.name, True)
        for needed in target.needs().all(collection)
        for name, value in needed.vars.items()
    }
    return Scope(row=target.rows(collection)[0], inherited=inherited)
