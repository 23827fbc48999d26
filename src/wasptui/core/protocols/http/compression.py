"""Undoing Content-Encoding with a cap on the output, which httpx's own decoders lack."""

import gzip
import io
import zlib
lazy from compression import zstd

lazy import brotli

from wasptui.core import limits
from wasptui.core.errors import StepError

ACCEPTED = "gzip, deflate, br, zstd"


class BodyTooLarge(StepError):
    """A response body is over the size limit."""

    def __init__(self) -> None:
        super().__init__(f"the response is larger than the limit of {limits.BODY_BYTES // limits.MB} MB")


def decompress(content: bytes, content_encoding: str) -> tuple[bytes, str | None]:
    """The decoded bytes or, when they cannot be had, the bytes as they came and the reason."""
    decoded = content
    for coding in reversed(content_encoding.lower().replace(" ", "").split(",")):
        try:
            decoded = _undo(coding, decoded, limits.BODY_BYTES + 1)
        except Exception as error:  # each codec has exceptions of its own
            return content, f"the body is not valid {coding}: {error}"
        if len(decoded) > limits.BODY_BYTES:
            raise BodyTooLarge
    return decoded, None


def _undo(coding: str, content: bytes, cap: int) -> bytes:
    if coding in ("gzip", "x-gzip"):
        return gzip.GzipFile(fileobj=io.BytesIO(content)).read(cap)
    if coding == "deflate":
        has_zlib_header = content[0] & 0x0F == 8
        inflater = zlib.decompressobj(zlib.MAX_WBITS if has_zlib_header else -zlib.MAX_WBITS)
        return _whole(inflater.decompress(content, cap), inflater.eof, cap)
    if coding == "br":
        decoder = brotli.Decompressor()
        return _whole(decoder.process(content, output_buffer_limit=cap), decoder.is_finished(), cap)
    if coding == "zstd":
        return zstd.ZstdFile(io.BytesIO(content)).read(cap)
    return content


def _whole(output: bytes, is_finished: bool, cap: int) -> bytes:
    if not is_finished and len(output) < cap:
        raise EOFError("it ends early")
    return output
