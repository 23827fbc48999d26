"""A security run as JSON, as SARIF 2.1.0 and as a page."""

import os
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

from wasptui.core.reports import json_report
from wasptui.core.security.findings import Finding, Place, SecurityReport
from wasptui.core.security.repeating import as_toml
from wasptui.core.security.rules import RULES
from wasptui.version import __version__
lazy from wasptui.core.reports.html_report import render_styled

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"high": "error", "medium": "warning"}


def as_json(report: SecurityReport) -> bytes:
    return json_report.render(report.record())


def as_html(report: SecurityReport) -> bytes:
    return render_styled("security", run=report, as_toml=as_toml)


def as_sarif(report: SecurityReport, root: Path) -> bytes:
    """`root` is the workspace's. Paths start at the repository's, where code scanning looks for them."""
    top = next((each for each in (root, *root.parents) if (each / ".git").exists()), root)

    def location(place: Place) -> list[dict[str, Any]]:
        uri = quote(os.path.relpath(root / place.path, top), errors="replace")
        return [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": place.line}}}]

    def notice(level: str, text: str, place: Place | None = None) -> dict[str, Any]:
        return {"level": level, "message": _message(text)} | ({"locations": location(place)} if place else {})

    rules = [
        {
            "id": name,
            "shortDescription": {"text": rule.title},
            "help": {"text": rule.advice},
            "properties": {"tags": ["security", rule.owasp]},
        }
        for name, rule in RULES.items()
    ]
    notices = [
        *(notice("error", each) for each in report.problems),
        *(notice("warning", each) for each in report.warnings),
        *(notice("warning", f"Left behind: {each.what}", each) for each in report.leftovers),
        *(
            notice("note", f"Not tested ({', '.join(each.rules) or 'all probes'}): {each.reason}", each)
            for each in report.not_tested
        ),
    ]
    run = {
        "tool": {"driver": {"name": "wasptui", "version": __version__, "rules": rules}},
        "invocations": [
            {
                "executionSuccessful": not (report.problems or report.is_interrupted),
                "exitCode": report.exit_code,
                "toolExecutionNotifications": notices,
            }
        ],
        "results": [
            _result(each) | {"locations": location(each)} for each in (*report.findings, *report.accepted)
        ],
    }
    return json_report.render({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _message(text: str) -> dict[str, str]:
    """Square brackets would make a link of a server's words, and braces a placeholder."""
    return {"text": text.translate({ord("["): "\\[", ord("]"): "\\]", ord("{"): "{{", ord("}"): "}}"})}


def _result(finding: Finding) -> dict[str, Any]:
    identity = "\n".join((finding.rule, finding.severity, finding.path, finding.step))
    result: dict[str, Any] = {
        "ruleId": finding.rule,
        "ruleIndex": [*RULES].index(finding.rule),
        "level": _LEVELS[finding.severity],
        "message": _message(f"{finding.step} ({finding.method} {finding.url}): {finding.evidence}."),
        "partialFingerprints": {"step/v1": sha256(identity.encode(errors="replace")).hexdigest()},
        "properties": {
            "severity": finding.severity,
            "owasp": finding.owasp,
            "repeat": as_toml(finding.repeat),
        },
    }
    if exchange := finding.probe or finding.original:
        result["webRequest"] = {"method": exchange.method, "target": exchange.url, **_parts(exchange.request)}
        if exchange.response:
            result["webResponse"] = {"statusCode": exchange.status, **_parts(exchange.response)}
    if finding.accepted:
        result["suppressions"] = [
            {"kind": "inSource", "status": "accepted", "justification": finding.accepted}
        ]
    return result


def _parts(message: dict[str, Any]) -> dict[str, Any]:
    return {"headers": dict(message["headers"]), "body": {"text": message["body"]}}
