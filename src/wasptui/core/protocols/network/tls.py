"""An environment's TLS settings as a context."""

import ssl
from pathlib import Path

lazy import truststore

from wasptui.core.errors import StepError
from wasptui.core.model.network import Network
from wasptui.core.text import display_path


def tls_context(network: Network) -> ssl.SSLContext:
    """The system's trust store, with the environment's own CA added to it."""
    context: ssl.SSLContext
    if network.insecure:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    else:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for key, path in (("ca", network.ca), ("cert", network.cert), ("key", network.key)):
        if path and not path.is_file():
            raise StepError(f"the environment's `{key}` is not a file: {display_path(path)}")
    loading: Path | None = None
    try:
        if loading := network.ca:
            context.load_verify_locations(loading)
        if loading := network.cert:
            context.load_cert_chain(loading, network.key, password=_refuse_to_prompt)
    except OSError as error:
        advice = "it must be PEM" + (", and `key` must be its private key" if loading == network.cert else "")
        raise StepError(
            f"{loading and display_path(loading)} cannot be used ({error.strerror}); {advice}"
        ) from None
    return context


def _refuse_to_prompt() -> str:
    raise StepError("the client key has a passphrase; give `key` a copy without one (openssl pkey -in KEY)")
