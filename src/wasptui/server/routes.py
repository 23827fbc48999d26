"""The three URLs."""

import asyncio
import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wasptui.core.errors import WasptuiError
from wasptui.core.reports import html_report
from wasptui.core.reports.records import Record, problem_text
from wasptui.core.secrets.masker import MASK
from wasptui.server.links import TOKEN, Kind, Link, Links, Urls
from wasptui.server.runs import QueueFull, Runs, Underway
from wasptui.server.sharing import clears, could_not_run, narrowed_progress

LONGEST_WAIT = 90

_COUNTS = (
    "steps_total",
    "steps_passed",
    "steps_failed",
    "steps_skipped",
    "issues_found",
    "regressions_found",
)
_NO_SUCH_RUN = "there is no such run; it may have been killed, or have left the history"
_IN_PLAIN_WORDS = {
    "Not Found": (
        "This link does not work",
        "It may be cut short, or have been replaced. Ask whoever shared it for the current one.",
    ),
    "Method Not Allowed": (
        "This is not a page",
        "A trigger URL takes a POST request. Opening one starts nothing.",
    ),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": f"{html_report.POLICY}; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}


class _Query(NamedTuple):
    """The parameters of a trigger or status URL."""

    wait: float | None
    gate: str | None


class Routes:
    """The handlers of the trigger, status and report URLs."""

    def __init__(self, links: Links, runs: Runs, root: Path, served: Path, public_url: str | None) -> None:
        self._links = links
        self._runs = runs
        self._root = root
        self._served = served
        self._public_url = public_url

    def application(self) -> Starlette:
        urls = Urls("")
        application = Starlette(
            routes=[
                Route(urls.trigger("{token}"), self._trigger, methods=["POST"]),
                Route(urls.status("{slug}"), self._status),
                Route(urls.report("{slug}"), self._report),
            ],
            exception_handlers={HTTPException: _refusal, WasptuiError: _refusal},
        )
        application.router.redirect_slashes = False  # `curl --fail` takes a redirect for a success
        return application

    async def _link(self, kind: Kind, offered: str) -> Link:
        try:
            link = await asyncio.to_thread(self._links.find, kind, offered)
        except WasptuiError:  # whoever asks has shown no link yet, and must learn no path
            raise WasptuiError("the server cannot read its links; `wasptui links` says why") from None
        if link is None or not Path(os.path.normpath(self._root / link.path)).is_relative_to(self._served):
            raise HTTPException(404)
        return link

    async def _find(self, request: Request) -> tuple[Link, Underway | Record | None]:
        """A run's slug is that of its collection or folder, a hyphen and the run's id."""
        slug, hyphen, run_id = request.path_params["slug"].partition("-")
        link = await self._link("slug", slug)
        found = await self._runs.find(link.path, run_id or None)
        if hyphen and not (run_id and found):
            raise HTTPException(404, _NO_SUCH_RUN)
        return link, found

    def _not_run_yet(self, link: Link) -> str:
        is_folder = (self._root / link.path).is_dir()
        return f"this {'folder has not run as a whole' if is_folder else 'collection has not run'} yet"

    async def _trigger(self, request: Request) -> Response:
        link = await self._link("token", request.path_params["token"])
        query = _query(request)
        found = await self._runs.trigger(link, query.gate or "failure")
        return await self._answer(request, link, found, query, is_verdict=True)

    async def _status(self, request: Request) -> Response:
        link, found = await self._find(request)
        query = _query(request)
        if found is None:
            raise HTTPException(404, self._not_run_yet(link))
        return await self._answer(request, link, found, query, is_verdict=query != (None, None))

    async def _answer(
        self, request: Request, link: Link, found: Underway | Record, query: _Query, *, is_verdict: bool
    ) -> Response:
        """With `is_verdict`, the status code tells whether the run clears the gate."""
        run_id = found.id if isinstance(found, Underway) else found["run_id"]
        urls, slug = Urls(self._public_url or str(request.base_url).rstrip("/")), f"{link.slug}-{run_id}"
        answer = {
            "run_id": run_id,
            "status": None,
            "report_url": urls.report(slug),
            "status_url": urls.status(slug) + (f"?gate={query.gate}" if query.gate else ""),
        }
        run = (
            await self._runs.wait(found, query.wait) if isinstance(found, Underway) and query.wait else found
        )
        if run is None:
            return _json(answer | {"status": "interrupted", "passed": False, "problems": [_NO_SUCH_RUN]}, 422)
        if isinstance(run, Underway):
            counts = narrowed_progress(run.progress, link.path)
            progress = {name: counts[name] for name in _COUNTS if name in counts}
            return _json(answer | {"status": run.status, "progress": progress}, 202 if is_verdict else 200)
        is_good = clears(run, query.gate or "failure") if is_verdict else not could_not_run(run)
        return _json(answer | _summary(run), 200 if is_good else 422)

    async def _report(self, request: Request) -> Response:
        link, found = await self._find(request)
        is_folder = (place := self._root / link.path).is_dir()
        title = f"{place.name if link.path == '.' else link.path}{'/' if is_folder else ''}"
        if found is None:
            page = html_report.render_notice(title, _sentence(self._not_run_yet(link)))
        elif isinstance(found, Underway):
            # It reloads as this very run: were that killed, the link alone would fall back to an older one.
            progress = narrowed_progress(found.progress, link.path)
            page = html_report.render_progress(title, found.status, progress, f"{link.slug}-{found.id}")
        else:
            page = await asyncio.to_thread(html_report.render, found, title if is_folder else None)
        return _response(page.decode(), 200, "text/html")


