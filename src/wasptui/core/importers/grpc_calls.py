"""Making a gRPC step of another tool's request."""

from collections.abc import Sequence

from wasptui.core.importers.placeholders import MARK
from wasptui.core.importers.requests import RequestSketch, json_table

NO_METHOD = "it names no gRPC method"


def set_call(sketch: RequestSketch, method: str, messages: Sequence[str], proto: str = "") -> None:
    """The sketch has its URL and its metadata already. More than one message is a client stream."""
    sketch.assume_scheme("grpc")
    method = method.replace(" | raw", "").strip().removeprefix("/")
    sketch.method, sketch.name = "GRPC", sketch.name or f"GRPC {method}"
    sketch.keys["grpc"] = {"method": method, **({"proto": proto} if proto else {})}
    given = [each.strip() for each in messages if each.strip()]
    text = f"[{', '.join(given)}]" if given[1:] else "".join(given)
    document = json_table(text, MARK.findall(text))
    sketch.text = text if document is None else None
    sketch.keys |= {"json": document} if document else {}
