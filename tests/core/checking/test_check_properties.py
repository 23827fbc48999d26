"""Every operator, with and without `not`, on every pair of types and every source of a value."""

import csv
import io
import json
import random
import re

import pytest
from support import Reply, cli, run_report

ORDERINGS = ["<", "<=", ">", ">="]
TEXT_OPERATORS = ["starts_with", "ends_with", "matches"]
OPERATORS = ["==", "!=", *ORDERINGS, "in", "contains", *TEXT_OPERATORS]


def samples(rng):
    """Values of every type, among them several spellings of one."""
    small, large = rng.randint(2, 9), rng.randint(10, 999)  # in text order, the small one may come last
    word = "".join(rng.choices("ghijkm", k=5))
    scalars = [small, large, large + 0.5, str(small), f"{large}.00", word, True, "true", None]
    return [*scalars, [small], [str(small)], {word: small}]


def kind(value):
    return {int: "number", float: "number"}.get(type(value), type(value).__name__)


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


def read(text):
    try:
        return json.loads(text)
    except ValueError:
        return text


def in_type_of(other, text):
    return read(text) if not isinstance(other, str) and kind(read(text)) == kind(other) else text


def same(left, right):
    return kind(left) == kind(right) and left == right


def same_but_for_type(left, right):
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_but_for_type, left, right, strict=True))
    return any(isinstance(a, str) and same(in_type_of(b, a), b) for a, b in ((left, right), (right, left)))


def equality(left, right):
    if same(left, right):
        return True
    is_comparable = kind(left) == kind(right) or left is None or right is None
    return False if is_comparable and not same_but_for_type(left, right) else None


def truth(operator, left, right, is_left_text, is_right_text):
    """True or False, or None where neither the check nor its negation may pass."""
    if operator == "in":
        items = in_type_of([], right) if is_right_text else right
        return truth("==", left, items[0], is_left_text, False) if isinstance(items, list) else None
    if operator == "contains" and isinstance(left, list):
        return truth("==", left[0], right, False, is_right_text)
    if operator == "contains" and isinstance(left, dict):
        return right in left if isinstance(right, str) else None
    if operator in ("contains", *TEXT_OPERATORS):
        if not (isinstance(left, str) and kind(right) in ("str", "number")):
            return None
        if operator == "matches":
            return re.search(as_text(right), left) is not None
        test = {"contains": left.__contains__, "starts_with": left.startswith, "ends_with": left.endswith}
        return test[operator](as_text(right))
    if is_left_text:
        left = in_type_of(right, left)
    elif is_right_text:
        right = in_type_of(left, right)
    if operator in ("==", "!="):
        verdict = equality(left, right)
        return verdict if verdict is None or operator == "==" else not verdict
    if kind(left) != kind(right) or kind(left) not in ("number", "str"):
        return None
    numbers = [kind(read(as_text(each))) == "number" for each in (left, right)]
    if any(numbers):
        if not all(numbers):
            return None
        left, right = float(left), float(right)
    return {"<": left < right, "<=": left <= right, ">": left > right, ">=": left >= right}[operator]


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("left_source", ["json", "header", "cookie"])
@pytest.mark.parametrize("right_source", ["literal", "extracted", "cell", "var", "extracted header"])
def test_a_check_passes_only_when_it_is_true_of_like_things(project, server, seed, left_source, right_source):
    values = samples(random.Random(seed))
    names = {f"v{at}": value for at, value in enumerate(values)}
    headers = [(f"X-{name}", as_text(value)) for name, value in names.items()]
    headers += [("Set-Cookie", f"{name}={as_text(value)}") for name, value in names.items()]
    server.on("/", Reply(names, headers=headers))
    is_left_text, is_right_text = left_source != "json", right_source not in ("literal", "extracted")
    subject = {"json": "$.{}", "header": "header.X-{}", "cookie": "cookie.{}"}[left_source]
    wanted = {}
    for left_name, left in names.items():
        for right_name, right in names.items():
            operand = json.dumps(right) if right_source == "literal" else f"<<{right_name}>>"
            pair = (as_text(left) if is_left_text else left, as_text(right) if is_right_text else right)
            for operator in OPERATORS:
                if operator == "in" and right_source == "literal" and not isinstance(right, list):
                    continue  # refused when the file is read
                verdict = truth(operator, *pair, is_left_text, is_right_text)
                wanted[f"{subject.format(left_name)} {operator} {operand}"] = verdict is True
                wanted[f"{subject.format(left_name)} not {operator} {operand}"] = verdict is False
    path = {"extracted": "$.{}", "extracted header": "@header.X-{}"}.get(right_source)
    first = {"extract": {name: path.format(name) for name in names}} if path else {}
    head, options = {}, []
    if right_source == "cell":
        csv.writer(table := io.StringIO()).writerows([names, map(as_text, values)])
        head["data"] = project.write("collections/rows.csv", table.getvalue().encode()).name
    elif right_source == "var":
        options = [f"--var={name}={as_text(value)}" for name, value in names.items()]
    project.collection(first, {"check": [*wanted]}, **head)
    got = zip(wanted, run_report(*options).steps[1]["checks"], strict=True)
    assert [check for check, result in got if result["passed"] != wanted[check]] == []


def test_of_a_type_test_and_its_negation_one_passes_but_for_emptiness_of_what_has_no_size(project, server):
    names = {f"v{at}": value for at, value in enumerate([*samples(random.Random(3)), "", [], {}])}
    server.on("/", Reply(names))
    types = [
        "string",
        "number",
        "integer",
        "boolean",
        "null",
        "array",
        "object",
        "empty",
        "uuid",
        "datetime",
        "email",
        "url",
    ]
    subjects = [*names, "absent"]
    pairs = [(name, each) for name in subjects for each in types]
    project.collection(
        {"check": [f"$.{name} is {word}{each}" for name, each in pairs for word in ("", "not ")]}
    )
    passed = [each["passed"] for each in run_report().steps[0]["checks"]]
    for (name, each), plain, negated in zip(pairs, passed[::2], passed[1::2], strict=True):
        makes_sense = name != "absent" and (each != "empty" or isinstance(names[name], str | list | dict))
        assert plain + negated == makes_sense, (name, each)


@pytest.mark.parametrize("operator", ["==", "!=", *ORDERINGS, *TEXT_OPERATORS, "in", "is"])
@pytest.mark.parametrize("word", ["", "not "])
def test_a_list_of_values_is_never_held_against_one_value(project, operator, word):
    operand = {"in": "[1]", "is": "number"}.get(operator, "1")
    project.collection({"check": f"$[*].a {word}{operator} {operand}"})
    assert cli("validate").code == 2
