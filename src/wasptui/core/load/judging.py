"""What a load run's figures come to: its notices, thresholds and exit code."""

from collections.abc import Iterator
from dataclasses import replace

from wasptui.core import text
from wasptui.core.load import thresholds
from wasptui.core.load.options import LoadOptions
from wasptui.core.load.snapshot import Snapshot, Verdict
from wasptui.core.load.totals import Totals


def in_words(options: LoadOptions) -> str:
    parts = (
        (options.users or not options.rate) and text.count(options.most_users, "user"),
        options.rate and f"{options.rate:,g} requests a second",
        f"{options.duration:,g} s",
        options.ramp and f"ramp {options.ramp:,g} s",
    )
    return ", ".join(part for part in parts if isinstance(part, str))


def judged(snapshot: Snapshot, options: LoadOptions, totals: Totals) -> Snapshot:
    """The exit code is set once the status says that the run has ended."""
    verdicts = tuple(thresholds.verdicts(options.thresholds, snapshot, snapshot.steps))
    if totals.idle_users:  # the load was less than was asked for, whatever share of errors is allowed
        gave_up = f"{totals.idle_users:,} stopped early, with no step that could be sent"
        verdicts += (Verdict("every user sends", False, gave_up),)
    unallowed = (step for step in snapshot.steps if not thresholds.allows_failures(options.thresholds, step))
    if failures := sum(step.failures for step in unallowed):
        verdicts += (Verdict("no step fails", False, f"{failures:,} did; 'errors < 1%' would allow some"),)
    notices = (*_notices(snapshot, options, totals), *snapshot.notices)
    snapshot = replace(snapshot, thresholds=verdicts, notices=notices)
    if snapshot.status == "interrupted":
        return replace(snapshot, exit_code=130)
    if snapshot.status != "completed":
        return snapshot
    if not (snapshot.requests or snapshot.problems):
        why = "no step could make its request" if snapshot.failures else "every step was skipped"
        snapshot = replace(snapshot, problems=(f"nothing was sent: {why}",))
    has_failed = not all(each.passed for each in verdicts)
    return replace(snapshot, exit_code=2 if snapshot.problems else int(has_failed))


def _notices(snapshot: Snapshot, options: LoadOptions, totals: Totals) -> Iterator[str]:
    if snapshot.is_generator_limited:
        yield (
            f"the generator, not the server, was the limit in {totals.limited_seconds:,} of "
            f"{text.count(totals.seconds, 'second')}: a worker had no time to spare, so the times are too high "
            "and the rate too low; add cores or machines"
        )
    if totals.unsent or totals.held * 100 > snapshot.requests:
        unsent = f", and {totals.unsent:,} were never sent" if totals.unsent else ""
        yield (
            f"no user was free when a request was due, so {totals.held:,} began late{unsent}; the wait is in the "
            "times. If the server was well, the generator had too few --users"
        )
    unsent_steps = [step.name for step in snapshot.steps if not step.runs]
    if unsent_steps and snapshot.requests and snapshot.status == "completed":
        more = f" and {len(unsent_steps) - 1:,} more" if len(unsent_steps) > 1 else ""
        yield f"the step `{unsent_steps[0]}`{more} never ran"
