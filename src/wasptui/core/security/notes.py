"""What a run notes as it goes. It is masked at once, and again at the end, when every secret is known."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any

from wasptui.core import limits
from wasptui.core.engine.results import StepResult
from wasptui.core.model.steps import Collection
from wasptui.core.reports.records import message_record
from wasptui.core.secrets.masker import Masker
from wasptui.core.security.exposure import secrets_in
from wasptui.core.security.findings import Exchange, Finding, Leftover, NotTested, Repeat, Severity
from wasptui.core.security.repeating import without_credentials
from wasptui.core.security.rules import RULES
from wasptui.core.security.subject import Subject

_UNMASKED = ("path", "rule", "rules", "severity", "owasp", "method", "repeat")


class Notes:
    """Findings, what was not tested, and what is left behind."""

    def __init__(self, masker: Masker) -> None:
        self.probes = 0
        self.tested: Counter[str] = Counter()
        self.problems: dict[str, None] = {}
        self.lacks_other_user: str | None = None  # the first reason
        self.leftovers: dict[object, Leftover] = {}
        self._masker = masker
        self._findings: dict[object, tuple[Finding, Collection]] = {}
        self._steps_of: dict[object, set[tuple[str, int]]] = {}
        self._not_tested: dict[object, NotTested] = {}

    @property
    def found(self) -> int:
        return len(self._findings)

    def find(
        self,
        subject: Subject,
        rule: str,
        severity: Severity,
        evidence: str,
        probe: StepResult | None,
        repeat: Repeat,
        group: str | None = None,
    ) -> None:
        """Findings of one `group` are one: a server's CORS setting shows on each of its steps."""
        accepted = (subject.setting("accept") or {}).get(rule)
        key = (
            rule,
            severity,
            (subject.address[0], group) if group else (subject.of.path, subject.step.index),
        )
        if key in self._findings:
            first, collection = self._findings[key]
            steps = self._steps_of[key]
            steps.add((subject.of.path, subject.step.index))
            also = len(steps) - 1
            self._findings[key] = replace(first, also=also, accepted=first.accepted or accepted), collection
            return
        finding = Finding(
            **_place(subject),
            rule=rule,
            severity=severity,
            owasp=RULES[rule].owasp,
            method=subject.step.method,
            url=subject.url,
            evidence=evidence,
            accepted=accepted,
            original=self._exchange(subject.result),
            probe=self._exchange(probe),
            repeat=repeat,
        )
        self._findings[key] = finding, subject.of.collection
        self._steps_of[key] = {(subject.of.path, subject.step.index)}

    def add_original(self, subject: Subject) -> None:
        """For a DELETE, which is probed before it is sent."""
        for rule in RULES:
            for severity in ("high", "medium"):
                if (key := (rule, severity, (subject.of.path, subject.step.index))) in self._findings:
                    finding, collection = self._findings[key]
                    original = finding.original or self._exchange(subject.result)
                    self._findings[key] = replace(finding, original=original), collection

    def _exchange(self, result: StepResult | None) -> Exchange | None:
        if not (result and (request := result.request)):
            return None
        response, masker, room = result.response, self._masker, limits.FINDING_BODY_CHARACTERS
        for each in secrets_in(response) if response else ():
            masker.add(each.value)
        return Exchange(
            method=request.method,
            url=request.url,
            request=message_record(request, masker, room),
            status=response.status if response else None,
            response=message_record(response, masker, room) if response else None,
        )

    def skip(self, subject: Subject, rules: Iterable[str], reason: str) -> None:
        """With no rules, none was tried."""
        key = subject.of.path, subject.step.index, reason
        earlier = self._not_tested[key].rules if key in self._not_tested else ()
        rules = tuple(dict.fromkeys((*earlier, *rules)))
        self._not_tested[key] = NotTested(**_place(subject), rules=rules, reason=reason)

    def fail(self, subject: Subject, why: str) -> None:
        """A step of the suite, which makes the run incomplete."""
        place = f"{subject.of.path}:{subject.of.collection.line_of(subject.step)}"
        self.problems[f"{place}: `{subject.step.name}` fails: {why}"] = None

    def leave(self, subject: Subject, what: str, key: object = None) -> None:
        """It can be taken out of `leftovers` again by its key."""
        self.leftovers[key or object()] = Leftover(**_place(subject), what=what)

    def as_fields(self) -> dict[str, Any]:
        """For a SecurityReport."""
        findings = [
            replace(self._masked(each), repeat=without_credentials(each.repeat, collection, self._masker))
            for each, collection in self._findings.values()
        ]
        findings.sort(key=lambda each: (each.severity != "high", each.path, each.number))
        not_tested = sorted(self._not_tested.values(), key=lambda each: (each.path, each.number))
        return {
            "probes": self.probes,
            "tested": dict(self.tested),
            "findings": tuple(each for each in findings if not each.accepted),
            "accepted": tuple(each for each in findings if each.accepted),
            "not_tested": tuple(map(self._masked, not_tested)),
            "leftovers": tuple(map(self._masked, self.leftovers.values())),
            "problems": tuple(map(self._masker.mask, self.problems)),
        }

    def _masked(self, value: Any) -> Any:
        mask = self._masker.mask
        if is_dataclass(value) and not isinstance(value, type):
            names = (each.name for each in fields(value) if each.name not in _UNMASKED)
            return replace(value, **{name: self._masked(getattr(value, name)) for name in names})
        if isinstance(value, dict):  # a message
            headers = [[mask(name), mask(text, name)] for name, text in value["headers"]]
            return value | {"headers": headers, "body": mask(value["body"])}
        return mask(value) if isinstance(value, str) else value


def _place(subject: Subject) -> dict[str, Any]:
    step = subject.step
    line = subject.of.collection.line_of(step)
    return {"path": subject.of.path, "line": line, "number": step.index + 1, "step": step.name}
