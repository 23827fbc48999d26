"""Steps whose outcome changes by chance."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from wasptui.core.history.store import History, RunSummary

_ITERATION = re.compile(r" \[(?:item|page) \d.*\]$", re.DOTALL)
_FEWEST_TURNS = 3  # with two, it broke and was mended


@dataclass
class FlakyStep:
    """One step's record over some runs. Each row, page, item and repetition is a time."""

    environment: str
    path: str
    name: str
    times: int = 0
    failed: int = 0
    retried: int = 0  # and then passed

    @property
    def rate(self) -> float:
        return (self.failed + self.retried) / self.times


@dataclass
class _Past:
    step: FlakyStep
    wavers: bool = False  # it both failed and passed within one run
    has_failed: dict[int | None, dict[int, bool]] = field(
        default_factory=lambda: defaultdict(dict)
    )  # by row, run

    @property
    def is_flaky(self) -> bool:
        turns = (sum(a != b for a, b in pairwise(runs.values())) for runs in self.has_failed.values())
        return self.wavers or any(count >= _FEWEST_TURNS for count in turns)


def flaky_steps(history: History, runs: Iterable[RunSummary]) -> list[FlakyStep]:
    """The worst first. The workbench's and agents' runs are left out, as they may be of steps being written."""
    ids = (run.run_id for run in runs if run.source in ("run", "serve", "python"))
    pasts: dict[tuple[str, str, str], _Past] = {}
    for environment, path, row, label, run, times, failures, recoveries in history.unsteady_steps(ids):
        key = environment, path, _ITERATION.sub("", label)
        past = pasts.get(key) or pasts.setdefault(key, _Past(FlakyStep(*key)))
        past.step.times += times
        past.step.failed += failures
        past.step.retried += recoveries
        past.wavers |= recoveries > 0 or 0 < failures < times
        past.has_failed[row][run] = past.has_failed[row].get(run, False) or failures > 0
    return sorted((past.step for past in pasts.values() if past.is_flaky), key=lambda step: -step.rate)
