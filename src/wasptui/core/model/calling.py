"""Calling a function for a collection, under the rules on secrets and confinement."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from wasptui.core.errors import Incomparable, LoadError, NotNow, ParseError, StepError, suggest
from wasptui.core.expressions import comparing
from wasptui.core.expressions.functions import FUNCTIONS, Function, apply_built_in
from wasptui.core.expressions.nodes import Call, source_of, variables_of
from wasptui.core.expressions.paths import last_name
from wasptui.core.secrets.derived import learn_derived
from wasptui.core.secrets.masker import Masker
lazy from wasptui.core.expressions.user_functions import user_functions

_KEY_PLACES = {"hmac": 2, "sign_jwt": 1}
_TELL_NO_SECRET = ("length", "jwt")  # a token's claims are not what makes it a credential


class Caller(NamedTuple):
    """Who calls, and what they may."""

    masker: Masker
    file: Path | None  # of the workspace's own functions
    is_confined: bool
    is_sending: bool

    def function_for(self, call: Call) -> Function:
        """Raises ParseError, or LoadError for a broken file. Nothing is run."""
        if call.name in FUNCTIONS:
            return FUNCTIONS[call.name]
        own = user_functions(self.file).table if self.file else {}
        if call.name not in own:
            hint = (
                suggest(call.name, [*FUNCTIONS, *own])
                or "; the workspace's own go in the file that `functions` names"
            )
            raise ParseError(f"unknown function `{call.name}`{hint}", call.name)
        if self.is_confined:
            raise ParseError(
                f"a confined collection calls only built-in functions, and `{call.name}` is not one",
                call.name,
            )
        own[call.name].check_arguments(call.arguments)
        return own[call.name]

    def apply(self, call: Call, arguments: Sequence[Any]) -> Any:
        try:
            function = self.function_for(call)
        except (ParseError, LoadError) as error:
            raise StepError(str(error)) from None
        names = [*variables_of(call), *(last_name(source_of(each).text) for each in call.arguments)]
        if self.is_confined:
            # One that only picks may hand a secret on, but may not pick by one.
            looked_at = arguments[1:] if function.only_picks else arguments
            comparing.refuse_hidden(*looked_at)
            if any(self.masker.holds_secret(each, *names) for each in looked_at):
                raise Incomparable(comparing.HIDDEN)
        if key := signing_key(call, arguments):
            self.masker.add(key, "key")
            names.append("key")
        if function.run:
            result = apply_built_in(call, arguments)
        elif self.file and self.is_sending:
            result = user_functions(self.file).call(call.name, arguments)
        else:
            raise NotNow(f"`{call.name}` is the workspace's own, and runs only when the step is sent")
        if arguments and len(self.masker) and not function.only_picks and call.name not in _TELL_NO_SECRET:
            again = partial(apply_built_in, call) if function.run else None
            learn_derived(self.masker, arguments, names, result, again)
        return result


def signing_key(call: Call, arguments: Sequence[Any]) -> Any:
    """It is a secret, whatever it is called. None for a function that takes no key."""
    return arguments[_KEY_PLACES[call.name]] if call.name in _KEY_PLACES else None


def known_functions(file: Path | None) -> dict[str, Function]:
    """Those that are called by name. A broken file adds none."""
    known = {name: each for name, each in FUNCTIONS.items() if each.group != "Operators"}
    with suppress(LoadError):
        known |= user_functions(file).table if file else {}
    return known
