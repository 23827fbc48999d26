"""Functions on times. A time is ISO 8601 text."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any
lazy from email.utils import parsedate_to_datetime

from wasptui.core import values
from wasptui.core.expressions import comparing
from wasptui.core.expressions.functions.table import Unsuitable, function, require_text

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_JAVASCRIPT_DATE = re.compile(
    r"\d{4}-\d\d-\d\d([Tt ]\d\d:\d\d(:\d\d(\.\d+)?)?([Zz]|[+-]\d\d:?\d\d)?)?"
    r"|\w{3}, \d\d? \w{3} \d{4} \d\d:\d\d:\d\d (GMT|UTC|[+-]\d{4})",
    re.ASCII,
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_IN_MILLISECONDS = 10**11  # as seconds it is in the year 5138


def is_time(value: Any) -> bool:
    return isinstance(value, str) and bool(_DAY.fullmatch(value) or comparing.as_datetime(value))


def _moment(value: Any) -> datetime:
    with suppress(ValueError, ArithmeticError):
        if (number := comparing.as_number(value)) is not None:
            scale = 1000 if abs(number) >= _FIRST_IN_MILLISECONDS else 1
            return _EPOCH + timedelta(seconds=float(number / scale))
        text = require_text(value).strip()
        moment = datetime.fromisoformat(text.upper()) if _DAY.match(text) else parsedate_to_datetime(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise Unsuitable(
        "takes a time: ISO 8601, an HTTP date or a Unix timestamp; parse_date(format) reads others"
    )


def _as_text(moment: datetime) -> str:
    return values.TimeText(moment.isoformat().replace("+00:00", "Z"))


def exact_seconds(value: Any) -> int | float:
    return values.from_exact(Decimal((_moment(value) - _EPOCH) // timedelta(microseconds=1)).scaleb(-6))


def shifted(value: str, seconds: Decimal) -> str:
    """A date with no time stays one, if it moves by whole days."""
    try:
        moment = _moment(value) + timedelta(seconds=float(seconds))
        is_a_day = _DAY.fullmatch(value) and seconds % 86400 == 0
    except ArithmeticError:
        raise Unsuitable("leads out of the years 1 to 9999") from None
    return moment.date().isoformat() if is_a_day else _as_text(moment)


@function("Time")
def now() -> str:
    """The present time to the millisecond, where `$now` has whole seconds."""
    return iso(datetime.now(UTC).isoformat())


@function("Time", maps=True)
def iso(time: Any) -> str:
    """The time in UTC with its milliseconds, such as '2030-01-31T09:00:00.000Z'."""
    return f"{datetime.fromisoformat(parse_date(time)).isoformat(timespec='milliseconds')[:-6]}Z"


@function("Time", maps=True)
def date(time: Any, format: Any) -> str:
    """The time, written with strftime's codes, such as '%Y-%m-%d'."""
    try:
        return _moment(time).strftime(require_text(format))
    except ValueError:
        raise Unsuitable("takes a format of strftime's codes") from None


@function("Time", maps=True)
def parse_date(text: Any, format: Any = None) -> str:
    """An ISO 8601 time, an HTTP date or a Unix timestamp, as a time in UTC. With a format, any other."""
    try:
        moment = (
            _moment(text) if format is None else datetime.strptime(require_text(text), require_text(format))
        )
        return _as_text(moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC))
    except ValueError, OverflowError, re.PatternError:
        raise Unsuitable("was given text that does not fit the format") from None


@function("Time", maps=True)
def js_date(value: Any) -> str:
    """As JavaScript's `new Date`: a number is milliseconds, and text is ISO 8601 or an HTTP date and nothing more."""
    if values.is_number(value):
        return shifted(_as_text(_EPOCH), Decimal(int(value)).scaleb(-3))
    if not _JAVASCRIPT_DATE.fullmatch(require_text(value)):
        raise Unsuitable("takes milliseconds, an ISO 8601 time or an HTTP date")
    return parse_date(value)


@function("Time", maps=True)
def unix(time: Any) -> int:
    """The seconds since 1970."""
    return (_moment(time) - _EPOCH) // timedelta(seconds=1)


@function("Time", maps=True)
def unix_ms(time: Any) -> int:
    """The milliseconds since 1970."""
    return (_moment(time) - _EPOCH) // timedelta(milliseconds=1)
