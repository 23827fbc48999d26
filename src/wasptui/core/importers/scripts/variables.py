"""Converting another tool's variables, which its scripts change from request to request."""

import re
from typing import Any

from wasptui.core import coerce, values
from wasptui.core.drafts.names import unused, variable_name
from wasptui.core.importers.placeholders import BRACES, MARK, as_template, dynamic, mark


class Variables:
    """The variables that a source has defined, used and extracted so far."""

    def __init__(self, source: str = "") -> None:
        self._reserved = {variable_name(name) for name in BRACES.findall(source)}
        self.defined: dict[str, str] = {}
        self.typed: dict[str, Any] = {}  # those that a script reads as something other than text
        self.extracted: set[str] = set()
        self.computed: set[str] = set()  # by a script line that was not converted
        self.notes: list[str] = []
        self._used: set[str] = set()
        self._aliases: dict[str, str] = {}

    def table(self) -> dict[str, str]:
        """A value that was only waiting for a script is none, and its variable is reported as lacking one."""
        stale = sorted(name for name in self.computed & self._used if self.defined.get(name))
        self.notes += (f"A script changed {name}; here it keeps its value under [vars]" for name in stale)
        return {
            name: as_template(value)
            for name, value in self.defined.items()
            if value or name not in self.computed
        }

    def refer(self, wanted: str) -> str:
        if wanted.startswith("$"):
            if stand_in := dynamic(wanted) or dynamic(wanted.split()[0].partition("(")[0]):
                if not dynamic(wanted) or re.match(r"(?i)\$random(?!.?uuid)", wanted):
                    self.notes.append(f"{{{{{wanted}}}}} is now {as_template(stand_in)}, whose values differ")
                return stand_in
            wanted = wanted.split()[-1].lstrip("%") if re.match(r"\$(processEnv|dotenv) ", wanted) else wanted
        name = variable_name(wanted)
        self._used.add(name := self._aliases.get(name, name))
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
        return self.defined.get(name, "")

    def define(self, wanted: str, given: Any) -> None:
        """[vars] holds one value a name, so a later one gets a name of its own."""
        name, value = variable_name(wanted), values.as_text(given)
        self.typed.pop(name, None)
        if not isinstance(given, str):
            self.typed[name] = given
        current = self._aliases.get(name, name)
        is_fresh_each_time = any(inner.startswith("$") for inner in MARK.findall(value))
        if self.defined.get(current) == value and current not in self.extracted and not is_fresh_each_time:
            return
        is_in_use = current in self._used and current in self.defined
        if current in self.extracted or is_in_use or mark(current) in value:
            current = unused(name, {*self.defined, *self.extracted, *self._used})
        self._aliases[name], self.defined[current] = current, value
        self.computed.discard(name)

    def own(self, wanted: str, value: str) -> str:
        """A variable for one request's value, which must not change what `wanted` means elsewhere."""
        key = f"{wanted}={value}"
        if key not in self._aliases:
            taken = {*self.defined, *self.extracted, *self._used, *self._reserved}
            name = unused(variable_name(wanted), taken)
            self._aliases[key], self.defined[name] = name, value
        return mark(self._aliases[key])

    def extract(self, wanted: str) -> str:
        name = variable_name(wanted)
        self._aliases.pop(name, None)
        self.typed.pop(name, None)
        self.computed.discard(name)
        self.extracted.add(name)
        return name
