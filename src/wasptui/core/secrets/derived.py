"""What is computed from a secret is a secret."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from wasptui.core import values
from wasptui.core.errors import StepError
from wasptui.core.secrets.masker import Masker

_SHORTEST_EVERYWHERE = 4  # hiding anything shorter in every text would hide noise


def learn_derived(
    masker: Masker,
    arguments: Sequence[Any],
    names: Sequence[str],
    result: Any,
    again: Callable[[list[Any]], Any] | None,
) -> None:
    """Teach the masker the parts of a result that depend on a secret.

    A field of a body that holds a secret elsewhere does not, which shows when the function is run `again` on masked
    arguments. `names` are those that the arguments stand under.
    """
    if not any(masker.holds_secret(each, *names) for each in arguments):
        return
    masked = [masker.mask_value(each, *names) for each in arguments]
    harmless = set(map(values.as_text, values.leaves([*arguments])))
    with suppress(StepError):
        harmless.update(map(values.as_text, values.leaves(again(masked) if again else [])))
    in_sight = values.as_text(masked[0])
    for leaf in values.leaves(result):
        text = values.as_text(leaf)
        if text in harmless or text in in_sight:
            continue
        if len(text) >= _SHORTEST_EVERYWHERE:
            masker.add(leaf)
        else:
            for name in names:
                masker.add(leaf, name)
