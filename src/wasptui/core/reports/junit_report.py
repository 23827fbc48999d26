"""The JUnit XML report: a suite for each collection, and a case for each step."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from wasptui.core.reports.causes import retried_attempts
from wasptui.core.reports.records import Record, problem_text
from wasptui.core.text import visible

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(run: Record) -> bytes:
    root = Element("testsuites", name="wasptui", time=_seconds(run["duration_ms"]))
    for collection in run["collections"]:
        _add_collection(root, collection, run)
    for name, lines in _errors(run).items():
        _add(_lone_case(root, name), "error", lines, message=lines[0], type="not run")
    if not len(root):  # a spare shard; some servers take a report with no case for a failure
        _add(_lone_case(root, "wasptui"), "skipped", message=" ".join(run["warnings"]))
    for each in (root, *root):
        each.attrib |= {name: str(sum(1 for _ in each.iter(tag))) for name, tag in _COUNTED.items()}
        if flakes := sum(case.find("flakyFailure") is not None for case in each.iter("testcase")):
            each.set("flakes", str(flakes))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _lone_case(root: Element, name: str) -> Element:
    return _add(_add(root, "testsuite", name=name, time="0"), "testcase", name=name, classname=name, time="0")


def _errors(run: Record) -> dict[str, list[str]]:
    """Whatever kept something from running is a case too, or a viewer would show the run as green."""
    found: dict[str, list[str]] = {}
    for problem in run["problems"]:
        lines = found.setdefault(problem["path"] or problem["file"] or problem["message"], [])
        lines += filter(None, (problem_text(problem), problem["source"]))
    if run["status"] == "interrupted":
        found["wasptui"] = ["the run was interrupted"]
    elif run["gate"] == "regression" and run["baseline_unreadable"]:
        found["wasptui"] = ["the baseline cannot be read", *run["warnings"]]
    elif run["exit_code"] and not (found or run["steps_passed"] or run["steps_failed"]):
        found["wasptui"] = ["no step ran"]
    return found


def _add_collection(root: Element, collection: Record, run: Record) -> None:
    steps = collection["steps"]
    took = _seconds(sum(step["duration_ms"] or 0 for step in steps))
    suite = _add(
        root,
        "testsuite",
        name=collection["name"],
        file=collection["file"],
        time=took,
        timestamp=run["started"][:19],
    )
    classname = collection["path"].removesuffix(".toml") + (
        f" [row {collection['row']}]" if collection["row"] else ""
    )
    for step in steps:
        case = _add(
            suite,
            "testcase",
            name=step["label"],  # viewers keep only one of the cases that share a name
            classname=classname,
            file=collection["file"],
            time=_seconds(step["duration_ms"]),
        )
        if step["line"]:
            case.set("line", str(step["line"]))
        _describe(case, step, run["gate"])


def _describe(case: Element, step: Record, gate: str) -> None:
    request = f"{step['method']} {step['url']} → {step['status'] or 'no response'}"
    regressions = [f"regression: {each}" for each in step["regressions"]]
    reasons = step["errors"] + regressions
    if step["outcome"] == "skipped":
        _add(case, "skipped", message=step["skipped"])
        return
    if has_failed := step["outcome"] == "failed" or (regressions and gate == "regression"):
        kind = "regression" if regressions else "failure"
        _add(case, "failure", [request, *reasons], message=next(iter(reasons), "failed"), type=kind)
    for kind, said in _other_failures(step):
        element = _add(case, "rerunFailure" if has_failed else "flakyFailure", message=said, type=kind)
        _add(element, "stackTrace", [said])
    facts = {
        "badges": ", ".join(step["badges"]),
        **{key: step[key] for key in ("note", "assert", "reasoning")},
    }
    _add(
        case,
        "system-out",
        [request, *(f"{key}: {fact}" for key, fact in facts.items() if fact), *regressions],
    )


def _other_failures(step: Record) -> Iterator[tuple[str, str]]:
    """Of the attempts and the repetitions apart from the one that is reported."""
    yield from (("retry", each) for each in retried_attempts(step))
    if repetitions := step.get("repetitions"):
        for each in repetitions["failures"]:
            if each["repetition"] != repetitions["shown"]:
                yield "repetition", f"repetition {each['repetition']}: {each['error']}"


def _add(parent: Element, tag: str, lines: list[str] | None = None, **attributes: str) -> Element:
    """XML 1.0 has no way to write most controls, so they are spelled out."""
    element = SubElement(parent, tag, {name: visible(value) for name, value in attributes.items()})
    element.text = "\n".join(map(visible, lines)) if lines else None
    return element


def _seconds(milliseconds: float | None) -> str:
    return f"{(milliseconds or 0) / 1000:.3f}"
