"""Converting another tool's variables, which its scripts change from request to request."""

import re
from typing import Any

from wasptui.core import coerce, values
from wasptui.core.drafts.names import unused, variable_name
from wasptui.core.expressions import template
from wasptui.core.importers.placeholders import BRACES, MARK, as_template, dynamic, mark
from wasptui.core.importers.scripts.flows import Flow
from wasptui.core.importers.scripts.scopes import Scope

_READ_BY_A_SCRIPT = re.compile(
    r"""\b(?:get|has)\w*\(\s*\\?["'`]([^"'`\\]+)|\b(?:environment|globals)\.(\w+)"""
)


class Variables:
    """The variables that a source has defined, used and extracted so far, and what else its scripts share."""

    def __init__(self, source: str = "") -> None:
        self._reserved = {variable_name(name) for name in BRACES.findall(source)}
        self._read = {variable_name(call or name) for call, name in _READ_BY_A_SCRIPT.findall(source)}
        self._has_source = bool(source)
        self.defined: dict[str, str] = {}
        self.typed: dict[str, Any] = {}  # those that a script reads as something other than text
        self.constants: dict[str, Any] = {}  # the values that the source itself gives
        self.extracted: set[str] = set()
        self.tested: set[str] = set()  # scripts allow for these having no value
        self.lost: dict[str, str] = {}  # name: the line that sets it, which was not translated
        self.removed: dict[str, str] = {}  # name: the line that takes its value away
        self.globals = Scope(is_function=True)  # what a script assigns without declaring it
        self.flows: dict[int, Flow] = {}  # by the id of the step
        self.spare: set[str] = set()  # values that are kept for later steps, in case one needs them
        self.notes: list[str] = []
        self._used: set[str] = set()
        self._computed: dict[str, str] = {}
        self._shared: dict[str, tuple[str, set[str]]] = {}
        self._aliases: dict[str, str] = {}

    def table(self) -> dict[str, str]:
        defined = {name: as_template(value) for name, value in self.defined.items()}
        return defined | self._computed | dict.fromkeys(sorted(self.starting_null()), "<<$null>>")

    def starting_null(self) -> set[str]:
        """One that requests send, and that no step gives, is left for the user to define."""
        tested = (name for name in self.tested if name not in self.defined and not name.startswith("$"))
        return {name for name in tested if name in self.extracted or name not in self._used}

    def is_needed(self, name: str) -> bool:
        """By a request or a script anywhere in the source."""
        return not self._has_source or name in self._reserved or name in self._read

    def current_name(self, wanted: str) -> str:
        name = variable_name(wanted)
        return self._aliases.get(name, name)

    def new_name(self, wanted: str) -> str:
        return unused(variable_name(wanted), self)

    def reserve(self, wanted: str) -> str:
        """A new name, for a value that a step needs."""
        self._reserved.add(name := self.new_name(wanted))
        return name

    def shared(self, wanted: str, expression: str, made_of: set[str]) -> str:
        """A variable for a long expression. It is worked out once, so it serves until one of its parts changes."""
        if expression not in self._shared:
            self._shared[expression] = (name := self.reserve(wanted), made_of)
            self._computed[name] = f"<<{expression}>>"
        return self._shared[expression][0]

    def spare_name(self, wanted: str) -> str:
        self.spare.add(name := self.extract(self.new_name(wanted)))
        return name

    def __contains__(self, name: object) -> bool:
        return any(
            name in names for names in (self.defined, self.extracted, self._used, self._reserved, self._read)
        )

    def refer(self, wanted: str) -> str:
        if wanted.startswith("$"):
            if stand_in := dynamic(wanted) or dynamic(wanted.split()[0].partition("(")[0]):
                if not dynamic(wanted):
                    self.notes.append(f"{{{{{wanted}}}}} is now {as_template(stand_in)}, whose values differ")
                return stand_in
            wanted = wanted.split()[-1].lstrip("%") if re.match(r"\$(processEnv|dotenv) ", wanted) else wanted
        self._used.add(name := self.current_name(wanted))
        return mark(name)

    def text(self, value: Any) -> str:
        """With its `{{variables}}` marked."""
        return BRACES.sub(lambda match: self.refer(match[1]), coerce.text(value))

    def url(self, value: Any) -> str:
        """Those tools insert a value as it is, and assume http://."""

        def placed(match: re.Match[str]) -> str:
            is_raw = match.start() > 0 and bool(re.search(r"[/?&%]", self._value_of(match[1])))
            return mark(match[1], raw=True) if is_raw else match[0]

        text = self.text(value).strip()
        start = MARK.match(text)
        known = self._value_of(start[1]) if start else ""
        has_scheme = bool(re.match(r"\w+://|/", known + text[start.end() :])) if start else False
        if known and not has_scheme and not MARK.match(known):
            text = f"http://{text}"
        return MARK.sub(placed, text)

    def _value_of(self, name: str) -> str:
        given = self.constants.get(name)
        return given if isinstance(given, str) else self.defined.get(name, "")

    def define(self, wanted: str, given: Any) -> None:
        """[vars] holds one value a name, so a later one gets a name of its own."""
        name, value = variable_name(wanted), values.as_text(given)
        self.typed.pop(name, None)
        if not isinstance(given, str):
            self.typed[name] = given
        current = self._aliases.get(name, name)
        is_fresh_each_time = any(
            not template.is_name(inner.removesuffix(" | raw")) for inner in MARK.findall(value)
        )
        if self.defined.get(current) == value and current not in self.extracted and not is_fresh_each_time:
            return
        is_in_use = current in self._used and current in self.defined
        if current in self.extracted or is_in_use or mark(current) in value:
            current = self.new_name(name)
        self._aliases[name], self.defined[current] = current, value
        if not MARK.search(value):
            self.constants[current] = given

    def own(self, wanted: str, value: str) -> str:
        return mark(self.own_name(wanted, value))

    def own_name(self, wanted: str, value: str) -> str:
        """A variable for one request's value, which must not change what `wanted` means elsewhere."""
        key = f"{wanted}={value}"
        if key not in self._aliases:
            name = self.new_name(wanted)
            self._aliases[key], self.defined[name] = name, value
        return self._aliases[key]

    def extract(self, wanted: str) -> str:
        """From here on a step gives it its value."""
        name = self.current_name(wanted)
        for known in (self.typed, self.constants, self.lost, self.removed):
            known.pop(name, None)
        self._shared = {text: each for text, each in self._shared.items() if name not in each[1]}
        self.extracted.add(name)
        return name
