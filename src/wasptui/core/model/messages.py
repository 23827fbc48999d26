"""A request and a response. Their bytes are the record; text and JSON are views of it."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple
lazy from datetime import UTC, datetime
lazy from http import HTTPStatus

lazy import webencodings

from wasptui.core import limits, values
from wasptui.core.errors import Incomparable
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.frozen import frozen_with_keywords
from wasptui.core.model.steps import Pairs
from wasptui.core.secrets import scanning
lazy from wasptui.core.outline import outline_of

_CHARSET = lazy_regex(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_XML_DECLARATION = lazy_regex(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_DECODED_AT_ONCE = 4 * limits.MB
_OUTLINED_BYTES = 20 * limits.MB
_LINK = lazy_regex(r"""<([^>]*)>((?:[^<"]|"[^"]*")*)""")
_RELATIONS = lazy_regex(r"""(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))""")
_JSON_LINES = lazy_regex(r"(?i)[/+-](?:ndjson|jsonl|json-?lines|ldjson|stream\+json)\s*(?:;|$)")


@lru_cache(maxsize=64)
def is_json_lines(content_type: str | None) -> bool:
    return _JSON_LINES.search(content_type or "") is not None


@lru_cache(maxsize=64)
def charset_in(content_type: str | None) -> str | None:
    declared = _CHARSET.search(content_type or "")
    return declared[1] if declared else None


def _from_utf8(content: bytes) -> str:
    """A huge body a piece at a time, since one call would hold up every other thread."""
    if len(content) <= _DECODED_AT_ONCE:
        return content.decode(errors="replace")
    pieces = (content[at : at + limits.MB] for at in range(0, len(content), limits.MB))
    text = ""
    for piece in codecs.iterdecode(pieces, "utf-8", "replace"):
        text += piece  # which grows it in place, where a join would fill all of its memory at once
    return text


def usual_reason(status: int) -> str:
    return next((each.phrase for each in HTTPStatus if each == status), "")


class UnreadableBody(Exception):
    """The body cannot be decompressed, or is not what a check needs."""


def header(headers: Pairs, name: str) -> str | None:
    """A header's value in any letter case; repeated ones are joined, as HTTP defines."""
    return _by_name(headers).get(name.lower()) if headers else None


@lru_cache(maxsize=64)  # several are asked of each message
def _by_name(headers: Pairs) -> dict[str, str]:
    names, texts = zip(*headers, strict=True)
    found = dict(zip(map(str.lower, names), texts, strict=True))
    if len(found) == len(headers):
        return found
    repeated: dict[str, list[str]] = {name: [] for name in found}
    for name, value in headers:
        repeated[name.lower()].append(value)
    return {name: ", ".join(each) for name, each in repeated.items()}


@frozen_with_keywords
class Message:
    """Headers and a body."""

    headers: Pairs = ()
    content: bytes = field(default=b"", repr=False)
    content_error: str | None = None  # why `content` could not be decompressed

    @property
    def media_type(self) -> str:
        return (header(self.headers, "content-type") or "").partition(";")[0].strip().lower()

    @property
    def _charset(self) -> str | None:
        """The one that its header declares or, failing that, the document itself."""
        if charset := charset_in(header(self.headers, "content-type")):
            return charset
        if self.content[:1] in b"{[":
            return None
        if self.content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf-16" if re.search("^text/|xml|json", self.media_type) else None
        declared = _XML_DECLARATION.match(self.content, 0, 200)
        # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        return declared[1].decode() if declared and not declared[1].lower().startswith(b"utf") else None

    @cached_property
    def text(self) -> str:
        if self.content and (charset := self._charset) and charset.lower() != "utf-8":
            with suppress(LookupError, UnicodeError):
                if not charset.lower().startswith("utf") and webencodings.lookup(charset):
                    return str(webencodings.decode(self.content, charset)[0])  # as browsers do: gb2312 is GBK
                return self.content.decode(charset, "replace").removeprefix("\ufeff")
        return _from_utf8(self.content).removeprefix("\ufeff")

    @property
    def exact_body(self) -> str:
        """Its text, which a hash or an encoding reads as the bytes themselves."""
        return values.BinaryText.of(self.content, self.text)

    @property
    def is_binary(self) -> bool:
        start = self.content[:4096]
        if start.isascii() and 0 not in start and not self.content_error:
            return False
        if self.content_error or self._charset:
            return bool(self.content_error)
        try:
            return "\0" in codecs.getincrementaldecoder("utf-8")().decode(start)
        except UnicodeDecodeError:
            return not self.media_type.startswith("text/")

    def credentials(self) -> Iterator[scanning.Found]:
        """Those in its body."""
        if self.content and (not self.is_binary or self.media_type.startswith("multipart/")):
            yield from scanning.in_body(self.text)

    @cached_property
    def _parsed(self) -> Any:
        try:
            if is_json_lines(self.media_type):
                return [values.loads(line) for line in self.text.split("\n") if line.strip()]
            return values.loads(self.text)
        except ValueError as error:
            return UnreadableBody(self.content_error or f"the body is not JSON ({error})")
        except MemoryError:
            return UnreadableBody("the body, read as JSON, does not fit in memory")

    @property
    def is_huge(self) -> bool:
        return len(self.content) >= _OUTLINED_BYTES

    @property
    def outline(self) -> Any:
        """For a huge JSON body that is not parsed yet, the lighter form that `outline_of` gives. Otherwise None."""
        if not self.is_huge or "_parsed" in vars(self):
            return None
        return self._outline

    def skip_outline(self) -> None:
        """For a body that will be parsed whole anyway."""
        vars(self)["_outline"] = None

    @cached_property
    def _outline(self) -> Any:
        with suppress(ValueError, MemoryError):  # `json` says why
            return None if is_json_lines(self.media_type) else outline_of(self.text)
        return None

    @property
    def json(self) -> Any:
        parsed = self._parsed
        if isinstance(parsed, UnreadableBody):
            raise UnreadableBody(*parsed.args)
        return parsed


@frozen_with_keywords
class Request(Message):
    """What a step sends."""

    method: str
    url: str

    @property
    def whole_text(self) -> str:
        """Its URL, its headers and its body."""
        return "\n".join((self.url, *map(": ".join, self.headers), "" if self.is_binary else self.text))


class Hop(NamedTuple):
    """A redirect that was followed."""

    method: str
    url: str
    status: int
    location: str


class Timing(NamedTuple):
    """Milliseconds. A connection that was reused has no connect or TLS time."""

    connect: float = 0
    tls: float = 0
    wait: float = 0
    download: float = 0


SOON_DAYS = 14  # for a certificate to expire


class Certificate(NamedTuple):
    """The one that the server showed."""

    subject: str
    issuer: str
    names: tuple[str, ...]
    expires: datetime

    @property
    def days_left(self) -> int:
        """Whole days; negative once it has expired."""
        return (self.expires - datetime.now(UTC)).days


@frozen_with_keywords
class Response(Message):
    """What a step gets back. A kind of step with further subjects for its checks subclasses this."""

    status: int
    reason: str = ""
    version: str = "HTTP/1.1"
    peer: str | None = None  # an address and port or, in words, the proxy, tunnel or socket
    certificate: Certificate | None = None
    duration_ms: float = 0
    timing: Timing | None = None
    hops: tuple[Hop, ...] = ()
    earlier_cookies: Pairs = ()  # Set-Cookie headers of the hops
    events: int = 0  # how many events or lines of a stream make up the body
    grpc_status: str | None = None  # by name; `status` is then the HTTP status that stands for it
    unmet: str | None = None  # what the step waited for in vain
    close_code: int | None = None  # of a WebSocket
    close_reason: str | None = None

    @property
    def summary(self) -> str:
        return self.reason if self.grpc_status else f"{self.status} {self.reason}".strip()

    def subject(self, kind: str, name: str) -> Any:
        """What a check's subject, other than a path, stands for. None if it is not there."""
        if kind == "status":
            return self.status
        if kind == "grpc_status":
            if not self.grpc_status:
                raise Incomparable("only a step with `grpc` has one")
            return self.grpc_status
        if kind == "duration":
            return round(self.duration_ms, 1)
        if kind == "certificate.days_left":
            if not self.certificate:
                raise Incomparable("the response came with no certificate")
            return self.certificate.days_left
        if kind in ("close_code", "close_reason"):
            return getattr(self, kind)
        if kind == "body":
            if self.content_error:
                raise UnreadableBody(self.content_error)
            return self.text
        if kind == "link":
            return self._links().get(name.lower())
        value = header(self.headers, name) if kind == "header" else self.cookie(name)
        return None if value is None else values.UntypedText(value)

    def names_of(self, kind: str) -> list[str]:
        """What may follow `header.`, `cookie.` or `link.`."""
        if kind == "cookie":
            return [
                value.partition("=")[0].strip() for key, value in self.headers if key.lower() == "set-cookie"
            ]
        return [*self._links()] if kind == "link" else [name for name, _ in self.headers]

    def _links(self) -> dict[str, str]:
        """The Link header's URLs, by relation."""
        links: dict[str, str] = {}
        for url, parameters in _LINK.findall(header(self.headers, "link") or ""):
            if found := _RELATIONS.search(parameters):
                links = dict.fromkeys((found[1] or found[2] or "").lower().split(), url) | links
        return links

    def cookie(self, name: str) -> str | None:
        """The value that this response, or a redirect on the way to it, set."""
        for key, value in reversed(self.earlier_cookies + self.headers):
            cookie, _, rest = value.partition("=")
            if key.lower() == "set-cookie" and cookie.strip() == name:
                return rest.partition(";")[0].strip()
        return None
