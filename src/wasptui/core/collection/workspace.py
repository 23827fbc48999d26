"""wasptui.toml: environments, their secrets, and where local state lives."""

import io
import os
import stat
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple
lazy import shlex

lazy from dotenv.parser import parse_stream

from wasptui.core.collection.loading import settings
from wasptui.core.collection.workspace_format import WORKSPACE
from wasptui.core.errors import LoadError, Problem, suggest
from wasptui.core.files import BOM, read_text, write_atomically
from wasptui.core.model import shapes
from wasptui.core.model.network import Network
from wasptui.core.model.shapes import listed
from wasptui.core.model.source import Source
from wasptui.core.model.steps import Settings
from wasptui.core.secrets import scanning
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import display_path, visible
lazy from wasptui.core.relocation import move_state

WORKSPACE_FILE = "wasptui.toml"
COLLECTIONS_FOLDER = "collections"
_MODEL_KEY_NAMES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_IDENTITY_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
)
STARTER = """\
default_env = "local"

[env.local]
base_url = "http://127.0.0.1:8000"
# vars = { user = "ada" }
# secrets = { password = "API_PASSWORD" }  # <<password>> is then read from the process environment or .env
"""


class SecretCommand(tuple[str, ...]):
    """A program that prints a secret, and its arguments."""

    __slots__ = ()

    def __str__(self) -> str:
        """On one line, as it would be typed in a shell."""
        return visible(shlex.join(self))


@dataclass(frozen=True)
class Environment:
    """A server to run against, with its variables and settings."""

    name: str = ""
    base_url: str | None = None
    origins: tuple[str, ...] = ()
    vars: dict[str, Any] = field(default_factory=dict)
    secrets: dict[str, str | SecretCommand] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    production: bool = False
    network: Network = field(default_factory=Network)

    @cached_property
    def secret_keys(self) -> dict[str, str]:
        """The secrets that are read from the process environment or .env, each with its name there."""
        return {name: each for name, each in self.secrets.items() if isinstance(each, str)}

    @cached_property
    def commands(self) -> dict[str, SecretCommand]:
        """The other secrets."""
        return {name: each for name, each in self.secrets.items() if isinstance(each, SecretCommand)}


class JudgeConfig(NamedTuple):
    """The [judge] table."""

    provider: str = "anthropic"
    model: str = "claude-haiku-5-5"
    base_url: str | None = None
    api_key_env: str | None = None
    at_once: int = 20
    timeout: float = 60
    region: str | None = None
    project: str | None = None

    @property
    def is_self_hosted(self) -> bool:
        return self.provider == "openai-compatible"


@dataclass(frozen=True)
class Workspace:
    """A folder of collections, with its wasptui.toml if it has one."""

    root: Path
    has_file: bool = False
    environments: dict[str, Environment] = field(default_factory=dict)
    default_env: str | None = None
    judge: JudgeConfig = field(default_factory=JudgeConfig)
    openapi: Path | None = None
    source: Source | None = field(default=None, compare=False)  # of wasptui.toml
    functions: Path | None = None

    @property
    def file(self) -> Path:
        return self.root / WORKSPACE_FILE

    @property
    def dotenv_file(self) -> Path:
        return self.root / ".env"

    @property
    def dotenv_files(self) -> list[Path]:
        """All that are read; the later wins. The collections' folder was the root before there was a wasptui.toml."""
        former = Workspace(self.root / COLLECTIONS_FOLDER)
        if self.has_file and not os.path.exists(former.file):
            return [former.dotenv_file, self.dotenv_file]
        return [self.dotenv_file]

    @property
    def collections_folder(self) -> Path:
        """The root itself, where that is the collections' folder."""
        usual = self.root / COLLECTIONS_FOLDER
        return self.root if self.root.name == COLLECTIONS_FOLDER and not usual.is_dir() else usual

    @property
    def state_folder(self) -> Path:
        return self.root / ".wasptui"

    def relative(self, path: Path) -> str:
        """The name of a collection in history and baselines, which is the same on every machine."""
        return os.path.relpath(path, self.root)

    def refuse_if_foreign(self, path: Path) -> None:
        """A collection below another wasptui.toml has other environments, and another production."""
        for folder in path.parents:
            if folder == self.root:
                return
            if (folder / WORKSPACE_FILE).exists():
                message = f"it belongs to the workspace in {display_path(folder)}; give that its own command"
                raise LoadError(Problem(message, path))

    def make_state_folder(self) -> Path:
        self.state_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (ignore := self.state_folder / ".gitignore").exists():
            write_atomically(ignore, b"*\n", durable=False)
        return self.state_folder

    def environment(self, name: str | None = None) -> Environment:
        """The named one, else the default, else the only one, else an empty one."""
        if name is None:
            name = self.default_env
        if name is None:
            return next(iter(self.environments.values())) if len(self.environments) == 1 else Environment()
        if name in self.environments:
            return self.environments[name]
        if not self.has_file:
            raise LoadError(Problem(f"unknown environment `{name}`: no {WORKSPACE_FILE} was found"))
        raise LoadError(Problem(_unknown_environment(name, self.environments), self.file))

    def teach_secrets(self, masker: Masker) -> Masker:
        """Those of every environment: a server may echo one, and a file may quote one."""
        for environment in self.environments.values():
            for name, key in environment.secret_keys.items():
                masker.add(self.secret(key), name)
            masker.learn(scanning.in_url(environment.base_url or ""))
        masker.add([self.secret(key) for key in (*_MODEL_KEY_NAMES, self.judge.api_key_env) if key])
        return masker

    def secret(self, name: str) -> str | None:
        """From the process environment, else .env. Empty counts as unset, as CI gives for a missing one."""
        return os.environ.get(name) or self.dotenv.get(name) or None

    @cached_property
    def dotenv(self) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for file in filter(os.path.isfile, self.dotenv_files):
            found |= {key: value or found.get(key, value) for key, value in _read_dotenv(file).items()}
        return found


