"""Collections as text, and what an edit did to that text."""

from difflib import ndiff
from pathlib import Path

from wasptui.core.editing.document import Version

ENCODINGS = {
    "lf": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "bom-crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}

COMMENTED = """\
# The shop, from login to order.
name = "Café"   # with an accent

[vars]
user = 'ada'  # a literal string

# Log in first.
[[step]]
name   = "Log in"
method = "post"  # in lower case
url    = "/login"
json   = { user = "<<user>>", pin = 0x2A, price = 5.00 }
extract.token = "token"   # a dotted key
extract.id = "id"

# Then order.
[[step]]
url = "/orders"  # relative
check = [
  "status == 200",  # never 201
  # the body is optional
  "duration < 9000",
]

[step.headers]
Accept = "*/*"  # anything
X-Tag = ["a", "b"]

# The vendor.
[[step]]
url = "/rates"
timeout = 5

# It is down.
[step.mock]
status = 200
note = "down"  # since May
"""

INLINE = """\
step = [
  # first
  { url = "/one", headers = { A = "1" } },  # one
  { url = "/two", check = "status == 200" },
]
"""


def parsed(text):
    version = Version.of(Path("test.toml"), text)
    assert version.collection, version.problems
    return version.collection


def changed_lines(before, after):
    """Each with its `-` or `+`. A change of line ending counts."""
    lines = ndiff(before.split("\n"), after.split("\n"))
    return [line[0] + line[2:].removesuffix("\r") for line in lines if line[0] in "-+"]
