"""Negotiate auth, which libcurl carries out with the user's Kerberos tickets."""

import re

import pycurl

from wasptui.core.errors import StepError
from wasptui.core.protocols.network.curl import Options, Transfer
from wasptui.core.protocols.network.transport import Head

OPTIONS: Options = {
    pycurl.HTTPAUTH: pycurl.HTTPAUTH_NEGOTIATE,
    pycurl.USERPWD: ":",  # libcurl tries no auth without one
    pycurl.GSSAPI_DELEGATION: pycurl.GSSAPI_DELEGATION_NONE,
    pycurl.VERBOSE: True,
}


class Negotiation(Transfer):
    """A transfer with a Kerberos token."""

    _failure = ""

    def _may_send_again(self) -> bool:
        """A 401 may ask for a further token."""
        statuses = [line.split()[1:2] for line in self._lines if line.startswith(b"HTTP/")]
        return statuses.count([b"401"]) == self._times_sent or super()._may_send_again()

    def _on_debug(self, kind: int, text: bytes) -> None:
        super()._on_debug(kind, text)
        if kind == pycurl.INFOTYPE_HEADER_OUT and (
            sent := re.search(rb"\nAuthorization: (Negotiate \S+)", text)
        ):
            self.authorization = sent[1].decode()
        elif kind == pycurl.INFOTYPE_TEXT and re.match(rb"gss_\w+\(\) failed", text):
            self._failure = text.decode(errors="replace").partition(": ")[2].strip(". \n")

    async def head(self) -> Head:
        head = await super().head()
        if self._failure and not self.authorization:
            raise StepError(
                f"it was sent with no Kerberos ticket: {self._failure}; check `klist`, or run `kinit`"
            )
        return head