def _read_dotenv(file: Path) -> dict[str, str | None]:
    text = read_text(file).removeprefix(BOM)
    found = {}
    for binding in parse_stream(io.StringIO(text, newline=None)):
        if binding.error or "\0" in (binding.key or ""):  # the line is not quoted: it may hold a secret
            blank_lines = binding.original.string[: -len(binding.original.string.lstrip())].count("\n")
            line = binding.original.line + blank_lines
            raise LoadError(Problem("not a NAME=value line in UTF-8", file, line))
        if binding.key:
            found[binding.key] = binding.value
    return found


def _unknown_environment(name: str, known: dict[str, Any]) -> str:
    return f"unknown environment `{name}`{suggest(name, known) or '; it has ' + (', '.join(known) or 'none')}"


def find_workspace(start: Path) -> Workspace:
    """Walk up from a file or folder. With no wasptui.toml, the root is the collections' folder."""
    folder = start if start.is_dir() or not start.suffix else start.parent
    for candidate in (folder, *folder.parents):
        if (file := candidate / WORKSPACE_FILE).exists():
            workspace = parse_workspace(Source(file, read_text(file)))
            _gather_state(workspace, folder)
            return workspace
    # However the path is spelled, it must find the same baselines, drafts and links.
    if not _is_a_root(folder) and (folder / COLLECTIONS_FOLDER).is_dir():
        return find_workspace(folder / COLLECTIONS_FOLDER)
    return Workspace(next(filter(_is_a_root, (folder, *folder.parents)), folder))


def _gather_state(workspace: Workspace, start: Path) -> None:
    """From the folders that were roots until wasptui.toml appeared above them."""
    passed = takewhile(lambda folder: folder != workspace.root, (start, *start.parents))
    for folder in (*passed, workspace.root / COLLECTIONS_FOLDER):
        former = Workspace(folder)
        if _has_state(folder) and not former.file.exists():
            state = workspace.make_state_folder()
            if former.state_folder.resolve() != state.resolve():
                move_state(former.state_folder, state)


def _has_state(folder: Path) -> bool:
    try:
        status = Workspace(folder).state_folder.stat()
    except OSError, ValueError:
        return False
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()


def _is_a_root(folder: Path) -> bool:
    return folder.name == COLLECTIONS_FOLDER or _has_state(folder)


def default_collections_folder() -> Path:
    workspace = find_workspace(Path.cwd())
    if workspace.has_file or workspace.collections_folder == workspace.root:
        return workspace.collections_folder
    return Path.cwd() / COLLECTIONS_FOLDER


def parse_workspace(source: Source) -> Workspace:
    data = source.parse()
    try:
        shapes.validate(source, data, WORKSPACE)
    except LoadError as error:  # a line of `secrets` that is wrong may hold the secret itself
        hidden = (
            each._replace(source=None) if "secret itself" in each.message else each for each in error.problems
        )
        raise LoadError(*hidden) from None
    environments = {
        name: _environment(name, table, source.path.parent) for name, table in data.get("env", {}).items()
    }
    default = data.get("default_env")
    if default is not None and default not in environments:
        raise LoadError(source.problem(("default_env",), _unknown_environment(default, environments)))
    judge = data.get("judge", {})
    # A server of one's own works through its queue slowly, and a waiting verdict must not time out.
    gentler = {"at_once": 2, "timeout": 180} if judge.get("provider") == "openai-compatible" else {}
    spec = source.path.parent / data["openapi"] if "openapi" in data else None
    if spec and not os.path.isfile(spec):
        message = f"`{data['openapi']}` is not a file; give the spec's path, starting from this folder"
        raise LoadError(source.problem(("openapi",), message))
    functions = source.path.parent / data["functions"] if "functions" in data else None
    if functions and not os.path.isfile(functions):
        message = (
            f"`{data['functions']}` is not a file; give the Python file's path, starting from this folder"
        )
        raise LoadError(source.problem(("functions",), message))
    return Workspace(
        source.path.parent,
        True,
        environments,
        default,
        JudgeConfig(**gentler | judge),
        spec,
        source,
        functions,
    )


def _environment(name: str, data: dict[str, Any], root: Path) -> Environment:
    network = {key: data[key] for key in Network._fields if data.get(key)}
    if "proxy" in data:
        network["proxy"] = data["proxy"] or ""
    network["resolve"] = tuple(data.get("resolve", {}).items())
    for key in network.keys() & {"unix_socket", "ca", "cert", "key"}:
        network[key] = root / os.path.expanduser(network[key])
    return Environment(
        name=name,
        base_url=data.get("base_url"),
        origins=listed(data.get("origins")),
        vars=shapes.dates_as_text(data.get("vars", {})),
        secrets={
            name: each if isinstance(each, str) else SecretCommand(each["command"])
            for name, each in data.get("secrets", {}).items()
        },
        settings=settings(data),
        production=data.get("production", False),
        network=Network(**network),
    )
