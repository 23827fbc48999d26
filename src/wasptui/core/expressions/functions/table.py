"""The table of functions, from which come errors, completion, the docs' table and the agents' reference."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from wasptui.core import limits, values
from wasptui.core.errors import Incomparable, Missing, ParseError
from wasptui.core.expressions.nodes import Call, Literal, Node
lazy from wasptui.core.expressions.patterns import compile_pattern


class Function(NamedTuple):
    """A function, with what is known of it before it runs."""

    name: str
    group: str
    parameters: tuple[str, ...]
    required: int
    help: str
    run: Callable[..., Any] | None = None  # None for one of the workspace's own
    takes_more: bool = False
    maps: bool = False  # given a list, it works on each item
    only_picks: bool = False  # it hands on parts of its first argument whole, and looks at no text in it

    @property
    def signature(self) -> str:
        shown = (name if at < self.required else f"{name}?" for at, name in enumerate(self.parameters))
        return f"{self.name}({', '.join(shown)})"

    def check_arguments(self, arguments: Sequence[Node]) -> None:
        """Raises ParseError."""
        if len(arguments) < self.required or (len(arguments) > len(self.parameters) and not self.takes_more):
            given = (
                f"{len(arguments)} {'is' if len(arguments) == 1 else 'are'} given, counting what is piped in"
            )
            raise ParseError(f"`{self.name}` is called as {self.signature}, and {given}", self.name)
        for name, argument in zip(self.parameters, arguments, strict=False):
            if self.run and name == "pattern" and isinstance(argument, Literal):
                compile_pattern(values.as_text(argument.value))


class Unsuitable(Exception):
    """A function cannot work on its arguments. The message must quote no value, which may be a secret."""


class NotFound(Exception):
    """A function has looked, and found nothing."""


FUNCTIONS: dict[str, Function] = {}


def function[F: Callable[..., Any]](
    group: str, name: str = "", *, maps: bool = False, only_picks: bool = False
) -> Callable[[F], F]:
    """Its parameters are its signature, and its docstring is its line of help."""

    def register(run: F) -> F:
        code, called = run.__code__, name or run.__name__.removesuffix("_")
        parameters = code.co_varnames[: code.co_argcount]
        required = len(parameters) - len(run.__defaults__ or ())
        FUNCTIONS[called] = Function(
            called, group, parameters, required, run.__doc__ or "", run, False, maps, only_picks
        )
        return run

    return register


def apply_built_in(call: Call, arguments: Sequence[Any]) -> Any:
    """Raises Missing or Incomparable, which name the stage of the pipe."""
    chosen = FUNCTIONS[call.name]
    assert chosen.run
    try:
        if chosen.maps and isinstance(arguments[0], list):
            result = within_size(chosen.run(item, *arguments[1:]) for item in arguments[0])
        else:
            result = chosen.run(*arguments)
        require_size(len(result) if isinstance(result, str | list) and not chosen.only_picks else 0)
    except NotFound:
        raise Missing(f"missing: `{call.stage}` found nothing", arguments[0]) from None
    except Unsuitable as error:
        raise Incomparable(f"`{call.stage}` {error}") from None
    except MemoryError:
        raise Incomparable(f"`{call.stage}` ran out of memory") from None
    except RecursionError:
        raise Incomparable(f"`{call.stage}` was given a value that is nested too deeply") from None
    return result


def require_size(size: int) -> None:
    if size > limits.COMPUTED_SIZE:
        raise Unsuitable(f"would give more than the limit of {limits.COMPUTED_SIZE:,} characters")


def within_size[T](results: Iterable[T]) -> list[T]:
    """As a list. It gives up at the limit, since each may be within it and all together far past it."""
    kept, size = [], 0
    for each in results:
        kept.append(each)
        if isinstance(each, str):
            require_size(size := size + len(each))
    return kept


def require_text(value: Any) -> str:
    """A number is taken as its digits."""
    if not (isinstance(value, str) or values.is_number(value)):
        raise Unsuitable(f"takes text, not {values.type_name(value)}")
    return values.as_text(value)


def require_list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise Unsuitable(f"takes a list, not {values.type_name(value)}")
    return value


def as_bytes(value: Any) -> bytes:
    if isinstance(value, values.BinaryText):
        return value.content
    return values.as_text(value).encode(errors="backslashreplace")
