"""The HTML report: one page that needs no script and fetches nothing."""

import base64
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from wasptui.core import text, values
from wasptui.core.engine.results import MARKS
from wasptui.core.reports import records
from wasptui.core.reports.records import Record

_FOLDER = Path(__file__).with_name("page")
_STYLE = (_FOLDER / "style.css").read_text("utf-8")
_STYLE_HASH = base64.b64encode(sha256(_STYLE.encode()).digest()).decode()
_LONGEST_INDENTED = 100_000

POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; base-uri 'none'; form-action 'none'"


def render(run: Record) -> bytes:
    ordered = sorted(
        enumerate(run["collections"], 1),
        key=lambda pair: not any(map(records.needs_attention, pair[1]["steps"])),
    )
    names = {each["path"]: each["name"].removesuffix(f" [row {each['row']}]") for _, each in ordered}
    title = next(iter(names.values())) if len(names) == 1 else f"Run of {len(names):,} collections"
    verdict, tone = _verdict(run)
    return _page(
        "report.html",
        run=run,
        ordered=ordered,
        title=title if names else "API tests",
        verdict=verdict,
        tone=tone,
    )


def render_notice(title: str, message: str, *, reloads: bool = False) -> bytes:
    """For when there is no run to show yet."""
    return _page("notice.html", title=title, message=message, reloads=reloads)


def _verdict(run: Record) -> tuple[str, str]:
    if run["status"] == "interrupted":
        return "Interrupted", "skipped"
    if run["steps_failed"]:
        return "Failed", "failed"
    if run["exit_code"] == 2:
        return "Incomplete" if run["steps_passed"] else "Did not run", "failed"
    if run["regressions_found"]:
        return "Regressed", "regressed"
    return ("Passed", "passed") if run["passed"] else ("Failed", "failed")


def _page(template: str, **context: Any) -> bytes:
    return _templates().get_template(template).render(context).encode()


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_controls,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"style": Markup(_STYLE), "policy": POLICY, "marks": MARKS}
    environment.tests["troubled"] = records.needs_attention
    environment.tests["incomplete"] = records.is_incomplete
    environment.filters |= {
        "duration": text.duration,
        "size": text.size,
        "counted": text.count,
        "shorten": text.shorten,
        "as_json": lambda value: text.shorten(values.dumps(value, spaced=True), 2000),
        "indented": _indented,
        "own_errors": records.errors_apart_from_checks,
        "problem_text": records.problem_text,
    }
    return environment


def _without_controls(value: Any) -> Any:
    """Browsers drop or obey them, and UTF-8 cannot hold a lone surrogate."""
    if not isinstance(value, str) or isinstance(value, Markup) or value.isprintable():
        return value
    return "\n".join(
        "\t".join(map(text.visible, line.split("\t"))) for line in value.replace("\r\n", "\n").split("\n")
    )


def _indented(body: str) -> str:
    if len(body) > _LONGEST_INDENTED or not body.lstrip().startswith(("{", "[")):
        return body
    try:
        indented = values.dumps(values.loads(body), indent=2)
    except ValueError:
        return body
    return indented if len(indented) < 5 * _LONGEST_INDENTED else body
