"""Tools that work from an OpenAPI spec. None of them uses a model."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from wasptui.agent.context import ToolContext
from wasptui.agent.results import Arguments, Paged, Result
from wasptui.agent.tool import tool
from wasptui.core import limits, values
from wasptui.core.coverage.measurement import Coverage, measure
from wasptui.core.drafts.model import Imported
from wasptui.core.errors import WasptuiError
from wasptui.core.files import read_text
from wasptui.core.generation.examples import Examples
from wasptui.core.generation.generator import TAG, generate
from wasptui.core.generation.requests import body_of
from wasptui.core.generation.spec_import import collections_of
from wasptui.core.importers.writer import is_sound, placed_texts
from wasptui.core.openapi.references import SpecError
from wasptui.core.openapi.spec import Operation, Spec, load_spec, parse_spec, require_operations

_SPEC = "An OpenAPI file in the workspace; wasptui.toml's if omitted."


class AboutSpec(Arguments):
    """Arguments that choose a spec and some of its operations."""

    spec: str | None = Field(default=None, description=_SPEC)
    filter: str = Field(
        "", description="Only operations whose method, path, tags or summary hold these words."
    )
    env: str | None = Field(default=None, description="The environment whose base URL the steps use.")


class AboutSpecPaged(AboutSpec, Paged):
    """The arguments of list_endpoints and explain_coverage."""


def _spec(context: ToolContext, name: str | None) -> Spec:
    path = context.workspace.root / name if name else context.workspace.openapi
    if path is None:
        raise WasptuiError("give `spec`, since wasptui.toml names none")

    def read(file: Path) -> str:
        is_the_users_choice = file == context.workspace.openapi
        return read_text(file if is_the_users_choice else context.readable(file))

    return require_operations(load_spec(path, read))


def _matching(spec: Spec, words: str) -> list[Operation]:
    def text(operation: Operation) -> str:
        return " ".join((operation.label, operation.operation_id, operation.summary, *operation.tags)).lower()

    found = [each for each in spec.operations if all(word in text(each) for word in words.lower().split())]
    if not found:
        raise WasptuiError(f"no operation matches `{words}`; list_endpoints has them")
    return found


def _coverage(context: ToolContext, given: AboutSpec) -> tuple[Coverage, list[str]]:
    """With the problems that make it uncertain."""
    coverage = measure(_spec(context, given.spec), context.found.collections, context.target(given.env))
    problems = (*coverage.problems, *(each[0] for each in context.found.broken.values()))
    return coverage, [*map(context.say, problems)]


class Endpoint(BaseModel):
    """One operation, as list_endpoints shows it."""

    operation: str
    summary: str
    tags: list[str]
    statuses: list[str]
    needs_credentials: bool
    parameters: list[str]
    example_body: str | None = Field(description="Given only with a filter.")


class Endpoints(Result):
    """The result of list_endpoints."""

    paged = "endpoints"
    endpoints: list[Endpoint]


@tool()
def list_endpoints(context: ToolContext, given: AboutSpecPaged) -> Endpoints:
    """List the operations of an OpenAPI spec. With a filter, each has an example of its request body."""
    spec = _spec(context, given.spec)
    examples = Examples(spec)

    def example_body(operation: Operation) -> str | None:
        with suppress(SpecError):
            if given.filter and (body := body_of(operation)):
                return f"{body[0]} {values.dumps(examples.value(body[1], is_full=True))}"
        return None

    endpoints = [
        Endpoint(
            operation=each.label,
            summary=each.summary,
            tags=[*each.tags],
            statuses=[*each.statuses],
            needs_credentials=each.needs_credentials,
            parameters=[
                f"{one.name} ({one.place}{', required' if one.required else ''})" for one in each.parameters
            ],
            example_body=example_body(each),
        )
        for each in _matching(spec, given.filter)
    ]
    return Endpoints(endpoints=endpoints)


class Covered(BaseModel):
    """Which of an operation's statuses are tested."""

    operation: str
    tested: list[str]
    untested: dict[str, str] = Field(description="Each status, with the reason.")


