"""What the HTML report says of a run as a whole: its verdict, its bar, and the order of its collections."""

from collections import Counter
from typing import NamedTuple

from wasptui.core.reports.causes import first_failure
from wasptui.core.reports.records import Record, is_incomplete, needs_attention

_BAR_WIDTH = 1000
_NARROWEST_PART = 15  # one failure among ten thousand steps must still show


class Card(NamedTuple):
    """A collection, or a row of its data."""

    collection: Record
    steps: list[tuple[str, Record]]  # each with its anchor
    troubled: list[tuple[str, Record]]
    passed: int
    is_incomplete: bool


class FailedNeed(NamedTuple):
    """A collection that failed, and that others need."""

    path: str
    why: str
    anchor: str | None  # where the page shows it


def cards_of(run: Record) -> list[Card]:
    """Those that need attention come first."""
    cards = [_card(at, each) for at, each in enumerate(run["collections"], 1)]
    return sorted(cards, key=lambda card: not card.troubled)


def _card(at: int, collection: Record) -> Card:
    entries: Counter[int] = Counter()  # a looped step has one for each page or item
    steps = []
    for step in collection["steps"]:
        entries[number := step["number"]] += 1
        steps.append((f"c{at}-s{number}" + (f"-{entries[number]}" if entries[number] > 1 else ""), step))
    return Card(
        collection,
        steps,
        [each for each in steps if needs_attention(each[1])],
        sum(step["outcome"] == "passed" for _, step in steps),
        is_incomplete(collection["steps"]),
    )


def failed_needs(run: Record, cards: list[Card]) -> list[FailedNeed]:
    found = {each["path"]: FailedNeed(each["path"], each["why"], None) for each in run.get("needed", ())}
    needed = {path for card in cards for path in card.collection["needs"]}
    for card in cards:
        path = card.collection["path"]
        if path in needed and path not in found and (why := first_failure(card.collection["steps"])):
            anchor = next(anchor for anchor, step in card.steps if step["outcome"] == "failed")
            found[path] = FailedNeed(path, why, anchor)
    return [each for each in found.values() if each.why]


def verdict_of(run: Record) -> tuple[str, str]:
    """In a word, and the tone in which to show it."""
    if run["status"] == "interrupted":
        return "Interrupted", "skipped"
    if run["steps_failed"]:
        return "Failed", "failed"
    if run["exit_code"] == 2 or (run["gate"] == "regression" and run["baseline_unreadable"]):
        return "Incomplete" if run["steps_passed"] else "Did not run", "failed"
    if run["regressions_found"]:
        return "Regressed", "regressed"
    if not run["passed"]:
        return "Failed", "failed"
    return ("Passed", "passed") if run["steps_total"] else ("Nothing to run", "none")


def run_bar(run: Record, cards: list[Card], tone: str) -> list[tuple[str, float, float]]:
    """It always has a part in the verdict's tone, so only a run that passed is all green."""
    regressed = sum(step["outcome"] == "passed" for card in cards for _, step in card.troubled)
    counts = {
        "failed": run["steps_failed"],
        "regressed": regressed,
        "passed": run["steps_passed"] - regressed,
        "skipped": run["steps_skipped"],
    }
    if tone in counts and not counts[tone]:  # the cause is a file, the history, or a collection not shown
        counts[tone] = 1
    return bar(counts) if run["steps_total"] else []


def bar(counts: dict[str, int]) -> list[tuple[str, float, float]]:
    """The tone, start and width of each part, in hundredths of the whole."""
    total = sum(counts.values())
    widths = {tone: max(_NARROWEST_PART, _BAR_WIDTH * each / total) for tone, each in counts.items() if each}
    scale, start, parts = 100 / sum(widths.values() or [1]), 0.0, []
    for tone, width in widths.items():
        parts.append((tone, round(start, 2), round(width * scale, 2)))
        start += width * scale
    return parts
