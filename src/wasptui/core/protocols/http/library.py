"""httpx, imported without its own command line, which would load click and rich for nothing."""

import sys

sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

import httpx  # noqa: E402

# httpcore imports h2 again if a server agrees to HTTP/2, so it can do without until then.
if "h2" not in sys.modules and "httpcore" not in sys.modules:
    sys.modules["h2"] = None  # type: ignore[assignment]
    try:
        import httpcore  # noqa: F401
    finally:
        del sys.modules["h2"]

__all__ = ["httpx"]