class Explained(Result):
    """The result of explain_coverage."""

    paged = "operations"
    whole_spec: str
    problems: list[str]
    operations: list[Covered] = Field(description="Those with gaps first.")

    def summary(self) -> str:
        return self.whole_spec


@tool()
def explain_coverage(context: ToolContext, given: AboutSpecPaged) -> Explained:
    """Say which operations and documented statuses are untested, and why."""
    coverage, problems = _coverage(context, given)
    chosen = set(_matching(coverage.spec, given.filter))
    operations = [
        Covered(
            operation=each.operation.label,
            tested=[status.status for status in each.statuses if status.tested],
            untested={status.status: status.reason for status in each.statuses if status.reason},
        )
        for each in coverage.operations
        if each.operation in chosen
    ]
    operations.sort(key=lambda each: not each.untested)
    return Explained(whole_spec=coverage.summary, problems=problems, operations=operations)


class Added(Result):
    """The result of generate_tests and import_spec."""

    paged = "created"
    created: list[str] = Field(description="The new collections' ids.")
    steps: int
    skipped: int = Field(description="Steps with `skip`, which only a person should enable.")
    variables_to_define: list[str] = Field(description="A person must add these to the environment.")
    left_out: list[str]

    def how_to_go_on(self, offset: int) -> str:
        return "list_collections has them all"

    def summary(self) -> str:
        return f"created {len(self.created)} collections, with {self.steps} steps"


def _add(context: ToolContext, imported: Imported, out: Path, env: str | None) -> Added:
    """Only the collections: an agent adds no environment and no secret."""
    left_out, environment = imported.left_out, context.workspace.environment(env)
    for draft in imported.collections:
        draft.steps = [step for step in draft.steps if is_sound(step, left_out)]
    texts = placed_texts([draft for draft in imported.collections if draft.steps], out, ())
    added = context.add_collections({context.name_of(path): text for path, text in texts.items()})
    return Added(
        created=[context.name_of(each.path) for each in added],
        steps=sum(len(each.steps) for each in added),
        skipped=sum(bool(step.skip) for each in added for step in each.steps),
        variables_to_define=[
            name for name in imported.secrets if name not in (*environment.secrets, *environment.vars)
        ],
        left_out=[note for note in left_out if "base_url is" not in note],  # no environment is added
    )


def _folder(context: ToolContext, name: str) -> Path:
    return context.new_path(f"{name.rstrip('/')}/any").parent


class ToGenerate(AboutSpec):
    """The arguments of generate_tests."""

    folder: str = Field(default=TAG, description="Where, below the collections' folder.")


@tool("write")
def generate_tests(context: ToolContext, given: ToGenerate) -> Added:
    """Write exactly the tests that are missing, as new collections: success cases, create-read-update-delete
    flows, missing fields, boundary values, unknown ids and missing credentials.
    What is not known to be safe has `skip`."""
    out = _folder(context, given.folder)
    coverage, problems = _coverage(context, given)
    if problems:
        raise WasptuiError(f"what is missing is unknown until this is mended: {problems[0]}")
    generated = generate(coverage.spec, coverage, _matching(coverage.spec, given.filter), out)
    return _add(context, generated, out, given.env)


class ToImport(Arguments):
    """The arguments of import_spec."""

    spec: str | None = Field(default=None, description=_SPEC)
    content: str | None = Field(
        default=None, max_length=limits.AGENT_INPUT_CHARACTERS, description="Or the spec's own text."
    )
    folder: str = Field(default="imported", description="Where, below the collections' folder.")


@tool("write")
def import_spec(context: ToolContext, given: ToImport) -> Added:
    """Add one step for each operation of an OpenAPI spec, as new collections. The spec's servers are not used."""
    out = _folder(context, given.folder)
    spec = _spec(context, given.spec) if given.content is None else parse_spec(given.content)
    return _add(context, collections_of(spec), out, None)
