"""The HTML report: one page that needs no script and fetches nothing."""

import base64
import re
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from wasptui.core import text, values
from wasptui.core.engine.results import MARKS
from wasptui.core.reports import overview, records
from wasptui.core.reports.records import Record

_FOLDER = Path(__file__).with_name("page")
_STYLE = (_FOLDER / "style.css").read_text("utf-8")
_LONGEST_INDENTED = 100_000
_LONGEST_LINE = 2000
_MOST_IN_PROGRESS = 50
_ORIGIN = re.compile(r"[\w+.-]{1,20}://[^/?#]{0,500}")


def _policy(style: str) -> str:
    digest = base64.b64encode(sha256(style.encode()).digest()).decode()
    return (
        f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'; form-action 'none'"
    )


POLICY = _policy(_STYLE)


def render(run: Record, title: str | None = None) -> bytes:
    cards = overview.cards_of(run)
    verdict, tone = overview.verdict_of(run)
    return _page(
        "report.html",
        run=run,
        cards=cards,
        title=title or _title([card.collection for card in cards]),
        verdict=verdict,
        tone=tone,
        bar=overview.run_bar(run, cards, tone),
        failed_needs=overview.failed_needs(run, cards),
        troubled=[(card.collection, *each) for card in cards for each in card.troubled],
        shown=sum(len(card.steps) for card in cards),
    )


def render_progress(title: str, status: str, run: Record, reloads_as: str) -> bytes:
    """`run` is the progress of one that has not ended, and `reloads_as` a URL relative to the page's."""
    counts = {outcome: run[f"steps_{outcome}"] for outcome in MARKS}
    done = sum(counts.values())

    def urgency(each: Record) -> tuple[bool, bool]:
        is_under_way = 0 < sum(each[outcome] for outcome in MARKS) < each["total"]
        return bool(each["failed"] or not each["total"]), is_under_way

    return _page(
        "progress.html",
        title=title,
        status=status,
        run=run,
        reloads_as=reloads_as,
        counts=counts,
        done=done,
        bar=overview.bar({"failed": 0} | counts | {"pending": run["steps_total"] - done}),
        listed=sorted(run["collections"], key=urgency, reverse=True)[:_MOST_IN_PROGRESS],
    )


def render_notice(title: str, message: str) -> bytes:
    """For when there is no run to show."""
    return _page("notice.html", title=title, message=message)


def render_styled(name: str, **context: Any) -> bytes:
    """The page NAME.html, with NAME.css after the common style."""
    style = _STYLE + (_FOLDER / f"{name}.css").read_text("utf-8")
    return _page(f"{name}.html", style=Markup(style), policy=_policy(style), **context)


def _title(collections: list[Record]) -> str:
    names = {each["path"]: each["name"].removesuffix(f" [row {each['row']}]") for each in collections}
    if len(names) > 1:
        return f"Run of {len(names):,} collections"
    return str(next(iter(names.values()), "API tests"))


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
    environment.filters |= {
        "duration": text.duration,
        "size": text.size,
        "counted": text.count,
        "shorten": text.shorten,
        "as_json": lambda value: _cut(values.dumps(value, spaced=True)),
        "cut": _cut,
        "brief": _brief,
        "grouped": "{:,}".format,
        "origin_and_rest": _origin_and_rest,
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


def _cut(content: str, limit: int = _LONGEST_LINE) -> str:
    more = len(content) - limit
    return f"{content[:limit]}… and {text.count(more, 'more character')}" if more > 0 else content


def _brief(error: str, step: Record) -> str:
    """A long check gives way to what it found."""
    for check in (each["check"] for each in step["checks"]):
        if error.startswith(f"{check}: "):
            return text.shorten(text.shorten(check, 60) + error.removeprefix(check), 320)
    return text.shorten(error, 240)


def _origin_and_rest(url: str) -> tuple[str, str]:
    """A narrow screen leaves the first out."""
    origin = found[0] if (found := _ORIGIN.match(url)) else ""
    return origin, _cut(url[len(origin) :]) or ("/" if origin else "")
