"""The rows of a collection's data, as reports may show them."""

from collections.abc import Sequence

from wasptui.core import values
from wasptui.core.collection.rows import plain_spelling
from wasptui.core.engine.planning import Pass
from wasptui.core.engine.target import Target
from wasptui.core.expressions import template
from wasptui.core.model.steps import Collection, credential_variables
from wasptui.core.secrets import scanning
from wasptui.core.secrets.masker import MASK, Masker
from wasptui.core.secrets.names import is_credential_name
from wasptui.core.text import shorten

_LONGEST_VALUE = 200


def masked_rows(passes: Sequence[Pass], target: Target) -> list[dict[str, str]]:
    """Each pass's cells as text. The run has not learnt the secrets of a row or column that was never sent."""
    secret = _secret_spellings(passes[0].collection, target)
    columns = {name for each in passes for name in each.cells}
    hidden = {name for name in columns if is_credential_name(name) or plain_spelling(name) in secret}
    rows = [{name: cell.value for name, cell in each.cells.items() if name not in hidden} for each in passes]
    unsent = Masker()
    unsent.learn(scanning.in_text(values.dumps(rows)))
    # Hiding the user `admin` as well would give the password `admin` away.
    in_hidden = {
        values.as_text(each.cells[name].value) for each in passes for name in hidden & each.cells.keys()
    }

    def shown(name: str, value: object) -> str:
        if name in hidden:
            return MASK
        # A secret that is an ordinary word may have been sent under another name than its column's.
        under = (name,) if values.as_text(value) in in_hidden else (name, "password")
        masked = unsent.mask_value(target.masker.mask_value(value, *under), name)
        return shorten(values.as_text(masked), _LONGEST_VALUE)

    return [
        {target.masker.mask(name): shown(name, cell.value) for name, cell in each.cells.items()}
        for each in passes
    ]


def _secret_spellings(collection: Collection, target: Target) -> set[str]:
    """Of the variables that are secret, and of those that a secret is made from."""
    environment = target.environment
    defined = {**collection.vars, **environment.vars}
    names = [
        *collection.secret_names,
        *environment.secrets,
        *credential_variables(environment.settings.auth),
        *filter(is_credential_name, defined),
    ]
    for name in names:
        names += (each for each in template.variables(defined.get(name)) if each not in names)
    return set(map(plain_spelling, names))
