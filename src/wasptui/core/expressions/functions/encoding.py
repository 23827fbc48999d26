"""Encodings, hashes and JWTs."""

import base64
import hashlib
import hmac
import json
import warnings
from typing import Any
from urllib.parse import quote, unquote_plus

lazy import joserfc.errors
lazy import joserfc.jwk
lazy import joserfc.jwt

from wasptui.core import values
from wasptui.core.expressions.functions.table import Unsuitable, as_bytes, function, require_text

_HASHES = ("md5", "sha1", "sha256", "sha384", "sha512")
_KEY_TYPES: dict[str, Any] = {"HS": "oct", "RS": "RSA", "PS": "RSA", "ES": "EC", "Ed": "OKP"}


@function("Encoding", "base64")
def to_base64(value: Any) -> str:
    """In Base64."""
    return base64.b64encode(as_bytes(value)).decode()


@function("Encoding")
def base64url(value: Any) -> str:
    """In the Base64 of URLs and JWTs, with no padding."""
    return base64.urlsafe_b64encode(as_bytes(value)).decode().rstrip("=")


@function("Encoding")
def from_base64(text: Any) -> str:
    """What either kind of Base64 holds: text or, failing that, bytes."""
    digits = "".join(require_text(text).split()).rstrip("=").replace("-", "+").replace("_", "/")
    try:
        content = base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)
    except ValueError:
        raise Unsuitable("takes Base64") from None
    try:
        return content.decode()
    except UnicodeDecodeError:
        return values.BinaryText.of(content)


@function("Encoding", "hex")
def to_hex(value: Any) -> str:
    """Its bytes, in lower-case hex."""
    return as_bytes(value).hex()


@function("Encoding")
def url_encode(text: Any) -> str:
    """Percent-encoded. A value in a URL is encoded anyway."""
    return quote(require_text(text), safe="", errors="replace")


@function("Encoding")
def url_decode(text: Any) -> str:
    """With percent-encoding undone, and `+` as a space."""
    return unquote_plus(require_text(text))


def _add_hash(name: str) -> None:
    def digest(value: Any) -> str:
        return values.BinaryText.of(hashlib.new(name, as_bytes(value), usedforsecurity=False).digest())

    digest.__doc__ = f"Its {name.upper().replace('SHA', 'SHA-')} hash: bytes, which read as lower-case hex."
    function("Hashes", name)(digest)


for _name in _HASHES:
    _add_hash(_name)


@function("Hashes", "hmac")
def keyed_hash(value: Any, algorithm: Any, key: Any) -> str:
    """Its HMAC, as bytes. The algorithm is a hash's name, such as 'sha256'."""
    algorithm = require_text(algorithm).lower().replace("-", "")
    if algorithm not in _HASHES:
        raise Unsuitable(f"takes the algorithm before the key, and knows {', '.join(_HASHES)}")
    return values.BinaryText.of(hmac.digest(as_bytes(key), as_bytes(value), algorithm))


@function("JWT")
def jwt(token: Any) -> Any:
    """A JWT's claims. Its signature is not verified."""
    parts = require_text(token).removeprefix("Bearer ").split(".")
    try:
        claims = values.loads(from_base64(parts[1])) if len(parts) == 3 else None
    except ValueError, Unsuitable:
        claims = None
    if not isinstance(claims, dict):
        raise Unsuitable("takes a JWT")
    return claims


@function("JWT")
def sign_jwt(claims: Any, key: Any, algorithm: Any = "HS256") -> str:
    """A JWT of these claims. The key is a shared secret or, for RS256 and its kin, a PEM private key."""
    algorithm = require_text(algorithm)
    if not isinstance(claims, dict):
        raise Unsuitable(f"takes an object of claims, not {values.type_name(claims)}")
    if algorithm[:2] not in _KEY_TYPES:
        raise Unsuitable("takes the key before the algorithm, which is one such as 'HS256' or 'RS256'")
    try:
        with warnings.catch_warnings(action="ignore"):  # a short key is the API's own choice
            imported = joserfc.jwk.import_key(as_bytes(key), _KEY_TYPES[algorithm[:2]])
            plain = json.loads(values.dumps(claims))
            return str(joserfc.jwt.encode({"alg": algorithm}, plain, imported, algorithms=[algorithm]))
    except ValueError, TypeError, joserfc.errors.JoseError:
        raise Unsuitable("cannot sign with this key and this algorithm") from None
