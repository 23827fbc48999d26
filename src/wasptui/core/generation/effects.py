"""Which operations are known to leave alone the data that is there. No other is sent until a person says so."""

import re

from wasptui.core.coerce import scalar_text, table
from wasptui.core.generation.requests import READS
from wasptui.core.generation.resources import Resources, id_names, is_own_id, named, noun_of, shape_of
from wasptui.core.generation.wording import is_plural, words_of
from wasptui.core.openapi.model import PLACEHOLDER, Operation
from wasptui.core.openapi.references import SpecError

_THE_ACCOUNT = re.compile(r"(/api)?(/v[\d.]+)?((/\w+)?/(me|self)|/(user|account|profile|session))")
_THE_LOGOUT = re.compile(r"(/api)?(/v[\d.]+)?(/auth|/users?|/accounts?)?/(log|sign)-?out")


class Effects:
    """Decides whether an operation is safe to send."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._wording = resources.wording

    def risk(self, operation: Operation) -> str | None:
        """Why it is not known to be safe. None if it is, when every id in its path is the test's own."""
        try:
            if self.signs_up_or_in(operation) or self._is_on_the_account_itself(operation):
                return None
            if operation.method in READS:
                return self.risk_of_read(operation)
            if self.makes(operation) or self._changes_one_made(operation):
                return None
        except SpecError as error:
            return str(error)
        if operation.method == "POST":
            return "the spec does not show that it only makes a thing that the test can delete"
        return "it may change data that the test has not made"

    def risk_of_read(self, operation: Operation) -> str | None:
        return None if self._reads(operation) else "the spec does not show that it only reads"

    def signs_up_or_in(self, operation: Operation) -> bool:
        login = self._resources.login
        return login is not None and operation in (login.sign_up, login.log_in)

    def _is_on_the_account_itself(self, operation: Operation) -> bool:
        """As `DELETE /me` and a logout are. `POST /me/payouts` may reach beyond the account."""
        if not self._resources.is_on_own_account(operation):
            return False
        path = shape_of(operation.path).lower()
        is_change = operation.method in ("PUT", "PATCH", "DELETE")
        return bool(_THE_LOGOUT.fullmatch(path) or (is_change and _THE_ACCOUNT.fullmatch(path)))

    def _reads(self, operation: Operation) -> bool:
        """The method does not settle it: some APIs have `GET /jobs/stop`."""
        if not self._wording.allows_reading(operation):
            return False
        schema_name = scalar_text(table(self._resources.reply_schema(operation)).get("$ref"))
        if self._wording.names_things(operation.path, also=[schema_name.rpartition("/")[2].lower()]):
            return True
        has_content = any(reply.content for status, reply in operation.responses.items() if status[0] == "2")
        return has_content and self._wording.says_it_reads(operation)

    def makes(self, operation: Operation) -> bool:
        """A POST to a collection, whose new item the test can address and delete."""
        resources = self._resources
        if operation.method != "POST" or operation.path.rstrip("/").endswith("}"):
            return False
        if not (resources.on_item("DELETE", operation) and self._wording.allows_making(operation)):
            return False
        is_creation = (
            "201" in operation.responses
            or any(map(is_plural, words_of(operation.path)[-1:]))
            or self._wording.says_it_makes(operation)
        )
        return is_creation and self._has_known_id(operation) and self._has_only_own_ids(operation)

    def _has_known_id(self, creator: Operation) -> bool:
        key, noun = self._resources.key_of(creator), noun_of(creator.path)
        names = id_names(key, noun)
        if named(self._resources.sent(creator), names):
            return True
        return is_own_id(key, noun) and named(self._resources.returned(creator), names) is not None

    def _changes_one_made(self, operation: Operation) -> bool:
        if key := self._resources.key_in_body(operation):
            return self.makes(key[0])
        is_on_one = shape_of(operation.path).endswith("/{}")
        is_change = operation.method in ("PUT", "PATCH", "DELETE")
        return is_change and is_on_one and self._has_only_own_ids(operation)

    def _has_only_own_ids(self, operation: Operation) -> bool:
        """The last id is enough to ask about: what makes it has all the others in its path."""
        names, login = PLACEHOLDER.findall(operation.path), self._resources.login
        if not names:
            return True
        collection = self._resources.collection_of(operation, names[-1])
        creator = None if collection is None else self._resources.at("POST", collection)
        if creator is None:
            return False
        return (login is not None and creator is login.sign_up) or self.makes(creator)
