"""Taking a value from a response."""

from wasptui.core.checking.results import Extraction
from wasptui.core.errors import Missing, StepError
from wasptui.core.expressions.evaluation import Evaluation, Lookup
from wasptui.core.expressions.nodes import Path
from wasptui.core.expressions.paths import parse_extraction
from wasptui.core.model.messages import Response, UnreadableBody


def extract(
    name: str, path: str, response: Response, lookup: Lookup, may_be_empty: bool = False
) -> Extraction:
    """A wildcard or a filter that matches nothing is an error, unless it `may_be_empty`."""
    node = parse_extraction(path)
    try:
        evaluation = Evaluation(lookup, response)
        value = evaluation.value(node)
        if value == [] and isinstance(node, Path) and node.plural:
            if evaluation.items(node):
                raise Missing("missing; no item has that field")
            if not may_be_empty:
                raise Missing("missing")
    except Missing as missing:
        return Extraction(name, path, error=f"nothing matches `{path}`{str(missing).removeprefix('missing')}")
    except (UnreadableBody, StepError) as error:
        return Extraction(name, path, error=str(error))
    return Extraction(name, path, value)