def _query(request: Request) -> _Query:
    """A misspelt `wait` must not let a pipeline through with a 202."""
    given = request.query_params
    if set(given) - {"wait", "gate"} or len(given.multi_items()) > len(given):
        raise HTTPException(400, "the only parameters are `wait` and `gate`, once each")
    wait, gate = given.get("wait"), given.get("gate")
    if wait is not None and not re.fullmatch(r"[0-9]+(\.[0-9]+)?", wait):
        raise HTTPException(400, f"`wait` is a number of seconds, up to {LONGEST_WAIT}")
    if gate not in (None, "failure", "regression"):
        raise HTTPException(400, "`gate` is `failure` or `regression`")
    return _Query(None if wait is None else min(float(wait), LONGEST_WAIT), gate)


def _summary(run: Record) -> Record:
    return {
        "status": "error" if run["exit_code"] == 2 else run["status"],
        "passed": run["passed"],
        **{name: run[name] for name in _COUNTS},
        "problems": [*map(problem_text, run["problems"])],
        "warnings": run["warnings"],
        "failed_needs": [f"{each['path']}, {each['why']}" for each in run["needed"] if each["why"]],
    }


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, reason, headers = error.status_code, error.detail, error.headers or {}
    else:
        status, reason, headers = (
            429 if isinstance(error, QueueFull) else 503,
            str(error),
            {"Retry-After": "5"},
        )
    is_for_a_person = request.method in ("GET", "HEAD") and (
        "text/html" in request.headers.get("accept", "")
        or request.scope["path"].startswith(Urls("").report(""))
    )
    if is_for_a_person:
        title, message = _IN_PLAIN_WORDS.get(reason, ("This cannot be shown", _sentence(reason)))
        response = _response(html_report.render_notice(title, message).decode(), status, "text/html")
    else:
        response = _json({"error": reason}, status)
    response.headers.update(headers)
    return response


def _sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


def _json(content: Record, status: int) -> Response:
    return _response(json.dumps(content) + "\n", status, "application/json")


def _response(content: str, status: int, media_type: str) -> Response:
    # A collection may call a trigger URL itself, and a run made elsewhere does not know that for a secret.
    return Response(TOKEN.sub(MASK, content), status, _HEADERS, media_type)
