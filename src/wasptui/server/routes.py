"""The three URLs."""

import asyncio
import json
import os
import re
from contextlib import suppress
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
from wasptui.server.runs import QueueFull, Runs, Ticket
from wasptui.server.sharing import clears, could_not_run

LONGEST_WAIT = 90

_COUNTS = (
    "steps_total",
    "steps_passed",
    "steps_failed",
    "steps_skipped",
    "issues_found",
    "regressions_found",
)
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
        link = await asyncio.to_thread(self._links.find, kind, offered)
        if link is None or not Path(os.path.normpath(self._root / link.path)).is_relative_to(self._served):
            raise HTTPException(404)
        return link

    async def _find(self, request: Request) -> tuple[Link, Ticket | Record | None]:
        """A run's slug is the collection's, a hyphen and the run's id."""
        slug, hyphen, run_id = request.path_params["slug"].partition("-")
        link = await self._link("slug", slug)
        found = await self._runs.find(link.path, run_id or None)
        if hyphen and not (run_id and found):
            raise HTTPException(404, "there is no such run; it may have left the history")
        return link, found

    async def _trigger(self, request: Request) -> Response:
        link = await self._link("token", request.path_params["token"])
        query = _query(request)
        ticket = await self._runs.trigger(link, query.gate or "failure")
        return await self._answer(request, link, ticket, query, is_verdict=True)

    async def _status(self, request: Request) -> Response:
        link, found = await self._find(request)
        query = _query(request)
        if found is None:
            raise HTTPException(404, "this collection has not run yet")
        return await self._answer(request, link, found, query, is_verdict=query != (None, None))

    async def _answer(
        self, request: Request, link: Link, found: Ticket | Record, query: _Query, *, is_verdict: bool
    ) -> Response:
        """With `is_verdict`, the status code tells whether the run clears the gate."""
        if isinstance(found, Ticket) and query.wait:
            with suppress(TimeoutError):
                await asyncio.wait_for(found.ended.wait(), query.wait)
        run_id = found.run.id if isinstance(found, Ticket) else found["run_id"]
        urls, slug = Urls(self._public_url or str(request.base_url).rstrip("/")), f"{link.slug}-{run_id}"
        answer = {
            "run_id": run_id,
            "status": None,
            "report_url": urls.report(slug),
            "status_url": urls.status(slug) + (f"?gate={query.gate}" if query.gate else ""),
        }
        if isinstance(found, Ticket):
            if found.record is None:
                return _json(answer | {"status": found.status}, 202 if is_verdict else 200)
            found = found.record
        is_good = clears(found, query.gate or "failure") if is_verdict else not could_not_run(found)
        return _json(answer | _summary(found), 200 if is_good else 422)

    async def _report(self, request: Request) -> Response:
        link, found = await self._find(request)
        if found is None:
            page = html_report.render_notice(link.path, "This collection has not run yet.")
        elif isinstance(found, Ticket):
            notice = f"Run {found.run.id} is {found.status}."
            page = html_report.render_notice(link.path, notice, reloads=True)
        else:
            page = await asyncio.to_thread(html_report.render, found)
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
    }


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = _json({"error": error.detail}, error.status_code)
        response.headers.update(error.headers or {})
        return response
    response = _json({"error": str(error)}, 429 if isinstance(error, QueueFull) else 503)
    response.headers["Retry-After"] = "5"
    return response


def _json(content: Record, status: int) -> Response:
    return _response(json.dumps(content) + "\n", status, "application/json")


def _response(content: str, status: int, media_type: str) -> Response:
    # A collection may call a trigger URL itself, and a run made elsewhere does not know that for a secret.
    return Response(TOKEN.sub(MASK, content), status, _HEADERS, media_type)
