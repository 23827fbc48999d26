"""Functions that make test data. Each gives a new value at each use."""

import random
from functools import cache
from typing import Any

lazy import faker

from wasptui.core import values
from wasptui.core.errors import suggest
from wasptui.core.expressions.functions.arithmetic import require_number
from wasptui.core.expressions.functions.table import (
    NotFound,
    Unsuitable,
    function,
    require_list,
    require_text,
)

FAKES = (
    *("name", "first_name", "last_name", "user_name", "email", "password", "phone_number", "job", "company"),
    *("address", "street_address", "city", "postcode", "country", "country_code", "currency_code", "iban"),
    *("word", "sentence", "paragraph", "text", "slug", "url", "domain_name", "ipv4", "ipv6", "user_agent"),
    *("date", "iso8601", "color_name", "file_name", "uuid4", "credit_card_number"),
)


@function("Data", "random")
def random_number(low: Any, high: Any) -> int:
    """A whole number from `low` to `high`, both included."""
    bounds = [values.from_exact(require_number(each)) for each in (low, high)]
    if not (isinstance(bounds[0], int) and isinstance(bounds[1], int) and bounds[0] <= bounds[1]):
        raise Unsuitable("takes two whole numbers, the lower first")
    return random.randint(bounds[0], bounds[1])


@function("Data", only_picks=True)
def pick(list: Any) -> Any:
    """One of the items, at random."""
    if not require_list(list):
        raise NotFound
    return random.choice(list)


@function("Data")
def fake(kind: Any) -> str:
    """A made-up 'email', 'name', 'city', 'sentence' and so on. An email address is at example.com."""
    if (kind := require_text(kind)) not in FAKES:
        raise Unsuitable(f"knows no such kind{suggest(kind, FAKES) or '; it has ' + ', '.join(FAKES)}")
    if kind == "email":  # the number keeps two sign-ups from meeting
        return f"{_faker().user_name()}{random.randrange(10**6)}@example.com"
    return str(_faker().format(kind))


@cache
def _faker() -> Any:
    return faker.Faker("en_US")
