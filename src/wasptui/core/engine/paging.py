"""From one page of a list to the request for the next."""

from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs, unquote, urljoin, urlsplit

from wasptui.core import values
from wasptui.core.checking.checks import evaluate_condition
from wasptui.core.checking.examining import Examiner
from wasptui.core.engine.context import StepContext
from wasptui.core.engine.results import StepResult
from wasptui.core.errors import Missing, StepError, suggest
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import parse_check
from wasptui.core.expressions.evaluation import Evaluation
from wasptui.core.expressions.nodes import Path
from wasptui.core.expressions.paths import last_name, parse_extraction
from wasptui.core.model.messages import Response, UnreadableBody
from wasptui.core.model.steps import Step
from wasptui.core.model.variables import REQUEST_FIELDS
from wasptui.core.policy.confinement import Confined
from wasptui.core.policy.inheritance import is_own_origin
from wasptui.core.protocols.network import urls
from wasptui.core.secrets.masker import MASK
from wasptui.core.secrets.names import is_credential_name


class Pager:
    """Holds the step and the context for the page that is to be sent."""

    def __init__(self, step: Step, context: StepContext) -> None:
        assert step.pages
        self.number = 1
        self.is_complete = False
        self.aimed = self._step = step
        self._pages = step.pages
        self._outer = context
        self._seen: dict[str, int] = {}
        self.context = self._with({name: None for name in step.pages.vars if name not in context.variables})

    def _with(self, local: dict[str, Any]) -> StepContext:
        return replace(self._outer, variables=self._outer.variables.within(local, "pages"))

    def turn(self, result: StepResult) -> bool:
        """Whether there is a page after this one. Raises StepError."""
        pages, request, response, context = self._pages, result.request, result.response, self.context
        if not (request and response) or (response.status >= 300 and result.outcome == "failed"):
            return False
        seen = Examiner(response, context.variables, context.attachments, context.target.masker).seen
        found = {path: self._value(path, seen) for path in pages.extractions} if self._goes_on(seen) else {}
        if all(value is None for value in found.values()):
            if pages.condition and found:
                raise StepError(f"`{pages.condition}` holds, but `{pages.extractions[0]}` gives no next page")
            self.is_complete = True
            return False
        if pages.next:
            self._seen.setdefault(request.url, self.number)
            key = self._follow(found[pages.next], request.url, response)
        else:
            self._ask_for({name: found[path] for name, path in pages.query.items()})
            self.context = self._with({name: found[path] for name, path in pages.vars.items()})
            key = values.dumps([*found.values()])
        if key in self._seen:
            raise StepError(f"the pages go round: page {self.number} leads to page {self._seen[key]} again")
        if self.number == pages.max:
            raise StepError(
                f"there are more than {pages.max:,} pages; raise `max` in `pages` if that is right"
            )
        self.number += 1
        self._seen[key] = self.number
        return True

    def _goes_on(self, response: Response) -> bool:
        if not self._pages.condition:
            return True
        decided = evaluate_condition(parse_check(self._pages.condition), self.context.variables, response)
        if decided.failed:
            raise StepError(
                f"`while` cannot be evaluated: {decided.describe_claims(self.context.target.masker)}"
            )
        return bool(decided.passed)

    def _value(self, path: str, response: Response) -> Any:
        """None where it is missing or empty."""
        node, evaluation = parse_extraction(path), Evaluation(self.context.variables, response)
        try:
            value = evaluation.value(node)
        except UnreadableBody as error:
            raise StepError(f"the next page is not known, because {error}") from None
        except Missing:
            if self.number == 1 and isinstance(node, Path) and not node.plural:
                # A misspelt name must not read as a list of one page.
                with suppress(Missing):
                    parent = evaluation.value(node._replace(selectors=node.selectors[:-1]))
                    if isinstance(parent, dict) and (hint := suggest(last_name(path), parent, closeness=0.8)):
                        raise StepError(f"`pages` finds no `{path}`{hint}") from None
            return None
        if self.context.collection.confined and MASK in values.as_text(value):
            raise Confined(f"sends a secret only as a credential, and `{path}` holds one")
        return None if value is False or value in ("", [], {}) else value

    def _follow(self, link: Any, url: str, response: Response) -> str:
        if not isinstance(link, str):
            raise StepError(
                f"`next` takes a link, not {values.type_name(link)}; for a cursor or a number, use `query`"
            )
        try:
            answered = urljoin(response.hops[-1].url, response.hops[-1].location) if response.hops else url
            link = urljoin(answered, link.strip())
            given = parse_qs(urlsplit(link).query)
        except ValueError:
            raise StepError(f"the next page's link, `{link}`, is not a URL") from None
        origin, context = urls.origin(link), self.context
        if not (
            urls.is_among(origin, [urls.origin(url)])
            or is_own_origin(context.home, context.collection, origin, context.variables)
        ):
            place = urls.origin_text(origin)
            raise StepError(
                f"the next page is on another origin, and was not asked for; "
                f'if {place} is part of this API, add origins = ["{place}"]'
            )
        # The link stands for the whole query, but a server rarely writes a credential into it.
        kept = tuple(
            (name, value)
            for name, value in self._step.query
            if name not in given
            and (is_credential_name(name) or {*template.variables(value)} & {*REQUEST_FIELDS})
        )
        self.aimed = replace(self._step, url=template.quote(link), query=kept)
        return str(link)

    def _ask_for(self, parameters: dict[str, Any]) -> None:
        start, typed = urls.split_query(self._step.url)
        url = urls.with_query(
            start, [each for each in typed if unquote(each.partition("=")[0]) not in parameters]
        )
        query = [pair for pair in self._step.query if pair[0] not in parameters]
        query += (
            (name, template.quote(values.as_text(value)))
            for name, value in parameters.items()
            if value is not None
        )
        self.aimed = replace(self._step, url=url, query=tuple(query))
