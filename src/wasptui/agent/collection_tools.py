"""Tools that read, check, add and propose collections."""

from pydantic import BaseModel, Field

from wasptui.agent import proposals
from wasptui.agent.context import Refused, ToolContext
from wasptui.agent.guidance import FORMAT_IN_BRIEF
from wasptui.agent.results import Arguments, Paged, Result
from wasptui.agent.tool import tool
from wasptui.core import limits
from wasptui.core.collection.loading import parse_collection
from wasptui.core.errors import LoadError, WasptuiError
from wasptui.core.files import BOM
from wasptui.core.model.source import Source
from wasptui.core.secrets.masker import MASK

_ID = "A collection's id, from list_collections."
_ENV = "The environment to check it against; the default one if omitted."


class Listed(BaseModel):
    """One collection, as list_collections shows it."""

    id: str
    name: str = ""
    steps: int = 0
    tags: list[str] = []
    confined: bool = False
    error: str | None = None


class Collections(Result):
    """The result of list_collections."""

    paged = "collections"
    collections: list[Listed]


@tool()
def list_collections(context: ToolContext, given: Paged) -> Collections:
    """List the workspace's test collections."""
    sound = [
        Listed(
            id=context.name_of(each.path),
            name=each.name,
            steps=len(each.steps),
            tags=[*each.tags],
            confined=each.confined,
        )
        for each in context.found.collections
    ]
    broken = [
        Listed(id=context.name_of(path), error=context.say(problems[0]))
        for path, problems in context.found.broken.items()
    ]
    return Collections(collections=sound + broken)


class OneCollection(Paged):
    """The arguments of get_collection."""

    collection: str = Field(description=_ID)


class CollectionText(Result):
    """The result of get_collection."""

    paged = "content"
    id: str
    content: str


@tool()
def get_collection(context: ToolContext, given: OneCollection) -> CollectionText:
    """Get a collection's TOML, with any credential masked."""
    path = context.path_of(given.collection)
    return CollectionText(id=context.name_of(path), content=context.text_of(path).removeprefix(BOM))


class ListedEnvironment(BaseModel):
    """One environment, as list_environments shows it."""

    env: str
    base_url: str | None
    default: bool
    production: bool
    auth: str | None
    variables: list[str]
    secrets: list[str]


class Environments(Result):
    """The result of list_environments."""

    paged = "environments"
    environments: list[ListedEnvironment]


@tool()
def list_environments(context: ToolContext, given: Paged) -> Environments:
    """List the environments, with the names of their variables and secrets. A secret's value is never shown."""
    default = context.workspace.environment().name
    listed = [
        ListedEnvironment(
            env=name,
            base_url=each.base_url,
            default=name == default,
            production=each.production,
            auth=each.settings.auth["type"] if each.settings.auth else None,
            variables=[*each.vars],
            secrets=[*each.secrets],
        )
        for name, each in context.workspace.environments.items()
    ]
    return Environments(environments=listed)


class ToValidate(Paged):
    """The arguments of validate."""

    collections: list[str] | None = Field(default=None, description="Ids or folders; all if omitted.")
    content: str | None = Field(
        default=None, max_length=limits.AGENT_INPUT_CHARACTERS, description="Or TOML that is in no file yet."
    )
    env: str | None = Field(default=None, description=_ENV)


class Validated(Result):
    """The result of validate."""

    paged = "problems"
    valid: bool
    problems: list[str]


@tool()
def validate(context: ToolContext, given: ToValidate) -> Validated:
    """Find mistakes in collections, or in a draft, without sending anything."""
    if given.content is not None:
        try:
            draft = context.draft(context.folder / "draft.toml", given.content)
            problems = context.mistakes([draft], given.env)
        except LoadError as error:
            problems = [*map(context.say, error.problems)]
    else:
        found = context.found
        paths = context.paths_of(given.collections or ())
        broken = [problems for path, problems in found.broken.items() if path in paths or not paths]
        sound = [each for each in found.collections if each.path in paths or not paths]
        problems = [context.say(each) for listed in broken for each in listed]
        problems += context.mistakes(sound, given.env)
    return Validated(valid=not problems, problems=problems)


class ToCreate(Arguments):
    """The arguments of create_collection."""

    name: str = Field(description="A new id, such as orders/refusals.")
    content: str = Field(max_length=limits.AGENT_INPUT_CHARACTERS, description=FORMAT_IN_BRIEF)
    env: str | None = Field(default=None, description=_ENV)


class Created(Result):
    """The result of create_collection."""

    id: str
    steps: int

    def summary(self) -> str:
        return f"created {self.id}"


@tool("write")
def create_collection(context: ToolContext, given: ToCreate) -> Created:
    """Add a new collection. It is validated first, since it cannot be changed afterwards, and it is confined:
    it reaches only the selected environment's origin, and sends secrets only as credentials."""
    if mistakes := context.mistakes([context.draft(context.new_path(given.name), given.content)], given.env):
        raise WasptuiError("nothing was written: " + "; ".join(mistakes[:10]))
    (collection,) = context.add_collections({given.name: given.content})
    return Created(id=context.name_of(collection.path), steps=len(collection.steps))


class ToPropose(Arguments):
    """The arguments of propose_change."""

    collection: str = Field(description=_ID)
    content: str = Field(
        max_length=limits.AGENT_INPUT_CHARACTERS,
        description="The whole file, as TOML. Leave masked lines as they are.",
    )
    reason: str = Field(min_length=1, max_length=1000, description="Why, for the person who reviews it.")


class Proposed(Result):
    """The result of propose_change."""

    proposal: int
    status: str = "waiting for a person; the file is unchanged"

    def summary(self) -> str:
        return f"proposal {self.proposal}"


@tool("write")
def propose_change(context: ToolContext, given: ToPropose) -> Proposed:
    """Propose new text for an existing collection. A person reviews the diff, and applies or rejects it."""
    path = context.path_of(given.collection)
    before = context.text_of(path)
    after = _like(before, given.content.encode(errors="replace").decode(), context)
    changed = parse_collection(Source(path, after))
    if after == before:
        raise WasptuiError("that is the text that the file already has")
    was_confined = any(each.confined and each.path == path for each in context.found.collections)
    if was_confined and not changed.confined:
        raise Refused("only a person takes `confined = true` out of a collection")
    reason, file = context.masker.mask(given.reason), context.workspace.relative(path)
    number = proposals.propose(context.workspace, context.caller.name, file, reason, before, after)
    return Proposed(proposal=number)


def _like(original: str, text: str, context: ToolContext) -> str:
    """With the original's line endings and byte order mark, and its own lines in place of masked ones."""
    old, new = (each.removeprefix(BOM).replace("\r\n", "\n").split("\n") for each in (original, text))
    hidden: dict[str, list[str]] = {}
    for line in old:
        hidden.setdefault(context.masker.mask(line), []).append(line)
    for at, line in enumerate(new):
        if MASK in line:
            if not (alike := hidden.get(line)):
                raise WasptuiError(f"line {at + 1} holds a masked value and has changed; leave it as it was")
            new[at] = alike.pop(0) if len(alike) > 1 else alike[0]
    ending = "\r\n" if "\r\n" in original else "\n"
    return (BOM if original.startswith(BOM) else "") + ending.join(new)
