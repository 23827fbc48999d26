"""What a load run is asked to do."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from wasptui.core import limits
from wasptui.core.errors import ParseError
from wasptui.core.load.thresholds import Threshold

DEFAULT_USERS = 10
USERS_FOR_A_RATE = 1000  # the most that are started, where only a rate is given

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_PART = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?(ms|s|m|h)")


class Address(NamedTuple):
    """Where workers meet the run."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    """Times are in seconds. Raises ParseError for values that cannot be kept."""

    users: int | None = None  # with None, as many as the rate needs, or else DEFAULT_USERS
    duration: float = 30
    ramp: float = 0  # the start of the duration, over which users and rate rise evenly
    rate: float | None = None  # requests a second, of all users together
    workers: int | None = None  # on this machine; with None, one for each core
    thresholds: tuple[Threshold, ...] = ()
    listen: Address | None = None  # for other machines
    machines: int = 0  # how many of those to wait for

    def __post_init__(self) -> None:
        if self.users is not None and not 1 <= self.users <= limits.LOAD_USERS:
            raise ParseError(f"the number of users must be from 1 to {limits.LOAD_USERS:,}")
        if not 0 < self.duration <= limits.LOAD_SECONDS:
            raise ParseError(f"the duration must be above 0, and at most {limits.LOAD_SECONDS // 3600} hours")
        if not 0 <= self.ramp <= self.duration:
            raise ParseError("the ramp is a part of the duration, so it cannot be longer")
        if self.rate is not None and not 0 < self.rate <= limits.LOAD_RATE:
            raise ParseError(f"the rate must be above 0, and at most {limits.LOAD_RATE:,} requests a second")
        if (
            self.workers is not None
            and not (0 if self.machines else 1) <= self.workers <= limits.LOAD_WORKERS
        ):
            raise ParseError(f"the number of workers must be from 1 to {limits.LOAD_WORKERS}")
        if bool(self.listen) != bool(self.machines):
            raise ParseError("other machines need an address to join at: give both --listen and --machines")

    @property
    def most_users(self) -> int:
        return self.users or (USERS_FOR_A_RATE if self.rate else DEFAULT_USERS)


def parse_seconds(text: str) -> float:
    """`90`, `500ms`, `30s`, `1m30s` or `2h`. Raises ParseError."""
    text = text.strip().lower()
    text += "s" * text.replace(".", "").isdecimal()
    if not text or _PART.sub("", text).strip():
        raise ParseError("a time looks like 30s, 5m or 1h30m")
    return sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))


def parse_address(text: str) -> Address:
    """Raises ParseError."""
    match = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\]):([0-9]{1,5})", text.strip(), re.ASCII)
    if not match or not 0 < int(match[2]) < 65536:
        raise ParseError("an address looks like 10.0.0.5:5557")
    return Address(match[1], int(match[2]))
