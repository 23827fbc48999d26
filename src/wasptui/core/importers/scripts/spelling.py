"""Writing terms in the language of expressions. What it cannot say raises Unreadable."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from typing import Any

from wasptui.core import limits, values
from wasptui.core.errors import ParseError
from wasptui.core.expressions import paths, template
from wasptui.core.importers.scripts.conditions import (
    Claim,
    Condition,
    Joined,
    Some,
    Test,
    both,
    lineage,
    members,
    negate,
    present,
)
from wasptui.core.importers.scripts.facts import without_guards
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Answer,
    Call,
    Choice,
    Field,
    Fresh,
    Item,
    Items,
    Literal,
    Subject,
    Term,
    Unreadable,
    Variable,
    call,
    reads_response,
    rewritten,
    term,
    walk,
)
lazy from wasptui.core.expressions.functions import FUNCTIONS

OPPOSITES = {"==": "!=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

type _Comparison = tuple[Term, str, Term]


def alternatives(condition: Condition) -> list[list[Test]]:
    """It holds if all the tests of any one do."""
    if not isinstance(condition, Joined):
        return [list(members(condition))] if condition else []
    if not condition.is_all:
        return [each for test in condition.tests for each in alternatives(test)]
    found: list[list[Test]] = [[]]
    for test in condition.tests:
        pairs = (list(dict.fromkeys(left + right)) for left, right in product(found, alternatives(test)))
        found = [each for each in pairs if not any(negate(one) in each for one in each)]
        if len(found) > limits.SCRIPT_ALTERNATIVES:
            raise Unreadable
    return found


def _comparisons(test: Test) -> list[list[_Comparison]]:
    """The test as alternatives of plain comparisons, which is all that a filter or `only_if` takes."""
    if isinstance(test, Some):
        chosen = Items(test.item, both(test.where, deciding(test)), test.item)
        return [[(call("length", chosen), "==" if test.negated else ">", term(0))]]
    assert isinstance(test, Claim)
    subject, same = test.subject, "!=" if test.negated else "=="
    match test.operator, test.operand:
        case "exists" | "truthy", _:
            found = call("type", subject) if test.operator == "exists" else call("truthy", subject)
            return [[(call("default", found, None), "==" if test.negated else "!=", term(None))]]
        case "is", "empty":
            return [[(call("length", subject), ">" if test.negated else "==", term(0))]]
        case "is", "integer":
            is_number: _Comparison = (call("type", subject), same, term("number"))
            is_whole: _Comparison = (call("floor", subject), same, subject)
            return [[is_number], [is_whole]] if test.negated else [[is_number, is_whole]]
        case "is", str(name):
            return [
                [(subject, same, term(None)) if name == "null" else (call("type", subject), same, term(name))]
            ]
        case "in", Literal() as listed if status_class(listed):
            low, high = term(listed.value[0]), term(listed.value[-1])
            outside = [[(subject, "<", low)], [(subject, ">", high)]]
            return outside if test.negated else [[(subject, ">=", low), (subject, "<=", high)]]
        case "in", Literal() as listed:
            each: list[_Comparison] = [(subject, same, term(one)) for one in listed.value]
            return [each] if test.negated else [[one] for one in each]
        case "contains", Term() as part:
            return [[(call("index_of", subject, part), "<" if test.negated else ">=", term(0))]]
        case "starts_with", Term() as part:
            return [[(call("index_of", subject, part), same, term(0))]]
        case "ends_with", Literal() as part if part.kind == "string" and part.value:
            return [[(call("slice", subject, -len(part.value)), same, part)]]
        case symbol, Term() as other if symbol in OPPOSITES:
            return [[(subject, OPPOSITES[symbol] if test.negated else symbol, other)]]
    raise Unreadable


def status_class(listed: Literal) -> str:
    codes = listed.value
    is_class = (
        len(codes) == 100 and values.is_number(codes[0]) and codes == [*range(codes[0], codes[0] + 100)]
    )
    return f"{codes[0] // 100}xx" if is_class and codes[0] % 100 == 0 else ""


def deciding(test: Some) -> Condition:
    """What an item must meet to decide it. Where every item must pass, one that cannot be judged does not."""
    if not test.negated:
        return test.test
    wanted = without_guards(negate(test.test))
    return Claim(wanted, "not") if isinstance(wanted, Test) else not wanted


def as_term(value: Any) -> Term:
    """Also for a value that depends on a condition, or is one."""
    if isinstance(value, Test):
        value = Choice(value, True, False)
    if not isinstance(value, Choice):
        return term(None if value is UNDEFINED else value)
    if (
        isinstance(value.otherwise, Term)
        and Claim(value.otherwise, "truthy", negated=True) == value.condition
    ):
        return as_term(Choice(negate(value.condition), value.otherwise, value.then))
    wanted, result = as_term(value.then), _or_null(as_term(value.otherwise))
    if wanted == term(None):  # `default` would pass over it
        return (
            _or_null(as_term(Choice(negate(value.condition), result, None))) if result != wanted else wanted
        )
    if (guarded := _once_given(result, [*members(negate(value.condition))])) != result:
        result = call("default", guarded, None)
    for tests in reversed(alternatives(without_guards(value.condition))):
        needed = [each for each in tests if not _is_implied(each, wanted)]
        is_own = Claim(wanted, "truthy") in needed
        choices = (_comparisons(each) for each in needed if each != Claim(wanted, "truthy"))
        for chosen in product(*choices):
            gated = call("truthy", wanted) if is_own else _once_given(wanted, tests)
            for left, symbol, right in (comparison for each in chosen for comparison in each):
                gated = call("only_if", gated, left, symbol, right)
            result = call("default", gated, result)
    return result


def _once_given(wanted: Term, tests: list[Test]) -> Term:
    """It is worked out before its condition is, so a variable that is tested must be missing, and not null."""

    def guarded(part: Term) -> Term | None:
        if isinstance(part, Variable) and part != wanted:
            is_tested = Claim(part, "truthy") in tests or Claim(part, "is", "null", negated=True) in tests
            return call("required", part) if is_tested else None
        return None

    found: Term = rewritten(wanted, guarded)
    return found


def _may_be_anything(value: Term) -> bool:
    """A part of a response, which as text is another thing to JavaScript if it is a list or an object."""
    return isinstance(value, Field | Item) and reads_response(value)


def _or_null(value: Term) -> Term:
    return value if present(value) is True else call("default", value, None)


def _is_implied(test: Test, wanted: Term) -> bool:
    """`default` itself passes over a value that is missing or null."""
    if not (isinstance(test, Claim) and test.subject in lineage(wanted)):
        return False
    asks = (test.operator, test.operand, test.negated)
    is_owner = test.subject != wanted and isinstance(wanted, Field)
    return asks in (("exists", None, False), ("is", "null", True)) or (
        is_owner and asks == ("truthy", None, False)
    )


class Speller:
    """Writes terms for checks and extractions on one response or, without one, for `<<…>>`."""

    def __init__(self, response: object = None, known: Mapping[Term, str] = frozendict()) -> None:
        self.known = dict(known)  # terms whose values are in variables by now
        self.overwritten: set[str] = set()  # variables whose old values are gone
        self.tested: set[str] = set()  # variables that may have no value
        self.readings: Counter[Fresh] = Counter()
        self.response = response
        self._items: dict[Item, str] = {}
        self._in_filter = False

    def template(self, value: Any) -> Any:
        """For `set` and headers."""
        found = as_term(value)
        if isinstance(found, Literal):
            is_plain = found.kind in ("number", "boolean")
            if found.kind == "string" or is_plain:
                return found.value if is_plain else template.quote(found.value)
            found = Variable("$null") if found.kind == "null" else call("from_json", found.json)
        is_text = isinstance(found, Call) and found.name == "concat" and found not in self.known
        text = "".join(
            template.quote(part.value) if isinstance(part, Literal) else f"<<{self.expression(part)}>>"
            for part in (found.parts() if is_text else [found])
        )
        try:
            template.parse(text)
        except ParseError:
            raise Unreadable from None
        return text

    def extraction(self, value: Any) -> str:
        found = as_term(value)
        text = self.expression(call("default", found, []) if isinstance(found, Items) else found)
        is_path = re.match(r"\$(?![^\W\d])|(status|duration|body)\b|header\.|cookie\.", text)
        text = paths.as_extraction(text) if is_path else f"({text})"
        try:
            paths.parse_extraction(text)
        except ParseError:
            raise Unreadable from None
        return text

    def expression(self, value: Term) -> str:
        if value in self.known:
            return self._variable(self.known[value])
        match value:
            case Literal():
                return template.quote(value.json) if self.response else value.json
            case Variable(name) if name not in self.overwritten:
                return self._variable(name)
            case Subject(text, response) if response is self.response and text != "reason":
                return text
            case Subject(_, Answer() as earlier) if earlier is not self.response:
                return self._variable(earlier.variable_for(value))
            case Fresh(_, inner):
                self.readings[value] += 1
                return self.expression(inner)
            case Item() if value in self._items:
                return self._items[value]
            case Field(owner, str() | int() as key) if self._is_path(owner):
                return self.expression(owner) + paths.spell([key])[1:]
            case Field(owner, key):
                is_end = key in (0, -1)
                return self._call(
                    call("last" if key else "first", owner) if is_end else call("get", owner, key)
                )
            case Items():
                return self._list(value)
            case Call():
                return self._call(value)
            case Test():
                return self.expression(as_term(value))
        raise Unreadable

    def _variable(self, name: str) -> str:
        return f"<<{name}>>" if self.response else name

    def _is_path(self, value: Term) -> bool:
        while isinstance(value, Field) and not isinstance(value.key, Term) and value not in self.known:
            value = value.owner
        return value not in self.known and (isinstance(value, Item) or value == Subject("$", self.response))

    def _operand(self, value: Term) -> str:
        text = self.expression(value)
        is_plain = self._is_path(value) or isinstance(value, Literal) or not re.search(r" [-+*/%|] ", text)
        return text if is_plain else f"({text})"

    def _call(self, value: Call) -> str:
        name, arguments = value.name, value.arguments
        if name == "concat":
            if self.response and all(isinstance(each, Literal | Variable) for each in arguments):
                return self._text_with_variables(arguments)
            pieces = [call("text", each) if _may_be_anything(each) else each for each in arguments]
            return self._call(call("join", pieces, ""))
        if name == "text" and _may_be_anything(arguments[0]):
            name = "js_text"
        if name in ("+", "-", "*", "/", "%"):
            return f" {name} ".join(map(self._operand, arguments))
        if name in ("default", "truthy") and isinstance(arguments[0], Variable):
            self.tested.add(arguments[0].name)
        texts = [*map(self.expression, arguments)]
        if name == "list":
            return f"[{', '.join(texts)}]"
        if name == "object":
            return f"{{{', '.join(map(': '.join, zip(texts[::2], texts[1::2], strict=True)))}}}"
        if name not in FUNCTIONS:
            raise Unreadable
        if self._in_filter or not texts or FUNCTIONS[name].group == "Data":
            return f"{name}({', '.join(texts)})"
        return f"{texts[0]} | {name}" + (f"({', '.join(texts[1:])})" if texts[1:] else "")

    def _text_with_variables(self, parts: tuple[Term, ...]) -> str:
        texts = map(self.expression, parts)
        return f'"{"".join(text[1:-1] if text[0] == '"' else text for text in texts)}"'

    @contextmanager
    def at_each(self, item: Item, where: Condition) -> Iterator[str]:
        """Gives the path of the items, which stands for the item meanwhile."""
        if not self._is_path(item.source):
            raise Unreadable
        source, outer, was_in_filter = self.expression(item.source), self._items, self._in_filter
        try:
            self._items, self._in_filter = {item: "@"}, True
            path = f"{source}[*]" if where is True else f"{source}[?{self._filter(without_guards(where))}]"
            self._items, self._in_filter = {item: path}, was_in_filter
            yield path
        finally:
            self._items, self._in_filter = outer, was_in_filter

    def follows_item(self, value: Term, item: Item) -> bool:
        """Whether it is a path from the item, and then functions that take nothing else from the item."""
        while (
            isinstance(value, Call)
            and value.name in FUNCTIONS
            and value.name[0].isalpha()
            and value.arguments
        ):
            if any(isinstance(each, Item) for each in walk(value.arguments[1:])):
                return False
            value = value.arguments[0]
        return self._is_path(value) and item in lineage(value)

    def _list(self, value: Items) -> str:
        names = [each.name for each in lineage(value.element) if isinstance(each, Call)]
        if not self.follows_item(value.element, value.item) or not all(
            FUNCTIONS[name].maps for name in names
        ):
            return self._arithmetic_on_lists(value)
        with self.at_each(value.item, value.where):
            return self.expression(value.element)

    def _arithmetic_on_lists(self, value: Items) -> str:
        element = value.element
        if not (
            isinstance(element, Call) and element.name in ("+", "-", "*", "/") and value.item in walk(element)
        ):
            raise Unreadable
        sides = (
            Items(value.item, value.where, side) if value.item in walk(side) else side
            for side in element.arguments
        )
        return self._call(call(element.name, *sides))

    def _filter(self, test: Condition, within_all: bool = False) -> str:
        text = ""
        match test:
            case Joined(True, tests):
                return " && ".join(self._filter(each, within_all=True) for each in tests)
            case Joined(False, tests):
                text = " || ".join(map(self._filter, tests))
            case Claim(Test() as inner, "not"):
                return f"!({self._filter(inner)})"
            case Claim(subject, "exists", _, negated) if self._is_path(subject):
                return "!" * negated + self.expression(subject)
            case Claim(subject, "matches", Term() as pattern, negated):
                found = f"search({self.expression(subject)}, {self.expression(pattern)})"
                return f'type({self.expression(subject)}) == "string" && !{found}' if negated else found
            case Test():
                choices = _comparisons(test)
                text = " || ".join(" && ".join(map(self._comparison, each)) for each in choices)
                within_all = within_all and len(choices) > 1
            case _:
                raise Unreadable
        return f"({text})" if within_all else text

    def _comparison(self, comparison: _Comparison) -> str:
        left, symbol, right = comparison
        text = f"{self.expression(left)} {symbol} {self.expression(right)}"
        # To a filter, what is missing differs from everything.
        guard = present(left) if symbol == "!=" else True
        return text if guard is True else f"{self._filter(guard)} && {text}"
