"""The demo shop with JWTs and a session cookie, and holes that a test can plant in it."""

import base64
import hmac
import json
import threading
import traceback
from contextlib import contextmanager

from wasptui.demo import server
from wasptui.demo.shop import Refusal, Shop

HOLES = (
    "open-create",  # anyone places an order
    "unsigned-token",  # a JWT whose algorithm is `none` is believed
    "foreign-read",  # any user reads any order
    "foreign-delete",  # any user cancels any order
    "unchecked-type",  # a quantity that is no number ends in a traceback
    "any-origin",
    "hash-in-profile",
    "script-cookie",  # the session cookie lacks HttpOnly
)
HASH = "$2b$12$" + "N9qo8uLOickgx2ZMRZoMye" + "IjZAgcfl7p92ldGxad68LJZdL17lhWy"


def _encoded(content):
    return base64.urlsafe_b64encode(content).decode().rstrip("=")


def _decoded(part):
    return json.loads(base64.urlsafe_b64decode(part + "=="))


class PlantedShop(Shop):
    """`holes` may be changed while it serves. It also knows `open-order` and `foreign-change`."""

    def __init__(self, *holes):
        super().__init__()
        self.holes = set(holes)
        self.tokens = []
        self.calls = []
        self._routes["/me"] = {"GET": self.read_profile}

    def add_user(self, email, password):
        user = {"id": next(self._ids), "email": email}
        self._users[email] = password, user
        order = {"id": next(self._ids), "user_id": user["id"], "product_id": 3, "quantity": 1, "total": 21}
        self._orders[str(order["id"])] = order

    @property
    def data(self):
        return json.dumps([self._orders, self._users])

    def token_for(self, user):
        claims = {"sub": user["email"], "n": len(self.tokens)}
        start = ".".join(_encoded(json.dumps(each).encode()) for each in ({"alg": "HS256"}, claims))
        self.tokens.append(f"{start}.{_encoded(hmac.digest(b'shop', start.encode(), 'sha256'))}")
        self._sessions[f"Bearer {self.tokens[-1]}"] = user
        return self.tokens[-1]

    def log_in(self, call):
        user = self._sessions[f"Bearer {super().log_in(call)[1]['data']['token']}"]
        return 200, {"data": {"token": self.token_for(user), "user_id": user["id"]}}

    def _user(self, call):
        parts = (call.authorization or "").removeprefix("Bearer ").split(".")
        if "unsigned-token" in self.holes and len(parts) == 3 and _decoded(parts[0])["alg"] == "none":
            return self._users[_decoded(parts[1])["sub"]][1]
        return super()._user(call)

    def _as_its_owner(self, call, hole):
        if hole not in self.holes or call.id not in self._orders:
            return call
        if hole != "open-order":
            self._user(call)
        user = {"id": self._orders[call.id]["user_id"], "email": ""}
        return call._replace(authorization=f"Bearer {self.token_for(user)}")

    def read_profile(self, call):
        return 200, {"data": self._user(call) | ({"digest": HASH} if "hash-in-profile" in self.holes else {})}

    def read_order(self, call):
        return super().read_order(self._as_its_owner(self._as_its_owner(call, "open-order"), "foreign-read"))

    def cancel_order(self, call):
        return super().cancel_order(self._as_its_owner(call, "foreign-delete"))

    def change_order(self, call):
        return super().change_order(self._as_its_owner(call, "foreign-change"))

    def place_order(self, call):
        if "open-create" in self.holes and not call.authorization:
            first = next(iter(self._users.values()))[1]
            call = call._replace(authorization=f"Bearer {self.token_for(first)}")
        return super().place_order(call)

    def _priced(self, order, call):
        try:
            return super()._priced(order, call)
        except Refusal as refusal:
            if "unchecked-type" in self.holes and "not valid" in refusal.reply[1]["error"]:
                raise Refusal(500, traceback.format_exc()) from None
            raise


class _Handler(server._Handler):
    def end_headers(self):
        shop = self.server.shop
        shop.calls.append((self.command, self.path))
        if "any-origin" in shop.holes and self.headers["Origin"]:
            self.send_header("Access-Control-Allow-Origin", self.headers["Origin"])
            self.send_header("Access-Control-Allow-Credentials", "true")
        if self.path == "/login":
            flags = "" if "script-cookie" in shop.holes else "; HttpOnly"
            self.send_header("Set-Cookie", f"session=5f2b9c1e7a{len(shop.tokens):06}; Path=/{flags}")
        super().end_headers()


@contextmanager
def serving(shop):
    """Gives the base URL."""
    with server._Server(("127.0.0.1", 0), _Handler) as running:
        running.shop = shop
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{running.server_port}"
        finally:
            running.shutdown()
